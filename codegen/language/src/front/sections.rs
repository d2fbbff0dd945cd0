//! Lowers a spec's queries, with their titles and declared columns.

use std::collections::HashSet;

use super::params::Declared;
use super::report::{Report, join};
use super::syntax::{self, Columns, Either, Named, entries};
use super::template::{self, Fragments, SqlSource};
use crate::model::{Column, Section, Spec, Template};

/// How much of a section's SQL survived the front end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Soundness {
    /// It could not be read, or there is none.
    Broken,
    /// Its mistakes were replaced by stand-ins, so that it can be parsed but not prepared.
    Patched,
    /// It is what was written.
    Exact,
}

/// Where one section is written.
#[derive(Debug)]
pub(super) struct Written<'s> {
    /// Empty for a plain `sql`.
    pub path: Vec<String>,
    pub sql: SqlSource<'s>,
    /// For each column, the step from `columns` to it.
    pub columns: Vec<String>,
    pub soundness: Soundness,
}

/// A section as written, after the path to it.
type Query = (Vec<String>, syntax::Section);

/// The spec's queries, whichever way they are written.
pub(super) fn gather(
    plain: syntax::Section,
    sections: Option<Named<Either<String, syntax::Section>>>,
    spec: &Spec,
    report: &mut Report<'_, '_>,
) -> Vec<Query> {
    let mut queries = Vec::new();
    if sections.is_some() {
        report.misplaced(&["sql"], "a spec with `sections`", "make it one of the sections");
        for key in ["columns", "show"] {
            report.misplaced(&[key], "a spec with `sections`", "move it into its section");
        }
    }
    let refused =
        report.document.has(&["sql"]) || (sections.is_none() && report.document.has(&["sections"]));
    if refused || (spec.hook && plain.columns.is_some()) {
        queries.push((Vec::new(), plain));
    }
    let had_sections = sections.is_some();
    let mut titles = HashSet::new();
    for (step, in_map, section) in entries(sections) {
        let mut section =
            section.long(|sql| syntax::Section { sql: Some(sql), ..Default::default() });
        let path = ["sections", step.as_str()];
        section.title = report.name_of(&path, "title", in_map, section.title);
        if let Some(title) = section.title.as_ref().filter(|title| !titles.insert((*title).clone()))
        {
            let message = format!("two sections have the title `{title}`");
            report.at(&join(&path, "title"), "duplicate_name", message, "rename one of the two");
        }
        queries.push((path.map(str::to_owned).to_vec(), section));
    }
    if had_sections && queries.is_empty() {
        report.at_key(
            &["sections"],
            "missing_key",
            "there is no section",
            "add one, with its `sql`",
        );
    }
    queries
}

pub(super) fn lower<'s>(
    queries: Vec<Query>,
    declared: &mut Declared,
    spec: &Spec,
    fragments: &Fragments<'s>,
    report: &mut Report<'_, 's>,
) -> (Vec<Section>, Vec<Written<'s>>) {
    let lower_one = |(path, query): Query| {
        let steps: Vec<_> = path.iter().map(String::as_str).collect();
        // A section may be its SQL alone, with no key before it.
        let keyed = Some(join(&steps, "sql")).filter(|path| report.document.has(path));
        let mut source = SqlSource::new(keyed.as_deref().unwrap_or(&steps));
        let (sql, soundness) = match &query.sql {
            Some(sql) => template::lower(sql, &mut source, declared, spec, fragments, report),
            None => (Template::default(), Soundness::Broken),
        };
        declared.all_used |= soundness == Soundness::Broken;
        let (column_steps, columns) = columns(query.columns, &join(&steps, "columns"), report);
        let show = query.show.unwrap_or_default();
        let written = Written { path, sql: source, columns: column_steps, soundness };
        (Section { title: query.title, sql, columns, show }, written)
    };
    queries.into_iter().map(lower_one).unzip()
}

fn columns(
    written: Option<Columns>,
    path: &[&str],
    report: &mut Report<'_, '_>,
) -> (Vec<String>, Vec<Column>) {
    let lower_one = |(step, in_map, column): (String, _, Either<String, syntax::Column>)| {
        let column = column.long(|ty| syntax::Column { ty: Some(ty), ..Default::default() });
        let name = report.name_of(&join(path, &step), "name", in_map, column.name)?;
        let column = Column {
            name,
            sql_type: column.ty?.trim().to_owned(),
            nullable: column.nullable.unwrap_or_default(),
            doc: column.doc.map(|doc| doc.trim().to_owned()),
        };
        Some((step, column))
    };
    // With one column refused, the rest would be blamed for not matching the query.
    let lowered: Vec<_> = entries(written).into_iter().map(lower_one).collect();
    lowered.into_iter().collect::<Option<_>>().unwrap_or_default()
}
