//! `schema_map`.

use super::*;

/// A hub with 60 spokes of ten columns each.
const STAR: &str = "CREATE TABLE hub (id int PRIMARY KEY, label text);
    DO $$ BEGIN FOR n IN 10..69 LOOP EXECUTE format(
      'CREATE TABLE spoke_with_a_long_name_%s (id int PRIMARY KEY, hub_id int REFERENCES hub, first_name varchar(80),
         last_name varchar(80), created_at timestamptz, updated_at timestamptz, amount numeric(12, 2), remark text,
         is_active boolean, payload jsonb);
       COMMENT ON TABLE spoke_with_a_long_name_%1$s IS %L', n, repeat('said ', 20)); END LOOP; END $$";

fn line<'t>(map: &'t str, table: &str) -> &'t str {
    let is_its =
        |line: &&str| line.strip_prefix(table).is_some_and(|rest| rest.starts_with([' ', ':']));
    map.lines().find(is_its).unwrap_or_else(|| panic!("no line for {table} in\n{map}"))
}

#[test]
fn gives_a_line_for_each_table() {
    for mut client in both_roles() {
        let map = client.call("schema_map", json!({})).text();
        assert_eq!(line(&map, "seat"), "seat ~3: hall int, num int, note text?, PK(num, hall)");
        assert_eq!(
            line(&map, r#""Sales Dept"."Order""#),
            r#""Sales Dept"."Order" ~2: id bigint PK, "seat hall" int?, "seat num" int?, "größe" text, "#.to_owned()
                + r#"felt moods{'sad','so, so','it''s fine'}?, FK("seat num", "seat hall") -> seat(num, hall) "#
                + r"-- one | two --> three\nfour"
        );
        assert_contains(
            line(&map, r#""LineItem""#),
            r#""orderId" bigint? -> "Sales Dept"."Order","#,
        );
        assert_contains(line(&map, r#""LineItem""#), r#"UNIQUE("orderId", "unitPrice")"#);
        assert_eq!(line(&map, r#""Big Items""#), r#""Big Items" (view): id int, total numeric"#);
        assert_contains(line(&map, "pgbench.accounts"), "~500: aid int PK, balance numeric(12,2)");
        assert_contains(line(&map, "events"), "~30 (3003 partitions): day date");
        assert_lacks(&map, "events_");
        assert_contains(&map, "truncated_bytes: false");
    }
}

#[test]
fn gives_real_rows_as_json() {
    let reply =
        Database::shared_demo().mcp(&[]).call_json("schema_map", json!({ "focus": "orders" }));
    assert_eq!(texts(&reply, "table")[..3], ["orders", "customers", "order_items"]);
    assert_eq!(reply.column("columns")[0]["customer_id"], "int");
    assert_eq!(reply.column("primary_key")[0], json!(["id"]));
    assert_eq!(
        reply.column("references")[0],
        json!([{ "columns": ["customer_id"], "table": "customers", "to": ["id"] }])
    );
    assert_eq!(reply.column("enums")[0]["status"][0], "placed");
}

#[test]
fn short_type_names_mean_the_same_types() {
    let columns = "a timestamptz(3)[], b timestamp(0), c timetz, d char(2), e varchar[], f float8, g varbit(4), h bool";
    let db = Database::new(&format!("CREATE TABLE t ({columns})"));
    let map = db.mcp(&[]).call("schema_map", json!({})).text();
    assert_eq!(line(&map, "t").replace('?', ""), format!("t: {columns}"));
}

#[test]
fn centres_on_tables_or_keywords() {
    let [mut client, _] = both_roles();
    let mut tables = |args| texts(&client.call_json("schema_map", args), "table");
    assert_eq!(tables(json!({ "focus": "seat" }))[..2], ["seat", r#""Sales Dept"."Order""#]);
    assert_eq!(tables(json!({ "focus": "BREED" })), ["dog"]);
    assert_eq!(tables(json!({ "focus": "public.dog, 顧客" })), ["dog", r#""顧客""#]);
    assert_eq!(tables(json!({ "focus": ["a.b, c"] })), [r#""a.b, c""#]);
    assert_eq!(
        tables(json!({ "focus": "S | M", "schema": "Sales Dept" })),
        [r#""Sales Dept"."Order""#]
    );
    assert_eq!(tables(json!({ "schema": "pgbench" })), ["pgbench.accounts"]);
    assert_contains(client.call("schema_map", json!({ "focus": "remraks" })).error(), "`remarks`");
    assert_contains(
        client.call("schema_map", json!({ "focus": ["dog", "zebra"] })).text(),
        "matches `zebra`",
    );
}

#[test]
fn drops_detail_by_steps_and_says_so() {
    let db = Database::new(STAR);
    let map = |limit: usize, args: Value| {
        let text = db.mcp(&["--byte-limit", &limit.to_string()]).call("schema_map", args).text();
        assert!(text.len() <= limit);
        assert_lacks(&text, "result_too_large");
        text
    };
    assert_contains(map(40_000, json!({})), "-- said");
    for (limit, notice, kept, dropped) in [
        (16_000, "lost comments", "varchar(80)", "lost types"),
        (10_000, "lost types", "last_name", "lost most columns"),
        (5_000, "lost most columns", "hub_id -> hub", "were cut"),
        (3_500, "all but their names", "name_69", "were cut"),
        (1_500, "that matter least were cut", "hub: id PK", "name_69"),
    ] {
        let text = map(limit, json!({}));
        for part in [notice, kept, "truncated_bytes: true", "`focus`"] {
            assert_contains(&text, part);
        }
        assert_lacks(&text, dropped);
    }
    let focused = map(2_500, json!({ "focus": "hub" }));
    assert_contains(&focused, "hub: id int PK, label text?");
    assert_contains(&focused, "tables_in_all: 61");
    for args in [json!({ "response_format": "json" }), json!({ "diagram": true })] {
        assert_contains(map(6_000, args), "To fit the limit");
    }
}

#[test]
fn shows_nothing_of_a_hidden_schema() {
    let db = Database::new(AWKWARD);
    db.execute(
        "CREATE TYPE vault.secret_level AS ENUM ('top secret');
         CREATE TABLE clearance (level vault.secret_level, levels vault.secret_level[], row vault.secret_keys)",
    );
    let mut client = without_vault(&db);
    for args in [json!({}), json!({ "diagram": true }), json!({ "response_format": "json" })] {
        let map = client.call("schema_map", args).text();
        assert_contains(&map, "clearance");
        for name in ["secret", "vault"] {
            assert_lacks(&map, name);
        }
    }
    assert_lacks(client.call("schema_map", json!({ "focus": "secret_key" })).text(), "vault");
    assert!(client.call("schema_map", json!({ "schema": "vault" })).is_error());
}

#[test]
fn a_role_gets_what_it_may_read_with_a_notice() {
    let db = Database::new(
        "CREATE TABLE staff (id int PRIMARY KEY, name text, salary int UNIQUE); CREATE TABLE plans ()",
    );
    let role = db.role("GRANT SELECT (id, name) ON staff TO {role}");
    let map = client_of(&db.url_as(&role)).call("schema_map", json!({})).text();
    assert_eq!(line(&map, "staff"), "staff: id int PK, name text?");
    assert_contains(&map, "Left out: 1 table(s)");
    assert_contains(&map, "only the columns");
    assert_lacks(&map, "plans");
}

#[test]
fn waits_for_no_lock() {
    let db = Database::demo();
    let holder = db.session();
    holder.execute("BEGIN; LOCK orders, customers");
    let mut client = db.mcp(&[]);
    assert_contains(client.call("schema_map", json!({})).text(), "orders ~240:");
    assert_contains(
        client.call("join_path", json!({ "tables": ["orders", "customers"] })).text(),
        "JOIN",
    );
}

#[test]
fn a_diagram_holds_only_words_and_quoted_text() {
    let db = Database::new(
        r#"CREATE TABLE "end" (pk numeric(10, 2) PRIMARY KEY);
           CREATE TABLE "50% ""off""" ("2 größe" numeric UNIQUE REFERENCES "end")"#,
    );
    let diagram = db.mcp(&[]).call_json("schema_map", json!({ "diagram": true })).rows();
    expect_test::expect![[r##"
        erDiagram
          "50#37; #34;off#34;" {
            numeric _2_gr__e FK, UK "2 größe"
          }
          "end" {
            numeric(10_2) _pk PK "pk, numeric(10,2)"
          }
          "end" |o--o| "50#37; #34;off#34;" : "2 größe"
    "##]]
    .assert_eq(diagram[0][0].as_str().unwrap());
}
