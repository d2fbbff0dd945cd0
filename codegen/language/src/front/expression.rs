//! Lowers the values under `with`, and the conditions of cases.

use minijinja::machinery::ast::{self, BinOpKind, CallArg, Stmt, UnaryOpKind};
use minijinja::machinery::{Span, parse, parse_expr};
use minijinja::syntax::SyntaxConfig;
use serde_json::Value;

use super::declared::Declared;
use super::jinja::{Found, bytes, check_size, syntax_mistake};
use super::report::{Report, join};
use super::template::{constant, leftmost};
use crate::model::{Expr, Type};
use crate::{Mistake, suggest};

const ALLOWED: &str = "use parameters, constants, `a if test else b`, `a or b`, `a | default(b)`, `is defined`, `not`, `and` and comparisons";
/// What stands for a value that was refused.
pub(super) const REFUSED: Expr = Expr::Field(String::new(), String::new());

/// The value at `path`, in which any text may be one `{{ … }}`.
pub(super) fn value(
    written: Value,
    path: &[&str],
    declared: &mut Declared,
    report: &mut Report<'_, '_>,
) -> Expr {
    let mut part = |step: &str, part| value(part, &join(path, step), declared, report);
    match written {
        Value::Array(items) => {
            Expr::List((0..).zip(items).map(|(at, item)| part(&format!("{at}"), item)).collect())
        }
        Value::Object(keys) => Expr::Object(
            keys.into_iter().map(|(key, item)| (key.clone(), part(&key, item))).collect(),
        ),
        Value::String(text) if text.contains("{{") || text.contains("{%") => {
            let lowered = whole(text.trim_end(), declared);
            placed(lowered, path, declared, report)
        }
        literal => Expr::Literal(literal),
    }
}

/// The condition at `path`, with or without its braces.
pub(super) fn condition(
    text: &str,
    path: &[&str],
    declared: &mut Declared,
    report: &mut Report<'_, '_>,
) -> Expr {
    let lowered = match text.starts_with("{{") {
        true => whole(text.trim_end(), declared),
        false => check_size(&format!("{{{{{text}}}}}")).and_then(|()| {
            lower(&parse_expr(text).map_err(|error| syntax_mistake(&error, text))?, declared)
        }),
    };
    placed(lowered, path, declared, report)
}

/// `None` if it uses a parameter whose mistake has been reported already.
type Lowered = Result<Option<Expr>, Found>;

fn placed(
    lowered: Lowered,
    path: &[&str],
    declared: &mut Declared,
    report: &mut Report<'_, '_>,
) -> Expr {
    let lowered = lowered.unwrap_or_else(|(at, mistake)| {
        report.mistakes.push(report.document.within(path, at, mistake));
        declared.all_used = true;
        None
    });
    lowered.unwrap_or(REFUSED)
}

fn whole(text: &str, declared: &mut Declared) -> Lowered {
    check_size(text)?;
    let parsed = parse(text, "with", SyntaxConfig::default());
    if let Stmt::Template(template) = parsed.map_err(|error| syntax_mistake(&error, text))?
        && let [Stmt::EmitExpr(emit)] = template.children.as_slice()
    {
        return lower(&emit.expr, declared);
    }
    let start = text.find("{{").or(text.find("{%")).unwrap_or_default();
    let message = "under `with`, `{{ … }}` is a whole value, never part of a string";
    let help = "pass the value as an argument of its own, such as an item of `filters` or `params`";
    Err((start..start + 2, Mistake::new("partial_value", message, help)))
}

fn lower(expr: &ast::Expr<'_>, declared: &mut Declared) -> Lowered {
    let mut lowering = Lowering { declared, met_refused: false };
    let lowered = lowering.expr(expr)?;
    Ok((!lowering.met_refused).then_some(lowered))
}

struct Lowering<'d> {
    declared: &'d mut Declared,
    met_refused: bool,
}

impl Lowering<'_> {
    fn expr(&mut self, expr: &ast::Expr<'_>) -> Result<Expr, Found> {
        let unsupported = || {
            let message = "this cannot be used to make an argument";
            (bytes(leftmost(expr)), Mistake::new("unsupported_template", message, ALLOWED))
        };
        Ok(match expr {
            ast::Expr::Const(_) if let Some(text) = constant(expr) => Expr::Literal(text.into()),
            ast::Expr::Const(word) => {
                let text = word.value.to_string().to_lowercase();
                Expr::Literal(serde_json::from_str(&text).unwrap_or_default())
            }
            ast::Expr::Var(var) => self.param(var.id, None, var.span())?,
            ast::Expr::GetAttr(get) if let ast::Expr::Var(var) = &get.expr => {
                self.param(var.id, Some(get.name), var.span())?
            }
            ast::Expr::List(list) => {
                Expr::List(list.items.iter().map(|item| self.expr(item)).collect::<Result<_, _>>()?)
            }
            ast::Expr::Map(map) => {
                let entry =
                    |(key, item)| Ok((constant(key).ok_or_else(unsupported)?, self.expr(item)?));
                Expr::Object(map.keys.iter().zip(&map.values).map(entry).collect::<Result<_, _>>()?)
            }
            ast::Expr::IfExpr(choice) => {
                let [test, then] = *self.pair(&choice.test_expr, &choice.true_expr)?;
                let otherwise = choice.false_expr.as_ref().map(|arm| self.expr(arm)).transpose()?;
                Expr::If(Box::new([test, then, otherwise.unwrap_or(Expr::Literal(Value::Null))]))
            }
            ast::Expr::UnaryOp(unary) => match (&unary.op, self.expr(&unary.expr)?) {
                (UnaryOpKind::Not, inner) => not(inner),
                (_, Expr::Literal(Value::Number(number))) => {
                    Expr::Literal(format!("-{number}").parse().map_err(|_| unsupported())?)
                }
                _ => return Err(unsupported()),
            },
            ast::Expr::BinOp(binary) => {
                let (left, right) = (&binary.left, &binary.right);
                match binary.op {
                    BinOpKind::ScOr => Expr::Or(self.pair(left, right)?),
                    BinOpKind::ScAnd => {
                        let [first, second] = *self.pair(left, right)?;
                        Expr::If(Box::new([first, second, Expr::Literal(Value::Null)]))
                    }
                    BinOpKind::Eq => self.equal(left, right)?,
                    BinOpKind::Ne => not(self.equal(left, right)?),
                    BinOpKind::Lt => Expr::Less(self.pair(left, right)?, false),
                    BinOpKind::Lte => Expr::Less(self.pair(left, right)?, true),
                    BinOpKind::Gt => Expr::Less(self.pair(right, left)?, false),
                    BinOpKind::Gte => Expr::Less(self.pair(right, left)?, true),
                    _ => return Err(unsupported()),
                }
            }
            ast::Expr::Filter(filter) => {
                match (filter.name, &filter.expr, filter.args.as_slice()) {
                    ("default", Some(given), [CallArg::Pos(other)]) => {
                        Expr::Default(self.pair(given, other)?)
                    }
                    _ => return Err(unsupported()),
                }
            }
            ast::Expr::Test(test) if ["defined", "undefined", "none"].contains(&test.name) => {
                let defined = Expr::Defined(Box::new(self.expr(&test.expr)?));
                if test.name == "defined" { defined } else { not(defined) }
            }
            _ => return Err(unsupported()),
        })
    }

    fn pair(&mut self, a: &ast::Expr<'_>, b: &ast::Expr<'_>) -> Result<Box<[Expr; 2]>, Found> {
        Ok(Box::new([self.expr(a)?, self.expr(b)?]))
    }

    fn equal(&mut self, left: &ast::Expr<'_>, right: &ast::Expr<'_>) -> Result<Expr, Found> {
        let pair = self.pair(left, right)?;
        if let [Expr::Param(name), Expr::Literal(Value::String(text))] = &*pair
            && let Some(Type::Enum { values }) = self.declared.get(name).map(|p| &p.rules.ty)
            && !values.contains(text)
        {
            let message = format!("`{text}` is not a value of `{name}`");
            let help = suggest(text, values.iter().map(String::as_str));
            return Err((bytes(right.span()), Mistake::new("unknown_value", message, help)));
        }
        Ok(Expr::Equal(pair))
    }

    fn param(&mut self, name: &str, field: Option<&str>, span: Span) -> Result<Expr, Found> {
        if let Some(mistake) = self.declared.use_value(name, field) {
            return Err((bytes(span), mistake));
        }
        self.met_refused |= self.declared.get(name).is_none();
        Ok(match field {
            Some(field) => Expr::Field(name.to_owned(), field.to_owned()),
            None => Expr::Param(name.to_owned()),
        })
    }
}

fn not(expr: Expr) -> Expr {
    Expr::If(Box::new([expr, Expr::Literal(false.into()), Expr::Literal(true.into())]))
}
