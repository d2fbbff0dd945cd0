//! get_table_ddl, judged by pg_dump.

use std::process::Command;

use super::*;

const PREREQUISITES: &str = include_str!("../fixtures/ddl/prerequisites.sql");
/// Each with the first major version that can run it.
const TABLES: [(u32, &str); 3] = [
    (14, include_str!("../fixtures/ddl/tables.sql")),
    (15, include_str!("../fixtures/ddl/tables_15.sql")),
    (18, include_str!("../fixtures/ddl/tables_18.sql")),
];

/// The database's schema, without the lines that hold a key made for each dump.
fn dump(db: &Database) -> Vec<String> {
    let output = Command::new(Server::postgres().program("pg_dump"))
        .args(["--schema-only", &db.url()])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    text.lines().filter(|line| !line.starts_with('\\')).map(str::to_owned).collect()
}

#[track_caller]
fn assert_same_dump(original: &Database, copy: &Database) {
    let (original, copy) = (dump(original), dump(copy));
    let same = original.iter().zip(&copy).take_while(|(left, right)| left == right).count();
    let around = |lines: &[String]| {
        lines.iter().skip(same.saturating_sub(3)).take(12).cloned().collect::<Vec<_>>().join("\n")
    };
    assert!(
        original == copy,
        "the original has:\n{}\n\nthe copy has:\n{}",
        around(&original),
        around(&copy)
    );
}

#[test]
fn pg_dump_prints_the_recreated_tables_as_it_prints_the_originals() {
    let (original, copy) = (Database::new(PREREQUISITES), Database::new(PREREQUISITES));
    let (owner, version) = (original.role(""), original.server.version());
    for (_, sql) in TABLES.iter().filter(|(since, _)| version >= *since) {
        original.execute(&sql.replace("{role}", &owner.name));
    }
    let [mut superuser, mut reader] = clients_of(&original, &original.reader());
    let tables = original.rows(
        "SELECT oid::regclass FROM pg_class WHERE relkind IN ('r', 'p', 'f') AND NOT relispartition AND oid >= 16384 ORDER BY oid",
    );
    assert!(tables.len() >= 18);
    assert_ne!(dump(&original), dump(&copy));
    for table in tables.concat() {
        let ddl = whole_script(&mut superuser, "get_table_ddl", json!({"table": table}));
        assert_eq!(whole_script(&mut reader, "get_table_ddl", json!({"table": table})), ddl);
        // The statements must not lean on a search path.
        copy.execute(&format!("SET search_path = ''; {ddl}"));
    }
    assert_same_dump(&original, &copy);
}

#[test]
fn a_parent_and_its_partitions_can_be_recreated_one_by_one() {
    let original = Database::new(
        "CREATE TABLE log (id serial, day date, PRIMARY KEY (id, day), CHECK (id > 0)) PARTITION BY RANGE (day);
         CREATE INDEX ON log (day); CREATE TABLE log_rest PARTITION OF log DEFAULT",
    );
    let (copy, mut client) = (Database::new(""), client_of(&original.url()));
    for table in ["log", "log_rest"] {
        copy.execute(&whole_script(
            &mut client,
            "get_table_ddl",
            json!({"table": table, "include_partitions": false}),
        ));
    }
    assert_same_dump(&original, &copy);
}

#[test]
fn a_child_keeps_the_order_of_its_columns() {
    let original = Database::new(
        "CREATE TABLE parent (id int NOT NULL, name text);
         CREATE TABLE adopted (own date, name text, id int NOT NULL); ALTER TABLE adopted INHERIT parent;
         CREATE TABLE born (own date) INHERITS (parent); CREATE TABLE plain () INHERITS (parent);
         ALTER TABLE parent ADD late int NOT NULL DEFAULT 7 CHECK (late > 0),
           ADD doubled int GENERATED ALWAYS AS (id * 2) STORED",
    );
    let (copy, mut client) = (Database::new(""), client_of(&original.url()));
    for table in ["parent", "adopted", "born", "plain"] {
        let ddl = whole_script(&mut client, "get_table_ddl", json!({"table": table}));
        assert_eq!(ddl.contains("INHERITS"), table == "plain", "{ddl}");
        copy.execute(&ddl);
    }
    for sql in [
        "SELECT table_name, column_name, is_nullable, column_default, generation_expression
         FROM information_schema.columns WHERE table_schema = 'public' ORDER BY 1, ordinal_position",
        "SELECT inhrelid::regclass::text, inhparent::regclass::text FROM pg_inherits ORDER BY 1",
        "SELECT conrelid::regclass::text, conname, coninhcount FROM pg_constraint WHERE oid >= 16384 ORDER BY 1, 2",
    ] {
        assert_eq!(copy.rows(sql), original.rows(sql));
    }
}

#[test]
fn an_ordinary_table_reads_as_a_person_would_write_it() {
    for mut client in both_roles() {
        let text = client
            .call(
                "get_table_ddl",
                json!({"table": "pgbench.accounts", "response_format": "markdown"}),
            )
            .text();
        assert_contains(
            text,
            "CREATE SCHEMA IF NOT EXISTS pgbench;
CREATE TABLE pgbench.accounts (
    aid integer NOT NULL,
    balance numeric(12,2) DEFAULT 0 NOT NULL,
    CONSTRAINT accounts_pkey PRIMARY KEY (aid),
    CONSTRAINT accounts_balance_check CHECK ((balance >= (0)::numeric))
);
",
        );
    }
}

#[test]
fn the_first_page_of_thousands_of_partitions_holds_the_whole_parent() {
    for mut client in both_roles() {
        let reply = client.call("get_table_ddl", json!({"table": "events"}));
        assert!(reply.text().len() <= 40_000);
        assert_contains(notices(&reply), "offset");
        let ddl = script(&reply.rows());
        assert_contains(&ddl, "FOREIGN KEY (aid) REFERENCES pgbench.accounts(aid);");
        assert_contains(
            &ddl,
            "CREATE TABLE public.events_20000101 PARTITION OF public.events_2000 FOR VALUES",
        );
        assert!(ddl.ends_with(';'));
    }
}

#[test]
fn credentials_in_a_foreign_table_are_masked() {
    let db = Database::new(
        "CREATE FOREIGN DATA WRAPPER any_options; CREATE SERVER far FOREIGN DATA WRAPPER any_options;
         CREATE FOREIGN TABLE remote (id int) SERVER far OPTIONS (password 'hunter2', url 'x://me:hunter2@far', name 'kept')",
    );
    let ddl = client_of(&db.url()).call("get_table_ddl", json!({"table": "remote"})).text();
    assert_contains(ddl, "OPTIONS (password '********', url '********', name 'kept')");
}
