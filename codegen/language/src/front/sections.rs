//! Lowers a spec's queries, with their titles and declared columns.

use std::collections::HashSet;

use super::declared::{Declared, Source};
use super::outcomes;
use super::report::{Report, join};
use super::syntax::{self, Columns, Either, Named, entries};
use super::template::{self, Fragments, Soundness, SqlSource};
use crate::model::{Access, Column, Kind, Paging, Param, Section, Spec, Template};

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

impl Written<'_> {
    /// For SQL that is written in another document, and checked there.
    pub fn elsewhere() -> Self {
        let sql = SqlSource::new(&[]);
        Self { path: Vec::new(), sql, columns: Vec::new(), soundness: Soundness::Broken }
    }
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
        for key in ["columns", "show", "expect", "paged"] {
            report.misplaced(&[key], "a spec with `sections`", "move it into its section");
        }
    }
    let refused =
        report.document.has(&["sql"]) || (sections.is_none() && report.document.has(&["sections"]));
    if refused || (spec.hook && plain.columns.is_some()) {
        queries.push((Vec::new(), plain));
    }
    if queries.is_empty() && sections.is_none() {
        for key in ["expect", "paged"] {
            report.misplaced(&[key], "a spec without `sql`", "remove it");
        }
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

/// Lowers the sections and the lookups into `spec`, and gives the places of [`Spec::queries`].
pub(super) fn lower<'s>(
    queries: Vec<Query>,
    declared: &mut Declared,
    spec: &mut Spec,
    fragments: &Fragments<'s>,
    report: &mut Report<'_, 's>,
) -> Vec<Written<'s>> {
    let paged: Vec<_> = queries.iter().map(|(_, query)| query.paged).collect();
    let mut lookups: Vec<_> =
        spec.lookups.drain(..).map(|sql| (sql, Written::elsewhere())).collect();
    let own: &Spec = spec;
    let sql = |text: Option<&str>,
               path: &[&str],
               declared: &mut Declared,
               report: &mut Report<'_, 's>| {
        let mut source = SqlSource::new(path);
        let (sql, soundness) = match text {
            Some(text) => template::lower(text, &mut source, declared, own, fragments, report),
            None => (Template::default(), Soundness::Broken),
        };
        declared.all_used |= soundness == Soundness::Broken;
        let written = Written { sql: source, soundness, ..Written::elsewhere() };
        (Section { sql, ..Section::default() }, written)
    };
    // A lookup runs apart from the sections, and so cannot read them.
    let mut lookup =
        |text: &str, path: &[&str], declared: &mut Declared, report: &mut Report<'_, 's>| {
            let sections = std::mem::take(&mut declared.sections);
            lookups.push(sql(Some(text), path, declared, report));
            declared.sections = sections;
            lookups.len() - 1
        };
    for (index, text) in std::mem::take(&mut declared.values_from) {
        let step = declared.steps.get(index).cloned().unwrap_or_default();
        let found = lookup(&text, &["params", &step, "values_from"], declared, report);
        declared
            .params
            .get_mut(index)
            .into_iter()
            .for_each(|param| param.values_from = Some(found));
    }
    let source = |(_, query): &Query| Source { title: query.title.clone(), ..Source::default() };
    declared.sections = queries.iter().map(source).collect();
    let (mut sections, mut places) = (Vec::new(), Vec::new());
    for (index, (path, query)) in queries.into_iter().enumerate() {
        let steps: Vec<_> = path.iter().map(String::as_str).collect();
        let (column_steps, columns) = columns(query.columns, &join(&steps, "columns"), report);
        declared.current = index;
        if let Some(source) = declared.sections.get_mut(index) {
            source.columns = columns.iter().map(|column| column.name.clone()).collect();
            source.may_fail = !matches!(query.may_fail, None | Some(Either::Short(false)));
        }
        // A section may be its SQL alone, with no key before it.
        let keyed = Some(join(&steps, "sql")).filter(|path| report.document.has(path));
        let (section, written) =
            sql(query.sql.as_deref(), keyed.as_deref().unwrap_or(&steps), declared, report);
        let reads = |source: &Source| source.readers.contains(&index);
        let waits_for = declared.sections.iter().rposition(reads);
        let tries_again =
            declared.sections.get(index).is_some_and(|own| own.error_readers.contains(&index));
        let expect = query
            .expect
            .map(|expect| outcomes::expect(expect, &steps, declared, report, &mut lookup));
        let mut may_fail =
            query.may_fail.and_then(|may| outcomes::may_fail(may, &steps, declared, report));
        may_fail.iter_mut().for_each(|may_fail| may_fail.tries_again = tries_again);
        if own.access == Access::Write {
            let help =
                "remove it: a write is all or nothing; `ON CONFLICT` and `WHERE` can skip rows";
            report.misplaced(&join(&steps, "may_fail"), "a tool that writes", help);
        }
        let (title, show) = (query.title, query.show.unwrap_or_default());
        sections.push(Section { title, columns, show, expect, may_fail, waits_for, ..section });
        places.push(Written { path, columns: column_steps, ..written });
    }
    for (index, (section, source)) in sections.iter_mut().zip(&declared.sections).enumerate() {
        section.read_columns.clone_from(&source.read_columns);
        let is_mentioned = source.error_readers.iter().any(|reader| *reader != index);
        if let Some(may_fail) = section.may_fail.as_mut().filter(|_| !is_mentioned) {
            let title = source.title.as_deref().unwrap_or("A query");
            may_fail.notice.get_or_insert_with(|| outcomes::default_notice(title));
        }
    }
    spec.sections = sections;
    spec.paging = paging(&paged, &places, declared, spec, report);
    let (lowered, written): (_, Vec<_>) = lookups.into_iter().unzip();
    spec.lookups = lowered;
    places.into_iter().chain(written).collect()
}

/// The section that is marked `paged`, whose parameters are then declared, or else the only table.
fn paging(
    paged: &[Option<bool>],
    places: &[Written<'_>],
    declared: &mut Declared,
    spec: &Spec,
    report: &mut Report<'_, '_>,
) -> Option<Paging> {
    let can_page = spec.kind == Kind::Tool && spec.access == Access::Read && !spec.hook;
    let has_offset = declared.params.iter().any(|param| param.is_called("offset"));
    let mut paging = None;
    for (index, (section, written)) in spec.sections.iter().zip(places).enumerate() {
        let path: Vec<_> = written.path.iter().map(String::as_str).chain(["paged"]).collect();
        let place = match paged.get(index) {
            Some(None | Some(false)) | None => continue,
            _ if !can_page => "what is not a read tool made of SQL",
            _ if has_offset => "a tool with an `offset` of its own",
            _ if paging.is_some() => "a second section",
            _ if !section.is_table() || !section.read_columns.is_empty() => {
                "what is not a table of many rows"
            }
            _ => {
                paging =
                    Some(Paging { section: index, has_limit: declared.get("limit").is_none() });
                continue;
            }
        };
        report.misplaced(&path, place, "remove it");
    }
    if let Some(Paging { has_limit, .. }) = paging {
        for param in has_limit.then(Param::limit).into_iter().chain([Param::offset()]) {
            declared.steps.push(param.name.clone());
            declared.mark_used(&param.name);
            declared.params.push(param);
        }
        return paging;
    }
    let mut tables = spec.sections.iter().enumerate().filter(|(_, section)| section.is_table());
    let (section, only) = tables.next().filter(|_| tables.next().is_none())?;
    let is_refused = paged.contains(&Some(false));
    (can_page && !has_offset && only.read_columns.is_empty() && !is_refused)
        .then_some(Paging { section, has_limit: false })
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
