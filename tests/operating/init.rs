//! `init`, and the settings that it prints for clients.

use std::os::unix::fs::MetadataExt;

use crate::support::*;

#[test]
fn the_starter_is_valid_private_and_not_overwritten() {
    const CONFIG: &str = ".config/pgwright/config.yaml";
    let home = Home::new();
    assert_contains(home.pgwright(&["init"]).run().success(), CONFIG);
    assert_eq!(std::fs::metadata(home.path(CONFIG)).unwrap().mode() & 0o777, 0o600);
    let starter = home.read(CONFIG);
    let schema = starter.lines().next().unwrap().split("$schema=").nth(1).unwrap();
    assert_contains(home.read(&format!(".config/pgwright/{schema}")), "allow_privileged_role");
    // `grants` reads the config, and connects to nothing.
    home.pgwright(&["grants", "local"]).run().success();

    home.write(CONFIG, "mine");
    assert_contains(home.pgwright(&["init"]).run().exits(1), "--force");
    assert_eq!(home.read(CONFIG), "mine");
    home.pgwright(&["init", "--force"]).run().success();
    home.pgwright(&["init", "--path", "here.yml"]).run().success();
    assert_eq!([home.read(CONFIG), home.read("here.yml")], [starter.as_str(); 2]);
}

#[test]
fn each_clients_settings_start_the_server_and_hold_no_password() {
    let db = Database::new("");
    for (client, key) in [
        ("claude-code", "mcpServers"),
        ("claude-desktop", "mcpServers"),
        ("cursor", "mcpServers"),
        ("vscode", "servers"),
        ("codex", ""),
    ] {
        let output = db.pgwright(&["init", "--client", client, "--row-limit", "1"]).run();
        assert_lacks(output.exits(0), db.server.password());
        let server = match output.stdout.strip_prefix("[mcp_servers.pgwright]\n") {
            Some(table) => Value::from_iter(table.lines().map(|line| {
                let (key, value) = line.split_once(" = ").unwrap();
                (key, serde_json::from_str::<Value>(value).unwrap())
            })),
            None => output.json()[key]["pgwright"].clone(),
        };
        let command = std::fs::canonicalize(env!("CARGO_BIN_EXE_pgwright")).unwrap();
        assert_eq!(server["command"], json!(command));
        let args: Vec<_> =
            server["args"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
        let mut started = pgwright(&args).env("PGPASSWORD", db.server.password()).mcp();
        let sql = "SELECT current_database() FROM generate_series(1, 2)";
        assert_eq!(started.query(sql).rows(), json!([[db.name]]));
    }
}

#[test]
fn a_config_is_named_by_its_absolute_path() {
    let home = Home::new();
    home.write("my config.yaml", "connections: [{name: a, dsn: 'postgres://u:s3cret@db.test'}]");
    let output =
        home.pgwright(&["init", "--client", "claude-code", "--config", "my config.yaml"]).run();
    let path = std::fs::canonicalize(home.path("my config.yaml")).unwrap();
    assert_eq!(output.json()["mcpServers"]["pgwright"]["args"], json!(["serve", "--config", path]));
    assert_contains(&output.stderr, &format!(" serve --config '{}'\n", path.display()));
}

#[test]
fn variables_in_use_are_passed_on_by_name() {
    let home = Home::new();
    let connection =
        "{name: a, dsn: 'postgres://u@db.test', password: '${SHOP}', user: '${UNSET:-u}'}";
    home.write("c.yaml", format!("connections: [{connection}]"));
    home.write(".env", "EMBEDDING_API_KEY=s3cret");
    for (client, expected) in [
        ("claude-code", r#""SHOP": "${SHOP}""#),
        ("claude-desktop", "does not pass on EMBEDDING_MODEL, SHOP:"),
        ("cursor", r#""SHOP": "${env:SHOP}""#),
        ("vscode", r#""EMBEDDING_MODEL": "${env:EMBEDDING_MODEL}""#),
        ("codex", r#"env_vars = ["EMBEDDING_MODEL","SHOP"]"#),
    ] {
        let run = home.pgwright(&["init", "--client", client, "--config", "c.yaml"]);
        let said = run.env("SHOP", "s3cret").env("EMBEDDING_MODEL", "m").run().exits(0);
        assert_contains(&said, expected);
        assert_contains(&said, "add EMBEDDING_API_KEY to the server's `env`");
        assert_lacks(&said, "s3cret");
        assert_lacks(&said, "UNSET");
    }
}
