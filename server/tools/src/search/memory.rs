//! What searches remember between calls: descriptions and statistics, never rows.
//!
//! Invariant: every key holds the scope's, so nothing passes between callers who see differently.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use lru::LruCache;

use super::source::Source;
use pgwright_runtime::database::ScopeKey;

const REMEMBERED_TABLES: NonZeroUsize = NonZeroUsize::new(256).expect("not zero");

/// What earlier searches learnt.
pub struct Memory {
    pub(super) sources: Mutex<LruCache<Name, Arc<Described>>>,
    /// The average lengths of documents, by table, column and language.
    pub(super) lengths: Mutex<LruCache<(ScopeKey, u32, String, String), Measured>>,
}

/// A schema and a table, as a caller named them.
pub(super) type Name = (ScopeKey, Option<String>, String);

pub(super) struct Described {
    pub source: Source,
    /// The rows that were found to have no vector, by column.
    pub gaps: Mutex<HashMap<String, Unembedded>>,
    pub at: Instant,
}

#[derive(Clone, Copy)]
pub(super) struct Unembedded {
    pub rows: usize,
    /// Whether the whole table was read.
    pub is_all: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Measured {
    pub length: f64,
    pub documents: f64,
    pub at: Instant,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            sources: Mutex::new(LruCache::sparse(REMEMBERED_TABLES)),
            lengths: Mutex::new(LruCache::sparse(REMEMBERED_TABLES)),
        }
    }
}
