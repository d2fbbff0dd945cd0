//! Users' specs: checking their SQL, loading them, following their edits and running their examples.
//!
//! The front end knows no SQL, so the checks that need PostgreSQL's parser or a database are here.

mod branch;
mod columns;
mod describe;
pub mod examples;
mod lint;
mod live;
mod load;
mod notes;
mod refusals;
mod samples;
mod used;
mod warnings;
mod watch;

use pgwright_language::model::Spec;
use pgwright_language::{Analysed, Diagnostics, Library, Origin, Source};

pub use describe::describe;
pub use lint::WRITE_IN_READ_TOOL;
pub use live::check_live;
pub use load::{check_names, load};
pub use warnings::warnings;
pub use watch::watch;

/// A template with more branches than this has only some of them parsed by [`analyse`].
const CHECKED_BRANCHES: usize = 256;

/// Every check that needs no database. The specs come back even if they have mistakes.
///
/// Without a `library`, a tool that a spec uses and that is not among them is taken on trust.
pub fn analyse<'s>(
    sources: &'s [Source],
    origin: Origin,
    library: Option<&dyn Library>,
) -> (Vec<Analysed<'s>>, Diagnostics) {
    let mut all = Vec::new();
    let mistakes =
        lint::analyse(sources, origin, library, CHECKED_BRANCHES, |found| all.push(found));
    (all, mistakes)
}

/// The specs, if they could be loaded.
pub fn check(sources: &[Source]) -> Result<Vec<Spec>, Diagnostics> {
    let (all, mistakes) = analyse(sources, Origin::Loaded, None);
    mistakes.or(all.into_iter().map(|found| found.spec).collect())
}
