//! Whether an expression can give each row another value.

use std::collections::BTreeSet;

use super::objects::{Function, Oid};
use super::snapshot::{Catalog, Fix};
use crate::changes::syntax::{self, Name};
use crate::tree::{self, Node};

/// How deep functions that call each other are followed.
const MAX_INLINED: usize = 4;

/// What PostgreSQL puts in the place of a call.
pub(crate) struct Body {
    /// The functions that it calls, each with its number of arguments.
    calls: Vec<(Name, usize)>,
}

impl Body {
    pub fn words(&self) -> BTreeSet<String> {
        let names = self.calls.iter().map(|(name, _)| name.clone());
        names.flat_map(|name| name.schema.into_iter().chain([name.name])).collect()
    }
}

/// The body of an SQL function, if it is one expression, which PostgreSQL inlines.
pub(crate) fn body_of(sql: &str) -> Option<Body> {
    let inlined = tree::with_statements(sql, |all| {
        let [only] = all else { return Ok(None) };
        let select = only.get("stmt").get("SelectStmt");
        let is_bare = |(key, _): &(&str, _)| ["targetList", "limitOption", "op"].contains(key);
        let is_expression = select.get("targetList").items().len() == 1
            && select.fields().iter().all(is_bare)
            && syntax::all(select, "SubLink").is_empty();
        Ok(is_expression.then(|| Body { calls: calls(select) }))
    });
    inlined.ok().flatten()
}

fn calls(expression: &Node<'_>) -> Vec<(Name, usize)> {
    let call = |call: &Node<'_>| {
        (Name::of_parts(&call.get("funcname").strings()), call.get("args").items().len())
    };
    syntax::all(expression, "FuncCall").into_iter().map(call).collect()
}

impl Catalog {
    /// The functions that a name with this many arguments may mean.
    pub fn overloads(&self, name: &Name, arguments: Option<usize>) -> Vec<&Function> {
        let schemas = self.schemas_for(name);
        let fits = |function: &&Function| {
            let most = function.most_arguments.unwrap_or(usize::MAX);
            function.name == name.name
                && schemas.contains(&function.schema.as_str())
                && arguments.is_none_or(|count| (function.fewest_arguments..=most).contains(&count))
        };
        self.functions.iter().filter(fits).collect()
    }

    /// The functions that an `ObjectWithArgs` may mean.
    pub fn functions_meant(&self, named: &Node<'_>) -> Vec<Oid> {
        let (name, given) = (Name::of_parts(&named.get("objname").strings()), named.get("objargs"));
        let types: Vec<_> = syntax::of_kind(given, "TypeName").map(|own| self.typed(own)).collect();
        let fits = |function: &&Function| {
            let mut pairs = types.iter().zip(&function.arguments);
            named.has("args_unspecified")
                || types.len() == function.arguments.len()
                    && pairs
                        .all(|(given, own)| given.as_ref().is_none_or(|given| given.oid == *own))
        };
        self.overloads(&name, None).into_iter().filter(fits).map(|own| own.oid).collect()
    }

    /// Whether an expression is volatile. The error is the function that leaves it in doubt.
    pub fn is_volatile(&self, expression: &Node<'_>) -> Result<bool, Name> {
        let is_volatile = self.any_volatile(&calls(expression), MAX_INLINED)?;
        let operations = syntax::all(expression, "A_Expr").into_iter();
        let mut operators = operations.map(|own| Name::of_parts(&own.get("name").strings()));
        let doubt = operators.find(|own| self.volatile_operators.contains(&own.name));
        doubt.filter(|_| !is_volatile).map_or(Ok(is_volatile), Err)
    }

    fn any_volatile(&self, calls: &[(Name, usize)], depth: usize) -> Result<bool, Name> {
        let verdicts = calls.iter().map(|(name, arguments)| {
            let overloads = self.overloads(name, Some(*arguments));
            let mut verdicts =
                overloads.iter().map(|function| self.is_volatile_call(function, depth));
            let first = verdicts.next().flatten();
            first.filter(|_| verdicts.all(|other| other == first)).ok_or_else(|| name.clone())
        });
        let verdicts: Vec<_> = verdicts.collect();
        if verdicts.contains(&Ok(true)) {
            return Ok(true);
        }
        verdicts.into_iter().find(Result::is_err).unwrap_or(Ok(false))
    }

    fn is_volatile_call(&self, function: &Function, depth: usize) -> Option<bool> {
        let is_aggregate = |(name, count): &(Name, usize)| {
            self.overloads(name, Some(*count)).iter().any(|function| function.is_aggregate)
        };
        let body = function.body.as_deref().filter(|_| function.is_volatile).and_then(body_of);
        let body = body.filter(|_| self.has(Fix::InlinedDefaults));
        match body.filter(|body| !body.calls.iter().any(is_aggregate)) {
            Some(body) => self.any_volatile(&body.calls, depth.checked_sub(1)?).ok(),
            None => Some(function.is_volatile),
        }
    }
}
