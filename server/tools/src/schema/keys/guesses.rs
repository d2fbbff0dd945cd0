//! Infers from names and types the keys that a schema leaves undeclared.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::names::{Fit, Names, nouns};
use super::parent::Search;
use super::parts::{Parts, is_mark};
use super::tenant::Tenancy;
use crate::schema::tables::{Catalog, Link, Origin, TableId};

/// What names and types suggest, before any row is read.
pub(crate) struct Guesses {
    pub links: Vec<Arc<Link>>,
    pub(super) pairs: Vec<Pair>,
    pub(super) tenancy: Tenancy,
    names: Names,
}

/// Columns such as `thing_type` and `thing_id`, of which the first names the table of the second.
pub(super) struct Pair {
    pub table: TableId,
    pub type_column: String,
    pub id_column: String,
    /// Whether the second is also named after a table, as `product_id` is.
    pub names_a_table: bool,
}

impl Guesses {
    pub fn new(catalog: &Catalog) -> Self {
        let names = Names::new(catalog);
        let owners = key_owners(catalog);
        let declared = catalog.declared.iter();
        let taken: HashSet<_> =
            declared.flat_map(|link| link.columns.iter().map(|name| (link.child, name))).collect();
        let children = catalog.listed().filter(|table| !table.about.of_extension);
        let columns =
            children.flat_map(|child| child.columns.iter().map(move |column| (child, column)));
        let columns = columns.filter(|(_, column)| column.compares_with(column));
        let mut parsed = HashMap::new();
        for (_, column) in columns.clone() {
            parsed.entry(&column.name).or_insert_with(|| Parts::of(&column.name));
        }

        let (mut links, mut pairs, mut unmarked) = (Vec::new(), Vec::new(), Vec::new());
        // By schema, how many more keys lack a mark such as `_id` than have one.
        let mut styles = HashMap::<_, isize>::new();
        for (child, column) in columns {
            let parts = &parsed[&column.name];
            let search = Search { catalog, names: &names, child, column, parts };
            let mut is_key = taken.contains(&(child.id, &column.name));
            if !is_key {
                let link = match search.type_column() {
                    Some(type_column) => {
                        let (type_column, id_column) =
                            (type_column.name.clone(), column.name.clone());
                        // Its rows say where it points. Until they do, only its own table will do.
                        let link = search.by_name(&[], &parts.stem, Fit::Exact);
                        let names_a_table = link.is_some();
                        pairs.push(Pair { table: child.id, type_column, id_column, names_a_table });
                        link
                    }
                    None => {
                        search.by_words().or_else(|| search.by_key(owners.get(&parts.key_name)?))
                    }
                };
                is_key = link.is_some();
                links.extend(link.map(Arc::new));
            }
            match (is_key, &parts.mark) {
                (true, mark) => {
                    *styles.entry(&child.about.schema).or_default() +=
                        if mark.is_none() { 1 } else { -1 }
                }
                (false, None) => unmarked.push(search),
                (false, Some(_)) => {}
            }
        }
        unmarked.retain(|search| styles.get(&search.child.about.schema) > Some(&0));
        links.extend(unmarked.iter().filter_map(Search::by_bare_ending).map(Arc::new));
        let tenancy = Tenancy::new(catalog, catalog.declared.iter().chain(&links));
        Self { links, pairs, tenancy, names }
    }

    /// The key of the rows in which a pair's first column holds `value`, such as `Billing::Invoice`.
    pub(super) fn polymorphic(&self, catalog: &Catalog, pair: &Pair, value: &str) -> Option<Link> {
        let child = &catalog[pair.table];
        let (column, parts) = (child.column(&pair.id_column)?, &Parts::of(&pair.id_column));
        let search = Search { catalog, names: &self.names, child, column, parts };
        let class = value.rsplit([':', '\\', '.']).next().unwrap_or(value);
        let named = |name: &str| search.by_whole_name(&nouns(name));
        let link = named(value).or_else(|| named(class))?;
        let origin =
            Origin::Polymorphic { column: pair.type_column.clone(), value: value.to_owned() };
        Some(Link { origin, ..link })
    }
}

/// The tables by the name of their first key, where that is more than a mark.
fn key_owners(catalog: &Catalog) -> HashMap<String, Vec<TableId>> {
    const COMMON: [&str; 12] = [
        "name", "title", "url", "path", "username", "version", "date", "day", "token", "email",
        "type", "value",
    ];
    let mut owners = HashMap::<_, Vec<_>>::new();
    for table in catalog.listed() {
        if let Some([key]) = table.keys().next().map(Vec::as_slice) {
            let name = Parts::of(key).key_name;
            let is_key =
                !table.primary_key.is_empty() || name.ends_with("id") || name.ends_with("key");
            if is_key && !is_mark(&name) && !COMMON.contains(&name.as_str()) {
                owners.entry(name).or_default().push(table.id);
            }
        }
    }
    owners
}
