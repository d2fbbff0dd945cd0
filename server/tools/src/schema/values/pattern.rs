//! The text that is sought: as regular expressions for PostgreSQL, and as the judge of what they find.
//!
//! Invariant: the expressions match every value that the judge would accept, under any collation and
//! with no extension.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use crate::schema::words::folded;

/// A slip is allowed only in text of so many letters. A shorter one is a slip away from too much.
const SLIPS: Range<usize> = 4..41;
/// Two letters that one may stand for.
const DIGRAPHS: [&str; 3] = ["ss", "ae", "oe"];

/// What may follow a letter, since an accent may be stored as a character of its own.
const ACCENTS: &str = "[\u{300}-\u{36f}]*";

/// The letters of the Latin, Greek and Cyrillic scripts, by what they fold to.
static SPELLINGS: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let mut spellings = HashMap::<_, String>::new();
    let letters =
        ('\u{c0}'..='\u{24f}').chain('\u{370}'..='\u{52f}').chain('\u{1e00}'..='\u{1eff}');
    for letter in letters.chain(['’']) {
        spellings.entry(folded(&letter.to_string())).or_default().push(letter);
    }
    spellings
});

/// How well a value fits, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Exact,
    Respelt,
    /// It holds the text as whole words.
    Words,
    Slip,
    Part,
    /// Some of its words are a slip away.
    SlipInWords,
}

pub(super) struct Sought {
    pub text: String,
    letters: Vec<char>,
    /// Whether the database's encoding is UTF-8.
    is_unicode: bool,
}

impl Likeness {
    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Respelt => "same letters",
            Self::Words | Self::Part => "contains it",
            Self::Slip => "one letter off",
            Self::SlipInWords => "contains it, one letter off",
        }
    }
}

/// The letters as they are compared. `past due`, `PAST_DUE` and `past-due` are the same.
fn plain(text: &str) -> Vec<char> {
    let is_gap = |letter: char| letter.is_ascii_whitespace() || "_-".contains(letter);
    folded(text.trim()).chars().map(|letter| if is_gap(letter) { ' ' } else { letter }).collect()
}

impl Sought {
    pub fn new(text: &str, is_unicode: bool) -> Self {
        Self { text: text.trim().to_owned(), letters: plain(text), is_unicode }
    }

    /// The fewest bytes of a value that could fit.
    pub fn least_bytes(&self) -> u64 {
        self.units().len().saturating_sub(1).max(1) as u64
    }

    /// Matches the text itself, however it is spelt.
    pub fn spelt(&self) -> String {
        self.units().concat()
    }

    /// Matches whatever could fit.
    pub fn near(&self) -> String {
        let units = self.units();
        if !SLIPS.contains(&self.letters.len()) {
            // A word ends by itself where its edge is no letter.
            let edge = |letter: Option<&char>, boundary| {
                let is_word = letter.is_some_and(char::is_ascii_alphanumeric);
                if is_word && self.needs_whole_words() { boundary } else { "" }
            };
            let before = edge(self.letters.first(), "(?:^|[^0-9A-Za-z])");
            let after = edge(self.letters.last(), "(?:$|[^0-9A-Za-z])");
            return format!("{before}{}{after}", units.concat());
        }
        // One letter in the place of another, of none or of two; or two that have changed places.
        let any = if self.is_unicode { format!("(?:.{ACCENTS})?") } else { ".?".to_owned() };
        let slips = (0..units.len()).map(|at| {
            let (before, after) = (units[..at].concat(), &units[at + 1..]);
            match after.split_first() {
                Some((next, rest)) => {
                    format!("{before}(?:{any}{any}{next}|{next}{}){}", units[at], rest.concat())
                }
                None => before,
            }
        });
        slips.collect::<Vec<_>>().join("|")
    }

    fn needs_whole_words(&self) -> bool {
        self.letters.len() < SLIPS.start && self.letters.iter().all(char::is_ascii)
    }

    /// An expression for each letter.
    fn units(&self) -> Vec<String> {
        let mut units = Vec::new();
        let mut rest = self.letters.as_slice();
        while let Some((first, after)) = rest.split_first() {
            let pair: String = rest.iter().take(2).collect();
            match after.split_first().filter(|_| DIGRAPHS.contains(&pair.as_str())) {
                // The first of the two may be the one letter, and the second then nothing.
                Some((second, after)) => {
                    units.extend([
                        self.letter(*first, &pair),
                        format!("(?:{})?", self.letter(*second, "")),
                    ]);
                    rest = after;
                }
                None => {
                    units.push(self.letter(*first, ""));
                    rest = after;
                }
            }
        }
        units
    }

    fn letter(&self, letter: char, digraph: &str) -> String {
        let mut class: String = match letter {
            ' ' => r" \t\n\r_\-".to_owned(),
            _ if letter.is_ascii_punctuation() => format!("\\{letter}"),
            _ if !self.is_unicode && !letter.is_ascii() => String::new(),
            _ => std::iter::once(letter).chain(letter.to_uppercase()).collect(),
        };
        if !letter.is_alphabetic() && letter != '\'' && !class.is_empty() {
            return format!("[{class}]");
        }
        if !self.is_unicode {
            // Another encoding lacks most letters, so any that is not ASCII is left to the judge.
            let known = if class.is_empty() { class } else { format!("[{class}]|") };
            return format!("(?:{known}[^ -~]{{1,3}})");
        }
        let spellings = [letter.to_string(), digraph.to_owned()];
        class.extend(
            spellings
                .iter()
                .filter(|it| !it.is_empty())
                .filter_map(|it| SPELLINGS.get(it))
                .map(String::as_str),
        );
        format!("[{class}]{ACCENTS}")
    }

    /// How well a value fits, and at about which of its characters.
    pub fn judge(&self, value: &str) -> Option<(Likeness, usize)> {
        let (own, letters) = (self.letters.as_slice(), plain(value));
        if letters == own {
            return Some((if value == self.text { Likeness::Exact } else { Likeness::Respelt }, 0));
        }
        let is_edge = |at: usize| {
            let around = at.checked_sub(1).and_then(|before| letters.get(before..=at));
            around.is_none_or(|pair| !pair.iter().all(|letter| letter.is_alphanumeric()))
        };
        let may_slip = SLIPS.contains(&own.len());
        let found_at = |start: usize, length: usize| {
            let part = letters.get(start..start + length)?;
            let is_words = is_edge(start) && is_edge(start + length);
            let likeness = match part == own {
                true if is_words => Likeness::Words,
                true if !self.needs_whole_words() => Likeness::Part,
                false if may_slip && is_words && is_slip(part, own) => {
                    match length == letters.len() {
                        true => Likeness::Slip,
                        false => Likeness::SlipInWords,
                    }
                }
                _ => return None,
            };
            Some((likeness, start))
        };
        let lengths = own.len().saturating_sub(1)..=own.len() + 1;
        (0..letters.len())
            .flat_map(|start| lengths.clone().filter_map(move |length| found_at(start, length)))
            .min()
    }
}

/// Whether one letter was added, dropped or changed, or two changed places.
fn is_slip(a: &[char], b: &[char]) -> bool {
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[same..], &b[same..]);
    let is_swap = a.first() == b.get(1) && a.get(1) == b.first() && a.get(2..) == b.get(2..);
    a.get(1..) == Some(b)
        || b.get(1..) == Some(a)
        || a.len() == b.len() && (a.get(1..) == b.get(1..) || is_swap)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_expression_matches_whatever_the_judge_accepts() {
        let letters = ["a", "É", "e", "s", "ß", "o\u{308}", "-", " ", ".", "]", "^", "ж", "7", "'"];
        let mut random = fastrand::Rng::with_seed(7);
        let mut accepted = 0;
        for _ in 0..60 {
            let text: Vec<_> =
                (0..random.usize(2..7)).filter_map(|_| random.choice(letters)).collect();
            let sought = Sought::new(&format!("x{}", text.concat()), true);
            let near = regex::Regex::new(&sought.near()).unwrap();
            for _ in 0..20 {
                let mut value = text.clone();
                let at = random.usize(..value.len());
                value.splice(
                    at..at + random.usize(..2),
                    random.choice(letters).filter(|_| random.bool()),
                );
                let value = format!("X{}", value.concat());
                if sought.judge(&value).is_some() {
                    accepted += 1;
                    assert!(near.is_match(&value), "{value:?} for {:?}", sought.text);
                }
            }
        }
        assert!(accepted > 500, "{accepted}");
    }
}
