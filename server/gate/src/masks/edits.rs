//! Changes to a statement's text, and the way back from a place in the changed text.

use std::ops::Range;

use pg_query::protobuf::Token;
use pgwright_postgres::sql::checks::Mention;
use pgwright_postgres::{Error, Reason, Result};

use crate::tokens::{self, Lexeme};

/// A text, and the edits to it so far.
pub(super) struct Editor<'s> {
    pub sql: &'s str,
    pub tokens: Vec<Lexeme>,
    edits: Vec<(Range<usize>, String)>,
}

/// For each edit in order, its bytes in the old text and its length in the new.
#[derive(Clone, Debug, Default)]
pub(super) struct Moves(Vec<(Range<usize>, usize)>);

/// What takes the place of a relation: a subquery, which is `head`, the relation and `tail`.
pub(super) struct Wrapping {
    pub head: String,
    /// The relation and its alias. `None` for a subquery that reads no such relation.
    pub inner: Option<(String, String)>,
    pub tail: String,
}

pub(super) fn unsupported() -> Error {
    Error::refused(
        Reason::ProtectedColumn,
        "the statement reads protected data in a way that cannot be masked",
    )
    .with_hint("Name the table plainly in FROM, and list the columns that you need.")
}

impl<'s> Editor<'s> {
    pub fn new(sql: &'s str) -> Result<Self> {
        let tokens = tokens::significant(sql)?;
        // An escaped name may be several tokens.
        if tokens.iter().any(|token| token.kind == Token::Uident) {
            return Err(unsupported());
        }
        Ok(Self { sql, tokens, edits: Vec::new() })
    }

    pub fn kind(&self, place: usize) -> Option<Token> {
        self.tokens.get(place).map(|token| token.kind)
    }

    /// The first and the last token of the dotted name at a byte.
    pub fn name_at(&self, offset: usize) -> Result<(usize, usize)> {
        let first = self.tokens.partition_point(|token| token.span.start < offset);
        let name = self.tokens.get(first..).map(tokens::dotted_name).unwrap_or_default();
        match name.first() {
            Some(token) if token.span.start == offset => Ok((first, first + name.len() - 1)),
            _ => Err(unsupported()),
        }
    }

    /// The token that closes the parenthesis at `open`.
    pub fn closing(&self, open: usize) -> Result<usize> {
        let mut depth = 0;
        let inner = self.tokens.iter().skip(open).position(|token| {
            depth +=
                i32::from(token.kind == Token::Ascii40) - i32::from(token.kind == Token::Ascii41);
            depth <= 0
        });
        inner.filter(|length| *length > 0).map(|length| open + length).ok_or_else(unsupported)
    }

    fn bytes(&self, (first, last): (usize, usize)) -> Result<Range<usize>> {
        let ends = self.tokens.get(first).zip(self.tokens.get(last));
        ends.map(|(first, last)| first.span.start..last.span.end).ok_or_else(unsupported)
    }

    pub fn text(&self, tokens: (usize, usize)) -> Result<&'s str> {
        self.sql.get(self.bytes(tokens)?).ok_or_else(unsupported)
    }

    /// Replaces the tokens from one to another. Blanks keep the new text apart from its neighbours.
    pub fn replace(&mut self, tokens: (usize, usize), text: &str) -> Result<()> {
        self.edits.push((self.bytes(tokens)?, format!(" {text} ")));
        Ok(())
    }

    pub fn insert_after(&mut self, token: usize, text: &str) -> Result<()> {
        let end = self.bytes((token, token))?.end;
        self.edits.push((end..end, format!(" {text} ")));
        Ok(())
    }

    /// Puts a subquery in the place of a mention. One without an alias gets `alias`.
    pub fn wrap(
        &mut self,
        mention: &Mention,
        is_sampled: bool,
        alias: &str,
        wrapping: &Wrapping,
    ) -> Result<()> {
        let (mut first, mut last) = self.name_at(mention.offset)?;
        let before = |first: usize, back| self.kind(first.checked_sub(back)?);
        let mut only = "ONLY ";
        match (before(first, 2), before(first, 1)) {
            (_, Some(Token::Only)) => first -= 1,
            (Some(Token::Only), Some(Token::Ascii40)) => (first, last) = (first - 2, last + 1),
            _ => {
                (only, last) = ("", last + usize::from(self.kind(last + 1) == Some(Token::Ascii42)))
            }
        }
        let mut select = "";
        if before(first, 1) == Some(Token::Table) {
            (first, select) = (first - 1, "SELECT * FROM ");
        }
        let mut alias = alias;
        if mention.aliased {
            let start = last + 1;
            last = start + usize::from(self.kind(start) == Some(Token::As));
            if self.kind(last + 1) == Some(Token::Ascii40) {
                last = self.closing(last + 1)?;
            }
            alias = self.text((start, last))?;
        }
        let Wrapping { head, inner, tail } = wrapping;
        let inner = inner.as_ref().map(|(name, alias)| format!(" {only}{name} AS {alias}"));
        let (head, tail) =
            (format!("{select}({head}{}", inner.unwrap_or_default()), format!("{tail}) {alias}"));
        if !is_sampled {
            return self.replace((first, last), &format!("{head} {tail}"));
        }
        self.replace((first, last), &head)?;
        let method = self.tokens.get(last + 2).ok_or_else(unsupported)?.span.start;
        let mut end = self.closing(self.name_at(method)?.1 + 1)?;
        if self.kind(end + 1) == Some(Token::Repeatable) {
            end = self.closing(end + 2)?;
        }
        self.insert_after(end, &tail)
    }

    /// Whether an edit already starts at this byte.
    pub fn has_edit_at(&self, offset: usize) -> bool {
        self.edits.iter().any(|(span, _)| span.start == offset && !span.is_empty())
    }

    pub fn finish(mut self) -> Result<(String, Moves)> {
        self.edits.sort_by_key(|(span, _)| (span.start, span.end));
        let moves = self.edits.iter().map(|(span, text)| (span.clone(), text.len())).collect();
        Ok((tokens::edited(self.sql, self.edits).ok_or_else(unsupported)?, Moves(moves)))
    }
}

impl Moves {
    /// The character of the old text for one of the new, each counted from 1.
    pub fn back(&self, position: usize, old: &str, new: &str) -> Option<usize> {
        let byte =
            new.char_indices().nth(position.checked_sub(1)?).map_or(new.len(), |(byte, _)| byte);
        let (mut old_at, mut new_at) = (0, 0);
        for (span, length) in &self.0 {
            let start = new_at + (span.start - old_at);
            if byte < start {
                break;
            } else if byte < start + length {
                (old_at, new_at) = (span.start, byte);
                break;
            }
            (old_at, new_at) = (span.end, start + length);
        }
        Some(old.get(..old_at + (byte - new_at))?.chars().count() + 1)
    }
}
