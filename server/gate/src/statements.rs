//! Which kinds of statement each permission lets through. Any other kind is refused.

use super::changes::is_on;
use super::policy::Permission;
use super::tree::Node;
use pgwright_postgres::{Code, Error, Reason, Result};

/// The kind of a statement. With nested statements, the one that needs most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Command {
    #[default]
    /// Also `VALUES` and `TABLE`.
    Select,
    /// `EXPLAIN` of a read.
    Explain,
    /// `SHOW` of a setting.
    Show,
    /// A change to rows, or a lock on them.
    Write(&'static str),
    /// `CALL`, whose effect only the procedure's author knows.
    Procedure,
    /// A change to a definition, by its first words.
    Ddl(&'static str),
    /// What no permission allows.
    Other(&'static str),
}

/// The command that a field of the tree stands for, if it stands for one.
pub(super) fn classify(key: &str, node: &Node<'_>) -> Option<Command> {
    Some(match key {
        "SelectStmt" => Command::Select,
        "ExplainStmt" => Command::Explain,
        "VariableShowStmt" => Command::Show,
        "InsertStmt" => Command::Write("INSERT"),
        "UpdateStmt" => Command::Write("UPDATE"),
        "DeleteStmt" => Command::Write("DELETE"),
        "MergeStmt" => Command::Write("MERGE"),
        "lockingClause" if !node.items().is_empty() => Command::Write("FOR UPDATE or FOR SHARE"),
        "CallStmt" => Command::Procedure,
        "intoClause" => Command::Ddl("SELECT INTO"),
        "CreateStmt" | "CreateTableAsStmt" | "IndexStmt" | "ViewStmt" | "CreateSeqStmt"
        | "CreateSchemaStmt" | "CreateEnumStmt" | "CompositeTypeStmt" | "CreateDomainStmt" => {
            Command::Ddl("CREATE")
        }
        "AlterTableStmt"
        | "AlterSeqStmt"
        | "AlterEnumStmt"
        | "AlterDomainStmt"
        | "RenameStmt"
        | "AlterObjectSchemaStmt" => Command::Ddl("ALTER"),
        "DropStmt" => Command::Ddl("DROP"),
        "CommentStmt" => Command::Ddl("COMMENT"),
        "TruncateStmt" => Command::Ddl("TRUNCATE"),
        "RefreshMatViewStmt" => Command::Ddl("REFRESH MATERIALIZED VIEW"),
        "VacuumStmt" if is_on(node.get("options"), "full") => Command::Other("VACUUM FULL"),
        "VacuumStmt" if node.has("is_vacuumcmd") => Command::Ddl("VACUUM"),
        "VacuumStmt" => Command::Ddl("ANALYZE"),
        "ReindexStmt" if node.has("relation") => Command::Ddl("REINDEX"),
        "TransactionStmt" => Command::Other("transaction control"),
        "VariableSetStmt" => Command::Other("SET"),
        "CopyStmt" => Command::Other("COPY"),
        "DoStmt" => Command::Other("DO"),
        // A node's kind is capitalised, unlike a field such as `selectStmt`.
        _ if key.ends_with("Stmt") && key.starts_with(char::is_uppercase) => {
            Command::Other("this kind of statement")
        }
        _ => return None,
    })
}

/// Whether an `EXPLAIN` names this option.
pub(super) fn has_option(explain: &Node<'_>, name: &str) -> bool {
    let mut options = explain.get("options").items().iter();
    options.any(|option| option.get("DefElem").get("defname").text() == Some(name))
}

impl Command {
    /// The least permission that the command needs.
    pub fn needs(self) -> Permission {
        match self {
            Self::Select | Self::Explain | Self::Show => Permission::Read,
            Self::Write(_) | Self::Procedure => Permission::Write,
            Self::Ddl(_) | Self::Other(_) => Permission::Ddl,
        }
    }

    /// Whether it changes a definition.
    pub fn is_ddl(self) -> bool {
        matches!(self, Self::Ddl(_))
    }

    /// Takes in a statement nested in this one.
    pub(super) fn include(&mut self, inner: Self) {
        if *self == Self::Select || inner.needs() > self.needs() {
            *self = inner;
        }
    }

    pub(super) fn permit(self, permission: Permission, analyzed: bool) -> Result<()> {
        let what = match self {
            Self::Other(what) => what,
            _ if self.needs() <= if analyzed { Permission::Read } else { permission } => {
                return Ok(());
            }
            Self::Write(what) | Self::Ddl(what) => what,
            _ => "CALL",
        };
        if analyzed {
            let message = format!("EXPLAIN ANALYZE would run the {what}");
            return Err(Error::refused(Reason::DmlInExplainAnalyze, message)
                .with_hint("Explain a SELECT with the same FROM and WHERE."));
        }
        if permission == Permission::Write && matches!(self, Self::Ddl(_)) {
            return Err(Error::new(
                Code::WritesDisabled,
                format!("{what} is DDL, which is switched off"),
            )
            .with_hint(
                "The operator can allow it with --allow-ddl, or `access: ddl` in the config.",
            ));
        }
        Err(not_allowed(what, permission))
    }
}

pub(super) fn not_allowed(what: &str, permission: Permission) -> Error {
    Error::refused(Reason::DisallowedStatement, format!("{what} is not allowed")).with_hint(match permission {
        Permission::Read => "This tool only reads: send one SELECT, EXPLAIN or SHOW.",
        Permission::Write => "Send one INSERT, UPDATE, DELETE or MERGE.",
        Permission::Ddl => "Send one change to rows, or to a table, index, view, type, sequence, schema or comment. Anything else needs a person.",
    })
}
