//! Writes an error in either format.

use pgwright_language::model::Format;
use serde_json::{Map, Value, json};

use super::presentation::Presentation;
use super::{markdown, value};
use crate::Error;

const MAX_FIELD_CHARS: usize = 2_000;

/// The text of a reply that reports `error`.
pub(crate) fn failure(error: &Error, presentation: &Presentation<'_>) -> String {
    // PostgreSQL quotes the offending value, however long it is.
    let max_chars = MAX_FIELD_CHARS.min(presentation.limits.bytes / 4);
    let bounded =
        |text: &str| value::shortened(text, None, max_chars).unwrap_or_else(|| text.to_owned());
    let codes = [
        ("reason", error.code.reason().map(Value::from)),
        ("sqlstate", error.sqlstate.as_deref().map(Value::from)),
        ("position", error.position.map(Value::from)),
    ];
    let codes = codes.into_iter().filter_map(|(name, value)| Some((name, value?)));
    let advice = [("detail", &error.detail), ("hint", &error.hint)];
    let advice =
        advice.into_iter().filter_map(|(name, text)| Some((name, bounded(text.as_deref()?))));
    let (code, message) = (error.code.name(), bounded(&error.message));

    if presentation.format == Format::Json {
        let fields = [("code", code.into()), ("message", message.into())].into_iter().chain(codes);
        let fields = fields.chain(advice.map(|(name, text)| (name, text.into())));
        return json!({ "error": fields.map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>() }).to_string();
    }
    // Outside a table only line breaks need escaping, and a quoted `||` should read as itself.
    let line = |text: &str| text.split('|').map(markdown::escape).collect::<Vec<_>>().join("|");
    let mut out = String::new();
    markdown::open_preamble(presentation.connection, &mut out);
    markdown::write_fact("error", &code.into(), &mut out);
    codes.for_each(|(name, value)| markdown::write_fact(name, &value, &mut out));
    out.extend(["-->\n\n**error**: ", code, ": ", &line(&message)]);
    advice.for_each(|(name, text)| out.extend(["\n**", name, "**: ", &line(&text)]));
    out
}
