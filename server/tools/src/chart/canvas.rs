//! A picture, and the few kinds of mark that charts are made of. Lengths are in points.

use pgwright_runtime::{Error, Result};
use tiny_skia::{
    Color, FillRule, LineCap, LineJoin, Paint, PathBuilder, Pixmap, Rect, Stroke, Transform,
};

use super::data::MAX_SERIES;
use super::font::Font;

pub(super) const WIDTH: f32 = 800.0;
const PIXELS_PER_POINT: f32 = 1.5;
const TO_PIXELS: Transform =
    Transform { sx: PIXELS_PER_POINT, sy: PIXELS_PER_POINT, kx: 0.0, ky: 0.0, tx: 0.0, ty: 0.0 };

/// Red, green, blue and opacity, as in CSS.
#[derive(Clone, Copy)]
pub(super) struct Ink(u32);

impl Ink {
    pub const TEXT: Self = Self(0x1b_24_30_ff);
    pub const MUTED: Self = Self(0x55_60_6e_ff);
    pub const AXIS: Self = Self(0x9a_a4_b1_ff);
    pub const GRID: Self = Self(0xe6_e9_ee_ff);
    const SERIES: [u32; MAX_SERIES] = [
        0x2f_6f_d6, 0xee_8a_1d, 0x17_a0_86, 0xd9_45_5f, 0x8a_5c_d0, 0x6f_c3_ee, 0x8c_62_3c,
        0xf2_9b_c6, 0xa9_b8_2b, 0x4a_53_60,
    ];

    pub fn of_series(index: usize) -> Self {
        Self(Self::SERIES[index % MAX_SERIES] << 8 | 0xff)
    }

    pub fn with_opacity(self, opacity: f32) -> Self {
        Self(self.0 & !0xff | u32::from((opacity * 255.0) as u8))
    }

    fn paint(self) -> Paint<'static> {
        let (mut paint, [red, green, blue, alpha]) = (Paint::default(), self.0.to_be_bytes());
        paint.set_color_rgba8(red, green, blue, alpha);
        paint
    }
}

/// Which part of a text lies at its position.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

pub(super) type Spot = (f32, f32);

pub(super) struct Canvas {
    pixels: Pixmap,
    pub font: Font,
}

impl Canvas {
    pub fn new(height: f32, font: Font) -> Result<Self> {
        let [width, height] = [WIDTH, height].map(|points| (points * PIXELS_PER_POINT) as u32);
        let mut pixels =
            Pixmap::new(width, height).ok_or_else(|| Error::internal("a chart has no size"))?;
        pixels.fill(Color::WHITE);
        Ok(Self { pixels, font })
    }

    /// A rectangle between two corners, on whole pixels and at least one thick.
    pub fn block(&mut self, (x1, y1): Spot, (x2, y2): Spot, ink: Ink) {
        let [left, top, right, bottom] = [x1.min(x2), y1.min(y2), x1.max(x2), y1.max(y2)]
            .map(|points| (points * PIXELS_PER_POINT).round());
        if let Some(rect) = Rect::from_ltrb(left, top, right.max(left + 1.0), bottom.max(top + 1.0))
        {
            let paint = Paint { anti_alias: false, ..ink.paint() };
            self.pixels.fill_rect(rect, &paint, Transform::identity(), None);
        }
    }

    pub fn dot(&mut self, (x, y): Spot, radius: f32, ink: Ink) {
        if let Some(circle) = PathBuilder::from_circle(x, y, radius) {
            self.pixels.fill_path(&circle, &ink.paint(), FillRule::Winding, TO_PIXELS, None);
        }
    }

    pub fn line(&mut self, spots: &[Spot], width: f32, ink: Ink) {
        let Some((&(x, y), rest)) = spots.split_first() else { return };
        let mut path = PathBuilder::new();
        path.move_to(x, y);
        rest.iter().for_each(|&(x, y)| path.line_to(x, y));
        let (line_cap, line_join) = (LineCap::Round, LineJoin::Round);
        let stroke = Stroke { width, line_cap, line_join, ..Stroke::default() };
        if let Some(path) = path.finish() {
            self.pixels.stroke_path(&path, &ink.paint(), &stroke, TO_PIXELS, None);
        }
    }

    /// A line of text, centred on `y`.
    pub fn text(&mut self, text: &str, (x, y): Spot, anchor: Anchor, size: f32, ink: Ink) {
        let left = match anchor {
            Anchor::Start => x,
            Anchor::Middle => x - self.font.width(text, size) / 2.0,
            Anchor::End => x - self.font.width(text, size),
        };
        let baseline = ((y + 0.36 * size) * PIXELS_PER_POINT).round() / PIXELS_PER_POINT;
        if let Some(outline) = self.font.outline(text, size) {
            let place = TO_PIXELS.pre_translate(left, baseline);
            self.pixels.fill_path(&outline, &ink.paint(), FillRule::Winding, place, None);
        }
    }

    pub fn png(&self) -> Result<Vec<u8>> {
        self.pixels.encode_png().map_err(Error::internal)
    }
}
