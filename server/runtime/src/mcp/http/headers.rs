//! Reads the headers of a request.

use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};

use super::refusal::Refusal;
use crate::connect::DEFAULT_PORT;
use crate::engine::Login;
use crate::mcp::revision::Revision;

pub(super) const SESSION: &str = "mcp-session-id";
pub(super) const VERSION: &str = "mcp-protocol-version";
pub(super) const JSON: &str = "application/json";
pub(super) const EVENTS: &str = "text/event-stream";

const LOGIN_PREFIX: &str = "x-pg-";
const LOGIN: [&str; 5] = ["X-PG-Host", "X-PG-Port", "X-PG-User", "X-PG-Password", "X-PG-Database"];
/// A session keeps its login, so the limits of `connect_db` hold here too.
const MAX_NAME_BYTES: usize = 255;
const MAX_PASSWORD_BYTES: usize = 8_192;

/// A header that is ASCII. A repeated one is refused, since a proxy may have read the other.
pub(super) fn single<'h>(headers: &'h HeaderMap, name: &str) -> Result<Option<&'h str>, Refusal> {
    let text = once(headers, name)?.map(HeaderValue::to_str).transpose();
    text.map_err(|_| Refusal::bad_request(format!("the header {name} must be ASCII")))
}

/// Refuses a body that is not declared as JSON, which is also what keeps a web form out.
pub(super) fn require_json(headers: &HeaderMap) -> Result<(), Refusal> {
    let declared = single(headers, CONTENT_TYPE.as_str())?.unwrap_or_default();
    if essence(declared).eq_ignore_ascii_case(JSON) {
        return Ok(());
    }
    Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, format!("Content-Type must be {JSON}")))
}

/// Whether the request names a revision without sessions.
pub(super) fn is_stateless(headers: &HeaderMap) -> bool {
    headers.get(VERSION).is_some_and(|name| Revision::names_stateless(name.as_bytes()))
}

/// The revision that the request names. One that is unknown is refused.
pub(super) fn revision(headers: &HeaderMap) -> Result<Revision, Refusal> {
    let name = single(headers, VERSION)?;
    Revision::of_header(name).ok_or_else(|| {
        Refusal::bad_request(format!(
            "MCP-Protocol-Version `{:.100}` is unknown; send the one that `initialize` gave",
            name.unwrap_or_default()
        ))
    })
}

pub(super) fn accepts(headers: &HeaderMap, kind: &str) -> bool {
    let lists = headers.get_all(ACCEPT).iter().filter_map(|list| list.to_str().ok());
    let mut ranges = lists.flat_map(|list| list.split(',')).map(essence);
    let covers = |range: &str| match range.strip_suffix('*') {
        Some(family) => family == "*/" || kind.starts_with(family),
        None => range.eq_ignore_ascii_case(kind),
    };
    !headers.contains_key(ACCEPT) || ranges.any(covers)
}

/// Refuses a client that does not accept this type of reply.
pub(super) fn require_accept(headers: &HeaderMap, kind: &str) -> Result<(), Refusal> {
    if accepts(headers, kind) {
        return Ok(());
    }
    Err(Refusal::new(StatusCode::NOT_ACCEPTABLE, format!("Accept must list {kind}")))
}

/// The database that the `X-PG-*` headers name. Any one of them commits the request to a whole set.
pub(super) fn login(headers: &HeaderMap) -> Result<Option<Login>, Refusal> {
    let refuse = |problem: String| {
        Refusal::bad_request(format!(
            "{problem}; send X-PG-Host, X-PG-User, X-PG-Password, X-PG-Database and, unless it is \
             5432, X-PG-Port, or send none of them"
        ))
    };
    let names = headers.keys().map(axum::http::HeaderName::as_str);
    let mut sent = names.filter(|name| name.starts_with(LOGIN_PREFIX)).peekable();
    if sent.peek().is_none() {
        return Ok(None);
    }
    let is_known = |name: &str| LOGIN.iter().any(|known| known.eq_ignore_ascii_case(name));
    if let Some(unknown) = sent.find(|name| !is_known(name)) {
        return Err(refuse(format!("there is no header `{unknown:.100}`")));
    }
    let required = |name, max_bytes| match once(headers, name)? {
        Some(value) if value.len() > max_bytes => {
            Err(Refusal::bad_request(format!("{name} is longer than {max_bytes} bytes")))
        }
        Some(value) if !value.is_empty() => Ok(decode(value)),
        _ => Err(refuse(format!("{name} is missing or empty"))),
    };
    let [host, port, user, password, database] = LOGIN;
    let port = match single(headers, port)? {
        Some(text) => text.parse().map_err(|_| refuse(format!("{port} is not a port number")))?,
        None => DEFAULT_PORT,
    };
    Ok(Some(Login {
        host: required(host, MAX_NAME_BYTES)?,
        port,
        user: required(user, MAX_NAME_BYTES)?,
        password: required(password, MAX_PASSWORD_BYTES)?,
        database: required(database, MAX_NAME_BYTES)?,
    }))
}

fn once<'h>(headers: &'h HeaderMap, name: &str) -> Result<Option<&'h HeaderValue>, Refusal> {
    let mut values = headers.get_all(name).iter();
    match (values.next(), values.next()) {
        (value, None) => Ok(value),
        _ => Err(Refusal::bad_request(format!("the header {name} is sent more than once"))),
    }
}

/// curl sends UTF-8, while browsers, Node and Python send Latin-1.
fn decode(value: &HeaderValue) -> String {
    let bytes = value.as_bytes();
    str::from_utf8(bytes)
        .map_or_else(|_| bytes.iter().copied().map(char::from).collect(), Into::into)
}

fn essence(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}

#[cfg(test)]
mod tests {
    use axum::http::{HeaderMap, HeaderName, HeaderValue};

    use super::{LOGIN, login};

    /// Whichever headers are left out or repeated, the outcome is the whole login or a refusal.
    #[test]
    fn a_login_is_read_whole_or_refused() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2_000 {
            let mut password: String =
                (0..random.usize(..12)).map(|_| random.char('!'..='~')).collect();
            password.push(random.char('à'..='ÿ'));
            let latin_1 = password.chars().map(|c| u8::try_from(c).unwrap()).collect();
            let sent = if random.bool() { latin_1 } else { password.clone().into_bytes() };
            let counts = LOGIN.map(|_| [0, 1, 1, 1, 1, 2][random.usize(..6)]);
            let mut headers = HeaderMap::new();
            let values: [&[u8]; 5] = [b"db", b"6432", b"reader", &sent, b"shop"];
            for ((name, value), count) in LOGIN.into_iter().zip(values).zip(counts) {
                for _ in 0..count {
                    let name = HeaderName::try_from(name).unwrap();
                    headers.append(name, HeaderValue::from_bytes(value).unwrap());
                }
            }
            let read = login(&headers).ok().map(|read| read.map(|read| (read.port, read.password)));
            let expected = match counts {
                [0, 0, 0, 0, 0] => Some(None),
                [1, 0, 1, 1, 1] => Some(Some((5432, password))),
                [1, 1, 1, 1, 1] => Some(Some((6432, password))),
                _ => None,
            };
            assert_eq!(read, expected, "{counts:?}");
        }
    }
}
