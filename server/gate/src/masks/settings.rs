//! Keeps the values of secret settings from a caller's `SHOW` and `current_setting`.

use std::borrow::Cow;

use pg_query::protobuf::Token;
use pgwright_postgres::Result;
use postgres_protocol::escape::escape_literal;

use super::edits::Editor;
use super::selection::MASKED;
use super::shape::quoted;
use crate::analysis::Analysis;
use crate::functions::{SETTING_READER as READER, unmaskable_setting};
use crate::statements::Command;
use crate::tree::{self, Node};

/// A setting of an application or an extension is secret if its name holds one of these, or ends in `key`.
const SECRET_WORDS: [&str; 8] =
    ["secret", "pass", "pwd", "token", "credential", "private", "salt", "_key_"];
/// The endings of PostgreSQL's own settings whose values may hold a password.
const RISKY_ENDINGS: [&str; 2] = ["_conninfo", "_command"];
/// A value that holds a password, as a connection string or a command may.
const SECRET_VALUE: &str = r"(pass|pwd|secret|token)\w*\s*=|://[^/:@\s]*:\S*@";

/// As `SHOW ALL` gives them.
const ALL: &str = "SELECT name, CASE WHEN setting IN ('', '[masked]') THEN setting \
     ELSE pg_catalog.current_setting(name) END AS setting, short_desc AS description FROM pg_catalog.pg_settings";

/// SQL for whether a setting is secret.
pub(super) fn is_secret(name: &str, value: &str) -> String {
    let words = SECRET_WORDS.join("|");
    format!(
        "({value} <> '' AND ({name} COLLATE pg_catalog.\"C\" ~* '\\..*({words}|key$)' \
         OR {value} COLLATE pg_catalog.\"C\" ~* '{SECRET_VALUE}'))"
    )
}

/// SQL for an array of `name=value`, without the secret values.
pub(super) fn masked_list(list: &str) -> String {
    // An option of a server has no dot in its name.
    let is_secret = is_secret(
        "('.' || pg_catalog.split_part(item, '=', 1))",
        "pg_catalog.substring(item, '=(.*)')",
    );
    format!(
        "CASE WHEN {list} IS NOT NULL THEN ARRAY(SELECT CASE WHEN {is_secret} AND item !~ '^password_(encryption|required)=' \
         THEN pg_catalog.split_part(item, '=', 1) || '=[masked]' ELSE item END FROM pg_catalog.unnest({list}) item) END"
    )
}

fn is_named_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_secret =
        |own: &str| own.ends_with("key") || SECRET_WORDS.iter().any(|word| own.contains(word));
    name.split_once('.').is_some_and(|(_, own)| is_secret(own))
}

fn may_be_secret(name: &str) -> bool {
    name.contains('.')
        || RISKY_ENDINGS.iter().any(|ending| name.to_ascii_lowercase().ends_with(ending))
}

/// A caller's SQL, in which a secret setting reads as `[masked]`.
pub(crate) fn masked<'s>(sql: &'s str, analysis: &Analysis) -> Result<Cow<'s, str>> {
    let is_show = analysis.command == Command::Show;
    if !is_show && !analysis.invocations.iter().any(|call| call.name == READER) {
        return Ok(Cow::Borrowed(sql));
    }
    let edited = tree::with_statements(sql, |all| {
        let shown =
            all.iter().find_map(|raw| raw.get("stmt").get("VariableShowStmt").get("name").text());
        match shown {
            Some(name) if name.eq_ignore_ascii_case("all") => return Ok(Some(ALL.to_owned())),
            Some(name) if may_be_secret(name) => {
                return Ok(Some(format!(
                    "SELECT {HEAD}{}{} AS {}",
                    escape_literal(name),
                    tail(false),
                    quoted(name)
                )));
            }
            _ => {}
        }
        let mut calls = Vec::new();
        let is_stored = analysis.command.is_ddl();
        all.iter().try_for_each(|raw| find(raw, is_stored, &mut calls))?;
        if calls.is_empty() {
            return Ok(None);
        }
        let mut editor = Editor::new(sql)?;
        for (offset, is_optional) in calls {
            let (first, last) = editor.name_at(offset)?;
            let close = editor.closing(last + 1)?;
            if editor.kind(last + 2) == Some(Token::Variadic) {
                return Err(unmaskable_setting());
            }
            editor.replace((first, last + 1), HEAD)?;
            editor.replace((close, close), &tail(is_optional))?;
        }
        Ok(Some(editor.finish()?.0))
    })?;
    Ok(edited.map_or(Cow::Borrowed(sql), Cow::Owned))
}

/// What goes before a call's arguments, which are thus worked out once.
const HEAD: &str = "(WITH pgwright_asked AS MATERIALIZED (VALUES (";

fn tail(is_optional: bool) -> String {
    let optional = if is_optional { ", column2::pg_catalog.bool" } else { "" };
    format!(
        ")) SELECT CASE WHEN {} THEN {MASKED} ELSE value END AS {READER} \
         FROM pgwright_asked, pg_catalog.{READER}(column1::pg_catalog.text{optional}) value)",
        is_secret("column1::pg_catalog.text", "value")
    )
}

/// Lists the calls to be masked. Where `is_fixed`, no subquery may stand, so only a name can clear one.
fn find(node: &Node<'_>, is_fixed: bool, calls: &mut Vec<(usize, bool)>) -> Result<()> {
    if node.get("funcname").strings().last() == Some(&READER) {
        let arguments = node.get("args").items();
        let name =
            arguments.first().and_then(|first| first.get("A_Const").get("sval").get("sval").text());
        match name {
            Some(name) if !may_be_secret(name) => {}
            Some(name) if is_fixed && name.contains('.') && !is_named_secret(name) => {}
            _ if is_fixed => return Err(unmaskable_setting()),
            _ => calls.push((node.get("location").size(), arguments.len() > 1)),
        }
    }
    node.items().iter().try_for_each(|item| find(item, is_fixed, calls))?;
    node.fields().iter().try_for_each(|(key, child)| {
        find(child, is_fixed || *key == "RangeFunction" && is_reader(child), calls)
    })
}

/// Whether a function in `FROM` is itself `current_setting`.
fn is_reader(range: &Node<'_>) -> bool {
    let mut calls = range
        .get("functions")
        .items()
        .iter()
        .flat_map(|pair| pair.get("List").get("items").items());
    calls.any(|call| call.get("FuncCall").get("funcname").strings().last() == Some(&READER))
}
