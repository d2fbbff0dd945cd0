//! Runs the SQL of a spec, and gathers its sections into one output.

use std::sync::Arc;

use pgwright_language::model::{Access, Arguments, Section, Show, Spec, Template};

use super::Call;
use super::slots::Filling;
use crate::config::Permission;
use crate::database::Profile;
use crate::gate::{self, Analysis, Gated};
use crate::lock;
use crate::result::{Group, Output, Table};
use crate::sql::Statement;
use crate::{Result, render};

/// Who will read the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    /// The caller, so the limits apply.
    Caller,
    /// A hook, which needs them all.
    Hook,
}

impl Call {
    /// Runs a spec's SQL with checked arguments, and gives what its tool would show.
    pub(crate) async fn run_spec(
        &self,
        spec: &Spec,
        arguments: &Arguments,
        audience: Audience,
    ) -> Result<Output> {
        let (tables, mut output) = self.run_sections(spec, arguments, audience).await?;
        let is_table = |section: &&Section| !matches!(section.show, Show::Facts | Show::Notices);
        output.grouped = spec.sections.iter().filter(is_table).count() > 1;
        for (section, table) in spec.sections.iter().zip(tables) {
            let Some(table) = table else { continue };
            match section.show {
                Show::Facts => {
                    let cells =
                        table.rows().take(1).flat_map(|row| table.columns.iter().zip(row.cells()));
                    let known = cells.filter(|(_, cell)| cell.is_some());
                    output.facts.extend(known.map(|(column, cell)| {
                        (column.name.clone(), render::json_cell(cell, &column.ty))
                    }));
                }
                Show::Notices => output
                    .notices
                    .extend(table.rows().filter_map(|row| row.text(0)).map(str::to_owned)),
                Show::TableIfAny if table.is_empty() => {}
                Show::Table | Show::TableIfAny | Show::Code => {
                    let title = section.title.clone().filter(|_| output.grouped);
                    output.groups.push(Group {
                        title,
                        table,
                        code: section.show == Show::Code,
                        ..Group::default()
                    });
                }
            }
        }
        Ok(output)
    }

    /// Runs a spec's SQL. Gives each section's table, `None` where its branch is blank, and an
    /// output that holds only the notices and the count of changed rows.
    pub(crate) async fn run_sections(
        &self,
        spec: &Spec,
        arguments: &Arguments,
        audience: Audience,
    ) -> Result<(Vec<Option<Table>>, Output)> {
        let gated = self.statements(spec, arguments).await?;
        let present: Vec<_> = gated.iter().map(Option::is_some).collect();
        let limits = self.limits();
        let statements = spec.sections.iter().zip(gated).filter_map(|(section, gated)| {
            let limits = if section.show == Show::Code { limits.bytes_only() } else { limits };
            Some(match (audience, spec.access) {
                (Audience::Hook, _) => gated?.into_statement(),
                (Audience::Caller, Access::Read) => gated?.page(limits, 0),
                // A `LIMIT` would also limit what a write does.
                (Audience::Caller, Access::Write) => gated?.into_statement().within(limits),
            })
        });
        let statements: Vec<_> = statements.collect();
        let (tables, output) = if spec.access == Access::Write {
            Box::pin(self.write(statements, None, false)).await?
        } else {
            let (tables, notices) =
                self.database()?.begin_read().await?.finish_with(statements).await?;
            (tables, Output { notices, ..Output::default() })
        };
        let mut tables = tables.into_iter();
        Ok((
            present.into_iter().map(|present| present.then(|| tables.next()).flatten()).collect(),
            output,
        ))
    }

    /// Each section's statement for these arguments, without running any. `None` for a blank branch.
    pub async fn statements(
        &self,
        spec: &Spec,
        arguments: &Arguments,
    ) -> Result<Vec<Option<Gated>>> {
        let profile = self.require(spec).await?;
        let filling = Filling::new(self, spec, arguments, &profile).await?;
        let statement = |section: &Section| {
            let Some(statement) = filling.statement(&section.sql, drop)? else { return Ok(None) };
            if spec.sections.len() == 1 || spec.access == Access::Write {
                self.note_sql(statement.text());
            }
            self.admit_statement(spec, statement).map(Some)
        };
        spec.sections.iter().map(statement).collect()
    }

    /// One statement of the call's own spec, with the byte at which each of its pieces starts.
    pub(crate) async fn traced_statement(
        &self,
        template: &Template,
        arguments: &Arguments,
    ) -> Result<Option<(Gated, Vec<usize>)>> {
        let (profile, mut starts) = (self.require(self.spec()).await?, Vec::new());
        let filling = Filling::new(self, self.spec(), arguments, &profile).await?;
        let statement = filling.statement(template, |start| starts.push(start))?;
        statement.map(|sql| Ok((self.admit_statement(self.spec(), sql)?, starts))).transpose()
    }

    fn admit_statement(&self, spec: &Spec, statement: Statement) -> Result<Gated> {
        let settings = &self.database()?.settings;
        let permission = if spec.access == Access::Write {
            settings.permission.max(Permission::Write)
        } else {
            Permission::Read
        };
        let analysis = self.analyse(&statement, permission)?;
        gate::spec_statement(statement, &analysis, &settings.policy)
    }

    /// The database's profile, once the spec's extensions are known to be installed.
    pub(super) async fn require(&self, spec: &Spec) -> Result<Arc<Profile>> {
        let database = self.database()?;
        for extension in &spec.requires {
            Box::pin(database.require_extension(extension)).await?;
        }
        database.profile().await
    }

    fn analyse(&self, statement: &Statement, permission: Permission) -> Result<Arc<Analysis>> {
        let key = (statement.text().to_owned(), permission);
        if let Some(analysis) = lock(&self.engine.analyses).get(&key) {
            return Ok(Arc::clone(analysis));
        }
        let analysis = Arc::new(gate::analyse(statement.text(), permission)?);
        // Text that holds a caller's predicate would only push out text that comes again.
        if statement.reusable {
            lock(&self.engine.analyses).put(key, Arc::clone(&analysis));
        }
        Ok(analysis)
    }
}
