//! The settings with which a client reaches pgwright over HTTP. They name the token's variable, and
//! never hold its value.

use anyhow::{Context, Result, ensure};
use pgwright_runtime::config::{HttpOptions, Settings};
use pgwright_runtime::mcp::http::HttpSettings;
use serde_json::{Value, json};

use super::client::Client;
use super::launch::Launch;

const TOKEN: &str = "PGWRIGHT_TOKEN";

/// Whether they say where a server listens, or whom it lets in.
pub fn is_set_up(options: &HttpOptions) -> bool {
    let HttpOptions { host, port, path, public_urls, token, jwt, .. } = options;
    [host, path, token].iter().any(|text| text.is_some())
        || port.is_some()
        || public_urls.is_some()
        || jwt.is_some()
}

/// The client's entry. What else the user must see to goes to standard error.
pub fn entry(client: Client, settings: &Settings, launch: &Launch) -> Result<Value> {
    ensure!(settings.claims.is_none(), "--claim is for stdio: leave it out, or add --mode stdio");
    let http = HttpSettings::new(settings)?;
    let url = http.endpoint().context(
        "port 0 is another at each start, so a client needs a fixed --port or a --public-url",
    )?;
    // Beside an issuer the shared token is for programs, and people sign in as themselves.
    let needs_token = http.has_token() && !http.has_issuer();

    eprintln!("These settings are for HTTP. With --mode stdio, the client starts its own server.");
    eprintln!("Unless the server runs already, start it: {}\n{}", launch.line()?, launch.advice);
    if settings.http.public_urls.is_none() {
        eprintln!("For a client on another machine, add --public-url, there and here.");
    }
    if client == Client::ClaudeDesktop {
        eprintln!("Claude Desktop's file takes no URL, so this runs the npm package mcp-remote.");
    }
    eprintln!("Add this to {}.", client.place());
    if needs_token {
        eprintln!("{TOKEN} stands for the server's token. {}", client.advice_on(TOKEN));
    } else if http.has_issuer() {
        eprintln!("The client will send you to the server's issuer to sign in.");
    } else {
        eprintln!("If the server has a token, set {TOKEN} and run this again.");
    }
    Ok(server(client, &url, needs_token))
}

fn server(client: Client, url: &str, needs_token: bool) -> Value {
    let bearer = format!("Bearer {}", client.reference(TOKEN));
    let mut server = match client {
        Client::ClaudeCode | Client::Vscode => json!({"type": "http", "url": url}),
        Client::Cursor | Client::Codex => json!({"url": url}),
        Client::Gemini => json!({"httpUrl": url}),
        Client::ClaudeDesktop => {
            let header = format!("Authorization: {bearer}");
            let mut args = vec!["-y", "mcp-remote", url];
            args.extend(url.starts_with("http:").then_some("--allow-http"));
            args.extend(needs_token.then_some(["--header", &header]).into_iter().flatten());
            return json!({"command": "npx", "args": args});
        }
    };
    match client {
        _ if !needs_token => {}
        Client::Codex => server["bearer_token_env_var"] = TOKEN.into(),
        _ => server["headers"] = json!({"Authorization": bearer}),
    }
    server
}
