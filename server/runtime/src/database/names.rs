//! Looks up the schemas, tables and columns that a caller names, under the schema policy.

use std::sync::Arc;

use pgwright_language::model::RelationKind;

use super::ScopedDatabase;
use super::suggest::Search;
use crate::Missing;
use crate::gate::masks::{Name, Shape};
use crate::gate::{self, tokens};
use crate::result::Row;
use crate::sql::{Bind, Builder, Ident, Statement};
use crate::{Code, Error, Result, nearest};

/// The candidates in `$1` and `$2` are tried in order. One without a schema follows the search path.
const RELATION: &str = "SELECT c.oid, n.nspname, c.relname, c.relkind
    FROM (VALUES (1, $1::name, $2::name), (2, $3::name, $4::name)) AS asked(rank, schema, name)
    JOIN pg_catalog.pg_class c ON c.relname = asked.name AND c.relkind IN ('r', 'p', 'f', 'v', 'm')
    JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    WHERE coalesce(n.nspname = asked.schema, pg_catalog.pg_table_is_visible(c.oid))
    ORDER BY asked.rank LIMIT 1";

const COLUMNS: &str = "SELECT attname, attnum, pg_catalog.format_type(atttypid, atttypmod), atttypid
    FROM pg_catalog.pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum";

/// A schema that exists, and that the connection may see.
#[derive(Clone, Debug)]
pub struct Schema {
    /// In `pg_namespace`.
    pub oid: u32,
    /// As the catalog spells it.
    pub name: Ident,
}

/// A table or view that exists, and that the connection may see.
#[derive(Clone, Debug)]
pub struct Relation {
    /// In `pg_class`.
    pub oid: u32,
    /// Where it was found.
    pub schema: Ident,
    /// As the catalog spells it.
    pub name: Ident,
    /// Whether it is a table or a view.
    pub kind: RelationKind,
}

/// A column of a [`Relation`].
#[derive(Clone, Debug)]
pub struct RelationColumn {
    /// As the catalog spells it.
    pub name: Ident,
    /// Its `attnum`.
    pub number: i16,
    /// With its modifiers, as `format_type` gives it.
    pub sql_type: String,
    /// In `pg_type`.
    pub type_oid: u32,
}

impl ScopedDatabase {
    /// Finds a schema by its exact name, or else by its name as written in SQL.
    pub async fn schema(&self, name: &str) -> Result<Schema> {
        let policy = &self.settings.policy;
        gate::check_visible(name, policy)?;
        let folded = tokens::parse_name(name)
            .filter(|parts| parts.len() == 1)
            .and_then(|mut parts| parts.pop());
        let sql = "SELECT oid, nspname FROM pg_catalog.pg_namespace WHERE nspname IN ($1, $2) ORDER BY nspname = $1 DESC";
        let found = self
            .fetch(Statement::new(sql, [name_bind(Some(name)), name_bind(folded.as_deref())]))
            .await?;
        if let Some(row) = found.rows().next() {
            let schema = Schema { oid: row.get(0)?, name: row.get(1)? };
            return gate::check_visible(schema.name.name(), policy).map(|()| schema);
        }
        let all =
            self.fetch(Statement::new("SELECT nspname FROM pg_catalog.pg_namespace", [])).await?;
        let visible =
            all.rows().filter_map(|row| row.text(0)).filter(|schema| policy.allows(schema));
        Err(Error::new(Code::ObjectNotFound, format!("there is no schema `{name}`"))
            .with_suggestions(&nearest(name, visible))
            .with_missing(Missing::Schemas))
    }

    /// Finds a table or view by its exact name, or else by its name as written in SQL, such as
    /// `sales."Order"`. Without a schema it follows the search path.
    pub async fn relation(&self, schema: Option<&str>, name: &str) -> Result<Relation> {
        Ok(self.relation_with(schema, name, "SELECT NULL").await?.0)
    }

    /// Several in one round trip. Of one that it does not give, [`Self::relation`] can say why.
    pub async fn relations(
        &self,
        schema: Option<&str>,
        names: &[&str],
    ) -> Result<Vec<Option<Relation>>> {
        let lookup = |name: &&str| {
            let parts = tokens::parse_name(name).unwrap_or_default();
            let (written_schema, written) = as_written(schema, &parts);
            Statement::new(RELATION, [schema, Some(name), written_schema, written].map(name_bind))
        };
        let found = self.read(names.iter().map(lookup).collect()).await?;
        Ok(found.iter().map(|table| self.admit(table.rows().next()?).ok()).collect())
    }

    /// [`Self::relation`], with the one value of a `query` about `found.oid`, in the same round trip.
    pub async fn relation_with(
        &self,
        schema: Option<&str>,
        name: &str,
        query: &'static str,
    ) -> Result<(Relation, Option<String>)> {
        let (relation, value, _) = self.find_relation(schema, name, query, false).await?;
        Ok((relation, value))
    }

    /// [`Self::relation_with`], and its [`Self::protections`] in that round trip too.
    pub async fn relation_with_protections(
        &self,
        schema: Option<&str>,
        name: &str,
        query: &'static str,
    ) -> Result<(Relation, Option<String>, Arc<Shape>)> {
        let (relation, value, shape) = self.find_relation(schema, name, query, true).await?;
        let shape = match shape {
            Some(shape) => shape,
            None => self.protections(&relation).await?,
        };
        Ok((relation, value, shape))
    }

    /// With `is_fresh`, a shape that it gives is not a remembered one.
    async fn find_relation(
        &self,
        schema: Option<&str>,
        name: &str,
        query: &'static str,
        is_fresh: bool,
    ) -> Result<(Relation, Option<String>, Option<Arc<Shape>>)> {
        let policy = &self.settings.policy;
        schema.map_or(Ok(()), |schema| gate::check_visible(schema, policy))?;
        let parts = tokens::parse_name(name).unwrap_or_default();
        let (written_schema, written) = as_written(schema, &parts);
        let mut lookup = Builder::default();
        lookup
            .text("SELECT found.*, (")
            .text(query)
            .text(") FROM (")
            .text(RELATION)
            .text(") found");
        let mut lookup = lookup.finish().own();
        lookup.binds = [schema, Some(name), written_schema, written].map(name_bind).into();
        let meanings = [(schema, name), (written_schema.or(schema), written.unwrap_or(name))];
        let is_name = |(schema, name): &(Option<&str>, &str)| {
            schema.iter().chain([name]).all(|part| Ident::new(part).is_ok())
        };
        let mut names: Vec<_> = (meanings.into_iter().filter(is_name))
            .map(|(schema, name)| Name { schema: schema.map(str::to_owned), name: name.to_owned() })
            .collect();
        names.dedup();
        let (found, known) = self.fetch_with_shapes(lookup, &names, is_fresh).await?;
        let Some(row) = found.rows().next() else {
            if let ([own, _], None) = (parts.as_slice(), written) {
                let message =
                    format!("`{name}` names the schema `{own}`, and `schema` names another");
                return Err(
                    Error::new(Code::ObjectNotFound, message).with_hint("Give the schema once.")
                );
            }
            written_schema.map_or(Ok(()), |schema| gate::check_visible(schema, policy))?;
            let place = schema.map_or("on the search path".to_owned(), |schema| {
                format!("in the schema `{schema}`")
            });
            let place = if parts.len() == 2 { "in this database".to_owned() } else { place };
            let error = Error::new(
                Code::ObjectNotFound,
                format!("there is no table or view `{name}` {place}"),
            );
            let search =
                Search::table(if parts.len() == 2 { written.unwrap_or(name) } else { name });
            let candidates = self.fetch(search.candidates.clone()).await.ok();
            return Err(search.advise(error, candidates.as_ref(), policy));
        };
        let relation = self.admit(row)?;
        let (outlook, shapes) = (self.outlook(), &self.shared.shapes);
        let shape = known.into_iter().find(|shape| shape.oid() == relation.oid);
        if is_fresh || shapes.get(&outlook, &relation.full_name()).is_none() {
            shapes.set(&outlook, &relation.full_name(), shape.as_ref());
        }
        Ok((relation, row.get(4)?, shape))
    }

    /// Reads a row of [`RELATION`], if the policy lets the caller name it.
    fn admit(&self, row: Row<'_>) -> Result<Relation> {
        let policy = &self.settings.policy;
        let kind = match row.text(3) {
            Some("v") => RelationKind::View,
            Some("m") => RelationKind::MaterializedView,
            _ => RelationKind::Table,
        };
        let relation = Relation { oid: row.get(0)?, schema: row.get(1)?, name: row.get(2)?, kind };
        gate::check_visible(relation.schema.name(), policy)?;
        // A caller who names a table chooses what a tool reads, just as one who writes SQL does.
        gate::check_nameable(relation.schema.name(), relation.name.name(), policy)?;
        Ok(relation)
    }

    /// How each of a relation's columns is protected right now.
    pub async fn protections(&self, relation: &Relation) -> Result<Arc<Shape>> {
        let name = relation.full_name();
        let shapes = self.shapes(std::slice::from_ref(&name)).await?;
        shapes.get(&name).cloned().ok_or_else(gate::outdated)
    }

    /// A relation's columns, in order.
    pub async fn columns(&self, relation: &Relation) -> Result<Vec<RelationColumn>> {
        let found = self.fetch(Statement::new(COLUMNS, [Bind::oid(relation.oid)])).await?;
        found
            .rows()
            .map(|row| {
                Ok(RelationColumn {
                    name: row.get(0)?,
                    number: row.get(1)?,
                    sql_type: row.get(2)?,
                    type_oid: row.get(3)?,
                })
            })
            .collect()
    }
}

impl Relation {
    fn full_name(&self) -> Name {
        Name { schema: Some(self.schema.name().to_owned()), name: self.name.name().to_owned() }
    }

    /// Picks a column by its exact name, or else by its name as written in SQL.
    pub fn column<'c>(
        &self,
        columns: &'c [RelationColumn],
        name: &str,
    ) -> Result<&'c RelationColumn> {
        pick_column(&self.name, columns, |column| &column.name, name)
    }
}

/// [`Relation::column`], for any description of a table's columns.
pub fn pick_column<'c, C>(
    table: &Ident,
    columns: &'c [C],
    name_of: fn(&C) -> &Ident,
    name: &str,
) -> Result<&'c C> {
    let named = |name: &str| columns.iter().find(|column| name_of(column).name() == name);
    let written = || {
        tokens::parse_name(name)
            .filter(|parts| parts.len() == 1)
            .and_then(|parts| named(parts.first()?))
    };
    named(name).or_else(written).ok_or_else(|| {
        Error::new(Code::ObjectNotFound, format!("`{}` has no column `{name}`", table.name()))
            .with_suggestions(&nearest(name, columns.iter().map(|column| name_of(column).name())))
    })
}

/// The schema and the name that the parts of a name in SQL stand for, unless they contradict `schema`.
fn as_written<'n>(
    schema: Option<&'n str>,
    parts: &'n [String],
) -> (Option<&'n str>, Option<&'n str>) {
    match parts {
        [name] => (schema, Some(name)),
        [own, name] if schema.is_none_or(|schema| schema == own) => (Some(own), Some(name)),
        _ => (None, None),
    }
}

/// A name that PostgreSQL would shorten matches nothing.
fn name_bind(name: Option<&str>) -> Bind {
    name.filter(|name| Ident::new(name).is_ok()).map_or_else(Bind::null, Bind::text)
}
