//! Neither a suspended process nor a client that stops reading holds anything up.

use std::fs::File;

use super::{AUDIT_LOG, audited};
use crate::support::*;

/// What a process that is suspended in the middle of a write or a rotation leaves locked.
#[test]
fn an_audit_log_that_stays_locked_is_written_all_the_same() {
    let home = Home::new();
    let locks = [home.write(AUDIT_LOG, ""), home.path(".local/state/pgwright")].map(|path| {
        let file = File::open(path).unwrap();
        file.lock().unwrap();
        file
    });
    let mut client = home.pgwright(&["serve", &Database::shared_demo().url()]).mcp();
    (0..3).for_each(|_| assert_eq!(client.query("SELECT 1").rows(), json!([[1]])));
    client.finish().success();
    assert_eq!(audited(&home).len(), 3);
    drop(locks);
}

#[test]
fn a_reply_that_is_not_read_is_given_up() {
    let url = Database::shared_demo().url();
    let limits = "byte_limit: 40000000, cell_limit: 40000000, allow_privileged_role: true";
    let config = format!(
        "{{connections: [{{name: a, dsn: '{url}', {limits}}}], http: {{send_timeout_s: 1}}}}"
    );
    let run = pgwright(&["serve", "--config", "c.yaml", "--log-level", "info"]);
    let server = run.file("c.yaml", config).http();
    // More than the buffers of both ends hold.
    let _unread = server.client().send_query("SELECT repeat('x', 12000000)");
    server.wait_for_stderr("stopped reading");
    assert_eq!(server.client().query("SELECT 1").rows(), json!([[1]]));
}
