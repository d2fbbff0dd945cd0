//! Lowers what stands between `{{` and `}}` in a SQL template.

use minijinja::machinery::Span;
use minijinja::machinery::ast::Expr;

use super::declared::unguarded;
use super::template::{Lowering, Soundness, call, constant, leftmost};
use crate::model::{Attribute, Node, Param, Slot, Type};
use crate::suggest;

impl Lowering<'_, '_> {
    /// What `{{ … }}` becomes.
    pub fn output(&mut self, expr: &Expr<'_>) -> Node {
        let offset = self.bytes(leftmost(expr)).start;
        if let Some(text) = constant(expr) {
            return Node::Text { text, offset };
        }
        if let Expr::IfExpr(choice) = expr {
            let arms = [Some(&choice.true_expr), choice.false_expr.as_ref()];
            let lower = |this: &mut Self, arm: Option<&Expr<'_>>| {
                arm.map(|expr| this.output(expr)).into_iter().collect()
            };
            return self.branch(&choice.test_expr, arms, lower);
        }
        match self.slot(expr) {
            Some(slot) => Node::Slot { slot, offset },
            None => {
                self.soundness = self.soundness.min(Soundness::Patched);
                // A name parses wherever a value or a name does.
                Node::Text { text: " _ ".to_owned(), offset }
            }
        }
    }

    fn slot(&mut self, expr: &Expr<'_>) -> Option<Slot> {
        let (message, help) = match expr {
            Expr::Var(var) => {
                return match &self.each {
                    Some((variable, list)) if variable == var.id => Some(Slot::Item(list.clone())),
                    _ => Some(Slot::Param(self.present(var.id, var.span())?.name)),
                };
            }
            Expr::GetAttr(get) => match &get.expr {
                Expr::Var(var) if self.is_item(var.id) => {
                    let list = self.each.as_ref().and_then(|(_, list)| self.declared.get(list))?;
                    return self.field(list.clone(), var.id, get.name, var.span());
                }
                Expr::Var(var) if self.declared.is_cell(var.id, get.name) => {
                    self.cell(var.id, get.name, var.span())?;
                    return Some(Slot::Result(var.id.to_owned(), get.name.to_owned()));
                }
                Expr::Var(var) if var.id != "loop" => {
                    return self.attribute(var.id, get.name, var.span());
                }
                _ => ("this has no parts that SQL can use", "take the value apart in SQL"),
            },
            Expr::Call(_) => match call(expr) {
                Some(("allowed_schema", sql)) => return Some(Slot::AllowedSchema(sql)),
                Some(("extension_schema", name)) if self.installed.contains(&name) => {
                    return Some(Slot::ExtensionSchema(name));
                }
                Some(("extension_schema", _)) => (
                    "the spec does not require this extension",
                    "add it to `requires`, or test `has_extension` first",
                ),
                _ => (
                    "this function cannot be used in SQL",
                    "there are `allowed_schema(\"…\")` and `extension_schema(\"…\")`",
                ),
            },
            Expr::Filter(_) => (
                "a filter cannot be used in SQL, since a template never sees a value",
                "use a SQL function, as in `lower({{ p }})` or `id = ANY({{ list }})`; `default:` gives a default",
            ),
            _ => (
                "only a parameter can stand between `{{` and `}}`",
                "compute in SQL, as in `{{ a }} + 1`; write an array as `ARRAY[[1, 2]]`",
            ),
        };
        self.unsupported(leftmost(expr), message, help);
        None
    }

    fn attribute(&mut self, name: &str, part: &str, span: Span) -> Option<Slot> {
        let param = self.present(name, span)?;
        // Of a list of names, an attribute is an array.
        let attribute = match (param.rules.item_type(), part) {
            (Type::Schema | Type::Table { .. }, "oid") => Attribute::Oid,
            (Type::Table { .. }, "schema") => Attribute::Schema,
            (ty, "name") if ty.is_name() => Attribute::Name,
            (Type::Object { .. } | Type::Json, _) => return self.field(param, name, part, span),
            (ty, _) => {
                let help = match ty {
                    Type::Table { .. } => "a table has `oid`, `name` and `schema`".to_owned(),
                    Type::Schema => "a schema has `oid` and `name`".to_owned(),
                    Type::Column { .. } => "a column has `name`".to_owned(),

                    _ => format!("write `{{{{ {name} }}}}`, and take it apart in SQL"),
                };
                self.patch(span, "unknown_attribute", format!("`{name}` has no `{part}`"), help);
                return None;
            }
        };
        Some(Slot::Attribute(param.name, attribute))
    }

    /// A field of the object, or of the item of a list, that the template calls `name`.
    fn field(&mut self, param: Param, name: &str, field: &str, span: Span) -> Option<Slot> {
        let help = match param.rules.item_type() {
            ty if ty.field(field).is_some() => {
                return Some(Slot::Field(param.name, field.to_owned()));
            }
            Type::Object { fields } if !fields.is_empty() => {
                suggest(field, fields.iter().map(|field| field.name.as_str()))
            }
            _ => format!(
                "declare `fields` on an `object`, or write `{{{{ {name} }}}} ->> '{field}'`"
            ),
        };
        self.patch(span, "unknown_attribute", format!("`{name}` has no `{field}`"), help);
        None
    }

    /// A parameter whose value is needed here.
    fn present(&mut self, name: &str, span: Span) -> Option<Param> {
        let param = self.param(name, span)?;
        let is_proved =
            |given: &String| *given == param.name || param.text_of.as_ref() == Some(given);
        if param.optional && !self.given.iter().any(is_proved) {
            self.found.push((self.bytes(span), unguarded(name)));
        }
        Some(param)
    }
}
