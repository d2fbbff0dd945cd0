//! JWTs, and the claims that specs take from them.

mod scopes;

use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};

use super::issuer::{AUDIENCE, Issuer, Key};
use super::{AUDIT_LOG, TOKEN, configured};
use crate::support::*;

const NOTES: &str = "CREATE TABLE notes (tenant int, body text);
    INSERT INTO notes VALUES (1, 'of one'), (2, 'of two')";
const MY_NOTES: &str = "
name: my_notes
description: The caller's notes.
format: json
params:
  tenant: { type: integer, from_claim: tenant }
sql: SELECT body FROM notes WHERE tenant = {{ tenant }}
";

fn list(server: &HttpServer, token: &str) -> (u16, String) {
    let response = server.client().bearer(token).request("tools/list", json!({}));
    (response.status, response.body)
}

#[test]
fn a_token_must_be_signed_current_and_meant_for_this_server() {
    let issuer = Issuer::start();
    let server = pgwright(&issuer.flags()).http();
    let good = issuer.token(json!({}));
    assert_eq!(list(&server, &good).0, 200);
    assert_eq!(list(&server, &issuer.token(json!({"aud": ["other", AUDIENCE]}))).0, 200);

    let fractions = json!({"nbf": 1_000_000.5, "exp": 99_999_999_999.5});
    assert_eq!(list(&server, &issuer.token(fractions)).0, 200);

    let now = get_current_timestamp();
    let part = |token: &str, index| token.split('.').nth(index).unwrap().to_owned();
    let of_bob = part(&issuer.token(json!({"sub": "bob"})), 1);
    let public_as_secret =
        EncodingKey::from_secret(issuer.key.public().to_string().as_bytes()).unwrap();
    let claims = issuer.claims(json!({}));
    for (token, cause) in [
        (issuer.token(json!({"exp": now - 30})), "expired"),
        (issuer.token(json!({"exp": 1_000_000.5})), "expired"),
        (issuer.token(json!({"exp": "never"})), "must have"),
        (issuer.token(json!({"nbf": now + 300})), "not valid yet"),
        (issuer.token(json!({"aud": "https://other.example"})), "another audience"),
        (issuer.token(json!({"iss": "https://other.example"})), "another issuer"),
        (issuer.token(json!({"exp": null})), "must have"),
        (issuer.token(json!({"aud": null})), "must have"),
        (issuer.token(json!({"iss": null})), "must have"),
        (issuer.token(json!({"sub": null})), "must have"),
        (issuer.token(json!({"sub": ""})), "empty"),
        // The header is {"alg":"none"}.
        (format!("eyJhbGciOiJub25lIn0.{}.", part(&good, 1)), "not a JWT signed"),
        (
            jsonwebtoken::encode(&Header::default(), &claims, &public_as_secret).unwrap(),
            "not a JWT signed",
        ),
        ("nonsense".to_owned(), "not a JWT signed"),
        (format!("{}.{of_bob}.{}", part(&good, 0), part(&good, 2)), "no key"),
        (format!("{}.{}.", part(&good, 0), part(&good, 1)), "no key"),
        (Key::new(&issuer.key.id).sign(&claims), "no key"),
    ] {
        let (status, body) = list(&server, &token);
        assert_eq!(status, 401, "{cause}: {body}");
        assert_contains(body, cause);
    }
}

#[test]
fn a_token_that_was_accepted_stops_working_when_it_expires() {
    let issuer = Issuer::start();
    let server = pgwright(&issuer.flags()).http();
    let token = issuer.token(json!({"exp": get_current_timestamp() + 1}));
    assert_eq!(list(&server, &token).0, 200);
    wait_until("the token to be refused", || list(&server, &token).0 == 401);
}

#[test]
fn other_kinds_of_key_are_accepted() {
    let issuer = Issuer::start();
    let keys = [
        Key::of_kind("p384", &rcgen::PKCS_ECDSA_P384_SHA384, Algorithm::ES384),
        Key::of_kind("edwards", &rcgen::PKCS_ED25519, Algorithm::EdDSA),
    ];
    issuer.publish(Some(keys.iter().map(Key::public).collect()));
    let server = pgwright(&issuer.flags()).http();
    for key in keys {
        assert_eq!(list(&server, &key.sign(&issuer.claims(json!({})))).0, 200, "{}", key.id);
    }
}

#[test]
fn the_issuers_metadata_is_found_wherever_mcp_allows() {
    for place in
        ["/.well-known/oauth-authorization-server/realm", "/.well-known/openid-configuration/realm"]
    {
        let issuer = Issuer::described_at(place);
        assert_eq!(
            list(&pgwright(&issuer.flags()).http(), &issuer.token(json!({}))).0,
            200,
            "{place}"
        );
    }
}

#[test]
fn keys_are_kept_and_follow_a_rotation() {
    let issuer = Issuer::start();
    let server = pgwright(&issuer.flags()).http();
    assert_eq!(issuer.fetches(), 0);
    let old = issuer.token(json!({}));
    for token in [&old, &old, &issuer.token(json!({"sub": "bob"}))] {
        assert_eq!(list(&server, token).0, 200);
    }
    assert_eq!(issuer.fetches(), 1);

    let next = Key::new("second");
    issuer.publish(Some(json!([next.public()])));
    let new = next.sign(&issuer.claims(json!({})));
    assert_eq!(list(&server, &new).0, 200);
    issuer.publish(None);
    assert_eq!(list(&server, &old).0, 401);
    assert_eq!(list(&server, &new).0, 200);
}

#[test]
fn an_issuer_that_is_down_is_no_fault_of_the_token() {
    let issuer = Issuer::start();
    issuer.publish(None);
    let keys = format!("{}/keys", issuer.url);
    let server = pgwright(&issuer.flags()).env("PGWRIGHT_JWKS_URL", keys).http();
    let token = issuer.token(json!({}));
    assert_eq!(list(&server, &token).0, 503);
    assert_contains(server.wait_for_stderr("cannot fetch"), "404");
    issuer.publish(Some(json!([issuer.key.public()])));
    assert_eq!(list(&server, &token).0, 200);
}

#[test]
fn a_client_is_told_where_to_sign_in_and_with_which_scopes() {
    let issuer = Issuer::start();
    let http = format!(
        "public_urls: ['https://mcp.example'], jwt: {{issuer: '{}', scopes: [db]}}",
        issuer.url
    );
    let server = configured(Database::shared_demo(), &http).http();
    let refused = server.client().post("{}");
    refused.is(401);
    let path = "/.well-known/oauth-protected-resource/mcp";
    let challenge = format!(r#"resource_metadata="https://mcp.example{path}", scope="db""#);
    assert_contains(refused.header("www-authenticate").unwrap(), &challenge);
    for path in [path, "/.well-known/oauth-protected-resource"] {
        let metadata = server.client().get(path).json();
        assert_eq!(metadata["resource"], AUDIENCE);
        assert_eq!(metadata["authorization_servers"], json!([issuer.url]));
    }
    for (claims, status) in [
        (json!({}), 403),
        (json!({"scope": "dba"}), 403),
        (json!({"scope": "mail db"}), 200),
        (json!({"scp": ["db"]}), 200),
        (json!({"scope": "db", "aud": format!("{AUDIENCE}/")}), 200),
        (json!({"scope": "db", "aud": format!("{AUDIENCE}/other")}), 401),
    ] {
        assert_eq!(list(&server, &issuer.token(claims)).0, status);
    }
}

#[test]
fn a_session_is_useless_to_another_caller() {
    let issuer = Issuer::start();
    let server =
        Database::shared_demo().pgwright(&issuer.flags()).env("PGWRIGHT_TOKEN", TOKEN).http();
    let alice = server.client().bearer(&issuer.token(json!({}))).session();
    for other in [alice.bearer(&issuer.token(json!({"sub": "bob"}))), alice.bearer(TOKEN)] {
        other.send_query("SELECT 1").response().is(404);
        other.notify("notifications/cancelled", json!({"requestId": 1})).is(404);
        other.start("GET", "").response().is(404);
        other.start("DELETE", "").response().is(404);
    }
    let renewed = alice.bearer(&issuer.token(json!({"jti": "a later token"})));
    assert_eq!(renewed.query("SELECT 1").rows(), json!([[1]]));
    assert_contains(server.home().read(AUDIT_LOG), r#""caller":"alice""#);
}

#[test]
fn a_claim_limits_a_tool_to_the_callers_rows() {
    let (issuer, db) = (Issuer::start(), Database::new(NOTES));
    let run =
        db.pgwright(&issuer.flags()).args(&["--tools", "notes.yaml"]).file("notes.yaml", MY_NOTES);
    let server = run.env("PGWRIGHT_TOKEN", TOKEN).http();
    let with = |claims| server.client().bearer(&issuer.token(claims));
    let notes = |client: HttpClient| client.call("my_notes", json!({}));
    assert_eq!(notes(with(json!({"tenant": 1}))).rows(), json!([["of one"]]));
    // Each request brings its own claims, whatever opened the session.
    let session =
        with(json!({"tenant": 1})).session().bearer(&issuer.token(json!({"tenant": "2"})));
    assert_eq!(notes(session).rows(), json!([["of two"]]));

    let one = with(json!({"tenant": 1}));
    assert_eq!(one.call("my_notes", json!({"tenant": 2})).error_code(), "invalid_parameter");
    assert_eq!(notes(with(json!({"tenant": "1 OR true"}))).error_code(), "not_authorized");
    for unknown in [with(json!({})), server.client().bearer(TOKEN)] {
        assert_contains(notes(unknown).error(), "verified token");
    }
    assert_eq!(one.tool_names(), ["my_notes"]);
    assert_contains(one.query("TABLE notes").rpc_error().to_string(), "unknown tool");
    assert_eq!(one.request("resources/list", json!({})).reply().result()["resources"], json!([]));
}

#[test]
fn built_ins_stand_beside_a_claim_only_if_a_toolset_is_named() {
    let run =
        pgwright(&["--tools", "notes.yaml", "--toolset", "default"]).file("notes.yaml", MY_NOTES);
    let names = run.http().client().tool_names();
    assert!(["my_notes", "run_query"].iter().all(|name| names.contains(&name.to_string())));
}

#[test]
fn a_reload_can_hide_the_built_ins_but_never_bring_them_back() {
    let plain = "{name: plain, description: A tool., sql: SELECT 1}";
    let server = pgwright(&["--tools", "spec.yaml"]).file("spec.yaml", plain).http();
    assert!(server.client().tool_names().contains(&"run_query".to_owned()));
    for (spec, name) in [(MY_NOTES, "my_notes"), (plain, "plain")] {
        server.home().write("spec.yaml", spec);
        wait_until(name, || server.client().tool_names() == [name]);
    }
}
