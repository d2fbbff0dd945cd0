//! No text ends a row, a fence or the preamble, or takes a reply past its byte limit.
#![no_main]

use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use pgwright_language::model::Format;
use pgwright_runtime::Code;
use pgwright_runtime::config::Limits;
use pgwright_runtime::render::{self, Presentation, escape, fenced};
use pgwright_runtime::result::{ColumnType, Output, Table};

fuzz_target!(|text: &str| {
    let escaped = escape(text);
    assert!(!escaped.contains(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']), "{escaped:?}");
    assert_eq!(bars(&escaped), 0, "{escaped:?}");

    let block = fenced(text);
    let fence = block.lines().next().unwrap();
    assert_eq!(block.matches(fence).count(), 2, "{block:?}");

    let first = text.lines().next().unwrap_or_default();
    let name = &first[..first.floor_char_boundary(63)];
    let mut table = Table::new([(name, ColumnType::TEXT), ("b", ColumnType::TEXT)]);
    text.split_inclusive('\n').for_each(|line| table.push([Some(line), Some(first)]));
    let mut output = Output::from(table).with_fact("fact", first);
    output.notices.push(text.to_owned());
    output.groups[0].title = Some(name.to_owned());
    if let Some((body, rows)) = body_and_rows(&output, name) {
        let lines: Vec<_> = body.lines().filter(|line| line.starts_with('|')).collect();
        assert_eq!(lines.len(), rows + 2, "{body}");
        assert!(lines.iter().all(|line| bars(line) == 3), "{body}");
    }

    output.markdown = Some(block.clone());
    if let Some((body, _)) = body_and_rows(&output, name) {
        assert!([0, 2].contains(&body.lines().filter(|line| *line == fence).count()), "{body}");
    }
});

/// How many `|` would end a cell.
fn bars(line: &str) -> usize {
    line.replace("\\\\", "").replace("\\|", "").matches('|').count()
}

/// What follows the preamble, unless the reply is refused for its size.
fn body_and_rows(output: &Output, connection: &str) -> Option<(String, usize)> {
    let setting = Presentation {
        format: Format::Markdown,
        limits: Limits { rows: 20, bytes: 1_024, cell_chars: 200 },
        connection: Some(connection),
        duration: Duration::ZERO,
        offset: Some(0),
        takes_sql: true,
    };
    let rendered = render::output(output, &setting)
        .inspect_err(|error| assert_eq!(error.code, Code::ResultTooLarge))
        .ok()?;
    assert!(rendered.text.len() <= setting.limits.bytes);
    let (preamble, body) = rendered.text.split_once("-->").expect("the preamble closes");
    // The notices come last, so a preamble that ends with them was not closed early.
    let last = preamble.lines().last().unwrap_or_default();
    assert!(last.starts_with("notices: ") && last.ends_with(']'), "{preamble}");
    assert!(preamble.ends_with('\n') && !preamble.contains("--!>"), "{preamble}");
    Some((body.to_owned(), rendered.rows))
}
