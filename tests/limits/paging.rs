//! An agent that obeys the notices gets every row exactly once.

use regex::Regex;

use crate::support::*;

const ORDERS: &str = "
    CREATE TABLE o AS
    SELECT id, (ARRAY['new', 'paid', 'Paid', 'sent'])[1 + id * 7 % 4] AS status, id / 3 AS trio,
           (id % 2)::numeric(4, 1) * CASE WHEN id % 3 = 0 THEN 1.0 ELSE 1 END AS weight,
           json_build_object('n', id % 50) AS doc, point(id % 7, 0) AS spot,
           nullif(id % 5, 0) AS \"order\"
    FROM generate_series(1, 600) id ORDER BY md5(id::text);
    CREATE VIEW sorted AS SELECT * FROM o ORDER BY status";

/// The rows that an agent ends with, and how many calls it made.
#[track_caller]
fn follow(client: &mut Client, sql: &str, mut between: impl FnMut()) -> (Vec<Value>, usize) {
    let named = Regex::new(r"result_too_large.*offset: (\d+)").unwrap();
    let (mut rows, mut arguments) = (Vec::new(), json!({ "sql": sql }));
    for calls in 1..100 {
        let page = client.call_json("run_query", arguments.clone()).json();
        rows.extend(page["rows"].as_array().unwrap().clone());
        if page["truncated"] == false {
            return (rows, calls);
        }
        let notice = page["notices"][0].as_str().unwrap();
        let offset: usize = named.captures(notice).expect(notice)[1].parse().unwrap();
        assert!(offset <= rows.len(), "{sql}: {notice}");
        rows.truncate(offset);
        arguments["offset"] = offset.into();
        between();
    }
    panic!("{sql} never ended");
}

fn sorted(rows: &[Value]) -> Vec<String> {
    let mut rows: Vec<_> = rows.iter().map(Value::to_string).collect();
    rows.sort();
    rows
}

#[test]
fn every_row_comes_once_whatever_the_order() {
    let db = Database::new(ORDERS);
    let (mut paging, mut whole) =
        (db.mcp(&["--row-limit", "130"]), db.mcp(&["--byte-limit", "999999"]));
    let session = db.session();
    // The same data in another physical order, as a synchronised scan or another standby has it.
    let shuffle = || {
        session.execute("WITH gone AS (DELETE FROM o RETURNING *) INSERT INTO o SELECT * FROM gone ORDER BY random()");
    };
    for sql in [
        "SELECT id FROM o ORDER BY status",
        "SELECT id FROM o",
        "TABLE o ORDER BY o.status DESC",
        "TABLE sorted",
        "SELECT doc, spot, id FROM o ORDER BY weight",
        "SELECT weight, id FROM o ORDER BY weight",
        "SELECT doc FROM o",
        "SELECT trio, id FROM o ORDER BY trio DESC NULLS LAST -- why not",
        "SELECT o.order, id AS from, id IS DISTINCT FROM trio FROM o ORDER BY 1 NULLS FIRST, lower(status) USING >",
        "SELECT id, id, status AS page FROM o ORDER BY page, status COLLATE \"C\", (doc->>'n')::int % 2;",
        "SELECT trio FROM o GROUP BY 1 ORDER BY count(*), max(status)",
        "SELECT DISTINCT trio, status FROM o ORDER BY status",
        "SELECT DISTINCT ON (trio) id FROM o ORDER BY trio, id DESC",
        "WITH c AS (SELECT * FROM o ORDER BY id LIMIT 500) SELECT id, doc FROM c ORDER BY status",
        "SELECT id, doc FROM o UNION ALL SELECT -id, doc FROM o WHERE id < 99 ORDER BY id",
        "SELECT id FROM o ORDER BY status FETCH FIRST 200 ROWS WITH TIES",
        "(SELECT id FROM o ORDER BY id DESC)",
        "SELECT id, rank() OVER w FROM o WINDOW w AS (ORDER BY status) ORDER BY 2",
        "SELECT FROM o ORDER BY id",
    ] {
        let (rows, _) = follow(&mut paging, sql, shuffle);
        let all = whole.query(sql).rows();
        assert_eq!(sorted(&rows), sorted(all.as_array().unwrap()), "{sql}");
    }

    for limit in ["LIMIT 400", "OFFSET 170 LIMIT 400", "OFFSET 200"] {
        let (rows, _) =
            follow(&mut paging, &format!("SELECT id FROM o ORDER BY status {limit}"), shuffle);
        let mut distinct = sorted(&rows);
        distinct.dedup();
        assert_eq!((rows.len(), distinct.len()), (400, 400), "{limit}");
    }
}

#[test]
fn the_callers_order_is_kept_and_a_sure_first_page_is_not_fetched_again() {
    let db = Database::new(ORDERS);
    for flags in [["--row-limit", "200"], ["--byte-limit", "2000"]] {
        let mut client = db.mcp(&flags);
        let (rows, _) =
            follow(&mut client, "SELECT id FROM o ORDER BY -trio, o.id % 3 DESC", || ());
        assert_eq!(rows.len(), 600);
        assert_eq!((&rows[0], &rows[599]), (&json!([600]), &json!([1])));
        let trios: Vec<_> = rows.iter().map(|row| row[0].as_i64().unwrap() / 3).collect();
        assert!(trios.is_sorted_by(|a, b| a >= b));
    }
    let mut client = db.mcp(&["--row-limit", "200"]);
    for sql in ["SELECT id, status FROM o ORDER BY id", "SELECT o.id + 1 FROM o ORDER BY o.id + 1"]
    {
        assert_eq!(follow(&mut client, sql, || ()).1, 3, "{sql}");
    }
    let reply = client.query("SELECT trio FROM o ORDER BY trio DESC");
    assert_contains(reply.text(), "keep the first 199 rows, and call again with offset: 199.");
}

#[test]
fn a_later_offset_says_when_page_one_must_come_from_offset_zero() {
    let db = Database::new(ORDERS);
    let mut client = db.mcp(&[]);
    let mut page = |sql| client.call_json("run_query", json!({ "sql": sql, "offset": 150 })).text();
    assert_contains(page("SELECT id FROM o ORDER BY status"), "offset: 0");
    assert_contains(page("SELECT id FROM o"), "offset: 0");
    assert_lacks(page("SELECT status FROM o ORDER BY id"), "notices");
}

#[test]
fn rows_that_differ_each_time_have_no_next_page() {
    let db = Database::new(ORDERS);
    db.execute(
        "CREATE VIEW drawn AS SELECT id, random() r FROM o; CREATE VIEW above AS TABLE drawn",
    );
    let mut client = db.mcp(&["--row-limit", "10"]);
    for (sql, cause) in [
        ("SELECT id FROM above ORDER BY r", "A view's random()"),
        ("SELECT id FROM o ORDER BY random()", "random()"),
        (
            "SELECT id FROM (SELECT * FROM o TABLESAMPLE bernoulli (90)) s ORDER BY id",
            "TABLESAMPLE",
        ),
        ("SELECT gen_random_uuid() FROM o", "gen_random_uuid()"),
    ] {
        for offset in [Value::Null, json!(0), json!(10)] {
            let text =
                client.call_json("run_query", json!({ "sql": sql, "offset": offset })).text();
            assert_contains(&text, cause);
            assert_lacks(&text, "offset");
        }
    }
    let seeded = client.query("SELECT id FROM o TABLESAMPLE bernoulli (90) REPEATABLE (1)");
    assert_contains(seeded.text(), "offset: 0");
    let recent = "SELECT id FROM o WHERE to_timestamp(id) < now() ORDER BY id";
    assert_contains(client.query(recent).text(), "put a fixed time in its place");
    assert_lacks(client.query("SELECT id, now() FROM o ORDER BY id").text(), "fixed time");
}
