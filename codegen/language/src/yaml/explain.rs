//! Says why text is not YAML, in terms of what its author probably did.

use granit_parser::{ErrorKind, ScanError};

use crate::Mistake;

/// The byte at which a document was refused, and why.
pub(super) type Refusal = (usize, Mistake);

pub(super) fn too_large() -> Mistake {
    let message = "the document nests too deeply, or its aliases expand too far";
    Mistake::new("too_large", message, "write the values out, with fewer `*aliases`")
}

/// For text that starts with a sign which makes it something else.
pub(super) fn unquoted(sign: &str, meaning: &str) -> Mistake {
    let message = format!("a value that starts with {sign} is read as a YAML {meaning}");
    Mistake::new("yaml_syntax", message, "put the value in quotes, or in a `|` block")
}

pub(super) fn touching_comment() -> Mistake {
    Mistake::new("yaml_syntax", "this comment touches a value", "put a space before the `#`")
}

pub(super) fn second_document() -> Mistake {
    Mistake::new("yaml_syntax", "the document has ended above", "write `---` in place of `...`")
}

/// The byte that an error of the parser is about, and the repair.
pub(super) fn syntax(text: &str, error: &ScanError) -> Refusal {
    let marker = error.marker();
    let counted = || text.char_indices().nth(marker.index()).map_or(text.len(), |(at, _)| at);
    let mut offset = marker.byte_offset().unwrap_or_else(counted);
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let left = before.rsplit('\n').next().unwrap_or_default();
    let line = text.get(before.len() - left.len()..).unwrap_or_default();
    let is_control = |c: char| c.is_control() && !c.is_whitespace();
    let syntax = |help| {
        // The parser's own words for these would repeat part of a value.
        let cause = match error.kind() {
            ErrorKind::UnexpectedCharacter { .. } => "this character cannot stand here".to_owned(),
            other => other.to_string(),
        };
        Mistake::new("yaml_syntax", format!("this is not YAML: {cause}"), help)
    };
    let mistake = match error.kind() {
        ErrorKind::CommentNotSeparated if after.starts_with('#') => touching_comment(),
        _ if line.trim_start_matches(' ').starts_with('\t') => {
            offset = before.len() - left.len() + line.find('\t').unwrap_or_default();
            Mistake::new("yaml_syntax", "this line is indented with a tab", "indent with spaces")
        }
        _ if let Some(at) = no_break_space(text, offset) => {
            offset = at;
            let help = "type an ordinary space in its place";
            Mistake::new("yaml_syntax", "this is a no-break space, as pasted from a web page", help)
        }
        _ if line.starts_with("```") => {
            Mistake::new("yaml_syntax", "this is the fence of a markdown block", "remove the line")
        }
        ErrorKind::RecursionLimitExceeded => too_large(),
        ErrorKind::UnexpectedCharacter { character, .. } if is_control(*character) => {
            offset = text.find(is_control).unwrap_or(offset);
            let help = "remove the character, and save the file as UTF-8";
            Mistake::new("yaml_syntax", "the file holds a control character", help)
        }
        _ if left.ends_with('$') && after.starts_with('{') => {
            syntax("inside `[ ]` or `{ }`, put a value that holds `${VAR}` in quotes")
        }
        ErrorKind::MappingValueNotAllowed => {
            syntax("check the indentation; a value that holds `: ` needs quotes or a `|` block")
        }
        kind if kind.to_string().contains("escape")
            || after.starts_with(['@', '`', '%', '*', '&']) =>
        {
            syntax("put the value in single quotes, or in a `|` block")
        }
        _ => syntax("check the indentation, and that each quote and bracket up to here is closed"),
    };
    (offset, mistake)
}

/// A no-break space where YAML needs a real one, up to the line that holds `offset`.
fn no_break_space(text: &str, offset: usize) -> Option<usize> {
    let end = text.get(offset..)?.find('\n').map_or(text.len(), |length| offset + length);
    let mut spaces = text.get(..end)?.match_indices('\u{a0}').map(|(at, _)| at);
    spaces.find(|at| text.get(..*at).is_some_and(|before| before.ends_with([':', '\n'])))
}
