//! `init`, and the settings that it prints for clients.

use std::os::unix::fs::MetadataExt;

use crate::support::*;

const CLIENTS: [&str; 6] = ["claude-code", "claude-desktop", "cursor", "vscode", "codex", "gemini"];

/// pgwright's entry in the settings that were printed for a client.
fn entry(client: &str, output: &Output) -> Value {
    match client {
        "codex" => {
            let table = output.success();
            let lines = table.strip_prefix("[mcp_servers.pgwright]\n").unwrap().lines();
            let keys = lines.map(|line| line.split_once(" = ").unwrap());
            keys.map(|(key, value)| (key, parse_json(value))).collect()
        }
        "vscode" => output.json()["servers"]["pgwright"].clone(),
        _ => output.json()["mcpServers"]["pgwright"].clone(),
    }
}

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
    for client in CLIENTS {
        let output = db.pgwright(&["init", "--client", client, "--row-limit", "1"]).run();
        assert_lacks(output.exits(0), db.server.password());
        let server = entry(client, &output);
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
        ("gemini", r#""SHOP": "${SHOP}""#),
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

#[test]
fn http_settings_name_the_tokens_variable_in_each_clients_own_way() {
    let url = "https://mcp.example.com/mcp";
    let plain = json!({"Authorization": "Bearer ${PGWRIGHT_TOKEN}"});
    let prefixed = json!({"Authorization": "Bearer ${env:PGWRIGHT_TOKEN}"});
    let bridge = ["-y", "mcp-remote", url, "--header", "Authorization: Bearer ${PGWRIGHT_TOKEN}"];
    let expected = [
        json!({"type": "http", "url": url, "headers": plain}),
        json!({"command": "npx", "args": bridge}),
        json!({"url": url, "headers": prefixed}),
        json!({"type": "http", "url": url, "headers": prefixed}),
        json!({"url": url, "bearer_token_env_var": "PGWRIGHT_TOKEN"}),
        json!({"httpUrl": url, "headers": plain}),
    ];
    let config = "{connections: [{name: a, dsn: 'postgres://u:s3cret@db.test'}],
        http: {public_urls: ['https://mcp.example.com'], token: a-long-s3cret-of-a-token}}";
    for (client, expected) in CLIENTS.into_iter().zip(expected) {
        let init = || pgwright(&["init", "--client", client, "--config", "c"]).file("c", config);
        let output = init().run();
        assert_eq!(entry(client, &output), expected);
        assert_lacks(output.exits(0), "s3cret");
        assert_eq!(entry(client, &init().args(&["--mode", "stdio"]).run())["args"][0], "serve");
        // With an issuer, each person signs in.
        let output = init().env("PGWRIGHT_JWT_ISSUER", "https://login.example.com").run();
        assert_contains(output.success(), url);
        assert_lacks(output.exits(0), "PGWRIGHT_TOKEN");
    }
}

#[test]
fn the_server_that_http_settings_advise_answers_at_their_url() {
    let (db, port, token) = (Database::new(""), free_port().unwrap(), "a-long-s3cret-of-a-token");
    let init = db.pgwright(&["init", "--client", "cursor", "--port", &port.to_string()]);
    let output = init.env("PGWRIGHT_TOKEN", token).env("MCP_PATH", "db").run();
    assert_eq!(entry("cursor", &output)["url"], format!("http://127.0.0.1:{port}/db"));

    let line = output.stderr.lines().find_map(|line| line.split_once("start it: ")).unwrap().1;
    let serve = Home::new().shell(&format!("exec {line}")).env("PGPASSWORD", db.server.password());
    let _server = serve.env("PGWRIGHT_TOKEN", token).env("MCP_PATH", "db").listening();
    let client = HttpClient::new(port).at("/db").bearer(token);
    assert_eq!(client.query("SELECT current_database()").rows(), json!([[db.name]]));
}

#[test]
fn http_settings_hold_an_address_that_a_client_can_call() {
    let init = |flags: &[&str]| {
        let run = pgwright(&["init", "--client", "cursor"]).args(flags);
        run.env("PGWRIGHT_TOKEN", "a-long-s3cret-of-a-token")
    };
    for (run, url) in [
        (init(&["--http"]), "http://127.0.0.1:3000/mcp"),
        (init(&[]).env("TRANSPORT", "http").env("PORT", "81"), "http://127.0.0.1:81/mcp"),
        (init(&["--host", "0.0.0.0"]), "http://127.0.0.1:3000/mcp"),
        (init(&["--host", "::"]), "http://[::1]:3000/mcp"),
        (init(&["--port", "0", "--public-url", "https://a.test/db"]), "https://a.test/db"),
    ] {
        assert_eq!(entry("cursor", &run.run())["url"], url);
    }
    assert_eq!(entry("cursor", &init(&[]).run())["type"], "stdio");
    assert_contains(init(&["--port", "0"]).run().exits(2), "a fixed --port");
    assert_contains(init(&["--http", "--claim", "a=b"]).run().exits(2), "--mode stdio");
    assert_contains(pgwright(&["init", "--http"]).run().exits(2), "--client");
}
