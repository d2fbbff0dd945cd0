//! `health_report`, for the faults of a whole server.

use pgwright_bootstrap::ClusterOptions;

use super::health::{apply, cured, findings, seen};
use super::*;

#[test]
fn finds_the_faults_of_a_small_server() {
    let options = ClusterOptions::default()
        .setting("max_connections", "20")
        .setting("shared_buffers", "1MB")
        .setting("max_prepared_transactions", "1")
        .setting("autovacuum_freeze_max_age", "100000");
    let db = Server::private(options).database("CREATE TABLE wide (filler text)");
    let mut client = db.mcp(&[]);
    assert_eq!(client.call_json("health_report", json!({})).rows(), json!([]));

    // The prepared transaction keeps autovacuum from freezing while the counter runs on.
    db.execute("BEGIN; SELECT pg_current_xact_id(); PREPARE TRANSACTION 'it''s stuck'");
    db.execute("DO $$ BEGIN FOR n IN 0..100000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$");
    let old = findings(&mut client, "wraparound");
    assert!(old.iter().any(|found| found.fix == "VACUUM (FREEZE) public.wide;"), "{old:?}");
    assert_contains(
        &cured(&db, "long_transaction")[0].object,
        "prepared transaction 'it''s stuck'",
    );

    db.execute(
        "INSERT INTO wide SELECT repeat('x', 1900) FROM generate_series(1, 2000);
         SELECT count(*) FROM wide; SELECT count(*) FROM wide",
    );
    let cold = seen(&mut client, "cache_hit_rate");
    assert_contains(&cold[0].fix, "shared_buffers = '2048kB'");
    apply(&db, &cold[0].fix);

    db.execute("SELECT pg_create_physical_replication_slot('forgotten', true)");
    assert_eq!(cured(&db, "replication_slot")[0].object, "forgotten");

    let crowd: Vec<_> = (0..14).map(|_| db.session()).collect();
    let full = findings(&mut client, "connections");
    assert_contains(&full[0].evidence, "of the 17 connections");
    crowd[0].execute(&full[0].fix);
    drop(crowd);

    db.execute("ALTER SYSTEM SET autovacuum = off");
    db.execute("SELECT pg_reload_conf()");
    apply(&db, &seen(&mut client, "vacuum")[0].fix);
    db.execute("SELECT pg_reload_conf()");
    wait_until("autovacuum to be on", || findings(&mut client, "vacuum").is_empty());
}

#[test]
fn finds_replication_lag_from_both_ends() {
    let primary = Server::private(ClusterOptions::default());
    let db = primary.database("CREATE UNLOGGED TABLE scratch (id serial PRIMARY KEY)");
    let replica = db.on(&primary.standby());
    wait_until("streaming", || {
        db.value("SELECT count(replay_lsn) FROM pg_stat_replication") == "1"
    });
    let (mut upstream, mut downstream) = (db.mcp(&[]), replica.mcp(&[]));
    for client in [&mut upstream, &mut downstream] {
        assert!(findings(client, "replication_lag").is_empty());
    }
    assert_contains(
        notices(&downstream.call_json("health_report", json!({}))),
        "on the primary too",
    );

    replica.execute("SELECT pg_wal_replay_pause()");
    db.execute("SELECT pg_logical_emit_message(true, 'filler', repeat('x', 20000000))");
    let behind = seen(&mut upstream, "replication_lag");
    assert_contains(&behind[0].evidence, "Replication lag of 19 MB");
    replica.execute(&behind[0].fix);
    let outsider = client_of(&db.url_as(&db.reader())).call_json("health_report", json!({}));
    assert_contains(notices(&outsider), "may not see the lag of 1 replica(s)");
    assert_contains(&cured(&replica, "replication_lag")[0].evidence, "Replay is paused");

    primary.stop().unwrap();
    let stalled = seen(&mut downstream, "replication_lag");
    assert_contains(&stalled[0].evidence, "not streaming from a primary");
    replica.execute(&stalled[0].fix);
}

#[test]
fn finds_old_multixacts_and_a_slot_that_lost_its_log() {
    let options = ClusterOptions::default()
        .setting("autovacuum_multixact_freeze_max_age", "10000")
        .setting("max_slot_wal_keep_size", "0");
    let db = Server::private(options).database("CREATE TABLE shared AS SELECT 1 AS id");
    let mut client = db.mcp(&[]);

    // Each lock beside this one makes a multixact, and it keeps autovacuum from freezing them.
    let holder = db.session();
    holder.execute("BEGIN; SELECT FROM shared FOR KEY SHARE");
    db.execute("DO $$ BEGIN FOR n IN 0..10000 LOOP PERFORM FROM shared FOR KEY SHARE; COMMIT; END LOOP; END $$");
    let of_table = |client: &mut Client| {
        findings(client, "wraparound").into_iter().find(|found| found.object == "public.shared")
    };
    let old = of_table(&mut client).unwrap();
    assert_contains(&old.evidence, "multixact ID");
    holder.execute("ROLLBACK");
    wait_until("the cure", || {
        apply(&db, &old.fix);
        of_table(&mut client).is_none()
    });

    db.execute("SELECT pg_create_physical_replication_slot('starved', true)");
    wait_until("the slot to be lost", || {
        db.execute("SELECT pg_logical_emit_message(false, 'filler', ''), pg_switch_wal()");
        db.execute("CHECKPOINT");
        db.value("SELECT wal_status FROM pg_replication_slots") == "lost"
    });
    let lost = cured(&db, "replication_slot");
    assert_eq!(lost[0].severity, "critical");
    assert_contains(&lost[0].evidence, "has lost the WAL it needs");
}

#[test]
fn finds_a_database_and_a_role_near_their_connection_limits() {
    let db = Database::new("");
    let role = db.role("ALTER ROLE {role} CONNECTION LIMIT 2");
    let mut clients = [(); 2].map(|()| client_of(&db.url_as(&role)));
    for client in &mut clients {
        client.query("SELECT 1").text();
    }
    let admin = db.session();
    admin.execute(&format!("ALTER DATABASE {} CONNECTION LIMIT 3", db.name));
    let mut own = || {
        let mut found = findings(&mut clients[0], "connections");
        found.retain(|found| found.object != "max_connections");
        found
    };
    let full = own();
    let objects: Vec<_> = full.iter().map(|found| found.object.clone()).collect();
    assert_eq!(objects, [format!("database {}", db.name), format!("role {}", role.name)]);
    assert_contains(&full[1].evidence, "2 of the 2 connections");
    full.iter().for_each(|found| admin.execute(&found.fix));
    wait_until("the cure", || own().is_empty());
}
