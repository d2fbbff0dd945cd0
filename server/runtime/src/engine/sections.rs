//! Runs the SQL of a spec, and gathers its sections into one output.

use pgwright_language::model::{Access, Arguments, Show, Spec};

use super::filling::Filling;
use super::parts::Call;
use super::results::{Results, first_row};
use super::spec_read::{Audience, Tables};
use crate::result::{Group, Output};
use crate::{Code, Error, Result};

impl Call {
    /// Runs a spec's SQL with checked arguments, and gives what its tool would show.
    pub(crate) async fn run_spec(
        &self,
        spec: &Spec,
        arguments: &Arguments,
        audience: Audience,
    ) -> Result<Output> {
        let (tables, mut output) = self.run_sections(spec, arguments, audience).await?;
        output.grouped = spec.sections.iter().filter(|section| section.is_table()).count() > 1;
        for (index, (section, table)) in spec.sections.iter().zip(tables).enumerate() {
            let Some(table) = table else { continue };
            match section.show {
                Show::None => {}
                Show::Facts => output.facts.extend(first_row(&table)),
                Show::Notices => output
                    .notices
                    .extend(table.rows().filter_map(|row| row.text(0)).map(str::to_owned)),
                Show::TableIfAny if table.is_empty() => {}
                Show::Table | Show::TableIfAny | Show::Code => {
                    if spec.paging.is_some_and(|paging| paging.section == index) {
                        output.paged_group = Some(output.groups.len());
                    }
                    output.groups.push(Group {
                        title: section.title.clone().filter(|_| output.grouped),
                        table,
                        code: section.show == Show::Code,
                        ..Group::default()
                    });
                }
            }
        }
        Ok(output)
    }

    /// Runs a spec's SQL with checked arguments, and gives each section's table apart.
    pub(crate) async fn run_sections(
        &self,
        spec: &Spec,
        arguments: &Arguments,
        audience: Audience,
    ) -> Result<Tables> {
        let filling = self.filling(spec, arguments).await?;
        if !spec.lookups.is_empty() {
            Box::pin(self.check_values(&filling)).await?;
        }
        let mut results = Results::new(spec);
        let outcome = match spec.access {
            Access::Read => self.read_sections(&filling, &mut results, audience).await,
            Access::Write => Box::pin(self.write_sections(&filling, &mut results, audience)).await,
        };
        let (tables, mut output) = match outcome {
            Ok(found) => found,
            Err(error) => return Err(Box::pin(self.advised(error, &filling, &results)).await),
        };
        for (index, section) in spec.sections.iter().enumerate() {
            let notice =
                results.error(index).and_then(|_| section.may_fail.as_ref()?.notice.as_ref());
            output.notices.extend(notice.map(|notice| notice.fill(&results.values(arguments))));
        }
        Ok((tables, output))
    }

    /// Adds what the spec says to do about an expectation that did not hold.
    async fn advised(
        &self,
        mut error: Error,
        filling: &Filling<'_>,
        results: &Results<'_>,
    ) -> Error {
        if let Some((name, lookup)) = results.unmet.and_then(|expect| expect.nearest.as_ref()) {
            error = self.with_nearest(error, name, *lookup, filling).await;
        }
        if let Some(hint) = results.unmet.and_then(|expect| expect.hint.as_ref()) {
            error = error.with_hint(hint.fill(&results.values(&filling.arguments)));
        }
        let is_unmet = results.unmet.is_some() || error.code == Code::ExpectationFailed;
        match filling.spec.access {
            Access::Write if is_unmet => error.with_hint("Nothing was changed."),
            _ => error,
        }
    }
}
