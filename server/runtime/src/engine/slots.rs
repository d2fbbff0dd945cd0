//! Turns a spec's template and a call's arguments into a statement.
//!
//! Invariant: an argument reaches the text only as a name that the catalog has, or as a gated
//! predicate. Every other argument is a bind.

use std::collections::HashMap;

use pgwright_language::model::{
    Arguments, Attribute, Facts, Param, Piece, RelationKind, Server, Slot, Spec, Template, Type,
};
use pgwright_postgres::sql::trusted;
use serde_json::Value;
use tokio_postgres::types::Type as SqlType;

use super::Call;
use super::binds::bind;
use crate::database::{Profile, Relation, Schema, ScopedDatabase};
use crate::sql::{Bind, Builder, Ident, Placeholder, Predicate, Statement};
use crate::{Error, Result};

/// What an argument that is more than a value turned out to be. A list has one for each item.
enum Resolved {
    Schema(Schema),
    Table(Relation),
    Column(Ident),
    Predicate(Predicate),
    Value(Bind),
}

/// A call's arguments, ready to fill the slots of its spec.
pub(super) struct Filling<'c> {
    spec: &'c Spec,
    arguments: &'c Arguments,
    database: &'c ScopedDatabase,
    profile: &'c Profile,
    resolved: HashMap<&'c str, Vec<Resolved>>,
}

impl<'c> Filling<'c> {
    /// Looks up each name and gates each predicate.
    pub async fn new(
        call: &'c Call,
        spec: &'c Spec,
        arguments: &'c Arguments,
        profile: &'c Profile,
    ) -> Result<Self> {
        let mut filling =
            Self { spec, arguments, database: call.database()?, profile, resolved: HashMap::new() };
        let needs_work = |ty: &Type| !ty.is_value() || *ty == Type::Embedding;
        let mut params: Vec<_> = spec
            .params
            .iter()
            .filter(|param| {
                needs_work(param.rules.item_type()) && arguments.contains_key(&param.name)
            })
            .collect();
        params.sort_by_key(|param| param.rules.item_type().lookup_order());
        for param in params {
            let resolved = Box::pin(filling.resolve(call, param)).await?;
            filling.resolved.insert(&param.name, resolved);
        }
        Ok(filling)
    }

    async fn resolve(&self, call: &Call, param: &Param) -> Result<Vec<Resolved>> {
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
                for name in texts {
                    let relation = self.database.relation(schema, name).await?;
                    check_kind(&relation, kinds)?;
                    resolved.push(Resolved::Table(relation));
                }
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
            Type::Embedding => {
                resolved.extend(call.embed(&texts).await?.into_iter().map(Resolved::Value))
            }
            _ => {
                for expression in texts {
                    resolved.push(Resolved::Predicate(call.predicate(expression)?));
                }
            }
        }
        Ok(resolved)
    }

    /// The statement of the branch that the arguments choose, or `None` if that branch is blank.
    /// `mark` is told the byte at which each piece of the template starts.
    pub fn statement(
        &self,
        template: &Template,
        mut mark: impl FnMut(usize),
    ) -> Result<Option<Statement>> {
        let mut writer =
            Writer { filling: self, sql: Builder::default(), placeholders: Vec::new() };
        for piece in template.expand(self) {
            mark(writer.sql.written().len());
            match piece {
                Piece::Text { text, .. } => _ = trusted::push(&mut writer.sql, text),
                Piece::Slot { slot, item, .. } => writer.slot(slot, item)?,
            }
        }
        Ok((!writer.sql.written().trim().is_empty()).then(|| writer.sql.finish()))
    }

    /// The items of a list, or a lone value as one item.
    fn items(&self, name: &str) -> &[Value] {
        match self.arguments.get(name) {
            Some(Value::Array(items)) => items,
            other => other.map(std::slice::from_ref).unwrap_or_default(),
        }
    }
}

impl Facts for Filling<'_> {
    fn given(&self, param: &str) -> bool {
        self.arguments.contains_key(param)
    }

    fn is(&self, param: &str, value: &str) -> bool {
        match self.arguments.get(param) {
            Some(Value::Bool(flag)) => value == if *flag { "true" } else { "false" },
            given => given.and_then(Value::as_str) == Some(value),
        }
    }

    fn length(&self, list: &str) -> usize {
        self.items(list).len()
    }

    fn server(&self) -> &dyn Server {
        self.profile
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

struct Writer<'w> {
    filling: &'w Filling<'w>,
    sql: Builder,
    /// A slot keeps its `$n`, so that PostgreSQL sees `GROUP BY f($1)` and `SELECT f($1)` as one.
    placeholders: Vec<(&'w Slot, Placeholder)>,
}

impl<'w> Writer<'w> {
    fn slot(&mut self, slot: &'w Slot, item: usize) -> Result<()> {
        let filling = self.filling;
        let unfilled = || Error::internal(format!("the template has no value for {slot:?}"));
        match slot {
            Slot::Param(name) | Slot::Item(name) => {
                let param = filling.spec.param(name).ok_or_else(unfilled)?;
                let in_loop = matches!(slot, Slot::Item(_));
                match filling.resolved.get(name.as_str()) {
                    Some(all) if in_loop => self.resolved(all.get(item).ok_or_else(unfilled)?),
                    Some(all) => all.iter().enumerate().for_each(|(index, resolved)| {
                        self.sql.text(if index == 0 { "" } else { ", " });
                        self.resolved(resolved);
                    }),
                    None if in_loop => {
                        _ = self.sql.bind(bind(
                            param.rules.item_type(),
                            filling.items(name).get(item).ok_or_else(unfilled)?,
                        ))
                    }
                    None => self.shared(slot, || {
                        filling
                            .arguments
                            .get(name)
                            .map_or_else(Bind::null, |value| bind(&param.rules.ty, value))
                    }),
                }
            }
            Slot::Field(name, field) => {
                let param = filling.spec.param(name).ok_or_else(unfilled)?;
                let ty = &param.rules.item_type().field(field).ok_or_else(unfilled)?.rules.ty;
                let in_loop = param.rules.is_list();
                let object = filling.items(name).get(if in_loop { item } else { 0 });
                let value = object.and_then(|object| object.get(field));
                let bind = || value.map_or_else(Bind::null, |value| bind(ty, value));
                if in_loop { _ = self.sql.bind(bind()) } else { self.shared(slot, bind) }
            }
            Slot::Attribute(name, attribute) => {
                let all = filling.resolved.get(name.as_str()).ok_or_else(unfilled)?;
                let texts: Vec<_> =
                    all.iter().filter_map(|resolved| resolved.attribute(*attribute)).collect();
                let is_list = filling.spec.param(name).is_some_and(|param| param.rules.is_list());
                self.shared(slot, || match (is_list, *attribute == Attribute::Oid) {
                    (true, true) => Bind::array(texts).cast(&SqlType::OID_ARRAY),
                    (true, false) => Bind::array(texts),
                    (false, true) => Bind::typed(texts.concat(), &SqlType::OID),
                    (false, false) => Bind::text(texts.concat()),
                });
            }
            Slot::AllowedSchema(expression) => {
                let policy = &filling.database.settings.policy;
                self.sql.text("(true");
                for (test, names) in [
                    (" = ANY (", policy.allowed.as_ref()),
                    (" <> ALL (", Some(&policy.denied).filter(|denied| !denied.is_empty())),
                ] {
                    if let Some(names) = names {
                        trusted::push(self.sql.text(" AND pg_catalog.lower(("), expression)
                            .text(")::text COLLATE \"default\")");
                        self.sql.text(test).bind(Bind::array(names)).text(")");
                    }
                }
                self.sql.text(")");
            }
            Slot::ExtensionSchema(name) => {
                _ = self.sql.ident(&filling.profile.extension(name).ok_or_else(unfilled)?.schema)
            }
        }
        Ok(())
    }

    fn resolved(&mut self, resolved: &Resolved) {
        match resolved {
            Resolved::Table(table) if !self.sql.written().ends_with('.') => {
                self.sql.qualified(&table.schema, &table.name)
            }
            Resolved::Table(Relation { name, .. })
            | Resolved::Schema(Schema { name, .. })
            | Resolved::Column(name) => self.sql.ident(name),
            Resolved::Predicate(predicate) => self.sql.predicate(predicate),
            Resolved::Value(bind) => self.sql.bind(bind.clone()),
        };
    }

    fn shared(&mut self, slot: &'w Slot, bind: impl FnOnce() -> Bind) {
        let known = self
            .placeholders
            .iter()
            .find(|(own, _)| *own == slot)
            .map(|(_, placeholder)| *placeholder);
        let placeholder = known.unwrap_or_else(|| self.sql.declare(bind()));
        self.placeholders.extend(known.is_none().then_some((slot, placeholder)));
        self.sql.placeholder(placeholder);
    }
}

impl Resolved {
    fn attribute(&self, attribute: Attribute) -> Option<String> {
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
    let (what, tool) = match relation.kind {
        RelationKind::Table => ("a table", "describe_table"),
        RelationKind::View => ("a view", "describe_view"),
        RelationKind::MaterializedView => ("a materialized view", "describe_view"),
    };
    let message = format!("`{}` is {what}, which this tool does not take", relation.name.name());
    Err(Error::new(crate::Code::ObjectNotFound, message).with_hint(format!("Try {tool}.")))
}
