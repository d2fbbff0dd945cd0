//! What the catalog says of the functions and procedures that a draft calls.

use anyhow::{Result, bail};
use pg_query::protobuf::Token;
use pgwright_language::nearest;
use pgwright_runtime::database::ScopedDatabase;
use pgwright_runtime::gate::Lexeme;
use pgwright_runtime::sql::{Bind, Statement};

/// Every routine of the user's own, and whether `$1` names it, with or without its arguments.
const ROUTINES: &str = "SELECT p.oid, p.proname, p.oid::pg_catalog.regprocedure::text,
        CASE WHEN $1::text LIKE '%)' THEN p.oid = pg_catalog.to_regprocedure($1) IS TRUE
            ELSE pg_catalog.parse_ident($1) = ARRAY[n.nspname::text, p.proname::text]
                OR pg_catalog.parse_ident($1) = ARRAY[p.proname::text] AND pg_catalog.pg_function_is_visible(p.oid) END
    FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
    WHERE p.prokind IN ('f', 'p') AND n.nspname NOT IN ('pg_catalog', 'information_schema') ORDER BY 3";

/// A statement that calls the routine `$1`, and its comment. A procedure is passed null for what it gives back.
const CALL: &str = "SELECT pg_catalog.format('%s %I.%I(%s)', CASE p.prokind WHEN 'p' THEN 'CALL' ELSE 'SELECT * FROM' END,
        n.nspname, p.proname, (
            SELECT pg_catalog.string_agg(value, ', ' ORDER BY place) FROM (
                SELECT place, CASE WHEN mode = 'o' THEN 'NULL' ELSE pg_catalog.format('%s$%s::%s', CASE mode WHEN 'v' THEN 'VARIADIC ' END,
                    count(*) FILTER (WHERE mode IS DISTINCT FROM 'o') OVER (ORDER BY place), pg_catalog.format_type(type, -1)) END
                FROM ROWS FROM (pg_catalog.unnest(coalesce(p.proallargtypes, p.proargtypes::oid[])), pg_catalog.unnest(p.proargmodes))
                    WITH ORDINALITY AS given (type, mode, place)
                WHERE p.prokind = 'p' OR coalesce(mode, 'i') NOT IN ('o', 't')) AS passed (place, value))),
        pg_catalog.obj_description(p.oid, 'pg_proc')
    FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace WHERE p.oid = $1";

/// One of the functions `$1` that may write. Of PostgreSQL's own volatile ones, few do.
const VOLATILE: &str = "SELECT min(proname::text) FROM pg_catalog.pg_proc p
    WHERE proname = ANY ($1) AND provolatile = 'v' AND prokind = 'f' AND (proname IN ('nextval', 'setval', 'pg_notify')
        OR pronamespace <> 'pg_catalog'::pg_catalog.regnamespace AND proname !~ '^(gen_random_|uuid_generate_)')";

/// What the routines called `$1` all call their argument at `$2`.
const ARGUMENT: &str = "SELECT min(proargnames[$2]) FROM pg_catalog.pg_proc
    WHERE proname = $1 AND proargnames[$2] <> '' AND coalesce(proargmodes[$2], 'i') NOT IN ('o', 't')
    HAVING count(DISTINCT proargnames[$2]) = 1";

/// A function or a procedure.
pub struct Routine {
    pub name: String,
    /// A statement that calls it, with `$1`, `$2`… for its arguments.
    pub call: String,
    pub comment: Option<String>,
}

/// The one routine that `[schema.]name` or `[schema.]name(types)` means.
pub async fn find(database: &ScopedDatabase, name: &str) -> Result<Routine> {
    let all = database.fetch(Statement::new(ROUTINES, [Bind::text(name.trim())])).await?;
    let named: Vec<_> = all.rows().filter(|row| row.text(3) == Some("t")).collect();
    let [only] = named[..] else {
        if named.is_empty() {
            let near = nearest(name, all.rows().filter_map(|row| row.text(1)));
            let hint = near.first().map(|best| format!("; did you mean `{best}`?"));
            bail!("there is no function or procedure `{name}`{}", hint.unwrap_or_default());
        }
        let signatures: Vec<_> = named.iter().filter_map(|row| row.text(2)).collect();
        bail!("`{name}` is overloaded; name one of `{}`", signatures.join("`, `"));
    };
    let found = database.fetch(Statement::new(CALL, [Bind::oid(only.get(0)?)])).await?;
    Ok(Routine { name: only.get(1)?, call: found.one()?.get(0)?, comment: found.one()?.get(1)? })
}

/// A function among those that a statement calls which may write, if there is one.
pub async fn volatile(
    database: &ScopedDatabase,
    sql: &str,
    tokens: &[Lexeme],
) -> Result<Option<String>> {
    let called = tokens.windows(2).filter_map(|pair| match pair {
        [name, Lexeme { kind: Token::Ascii40, .. }] => Some(folded(sql, name)),
        _ => None,
    });
    let found = database.fetch(Statement::new(VOLATILE, [Bind::array(called)])).await?;
    Ok(found.one()?.get(0)?)
}

/// The name of the argument that starts just after the tokens `before`, if they end within a call.
pub async fn argument(
    database: &ScopedDatabase,
    sql: &str,
    before: &[Lexeme],
) -> Result<Option<String>> {
    let (mut depth, mut place) = (0, 1);
    let mut back = before.iter().rev().peekable();
    let starts_argument =
        |last: &&Lexeme| matches!(last.kind, Token::Ascii40 | Token::Ascii44 | Token::Variadic);
    if !back.peek().is_some_and(starts_argument) {
        return Ok(None);
    }
    for token in back.by_ref() {
        match token.kind {
            Token::Ascii40 if depth == 0 => break,
            Token::Ascii40 | Token::Ascii91 => depth -= 1,
            Token::Ascii41 | Token::Ascii93 => depth += 1,
            Token::Ascii44 if depth == 0 => place += 1,
            _ => {}
        }
    }
    let Some(name) = back.next() else { return Ok(None) };
    let binds = [Bind::text(folded(sql, name)), Bind::integer(place)];
    let found = database.fetch(Statement::new(ARGUMENT, binds)).await?;
    Ok(found.rows().next().and_then(|row| row.text(0)).map(str::to_owned))
}

/// A name as PostgreSQL reads it.
fn folded(sql: &str, token: &Lexeme) -> String {
    let word = sql.get(token.span.clone()).unwrap_or_default();
    match word.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(quoted) => quoted.replace("\"\"", "\""),
        None => word.to_ascii_lowercase(),
    }
}
