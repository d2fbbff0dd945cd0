//! The SQL of a call, and what the log says of it in every mode.

use std::cell::OnceCell;

use sha2::{Digest, Sha256};

use super::redact::redact;

const PREVIEW_CHARS: usize = 200;

/// The statements that a call has sent, or tried to.
#[derive(Default)]
pub struct Sql {
    text: Option<String>,
    summary: OnceCell<Summary>,
}

/// A hash of the text, and its start without literals.
pub struct Summary {
    pub(super) hash: String,
    pub(super) preview: String,
}

impl Sql {
    /// Adds a statement.
    pub fn push(&mut self, statement: &str) {
        let separator = if self.text.is_some() { "\n; " } else { "" };
        self.text.get_or_insert_default().extend([separator, statement]);
        self.summary.take();
    }

    pub(super) fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// Worked out once, by whoever asks first.
    pub fn summary(&self) -> Option<&Summary> {
        let text = self.text()?;
        Some(self.summary.get_or_init(|| Summary {
            hash: format!("sha256:{}", hex::encode(&Sha256::digest(text)[..8])),
            preview: redact(text, PREVIEW_CHARS),
        }))
    }
}
