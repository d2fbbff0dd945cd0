//! Turns the pieces of a spec's template into a statement.
//!
//! Invariant: an argument reaches the text only as a name that the catalog has, or as SQL that has
//! passed the gate. Every other argument is a bind.

use pgwright_language::model::{Attribute, Piece, Slot, Type};
use pgwright_postgres::sql::trusted;
use tokio_postgres::types::Type as SqlType;

use super::binds::bind;
use super::filling::{Filling, Resolved};
use super::results::Results;
use crate::database::{Relation, Schema};
use crate::sql::{Bind, Builder, Placeholder, Statement};
use crate::{Error, Result};

/// The statement, or `None` if it is blank. `mark` is told the byte at which each piece starts.
pub(super) fn statement(
    pieces: &[Piece<'_>],
    filling: &Filling<'_>,
    results: &Results<'_>,
    mut mark: impl FnMut(usize),
) -> Result<Option<Statement>> {
    let mut writer = Writer { filling, results, sql: Builder::default(), placeholders: Vec::new() };
    for piece in pieces {
        mark(writer.sql.written().len());
        match piece {
            Piece::Text { text, .. } => _ = trusted::push(&mut writer.sql, text),
            Piece::Slot { slot, item, .. } => writer.slot(slot, *item)?,
        }
    }
    Ok((!writer.sql.written().trim().is_empty()).then(|| writer.sql.finish()))
}

struct Writer<'w> {
    filling: &'w Filling<'w>,
    results: &'w Results<'w>,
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
                    _ if matches!(param.rules.ty, Type::Statement { .. }) => {
                        _ = self.sql.predicate(&filling.subquery(name)?);
                    }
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
            Slot::Result(title, column) => {
                let bind = self.results.bind(title, column)?;
                self.shared(slot, || bind);
            }
            Slot::AllowedSchema(expression) => {
                trusted::push(
                    &mut self.sql,
                    &filling.database.settings.policy.allows_in_sql(expression),
                );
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
