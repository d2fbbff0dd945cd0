//! Where the operator's settings come from, and what they resolve to.

mod approve;
mod claims;
mod connecting;
mod db_hosts;
mod dotenv;
mod environment;
mod error;
mod expand;
mod export;
mod family;
mod file;
mod gathering;
mod http;
mod load;
mod overrides;
mod resolve;
mod rules;
mod session;
mod settings;
mod source;
mod target;
mod variables;
mod words;
mod writes;

pub use approve::Approve;
pub use claims::{Claims, claim};
pub use db_hosts::DbHosts;
pub use environment::Environment;
pub use error::ConfigError;
pub use export::ExportSettings;
pub use family::Family;
pub use file::file_schema;
pub use http::{HttpOptions, JwtOptions};
pub use overrides::Overrides;
pub use session::{RoleRule, SessionRules, SettingRule};
pub use settings::{
    AuditSettings, ConnectionSettings, Defaults, Limits, Permission, Policy, Settings, SqlLogging,
};
pub use source::Source;

#[cfg(test)]
mod tests;
pub use writes::WriteLimits;
