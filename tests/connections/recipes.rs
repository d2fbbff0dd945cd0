//! The recipes of the deployment guide, as far as they go without the provider.

use super::{ask, write_with_mode};
use crate::support::*;

const GUIDE: &str = include_str!("../../docs/deployment.md");

/// The guide's first block in this language that holds this text.
fn block(language: &str, sign: &str) -> &'static str {
    let mut blocks = GUIDE.split("```").skip(1).step_by(2);
    blocks.find_map(|block| block.strip_prefix(language).filter(|_| block.contains(sign))).unwrap()
}

/// Parses a config, and points its connections at this database.
fn redirected(config: &str, url: &str) -> Value {
    let mut config: Value = yaml_serde::from_str(config).unwrap();
    for connection in config["connections"].as_array_mut().unwrap() {
        connection["dsn"] = json!(url);
    }
    config
}

#[test]
fn each_clouds_command_gives_the_password() {
    let (db, home) = (Database::new(""), Home::new());
    let user = db.role("ALTER ROLE {role} PASSWORD 'a?token=%2F&b'").name;
    for program in ["aws", "gcloud", "az"] {
        let script = format!("#!/bin/sh\necho {program} >>runs\necho 'a?token=%2F&b'\n");
        write_with_mode(&home, &format!("bin/{program}"), &script, 0o700);
    }
    let recipes = block("yaml", "generate-db-auth-token");
    let as_written = pgwright(&["grants", "rds", "--config", "c.yaml"]).file("c.yaml", recipes);
    as_written.run().success();

    let url =
        format!("postgresql://{user}@127.0.0.1:{}/{}?sslmode=disable", db.server.port(), db.name);
    home.write("c.yaml", redirected(recipes, &url).to_string());
    home.pgwright(&["check", "--config", "c.yaml"]).env("PATH", home.path("bin")).run().success();
    let runs = home.read("runs");
    let mut runs: Vec<_> = runs.lines().collect();
    runs.sort_unstable();
    assert_eq!(runs, ["aws", "az", "gcloud"]);
}

#[test]
fn policies_that_read_the_token_give_each_caller_its_own_rows() {
    let server = Server::private(ClusterOptions::default());
    let db = server.database(
        "CREATE ROLE authenticated; CREATE SCHEMA auth; GRANT USAGE ON SCHEMA auth TO authenticated;
         CREATE FUNCTION auth.uid() RETURNS text STABLE LANGUAGE sql
           AS $$ SELECT current_setting('request.jwt.claims', true)::jsonb ->> 'sub' $$;
         CREATE TABLE notes (owner, body) AS VALUES ('a', 'first'), ('b', 'second');
         ALTER TABLE notes ENABLE ROW LEVEL SECURITY; GRANT ALL ON notes TO authenticated;
         CREATE POLICY own ON notes TO authenticated USING (owner = (SELECT auth.uid()))",
    );
    db.execute(block("sql", "GRANT authenticated"));
    db.execute("ALTER ROLE agents PASSWORD 'secret'");
    let url = format!("postgresql://agents:secret@127.0.0.1:{}/{}", server.port(), db.name);
    let config = redirected(block("yaml", "request.jwt.claims"), &url).to_string();
    let read = |role: &str, subject: &str| {
        let run = pgwright(&["serve", "--config", "c.yaml", "--claim", role, "--claim", subject]);
        ask(run.file("c.yaml", &config), "SELECT string_agg(body, ',') FROM notes")
    };
    assert_eq!(read("role=authenticated", "sub=a"), Ok(json!("first")));
    assert_eq!(read("role=authenticated", "sub=b"), Ok(json!("second")));
    assert_contains(read("role=service_role", "sub=a").unwrap_err(), "not_authorized");
}
