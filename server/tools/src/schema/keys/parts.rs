//! Takes a column's name apart into what it points at, and the word that marks it as a key.

use super::names::nouns;
use crate::schema::words::split;

/// Last words that make a column a key, whatever the parent calls its own.
pub(super) const KEY_MARKS: [&str; 6] = ["id", "key", "fk", "sk", "pk", "ref"];
/// Last words that make it one only if the parent has a key that ends likewise.
const CODE_MARKS: [&str; 9] = ["uuid", "guid", "uid", "code", "cd", "no", "num", "number", "slug"];

/// A column's name, taken apart.
pub(super) struct Parts {
    /// What it points at.
    pub stem: Vec<String>,
    pub mark: Option<String>,
    /// The number at its end, as in `entity1`.
    pub number: Option<String>,
    pub is_plural: bool,
    /// The name without the letters that stand for its table, as in `o_custkey`.
    pub key_name: String,
}

pub(super) fn is_mark(word: &str) -> bool {
    KEY_MARKS.contains(&word) || CODE_MARKS.contains(&word)
}

impl Parts {
    pub fn of(name: &str) -> Self {
        let (words, mut stem) = (split(name), nouns(name));
        let is_plural = words.last() != stem.last();
        let number = stem.pop_if(|word| word.starts_with(char::is_numeric));
        let mut mark = stem.pop_if(|word| !is_plural && is_mark(word));
        // `id_client` is a key, and `id_token` is not.
        if let (None, [first, .., last]) = (&mark, stem.as_slice())
            && ["id", "fk"].contains(&first.as_str())
            && last != "token"
        {
            mark = Some(stem.remove(0));
        }
        // Django names the key to a model's base class `base_ptr_id`.
        stem.pop_if(|word| word == "ptr");
        let key_name = match words.as_slice() {
            [first, rest @ ..] if first.len() <= 2 && rest.concat().len() > 4 => rest.concat(),
            words => words.concat(),
        };
        Self { stem, mark, number, is_plural, key_name }
    }
}
