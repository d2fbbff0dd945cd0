//! Lowers the test of an `{% if %}`, which may learn no more of an argument than its branch.

use minijinja::Value;
use minijinja::machinery::ast::{BinOp, BinOpKind, Expr, UnaryOpKind};
use minijinja::value::ValueKind;

use super::template::{Lowering, call, leftmost};
use crate::model::{Access, Comparison, Condition, Type};
use crate::suggest;

const ALLOWED: &str = "test `p` (was it given?), a boolean, `p == \"value\"` or `p in […]` on an enum, `server.version >= 160000` or `has_extension(\"name\")`; compare other values in SQL";

impl Lowering<'_, '_> {
    /// A refused test is taken to prove every parameter given, so that its branch is not blamed too.
    pub fn condition(&mut self, expr: &Expr<'_>) -> Condition {
        self.test(expr).unwrap_or_else(|| {
            Condition::All(
                self.declared.names().map(|name| Condition::Given(name.into())).collect(),
            )
        })
    }

    fn test(&mut self, expr: &Expr<'_>) -> Option<Condition> {
        match expr {
            Expr::Var(var) if !self.is_item(var.id) => {
                let param = self.param(var.id, var.span())?;
                return Some(match param.rules.ty {
                    Type::Boolean => Condition::Is(param.name, true.to_string()),
                    _ => Condition::Given(param.name),
                });
            }
            Expr::UnaryOp(unary) if matches!(unary.op, UnaryOpKind::Not) => {
                return Some(not(self.test(&unary.expr)?));
            }
            Expr::BinOp(binary) => return self.binary(binary),
            Expr::Test(test) => {
                if let (Expr::Var(var), "defined" | "undefined" | "none") = (&test.expr, test.name)
                    && !self.is_item(var.id)
                {
                    let given = Condition::Given(self.param(var.id, var.span())?.name);
                    return Some(if test.name == "defined" { given } else { not(given) });
                }
            }
            _ => {}
        }
        match (attribute(expr), call(expr)) {
            (Some(("server", "cloudberry")), _) => Some(Condition::Cloudberry),
            (Some(("loop", "first")), _) if self.each.is_some() => Some(Condition::LoopFirst),
            (Some(("loop", "last")), _) if self.each.is_some() => Some(Condition::LoopLast),
            (Some((title, column)), _) if self.declared.is_cell(title, column) => {
                if self.spec.access == Access::Write {
                    let message = "a write's statements are all chosen before the first one runs";
                    let help = format!("test `{{{{ {title}.{column} }}}}` in a WHERE clause");
                    self.unsupported(leftmost(expr), message, &help);
                    return None;
                }
                self.cell(title, column, leftmost(expr))?;
                Some(Condition::Given(format!("{title}.{column}")))
            }
            (_, Some(("has_extension", name))) => Some(Condition::HasExtension(name)),
            _ => self.refuse(expr),
        }
    }

    fn binary(&mut self, binary: &BinOp<'_>) -> Option<Condition> {
        let (left, right) = (&binary.left, &binary.right);
        if attribute(left) == Some(("server", "version")) {
            return self.version(binary);
        }
        match (binary.op, right) {
            (BinOpKind::ScAnd, _) => Some(Condition::All(self.chain(binary))),
            (BinOpKind::ScOr, _) => Some(Condition::Any(self.chain(binary))),
            (BinOpKind::Eq | BinOpKind::Ne, _) => {
                let swapped = matches!(left, Expr::Const(_));
                let equal =
                    if swapped { self.equals(right, left) } else { self.equals(left, right) }?;
                Some(if matches!(binary.op, BinOpKind::Eq) { equal } else { not(equal) })
            }
            (BinOpKind::In, Expr::List(list)) => self.one_of(left, &list.items),
            (BinOpKind::In, Expr::Tuple(tuple)) => self.one_of(left, &tuple.items),
            _ => self.refuse(left),
        }
    }

    /// The operands of `a and b and c`, gathered without recursion, since a chain may be long.
    fn chain(&mut self, mut binary: &BinOp<'_>) -> Vec<Condition> {
        let mut operands = vec![&binary.right];
        while let Expr::BinOp(inner) = &binary.left
            && std::mem::discriminant(&inner.op) == std::mem::discriminant(&binary.op)
        {
            binary = inner;
            operands.push(&binary.right);
        }
        operands.push(&binary.left);
        operands.into_iter().rev().map(|operand| self.condition(operand)).collect()
    }

    fn one_of(&mut self, subject: &Expr<'_>, values: &[Expr<'_>]) -> Option<Condition> {
        let each: Vec<_> = values.iter().map(|value| self.equals(subject, value)).collect();
        each.into_iter().collect::<Option<_>>().map(Condition::Any)
    }

    fn equals(&mut self, subject: &Expr<'_>, other: &Expr<'_>) -> Option<Condition> {
        let var = match subject {
            Expr::Var(var) if !self.is_item(var.id) => var,
            _ => return self.refuse(subject),
        };
        let param = self.param(var.id, var.span())?;
        let (value, quoted): (Value, _) = match other {
            Expr::Const(constant) => (constant.value.clone(), true),
            Expr::Var(word) => (word.id.into(), false),
            _ => return self.refuse(other),
        };
        let (name, text) = (param.name, value.to_string());
        let (message, help) = match &param.rules.ty {
            _ if value.is_none() => return Some(not(Condition::Given(name))),
            Type::Boolean if value.kind() == ValueKind::Bool => {
                return Some(Condition::Is(name, value.is_true().to_string()));
            }
            Type::Boolean => {
                (format!("`{name}` is a boolean"), format!("write `{{% if {name} %}}`"))
            }
            Type::Enum { .. } if !quoted => {
                (format!("`{text}` needs quotes to be a value"), format!("write `\"{text}\"`"))
            }
            Type::Enum { values } if values.contains(&text) => {
                return Some(Condition::Is(name, text));
            }
            Type::Enum { values } => (
                format!("`{text}` is not a value of `{name}`"),
                suggest(&text, values.iter().map(String::as_str)),
            ),
            _ => {
                let message = format!("a template cannot see the value of `{name}`");
                let help = "make it an `enum`, or compare it in SQL with `CASE`".to_owned();
                self.patch(var.span(), "unsupported_template", message, help);
                return Some(Condition::Given(name));
            }
        };
        self.patch(other.span(), "unknown_value", message, help);
        Some(Condition::Given(name))
    }

    fn version(&mut self, binary: &BinOp<'_>) -> Option<Condition> {
        let number = match &binary.right {
            Expr::Const(constant) => u32::try_from(constant.value.clone()).ok(),
            _ => None,
        };
        match (binary.op, number.filter(|number| (10_000..10_000_000).contains(number))) {
            (BinOpKind::Gte, Some(n)) => Some(Condition::Version(Comparison::AtLeast, n)),
            (BinOpKind::Gt, Some(n)) => Some(Condition::Version(Comparison::AtLeast, n + 1)),
            (BinOpKind::Lt, Some(n)) => Some(Condition::Version(Comparison::Below, n)),
            (BinOpKind::Lte, Some(n)) => Some(Condition::Version(Comparison::Below, n + 1)),
            _ => self.refuse(&binary.right),
        }
    }

    fn refuse(&mut self, expr: &Expr<'_>) -> Option<Condition> {
        self.unsupported(leftmost(expr), "this test cannot be used in SQL", ALLOWED);
        None
    }
}

impl Condition {
    /// The parameters that must have values when the condition `holds`, or when it does not.
    pub(super) fn proves_given(&self, holds: bool) -> Vec<&str> {
        match (self, holds) {
            (Self::Given(name) | Self::Is(name, _), true) => vec![name],
            (Self::Not(inner), _) => inner.proves_given(!holds),
            (Self::All(each), true) | (Self::Any(each), false) => {
                each.iter().flat_map(|inner| inner.proves_given(holds)).collect()
            }
            (Self::All(each), false) | (Self::Any(each), true) => each
                .iter()
                .map(|inner| inner.proves_given(holds))
                .reduce(|a, b| a.into_iter().filter(|name| b.contains(name)).collect())
                .unwrap_or_default(),
            _ => Vec::new(),
        }
    }
}

fn not(condition: Condition) -> Condition {
    Condition::Not(Box::new(condition))
}

/// The two words of `a.b`.
fn attribute<'e>(expr: &Expr<'e>) -> Option<(&'e str, &'e str)> {
    let Expr::GetAttr(get) = expr else { return None };
    let Expr::Var(var) = &get.expr else { return None };
    Some((var.id, get.name))
}
