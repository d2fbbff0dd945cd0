//! Arguments that lead to one branch, so that it can be prepared.
//!
//! A value matters only for its type. A name must exist, so it comes from a default or an example
//! where there is one, and is otherwise a guess that the checks must allow for.

use pgwright_language::model::{Arguments, Facts, Param, Rules, Spec, Type};
use pgwright_language::{Branch, arguments};
use serde_json::{Value, json};

use crate::database::ScopedDatabase;
use crate::{Error, Result};

/// The arguments of a trial call.
#[derive(Default)]
pub(super) struct Samples {
    pub arguments: Arguments,
    /// The name parameters that nothing in the spec gives a value.
    pub guessed: Vec<String>,
}

/// The spec as it is tried: a guessed table is of any kind.
pub(super) fn for_trial(spec: &Spec) -> Spec {
    let mut spec = spec.clone();
    for param in &mut spec.params {
        if let Type::Table { kinds, .. } = param.rules.item_type_mut() {
            kinds.clear();
        }
    }
    spec
}

impl Samples {
    /// Fails with the parameter whose name the catalog lacks.
    pub async fn new<'s>(
        spec: &'s Spec,
        branch: &Branch<'_>,
        database: &ScopedDatabase,
    ) -> Result<Self, (&'s str, Error)> {
        let mut samples = Self::default();
        let mut params: Vec<_> = spec.params.iter().filter(|p| branch.given(&p.name)).collect();
        params.sort_by_key(|param| param.rules.item_type().lookup_order());
        for param in params {
            let item = match param.rules.item_type() {
                ty if ty.is_name() => {
                    let name = samples.name(spec, param, database).await;
                    name.map_err(|error| (param.name.as_str(), error))?.into()
                }
                Type::Statement { .. } => {
                    let known = known_name(spec, param);
                    samples.guessed.extend(known.is_none().then(|| param.name.clone()));
                    known.unwrap_or_else(|| "SELECT".to_owned()).into()
                }
                Type::Boolean => branch.is(&param.name, "true").into(),
                Type::Enum { values } => {
                    json!(
                        values
                            .iter()
                            .find(|value| branch.is(&param.name, value))
                            .or(values.first())
                    )
                }
                _ => value(&param.rules),
            };
            let is_list = param.rules.is_list();
            let count = branch.length(&param.name).max(1);
            let value = if is_list { vec![item; count].into() } else { item };
            samples.arguments.insert(param.name.clone(), value);
        }
        Ok(samples)
    }

    async fn name(
        &mut self,
        spec: &Spec,
        param: &Param,
        database: &ScopedDatabase,
    ) -> Result<String> {
        let owner = param.rules.item_type().owner();
        let owner_guessed =
            owner.is_some_and(|owner| self.guessed.iter().any(|name| name == owner));
        let mut known = known_name(spec, param);
        let name = match param.rules.item_type() {
            Type::Schema => match &known {
                Some(name) => database.schema(name).await.map(|_| name.clone())?,
                None => "pg_catalog".to_owned(),
            },
            Type::Table { .. } => {
                let schema = owner.filter(|_| !owner_guessed).and_then(|owner| self.text(owner));
                let table = match &known {
                    Some(name) => database.relation(schema, name).await?,
                    None => database.relation(Some("pg_catalog"), "pg_class").await?,
                };
                if let Some(given) = owner.and_then(|owner| self.arguments.get_mut(owner)) {
                    *given = table.schema.name().into();
                    self.guessed.retain(|name| known.is_none() || Some(name.as_str()) != owner);
                }
                format!("{}.{}", table.schema, table.name)
            }
            _ => {
                let of = owner.unwrap_or_default();
                let table = database.relation(None, self.text(of).unwrap_or(of)).await?;
                let columns = database.columns(&table).await?;
                known = known.filter(|_| !owner_guessed);
                let first = columns.first().map(|column| column.name.name());
                let name = known.as_deref().or(first).unwrap_or_default();
                table.column(&columns, name)?.name.name().to_owned()
            }
        };
        self.guessed.extend(known.is_none().then(|| param.name.clone()));
        Ok(name)
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.arguments.get(name)?.as_str()
    }
}

/// The name in the first example that gives all the names it can, or else the default.
fn known_name(spec: &Spec, param: &Param) -> Option<String> {
    let is_name = |key: &&String| spec.param(key).is_some_and(|p| p.rules.item_type().is_name());
    let sound = spec.examples.iter().filter(|example| example.error.is_none());
    let fullest = sound.rev().max_by_key(|example| example.args.keys().filter(is_name).count());
    let given =
        fullest.and_then(|example| example.args.get(&param.name)).or(param.default.as_ref());
    let checked = arguments::check_value(param, given?.clone()).ok()?;
    checked.get(0).unwrap_or(&checked).as_str().map(str::to_owned)
}

fn value(rules: &Rules) -> Value {
    match rules.item_type() {
        Type::Integer | Type::Number => json!(1),
        Type::Date | Type::Timestamp => json!("2000-01-01"),
        Type::Boolean => json!(true),
        Type::Json => json!({}),
        Type::Object { fields } => {
            let sample = |field: &Param| match field.rules.ty {
                Type::List { .. } => json!([value(&field.rules)]),
                _ => value(&field.rules),
            };
            fields.iter().map(|field| (field.name.clone(), sample(field))).collect()
        }
        Type::Predicate => json!("true"),
        _ => json!("text"),
    }
}
