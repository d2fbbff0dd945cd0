//! What `check`, `doctor`, `grants` and `spec new` make of the rules.

use super::{clinic, ruled};
use crate::support::*;

#[test]
fn check_reports_a_rule_that_matches_nothing() {
    let db = clinic(1);
    assert_lacks(ruled(&db.url(), "", &["check"]).run().stdout, "matches nothing");
    let slips = [
        "check",
        "--mask",
        "people.emial=email",
        "--deny-table",
        "billing.card_*",
        "--reveal",
        "*.api_kye",
    ];
    let report = ruled(&db.url(), "", &slips).run().stdout;
    assert_contains(&report, "`people.emial` in `masked_columns` matches nothing");
    assert_contains(&report, "Did you mean `people.email`?");
    assert_contains(&report, "`billing.card_*` in `denied_tables` matches nothing");
    assert_contains(&report, "Did you mean `*.api_key`?");
}

#[test]
fn a_malformed_rule_stops_the_start() {
    for (keys, cause) in [
        ("denied_columns: [ssn]", "`*.ssn` is every table's"),
        ("denied_tables: [a.b.c]", "is not `table` or `schema.table`"),
        ("masked_columns: { a.b: hsah }", "hash"),
        ("masked_columns: { a.b: credential }", "redact"),
    ] {
        let config =
            format!("connections: [{{ name: db, dsn: 'postgres://u@localhost/d', {keys} }}]");
        assert_contains(
            pgwright(&["tools", "--config", "c.yaml"]).file("c.yaml", config).run().stderr,
            cause,
        );
    }
    assert_contains(pgwright(&["tools", "--mask", "a.b"]).run().stderr, "=redact");
}

#[test]
fn doctor_prints_a_config_that_masks_what_looks_personal() {
    let db = Database::new(
        "CREATE TABLE customers (name text, \"contactEmail\" text, wants_email bool, \"home.phone\" text, zip text, password text);
        CREATE TABLE products (name text); INSERT INTO customers (\"contactEmail\") VALUES ('a@b.test')",
    );
    let report = db.pgwright(&["doctor"]).run().stdout;
    assert_contains(&report, "masked as credentials: customers.password");
    let rules = report.lines().skip_while(|line| line.trim() != "masked_columns:").skip(1);
    let rules: Vec<_> = rules.take_while(|line| line.starts_with(' ')).map(str::trim).collect();
    assert_eq!(
        rules,
        [
            r#""customers.\"home.phone\"": last4"#,
            "customers.contactEmail: email",
            "customers.name: hash"
        ]
    );
    let config = format!(
        "connections: [{{ name: db, dsn: '{}', access: write, masked_columns: {{ {} }} }}]",
        db.url(),
        rules.join(", ")
    );
    let report = pgwright(&["doctor", "--config", "c.yaml"]).file("c.yaml", config).run().stdout;
    assert_contains(&report, "each of the 3 rules");
    assert_lacks(&report, "look personal");
}

#[test]
fn grants_lock_what_is_denied_or_redacted_and_reads_still_work() {
    let db = clinic(1);
    let role = Role { name: format!("{}_ro", db.name), password: "unguessed".to_owned() };
    db.execute(
        &ruled(&db.url(), "", &["grants", "--role", &role.name, "--password", &role.password])
            .run()
            .stdout,
    );
    let session = db.session();
    session.execute(&format!("SET ROLE {}", role.name));
    for sql in [
        "TABLE audit_log",
        "TABLE everything",
        "SELECT ssn FROM people",
        "SELECT bio FROM people",
        "SELECT ssn FROM contacts",
        "SELECT internal_note FROM visits_late",
        "SELECT shout FROM people",
        "SELECT number FROM contacts",
        "SELECT size FROM contacts",
        "SELECT bio FROM cards",
        "SELECT doc FROM cards",
    ] {
        assert_contains(session.try_rows(sql).unwrap_err(), "permission denied");
    }
    session.execute("SELECT id, city FROM contacts; SELECT id, city FROM cards");
    let mut client = ruled(&db.url_as(&role), "", &["serve"]).mcp();
    let person = client.query("SELECT * FROM people WHERE id = 1");
    assert_eq!(
        [person.column("email"), person.column("bio")],
        [json!(["***@site1.test"]), json!(["[masked]"])]
    );
    assert_eq!(client.query("SELECT count(*) FROM visits").rows(), json!([[9]]));
    assert_contains(client.call("sample_rows", json!({ "table": "people" })).text(), "Oslo");
    assert_contains(
        client.query("SELECT id FROM people WHERE bio IS NULL").error(),
        "protected_column",
    );
}

#[test]
fn a_draft_leaves_out_credentials_and_what_is_denied() {
    let db = clinic(1);
    let draft = ruled(&db.url(), "", &["spec", "new", "--table", "people"]).run().stdout;
    ["password_hash", "ssn", "if email"].iter().for_each(|absent| assert_lacks(&draft, absent));
    assert_contains(&draft, "token_count");
    let tested =
        ruled(&db.url(), "", &["spec", "test", "draft.yaml"]).file("draft.yaml", draft).run();
    assert!(tested.code == Some(0), "{}{}", tested.stdout, tested.stderr);
    let drafted = db
        .pgwright(&["spec", "new", "--query", "SELECT id FROM people WHERE password_hash = $1"])
        .run();
    assert_contains(drafted.stdout, "{{ password_hash }}");
    assert_contains(drafted.stderr, "uses a credential");
}
