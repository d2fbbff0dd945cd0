//! `plan_change` against what PostgreSQL then does: its locks, its file nodes and its counters.

use std::collections::BTreeMap;

use crate::support::*;

/// The folders of `fixtures/changes`. Each has a schema, and forms and scripts to run on it.
const SETS: [&str; 2] = ["shop", "app"];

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

/// One set's database, and a client that may only read it.
struct Scene {
    set: &'static str,
    db: Database,
    client: Client,
    faults: Vec<String>,
}

fn fixture(set: &str, name: &str) -> String {
    std::fs::read_to_string(repository(&format!("tests/fixtures/changes/{set}/{name}.sql")))
        .unwrap()
}

impl Scene {
    fn new(set: &'static str) -> Self {
        let db = Database::new(&fixture(set, "schema"));
        db.execute(&format!("ALTER DATABASE {} SET TimeZone = UTC", db.name));
        let client = db.pgwright(&["serve"]).env("DATABASE_URL", db.url_as(&db.reader())).mcp();
        Self { set, db, client, faults: Vec::new() }
    }

    fn reset(&self) {
        self.db.execute(&fixture(self.set, "schema"));
    }

    /// The lines of a fixture that this server's version can run.
    fn lines(&self, name: &str) -> Vec<String> {
        let (text, version) = (fixture(self.set, name), self.db.server.version());
        let known = text.lines().filter(|line| !line.starts_with("--")).filter_map(|line| {
            let (sql, since) = line.split_once(" -- ").unwrap_or((line, "0"));
            (since.parse::<u32>().unwrap() <= version).then(|| sql.to_owned())
        });
        known.collect()
    }

    fn plan(&mut self, sql: &str) -> Vec<Value> {
        let reply = self.client.call_json("plan_change", json!({ "sql": sql }));
        let notices = reply.json()["notices"].to_string();
        if notices.contains("cannot be judged") || notices.contains("will fail") {
            self.faults.push(format!("{sql}\n  {notices}"));
        }
        reply.rows().as_array().unwrap().clone()
    }
}

/// Runs a check on each set, which must find no fault.
#[track_caller]
fn on_each_set(check: impl Fn(&mut Scene)) {
    let faults = SETS.into_iter().flat_map(|set| {
        let mut scene = Scene::new(set);
        check(&mut scene);
        scene.faults
    });
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Runs a statement in a transaction that it leaves open, and says how the plan's rows differ.
fn difference(session: &Session, sql: &str, rows: &[Value]) -> Option<String> {
    let by_oid = |sql| -> BTreeMap<String, Vec<String>> {
        let rows = session.rows(sql).into_iter().map(|row| row.into_iter().flatten());
        rows.map(|mut row| (row.next().unwrap(), row.collect())).collect()
    };
    session.execute("BEGIN");
    let before = by_oid(RELATIONS);
    if let Err(error) = session.try_rows(sql) {
        return Some(format!("{sql}\n  fails: {error:?}"));
    }
    let (locks, after) = (by_oid(LOCKS), by_oid(RELATIONS));

    let text = |cell: &Value| cell.as_str().unwrap_or("null").to_owned();
    let empty: Vec<_> = rows.iter().filter(|row| row[4] == 0).map(|row| text(&row[1])).collect();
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
            _ if (name == "owners" || name.starts_with("shards_")) && claim == Some("none") => {
                "none"
            }
            // To scan an empty table moves no counter.
            _ if claim == Some("scan") && empty.contains(name) => "scan",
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

#[test]
fn each_form_locks_and_works_as_planned() {
    on_each_set(|scene| {
        let session = scene.db.session();
        for sql in scene.lines("forms") {
            let rows = scene.plan(&sql);
            scene.faults.extend(difference(&session, &sql, &rows));
            session.execute("ROLLBACK");
        }
    });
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
    on_each_set(|scene| {
        for script in scene.lines("scripts") {
            let rows = scene.plan(&script);
            scene.faults.extend(follow(&scene.db.session(), &script, &rows));
            scene.reset();
        }
    });
}

#[test]
fn each_safer_script_reaches_the_same_schema_without_long_work_under_a_blocking_lock() {
    on_each_set(|scene| {
        let (session, mut count) = (scene.db.session(), 0);
        for sql in scene.lines("forms") {
            let rows = scene.client.call_json("plan_change", json!({ "sql": sql })).rows();
            let Some(safer) = rows[0][7].as_str() else { continue };
            session.execute(&format!("BEGIN; {sql}"));
            let wanted = session.rows(DEFINITIONS).concat();
            session.execute("ROLLBACK");

            let rows = scene.plan(safer);
            let blocks = |row: &&Value| {
                ["ShareLock", "ShareRowExclusiveLock", "AccessExclusiveLock"]
                    .iter()
                    .any(|lock| row[2] == *lock)
            };
            // Only a parent's missing index is beyond it, as a notice says.
            let long =
                rows.iter().filter(blocks).filter(|row| row[3] != "none" && row[1] != "sales_east");
            scene.faults.extend(long.map(|row| format!("{safer}\n  blocks: {row}")));
            scene.faults.extend(follow(&session, safer, &rows));
            let reached = session.rows(DEFINITIONS).concat();
            let odd = reached
                .iter()
                .chain(&wanted)
                .filter(|own| !reached.contains(own) || !wanted.contains(own));
            scene
                .faults
                .extend(odd.map(|definition| format!("{safer}\n  differs in {definition:?}")));
            scene.reset();
            count += 1;
        }
        assert!(count >= 30, "only {count} forms have a safer script");
    });
}

#[test]
fn what_runs_outside_a_transaction_asks_for_the_planned_lock() {
    let mut scene = Scene::new("shop");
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
        let (holder, runner) = (scene.db.session(), scene.db.session());
        holder.execute(&format!("BEGIN; LOCK {table} IN SHARE UPDATE EXCLUSIVE MODE"));
        let planned = scene.plan(sql).remove(0);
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
