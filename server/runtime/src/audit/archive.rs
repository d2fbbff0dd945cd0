//! Compresses full logs into `NAME.1.gz` to `NAME.5.gz`, away from the path of a call.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::flock::lock_within;

const ARCHIVES_KEPT: usize = 5;
/// How long to wait for another archiver, which may be suspended. The next rotation catches up.
const PATIENCE: Duration = Duration::from_secs(5);
const FULL_MARK: &str = "full-";

/// Moves the full log aside, and compresses it on a thread of its own.
pub(super) fn start(log: &Path) -> io::Result<JoinHandle<()>> {
    let stamp = jiff::Timestamp::now().as_nanosecond();
    fs::rename(log, log.with_added_extension(format!("{FULL_MARK}{stamp}")))?;
    let log = std::path::absolute(log)?;
    thread::Builder::new().name("audit-archive".to_owned()).spawn(move || {
        if let Err(error) = compress_all(&log) {
            tracing::warn!("cannot compress the full audit log beside {}: {error}", log.display());
        }
    })
}

/// Also takes up any file that a process left behind when it was killed.
fn compress_all(log: &Path) -> io::Result<()> {
    let Some(folder) = log.parent() else { return Ok(()) };
    // One archiver at a time renumbers the files; the lock ends when this is dropped.
    let lock = File::open(folder)?;
    if !lock_within(&lock, PATIENCE)? {
        return Err(io::Error::other("another process keeps the folder locked"));
    }

    let prefix = log.with_added_extension(FULL_MARK).into_os_string();
    let mut full: Vec<_> = fs::read_dir(folder)?
        .filter_map(|entry| Some(entry.ok()?.path()))
        .filter(|path| path.as_os_str().as_encoded_bytes().starts_with(prefix.as_encoded_bytes()))
        .collect();
    full.sort();
    let numbered = |number: usize| log.with_added_extension(format!("{number}.gz"));
    for path in full {
        let partial = log.with_added_extension("partial");
        let output = OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o600)
            .open(&partial)?;
        let mut encoder = GzEncoder::new(output, Compression::fast());
        io::copy(&mut File::open(&path)?, &mut encoder)?;
        encoder.finish()?.sync_all()?;
        for number in (1..ARCHIVES_KEPT).rev().filter(|number| numbered(*number).exists()) {
            fs::rename(numbered(number), numbered(number + 1))?;
        }
        fs::rename(partial, numbered(1))?;
        fs::remove_file(path)?;
    }
    Ok(())
}
