//! A stand-in for an OpenID Connect issuer, on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header};

use crate::support::*;

pub const AUDIENCE: &str = "https://mcp.example/mcp";

pub struct Issuer {
    pub url: String,
    pub key: Key,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// `None` while the issuer is down.
    keys: Option<Value>,
    fetches: usize,
}

pub struct Key {
    pub id: String,
    algorithm: Algorithm,
    secret: EncodingKey,
    public: DecodingKey,
}

impl Issuer {
    pub fn start() -> Self {
        Self::described_at("/realm/.well-known/openid-configuration")
    }

    /// An issuer whose metadata is at this path alone.
    pub fn described_at(place: &'static str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/realm", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State::default()));
        let metadata = json!({"issuer": url, "jwks_uri": format!("{url}/keys")});
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let document = match request.first().and_then(|line| line.split(' ').nth(1)) {
                    Some(path) if path == place => Some(metadata.clone()),
                    Some("/realm/keys") => {
                        let mut state = shared.lock().unwrap();
                        state.fetches += 1;
                        state.keys.clone().map(|keys| json!({"keys": keys}))
                    }
                    _ => None,
                };
                let status = if document.is_some() { "200 OK" } else { "404 Not Found" };
                let body = document.unwrap_or_default();
                let _ = write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\n\r\n{body}");
            }
        });
        let issuer = Self { url, key: Key::new("first"), state };
        issuer.publish(Some(json!([{"kty": "unheard-of"}, issuer.key.public()])));
        issuer
    }

    /// Replaces the public keys; `None` makes asking for them fail.
    pub fn publish(&self, keys: Option<Value>) {
        self.state.lock().unwrap().keys = keys;
    }

    pub fn fetches(&self) -> usize {
        self.state.lock().unwrap().fetches
    }

    /// The flags that make a server accept this issuer's tokens.
    pub fn flags(&self) -> [&str; 4] {
        ["--jwt-issuer", &self.url, "--jwt-audience", AUDIENCE]
    }

    /// Good claims for `alice`, with these changes. A null removes a claim.
    pub fn claims(&self, changes: Value) -> Value {
        let expires = jsonwebtoken::get_current_timestamp() + 600;
        let mut claims = json!({"iss": self.url, "aud": AUDIENCE, "sub": "alice", "exp": expires});
        let all = claims.as_object_mut().unwrap();
        all.extend(changes.as_object().unwrap().clone());
        all.retain(|_, value| !value.is_null());
        claims
    }

    /// A token with [`Self::claims`].
    pub fn token(&self, changes: Value) -> String {
        self.key.sign(&self.claims(changes))
    }
}

impl Key {
    pub fn new(id: &str) -> Self {
        Self::of_kind(id, &rcgen::PKCS_ECDSA_P256_SHA256, Algorithm::ES256)
    }

    pub fn of_kind(
        id: &str,
        kind: &'static rcgen::SignatureAlgorithm,
        algorithm: Algorithm,
    ) -> Self {
        let pair = rcgen::KeyPair::generate_for(kind).unwrap();
        let (secret, public) = (pair.serialize_der(), pair.public_key_raw());
        let (secret, public) = match algorithm {
            Algorithm::EdDSA => {
                (EncodingKey::from_ed_der(&secret), DecodingKey::from_ed_der(public))
            }
            _ => (EncodingKey::from_ec_der(&secret), DecodingKey::from_ec_der(public)),
        };
        Self { id: id.into(), algorithm, secret, public }
    }

    pub fn public(&self) -> Value {
        let mut key = json!(Jwk::from_decoding_key(&self.public, Some(self.algorithm)).unwrap());
        key["kid"] = json!(self.id);
        key
    }

    pub fn sign(&self, claims: &Value) -> String {
        let mut header = Header::new(self.algorithm);
        header.kid = Some(self.id.clone());
        jsonwebtoken::encode(&header, claims, &self.secret).unwrap()
    }
}
