//! Says why text is not YAML, in terms of what its author probably did.

use crate::Mistake;

// The errors that reading a tree raises itself.
pub(super) const TOO_MANY: &str = "too many values";
pub(super) const TAG: &str = "a value that starts with `!` is read as a YAML tag";
pub(super) const COMPLEX_KEY: &str = "a value that starts with `{` is read as a YAML map";

/// The byte that an error of the parser is about, and the repair.
pub(super) fn explain(text: &str, error: &yaml_serde::Error) -> (usize, Mistake) {
    let mut offset = error.location().map_or(0, |location| location.index());
    let full = error.to_string();
    // Positions in the parser's words count from the document's start, not the file's.
    let cause = full.split(" at line ").next().unwrap_or_default();
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let left = before.rsplit('\n').next().unwrap_or_default();
    let line = text.get(before.len() - left.len()..).unwrap_or_default();
    let syntax = |help| Mistake::new("yaml_syntax", format!("this is not YAML: {cause}"), help);
    let mistake = if line.trim_start_matches(' ').starts_with('\t') {
        offset = before.len() - left.len() + line.find('\t').unwrap_or_default();
        Mistake::new("yaml_syntax", "this line is indented with a tab", "indent with spaces")
    } else if let Some(at) = no_break_space(text, offset) {
        offset = at;
        let help = "type an ordinary space in its place";
        Mistake::new("yaml_syntax", "this is a no-break space, as pasted from a web page", help)
    } else if line.starts_with("```") {
        Mistake::new("yaml_syntax", "this is the fence of a markdown block", "remove the line")
    } else if cause.ends_with(TOO_MANY) || cause.ends_with("limit exceeded") {
        let message = "the document nests too deeply, or its aliases expand too far";
        Mistake::new("too_large", message, "write the values out, with fewer `*aliases`")
    } else if let Some(own) = [TAG, COMPLEX_KEY].into_iter().find(|own| cause.ends_with(own)) {
        Mistake::new("yaml_syntax", own, "put the value in quotes, or in a `|` block")
    } else if cause.starts_with("control characters") {
        offset = text.find(|c: char| c.is_control() && !c.is_whitespace()).unwrap_or(offset);
        let help = "remove the character, and save the file as UTF-8";
        Mistake::new("yaml_syntax", "the file holds a control character", help)
    } else if cause.contains("expected ','") && left.ends_with('$') {
        syntax("inside `[ ]` or `{ }`, put a value that holds `${VAR}` in quotes")
    } else if cause.starts_with("mapping values") {
        syntax("check the indentation; a value that holds `: ` needs quotes or a `|` block")
    } else if cause.contains("anchor")
        || cause.contains("escape")
        || after.starts_with(['@', '`', '%'])
    {
        syntax("put the value in single quotes, or in a `|` block")
    } else {
        syntax("check the indentation, and that each quote and bracket up to here is closed")
    };
    (offset, mistake)
}

/// A no-break space where YAML needs a real one, up to the line that holds `offset`.
fn no_break_space(text: &str, offset: usize) -> Option<usize> {
    let end = text.get(offset..)?.find('\n').map_or(text.len(), |length| offset + length);
    let mut spaces = text.get(..end)?.match_indices('\u{a0}').map(|(at, _)| at);
    spaces.find(|at| text.get(..*at).is_some_and(|before| before.ends_with([':', '\n'])))
}
