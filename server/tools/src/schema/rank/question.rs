//! The words of a question that could name something in a database.

use std::collections::HashSet;
use std::sync::LazyLock;

use indexmap::IndexMap;

use super::synonyms::synonyms;
use crate::schema::words::{split, stem};

/// Later words of a longer question are ignored.
const MAX_TERMS: usize = 80;

/// Words that name nothing.
const FILLERS: &str = "a an the of in on at to for from by with and or not no is are was were be been \
    do does did have has had what which who whom whose when where how many much that this these those \
    it its their they them there each every all any some both either than then as if but also only \
    more most less least i we you me our my your can could should would will please give show find \
    return tell display per into about between other such s t";

/// Words that more often say how to answer than what to read.
const INSTRUCTIONS: &str = "list number count total average sum maximum minimum max min order sort \
    sorted ascending descending distinct different unique top first last highest lowest largest \
    smallest include including row rows value values result corresponding field format null grand \
    subtotal subtotals group across associated along one two three time times alphabetical ordered \
    day days week weeks month months quarter year years past ago today yesterday often";
const INSTRUCTION_WEIGHT: f32 = 0.35;
/// Words that nearly any table answers to.
const VAGUE: &str =
    "name names id ids type types detail details information info code codes date dates";
const VAGUE_WEIGHT: f32 = 0.7;

/// Words after which comes a thing, even if it reads like an instruction: "each order".
const BEFORE_THINGS: &str = "each per every which";

pub(crate) struct Question {
    /// Each stem, and how much it counts.
    pub(super) terms: IndexMap<String, f32>,
    /// Each two words in a row, run together: `first name` finds `firstname`.
    pub(super) compounds: Vec<String>,
    pairs: HashSet<(String, String)>,
    synonyms: HashSet<&'static str>,
    /// Whether its words were chosen from the schema, so that no other may stand for them.
    pub(super) is_literal: bool,
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// The stems of a name, a value or a sentence.
pub(super) fn stems(text: &str) -> impl Iterator<Item = String> {
    telling_words(text).map(|word| stem(&word))
}

pub(super) fn telling_words(text: &str) -> impl Iterator<Item = String> {
    split(text).into_iter().filter(|word| tells(word))
}

fn tells(word: &str) -> bool {
    static SILENT: LazyLock<HashSet<&str>> = LazyLock::new(|| FILLERS.split(' ').collect());
    !SILENT.contains(word)
}

impl Question {
    pub fn new(text: &str) -> Self {
        let words = split(text);
        let mut found = IndexMap::<_, (f32, f32)>::new();
        let before = std::iter::once("").chain(words.iter().map(String::as_str));
        // `List the` and `ordered by` name no table of lists or of orders.
        let after = words.iter().skip(1).map(String::as_str).chain([""]);
        let is_command = |word: &str, after: &str| {
            is_among(INSTRUCTIONS, word) && is_among("the all their its", after)
                || word == "ordered" && after == "by"
        };
        for ((word, before), after) in words.iter().zip(before).zip(after) {
            if !tells(word) || is_command(word, after) && !is_among(BEFORE_THINGS, before) {
                continue;
            }
            let is_instruction = word.starts_with(|first: char| first.is_numeric())
                || words.len() > 2
                    && is_among(INSTRUCTIONS, word)
                    && !is_among(BEFORE_THINGS, before);
            let (weight, times) = found.entry(stem(word)).or_default();
            let usual = if is_among(VAGUE, word) { VAGUE_WEIGHT } else { 1.0 };
            *weight = weight.max(if is_instruction { INSTRUCTION_WEIGHT } else { usual });
            *times += 1.0;
        }
        let weighed = found
            .into_iter()
            .map(|(term, (weight, times))| (term, weight * (1.0 + 0.2 * times.ln())));
        let neighbours = || words.iter().zip(words.iter().skip(1));
        let terms: IndexMap<_, _> = weighed.take(MAX_TERMS).collect();
        Self {
            synonyms: terms.keys().flat_map(|term| synonyms(term)).collect(),
            terms,
            compounds: neighbours().map(|(a, b)| stem(&format!("{a}{b}"))).collect(),
            pairs: neighbours().map(|(a, b)| (stem(a), stem(b))).collect(),
            is_literal: false,
        }
    }

    pub fn of_keywords(text: &str) -> Self {
        Self { is_literal: true, ..Self::new(text) }
    }

    /// Whether the question has these two stems in a row.
    pub(super) fn has_pair(&self, first: &str, second: &str) -> bool {
        self.pairs.contains(&(first.to_owned(), second.to_owned()))
    }

    /// Whether the text has a word of the question, other than an instruction.
    pub fn touches(&self, text: &str) -> bool {
        stems(text).any(|stem| self.terms.get(&stem).is_some_and(|weight| *weight >= VAGUE_WEIGHT))
    }

    /// The share of a name's words that the question has, or has a synonym of.
    pub fn share_of(&self, name: &str) -> f32 {
        let words: Vec<_> = stems(name).collect();
        let weights = words.iter().map(|word| match self.terms.get(word) {
            Some(weight) if *weight >= VAGUE_WEIGHT => weight.min(1.0),
            _ if !self.is_literal && self.synonyms.contains(word.as_str()) => VAGUE_WEIGHT,
            _ => 0.0,
        });
        weights.sum::<f32>() / words.len().max(1) as f32
    }

    /// Whether the question has every word of the text.
    pub fn holds(&self, text: &str) -> bool {
        self.touches(text) && stems(text).all(|stem| self.terms.contains_key(&stem))
    }
}
