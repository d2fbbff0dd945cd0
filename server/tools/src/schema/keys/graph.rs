//! The keys that stand, by the tables at their ends.

use std::collections::HashSet;
use std::sync::Arc;

use super::evidence::{Evidence, Sample};
use super::guesses::Guesses;
use crate::schema::tables::{Catalog, Column, Link, TableId};

/// The keys of a catalog, as far as the evidence goes at one time.
pub(crate) struct Keys<'s> {
    pub catalog: &'s Catalog,
    pub(super) guesses: &'s Guesses,
    pub(super) evidence: &'s Evidence,
    keys: Vec<Key>,
    /// For each table, the places of the keys that start or end there.
    touching: Vec<Vec<usize>>,
}

/// A link, and what its rows have shown.
pub(crate) struct Key {
    pub link: Arc<Link>,
    pub sample: Option<Sample>,
}

impl<'s> Keys<'s> {
    pub fn new(catalog: &'s Catalog, guesses: &'s Guesses, evidence: &'s Evidence) -> Self {
        let keys = evidence.with(|findings| {
            let (mut typed, mut polymorphic) = (HashSet::new(), Vec::new());
            for (place, pair) in guesses.pairs.iter().enumerate() {
                let known = catalog[pair.table].column(&pair.type_column).map(Column::known_values);
                let sampled = findings.types.get(&place).map(|(types, _)| types.as_slice());
                let values =
                    sampled.filter(|types| !types.is_empty()).or(known).unwrap_or_default();
                let links =
                    values.iter().filter_map(|value| guesses.polymorphic(catalog, pair, value));
                let links: Vec<_> = links.map(Arc::new).collect();
                // A `product_type` may hold `subscription` among others, and say nothing of `product_id`.
                if links.len() * 2 > values.len() || !links.is_empty() && !pair.names_a_table {
                    typed.insert((pair.table, &pair.id_column));
                    polymorphic.extend(links);
                }
            }
            let is_untyped = |link: &&Arc<Link>| {
                !link.columns.iter().any(|name| typed.contains(&(link.child, name)))
            };
            let links = catalog.declared.iter().chain(guesses.links.iter().filter(is_untyped));
            let keys = links.cloned().chain(polymorphic).map(|link| Key {
                sample: findings.samples.get(&link).and_then(|(sample, _)| *sample),
                link,
            });
            let is_refuted = |key: &Key| {
                // Row security may hide the parents that are there.
                key.link.is_inferred()
                    && !catalog[key.link.parent].about.row_security
                    && key.sample.is_some_and(|sample| sample.refutes())
            };
            keys.filter(|key| !is_refuted(key)).collect::<Vec<_>>()
        });
        let mut touching = vec![Vec::new(); catalog.all().len()];
        for (place, Key { link, .. }) in keys.iter().enumerate() {
            touching[link.child.0].push(place);
            if link.parent != link.child {
                touching[link.parent.0].push(place);
            }
        }
        Self { catalog, guesses, evidence, keys, touching }
    }

    pub fn all(&self) -> &[Key] {
        &self.keys
    }

    /// The keys that start or end at a table.
    pub fn touching(&self, table: TableId) -> impl ExactSizeIterator<Item = &Key> {
        self.touching[table.0].iter().map(|place| &self.keys[*place])
    }

    /// The keys that start at a table, over columns that it shows.
    pub fn references(&self, table: TableId) -> impl Iterator<Item = &Key> {
        let child = &self.catalog[table];
        self.touching(table)
            .filter(move |key| key.link.child == table && child.shows(&key.link.columns))
    }

    /// Whether so much points at the table that to meet there means nothing.
    pub fn is_hub(&self, table: TableId) -> bool {
        self.guesses.tenancy.is_hub(table)
    }

    /// The tenant's column, where a join by this key may ask that it be equal too and lose no row.
    pub fn tenant_of(&self, key: &Key) -> Option<&'s Column> {
        let both = self.guesses.tenancy.shared_by(self.catalog, &key.link)?;
        let belongs = match key.sample.filter(|sample| sample.found > 0) {
            Some(sample) if sample.within_tenant < sample.found => false,
            // A parent with no tenant is shared by all, and a sample can miss one.
            Some(sample) if sample.has_every_key() => true,
            _ => both.iter().all(|column| !column.nullable),
        };
        belongs.then_some(both[0])
    }

    /// Why a join by this key finds no rows, if it does not. Where no table has any, that says nothing.
    pub fn barren(&self, key: &Key) -> Option<String> {
        let child = Some(&self.catalog[key.link.child]).filter(|_| self.catalog.has_rows)?;
        let column = key.link.columns.last().and_then(|name| child.column(name));
        let (is_empty, is_null) = match key.sample.filter(|_| !child.about.row_security) {
            Some(sample) if sample.keys > 0 => (false, false),
            Some(sample) if sample.is_whole => (sample.rows == 0, true),
            _ => (child.seems_empty(), column.is_some_and(|it| it.always_null)),
        };
        match column {
            _ if is_empty => Some(format!("{} is empty", child.about.name)),
            Some(column) if is_null => {
                Some(format!("{}.{} is always null", child.about.name, column.name))
            }
            _ => None,
        }
    }
}
