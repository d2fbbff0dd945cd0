//! Lowers `uses`, `with` and `cases`.

use super::declared::Declared;
use super::report::{Report, join};
use super::{expression, message, syntax};
use crate::model::{Access, Action, Arguments, Case, Expr, Use};

/// What a spec says for all its cases.
pub(super) struct Common {
    pub uses: Option<String>,
    pub with: Option<Arguments>,
    pub access: Access,
}

pub(super) fn lower(
    common: Common,
    cases: Option<Vec<syntax::Case>>,
    declared: &mut Declared,
    report: &mut Report<'_, '_>,
) -> Vec<Case> {
    if !report.document.has(&["uses"]) && !report.document.has(&["cases"]) {
        report.misplaced(&["with"], "a spec without `uses`", "add `uses:`, with a tool's name");
        declared.all_used |= common.with.is_some();
        return Vec::new();
    }
    let shared = arguments(common.with, &["with"], declared, report);
    let cases = cases.filter(|cases| !cases.is_empty());
    let cases = cases.unwrap_or_else(|| vec![syntax::Case::default()]);
    let last = cases.len() - 1;
    let lower_one = |(index, case): (usize, syntax::Case)| {
        let path = ["cases", &index.to_string()];
        let at = |key| join(&path, key);
        if index == last {
            let help = "add a case without `if` after it, for every other call";
            report.misplaced(&at("if"), "the last case", help);
        } else if !report.document.has(&at("if")) {
            let message = "this case has no `if`, so those after it are never taken";
            report.at(&path, "missing_key", message, "add `if:`, or make it the last");
        }
        let condition =
            case.condition.map(|text| expression::condition(&text, &at("if"), declared, report));
        if let Some(text) = case.refuse {
            for key in ["uses", "with", "access"] {
                report.misplaced(&at(key), "a case that refuses", "remove one of the two");
            }
            let message = message::lower(&text, &at("refuse"), declared, report);
            let hint = case.hint.map(|text| message::lower(&text, &at("hint"), declared, report));
            return Some(Case { condition, action: Action::Refuse { message, hint } });
        }
        report.misplaced(&at("hint"), "a case that does not refuse", "remove it");
        let mut with = arguments(case.with, &at("with"), declared, report);
        let is_free = |(key, _): &&(String, Expr)| with.iter().all(|(own, _)| own != key);
        with.extend(shared.iter().filter(is_free).cloned().collect::<Vec<_>>());
        let tool = case.uses.or_else(|| common.uses.clone());
        if !report.document.has(&["uses"]) && !report.document.has(&at("uses")) {
            report.at(&path, "missing_key", "this case names no tool", "add `uses:` or `refuse:`");
        }
        let may_write = case.access.unwrap_or(common.access) == Access::Write;
        Some(Case { condition, action: Action::Use(Use { tool: tool?, with, may_write }) })
    };
    let lowered: Vec<_> = cases.into_iter().enumerate().map(lower_one).collect();
    // Later checks find a case's place by its index.
    lowered.into_iter().collect::<Option<_>>().unwrap_or_default()
}

fn arguments(
    with: Option<Arguments>,
    path: &[&str],
    declared: &mut Declared,
    report: &mut Report<'_, '_>,
) -> Vec<(String, Expr)> {
    declared.all_used |= with.is_none() && report.document.has(path);
    let lower_one = |(key, value): (String, _)| {
        let expr = expression::value(value, &join(path, &key), declared, report);
        (key, expr)
    };
    with.into_iter().flatten().map(lower_one).collect()
}
