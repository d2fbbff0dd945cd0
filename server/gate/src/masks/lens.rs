//! Which of a connection's rules hold for one tool.

use crate::policy::Policy;
use crate::rules::Pattern;

/// How a tool differs from the built-in ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Lens {
    /// Every rule holds, and credentials are masked.
    #[default]
    BuiltIn,
    /// A user's spec. The operator's rules hold, except for the columns that it `reveals`.
    Spec(Vec<Pattern>),
}

impl Lens {
    pub(super) fn reveals(&self) -> &[Pattern] {
        match self {
            Self::BuiltIn => &[],
            Self::Spec(reveals) => reveals,
        }
    }
}

/// All that decides what a statement may see, apart from the catalog.
#[derive(Clone, Copy)]
pub struct Viewpoint<'v> {
    /// The connection's.
    pub policy: &'v Policy,
    /// The tool's.
    pub lens: &'v Lens,
    /// As `server_version_num`.
    pub version: u32,
    /// Whether a pooler or Citus may pass a statement on to another server.
    pub may_be_routed: bool,
}
