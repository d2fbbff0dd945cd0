//! The text of exported CSV and JSON Lines.

use super::exporting::*;
use crate::support::*;

#[test]
fn csv_tells_a_null_from_an_empty_string() {
    let mut client = exporter(Database::shared_demo(), &[]);
    let sql = r#"SELECT * FROM (VALUES (1, NULL, true), (2, '', NULL), (3, E'a,"b"\nc', false), (4, '\.', true))
        AS t(id, "the, text", id)"#;
    let reply = export(&mut client, sql, "csv");
    let expected =
        "id,\"the, text\",id_2\n1,,true\n2,\"\",\n3,\"a,\"\"b\"\"\nc\",false\n4,\"\\.\",true\n";
    assert_eq!(contents(&reply), expected);
    assert_eq!(reply.rows(), json!([[path_of(&reply), 4, expected.len()]]));
    assert_contains(reply.text(), "renamed: `id_2`");
}

#[test]
fn an_empty_result_still_has_its_header() {
    let mut client = exporter(Database::shared_demo(), &[]);
    let sql = "SELECT id, status FROM orders WHERE false";
    assert_eq!(contents(&export(&mut client, sql, "csv")), "id,status\n");
    assert_eq!(contents(&export(&mut client, sql, "jsonl")), "");
    assert_contains(export(&mut client, "SELECT", "csv").error(), "no columns");
}

#[test]
fn csv_marks_formulas_and_leaves_numbers() {
    let mut client = exporter(Database::shared_demo(), &[]);
    let formulas = r#"SELECT unnest(ARRAY['=1+1', '+A1', '-2+3', '@SUM(A1)', E'\t=1', ' =1', '＝1']) AS "=name""#;
    let reply = export(&mut client, formulas, "csv");
    assert!(contents(&reply).lines().all(|line| line.starts_with("\"'")), "{}", contents(&reply));
    assert_contains(reply.text(), "8 cell(s) of `=name` were marked as text");
    assert_contains(contents(&export(&mut client, formulas, "jsonl")), r#"{"=name":"=1+1"}"#);

    let numbers = "SELECT -1 a, -1.50 b, -1e300::float8 c, '-Infinity'::float8 d, interval '-1 day' e, '-5' f, '-' g, 'a=b' h";
    let reply = export(&mut client, numbers, "csv");
    assert_contains(contents(&reply), "\n-1,-1.50,-1e+300,-Infinity,-1 days,-5,-,a=b\n");
    assert_lacks(reply.text(), "marked");
}

#[test]
fn postgres_reads_back_the_csv_of_any_text() {
    let db = Database::new("CREATE TABLE sent (id int, body text); CREATE TABLE back (LIKE sent)");
    let mut random = fastrand::Rng::with_seed(20);
    let pieces = [",", "\"", "\n", "\r", "\\", "\\.", " ", ";", "é", "😀", "NULL", "x"];
    let row = |id| {
        let text: String = (0..random.usize(..6)).map(|_| random.choice(pieces).unwrap()).collect();
        // A leading return is marked as a formula would be.
        let text = text.trim_start_matches('\r');
        // Before version 18, psql stops at a line of `\.` even within quotes.
        format!("({id}, $t${}$t$)", text.replace("\n\\.", "\n \\."))
    };
    let rows: Vec<_> = (1..500).map(row).collect();
    db.execute(&format!("INSERT INTO sent VALUES (0, NULL), {}", rows.join(", ")));
    let mut client = exporter(&db, &[]);
    let path = path_of(&export(&mut client, "TABLE sent", "csv"));
    let copy = format!("psql '{}' -c 'COPY back FROM STDIN CSV HEADER' < '{path}'", db.url());
    Home::new().shell(&copy).run().success();
    assert_eq!(db.rows("TABLE back ORDER BY id"), db.rows("TABLE sent ORDER BY id"));
}

#[test]
fn no_limit_of_a_reply_cuts_a_file() {
    let mut client = exporter(Database::shared_cases(), &["--row-limit", "5"]);
    let sql = "SELECT n, repeat('é', CASE n WHEN 7 THEN 400000 ELSE 30 END) AS body, ARRAY['on edge']::mood[] AS moods
        FROM generate_series(1, $1::int) n";
    let reply = client
        .call_json("export_query", json!({"sql": sql, "params": [20_000], "format": "jsonl"}));
    let rows: Vec<Value> =
        contents(&reply).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(rows.len(), 20_000);
    assert!(
        rows.iter().zip(1..).all(|(row, n)| row["n"] == n && row["moods"] == json!(["on edge"]))
    );
    assert_eq!(rows[6]["body"], "é".repeat(400_000));
    assert_eq!(reply.json()["truncated"], false);
}
