//! The tables of the schema `pg_wright`, through which specs reach the policy.
//!
//! No such table exists. A subquery takes its place as the statement is sent.

use super::{fragments, hidden};
use crate::policy::Policy;
use crate::rules::Mask;

/// No real schema can start with `pg_`.
pub const OWN_SCHEMA: &str = "pg_wright";

/// The query that stands for one of them.
pub(super) fn query(name: &str, policy: &Policy) -> Option<String> {
    let rules = &policy.rules;
    Some(match name {
        "protected_columns" => fragments::protected_columns(rules),
        "hidden_schemas" => hidden_schemas(policy),
        "hidden_tables" => hidden_tables(policy),
        "revealing" => format!(
            "{} UNION ALL SELECT d.classid, d.objid FROM pg_catalog.pg_depend d WHERE {} \
             AND d.refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass AND d.refobjid = ANY (ARRAY{})",
            hidden::objects(rules),
            policy.is_set(),
            tables_of_hidden_schemas(policy)
        ),
        "hidden_names" => {
            let parts = [
                ("hidden_schemas", &*hidden_schemas(policy)),
                ("hides_anything", &(policy.is_set() || !rules.tables().is_empty()).to_string()),
                ("unseen_tables", &hidden_tables(policy)),
                ("may_be_denied", &fragments::is_named("a.attname", rules.with_mask(Mask::Denied))),
                ("hidden_columns", &hidden::columns(rules)),
            ];
            fragments::fill(include_str!("sql/hidden_names.sql"), &parts)
        }
        _ => return None,
    })
}

/// The system's catalogs stay readable under any policy.
fn hidden_schemas(policy: &Policy) -> String {
    format!(
        "(SELECT n.oid, n.nspname FROM pg_catalog.pg_namespace n WHERE NOT {} \
         AND n.nspname !~ '^pg_' AND n.nspname NOT IN ('information_schema', 'gp_toolkit'))",
        policy.allows_in_sql("n.nspname")
    )
}

fn tables_of_hidden_schemas(policy: &Policy) -> String {
    format!(
        "(SELECT c.oid FROM pg_catalog.pg_class c WHERE {} AND c.relkind IN ('r', 'p', 'f', 'v', 'm') \
         AND c.relnamespace = ANY (ARRAY(SELECT oid FROM {} s)))",
        policy.is_set(),
        hidden_schemas(policy)
    )
}

fn hidden_tables(policy: &Policy) -> String {
    let denied = hidden::tables(&policy.rules);
    format!("({denied} UNION ALL {})", tables_of_hidden_schemas(policy))
}
