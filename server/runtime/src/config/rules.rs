//! Reads a connection's rules on tables and columns.

use pgwright_gate::{Mask, Pattern, Rules};
use pgwright_language::Mistake;

use super::file::ConnectionSection;

/// The rules, or the first mistake with its key.
pub(super) fn of_section(section: &ConnectionSection) -> Result<Rules, (&'static str, Mistake)> {
    let mistake = |key, example: &str, message: String| {
        let help =
            format!("write `{example}` or `public.{example}`; a `*` stands for any characters");
        (key, Mistake::new("invalid_name", message, help))
    };
    let mut rules = Rules::default();
    for table in section.denied_tables.iter().flatten() {
        rules.deny_table(
            Pattern::table(table).map_err(|why| mistake("denied_tables", "users", why))?,
        );
    }
    let denied = section.denied_columns.iter().flatten().map(|name| (name, Some(Mask::Denied)));
    let masked = section.masked_columns.iter().flatten().map(|(name, mask)| (name, Some(*mask)));
    let revealed = section.revealed_columns.iter().flatten().map(|name| (name, None));
    for (name, mask) in denied.chain(masked).chain(revealed) {
        let pattern =
            Pattern::column(name).map_err(|why| mistake(Mask::key(mask), "users.email", why))?;
        rules.add(pattern, mask);
    }
    Ok(rules)
}
