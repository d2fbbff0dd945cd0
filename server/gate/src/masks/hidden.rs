//! What the rules deny, as the catalogs' subqueries read it.
//!
//! To find it takes longer than most questions to the catalog, of which a tool may ask dozens. So
//! one statement goes ahead and keeps it in settings, whose names say that they are secret.

use pgwright_postgres::sql::Statement;

use super::{fragments, watch};
use crate::rules::Rules;

const SETTING: &str = "pgwright.secret_denied_";

/// The statement that finds what is denied, for the rest of its transaction.
pub fn find_denied(rules: &Rules) -> Statement {
    let keep = |kind, number, source| {
        format!(
            "pg_catalog.set_config('{SETTING}{kind}', ARRAY(SELECT {number} FROM {source} found)::text, true) IS NULL"
        )
    };
    let tables = keep("tables", "oid", fragments::hidden_tables(rules));
    let columns = keep("columns", "relid::int8 << 16 | attnum", fragments::hidden_columns(rules));
    let objects = keep("objects", "classid::int8 << 32 | objid::int8", fragments::revealing(rules));
    watch::own(format!("SELECT {tables}, {columns}, {objects}"), Vec::new())
}

/// Whether some SQL reads what [`find_denied`] keeps.
pub(super) fn is_read_by(sql: &str) -> bool {
    sql.contains(SETTING)
}

/// The subquery has the setting read once, and not for each row.
fn kept(kind: &str, item: &str, rules: &Rules) -> String {
    match rules.denies() {
        true => {
            format!("(SELECT pg_catalog.current_setting('{SETTING}{kind}')::{item}[])::{item}[]")
        }
        false => format!("'{{}}'::{item}[]"),
    }
}

/// The `oid` of each denied table, and of what belongs to it.
pub(super) fn tables(rules: &Rules) -> String {
    format!("(SELECT oid FROM pg_catalog.unnest({}) oid)", kept("tables", "oid", rules))
}

/// The `relid` and `attnum` of each denied column.
pub(super) fn columns(rules: &Rules) -> String {
    format!(
        "(SELECT (pair >> 16)::oid AS relid, (pair & 65535)::int2 AS attnum FROM pg_catalog.unnest({}) pair)",
        kept("columns", "int8", rules)
    )
}

/// The `classid` and `objid` of whatever names something denied.
pub(super) fn objects(rules: &Rules) -> String {
    format!(
        "(SELECT (pair >> 32)::oid AS classid, (pair & 4294967295)::oid AS objid FROM pg_catalog.unnest({}) pair)",
        kept("objects", "int8", rules)
    )
}

/// A condition: the table of this OID is not denied.
pub(super) fn lacks_table(oid: &str, rules: &Rules) -> String {
    format!("{oid} <> ALL ({})", kept("tables", "oid", rules))
}

/// A condition: this column is not denied.
pub(super) fn lacks_column(relid: &str, attnum: &str, rules: &Rules) -> String {
    format!("({relid}::int8 << 16 | {attnum}) <> ALL ({})", kept("columns", "int8", rules))
}

/// A condition: this object of a catalog names nothing that is denied.
pub(super) fn lacks_object(catalog: &str, oid: &str, rules: &Rules) -> String {
    let pair =
        format!("'pg_catalog.{catalog}'::pg_catalog.regclass::oid::int8 << 32 | {oid}::int8");
    format!("({pair}) <> ALL ({})", kept("objects", "int8", rules))
}
