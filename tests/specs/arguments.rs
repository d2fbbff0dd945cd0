//! Arguments as clients and models really send them.

use crate::support::*;

const OWN: &str = "
name: own
description: d
params:
  action: { type: string, default: none }
  ids: { type: list, items: integer, default: [1] }
sql: SELECT {{ action }}, cardinality({{ ids }})
";

fn client() -> Client {
    let flags = ["--toolset", "all", "--tools", "own.yaml"];
    Database::shared_demo().pgwright(&flags).file("own.yaml", OWN).mcp()
}

#[test]
fn a_clients_own_keys_are_dropped_and_a_slip_is_refused() {
    let mut client = client();
    for key in
        ["toolCallId", "sessionId", "action", "chatInput", "wait_for_previous", "task_progress"]
    {
        let reply = client.call_json("run_query", json!({"sql": "SELECT 1", key: {"any": true}}));
        assert_eq!(reply.rows(), json!([[1]]), "{key}");
    }
    let own = client.call_json("own", json!({"action": "mine", "sessionId": "s"}));
    assert_eq!(own.rows(), json!([["mine", 1]]));
    let slip = client.call("run_query", json!({"sql": "SELECT 1", "limt": 1, "toolCallId": "c"}));
    assert_contains(slip.error(), "did you mean `limit`?");
}

#[test]
fn a_blank_argument_is_omitted_in_a_built_in_and_kept_in_a_users_spec() {
    let mut client = client();
    let search = json!({"table": "articles", "text_column": "body", "query": "chain"});
    for (tool, given, blanks) in [
        ("explain_query", json!({"sql": "SELECT 1"}), json!({"query": "", "params": []})),
        ("fulltext_search", search, json!({"columns": [], "filters": [], "language": ""})),
        ("list_searchable_columns", json!({}), json!({"table": ""})),
    ] {
        let mut padded = given.clone();
        padded.as_object_mut().unwrap().extend(blanks.as_object().unwrap().clone());
        assert_eq!(client.call_json(tool, padded).rows(), client.call_json(tool, given).rows());
    }
    let blank = client.call_json("run_query", json!({"sql": "SELECT $1::text", "params": [""]}));
    assert_eq!(blank.rows(), json!([[""]]));
    assert_eq!(client.call_json("own", json!({"action": "", "ids": []})).rows(), json!([["", 0]]));
}

#[test]
fn a_vector_may_stand_beside_a_blank_query() {
    let db = Database::new(
        "CREATE EXTENSION vector; CREATE TABLE t (id int, v vector(2)); INSERT INTO t VALUES (7, '[1,2]')",
    );
    let mut client = db.mcp(&["--toolset", "all"]);
    for blank in [json!([""]), json!([]), json!("")] {
        let given =
            json!({"table": "t", "embedding_column": "v", "query_vector": [1, 2], "query": blank});
        assert_eq!(client.call_json("vector_search", given).column("id"), json!([7]));
    }
}

#[test]
fn an_array_or_an_object_is_bound_as_its_place_needs() {
    let mut client = client();
    for (sql, params, expected) in [
        ("SELECT count(*) FROM products WHERE id = ANY($1)", json!([[1, 2]]), json!(2)),
        ("SELECT count(*) FROM products WHERE id = ANY($1)", json!(["[1, 2]"]), json!(2)),
        ("SELECT count(*) FROM products WHERE id = ANY($1)", json!([[]]), json!(0)),
        ("SELECT $1::jsonb", json!([{"k": 1}]), json!({"k": 1})),
        ("SELECT $1::jsonb", json!([[]]), json!([])),
        (
            "SELECT $1::text[]",
            json!([["a\"b", "NULL", null, "c\\,"]]),
            json!(["a\"b", "NULL", null, "c\\,"]),
        ),
        ("SELECT ($1::int[])[2][1]", json!([[[1, 2], [3, 4]]]), json!(3)),
        ("SELECT ($1::jsonb[])[1] ->> 'k'", json!([[{"k": "v"}]]), json!("v")),
        ("SELECT sum(n)::int FROM unnest($1) n", json!([[1, 2, null]]), json!(3)),
        (
            "SELECT ARRAY[1, 2] @> $1 AND $2::jsonb ?| $3",
            json!([[2], {"a": 1}, ["a"]]),
            json!(true),
        ),
        ("SELECT $1::text", json!(["[1]"]), json!("[1]")),
    ] {
        let reply = client.call_json("run_query", json!({"sql": sql, "params": params}));
        assert_eq!(reply.rows(), json!([[expected]]), "{sql}");
    }
    let misplaced = json!({"sql": "SELECT FROM products WHERE id IN ($1)", "params": [[1, 2]]});
    assert_contains(client.call("run_query", misplaced).error(), "write `= ANY($1)`");
}
