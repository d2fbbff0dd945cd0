//! Tells a call apart from a volatile function of the same name, by the types of its arguments.
//!
//! Only PostgreSQL knows an expression's type, so it is given a probe: the statement with a new
//! parameter beside each argument. The probe is parsed and never run, and its parameters come back
//! with the arguments' types. An argument whose type stays unknown rules no function out.

use std::collections::HashMap;
use std::ops::Range;

use pg_query::protobuf::Token;
use tokio_postgres::types::{Oid, Type};

use super::policy::Permission;
use super::tokens::{self, Lexeme};
use super::tree::{self, MAX_SQL_CHARS, Node};
use super::walk::{self, analyse};
use pgwright_postgres::result::Table;
use pgwright_postgres::sql::checks::{Form, Invocation};
use pgwright_postgres::sql::{Statement, trusted};

/// Each level of nested calls is copied into the probe again.
const MAX_ADDED_BYTES: usize = 10 * MAX_SQL_CHARS;

/// The question about every call of one name in a statement.
pub struct Probe {
    /// To be described.
    pub statement: Statement,
    name: String,
    calls: Vec<(Option<String>, Vec<Argument>)>,
}

/// Where an argument's type comes from.
#[derive(Clone, Copy)]
enum Argument {
    /// A quoted literal or a null, which has no type until the function is chosen.
    Literal,
    /// That of the `$n` with this number.
    Parameter(usize),
    /// Any other value, which has yet to get a `$n`.
    Expression,
    Opaque,
}

/// A call in the tree.
struct Site {
    offset: usize,
    schema: Option<String>,
    arguments: Vec<Argument>,
}

impl Probe {
    /// `None` unless `statement` calls this `schema.name`, and has not been probed for it.
    pub fn new(statement: &Statement, refused: &str) -> Option<Self> {
        let mut calls = statement.checks.invocations.iter().filter(|call| call.form == Form::Call);
        let is_refused = |call: &&Invocation| {
            call.types.is_none() && refused.ends_with(&format!(".{}", call.name))
        };
        let name = calls.find(is_refused)?.name.clone();
        let sql = statement.text();
        if analyse(sql, Permission::Write).ok()?.parameters > statement.binds.len() {
            return None;
        }
        let mut sites = tree::with_statements(sql, |all| {
            let mut sites = Vec::new();
            all.iter().for_each(|node| find(node, &name, &mut sites));
            Ok(sites)
        })
        .ok()?;

        let mut probe = statement.clone().describe_only();
        *trusted::text_of(&mut probe) = with_parameters(sql, &mut sites, statement.binds.len())?;
        // Parsing calls no function, but it does check a literal against its type's domain.
        probe.checks.invocations.retain(|call| call.form != Form::Call);
        let calls = sites.into_iter().map(|site| (site.schema, site.arguments)).collect();
        Some(Self { statement: probe, name, calls })
    }

    /// Gives `statement` the types that the probe's description holds, for its guard to use.
    pub fn inform(self, statement: &mut Statement, described: &Table) {
        let types: Vec<Oid> = described.parameters.iter().map(|column| column.type_oid).collect();
        // The statement must be read as the probe was.
        for (bind, oid) in statement.binds.iter_mut().zip(&types) {
            *bind = bind.clone().declared_as(*oid);
        }
        let type_of = |argument: &Argument| match argument {
            Argument::Literal => Some(Type::UNKNOWN.oid()),
            Argument::Parameter(number) => types.get(number.checked_sub(1)?).copied(),
            Argument::Expression | Argument::Opaque => None,
        };
        let invocations = &mut statement.checks.invocations;
        invocations.retain(|call| call.form != Form::Call || call.name != self.name);
        invocations.extend(self.calls.into_iter().map(|(schema, arguments)| Invocation {
            types: Some(arguments.iter().map(type_of).collect()),
            ..Invocation::new(Form::Call, schema, self.name.clone(), arguments.len())
        }));
    }
}

fn find(node: &Node<'_>, name: &str, sites: &mut Vec<Site>) {
    if let [qualifiers @ .., last] = node.get("funcname").strings().as_slice()
        && *last == name
    {
        let written = node.get("args").items();
        let is_plain = node.get("funcformat").text() == Some("COERCE_EXPLICIT_CALL")
            && !["agg_order", "agg_distinct", "func_variadic"].iter().any(|key| node.has(key))
            && !written.iter().any(|argument| argument.has("NamedArgExpr"));
        sites.push(Site {
            offset: node.get("location").size(),
            schema: qualifiers.last().map(|schema| (*schema).to_owned()),
            arguments: if is_plain {
                written.iter().map(argument).collect()
            } else {
                vec![Argument::Opaque; walk::argument_count(node)]
            },
        });
    }
    let children = node.items().iter().chain(node.fields().iter().map(|(_, child)| child));
    children.for_each(|child| find(child, name, sites));
}

fn argument(node: &Node<'_>) -> Argument {
    let constant = node.get("A_Const");
    if constant.has("sval") || constant.has("isnull") {
        Argument::Literal
    } else if node.has("ParamRef") {
        Argument::Parameter(node.get("ParamRef").get("number").size())
    } else if node.has("CollateClause") {
        // It may hold a literal, which the probe would make text.
        Argument::Opaque
    } else {
        Argument::Expression
    }
}

/// The probe's text. Each expression gets a parameter after the first `taken`, and keeps its type.
fn with_parameters(sql: &str, sites: &mut [Site], taken: usize) -> Option<String> {
    let tokens = tokens::significant(sql).ok()?;
    // Equal text shares its parameter, or a call would no longer match its twin in `GROUP BY`.
    let mut numbers = HashMap::new();
    let (mut insertions, mut added) = (Vec::new(), 0);
    for site in sites {
        let call = tokens.get(tokens.partition_point(|token| token.span.start < site.offset)..)?;
        let spans = argument_spans(call.get(tokens::dotted_name(call).len()..)?);
        for (place, argument) in site.arguments.iter_mut().enumerate() {
            let Argument::Expression = argument else { continue };
            let span = spans.get(place)?;
            let (value, next) = (sql.get(span.clone())?, taken + numbers.len() + 1);
            let number = *numbers.entry(value).or_insert(next);
            *argument = Argument::Parameter(number);
            // `coalesce` gives the parameter its type, and arrays compare only if it is the same.
            let opening = format!(
                " CASE WHEN coalesce({value}, ${number}) IS NULL AND ARRAY[coalesce({value}, NULL)] \
                 OPERATOR(pg_catalog.=) ARRAY[${number}] THEN {value} ELSE "
            );
            added += opening.len();
            if added > MAX_ADDED_BYTES {
                return None;
            }
            insertions.extend([
                (span.start..span.start, opening),
                (span.end..span.end, " END ".to_owned()),
            ]);
        }
    }
    tokens::edited(sql, insertions)
}

/// The bytes of each item in the parentheses with which `tokens` start.
fn argument_spans(tokens: &[Lexeme]) -> Vec<Range<usize>> {
    let mut depth = 1;
    let inner: Vec<_> = tokens
        .iter()
        .skip(1)
        .map_while(|token| {
            match token.kind {
                Token::Ascii40 | Token::Ascii91 => depth += 1,
                Token::Ascii41 | Token::Ascii93 => depth -= 1,
                _ => {}
            }
            (depth > 0).then_some((token, depth == 1 && token.kind == Token::Ascii44))
        })
        .collect();
    let items = inner.split(|(_, separates)| *separates);
    items.filter_map(|item| Some(item.first()?.0.span.start..item.last()?.0.span.end)).collect()
}
