//! Pieces of the markdown that hooks write themselves.

use std::borrow::Cow;

use pgwright_runtime::render;

/// A fenced block that is marked with its language.
pub(crate) fn block(language: &str, text: &str) -> String {
    render::fenced(text).replacen('\n', &format!("{language}\n"), 1)
}

/// Text for one line of a fenced block, where only control characters need an escape.
pub(crate) fn one_line(text: &str) -> Cow<'_, str> {
    let escaped =
        |c: char| if c.is_control() { c.escape_default().collect() } else { String::from(c) };
    if text.contains(char::is_control) {
        text.chars().map(escaped).collect::<String>().into()
    } else {
        text.into()
    }
}
