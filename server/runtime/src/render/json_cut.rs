//! Cuts a JSON value that is over the cell limit, so that what is left is JSON too.
//!
//! A list keeps its first items, whole where one fits. An object keeps its keys, and its longest
//! values give way. A string ends with the marker that any long text has.

use super::value;
use crate::result::Scalar;

/// Deeper values are not taken apart.
const MAX_DEPTH: usize = 100;
/// The least that is worth giving to a value of an object: room for a string's marker.
const MIN_VALUE_CHARS: usize = 40;

/// Compact JSON in about `max_chars` characters, or `None` if it is no list or object. `json` may
/// be only the start of a value.
pub(super) fn shortened(json: &str, scalar: Scalar, max_chars: usize) -> Option<String> {
    (scalar == Scalar::Json && json.starts_with(['[', '{'])).then(|| fit(json, max_chars, 0))?
}

/// `None` if no part of the value can stand for it.
fn fit(json: &str, room: usize, depth: usize) -> Option<String> {
    let is_object = json.starts_with('{');
    if !is_object && !json.starts_with('[') {
        return fit_string(json, room);
    }
    let members = if depth < MAX_DEPTH { members(json) } else { Vec::new() };
    let room = room.saturating_sub(2);
    Some(match is_object {
        true => format!("{{{}}}", fields(&members, room, depth).join(",")),
        false => format!("[{}]", items(&members, room, depth).join(",")),
    })
}

/// An item of a list, or a key with its value.
#[derive(Clone, Copy)]
struct Member<'j> {
    text: &'j str,
    /// With the comma after it. One whose end is not held counts as endless.
    chars: usize,
}

fn members(json: &str) -> Vec<Member<'_>> {
    let (mut members, mut start) = (Vec::new(), 1);
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for (index, byte) in json.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b',' | b']' | b'}' if depth == 1 => {
                let text = &json[start..index];
                members.extend(
                    (!text.is_empty()).then(|| Member { text, chars: text.chars().count() + 1 }),
                );
                start = index + 1;
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    let rest = json.get(start..).filter(|rest| !rest.is_empty());
    members.extend(rest.map(|text| Member { text, chars: usize::MAX }));
    members
}

fn items(members: &[Member<'_>], room: usize, depth: usize) -> Vec<String> {
    let mut left = room + 1;
    let fits = |member: &&Member<'_>| {
        left.checked_sub(member.chars).inspect(|rest| left = *rest).is_some()
    };
    let whole: Vec<_> =
        members.iter().take_while(fits).map(|member| member.text.to_owned()).collect();
    match members.first() {
        Some(first) if whole.is_empty() => fit(first.text, room, depth + 1).into_iter().collect(),
        _ => whole,
    }
}

fn fields(members: &[Member<'_>], room: usize, depth: usize) -> Vec<String> {
    // With too many keys for each to have a little, the last ones go.
    let mut left = room + 1;
    let has_room = |member: &&Member<'_>| {
        let least =
            key_end(member.text).map_or(usize::MAX, |end| member.chars.min(end + MIN_VALUE_CHARS));
        left.checked_sub(least).inspect(|rest| left = *rest).is_some()
    };
    let kept: Vec<_> = members.iter().take_while(has_room).collect();
    let share = value::fair_share(kept.iter().map(|member| member.chars), room + 1);
    let field = |member: &Member<'_>| {
        if member.chars <= share {
            return Some(member.text.to_owned());
        }
        let (key, value) = member.text.split_at(key_end(member.text)?);
        let room = share.saturating_sub(key.chars().count() + 1).max(MIN_VALUE_CHARS);
        let is_whole = member.chars != usize::MAX && value.chars().count() <= room;
        Some(
            key.to_owned()
                + &if is_whole { value.to_owned() } else { fit(value, room, depth + 1)? },
        )
    };
    kept.into_iter().filter_map(field).collect()
}

/// The byte after the colon that follows a key.
fn key_end(field: &str) -> Option<usize> {
    let mut escaped = false;
    let ends = |byte: u8| {
        !std::mem::replace(&mut escaped, false) && {
            escaped = byte == b'\\';
            byte == b'"'
        }
    };
    Some(field.bytes().skip(1).position(ends)? + 3).filter(|end| *end <= field.len())
}

/// A part of a number would be another number, so only a string is cut.
fn fit_string(json: &str, room: usize) -> Option<String> {
    if let Ok(text) = serde_json::from_str::<String>(json) {
        let start = value::shortened(&text, None, kept_chars(&text, room));
        return serde_json::to_string(&start.unwrap_or(text)).ok();
    }
    // Its end is not held, and what is may stop within an escape, of up to 12 bytes.
    let closed = |dropped| {
        format!("{}\"", &json[..json.floor_char_boundary(json.len().saturating_sub(dropped))])
    };
    let text: String = (0..12).find_map(|dropped| serde_json::from_str(&closed(dropped)).ok())?;
    let start: String = text.chars().take(kept_chars(&text, room)).collect();
    serde_json::to_string(&(start + "…(truncated)")).ok()
}

/// How many characters of a text leave room for the marker, once they are escaped.
fn kept_chars(text: &str, room: usize) -> usize {
    let mut left = room.saturating_sub(MIN_VALUE_CHARS * 3 / 4);
    let width = |c: char| if c.is_control() { 6 } else { 1 + usize::from("\"\\".contains(c)) };
    text.chars()
        .take_while(|c| left.checked_sub(width(*c)).inspect(|rest| left = *rest).is_some())
        .count()
}
