//! Appends to a log that several processes share, and rotates it when it is full.
//!
//! A writer locks the file, and moves it away if it is full. A file is moved only once it is full,
//! so its size alone tells a writer when to look at the path again.
//!
//! A process can be suspended while it has the lock. The others then append without it, which the
//! system does atomically, and leave the moving until the lock is free again.

use std::fs::{DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::Duration;

use super::archive;
use super::flock::lock_within;
use crate::lock;

pub(super) struct LogFile {
    path: PathBuf,
    max_bytes: u64,
    patience: Duration,
    state: Mutex<State>,
}

struct State {
    file: File,
    /// Whether the last write got the lock. If not, the next does not wait for it.
    had_lock: bool,
    archivers: Vec<JoinHandle<()>>,
}

impl LogFile {
    /// `patience` is how long a writer waits for the lock before it does without.
    pub fn open(path: PathBuf, max_bytes: u64, patience: Duration) -> io::Result<Self> {
        let state = State { file: open_log(&path)?, had_lock: true, archivers: Vec::new() };
        Ok(Self { path, max_bytes, patience, state: Mutex::new(state) })
    }

    pub fn append(&self, line: &[u8]) -> io::Result<()> {
        let mut state = self.state();
        loop {
            let patience = if state.had_lock { self.patience } else { Duration::ZERO };
            state.had_lock = lock_within(&state.file, patience)?;
            let outcome = self.append_or_rotate(&mut state, line);
            state.file.unlock()?;
            if outcome? {
                return Ok(());
            }
            state.file = open_log(&self.path)?;
        }
    }

    /// Returns whether the line was written. If not, the path now leads to another file.
    fn append_or_rotate(&self, state: &mut State, line: &[u8]) -> io::Result<bool> {
        let open = state.file.metadata()?;
        let has_moved = || !self.path.metadata().is_ok_and(|at_path| at_path.ino() == open.ino());
        let is_full = open.len() >= self.max_bytes;
        if (is_full || open.nlink() == 0) && has_moved() {
            return Ok(false);
        }
        // A path such as /dev/stderr is a link to a file that is someone else's to rotate.
        if is_full && state.had_lock && !self.path.is_symlink() {
            state.archivers.retain(|archiver| !archiver.is_finished());
            state.archivers.push(archive::start(&self.path)?);
            return Ok(false);
        }
        state.file.write_all(line)?;
        // Without the lock, the file may have been archived meanwhile. Twice is better than never.
        Ok(state.had_lock || !has_moved())
    }

    pub fn finish_archiving(&self) {
        let archivers = std::mem::take(&mut self.state().archivers);
        for archiver in archivers {
            // A panic there has been printed, and leaves its file for the next rotation.
            let _ = archiver.join();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

impl Drop for LogFile {
    fn drop(&mut self) {
        self.finish_archiving();
    }
}

fn open_log(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    }
    let file = OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
    let metadata = path.symlink_metadata();
    if metadata.is_ok_and(|metadata| metadata.is_file() && metadata.mode() & 0o077 != 0) {
        file.set_permissions(Permissions::from_mode(0o600))?;
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::io::Read;

    use super::*;

    /// The name and text of each file, checking that it is private.
    fn contents(folder: &Path) -> Vec<(String, String)> {
        let mut files = Vec::new();
        for entry in folder.read_dir().unwrap().map(Result::unwrap) {
            assert_eq!(entry.metadata().unwrap().mode() & 0o777, 0o600);
            let name = entry.file_name().into_string().unwrap();
            let (mut file, mut text) = (File::open(entry.path()).unwrap(), String::new());
            match name.ends_with(".gz") {
                true => flate2::read::GzDecoder::new(file).read_to_string(&mut text).unwrap(),
                false => file.read_to_string(&mut text).unwrap(),
            };
            files.push((name, text));
        }
        files.sort();
        files
    }

    #[test]
    fn writers_that_share_a_log_lose_no_line_to_rotation() {
        let folder = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for writer in 0..4 {
                let log =
                    LogFile::open(folder.path().join("audit.log"), 3_000, Duration::MAX).unwrap();
                scope.spawn(move || {
                    for line in 0..500 {
                        log.append(format!("{writer}-{line:04}\n").as_bytes()).unwrap();
                    }
                });
            }
        });
        let files = contents(folder.path());
        let lines: Vec<_> = files.iter().flat_map(|(_, text)| text.lines()).collect();
        assert_eq!(files.len(), 5);
        assert_eq!((lines.len(), BTreeSet::from_iter(&lines).len()), (2_000, 2_000));
    }

    #[test]
    fn keeps_the_five_newest_archives() {
        let folder = tempfile::tempdir().unwrap();
        let log = LogFile::open(folder.path().join("a"), 1, Duration::MAX).unwrap();
        (1..=8).for_each(|line| log.append(line.to_string().as_bytes()).unwrap());
        drop(log);
        let files: Vec<_> =
            contents(folder.path()).iter().map(|(a, b)| format!("{a}={b}")).collect();
        assert_eq!(files, ["a=8", "a.1.gz=7", "a.2.gz=6", "a.3.gz=5", "a.4.gz=4", "a.5.gz=3"]);
    }

    #[test]
    fn a_log_that_another_keeps_locked_is_written_now_and_rotated_later() {
        let folder = tempfile::tempdir().unwrap();
        let log = LogFile::open(folder.path().join("a"), 1, Duration::from_millis(1)).unwrap();
        let suspended = File::open(folder.path().join("a")).unwrap();
        suspended.lock().unwrap();
        [b"1", b"2"].iter().for_each(|line| log.append(*line).unwrap());
        suspended.unlock().unwrap();
        log.append(b"3").unwrap();
        drop(log);
        let files = [("a", "3"), ("a.1.gz", "12")].map(|(name, text)| (name.into(), text.into()));
        assert_eq!(contents(folder.path()), files);
    }

    #[test]
    fn a_deleted_log_is_made_again() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state/audit.log");
        let log = LogFile::open(path.clone(), 100, Duration::MAX).unwrap();
        std::fs::remove_dir_all(folder.path().join("state")).unwrap();
        log.append(b"kept\n").unwrap();
        assert_eq!(std::fs::read_to_string(path).unwrap(), "kept\n");
    }
}
