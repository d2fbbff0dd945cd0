//! Has a database check the names and the SQL that a spec writes out under `with`.

use std::sync::Arc;

use pgwright_language::model::{Action, Arguments, Param, Spec, Type};
use pgwright_language::{Analysed, Diagnostics, Library, arguments};

use super::refusals::mistake;
use crate::Result;
use crate::config::Permission;
use crate::database::Database;
use crate::engine::{Call, Engine};
use crate::sql::Bind;

/// Adds a mistake for the first such value of each case that the database does not know.
pub(super) async fn check(
    engine: &Arc<Engine>,
    found: &Analysed<'_>,
    database: &Arc<Database>,
    mistakes: &mut Diagnostics,
) -> Result<()> {
    let (spec, document) = (&found.spec, &found.places.document);
    let defaults =
        spec.params.iter().filter_map(|own| Some((own.name.clone(), own.default.clone()?)));
    let defaults = defaults.collect();
    for (index, case) in spec.cases.iter().enumerate() {
        let Action::Use(used) = &case.action else { continue };
        let Some(target) = engine.built_in.tool(&used.tool) else { continue };
        let trial = Spec { params: target.params.clone(), cases: Vec::new(), ..spec.clone() };
        let call = Call::trial(engine, trial, Arc::clone(database));
        let (mut fixed, mut known) = (Vec::new(), Arguments::new());
        for (key, value) in used.arguments(&defaults) {
            let Some(param) = target.params.iter().find(|param| param.is_called(&key)) else {
                continue;
            };
            fixed
                .extend(arguments::check_value(param, value).ok().map(|value| (param, key, value)));
        }
        fixed.sort_by_key(|(param, ..)| param.rules.item_type().lookup_order());
        let is_callers = |name: &str, known: &Arguments| {
            let is_passed = |param: &Param| used.with.iter().any(|(key, _)| param.is_called(key));
            !known.contains_key(name) && target.param(name).is_some_and(is_passed)
        };
        for (param, key, value) in fixed {
            let outcome = match param.rules.item_type() {
                ty if ty.is_value() || ty.owner().is_some_and(|of| is_callers(of, &known)) => {
                    continue;
                }
                Type::Statement { .. } => describe(&call, value.as_str().unwrap_or_default()).await,
                _ => {
                    known.insert(param.name.clone(), value);
                    call.look_up(&known).await
                }
            };
            if let Err(error) = outcome {
                let path = ["cases", &index.to_string(), "with", &key];
                let path = if document.has(&path) { &path[..] } else { &path[2..] };
                mistakes.push(document.at(path, mistake(error)?));
                break;
            }
        }
    }
    Ok(())
}

async fn describe(call: &Call, sql: &str) -> Result<()> {
    let gated = call.gate_unbound(sql, true, Permission::Ddl)?;
    let nulls = vec![Bind::null(); gated.parameters()];
    call.fetch(gated.bind(nulls)?.into_statement().describe_only()).await.map(drop)
}
