//! Measures text, and turns it into outlines.

use std::cell::RefCell;

use ab_glyph::{Font as _, FontRef, GlyphId, OutlineCurve};
use indexmap::IndexSet;
use pgwright_runtime::{Error, Result};
use tiny_skia::{Path, PathBuilder, Transform};

/// No label has room for more.
const MAX_CHARS: usize = 200;

/// DejaVu Sans. Text that it cannot set is drawn as a number in brackets, which a key explains.
pub(super) struct Font {
    face: FontRef<'static>,
    unset: RefCell<IndexSet<String>>,
}

impl Font {
    pub fn new() -> Result<Self> {
        let face = FontRef::try_from_slice(dejavu::sans::regular()).map_err(Error::internal)?;
        Ok(Self { face, unset: RefCell::default() })
    }

    /// What the numbers in brackets stand for, if any were drawn.
    pub fn key(&self) -> Option<String> {
        let unset = self.unset.borrow();
        let entries = unset.iter().zip(1..).map(|(text, number)| format!("[{number}] is {text}"));
        let entries = entries.collect::<Vec<_>>().join(", ");
        (!unset.is_empty()).then(|| format!("The chart's font cannot set some text: {entries}."))
    }

    pub fn width(&self, text: &str, size: f32) -> f32 {
        let advance = |glyph| self.face.h_advance_unscaled(glyph);
        self.glyphs(text).into_iter().map(advance).sum::<f32>() * self.scale(size)
    }

    /// The text, without its middle if it is wider than `room`: names often differ only at the end.
    pub fn fitted(&self, text: &str, size: f32, room: f32) -> String {
        if self.width(text, size) <= room {
            return text.to_owned();
        }
        let characters: Vec<_> = self.settable(text).chars().collect();
        let shortened = |kept: usize| {
            let (start, end) = (characters.iter().take(kept - kept / 3), characters.iter());
            start.chain(&['…']).chain(end.skip(characters.len() - kept / 3)).collect::<String>()
        };
        let lengths: Vec<_> = (1..characters.len().min(MAX_CHARS)).collect();
        shortened(lengths.partition_point(|kept| self.width(&shortened(*kept), size) <= room))
    }

    /// The outline of a text whose baseline starts at the origin.
    pub fn outline(&self, text: &str, size: f32) -> Option<Path> {
        let (mut path, mut left) = (PathBuilder::new(), 0.0);
        for glyph in self.glyphs(text) {
            let mut pen = None;
            for curve in self.face.outline(glyph).into_iter().flat_map(|outline| outline.curves) {
                let (OutlineCurve::Line(from, to)
                | OutlineCurve::Quad(from, _, to)
                | OutlineCurve::Cubic(from, _, _, to)) = curve;
                if pen.replace(to) != Some(from) {
                    path.move_to(left + from.x, from.y);
                }
                match curve {
                    OutlineCurve::Line(..) => path.line_to(left + to.x, to.y),
                    OutlineCurve::Quad(_, a, _) => path.quad_to(left + a.x, a.y, left + to.x, to.y),
                    OutlineCurve::Cubic(_, a, b, _) => {
                        path.cubic_to(left + a.x, a.y, left + b.x, b.y, left + to.x, to.y);
                    }
                }
            }
            left += self.face.h_advance_unscaled(glyph);
        }
        path.finish()?.transform(Transform::from_scale(self.scale(size), -self.scale(size)))
    }

    fn scale(&self, size: f32) -> f32 {
        size / self.face.units_per_em().unwrap_or(1.0)
    }

    fn glyphs(&self, text: &str) -> Vec<GlyphId> {
        self.settable(text).chars().map(|character| self.face.glyph_id(character)).collect()
    }

    /// The text on one line, with a number in place of all from the first character that cannot be
    /// set to the last.
    fn settable(&self, text: &str) -> String {
        let mut text = text.replace(char::is_control, " ");
        // Hebrew and Arabic have glyphs, but would come out backwards and unjoined.
        let lacks = |character: char| {
            self.face.glyph_id(character).0 == 0 || ('\u{590}'..='\u{8ff}').contains(&character)
        };
        if let (Some(start), Some(last)) = (text.find(lacks), text.rfind(lacks)) {
            let range = start..text.ceil_char_boundary(last + 1);
            let (index, _) = self.unset.borrow_mut().insert_full(text[range.clone()].to_owned());
            text.replace_range(range, &format!("[{}]", index + 1));
        }
        text
    }
}
