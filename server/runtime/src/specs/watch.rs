//! Loads the specs again whenever their files change.
//!
//! It watches folders, never files: an editor that renames a new file into place would otherwise
//! leave the watch on the old one.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use pgwright_language::{Source, read_readable_sources};

use super::load::load_if_changed;
use crate::engine::Engine;

/// A save is several writes, so the files are read only once they have been still for this long.
const QUIET: Duration = Duration::from_millis(100);
/// Files that are never still are read anyway.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Follows the specs' files on a thread of its own, until the process ends. Needs a tokio runtime.
pub fn watch(engine: &Arc<Engine>) {
    if engine.settings.tools.is_empty() {
        return;
    }
    let engine = Arc::clone(engine);
    let follow = move || {
        if let Err(error) = follow(&engine) {
            tracing::warn!("edits to specs will need a restart, since watching failed: {error}");
        }
    };
    tokio::spawn(async {
        // The first call should not compete with this. An edit made meanwhile is still read.
        tokio::time::sleep(QUIET).await;
        std::thread::spawn(follow);
    });
}

fn follow(engine: &Engine) -> notify::Result<()> {
    let paths = &engine.settings.tools;
    let (changed, changes) = mpsc::channel();
    let (mut watcher, mut wanted) = (None, folders(paths, &[]));
    loop {
        // A folder may have been replaced, so the watches are set anew, and before the files are read.
        watcher.replace(start(paths, &wanted, changed.clone())?);
        let (sources, unread) = read_readable_sources(paths);
        // A link or a fragment may have led to a folder that was not watched while it was read.
        if std::mem::replace(&mut wanted, folders(paths, &sources)) != wanted {
            continue;
        }
        if let Err(mistakes) = load_if_changed(engine, &sources, unread) {
            tracing::error!("the specs have mistakes, so the last good ones stay:\n\n{mistakes}");
        }
        let _ = changes.recv();
        let since = Instant::now();
        while since.elapsed() < LONGEST_WAIT && changes.recv_timeout(QUIET).is_ok() {}
    }
}

fn start(
    paths: &[PathBuf],
    folders: &BTreeMap<PathBuf, RecursiveMode>,
    changed: Sender<()>,
) -> notify::Result<RecommendedWatcher> {
    let named: Vec<_> =
        paths.iter().filter_map(|path| Some(path.file_name()?.to_owned())).collect();
    let matters = move |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        // Kubernetes swaps a link called `..data` to change a whole folder at once.
        ["yaml", "yml", "sql", ""].iter().any(|known| extension == *known)
            || name.as_encoded_bytes().starts_with(b"..")
            || named.iter().any(|own| own == name)
    };
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        let is_change = |event: Event| {
            event.need_rescan() || !event.kind.is_access() && event.paths.iter().any(&matters)
        };
        if event.map_or(true, is_change) {
            let _ = changed.send(());
        }
    })?;
    for (folder, mode) in folders {
        match watcher.watch(folder, *mode) {
            Err(error) if folder.exists() => {
                tracing::warn!("edits in {} will need a restart: {error}", folder.display());
            }
            _ => {}
        }
    }
    Ok(watcher)
}

/// The folders that are named, whole, and those that hold a named path or the target of a link.
fn folders(paths: &[PathBuf], sources: &[Source]) -> BTreeMap<PathBuf, RecursiveMode> {
    let real = |path: &Path| fs::canonicalize(path).ok();
    let whole: Vec<_> =
        paths.iter().filter(|path| path.is_dir()).filter_map(|path| real(path)).collect();
    let files = paths.iter().chain(sources.iter().map(|source| &source.path));
    let holders = files
        .flat_map(|path| [std::path::absolute(path).ok(), real(path)])
        .filter_map(|path| real(path?.parent()?))
        .filter(|holder| !whole.iter().any(|folder| holder.starts_with(folder)))
        .map(|holder| (holder, RecursiveMode::NonRecursive));
    holders.chain(whole.iter().map(|folder| (folder.clone(), RecursiveMode::Recursive))).collect()
}
