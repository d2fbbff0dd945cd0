//! Parses a `.env` file, which may belong to another program and so is never refused.
//!
//! The rules are those that Node's and Python's dotenv share, plus Python's `${NAME}`. The dotenvy
//! crate follows the shell instead: it drops the `$word` of a password, and one stray quote hides
//! every line after it.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};

use super::expand::{Expander, is_variable_name};
use super::variables::describes_connection;

const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// The variables of the process that a value may take in. Any other may be a secret, which
/// `postgresql://u:${TOKEN}@host` would send to whoever wrote the file.
const PUBLIC_VARIABLES: [&str; 6] = ["HOME", "HOSTNAME", "LOGNAME", "PORT", "PWD", "USER"];

/// What a `.env` file holds.
#[derive(Default)]
pub(super) struct Dotenv {
    /// The last assignment of each name.
    pub values: HashMap<String, String>,
    /// The names whose values cannot be used, each with the reason.
    pub unusable: HashMap<String, String>,
}

pub(super) fn parse(mut text: &str, process: &HashMap<String, String>) -> Dotenv {
    let (mut file, expander) = (Dotenv::default(), Expander::default());
    let mut unfinished = BTreeMap::new();
    while !text.is_empty() {
        // Joining two files leaves the second's byte order mark in the middle.
        text = text.trim_start_matches('\u{feff}');
        let (line, next_lines) = text.split_once(LINE_ENDS).unwrap_or((text, ""));
        let Some((name, raw)) = assignment(line) else {
            // Only a name is kept, from before the value, which may be a password.
            let before = line.split_once(['=', ':']).filter(|_| !line.trim().starts_with('#'));
            if let Some(name) = before.and_then(|(before, _)| before.split_whitespace().next_back())
                && !file.values.contains_key(name)
            {
                file.unusable.insert(name.to_owned(), format!("write the line as {name}=value"));
            }
            text = next_lines;
            continue;
        };
        let (_, from_value) = text.split_at(line.len() - raw.len());
        let (value, quote, rest) = match unquote(raw, from_value) {
            Some((value, quote, rest)) => (value, Some(quote), rest),
            None => (without_comment(raw).to_owned(), None, next_lines),
        };
        unfinished.remove(name);
        let outcome = match quote {
            Some('\'') => Some(Ok(value.clone())),
            _ => file.expand(&value, &expander, process),
        };
        if outcome.is_none() && describes_connection(&name.to_uppercase()) {
            unfinished.insert(name, value.clone());
        }
        file.assign(name, outcome.unwrap_or(Ok(value)));
        text = rest;
    }
    // A URL is often written above the parts that it takes in.
    for (name, value) in unfinished {
        file.values.remove(name);
        let outcome = file.expand(&value, &expander, process);
        file.assign(name, outcome.unwrap_or(Ok(value)));
    }
    if file.values.contains_key("dbname") {
        rename_keywords(&mut file.values);
        rename_keywords(&mut file.unusable);
    }
    capitalize(&mut file.values);
    capitalize(&mut file.unusable);
    file
}

/// Some files hold libpq's keywords, as the arguments of psycopg's `connect`.
fn rename_keywords(entries: &mut HashMap<String, String>) {
    for keyword in ["host", "port", "user", "password", "dbname", "sslmode"] {
        if let Some(value) = entries.remove(keyword) {
            entries.entry(format!("PG{}", keyword.to_uppercase())).or_insert(value);
        }
    }
}

/// Some applications, such as those on pydantic, read a connection's variables in any case.
fn capitalize(entries: &mut HashMap<String, String>) {
    let is_other_case = |name: &str| {
        let upper = name.to_uppercase();
        upper != name && describes_connection(&upper)
    };
    let others: BTreeMap<_, _> = entries.extract_if(|name, _| is_other_case(name)).collect();
    for (name, value) in others {
        entries.entry(name.to_uppercase()).or_insert(value);
    }
}

impl Dotenv {
    fn assign(&mut self, name: &str, value: Result<String, String>) {
        self.values.remove(name);
        self.unusable.remove(name);
        match value {
            Ok(value) => self.values.insert(name.to_owned(), value),
            Err(reason) => self.unusable.insert(name.to_owned(), reason),
        };
    }

    /// Gives nothing if a variable is not set, and the reason if one may not be used.
    fn expand(
        &self,
        value: &str,
        expander: &Expander,
        process: &HashMap<String, String>,
    ) -> Option<Result<String, String>> {
        let refusal = Cell::new(None);
        let lookup = |name: &str| {
            let (own, exported) = (self.values.get(name), process.get(name));
            // The file's own value cannot stand in either, since what is exported beats it.
            let is_private =
                exported.is_some() && exported != own && !PUBLIC_VARIABLES.contains(&name);
            if is_private {
                refusal.set(Some(format!(
                    "it takes in the exported {name}, which .env may not read; export the whole value"
                )));
            } else if let Some(reason) = self.unusable.get(name).filter(|_| exported.is_none()) {
                refusal.set(Some(reason.clone()));
            }
            exported.or(own).map(String::as_str)
        };
        let expanded = expander.expand(&self.with_braces(value), lookup).ok();
        refusal.take().map(Err).or(expanded.map(Ok))
    }

    /// In a URL, a bare `$NAME` of the file's own is a reference, as it is to Compose and Next.js.
    fn with_braces(&self, value: &str) -> String {
        let mut pieces = value.split('$');
        let mut braced = pieces.next().unwrap_or_default().to_owned();
        let is_url = braced.contains("://");
        for piece in pieces {
            let rest = piece.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            match piece.strip_suffix(rest).filter(|name| is_url && self.values.contains_key(*name))
            {
                Some(name) => braced.extend(["${", name, "}", rest]),
                None => braced.extend(["$", piece]),
            }
        }
        braced
    }
}

/// The name that a line assigns, and what follows its `=`.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (name, raw) = line.split_once('=')?;
    match name.split_whitespace().collect::<Vec<_>>()[..] {
        [name] | ["export", name] if is_variable_name(name) => Some((name, raw)),
        _ => None,
    }
}

/// A value without its quotes, its quote, and the text after it. `raw` is the first line of `text`.
///
/// On a later line only the first such quote can close the value. If that does not end its line, it
/// belongs to another assignment, and the opening one was a stray.
fn unquote<'t>(raw: &str, text: &'t str) -> Option<(String, char, &'t str)> {
    let quote =
        raw.trim_start().chars().next().filter(|first| matches!(first, '"' | '\'' | '`'))?;
    let mut characters = text.trim_start().strip_prefix(quote)?.chars();
    let (mut value, mut is_first_line) = (String::new(), true);
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        if character == '\\' && quote == '"' && rest.starts_with(['"', '\\']) {
            value.extend(characters.next());
            continue;
        }
        if character == quote {
            let after =
                rest.trim_start_matches(|c: char| c.is_whitespace() && !LINE_ENDS.contains(&c));
            if after.is_empty() || after.starts_with(['#', '\n', '\r']) {
                return Some((
                    value.replace("\r\n", "\n"),
                    quote,
                    after.split_once(LINE_ENDS).unwrap_or_default().1,
                ));
            }
            if !is_first_line {
                break;
            }
        }
        is_first_line &= !LINE_ENDS.contains(&character);
        value.push(character);
    }
    None
}

/// A `#` starts a comment only after a space, so that `a@b#c` stays whole.
fn without_comment(text: &str) -> &str {
    let end = [" #", "\t#"].iter().filter_map(|mark| text.find(mark)).min();
    text.split_at(end.unwrap_or(text.len())).0.trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_values_as_people_write_them() {
        for (line, expected) in [
            ("A=a@b#c", "a@b#c"),
            ("A=pa$$word$B", "pa$$word$B"),
            ("export A = two words  # comment", "two words"),
            ("\tA=\"a # b\" # comment", "a # b"),
            ("A=\"a\\\"b\\\\c\\d\"#comment", "a\"b\\c\\d"),
            ("A='${B}\\'", "${B}\\"),
            ("A='it's'", "it's"),
            ("A=\"${B}-${HOME}-${C:-c}\"", "b-/home-c"),
            ("A=pg://$B:$UNSET@h/$B_$B", "pg://b:$UNSET@h/$B_b"),
            ("A=${UNSET}", "${UNSET}"),
            ("A=\"open", "\"open"),
            ("A=\"open\nC=\"c\"", "\"open"),
            ("C='open\nA='a'", "a"),
            ("A='one\r\ntwo' # comment", "one\ntwo"),
            ("A=1\nNOTE=\"first\nA=2\nlast\"", "1"),
            ("A=\n'b'", ""),
            ("\u{feff}A=1", "1"),
            ("A= # nothing", ""),
            ("A=1\r\nA=é=2", "é=2"),
        ] {
            let text = format!("\u{feff}B=b\r\nSTRAY=it's\n[section]\n{line}\r\n# A=no\n");
            let values = parse(&text, &[("HOME".to_owned(), "/home".to_owned())].into()).values;
            assert_eq!(values["A"], expected, "{line}");
        }
    }

    #[test]
    fn references_cannot_multiply_the_file() {
        let copies: String = (0..1_000).map(|number| format!("B{number}=${{A}}\n")).collect();
        for doublings in [14, 100] {
            let text = format!("A=x\n{}{copies}LAST=kept", "A=${A}${A}\n".repeat(doublings));
            let values = parse(&text, &HashMap::new()).values;
            assert!(values.values().map(String::len).sum::<usize>() <= (1 << 20) + text.len());
            assert_eq!(values["LAST"], "kept");
        }
    }
}
