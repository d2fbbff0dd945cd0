//! The words in which a caller learns of a mask: refusals, notices and errors.

use pgwright_postgres::sql::checks::Mention;
use pgwright_postgres::{Code, Error, Reason};

use super::shape::{Protection, Shape, Shapes};
use super::trace::Purpose;
use crate::rules::Mask;

/// The most columns that a notice lists.
const MAX_LISTED: usize = 20;

/// A refusal, in which `what` follows "`table.column` is masked, so".
pub fn refusal(cause: &Protection, what: &str) -> Error {
    let (state, hint) = match cause.mask {
        Mask::Denied => ("hidden", "Leave it out.".to_owned()),
        Mask::Credential => (
            "masked as a credential",
            format!(
                "Leave it out, or test it with IS NULL. The operator can show it with --reveal {cause}, or `revealed_columns` in the config."
            ),
        ),
        _ => (
            "masked",
            "Leave it out. Only the operator can change that, in `masked_columns`.".to_owned(),
        ),
    };
    Error::refused(Reason::ProtectedColumn, format!("`{cause}` is {state}, so {what}"))
        .with_hint(hint)
}

pub(super) fn misuse(cause: &Protection, purpose: Purpose) -> Error {
    refusal(
        cause,
        match purpose {
            Purpose::Stored => "its mask would be stored in place of its value",
            Purpose::Computed => "nothing can be compared with it or worked out from it",
            Purpose::Tested | Purpose::Matched | Purpose::Decides => {
                "it cannot choose, join, group or sort rows here"
            }
        },
    )
}

/// The refusal of a relation whose very rows tell of something protected.
pub(super) fn protected_rows(shape: &Shape, cause: &Protection) -> Error {
    let name = &shape.name;
    if cause.mask == Mask::Denied {
        let message =
            format!("the rows of `{name}` come from or depend on something that is hidden");
        return Error::refused(Reason::ProtectedColumn, message)
            .with_hint("Read the tables that are listed instead.");
    }
    let mut error = refusal(
        cause,
        &format!("`{name}`, whose rows or their order depend on it, cannot be read"),
    );
    error.hint = Some(format!(
        "Read its tables instead. The operator can show the view with --reveal '{name}.*'."
    ));
    error
}

/// What PostgreSQL says of a table that does not exist.
pub(super) fn absent(mention: &Mention, position: Option<usize>) -> Error {
    let schema = mention.schema.as_ref().map(|schema| format!("{schema}.")).unwrap_or_default();
    let mut error = Error::new(
        Code::PostgresError,
        format!("relation \"{schema}{}\" does not exist", mention.name),
    );
    (error.sqlstate, error.position) = (Some("42P01".to_owned()), position);
    error
}

/// The notice that names the masked columns that a statement reads.
pub(super) fn notice(touched: &[&Protection]) -> Option<String> {
    let mut names: Vec<String> = Vec::new();
    for cause in touched.iter().filter(|cause| cause.mask != Mask::Sql) {
        let name = match cause.is_derived {
            true if cause.is_asked_for() => {
                format!("what is computed from a protected column of {}", cause.table)
            }
            true => format!("what is computed from {cause}"),
            false => format!("{cause} ({})", cause.mask.name()),
        };
        names.extend((!names.contains(&name)).then_some(name));
    }
    if names.len() > MAX_LISTED {
        let more = names.split_off(MAX_LISTED).len();
        names.push(format!("{more} more"));
    }
    let is_asked_for = touched.iter().any(|cause| cause.is_asked_for());
    let effect =
        if is_asked_for { " Filters, joins and sorts see the mask, not the value." } else { "" };
    (!names.is_empty()).then(|| format!("Masked: {}.{effect}", names.join(", ")))
}

/// The notice for a read that does not see every row, by the role that it ran as or by a view.
pub fn row_security_notice(role: Option<&str>) -> String {
    let who = role.map_or("the owner of a view".to_owned(), |role| format!("role {role}"));
    format!("Row-level security applies: {who} sees only the rows that its policies allow.")
}

/// Removes the value that an error quotes, if a view may have failed while it worked out a masked column.
pub fn withhold_value(error: &mut Error, shapes: &Shapes) {
    // An error with a position is about the statement's own text.
    let is_about_data =
        error.position.is_none() && error.sqlstate.as_ref().is_some_and(|it| it.starts_with("22"));
    let mut causes = shapes.0.iter().flat_map(|(_, shape)| shape.protections());
    if is_about_data && causes.any(|(_, cause)| cause.is_derived) {
        let kind = error.message.split([':', '"']).next().unwrap_or_default().trim_end();
        if kind != error.message {
            error.message = format!("{kind} (the value is withheld, since it may be protected)");
        }
        error.detail = None;
    }
}

/// Removes the detail of a broken constraint, which quotes a row or a key, if it may quote a
/// protected value of one of these tables. `None` says that they could not be looked up.
pub fn withhold_detail(error: &mut Error, shapes: Option<&Shapes>) {
    let Some(detail) = &error.detail else { return };
    // `Key (a, b)=(1, 2) …`, in any language. Any other form may be a whole row, or an expression.
    let key =
        detail.split_once('(').and_then(|(_, rest)| rest.split_once(")=(")).map(|(key, _)| key);
    let is_key = ["23503", "23505", "23P01"].iter().any(|state| error.has_sqlstate(state));
    let is_quoted = |shape: &Shape| {
        let is_plain = |name: &str| {
            let name = crate::tokens::unquoted(name);
            !name.contains(['(', ' ']) && shape.protection(&name).is_none()
        };
        shape.is_protected()
            && (shape.is_denied || !key.is_some_and(|key| is_key && key.split(", ").all(is_plain)))
    };
    if shapes.is_none_or(|shapes| shapes.0.iter().any(|(_, shape)| is_quoted(shape))) {
        error.detail = Some("Withheld, since it may quote a protected value.".to_owned());
    }
}
