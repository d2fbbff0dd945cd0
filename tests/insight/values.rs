//! `profile_table`, `find_value` and `sample_rows`, and the hints for a column that is not there.

use super::*;

/// A column's row, from `null_share` on.
#[track_caller]
fn profile(client: &mut Client, table: &str, column: &str) -> Value {
    let reply = client.call_json("profile_table", json!({ "table": table, "columns": [column] }));
    assert_eq!(
        reply.json()["columns"],
        json!(["column", "type", "null_share", "distinct", "values"])
    );
    reply.rows()[0].as_array().unwrap()[2..].into()
}

#[track_caller]
fn best(client: &mut Client, text: &str) -> Value {
    let rows = client.call_json("find_value", json!({ "text": text })).rows();
    rows[0].as_array().map_or(Value::Null, |row| row[..3].into())
}

#[test]
fn a_profile_is_the_same_from_statistics_and_from_rows() {
    let fresh = Database::new(&BILLING.replace("ANALYZE;", ""));
    for db in [billing(), &fresh] {
        let mut client = db.mcp(&[]);
        for (table, column, expected) in [
            ("customers", "province", json!([0.1, 2, "'Ontario' 60%, 'Québec' 30%"])),
            ("invoices", "state", json!([0, 2, "'finalized' 75%, 'draft' 25%"])),
            ("invoices", "amount_cents", json!([0, 600, "from 100 to 699"])),
            ("invoices", "issued_on", json!([0, 366, "from '2024-01-01' to '2024-12-31'"])),
            ("invoices", "plan_id", json!([1, 0, null])),
        ] {
            assert_eq!(profile(&mut client, table, column), expected, "{column}");
        }
        let keys = profile(&mut client, "customers", "settings")[2].to_string();
        for part in ["locale: string (", "'fr-CA'", "limits.seats: number"] {
            assert_contains(&keys, part);
        }
    }
}

#[test]
fn every_table_and_type_can_be_profiled_and_searched() {
    for mut client in both_roles().into_iter().chain([Database::shared_cases().mcp(&[])]) {
        for table in texts(&client.call_json("schema_map", json!({})), "table") {
            let reply = client.call("profile_table", json!({ "table": table }));
            // Only what cannot be selected either may fail.
            if reply.is_error() {
                assert!(client.query(&format!("TABLE {table}")).is_error(), "{}", reply.error());
            }
        }
        for text in ["it's", "a|b\\", "[(*", "顧客", "12345"] {
            let said = client.call("find_value", json!({ "text": text })).text();
            assert_lacks(said.replace("failed or took too long: never_filled.", ""), "failed");
        }
    }
}

#[test]
fn a_large_table_is_sampled_from_all_over() {
    let db = Database::new(
        "CREATE TABLE log WITH (autovacuum_enabled = off) AS
         SELECT n, CASE WHEN n <= 40000 THEN 'early' ELSE 'late' END AS era FROM generate_series(1, 100000) n",
    );
    let text = db.mcp(&[]).call("profile_table", json!({ "table": "log" })).text();
    for part in ["a sample of", "'early'", "'late'"] {
        assert_contains(&text, part);
    }
}

#[test]
fn finds_a_value_however_it_is_spelt() {
    let mut client = billing().mcp(&[]);
    for text in ["Québec", "Quebec", "QUEBEC", "quebek", "qebec", "queebec", "qeubec"] {
        assert_eq!(best(&mut client, text), json!(["customers", "province", "Québec"]), "{text}");
    }
    for (text, expected) in [
        ("finalised", json!(["invoices", "state", "finalized"])),
        ("FR-ca", json!(["customers", "settings", "fr-CA"])),
        ("key account", json!(["customers", "labels", "key_account"])),
        ("firm 42", json!(["customers", "name", "Firm 42"])),
        ("70007", json!(["webhooks", "customer_id", "70007"])),
        ("Manitoba", Value::Null),
    ] {
        assert_eq!(best(&mut client, text), expected, "{text}");
    }
    let elsewhere =
        client.call_json("find_value", json!({ "text": "Quebec", "tables": ["plans"] }));
    assert_eq!(elsewhere.rows(), json!([]));
}

#[test]
fn a_search_says_what_it_left_out_and_waits_for_no_lock() {
    let db = Database::new(
        "CREATE TABLE busy AS SELECT 'needle' AS word; CREATE TABLE free AS TABLE busy; CREATE VIEW seen AS TABLE free",
    );
    let holder = db.session();
    holder.execute("BEGIN; LOCK busy");
    let mut client = db.mcp(&[]);
    let reply = client.call_json("find_value", json!({ "text": "needle" }));
    assert_eq!(texts(&reply, "table"), ["free"]);
    assert_contains(notices(&reply), "another session has locked them: busy");
    assert_contains(notices(&reply), "Views are searched only when named");
    let named = client.call_json("find_value", json!({ "text": "needle", "tables": ["seen"] }));
    assert_eq!(texts(&named, "table"), ["seen"]);
    assert_contains(
        client.call("profile_table", json!({ "table": "busy" })).text(),
        "No rows could be read",
    );
}

#[test]
fn column_grants_bound_every_tool() {
    let role = billing().role("GRANT SELECT (id, name) ON customers TO {role}");
    let mut client = client_of(&billing().url_as(&role));
    let table = json!({ "table": "customers" });
    assert_eq!(texts(&client.call_json("profile_table", table.clone()), "column"), ["id", "name"]);
    let sample = client.call_json("sample_rows", table);
    assert_eq!(sample.json()["columns"], json!(["id", "name"]));
    assert_contains(notices(&sample), "6 column(s) that role");
    assert_eq!(best(&mut client, "Quebec"), Value::Null);
    assert_eq!(best(&mut client, "firm 42")[2], "Firm 42");
    for tool in ["profile_table", "sample_rows"] {
        let refused = client.call(tool, json!({ "table": "customers", "columns": ["province"] }));
        assert_contains(refused.error(), "permission denied");
    }
}

#[test]
fn a_sample_spends_little_on_nulls() {
    let spare: String = (1..=120).map(|n| format!(", NULL::text AS spare_{n}")).collect();
    let db = Database::new(&format!(
        "CREATE TABLE wide AS SELECT id {spare} FROM generate_series(1, 50) id"
    ));
    let mut client = db.mcp(&[]);
    let text = client.call("sample_rows", json!({ "table": "wide" })).text();
    assert!(text.len() < 2_500, "{} bytes", text.len());
    assert_contains(&text, "as null in each of these rows: spare_1, ");
    assert_contains(&text, "| 20 |");
    let chosen = client
        .call_json("sample_rows", json!({ "table": "wide", "columns": "spare_2, id", "limit": 1 }));
    assert_eq!(chosen.rows(), json!([[null, 1]]));
}

#[test]
fn a_hint_for_a_column_does_not_mislead() {
    let mut client = billing().mcp(&[]);
    let error = client.query("SELECT subscription_id FROM organizations").error();
    assert_lacks(&error, "Did you mean");
    assert_contains(&error, "Other tables have such a column: `invoice_subscriptions`");
    assert_contains(
        client.query("SELECT organization_name FROM organizations").error(),
        "Did you mean `name`?",
    );
    let error = client.query("SELECT name FROM customers c, organizations o, plans").error();
    assert_contains(error, "a column of `customers`, `organizations`");
}
