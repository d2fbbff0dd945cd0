//! What is known of each database, as one role under one set of settings sees it.
//!
//! Invariant: every call first asks the catalog whether what is remembered still holds.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, OnceLock};

use lru::LruCache;
use pgwright_language::model::Arguments;
use pgwright_runtime::database::ScopeKey;
use pgwright_runtime::engine::Call;
use pgwright_runtime::{Result, lock};

use super::keys::{Evidence, Guesses, Keys};
use super::rank::{Index, Vectors};
use super::survey::{self, Moment, Survey};

const SURVEYS_KEPT: NonZeroUsize = NonZeroUsize::new(16).expect("not zero");

/// What the schema tools remember between calls.
pub(crate) struct Memory {
    surveys: Mutex<LruCache<ScopeKey, (Arc<Known>, Moment)>>,
    pub(super) vectors: Vectors,
}

/// A survey, with what has been worked out from it. Each part waits for its first use.
pub(super) struct Known {
    pub survey: Survey,
    guesses: OnceLock<Guesses>,
    index: OnceLock<Index>,
    pub evidence: Evidence,
}

impl Default for Memory {
    fn default() -> Self {
        Self { surveys: Mutex::new(LruCache::sparse(SURVEYS_KEPT)), vectors: Vectors::default() }
    }
}

impl Memory {
    /// The users' schemas as they are now. One round trip, or two just after a change.
    pub(super) async fn current(&self, call: &Call) -> Result<(Arc<Known>, Moment)> {
        let key = call.database()?.key();
        let remembered = lock(&self.surveys).get(&key).cloned();
        let mut current = None;
        if let Some((known, then)) = remembered {
            let now = survey::recheck(call, &then).await?;
            current = now.agrees_with(&then).then_some((known, now));
        }
        let current = match current {
            Some(current) => current,
            None => Known::read(call, &Arguments::new()).await?,
        };
        lock(&self.surveys).put(key, current.clone());
        Ok(current)
    }
}

impl Known {
    pub async fn read(call: &Call, arguments: &Arguments) -> Result<(Arc<Self>, Moment)> {
        let (survey, moment) = survey::read(call, arguments).await?;
        let (guesses, index, evidence) = Default::default();
        Ok((Arc::new(Self { survey, guesses, index, evidence }), moment))
    }

    /// The declared keys, and the inferred ones that no sample has spoken against.
    pub fn keys(&self) -> Keys<'_> {
        Keys::new(&self.survey, self.guesses(), &self.evidence)
    }

    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(&self.survey, &self.guesses().links))
    }

    fn guesses(&self) -> &Guesses {
        self.guesses.get_or_init(|| Guesses::new(&self.survey))
    }
}
