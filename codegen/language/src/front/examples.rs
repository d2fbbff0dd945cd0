//! Lowers a spec's examples, and checks what can be known of them without running them.

use super::declared::Declared;
use super::report::{Report, join};
use super::syntax::{self, list};
use super::typed::as_typed;
use crate::arguments;
use crate::model::{Arguments, Example, Param, Spec};
use crate::yaml::Document;

pub(super) fn lower(
    written: Option<Vec<syntax::Example>>,
    spec: &Spec,
    declared: &Declared,
    report: &mut Report<'_, '_>,
) -> Vec<Example> {
    let lower_one = |(index, written): (usize, syntax::Example)| {
        let path = ["examples", &index.to_string()];
        let example = Example {
            doc: written.doc,
            args: typed(written.args.unwrap_or_default(), declared, &path, report.document),
            rows: written.rows,
            row_count: written.row_count.map(u64::from),
            error: written.error,
            contains: list(written.contains),
        };
        check(&example, &path, spec, declared, report);
        example
    };
    written.into_iter().flatten().enumerate().map(lower_one).collect()
}

fn typed(
    mut args: Arguments,
    declared: &Declared,
    path: &[&str],
    document: &Document<'_>,
) -> Arguments {
    for (name, value) in &mut args {
        if let Some(param) = declared.params.iter().find(|p| p.is_called(name)) {
            *value =
                as_typed(&param.rules, value.take(), &[path, &["args", name]].concat(), document);
        }
    }
    args
}

fn check(
    example: &Example,
    path: &[&str],
    spec: &Spec,
    declared: &Declared,
    report: &mut Report<'_, '_>,
) {
    if example.error.is_some() {
        for key in ["rows", "row_count"] {
            report.misplaced(&join(path, key), "an example that expects an `error`", "remove one");
        }
        return;
    }
    let mut args = example.args.clone();
    args.retain(|name, _| {
        name != "response_format" && (name != "connection" || !spec.takes_connection())
    });
    // An example has no token, so it gives a claim as it would an argument.
    let params = declared.params.iter().map(|param| Param { from_claim: None, ..param.clone() });
    let params: Vec<_> = params.collect();
    if let (true, Err(error)) = (declared.is_whole(), arguments::check_all(&params, args)) {
        let at = [path, &["args", error.argument()]].concat();
        let help = "correct it, or expect the refusal with `error: invalid_parameter`";
        report.at_key(&at, "invalid_example", format!("this call would be refused: {error}"), help);
    }
    let rows = example.rows.as_deref().unwrap_or_default();
    if example.rows.is_some() && example.row_count.is_some_and(|count| count != rows.len() as u64) {
        let message = format!("`rows` lists every row, and it has {}", rows.len());
        report.at(&join(path, "row_count"), "invalid_example", message, "remove one of the two");
    }
    if let [only] = spec.sections.as_slice()
        && !only.columns.is_empty()
        && !spec.hook
        && let Some(index) = rows.iter().position(|row| row.len() != only.columns.len())
    {
        let message =
            format!("this row does not have the {} cells of `columns`", only.columns.len());
        let index = index.to_string();
        let help = "give one cell for each column, in quotes if it holds a comma";
        report.at(&[path, &["rows", &index]].concat(), "invalid_example", message, help);
    }
}
