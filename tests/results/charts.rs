//! `chart_query`: the picture, its sentence, and what it refuses to draw.

use base64::prelude::{BASE64_STANDARD, Engine};
use tiny_skia::Pixmap;

use crate::support::*;

/// The colours of the first two series.
const BLUE: [u8; 3] = [0x2f, 0x6f, 0xd6];
const ORANGE: [u8; 3] = [0xee, 0x8a, 0x1d];

fn charts() -> Client {
    Database::shared_demo().mcp(&["--toolset", "charts"])
}

/// Draws the columns `x` and `y`, and `s` if the statement names one.
fn chart(client: &mut Client, kind: &str, sql: &str) -> Reply {
    let (y, series) = ((kind != "histogram").then_some("y"), sql.contains(" s").then_some("s"));
    client
        .call("chart_query", json!({"sql": sql, "kind": kind, "x": "x", "y": y, "series": series}))
}

fn picture(reply: &Reply) -> Pixmap {
    let image = &reply.result()["content"][1];
    assert_eq!(json!([image["type"], image["mimeType"]]), json!(["image", "image/png"]));
    Pixmap::decode_png(&BASE64_STANDARD.decode(image["data"].as_str().unwrap()).unwrap()).unwrap()
}

fn area(picture: &Pixmap, colour: [u8; 3]) -> f64 {
    picture.data().chunks(4).filter(|pixel| pixel[..3] == colour).count() as f64
}

#[test]
fn bars_are_as_long_as_their_values() {
    let mut client = charts();
    for label in ["'a'", "repeat('long label ', 40)"] {
        let sql = format!("SELECT {label} x, y, s FROM (VALUES (10, 'one'), (30, 'two')) t(y, s)");
        let picture = picture(&chart(&mut client, "bar", &sql));
        let ratio = area(&picture, ORANGE) / area(&picture, BLUE);
        assert!((2.7..3.2).contains(&ratio), "{ratio}");
    }
}

#[test]
fn the_sentence_tells_what_the_picture_shows() {
    let mut client = charts();
    let sql = "SELECT '2024-01-30'::timestamp + n * interval '1 day' x, nullif(n * 1.5, 3) y FROM generate_series(4, 0, -1) n";
    let line = chart(&mut client, "line", sql);
    assert_contains(
        line.text(),
        "Line chart of y by x: 4 value(s), from 2024-01-30 to 2024-02-03. Lowest 0.0 at 2024-01-30; highest 6.0 at 2024-02-03.",
    );
    assert_contains(line.text(), "1 of 5 rows are left out");
    assert!(area(&picture(&line), BLUE) > 500.0);

    let histogram = chart(
        &mut client,
        "histogram",
        "SELECT unnest('{0, 0.3, 0.3, 0.35, 0.7, 1, NaN}'::float8[]) x",
    );
    assert_contains(histogram.text(), "The fullest bin, 0.3 to under 0.4, holds 3.");
    let foreign = chart(&mut client, "bar", "SELECT unnest(ARRAY['東京', 'Köln', NULL]) x, 1 y");
    assert_contains(foreign.text(), "cannot set some text: [1] is 東京.");
}

#[test]
fn dates_may_fall() {
    let falling = "SELECT current_date - n x, n y FROM generate_series(1, 90) n";
    assert!(area(&picture(&chart(&mut charts(), "bar", falling)), BLUE) > 500.0);
}

#[test]
fn extreme_values_are_drawn() {
    let mut client = charts();
    for (kind, sql) in [
        ("scatter", "SELECT 0 x, 0 y"),
        (
            "line",
            "SELECT unnest('{0001-01-01, 9999-12-31, infinity}'::date[]) x, unnest('{-1e149, 1e-300, 1}'::float8[]) y",
        ),
        ("histogram", "SELECT 9223372036854775807 - n x FROM generate_series(0, 9) n"),
    ] {
        let picture = picture(&chart(&mut client, kind, sql));
        assert!(
            picture.data().chunks(4).any(|pixel| pixel[2] > pixel[0].saturating_add(100)),
            "{sql}"
        );
    }
}

#[test]
fn a_chart_that_would_mislead_is_refused_with_the_repair() {
    let mut client = charts();
    for (kind, sql, cause) in [
        ("line", "SELECT 1 a, 2 y", "Set `x` to one of: a, y."),
        ("line", "SELECT 1 x, 'two' y", "`y` must hold numbers, and `y` is of type text"),
        ("scatter", "SELECT 'one' x, 2 y", "must hold numbers or dates"),
        ("line", "SELECT 1 x, 2 y WHERE false", "no rows"),
        ("line", "SELECT 1 x, NULL::int y", "every row has a null"),
        ("bar", "SELECT 'a' x, generate_series(1, 2) y", "several rows have `a` in `x`"),
        ("line", "SELECT 1 x, 2 y, generate_series(1, 11) s", "`s` has 11 values"),
        ("bar", "SELECT md5(n::text) x, n y FROM generate_series(1, 61) n", "Keep the 60 largest"),
        ("scatter", "SELECT generate_series(1, 100001) x, 1 y", "over 100000 rows"),
        ("bar", "DELETE FROM orders RETURNING id x, 1 y", "sql_rejected_by_policy"),
    ] {
        assert_contains(chart(&mut client, kind, sql).error(), cause);
    }
}
