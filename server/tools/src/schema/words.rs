//! Breaks names and sentences into words, and reduces each to a form that can be compared.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const IRREGULAR: [(&str, &str); 12] = [
    ("people", "person"),
    ("children", "child"),
    ("men", "man"),
    ("women", "woman"),
    ("taxa", "taxon"),
    ("media", "medium"),
    ("indices", "index"),
    ("matrices", "matrix"),
    ("criteria", "criterion"),
    ("analyses", "analysis"),
    ("shelves", "shelf"),
    ("leaves", "leave"),
];

/// Singulars that look like plurals.
const KEEP_THEIR_S: [&str; 13] = [
    "status", "bus", "alias", "campus", "bonus", "analysis", "virus", "census", "atlas", "canvas",
    "series", "species", "news",
];

/// The endings of a verb, each with the letters that must remain.
const INFLECTIONS: [(&str, usize); 2] = [("ing", 3), ("ed", 3)];
/// Endings that make one word of another.
const DERIVATIONS: [(&str, usize); 7] =
    [("ication", 4), ("ation", 4), ("ment", 3), ("ion", 5), ("at", 4), ("er", 4), ("or", 4)];

/// The text in lower case and without accents.
pub(super) fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut plain = String::with_capacity(text.len());
    for letter in text.nfd().filter(|c| !is_accent(*c)).nfc().flat_map(char::to_lowercase) {
        match letter {
            'ß' => plain.push_str("ss"),
            'æ' => plain.push_str("ae"),
            'œ' => plain.push_str("oe"),
            'ø' => plain.push('o'),
            'ł' => plain.push('l'),
            'đ' | 'ð' => plain.push('d'),
            'ı' => plain.push('i'),
            'ς' => plain.push('σ'),
            '’' => plain.push('\''),
            other => plain.push(other),
        }
    }
    plain
}

/// The marks of other scripts are parts of their letters.
pub(super) fn is_accent(character: char) -> bool {
    ('\u{300}'..='\u{36f}').contains(&character)
}

/// The folded words of `snake_case`, `camelCase` or prose. Digits are words of their own.
///
/// A script that is written without spaces gives a word for each character.
pub(super) fn split(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut start = None;
    let mut previous = ' ';
    let mut characters = text.char_indices().peekable();
    while let Some((at, this)) = characters.next() {
        let next = characters.peek().map_or(' ', |(_, next)| *next);
        let inside = this.is_alphanumeric() || is_combining_mark(this);
        let turns = this.is_numeric() != previous.is_numeric()
            || is_unspaced(this)
            || is_unspaced(previous)
            // The `s` of `URLs` starts no word.
            || this.is_uppercase() && (previous.is_lowercase() || next.is_lowercase() && next != 's');
        if !inside || turns {
            words.extend(start.take().and_then(|start| text.get(start..at)).map(folded));
        }
        start = start.or(inside.then_some(at));
        previous = this;
    }
    words.extend(start.and_then(|start| text.get(start..)).map(folded));
    words
}

fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// A form that a word shares with its plural and its tenses: `enrolls`, `enrolled` and `enrolling`.
pub(super) fn stem(word: &str) -> String {
    trimmed(without(&singular(word), &INFLECTIONS).to_owned())
}

/// A form that a stem shares with those made from it: `observe`, `observer` and `observation`.
pub(super) fn root(stem: &str) -> String {
    let root = trimmed(without(stem, &DERIVATIONS).to_owned());
    root.trim_end_matches('i').to_owned()
}

fn without<'w>(word: &'w str, endings: &[(&str, usize)]) -> &'w str {
    let mut rests =
        endings.iter().filter_map(|(ending, least)| Some((word.strip_suffix(ending)?, least)));
    rests.find(|(rest, least)| rest.len() >= **least).map_or(word, |(rest, _)| rest)
}

/// The word without the ending of a plural. An `e` may stay, as in `batche`.
pub(super) fn singular(word: &str) -> String {
    if let Some((_, one)) = IRREGULAR.iter().find(|(many, _)| *many == word) {
        return (*one).to_owned();
    }
    if KEEP_THEIR_S.contains(&word) {
        return word.to_owned();
    }
    if let Some(rest) = word.strip_suffix("ies").filter(|rest| rest.len() > 2) {
        return format!("{rest}y");
    }
    if let Some(rest) =
        word.strip_suffix('x').filter(|rest| rest.ends_with("eu") || rest.ends_with("eau"))
    {
        return rest.to_owned();
    }
    let is_kept = |rest: &str| rest.len() < 2 || rest.ends_with('s');
    word.strip_suffix('s').filter(|rest| !is_kept(rest)).unwrap_or(word).to_owned()
}

/// A singular without the letters in which it may differ from another form: `categori`, `batch`.
pub(super) fn trimmed(mut word: String) -> String {
    if word.len() > 3 && word.ends_with('e') {
        word.pop();
    }
    if word.len() > 3 && word.ends_with('y') {
        word.pop();
        word.push('i');
    }
    if let [_, _, .., before, last] = word.as_bytes()
        && before == last
        && last.is_ascii_alphabetic()
        && *last != b's'
    {
        word.pop();
    }
    word
}

/// Whether `short` is the start of `long`, or its skeleton, as `dept` is of `department`.
pub(super) fn abbreviates(short: &str, long: &str) -> bool {
    let mut letters = long.chars();
    let is_skeleton = short.chars().next() == long.chars().next()
        && !short.chars().skip(2).any(|letter| "aeiou".contains(letter))
        && short.chars().all(|letter| letters.any(|other| other == letter));
    short.len() >= 3 && short.len() + 2 <= long.len() && (long.starts_with(short) || is_skeleton)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_every_style_of_name() {
        for (name, words) in [
            ("invoice_line_id", "invoice line id"),
            ("\"userID\"", "user id"),
            ("HTTPRequestLog2", "http request log 2"),
            ("imageURLs", "image urls"),
            ("Größe (Québec)", "grosse quebec"),
            ("顧客id", "顧 客 id"),
        ] {
            assert_eq!(split(name).join(" "), words);
        }
    }

    #[test]
    fn a_word_and_its_plural_agree() {
        let pairs = "status statuses,category categories,movie movies,tax taxes,address addresses,\
            person people,batch batches,purchase purchases,case cases,menu menus,alias aliases,\
            key keys,bus buses,fee fees,quiz quizzes,hero heroes,license licenses,use uses";
        for (one, many) in pairs.split(',').filter_map(|pair| pair.split_once(' ')) {
            assert_eq!(stem(one), stem(many));
        }
        assert_eq!(root(&stem("enrolled")), root(&stem("enrollments")));
        assert_eq!(root(&stem("identified")), root(&stem("identifications")));
        assert_ne!(root(&stem("states")), root(&stem("stations")));
    }
}
