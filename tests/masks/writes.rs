//! No write or DDL chooses by a protected value, stores its mask or takes it out from under its rule.

use super::{assert_discreet, assert_protected, client, clinic};
use crate::support::*;

#[test]
fn a_write_that_uses_a_protected_column_is_refused() {
    let db = clinic(1);
    let mut client = client(&db);
    for sql in [
        "DELETE FROM visits WHERE phone LIKE '%1'",
        "UPDATE people SET city = 'x' WHERE ssn = 'a'",
        "UPDATE people SET email = 'a@b.test' WHERE id = 1",
        "UPDATE people SET password_hash = 'x' WHERE id = 1",
        "UPDATE people SET city = bio",
        "UPDATE people p SET city = p::text",
        "UPDATE cities SET id = 5 FROM people WHERE people.email = cities.city",
        "INSERT INTO cities SELECT email, id FROM people",
        "INSERT INTO people VALUES (20, 'x', 'y')",
        "INSERT INTO people (id) VALUES (1) ON CONFLICT (email) DO NOTHING",
        "WITH gone AS (DELETE FROM visits RETURNING phone) INSERT INTO cities (city) SELECT phone FROM gone",
        "INSERT INTO cities (city) SELECT r.email FROM people p, jsonb_to_record(to_jsonb(p)) r(email text)",
        "INSERT INTO cities (city) SELECT p.to_jsonb FROM people p",
        "DELETE FROM cities USING people p, concat(p.email) e WHERE e NOT LIKE 'zq%'",
        "ALTER TABLE cities ATTACH PARTITION people FOR VALUES FROM (0) TO (1)",
        "ALTER TABLE people INHERIT cities",
        "ALTER TABLE cities ADD ssn text, ADD CHECK (ssn::int > 0)",
        "CREATE TABLE loot AS SELECT * FROM people",
        "CREATE VIEW loot AS SELECT bio FROM people",
        "CREATE INDEX ON people ((bio::int))",
        "ALTER TABLE people ADD CHECK (ssn < 'zq')",
        "ALTER TABLE people ADD copy text GENERATED ALWAYS AS (password_hash) STORED",
        "ALTER TABLE people RENAME password_hash TO plain",
        "ALTER TABLE people RENAME TO others",
        "ALTER TABLE visits ALTER phone TYPE int USING 1",
        "ALTER TABLE visits DETACH PARTITION visits_late",
    ] {
        assert_protected(&client.call_json("execute", json!({ "sql": sql })), sql);
    }
    for sql in [
        "DROP TABLE audit_log",
        "TRUNCATE audit_log",
        "DELETE FROM audit_log",
        "TRUNCATE people CASCADE",
    ] {
        assert!(client.call_json("execute", json!({ "sql": sql })).is_error(), "{sql}");
    }
    assert_eq!(db.value("SELECT count(*) FROM audit_log"), "3");
}

#[test]
fn other_writes_work_and_return_masks() {
    let db = clinic(1);
    let mut client = client(&db);
    let mut execute = |sql: &str| client.call_json("execute", json!({ "sql": sql }));
    let returned = execute("UPDATE people SET city = 'Rome' WHERE id = 1 RETURNING *");
    assert_contains(returned.text(), "***@site1.test");
    assert_discreet(&returned, "RETURNING *");
    for sql in [
        "INSERT INTO people (id, city) VALUES (20, 'x')",
        "DELETE FROM people WHERE id = 20 AND password_hash IS NULL",
        "INSERT INTO cities SELECT 'c' || id, id FROM people p FOR UPDATE OF p",
        "ALTER TABLE people ADD age int",
        "CREATE INDEX ON people (city)",
    ] {
        execute(sql).text();
    }
    assert_eq!(db.value("SELECT email FROM people WHERE city = 'Rome'"), "zq501@site1.test");
}

#[test]
fn a_broken_constraint_quotes_no_protected_value() {
    let db = clinic(1);
    db.execute("CREATE TABLE keys (token text); INSERT INTO keys VALUES ('zq51'), ('zq51')");
    db.execute(
        "CREATE VIEW locals AS SELECT id, city FROM people WHERE city = 'Oslo' WITH CHECK OPTION",
    );
    let mut client = client(&db);
    let mut execute = |sql: &str| client.call_json("execute", json!({ "sql": sql }));
    for sql in [
        "UPDATE people SET id = NULL WHERE id = 11",
        "UPDATE visits_late SET id = 1",
        "UPDATE locals SET city = 'Rome' WHERE id = 3",
        "CREATE UNIQUE INDEX ON keys (token)",
        "CREATE UNIQUE INDEX CONCURRENTLY ON keys (token)",
    ] {
        let reply = execute(sql);
        assert_contains(reply.error(), "Withheld");
        assert_discreet(&reply, sql);
    }
    assert_contains(execute("UPDATE people SET id = 1 WHERE id = 11").error(), "Key (id)=(1)");
}

#[test]
fn rows_that_cascade_into_a_hidden_table_still_count() {
    let db = Database::new(
        "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE hidden (id int REFERENCES a ON DELETE CASCADE);
        INSERT INTO a VALUES (1); INSERT INTO hidden SELECT 1 FROM generate_series(1, 9)",
    );
    let mut client = db.mcp(&["--allow-writes", "--deny-table", "hidden"]);
    let reply = client.call_json("execute", json!({ "sql": "DELETE FROM a", "max_rows": 5 }));
    assert_eq!(reply.error_code(), "too_many_rows_affected");
    assert_lacks(
        client.call_json("execute", json!({ "sql": "DELETE FROM a" })).text(),
        "public.hidden",
    );
}
