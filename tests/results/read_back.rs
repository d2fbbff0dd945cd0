//! DuckDB reads each format back.

use super::exporting::*;
use crate::support::*;

/// The `types` and `rows` that DuckDB finds in an export.
fn read_back(reply: &Reply) -> Value {
    let mut command = external("python");
    command.arg(repository("tests/fixtures/export/read_back.py")).arg(path_of(reply));
    Process::spawn(&mut command).finish().json()
}

fn parsed(json: &Value) -> Value {
    serde_json::from_str(json.as_str().unwrap()).unwrap()
}

#[test]
#[ignore = "needs DuckDB"]
fn every_listed_value_in_every_format() {
    let db = Database::shared_cases();
    // Both types arrived in pgvector 0.7.
    let has_new_vectors = db.value("SELECT to_regtype('halfvec') IS NOT NULL") == "t";
    let cases: Vec<Value> = include_str!("../fixtures/cases/values.jsonl")
        .lines()
        .filter(|line| {
            has_new_vectors || !(line.contains("::halfvec") || line.contains("::sparsevec"))
        })
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let statements = || cases.iter().map(|case| case["sql"].as_str().unwrap());
    let columns: Vec<_> =
        statements().enumerate().map(|(at, sql)| format!("({sql}) AS c{at}")).collect();
    let mut client = exporter(db, &[]);
    let [csv, jsonl, parquet] = ["csv", "jsonl", "parquet"].map(|format| {
        read_back(&export(&mut client, &format!("SELECT {}", columns.join(", ")), format))
    });

    for (at, (sql, cell)) in statements().zip(cases.iter().map(|case| &case["cell"])).enumerate() {
        assert_eq!(parsed(&jsonl["rows"][0][0])[format!("c{at}")], *cell, "jsonl: {sql}");
        let text = match cell {
            Value::Null | Value::String(_) => cell.clone(),
            Value::Array(_) => db.value(sql).into(),
            other => other.to_string().into(),
        };
        assert_eq!(csv["rows"][0][at], text, "csv: {sql}");
        let typed = &parquet["rows"][0][at];
        match (parquet["types"][at].as_str().unwrap(), cell) {
            ("JSON", _) => assert_eq!(parsed(typed), *cell, "parquet: {sql}"),
            ("BIGINT", Value::String(_)) => assert_eq!(*typed, parsed(cell), "parquet: {sql}"),
            // The values of a column share one scale.
            ("DECIMAL(38,2)[]", _) => assert_eq!(*typed, json!(["1.10", "2.00"]), "{sql}"),
            ("FLOAT", _) => {
                assert_eq!(typed.as_f64().unwrap() as f32, cell.as_f64().unwrap() as f32)
            }
            _ => assert_eq!(typed, cell, "parquet: {sql}"),
        }
    }
}

#[test]
#[ignore = "needs DuckDB"]
fn parquet_has_real_types_wherever_they_hold_every_value() {
    let cases = [
        ("int2", "'-3', NULL", "SMALLINT", json!([-3, null])),
        ("bool", "'t', 'f'", "BOOLEAN", json!([true, false])),
        ("numeric(8,2)", "'-0.05', '999999.99'", "DECIMAL(8,2)", json!(["-0.05", "999999.99"])),
        ("numeric", "'-1.5', '20.125'", "DECIMAL(38,3)", json!(["-1.500", "20.125"])),
        ("numeric(8,2)", "'1', 'NaN'", "VARCHAR", json!(["1.00", "NaN"])),
        ("numeric", "'1e30', '1e-9'", "VARCHAR", json!([format!("1{:030}", 0), "0.000000001"])),
        ("date", "'0001-01-01', '9999-12-31'", "DATE", json!(["0001-01-01", "9999-12-31"])),
        (
            "date",
            "'2024-02-29', '0044-03-15 BC'",
            "VARCHAR",
            json!(["2024-02-29", "0044-03-15 BC"]),
        ),
        ("time", "'23:59:59.999999', NULL", "TIME", json!(["23:59:59.999999", null])),
        (
            "timestamp",
            "'1969-12-31 23:59:59.5', NULL",
            "TIMESTAMP",
            json!(["1969-12-31T23:59:59.500000", null]),
        ),
        (
            "timestamp",
            "'2024-01-01', 'infinity'",
            "VARCHAR",
            json!(["2024-01-01T00:00:00", "infinity"]),
        ),
        (
            "timestamptz",
            "'1850-01-01 00:00Z', '2024-07-01 12:00Z'",
            "TIMESTAMP WITH TIME ZONE",
            json!(["1850-01-01T00:00:00Z", "2024-07-01T12:00:00Z"]),
        ),
        ("bytea", "'', NULL", "BLOB", json!(["\\x", null])),
        ("uuid", "NULL, NULL", "UUID", json!([null, null])),
        ("int[]", "'{}', '{{1,NULL},{3,4}}'", "INTEGER[][]", json!([[], [[1, null], [3, 4]]])),
        (
            "text[]",
            "NULL, '{\"a,b\",\"NULL\",NULL}'",
            "VARCHAR[]",
            json!([null, ["a,b", "NULL", null]]),
        ),
        ("int[]", "'{1}', '{{2}}'", "VARCHAR", json!(["{1}", "{{2}}"])),
        ("int[]", "'{1}', '[0:0]={2}'", "VARCHAR", json!(["{1}", "[0:0]={2}"])),
    ];
    let columns = cases
        .iter()
        .enumerate()
        .map(|(at, (ty, values, ..))| format!("(ARRAY[{values}]::text[])[n]::{ty} AS c{at}"));
    let sql =
        format!("SELECT {} FROM generate_series(1, 2) n", columns.collect::<Vec<_>>().join(", "));
    let db = Database::new("");
    db.execute(&format!("ALTER DATABASE {} SET TimeZone = 'Asia/Kolkata'", db.name));
    let mut client = exporter(&db, &[]);
    let reply = export(&mut client, &sql, "parquet");
    let found = read_back(&reply);
    for (at, (_, values, ty, cells)) in cases.iter().enumerate() {
        let column = json!([found["rows"][0][at], found["rows"][1][at]]);
        assert_eq!((&found["types"][at], &column), (&json!(ty), cells), "{values}");
        assert_eq!(reply.text().contains(&format!("`c{at}` is written as text")), *ty == "VARCHAR");
    }
    let none = read_back(&export(&mut client, "SELECT 1 AS n WHERE false", "parquet"));
    assert_eq!(none, json!({"types": ["INTEGER"], "rows": []}));
}

#[test]
#[ignore = "needs DuckDB"]
fn a_late_value_decides_the_type_of_every_row_group() {
    let sql = "SELECT n, CASE n WHEN 9000 THEN 'NaN' ELSE n::numeric END, repeat('x', 1000) FROM generate_series(1, 9000) n";
    let mut client = exporter(Database::shared_demo(), &[]);
    let found = read_back(&export(&mut client, sql, "parquet"));
    let row =
        |n: i32| json!([n, if n == 9000 { "NaN".into() } else { n.to_string() }, "x".repeat(1000)]);
    assert!(found["rows"] == Value::from_iter((1..=9000).map(row)));
}
