//! Turns text into vectors, through an OpenAI-compatible endpoint or a model run in process.

mod embedder;
mod endpoint;
#[cfg(feature = "local-embeddings")]
mod local;
mod outcome;
mod reply;
mod settings;

pub use embedder::{Embedder, ScopedEmbedder, vector_text};
pub use outcome::{Embedded, EmbeddingError, Outcome};
pub use pgvector::Vector;
pub use settings::EmbeddingOptions;
