//! The ways in which a caller may sign in.

use super::jwt::{Fingerprint, Issuer, fingerprint};

/// With neither, everyone is let in.
pub(super) struct SignIn {
    pub token: Option<Fingerprint>,
    pub issuer: Option<Issuer>,
}

impl SignIn {
    pub fn new(token: Option<&str>, issuer: Option<Issuer>) -> Self {
        Self { token: token.map(fingerprint), issuer }
    }
}
