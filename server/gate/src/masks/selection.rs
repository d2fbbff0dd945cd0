//! The SQL of each mask, and the select list that shows a table through them.

use super::fragments;
use super::lens::Viewpoint;
use super::shape::{Column, quoted};
use crate::policy::Policy;
use crate::rules::Mask;

pub(super) const MASKED: &str = "'[masked]'::pg_catalog.text";
/// What a caller sees of any SQL where callers are kept from each other.
const OTHERS_SQL: &str = "(hidden from other callers)";
/// The setting that holds the key of `hash` for one transaction. Text, plans and binds can all be
/// read back by a caller. A setting that is named as a secret cannot.
pub const KEY_SETTING: &str = "pgwright.mask_secret";

/// What a caller sees of a column, which is `value` in SQL.
pub(super) fn shown(column: &Column, value: &str, viewpoint: Viewpoint<'_>) -> String {
    let Some(protection) = &column.protection else { return value.to_owned() };
    // Some collations allow no pattern.
    let text = format!("({value}::pg_catalog.text COLLATE pg_catalog.\"C\")");
    let masked = match protection.mask {
        Mask::Sql if column.category == 'S' => return sql_text(value, viewpoint.policy, true),
        Mask::Sql => return value.to_owned(),
        _ if protection.is_derived => return MASKED.to_owned(),
        Mask::Redact | Mask::Credential if !column.is_readable => return MASKED.to_owned(),
        Mask::Denied | Mask::Redact | Mask::Credential => MASKED.to_owned(),
        Mask::Email => format!(
            "coalesce('***' || pg_catalog.substring({text}, '^[^@\\s]+(@[[:alnum:].-]+)$'), {MASKED})"
        ),
        Mask::Last4 => format!(
            "'****' || CASE WHEN pg_catalog.length({text}) > 4 THEN pg_catalog.right({text}, 4) ELSE '' END"
        ),
        Mask::Hash => hash(column, value, viewpoint),
    };
    // Of a row, `IS NOT NULL` would test each field.
    let test = if column.category == 'C' { "IS DISTINCT FROM NULL" } else { "IS NOT NULL" };
    match masked == MASKED {
        true => format!("CASE WHEN {value} {test} THEN {MASKED} END"),
        false => {
            format!("CASE WHEN {value} {test} THEN {masked} END COLLATE pg_catalog.\"default\"")
        }
    }
}

/// The start of a SHA-256 whose first block is the key. Being cut, it cannot be extended.
fn hash(column: &Column, value: &str, viewpoint: Viewpoint<'_>) -> String {
    // Values that are equal must have the same text.
    let text = match (column.type_name.as_str(), column.category) {
        ("citext", 'S') => format!("pg_catalog.lower({value}::pg_catalog.text)"),
        ("numeric", 'N') => format!("pg_catalog.trim_scale({value})::pg_catalog.text"),
        _ => format!("{value}::pg_catalog.text"),
    };
    let mut key = format!("pg_catalog.current_setting('{KEY_SETTING}')");
    if viewpoint.may_be_routed {
        // Beside a catalog it is read on the server that has the setting.
        key = format!("(SELECT {key} FROM pg_catalog.pg_am LIMIT 1)");
    }
    // This gives the bytes as they are. A conversion could fail, and quote them.
    let bytes = format!(
        "pg_catalog.decode({key} \
         || pg_catalog.replace({text} COLLATE pg_catalog.\"C\", '\\', '\\\\'), 'escape')"
    );
    format!("pg_catalog.left(pg_catalog.encode(pg_catalog.sha256({bytes}), 'hex'), 20)")
}

/// `expression AS "name"`, or the bare column.
pub(super) fn item(column: &Column, qualifier: Option<&str>, viewpoint: Viewpoint<'_>) -> String {
    let name = quoted(&column.name);
    let value = qualifier.map_or_else(|| name.clone(), |table| format!("{}.{name}", quoted(table)));
    match column.protection {
        Some(_) => format!("{} AS {name}", shown(column, &value, viewpoint)),
        None => value,
    }
}

/// Another session's SQL, cut at its first value if it may hold one that is protected.
///
/// Nothing after that is kept, since no pattern can tell where a quoted value ends as the lexer
/// does. `has_numbers` is false for SQL whose constants PostgreSQL has already replaced.
pub(super) fn sql_text(sql: &str, policy: &Policy, has_numbers: bool) -> String {
    if policy.has_tenants {
        return format!(
            r"CASE WHEN {sql} ~ '/\* pgwright \*/$' THEN '{OTHERS_SQL} /* pgwright */' WHEN {sql} <> '' THEN '{OTHERS_SQL}' ELSE {sql} END"
        );
    }
    let stems = fragments::STEMS;
    let quote = r"(?:\mE|\mU&)?''|\$(?:[[:alpha:]_]\w*)?\$";
    // Where one of these ends, a secret starts that may have no quote before it.
    let setting = format!(r#"\mset\s+(?:local\s+|session\s+)?[\w"]+\.[\w".]*(?:{stems})[\w".]*"#);
    let password = format!(
        r"\mpassword(?=(?:\s|/\*.*\*/|--[^\n]*\n)*(?:=(?!\s*\$\d)|{quote}))|://[^/:@\s]*:(?=\S*@)"
    );
    let (when, number) = match policy.rules.protects() {
        true => ("true".to_owned(), if has_numbers { r"|(?<![\w$])\d" } else { "" }),
        false => (format!(r"{sql} ~* '{stems}|conninfo|://|\m(insert|merge|call)\M'"), ""),
    };
    let cut = format!(
        r"pg_catalog.regexp_replace(pg_catalog.regexp_replace({sql}, '({setting}|{password}).*', '\1 ''', 'i'),
          '(?:{quote}{number}).*', '(the rest is hidden)', 'i')"
    );
    // pgwright's own statements hold no values, and are known by the mark that ends them.
    format!(
        "CASE WHEN {when} THEN {cut} || CASE WHEN {sql} ~ '''.*/\\* pgwright \\*/$' THEN ' /* pgwright */' ELSE '' END ELSE {sql} END"
    )
}
