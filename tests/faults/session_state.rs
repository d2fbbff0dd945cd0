//! Nothing that one call leaves in a session reaches the next, and the server's notices arrive.

use crate::support::*;

pub(crate) const MEDDLERS: &str = "
    CREATE TABLE stock (id serial, qty int CHECK (qty > 0));
    CREATE VIEW seeded AS SELECT setseed(0.5)::text;
    CREATE FUNCTION prepares(fails bool) RETURNS int LANGUAGE plpgsql AS $$ BEGIN
      EXECUTE 'PREPARE mine AS SELECT 1'; RETURN 1 / (NOT fails)::int; END $$;
    CREATE VIEW preparing AS SELECT prepares(false);
    CREATE VIEW preparing_in_vain AS SELECT prepares(true)";

/// With one backend behind `client`, which may write.
pub(crate) fn assert_nothing_carries_over(db: &Database, client: &mut Client) {
    let after_seed = db.value("SELECT random() FROM seeded");
    client.query("TABLE seeded").rows();
    assert_ne!(client.query("SELECT random()::text").rows(), json!([[after_seed]]));

    for (view, fails) in [("preparing", false), ("preparing_in_vain", true), ("preparing", false)] {
        let reply = client.query(&format!("TABLE {view}"));
        if fails {
            assert_contains(reply.error(), "22012")
        } else {
            drop(reply.rows())
        }
        let left = client.query("SELECT count(*) FROM pg_prepared_statements WHERE from_sql");
        assert_eq!(left.rows(), json!([[0]]), "after {view}");
    }

    for (qty, dry_run) in [(1, false), (1, true), (0, false)] {
        let sql = format!("INSERT INTO stock (qty) VALUES ({qty})");
        client.call("execute", json!({ "sql": sql, "dry_run": dry_run }));
        assert_contains(client.query("SELECT lastval()").error(), "55000");
    }
}

#[test]
fn no_seed_sequence_or_prepared_statement_carries_over() {
    let db = Database::new(MEDDLERS);
    let mut client = db.mcp_configured(&db.url(), "access: write, pool: { max_size: 1 }");
    assert_nothing_carries_over(&db, &mut client);
}

#[test]
fn a_warning_is_never_lost_among_notices() {
    let db = Database::new(
        "CREATE FUNCTION chatty() RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN
           FOR i IN 1..25 LOOP RAISE NOTICE 'step % %', i, repeat('.', 2000); END LOOP;
           RAISE WARNING 'stock is low' USING DETAIL = 'Two are left.', HINT = 'Order more.';
           RETURN 1; END $$",
    );
    let notices = db.mcp(&[]).query("SELECT chatty()").json()["notices"].clone();
    assert_eq!(notices[0], "WARNING: stock is low DETAIL: Two are left. HINT: Order more.");
    assert_eq!(notices[1], "15 further notices were cut.");
    assert_contains(notices[2].to_string(), "NOTICE: step 1 ");
}
