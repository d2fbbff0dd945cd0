//! Tells the terms of a query from its operators.

/// A lexeme that a query asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Term {
    /// In quotes, which makes it a `tsquery` of its own.
    pub quoted: String,
    pub lexeme: String,
    /// How often the query has it.
    pub repeats: usize,
}

/// What a parsed query holds.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Parsed {
    /// The distinct lexemes that are not negated, in order of appearance.
    pub terms: Vec<Term>,
    pub has_negation: bool,
    pub has_phrase: bool,
}

/// Reads the text that PostgreSQL prints for a `tsquery`.
pub(super) fn parse(tsquery: &str) -> Parsed {
    let mut parsed = Parsed::default();
    // Whether each open parenthesis is negated, and whether the next operand is.
    let (mut groups, mut negated) = (Vec::new(), false);
    let mut characters = tsquery.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '!' => negated = !negated,
            '<' => parsed.has_phrase = true,
            '(' => groups.push(negated),
            ')' => drop(groups.pop()),
            '\'' => {
                let mut lexeme = String::new();
                while let Some(next) = characters.next() {
                    // A quote or a backslash in a lexeme is doubled.
                    if matches!(next, '\'' | '\\') && characters.next_if_eq(&next).is_none() {
                        break;
                    }
                    lexeme.push(next);
                }
                parsed.add(lexeme, negated);
            }
            _ => {}
        }
        if matches!(character, '\'' | ')') {
            negated = groups.last().copied().unwrap_or(false);
        }
    }
    parsed
}

impl Parsed {
    fn add(&mut self, lexeme: String, negated: bool) {
        if negated {
            self.has_negation = true;
        } else if let Some(term) = self.terms.iter_mut().find(|term| term.lexeme == lexeme) {
            term.repeats += 1;
        } else {
            let quoted = format!("'{}'", lexeme.replace('\\', r"\\").replace('\'', "''"));
            self.terms.push(Term { quoted, lexeme, repeats: 1 });
        }
    }
}

/// Blanks the punctuation that `websearch_to_tsquery` would take for an operator: a quote without
/// its pair, and a minus that does not lead a word or a phrase.
pub(super) fn without_stray_operators(text: &str) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    if text.matches('"').count() % 2 == 1 {
        characters
            .iter_mut()
            .rfind(|character| **character == '"')
            .into_iter()
            .for_each(|quote| *quote = ' ');
    }
    let is_stray = |place: usize| {
        let before =
            place.checked_sub(1).and_then(|place| characters.get(place)).copied().unwrap_or(' ');
        let leads =
            characters.get(place + 1).is_some_and(|next| next.is_alphanumeric() || *next == '"');
        if before.is_whitespace() || before == '(' { !leads } else { "!&|)<:\"-".contains(before) }
    };
    let cleaned = |(place, &character): (usize, &char)| {
        if character == '-' && is_stray(place) { ' ' } else { character }
    };
    characters.iter().enumerate().map(cleaned).collect()
}

/// The query that any of these terms satisfies.
pub(super) fn any_of<'t>(terms: impl IntoIterator<Item = &'t Term>) -> String {
    terms.into_iter().map(|term| term.quoted.as_str()).collect::<Vec<_>>().join(" | ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lexemes(parsed: &Parsed) -> Vec<(&str, usize)> {
        parsed.terms.iter().map(|term| (term.lexeme.as_str(), term.repeats)).collect()
    }

    #[test]
    fn negation_covers_its_group_and_no_more() {
        let parsed = parse("'a' & !( 'b' <-> 'c' ) & 'd' | !'e' & 'a' & !!'f'");
        assert_eq!(lexemes(&parsed), [("a", 2), ("d", 1), ("f", 1)]);
        assert!(parsed.has_negation && parsed.has_phrase);
    }

    #[test]
    fn any_lexeme_survives_quoting_and_is_never_an_operator() {
        let alphabet = ['\'', '\\', '!', '<', '(', ')', ' ', 'é', 'a'];
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..500 {
            let mut written = Parsed::default();
            for _ in 0..random.usize(1..5) {
                let lexeme: String =
                    (0..random.usize(1..6)).filter_map(|_| random.choice(alphabet)).collect();
                written.add(lexeme, false);
            }
            written.terms.iter_mut().for_each(|term| term.repeats = 1);
            assert_eq!(parse(&any_of(&written.terms)), written);
        }
    }
}
