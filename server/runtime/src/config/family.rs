//! Finds the sets of variables that each describe one connection.

use std::fmt;

use super::environment::{Environment, Origin};
use super::variables::{PREFIXES, PRIMARY, Part, URL, describes_connection};
use crate::connect::Parameters;

/// Without one of these, variables name no database.
const LOCATORS: [Part; 4] = [Part::Host, Part::Port, Part::User, Part::Database];
/// Those of MySQL, SQL Server, Oracle and MongoDB.
const FOREIGN_PORTS: [&str; 4] = ["3306", "1433", "1521", "27017"];
/// What the name of a driver for PostgreSQL holds.
const DRIVER_SIGNS: [&str; 6] = ["pg", "postg", "psql", "psycopg", "timescale", "cockroach"];

/// Variables that together describe one connection.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Family {
    pub(super) prefix: &'static str,
    /// The variable that holds its URL, unless it has one for each part.
    pub(super) url: Option<String>,
    pub(super) origin: Origin,
}

impl Family {
    /// The family of the first primary variable that is exported, with that variable.
    pub(super) fn primary(environment: &Environment) -> Option<(Self, &'static str)> {
        let name = PRIMARY.into_iter().find(|name| environment.in_process(name).is_some())?;
        let prefix = PREFIXES.into_iter().find(|prefix| name.starts_with(prefix))?;
        let url = (name == URL).then(|| name.to_owned());
        Some((Self { prefix, url, origin: Origin::Process }, name))
    }

    /// The families that `origin` holds, in the order in which they win. Containers export stray
    /// parts such as `POSTGRES_PORT`, so there a family needs a URL or a host.
    pub(super) fn all(environment: &Environment, origin: Origin) -> Vec<Self> {
        let mut ranked = Vec::new();
        for (index, prefix) in PREFIXES.into_iter().enumerate() {
            let is_set = |name: &String| environment.mentions(origin, name);
            let has = |part: Part| part.names(prefix).any(|name| is_set(&name));
            for url in Part::Url.names(prefix).filter(is_set) {
                let rank = if url == URL { 0 } else { 2 };
                ranked.push((rank, Self { prefix, url: Some(url), origin }));
            }
            let rank = match (has(Part::Host), origin) {
                (true, _) if index < 2 && !has(Part::Url) => 1,
                (true, _) => 3,
                // A URL that cannot be used would have said where the other parts belong.
                (false, Origin::Dotenv) if LOCATORS.into_iter().any(has) && !has(Part::Url) => 4,
                (false, _) => continue,
            };
            ranked.push((rank, Self { prefix, url: None, origin }));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, family)| family).collect()
    }

    /// Whether it stands in `.env`.
    pub fn is_in_dotenv(&self) -> bool {
        self.origin == Origin::Dotenv
    }

    /// Whether `other` supplies the parts that this one lacks.
    pub(super) fn fills_from(&self, other: &Self) -> bool {
        self.prefix == other.prefix && self.url.is_none() && other.url.is_none()
    }

    /// Why the values seem meant for another kind of database, if they do.
    pub(super) fn foreign_sign(&self, environment: &Environment) -> Option<String> {
        let value = |name: &str| environment.value(self.origin, name).ok().flatten();
        if let Some(url) = &self.url {
            let is_foreign = !Parameters::is_connection_string(value(url)?);
            return is_foreign.then(|| "it does not start with postgresql://".to_owned());
        }
        let first = |part: Part| part.names(self.prefix).find_map(|n| Some((value(&n)?, n)));
        let (name, is_foreign) = match (first(Part::Driver), first(Part::Port)) {
            (Some((driver, name)), _) => {
                (name, !DRIVER_SIGNS.iter().any(|sign| driver.to_lowercase().contains(sign)))
            }
            (None, Some((port, name))) => (name, FOREIGN_PORTS.contains(&port)),
            (None, None) => return None,
        };
        is_foreign.then(|| format!("{name} names another kind of database"))
    }
}

/// The variables that seem to name a database, under names that are not read for that.
pub(super) fn unread(environment: &Environment) -> Vec<String> {
    let of = |origin| {
        let seems_so = move |name: &&str| {
            let value = environment.value(origin, name).ok().flatten().unwrap_or_default();
            let has_place = value.contains("://") || value.to_lowercase().contains("host=");
            has_place && Parameters::is_connection_string(value)
                || !describes_connection(name) && Part::Host.is_suggested_by(name)
        };
        let names = environment.names_in(origin).into_iter().filter(seems_so);
        names.map(move |name| format!("{name} in {origin}"))
    };
    of(Origin::Process).chain(of(Origin::Dotenv)).collect()
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.url {
            Some(name) => write!(f, "{name} in {}", self.origin),
            None => write!(f, "{}* in {}", self.prefix, self.origin),
        }
    }
}
