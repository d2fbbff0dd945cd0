//! Reads a named group of parameters from libpq's connection service file.

use std::path::PathBuf;

use super::parameters::{ParameterError, Parameters, Variables};

/// Fills the gaps in `parameters` from the first file that defines the service.
pub(super) fn fill(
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
                |cause: &str| ParameterError(format!("{}:{number}: {cause}", path.display()));
            let (keyword, value) =
                line.split_once('=').ok_or_else(|| located("expected `keyword=value`"))?;
            parameters.fill(keyword.trim(), value.trim()).map_err(|error| located(&error.0))?;
        }
        return Ok(());
    }
    Err(ParameterError(format!(
        "the service `{service}` is not defined; add {heading} to ~/.pg_service.conf, or to the \
         file that PGSERVICEFILE names"
    )))
}
