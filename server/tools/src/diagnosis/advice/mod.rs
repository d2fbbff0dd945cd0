//! `advise_indexes`: indexes for a statement, or for the recorded workload.
//!
//! Invariant: a statement is only ever planned, and nothing is created.

mod candidates;
mod catalog;
mod conditions;
mod plan;
mod planner;
mod study;
mod workload;

use pgwright_generated::advise_indexes;
use pgwright_runtime::abridged;
use pgwright_runtime::config::Permission;
use pgwright_runtime::engine::Call;
use pgwright_runtime::gate;
use pgwright_runtime::result::{ColumnType, Output, Table};
use pgwright_runtime::sql::Ident;
use pgwright_runtime::{Code, Result};

use self::candidates::Candidate;
pub(super) use self::study::indexes_for;
use self::study::{Study, likely, study};
use crate::Hooks;
use crate::diagnosis::explain::check_plannable;

/// How many recorded statements are advised on.
const MAX_STATEMENTS: usize = 10;

/// An index, and the costs of its statement before and after, if HypoPG gave them.
struct Advice {
    candidate: Candidate,
    cost_before: f64,
    cost_after: Option<f64>,
    statement: Option<String>,
}

#[derive(Default)]
struct Advisor {
    hypopg: Option<Ident>,
    advice: Vec<Advice>,
    notices: Vec<String>,
    /// How many statements read a table that could have an index.
    examined: usize,
}

impl advise_indexes::Hook for Hooks {
    async fn call(&self, call: &Call, args: advise_indexes::Args) -> Result<Output> {
        let mut advisor = Advisor::default();
        match args.sql.as_deref().filter(|sql| !sql.trim().is_empty()) {
            Some(sql) => advisor.examine_one(call, sql).await?,
            None => advisor.examine_workload(call).await?,
        }
        Ok(advisor.finish())
    }
}

impl Advisor {
    async fn examine_one(&mut self, call: &Call, sql: &str) -> Result<()> {
        let gated = call.gate_unbound(gate::without_explain(sql), true, Permission::Read)?;
        check_plannable(&gated)?;
        let studies;
        (studies, self.hypopg) = study(call, vec![Ok(gated.clone())]).await?;
        for outcome in studies {
            if outcome.is_err() {
                // Alone, the statement's mistake comes with its position and a hint.
                call.fetch(gated.clone().into_statement().describe_only()).await?;
            }
            let study = outcome?;
            let small = study.too_small.iter();
            self.notices
                .extend(small.map(|table| format!("{table} is too small for an index to help.")));
            self.examine(&study, None).await?;
        }
        Ok(())
    }

    async fn examine_workload(&mut self, call: &Call) -> Result<()> {
        let database = call.database()?;
        (database.require_extension("pg_stat_statements").await)
            .map_err(|error| error.with_hint("Or pass `sql`."))?;
        let rows = advise_indexes::rows(call).await?;
        self.notices.extend(rows.notices.into_iter().map(|row| row.notice));
        let profile = database.profile().await?;
        let gated = rows
            .workload
            .iter()
            .map(|row| workload::gated(&row.query, &profile, &database.settings.policy));
        let (gated, texts): (Vec<_>, Vec<_>) = gated
            .map(|outcome| {
                outcome.map_or_else(
                    |error| (Err(error), String::new()),
                    |(gated, text)| (Ok(gated), text),
                )
            })
            .unzip();
        let studies;
        (studies, self.hypopg) = study(call, gated).await?;

        let mut skipped = 0;
        for (((row, text), outcome), done) in rows.workload.iter().zip(texts).zip(studies).zip(0..)
        {
            if self.examined == MAX_STATEMENTS {
                self.notices
                    .push("Cheaper statements were not examined; pass one as `sql`.".into());
                break;
            }
            call.progress(
                done,
                Some(rows.workload.len() as u64),
                "Examining the recorded statements",
            );
            // The error is not shown, since it may name what the schema policy hides.
            let Ok(study) = outcome else {
                skipped += 1;
                continue;
            };
            let label = format!("{:.0} ms in all: {}", row.total_ms, abridged(&text, 200));
            self.examine(&study, Some(label)).await?;
        }
        if skipped > 0 {
            self.notices
                .push(format!("This connection cannot plan {skipped} recorded statement(s)."));
        }
        Ok(())
    }

    /// Adds the advice for one statement.
    async fn examine(&mut self, study: &Study, statement: Option<String>) -> Result<()> {
        self.examined += usize::from(study.reads_tables);
        let cost_before = study.cost;
        let mut advise = |candidate: &Candidate, cost_after| {
            let (candidate, statement) = (candidate.clone(), statement.clone());
            if !self.advice.iter().any(|earlier| earlier.candidate.covers(&candidate)) {
                self.advice.push(Advice { candidate, cost_before, cost_after, statement });
            }
        };
        let (costable, mut uncosted): (Vec<_>, Vec<_>) = (study.candidates.iter())
            .partition(|candidate| candidate.can_be_costed() && self.hypopg.is_some());
        if let Some(hypopg) = self.hypopg.as_ref().filter(|_| !costable.is_empty()) {
            match study.planner.choose(hypopg, &costable, cost_before).await {
                Ok((chosen, cost)) => chosen.iter().for_each(|index| advise(index, Some(cost))),
                Err(error) if error.code == Code::PostgresError => {
                    self.notices.push(format!("HypoPG failed: {}.", error.message));
                    uncosted.extend(costable);
                }
                Err(error) => return Err(error),
            }
        }
        likely(uncosted).into_iter().for_each(|index| advise(index, None));
        Ok(())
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
        if self.examined == 0 {
            self.notices.push("No statement on a table could be examined, so this says nothing about the indexes. Pass a slow SELECT as `sql`.".to_owned());
        }
        let verdict =
            if self.examined == 0 { "Nothing was examined." } else { "No new index looks useful." };
        let markdown = table.is_empty().then(|| verdict.to_owned());
        Output { notices: self.notices, markdown, ..table.into() }
            .with_fact("statements_examined", self.examined)
    }
}
