//! What code generated from a spec stands on.

use std::sync::Arc;

pub use futures_util::future::BoxFuture;
use pgwright_language::arguments;
pub use pgwright_language::model::{Arguments, Spec};
use serde::Serialize;
pub use {serde, serde_json};

use crate::engine::Audience;
pub use crate::engine::{Call, Compiled, Hook};
pub use crate::result::{FromCell, FromRow, Output, Row, Table};
pub use crate::{Error, Result};

/// Reads the model that the build wrote.
pub fn parse(spec_json: &str) -> Spec {
    serde_json::from_str(spec_json).expect("the build wrote this JSON, and read it back")
}

/// A hook that hands each call to `hooks`.
pub fn hook<H: Send + Sync + 'static>(
    hooks: &Arc<H>,
    answer: for<'c> fn(&'c H, &'c Call) -> BoxFuture<'c, Result<Output>>,
) -> Hook {
    let hooks = Arc::clone(hooks);
    Arc::new(move |call| {
        let hooks = Arc::clone(&hooks);
        Box::pin(async move { answer(&hooks, call).await })
    })
}

/// Every row of each section of a spec, under the timeout and settings of `call`'s own spec.
pub async fn run<A: Serialize>(
    call: &Call,
    spec: &Spec,
    args: &A,
) -> Result<impl Iterator<Item = Table> + use<A>> {
    tables(call, spec, &checked(spec, args)?).await
}

/// The same for the call's own spec, whose arguments have been checked already.
pub async fn run_own(call: &Call, spec: &Spec) -> Result<impl Iterator<Item = Table> + use<>> {
    if call.spec().name != spec.name {
        return Err(Error::internal(format!(
            "`{}::rows` is for its own hook; use `run`",
            spec.name
        )));
    }
    tables(call, spec, call.arguments()).await
}

async fn tables(
    call: &Call,
    spec: &Spec,
    arguments: &Arguments,
) -> Result<impl Iterator<Item = Table> + use<>> {
    let (tables, _) = call.run_sections(spec, arguments, Audience::Hook).await?;
    Ok(tables.into_iter().map(Option::unwrap_or_default))
}

/// What a spec's SQL would show its caller.
pub async fn show(call: &Call, spec: &Spec, args: &impl Serialize) -> Result<Output> {
    call.run_spec(spec, &checked(spec, args)?, Audience::Caller).await
}

/// Types cannot hold a bound or a pattern, so arguments that a hook made pass the validator.
fn checked(spec: &Spec, args: &impl Serialize) -> Result<Arguments> {
    let serde_json::Value::Object(mut given) =
        serde_json::to_value(args).map_err(Error::internal)?
    else {
        return Err(Error::internal("typed arguments are not a struct"));
    };
    given.retain(|name, _| spec.param(name).is_none_or(|param| param.text_of.is_none()));
    let mut claims = Arguments::new();
    for param in spec.params.iter().filter(|param| param.from_claim.is_some()) {
        if let Some(value) = given.shift_remove(&param.name).filter(|value| !value.is_null()) {
            claims.insert(
                param.name.clone(),
                arguments::check_value(param, value).map_err(Error::invalid)?,
            );
        }
    }
    Ok(arguments::check(spec, given).map_err(Error::invalid)?.into_iter().chain(claims).collect())
}
