//! What the planner says of one statement.

use std::fmt;

use super::locks::Lock;
use pgwright_postgres::sql::checks::Checks;
use pgwright_postgres::sql::{Statement, trusted};

/// A table of more rows is large: to scan or rewrite it under a lock stalls the application.
pub const LARGE_TABLE_ROWS: u64 = 10_000;
/// How many objects one sentence names.
const NAMED_ITEMS: usize = 100;

/// What a statement does with a table's rows while it holds its lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    /// It changes only the catalog.
    None,
    /// The planner cannot tell, and a note says why.
    Unknown,
    /// It reads every row.
    Scan,
    /// The table gets a new file.
    Rewrite,
}

impl Work {
    /// The name that clients see. What is unknown has none.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::None => Some("none"),
            Self::Unknown => None,
            Self::Scan => Some("scan"),
            Self::Rewrite => Some("rewrite"),
        }
    }

    pub(super) fn scan_if(scans: bool) -> Self {
        if scans { Self::Scan } else { Self::None }
    }
}

/// How many rows a table has. One of unknown size ranks above any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    /// By its statistics.
    About(u64),
    /// It has no statistics here, as a table of Citus has none.
    Unknown,
}

impl Default for Size {
    fn default() -> Self {
        Self::About(0)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::About(rows) => write!(formatter, "about {rows} rows"),
            Self::Unknown => formatter.write_str("an unknown number of rows"),
        }
    }
}

/// What one statement will do.
#[derive(Debug, Default)]
pub struct Step {
    /// Which of the scripts holds it, from 0.
    pub script: usize,
    /// Its place in that script, from 1.
    pub number: usize,
    /// The line on which it starts.
    pub line: usize,
    /// The tables that it locks, its own first.
    pub touches: Vec<Touch>,
    /// Whether it may do more than this says. A note tells why.
    pub is_unjudged: bool,
    /// SQL that reaches the same schema with less blocking.
    pub safer: Option<String>,
    /// Sentences on what the rest cannot show.
    pub notes: Vec<String>,
    /// The objects that go.
    pub dropped: Vec<String>,
    /// The rows that it destroys or overwrites.
    pub losses: Vec<Loss>,
    /// Whether it destroys something that the connection may not see.
    pub destroys_hidden: bool,
    /// The rows of the largest table that it scans or rewrites, or may.
    pub worked_rows: Size,
    /// The strongest lock that keeps others from a table during that work.
    pub blocking: Option<Blocking>,
}

/// A statement's effect on one table, or on a view, a sequence or an index.
#[derive(Clone, Debug)]
pub struct Touch {
    /// 0 for a table that does not exist.
    pub oid: u32,
    /// With its schema, unless the search path finds it.
    pub table: String,
    /// `None` for a table that does not exist.
    pub lock: Option<Lock>,
    /// What is done under the lock.
    pub work: Work,
    /// The table's rows, by its statistics.
    pub rows: Option<u64>,
    /// Whether stored values are destroyed or overwritten.
    pub loses_data: bool,
    /// The sessions whose locks are in the way now.
    pub waits_for: Option<String>,
    /// Whether it is listed only as a partition of another table of the statement.
    pub is_partition: bool,
}

/// A lock that stalls the application.
#[derive(Clone, Debug)]
pub struct Blocking {
    /// What it is on.
    pub table: String,
    /// Its mode.
    pub lock: Lock,
    /// The statement that takes it.
    pub number: usize,
}

/// The rows of one table that a statement destroys or overwrites.
#[derive(Clone, Debug)]
pub struct Loss {
    /// With its schema.
    pub table: String,
    /// The table's rows, by its statistics, if it has any.
    pub estimate: Option<u64>,
    /// Counts the rows that are lost. `None` where the role cannot see them all.
    pub count: Option<Statement>,
    /// Takes the lock that the statement will take, so that no row comes after the count.
    pub lock: Option<Statement>,
}

impl Step {
    /// Says so, if it stalls the application while it works through more than `large` rows, or may.
    pub fn stall(&self, large: u64) -> Option<String> {
        let Blocking { table, lock, .. } =
            self.blocking.as_ref().filter(|_| self.worked_rows > Size::About(large))?;
        let verb = match self.work() {
            Work::Rewrite => "rewrites",
            Work::Scan => "scans",
            Work::None | Work::Unknown => "may work through",
        };
        let (blocked, rows) = (lock.blocked(), self.worked_rows);
        Some(format!("It blocks {blocked} of {table} while it {verb} {rows}."))
    }

    /// The greatest work on any of its tables.
    pub fn work(&self) -> Work {
        self.touches.iter().map(|touch| touch.work).max().unwrap_or(Work::None)
    }

    /// Names the objects that go, if any do.
    pub fn what_goes(&self) -> Option<String> {
        (!self.dropped.is_empty()).then(|| format!("It drops {}.", list(&self.dropped)))
    }
}

/// Items for a sentence, of which a long list gives the first.
pub fn list(items: &[String]) -> String {
    let (named, rest) = items.split_at(items.len().min(NAMED_ITEMS));
    let more = (!rest.is_empty()).then(|| format!("and {} more", rest.len()));
    named.iter().cloned().chain(more).collect::<Vec<_>>().join(", ")
}

impl Touch {
    /// A statement that takes only its lock.
    pub fn locking(&self) -> Option<Statement> {
        let text = format!("LOCK TABLE ONLY {} IN {} MODE", self.table, self.lock?.keywords());
        Some(trusted::statement(text, Checks::default()).own())
    }
}

/// In one line, for a person.
impl fmt::Display for Touch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(lock) = self.lock else { return write!(formatter, "{}: unknown", self.table) };
        write!(formatter, "{}: {lock}", self.table)?;
        let work = self.work.name().unwrap_or("perhaps a scan or rewrite");
        match (self.work, self.rows) {
            (Work::None, _) => {}
            (_, Some(rows)) => write!(formatter, ", {work} (about {rows} rows)")?,
            (_, None) => write!(formatter, ", {work}")?,
        }
        if self.loses_data {
            formatter.write_str(", loses data")?;
        }
        self.waits_for.iter().try_for_each(|holders| write!(formatter, ", waits for {holders}"))
    }
}
