//! What `scripts/package.py` makes of the binary is valid, installs, and answers a query.

use std::env::consts::{ARCH, OS};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::programs::{isolated, run};
use crate::support::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const TARGETS: [&str; 4] = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
];

fn own_target() -> String {
    format!("{ARCH}-{}", if OS == "macos" { "apple-darwin" } else { "unknown-linux-gnu" })
}

fn packer(folder: &Home) -> Command {
    let mut command = isolated("python", folder);
    command.arg(repository("scripts/package.py"));
    command.args(["--repository", "example/pgwright", "--out", ".", "--compression", "0"]);
    command
}

/// A folder of the packages, with this binary for this machine and a failing one for the others.
fn release(binary: &str) -> Home {
    let folder = Home::new();
    let other =
        folder.write("other", "#!/bin/sh\necho 'the binary of another machine' >&2; exit 9");
    let given = TARGETS
        .map(|target| format!("{target}={}", if target == own_target() { binary } else { &other }));
    run(packer(&folder).args(given)).success();
    folder
}

/// Starts a server for a new database, and asks it for a row.
fn assert_answers(start: impl FnOnce(&str) -> Command) {
    let db = Database::new("CREATE TABLE stock AS SELECT 7 AS qty");
    let mut client = Client::new(Process::spawn(&mut start(&db.url())));
    client.initialize("2025-06-18").result();
    assert_eq!(client.query("TABLE stock").rows(), json!([[7]]));
    client.finish().success();
}

/// A folder whose user has a config of their own, which leads nowhere.
fn home_with_a_config() -> Home {
    let home = Home::new();
    let socket = home.path("nothing");
    let config = format!("connections: [{{name: a, dsn: 'host={socket} user=u'}}]");
    home.write(".config/pgwright/config.yaml", config);
    home
}

#[test]
#[ignore = "needs Node and npm"]
fn the_npm_package_answers_as_server_json_starts_it() {
    let (built, home) = (release(env!("CARGO_BIN_EXE_pgwright")), home_with_a_config());
    home.write("package.json", "{}");
    let package = built.path(&format!("pgwright-{VERSION}.tgz"));
    run(isolated("npm", &home).args(["install", "--ignore-scripts", &package])).success();

    let server = parse_json(&built.read("server.json"));
    let installed = parse_json(&home.read("node_modules/pgwright/package.json"));
    assert_eq!(installed["mcpName"], server["name"]);
    let entry = &server["packages"][0];
    assert_eq!(
        [&entry["identifier"], &entry["version"]],
        [&installed["name"], &installed["version"]]
    );
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    assert_answers(|url| {
        let mut npx = isolated(&text(&entry["runtimeHint"]), &home);
        npx.arg(text(&entry["identifier"]));
        npx.args(entry["packageArguments"].as_array().unwrap().iter().map(|a| text(&a["value"])));
        npx.env(text(&entry["environmentVariables"][0]["name"]), url);
        npx
    });

    // npm says on standard error what it would correct in a package before it took it.
    let checked =
        run(isolated("npm", &home).args(["pkg", "fix", "--prefix", "node_modules/pgwright"]));
    assert_eq!(checked.exits(0), "");
    assert_eq!(parse_json(&home.read("node_modules/pgwright/package.json")), installed);
}

#[test]
#[ignore = "needs Node and mcpb"]
fn the_bundle_is_valid_and_answers_even_without_its_modes() {
    let (built, home) = (release(env!("CARGO_BIN_EXE_pgwright")), home_with_a_config());
    let (bundle, folder) =
        (built.path(&format!("pgwright-{VERSION}.mcpb")), home.path("Claude Extensions"));
    run(isolated("mcpb", &home).args(["unpack", &bundle, &folder])).success();
    run(isolated("mcpb", &home).args(["validate", &format!("{folder}/manifest.json")])).success();
    for file in ["pgwright".to_owned(), format!("{}/pgwright", own_target())] {
        let path = format!("{folder}/bin/{file}");
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o755);
        fs::set_permissions(path, Permissions::from_mode(0o600)).unwrap();
    }

    assert_answers(|url| {
        let mut reader = isolated("node", &home);
        reader.arg(repository("tests/fixtures/sdk/bundle.cjs"));
        let start = run(reader.args([&folder, &json!({"database_url": url}).to_string()])).json();
        assert_lacks(start["args"].to_string(), url);
        let mut server = isolated(start["command"].as_str().unwrap(), &home);
        server.args(start["args"].as_array().unwrap().iter().flat_map(Value::as_str));
        for (name, value) in start["env"].as_object().unwrap() {
            server.env(name, value.as_str().unwrap());
        }
        server.env("PATH", "");
        server
    });
}

#[test]
#[ignore = "needs skillsaw, which carries the MCP registry's schema"]
fn server_json_is_valid_and_names_the_bundle_by_its_hash() {
    let built = release("other");
    let lint = || {
        let mut linter = isolated("skillsaw", &built);
        run(linter.args(["lint", "--type", "mcp-registry", "--strict", "--no-plugins"]))
    };
    lint().success();

    let mut server = parse_json(&built.read("server.json"));
    let entry = &server["packages"][2];
    let (_, file) = entry["identifier"].as_str().unwrap().rsplit_once('/').unwrap();
    let sum = run(isolated("sha256sum", &built).arg(file)).success();
    assert_eq!(entry["fileSha256"], sum.split(' ').next().unwrap());

    // The linter passes over a folder in which it recognises nothing.
    server["description"] = "long ".repeat(30).into();
    built.write("server.json", server.to_string());
    assert_contains(lint().exits(1), "description");
}

#[test]
#[ignore = "needs Python"]
fn a_machine_with_no_binary_is_told_so() {
    let built = Home::new();
    let other = TARGETS.iter().find(|target| **target != own_target()).unwrap();
    built.write("other", "#!/bin/sh\necho started");
    run(packer(&built).arg(format!("{other}=other"))).success();
    let unpack = |name: String| run(isolated("tar", &built).args(["-xzf", &name])).success();
    unpack(format!("pgwright-{VERSION}.tgz"));
    assert_contains(built.shell("package/bin/pgwright").run().exits(1), "has no binary for");

    unpack(format!("pgwright-v{VERSION}-{other}.tar.gz"));
    assert_eq!(built.shell("pgwright/pgwright").run().success(), "started\n");
    assert_contains(run(packer(&built).arg("sparc=other")).exits(2), TARGETS[0]);
}
