//! Locks a file against other processes, without waiting for ever for one that is suspended.

use std::fs::{File, TryLockError};
use std::io;
use std::time::{Duration, Instant};

const FIRST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(5);

/// Whether the lock was had in time.
pub(super) fn lock_within(file: &File, patience: Duration) -> io::Result<bool> {
    let (mut since, mut pause) = (None, FIRST_PAUSE);
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(true),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => {}
        }
        if since.get_or_insert_with(Instant::now).elapsed() >= patience {
            return Ok(false);
        }
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}
