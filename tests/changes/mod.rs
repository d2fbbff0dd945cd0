//! Changes are planned before they run, and bounded while they do.

mod forms;
mod locks;
mod losses;
mod planning;
mod rows;
mod upkeep;

use crate::support::*;

const SHOP: &str = "
    CREATE TABLE customers (id int PRIMARY KEY, name text);
    INSERT INTO customers SELECT n, 'c' FROM generate_series(1, 50) n;
    CREATE TABLE orders (id int PRIMARY KEY, customer_id int REFERENCES customers, note text, total numeric(10, 2));
    INSERT INTO orders SELECT n, 1, CASE WHEN n <= 300 THEN 'x' END, CASE WHEN n <= 7 THEN 0.5 ELSE 1 END FROM generate_series(1, 12000) n;
    ANALYZE";

fn execute(client: &mut Client, sql: &str) -> Reply {
    client.call("execute", json!({ "sql": sql }))
}

/// A session with an open transaction that has run this, and how an error names it.
fn holder(db: &Database, sql: &str) -> (Session, String) {
    let session = db.session();
    session.execute(&format!("BEGIN; {sql}"));
    let name = session.value("SELECT 'pid ' || pg_backend_pid() || ' '");
    (session, name)
}
