//! Finds the tables that some words could name, as a column or a class would name them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::schema::tables::{Catalog, TableId, TableInfo};
use crate::schema::words::{abbreviates, singular, split, trimmed};

/// Words at either end of a table's name that say only what sort of table it is.
const AFFIXES: [&str; 8] = ["dim", "dimension", "tbl", "tb", "t", "d", "ref", "lookup"];
/// A database with more schemas holds separate applications, or a copy for each tenant.
const MAX_RELATED_SCHEMAS: usize = 20;

/// How well a table's name fits, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// It has more words in front, as `oauth_applications` has for `application`.
    Longer,
    /// One of those words is also in the name of the column or its table.
    Related,
    Exact,
    /// The column's own table starts with those words: `ci_pipelines`, for `ci_builds.pipeline_id`.
    Sibling,
}

/// The names of the tables that a key could point at.
#[derive(Default)]
pub(super) struct Names {
    /// Each table's nouns.
    words: Vec<Vec<String>>,
    /// By schema, or `""` for any, and then by the last words of a name run together: the tables, each
    /// with the count of the words before those.
    endings: HashMap<String, HashMap<String, Vec<(TableId, usize)>>>,
    /// The tables whose name is one word, by schema and first letter.
    plain: HashMap<(String, char), Vec<TableId>>,
    /// The tables whose name is two words, by [`model_key`].
    models: HashMap<(String, String), Vec<TableId>>,
}

/// The words of a name, each in the singular.
pub(super) fn nouns(name: &str) -> Vec<String> {
    split(name).iter().map(|word| singular(word)).collect()
}

impl Names {
    pub fn new(catalog: &Catalog) -> Self {
        let words: Vec<_> =
            catalog.all().iter().map(|table| table_words(&table.about.bare_name)).collect();
        let mut names = Self::default();
        let schemas: HashSet<_> = catalog.listed().map(|table| &table.about.schema).collect();
        let parents = catalog.all().iter().zip(&words).filter(|(table, _)| {
            table.is_listed() && table.about.kind != "view" && !table.about.of_extension
        });
        for (table, words) in parents {
            let schema = &table.about.schema;
            let own = names.endings.entry(schema.clone()).or_default();
            for before in 0..words.len() {
                own.entry(run_together(&words[before..])).or_default().push((table.id, before));
            }
            if table.is_on_path() || schemas.len() <= MAX_RELATED_SCHEMAS {
                let any = names.endings.entry(String::new()).or_default();
                any.entry(run_together(words)).or_default().push((table.id, 0));
            }
            if let [app, model] = words.as_slice()
                && let Some(key) = model_key(schema, app, model)
            {
                names.models.entry(key).or_default().push(table.id);
            }
            if let [word] = words.as_slice()
                && let Some(first) = word.chars().next()
            {
                names.plain.entry((schema.clone(), first)).or_default().push(table.id);
            }
        }
        Self { words, ..names }
    }

    pub fn words(&self, table: TableId) -> &[String] {
        &self.words[table.0]
    }

    /// The one table that `named` fits best, among those that `accept` gives something for.
    ///
    /// `context` holds the other words of the column's name.
    pub fn best<T>(
        &self,
        child: &TableInfo,
        (context, named): (&[String], &[String]),
        accept: impl Fn(TableId, Fit) -> Option<(T, usize)>,
    ) -> Option<(T, Fit)> {
        let (ending, own) = (run_together(named), self.words(child.id));
        let best_in = |schema: &str| {
            let found = self.endings.get(schema)?.get(&ending)?.iter();
            let mut found: Vec<_> = found
                .filter_map(|(table, before)| {
                    let front = self.words(*table).get(..*before)?;
                    let is_shared = |word: &String| {
                        context.iter().any(|other| other == word || abbreviates(other, word))
                    };
                    let fit = match front {
                        [] => Fit::Exact,
                        _ if own.starts_with(front) && *table != child.id => Fit::Sibling,
                        _ if front.iter().any(|word| is_shared(word) || own.contains(word)) => {
                            Fit::Related
                        }
                        _ => Fit::Longer,
                    };
                    let (value, place) = accept(*table, fit)?;
                    let common = front.iter().zip(own).take_while(|(a, b)| a == b).count();
                    let hinted = front.iter().any(is_shared);
                    Some(((fit, hinted, common, Reverse(*before), Reverse(place)), value))
                })
                .collect();
            found.sort_by_key(|(rank, _)| *rank);
            let (rank, value) = found.pop()?;
            found.last().is_none_or(|(next, _)| *next < rank).then_some((value, rank.0))
        };
        best_in(&child.about.schema).or_else(|| best_in(""))
    }

    /// Django runs a model's words together. This is the model of the child's own app that ends in
    /// `named`, and starts most like the child: `dcim_devicerole`, for `dcim_device.role_id`.
    pub fn glued(&self, child: &TableInfo, named: &[String]) -> Option<TableId> {
        const LEAST_SHARED: usize = 4;
        let ([app, own], ending) = (self.words(child.id), named.concat()) else { return None };
        let alike = self.models.get(&model_key(&child.about.schema, app, &ending)?)?.iter();
        let shared = |table: &TableId| {
            let front = self.words(*table).last()?.strip_suffix(&ending)?;
            let shared = front.bytes().zip(own.bytes()).take_while(|(a, b)| a == b).count();
            (shared >= LEAST_SHARED && *table != child.id).then_some((shared, Reverse(front.len())))
        };
        let found = alike.filter_map(|table| Some((shared(table)?, *table)));
        found.max_by_key(|(rank, _)| *rank).map(|(_, table)| table)
    }

    /// The only table of the child's schema whose name the word is short for.
    pub fn abbreviated(&self, child: &TableInfo, word: &str) -> Option<TableId> {
        let alike = self.plain.get(&(child.about.schema.clone(), word.chars().next()?))?.iter();
        let mut found =
            alike.filter(|table| self.words(**table).iter().any(|long| abbreviates(word, long)));
        found.next().copied().filter(|_| found.next().is_none())
    }
}

/// The schema, and the app with the last letters of the model.
fn model_key(schema: &str, app: &str, model: &str) -> Option<(String, String)> {
    Some((schema.to_owned(), format!("{app} {}", model.get(model.len().checked_sub(3)?..)?)))
}

fn table_words(name: &str) -> Vec<String> {
    let mut words = nouns(name);
    let is_affix =
        |word: Option<&String>| word.is_some_and(|word| AFFIXES.contains(&word.as_str()));
    if words.len() > 1 && is_affix(words.first()) {
        words.remove(0);
    } else if words.len() > 1 && is_affix(words.last()) {
        words.pop();
    }
    words
}

/// The same for `user_profiles`, `UserProfile` and `userprofile`.
pub(super) fn run_together(words: &[String]) -> String {
    trimmed(words.concat())
}
