//! What SQL and `render` templates share before they are parsed, and when parsing fails.

use std::ops::Range;

use minijinja::Error;
use minijinja::machinery::{Span, Token, tokenize};
use minijinja::syntax::SyntaxConfig;

use crate::Mistake;

/// The parser recurses, with no limit, once for each `elif` and for each operator of a chain.
const MAX_DEPTH: usize = 200;
/// Checking costs the number of branches times their length.
const MAX_CONDITIONS: usize = 1_000;
const SIMPLIFY: &str = "move the logic into SQL, or split the tool";

/// A mistake at some bytes of a template.
pub(super) type Found = (Range<usize>, Mistake);

/// A template's tokens, up to the first that cannot be read.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = (Token<'_>, Span)> {
    tokenize(text, false, SyntaxConfig::default()).map_while(Result::ok)
}

pub(super) fn bytes(span: Span) -> Range<usize> {
    span.start_offset as usize..span.end_offset as usize
}

/// Refuses a template that would exhaust the parser's stack, or the checks' time.
pub(super) fn check_size(text: &str) -> Result<(), Found> {
    let (mut words, mut conditions, mut depth, mut outer) = (0, 0, 0, Vec::new());
    for (token, span) in tokens(text) {
        match token {
            Token::BlockStart | Token::VariableStart => words = 0,
            Token::Ident(word @ ("if" | "elif")) if words == 0 => {
                outer.extend((word == "if").then_some(depth));
                (words, conditions, depth) = (1, conditions + 1, depth + 1);
            }
            Token::Ident("endif") if words == 0 => depth = outer.pop().unwrap_or_default(),
            Token::Str(_) | Token::String(_) | Token::Int(_) | Token::Comma => {}
            _ => words += 1,
        }
        let message = if words > MAX_DEPTH {
            format!("this tag has over {MAX_DEPTH} words")
        } else if depth > MAX_DEPTH {
            format!("over {MAX_DEPTH} `if`s and `elif`s nest here")
        } else if conditions > MAX_CONDITIONS {
            format!("the template has over {MAX_CONDITIONS} conditions")
        } else {
            continue;
        };
        let mistake = Mistake::new("too_large", message, SIMPLIFY);
        return Err((bytes(span), mistake));
    }
    Ok(())
}

/// Explains a template that minijinja could not parse.
pub(super) fn syntax_mistake(error: &Error, text: &str) -> Found {
    let cause = error.detail().unwrap_or("it cannot be read");
    if cause.contains("recursion limits") {
        let mistake = Mistake::new("too_large", "the template nests too deeply here", SIMPLIFY);
        return (error.range().unwrap_or_default(), mistake);
    }
    let help = if cause.contains("end of input") {
        "close each `{{` with `}}`, each `{% if %}` with `{% endif %}` and each `{% for %}` with `{% endfor %}`"
    } else {
        "check this tag; text that only looks like one goes between `{% raw %}` and `{% endraw %}`"
    };
    let mistake =
        Mistake::new("template_syntax", format!("the template is not valid: {cause}"), help);
    let opened = cause.contains("end of input").then(|| unclosed(text)).flatten();
    (opened.or(error.range()).unwrap_or(text.len()..text.len()), mistake)
}

/// The innermost tag that is still open where the template ends.
fn unclosed(text: &str) -> Option<Range<usize>> {
    let mut open = Vec::new();
    let mut starts_tag = false;
    for (token, span) in tokens(text) {
        match token {
            Token::VariableStart => open.push(span),
            Token::Ident("if" | "for") if starts_tag => open.push(span),
            Token::VariableEnd | Token::Ident("endif" | "endfor") => drop(open.pop()),
            _ => {}
        }
        starts_tag = matches!(token, Token::BlockStart);
    }
    open.pop().map(bytes)
}
