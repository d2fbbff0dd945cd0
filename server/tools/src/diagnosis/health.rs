//! `health_report`: runs the checks of the spec apart in one round trip, and ranks what they find.

use pgwright_generated::health_report::{self, BlockingLockRow as Finding, SlowStatementRow};
use pgwright_language::model::Show;
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::{ColumnType, Output, Table};
use pgwright_runtime::{Code, Result, render};

use super::slow::{self, UNCHECKED};
use crate::Hooks;

const SEVERITIES: [&str; 3] = ["critical", "warning", "info"];
/// The check whose rows are statements, of which findings are still to be made.
const SLOW: &str = "slow_statement";

#[derive(Default)]
struct Report<'s> {
    findings: Vec<(&'s str, Finding)>,
    output: Output,
    passed: usize,
    failed: usize,
}

impl health_report::Hook for Hooks {
    async fn call(&self, call: &Call, args: health_report::Args) -> Result<Output> {
        let statements = call.statements(call.spec(), call.arguments()).await?;
        let sections = call.spec().sections.iter().zip(statements);
        let (sections, batch): (Vec<_>, Vec<_>) = sections
            .filter_map(|(section, gated)| Some((section, gated?.into_statement())))
            .unzip();
        call.progress(0, Some(2), format_args!("Running {} checks", batch.len()));
        let outcomes = call.database()?.read_each(batch).await?;
        call.progress(1, Some(2), "Weighing the findings");
        let mut report = Report::default();
        for (section, outcome) in sections.into_iter().zip(outcomes) {
            let check = section.title.as_deref().unwrap_or_default();
            match outcome {
                Ok(table) if check == SLOW => {
                    let statements = table.typed::<SlowStatementRow>()?;
                    report.add(check, slow::findings(call, statements, args.limit).await?);
                }
                Ok(table) if section.show == Show::Facts => report.add_vitals(&table),
                Ok(table) => report.add(check, table.typed()?),
                Err(error) if matches!(error.code, Code::PostgresError | Code::QueryTimeout) => {
                    report.failed += 1;
                    report.output.notices.push(format!("{check} did not run: {}.", error.message));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(report.finish())
    }
}

impl<'s> Report<'s> {
    fn add_vitals(&mut self, table: &Table) {
        for (column, cell) in table.rows().flat_map(|row| table.columns.iter().zip(row.cells())) {
            self.output.facts.insert(column.name.clone(), render::json_cell(cell, &column.ty));
        }
    }

    fn add(&mut self, check: &'s str, rows: Vec<Finding>) {
        self.passed += usize::from(rows.is_empty());
        let (gaps, findings): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| row.severity == UNCHECKED);
        let notices = &mut self.output.notices;
        notices.extend(gaps.iter().map(|gap| format!("{check} is partial: {}", gap.evidence)));
        if let Some(Finding { total, .. }) = findings.first()
            && usize::try_from(*total).is_ok_and(|total| total > findings.len())
        {
            let shown = findings.len();
            notices.push(format!("{check}: the worst {shown} of {total}. Raise `limit` for more."));
            self.output.truncated = true;
        }
        self.findings.extend(findings.into_iter().map(|finding| (check, finding)));
    }

    fn finish(mut self) -> Output {
        // The sort is stable, so within a severity the checks keep the spec's order of urgency.
        self.findings
            .sort_by_key(|(_, found)| SEVERITIES.iter().position(|name| *name == found.severity));
        let columns = ["severity", "check", "object", "evidence", "fix"];
        let mut table = Table::new(columns.map(|name| (name, ColumnType::TEXT)));
        for (check, Finding { severity, object, evidence, fix, .. }) in &self.findings {
            let (severity, evidence) = (Some(severity.as_str()), Some(evidence.as_str()));
            table.push([severity, Some(*check), object.as_deref(), evidence, fix.as_deref()]);
        }
        let verdict = match self.failed {
            0 => "No findings.",
            _ => "No findings from the checks that ran.",
        };
        let markdown = table.is_empty().then(|| verdict.to_owned());
        Output { groups: Output::from(table).groups, markdown, ..self.output }
            .with_fact("checks_passed", self.passed)
            .with_fact("checks_not_run", self.failed)
    }
}
