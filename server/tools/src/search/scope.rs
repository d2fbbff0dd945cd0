//! Which rows a call may see: its structured filters and its `where`.

use pgwright_language::arguments::MAX_LIST_ITEMS;
use serde_json::Value;

use super::compose::{Part, emit};
use super::request::{Filter, Operator};
use super::source::Source;
use pgwright_runtime::sql::{Bind, Builder, Ident, Predicate};
use pgwright_runtime::{Error, Result};

/// Follows a value, to test that it is not blank. Some collations allow no pattern.
pub(super) const HAS_TEXT: &str = r#"::text COLLATE "C" ~ '\S'"#;

/// The conditions of a call. As a [`Part`], each is written after an `AND`.
#[derive(Clone, Default)]
pub(super) struct Scope<'r> {
    conditions: Vec<Condition>,
    predicate: Option<&'r Predicate>,
}

#[derive(Clone)]
struct Condition {
    column: Ident,
    operator: &'static str,
    operand: Option<Bind>,
    /// `ANY` or `ALL`, for a list.
    quantifier: Option<&'static str>,
    /// Where the operator is, if the search path might not find it.
    schema: Option<Ident>,
}

impl<'r> Scope<'r> {
    pub fn new(
        source: &Source,
        filters: &[Filter],
        predicate: Option<&'r Predicate>,
    ) -> Result<Self> {
        let conditions = filters.iter().map(|filter| Condition::new(source, filter));
        Ok(Self { conditions: conditions.collect::<Result<_>>()?, predicate })
    }

    /// The rows of this scope in which the column has a value.
    #[must_use]
    pub fn with_value_in(&self, column: &Ident) -> Self {
        self.with(column, "IS NOT NULL")
    }

    /// The rows of this scope in which the column is not blank.
    #[must_use]
    pub fn with_text_in(&self, column: &Ident) -> Self {
        self.with(column, HAS_TEXT)
    }

    fn with(&self, column: &Ident, test: &'static str) -> Self {
        let mut scope = self.clone();
        scope.conditions.push(Condition {
            column: column.clone(),
            operator: test,
            operand: None,
            quantifier: None,
            schema: None,
        });
        scope
    }

    pub fn is_everything(&self) -> bool {
        self.conditions.is_empty() && self.predicate.is_none()
    }
}

impl Part for Scope<'_> {
    fn write_to(&self, sql: &mut Builder) {
        for Condition { column, operator, operand, quantifier, schema } in &self.conditions {
            match schema {
                Some(schema) => {
                    emit!(sql, " AND ", column, " OPERATOR(", schema, ".", operator, ")")
                }
                None => emit!(sql, " AND ", column, " ", operator),
            }
            match quantifier {
                Some(quantifier) => emit!(sql, " ", quantifier, " (", operand, ")"),
                None => emit!(sql, operand.as_ref().map(|operand| (" ", operand))),
            }
        }
        if let Some(predicate) = self.predicate {
            sql.text(" AND ").predicate(predicate);
        }
    }
}

impl Condition {
    fn new(source: &Source, filter: &Filter) -> Result<Self> {
        let column = source.column(&filter.column)?;
        let wrong =
            |need: &str| Error::invalid(format!("the filter on `{}` {need}", filter.column));
        let (operator, quantifier) = match filter.operator {
            Operator::Eq => ("=", None),
            Operator::Ne => ("<>", None),
            Operator::Lt => ("<", None),
            Operator::Lte => ("<=", None),
            Operator::Gt => (">", None),
            Operator::Gte => (">=", None),
            Operator::In => ("=", Some("ANY")),
            Operator::NotIn => ("<>", Some("ALL")),
            Operator::Like => ("~~", None),
            Operator::Ilike => ("~~*", None),
            Operator::IsNull => ("IS NULL", None),
            Operator::IsNotNull => ("IS NOT NULL", None),
        };
        let operand = match (filter.operator, &filter.value) {
            (Operator::IsNull | Operator::IsNotNull, None | Some(Value::Bool(true))) => None,
            (Operator::IsNull | Operator::IsNotNull, Some(value)) if value == "" => None,
            (Operator::IsNull | Operator::IsNotNull, _) => {
                return Err(wrong("tests for null, so takes no value"));
            }
            (_, Some(Value::Array(items))) if items.len() > MAX_LIST_ITEMS => {
                return Err(wrong(&format!("may list at most {MAX_LIST_ITEMS} values")));
            }
            (Operator::In | Operator::NotIn, Some(Value::Array(items)))
                if !items.is_empty() && !items.contains(&Value::Null) =>
            {
                Some(Bind::from_json_list(items))
            }
            (Operator::In | Operator::NotIn, _) => {
                return Err(wrong("needs a list of at least one value, and no null"));
            }
            (_, None) => {
                return Err(wrong(
                    "needs a value; to compare with null, use is_null or is_not_null",
                ));
            }
            (_, Some(Value::Array(_)))
                if column.category != 'A' && !column.type_name.starts_with("json") =>
            {
                return Err(wrong("has a list, which needs the operator `in` or `not_in`"));
            }
            (_, Some(value)) => Some(column.bind(value)),
        };
        // Unseen, citext's operators give way to those of text, which heed case.
        let schema =
            (column.type_name == "citext" && operand.is_some()).then(|| column.type_schema.clone());
        Ok(Self { column: column.name.clone(), operator, operand, quantifier, schema })
    }
}
