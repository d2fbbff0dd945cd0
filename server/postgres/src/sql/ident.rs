//! Names that are safe to write into SQL.

use std::fmt;

use crate::{Error, Result};

const MAX_BYTES: usize = 63;

/// An identifier. It displays quoted.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Ident(String);

impl Ident {
    /// Takes a name exactly as the catalog spells it.
    pub fn new(name: &str) -> Result<Self> {
        // PostgreSQL truncates longer names, which could select another object.
        if name.is_empty() || name.len() > MAX_BYTES || name.contains('\0') {
            return Err(Error::invalid(format!("a name has 1 to {MAX_BYTES} bytes, and no NUL")));
        }
        Ok(Self(name.to_owned()))
    }

    /// The name without quotes.
    pub fn name(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Ident {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        Self::new(&name)
    }
}

impl fmt::Display for Ident {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&postgres_protocol::escape::escape_identifier(&self.0))
    }
}
