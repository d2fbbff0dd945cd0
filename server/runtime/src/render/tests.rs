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
