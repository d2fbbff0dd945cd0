//! Results that leave as files and as pictures.

mod charts;
mod command;
mod exporting;
mod files;
mod formats;
mod read_back;
mod rules;
