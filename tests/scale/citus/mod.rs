//! Citus, on a coordinator and two workers: each tool answers as it does on plain tables.

mod changes;
mod privacy;
mod reads;
mod statistics;

use std::sync::{LazyLock, Mutex};

use crate::support::*;

const TABLES: &str = "
    CREATE TABLE customers (id int PRIMARY KEY, name text, email text, password_hash text);
    CREATE TABLE orders (id int PRIMARY KEY, customer_id int, tenant int, status text, body text, v vector(3));
    CREATE INDEX orders_tenant ON orders (tenant);
    CREATE INDEX orders_body ON orders (body);
    CREATE INDEX orders_words ON orders USING gin (to_tsvector('english', body));
    CREATE TABLE items (order_id int, qty int)";

const ROWS: &str = "
    INSERT INTO customers SELECT g, CASE g WHEN 7 THEN 'Québec' ELSE 'c' || g END, g || '@example.com', md5('secret' || g)
    FROM generate_series(1, 100) g;
    INSERT INTO orders SELECT g, 1 + g % 100, g % 20, (ARRAY['new', 'paid'])[1 + g % 2],
      concat_ws(' ', 'w' || g % 997, repeat('filler ', g / 997), md5(g::text)),
      format('[%s,%s,1]', g, g % 7)::vector
    FROM generate_series(1, 20000) g;
    INSERT INTO items SELECT 1 + g % 4000, g FROM generate_series(1, 8000) g";

/// A reference table, a distributed one, and a columnar one that is distributed too.
const DISTRIBUTED: &str = "
    SELECT create_reference_table('customers'); SELECT create_distributed_table('orders', 'id');
    ALTER TABLE items SET ACCESS METHOD columnar; SELECT create_distributed_table('items', 'order_id')";

static NODES: LazyLock<[Server; 3]> = LazyLock::new(|| [(); 3].map(|()| Server::citus_node()));

/// The shop on plain tables.
fn plain() -> Database {
    let db = NODES[0]
        .database(&format!("CREATE EXTENSION vector; CREATE EXTENSION pg_trgm; {TABLES}; {ROWS}"));
    db.execute("ANALYZE");
    db
}

/// The shop on the cluster, laid out by these statements.
fn on_citus(layout: &str) -> Database {
    let [coordinator, workers @ ..] = &*NODES;
    let extensions = "CREATE EXTENSION citus; CREATE EXTENSION citus_columnar; CREATE EXTENSION vector; CREATE EXTENSION pg_trgm";
    let db = coordinator.database(extensions);
    db.execute(&format!("SELECT citus_set_coordinator_host('127.0.0.1', {})", coordinator.port()));
    for worker in workers {
        // Adding a node rewrites its roles, which all its databases share.
        static ADDING: Mutex<()> = Mutex::new(());
        let _alone = ADDING.lock();
        worker.database("").execute(&format!("CREATE DATABASE {}", db.name));
        let there = db.on(worker);
        there.execute(extensions);
        db.execute(&format!("SELECT citus_add_node('127.0.0.1', {})", worker.port()));
    }
    let session = db.session();
    [TABLES, "SET citus.shard_count = 4"]
        .into_iter()
        .chain(layout.split(';'))
        .chain(ROWS.split(';'))
        .for_each(|sql| session.execute(sql));
    session.execute("ANALYZE");
    db
}

/// A client of every tool, as a role that can only read.
fn reader(db: &Database, flags: &[&str]) -> Client {
    let role = db.role("GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}");
    pgwright(&["serve", &db.url_as(&role), "--toolset", "all"]).args(flags).mcp()
}
