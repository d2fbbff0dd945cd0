//! What is allowed in a spec, but is more often a slip than meant.

use pgwright_language::model::{Access, Section};
use pgwright_language::{Analysed, Diagnostic, Mistake, branches};

use super::lint;
use crate::config::Permission;
use crate::gate::{self, Command};

/// Enough to take each arm once.
const BRANCHES: usize = 4;

/// Each write without an `expect` among several sections. It could match no row, while the rest commit.
pub fn warnings(found: &Analysed<'_>) -> Vec<Diagnostic> {
    let spec = &found.spec;
    if spec.access == Access::Read || spec.sections.len() < 2 {
        return Vec::new();
    }
    let writes = |section: &Section| {
        branches(spec, &section.sql, None, BRANCHES).iter().any(|branch| {
            let sql = lint::sketch(spec, section.sql.expand(branch)).sql;
            gate::analyse(&sql, Permission::Write)
                .is_ok_and(|sql| matches!(sql.command, Command::Write(_)))
        })
    };
    let unguarded =
        spec.sections.iter().enumerate().filter(|(_, own)| own.expect.is_none() && writes(own));
    let warn = |(index, section): (usize, &Section)| {
        let subject =
            section.title.as_ref().map_or("this section".to_owned(), |title| format!("`{title}`"));
        let message =
            format!("{subject} has no `expect`, so the call commits even if it changes no row");
        let help = "add `expect: { rows: 1 }`, or `expect: { min: 0 }` if any number is right";
        found.places.at_section(index, Mistake::new("missing_expect", message, help))
    };
    unguarded.map(warn).collect()
}
