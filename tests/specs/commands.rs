//! `spec test`, `spec docs` and `spec new`.

use expect_test::expect;

use super::{TOP_CUSTOMERS, TOP_CUSTOMERS_SETUP};
use crate::support::*;

#[test]
fn a_failed_example_shows_how_it_differs() {
    let db = Database::new(TOP_CUSTOMERS_SETUP);
    let more = r#"
  - { args: { country: Norway }, rows: [[Zhang, 70.00], [Berg, "9.99"]] }
  - { row_count: 2, contains: [Berg] }
  - { args: { limit: 0 }, error: invalid_parameter }
  - { args: { limit: 0 }, error: query_timeout }
  - { error: invalid_parameter }
"#;
    let run = db
        .pgwright(&["spec", "test", "t.yaml"])
        .file("t.yaml", format!("{}{more}", TOP_CUSTOMERS.trim_end()));
    expect![[r#"
        ok      top_customers:1
        FAILED  top_customers:2 at t.yaml:20:5
                the rows differ (- expected, + actual), in ["name","spent"]:
                  ["Zhang","70.00"]
                - ["Berg","9.99"]
                + ["Berg","9.90"]
        FAILED  top_customers:3 at t.yaml:21:5
                expected 2 rows, but got 3
        ok      top_customers:4
        FAILED  top_customers:5 at t.yaml:23:5
                expected the error `query_timeout`, but got invalid_parameter: `limit` must be an integer from 1 to 100
        FAILED  top_customers:6 at t.yaml:24:5
                expected the error `invalid_parameter`, but the call succeeded
        6 examples: 2 passed, 4 failed, 0 skipped.
    "#]].assert_eq(&run.run().exits(1));
}

#[test]
fn a_write_example_is_rolled_back_and_a_claim_is_given_as_an_argument() {
    let db = Database::new("CREATE TABLE t (owner text); INSERT INTO t VALUES ('a'), ('a'), ('b')");
    let spec = "name: forget\ndescription: d\naccess: write\nparams: {who: {type: string, from_claim: sub}}
sql: DELETE FROM t WHERE owner = {{ who }}\nexamples: [{args: {who: a}, row_count: 2}]";
    let test = |options: &[&str]| {
        db.pgwright(&["spec", "test", "t.yaml"]).args(options).file("t.yaml", spec).run().success()
    };
    assert_contains(test(&[]), "1 skipped");
    assert_contains(test(&["--allow-writes"]), "1 passed");
    assert_eq!(db.value("SELECT count(*) FROM t"), "3");
}

#[test]
fn the_reference_is_one_document_or_a_folder() {
    let home = Home::new();
    home.write("t.yaml", TOP_CUSTOMERS.replace("Sort key.", "'Sort by <a> | `<b>`.'"));
    expect![[r##"
        # Tool reference

        | Tool | Purpose |
        | --- | --- |
        | [`top_customers`](#top_customers) | Customers ranked by what they spent. |

        ## `top_customers`

        Customers ranked by what they spent.

        - Access: read
        - Default format: `markdown`
        - Also takes: `connection`, `response_format`

        ### Parameters

        | Name | Type | Default | Meaning |
        | --- | --- | --- | --- |
        | `country` | string | optional | Only invoices billed in this country. |
        | `sort` | one of `spent`, `name` | `"spent"` | Sort by &lt;a> \| `<b>`. |
        | `limit` | integer, 1 to 100 | `10` | How many customers. |

        ### Result

        | Column | Type | Meaning |
        | --- | --- | --- |
        | `name` | `text` |  |
        | `spent` | `numeric` | Sum of all invoices. |

        ### Examples

        ```json
        {"country":"Chile"}
        ```

        Returns 1 row.

        | name | spent |
        | --- | --- |
        | `"Rojas"` | `"46.62"` |
    "##]]
    .assert_eq(&home.pgwright(&["spec", "docs", "t.yaml"]).run().success());
    home.pgwright(&["spec", "docs", "t.yaml", "--out", "pages"]).run().success();
    assert_contains(home.read("pages/README.md"), "(top_customers.md)");
    assert_contains(home.read("pages/top_customers.md"), "# `top_customers`\n");
}

/// Drafts a spec, has the database check and test it, and serves it.
fn drafted(db: &Database, subject: &[&str]) -> Client {
    let spec = db.pgwright(&["spec", "new", "draft"]).args(subject).run().success();
    for command in [&["check", "--live"][..], &["test"]] {
        db.pgwright(&["spec"])
            .args(command)
            .args(&["t.yaml"])
            .file("t.yaml", &spec)
            .run()
            .success();
    }
    db.pgwright(&["--tools", "t.yaml", "--allow-writes"]).file("t.yaml", &spec).mcp()
}

#[test]
fn a_draft_of_any_table_works() {
    let db = Database::new(
        r#"CREATE SCHEMA "My Shop"; CREATE TYPE mood AS ENUM ('no', '1.0', 'a: b'); CREATE DOMAIN code AS smallint;
        CREATE TABLE "My Shop"."Order {{ x }}" ("limit" code, "Mood #" mood, "true" boolean UNIQUE, "価格" numeric(8, 2),
            tags varchar(9)[] UNIQUE, at timestamptz, bits bit(3), flag "char", doc json, PRIMARY KEY ("Mood #", "limit"));
        COMMENT ON TABLE "My Shop"."Order {{ x }}" IS E'Says: "hi"\n---\n# x';
        COMMENT ON COLUMN "My Shop"."Order {{ x }}".at IS E'{a, b}\t\u2028';
        INSERT INTO "My Shop"."Order {{ x }}" VALUES (1, 'no', false, 2.5, '{a}'), (2, 'a: b', true, 3, '{b}');
        CREATE VIEW plain AS SELECT 1 AS one"#,
    );
    let mut client = drafted(&db, &["--table", r#""My Shop"."Order {{ x }}""#]);
    for filter in [
        json!({"limit_2": 1}),
        json!({"Mood__": "no"}),
        json!({"p_true": false}),
        json!({"tags": ["a"]}),
    ] {
        assert_eq!(client.call_json("draft", filter).column("価格"), json!(["2.50"]));
    }
    assert_eq!(
        drafted(&db, &["--table", "plain"]).call_json("draft", json!({})).rows(),
        json!([[1]])
    );
    assert_contains(db.pgwright(&["spec", "new", "--table", "plane"]).run().exits(2), "`plain`");
}

#[test]
fn a_draft_calls_a_procedure_or_a_function_that_may_write() {
    let db = Database::new(
        "CREATE TABLE log (n int);
        CREATE PROCEDURE note(amount smallint, OUT total bigint, times int) LANGUAGE sql
            AS 'INSERT INTO log SELECT amount FROM generate_series(1, times); SELECT sum(n) FROM log';
        CREATE FUNCTION bump(step int) RETURNS int LANGUAGE sql AS 'INSERT INTO log VALUES (step) RETURNING n';
        CREATE FUNCTION peek(OUT total bigint) STABLE LANGUAGE sql AS 'SELECT sum(n) FROM log';
        CREATE FUNCTION peek(VARIADIC among int[]) RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM log WHERE n = ANY (among)';
        CREATE PROCEDURE batch() LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (100); COMMIT; END'",
    );
    let rows =
        |subject: &[&str], arguments| drafted(&db, subject).call_json("draft", arguments).rows();
    assert_eq!(rows(&["--procedure", "note"], json!({"amount": 2, "times": 3})), json!([[6]]));
    let call = "CALL note(1::smallint, NULL, $1)";
    assert_eq!(rows(&["--query", call], json!({"times": 1})), json!([[7]]));
    assert_eq!(rows(&["--query", "SELECT bump($1)"], json!({"step": 10})), json!([[10]]));
    assert_eq!(rows(&["--function", "public.bump"], json!({"step": 20})), json!([[20]]));
    assert_eq!(rows(&["--function", "peek(int[])"], json!({"among": [2, 10]})), json!([[4]]));
    let new = |name| db.pgwright(&["spec", "new", "--function", name]).run();
    assert_lacks(new("peek()").success(), "access");
    assert_contains(new("peek").exits(2), "name one of `peek()`, `peek(integer[])`");
    assert_contains(new("bumb").exits(2), "did you mean `bump`?");

    let commits = drafted(&db, &["--procedure", "batch"]).call("draft", json!({}));
    assert_contains(commits.error(), "a procedure cannot COMMIT");
    assert_eq!(db.value("SELECT sum(n) FROM log"), "37");
}

#[test]
fn a_draft_of_a_query_names_and_types_its_parameters() {
    let db = Database::demo();
    let query = "SELECT o.id, '{{1}}$9' AS id FROM orders o\nWHERE status <> $1 AND id = ANY($2) AND placed_at >= $3 ORDER BY 1 LIMIT $4;";
    let arguments =
        json!({"status": "placed", "id": [1, 2], "placed_at": "2025-01-01", "limit": 1});
    assert_eq!(
        drafted(&db, &["--query", query]).call_json("draft", arguments).rows(),
        json!([[1, "{{1}}$9"]])
    );
    let mut writer = drafted(&db, &["--query", "UPDATE products SET price = $1 WHERE sku <> $2"]);
    assert_eq!(
        writer.call_json("draft", json!({"price": 1.5, "sku": ""})).json()["rows_affected"],
        24
    );
}

#[test]
fn files_that_were_joined_with_their_byte_order_marks_are_read() {
    let spec = |name| format!("name: {name}\r\ndescription: d\r\nsql: SELECT 1\r\n");
    let joined =
        format!("\u{feff}{}---\n\u{feff}{}\u{feff}---\n{}", spec("a"), spec("b"), spec("c"));
    let run = pgwright(&["spec", "check", "t.yaml"]).file("t.yaml", joined).run();
    assert_contains(run.success(), "3 specs, no mistakes");
}
