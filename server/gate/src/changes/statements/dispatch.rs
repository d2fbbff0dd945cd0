//! Hands each statement to what knows its kind, and judges the kinds that only take a lock.

use super::{alter_table, create, drop, indexes, rename, rows, settings, types, upkeep};
use crate::changes::catalog::{Address, Class, Kind, Named, Oid, Type};
use crate::changes::locks::Lock;
use crate::changes::plan::Work;
use crate::changes::planner::Planner;
use crate::changes::syntax::{self, Name, word};
use crate::tree::Node;

/// The kinds that lock no table, and leave nothing on which a later statement's work depends.
const HARMLESS: [&str; 21] = [
    "AlterDatabaseSetStmt",
    "AlterDefaultPrivilegesStmt",
    "AlterEnumStmt",
    "AlterOwnerStmt",
    "AlterRoleSetStmt",
    "AlterRoleStmt",
    "AlterStatsStmt",
    "ConstraintsSetStmt",
    "CreateCastStmt",
    "CreateEventTrigStmt",
    "CreateExtensionStmt",
    "CreateFdwStmt",
    "CreateForeignServerStmt",
    "CreateRoleStmt",
    "CreateUserMappingStmt",
    "DefineStmt",
    "DropRoleStmt",
    "GrantRoleStmt",
    "NotifyStmt",
    "TransactionStmt",
    "VariableShowStmt",
];

/// Plans one statement. What stops the judging early is in the plan by then.
pub(crate) fn judge(planner: &mut Planner<'_>, root: &Node<'_>) -> Option<()> {
    let (kind, statement) = syntax::unwrapped(root);
    match kind {
        "AlterTableStmt" => alter_table::judge(planner, statement)?,
        "CreateStmt" => create::table(planner, statement, Kind::Table)?,
        "CreateForeignTableStmt" => create::table(planner, statement.get("base"), Kind::Foreign)?,
        "CreateTableAsStmt" => {
            create::from_query(planner, statement, statement.get("into"), statement.get("query"))?
        }
        "SelectStmt" if statement.has("intoClause") => {
            create::from_query(planner, statement, statement.get("intoClause"), root)?;
        }
        "ViewStmt" => create::view(planner, statement)?,
        "CreateSeqStmt" | "AlterSeqStmt" => {
            create::sequence(planner, statement, kind == "AlterSeqStmt")?
        }
        "CompositeTypeStmt" => create::composite(planner, statement)?,
        "IndexStmt" => indexes::create(planner, statement)?,
        "ReindexStmt" => indexes::reindex(planner, statement)?,
        "DropStmt" if word(statement, "removeType") == "OBJECT_INDEX" => {
            indexes::drop(planner, statement)?
        }
        "DropStmt" => drop::objects(planner, statement)?,
        "TruncateStmt" => drop::truncate(planner, statement)?,
        "RenameStmt" => rename::rename(planner, statement)?,
        "AlterObjectSchemaStmt" => rename::set_schema(planner, statement)?,
        "VacuumStmt" => upkeep::vacuum(planner, statement)?,
        "ClusterStmt" => upkeep::cluster(planner, statement)?,
        "RefreshMatViewStmt" => upkeep::refresh(planner, statement)?,
        "CreateEnumStmt" | "CreateRangeStmt" => {
            types::create(planner, statement.get("typeName"), Type::default())
        }
        "CreateDomainStmt" => types::create_domain(planner, statement),
        "AlterDomainStmt" => types::alter_domain(planner, statement)?,
        "CreateFunctionStmt" => {
            types::create_function(planner, statement);
            rows::read(planner, statement.get("sql_body"), false);
        }
        "AlterFunctionStmt" => types::alter_function(planner, statement)?,
        "SelectStmt" | "InsertStmt" | "UpdateStmt" | "DeleteStmt" | "MergeStmt" => {
            rows::statement(planner, root);
            settings::set_config(planner, root);
        }
        "CopyStmt" if statement.has("relation") => {
            let (lock, work) = if statement.has("is_from") {
                (Lock::RowExclusive, Work::None)
            } else {
                (Lock::AccessShare, Work::Scan)
            };
            let target = planner.open(statement.get("relation"), lock, false)?;
            planner.touch(target.oid, lock, work);
        }
        "CreateTrigStmt" => create_trigger(planner, statement)?,
        "RuleStmt" => {
            let target = planner.open(statement.get("relation"), Lock::AccessExclusive, false)?;
            remember(planner, Class::Rule, word(statement, "rulename"), target.oid);
            for written in syntax::all(statement.get("actions"), "relation") {
                planner.open(written, Lock::RowExclusive, false);
            }
            rows::read(planner, statement, false);
        }
        "CreatePolicyStmt" | "AlterPolicyStmt" => {
            let target = planner.open(statement.get("table"), Lock::AccessExclusive, false)?;
            if kind == "CreatePolicyStmt" {
                remember(planner, Class::Policy, word(statement, "policy_name"), target.oid);
            }
            rows::read(planner, statement, false);
        }
        "CreateStatsStmt" => {
            planner.open(
                statement.get("relations").items().first()?,
                Lock::ShareUpdateExclusive,
                false,
            )?;
        }
        "CreatePublicationStmt" | "AlterPublicationStmt" => {
            for table in syntax::all(statement, "pubtable") {
                let target =
                    planner.open(table.get("relation"), Lock::ShareUpdateExclusive, false)?;
                if !planner.catalog.is_partitioned(target.oid) {
                    planner.lock_all(&planner.members(target), target.lock);
                }
            }
        }
        "LockStmt" => {
            let lock = *Lock::ALL.get(statement.get("mode").size().checked_sub(1)?)?;
            for range in statement.get("relations").items() {
                let Some(target) = planner.open(range, lock, false) else { continue };
                if target.recurses {
                    planner.lock_all(&planner.catalog.underlying(target.oid), lock);
                }
            }
        }
        "GrantStmt" => {
            let has_lock = planner.catalog.version >= 18;
            for range in syntax::of_kind(statement.get("objects"), "RangeVar").filter(|_| has_lock)
            {
                planner.open(range, Lock::AccessShare, false);
            }
        }
        "CommentStmt" => comment(planner, statement)?,
        "VariableSetStmt" => settings::set(planner, statement),
        "CreateSchemaStmt" if !statement.has("schemaElts") => {}
        "DoStmt" | "CallStmt" => planner.cannot_judge("its code may lock or change any table"),
        _ if HARMLESS.contains(&kind) => {}
        _ => planner.cannot_judge("the planner does not know this kind of statement"),
    }
    Some(())
}

fn comment(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let parts = syntax::object_parts(statement.get("object"));
    let owner = parts.split_last().map(|(_, owner)| owner).unwrap_or_default();
    let (table, lock) = match word(statement, "objtype").trim_start_matches("OBJECT_") {
        "TABLE" | "VIEW" | "MATVIEW" | "SEQUENCE" | "FOREIGN_TABLE" => {
            (parts.as_slice(), Lock::ShareUpdateExclusive)
        }
        "COLUMN" => (owner, Lock::ShareUpdateExclusive),
        "TABCONSTRAINT" | "TRIGGER" | "POLICY" | "RULE" => (owner, Lock::AccessShare),
        "INDEX" => {
            let index = planner.require_index(&Name::of_parts(&parts), false)?;
            planner.touch_index(index, Lock::ShareUpdateExclusive, Work::None);
            return Some(());
        }
        _ => return Some(()),
    };
    let table = planner.require(&Name::of_parts(table), false)?;
    planner.lock(table, lock);
    Some(())
}

/// Records a trigger, a rule or a policy, which a later statement may drop.
fn remember(planner: &mut Planner<'_>, class: Class, name: &str, table: Oid) {
    let address = Address::whole(class, planner.catalog.new_oid());
    planner.catalog.named.push(Named { address, name: name.to_owned(), table: Some(table) });
}

fn create_trigger(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let target = planner.open(statement.get("relation"), Lock::ShareRowExclusive, false)?;
    remember(planner, Class::Trigger, word(statement, "trigname"), target.oid);
    if statement.has("row") && planner.catalog.is_partitioned(target.oid) {
        planner.lock_all(&planner.catalog.family(target.oid), target.lock);
        planner.change(&[target.oid], |own| own.has_row_triggers = true);
    }
    if statement.has("constrrel") {
        planner.open(statement.get("constrrel"), Lock::AccessShare, false)?;
    }
    Some(())
}
