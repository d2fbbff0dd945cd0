//! The workbench: whom it lets in, and its page in a real browser.

mod access;
mod browser;
