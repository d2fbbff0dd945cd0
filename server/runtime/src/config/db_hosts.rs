//! The hosts on which callers may name a database of their own.

use std::net::{IpAddr, SocketAddr};

use super::error::ConfigError;
use crate::connect::unbracketed;

/// The list of `--allow-db-hosts`. Names are compared as they are written, and never resolved.
#[derive(Clone, Debug, Default)]
pub struct DbHosts(Vec<Rule>);

#[derive(Clone, Debug)]
struct Rule {
    /// A host, or `*.` and a domain.
    host: String,
    port: Option<u16>,
}

impl DbHosts {
    pub(super) fn parse(entries: &[String]) -> Result<Self, ConfigError> {
        let entries = entries.iter().map(|entry| entry.trim()).filter(|entry| !entry.is_empty());
        // An entry is not repeated, since a URL given by mistake may hold a password.
        let rules = entries.map(Rule::parse).collect::<Option<_>>().ok_or_else(|| {
            ConfigError::new(
                "each entry of --allow-db-hosts (http.allow_db_hosts) must be `host`, `host:port` \
                 or `*.domain`",
            )
        })?;
        Ok(Self(rules))
    }

    /// Whether the operator named no host.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a rule covers this host and port.
    pub fn allows(&self, host: &str, port: u16) -> bool {
        let host = canonical(host);
        self.0.iter().any(|rule| {
            let covers = match rule.host.strip_prefix('*') {
                Some(domain) => host.ends_with(domain),
                None => host == rule.host,
            };
            covers && rule.port.is_none_or(|allowed| allowed == port)
        })
    }
}

impl Rule {
    fn parse(entry: &str) -> Option<Self> {
        if let Ok(address) = entry.parse::<SocketAddr>() {
            return Some(Self { host: address.ip().to_string(), port: Some(address.port()) });
        }
        let entry = canonical(entry);
        if entry.parse::<IpAddr>().is_ok() {
            return Some(Self { host: entry, port: None });
        }
        let (host, port) = match entry.split_once(':') {
            Some((host, port)) => (host, Some(port.parse().ok()?)),
            None => (entry.as_str(), None),
        };
        let name = host.strip_prefix("*.").unwrap_or(host);
        let is_name = name.contains(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
        is_name.then(|| Self { host: host.to_owned(), port })
    }
}

fn canonical(host: &str) -> String {
    let address = unbracketed(host).parse::<IpAddr>();
    address.map_or_else(|_| host.to_ascii_lowercase(), |address| address.to_string())
}

#[cfg(test)]
mod tests {
    use super::DbHosts;

    #[test]
    fn a_rule_covers_only_what_it_names() {
        for (rule, host, port, allowed) in [
            ("db.example", "DB.example", 1, true),
            ("db.example", "xdb.example", 1, false),
            ("db.example", "db.example.other", 1, false),
            (" db.example:6432 ", "db.example", 6432, true),
            ("db.example:6432", "db.example", 5432, false),
            ("*.db.example", "a.b.db.example", 1, true),
            ("*.db.example", "db.example", 1, false),
            ("*.db.example", "adb.example", 1, false),
            ("127.0.0.1", "localhost", 1, false),
            ("127.0.0.1:5432", "127.0.0.1", 5433, false),
            ("::1", "[0:0::1]", 1, true),
            ("[::1]:5432", "::1", 5432, true),
            ("", "", 1, false),
        ] {
            let hosts = DbHosts::parse(&[rule.to_owned()]).unwrap();
            assert_eq!(hosts.allows(host, port), allowed, "{rule} for {host}:{port}");
        }
    }

    #[test]
    fn what_is_not_a_host_is_refused() {
        for rule in ["*", "*.", "*.0.1", "10.0.0.0/8", "db:x", "postgresql://db", "/tmp", "a*.b"] {
            assert!(DbHosts::parse(&[rule.to_owned()]).is_err(), "{rule}");
        }
    }
}
