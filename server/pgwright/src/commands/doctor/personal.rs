//! Points to the columns whose names suggest personal data, with the config that would mask them.

use std::collections::{BTreeMap, BTreeSet};

use pgwright_runtime::database::ScopedDatabase;
use pgwright_runtime::gate::Mask;
use pgwright_runtime::{Result, abridged};

use crate::commands::findings::{Finding, Level};
use crate::commands::inventory::{self, Column};

/// A column's name that so many tables share gets one rule for all of them.
const TABLES_FOR_A_STAR: usize = 4;

/// The last words of a column's name, run together, with the mask that suits them. The first match holds.
const ENDINGS: [(Mask, &[&str]); 4] = [
    (Mask::Email, &["email", "emailaddress", "emailaddr"]),
    (
        Mask::Last4,
        &[
            "phone",
            "phonenumber",
            "phoneno",
            "telephone",
            "mobile",
            "mobilenumber",
            "fax",
            "iban",
            "cardnumber",
            "creditcard",
            "accountnumber",
        ],
    ),
    (
        Mask::Hash,
        &[
            "firstname",
            "lastname",
            "middlename",
            "surname",
            "givenname",
            "familyname",
            "maidenname",
            "ip",
            "ipaddress",
            "ipaddr",
        ],
    ),
    (
        Mask::Redact,
        &[
            "ssn",
            "socialsecuritynumber",
            "nationalid",
            "taxid",
            "passport",
            "passportnumber",
            "driverslicense",
            "birthdate",
            "birthday",
            "dateofbirth",
            "dob",
            "salary",
            "street",
            "address",
            "address1",
            "address2",
            "addressline1",
            "addressline2",
        ],
    ),
];
/// The last words of the names of tables in which a `name` is a person's.
const PEOPLE: [&str; 12] = [
    "user", "customer", "person", "people", "employee", "patient", "member", "contact", "student",
    "client", "staff", "profile",
];

pub async fn examine(database: &ScopedDatabase) -> Result<Vec<Finding>> {
    let (policy, columns) = (&database.settings.policy, inventory::columns(database).await?);
    let stored =
        || columns.iter().filter(|column| column.is_stored && policy.allows(&column.schema));
    let mut report = Vec::new();
    let credentials =
        stored().filter(|column| column.mask.as_deref() == Some(Mask::Credential.name()));
    let credentials: Vec<_> = credentials.map(rule_for).collect();
    if !credentials.is_empty() {
        let text = format!("masked as credentials: {}", abridged(&credentials.join(", "), 300));
        report.push(Finding::new(Level::Ok, database.name(), text));
    }

    let is_decided = |column: &Column| {
        let mut patterns = policy.rules.columns().iter().map(|rule| &rule.pattern);
        column.mask.is_some()
            || patterns.any(|own| {
                own.has_column(&column.name) && own.has_table(&column.schema, &column.table)
            })
    };
    let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for column in stored().filter(|column| !is_decided(column)) {
        if let Some(mask) = suitable_mask(column) {
            by_name.entry((&column.name, mask)).or_default().push(column);
        }
    }
    let mut rules = BTreeSet::new();
    for ((name, mask), found) in &by_name {
        let is_everywhere = stored().filter(|column| column.name == **name).count() == found.len();
        match found.len() >= TABLES_FOR_A_STAR && is_everywhere {
            true => rules.extend([(format!("*.{}", part(name)), mask)]),
            false => rules.extend(found.iter().map(|column| (rule_for(column), mask))),
        }
    }
    if !rules.is_empty() {
        let count: usize = by_name.values().map(Vec::len).sum();
        let lines: String = rules
            .iter()
            .map(|(name, mask)| format!("\n  {}: {}", key(name), mask.name()))
            .collect();
        let text = format!(
            "{count} column(s) look personal, and agents can read them. To mask them, add this to the connection, \
             or pass --mask COLUMN=KIND:\nmasked_columns:{lines}"
        );
        report.push(Finding::new(Level::Note, database.name(), text));
    }
    Ok(report)
}

fn suitable_mask(column: &Column) -> Option<Mask> {
    let own = endings(&column.name);
    let is_of_people =
        endings(&column.table).iter().any(|ending| PEOPLE.contains(&ending.trim_end_matches('s')));
    if is_of_people && own.last().is_some_and(|whole| ["name", "fullname"].contains(&&**whole)) {
        return Some(Mask::Hash);
    }
    let (mask, _) =
        ENDINGS.iter().find(|(_, known)| own.iter().any(|ending| known.contains(&&**ending)))?;
    // `wants_email` is a flag, and a number that is called `address` is a key.
    let is_value = match column.category.as_str() {
        "S" | "I" | "D" => true,
        "N" => own.iter().any(|ending| ["salary", "ssn"].contains(&&**ending)),
        _ => false,
    };
    is_value.then_some(*mask)
}

/// The last word of a name, its last two run together, and so on to the whole.
fn endings(name: &str) -> Vec<String> {
    let pairs = name.char_indices().zip(['_'].into_iter().chain(name.chars()));
    let starts = pairs.filter(|((_, own), before)| {
        !before.is_alphanumeric() || before.is_lowercase() && own.is_uppercase()
    });
    let ending = |((at, _), _): ((usize, char), char)| {
        name[at..].replace(|c: char| !c.is_alphanumeric(), "").to_lowercase()
    };
    let mut endings: Vec<_> = starts.map(ending).collect();
    endings.reverse();
    endings
}

fn rule_for(column: &Column) -> String {
    let schema = if column.schema == "public" { String::new() } else { part(&column.schema) + "." };
    format!("{schema}{}.{}", part(&column.table), part(&column.name))
}

/// A name as one part of a rule.
fn part(name: &str) -> String {
    if name.contains(['.', '"']) {
        format!("\"{}\"", name.replace('"', "\"\""))
    } else {
        name.to_owned()
    }
}

/// A rule as a key of YAML.
fn key(rule: &str) -> String {
    let is_plain = rule.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    if is_plain { rule.to_owned() } else { serde_json::Value::from(rule).to_string() }
}
