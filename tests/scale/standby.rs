//! A hot standby, and a URL that names two servers.

use pgwright_language::model::{Access, Kind};

use crate::specs::built_in_specs;
use crate::support::*;

const IS_STANDBY: &str = "SELECT pg_is_in_recovery()";

fn url_of_both(db: &Database, second: &Server, wanted: &str) -> String {
    let first = format!("127.0.0.1:{}", db.server.port());
    let both = db.url().replace(&first, &format!("{first},127.0.0.1:{}", second.port()));
    format!("{both}?target_session_attrs={wanted}")
}

/// Tries each example of each built-in that reads. Only the outcome is compared, since a standby
/// keeps statistics of its own.
fn use_every_read(client: &mut Client) {
    for spec in built_in_specs().iter().filter(|spec| spec.access == Access::Read && !spec.internal)
    {
        if spec.kind == Kind::Resource {
            client.request("resources/read", json!({"uri": spec.uri})).result();
        }
        for example in spec.examples.iter().filter(|_| spec.kind == Kind::Tool) {
            let reply = client.call(&spec.name, json!(example.args));
            assert_eq!(
                reply.is_error(),
                example.error.is_some(),
                "{}: {}",
                spec.name,
                reply.any_text()
            );
        }
    }
}

#[test]
fn a_standby_serves_every_read_and_refuses_writes() {
    let primary = Server::private(ClusterOptions::default());
    let db = primary.database(include_str!("../../server/pgwright/src/commands/demo/sample.sql"));
    let copy = db.on(&primary.standby());
    let mut client = copy.mcp(&["--toolset", "all"]);
    assert_eq!(client.query(IS_STANDBY).rows(), json!([[true]]));
    use_every_read(&mut client);

    db.execute("CREATE TABLE later AS SELECT 7 AS n");
    wait_until("the standby to catch up", || !client.query("TABLE later").is_error());
    let refused =
        copy.mcp(&["--allow-writes"]).call("execute", json!({"sql": "DELETE FROM later"}));
    assert!(refused.is_error());
    assert_eq!(db.value("TABLE later"), "7");
}

#[test]
fn calls_move_to_the_other_server_when_one_stops() {
    let primary = Server::private(ClusterOptions::default());
    let db = primary.database("CREATE TABLE stock AS SELECT 1 AS qty");
    let standby = primary.standby();
    let serve =
        |wanted| pgwright(&["serve", &url_of_both(&db, &standby, wanted), "--allow-writes"]).mcp();
    let [mut any, mut reader, mut writer] = ["any", "prefer-standby", "read-write"].map(serve);
    for (client, on_standby) in [(&mut any, false), (&mut reader, true), (&mut writer, false)] {
        assert_eq!(client.query(IS_STANDBY).rows(), json!([[on_standby]]));
    }

    standby.stop().unwrap();
    assert_eq!(reader.query(IS_STANDBY).rows(), json!([[false]]));
    standby.start().unwrap();
    assert_eq!(reader.query(IS_STANDBY).rows(), json!([[false]]));
    reader.call("reconnect", json!({})).text();
    assert_eq!(reader.query(IS_STANDBY).rows(), json!([[true]]));
    primary.stop().unwrap();
    for client in [&mut any, &mut reader] {
        assert_eq!(client.query(IS_STANDBY).rows(), json!([[true]]));
    }
    let update = json!({"sql": "UPDATE stock SET qty = qty + 1"});
    assert_eq!(writer.call("execute", update.clone()).error_code(), "connection_unavailable");

    db.on(&standby).execute("SELECT pg_promote()");
    writer.call("execute", update).text();
    assert_eq!(any.query("TABLE stock").rows(), json!([[2]]));
}
