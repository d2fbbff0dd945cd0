//! Finds out who is calling, from the shared token or a JWT.

use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, StatusCode};
use indexmap::IndexSet;
use subtle::ConstantTimeEq;

use super::headers;
use super::jwt::{Rejection, fingerprint};
use super::paths::METADATA;
use super::refusal::Refusal;
use super::settings::HttpSettings;
use super::sign_in::SignIn;
use crate::Error;
use crate::engine::Caller;
use crate::telemetry::TraceParent;

/// The audit log's name for whoever has the shared token.
const TOKEN_HOLDER: &str = "(token)";
const LACKS_SCOPE: &str = "insufficient_scope";

/// The sender of a request, or the challenge that tells it how to sign in.
pub(super) async fn caller(settings: &HttpSettings, sent: &HeaderMap) -> Result<Caller, Refusal> {
    let SignIn { token: shared, issuer } = &settings.sign_in;
    let spans = Vec::from_iter(TraceParent::read(|name| sent.get(name)?.to_str().ok()));
    let endpoint =
        settings.serves_exports.then(|| settings.origins.as_seen(sent, &settings.path).1);
    let anonymous = Caller { is_remote: true, spans, endpoint, ..Caller::default() };
    if shared.is_none() && issuer.is_none() {
        return Ok(anonymous);
    }
    let refuse = |status, error, message: &str| {
        Err(Refusal::new(status, message).with_challenge(challenge(settings, sent, error, &[])))
    };
    let Some(token) = headers::single(sent, AUTHORIZATION.as_str())?.and_then(bearer) else {
        let message = "this server needs the header `Authorization: Bearer <token>`";
        return refuse(StatusCode::UNAUTHORIZED, None, message);
    };
    let fingerprint = fingerprint(token);
    if shared.is_some_and(|shared| shared.ct_eq(&fingerprint).into()) {
        return Ok(Caller { name: Some(TOKEN_HOLDER.to_owned()), ..anonymous });
    }
    let verdict = match issuer {
        Some(issuer) => issuer.verify(token, fingerprint).await,
        None => Err(Rejection::Invalid("the token is wrong")),
    };
    match verdict {
        Ok(claims) => {
            let caller = Caller { claims: Some(claims), ..anonymous };
            Ok(Caller { name: caller.subject().map(str::to_owned), ..caller })
        }
        Err(Rejection::Invalid(cause)) => {
            refuse(StatusCode::UNAUTHORIZED, Some("invalid_token"), cause)
        }
        Err(Rejection::Scope) => refuse(
            StatusCode::FORBIDDEN,
            Some(LACKS_SCOPE),
            "the token lacks a scope that this server needs",
        ),
        Err(Rejection::NoKeys) => Err(Refusal::unavailable(
            "the issuer's keys cannot be fetched; the server's log says why",
        )),
    }
}

/// The refusal of a request that needs a scope which its token lacks.
pub(super) fn forbidden(settings: &HttpSettings, sent: &HeaderMap, error: &Error) -> Refusal {
    let challenge = challenge(settings, sent, Some(LACKS_SCOPE), &error.needed_scopes);
    Refusal::new(StatusCode::FORBIDDEN, error.to_string()).with_challenge(challenge)
}

fn bearer(authorization: &str) -> Option<&str> {
    let (scheme, token) = authorization.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// `WWW-Authenticate`, as RFC 6750 and RFC 9728 have it.
fn challenge(
    settings: &HttpSettings,
    sent: &HeaderMap,
    error: Option<&str>,
    needed: &[String],
) -> String {
    let mut fields = vec![r#"Bearer realm="pgwright""#.to_owned()];
    fields.extend(error.map(|error| format!(r#"error="{error}""#)));
    if settings.sign_in.issuer.is_some() {
        let (origin, resource) = settings.origins.as_seen(sent, &settings.path);
        let path = resource.strip_prefix(&origin).unwrap_or_default().trim_end_matches('/');
        fields.push(format!(r#"resource_metadata="{origin}{METADATA}{path}""#));
    }
    let always = settings.sign_in.issuer.iter().flat_map(|issuer| &issuer.scopes);
    let scopes: IndexSet<_> = always.chain(needed).map(String::as_str).collect();
    if !scopes.is_empty() {
        fields.push(format!(r#"scope="{}""#, Vec::from_iter(scopes).join(" ")));
    }
    fields.join(", ")
}
