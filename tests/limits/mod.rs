//! Each limit that the docs state, tried at its value and just past it.

mod calls;
mod files;
mod paging;
mod results;
