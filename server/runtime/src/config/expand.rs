//! Expands `${NAME}` and `${NAME:-default}` in a setting.

use std::cell::Cell;

/// What all the references of a file may add. In `.env`, each line could double the one before it.
const MAX_ADDED_BYTES: usize = 1 << 20;

/// Why a text cannot be expanded.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Unexpanded {
    /// This variable has no value and no default.
    Unset(String),
    TooLarge,
}

/// Expands the texts of one file.
#[derive(Default)]
pub(super) struct Expander {
    added_bytes: Cell<usize>,
}

impl Expander {
    /// Replaces each reference once. Any other `$`, as in a password, stays as it is.
    pub fn expand<'v>(
        &self,
        text: &str,
        lookup: impl Fn(&str) -> Option<&'v str>,
    ) -> Result<String, Unexpanded> {
        let mut pieces = text.split("${");
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let reference =
                piece.split_once('}').map(|(inner, after)| match inner.split_once(":-") {
                    Some((name, default)) => (name, Some(default), after),
                    None => (inner, None, after),
                });
            match reference.filter(|(name, ..)| is_variable_name(name)) {
                Some((name, default, after)) => {
                    let value = lookup(name).or(default);
                    let value = value.ok_or_else(|| Unexpanded::Unset(name.to_owned()))?;
                    let added_bytes = self.added_bytes.get() + value.len();
                    if added_bytes > MAX_ADDED_BYTES {
                        return Err(Unexpanded::TooLarge);
                    }
                    self.added_bytes.set(added_bytes);
                    expanded.extend([value, after]);
                }
                None => expanded.extend(["${", piece]),
            }
        }
        Ok(expanded)
    }
}

pub(super) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_only_whole_references() {
        let lookup = |name: &str| match name {
            "A" => Some("${B}"),
            "EMPTY" => Some(""),
            _ => None,
        };
        for (text, expected) in [
            ("x${A}y${A:-no}", "x${B}y${B}"),
            ("${B:-a:-b}${B:-}${EMPTY:-no}", "a:-b"),
            ("$A pa$$ ${ ${} ${1} ${a b} ${A", "$A pa$$ ${ ${} ${1} ${a b} ${A"),
        ] {
            assert_eq!(Expander::default().expand(text, lookup).as_deref(), Ok(expected));
        }
        assert_eq!(
            Expander::default().expand("${B}", lookup),
            Err(Unexpanded::Unset("B".to_owned()))
        );
    }
}
