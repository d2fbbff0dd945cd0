//! The server's notices during a transaction, bounded without hiding a warning.

use super::messages::Report;

/// How many warnings are kept, and how many lesser notices.
const MAX_OF_EACH: usize = 10;

/// What the server has said besides its results.
#[derive(Debug, Default)]
pub struct Notices {
    warnings: Vec<String>,
    lesser: Vec<String>,
    warnings_left_out: usize,
    lesser_left_out: usize,
}

impl Notices {
    pub(super) fn take(&mut self, report: &Report<'_>) {
        let (kept, left_out) = if report.is_warning() {
            (&mut self.warnings, &mut self.warnings_left_out)
        } else {
            (&mut self.lesser, &mut self.lesser_left_out)
        };
        if kept.len() < MAX_OF_EACH { kept.push(report.notice()) } else { *left_out += 1 }
    }
}

/// The gravest first, since a reply that is short of room drops the last.
impl From<Notices> for Vec<String> {
    fn from(notices: Notices) -> Self {
        let left_out = match (notices.warnings_left_out, notices.lesser_left_out) {
            (0, 0) => None,
            (0, lesser) => Some(format!("{lesser} further notices were cut.")),
            (warnings, lesser) => {
                Some(format!("{warnings} further warnings and {lesser} further notices were cut."))
            }
        };
        notices.warnings.into_iter().chain(left_out).chain(notices.lesser).collect()
    }
}
