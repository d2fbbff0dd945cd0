//! Lowers what a section asks of its result: `expect` and `may_fail`.

use super::declared::Declared;
use super::message;
use super::report::{Report, join};
use super::syntax::{self, Either, list};
use crate::model::{Expect, MayFail, Message, Part, Survivable};

/// The expectation of the section at `path`. `lookup` lowers the SQL at a path, and gives its index.
pub(super) fn expect<'r, 's>(
    written: syntax::Expect,
    path: &[&str],
    declared: &mut Declared,
    report: &mut Report<'r, 's>,
    mut lookup: impl FnMut(&str, &[&str], &mut Declared, &mut Report<'r, 's>) -> usize,
) -> Expect {
    let path = join(path, "expect");
    let at = |key| join(&path, key);
    let (min, max) = (written.rows.or(written.min), written.rows.or(written.max));
    if written.rows.is_some() {
        for key in ["min", "max"] {
            report.misplaced(&at(key), "an `expect` with `rows`", "remove one of the two");
        }
    } else if !["rows", "min", "max"].iter().any(|key| report.document.has(&at(key))) {
        report.at_key(&path, "missing_key", "this expects nothing", "add `rows`, `min` or `max`");
    } else if min.zip(max).is_some_and(|(min, max)| min > max) {
        let message = "the lower bound is above the upper one";
        report.at(&at("min"), "invalid_bounds", message, "swap them");
    }
    let mut nearest = None;
    for (name, sql) in written.nearest.into_iter().flatten() {
        let path = [&path[..], &["nearest", &name]].concat();
        if let Some(mistake) = declared.use_value(&name, None) {
            report.mistakes.push(report.document.at_key(&path, mistake));
        }
        nearest = Some((name.clone(), lookup(&sql, &path, declared, report)));
    }
    let mut text =
        |text: Option<String>, key| Some(message::lower(&text?, &at(key), declared, report));
    Expect {
        min: min.unwrap_or_default().into(),
        max: max.map(u64::from),
        message: text(written.otherwise, "else"),
        hint: text(written.hint, "hint"),
        error: written.error.unwrap_or_default(),
        nearest,
    }
}

/// The `may_fail` of the section at `path`, unless it is false.
pub(super) fn may_fail(
    written: Either<bool, syntax::MayFail>,
    path: &[&str],
    declared: &mut Declared,
    report: &mut Report<'_, '_>,
) -> Option<MayFail> {
    let written = match written {
        Either::Short(may) => may.then(syntax::MayFail::default)?,
        Either::Long(written) => written,
    };
    let path = [path, &["may_fail", "notice"]].concat();
    let mut with = list(written.with);
    if with.is_empty() {
        with = vec![Survivable::PostgresError, Survivable::QueryTimeout, Survivable::LockTimeout];
    }
    let notice = written.notice.map(|text| message::lower(&text, &path, declared, report));
    Some(MayFail { with, notice, tries_again: false })
}

/// What the caller is told of a failure that the spec itself does not mention.
pub(super) fn default_notice(title: &str) -> Message {
    let error = Part::Field(title.to_owned(), "error".to_owned());
    Message(vec![Part::Text(format!("{title} did not run: ")), error])
}
