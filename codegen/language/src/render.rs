//! The one environment in which `render` templates are both checked and run.

use std::sync::LazyLock;

use minijinja::value::ValueKind;
use minijinja::{Environment, UndefinedBehavior};

/// Enough for several dozen operations on each cell of a full result.
const FUEL: u64 = 2_000_000;

/// An environment that stops a runaway loop, and in which only an `if` may touch a missing name.
/// Nulls and booleans print as they do in a table.
pub static RENDER_ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_fuel(Some(FUEL));
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_debug(true);
    environment.set_formatter(|out, state, value| match value.kind() {
        ValueKind::None => Ok(out.write_str("NULL")?),
        ValueKind::Bool => Ok(write!(out, "{}", value.is_true())?),
        _ => minijinja::escape_formatter(out, state, value),
    });
    environment
});
