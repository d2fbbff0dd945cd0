//! Two hundred callers of twenty tenants at once, on a handful of sessions.

use std::thread;

use regex::Regex;

use super::Desk;
use crate::http::issuer::Issuer;
use crate::scale::pgbouncer::PgBouncer;
use crate::support::*;

const CALLERS: usize = 200;
const TENANTS: usize = 20;

/// Each shows rows, statistics or search terms, and every ticket's body names its tenant.
fn calls() -> Vec<(&'static str, Value)> {
    let search = json!({ "table": "tickets", "text_column": "body", "query": "printer" });
    vec![
        ("run_query", json!({ "sql": "SELECT body FROM tickets GROUP BY 1" })),
        ("sample_rows", json!({ "table": "tickets" })),
        ("fulltext_search", search),
        ("profile_table", json!({ "table": "tickets" })),
        ("find_value", json!({ "text": "printer trouble", "tables": ["tickets"] })),
        ("newest", json!({})),
    ]
}

fn crowd(desk: &Desk, url: &str) {
    let issuer = Issuer::start();
    let spec =
        "{ name: newest, description: d, sql: SELECT body FROM tickets ORDER BY id DESC LIMIT 3 }";
    let server = pgwright(&["serve", "--config", "desk.yaml", "--tools", "t.yaml"])
        .args(&issuer.flags())
        .file("desk.yaml", desk.config(url))
        .file("t.yaml", spec)
        .http();
    let marker = Regex::new(r"tenant(\d+)x").unwrap();
    let counts = desk.db.rows("SELECT count(*) FROM tickets GROUP BY tenant ORDER BY tenant");
    let whole = desk.db.value("SELECT count(*) FROM tickets");
    let anonymous = server.client();
    let caller = |number: usize| {
        let tenant = 1 + number % TENANTS;
        let claims = json!({
            "sub": format!("caller{number}"),
            "role": desk.support,
            "app_metadata": { "tenant_id": tenant },
        });
        let client = anonymous.bearer(&issuer.token(claims));
        let (mut random, mut calls) = (fastrand::Rng::with_seed(number as u64), calls());
        random.shuffle(&mut calls);
        // Hanging up cancels it, while it waits for a session or while it runs.
        let mut abandoned = Some(client.send_query("SELECT pg_sleep(0.2), 'of tenant0x'"));
        for (tool, arguments) in calls.into_iter().take(3) {
            abandoned.take_if(|_| random.u8(..10) > 0);
            let text = client.call(tool, arguments).text();
            let seen: Vec<_> = marker.captures_iter(&text).map(|m| m[1].to_owned()).collect();
            // In such a crowd, `find_value` may wait for a session past its deadline.
            assert!(!seen.is_empty() || text.contains("for lack of time"), "{tool}: {text}");
            assert!(seen.iter().all(|of| *of == tenant.to_string()), "{tool}, {tenant}: {text}");
        }
        let count = client.query("SELECT count(*)::text FROM tickets").rows();
        assert_eq!(count[0][0].as_str(), counts[tenant - 1][0].as_deref());
        let tool = ["schema_map", "list_tables", "describe_table"][number % 3];
        let mut arguments = if number % 3 == 2 { json!({ "table": "tickets" }) } else { json!({}) };
        arguments["response_format"] = json!("json");
        assert_lacks(client.call(tool, arguments).text(), &whole);
        let others =
            client.query("SELECT query FROM pg_stat_activity WHERE pid <> pg_backend_pid()");
        assert_lacks(others.any_text(), "tenant0x");
    };
    thread::scope(|scope| {
        for number in 0..CALLERS {
            scope.spawn(move || caller(number));
        }
    });
}

#[test]
fn no_caller_sees_what_is_anothers() {
    let desk = Desk::new();
    crowd(&desk, &desk.db.url_as(&desk.login));
}

#[test]
#[ignore = "needs PgBouncer"]
fn nor_through_pgbouncer() {
    let desk = Desk::new();
    let pooler = PgBouncer::start_as(&desk.db, 4, &desk.login);
    crowd(&desk, &pooler.url);
}
