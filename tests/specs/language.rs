//! What each type and key of a spec does at a call.

use super::serve;
use crate::support::*;

#[test]
fn each_type_of_value_arrives_whole() {
    let spec = "
name: echo
description: d
params:
  s: string
  i: integer
  n: number
  b: boolean
  d: date
  t: timestamp
  u: uuid
  j: json
  e: {type: enum, values: [a, b]}
  l: {type: list, items: string}
  o: {type: object, fields: {x: {type: integer, default: 1}}}
  c: scalar
sql: SELECT {{ s }}, {{ i }}, {{ n }}, {{ b }}, {{ d }}, {{ t }}, {{ u }}, {{ j }}, {{ e }}, {{ l }}::text[], {{ o }}, {{ c }}::int
";
    let uuid = "00000000-0000-4000-8000-0000000000ab";
    let arguments = json!({
        "s": "", "i": 1234567890123456789_i64, "n": "12345678901234567.8900", "b": "false", "d": "2024-02-29",
        "t": "2024-03-09T08:15:00.654321+01:00", "u": uuid, "j": [{"a": null}], "e": "b", "l": ["NULL", "\"{,\\"],
        "o": {}, "c": 7,
    });
    let expected = json!([[
        "", "1234567890123456789", "12345678901234567.8900", false, "2024-02-29", "2024-03-09T07:15:00.654321Z",
        uuid, [{"a": null}], "b", ["NULL", "\"{,\\"], {"x": 1}, 7,
    ]]);
    assert_eq!(
        serve(Database::shared_demo(), spec, &[]).call_json("echo", arguments).rows(),
        expected
    );
}

#[test]
fn zero_and_empty_text_are_given_and_false_is_false() {
    let spec = "
name: given
description: d
params: {n: {type: integer, optional: true}, s: {type: string, optional: true}, b: {type: boolean, optional: true}}
sql: SELECT '{% if n %}n{% endif %}{% if s %}s{% endif %}{% if b %}b{% elif b is defined %}f{% endif %}'
";
    let mut client = serve(Database::shared_demo(), spec, &[]);
    let mut seen = |arguments| client.call_json("given", arguments).rows()[0][0].clone();
    assert_eq!(seen(json!({"n": 0, "s": "", "b": false})), "nsf");
    assert_eq!(seen(json!({"n": "", "s": null, "b": true})), "b");
    assert_eq!(seen(json!({})), "");
}

#[test]
fn arguments_are_read_as_clients_really_send_them() {
    let specs = "
name: page
description: d
params:
  limit: {type: integer, default: 2, min: 1, max: 100}
  columns: {type: list, items: column, of: products, default: [id]}
sql: SELECT {{ columns }} FROM products ORDER BY id LIMIT {{ limit }}
---
name: bare
description: d
sql: SELECT 1
";
    let mut client = serve(Database::shared_demo(), specs, &[]);
    let result =
        client.call_json("page", json!({"limit": "5", "columns": r#"["id","name"]"#})).json();
    assert_eq!((&result["row_count"], &result["columns"]), (&json!(5), &json!(["id", "name"])));
    for omitted in [json!(null), json!("")] {
        assert_eq!(client.call_json("page", json!({"limit": omitted})).rows(), json!([[1], [2]]));
    }
    for outside in [0, -1, 5000] {
        assert_contains(client.call("page", json!({"limit": outside})).error(), "from 1 to 100");
    }
    assert_contains(client.call("page", json!({"limt": 1})).error(), "`limit`?");
    assert!(client.tools()[0]["inputSchema"]["properties"].is_object());
    client.request("tools/call", json!({"name": "bare"})).result();
}

#[test]
fn a_spec_may_call_volatile_functions_but_a_read_still_cannot_write() {
    let db = Database::new(
        "CREATE TABLE t (n int); CREATE FUNCTION one() RETURNS int VOLATILE LANGUAGE sql AS 'SELECT 1';
         CREATE FUNCTION add_row() RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (1) RETURNING n'",
    );
    let specs = "
name: volatile
description: d
params: {where: {type: predicate, default: 'true'}}
sql: SELECT one() WHERE {{ where }}
---
name: sly
description: d
sql: SELECT add_row()
";
    let mut client = serve(&db, specs, &["--allow-writes"]);
    assert_eq!(client.call_json("volatile", json!({})).rows(), json!([[1]]));
    assert_eq!(
        client.call("volatile", json!({"where": "one() = 1"})).error_code(),
        "sql_rejected_by_policy"
    );
    assert_contains(client.call("sly", json!({})).error(), "25006");
    assert_eq!(db.value("SELECT count(*) FROM t"), "0");
}

#[test]
fn a_write_tool_needs_writes_allowed_and_obeys_the_cap() {
    let db = Database::new("CREATE UNLOGGED TABLE t (n int)");
    let spec = "name: fill\ndescription: d\naccess: write\nparams: {n: integer}\nsql: INSERT INTO t SELECT generate_series(1, {{ n }})";
    let mut reading = serve(&db, spec, &[]);
    assert!(reading.tool_names().is_empty());
    assert!(reading.call("fill", json!({"n": 1})).is_error());
    let mut writing = serve(&db, spec, &["--allow-writes"]);
    assert_eq!(writing.tools()[0]["annotations"]["readOnlyHint"], false);
    assert_eq!(writing.call_json("fill", json!({"n": 3})).json()["rows_affected"], 3);
    assert_eq!(writing.call("fill", json!({"n": 100_001})).error_code(), "too_many_rows_affected");
    assert_eq!(db.value("SELECT count(*) FROM t"), "3");
}

#[test]
fn a_template_over_one_row_shows_the_empty_table_when_there_is_none() {
    let spec = "name: one\ndescription: d\nparams: {id: integer}\nsql: SELECT name FROM categories WHERE id = {{ id }}\nrender: 'It is {{ row.name }}.'";
    let mut client = serve(Database::shared_demo(), spec, &[]);
    assert_contains(client.call("one", json!({"id": 2})).text(), "It is Wheels.");
    assert_lacks(client.call("one", json!({"id": 99})).text(), "It is");
}

#[test]
fn a_timeout_an_extension_and_a_runaway_template_each_give_their_error() {
    let specs = "
{name: slow, description: d, timeout_ms: 50, sql: SELECT pg_sleep(600)}
---
{name: needy, description: d, requires: hstore, sql: SELECT 1}
---
name: runaway
description: d
sql: SELECT 1
render: '{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}'
";
    let mut client = serve(Database::shared_demo(), specs, &[]);
    assert_eq!(client.call("slow", json!({})).error_code(), "query_timeout");
    assert_eq!(client.call("needy", json!({})).error_code(), "extension_missing");
    assert_contains(client.call("runaway", json!({})).error(), "`render` template failed");
}
