//! Which scopes a spec asks of its caller.

use std::collections::BTreeSet;
use std::fmt::Display;

use pgwright_language::model::Spec;

use super::caller::Caller;
use crate::config::Settings;
use crate::{Code, Error, Result};

/// Every scope that a caller needs for a spec: its own, its pinned connection's, and its toolsets'.
pub(super) fn of_spec<'s>(
    settings: &'s Settings,
    spec: &'s Spec,
    caller: &Caller,
) -> BTreeSet<&'s str> {
    let pinned =
        settings.connections.iter().find(|found| spec.connection.as_ref() == Some(&found.name));
    let own = spec.scopes.iter().chain(pinned.into_iter().flat_map(|found| &found.scopes));
    own.chain(of_toolsets(settings, spec, caller)).map(String::as_str).collect()
}

/// Fails unless the caller has all of the scopes. The error carries them, for HTTP's challenge.
pub(super) fn require<'s>(
    caller: &Caller,
    scopes: impl IntoIterator<Item = &'s str> + Clone,
    what: impl Display,
) -> Result<()> {
    let Some(lacking) = scopes.clone().into_iter().find(|scope| !caller.has_scope(scope)) else {
        return Ok(());
    };
    let hint = match caller.is_remote {
        true => "Sign in again, and ask for that scope.".to_owned(),
        false => format!("The operator can give it with --claim scope={lacking}."),
    };
    let mut error = Error::new(Code::NotAuthorized, format!("{what} needs the scope `{lacking}`"));
    error.needed_scopes = scopes.into_iter().map(str::to_owned).collect();
    Err(error.with_hint(hint))
}

/// Each toolset that the operator named is a way to its specs, and one way is enough. A spec that
/// is served through no such way, as under `all`, needs the scopes of every toolset that it is in.
fn of_toolsets<'s>(settings: &'s Settings, spec: &Spec, caller: &Caller) -> Vec<&'s String> {
    let Some(rules) = settings.http.toolset_scopes.as_ref().filter(|_| caller.is_remote) else {
        return Vec::new();
    };
    let scopes = |toolset: &str| rules.get(toolset).into_iter().flatten();
    let own = or_default(&spec.toolsets);
    let mut ways = or_default(&settings.toolsets);
    ways.retain(|toolset| own.contains(toolset));
    let lacks = |toolset: &&str| scopes(toolset).filter(|scope| !caller.has_scope(scope)).count();
    let asked = ways.into_iter().min_by_key(lacks).map_or(own, |nearest| vec![nearest]);
    asked.into_iter().chain(["all"]).flat_map(scopes).collect()
}

fn or_default(toolsets: &[String]) -> Vec<&str> {
    toolsets.iter().map(String::as_str).chain(toolsets.is_empty().then_some("default")).collect()
}
