//! What is known of each database, as one role under one set of settings sees it.
//!
//! Invariant: every call first asks the catalog whether what is remembered still holds.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use lru::LruCache;
use pgwright_language::model::Arguments;
use pgwright_runtime::database::ScopeKey;
use pgwright_runtime::engine::Call;
use pgwright_runtime::{Result, lock};

use super::keys::{Evidence, Guesses, Keys};
use super::rank::{Index, Vectors};
use super::tables::{self, Catalog, ServerState};

const CATALOGS_KEPT: NonZeroUsize = NonZeroUsize::new(16).expect("not zero");
/// Among so many tables some statistics are always changing, and they may lag by this long.
const MANY_TABLES: usize = 1_000;
const LAG: Duration = Duration::from_secs(60);

/// What the schema tools remember between calls.
pub(crate) struct Memory {
    catalogs: Mutex<LruCache<ScopeKey, (Arc<Cached>, ServerState)>>,
    pub(super) vectors: Vectors,
}

/// A catalog, with what has been worked out from it. Each part waits for its first use.
pub(super) struct Cached {
    pub catalog: Catalog,
    /// When it was read.
    state: ServerState,
    read_at: Instant,
    guesses: OnceLock<Guesses>,
    index: OnceLock<Index>,
    pub evidence: Evidence,
}

impl Default for Memory {
    fn default() -> Self {
        Self { catalogs: Mutex::new(LruCache::sparse(CATALOGS_KEPT)), vectors: Vectors::default() }
    }
}

impl Memory {
    /// The users' schemas as they are now. One round trip, or two just after a change.
    pub(super) async fn current(&self, call: &Call) -> Result<(Arc<Cached>, ServerState)> {
        let key = call.database()?.key();
        let remembered = lock(&self.catalogs).get(&key).cloned();
        let mut current = None;
        if let Some((known, then)) = remembered {
            let now = tables::recheck(call, &then).await?;
            let is_recent =
                known.catalog.all().len() > MANY_TABLES && known.read_at.elapsed() < LAG;
            let holds =
                now.agrees_with(&then) && (is_recent || now.has_statistics_of(&known.state));
            current = holds.then_some((known, now));
        }
        let current = match current {
            Some(current) => current,
            None => Cached::read(call, &Arguments::new()).await?,
        };
        lock(&self.catalogs).put(key, current.clone());
        Ok(current)
    }
}

impl Cached {
    pub async fn read(call: &Call, arguments: &Arguments) -> Result<(Arc<Self>, ServerState)> {
        let (catalog, state) = tables::read(call, arguments).await?;
        let (guesses, index, evidence) = Default::default();
        Ok((
            Arc::new(Self {
                catalog,
                state: state.clone(),
                read_at: Instant::now(),
                guesses,
                index,
                evidence,
            }),
            state,
        ))
    }

    /// The declared keys, and the inferred ones that no sample has spoken against.
    pub fn keys(&self) -> Keys<'_> {
        Keys::new(&self.catalog, self.guesses(), &self.evidence)
    }

    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(&self.catalog, &self.guesses().links))
    }

    fn guesses(&self) -> &Guesses {
        self.guesses.get_or_init(|| Guesses::new(&self.catalog))
    }
}
