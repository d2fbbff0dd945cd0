//! Seeded property tests of the gate, which need no database.

use super::*;
use pgwright_postgres::{Code, Limits, Reason, Result};

/// Each `§` takes an expression, and each `¶` a query.
const EXPRESSIONS: &[&str] = &[
    "(§) + 1",
    "NOT (§)",
    "lower(§)",
    "f(a => §)",
    "CASE WHEN § THEN 1 END",
    "CASE 1 WHEN 2 THEN 3 ELSE § END",
    "ARRAY[1, §]",
    "ROW(§, 2)",
    "coalesce(NULL, §)",
    "greatest(1, §)",
    "nullif(§, 1)",
    "(§)::text",
    "(§) COLLATE \"C\"",
    "x[§]",
    "x[1:§]",
    "(§).field",
    "1 IN (2, §)",
    "1 BETWEEN 0 AND (§)",
    "(§) IS NULL",
    "(§) IS TRUE",
    "'a' LIKE 'b' ESCAPE (§)",
    "(§) AT TIME ZONE 'UTC'",
    "count(*) FILTER (WHERE §)",
    "array_agg(1 ORDER BY §)",
    "sum(1) OVER (PARTITION BY §)",
    "sum(1) OVER (ROWS (§) PRECEDING)",
    "percentile_cont(0.5) WITHIN GROUP (ORDER BY §)",
    "extract(year FROM §)",
    "xmlelement(name a, xmlattributes(§ AS b))",
    "xmlserialize(content § AS text)",
    "json_object('a': §)",
    "json_arrayagg(§)",
    "json_value('1', '$' PASSING § AS v)",
    "json_query('1', '$' DEFAULT (§) ON ERROR)",
    "(§) IS JSON",
    "grouping(§)",
    "(¶)",
    "EXISTS (¶)",
    "1 = ANY (¶)",
    "ARRAY(¶)",
    "json_array(¶)",
];
const QUERIES: &[&str] = &[
    "SELECT §",
    "SELECT DISTINCT ON (§) 1",
    "SELECT 1 WHERE §",
    "SELECT 1 GROUP BY ROLLUP (§)",
    "SELECT 1 HAVING §",
    "SELECT 1 ORDER BY §",
    "SELECT 1 LIMIT §",
    "SELECT 1 OFFSET §",
    "SELECT 1 WINDOW w AS (ORDER BY §)",
    "VALUES (1), (§)",
    "SELECT 1 FROM t JOIN u ON §",
    "SELECT 1 FROM f(§)",
    "SELECT 1 FROM ROWS FROM (f(1), g(§))",
    "SELECT 1 FROM t TABLESAMPLE system (1) REPEATABLE (§)",
    "SELECT 1 FROM xmltable('/a' PASSING (§) COLUMNS a int)",
    "SELECT 1 FROM xmltable('/a' PASSING x COLUMNS a int DEFAULT (§))",
    "SELECT 1 FROM json_table(§, '$' COLUMNS (a int))",
    "SELECT 1 FROM json_table('1', '$' COLUMNS (NESTED '$' COLUMNS (a int DEFAULT (§) ON EMPTY)))",
    "SELECT 1 FROM t, LATERAL (¶) q",
    "(¶) UNION SELECT 1",
    "SELECT 1 EXCEPT (¶)",
    "WITH c AS (¶) TABLE c",
    "WITH RECURSIVE c AS (SELECT 1), d AS (¶) TABLE c",
];
const FORBIDDEN: &[(&str, Reason)] = &[
    ("pg_read_file('x')", Reason::DisallowedFunction),
    ("pg_catalog.\"set_config\"('a', 'b', true)", Reason::DisallowedFunction),
    ("(SELECT 1 FROM pg_ls_dir('.'))", Reason::DisallowedFunction),
    ("(WITH d AS (DELETE FROM t RETURNING 1) TABLE d)", Reason::DisallowedStatement),
    ("(SELECT 1 FROM t FOR UPDATE)", Reason::DisallowedStatement),
    ("(TABLE pg_authid)", Reason::DisallowedSchema),
    ("(TABLE hidden.t)", Reason::DisallowedSchema),
];

fn policy() -> Policy {
    Policy { denied: vec!["hidden".to_owned()], ..Policy::default() }
}

fn read(sql: &str) -> Result<Gated> {
    statement(sql, false, Permission::Read, &policy())
}

#[test]
fn what_is_forbidden_is_found_at_any_position() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
    let in_query = EXPRESSIONS.iter().map(|expression| format!("SELECT {expression}"));
    let each_position = QUERIES.iter().map(|query| (*query).to_owned()).chain(in_query);
    for (index, mut sql) in each_position.cycle().take(600).enumerate() {
        for _ in 0..index / 100 {
            sql = if sql.contains('§') {
                sql.replace('§', pick(EXPRESSIONS))
            } else {
                sql.replace('¶', pick(QUERIES))
            };
        }
        let sql = [""; 3].into_iter().chain(["EXPLAIN "]).nth(index % 4).unwrap().to_owned()
            + &sql.replace('¶', "SELECT §");

        let gated = read(&sql.replace('§', "(unknown_function(x)).attribute"))
            .unwrap_or_else(|error| panic!("{sql}: {error}"));
        for name in ["unknown_function", "attribute"] {
            assert!(
                gated.statement.checks.invocations.iter().any(|call| call.name == name),
                "{name} in {sql}"
            );
        }
        let (forbidden, reason) = FORBIDDEN[index % FORBIDDEN.len()];
        let refusal = read(&sql.replace('§', forbidden)).err().map(|error| error.code);
        assert_eq!(refusal, Some(Code::SqlRejectedByPolicy(reason)), "{forbidden} in {sql}");
    }
}

#[test]
fn a_predicate_is_one_expression() {
    for expression in
        ["a = 1", "a = ')' -- comment", "a IN (SELECT b FROM t ORDER BY 1 LIMIT 1)", "doc ? 'k'"]
    {
        assert!(predicate(expression, &policy()).is_ok(), "{expression}");
    }
    for escape in [
        "true) OR (true",
        "true;",
        "true; SELECT 1",
        "true UNION SELECT",
        "true ORDER BY 1",
        "true LIMIT 1",
        "true /*",
        "a = $1",
        "",
        "a, b",
    ] {
        assert!(predicate(escape, &policy()).is_err(), "{escape}");
    }
}

#[test]
fn only_a_question_mark_in_a_values_place_is_a_parameter() {
    for (sql, numbered) in [
        ("a = ? AND b=? AND c IN (?,?)", "a = $1 AND b= $2 AND c IN ( $3 , $4 )"),
        ("?||'x', 'x'||?, ?::int, -?, ?+?", "$1 ||'x', 'x'|| $2 , $3 ::int, - $4 , $5 + $6"),
        (
            "doc ? 'k' AND doc ?| ? AND doc ?& a AND doc @? ? AND data ? ?",
            "doc ? 'k' AND doc ?| $1 AND doc ?& a AND doc @? $2 AND data ? $3",
        ),
        (r#"'?\' || "?" || $$?$$ /* ? */ || ? -- ?"#, r#"'?\' || "?" || $$?$$ /* ? */ || $1 -- ?"#),
        (
            "a BETWEEN ? AND ? AND t AT TIME ZONE ? LIKE ? LIMIT ?",
            "a BETWEEN $1 AND $2 AND t AT TIME ZONE $3 LIKE $4 LIMIT $5",
        ),
        ("doc ? $1", "doc ? $1"),
    ] {
        let words: Vec<_> =
            tokens::number_placeholders(sql).split_whitespace().map(str::to_owned).collect();
        assert_eq!(words.join(" "), numbered);
    }
}

#[test]
fn no_text_makes_the_gate_panic() {
    let words = [
        "SELECT", "?", "$1", "(", ")", "'", "\"", ".", ";", "é", "pg_stats", "TABLE", "FROM",
        "EXPLAIN", "--", "\n", "/*", "*/", "\0", "1", ",", "U&",
    ];
    let mut random = fastrand::Rng::with_seed(2);
    let mut accepted = 0;
    for _ in 0..20_000 {
        let sql: String = (0..random.usize(..8))
            .flat_map(|_| {
                [words[random.usize(..words.len())], if random.bool() { " " } else { "" }]
            })
            .collect();
        let _ =
            (tokens::parse_name(&sql), without_explain(&sql), predicate(&sql, &Policy::default()));
        if let Ok(gated) = statement(&sql, true, Permission::Read, &Policy::default()) {
            accepted += 1;
            let paged = gated.page(Limits::default(), random.usize(..2));
            assert!(
                analyse(paged.text(), Permission::Read).is_ok(),
                "{sql:?} became {:?}",
                paged.text()
            );
        }
    }
    assert!(accepted > 50);
}

#[test]
fn a_parameter_is_a_constant_key_under_casts_and_collations() {
    let keys = |sql| analyse(sql, Permission::Read).unwrap().constant_keys.len();
    assert_eq!(keys(r#"SELECT a FROM t ORDER BY $1::text COLLATE "C", $2"#), 2);
    assert_eq!(keys(r#"SELECT a FROM t ORDER BY a || $1 COLLATE "C""#), 0);
}
