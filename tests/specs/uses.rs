//! Specs that stand on other tools, and what a spec says to clients besides its arguments.

use super::serve;
use crate::support::*;

pub(super) const SEARCH_HELP: &str = "
name: search_help
description: Find help articles.
params: { query: string }
uses: fulltext_search
with: { table: articles, text_column: body, query: '{{ query }}', limit: 5 }
";

#[test]
fn a_spec_uses_a_built_in_that_is_not_listed() {
    let mut client = serve(Database::shared_demo(), SEARCH_HELP, &[]);
    assert_eq!(client.tool_names(), ["search_help"]);
    let found = client.call_json("search_help", json!({"query": "thorn in the tyre"}));
    assert_eq!(found.column("title"), json!(["Fixing a puncture by the roadside"]));
    let widened = client.call("search_help", json!({"query": "x", "table": "customers"}));
    assert_eq!(widened.error_code(), "invalid_parameter");
}

#[test]
fn a_claim_fixes_the_tenant_of_a_search() {
    let db = Database::new(
        "CREATE TABLE notes (id int PRIMARY KEY, tenant text, topic text, body text);
        INSERT INTO notes VALUES (1, 'a', 'x', 'lost key'), (2, 'b', 'x', 'lost key'), (3, 'a', 'y', 'lost key')",
    );
    let spec = r#"
name: t
description: d
params:
  query: string
  topic: {type: string, optional: true}
  tenant: {type: string, from_claim: tenant}
uses: fulltext_search
with:
  table: notes
  text_column: body
  query: "{{ query }}"
  filters:
    - {column: tenant, value: "{{ tenant }}"}
    - "{{ {'column': 'topic', 'value': topic} if topic }}"
"#;
    let mut client = serve(&db, spec, &["--claim", "tenant=a"]);
    assert_eq!(client.call_json("t", json!({"query": "key"})).column("id"), json!([1, 3]));
    assert_eq!(
        client.call_json("t", json!({"query": "key", "topic": "y"})).column("id"),
        json!([3])
    );
    assert!(serve(&db, spec, &[]).call("t", json!({"query": "key"})).is_error());
}

#[test]
fn cases_choose_among_specs_under_the_outer_settings() {
    let specs = "
name: outer
description: d
params: {n: {type: integer, optional: true}}
settings: {work_mem: 7MB}
cases:
  - {if: n < 0, refuse: '{{ n }} is below zero', hint: Count up.}
  - {uses: middle, with: {n: '{{ 100 if n > 100 else n | default(10) }}'}}
---
name: middle
description: d
internal: true
params: {n: integer}
uses: inner
with: {n: '{{ n }}'}
---
name: inner
description: d
internal: true
params: {n: integer}
settings: {work_mem: 5MB}
sql: SELECT {{ n }} AS n, current_setting('work_mem') AS memory
render: 'Got {{ row.n }}.'
";
    let mut client = serve(Database::shared_demo(), specs, &[]);
    assert_eq!(client.tool_names(), ["outer"]);
    assert!(client.call("inner", json!({"n": 1})).any_text().contains("unknown tool"));
    for (given, passed) in [(json!(null), 10), (json!(0), 0), (json!(101), 100)] {
        assert_eq!(client.call_json("outer", json!({"n": given})).rows(), json!([[passed, "7MB"]]));
    }
    assert_contains(client.call("outer", json!({})).text(), "Got 10.");
    let refused = client.call("outer", json!({"n": -1})).error();
    assert_contains(&refused, "-1 is below zero");
    assert_contains(&refused, "Count up.");
}

#[test]
fn a_used_tool_keeps_its_scopes_and_the_policy() {
    let specs = "
name: guarded
description: d
scopes: [finance]
sql: SELECT 1
---
name: around
description: d
uses: guarded
---
name: run_query
description: d
uses: run_query
with: {sql: SELECT rolpassword FROM pg_authid}
";
    let mut client = serve(Database::shared_demo(), specs, &[]);
    assert_eq!(client.call("around", json!({})).error_code(), "not_authorized");
    assert_eq!(client.call("run_query", json!({})).error_code(), "sql_rejected_by_policy");
}

#[test]
fn a_used_tool_an_earlier_cell_and_a_list_of_values_all_keep_a_mask() {
    let specs = "
name: used
description: d
uses: run_query
with: {sql: SELECT email FROM customers WHERE id = 1}
---
name: passed
description: d
sections:
  first: {sql: SELECT email FROM customers WHERE id = 1, show: none}
  second: SELECT {{ first.email }}::text
---
name: listed
description: d
params: {email: {type: string, values_from: SELECT email FROM customers WHERE id = 1}}
sql: SELECT {{ email }}::text
";
    let mut client = serve(Database::shared_demo(), specs, &["--mask", "customers.email=redact"]);
    let replies = [
        client.call("used", json!({})).text().to_string(),
        client.call("passed", json!({})).text().to_string(),
        client.call("listed", json!({"email": "anouk@example.org"})).error().to_string(),
        json!(client.tools()).to_string(),
    ];
    replies.iter().for_each(|reply| assert_lacks(reply, "anouk@example.com"));
}

#[test]
fn only_what_is_declared_as_sql_reaches_a_field_that_is_run() {
    let check = |declaration: &str, value: &str| {
        let spec = format!(
            "name: t\ndescription: d\naccess: write\nparams: {{p: {declaration}}}
uses: execute_transaction\nwith: {{statements: {value}}}"
        );
        pgwright(&["spec", "check", "t.yaml"]).file("t.yaml", spec).run()
    };
    let list = |ty| format!("{{type: list, items: {{type: object, fields: {{sql: {ty}}}}}}}");
    check(&list("statement"), "'{{ p }}'").success();
    check("statement", "[{sql: '{{ p }}'}]").success();
    check("string", "[{sql: 'DELETE FROM t WHERE a = $1', params: ['{{ p }}']}]").success();
    for (declaration, value) in [
        (&*list("string"), "'{{ p }}'"),
        ("json", "'{{ p }}'"),
        ("object", "['{{ p }}']"),
        ("string", "[{sql: '{{ p }}'}]"),
        ("{type: string, optional: true}", "[{sql: \"{{ p or 'SELECT 1' }}\"}]"),
    ] {
        assert_contains(check(declaration, value).exits(1), "value_as_sql");
    }
}

#[test]
fn a_title_a_hint_and_instructions_reach_the_client() {
    let specs = "
name: t
title: A tool
description: d
access: write
hints: {idempotent: true}
instructions: Call t first.
shares: group
sql: UPDATE orders SET status = status WHERE id = {{ id }}
---
name: group
kind: params
params: {id: {type: integer, doc: The order.}}
";
    let db = Database::demo();
    let config = format!(
        "connections: [{{name: a, dsn: '{}', access: write}}]\ntoolsets: [none]\ntools: [t.yaml]\ninstructions: Be brief.",
        db.url()
    );
    let run = pgwright(&["--config", "c.yaml"]).file("c.yaml", config).file("t.yaml", specs);
    let mut client = Client::new(run.spawn());
    let instructions = client.initialize("2025-06-18").result()["instructions"].to_string();
    assert_contains(&instructions, "Call t first.");
    assert_contains(&instructions, "Be brief.");
    assert_lacks(&instructions, "run_query");
    let [tool] = &client.tools()[..] else { panic!("a group is no tool") };
    assert_eq!(
        (&tool["title"], &tool["annotations"]["idempotentHint"]),
        (&json!("A tool"), &json!(true))
    );
    assert_eq!(tool["inputSchema"]["properties"]["id"]["description"], "The order.");
}

#[test]
fn at_most_a_third_of_the_built_in_tools_have_a_hook() {
    let tools = super::built_in_specs()
        .iter()
        .filter(|spec| spec.kind == pgwright_language::model::Kind::Tool);
    let (all, hooks) = (tools.clone().count(), tools.filter(|spec| spec.hook).count());
    assert!(3 * hooks <= all, "{hooks} of {all} tools have a hook");
}
