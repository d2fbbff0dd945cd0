//! A caller's claims: how one is found by its name, and how the command line gives them.

use serde_json::{Map, Value};

use super::error::ConfigError;

/// What a verified token says of its caller.
pub type Claims = Map<String, Value>;

/// The claim with exactly this name, or else the one to which the name leads as a path with dots.
/// A null is no claim.
pub fn claim<'c>(claims: &'c Claims, name: &str) -> Option<&'c Value> {
    let nested = || {
        name.rmatch_indices('.').find_map(|(dot, _)| {
            let (outer, inner) = name.split_at(dot);
            claim(claims.get(outer)?.as_object()?, inner.strip_prefix('.')?)
        })
    };
    claims.get(name).or_else(nested).filter(|value| !value.is_null())
}

/// Reads each `--claim NAME=VALUE`. A value is text, unless it is a JSON list or object.
pub(super) fn from_flags(flags: &[String]) -> Result<Claims, ConfigError> {
    let mut claims = Claims::new();
    for flag in flags {
        let (name, text) =
            flag.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or_else(|| {
                ConfigError::new("--claim takes NAME=VALUE, such as --claim tenant_id=7")
            })?;
        let value = match text.starts_with(['{', '[']) {
            true => serde_json::from_str(text).map_err(|cause| {
                ConfigError::new(format!("the value of --claim {name} is not valid JSON: {cause}"))
            })?,
            false => Value::from(text),
        };
        // The dots in a claim such as `https://example.com/tenant` make no path.
        let path: Vec<_> = if name.contains('/') { vec![name] } else { name.split('.').collect() };
        insert(&mut claims, &path, value)
            .ok_or_else(|| ConfigError::new(format!("--claim gives `{name}` two values")))?;
    }
    Ok(claims)
}

fn insert(claims: &mut Claims, path: &[&str], value: Value) -> Option<()> {
    match path.split_first()? {
        (name, []) => claims.insert((*name).to_owned(), value).is_none().then_some(()),
        (name, inner) => {
            let outer = claims.entry(*name).or_insert_with(|| Claims::new().into());
            insert(outer.as_object_mut()?, inner, value)
        }
    }
}
