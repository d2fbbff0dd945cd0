//! Read-only transactions, which are always rolled back.

use std::sync::Arc;

use pgwright_postgres::result::only;

use super::scoped::ScopedDatabase;
use super::transaction::Transaction;
use crate::Result;
use crate::gate::masks::{Name, Shape, Shapes};
use crate::result::Table;
use crate::sql::Statement;

/// A read-only transaction. It is rolled back when it is dropped.
pub struct Reading<'d>(Transaction<'d>);

impl ScopedDatabase {
    /// Starts a read-only transaction whose statements all see one snapshot.
    pub async fn begin_read(&self) -> Result<Reading<'_>> {
        Transaction::new(self, self.profile().await?).await.map(Reading)
    }

    /// Runs statements on one snapshot, in a read-only transaction and one round trip.
    pub async fn read(&self, statements: Vec<Statement>) -> Result<Vec<Table>> {
        Ok(self.begin_read().await?.finish_with(statements).await?.0)
    }

    /// Runs statements in one round trip, so that one that fails spoils no other. Each has its own
    /// snapshot, and gives up its locks when it ends.
    pub async fn read_each(&self, statements: Vec<Statement>) -> Result<Vec<Result<Table>>> {
        self.begin_read().await?.0.run_each(statements).await
    }

    /// What some names are right now, with the protection of each column, in one round trip.
    pub async fn shapes(&self, names: &[Name]) -> Result<Shapes> {
        self.begin_read().await?.0.look_up(names).await.map_err(|failed| failed.error)
    }

    /// Runs one statement. The same round trip finds the shapes of what a name may mean, which spares
    /// the statements that hold it a lookup of their own. Unless `is_fresh`, one that is known will do.
    pub(super) async fn fetch_with_shapes(
        &self,
        statement: Statement,
        names: &[Name],
        is_fresh: bool,
    ) -> Result<(Table, Vec<Arc<Shape>>)> {
        let remembered = |name| self.shared.shapes.get(&self.outlook(), name).filter(|_| !is_fresh);
        let known: Vec<_> = names.iter().filter_map(remembered).collect();
        if names.is_empty() || !known.is_empty() {
            return Ok((self.fetch(statement).await?, known));
        }
        let mut transaction = self.begin_read().await?.0;
        let mut statements = transaction.shield.lookup(names)?;
        statements.push(statement);
        let mut tables = transaction.run(statements, true).await?;
        let own = only(tables.split_off(tables.len().saturating_sub(1)))?;
        let shapes = transaction.shield.learn(names, &only(tables)?)?;
        Ok((own, shapes.0.into_iter().map(|(_, shape)| shape).collect()))
    }

    /// Runs one statement in a read-only transaction.
    pub async fn fetch(&self, statement: Statement) -> Result<Table> {
        self.read(vec![statement]).await.and_then(only)
    }
}

impl Reading<'_> {
    /// Runs statements in one round trip. After an error the transaction is over.
    pub async fn run(&mut self, statements: Vec<Statement>) -> Result<Vec<Table>> {
        self.0.run(statements, false).await
    }

    /// Runs one statement.
    pub async fn fetch(&mut self, statement: Statement) -> Result<Table> {
        self.run(vec![statement]).await.and_then(only)
    }

    /// Runs the last statements and rolls back, in one round trip. Also gives the server's notices.
    pub async fn finish_with(
        mut self,
        statements: Vec<Statement>,
    ) -> Result<(Vec<Table>, Vec<String>)> {
        let tables = self.0.run(statements, true).await?;
        Ok((tables, self.0.notices.into()))
    }

    /// Runs last statements that make something which outlives a rollback, and then remove it.
    ///
    /// If they fail or are cancelled, the connection is closed with its transaction open. That ends
    /// the backend, even behind a pooler, which would hand on one that was rolled back.
    pub async fn finish_or_disconnect(mut self, statements: Vec<Statement>) -> Result<Vec<Table>> {
        self.0.fragile = true;
        self.0.run(statements, true).await
    }
}
