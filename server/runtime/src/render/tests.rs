//! Seeded property tests of rendering.

use serde_json::{Value, json};

use super::*;
use crate::config::Limits;
use crate::result::{ColumnType, FromCell, Group, Table};
use crate::sql::Bind;

fn awkward_text(random: &mut fastrand::Rng, most_parts: usize) -> String {
    let parts = [
        "|", "\\", "n", "u", "\n", "\r", "\t", "\u{1}", "\u{85}", "\u{2028}", "\"", " ", "NULL",
        "é", "€", "-->", "```", ",", "{", "}", "a",
    ];
    (0..random.usize(..=most_parts)).map(|_| parts[random.usize(..parts.len())]).collect()
}

fn presentation(format: Format, limits: Limits) -> Presentation<'static> {
    Presentation { connection: Some("db"), ..Presentation::new(format, limits) }
}

#[test]
fn different_texts_never_look_the_same_in_markdown() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut seen = std::collections::HashMap::from([("NULL".to_owned(), None)]);
    for _ in 0..50_000 {
        let (text, mut cell) = (awkward_text(&mut random, 4), String::new());
        markdown::write_cell(
            Some(text.as_str().into()),
            &ColumnType::TEXT,
            &mut page::Cells::new(100),
            &mut cell,
        );
        assert!(
            !cell
                .replace("\\\\", "")
                .replace("\\|", "")
                .contains(['|', '\n', '\r', '\u{85}', '\u{2028}']),
            "{cell:?}"
        );
        assert_eq!(cell.trim_matches(' '), cell);
        assert_eq!(seen.entry(cell).or_insert(Some(text.clone())), &Some(text));
    }
}

#[test]
fn an_array_bind_reads_back_whole() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..2_000 {
        let items: Vec<_> = (0..random.usize(..5)).map(|_| awkward_text(&mut random, 4)).collect();
        assert_eq!(Vec::<String>::from_cell(Bind::array(&items).text.as_deref()), Some(items));
    }
}

#[test]
fn a_reply_is_valid_within_its_limit_and_flagged_when_cut() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..300 {
        let limits = Limits {
            rows: random.usize(1..60),
            bytes: random.usize(1_024..6_000),
            cell_chars: random.usize(64..200),
        };
        let mut texts = Vec::new();
        let mut output = Output {
            grouped: true,
            notices: vec![awkward_text(&mut random, 9)],
            ..Output::default()
        };
        for _ in 0..random.usize(1..4) {
            let mut table = Table::new([(awkward_text(&mut random, 3), ColumnType::TEXT)]);
            let longest = random.usize(1..90);
            let rows: Vec<_> =
                (0..random.usize(..50)).map(|_| [awkward_text(&mut random, longest)]).collect();
            rows.iter().for_each(|[text]| table.push([Some(text.as_str())]));
            output.groups.push(Group {
                title: Some(awkward_text(&mut random, 3)),
                table,
                ..Group::default()
            });
            texts.push(json!(rows));
        }

        let text = super::output(&output, &presentation(Format::Json, limits)).unwrap().text;
        let reply: Value = serde_json::from_str(&text).unwrap();
        let shown: Vec<_> =
            reply["groups"].as_array().unwrap().iter().map(|group| group["rows"].clone()).collect();
        assert!(text.len() <= limits.bytes);
        assert_eq!(reply["truncated"], shown != texts);

        let markdown = super::output(&output, &presentation(Format::Markdown, limits)).unwrap();
        let (preamble, body) = markdown.text.split_once("-->").unwrap();
        assert!(markdown.text.len() <= limits.bytes && preamble.ends_with("]\n"), "{preamble}");
        assert_eq!(
            body.lines().filter(|line| line.starts_with('|')).count(),
            markdown.rows + 2 * texts.len()
        );
    }
}

#[test]
fn cut_prose_closes_its_fence() {
    let output = Output {
        markdown: Some(fenced(&"a line with ``` in it\n".repeat(200))),
        ..Output::default()
    };
    let rendered = super::output(
        &output,
        &presentation(Format::Markdown, Limits { bytes: 1_024, ..Limits::default() }),
    )
    .unwrap();
    assert!(
        rendered.cut_by_bytes
            && rendered.text.len() <= 1_024
            && rendered.text.ends_with("in it\n````"),
        "{}",
        rendered.text
    );
}

fn awkward_json(random: &mut fastrand::Rng, depth: usize) -> Value {
    let size = random.usize(..7);
    match random.usize(..if depth == 0 { 3 } else { 6 }) {
        0 => random.i64(..).into(),
        1 => Value::Null,
        2 => awkward_text(random, 60).into(),
        3 => {
            (0..size).map(|_| (awkward_text(random, 3), awkward_json(random, depth - 1))).collect()
        }
        _ => (0..size).map(|_| awkward_json(random, depth - 1)).collect(),
    }
}

/// Whether all that `part` says is true of `whole`.
fn is_part(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Array(part), Value::Array(whole)) => {
            part.len() <= whole.len() && part.iter().zip(whole).all(|(a, b)| is_part(a, b))
        }
        (Value::Object(part), Value::Object(whole)) => {
            part.iter().all(|(key, a)| whole.get(key).is_some_and(|b| is_part(a, b)))
        }
        (Value::String(part), Value::String(whole)) if part != whole => {
            part.rsplit_once("…(truncated").is_some_and(|(start, _)| whole.starts_with(start))
        }
        _ => part == whole,
    }
}

#[test]
fn cut_json_is_json_and_a_part_of_the_whole_wherever_the_text_ends() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..3_000 {
        let whole = json!([awkward_json(&mut random, 4)]);
        let whole = if random.bool() { json!({ "a": whole, "b": 12_345 }) } else { whole };
        let (text, room) = (whole.to_string(), random.usize(16..400));
        let held = &text[..text.floor_char_boundary(random.usize(1..text.len() * 2))];
        let cut = json_cut::shortened(held, crate::result::Scalar::Json, room).unwrap();
        let part = serde_json::from_str(&cut).unwrap_or_else(|_| panic!("{held} gave {cut}"));
        assert!(is_part(&part, &whole), "{held} gave {cut}");
        assert!(cut.chars().count() <= 2 * room + 100, "{held} gave {cut}");
    }
}
