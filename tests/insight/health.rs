//! `health_report`, for the faults that lie in one database. Each is planted, seen, and cured by its own fix.

use super::*;

/// A table with an awkward name, which autovacuum leaves as the test made it.
const TABLE: &str = r#"CREATE SCHEMA "Odd One";
    CREATE TABLE "Odd One"."T|1" (id int PRIMARY KEY, "a b" int, c text) WITH (autovacuum_enabled = false);"#;
const NAME: &str = r#""Odd One"."T|1""#;

#[derive(Debug)]
pub(super) struct Finding {
    pub severity: String,
    pub object: String,
    pub evidence: String,
    pub fix: String,
}

#[track_caller]
pub(super) fn findings(client: &mut Client, check: &str) -> Vec<Finding> {
    let reply = client.call_json("health_report", json!({}));
    assert_eq!(reply.json()["checks_not_run"], 0, "{}", notices(&reply));
    let rows: Vec<[String; 5]> = serde_json::from_value(reply.rows()).unwrap();
    let own = rows.into_iter().filter(|row| row[1] == check);
    own.map(|[severity, _, object, evidence, fix]| Finding { severity, object, evidence, fix })
        .collect()
}

/// The findings of a check, once there are any: sessions report their statistics a little late.
#[track_caller]
pub(super) fn seen(client: &mut Client, check: &str) -> Vec<Finding> {
    wait_for(check, || Some(findings(client, check)).filter(|found| !found.is_empty()))
}

/// Runs a fix through `execute`. One that says that it needs a person must be refused there, and
/// is run as a person would.
#[track_caller]
pub(super) fn apply(db: &Database, fix: &str) {
    let mut agent = db.mcp(&["--allow-ddl"]);
    // A comment may hold a semicolon.
    let statements = fix.rsplit("*/").next().unwrap().split_inclusive(';');
    let mut replies = statements.map(|sql| agent.call("execute", json!({ "sql": sql })));
    if fix.starts_with("/* needs a person */ ") {
        assert!(replies.all(|reply| reply.is_error()), "{fix}");
        db.execute(fix);
    } else {
        replies.for_each(|reply| drop(reply.text()));
    }
}

/// Sees a check's findings, runs their fixes and sees them gone.
#[track_caller]
pub(super) fn cured(db: &Database, check: &str) -> Vec<Finding> {
    let mut client = db.mcp(&[]);
    let found = seen(&mut client, check);
    found.iter().for_each(|finding| apply(db, &finding.fix));
    wait_until("the cure", || findings(&mut client, check).is_empty());
    found
}

/// The table with this many rows, after statements in which `{t}` stands for it.
fn planted(rows: u32, sql: &str) -> Database {
    let fill = format!("INSERT INTO {NAME} SELECT g, g, 'x' FROM generate_series(1, {rows}) g;");
    Database::new(&format!("{TABLE} {fill} {}", sql.replace("{t}", NAME)))
}

fn objects(found: &[Finding]) -> Vec<&str> {
    let mut objects: Vec<_> = found.iter().map(|finding| finding.object.as_str()).collect();
    objects.sort_unstable();
    objects
}

#[test]
fn a_healthy_database_has_no_finding() {
    let db = planted(
        20_000,
        r#"CREATE TABLE child (id serial PRIMARY KEY, a int REFERENCES {t}, b int REFERENCES {t}, c text CHECK (c <> ''));
           CREATE INDEX ON child (a, c); CREATE INDEX ON child (b) WHERE b IS NOT NULL;
           CREATE INDEX ON child (c); CREATE INDEX ON child (c text_pattern_ops); CREATE INDEX ON child USING hash (c);
           CREATE INDEX ON child (lower(c)); CREATE INDEX ON child (upper(c)); CREATE UNIQUE INDEX ON child (id, c);
           CREATE TABLE log (day int, a int REFERENCES {t}) PARTITION BY LIST (day);
           CREATE TABLE log_1 PARTITION OF log FOR VALUES IN (1); CREATE INDEX ON log_1 (a);
           CREATE SEQUENCE wheel MAXVALUE 10 CYCLE; SELECT setval('wheel', 10);
           CREATE SEQUENCE numbers MINVALUE 9000000 MAXVALUE 9999999; CREATE SEQUENCE down INCREMENT -1;
           CREATE INDEX ON {t} ("a b"); ANALYZE; SELECT * FROM {t} WHERE "a b" = 7"#,
    );
    let mut client = db.mcp(&[]);
    wait_until("the scan to be counted", || findings(&mut client, "unused_index").is_empty());
    let text = client.call("health_report", json!({})).text();
    assert!(text.ends_with("No findings."), "{text}");
    for part in ["checks_passed: 17", "cache_hit_percent: ", "notices: []"] {
        assert_contains(&text, part);
    }
}

#[test]
fn finds_an_invalid_index() {
    let db = planted(2, "");
    let failed = format!(r#"CREATE UNIQUE INDEX CONCURRENTLY "Half Built" ON {NAME} (c)"#);
    db.session().try_rows(&failed).unwrap_err();
    assert_eq!(objects(&cured(&db, "invalid_index")), [r#""Odd One"."Half Built""#]);
}

#[test]
fn finds_a_partitioned_index_that_a_partition_lacks() {
    let db = Database::new(
        "CREATE TABLE log (day int NOT NULL, note text) PARTITION BY LIST (day);
         CREATE TABLE log_1 PARTITION OF log FOR VALUES IN (1);
         CREATE INDEX by_note ON ONLY log (note); ALTER TABLE ONLY log ADD PRIMARY KEY (day)",
    );
    let found = cured(&db, "invalid_index");
    assert_eq!(objects(&found), ["public.by_note", "public.log_pkey"]);
    assert_contains(&found[0].evidence, "some partition has no valid index");
}

#[test]
fn finds_duplicate_indexes_and_spares_one_of_each_kind() {
    let db = planted(
        0,
        r#"CREATE INDEX of_key ON {t} (id); CREATE INDEX wide ON {t} ("a b", c); CREATE INDEX narrow ON {t} ("a b");
           CREATE INDEX first ON {t} (lower(c)) WHERE id > 0; CREATE INDEX the_second ON {t} (lower(c)) WHERE id > 0;
           ALTER TABLE {t} ADD CONSTRAINT again UNIQUE (id)"#,
    );
    let expected =
        ["again", "narrow", "of_key", "the_second"].map(|name| format!(r#""Odd One".{name}"#));
    assert_eq!(objects(&cured(&db, "duplicate_index")), expected);
}

#[test]
fn a_new_unused_index_is_not_offered_for_dropping() {
    let db = planted(10_000, r#"CREATE INDEX idle ON {t} ("a b")"#);
    let found = seen(&mut db.mcp(&[]), "unused_index");
    assert_eq!(objects(&found), [r#""Odd One".idle"#]);
    assert_contains(&found[0].evidence, "It may be new");
    assert_eq!(db.value(&found[0].fix), "0");
    apply(&db, &found[0].fix);
}

#[test]
fn finds_a_bloated_index() {
    let db = planted(70_000, "DELETE FROM {t} WHERE id % 20 <> 0");
    db.execute(&format!("ANALYZE {NAME}"));
    assert_eq!(objects(&cured(&db, "bloated_index")), [r#""Odd One"."T|1_pkey""#]);
}

#[test]
fn finds_dead_rows() {
    let db = planted(3_000, "UPDATE {t} SET c = 'y'");
    assert_contains(&cured(&db, "vacuum")[0].evidence, "Autovacuum is off for this table");
}

#[test]
fn finds_stale_statistics() {
    let db = planted(3_000, "");
    assert_contains(&cured(&db, "stale_statistics")[0].evidence, "never analyzed");
    db.execute(&format!("INSERT INTO {NAME} SELECT g FROM generate_series(4000, 9000) g"));
    assert_contains(&cured(&db, "stale_statistics")[0].evidence, "counted about 3000");
}

#[test]
fn finds_sequences_near_their_end() {
    let db = Database::new(
        r#"CREATE TABLE "A" (id serial); SELECT setval('"A_id_seq"', 2000000000);
           CREATE TABLE b (id smallint GENERATED ALWAYS AS IDENTITY); SELECT setval('b_id_seq', 26000);
           CREATE SEQUENCE c; CREATE TABLE narrow ("the id" int DEFAULT nextval('c')); SELECT setval('c', 2100000000);
           CREATE SEQUENCE d INCREMENT -1 MINVALUE -100; SELECT setval('d', -99);
           CREATE SEQUENCE e; SELECT setval('e', 9223372036854775000)"#,
    );
    let found = cured(&db, "sequence_near_end");
    assert_eq!(
        objects(&found),
        [r#"public."A_id_seq""#, "public.b_id_seq", "public.c", "public.d", "public.e"]
    );
    assert_eq!((&*found[4].severity, &*found[4].object), ("warning", "public.b_id_seq"));
    assert_contains(&found[2].evidence, r#"the limit of public.narrow."the id": 97.7% used"#);
}

#[test]
fn finds_invalid_constraints() {
    let db = planted(
        1,
        r#"ALTER TABLE {t} ADD CONSTRAINT "Is Positive" CHECK (id > 0) NOT VALID;
           ALTER TABLE {t} ADD CONSTRAINT own FOREIGN KEY ("a b") REFERENCES {t} NOT VALID;
           CREATE DOMAIN size int; ALTER DOMAIN size ADD CHECK (VALUE > 0) NOT VALID"#,
    );
    assert_eq!(cured(&db, "invalid_constraint").len(), 3);
}

#[test]
fn finds_unindexed_foreign_keys() {
    let db = Database::new(AWKWARD);
    let expected = [
        r#""Sales Dept"."Order" ("seat num", "seat hall")"#,
        "public.badge (key)",
        "public.events (aid)",
        "public.remarks (day, id)",
        "vault.secret_keys (item)",
    ];
    assert_eq!(objects(&cured(&db, "unindexed_foreign_key")), expected);
}

#[test]
fn finds_the_head_of_a_queue_for_a_lock() {
    let db = planted(1, "");
    let holder = db.session();
    let pid = holder.value(&format!("BEGIN; LOCK {NAME}; SELECT pg_backend_pid()"));
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| db.execute(&format!("BEGIN; LOCK {NAME}; COMMIT")));
        }
        let waiting = format!(
            "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = '{NAME}'::regclass"
        );
        wait_until("two waiters", || db.value(&waiting) == "2");
        let found = cured(&db, "blocking_lock");
        assert_eq!(found.len(), 1);
        assert_eq!(
            found[0].fix,
            format!("/* needs a person */ SELECT pg_terminate_backend({pid});")
        );
        assert_contains(&found[0].evidence, &format!("on {NAME} blocks 2 session(s)"));
    });
}

#[test]
fn finds_a_transaction_left_open_and_keeps_its_query_private() {
    let db = Database::new("");
    let idler = db.session();
    idler.execute("BEGIN; SELECT 'hunter2'");
    std::thread::sleep(std::time::Duration::from_secs(2));
    let found = cured(&db, "long_transaction");
    assert_contains(&found[0].object, "idle in transaction");
    assert_lacks(format!("{found:?}"), "hunter2");
}

#[test]
fn ranks_by_severity_and_says_what_the_limit_cut() {
    let db = planted(
        0,
        "CREATE TABLE k (a int REFERENCES {t}, b int REFERENCES {t}); ALTER TABLE k ADD CHECK (a > 0) NOT VALID;
         CREATE SEQUENCE s MAXVALUE 100; SELECT setval('s', 99)",
    );
    let reply = db.mcp(&[]).call_json("health_report", json!({ "limit": 1 }));
    assert_eq!(reply.column("severity"), json!(["critical", "warning", "info"]));
    assert_contains(notices(&reply), "unindexed_foreign_key: the worst 1 of 2");
    assert_eq!(reply.json()["truncated"], true);
}

#[test]
fn a_check_that_fails_leaves_the_others_standing() {
    let db = Database::demo();
    db.execute("REVOKE SELECT ON pg_replication_slots FROM PUBLIC");
    let mut client =
        client_of(&db.url_as(&db.role("GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}")));
    client.query("SELECT 1").rows();
    let holder = db.session();
    holder.execute("BEGIN; LOCK pg_stat_wal_receiver, orders, order_items");
    let reply = client.call_json("health_report", json!({}));
    assert_contains(notices(&reply), "replication_slot did not run: permission denied");
    assert_contains(
        notices(&reply),
        "replication_lag did not run: canceling statement due to lock timeout",
    );
    assert_eq!(reply.json()["checks_not_run"], 2);
    assert!(texts(&reply, "check").contains(&"unindexed_foreign_key".to_owned()));
}

#[test]
fn a_role_that_only_selects_is_told_what_it_cannot_see() {
    let [mut superuser, mut reader] = both_roles();
    let keys = |client: &mut Client| objects(&findings(client, "unindexed_foreign_key")).join(", ");
    assert_eq!(keys(&mut reader), keys(&mut superuser));
    let said = notices(&reader.call_json("health_report", json!({})));
    assert_contains(&said, "long_transaction is partial");
    assert_contains(&said, "sequence_near_end is partial: 2 sequence(s) may not be read");
}

#[test]
fn shows_nothing_of_a_hidden_schema() {
    let db = Database::new(AWKWARD);
    db.execute(
        "CREATE INDEX secret_twin ON vault.secret_keys (secret_id); ALTER TABLE vault.secret_keys ADD CHECK (item > 0) NOT VALID;
         CREATE SEQUENCE vault.secret_numbers MAXVALUE 2 START 2; CREATE SEQUENCE open; SELECT setval('open', 32000);
         CREATE TABLE vault.secret_user (id smallint DEFAULT nextval('open'))",
    );
    assert_contains(db.mcp(&[]).call("health_report", json!({})).text(), "vault.secret_user");
    let text = without_vault(&db).call("health_report", json!({})).text();
    assert_contains(&text, "public.remarks");
    for name in ["secret", "vault"] {
        assert_lacks(&text, name);
    }
}
