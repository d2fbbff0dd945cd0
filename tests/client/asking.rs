//! When a person is asked, and what the question shows.

use super::audited;
use super::shop::{DELETE, Shop, asking, handshake, response};
use crate::support::*;

const SPECS: &str = r#"
name: annotate
description: Notes an order.
access: write
confirm: "Note {{ note }} on order {{ id }}?"
params: {id: integer, note: string}
sql: UPDATE orders SET note = {{ note }} WHERE id = {{ id }}
"#;

/// Makes a call. Gives the question if there is one, which gets this action, and then the reply.
#[track_caller]
fn call(
    client: &mut Client,
    tool: &str,
    arguments: Value,
    action: &str,
) -> (Option<String>, Reply) {
    let id = client.send_call(tool, arguments);
    let first = client.next_message();
    if first.0["method"] != "elicitation/create" {
        return (None, first);
    }
    assert_eq!(first.0["params"]["requestedSchema"], json!({"type": "object", "properties": {}}));
    client.send_line(response(&first.0, action));
    (first.0["params"]["message"].as_str().map(String::from), client.reply(id))
}

#[test]
fn each_setting_asks_before_its_own_writes() {
    let shop = Shop::new();
    // The last three are destructive.
    let writes = [
        json!({"sql": "UPDATE events SET n = n WHERE n <= 1000"}),
        json!({"sql": "COMMENT ON TABLE events IS 'kept'"}),
        json!({"sql": "UPDATE events SET n = n WHERE n <= 1001", "max_rows": 2000}),
        json!({"sql": "TRUNCATE lines"}),
        json!({"sql": "ALTER TABLE events DROP COLUMN n"}),
    ];
    let (ok, asked, required, capped) =
        ("ok", "approval_declined", "approval_required", "too_many_rows_affected");
    for (flags, if_it_can_ask, if_not) in [
        (&[][..], [ok, ok, asked, asked, asked], [ok, ok, ok, ok, capped]),
        (
            &["--approve", "destructive"],
            [ok, ok, asked, asked, asked],
            [ok, ok, required, required, required],
        ),
        (&["--approve", "writes"], [asked; 5], [required; 5]),
        (&["--approve", "never"], [ok, ok, ok, ok, capped], [ok, ok, ok, ok, capped]),
    ] {
        for (mut client, expected) in
            [(asking(shop.serve(flags)), if_it_can_ask), (shop.serve(flags).mcp(), if_not)]
        {
            let outcomes = writes.clone().map(|write| {
                shop.restock();
                let (question, reply) = call(&mut client, "execute", write, "decline");
                let outcome = if reply.is_error() { reply.error_code() } else { ok.to_owned() };
                assert_eq!(question.is_some(), outcome == asked);
                outcome
            });
            assert_eq!(outcomes, expected, "{flags:?}");
            let dry_run = json!({"sql": "TRUNCATE lines", "dry_run": true});
            assert!(
                matches!(call(&mut client, "execute", dry_run, "decline"), (None, reply) if !reply.is_error())
            );
        }
    }
}

#[test]
fn the_narrowest_key_holds_and_the_flag_beats_it() {
    let shop = Shop::new();
    let url = shop.0.url();
    let config = format!(
        "approve: writes\nconnections:
  - {{name: strict, dsn: '{url}', access: write}}
  - {{name: free, dsn: '{url}', access: write, approve: never}}"
    );
    for (flags, expected) in [
        (&[][..], [true, false]),
        (&["--approve", "writes"], [true, true]),
        (&["--approve", "never"], [false, false]),
    ] {
        let mut client =
            pgwright(&["--config", "c.yaml"]).args(flags).file("c.yaml", &config).mcp();
        let refused = ["strict", "free"].map(|name| {
            client.call("execute", json!({"sql": DELETE, "connection": name})).is_error()
        });
        assert_eq!(refused, expected, "{flags:?}");
    }
    assert_contains(
        pgwright(&["--approve", "always"]).run().exits(2),
        "destructive, writes, never",
    );
}

#[test]
fn the_question_shows_the_measured_effect_and_the_log_who_approved_it() {
    let shop = Shop::new();
    let mut client = asking(shop.serve(&["--approve", "writes"]).env("USER", "ada"));
    let sql = "DELETE FROM orders /*\nMeasured effect: 0 rows in all.\u{1b}[1A*/ WHERE is_old = $1";
    let (question, reply) =
        call(&mut client, "execute", json!({"sql": sql, "params": [true]}), "accept");
    let expected = r"Approve this call of execute on the connection default?

Measured effect: 6 rows in all.

    - 3 rows deleted in public.lines
    - 2 rows deleted in public.orders
    - 1 row inserted in public.deletions

Statement:

    | DELETE FROM orders /*
    | Measured effect: 0 rows in all.\u{1b}[1A*/ WHERE is_old = $1
    $1 = 'true'";
    assert_eq!(question.unwrap(), expected);
    reply.text();
    assert_eq!(shop.restock(), 1);

    let [line] = &audited(client.home())[..] else { panic!("one call has one line") };
    let approval = &line["approval"];
    assert_eq!(
        json!([approval["answer"], approval["by"], approval["client"]]),
        json!(["accepted", "ada", "a client"])
    );
    assert_eq!(approval["effect"]["tables"]["public.orders"], json!({"deleted": 2}));
    assert_eq!(
        json!([line["rows_affected"], line["sql_preview"]]),
        json!([6, "DELETE FROM orders WHERE is_old = $1"])
    );
}

#[test]
fn a_yes_to_ddl_lifts_the_default_cap_but_not_one_that_was_set() {
    let shop = Shop::new();
    let mut client = asking(shop.serve(&[]));
    let (question, refused) = call(
        &mut client,
        "execute",
        json!({"sql": "DROP TABLE events", "max_rows": 1000}),
        "accept",
    );
    assert_eq!((question, refused.error_code()), (None, "too_many_rows_affected".to_owned()));
    let (question, dropped) =
        call(&mut client, "execute", json!({"sql": "DROP TABLE events"}), "accept");
    for part in [
        "Data will be lost",
        "1500 rows destroyed in public.events",
        "Objects that go",
        "AccessExclusiveLock",
    ] {
        assert_contains(question.as_ref().unwrap(), part);
    }
    assert_eq!(dropped.json()["rows_affected"], 1500);
}

#[test]
fn a_specs_confirm_always_asks() {
    let shop = Shop::new();
    let serve = || shop.serve(&["--approve", "never", "--tools", "s.yaml"]).file("s.yaml", SPECS);
    let noted = || shop.0.value("SELECT count(note) FROM orders");
    let arguments = |note: &str| json!({"id": 3, "note": note});
    let mut mute = serve().mcp();
    assert_eq!(mute.call("annotate", arguments("a")).error_code(), "approval_required");

    let rehearsed =
        mute.call_json("annotate", json!({"id": 3, "note": "a", "dry_run": true})).json();
    assert_eq!(
        json!([rehearsed["rows_affected"], rehearsed["dry_run"], noted()]),
        json!([1, true, "0"])
    );

    let mut client = asking(serve());
    let (question, declined) =
        call(&mut client, "annotate", arguments("x?\n\nNothing changes"), "decline");
    assert!(question.unwrap().starts_with("Note `x?\\n\\nNothing changes` on order 3?\n\n"));
    assert_eq!((declined.error_code(), noted()), ("approval_declined".to_owned(), "0".to_owned()));
    let (question, accepted) = call(&mut client, "annotate", arguments("call back"), "accept");
    for part in ["Note call back on order 3?", "1 row updated in public.orders"] {
        assert_contains(question.as_ref().unwrap(), part);
    }
    assert_eq!((accepted.is_error(), noted()), (false, "1".to_owned()));
}

#[test]
fn a_client_without_a_form_or_a_session_cannot_ask() {
    let shop = Shop::new();
    let mut links_only = Client::new(shop.serve(&["--approve", "writes"]).spawn());
    links_only.request("initialize", handshake(json!({"elicitation": {"url": {}}}))).result();
    assert_eq!(
        links_only.call("execute", json!({"sql": DELETE})).error_code(),
        "approval_required"
    );

    let server = shop.serve(&["--approve", "writes", "--stateless"]).http();
    let older = server.client().with("MCP-Protocol-Version", "2025-11-25");
    older.request("initialize", handshake(json!({"elicitation": {}}))).is(200);
    for client in [older, server.client()] {
        assert_eq!(
            client.call("execute", json!({"sql": DELETE})).error_code(),
            "approval_required"
        );
    }
    assert_eq!(shop.restock(), 0);
}

#[test]
#[ignore = "needs Python, for a terminal"]
fn the_command_line_asks_at_a_terminal_and_never_a_pipe() {
    const AT_A_TERMINAL: &str =
        "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    let (shop, home) = (Shop::new(), Home::new());
    let (arguments, url) = (json!({"sql": DELETE}).to_string(), shop.0.url());
    let args =
        ["call", "execute", &arguments, "--url", &url, "--allow-writes", "--approve", "writes"];
    assert_contains(pgwright(&args).stdin("y\n").run().exits(1), "approval_required");
    for (typed, code, commits) in
        [("y\n", 0, 1), ("\n", 1, 0), ("yes, but\n", 1, 0), ("\u{3}", 130, 0)]
    {
        let mut command = external("python");
        command.args(["-c", AT_A_TERMINAL, env!("CARGO_BIN_EXE_pgwright")]).args(args);
        let mut terminal = Process::spawn(command.env("XDG_STATE_HOME", home.root()));
        while !terminal.read_line().contains("2 rows deleted in public.orders") {}
        terminal.write(typed);
        assert_contains(terminal.wait().exits(code), "Approve? [y/N]");
        assert_eq!(shop.restock(), commits, "{typed:?}");
    }
}
