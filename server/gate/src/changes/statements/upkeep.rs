//! `VACUUM`, `ANALYZE`, `CLUSTER` and `REFRESH MATERIALIZED VIEW`.

use pg_query::protobuf::Token;

use super::rows;
use crate::changes::locks::Lock;
use crate::changes::plan::{Size, Work};
use crate::changes::planner::Planner;
use crate::changes::syntax::{self, of_kind};
use crate::tree::Node;

pub(super) fn vacuum(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let (lock, work) = match statement.has("is_vacuumcmd") {
        true if syntax::is_on(statement.get("options"), "full") => {
            (Lock::AccessExclusive, Work::Rewrite)
        }
        true => (Lock::ShareUpdateExclusive, Work::Scan),
        // It reads a sample, of the same size for any table.
        false => (Lock::ShareUpdateExclusive, Work::None),
    };
    if !statement.has("rels") {
        planner
            .cannot_judge(format_args!("it takes {lock} on every table of the database in turn"));
    }
    for named in of_kind(statement.get("rels"), "VacuumRelation") {
        let Some(target) = planner.open(named.get("relation"), lock, false) else { continue };
        // Before PostgreSQL 18, tables that merely inherit are only sampled, by `ANALYZE`.
        let members = planner.members(target);
        if planner.catalog.version >= 18 || planner.catalog.is_partitioned(target.oid) {
            planner.reach(&members, lock, |_| work);
        } else {
            planner.touch(target.oid, lock, work);
            planner.lock_all(if work == Work::None { &members } else { &[] }, Lock::AccessShare);
        }
    }
    Some(())
}

pub(super) fn cluster(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    if !statement.has("relation") {
        planner.cannot_judge("it rewrites every clustered table of the database in turn");
        return None;
    }
    let target = planner.open(statement.get("relation"), Lock::AccessExclusive, false)?;
    planner.reach(&planner.catalog.with_partitions(target.oid), target.lock, |_| Work::Rewrite);
    Some(())
}

pub(super) fn refresh(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let (is_concurrent, fills) = (statement.has("concurrent"), !statement.has("skipData"));
    let (lock, work) = if is_concurrent {
        (Lock::Exclusive, Work::Scan)
    } else {
        (Lock::AccessExclusive, Work::Rewrite)
    };
    let target = planner.open(statement.get("relation"), lock, false)?;
    planner.touch(target.oid, lock, work);
    let view = planner.relation(target.oid)?.clone();
    for source in view.reads.iter().filter(|_| fills) {
        planner.touch(*source, Lock::AccessShare, Work::Scan);
        rows::read_under(planner, *source, false);
    }
    if !fills {
        planner.step.worked_rows = Size::About(0);
    }
    let has_key = view.indexes.iter().any(|index| index.is_unique && index.is_plain);
    match (is_concurrent, has_key && !view.is_unpopulated) {
        (true, false) => {
            planner.note("It will fail: CONCURRENTLY needs a populated view with a unique index.")
        }
        (false, true) if fills => planner.step.safer = planner.text.concurrently(&[Token::View]),
        (false, false) if fills && !has_key => planner.note(
            "With a unique index, the view could be refreshed CONCURRENTLY, which lets it be read.",
        ),
        _ => {}
    }
    planner.change(&[target.oid], |own| own.is_unpopulated = !fills);
    Some(())
}
