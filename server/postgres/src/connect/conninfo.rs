//! Parses libpq's two forms of connection string: the URL, and `keyword=value` pairs.

use percent_encoding::percent_decode_str;

use super::parameters::{ParameterError, Parameters, is_password};

const ENCODE_ADVICE: &str = "percent-encode the special characters of the user, password and \
                             database (@ as %40, / as %2F, ? as %3F, % as %25)";

impl Parameters {
    /// Parses a connection string of either form.
    pub fn parse(text: &str) -> Result<Self, ParameterError> {
        let text = text.trim();
        match after_scheme(text) {
            Some(rest) => parse_url(rest),
            None if Self::is_connection_string(text) => parse_pairs(text),
            None => Err(ParameterError::new(
                "this is not a PostgreSQL connection string; write \
                 postgresql://user@host:5432/database, or `host=… user=… dbname=…`",
            )),
        }
    }

    /// Whether the text is meant for PostgreSQL, unlike `mysql://…` or `file:./dev.db`.
    pub fn is_connection_string(text: &str) -> bool {
        let text = text.trim();
        after_scheme(text).is_some() || starts_with_pair(text)
    }
}

/// What follows `postgresql://`. SQLAlchemy's `postgresql+driver://` names the same database.
fn after_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.split_once("://")?;
    matches!(scheme.split('+').next(), Some("postgresql" | "postgres")).then_some(rest)
}

fn starts_with_pair(text: &str) -> bool {
    let after = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    after.len() < text.len() && after.trim_start().starts_with('=')
}

fn parse_url(url: &str) -> Result<Parameters, ParameterError> {
    // libpq ends the credentials at the first `@`. No host holds one, so taking the last
    // reads the same URLs the same way, and also those with a raw `@` in the password.
    let authority_end = url
        .match_indices(['/', '?'])
        .find(|(at, mark)| *mark == "/" || url.get(at + 1..).is_some_and(starts_with_pair))
        .map_or(url.len(), |(at, _)| at);
    let (authority, tail) = url.split_at(authority_end);
    let (credentials, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (path, query) = tail.split_once('?').unwrap_or((tail, ""));

    // A raw `/` or `?` in a password ends the authority early, and the rest of the password
    // would then be shown as a host, a database or a parameter.
    let ambiguous = || ParameterError(format!("the URL is ambiguous; {ENCODE_ADVICE}"));
    let may_hold_password = authority.contains(':') && tail.contains('@');
    if may_hold_password && path.contains('@') {
        return Err(ambiguous());
    }

    let mut parameters = Parameters::default();
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (hosts, ports) = split_hosts(hosts.trim_end_matches('?'))?;
    let database = path.strip_prefix('/').unwrap_or(path);
    let parts = [
        ("user", user),
        ("password", password),
        ("host", &hosts),
        ("port", &ports),
        ("dbname", database),
    ];
    for (keyword, value) in parts.into_iter().filter(|(_, value)| !value.is_empty()) {
        parameters.set(keyword, decode(value)?)?;
    }
    parse_query(query, &mut parameters)
        .map_err(|error| if may_hold_password { ambiguous() } else { error })?;
    Ok(parameters)
}

/// Turns `a:1,[::1]:2` into the lists `a,::1` and `1,2`.
fn split_hosts(text: &str) -> Result<(String, String), ParameterError> {
    let malformed = || ParameterError::new("write an IPv6 address in a URL as [::1] or [::1]:5432");
    let (mut hosts, mut ports) = (Vec::new(), Vec::new());
    for item in text.split(',') {
        let (host, port) = match item.strip_prefix('[') {
            Some(bracketed) => match bracketed.split_once(']').ok_or_else(malformed)? {
                (host, "") => (host, ""),
                (host, rest) => (host, rest.strip_prefix(':').ok_or_else(malformed)?),
            },
            None => item.split_once(':').unwrap_or((item, "")),
        };
        hosts.push(host);
        ports.push(port);
    }
    Ok((hosts.join(","), ports.join(",")))
}

fn parse_query(query: &str, parameters: &mut Parameters) -> Result<(), ParameterError> {
    let mut after_password = false;
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (keyword, value) = pair.split_once('=').ok_or_else(|| {
            ParameterError::new("a parameter of the URL has no `=`; write an & in a value as %26")
        })?;
        let (keyword, value) = (decode(keyword)?, decode(value)?);
        let outcome = match (keyword.as_str(), value.as_str()) {
            // JDBC's spelling, which libpq accepts.
            ("ssl", "true") => parameters.set("sslmode", "require"),
            _ => parameters.set(&keyword, value),
        };
        if outcome.is_err() && after_password {
            return Err(unknown_after_password("write an & in the password as %26"));
        }
        outcome?;
        after_password = is_password(&keyword);
    }
    Ok(())
}

fn unknown_after_password(advice: &str) -> ParameterError {
    ParameterError(format!("what follows the password is not a connection parameter; {advice}"))
}

fn decode(text: &str) -> Result<String, ParameterError> {
    let is_escape = |after: &str| {
        after.get(..2).is_some_and(|hex| hex != "00" && hex.bytes().all(|b| b.is_ascii_hexdigit()))
    };
    match percent_decode_str(text).decode_utf8() {
        Ok(decoded) if text.split('%').skip(1).all(is_escape) => Ok(decoded.into_owned()),
        _ => Err(ParameterError(format!("the URL has an invalid % escape; {ENCODE_ADVICE}"))),
    }
}

fn parse_pairs(mut text: &str) -> Result<Parameters, ParameterError> {
    const QUOTE_ADVICE: &str = "put a value that holds spaces in single quotes";
    let mut parameters = Parameters::default();
    let mut after_password = false;
    while !text.is_empty() {
        let Some((keyword, rest)) = text.split_once('=').filter(|_| starts_with_pair(text)) else {
            return Err(ParameterError(format!("expected `keyword=value`; {QUOTE_ADVICE}")));
        };
        let keyword = keyword.trim_end();
        let (value, rest) = take_value(rest.trim_start())?;
        parameters.set(keyword, value).map_err(|error| {
            if after_password { unknown_after_password(QUOTE_ADVICE) } else { error }
        })?;
        after_password = is_password(keyword);
        text = rest.trim_start();
    }
    Ok(parameters)
}

/// Reads one value, bare or in single quotes, and returns it with the text after it.
fn take_value(text: &str) -> Result<(String, &str), ParameterError> {
    let quoted = text.strip_prefix('\'');
    let mut characters = quoted.unwrap_or(text).chars();
    let mut value = String::new();
    loop {
        match (characters.next(), quoted.is_some()) {
            (Some('\\'), _) => value.extend(characters.next()),
            (Some('\''), true) | (None, false) => break,
            (Some(character), false) if character.is_ascii_whitespace() => break,
            (Some(character), _) => value.push(character),
            (None, true) => {
                return Err(ParameterError::new(
                    "a quoted value has no closing quote; write a quote inside it as \\'",
                ));
            }
        }
    }
    Ok((value, characters.as_str()))
}
