//! Running pgwright: its config file, its audit log, and the commands that set it up.

mod audit;
mod commands;
mod config;
mod grants;
mod init;
mod slips;

use crate::support::*;

/// A home whose default config has one connection, `shop`, with these further lines.
fn home_with(url: &str, lines: &str) -> Home {
    let home = Home::new();
    let config = format!("connections:\n- name: shop\n  dsn: {url}\n{lines}");
    home.write(".config/pgwright/config.yaml", config);
    home
}

/// The URL of a socket in this folder, where no server listens.
fn dead_url(home: &Home) -> String {
    format!("postgresql:///gone?user=nobody&host={}", home.root().display())
}
