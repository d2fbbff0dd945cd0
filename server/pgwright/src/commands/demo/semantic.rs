//! Gives the sample's articles their vectors, so that the demo can search by meaning.

use std::num::NonZeroUsize;

use anyhow::Result;
use pgwright_runtime::config::{Overrides, Settings};
use pgwright_runtime::embeddings::EmbeddingOptions;
use pgwright_runtime::engine::Engine;
use pgwright_tools::search::{Backfill, Target};

use crate::commands::{block_on, embed};

const MODEL: &str = "local:sentence-transformers/all-MiniLM-L6-v2";

/// Embeds as the owner of the table, and gives the settings that queries must be embedded with.
pub fn embed_articles(owner_url: String) -> Result<EmbeddingOptions> {
    eprintln!("Embedding the help articles with {MODEL}; the first run downloads 90 MB.");
    // Each is set, so that the user's own EMBEDDING_* variables do not apply.
    let options = EmbeddingOptions {
        model: Some(MODEL.into()),
        dimensions: NonZeroUsize::new(384),
        query_prefix: Some(String::new()),
        document_prefix: Some(String::new()),
        ..EmbeddingOptions::default()
    };
    let overrides = Overrides {
        url: Some(owner_url),
        ignores_libpq_variables: true,
        allow_writes: true,
        embeddings: options.clone(),
        ..Overrides::default()
    };
    let engine = Engine::new(Settings::load(&overrides)?, Vec::new())?;
    let backfill = Backfill {
        target: Target { schema: None, table: "articles" },
        text_columns: &["body"],
        vector_column: None,
        id_column: "id",
        condition: None,
        batch_rows: 64,
    };
    block_on(embed::fill(&engine, None, backfill, |_, _| {}))?;
    Ok(options)
}
