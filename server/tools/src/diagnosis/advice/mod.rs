//! `advise_indexes`: indexes for a statement, or for the recorded workload.
//!
//! Invariant: a statement is only ever planned, and nothing is created.

mod candidates;
mod catalog;
mod conditions;
mod plan;
mod planner;
mod workload;

use std::time::Instant;

use pgwright_generated::advise_indexes;
use pgwright_runtime::abridged;
use pgwright_runtime::config::Permission;
use pgwright_runtime::engine::Call;
use pgwright_runtime::gate::{self, Gated};
use pgwright_runtime::result::{ColumnType, Output, Table};
use pgwright_runtime::sql::Ident;
use pgwright_runtime::{Code, Result};

use self::candidates::Candidate;
use self::planner::Planner;
use crate::Hooks;
use crate::diagnosis::explain::check_plannable;

/// Reading a table of fewer rows whole is about as quick as using an index.
const MIN_ROWS: f64 = 1_000.0;
/// How many recorded statements are advised on.
const MAX_STATEMENTS: usize = 10;
const MAX_CANDIDATES: usize = 24;

/// An index, and the costs of its statement before and after, if HypoPG gave them.
struct Advice {
    candidate: Candidate,
    cost_before: f64,
    cost_after: Option<f64>,
    statement: Option<String>,
}

struct Advisor<'c> {
    call: &'c Call,
    hypopg: Option<Ident>,
    trigram: Option<Ident>,
    advice: Vec<Advice>,
    notices: Vec<String>,
}

impl advise_indexes::Hook for Hooks {
    async fn call(&self, call: &Call, args: advise_indexes::Args) -> Result<Output> {
        let sql = args.sql.as_deref().filter(|sql| !sql.trim().is_empty());
        let gated =
            sql.map(|sql| call.gate_unbound(gate::without_explain(sql), true, Permission::Read));
        let gated = gated.transpose()?;
        let database = call.database()?;
        let hypopg = match database.require_extension("hypopg").await {
            Ok(extension) => Some(extension.schema),
            Err(error) if error.code == Code::ExtensionMissing => None,
            Err(error) => return Err(error),
        };
        let trigram =
            database.profile().await?.extension("pg_trgm").map(|found| found.schema.clone());
        let mut advisor =
            Advisor { call, hypopg, trigram, advice: Vec::new(), notices: Vec::new() };
        let examined = match gated {
            Some(gated) => {
                check_plannable(&gated)?;
                advisor.examine(gated, None).await.map(usize::from)?
            }
            None => advisor.examine_workload(&args).await?,
        };
        Ok(advisor.finish().with_fact("statements_examined", examined))
    }
}

impl Advisor<'_> {
    async fn examine_workload(&mut self, args: &advise_indexes::Args) -> Result<usize> {
        let database = self.call.database()?;
        (database.require_extension("pg_stat_statements").await)
            .map_err(|error| error.with_hint("Or pass `sql`."))?;
        let rows = advise_indexes::run(self.call, args).await?;
        self.notices.extend(rows.notices.into_iter().map(|row| row.notice));
        let (profile, started) = (database.profile().await?, Instant::now());
        let (mut examined, mut skipped) = (0, 0);
        for row in rows.workload {
            if examined == MAX_STATEMENTS || started.elapsed() > database.settings.statement_timeout
            {
                self.notices
                    .push("Cheaper statements were not examined; pass one as `sql`.".into());
                break;
            }
            let outcome = match workload::gated(&row.query, &profile, &database.settings.policy) {
                Ok((gated, text)) => {
                    let label = format!("{:.0} ms in all: {}", row.total_ms, abridged(&text, 200));
                    self.examine(gated, Some(label)).await
                }
                Err(error) => Err(error),
            };
            match outcome {
                Ok(reads_tables) => examined += usize::from(reads_tables),
                Err(error) if error.code == Code::ConnectionUnavailable => return Err(error),
                // The error is not shown, since it may name what the schema policy hides.
                Err(_) => skipped += 1,
            }
        }
        if skipped > 0 {
            self.notices
                .push(format!("This connection cannot plan {skipped} recorded statement(s)."));
        }
        Ok(examined)
    }

    /// Adds the advice for one statement. False if it reads no table that could have an index.
    async fn examine(&mut self, gated: Gated, statement: Option<String>) -> Result<bool> {
        let planner = Planner::new(self.call, gated).await?;
        let plan = planner.plan().await?;
        let tables = catalog::tables(self.call, &plan).await?;
        let mut candidates = candidates::propose(&plan, &tables, self.trigram.as_ref());
        candidates.retain(|candidate| {
            let small = candidate.table.rows.is_some_and(|rows| rows < MIN_ROWS);
            let notice = format!("{} is too small for an index to help.", candidate.table.name);
            if small && statement.is_none() && !self.notices.contains(&notice) {
                self.notices.push(notice);
            }
            !small
        });
        candidates.truncate(MAX_CANDIDATES);

        let cost_before = plan.cost;
        let mut advise = |candidate: &Candidate, cost_after| {
            let (candidate, statement) = (candidate.clone(), statement.clone());
            if !self.advice.iter().any(|earlier| earlier.candidate.covers(&candidate)) {
                self.advice.push(Advice { candidate, cost_before, cost_after, statement });
            }
        };
        let (costable, mut uncosted): (Vec<_>, Vec<_>) = candidates
            .iter()
            .partition(|candidate| candidate.can_be_costed() && self.hypopg.is_some());
        if let Some(hypopg) = self.hypopg.as_ref().filter(|_| !costable.is_empty()) {
            match planner.choose(hypopg, &costable, cost_before).await {
                Ok((chosen, cost)) => chosen.iter().for_each(|index| advise(index, Some(cost))),
                Err(error) if error.code == Code::PostgresError => {
                    self.notices.push(format!("HypoPG failed: {}.", error.message));
                    uncosted.extend(costable);
                }
                Err(error) => return Err(error),
            }
        }
        uncosted.sort_by_key(|candidate| std::cmp::Reverse(candidate.width()));
        uncosted.iter().filter(|candidate| candidate.likely).for_each(|index| advise(index, None));
        Ok(!tables.is_empty())
    }

    fn finish(mut self) -> Output {
        let mut table = Table::new([
            ("create_sql", ColumnType::TEXT),
            ("status", ColumnType::TEXT),
            ("cost_before", ColumnType::FLOAT),
            ("cost_after", ColumnType::FLOAT),
            ("reason", ColumnType::TEXT),
            ("statement", ColumnType::TEXT),
        ]);
        for Advice { candidate, cost_before, cost_after, statement } in &self.advice {
            let status = if cost_after.is_some() { "verified" } else { "unverified" };
            let cells = [
                Some(candidate.create_sql()),
                Some(status.to_owned()),
                Some(cost_before.to_string()),
                cost_after.map(|cost| cost.to_string()),
                Some(candidate.reason.clone()),
                statement.clone(),
            ];
            table.push(cells.iter().map(Option::as_deref));
        }
        if self.advice.iter().any(|advice| advice.cost_after.is_none()) {
            self.notices.push(match self.hypopg {
                Some(_) => "HypoPG cannot cost a GIN index, or one over sub-partitions.".to_owned(),
                None => "Unverified: judged by the plan alone. With CREATE EXTENSION hypopg, each is costed.".to_owned(),
            });
        }
        let markdown = table.is_empty().then(|| "No new index looks useful.".to_owned());
        Output { notices: self.notices, markdown, ..table.into() }
    }
}
