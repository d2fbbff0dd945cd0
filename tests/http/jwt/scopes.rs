//! One server for several teams: scopes, each caller's rate limit, and claims in the audit log.

use crate::http::issuer::Issuer;
use crate::http::{AUDIT_LOG, TOKEN};
use crate::support::*;

const SPECS: &str = "
{name: open_hours, description: For all., sql: SELECT 9 AS n}
---
{name: payroll, description: For two., scopes: [finance, hr], sql: SELECT 1 AS n}
---
{name: balance, description: Pinned., connection: ledger, sql: SELECT 2 AS n}
---
{name: audit_trail, description: In a set., toolsets: [auditing], sql: SELECT 3 AS n}
---
{name: budget, kind: resource, uri: 'test://budget', description: Scoped., scopes: [hr], sql: SELECT 'secret'}
---
{name: appraise, kind: prompt, description: Scoped., scopes: [hr], render: Appraise.}
";

fn config(top: &str) -> String {
    let url = Database::shared_demo().url();
    format!(
        "connections:
  - {{name: desk, dsn: '{url}', allow_privileged_role: true, scopes: support}}
  - {{name: ledger, dsn: '{url}', access: write, scopes: [finance]}}
tools: specs.yaml
{top}"
    )
}

fn with_config(args: &[&str], config: String) -> Pgwright {
    pgwright(args).args(&["--config", "c.yaml"]).file("c.yaml", config).file("specs.yaml", SPECS)
}

struct Teams {
    issuer: Issuer,
    server: HttpServer,
}

impl Teams {
    fn start(config: String) -> Self {
        let issuer = Issuer::start();
        let server = with_config(&issuer.flags(), config).env("PGWRIGHT_TOKEN", TOKEN).http();
        Self { issuer, server }
    }

    fn with(&self, claims: Value) -> HttpClient {
        self.server.client().bearer(&self.issuer.token(claims))
    }

    fn scoped(&self, scopes: &str) -> HttpClient {
        self.with(json!({ "scope": scopes }))
    }
}

#[track_caller]
fn assert_forbidden(client: &HttpClient, method: &str, params: Value, scopes: &str) {
    let response = client.request(method, params);
    assert_contains(response.is(403), "not_authorized");
    let challenge = response.header("www-authenticate").unwrap();
    for part in
        [r#"error="insufficient_scope""#, "resource_metadata=", &format!(r#"scope="{scopes}""#)]
    {
        assert_contains(challenge, part);
    }
}

#[test]
fn a_spec_is_hidden_from_and_refused_to_a_caller_who_lacks_a_scope() {
    let teams = Teams::start(config(""));
    let (support, both) =
        (teams.scoped("support finance-ish"), teams.with(json!({"scp": ["hr", "finance"]})));
    for client in [support.session(), support] {
        let listed = ["tools/list", "resources/list", "prompts/list"]
            .map(|method| client.request(method, json!({})).body);
        for hidden in ["payroll", "balance", "budget", "appraise", r#""execute""#] {
            assert_lacks(listed.concat(), hidden);
        }
        assert_lacks(client.call("payrol", json!({})).any_text(), "payroll");
        assert_contains(client.call("open_hours", json!({})).text(), "| 9 |");
        assert_forbidden(&client, "tools/call", json!({"name": "payroll"}), "finance hr");
        assert_forbidden(&client, "tools/call", json!({"name": "balance"}), "finance");
        assert_forbidden(&client, "resources/read", json!({"uri": "test://budget"}), "hr");
        assert_forbidden(&client, "prompts/get", json!({"name": "appraise"}), "hr");
    }
    assert_forbidden(
        &teams.scoped("finance"),
        "tools/call",
        json!({"name": "payroll"}),
        "finance hr",
    );
    for tool in ["payroll", "balance"] {
        assert!(both.tool_names().contains(&tool.to_owned()));
        both.call(tool, json!({})).text();
    }
    assert_contains(
        both.request("resources/read", json!({"uri": "test://budget"})).is(200),
        "secret",
    );
    assert_contains(both.request("prompts/get", json!({"name": "appraise"})).is(200), "Appraise.");
}

#[test]
fn a_caller_sees_only_its_own_connections() {
    let teams = Teams::start(config(""));
    let query = |connection: &str| json!({"name": "run_query", "arguments": {"sql": "SELECT 1", "connection": connection}});
    let (support, both) = (teams.scoped("support"), teams.scoped("support finance"));
    assert_contains(support.request("tools/call", query("")).reply().text(), "desk");
    assert_forbidden(&support, "tools/call", query("ledger"), "finance");
    let misspelt = support.request("tools/call", query("ledgr")).reply().error();
    for shown in [misspelt, support.call("list_connections", json!({})).text()] {
        assert_contains(&shown, "desk");
        assert_lacks(&shown, "ledger");
    }
    assert_contains(both.request("tools/call", query("")).reply().error(), "desk, ledger");
    let greeting = |client: &HttpClient| client.request("server/discover", json!({})).body;
    assert_contains(greeting(&both), "several databases");
    assert_lacks(greeting(&support), "several databases");

    let shared = teams.server.client().bearer(TOKEN);
    for client in [&shared, &teams.scoped("")] {
        assert_forbidden(client, "tools/call", query(""), "support");
    }
    support.get("/metrics").is(403);
    shared.get("/metrics").is(200);
}

#[test]
fn a_toolset_is_open_to_those_with_its_scopes() {
    let rules = "http: {toolset_scopes: {admin: dba, auditing: [auditor]}}";
    // `health_report` is in both `default` and `admin`.
    for (toolsets, is_report_open) in [("[default, admin]", true), ("all", false)] {
        let teams = Teams::start(config(&format!("toolsets: {toolsets}\n{rules}")));
        let tools = ["run_query", "health_report", "list_users", "audit_trail"];
        let sees = |scopes| {
            let listed = teams.scoped(scopes).tool_names();
            tools.map(|tool| listed.contains(&tool.to_owned()))
        };
        assert_eq!(sees("support"), [true, is_report_open, false, false]);
        assert_eq!(sees("support dba"), [true, true, true, false]);
        assert_eq!(sees("support auditor"), [true, is_report_open, false, true]);
        assert_forbidden(
            &teams.scoped("support"),
            "tools/call",
            json!({"name": "list_users"}),
            "dba",
        );
    }
}

#[test]
fn a_hint_names_no_tool_that_the_caller_lacks() {
    let teams =
        Teams::start(config("toolsets: [pgvector, minimal]\nhttp: {toolset_scopes: {minimal: x}}"));
    let hint =
        |scopes| teams.scoped(scopes).call("query", json!({"sql": "TABLE zzzzzzzz"})).error();
    assert_contains(hint("support x"), "Call schema_map");
    assert_contains(hint("support"), "Call list_tables");
}

#[test]
fn a_slip_in_the_scopes_stops_the_server() {
    for (rules, cause) in [("{admn: dba}", "`admin`"), ("{admin: ['a b']}", "one word")] {
        let config = config(&format!("http: {{toolset_scopes: {rules}}}"));
        assert_contains(with_config(&["serve", "--port", "0"], config).run().exits(2), cause);
    }
}

#[test]
fn scopes_hold_for_local_calls_but_not_for_the_operators_checks() {
    let run = |args: &[&str]| with_config(args, config("")).run();
    assert_contains(run(&["call", "payroll"]).exits(1), "not_authorized");
    run(&["call", "payroll", "--claim", "scope=hr finance"]).success();
    let mut support = with_config(&["serve", "--claim", "scope=support"], config("")).mcp();
    assert_eq!(support.query("SELECT 1").rows(), json!([[1]]));
    let mut client = with_config(&["serve"], config("")).mcp();
    assert_eq!(client.query("SELECT 1").error_code(), "not_authorized");
    assert!(!client.tool_names().contains(&"balance".to_owned()));
    assert_contains(run(&["tools"]).success(), "payroll");
    assert_contains(run(&["info", "ledger"]).success(), "ledger");
}

#[test]
fn one_callers_rate_limit_locks_out_no_other() {
    let limits = "scopes: support, caller_rate_limit_per_minute: 2, rate_limit_per_minute: 5";
    let teams = Teams::start(config("").replace("scopes: support", limits));
    let calls = |subject: &str, count| {
        let client = teams.with(json!({"sub": subject, "scope": "support"}));
        let replies: Vec<_> = (0..count).map(|_| client.query("SELECT 1")).collect();
        (replies.iter().filter(|reply| !reply.is_error()).count(), replies[count - 1].error())
    };
    for (subject, admitted, cause) in [
        ("a", 2, "2 calls a minute from each caller"),
        ("b", 2, "from each caller"),
        ("c", 1, "5 calls a minute"),
    ] {
        let (count, refusal) = calls(subject, 6);
        assert_eq!(count, admitted, "{subject}");
        assert_contains(&refusal, cause);
        assert_contains(&refusal, "rate_limited");
    }
}

#[test]
fn the_audit_log_shows_the_chosen_claims_and_no_other() {
    let teams =
        Teams::start(config("audit_claims: [email, org.id, a.b, 'https://x.test/c.d', absent]"));
    let claims = json!({
        "scope": "support", "email": "a\n@x.test", "phone": "555-0100", "org": {"id": 7, "plan": "gold"},
        "a.b": "exact", "a": {"b": "nested"}, "https://x.test/c": {"d": [1]},
    });
    teams.with(claims).query("SELECT 1").rows();
    let line = parse_json(teams.server.home().read(AUDIT_LOG).lines().last().unwrap());
    assert_eq!(
        line["claims"],
        json!({"email": "a\n@x.test", "org.id": 7, "a.b": "exact", "https://x.test/c.d": [1]})
    );
}
