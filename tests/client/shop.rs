//! What the tests of approval share: a small shop, and clients that can ask.

use super::stateless;
use crate::support::*;

/// Deletes two orders, and their three lines with them.
pub const DELETE: &str = "DELETE FROM orders WHERE is_old";

const SCHEMA: &str = "
    CREATE TABLE orders (id serial PRIMARY KEY, is_old bool NOT NULL, note text);
    CREATE TABLE lines (order_id int REFERENCES orders ON DELETE CASCADE);
    CREATE TABLE events AS SELECT n FROM generate_series(1, 1500) n;
    CREATE TABLE deletions (n int);
    CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO deletions VALUES (1); RETURN NULL; END';
    CREATE TRIGGER tally AFTER DELETE ON orders EXECUTE FUNCTION tally()";

pub struct Shop(pub Database);

impl Shop {
    pub fn new() -> Self {
        let shop = Self(Database::new(SCHEMA));
        shop.restock();
        shop
    }

    /// Puts the orders back, and says how many deletions from them were committed since last time.
    pub fn restock(&self) -> usize {
        let committed = self.0.value("SELECT count(*) FROM deletions");
        self.0.execute(
            "TRUNCATE orders, lines, deletions RESTART IDENTITY;
            INSERT INTO orders (is_old) VALUES (true), (true), (false);
            INSERT INTO lines VALUES (1), (1), (2), (3)",
        );
        committed.parse().unwrap()
    }

    pub fn add_an_old_order(&self) {
        self.0.execute("INSERT INTO orders (is_old) VALUES (true)");
    }

    #[track_caller]
    pub fn assert_nothing_is_held(&self) {
        self.0.execute("BEGIN; LOCK orders, lines, events NOWAIT; COMMIT");
    }

    pub fn config(&self, top: &str) -> String {
        format!("connections: [{{name: shop, dsn: '{}', access: ddl}}]\n{top}", self.0.url())
    }

    pub fn serve(&self, flags: &[&str]) -> Pgwright {
        self.0.pgwright(&["serve", "--allow-ddl"]).args(flags)
    }
}

/// `initialize`, from a client with these capabilities.
pub fn handshake(capabilities: Value) -> Value {
    let client = json!({"name": "a client", "version": "1"});
    json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": client})
}

/// A client on stdio that asks within its session.
pub fn asking(run: Pgwright) -> Client {
    let mut client = Client::new(run.spawn());
    client.request("initialize", handshake(json!({"elicitation": {}}))).result();
    client
}

/// The params of a call from a client that asks in a round trip.
pub fn round(tool: &str, arguments: Value) -> Value {
    json!({"name": tool, "arguments": arguments, "_meta": stateless(json!({"elicitation": {"form": {}}}))})
}

/// The same call again, with the answer to its reply's question.
#[track_caller]
pub fn answering(mut call: Value, asked: &Reply, action: &str) -> Value {
    let asked = asked.result();
    let key = asked["inputRequests"].as_object().unwrap().keys().next().unwrap();
    call["inputResponses"] = json!({ key: {"action": action} });
    call["requestState"] = asked["requestState"].clone();
    call
}

/// The response to a question within a session.
pub fn response(question: &Value, action: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": question["id"], "result": {"action": action}})
}
