//! Fills the gaps in a connection's parameters from libpq's service file and variables.

use std::path::PathBuf;

use super::parameters::{KEYWORDS, ParameterError, Parameters, Variables};

/// The service file comes first.
pub(super) fn complete(
    parameters: &mut Parameters,
    variables: Variables,
) -> Result<(), ParameterError> {
    if let Some(name) = parameters.get("service").map(str::to_owned).or(variables("PGSERVICE")) {
        fill_from_service(parameters, &name, variables)?;
    }
    for (keyword, variable) in KEYWORDS {
        if let Some(value) = variable.and_then(variables) {
            parameters.fill(keyword, value)?;
        }
    }
    if variables("PGREQUIRESSL").is_some_and(|value| value.starts_with('1')) {
        parameters.fill("sslmode", "require")?;
    }
    Ok(())
}

/// The variable that is to blame for an error: the one without which `attempt` fares otherwise.
pub(super) fn culprit(
    error: &ParameterError,
    variables: Variables,
    attempt: impl Fn(Variables) -> Option<ParameterError>,
) -> Option<&'static str> {
    let mut set = KEYWORDS.iter().filter_map(|(_, variable)| *variable);
    set.find(|suspect| {
        let others = |name: &str| variables(name).filter(|_| name != *suspect);
        variables(suspect).is_some() && attempt(&others).as_ref() != Some(error)
    })
}

/// Fills the gaps in `parameters` from the first file that defines the service.
fn fill_from_service(
    parameters: &mut Parameters,
    service: &str,
    variables: Variables,
) -> Result<(), ParameterError> {
    let within = |folder, file| variables(folder).map(|folder| PathBuf::from(folder).join(file));
    let personal = variables("PGSERVICEFILE").map(PathBuf::from);
    let files = [
        personal.or_else(|| within("HOME", ".pg_service.conf")),
        within("PGSYSCONFDIR", "pg_service.conf"),
    ];
    let heading = format!("[{service}]");
    for path in files.into_iter().flatten() {
        let Ok(text) = std::fs::read_to_string(&path) else { continue };
        let mut lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
        if !lines.any(|(_, line)| line == heading) {
            continue;
        }
        let entries = lines
            .take_while(|(_, line)| !line.starts_with('['))
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        for (number, line) in entries {
            let located =
                |cause: &str| ParameterError::new(format!("{}:{number}: {cause}", path.display()));
            let (keyword, value) =
                line.split_once('=').ok_or_else(|| located("expected `keyword=value`"))?;
            parameters
                .fill(keyword.trim(), value.trim())
                .map_err(|error| located(&error.to_string()))?;
        }
        return Ok(());
    }
    Err(ParameterError::new(format!(
        "the service `{service}` is not defined; add {heading} to ~/.pg_service.conf, or to the \
         file that PGSERVICEFILE names"
    )))
}
