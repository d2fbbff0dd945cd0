//! What samples of rows have shown about keys.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use pgwright_runtime::lock;

use crate::schema::tables::Link;

/// How many distinct keys of a sample are looked up.
pub(super) const MAX_KEYS: u64 = 100;
/// How long a sample is believed. One with nothing in it is outdated by the first insert.
const LIFETIME: Duration = Duration::from_secs(600);
const LIFETIME_OF_NOTHING: Duration = Duration::from_secs(2);

/// What some rows of a key's child say.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sample {
    /// The rows that were read.
    pub rows: u64,
    /// Whether those were all the rows.
    pub is_whole: bool,
    /// The distinct keys that were looked up.
    pub keys: u64,
    /// How many of them the parent has.
    pub found: u64,
    /// How many it has more than once.
    pub repeated: u64,
    /// How many it has under the child's own tenant.
    pub within_tenant: u64,
}

/// The samples of one catalog.
#[derive(Default)]
pub(crate) struct Evidence(Mutex<Findings>);

#[derive(Default)]
pub(super) struct Findings {
    /// `None` where the rows could not be read.
    pub samples: HashMap<Arc<Link>, (Option<Sample>, Instant)>,
    /// The values in the first column of a polymorphic pair, by the pair's place.
    pub types: HashMap<usize, (Vec<String>, Instant)>,
}

impl Evidence {
    /// Reads or changes the findings.
    pub(super) fn with<T>(&self, work: impl FnOnce(&mut Findings) -> T) -> T {
        work(&mut lock(&self.0))
    }
}

impl Findings {
    pub fn lacks_sample(&self, link: &Link) -> bool {
        let known = self.samples.get(link);
        known.is_none_or(|(sample, taken)| is_old(*taken, sample.is_some_and(|it| it.rows == 0)))
    }

    pub fn lacks_types(&self, pair: usize) -> bool {
        self.types.get(&pair).is_none_or(|(types, taken)| is_old(*taken, types.is_empty()))
    }
}

fn is_old(taken: Instant, found_nothing: bool) -> bool {
    taken.elapsed() > if found_nothing { LIFETIME_OF_NOTHING } else { LIFETIME }
}

impl Sample {
    pub fn has_every_key(&self) -> bool {
        self.is_whole && self.keys < MAX_KEYS
    }

    /// Whether an inferred key is no key. An application leaves some orphans, but not mostly orphans.
    pub fn refutes(&self) -> bool {
        self.found * 2 < self.keys || self.repeated * 2 > self.keys
    }
}
