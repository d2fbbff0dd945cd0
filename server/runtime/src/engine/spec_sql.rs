//! Takes one query of a spec from its template through the gate.

use std::sync::Arc;

use pgwright_language::model::{Access, Arguments, Piece, Section, Slot, Spec, Type};
use serde_json::Value;

use super::embedding::embedded;
use super::filling::Filling;
use super::parts::Call;
use super::results::Results;
use super::slots;
use crate::config::Permission;
use crate::database::Profile;
use crate::gate::{self, Analysis, Command, Gated};
use crate::sql::{Bind, Statement};
use crate::{Result, lock};

/// A query that has passed the gate.
pub(super) enum Query {
    /// It is run as it is.
    Gated(Gated),
    /// A caller's `EXPLAIN (GENERIC_PLAN)`, whose parameters have no values.
    Generic(Gated),
    /// What plans a caller's statement, and runs none of it.
    Planned(Statement),
}

impl Query {
    pub fn into_statement(self) -> Statement {
        match self {
            Self::Gated(gated) | Self::Generic(gated) => gated.into_statement(),
            Self::Planned(statement) => statement,
        }
    }
}

impl Call {
    /// Each section's statement for these arguments, without running any. `None` for a blank branch.
    pub async fn statements(
        &self,
        spec: &Spec,
        arguments: &Arguments,
    ) -> Result<Vec<Option<Gated>>> {
        let filling = self.filling(spec, arguments).await?;
        let results = Results::new(spec);
        let gated = |section| match self.query(section, &filling, &results)? {
            Some(Query::Gated(gated) | Query::Generic(gated)) => Ok(Some(gated)),
            Some(Query::Planned(_)) | None => Ok(None),
        };
        spec.sections.iter().map(gated).collect()
    }

    /// The arguments, with their texts embedded and their names looked up.
    pub(super) async fn filling<'c>(
        &'c self,
        spec: &'c Spec,
        arguments: &'c Arguments,
    ) -> Result<Filling<'c>> {
        let profile = self.require(spec).await?;
        let arguments = embedded(self, &spec.params, arguments).await?;
        Filling::new(self, spec, arguments, profile).await
    }

    /// The same without a model, for SQL that is only prepared or that needs no vector.
    pub(super) async fn plain_filling<'c>(
        &'c self,
        arguments: &'c Arguments,
    ) -> Result<Filling<'c>> {
        let profile = self.require(self.spec()).await?;
        Filling::new(self, self.spec(), std::borrow::Cow::Borrowed(arguments), profile).await
    }

    /// A trial as another of the roles that a caller may have.
    pub(crate) fn with_role(self, role: &str) -> Self {
        Self { database: self.database.map(|database| database.with_role(role)), ..self }
    }

    /// Fails if the catalog lacks a name among the arguments, or the gate refuses a predicate.
    pub(crate) async fn look_up(&self, arguments: &Arguments) -> Result<()> {
        self.plain_filling(arguments).await.map(drop)
    }

    /// The query of the branch that the call takes, or `None` if that is blank.
    pub(super) fn query(
        &self,
        section: &Section,
        filling: &Filling<'_>,
        results: &Results<'_>,
    ) -> Result<Option<Query>> {
        let (spec, pieces) = (filling.spec, filling.pieces(&section.sql, results));
        if let Some(Slot::Param(name)) = Piece::lone_slot(&pieces)
            && let Some(Type::Statement { binds, is_only_planned }) =
                spec.param(name).map(|p| &p.rules.ty)
        {
            let sql = filling.arguments.get(name).and_then(Value::as_str).unwrap_or_default();
            let values = binds.as_deref().map_or(&[][..], |binds| filling.items(binds));
            return match is_only_planned {
                true => self.planned(sql),
                false => self.callers_statement(sql, values, spec.access),
            }
            .map(Some);
        }
        let Some(statement) = slots::statement(&pieces, filling, results, drop)? else {
            return Ok(None);
        };
        if spec.sections.len() == 1 || spec.access == Access::Write {
            self.note_sql(statement.text());
        }
        self.admit_statement(spec.access, statement).map(|gated| Some(Query::Gated(gated)))
    }

    /// One branch of the call's own spec, with the byte at which each of its pieces starts.
    pub(crate) async fn traced_statement(
        &self,
        pieces: &[Piece<'_>],
        arguments: &Arguments,
        results: &Results<'_>,
    ) -> Result<Option<(Gated, Vec<usize>)>> {
        let (filling, mut starts) = (self.plain_filling(arguments).await?, Vec::new());
        let statement = slots::statement(pieces, &filling, results, |start| starts.push(start))?;
        statement
            .map(|sql| Ok((self.admit_statement(self.spec().access, sql)?, starts)))
            .transpose()
    }

    fn callers_statement(&self, sql: &str, values: &[Value], access: Access) -> Result<Query> {
        let gated = self.gate_unbound(sql, !values.is_empty(), self.permission(access)?)?;
        if values.is_empty() && gated.wants_generic_plan() {
            return Ok(Query::Generic(gated));
        }
        gated.bind(values.iter().map(Bind::from_json).collect()).map(Query::Gated)
    }

    /// A plain `EXPLAIN` runs nothing, even of a write.
    fn planned(&self, sql: &str) -> Result<Query> {
        let gated = self.gate_unbound(gate::without_explain(sql), true, Permission::Write)?;
        let (command, nulls) = (gated.command(), vec![Bind::null(); gated.parameters()]);
        let statement = gated.bind(nulls)?.into_statement();
        Ok(Query::Planned(if command == Command::Show {
            statement
        } else {
            statement.prefixed("EXPLAIN ")
        }))
    }

    pub(super) fn admit_statement(&self, access: Access, statement: Statement) -> Result<Gated> {
        let analysis = self.analyse(&statement, self.permission(access)?)?;
        gate::spec_statement(statement, &analysis, &self.database()?.settings.policy)
    }

    fn permission(&self, access: Access) -> Result<Permission> {
        Ok(match access {
            Access::Write => self.database()?.settings.permission.max(Permission::Write),
            Access::Read => Permission::Read,
        })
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
