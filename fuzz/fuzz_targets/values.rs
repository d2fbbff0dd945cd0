//! What PostgreSQL can send becomes valid JSON, the same alone and in an array. No text panics.
#![no_main]

use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use pgwright_language::model::Format;
use pgwright_runtime::config::Limits;
use pgwright_runtime::render::{self, Presentation, json_cell};
use pgwright_runtime::result::Scalar::{self, *};
use pgwright_runtime::result::{ColumnType, Table};
use serde_json::Value;

const SCALARS: [Scalar; 10] =
    [Text, Boolean, Integer, Float, Bytes, Json, Timestamp, TimestampTz, TimeTz, Geometry];

// An input is a digit, which chooses the type, and then the text.
fuzz_target!(|input: &str| {
    let Some((Ok(digit), text)) =
        input.split_at_checked(1).map(|(digit, text)| (digit.parse::<usize>(), text))
    else {
        return;
    };
    let scalar = SCALARS[digit];
    let single = ColumnType { scalar, ..ColumnType::TEXT };
    let array = ColumnType { array_delimiter: Some(b','), ..single.clone() };
    for ty in [&single, &array] {
        json_cell(Some(text.into()), ty);
        reply(text, ty, Format::Markdown);
    }

    let items: Vec<_> = text.lines().take(4).filter_map(|line| sent(line, scalar)).collect();
    let cells: Vec<_> = items.iter().map(|item| cell(item, &single)).collect();
    let elements: Vec<_> = items.iter().map(|item| element(item)).collect();
    assert_eq!(cell(&format!("{{{}}}", elements.join(",")), &array), Value::from(&*cells));
    for (item, cell) in items.iter().zip(cells) {
        let is_exact = match (scalar, &cell) {
            (Text | Bytes | Integer | Float, Value::String(shown)) => shown == item,
            (Integer, number) => number.as_i64() == item.parse().ok(),
            (Float, number) => number.as_f64() == item.parse().ok(),
            (Json, json) => json.is_string() || *json == item.parse::<Value>().unwrap(),
            (Boolean, flag) => *flag == (item == "t"),
            _ => cell.is_string(),
        };
        assert!(is_exact, "{scalar:?} {item:?} became {cell}");
    }
});

/// The text as PostgreSQL would send it, for the kinds that JSON does not put in a string.
fn sent(text: &str, scalar: Scalar) -> Option<String> {
    match scalar {
        Boolean => ["t", "f"].contains(&text).then(|| text.to_owned()),
        Integer => text.parse::<i64>().ok().map(|number| number.to_string()),
        Float => text.parse::<f64>().ok().map(|n| format!("{n:?}").replace("inf", "Infinity")),
        Json => text.parse::<Value>().ok().map(|_| text.to_owned()),
        _ => Some(text.to_owned()),
    }
}

/// An element as `array_out` writes it.
fn element(text: &str) -> String {
    let is_special = |character| "\"\\{}, \t\n\r\x0b\x0c".contains(character);
    if text.is_empty() || text.eq_ignore_ascii_case("NULL") || text.contains(is_special) {
        return format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    }
    text.to_owned()
}

/// The cell of a JSON reply, which `json_cell` must agree with.
fn cell(text: &str, ty: &ColumnType) -> Value {
    let reply: Value = reply(text, ty, Format::Json).parse().expect("the reply is JSON");
    let cell = json_cell(Some(text.into()), ty);
    assert_eq!(reply["rows"][0][0], cell);
    cell
}

fn reply(text: &str, ty: &ColumnType, format: Format) -> String {
    let mut table = Table::new([("a", ty.clone())]);
    table.push([Some(text)]);
    let limits = Limits { rows: 1, bytes: 1 << 24, cell_chars: 1 << 24 };
    let setting = Presentation {
        format,
        limits,
        connection: None,
        duration: Duration::ZERO,
        offset: None,
        takes_sql: true,
    };
    render::output(&table.into(), &setting).expect("one row fits").text
}
