//! Checks `Host` and `Origin`, so that a web page cannot use a visitor's browser to reach us.

use std::net::IpAddr;

use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use reqwest::Url;

use super::headers;
use super::refusal::Refusal;
use crate::connect::unbracketed;

/// The names under which this server may be called, and the pages that may call it.
pub(super) struct Origins {
    /// As the operator wrote it in `--host`.
    own_name: String,
    is_local: bool,
    public_urls: Vec<Url>,
    pages: Vec<String>,
}

impl Origins {
    pub fn new(own_name: &str, address: IpAddr, public_urls: Vec<Url>, pages: &[Url]) -> Self {
        Self {
            own_name: own_name.to_owned(),
            is_local: address.is_loopback(),
            public_urls,
            pages: pages.iter().map(origin).collect(),
        }
    }

    /// Refuses a request that is addressed to, or sent from, a name that the operator did not allow.
    pub fn check(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let forbidden = |message| Err(Refusal::new(StatusCode::FORBIDDEN, message));
        let host = headers::single(headers, HOST.as_str())?.unwrap_or_default();
        if !host.parse::<Authority>().is_ok_and(|authority| self.is_ours(&authority)) {
            return forbidden(format!(
                "the Host `{host:.100}` is not allowed; the operator can name it with --public-url"
            ));
        }
        match headers::single(headers, ORIGIN.as_str())? {
            Some(page) if !self.trusts(page) => forbidden(format!(
                "the Origin `{page:.100}` is not allowed; the operator can name it with --public-url, or \
                 with --allow-origin for a page of another site"
            )),
            _ => Ok(()),
        }
    }

    /// The request's origin, if the operator lets its pages read our replies.
    pub fn cross_origin(&self, headers: &HeaderMap) -> Option<HeaderValue> {
        headers
            .get(ORIGIN)
            .filter(|page| self.pages.iter().any(|allowed| allowed == *page))
            .cloned()
    }

    /// The URL of the MCP endpoint under the first public URL.
    pub fn public_resource(&self, path: &str) -> Option<String> {
        self.public_urls.first().map(|url| resource(url, path))
    }

    /// The URL of the MCP endpoint under each public URL, with and without a final slash: both are
    /// served, and a client asks for a token for the one that its user typed.
    pub fn public_resources(&self, path: &str) -> Vec<String> {
        self.public_urls.iter().flat_map(|url| spellings(&resource(url, path))).collect()
    }

    /// The origin and the URL of the MCP endpoint, as the sender of a checked request knows them.
    pub fn as_seen(&self, headers: &HeaderMap, path: &str) -> (String, String) {
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        let named = host.parse::<Authority>().ok().and_then(|host| self.public_url(host.host()));
        // Some proxies put their upstream's name in Host.
        match named.or(self.public_urls.first()) {
            Some(url) => (origin(url), resource(url, path)),
            None => (format!("http://{host}"), format!("http://{host}{path}")),
        }
    }

    fn is_ours(&self, authority: &Authority) -> bool {
        let host = authority.host();
        // DNS rebinding needs a name, so a bare address is safe wherever it could be ours.
        let is_known = is_loopback(host)
            || !self.is_local && address(host).is_some()
            || host.eq_ignore_ascii_case(&self.own_name)
            || self.public_url(host).is_some();
        is_known && !authority.as_str().contains('@')
    }

    fn trusts(&self, page: &str) -> bool {
        self.pages.iter().any(|allowed| allowed == page)
            || self.public_urls.iter().any(|url| origin(url) == page)
            || self.is_local
                && Url::parse(page).is_ok_and(|url| url.host_str().is_some_and(is_loopback))
    }

    fn public_url(&self, host: &str) -> Option<&Url> {
        let is_named =
            |url: &&Url| url.host_str().is_some_and(|own| own.eq_ignore_ascii_case(host));
        self.public_urls.iter().find(is_named)
    }
}

/// A URL or path without a final slash, and with one.
pub(super) fn spellings(text: &str) -> [String; 2] {
    let bare = text.trim_end_matches('/');
    [if bare.is_empty() { text } else { bare }.to_owned(), format!("{bare}/")]
}

/// Whether a URL's host can only be this machine.
pub(super) fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || address(host).is_some_and(|ip| ip.is_loopback())
}

fn address(host: &str) -> Option<IpAddr> {
    unbracketed(host).parse().ok()
}

fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// A public URL with a path of its own is the endpoint itself.
fn resource(url: &Url, path: &str) -> String {
    format!("{}{}", origin(url), if url.path() == "/" { path } else { url.path() })
}
