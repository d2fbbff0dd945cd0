//! Parses the forms of a connection string: the URL, libpq's `keyword=value` pairs, and the pairs
//! with semicolons of Npgsql and PDO.

use percent_encoding::percent_decode_str;

use super::dialects::{self, Reader};
use super::parameters::{ParameterError, Parameters};

/// What libpq, and frameworks such as Django, Doctrine and Ecto, write before `://`.
const SCHEMES: &str =
    "postgresql postgres pg pgsql psql postgis pdo-pgsql pdo_pgsql timescaledb ecto";

const ENCODE_ADVICE: &str = "percent-encode the special characters of the user, password and \
                             database (@ as %40, / as %2F, ? as %3F, % as %25)";

impl Parameters {
    /// Parses a connection string of any form.
    pub fn parse(text: &str) -> Result<Self, ParameterError> {
        let text = text.trim();
        match after_scheme(text) {
            Some(rest) => parse_url(rest, text.starts_with("jdbc:")),
            None if let Some(pairs) = with_semicolons(text) => parse_semicolons(pairs),
            None if Self::is_connection_string(text) => parse_pairs(text),
            None => Err(ParameterError::new(
                "this is not a PostgreSQL connection string; write \
                 postgresql://user@host:5432/database, or `host=… user=… dbname=…`",
            )),
        }
    }

    /// Reads parameters that came apart, as an application's variables do.
    pub fn from_parts(parts: &[(&str, &str)]) -> Result<Self, ParameterError> {
        let mut reader = Reader::default();
        for (name, value) in parts {
            match *name {
                "host" if value.contains("://") => {
                    return Err(ParameterError::new(
                        "the host must be a name or an address, not a URL",
                    ));
                }
                // To an application this means that it has no need of TLS, not that it refuses it.
                "ssl" if dialects::switch(value) == Some(false) => {}
                _ => reader.read(name, value)?,
            }
        }
        finish_with_ports(reader)
    }

    /// Whether the text is meant for PostgreSQL, unlike `mysql://…` or `file:./dev.db`.
    pub fn is_connection_string(text: &str) -> bool {
        let text = text.trim();
        after_scheme(text).or(with_semicolons(text)).is_some() || starts_with_pair(text)
    }
}

/// What follows `postgresql://`, also in `jdbc:postgresql://` and `postgresql+driver://`.
fn after_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.split_once("://")?;
    let is_scheme = scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-_.:".contains(c));
    let name = scheme.rsplit(':').next()?.split('+').next()?;
    (is_scheme && SCHEMES.split(' ').any(|known| known.eq_ignore_ascii_case(name))).then_some(rest)
}

/// The pairs of `Host=…;Database=…`. In libpq's form a space comes before any second `=`.
fn with_semicolons(text: &str) -> Option<&str> {
    let text = text.strip_prefix("pgsql:").unwrap_or(text);
    let (name, value) = text.split_once(';')?.0.split_once('=')?;
    let is_whole = !value.contains(['=', '\'']);
    (is_whole && dialects::is_locator(name.trim())).then_some(text)
}

fn starts_with_pair(text: &str) -> bool {
    let after = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.-".contains(c));
    after.len() < text.len() && after.trim_start().starts_with('=')
}

fn parse_url(url: &str, is_jdbc: bool) -> Result<Parameters, ParameterError> {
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
    let ambiguous = || ParameterError::new(format!("the URL is ambiguous; {ENCODE_ADVICE}"));
    let may_hold_password = authority.contains(':') && tail.contains('@');
    if may_hold_password && path.contains('@') {
        return Err(ambiguous());
    }

    let mut reader = Reader::new("write an & in the password as %26");
    (reader.is_jdbc, reader.may_hold_password) = (is_jdbc, may_hold_password);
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
        reader.parameters.set(keyword, decode(value)?)?;
    }
    parse_query(query, &mut reader)
        .map_err(|error| if may_hold_password { ambiguous() } else { error })?;
    reader.finish()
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

fn parse_query(query: &str, reader: &mut Reader) -> Result<(), ParameterError> {
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        // JDBC decodes a form, and lets `ssl` stand alone.
        let pair = match pair {
            "ssl" if reader.is_jdbc => "ssl=true".to_owned(),
            _ if reader.is_jdbc => pair.replace('+', " "),
            _ => pair.to_owned(),
        };
        let (name, value) = pair.split_once('=').ok_or_else(|| {
            ParameterError::new("a parameter of the URL has no `=`; write an & in a value as %26")
        })?;
        reader.read(&decode(name)?, &decode(value)?)?;
    }
    Ok(())
}

fn decode(text: &str) -> Result<String, ParameterError> {
    let is_escape = |after: &str| {
        after.get(..2).is_some_and(|hex| hex != "00" && hex.bytes().all(|b| b.is_ascii_hexdigit()))
    };
    match percent_decode_str(text).decode_utf8() {
        Ok(decoded) if text.split('%').skip(1).all(is_escape) => Ok(decoded.into_owned()),
        _ => Err(ParameterError::new(format!("the URL has an invalid % escape; {ENCODE_ADVICE}"))),
    }
}

fn parse_pairs(mut text: &str) -> Result<Parameters, ParameterError> {
    const QUOTE_ADVICE: &str = "put a value that holds spaces in single quotes";
    let mut reader = Reader::new(QUOTE_ADVICE);
    while !text.is_empty() {
        let Some((keyword, rest)) = text.split_once('=').filter(|_| starts_with_pair(text)) else {
            return Err(ParameterError::new(format!("expected `keyword=value`; {QUOTE_ADVICE}")));
        };
        let keyword = keyword.trim_end();
        let (value, rest) = take_value(rest.trim_start())?;
        reader.read(keyword, &value)?;
        text = rest.trim_start();
    }
    reader.finish()
}

fn parse_semicolons(mut text: &str) -> Result<Parameters, ParameterError> {
    const QUOTE_ADVICE: &str = "put a value that holds a `;` in double quotes";
    let malformed = || ParameterError::new(format!("expected `Name=value;`; {QUOTE_ADVICE}"));
    let mut reader = Reader::new(QUOTE_ADVICE);
    while !text.is_empty() {
        let (name, rest) = text.split_once('=').ok_or_else(malformed)?;
        let (value, rest) = take_until_semicolon(rest.trim_start()).ok_or_else(malformed)?;
        reader.read(name.trim(), &value)?;
        text = rest.trim_start_matches([';', ' ']);
    }
    finish_with_ports(reader)
}

/// Outside libpq, a host may carry its port.
fn finish_with_ports(mut reader: Reader) -> Result<Parameters, ParameterError> {
    if let Some(hosts) =
        reader.parameters.get("host").filter(|hosts| hosts.contains(':') && !hosts.starts_with('/'))
        && hosts.parse::<std::net::Ipv6Addr>().is_err()
    {
        let (hosts, ports) = split_hosts(hosts)?;
        reader.parameters.set("host", hosts)?;
        reader.parameters.set("port", ports)?;
    }
    reader.finish()
}

/// Reads one value, bare or in quotes that are doubled inside it, and returns the text after it.
fn take_until_semicolon(text: &str) -> Option<(String, &str)> {
    let Some(quote) = text.chars().next().filter(|first| matches!(first, '"' | '\'')) else {
        let (value, rest) = text.split_once(';').unwrap_or((text, ""));
        return Some((value.trim_end().to_owned(), rest));
    };
    let (mut pieces, mut rest) = (Vec::new(), text);
    while let Some(inside) = rest.strip_prefix(quote) {
        let (piece, after) = inside.split_once(quote)?;
        pieces.push(piece);
        rest = after;
    }
    let is_at_end = rest.trim_start().chars().next().is_none_or(|next| next == ';');
    is_at_end.then(|| (pieces.join(&quote.to_string()), rest))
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
