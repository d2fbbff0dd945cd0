//! From claims to a role and settings, and the callers and roles that are refused.

use super::Desk;
use crate::support::*;

const TENANT: &str = "app_metadata.tenant_id=3";

fn client(desk: &Desk, role: &str) -> Client {
    desk.run(&["serve"], &[&format!("role={role}"), TENANT, "sub=ann"]).mcp()
}

#[test]
fn every_statement_runs_under_the_callers_role_and_settings() {
    let desk = Desk::new();
    let mut support = client(&desk, &desk.support);
    let who = "SELECT current_user, current_setting('app.channel'),
        current_setting('request.jwt.claims')::jsonb -> 'app_metadata'";
    assert_eq!(support.query(who).rows(), json!([[desk.support, "agent", {"tenant_id": "3"}]]));
    assert_eq!(support.query("SELECT DISTINCT tenant FROM tickets").rows(), json!([[3]]));
    assert_eq!(support.query("SELECT column2 FROM diaries").rows(), json!([["hers"]]));
    assert_contains(support.query("TABLE invoices").error(), "42501");
    assert_eq!(client(&desk, &desk.finance).query("TABLE invoices").rows(), json!([[7]]));
    for escape in ["RESET ROLE", "SELECT set_config('app.tenant_id', '4', true)"] {
        assert_eq!(support.query(escape).error_code(), "sql_rejected_by_policy");
    }

    let steps = [0, 1].map(|_| json!({ "sql": "UPDATE tickets SET body = 'seen'" }));
    support.call("execute_transaction", json!({ "statements": steps })).text();
    assert_eq!(
        desk.db.value("SELECT array_agg(DISTINCT tenant) FROM tickets WHERE body = 'seen'"),
        "{3}"
    );
}

#[test]
fn a_specs_settings_hold_for_its_lookups_and_never_beat_the_callers() {
    let desk = Desk::new();
    desk.db.execute(
        "CREATE SCHEMA archive; CREATE TABLE archive.tickets AS SELECT 'archived' AS body;
         GRANT USAGE ON SCHEMA archive TO PUBLIC; GRANT SELECT ON archive.tickets TO PUBLIC",
    );
    let spec = format!(
        "{{ name: peek, description: d, format: json, params: {{ table: table }},
           settings: {{ search_path: archive, role: {}, app.tenant_id: '9' }},
           sql: \"SELECT body, current_user, current_setting('app.tenant_id') FROM {{{{ table }}}}\" }}",
        desk.finance
    );
    let run =
        desk.run(&["serve", "--tools", "t.yaml"], &[&format!("role={}", desk.support), TENANT]);
    let reply = run.file("t.yaml", spec).mcp().call("peek", json!({ "table": "tickets" }));
    assert_eq!(reply.rows(), json!([["archived", desk.support, "3"]]));
}

#[test]
fn a_missing_or_malformed_claim_is_called_that_before_any_sql() {
    let desk = Desk::new();
    let (role, login) = (format!("role={}", desk.support), format!("role={}", desk.login.name));
    for (claims, cause) in [
        (vec![], "needs a verified token with the claim `role`"),
        (vec![&*role], "`app_metadata.tenant_id` is missing"),
        (vec![&role, "app_metadata.tenant_id="], "is malformed"),
        (vec![r#"role=["a"]"#, TENANT], "is malformed"),
        (vec![&login, TENANT], "does not allow"),
        (vec!["role=none", TENANT], "does not allow"),
    ] {
        let query = r#"{"sql": "SELECT 1/0", "response_format": "json"}"#;
        let output = desk.run(&["call", "run_query", query], &claims).run();
        let said = output.stdout + &output.stderr;
        assert_contains(&said, "not_authorized");
        assert_contains(&said, cause);
    }
    let over_http = desk.run(&["serve", "--http", "--port", "0"], &[&role]).run();
    assert_contains(over_http.exits(2), "--claim");
}

#[test]
fn a_role_that_row_security_does_not_bind_is_never_taken_on() {
    let desk = Desk::new();
    desk.run(&["check"], &[]).run().success();
    for power in ["BYPASSRLS", "NOBYPASSRLS SUPERUSER"] {
        desk.db.execute(&format!("ALTER ROLE {} {power}", desk.support));
        assert_eq!(
            client(&desk, &desk.support).query("TABLE tickets").error_code(),
            "connection_unsafe"
        );
        assert_contains(desk.run(&["check"], &[]).run().exits(3), &desk.support);
    }
    assert_eq!(client(&desk, &desk.finance).query("TABLE invoices").rows(), json!([[7]]));

    let settings_alone =
        "access: write, session: { settings: { app.tenant_id: { claim: tenant } } }";
    let config =
        format!("connections: [{{ name: db, dsn: '{}', {settings_alone} }}]", desk.db.url());
    let run =
        pgwright(&["serve", "--config", "c.yaml", "--claim", "tenant=3"]).file("c.yaml", config);
    assert_eq!(run.mcp().query("TABLE tickets").error_code(), "connection_unsafe");
}

#[test]
fn the_limits_of_a_role_that_is_taken_on_hold() {
    let desk = Desk::new();
    desk.db.execute(&format!(
        "ALTER ROLE {0} SET statement_timeout = '8s'; ALTER ROLE {0} SET default_transaction_read_only = on",
        desk.support
    ));
    let timeout = "SELECT current_setting('statement_timeout')";
    let mut support = client(&desk, &desk.support);
    assert_eq!(support.query(timeout).rows(), json!([["8s"]]));
    let write = support.call_json("execute", json!({ "sql": "DELETE FROM diaries" }));
    assert_eq!(write.error_code(), "writes_disabled");
    assert_eq!(client(&desk, &desk.finance).query(timeout).rows(), json!([["30s"]]));
}

#[test]
fn a_mistake_in_the_session_is_named() {
    for (session, cause) in [
        ("{ role: { claim: role } }", "allowed"),
        ("{ role: none }", "cannot be the name of a role"),
        ("{ settings: { role: { claim: role } } }", "use `session.role`"),
        ("{ settings: { app.id: { claims: some } } }", "all"),
        ("{ settings: { app.id: {} } }", "needs one source"),
    ] {
        let config = format!("connections: [{{ name: db, dsn: 'host=db', session: {session} }}]");
        assert_contains(
            pgwright(&["tools", "--config", "c.yaml"]).file("c.yaml", config).run().exits(2),
            cause,
        );
    }
}
