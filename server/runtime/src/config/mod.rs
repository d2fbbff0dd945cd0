//! Where the operator's settings come from, and what they resolve to.

mod approve;
mod claims;
mod db_hosts;
mod dotenv;
mod environment;
mod error;
mod expand;
mod export;
mod file;
mod http;
mod load;
mod overrides;
mod resolve;
mod session;
mod settings;
mod source;
mod variables;
mod words;
mod writes;

pub use approve::Approve;
pub use claims::{Claims, claim};
pub use db_hosts::DbHosts;
pub use environment::Environment;
pub use error::ConfigError;
pub use export::ExportSettings;
pub use file::file_schema;
pub use http::{HttpOptions, JwtOptions};
pub use overrides::Overrides;
pub use session::{RoleRule, SessionRules, SettingRule};
pub use settings::{
    AuditSettings, ConnectionSettings, Defaults, Limits, Permission, SchemaPolicy, Settings,
    SqlLogging,
};
pub use source::Source;
pub use variables::Family;

#[cfg(test)]
mod tests;
pub use writes::WriteLimits;
