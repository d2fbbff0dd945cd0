//! Specs that say a whole operation: `expect`, earlier results, `values_from`, `may_fail` and paging.

use super::serve;
use crate::support::*;

const SHOP: &str = "
CREATE TABLE invoices (id int PRIMARY KEY, status text, last_refund_id int);
CREATE TABLE refund_reasons (slug text PRIMARY KEY);
CREATE TABLE refunds (id serial, invoice_id int, amount numeric, reason text);
INSERT INTO invoices VALUES (1, 'paid'), (2, 'open');
INSERT INTO refund_reasons VALUES ('duplicate'), ('goodwill');";

pub(super) const REFUND: &str = "
name: refund
description: Refund part of an invoice.
access: write
params:
  invoice: integer
  amount: number
  reason: { type: string, values_from: SELECT slug FROM refund_reasons ORDER BY 1 }
sections:
  refund:
    sql: INSERT INTO refunds (invoice_id, amount, reason) VALUES ({{ invoice }}, {{ amount }}, {{ reason }}) RETURNING id
    expect: { rows: 1 }
  invoice_row:
    sql: UPDATE invoices SET last_refund_id = {{ refund.id }} WHERE id = {{ invoice }} AND status = 'paid'
    expect: { rows: 1, else: 'Invoice {{ invoice }} is not paid.' }
";

/// Holds a server of [`REFUND`], compiled or loaded, to what that spec says.
pub(super) fn refunds_all_or_nothing(db: &Database, client: &mut Client) {
    db.execute(SHOP);
    let mut refund = |invoice, reason| {
        client.call("refund", json!({"invoice": invoice, "amount": 5, "reason": reason}))
    };
    let unpaid = refund(2, "goodwill");
    assert_eq!(unpaid.error_code(), "expectation_failed");
    assert_contains(unpaid.error(), "Invoice 2 is not paid.");
    let misspelt = refund(1, "godwill");
    assert_eq!(misspelt.error_code(), "invalid_parameter");
    assert_contains(misspelt.error(), "Did you mean `goodwill`?");
    assert_eq!(db.value("SELECT count(*) FROM refunds"), "0");

    db.execute("INSERT INTO refund_reasons VALUES ('outage')");
    refund(1, "outage").text();
    let linked = "SELECT reason FROM invoices JOIN refunds r ON r.id = last_refund_id";
    assert_eq!(db.value(linked), "outage");
}

#[test]
fn a_failed_expectation_leaves_nothing_behind() {
    let db = Database::new("");
    refunds_all_or_nothing(&db, &mut serve(&db, REFUND, &["--allow-writes"]));
}

#[test]
fn an_expectation_counts_every_row_whatever_the_limits() {
    let spec = |name, expect| {
        format!(
            "name: {name}\ndescription: d\nparams: {{n: integer}}\nexpect: {expect}
sql: SELECT repeat('x', 500) FROM generate_series(1, {{{{ n }}}})\n---\n"
        )
    };
    let specs = spec("one", "{rows: 1}")
        + &spec("many", "{min: 900, max: 1500}")
        + &spec("few", "{max: 2}");
    let mut client =
        serve(Database::shared_demo(), &specs, &["--row-limit", "1", "--byte-limit", "2000"]);
    for (tool, holding, failing) in [
        ("one", &[1][..], &[0, 2, 5000][..]),
        ("many", &[900, 1500], &[899, 1501]),
        ("few", &[0, 2], &[3]),
    ] {
        holding.iter().for_each(|n| drop(client.call(tool, json!({"n": n})).text()));
        for (n, offset) in failing.iter().flat_map(|n| [None, Some(0), Some(1)].map(|at| (n, at))) {
            let reply = client.call(tool, json!({"n": n, "offset": offset}));
            assert_eq!(reply.error_code(), "expectation_failed", "{tool} {n} {offset:?}");
        }
    }
}

#[test]
fn an_earlier_cell_arrives_whole_with_its_type_and_only_from_one_row() {
    let spec = "
name: t
description: d
params: {n: integer}
sections:
  first:
    show: none
    sql: |
      SELECT 0.1::float8 + 0.2 AS f, 1.10 AS d, ARRAY['a,b', NULL] AS a, NULL::date AS nothing,
        repeat('é''; --', 50000) AS long, 'shipped' AS word FROM generate_series(1, {{ n }})
  second: |
    SELECT {{ first.f }}, {{ first.d }}, {{ first.a }}, pg_typeof({{ first.nothing }})::text,
      length({{ first.long }}), {{ first.word }} = 'shipped'::order_status,
      {% if first.nothing %} 'set' {% else %} 'unset' {% endif %}
";
    let mut client = serve(Database::shared_demo(), spec, &[]);
    assert_eq!(
        client.call_json("t", json!({"n": 1})).rows(),
        json!([[0.30000000000000004, "1.10", ["a,b", null], "date", 300_000, true, "unset"]])
    );
    assert_contains(client.call("t", json!({"n": 0})).error(), "`first` gave no row");
    assert_contains(client.call("t", json!({"n": 2})).error(), "`first` gave 2 rows");
}

#[test]
fn a_section_that_may_fail_leaves_a_notice_and_spoils_no_other() {
    let spec = "
name: t
description: d
params: {a: integer, b: integer, c: integer}
sections:
  a: {sql: 'SELECT 6 / {{ a }} AS a', show: facts, may_fail: true}
  b: {sql: 'SELECT 6 / {{ b }} AS b', show: facts, may_fail: {notice: 'No b: {{ b.error }}'}}
  c: 'SELECT 6 / {{ c }}, {{ a.error_code }}'
";
    let mut client = serve(Database::shared_demo(), spec, &[]);
    let mut call = |a, b, c| client.call_json("t", json!({"a": a, "b": b, "c": c}));
    let reply = call(1, 0, 3).json();
    assert_eq!(
        (&reply["a"], &reply["b"], &reply["rows"]),
        (&json!(6), &Value::Null, &json!([[2, null]]))
    );
    assert_eq!(reply["notices"], json!(["No b: division by zero"]));
    assert_eq!(call(0, 0, 3).rows(), json!([[2, "postgres_error"]]));
    assert_eq!(call(1, 1, 0).error_code(), "postgres_error");
}

#[test]
fn values_are_advertised_only_where_they_are_few_and_the_same_for_all() {
    let spec = "
name: t
description: d
params:
  few: {type: string, values_from: SELECT name FROM categories WHERE id < 3 ORDER BY id}
  ids: {type: list, items: integer, values_from: SELECT id FROM orders}
  own: {type: integer, values_from: 'SELECT product_id FROM order_items WHERE order_id = ANY({{ ids }})'}
sql: SELECT {{ few }}, {{ own }}
";
    let mut client = serve(Database::shared_demo(), spec, &[]);
    let properties = client.tools()[0]["inputSchema"]["properties"].take();
    assert_eq!(properties["few"]["enum"], json!(["Bicycles", "Wheels"]));
    assert_eq!(
        [&properties["ids"]["items"]["enum"], &properties["own"]["enum"]],
        [&Value::Null; 2]
    );
    let mut call =
        |ids: Value, own| client.call_json("t", json!({"few": "Wheels", "ids": ids, "own": own}));
    assert_eq!(call(json!([1]), 7).rows(), json!([["Wheels", 7]]));
    assert_contains(call(json!([1]), 8).error(), "`own` must be one of `7`");
    assert_contains(call(json!([1, 9999]), 7).error(), "`ids[1]` is not one of");
}

#[test]
fn the_nearest_value_is_found_far_down_a_long_list() {
    let spec = "name: t\ndescription: d\nsql: SELECT {{ sku }}
params: {sku: {type: string, values_from: \"SELECT 'sku-' || generate_series(1, 30000)\"}}";
    let reply = serve(Database::shared_demo(), spec, &[]).call("t", json!({"sku": "sku-25000x"}));
    assert_contains(reply.error(), "`sku-25000`");
}

#[test]
fn a_users_tool_pages_through_every_row_once() {
    let specs = "
name: plain
description: d
sql: SELECT id, status FROM orders ORDER BY status
---
name: own
description: d
params: {offset: {type: integer, default: 0}}
sql: SELECT id, status FROM orders ORDER BY status OFFSET {{ offset }}
---
name: nested
description: d
sections:
  orders: {sql: 'SELECT id, status FROM orders ORDER BY status', paged: true}
  total: SELECT count(*) FROM orders
";
    let mut client = serve(Database::shared_demo(), specs, &["--row-limit", "70"]);
    for tool in ["plain", "own", "nested"] {
        let (mut ids, mut arguments) = (Vec::new(), json!({}));
        loop {
            let reply = client.call_json(tool, arguments).json();
            let rows = reply["groups"].get(0).unwrap_or(&reply)["rows"].as_array().unwrap();
            ids.extend(rows.iter().map(|row| row[0].as_u64().unwrap()));
            let notices = reply["notices"].to_string();
            let Some((_, next)) = notices.split_once("call again with offset: ") else { break };
            let next: usize = next.split('.').next().unwrap().parse().unwrap();
            ids.truncate(next);
            arguments = json!({"offset": next});
        }
        ids.sort_unstable();
        assert_eq!(ids, Vec::from_iter(1..=240), "{tool}");
    }
}

#[test]
fn a_rendered_tool_names_its_next_page() {
    let spec = "name: t\ndescription: d\nsql: SELECT id FROM orders ORDER BY id
render: '{% for row in rows %}{{ row.id }} {% endfor %}'";
    let mut client = serve(Database::shared_demo(), spec, &["--row-limit", "70"]);
    assert_contains(client.call("t", json!({})).text(), "call again with offset: 70");
    assert_contains(client.call("t", json!({"offset": 70})).text(), "call again with offset: 140");
}

#[test]
fn a_paged_section_among_others_goes_on_from_its_first_page_where_its_order_is_sure() {
    let spec = "
name: t
description: d
sections:
  total: {sql: SELECT count(*) AS total FROM orders, show: facts}
  orders: {sql: SELECT id FROM orders ORDER BY id, paged: true, expect: {min: 5}}
";
    let mut client = serve(Database::shared_demo(), spec, &[]);
    let first = client.call_json("t", json!({"limit": 2}));
    assert_eq!(first.rows(), json!([[1], [2]]));
    assert_contains(first.text(), "For the rest, call again with offset: 2.");
    let last = client.call_json("t", json!({"limit": 2, "offset": 238}));
    assert_eq!((last.rows(), &last.json()["truncated"]), (json!([[239], [240]]), &json!(false)));
}

#[test]
fn json_that_is_cut_stays_json_with_no_advice_to_write_sql() {
    let spec = "
name: t
description: d
sql: |
  SELECT 7 AS id, jsonb_build_object('subject', 'Help', 'comments', jsonb_agg(
    jsonb_build_object('n', n, 'body', repeat('é\"', 200)) ORDER BY n)) AS ticket
  FROM generate_series(1, 300) n
";
    let mut client = serve(Database::shared_demo(), spec, &[]);
    let reply = client.call_json("t", json!({})).json();
    let ticket = &reply["rows"][0][1];
    let comments = ticket["comments"].as_array().unwrap();
    assert_eq!((&reply["truncated"], &ticket["subject"]), (&json!(true), &json!("Help")));
    assert!((5..300).contains(&comments.len()), "{ticket}");
    for (comment, n) in comments.iter().zip(1..) {
        assert_eq!(*comment, json!({"n": n, "body": "é\"".repeat(200)}));
    }
    assert_contains(reply["notices"].to_string(), "The JSON in row 1 is not whole");
    assert_lacks(reply.to_string() + &client.call("t", json!({})).text(), "substr");
}

#[test]
fn a_callers_statement_is_gated_within_a_spec() {
    let spec =
        "name: t\ndescription: d\nparams: {q: statement}\nsql: SELECT count(*) FROM {{ q }} AS q";
    let mut client = serve(Database::shared_demo(), spec, &[]);
    let mut count = |sql| client.call_json("t", json!({"q": sql}));
    assert_eq!(count("SELECT * FROM categories; -- all").rows(), json!([[6]]));
    for sql in [
        "DELETE FROM orders RETURNING 1",
        "SELECT 1) a, (SELECT 1",
        "SELECT pg_read_file('x')",
        "SHOW work_mem",
    ] {
        assert_eq!(count(sql).error_code(), "sql_rejected_by_policy", "{sql}");
    }
}

#[test]
fn a_write_without_an_expectation_among_several_is_warned_of() {
    let spec = REFUND.replace("    expect: { rows: 1 }\n", "");
    let run = pgwright(&["spec", "check", "t.yaml"]).file("t.yaml", spec).run();
    run.success();
    assert_contains(&run.stderr, "t.yaml:10:3: `refund` has no `expect`");
    assert_lacks(&run.stderr, "invoice_row");
}

#[test]
fn the_support_desk_passes_its_checks_and_its_examples() {
    let folder = repository("examples/support-desk");
    let db = Database::new(&std::fs::read_to_string(folder.join("schema.sql")).unwrap());
    assert_eq!(
        db.value("SELECT count(*) FROM pg_proc WHERE pronamespace = 'public'::regnamespace"),
        "0"
    );
    let role = db.role("GRANT desk_support, desk_finance TO {role}");
    let run = |command: &[&str]| {
        let config = folder.join("pgwright.yaml");
        let run = pgwright(command).args(&["--config", config.to_str().unwrap()]);
        run.env("DATABASE_URL", db.url_as(&role)).run()
    };
    let checked = run(&["spec", "check", "--live"]);
    assert_eq!((checked.code, checked.stderr.as_str()), (Some(0), ""));
    let as_support = ["--claim", "role=desk_support", "--claim", "tenant_id=1"];
    let checked = run(&[&["spec", "check", "--live"], &as_support[..]].concat());
    assert_contains(checked.exits(1), "permission denied for table refunds");
    let tested = run(&["spec", "test", "--claim", "role=desk_finance", "--claim", "tenant_id=1"]);
    assert_contains(tested.success(), "18 passed, 0 failed, 0 skipped");
}
