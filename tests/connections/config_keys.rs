//! The config file's own keys for certificates.

use super::{ask, server_for_certificates, write_with_mode};
use crate::support::*;

#[test]
fn a_client_certificate_is_found_beside_the_config() {
    let (server, root, client) = server_for_certificates();
    let home = Home::new();
    home.write("settings/ca.pem", &root.pem);
    home.write("settings/me.pem", &client.pem);
    write_with_mode(&home, "settings/me.key", &client.key.serialize_pem(), 0o600);
    let config = format!(
        "connections: [{{name: db, dsn: 'postgresql://agent@127.0.0.1:{}/postgres',
           sslmode: verify-full, sslrootcert: ca.pem, sslcert: ./me.pem, sslkey: me.key}}]",
        server.port()
    );
    let run = home.pgwright(&["serve", "--config", &home.write("settings/config.yaml", config)]);
    let sql = "SELECT client_dn FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
    assert_eq!(ask(run, sql), Ok(json!("/CN=agent")));
}
