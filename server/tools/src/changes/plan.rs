//! `plan_change`: the planner's findings as a table.

use pgwright_generated::plan_change::{Args, Hook};
use pgwright_runtime::engine::Call;
use pgwright_runtime::gate::changes::{LARGE_TABLE_ROWS, Planning, Step};
use pgwright_runtime::result::{ColumnType, Output, Table};
use pgwright_runtime::{Error, Reason, Result};

use crate::Hooks;

/// Past this many, a statement's partitions are summed up in their table's row.
const LISTED_PARTITIONS: usize = 24;

const COLUMNS: [(&str, ColumnType); 8] = [
    ("statement", ColumnType::BIGINT),
    ("table", ColumnType::TEXT),
    ("lock", ColumnType::TEXT),
    ("work", ColumnType::TEXT),
    ("rows", ColumnType::BIGINT),
    ("loses_data", ColumnType::BOOLEAN),
    ("waits_for", ColumnType::TEXT),
    ("safer", ColumnType::TEXT),
];

impl Hook for Hooks {
    async fn call(&self, call: &Call, args: Args) -> Result<Output> {
        call.note_sql(&args.sql);
        let mut planning = Planning::new(false);
        if planning.add(&args.sql)? == 0 {
            return Err(Error::refused(Reason::EmptySql, "the SQL holds no statement")
                .with_hint("Send a statement, or the text of a whole migration."));
        }
        let steps = call.database()?.plan(planning).await?;
        let (mut table, mut notices) = (Table::new(COLUMNS), Vec::new());
        for step in &steps {
            let unlisted = push_rows(&mut table, step);
            let unlisted =
                (unlisted > 0).then(|| format!("Its {unlisted} partitions are locked too."));
            let notes = step.stall(LARGE_TABLE_ROWS).into_iter().chain(step.notes.clone());
            let notes: Vec<_> = notes.chain(step.what_goes()).chain(unlisted).collect();
            if !notes.is_empty() {
                notices.push(format!("Statement {}: {}", step.number, notes.join(" ")));
            }
        }
        if steps.iter().any(|step| step.safer.is_some()) {
            notices.push("Run each statement of `safer` in a transaction of its own.".to_owned());
        }
        Ok(Output { notices, ..table.into() })
    }
}

/// Adds a statement's rows. Gives the number of partitions that it left out.
fn push_rows(table: &mut Table, step: &Step) -> usize {
    let number = Some(step.number.to_string());
    let flag = |is_set: bool| Some(if is_set { "t" } else { "f" });
    if step.touches.is_empty() {
        let known = |value| Some(value).filter(|_| !step.is_unjudged);
        table.push([number.as_deref(), None, None, known("none"), None, known("f")]);
    }
    let partitions = step.touches.iter().filter(|touch| touch.is_partition).count();
    let lists_all = partitions <= LISTED_PARTITIONS;
    let mut safer = step.safer.as_deref();
    let touches = step.touches.iter();
    for touch in touches.filter(|own| lists_all || !own.is_partition || own.waits_for.is_some()) {
        let (lock, rows) =
            (touch.lock.map(|own| own.to_string()), touch.rows.map(|own| own.to_string()));
        table.push([
            number.as_deref(),
            Some(&*touch.table),
            lock.as_deref(),
            touch.work.name(),
            rows.as_deref(),
            touch.lock.and(flag(touch.loses_data)),
            touch.waits_for.as_deref(),
            safer.take(),
        ]);
    }
    if lists_all { 0 } else { partitions }
}
