//! Reads the conditions and sort keys that a plan prints, for the parts that an index could serve.
//!
//! The lexer is enough: PostgreSQL prints every operation in parentheses, and every column with its alias.

use pgwright_runtime::gate;
use pgwright_runtime::gate::unquoted;

/// What may stand in an indexed expression. Over text and JSON, all of these are immutable.
const FUNCTIONS: [&str; 6] = ["lower", "upper", "btrim", "md5", "COALESCE", "to_tsvector"];
const CASTS: [&str; 7] = ["text", "integer", "bigint", "numeric", "boolean", "uuid", "regconfig"];
const SIGNS: [&str; 11] = ["(", ")", "[", "]", ",", "::", "->", "->>", "#>", "#>>", "||"];
/// Conditions that nest deeper are not looked into.
const MAX_DEPTH: usize = 20;

/// A column of one table, or an expression over its columns.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Operand {
    pub alias: String,
    /// As an index's key is written.
    pub key: String,
    pub columns: Vec<String>,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Column,
    /// A column cast to `text`, which is how a `varchar` is compared.
    AsText,
    Expression,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Test {
    Equal,
    Range,
    /// `LIKE 'abc%'`.
    Prefix,
    /// Any other pattern.
    Pattern,
    Contains,
}

/// A test of an operand against something that does not come from the same row.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Term {
    pub operand: Operand,
    pub test: Test,
}

/// The terms that must all hold, and those of each arm of an `OR`.
#[derive(Debug, Default)]
pub(super) struct Filter {
    pub all: Vec<Term>,
    pub arms: Vec<Vec<Term>>,
}

impl Filter {
    /// Reads conditions that must all hold.
    pub fn read<'c>(conditions: impl IntoIterator<Item = &'c String>) -> Self {
        let mut terms = Self::default();
        conditions.into_iter().for_each(|condition| terms.add(&gate::words(condition), 0));
        terms
    }

    fn add(&mut self, words: &[&str], depth: usize) {
        if depth > MAX_DEPTH {
            return;
        }
        let words = bare(words);
        let (conjuncts, arms) = (split(words, "AND"), split(words, "OR"));
        if conjuncts.len() > 1 {
            conjuncts.iter().for_each(|conjunct| self.add(conjunct, depth + 1));
        } else if arms.len() > 1 {
            let arm = |words: &&[&str]| {
                let mut arm = Self::default();
                arm.add(words, depth + 1);
                arm.all
            };
            let arms: Vec<_> = arms.iter().map(arm).collect();
            // One arm that no index serves makes the table be read whole anyway.
            if arms.iter().all(|arm| !arm.is_empty()) {
                self.arms.extend(arms);
            }
        } else {
            self.all.extend(comparison(words).unwrap_or_default());
        }
    }
}

/// A sort key's operand, and the words that give its direction.
pub(super) fn sort_key(key: &str) -> Option<(Operand, String)> {
    let words = gate::words(key);
    let end = outermost(&words).find(|at| ["DESC", "NULLS"].contains(&words[*at]));
    let (value, direction) = words.split_at(end.unwrap_or(words.len()));
    Some((operand(value)?, direction.join(" ")))
}

fn comparison(words: &[&str]) -> Option<Vec<Term>> {
    if let [value @ .., "IS", "NULL"] = words {
        return Some(vec![Term { operand: operand(value)?, test: Test::Equal }]);
    }
    let (at, test) = outermost(words).find_map(|at| Some((at, test(words.get(at..)?)?)))?;
    let (left, right) = (words.get(..at)?, words.get(at + 1..)?);
    let sides = [(left, right), (right, left)];
    let commutes = matches!(test, Test::Equal | Test::Range | Test::Contains);
    let term = |(own, other): &(&[&str], &[&str])| {
        let operand = operand(own)?;
        let same_row =
            other.windows(2).any(|pair| pair[1] == "." && unquoted(pair[0]) == operand.alias);
        (!same_row).then_some(Term { operand, test })
    };
    Some(sides.iter().take(if commutes { 2 } else { 1 }).filter_map(term).collect())
}

/// The test that `words` start with.
fn test(words: &[&str]) -> Option<Test> {
    let is_anchored = |literal: &str| {
        literal.strip_prefix('\'').is_some_and(|pattern| !pattern.starts_with(['%', '_']))
    };
    Some(match words {
        [_, "ALL", ..] => return None,
        ["=", ..] => Test::Equal,
        ["<" | ">" | "<=" | ">=", ..] => Test::Range,
        ["~~", pattern, ..] if is_anchored(pattern) => Test::Prefix,
        ["~~" | "~~*" | "~" | "~*", ..] => Test::Pattern,
        ["@>" | "&&" | "@@" | "@?" | "?" | "?|" | "?&", ..] => Test::Contains,
        _ => return None,
    })
}

fn operand(words: &[&str]) -> Option<Operand> {
    let column = |alias: &str, name: &str, form| Operand {
        alias: unquoted(alias),
        key: name.to_owned(),
        columns: vec![name.to_owned()],
        form,
    };
    match bare(words) {
        [alias, ".", name] => Some(column(alias, name, Form::Column)),
        ["(", alias, ".", name, ")", "::", "text"] => Some(column(alias, name, Form::AsText)),
        words => expression(words),
    }
}

fn expression(words: &[&str]) -> Option<Operand> {
    let (mut aliases, mut columns, mut key) = (Vec::new(), Vec::new(), String::new());
    let (mut rest, mut previous) = (words, "");
    while let [word, after @ ..] = rest {
        let mut word = *word;
        match after {
            [".", name, tail @ ..] if tail.first() != Some(&"(") => {
                aliases.push(unquoted(word));
                columns.push((*name).to_owned());
                (word, rest) = (name, tail);
            }
            // Without its configuration, `to_tsvector` depends on a setting.
            _ if word == "to_tsvector" && after.get(3) != Some(&"regconfig") => return None,
            ["(", ..] if FUNCTIONS.contains(&word) => rest = after,
            _ if previous == "::" && CASTS.contains(&word) || SIGNS.contains(&word) => rest = after,
            _ if word.starts_with(|first: char| first == '\'' || first.is_ascii_digit()) => {
                rest = after
            }
            _ => return None,
        }
        let is_operator = |word: &str| word.starts_with(['-', '#', '|']);
        key.extend([
            if previous == "," || is_operator(previous) || is_operator(word) { " " } else { "" },
            word,
        ]);
        previous = word;
    }
    let alias = aliases.pop().filter(|alias| aliases.iter().all(|other| other == alias))?;
    let is_call =
        outermost(words).count() == 1 && words.first().is_some_and(|w| FUNCTIONS.contains(w));
    let key = if is_call { key } else { format!("({key})") };
    Some(Operand { alias, key, columns, form: Form::Expression })
}

/// The places of the words that lie in no parentheses or brackets.
fn outermost<'w>(words: &'w [&str]) -> impl Iterator<Item = usize> + 'w {
    let mut depth = 0_i32;
    words.iter().enumerate().filter_map(move |(at, word)| {
        let change = i32::from(matches!(*word, "(" | "[")) - i32::from(matches!(*word, ")" | "]"));
        depth += change;
        (change == 0 && depth == 0).then_some(at)
    })
}

/// Without the parentheses that enclose it all.
fn bare<'w, 's>(mut words: &'w [&'s str]) -> &'w [&'s str] {
    while let ["(", inner @ .., ")"] = words
        && outermost(words).next().is_none()
    {
        words = inner;
    }
    words
}

fn split<'w, 's>(words: &'w [&'s str], keyword: &str) -> Vec<&'w [&'s str]> {
    let mut start = 0;
    let ends = outermost(words).filter(|at| words[*at] == keyword).chain([words.len()]);
    ends.map(|end| &words[std::mem::replace(&mut start, end + 1)..end]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_conjunct_whatever_its_neighbours_hold() {
        let conjuncts = [
            ("(t.a = 1)", Some(("a", Test::Equal))),
            ("($1 < t.\"AND\")", Some(("\"AND\"", Test::Range))),
            ("((t.b)::text ~~ 'x) OR (%'::text)", Some(("b", Test::Prefix))),
            ("(t.c IS NULL)", Some(("c", Test::Equal))),
            ("(t.d = ANY (ARRAY[$1, $2]))", Some(("d", Test::Equal))),
            ("(lower(t.e) = (InitPlan 1).col1)", Some(("lower(e)", Test::Equal))),
            ("(t.a <> 1)", None),
            ("(t.a = (t.b + 1))", None),
            ("(t.a < ALL ('{1}'::integer[]))", None),
            ("(NOT (t.a = 1))", None),
            ("((t.a = 1) OR (t.b = 2))", None),
            ("(to_tsvector(t.e) @@ $1)", None),
            ("(s.lower(t.e) = 'x'::text)", None),
        ];
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..500 {
            let chosen: Vec<_> =
                (0..random.usize(1..6)).filter_map(|_| random.choice(conjuncts)).collect();
            let texts: Vec<_> = chosen.iter().map(|(text, _)| *text).collect();
            let condition = format!("({})", texts.join(" AND "));
            let terms = Filter::read([&condition]).all;
            let found: Vec<_> =
                terms.iter().map(|term| (term.operand.key.as_str(), term.test)).collect();
            let expected: Vec<_> = chosen.iter().filter_map(|(_, term)| *term).collect();
            assert_eq!(found, expected, "{condition}");
        }
    }
}
