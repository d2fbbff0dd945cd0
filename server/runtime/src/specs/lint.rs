//! Parses each branch of a spec's SQL, with stand-ins for its slots.

use pg_query::protobuf::Token;
use pgwright_language::model::{Access, Piece, Slot, Spec, Type};
use pgwright_language::{Analysed, Diagnostics, Mistake, Origin, Soundness, Source, branches};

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
    limit: usize,
    mut each: impl FnMut(Analysed<'s>),
) -> Diagnostics {
    let mut in_sql = Vec::new();
    let mut mistakes = pgwright_language::analyse(sources, origin, |found| {
        for (index, section) in found.spec.sections.iter().enumerate() {
            let soundness = found.places.soundness(index);
            if soundness == Soundness::Broken {
                continue;
            }
            let mut findings = Findings::default();
            for branch in branches(&found.spec, &section.sql, None, limit) {
                let sql = sketch(&found.spec, section.sql.expand(&branch));
                findings.add(&found, &branch, &sql, judge(&found.spec, &sql, soundness));
            }
            in_sql.extend(findings.place(&found, index));
        }
        each(found);
    });
    mistakes.extend(in_sql);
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
                    Some(ty) if ty.is_name() => r#""n""#,
                    _ => "$1",
                };
            }
            Piece::Slot { slot: Slot::Attribute(..) | Slot::Field(..), .. } => sql.push_str("$1"),
            Piece::Slot { slot: Slot::AllowedSchema(name), .. } => sql.extend(["(", name, ")"]),
            Piece::Slot { slot: Slot::ExtensionSchema(_), .. } => sql.push_str(r#""s""#),
        }
        (start, piece)
    };
    let pieces = pieces.into_iter().map(write).collect();
    Expansion { sql, pieces }
}

/// What the grammar alone shows to be wrong with a branch.
pub(super) fn judge(spec: &Spec, sql: &Expansion<'_>, soundness: Soundness) -> Vec<Finding> {
    let tokens = tokens::significant(&sql.sql).unwrap_or_default();
    let is_clear = sql.sql.trim().is_empty() || is_plainly_sound(spec, &sql.sql, &tokens);
    let mut found = if is_clear { Vec::new() } else { analyse_branch(spec, sql) };
    if found.is_empty() && soundness == Soundness::Exact {
        found.extend(swallowed(sql, &tokens));
    }
    for (slot, before, from) in sql.slots() {
        if let Slot::Param(name) = slot
            && is_array(spec, name)
            && before.trim_end().strip_suffix('(').is_some_and(ends_with_in)
            && from.trim_start_matches("$1").trim_start().starts_with(')')
        {
            let message = format!("`{name}` is one array, not a list for `IN`");
            found.push((before.len(), Mistake::new("list_in_in", message, any_help(name))));
        }
    }
    found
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
fn is_plainly_sound(spec: &Spec, sql: &str, tokens: &[Lexeme]) -> bool {
    use Token::{
        Ascii40, Ascii44, By, DeleteP, For, Insert, Into, Merge, Param, Select, Update, With,
    };
    let kinds: Vec<_> = tokens.iter().map(|token| token.kind).collect();
    let is_allowed = |kind: &Token| match kind {
        Insert | Update | DeleteP | Merge | For => spec.access == Access::Write,
        Into => matches!(kinds.first(), Some(Insert | Merge)),
        _ => true,
    };
    let mut keys = kinds.windows(2).skip_while(|pair| pair.first() != Some(&By));
    matches!(kinds.first(), Some(Select | With | Insert | Update | DeleteP | Merge))
        && kinds.iter().all(is_allowed)
        && !keys.any(|pair| matches!(pair, [By | Ascii40 | Ascii44, Param]))
        && pg_query::split_with_parser(sql).is_ok_and(|statements| statements.len() == 1)
}

fn analyse_branch(spec: &Spec, sql: &Expansion<'_>) -> Vec<Finding> {
    let analysis = match gate::analyse(&sql.sql, Permission::Ddl) {
        Ok(analysis) => analysis,
        Err(error) => return vec![refusal(spec, sql, &error)],
    };
    let mut found = Vec::new();
    if spec.access == Access::Read && analysis.command.needs() > Permission::Read {
        let what = match analysis.command {
            Command::Write(what) | Command::Ddl(what) => what,
            _ => "CALL",
        };
        let message = format!("{what} is a write, but `{}` may only read", spec.name);
        let mistake =
            Mistake::new(WRITE_IN_READ_TOOL, message, "add `access: write`, or only read");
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
            (byte, syntax(spec, sql.param_at(byte), error))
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

fn ends_with_in(sql: &str) -> bool {
    sql.split_whitespace().next_back().is_some_and(|word| word.eq_ignore_ascii_case("in"))
}

fn any_help(name: &str) -> String {
    format!("write `= ANY({{{{ {name} }}}})`, or `<> ALL({{{{ {name} }}}})`")
}
