//! Whether the operator allows writes at all.

use crate::config::Permission;
use crate::database::scoped::ScopedDatabase;
use crate::database::shared::Database;
use crate::{Code, Error, Result};

/// The refusal of a write that the operator has not allowed.
pub(crate) fn writes_disabled(message: String) -> Error {
    Error::new(Code::WritesDisabled, message).with_hint(
        "The operator can allow writes with --allow-writes, or `access: write` in the config.",
    )
}

impl Database {
    /// Fails unless the operator allows writes on this connection.
    pub(crate) fn check_writable(&self) -> Result<()> {
        if self.settings.permission >= Permission::Write {
            return Ok(());
        }
        Err(writes_disabled(format!("the connection `{}` is read-only", self.name())))
    }
}

impl ScopedDatabase {
    /// Fails unless the operator allows writes on this connection.
    pub fn check_writable(&self) -> Result<()> {
        self.shared.check_writable()
    }
}
