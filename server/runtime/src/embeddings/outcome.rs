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
pub type Outcome = Result<Embedded, EmbeddingError>;

/// The vector of one text.
#[derive(Clone, Debug)]
pub struct Embedded {
    /// Finite, and of the configured length.
    pub vector: Vector,
    /// How many tokens the model read, if the text has more. An endpoint does not tell.
    pub cut_at_tokens: Option<usize>,
}

/// What a text is embedded for. Many models embed the two differently.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Query,
    Document,
}
