//! `plan_change` against what PostgreSQL then does: its locks, its file nodes and its counters.

use std::collections::BTreeMap;

use crate::support::*;

const SCHEMA: &str = include_str!("../fixtures/changes/schema.sql");
const FORMS: &str = include_str!("../fixtures/changes/forms.sql");
const SCRIPTS: &str = include_str!("../fixtures/changes/scripts.sql");

const RELATIONS: &str = "SELECT c.oid, c.oid::regclass, c.relkind, c.relfilenode, pg_stat_get_xact_tuples_returned(c.oid)
    FROM pg_class c WHERE c.oid >= 16384 AND c.relnamespace <> 'pg_toast'::regnamespace";
const LOCKS: &str = "SELECT relation, mode FROM pg_locks WHERE pid = pg_backend_pid() AND relation >= 16384
    ORDER BY array_position(ARRAY['AccessShare', 'RowShare', 'RowExclusive', 'ShareUpdateExclusive', 'Share',
      'ShareRowExclusive', 'Exclusive', 'AccessExclusive'], left(mode, -4))";
const DEFINITIONS: &str = "
    SELECT concat_ws(' ', attrelid::regclass, attnum, attname, format_type(atttypid, atttypmod), attnotnull, attcollation, pg_get_expr(adbin, adrelid))
    FROM pg_attribute JOIN pg_class c ON c.oid = attrelid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE c.oid >= 16384 AND attnum > 0 AND relkind IN ('r', 'p', 'm')
    UNION ALL SELECT concat_ws(' ', conrelid::regclass, conname, convalidated, pg_get_constraintdef(oid)) FROM pg_constraint WHERE oid >= 16384
    UNION ALL SELECT concat_ws(' ', indisvalid, pg_get_indexdef(indexrelid)) FROM pg_index WHERE indrelid >= 16384 AND indrelid::regclass::text !~ '^pg_toast'
    UNION ALL SELECT concat_ws(' ', inhparent::regclass, inhrelid::regclass) FROM pg_inherits
    ORDER BY 1";

/// The lock and the work on each table.
type Findings = BTreeMap<String, (String, String)>;

fn lines(fixture: &'static str, db: &Database) -> Vec<&'static str> {
    let version = db.server.version();
    let known = fixture.lines().filter(|line| !line.starts_with("--")).filter_map(|line| {
        let (sql, since) = line.split_once(" -- ").unwrap_or((line, "0"));
        (since.parse::<u32>().unwrap() <= version).then_some(sql)
    });
    known.collect()
}

fn plan(client: &mut Client, sql: &str) -> Vec<Value> {
    let reply = client.call("plan_change", json!({ "sql": sql, "response_format": "json" }));
    let text = reply.text();
    assert!(!text.contains("cannot be judged") && !text.contains("will fail"), "{sql}\n{text}");
    reply.rows().as_array().unwrap().clone()
}

/// Runs a statement in a transaction that it leaves open, and says how the plan's rows differ.
fn difference(session: &Session, sql: &str, rows: &[Value]) -> Option<String> {
    let by_oid = |sql| -> BTreeMap<String, Vec<String>> {
        let rows = session.rows(sql).into_iter().map(|row| row.into_iter().flatten());
        rows.map(|mut row| (row.next().unwrap(), row.collect())).collect()
    };
    session.execute("BEGIN");
    let before = by_oid(RELATIONS);
    session.execute(sql);
    let (locks, after) = (by_oid(LOCKS), by_oid(RELATIONS));

    let text = |cell: &Value| cell.as_str().unwrap_or("null").to_owned();
    let rows = rows.iter().filter(|row| !row[1].is_null());
    let planned: Findings =
        rows.map(|row| (text(&row[1]), (text(&row[2]), text(&row[3])))).collect();
    let mut seen = Findings::new();
    for (oid, lock) in &locks {
        let Some([name, kind, ..]) = before.get(oid).or(after.get(oid)).map(Vec::as_slice) else {
            continue;
        };
        let claim = planned.get(name).map(|(_, work)| work.as_str());
        // An index, a sequence or a type is listed only where it is what the statement is about.
        if claim.is_none() && !"rpmv".contains(kind) {
            continue;
        }
        let work = match (before.get(oid), after.get(oid)) {
            // A partitioned table shows the work of its partitions.
            _ if kind == "p" => claim.unwrap_or("none"),
            _ if !"rm".contains(kind) => "none",
            (Some(old), Some(new)) if old[2] != new[2] => "rewrite",
            // To validate a key, PostgreSQL may scan the table that it points at, or use its index.
            _ if name == "owners" && claim == Some("none") => "none",
            (Some(old), Some(new)) if old[3] != new[3] => "scan",
            _ => "none",
        };
        seen.insert(name.clone(), (lock[0].clone(), work.to_owned()));
    }
    let only_in = |own: &Findings, other: &Findings| -> Findings {
        own.clone().into_iter().filter(|(name, found)| other.get(name) != Some(found)).collect()
    };
    (planned != seen).then(|| {
        format!(
            "{sql}\n  planned {:?}\n  seen    {:?}",
            only_in(&planned, &seen),
            only_in(&seen, &planned)
        )
    })
}

fn scene() -> (Database, Client) {
    let db = Database::new(SCHEMA);
    db.execute(&format!("ALTER DATABASE {} SET TimeZone = UTC", db.name));
    let client = db.pgwright(&["serve"]).env("DATABASE_URL", db.url_as(&db.reader())).mcp();
    (db, client)
}

#[test]
fn each_form_locks_and_works_as_planned() {
    let (db, mut client) = scene();
    let (session, mut differences) = (db.session(), Vec::new());
    for sql in lines(FORMS, &db) {
        differences.extend(difference(&session, sql, &plan(&mut client, sql)));
        session.execute("ROLLBACK");
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// Runs a script statement by statement. Gives the differences from its plan.
fn follow(session: &Session, script: &str, rows: &[Value]) -> Vec<String> {
    let mut differences = Vec::new();
    for (sql, number) in pg_statements(script).into_iter().zip(1..) {
        let own: Vec<_> = rows.iter().filter(|row| row[0] == number).cloned().collect();
        if sql.contains("CONCURRENTLY") {
            session.execute(sql);
        } else {
            differences.extend(difference(session, sql, &own));
            session.execute("COMMIT");
        }
    }
    differences
}

/// Splits at each semicolon outside quotes.
fn pg_statements(script: &str) -> Vec<&str> {
    let mut is_quoted = false;
    let parts = script.split(|character| {
        is_quoted ^= character == '\'';
        character == ';' && !is_quoted
    });
    parts.filter(|part| !part.trim().is_empty()).collect()
}

#[test]
fn a_script_is_followed_through_what_it_creates() {
    let (db, mut client) = scene();
    let mut differences = Vec::new();
    for script in lines(SCRIPTS, &db) {
        differences.extend(follow(&db.session(), script, &plan(&mut client, script)));
        db.execute(SCHEMA);
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn each_safer_script_reaches_the_same_schema_without_long_work_under_a_blocking_lock() {
    let (db, mut client) = scene();
    let (session, mut faults, mut count) = (db.session(), Vec::new(), 0);
    for sql in lines(FORMS, &db) {
        let Some(safer) = plan(&mut client, sql)[0][7].as_str().map(str::to_owned) else {
            continue;
        };
        session.execute(&format!("BEGIN; {sql}"));
        let wanted = session.rows(DEFINITIONS).concat();
        session.execute("ROLLBACK");

        let rows = plan(&mut client, &safer);
        let blocks = |row: &&Value| {
            ["ShareLock", "ShareRowExclusiveLock", "AccessExclusiveLock"]
                .iter()
                .any(|lock| row[2] == *lock)
        };
        // Only a default partition and a parent's missing index are beyond it, as its notices say.
        let long =
            rows.iter().filter(blocks).filter(|row| row[3] != "none" && !sql.contains("sales"));
        faults.extend(long.map(|row| format!("{safer}\n  blocks: {row}")));
        faults.extend(follow(&session, &safer, &rows));
        let reached = session.rows(DEFINITIONS).concat();
        let odd = reached
            .iter()
            .chain(&wanted)
            .filter(|own| !reached.contains(own) || !wanted.contains(own));
        faults.extend(odd.map(|definition| format!("{safer}\n  differs in {definition:?}")));
        session.execute(SCHEMA);
        count += 1;
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(count >= 30, "only {count} forms have a safer script");
}

#[test]
fn what_runs_outside_a_transaction_asks_for_the_planned_lock() {
    let (db, mut client) = scene();
    for (table, sql) in [
        ("items", "CREATE INDEX CONCURRENTLY ON items (maybe)"),
        ("items", "REINDEX INDEX CONCURRENTLY items_keyed"),
        ("items", "REINDEX (CONCURRENTLY) TABLE items"),
        ("items", "DROP INDEX CONCURRENTLY items_keyed"),
        ("items", "ANALYZE items"),
        ("items", "VACUUM (ANALYZE, FULL false) items"),
        ("items", "VACUUM FULL items"),
        ("events", "ALTER TABLE events DETACH PARTITION events_a CONCURRENTLY"),
    ] {
        let (holder, runner) = (db.session(), db.session());
        holder.execute(&format!("BEGIN; LOCK {table} IN SHARE UPDATE EXCLUSIVE MODE"));
        let planned = plan(&mut client, sql).remove(0);
        assert_contains(
            planned[6].as_str().unwrap(),
            &holder.value("SELECT 'pid ' || pg_backend_pid()"),
        );
        let waiting = format!(
            "SELECT mode FROM pg_locks WHERE relation = '{table}'::regclass AND NOT granted
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        );
        let running = std::thread::spawn(move || runner.execute(sql));
        wait_until("the statement to wait", || !holder.rows(&waiting).is_empty());
        assert_eq!(
            json!([table, holder.value(&waiting)]),
            json!([planned[1], planned[2]]),
            "{sql}"
        );
        holder.execute("ROLLBACK");
        running.join().unwrap();
    }
}
