//! No tool shows a value, a share or a count of rows that its caller could not select.

use super::*;

const GUARDED: &str = "
    CREATE TABLE cases (id int PRIMARY KEY, tenant text, topic text, facts jsonb);
    INSERT INTO cases SELECT n, t, 'topic of ' || t, jsonb_build_object(t || '_key', 1)
    FROM generate_series(1, 240) n, LATERAL (SELECT CASE WHEN n <= 40 THEN 'aspen' ELSE 'birch' END) _ (t);
    ALTER TABLE cases ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON cases USING (tenant = current_setting('app.tenant', true));
    CREATE TABLE replies (case_id int); INSERT INTO replies VALUES (1), (100), (101), (102);
    ANALYZE";

/// All that the tools say of `table`, and of where `text` is.
fn everything(client: &mut Client, table: &str, text: &str) -> String {
    let calls = [
        ("schema_map", json!({})),
        ("schema_map", json!({ "question": format!("{table} with {text}") })),
        ("profile_table", json!({ "table": table })),
        ("find_value", json!({ "text": text })),
    ];
    let replies = calls.map(|(tool, args)| client.call(tool, args).text()).concat();
    replies.lines().filter(|line| !line.starts_with("duration_ms")).collect::<Vec<_>>().join("\n")
}

#[test]
fn each_caller_learns_only_of_its_own_rows() {
    let db = Database::new(GUARDED);
    let config = format!(
        "connections: [{{ name: db, dsn: '{}', session: {{ settings: {{ app.tenant: {{ claim: tenant }} }} }} }}]",
        db.url_as(&db.reader())
    );
    for (own, other, rows) in [("aspen", "birch", 40), ("birch", "aspen", 200)] {
        let run = pgwright(&["serve", "--config", "c.yaml", "--claim", &format!("tenant={own}")]);
        let mut client = run.file("c.yaml", &config).mcp();
        let said = everything(&mut client, "cases", "topic of");
        for part in [
            &format!("'topic of {own}' 100%"),
            &format!("{own}_key"),
            &format!("all {rows} rows"),
            "Row-level security",
        ] {
            assert_contains(&said, part);
        }
        assert_lacks(&said, other);
        assert_lacks(&said, "approx_rows");
        assert_lacks(&said, "~240");
        // The parents that it cannot see do not speak against the key.
        assert_contains(&said, "case_id int? ~> cases");
    }
}

#[test]
fn a_role_that_sees_no_row_is_told_so_and_given_no_estimate() {
    let db = Database::new(GUARDED);
    let said = everything(&mut client_of(&db.url_as(&db.reader())), "cases", "topic of");
    assert_contains(&said, "cases (row security)");
    for hidden in ["240", "aspen", "birch"] {
        assert_lacks(&said, hidden);
    }
}

#[test]
fn a_protected_column_has_no_values_to_show_or_to_find() {
    let mut client = billing().mcp(&[]);
    let said = everything(&mut client, "users", "hush");
    assert_contains(&said, "[masked]");
    assert_lacks(&said, "hush0");

    let rules = [
        "--mask",
        "customers.province=hash",
        "--deny-column",
        "customers.settings",
        "--deny-table",
        "ledger",
    ];
    let mut client = billing().mcp(&rules);
    let said = everything(&mut client, "customers", "quebec");
    assert_contains(&said, "province text? (masked)");
    assert_contains(&said, "Not searched: 2 masked column(s)");
    for hidden in ["Québec", "Ontario", "settings", "fr-CA", "ledger", "Chargebacks"] {
        assert_lacks(&said, hidden);
    }
    let mut fresh = billing().mcp(&rules[2..]);
    let (_, notes) = super::joins::paths(&mut fresh, &["subscriptions", "customers"]);
    assert_contains(notes, "100 of 100 sampled values match");
    assert_eq!(
        client.call_json("find_value", json!({ "text": "firm 42" })).rows()[0][2],
        "Firm 42"
    );
}
