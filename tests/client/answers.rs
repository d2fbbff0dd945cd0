//! An answer counts only for its own question, from its own caller, and once.

use super::audited;
use super::shop::{DELETE, Shop, answering, asking, handshake, response, round};
use crate::http::issuer::Issuer;
use crate::support::*;

const SECRET: &str = "a-secret-that-the-replicas-share";

fn deletion() -> Value {
    round("execute", json!({"sql": DELETE}))
}

fn send(client: &HttpClient, params: &Value) -> Reply {
    client.request("tools/call", params.clone()).reply()
}

#[test]
fn any_replica_with_the_secret_takes_the_answer() {
    let shop = Shop::new();
    let replica = || shop.serve(&["--approve", "writes", "--stateless"]);
    let [first, second] = [(); 2].map(|()| replica().env("PGWRIGHT_SECRET", SECRET).http());
    let stranger = replica().file(".env", format!("PGWRIGHT_SECRET={SECRET}")).http();
    let asked = send(&first.client(), &deletion());
    assert_eq!(asked.result()["resultType"], "input_required");
    shop.assert_nothing_is_held();

    let accepted = answering(deletion(), &asked, "accept");
    assert_contains(send(&stranger.client(), &accepted).error(), "another PGWRIGHT_SECRET");
    let racing: Vec<_> =
        (0..8).map(|_| second.client().send("tools/call", accepted.clone())).collect();
    let succeeded =
        racing.into_iter().map(|call| call.response().reply()).filter(|reply| !reply.is_error());
    assert_eq!((succeeded.count(), shop.restock()), (1, 1));

    let question = audited(first.home()).remove(0);
    let answer = audited(second.home()).into_iter().find(|line| line["status"] == "ok").unwrap();
    assert_eq!(
        json!([question["approval"]["answer"], answer["approval"]["answer"]]),
        json!(["asked", "accepted"])
    );
    assert_eq!(question["approval"]["id"], answer["approval"]["id"]);
}

#[test]
fn an_approval_is_for_one_caller_and_one_call() {
    let (shop, issuer) = (Shop::new(), Issuer::start());
    let server = shop.serve(&["--approve", "writes"]).args(&issuer.flags()).http();
    let [alice, bob] =
        ["alice", "bob"].map(|name| server.client().bearer(&issuer.token(json!({"sub": name}))));
    let asked = send(&alice, &deletion());
    let accepted = answering(deletion(), &asked, "accept");
    let fewer = round("execute", json!({"sql": "DELETE FROM orders WHERE id = 3"}));
    let other_tool = round("execute_transaction", json!({"statements": [{"sql": DELETE}]}));
    for (client, call) in [(&bob, deletion()), (&alice, fewer), (&alice, other_tool)] {
        assert_contains(
            send(client, &answering(call, &asked, "accept")).error(),
            "another call or caller",
        );
    }
    for half in ["requestState", "inputResponses"] {
        let mut partial = accepted.clone();
        partial.as_object_mut().unwrap().remove(half);
        assert_eq!(send(&alice, &partial).result()["resultType"], "input_required");
    }
    assert_eq!(shop.restock(), 0);

    // An effect that has shrunk is within what was shown.
    shop.0.execute("DELETE FROM lines");
    send(&alice, &accepted).text();
    assert_eq!(shop.restock(), 1);
    assert_eq!(audited(server.home()).pop().unwrap()["approval"]["by"], "alice");

    let asked = send(&alice, &deletion());
    assert_contains(send(&alice, &answering(deletion(), &asked, "decline")).error(), "declined");
    assert_contains(
        send(&alice, &answering(deletion(), &asked, "accept")).error(),
        "has been used",
    );
    assert_eq!(shop.restock(), 0);
}

#[test]
fn an_effect_has_grown_if_any_part_of_it_has() {
    let shop = Shop::new();
    let server = shop.serve(&["--approve", "writes"]).http();
    for (sql, meanwhile, cause) in [
        (DELETE, "DELETE FROM lines; UPDATE orders SET is_old = true", "3 rows of public.orders"),
        ("TRUNCATE lines", "INSERT INTO lines VALUES (3)", "5 rows of public.lines"),
        ("DROP TABLE events CASCADE", "CREATE VIEW report AS TABLE events", "report"),
    ] {
        let call = round("execute", json!({ "sql": sql }));
        let accepted = answering(call.clone(), &send(&server.client(), &call), "accept");
        shop.0.execute(meanwhile);
        let state = || {
            shop.0
                .value("SELECT (SELECT count(*) FROM orders, events) || ' ' || count(*) FROM lines")
        };
        let before = state();
        assert_contains(send(&server.client(), &accepted).error(), cause);
        assert_eq!(state(), before);
        assert_eq!(audited(server.home()).pop().unwrap()["approval"]["answer"], "exceeded");
        shop.restock();
    }
}

#[test]
fn a_spec_that_was_edited_meanwhile_is_not_approved() {
    let shop = Shop::new();
    let [before, after] = [1, 2].map(|id| {
        let spec = format!("{{name: drop_one, description: Drops one., access: write, confirm: Sure?, sql: DELETE FROM events WHERE n = {id}}}");
        shop.serve(&["--tools", "s.yaml"]).file("s.yaml", spec).env("PGWRIGHT_SECRET", SECRET).http()
    });
    let call = round("drop_one", json!({}));
    let accepted = answering(call.clone(), &send(&before.client(), &call), "accept");
    assert_contains(send(&after.client(), &accepted).error(), "not those that were shown");
}

#[test]
fn only_the_session_that_was_asked_can_answer() {
    let shop = Shop::new();
    let server = shop.serve(&["--approve", "writes"]).http();
    let older = server.client().with("MCP-Protocol-Version", "2025-11-25");
    let [own, other] = [(); 2].map(|()| {
        let opened = older.request("initialize", handshake(json!({"elicitation": {}})));
        older.with("Mcp-Session-Id", opened.header("mcp-session-id").unwrap())
    });
    for (action, commits) in [("decline", 0), ("accept", 1)] {
        let mut call = own.send_call("execute", json!({"sql": DELETE}));
        call.head().is(200);
        let question = call.event().unwrap();
        shop.assert_nothing_is_held();
        other.post(&response(&question, "accept").to_string()).is(202);
        older.post(&response(&question, "accept").to_string()).is(400);
        for _ in 0..2 {
            own.post(&response(&question, action).to_string()).is(202);
        }
        assert_eq!(Reply(call.event().unwrap()).is_error(), commits == 0);
        assert_eq!(shop.restock(), commits);
    }
}

#[test]
fn a_question_ends_with_its_call_and_only_a_plain_yes_counts() {
    let shop = Shop::new();
    let mut client = asking(shop.serve(&["--approve", "writes"]));
    let id = client.send_call("execute", json!({"sql": DELETE}));
    let question = client.notification("elicitation/create");
    assert_eq!(client.query("SELECT 1").rows(), json!([[1]]));
    client.notify("notifications/cancelled", json!({"requestId": id}));
    assert_eq!(
        client.notification("notifications/cancelled")["params"]["requestId"],
        question["id"]
    );
    client.send_line(response(&question, "accept"));

    let failure = json!({"error": {"code": -32601, "message": "no such method"}});
    for mut odd in [
        failure,
        json!({"result": {}}),
        json!({"result": {"action": "ACCEPT"}}),
        json!({"result": true}),
    ] {
        let id = client.send_call("execute", json!({"sql": DELETE}));
        odd["id"] = client.notification("elicitation/create")["id"].take();
        odd["jsonrpc"] = json!("2.0");
        client.send_line(odd);
        assert_eq!(client.reply(id).error_code(), "approval_declined");
    }
    let id = client.send_call("execute", json!({"sql": DELETE}));
    client.notification("elicitation/create");
    client.signal(Signal::SIGTERM);
    client.reply(id).rpc_error();
    assert_eq!(shop.restock(), 0);
}
