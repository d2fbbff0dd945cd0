//! PostgreSQL's table locks, and the sessions that hold them.

use std::fmt;

use serde::Deserialize;

/// How many holders are named before the rest are only counted.
const NAMED_HOLDERS: usize = 3;

/// A lock on a table, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub enum Lock {
    /// That of `SELECT`.
    AccessShare,
    /// That of `SELECT … FOR UPDATE`.
    RowShare,
    /// That of `INSERT`, `UPDATE` and `DELETE`.
    RowExclusive,
    /// That of `VACUUM` and of a concurrent index build.
    ShareUpdateExclusive,
    /// That of `CREATE INDEX`. It is the weakest that blocks writes.
    Share,
    /// That of a new foreign key or trigger.
    ShareRowExclusive,
    /// It admits only reads.
    Exclusive,
    /// It admits nothing.
    AccessExclusive,
}

impl Lock {
    /// In the order of the numbers that the parser gives them, from 1.
    pub(super) const ALL: [Self; 8] = [
        Self::AccessShare,
        Self::RowShare,
        Self::RowExclusive,
        Self::ShareUpdateExclusive,
        Self::Share,
        Self::ShareRowExclusive,
        Self::Exclusive,
        Self::AccessExclusive,
    ];

    /// Whether it keeps the application from writing.
    pub fn blocks_writes(self) -> bool {
        self >= Self::Share
    }

    /// What the application cannot do meanwhile, for a lock that blocks writes.
    pub fn blocked(self) -> &'static str {
        if self == Self::AccessExclusive { "reads and writes" } else { "writes" }
    }

    /// As `LOCK TABLE` spells it.
    pub(super) fn keywords(self) -> String {
        let name = format!("{self:?}");
        let spaced =
            name.chars().flat_map(|own| own.is_uppercase().then_some(' ').into_iter().chain([own]));
        spaced.collect::<String>().trim_start().to_uppercase()
    }

    /// Whether the two cannot be held at once.
    pub fn conflicts_with(self, other: Self) -> bool {
        match (self.min(other), self.max(other)) {
            (Self::AccessShare, stronger) => stronger == Self::AccessExclusive,
            (Self::RowShare, stronger) => stronger >= Self::Exclusive,
            (Self::RowExclusive, stronger) => stronger >= Self::Share,
            (Self::Share, Self::Share) => false,
            _ => true,
        }
    }
}

/// As `pg_locks` spells it.
impl fmt::Display for Lock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self:?}Lock")
    }
}

impl TryFrom<String> for Lock {
    type Error = String;

    fn try_from(mode: String) -> Result<Self, String> {
        Self::ALL.into_iter().find(|lock| lock.to_string() == mode).ok_or(mode)
    }
}

/// Another session, in the way of a lock. Its SQL is never read, since it may hold secrets.
#[derive(Clone, Debug, Deserialize)]
pub struct Holder {
    /// `None` for a prepared transaction.
    pid: Option<i32>,
    role: Option<String>,
    application: Option<String>,
    /// Known only where the role may see the session.
    state: Option<String>,
    /// The age of its transaction.
    seconds: Option<u64>,
    /// Its lock on the table, where that is the one in the way.
    pub mode: Option<Lock>,
    /// Whether it is itself still waiting for that lock.
    #[serde(default)]
    is_queued: bool,
}

impl Holder {
    /// Names sessions, the oldest transaction first. `None` if there are none.
    pub fn list<'h>(holders: impl IntoIterator<Item = &'h Self>) -> Option<String> {
        let mut holders: Vec<_> = holders.into_iter().collect();
        holders.sort_by_key(|holder| {
            (holder.is_queued, std::cmp::Reverse((holder.seconds, holder.pid, holder.mode)))
        });
        holders.dedup_by_key(|holder| holder.pid);
        let mut names: Vec<_> = holders.iter().take(NAMED_HOLDERS).map(|h| h.to_string()).collect();
        if holders.len() > NAMED_HOLDERS {
            names.push(format!("{} more", holders.len() - NAMED_HOLDERS));
        }
        (!names.is_empty()).then(|| names.join("; "))
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(pid) = self.pid else { return formatter.write_str("a prepared transaction") };
        let verb = if self.is_queued { "queued for" } else { "holds" };
        let facts = [
            self.role.as_ref().map(|role| format!("role {role}")),
            self.application.as_ref().map(|name| format!("application {name:?}")),
            self.state.clone(),
            self.seconds.map(|seconds| format!("transaction open for {seconds} s")),
            self.mode.map(|mode| format!("{verb} {mode}")),
        ];
        let facts: Vec<_> = facts.into_iter().flatten().collect();
        write!(formatter, "pid {pid} ({})", facts.join(", "))
    }
}
