//! Loads the specs of `--tools` into an engine.
//!
//! Invariant: the engine takes all of the specs or none, so a broken edit leaves the last good ones.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::Ordering;

use pgwright_language::{Analysed, Diagnostic, Diagnostics, Mistake, Origin, Source, suggest};

use super::lint;
use crate::engine::{Engine, Entry, STANDING_TOOLSETS};

/// Start-up parses fewer branches than `spec check` does, though still every arm.
const PARSED_BRANCHES: usize = 4;

/// Reads, checks and serves the specs that the settings name.
pub fn load(engine: &Engine) -> Result<(), Diagnostics> {
    if engine.settings.tools.is_empty() {
        return Ok(());
    }
    let (sources, unread) = pgwright_language::read_readable_sources(&engine.settings.tools);
    load_if_changed(engine, &sources, unread)
}

pub(super) fn load_if_changed(
    engine: &Engine,
    sources: &[Source],
    mut mistakes: Diagnostics,
) -> Result<(), Diagnostics> {
    let mut hasher = DefaultHasher::new();
    (sources, mistakes.to_string()).hash(&mut hasher);
    if engine.loading.last_read.swap(hasher.finish(), Ordering::Relaxed) == hasher.finish() {
        return Ok(());
    }
    let (mut specs, mut toolsets, mut clashes) = (Vec::new(), Vec::new(), Vec::new());
    mistakes.extend(lint::analyse(
        sources,
        Origin::Loaded,
        Some(&engine.built_in),
        PARSED_BRANCHES,
        |found| {
            toolsets.extend_from_slice(&found.spec.toolsets);
            clashes.extend(check_names(engine, &found));
            specs.push(found.spec);
        },
    ));
    mistakes.extend(clashes);
    let whole = |code, message, help| {
        let first = engine.settings.tools.first().map_or("".as_ref(), |path| path.as_path());
        Diagnostic::in_file(first, Mistake::new(code, message, help))
    };
    let mut mistakes = mistakes.or(Diagnostics::default())?;
    for unknown in engine.loading.own_toolsets.iter().filter(|name| !toolsets.contains(name)) {
        let message = format!("there is no toolset `{unknown}`, built in or in these specs");
        let known = toolsets.iter().map(String::as_str).chain(STANDING_TOOLSETS);
        mistakes.push(whole("unknown_toolset", message, suggest(unknown, known)));
    }
    let mut entries = Entry::all_loaded(mistakes.or(specs)?);
    entries.retain(|entry| engine.loading.serves(entry.spec()));
    for spec in entries.iter().map(|entry| entry.spec()) {
        let is_known = |name: &String| engine.databases().iter().any(|known| known.name() == name);
        if let Some(name) = spec.connection.as_ref().filter(|name| !is_known(name)) {
            tracing::warn!(
                "`{}` needs the connection `{name}`, which is not configured",
                spec.name
            );
        }
    }
    engine.load(entries).map_err(|error| {
        whole(error.code.name(), error.message.clone(), error.hint.clone().unwrap_or_default())
            .into()
    })
}

/// The mistake of a spec whose name or URI a built-in of the chosen toolsets already has.
pub fn check_names(engine: &Engine, found: &Analysed<'_>) -> Option<Diagnostic> {
    let Analysed { spec, places } = found;
    let same_uri =
        |uri| engine.built_in.entries().any(|other| other.spec().uri.as_ref() == Some(uri));
    let (key, word) = match &spec.uri {
        _ if !engine.loading.serves(spec) || spec.internal => return None,
        _ if engine.built_in.get(&spec.name).is_some() => ("name", &spec.name),
        Some(uri) if same_uri(uri) => ("uri", uri),
        _ => return None,
    };
    let message = format!("the {key} `{word}` is already that of a built-in");
    let help = "rename it, or leave the built-in out with --toolset";
    Some(places.document.at(&[key], Mistake::new("duplicate_name", message, help)))
}
