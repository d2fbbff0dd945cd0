//! Refuses a write whose rows on other servers cannot be counted.
//!
//! A remote table's rows are known only from the command's own count. That is all of them only if
//! the table is the statement's one target, and nothing there passes the change on.

use pgwright_postgres::result::only;

use super::tally::Counted;
use crate::database::transaction::Transaction;
use crate::gate::changes::Shape;
use crate::result::Table;
use crate::sql::{Bind, Statement};
use crate::{Error, Reason, Result};

pub(super) async fn check(
    transaction: &mut Transaction<'_>,
    shape: &Shape,
    result: &Table,
    counted: &Counted,
) -> Result<()> {
    if shape.has_write_in_cte && !counted.remote.is_empty() {
        return Err(uncountable("a CTE changes in a foreign, columnar or distributed table")
            .with_hint("Send each INSERT, UPDATE or DELETE as a statement of its own."));
    }
    let distributed = || counted.remote.iter().filter(|table| table.is_distributed);
    if distributed().next().is_none() {
        return Ok(());
    }
    let oids = |oids: Vec<u32>| Bind::array(oids.iter().map(u32::to_string));
    let target = shape.target.as_ref();
    let has_rows = result.rows_affected().is_some_and(|rows| rows > 0);
    let binds = [
        target.map_or_else(Bind::null, |target| Bind::text(&target.table)),
        Bind::boolean(has_rows),
        Bind::boolean(target.is_some_and(|target| target.deletes)),
        Bind::array(target.into_iter().flat_map(|target| &target.updates)),
        oids(distributed().map(|table| table.oid).collect()),
        oids(distributed().filter(|table| table.is_new).map(|table| table.oid).collect()),
        oids(counted.changed.clone()),
    ];
    let found = only(
        transaction.run(vec![Statement::new(include_str!("remote.sql"), binds)], false).await?,
    )?;
    match found.rows().next().and_then(|row| row.text(0)) {
        None => Ok(()),
        Some("cascade") => {
            Err(uncountable("a foreign key's action changes in a distributed table")
                .with_hint("Only a person can run this write, since `max_rows` cannot be held to."))
        }
        Some(_) => Err(uncountable("a trigger or a function changes in a distributed table")
            .with_hint("Only a person can run this write, since `max_rows` cannot be held to.")),
    }
}

fn uncountable(how: &str) -> Error {
    let message = format!("rows that {how} cannot be counted; nothing was changed");
    Error::refused(Reason::DisallowedStatement, message)
}
