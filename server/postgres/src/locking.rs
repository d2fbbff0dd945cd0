//! How pgwright takes a mutex.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks state that is whole after every statement, so that a panic elsewhere cannot spoil it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
