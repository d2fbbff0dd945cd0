//! The findings of `health_report` on the recorded statements: those that lack an index, or are slow.

use pgwright_generated::health_report::{BlockingLockRow as Finding, SlowStatementRow};
use pgwright_runtime::engine::Call;
use pgwright_runtime::{Result, abridged};

use super::advice::indexes_for;

/// The severity of a row that says what its check could not see.
pub(super) const UNCHECKED: &str = "unchecked";
/// A statement that takes this long is a finding even if no index would help it.
const SLOW_MS: f64 = 100.0;
/// One that has also taken this long in all is a warning.
const COSTLY_MS: f64 = 10_000.0;
const MAX_QUERY_CHARS: usize = 200;

/// At most `limit`, the costliest first, and then what could not be seen.
pub(super) async fn findings(
    call: &Call,
    rows: Vec<SlowStatementRow>,
    limit: i64,
) -> Result<Vec<Finding>> {
    let recorded: Vec<_> = rows.iter().filter_map(|row| row.query.as_deref()).collect();
    let advice =
        if recorded.is_empty() { Vec::new() } else { indexes_for(call, &recorded).await? };
    let statements = rows.iter().filter(|row| row.query.is_some());
    let mut findings: Vec<_> =
        statements.zip(advice).filter_map(|(row, indexes)| finding(row, indexes)).collect();
    let total = i64::try_from(findings.len()).unwrap_or(i64::MAX);
    findings.truncate(usize::try_from(limit).unwrap_or(usize::MAX));
    findings.iter_mut().for_each(|finding| finding.total = total);
    findings.extend(rows.into_iter().filter(|row| row.query.is_none()).map(|gap| Finding {
        severity: UNCHECKED.to_owned(),
        object: None,
        evidence: gap.shown,
        fix: None,
        total,
    }));
    Ok(findings)
}

fn finding(row: &SlowStatementRow, indexes: Option<Vec<(String, String)>>) -> Option<Finding> {
    let SlowStatementRow { total_ms, calls, .. } = *row;
    let mean_ms = total_ms / calls.max(1) as f64;
    let (sql, reasons): (Vec<_>, Vec<_>) = indexes.iter().flatten().cloned().unzip();
    let advice = match indexes {
        _ if !sql.is_empty() => format!("An index is missing, by its plan: {}", reasons.join(" ")),
        _ if mean_ms < SLOW_MS => return None,
        Some(_) => {
            "Its plan asks for no index; explain_query with values shows where the time goes."
                .to_owned()
        }
        None => "This connection cannot plan it.".to_owned(),
    };
    let query = row.shown.split_whitespace().collect::<Vec<_>>().join(" ");
    Some(Finding {
        severity: if !sql.is_empty() || total_ms >= COSTLY_MS { "warning" } else { "info" }
            .to_owned(),
        object: Some(abridged(&query, MAX_QUERY_CHARS)),
        evidence: format!("{calls} call(s) of {mean_ms:.1} ms, {total_ms:.0} ms in all. {advice}"),
        fix: (!sql.is_empty()).then(|| sql.join(" ")),
        total: 0,
    })
}
