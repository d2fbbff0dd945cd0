//! Parses each branch of a spec's SQL, with stand-ins for its slots.

use pg_query::protobuf::Token;
use pgwright_language::model::{Access, Piece, Slot, Spec, Type};
use pgwright_language::{
    Analysed, Diagnostics, Library, Linker, Mistake, Origin, Soundness, Source, branches,
};

use super::branch::{Expansion, Finding, Findings};
use crate::config::Permission;
use crate::gate::{self, Command, Lexeme, tokens};
use crate::{Code, Error, Reason};

/// The code of the mistake that `access: write` repairs.
pub const WRITE_IN_READ_TOOL: &str = "write_in_read_tool";

/// Runs the front end, and parses up to about `limit` branches of each section.
pub(super) fn analyse<'s>(
    sources: &'s [Source],
    origin: Origin,
    library: Option<&dyn Library>,
    limit: usize,
    mut each: impl FnMut(Analysed<'s>),
) -> Diagnostics {
    let (mut in_sql, mut linker) = (Vec::new(), Linker::default());
    let mut mistakes = pgwright_language::analyse(sources, origin, |found| {
        linker.add(&found.spec, &found.places.document);
        for (index, section) in found.spec.queries().enumerate() {
            let soundness = found.places.soundness(index);
            if soundness == Soundness::Broken {
                continue;
            }
            let mut findings = Findings::default();
            for branch in branches(&found.spec, &section.sql, None, limit) {
                let sql = sketch(&found.spec, section.sql.expand(&branch));
                findings.add(&found, &branch, &sql, judge(&found.spec, index, &sql, soundness));
            }
            in_sql.extend(findings.place(&found, index));
        }
        each(found);
    });
    mistakes.extend(in_sql.into_iter().chain(linker.check(library)));
    mistakes
}

/// SQL of the same grammar as the engine would write.
pub(super) fn sketch<'t>(spec: &Spec, pieces: Vec<Piece<'t>>) -> Expansion<'t> {
    let mut sql = String::new();
    let write = |piece| {
        let start = sql.len();
        match piece {
            Piece::Text { text, .. } => sql.push_str(text),
            Piece::Slot { slot: Slot::Param(name) | Slot::Item(name), .. } => {
                sql += match spec.param(name).map(|param| param.rules.item_type()) {
                    Some(Type::Table { .. }) if !sql.ends_with('.') => r#""s"."t""#,
                    Some(Type::Predicate) => "(true)",
                    Some(Type::Statement { .. }) => "(SELECT 1)",
                    Some(ty) if ty.is_name() => r#""n""#,
                    _ => "$1",
                };
            }
            Piece::Slot {
                slot: Slot::Attribute(..) | Slot::Field(..) | Slot::Result(..), ..
            } => sql.push_str("$1"),
            Piece::Slot { slot: Slot::AllowedSchema(name), .. } => sql.extend(["(", name, ")"]),
            Piece::Slot { slot: Slot::ExtensionSchema(_), .. } => sql.push_str(r#""s""#),
        }
        (start, piece)
    };
    let pieces = pieces.into_iter().map(write).collect();
    Expansion { sql, pieces }
}

/// What the grammar alone shows to be wrong with a branch of the spec's query at `index`.
pub(super) fn judge(
    spec: &Spec,
    index: usize,
    sql: &Expansion<'_>,
    soundness: Soundness,
) -> Vec<Finding> {
    let tokens = tokens::significant(&sql.sql).unwrap_or_default();
    let is_lookup = index >= spec.sections.len();
    let access = if is_lookup { Access::Read } else { spec.access };
    let is_clear = sql.sql.trim().is_empty() || is_plainly_sound(access, &sql.sql, &tokens);
    let mut found = if is_clear { Vec::new() } else { analyse_branch(spec, is_lookup, sql) };
    if found.is_empty() && soundness == Soundness::Exact {
        found.extend(swallowed(sql, &tokens));
    }
    for (slot, before, from) in sql.slots() {
        let Slot::Param(name) = slot else { continue };
        let after = from.trim_start_matches("$1").trim_start();
        let mistake = match spec.param(name).map(|param| &param.rules.ty) {
            Some(Type::Statement { binds, is_only_planned })
                if (binds.is_some() || *is_only_planned) && !sql.is_lone_slot() =>
            {
                let message =
                    format!("`{name}` has `binds` or `run`, so it cannot be part of other SQL");
                Mistake::new(
                    "misplaced_key",
                    message,
                    "make it the whole `sql`, or remove that key",
                )
            }
            _ if is_array(spec, name) => match misused_array(name, before, after) {
                Some(mistake) => mistake,
                None => continue,
            },
            _ => continue,
        };
        found.push((before.len(), mistake));
    }
    found
}

/// The mistake of a list that stands where SQL wants several values, or one JSON array.
fn misused_array(name: &str, before: &str, after: &str) -> Option<Mistake> {
    let is_whole = after.starts_with(')');
    let opened = before.trim_end().strip_suffix('(').filter(|_| is_whole);
    let word = opened
        .and_then(|sql| sql.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
    let word = word.unwrap_or_default().to_ascii_lowercase();
    if word == "in" {
        let message = format!("`{name}` is one array, not a list for `IN`");
        return Some(Mistake::new("list_in_in", message, any_help(name)));
    }
    let takes_array = |call: &str| {
        ["to_recordset", "array_elements", "array_length"].iter().any(|own| call.contains(own))
    };
    let cast = after.to_ascii_lowercase();
    let cast = cast
        .strip_prefix("::json")
        .filter(|rest| !rest.trim_start_matches('b').starts_with(['[', 'p']));
    let is_binary = match (word.strip_prefix("json").filter(|call| takes_array(call)), cast) {
        (Some(rest), _) | (None, Some(rest)) => rest.starts_with('b'),
        (None, None) => return None,
    };
    let message = format!("`{name}` is an SQL array, and this needs one JSON array");
    let help = format!("write `to_json{}({{{{ {name} }}}})`", if is_binary { "b" } else { "" });
    Some(Mistake::new("list_as_json", message, help))
}

/// The first slot that starts no token. The front end reads each piece of text alone, so it misses
/// a `--` that is made of the text on both sides of a tag.
fn swallowed(sql: &Expansion<'_>, tokens: &[Lexeme]) -> Option<Finding> {
    let mut starts = sql.slots().map(|(_, before, _)| before.len());
    let byte = starts
        .find(|start| tokens.binary_search_by_key(start, |token| token.span.start).is_err())?;
    let message = "PostgreSQL would read this as part of a comment, a string or a name";
    let help = "put spaces around the tags before it, so that the text beside them does not join";
    Some((byte, Mistake::new("swallowed_parameter", message, help)))
}

/// Whether the SQL parses, and has no token that [`analysis`] could object to. Writing out and
/// reading a parse tree costs several times what parsing does, and start-up pays it for each spec.
fn is_plainly_sound(access: Access, sql: &str, tokens: &[Lexeme]) -> bool {
    use Token::{
        Ascii40, Ascii44, By, DeleteP, For, Insert, Into, Merge, Param, Select, Update, With,
    };
    let kinds: Vec<_> = tokens.iter().map(|token| token.kind).collect();
    let is_allowed = |kind: &Token| match kind {
        Insert | Update | DeleteP | Merge | For => access == Access::Write,
        Into => matches!(kinds.first(), Some(Insert | Merge)),
        _ => true,
    };
    let mut keys = kinds.windows(2).skip_while(|pair| pair.first() != Some(&By));
    matches!(kinds.first(), Some(Select | With | Insert | Update | DeleteP | Merge))
        && kinds.iter().all(is_allowed)
        && !keys.any(|pair| matches!(pair, [By | Ascii40 | Ascii44, Param]))
        && pg_query::split_with_parser(sql).is_ok_and(|statements| statements.len() == 1)
}

fn analyse_branch(spec: &Spec, is_lookup: bool, sql: &Expansion<'_>) -> Vec<Finding> {
    let analysis = match gate::analyse(&sql.sql, Permission::Ddl) {
        Ok(analysis) => analysis,
        Err(error) => return vec![refusal(spec, sql, &error)],
    };
    let mut found = Vec::new();
    if (is_lookup || spec.access == Access::Read) && analysis.command.needs() > Permission::Read {
        let what = match analysis.command {
            Command::Write(what) | Command::Ddl(what) => what,
            _ => "CALL",
        };
        let (subject, help) = match is_lookup {
            true => ("a query of values".to_owned(), "write a SELECT"),
            false => (format!("`{}`", spec.name), "add `access: write`, or only read"),
        };
        let message = format!("{what} is a write, but {subject} may only read");
        let mistake = Mistake::new(WRITE_IN_READ_TOOL, message, help);
        found.push((
            sql.find(what.trim_start_matches("SELECT ").split(' ').next().unwrap_or(what)),
            mistake,
        ));
    }
    for &byte in &analysis.constant_keys {
        let name = sql.param_at(byte).unwrap_or_default();
        let message =
            format!("`{name}` is a value, the same for every row, so it sorts or groups nothing");
        let help = format!(
            "make it `type: column`, or branch on an enum: `{{% if {name} == \"a\" %}} a {{% else %}} b {{% endif %}}`"
        );
        found.push((byte, Mistake::new("parameter_as_sort_key", message, help)));
    }
    found
}

fn refusal(spec: &Spec, sql: &Expansion<'_>, error: &Error) -> Finding {
    match error.code {
        Code::SqlRejectedByPolicy(Reason::SqlParseError) => {
            let byte = sql.byte_of(error.position.unwrap_or(1));
            (
                byte,
                named_placeholder(&sql.sql, byte)
                    .unwrap_or_else(|| syntax(spec, sql.param_at(byte), error)),
            )
        }
        Code::SqlRejectedByPolicy(Reason::MultipleStatements) => {
            let all = tokens::significant(&sql.sql).unwrap_or_default();
            let second =
                all.iter().skip_while(|token| sql.sql.get(token.span.clone()) != Some(";")).nth(1);
            let help = "give each its own place under `sections`";
            let mistake =
                Mistake::new("multiple_statements", "a second statement starts here", help);
            (second.map_or(0, |token| token.span.start), mistake)
        }
        _ => {
            let help =
                "write one query, or one change under `access: write`; `settings` sets a setting";
            (sql.find(""), Mistake::new("disallowed_statement", &error.message, help))
        }
    }
}

/// The mistake of a `:name` that the spec does not declare.
fn named_placeholder(sql: &str, byte: usize) -> Option<Mistake> {
    let after = sql.get(byte..)?.strip_prefix(':')?;
    let name = after.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    let message = format!("`:{name}` is not how a spec writes a parameter");
    let help = format!("write `{{{{ {name} }}}}`, and declare `{name}` under `params`");
    name.starts_with(char::is_alphabetic)
        .then(|| Mistake::new("foreign_placeholder", message, help))
}

fn syntax(spec: &Spec, param: Option<&str>, error: &Error) -> Mistake {
    let Some(param) = param.and_then(|name| spec.param(name)) else {
        let cause: String =
            error.message.lines().next().unwrap_or_default().chars().take(120).collect();
        return Mistake::new("sql_syntax", cause, "correct the SQL here, or just before it");
    };
    let name = &param.name;
    let help = match param.rules.item_type() {
        _ if is_array(spec, name) => any_help(name),
        ty if ty.is_value() => format!(
            "for a name use the type `table` or `column`; for a keyword branch on an enum; for a typed literal cast it, as in `{{{{ {name} }}}}::interval`"
        ),
        _ => "correct the SQL just before it".to_owned(),
    };
    let message = format!("syntax error: the {} `{name}` cannot stand here", param.rules.ty.name());
    Mistake::new("sql_syntax", message, help)
}

fn is_array(spec: &Spec, name: &str) -> bool {
    spec.param(name)
        .is_some_and(|param| matches!(&param.rules.ty, Type::List { items } if items.ty.is_value()))
}

fn any_help(name: &str) -> String {
    format!("write `= ANY({{{{ {name} }}}})`, or `<> ALL({{{{ {name} }}}})`")
}
