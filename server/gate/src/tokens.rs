//! Small edits to SQL that need only PostgreSQL's lexer.

use std::borrow::Cow;
use std::ops::Range;

use pg_query::protobuf::{KeywordKind, ScanToken, Token};

use pgwright_postgres::{Error, Reason, Result};

/// A token that is not a comment.
pub struct Lexeme {
    /// What the lexer calls it.
    pub kind: Token,
    /// How far it is reserved, if it is a keyword.
    pub keyword: KeywordKind,
    /// Its bytes in the text.
    pub span: Range<usize>,
}

/// Every token of the text, comments included.
pub fn scan(sql: &str) -> pg_query::Result<Vec<ScanToken>> {
    // `scan_tokens` makes a slice of a null pointer when it finds no token, so it is given one more.
    let mut tokens = pg_query::scan_tokens(&[sql, "\n;"].concat())?;
    tokens.pop();
    Ok(tokens)
}

/// The tokens of the text, without its comments.
pub fn significant(sql: &str) -> Result<Vec<Lexeme>> {
    let tokens =
        scan(sql).map_err(|error| Error::refused(Reason::SqlParseError, error.to_string()))?;
    let offset = |at: i32| usize::try_from(at).unwrap_or(0);
    let lexemes = tokens.iter().map(|token| Lexeme {
        kind: token.token(),
        keyword: token.keyword_kind(),
        span: offset(token.start)..offset(token.end),
    });
    Ok(lexemes
        .filter(|lexeme| !matches!(lexeme.kind, Token::SqlComment | Token::CComment))
        .collect())
}

/// The text of each token that is not a comment. None if the lexer refuses `sql`.
pub fn words(sql: &str) -> Vec<&str> {
    let tokens = significant(sql).unwrap_or_default();
    tokens.into_iter().filter_map(|token| sql.get(token.span)).collect()
}

/// The tokens of the `a.b.c` with which `tokens` start.
pub fn dotted_name(tokens: &[Lexeme]) -> &[Lexeme] {
    let mut length = tokens.len().min(1);
    while matches!(tokens.get(length..length + 2), Some([dot, _]) if dot.kind == Token::Ascii46) {
        length += 2;
    }
    &tokens[..length]
}

/// The parts of a name as written in SQL, such as `sales."Order"`, or `None` if it is not one.
pub fn parse_name(written: &str) -> Option<Vec<String>> {
    let tokens = significant(written).ok()?;
    let part = |token: &Lexeme| {
        let text = written
            .get(token.span.clone())
            .filter(|_| token.kind == Token::Ident || token.keyword != KeywordKind::NoKeyword)?;
        Some(if text.starts_with('"') { unquoted(text) } else { text.to_ascii_lowercase() })
    };
    (dotted_name(&tokens).len() == tokens.len())
        .then(|| tokens.iter().step_by(2).map(part).collect())?
}

/// The name that a quoted or plain identifier stands for, as PostgreSQL itself prints them.
pub fn unquoted(written: &str) -> String {
    let inner = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.map_or_else(|| written.to_owned(), |inner| inner.replace("\"\"", "\""))
}

/// The SQL with each range of bytes replaced. `None` if two of them overlap.
pub(super) fn edited(sql: &str, mut edits: Vec<(Range<usize>, String)>) -> Option<String> {
    edits.sort_by_key(|(span, _)| span.start);
    let (mut text, mut copied) = (String::new(), 0);
    for (span, replacement) in &edits {
        text.extend([sql.get(copied..span.start)?, replacement]);
        copied = span.end;
    }
    Some(text + sql.get(copied..)?)
}

/// The SQL after a leading `EXPLAIN` and its options.
pub fn without_explain(sql: &str) -> &str {
    let Ok(tokens) = significant(sql) else { return sql };
    let rest = match tokens.as_slice() {
        [explain, open, option, ..]
            if explain.kind == Token::Explain
                && open.kind == Token::Ascii40
                && !starts_query(option) =>
        {
            tokens.iter().skip_while(|token| token.kind != Token::Ascii41).nth(1)
        }
        [explain, rest @ ..] if explain.kind == Token::Explain => rest
            .iter()
            .find(|token| !matches!(token.kind, Token::Analyze | Token::Analyse | Token::Verbose)),
        _ => return sql,
    };
    rest.and_then(|token| sql.get(token.span.start..)).unwrap_or_default()
}

fn starts_query(token: &Lexeme) -> bool {
    matches!(
        token.kind,
        Token::Select | Token::With | Token::Values | Token::Table | Token::Ascii40
    )
}

/// Turns each `?` that stands where a value belongs into `$1`, `$2`… The jsonb operators stay.
///
/// SQL that already has a `$n` is left alone.
pub fn number_placeholders(sql: &str) -> Cow<'_, str> {
    let tokens = if sql.contains('?') { significant(sql).unwrap_or_default() } else { Vec::new() };
    if tokens.is_empty() || tokens.iter().any(|token| token.kind == Token::Param) {
        return Cow::Borrowed(sql);
    }
    let mut numbered = String::with_capacity(sql.len() + 16);
    let (mut copied, mut count) = (0, 0);
    let mut after_operand = false;
    let mut previous = Token::Nul;
    for token in &tokens {
        let text = sql.get(token.span.clone()).unwrap_or_default();
        if token.kind == Token::Op {
            // The lexer joins `=?` or `?||` into one operator, so each character is judged.
            let whole_operator =
                after_operand && ["?", "?|", "?&", "@?", "?#", "?-", "?-|", "?||"].contains(&text);
            for (index, character) in text.char_indices() {
                let is_placeholder = character == '?' && !whole_operator && !after_operand;
                if is_placeholder {
                    count += 1;
                    let at = token.span.start + index;
                    numbered.push_str(&sql[copied..at]);
                    numbered.push_str(&format!(" ${count} "));
                    copied = at + 1;
                }
                after_operand = is_placeholder;
            }
        } else {
            after_operand = ends_operand(token, previous);
        }
        previous = token.kind;
    }
    numbered.push_str(&sql[copied..]);
    Cow::Owned(numbered)
}

fn ends_operand(token: &Lexeme, previous: Token) -> bool {
    match token.kind {
        // After a dot any keyword is a column's name.
        _ if previous == Token::Ascii46 => true,
        Token::Ident
        | Token::Uident
        | Token::Sconst
        | Token::Usconst
        | Token::Iconst
        | Token::Fconst
        | Token::Bconst
        | Token::Xconst
        | Token::Ascii41
        | Token::Ascii93
        | Token::EndP
        | Token::NullP => true,
        Token::Between | Token::By | Token::Escape => false,
        Token::Zone => previous != Token::Time,
        Token::FirstP | Token::Next => previous != Token::Fetch,
        Token::Rows | Token::Range | Token::Groups => false,
        _ => matches!(token.keyword, KeywordKind::UnreservedKeyword | KeywordKind::ColNameKeyword),
    }
}
