//! Lowers a sentence that shows some of a call's values.

use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;

use super::declared::Declared;
use super::jinja::{Found, bytes, syntax_mistake};
use super::report::Report;
use crate::Mistake;
use crate::model::{Message, Part};

/// The message at `path`, without the parts that were refused.
pub(super) fn lower(
    text: &str,
    path: &[&str],
    declared: &mut Declared,
    report: &mut Report<'_, '_>,
) -> Message {
    let mut found = Vec::new();
    let parts = parts(text.trim_end(), declared, &mut found).unwrap_or_else(|mistake| {
        declared.all_used = true;
        found.push(mistake);
        Vec::new()
    });
    if text.trim().is_empty() {
        report.at(path, "missing_key", "the text is blank", "write a sentence, or remove the key");
    }
    let document = report.document;
    report.mistakes.extend(found.into_iter().map(|(at, found)| document.within(path, at, found)));
    Message(parts)
}

fn parts(text: &str, declared: &mut Declared, found: &mut Vec<Found>) -> Result<Vec<Part>, Found> {
    use Token::{Dot, Ident, TemplateData, VariableEnd, VariableStart};
    let read: Result<Vec<_>, _> = tokenize(text, false, SyntaxConfig::default()).collect();
    let (tokens, spans): (Vec<_>, Vec<_>) =
        read.map_err(|error| syntax_mistake(&error, text))?.into_iter().unzip();
    let (mut parts, mut rest) = (Vec::new(), tokens.as_slice());
    loop {
        let at = |ahead| spans.get(tokens.len() - rest.len() + ahead).copied().map(bytes);
        let (part, after) = match rest {
            [] => return Ok(parts),
            [TemplateData(text), after @ ..] => (Part::Text((*text).to_owned()), after),
            [VariableStart, Ident(name), VariableEnd, after @ ..] => {
                (Part::Value((*name).to_owned()), after)
            }
            [VariableStart, Ident(name), Dot, Ident(field), VariableEnd, after @ ..] => {
                (Part::Field((*name).to_owned(), (*field).to_owned()), after)
            }
            _ => {
                let message = "only a value can stand between `{{` and `}}` here";
                let help = "write `{{ p }}` or `{{ p.field }}`, with no filter or tag";
                let mistake = Mistake::new("unsupported_template", message, help);
                return Err((at(0).unwrap_or_default(), mistake));
            }
        };
        let mistake = match &part {
            Part::Text(_) => None,
            Part::Value(name) => declared.use_value(name, None),
            Part::Field(name, field) => declared.use_value(name, Some(field)),
        };
        match mistake {
            Some(mistake) => found.push((at(1).unwrap_or_default(), mistake)),
            None => parts.push(part),
        }
        rest = after;
    }
}
