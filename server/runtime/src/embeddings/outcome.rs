//! What embedding a text gives: a vector, or the reason why not.

use pgvector::Vector;

/// Why text could not be embedded. The message names the cause, and never the API key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EmbeddingError(pub(super) String);

impl From<EmbeddingError> for crate::Error {
    fn from(error: EmbeddingError) -> Self {
        Self::new(crate::Code::EmbeddingFailed, error.0)
    }
}

/// One text's vector, or the reason that this text alone was refused.
pub type Outcome = Result<Vector, EmbeddingError>;
