//! A call's arguments, ready to fill the slots of its spec: names looked up, and SQL gated.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use pgwright_language::model::{
    Arguments, Attribute, Facts, Param, Piece, RelationKind, Server, Spec, Template, Type,
};
use pgwright_postgres::sql::trusted;
use serde_json::Value;

use super::parts::Call;
use super::results::Results;
use crate::config::Permission;
use crate::database::{Profile, Relation, Schema, ScopedDatabase};
use crate::gate::Command;
use crate::sql::{Ident, Predicate};
use crate::{Code, Error, Missing, Reason, Result};

/// What an argument that is more than a value turned out to be. A list has one for each item.
pub(super) enum Resolved {
    Schema(Schema),
    Table(Relation),
    Column(Ident),
    Predicate(Predicate),
}

/// A call's arguments, ready to fill the slots of its spec.
pub(super) struct Filling<'c> {
    call: &'c Call,
    pub spec: &'c Spec,
    pub arguments: Cow<'c, Arguments>,
    pub database: &'c ScopedDatabase,
    pub profile: Arc<Profile>,
    pub resolved: HashMap<&'c str, Vec<Resolved>>,
}

impl<'c> Filling<'c> {
    /// Looks up each name and gates each predicate.
    pub async fn new(
        call: &'c Call,
        spec: &'c Spec,
        arguments: Cow<'c, Arguments>,
        profile: Arc<Profile>,
    ) -> Result<Self> {
        let mut filling = Self {
            call,
            spec,
            arguments,
            database: call.database()?,
            profile,
            resolved: HashMap::new(),
        };
        let needs_work = |ty: &Type| ty.is_name() || *ty == Type::Predicate;
        let mut params: Vec<_> = spec
            .params
            .iter()
            .filter(|param| {
                needs_work(param.rules.item_type()) && filling.arguments.contains_key(&param.name)
            })
            .collect();
        params.sort_by_key(|param| param.rules.item_type().lookup_order());
        if params.len() > 1 {
            let both = Box::pin(filling.table_with_schema(&params)).await;
            filling.resolved.extend(both.into_iter().flatten());
            params.retain(|param| !filling.resolved.contains_key(param.name.as_str()));
        }
        for param in params {
            let resolved = Box::pin(filling.resolve(param)).await?;
            filling.resolved.insert(&param.name, resolved);
        }
        Ok(filling)
    }

    /// A table and its schema in one round trip. What this does not find is looked up in turn.
    async fn table_with_schema(
        &self,
        params: &[&'c Param],
    ) -> Option<[(&'c str, Vec<Resolved>); 2]> {
        const SCHEMA_OID: &str =
            "SELECT relnamespace FROM pg_catalog.pg_class WHERE oid = found.oid";
        let (table, of, kinds) =
            params.iter().copied().find_map(|param: &'c Param| match &param.rules.ty {
                Type::Table { of: Some(of), kinds } => {
                    Some((param.name.as_str(), of.as_str(), kinds))
                }
                _ => None,
            })?;
        let (schema, name) =
            (self.arguments.get(of)?.as_str()?, self.arguments.get(table)?.as_str()?);
        let (relation, oid) =
            self.database.relation_with(Some(schema), name, SCHEMA_OID).await.ok()?;
        check_kind(&relation, kinds).ok().filter(|()| relation.schema.name() == schema)?;
        let schema = Schema { oid: oid?.parse().ok()?, name: relation.schema.clone() };
        Some([(of, vec![Resolved::Schema(schema)]), (table, vec![Resolved::Table(relation)])])
    }

    async fn resolve(&self, param: &Param) -> Result<Vec<Resolved>> {
        let texts: Vec<_> = self.items(&param.name).iter().filter_map(Value::as_str).collect();
        let mut resolved = Vec::with_capacity(texts.len());
        match param.rules.item_type() {
            Type::Schema => {
                for name in texts {
                    resolved.push(Resolved::Schema(self.database.schema(name).await?));
                }
            }
            Type::Table { of, kinds } => {
                let schema = match of.as_deref().and_then(|of| self.resolved.get(of)?.first()) {
                    Some(Resolved::Schema(schema)) => Some(schema.name.name()),
                    _ => None,
                };
                let mut unknown = Vec::new();
                let mut together = match texts.len() {
                    0 | 1 => Vec::new().into_iter(),
                    _ => self.database.relations(schema, &texts).await?.into_iter(),
                };
                for name in texts {
                    let found = match together.next().flatten() {
                        Some(relation) => Ok(relation),
                        None => self.database.relation(schema, name).await,
                    };
                    match found.and_then(|relation| check_kind(&relation, kinds).map(|()| relation))
                    {
                        Ok(relation) => resolved.push(Resolved::Table(relation)),
                        Err(error) if param.skips_unknown && error.code == Code::ObjectNotFound => {
                            unknown.push(error);
                        }
                        Err(error) => return Err(error),
                    }
                }
                if let ([], [first, ..]) = (resolved.as_slice(), unknown.as_slice()) {
                    return Err(first.clone());
                }
                unknown.iter().for_each(|error| self.database.remark(error.to_string()));
            }
            Type::Column { of } => {
                let relation = match (
                    self.spec.param(of),
                    self.resolved.get(of.as_str()).and_then(|all| all.first()),
                ) {
                    (_, Some(Resolved::Table(relation))) => relation.clone(),
                    (Some(_), _) => {
                        return Err(Error::invalid(format!("`{}` needs `{of}`", param.name)));
                    }
                    (None, _) => self.database.relation(None, of).await?,
                };
                let columns = self.database.columns(&relation).await?;
                for name in texts {
                    resolved.push(Resolved::Column(relation.column(&columns, name)?.name.clone()));
                }
            }
            _ => {
                for expression in texts {
                    resolved.push(Resolved::Predicate(self.call.predicate(expression)?));
                }
            }
        }
        Ok(resolved)
    }

    /// The pieces of the branch that the arguments and the earlier sections choose.
    pub fn pieces<'t>(&self, template: &'t Template, results: &Results<'_>) -> Vec<Piece<'t>> {
        template.expand(&Known(self, results))
    }

    /// A caller's statement that stands within the spec's own SQL.
    pub fn subquery(&self, name: &str) -> Result<Predicate> {
        let sql = self.arguments.get(name).and_then(Value::as_str).unwrap_or_default();
        let gated = self.call.gate_unbound(sql, false, Permission::Read)?;
        if gated.command() != Command::Select || gated.parameters() > 0 {
            let message = format!("`{name}` must be one SELECT, with its values written in");
            return Err(Error::refused(Reason::DisallowedStatement, message));
        }
        let statement = gated.into_statement();
        Ok(trusted::predicate(statement.text().to_owned(), statement.checks))
    }

    /// The items of a list, or a lone value as one item.
    pub fn items(&self, name: &str) -> &[Value] {
        match self.arguments.get(name) {
            Some(Value::Array(items)) => items,
            other => other.map(std::slice::from_ref).unwrap_or_default(),
        }
    }
}

/// All that chooses a branch.
struct Known<'k>(&'k Filling<'k>, &'k Results<'k>);

impl Facts for Known<'_> {
    fn given(&self, name: &str) -> bool {
        match name.split_once('.') {
            Some((title, column)) => self.1.holds(title, column),
            None => self.0.arguments.contains_key(name),
        }
    }

    fn is(&self, param: &str, value: &str) -> bool {
        match self.0.arguments.get(param) {
            Some(Value::Bool(flag)) => value == if *flag { "true" } else { "false" },
            given => given.and_then(Value::as_str) == Some(value),
        }
    }

    fn length(&self, list: &str) -> usize {
        self.0.resolved.get(list).map_or(self.0.items(list).len(), Vec::len)
    }

    fn server(&self) -> &dyn Server {
        &*self.0.profile
    }
}

impl Server for Profile {
    fn version(&self) -> u32 {
        self.version
    }

    fn is_cloudberry(&self) -> bool {
        Profile::is_cloudberry(self)
    }

    fn has_extension(&self, name: &str) -> bool {
        self.extension(name).is_some()
    }
}

impl Resolved {
    pub fn attribute(&self, attribute: Attribute) -> Option<String> {
        Some(match (self, attribute) {
            (
                Self::Schema(Schema { oid, .. }) | Self::Table(Relation { oid, .. }),
                Attribute::Oid,
            ) => oid.to_string(),
            (
                Self::Schema(Schema { name, .. })
                | Self::Table(Relation { name, .. })
                | Self::Column(name),
                Attribute::Name,
            )
            | (Self::Table(Relation { schema: name, .. }), Attribute::Schema) => {
                name.name().to_owned()
            }
            _ => return None,
        })
    }
}

fn check_kind(relation: &Relation, kinds: &[RelationKind]) -> Result<()> {
    if kinds.is_empty() || kinds.contains(&relation.kind) {
        return Ok(());
    }
    let (what, missing) = match relation.kind {
        RelationKind::Table => ("a table", Missing::Table),
        RelationKind::View => ("a view", Missing::View),
        RelationKind::MaterializedView => ("a materialized view", Missing::View),
    };
    let message = format!("`{}` is {what}, which this tool does not take", relation.name.name());
    Err(Error::new(Code::ObjectNotFound, message).with_missing(missing))
}
