//! Puts a value's text into the form that both formats show, and cuts it to the cell limit.

use std::fmt::Write;

use super::geometry;
use crate::result::{Cell, Scalar};

/// A value's text in its final form. `scratch` holds it when it differs from PostgreSQL's.
#[inline]
pub(super) fn normal<'t>(cell: Cell<'t>, scalar: Scalar, scratch: &'t mut String) -> &'t str {
    let text = cell.text;
    scratch.clear();
    match scalar {
        Scalar::Boolean => return if text == "t" { "true" } else { "false" },
        // `infinity` has no space. ISO 8601 has no `BC`, so such dates keep PostgreSQL's form.
        Scalar::Timestamp | Scalar::TimestampTz => {
            let space = text.bytes().position(|byte| byte == b' ');
            match space.filter(|_| !text.ends_with("BC")) {
                Some(space) => {
                    let (date, time) = (&text[..space], &text[space + 1..]);
                    let utc = time.strip_suffix("+00").filter(|_| scalar == Scalar::TimestampTz);
                    scratch.extend([
                        date,
                        "T",
                        utc.unwrap_or(time),
                        if utc.is_some() { "Z" } else { zone_minutes(time) },
                    ]);
                }
                None => return text,
            }
        }
        Scalar::TimeTz => scratch.extend([text, zone_minutes(text)]),
        Scalar::Json => compact_json(text, scratch),
        Scalar::Geometry => match geometry::ewkt(text, cell.full_chars.is_none()) {
            Some(ewkt) => *scratch = ewkt,
            None => return text,
        },
        Scalar::Text | Scalar::Integer | Scalar::Float | Scalar::Bytes => return text,
    }
    scratch
}

/// PostgreSQL writes `+09` where RFC 3339 wants `+09:00`.
fn zone_minutes(time: &str) -> &'static str {
    if matches!(time.as_bytes(), [.., b'+' | b'-', _, _]) { ":00" } else { "" }
}

/// Drops the blanks between tokens. Digits, key order and repeated keys stay as they are.
fn compact_json(json: &str, compact: &mut String) {
    let (mut in_string, mut escaped, mut copied) = (false, false, 0);
    for (index, byte) in json.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b' ' | b'\n' | b'\r' | b'\t' if !in_string => {
                compact.push_str(&json[copied..index]);
                copied = index + 1;
            }
            _ => {}
        }
    }
    compact.push_str(&json[copied..]);
}

/// The value with a marker at its end, if it is longer than `max_chars` or held only in part.
#[inline]
pub(super) fn shortened(text: &str, full_chars: Option<usize>, max_chars: usize) -> Option<String> {
    (text.len() > max_chars || full_chars.is_some()).then(|| cut(text, full_chars, max_chars))?
}

#[cold]
fn cut(text: &str, full_chars: Option<usize>, max_chars: usize) -> Option<String> {
    let end =
        text.char_indices().nth(max_chars).map(|(end, _)| end).or(full_chars.map(|_| text.len()))?;
    let mut start = text[..end].to_owned();
    let _ =
        write!(start, "…(truncated, {} chars)", full_chars.unwrap_or_else(|| text.chars().count()));
    Some(start)
}

/// The most that any one part may take, so that small parts stay whole and large ones share the rest.
pub(super) fn fair_share(sizes: impl Iterator<Item = usize>, mut room: usize) -> usize {
    let mut sizes: Vec<_> = sizes.collect();
    sizes.sort_unstable();
    for (index, size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - index);
        if *size > share {
            return share;
        }
        room -= size;
    }
    usize::MAX
}

/// Tests every byte without stopping early, which lets the compiler use vector instructions.
pub(super) fn any_byte(text: &str, test: impl Fn(u8) -> bool) -> bool {
    text.bytes().fold(false, |found, byte| found | test(byte))
}
