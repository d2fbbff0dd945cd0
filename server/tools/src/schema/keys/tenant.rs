//! Recognises the column that divides a database among its tenants, and the tables that most point at.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::names::nouns;
use crate::schema::tables::{Catalog, Column, Link, TableId, TableInfo};

/// What a tenant is called. Rows of two users may well belong together, so `user` is not here.
const TENANTS: [&str; 12] = [
    "tenant",
    "organization",
    "organisation",
    "org",
    "workspace",
    "company",
    "account",
    "team",
    "shop",
    "merchant",
    "realm",
    "project",
];

/// What is shared across a schema.
pub(super) struct Tenancy {
    /// The tenant's column, by schema.
    columns: HashMap<String, String>,
    hubs: HashSet<TableId>,
}

impl Tenancy {
    pub fn new<'l>(catalog: &Catalog, links: impl Iterator<Item = &'l Arc<Link>>) -> Self {
        let mut sizes = HashMap::<_, usize>::new();
        let mut uses = HashMap::<_, (usize, usize)>::new();
        for table in catalog.listed().filter(|table| table.is_stored()) {
            *sizes.entry(&table.about.schema).or_default() += 1;
            for column in table.columns.iter().filter(|column| column.compares_with(column)) {
                let (tables, keys) = uses.entry((&table.about.schema, &column.name)).or_default();
                *tables += 1;
                *keys +=
                    usize::from(table.primary_key.len() > 1 && table.primary_key[0] == column.name);
            }
        }
        let size = |schema: &String| sizes.get(schema).copied().unwrap_or_default();
        let mut shared: Vec<_> = (uses.into_iter())
            .filter(|((schema, name), (tables, keys))| {
                let is_so_named = || matches!(nouns(name).as_slice(), [word, _] if TENANTS.contains(&word.as_str()));
                *tables >= 2 && tables * 3 >= size(schema) && (keys * 2 > size(schema) || is_so_named())
            })
            .map(|((schema, name), (tables, _))| (tables, name, schema))
            .collect();
        // The most widely used comes last, and so is the one that is kept.
        shared.sort();
        let columns: HashMap<_, _> =
            shared.into_iter().map(|(_, name, schema)| (schema.clone(), name.clone())).collect();

        let mut children = HashMap::<_, HashSet<_>>::new();
        let mut hubs = HashSet::new();
        for link in links.filter(|link| catalog[link.child].is_stored()) {
            children.entry(link.parent).or_default().insert(link.child);
            let tenant = columns.get(&catalog[link.child].about.schema);
            hubs.extend(
                tenant
                    .filter(|name| link.columns == std::slice::from_ref(*name))
                    .map(|_| link.parent),
            );
        }
        let is_hub = |(parent, children): &(&TableId, &HashSet<_>)| {
            children.len() >= 10 && children.len() * 3 >= size(&catalog[**parent].about.schema)
        };
        hubs.extend(children.iter().filter(is_hub).map(|(parent, _)| *parent));
        Self { columns, hubs }
    }

    /// Whether so much points at the table that to meet there means nothing.
    pub fn is_hub(&self, table: TableId) -> bool {
        self.hubs.contains(&table)
    }

    /// The tenant's column, if both ends of the link have it and the link does not already hold it.
    pub fn shared_by<'s>(&self, catalog: &'s Catalog, link: &Link) -> Option<[&'s Column; 2]> {
        let (child, parent) = (&catalog[link.child], &catalog[link.parent]);
        let name = self.columns.get(&child.about.schema)?;
        let own = |table: &'s TableInfo| table.column(name).filter(|column| !column.masked);
        let both = [own(child)?, own(parent)?];
        let is_held = link.columns.contains(name) || link.parent_columns.contains(name);
        // A row with two such columns, as a transfer between accounts has, reaches across tenants.
        let ending = format!("_{name}");
        let crosses =
            |table: &TableInfo| table.columns.iter().any(|column| column.name.ends_with(&ending));
        (!is_held && both[0].compares_with(both[1]) && !crosses(child) && !crosses(parent))
            .then_some(both)
    }
}
