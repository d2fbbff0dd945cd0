//! Users' specs: checking their SQL, loading them, following their edits and running their examples.
//!
//! The front end knows no SQL, so the checks that need PostgreSQL's parser or a database are here.

mod branch;
mod columns;
pub mod examples;
mod lint;
mod live;
mod load;
mod samples;
mod watch;

use pgwright_language::model::Spec;
use pgwright_language::{Analysed, Diagnostics, Origin, Source};

pub use lint::WRITE_IN_READ_TOOL;
pub use live::check_live;
pub use load::{check_names, load};
pub use watch::watch;

/// A template with more branches than this has only some of them parsed by [`analyse`].
const CHECKED_BRANCHES: usize = 256;

/// Every check that needs no database. The specs come back even if they have mistakes.
pub fn analyse(sources: &[Source], origin: Origin) -> (Vec<Analysed<'_>>, Diagnostics) {
    let mut all = Vec::new();
    let mistakes = lint::analyse(sources, origin, CHECKED_BRANCHES, |found| all.push(found));
    (all, mistakes)
}

/// The specs, if they could be loaded.
pub fn check(sources: &[Source]) -> Result<Vec<Spec>, Diagnostics> {
    let (all, mistakes) = analyse(sources, Origin::Loaded);
    mistakes.or(all.into_iter().map(|found| found.spec).collect())
}
