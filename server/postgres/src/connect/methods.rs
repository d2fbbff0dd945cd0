//! `require_auth`: the ways in which a server may ask the client to prove who it is.

use super::error::Cause;
use super::parameters::{ParameterError, Parameters};

/// libpq's names, with the code of each one's request. pgwright answers only the first four.
const METHODS: [(&str, u32); 7] = [
    ("none", 0),
    ("password", 3),
    ("md5", 5),
    ("scram-sha-256", 10),
    ("gss", 7),
    ("sspi", 9),
    ("oauth", u32::MAX),
];

/// The bytes of an authentication request that tell its method: a tag, a length and a code.
pub(super) const REQUEST_BYTES: usize = 9;

/// The codes of the requests that are refused.
#[derive(Clone, Default)]
pub(super) struct Methods(Vec<u32>);

impl Methods {
    /// Reads a list of the methods to allow, or of those to refuse, each after a `!`.
    pub fn new(parameters: &Parameters) -> Result<Self, ParameterError> {
        let listed = parameters.list("require_auth");
        let negated = listed.iter().all(|item| item.starts_with('!'));
        let names: Vec<_> = listed
            .iter()
            .map(|item| item.strip_prefix('!').filter(|_| negated).unwrap_or(item))
            .collect();
        let known = METHODS.map(|(name, _)| name);
        if !names.iter().all(|name| known.contains(name)) {
            return Err(ParameterError::new(format!(
                "`require_auth` must list some of {}, with a `!` before each or before none",
                known.join(", ")
            )));
        }
        let refused = METHODS.iter().filter(|(name, _)| names.contains(name) == negated);
        Ok(Self(refused.map(|(_, code)| *code).collect()))
    }

    /// Judges the start of the server's first message, before any password is sent.
    pub fn check(&self, start: &[u8]) -> Result<(), Cause> {
        let &[b'R', _, _, _, _, a, b, c, d] = start else { return Ok(()) };
        let asked = u32::from_be_bytes([a, b, c, d]);
        match METHODS.iter().find(|(_, code)| *code == asked && self.0.contains(code)) {
            Some((name, _)) => Err(Cause::WrongMethod(name)),
            None => Ok(()),
        }
    }
}
