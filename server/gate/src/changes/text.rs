//! Cuts a statement's own text into the pieces from which other SQL is put together.

use std::fmt;

use pg_query::protobuf::{KeywordKind, Token};

use crate::tokens::{self, Lexeme};

/// A run of tokens. It displays on one line, without its comments.
#[derive(Clone, Copy)]
pub(super) struct Text<'s> {
    sql: &'s str,
    tokens: &'s [Lexeme],
}

impl<'s> Text<'s> {
    pub fn new(sql: &'s str, tokens: &'s [Lexeme]) -> Self {
        Self { sql, tokens }
    }

    pub fn tokens(self) -> &'s [Lexeme] {
        self.tokens
    }

    /// What lies before this byte of the SQL, and the rest.
    pub fn split_at_byte(self, byte: usize) -> (Self, Self) {
        self.split_at(self.tokens.partition_point(|token| token.span.start < byte))
    }

    /// The text through the table's name that starts at this byte, and the rest.
    pub fn split_after_name(self, byte: usize) -> (Self, Self) {
        let (before, from) = self.split_at_byte(byte);
        let name = tokens::dotted_name(from.tokens).len();
        // `name *` and `ONLY (name)` are part of it.
        let closing = from.tokens.get(name).map(|token| token.kind);
        let closes = matches!(closing, Some(Token::Ascii42 | Token::Ascii41));
        self.split_at(before.tokens.len() + name + usize::from(closes))
    }

    /// The text on each side of the first such token outside parentheses.
    pub fn split_once(self, kind: Token) -> Option<(Self, Self)> {
        let (mut depth, mut previous) = (0, Token::Nul);
        let at = self.tokens.iter().position(|token| {
            match token.kind {
                Token::Ascii40 | Token::Ascii91 => depth += 1,
                Token::Ascii41 | Token::Ascii93 => depth -= 1,
                _ => {}
            }
            // A keyword is a name after a dot, and `IS DISTINCT FROM` starts no clause.
            let is_inside = matches!(previous, Token::Ascii46 | Token::Distinct);
            previous = token.kind;
            depth == 0 && token.kind == kind && (!is_inside || kind == Token::Ascii44)
        })?;
        let (before, from) = self.split_at(at);
        Some((before, from.split_at(1).1))
    }

    /// The text before a clause, and the clause's own text if it is there.
    pub fn without_clause(self, keyword: Token) -> (Self, Option<Self>) {
        self.split_once(keyword).map_or((self, None), |(before, clause)| (before, Some(clause)))
    }

    /// The items of a list.
    pub fn split_at_commas(mut self) -> Vec<Self> {
        let mut items = Vec::new();
        while let Some((item, rest)) = self.split_once(Token::Ascii44) {
            items.push(item);
            self = rest;
        }
        items.push(self);
        items
    }

    /// The first `count` tokens, and the rest.
    pub fn split_at(self, count: usize) -> (Self, Self) {
        let (before, after) = self.tokens.split_at(count.min(self.tokens.len()));
        (Self { tokens: before, ..self }, Self { tokens: after, ..self })
    }

    /// The text with `CONCURRENTLY` after the first of these keywords that it has.
    pub fn concurrently(self, keywords: &[Token]) -> Option<String> {
        let at = self.tokens.iter().position(|token| keywords.contains(&token.kind))?;
        let (before, after) = self.split_at(at + 1);
        Some(format!("{before} CONCURRENTLY {after};"))
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut end = None;
        for token in self.tokens {
            if end.replace(token.span.end).is_some_and(|end| end < token.span.start) {
                formatter.write_str(" ")?;
            }
            formatter.write_str(self.sql.get(token.span.clone()).unwrap_or_default())?;
        }
        Ok(())
    }
}

/// A name as SQL, in quotes only where it needs them.
pub(super) fn quoted(name: &str) -> String {
    let is_simple = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    let is_free = |token: &Lexeme| {
        token.kind == Token::Ident || token.keyword == KeywordKind::UnreservedKeyword
    };
    if is_simple && matches!(tokens::significant(name).as_deref(), Ok([only]) if is_free(only)) {
        return name.to_owned();
    }
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Names as a list in SQL.
pub(super) fn quoted_list(names: &[String]) -> String {
    names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ")
}
