//! An exported file can be fetched by the caller who made it, and by nobody else.

use std::fs;

use super::issuer::Issuer;
use crate::support::*;

/// The file's path, and the path of its link.
fn export(server: &HttpServer, client: &HttpClient, sql: &str) -> (String, String) {
    let reply = client
        .call("export_query", json!({"sql": sql, "name": "März 1", "response_format": "json"}));
    let link = reply.json()["download"].as_str().unwrap().to_owned();
    assert_eq!(reply.result()["content"][1]["uri"], link);
    let path = format!("/mcp{}", link.strip_prefix(&server.url()).unwrap());
    (reply.column("path")[0].as_str().unwrap().to_owned(), path)
}

#[test]
fn only_its_maker_downloads_an_export() {
    let issuer = Issuer::start();
    let server =
        Database::shared_demo().pgwright(&issuer.flags()).args(&["--export-dir", "out"]).http();
    let [ann, bob] =
        ["ann", "bob"].map(|name| server.client().bearer(&issuer.token(json!({"sub": name}))));
    let (file, link) = export(&server, &ann, "SELECT 'of ann' AS note");
    let fetched = ann.get(&link);
    assert_eq!(fetched.is(200), "note\nof ann\n");
    assert_eq!(fetched.header("content-disposition"), Some("attachment"));
    bob.get(&link).is(404);
    server.client().get(&link).is(401);

    // The link fits no other file, not even a later one of the same name.
    server.home().write("out/other.csv", "other");
    let folder = link.rsplit_once('/').unwrap().0;
    ann.get(&format!("{folder}/other.csv")).is(404);
    ann.get(&format!("{folder}/..%2Fout%2Fother.csv")).is(404);
    fs::remove_file(&file).unwrap();
    assert_eq!(export(&server, &bob, "SELECT 'one of bob' AS note").0, file);
    ann.get(&link).is(404);
}

#[test]
fn replicas_that_share_the_folder_and_the_secret_serve_each_others_links() {
    let (db, folder) = (Database::shared_demo(), Home::new());
    let start = |secret| {
        db.pgwright(&["--export-dir", &folder.path("out")]).env("PGWRIGHT_SECRET", secret).http()
    };
    let [maker, replica, stranger] =
        ["the secret of the replicas", "the secret of the replicas", "the secret of another"]
            .map(start);
    let (_, link) = export(&maker, &maker.client(), "SELECT 1 AS n");
    assert_eq!(replica.client().get(&link).is(200), "n\n1\n");
    stranger.client().get(&link).is(404);
}
