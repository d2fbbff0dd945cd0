//! Chooses the columns that a call is about.

use pgwright_runtime::Result;
use pgwright_runtime::database::pick_column;
use pgwright_runtime::sql::Ident;

/// A column, whether the role may read it, and what else the tool knows of it.
pub(super) type Offered<T> = (Ident, bool, T);

/// The columns that were asked for, or else those that the role may read, with a notice of the others.
///
/// Where the role may read none, all are given, so that PostgreSQL's own refusal reaches the caller.
pub(super) fn choose<'c, T>(
    table: &Ident,
    all: &'c [Offered<T>],
    asked: Option<&[String]>,
    role: &str,
) -> Result<(Vec<&'c Offered<T>>, Option<String>)> {
    let is_column = |name: &str| all.iter().any(|(column, ..)| column.name() == name);
    // Several names are often sent as one string.
    let names =
        asked.into_iter().flatten().flat_map(|name| match is_column(name) || name.contains('"') {
            true => vec![name.as_str()],
            false => name.split(',').map(str::trim).collect(),
        });
    let mut chosen = Vec::<&Offered<T>>::new();
    for name in names {
        let column = pick_column(table, all, |(name, ..)| name, name)?;
        chosen.extend(chosen.iter().all(|other| other.0 != column.0).then_some(column));
    }
    if !chosen.is_empty() {
        return Ok((chosen, None));
    }
    let (readable, others): (Vec<_>, Vec<_>) = all.iter().partition(|(_, readable, _)| *readable);
    if readable.is_empty() {
        return Ok((others, None));
    }
    let notice = format!("Left out: {} column(s) that role {role} may not read.", others.len());
    Ok((readable, (!others.is_empty()).then_some(notice)))
}
