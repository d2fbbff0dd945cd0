//! Follows quotes and comments through every branch of a template.
//!
//! Invariant: a slot stands as a token of its own. In quotes a value would be the text `$1`, and
//! a name could close them.

use std::ops::Range;

use crate::Mistake;
use crate::model::{Node, Slot};

/// Branches that leave different quotes open are a syntax error long before there are this many.
const MAX_STATES: usize = 16;

/// Where PostgreSQL's lexer stands.
#[derive(Clone, Debug, PartialEq)]
enum State {
    Code,
    /// In code, directly after a letter or digit.
    Word,
    /// In code, directly after the slot at these bytes.
    AfterSlot(Range<usize>),
    Quoted {
        quote: u8,
        backslashes: bool,
    },
    Dollar(String),
    LineComment,
    BlockComment(usize),
}

type Found = Vec<super::jinja::Found>;

pub(super) fn check(nodes: &[Node]) -> Found {
    let mut found = Vec::new();
    follow(nodes, vec![State::Code], &mut found);
    found.sort_by_key(|(at, _)| at.start);
    found.dedup_by_key(|(at, _)| at.start);
    found
}

/// The states in which `nodes` may end, given those in which they may start.
fn follow(nodes: &[Node], mut states: Vec<State>, found: &mut Found) -> Vec<State> {
    for node in nodes {
        let next: Vec<_> = match node {
            Node::Text { text, offset } => {
                states.into_iter().map(|state| lex(text, *offset, state, found)).collect()
            }
            Node::Slot { slot, offset } => {
                states.into_iter().map(|state| place(slot, *offset, state, found)).collect()
            }
            Node::If { then, otherwise, .. } => {
                [follow(then, states.clone(), found), follow(otherwise, states, found)].concat()
            }
            Node::For { body, .. } => {
                let once = follow(body, states.clone(), found);
                // `loop.last` usually keeps two turns apart, which is not followed here.
                let again = once.iter().filter(|state| !is_code(state)).cloned().collect();
                [states, follow(body, again, found), once].concat()
            }
        };
        states = Vec::new();
        for state in next {
            if !states.contains(&state) && states.len() < MAX_STATES {
                states.push(state);
            }
        }
    }
    states
}

fn is_code(state: &State) -> bool {
    matches!(state, State::Code | State::Word | State::AfterSlot(_))
}

fn place(slot: &Slot, offset: usize, state: State, found: &mut Found) -> State {
    let name = match slot {
        Slot::Result(title, _) => title,
        Slot::AllowedSchema(_) => "allowed_schema",
        other => other.param().unwrap_or("extension_schema"),
    };
    let at = offset..offset + name.len();
    let quoted = |help: String| {
        let message = format!("`{name}` is inside quotes, where it would not be a parameter");
        Mistake::new("quoted_parameter", message, help)
    };
    let mistake = match &state {
        State::Code | State::AfterSlot(_) => return State::AfterSlot(at),
        State::Word => glued(),
        State::Quoted { quote: b'"', .. } => {
            quoted("remove the quotes: a `table` or `column` parameter is quoted for you".into())
        }
        State::Quoted { .. } | State::Dollar(_) => quoted(format!(
            "remove the quotes, and compute in SQL: `'%' || {{{{ {name} }}}} || '%'`, or `{{{{ {name} }}}} * interval '1 day'`"
        )),
        State::LineComment | State::BlockComment(_) => Mistake::new(
            "commented_parameter",
            format!("`{name}` is inside a SQL comment, where it would not be a parameter"),
            "move it out of the comment, or write the comment as `{# … #}`",
        ),
    };
    found.push((at, mistake));
    if state == State::Word { State::Code } else { state }
}

fn glued() -> Mistake {
    let help = "put a space between them; a parameter cannot be part of a name";
    Mistake::new("glued_parameter", "this parameter touches a word", help)
}

fn pasted(what: &str, instead: &str) -> Mistake {
    let message = format!("this is {what}, as pasted from a web page or a document");
    Mistake::new("pasted_character", message, format!("type {instead} in its place"))
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn lex(text: &str, offset: usize, mut state: State, found: &mut Found) -> State {
    let mut rest = text.as_bytes();
    while let Some(&byte) = rest.first() {
        let at = offset + text.len() - rest.len();
        let (next, length) = match (state, rest) {
            (State::AfterSlot(at), _) => {
                found.extend(is_word(byte).then(|| (at, glued())));
                (State::Code, 0)
            }
            (State::Code, [b'e' | b'E', b'\'', ..]) => {
                (State::Quoted { quote: b'\'', backslashes: true }, 2)
            }
            (State::Code, [b'$', digit, ..]) if digit.is_ascii_digit() => {
                let help = "declare it under `params`, and write `{{ its_name }}`";
                let mistake = Mistake::new("numbered_parameter", "parameters go by name", help);
                found.push((at..at + 2, mistake));
                (State::Code, 2)
            }
            (State::Code, [b'$', after @ ..]) => {
                let length = after.iter().take_while(|byte| is_word(**byte)).count() + 2;
                match rest.get(..length).filter(|tag| tag.ends_with(b"$")) {
                    Some(tag) => (State::Dollar(String::from_utf8_lossy(tag).into()), length),
                    None => (State::Code, 1),
                }
            }
            // To PostgreSQL these are letters, so its own error would not name the cause.
            (State::Code | State::Word, [0xC2, 0xA0, ..]) => {
                found.push((at..at + 2, pasted("a no-break space", "an ordinary space")));
                (State::Code, 2)
            }
            (State::Code, [0xE2, 0x80, 0x98 | 0x9C, ..]) => {
                found.push((at..at + 3, pasted("a curly quote", "straight quotes")));
                (State::Word, 3)
            }
            (State::Word, [b'$', ..]) => (State::Word, 1),
            (State::Code | State::Word, _) => match rest {
                [b'\'' | b'"', ..] => (State::Quoted { quote: byte, backslashes: false }, 1),
                [b'-', b'-', ..] => (State::LineComment, 2),
                [b'/', b'*', ..] => (State::BlockComment(1), 2),
                _ => (if is_word(byte) { State::Word } else { State::Code }, 1),
            },
            (
                state @ State::Quoted { backslashes: true, .. },
                [b'\\', _, ..] | [b'\'', b'\'', ..],
            ) => (state, 2),
            (State::Quoted { quote, .. }, _) if byte == quote => (State::Code, 1),
            (State::Dollar(tag), _) if rest.starts_with(tag.as_bytes()) => (State::Code, tag.len()),
            (State::LineComment, [b'\n' | b'\r', ..]) => (State::Code, 1),
            (State::BlockComment(1), [b'*', b'/', ..]) => (State::Code, 2),
            (State::BlockComment(depth), [b'*', b'/', ..]) => (State::BlockComment(depth - 1), 2),
            (State::BlockComment(depth), [b'/', b'*', ..]) => (State::BlockComment(depth + 1), 2),
            (state, _) => (state, 1),
        };
        (state, rest) = (next, rest.get(length..).unwrap_or_default());
    }
    state
}
