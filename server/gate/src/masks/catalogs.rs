//! The subqueries that stand for PostgreSQL's own views, where those would show what is protected.

use pgwright_postgres::sql::checks::Mention;

use super::edits::Wrapping;
use super::lens::{Lens, Viewpoint};
use super::names::{Names, SYSTEM_COLUMNS};
use super::own_tables::{self, OWN_SCHEMA};
use super::selection::{MASKED, sql_text};
use super::settings;
use super::shape::Name;
use super::{fragments, hidden};
use crate::relations::is_catalog;
use crate::rules::{Mask, Rules};

/// What is changed in a catalog.
#[derive(Clone, Copy, PartialEq)]
enum Change {
    /// Columns of SQL as it was sent.
    Activity(&'static [&'static str]),
    /// The column `query`, in which PostgreSQL has replaced most constants.
    Statements,
    Settings,
    /// A column that is an array of `name=value`.
    SettingList(&'static str),
    /// The columns `option_name` and `option_value`.
    Options,
    Statistics,
    ExtendedStatistics,
    /// The rows that are about something denied are left out. These are the columns that say what.
    Denials(About),
    Own,
}

#[derive(Clone, Copy, PartialEq)]
enum About {
    Table(&'static str),
    Attribute,
    /// An object of a class, by its OID.
    Object(&'static str, &'static str),
    /// A table by its schema and its name, and perhaps one of its columns.
    Named(&'static str, &'static str, Option<&'static str>),
}

const VALUES: [&str; 4] =
    ["most_common_vals", "histogram_bounds", "most_common_elems", "range_bounds_histogram"];
const STATISTICS: &str = "s.null_frac, s.avg_width, s.n_distinct, s.most_common_vals, s.most_common_freqs, \
     s.histogram_bounds, s.correlation, s.most_common_elems, s.most_common_elem_freqs, s.elem_count_histogram";
const RANGE_STATISTICS: &str =
    ", s.range_length_histogram, s.range_empty_frac, s.range_bounds_histogram";

fn change(schema: Option<&str>, name: &str) -> Option<Change> {
    use About::{Attribute, Named, Object, Table};
    Some(match (schema, name) {
        (Some(OWN_SCHEMA), _) => Change::Own,
        // Extensions put these in any schema.
        (_, "pg_stat_statements" | "pg_stat_monitor" | "citus_stat_statements") => {
            Change::Statements
        }
        (_, "citus_stat_activity" | "citus_dist_stat_activity" | "gp_stat_activity") => {
            Change::Activity(&["query"])
        }
        (_, "citus_lock_waits") => {
            Change::Activity(&["blocked_statement", "current_statement_in_blocking_process"])
        }
        (Some("information_schema"), "_pg_foreign_servers") => Change::SettingList("srvoptions"),
        (Some("information_schema"), "_pg_foreign_tables") => Change::SettingList("ftoptions"),
        (Some("information_schema"), "_pg_foreign_data_wrappers") => {
            Change::SettingList("fdwoptions")
        }
        (
            Some("information_schema"),
            "foreign_server_options" | "foreign_table_options" | "foreign_data_wrapper_options",
        ) => Change::Options,
        (Some("cron"), "job" | "job_run_details") => Change::Activity(&["command"]),
        (Some("information_schema"), _) => Change::Denials(match name {
            "tables" | "views" | "table_constraints" | "table_privileges" | "role_table_grants" => {
                Named("table_schema", "table_name", None)
            }
            "columns"
            | "column_privileges"
            | "role_column_grants"
            | "key_column_usage"
            | "constraint_column_usage" => Named("table_schema", "table_name", Some("column_name")),
            _ => return None,
        }),
        (Some(schema), _) if schema != "pg_catalog" => return None,
        (_, "pg_stat_activity") => Change::Activity(&["query"]),
        (_, "pg_settings") => Change::Settings,
        (_, "pg_db_role_setting") => Change::SettingList("setconfig"),
        (_, "pg_roles") => Change::SettingList("rolconfig"),
        (_, "pg_user") => Change::SettingList("useconfig"),
        (_, "pg_foreign_server") => Change::SettingList("srvoptions"),
        (_, "pg_foreign_table") => Change::SettingList("ftoptions"),
        (_, "pg_foreign_data_wrapper") => Change::SettingList("fdwoptions"),
        (_, "pg_stats") => Change::Statistics,
        (_, "pg_stats_ext" | "pg_stats_ext_exprs") => Change::ExtendedStatistics,
        (_, "pg_class") => Change::Denials(Table("oid")),
        (_, "pg_attribute") => Change::Denials(Attribute),
        (_, "pg_inherits") => Change::Denials(Table("inhrelid")),
        (_, "pg_sequence") => Change::Denials(Table("seqrelid")),
        (_, "pg_index") => Change::Denials(Object("pg_class", "indexrelid")),
        (_, "pg_constraint") => Change::Denials(Object("pg_constraint", "oid")),
        (_, "pg_statistic_ext") => Change::Denials(Object("pg_statistic_ext", "oid")),
        (_, "pg_tables" | "pg_indexes") => Change::Denials(Named("schemaname", "tablename", None)),
        (_, "pg_views") => Change::Denials(Named("schemaname", "viewname", None)),
        (_, "pg_matviews") => Change::Denials(Named("schemaname", "matviewname", None)),
        _ => {
            let scope =
                name.strip_prefix("pg_stat_").or_else(|| name.strip_prefix("pg_statio_"))?;
            match scope.strip_prefix("user_").or_else(|| scope.strip_prefix("all_"))? {
                "tables" => Change::Denials(Table("relid")),
                "indexes" => Change::Denials(Object("pg_class", "indexrelid")),
                _ => return None,
            }
        }
    })
}

/// Whether the catalog must be asked what a mention is. `is_callers` says that a caller wrote it.
pub fn needs_shape(mention: &Mention, is_callers: bool, lens: &Lens) -> bool {
    let schema = mention.schema.as_deref();
    // A user's table may have such a name, but none that pgwright's own SQL means.
    let is_own = !is_callers && *lens == Lens::BuiltIn && mention.name.starts_with("pg_");
    let is_known = schema.map_or(is_own, |schema| is_catalog(schema) || schema == OWN_SCHEMA);
    let is_replaced = || !matches!(change(schema, &mention.name), None | Some(Change::Denials(_)));
    !is_known && (schema == Some("cron") || !is_replaced())
}

/// The mask of a catalog's column where a user's view shows it, since no subquery can be put there.
pub(super) fn mask_beneath_views(relation: &str, column: &str) -> Option<Mask> {
    match change(None, relation)? {
        Change::Activity(_) | Change::Statements if column == "query" => Some(Mask::Sql),
        Change::Statistics | Change::ExtendedStatistics if VALUES.contains(&column) => {
            Some(Mask::Credential)
        }
        Change::SettingList(list) if list == column => Some(Mask::Credential),
        _ => None,
    }
}

/// Whether a mention may have a [`wrapping`]. With `hides`, catalogs leave out what is denied.
pub(super) fn is_changed(mention: &Mention, hides: bool) -> bool {
    match change(mention.schema.as_deref(), &mention.name) {
        Some(Change::Denials(_)) => hides,
        change => change.is_some(),
    }
}

/// The subquery for a mention of a catalog, if the statement could see a difference.
pub(super) fn wrapping(
    mention: &Mention,
    names: &Names<'_>,
    is_callers: bool,
    viewpoint: Viewpoint<'_>,
) -> Option<Wrapping> {
    let (policy, rules) = (viewpoint.policy, &viewpoint.policy.rules);
    let change = change(mention.schema.as_deref(), &mention.name)?;
    let name = Name::of(mention).to_string();
    // A catalog's columns are not looked up, and a caller's `alias.name` may call a function on the row.
    let reads = |column: &str| names.spells(column) || names.reads_all(mention, &|_| !is_callers);
    let system =
        SYSTEM_COLUMNS.iter().filter(|column| names.spells(column) && is_table(&mention.name));
    let system: String = system.map(|column| format!(", s.{column}")).collect();
    // This replaces some columns of a row without knowing the others, which differ between versions.
    let replacing = |columns: String| {
        let row = format!(
            "pg_catalog.jsonb_populate_record(s, pg_catalog.jsonb_build_object({columns}))"
        );
        (format!("SELECT shown.*{system} FROM"), format!(", LATERAL {row} shown"))
    };
    let (head, tail) = match change {
        Change::Own => {
            let query = own_tables::query(&mention.name, policy)?;
            return Some(Wrapping { head: query, inner: None, tail: String::new() });
        }
        Change::Activity(columns) if columns.iter().any(|column| reads(column)) => {
            let cut =
                |column| format!("'{column}', {}", sql_text(&format!("s.{column}"), policy, true));
            replacing(columns.iter().map(cut).collect::<Vec<_>>().join(", "))
        }
        Change::Options => {
            let is_secret = settings::is_secret("('.' || s.option_name)", "s.option_value");
            replacing(format!(
                "'option_value', CASE WHEN {is_secret} THEN {MASKED} ELSE s.option_value END"
            ))
        }
        Change::Statements if reads("query") => {
            replacing(format!("'query', {}", sql_text("s.query", policy, false)))
        }
        Change::SettingList(column) if reads(column) => {
            replacing(format!("'{column}', {}", settings::masked_list(&format!("s.{column}"))))
        }
        Change::Activity(_) | Change::Statements | Change::SettingList(_) => return None,
        Change::Settings => {
            let columns = ["setting", "boot_val", "reset_val"].map(|column| {
                let is_secret = settings::is_secret("s.name", &format!("s.{column}"));
                format!("'{column}', CASE WHEN {is_secret} THEN {MASKED} ELSE s.{column} END")
            });
            replacing(columns.join(", "))
        }
        Change::Statistics => statistics(viewpoint),
        Change::ExtendedStatistics => {
            let protected = fragments::protected_columns(rules);
            let tables = named(&format!("(SELECT relid, 0 AS attnum FROM {protected} p)"), false);
            (
                "SELECT * FROM".to_owned(),
                format!("WHERE (s.schemaname, s.tablename) NOT IN {tables} OFFSET 0"),
            )
        }
        Change::Denials(about) => {
            (format!("SELECT s.*{system} FROM"), format!("WHERE {}", is_shown(about, rules)))
        }
    };
    Some(Wrapping { head, inner: Some((name, "s".to_owned())), tail })
}

/// Whether a catalog is a table, which has system columns.
fn is_table(name: &str) -> bool {
    const TABLES: [&str; 11] = [
        "class",
        "attribute",
        "inherits",
        "sequence",
        "index",
        "constraint",
        "statistic_ext",
        "db_role_setting",
        "foreign_server",
        "foreign_table",
        "foreign_data_wrapper",
    ];
    name.strip_prefix("pg_").is_some_and(|name| TABLES.contains(&name))
}

/// `pg_stats` without the protected columns.
///
/// The values pass a barrier, so that no condition of the caller's runs on a row that is left out.
/// The names do not, so that a condition on them still finds its rows by an index.
fn statistics(viewpoint: Viewpoint<'_>) -> (String, String) {
    let rules = &viewpoint.policy.rules;
    let ranges = if viewpoint.version >= 170_000 { RANGE_STATISTICS } else { "" };
    let protected = named(&fragments::protected_columns(rules), true);
    let is_plain = |column: &str| {
        let name = format!("{column}.attname");
        let is_named = fragments::is_named(&name, fragments::protecting(rules));
        format!(
            "{name} !~* '{}' AND NOT {is_named} AND {column}.attgenerated = ''",
            fragments::STEMS
        )
    };
    // This spares the search of the whole database for protected columns.
    let is_ordinary = match rules.tables() {
        [] => fragments::fill(
            include_str!("sql/is_ordinary.sql"),
            &[("a_is_plain", &is_plain("a")), ("b_is_plain", &is_plain("b"))],
        ),
        _ => "false".to_owned(),
    };
    let tail = format!(
        ", LATERAL (SELECT {STATISTICS}{ranges} WHERE CASE \
         WHEN s.schemaname = 'pg_catalog' THEN s.tablename NOT IN ('pg_authid', 'pg_user_mapping', 'pg_subscription', \
         'pg_db_role_setting', 'pg_foreign_server', 'pg_foreign_table', 'pg_foreign_data_wrapper', \
         'pg_largeobject', 'pg_dist_authinfo', 'pg_dist_poolinfo', 'pg_password_history') \
         WHEN {is_ordinary} THEN true ELSE (s.schemaname, s.tablename, s.attname) NOT IN {protected} END OFFSET 0) shown"
    );
    ("SELECT s.schemaname, s.tablename, s.attname, s.inherited, shown.* FROM".to_owned(), tail)
}

/// The names for a subquery of `relid` and `attnum`.
fn named(numbers: &str, with_column: bool) -> String {
    let of_table =
        |column| format!("(SELECT {column} FROM pg_catalog.pg_class c WHERE c.oid = x.relid)");
    let schema =
        of_table("(SELECT n.nspname FROM pg_catalog.pg_namespace n WHERE n.oid = c.relnamespace)");
    let column = ", (SELECT a.attname FROM pg_catalog.pg_attribute a WHERE a.attrelid = x.relid AND a.attnum = x.attnum)";
    let column = if with_column { column } else { "" };
    format!("(SELECT {schema}, {}{column} FROM {numbers} x)", of_table("c.relname"))
}

fn is_shown(about: About, rules: &Rules) -> String {
    match about {
        About::Table(oid) => hidden::lacks_table(&format!("s.{oid}"), rules),
        About::Attribute => {
            let table = hidden::lacks_table("s.attrelid", rules);
            format!("{table} AND {}", hidden::lacks_column("s.attrelid", "s.attnum", rules))
        }
        About::Object(class, oid) => hidden::lacks_object(class, &format!("s.{oid}"), rules),
        About::Named(schema, table, column) => {
            let (tables, columns) = (hidden::tables(rules), hidden::columns(rules));
            let tables = named(&format!("(SELECT oid AS relid FROM {tables} t)"), false);
            let column = column.map(|column| {
                format!(" AND (s.{schema}, s.{table}, s.{column}) NOT IN {}", named(&columns, true))
            });
            format!("(s.{schema}, s.{table}) NOT IN {tables}{}", column.unwrap_or_default())
        }
    }
}
