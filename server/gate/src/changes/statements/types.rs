//! Types, domains and functions, on which later statements depend.

use std::collections::BTreeMap;

use super::drop;
use crate::changes::catalog::{Function, Oid, Relation, Type, Typed, body_of};
use crate::changes::locks::Lock;
use crate::changes::plan::Work;
use crate::changes::planner::{Lost, Planner, has_value};
use crate::changes::syntax::{self, Name, of_kind, word};
use crate::tree::Node;

/// Says that a `TypeName` names nothing that the planner knows.
pub(super) fn unknown(planner: &mut Planner<'_>, written: &Node<'_>) {
    let name = Name::of_parts(&written.get("names").strings());
    planner.cannot_judge(format_args!("the type {name}, or the column's own, is not known here"));
}

pub(super) fn create(planner: &mut Planner<'_>, name: &Node<'_>, made: Type) {
    let (name, oid) = (Name::of_parts(&name.strings()), planner.catalog.new_oid());
    let schema = planner.catalog.home_of(&name);
    planner.catalog.types.insert(oid, Type { schema, name: name.name, ..made });
}

/// The name under which a domain's constraint is kept, if it is one that values must pass.
fn constraint_name(constraint: &Node<'_>, domain: &str) -> Option<String> {
    match word(constraint, "contype") {
        "CONSTR_NOTNULL" => Some(String::new()),
        "CONSTR_CHECK" if constraint.has("conname") => Some(word(constraint, "conname").to_owned()),
        "CONSTR_CHECK" => Some(format!("{domain}_check")),
        _ => None,
    }
}

pub(super) fn create_domain(planner: &mut Planner<'_>, statement: &Node<'_>) {
    let (name, constraints) =
        (statement.get("domainname"), of_kind(statement.get("constraints"), "Constraint"));
    let default = constraints.clone().find(|own| word(own, "contype") == "CONSTR_DEFAULT");
    let own_name = Name::of_parts(&name.strings()).name;
    let domain = Type {
        base: Some(planner.catalog.typed(statement.get("typeName")).unwrap_or_default()),
        constraints: constraints.filter_map(|own| constraint_name(own, &own_name)).collect(),
        has_default: default.is_some(),
        has_volatile_default: default
            .is_some_and(|own| planner.catalog.is_volatile(own) != Ok(false)),
        ..Type::default()
    };
    create(planner, name, domain);
}

/// The tables with a column of a type, or of a domain over it, each with those columns' stored names.
fn users(planner: &Planner<'_>, used: Oid) -> Vec<(Oid, Vec<Option<String>>)> {
    let is_of_it = |typed: &Typed| {
        let mut bases =
            planner.catalog.domains(typed).filter_map(|(_, domain)| domain.base.as_ref());
        typed.oid == used || bases.any(|base| base.oid == used)
    };
    let columns = |table: &Relation| -> Vec<_> {
        let found = table.columns.iter().filter(|column| is_of_it(&column.typed));
        found.map(|column| column.stored.clone().map(|(_, name, _)| name)).collect()
    };
    let tables = planner.catalog.relations.iter().filter(|(_, table)| table.has_storage());
    tables.map(|(oid, table)| (*oid, columns(table))).filter(|(_, own)| !own.is_empty()).collect()
}

/// Records that the values of a composite type lose a field, wherever they are stored.
pub(super) fn lose_values_of(
    planner: &mut Planner<'_>,
    composite: Oid,
    lost: &mut BTreeMap<Oid, Lost>,
) {
    let name = planner.relation(composite).map(|own| Name::of_parts(&[&own.schema, &own.name]));
    let Some(used) = name.and_then(|name| planner.catalog.find_type(&name)) else { return };
    for (table, columns) in users(planner, used) {
        if !planner.is_hidden(table) {
            planner.note(format!(
                "The values of this type in {} lose that field.",
                planner.name_of(table)
            ));
        }
        planner.touch_of(composite).into_iter().for_each(|touch| touch.loses_data = true);
        columns.iter().flatten().for_each(|name| drop::lose_values(lost, table, has_value(name)));
    }
}

pub(super) fn alter_domain(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let name = Name::of_parts(&statement.get("typeName").strings());
    let oid = planner.catalog.find_type(&name).or_else(|| planner.lacks(&name, false))?;
    let (definition, is_volatile) =
        (statement.get("def"), planner.catalog.is_volatile(statement.get("def")));
    let domain = planner.catalog.types.get_mut(&oid)?;
    let scans = match word(statement, "subtype") {
        "C" => {
            domain.constraints.extend(constraint_name(definition.get("Constraint"), &name.name));
            !definition.get("Constraint").has("skip_validation")
        }
        "O" if !domain.constraints.contains(&String::new()) => {
            domain.constraints.push(String::new());
            true
        }
        "N" | "X" => {
            domain.constraints.retain(|own| own != word(statement, "name"));
            false
        }
        "T" => {
            domain.has_default = statement.has("def");
            domain.has_volatile_default = is_volatile != Ok(false);
            false
        }
        subtype => subtype == "V",
    };
    for (table, _) in users(planner, oid).into_iter().filter(|_| scans) {
        planner.touch(table, Lock::Share, Work::Scan);
    }
    Some(())
}

pub(super) fn create_function(planner: &mut Planner<'_>, statement: &Node<'_>) {
    let (name, options) =
        (Name::of_parts(&statement.get("funcname").strings()), statement.get("options"));
    let text = |name| syntax::option(options, name).and_then(Node::string);
    let is_output =
        |own: &&Node<'_>| ["FUNC_PARAM_OUT", "FUNC_PARAM_TABLE"].contains(&word(own, "mode"));
    let inputs =
        of_kind(statement.get("parameters"), "FunctionParameter").filter(|own| !is_output(own));
    let source =
        syntax::option(options, "as").map(syntax::object_parts).and_then(|mut parts| parts.pop());
    let returned = planner.text.split_once(pg_query::protobuf::Token::Return);
    let returned = returned.filter(|_| statement.get("sql_body").has("ReturnStmt"));
    let body = source.filter(|_| text("language") == Some("sql")).map(str::to_owned);
    let body = body.or(returned.map(|(_, expression)| format!("SELECT {expression}")));
    let is_inlinable =
        !syntax::is_on(options, "security") && syntax::option(options, "set").is_none();
    let function = Function {
        oid: planner.catalog.new_oid(),
        schema: planner.catalog.home_of(&name),
        name: name.name,
        arguments: inputs
            .clone()
            .map(|own| planner.catalog.typed(own.get("argType")).unwrap_or_default().oid)
            .collect(),
        fewest_arguments: inputs.clone().filter(|own| !own.has("defexpr")).count(),
        most_arguments: inputs
            .clone()
            .all(|own| word(own, "mode") != "FUNC_PARAM_VARIADIC")
            .then(|| inputs.count()),
        is_volatile: text("volatility").is_none_or(|volatility| volatility == "volatile"),
        is_aggregate: false,
        body: body.filter(|_| is_inlinable),
    };
    planner
        .wants
        .words
        .extend(function.body.as_deref().and_then(body_of).iter().flat_map(|own| own.words()));
    let is_replaced = |own: &Function| {
        (&own.schema, &own.name, &own.arguments)
            == (&function.schema, &function.name, &function.arguments)
    };
    planner.catalog.functions.retain(|own| !is_replaced(own));
    planner.catalog.functions.push(function);
}

pub(super) fn alter_function(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let volatility = syntax::option(statement.get("actions"), "volatility")?.string()?;
    let altered = planner.catalog.functions_meant(statement.get("func"));
    let functions = planner.catalog.functions.iter_mut().filter(|own| altered.contains(&own.oid));
    functions.for_each(|own| own.is_volatile = volatility == "volatile");
    Some(())
}
