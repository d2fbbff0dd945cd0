//! Settles which revision of the protocol a tool call belongs to, and what that lets its client do.

use rmcp::ErrorData;
use rmcp::model::{
    ClientCapabilities, InitializeRequestParams, ProtocolVersion, RequestMetaObject,
};

/// The first revision without `initialize`.
const STATELESS: ProtocolVersion = ProtocolVersion::V_2026_07_28;
/// What HTTP prescribes for a request that names no revision.
const UNNAMED: ProtocolVersion = ProtocolVersion::V_2025_03_26;
const MAX_NAME_CHARS: usize = 128;

/// A revision that this server speaks.
#[derive(Clone)]
pub(super) struct Revision(ProtocolVersion);

/// What a client says of itself: in `initialize`, or since 2026-07-28 in each request.
#[derive(Clone)]
pub(super) struct Introduction {
    pub revision: Revision,
    pub name: Option<String>,
    /// Whether it can show a person a form.
    pub can_ask: bool,
}

impl Revision {
    /// The revision of an HTTP request with this `MCP-Protocol-Version`, if it is known.
    pub fn of_header(header: Option<&str>) -> Option<Self> {
        let Some(name) = header else { return Some(Self(UNNAMED)) };
        ProtocolVersion::KNOWN_VERSIONS
            .iter()
            .find(|known| known.as_str() == name)
            .cloned()
            .map(Self)
    }

    /// Whether a revision of this name, known or not, does without `initialize`.
    pub fn names_stateless(name: &[u8]) -> bool {
        name >= STATELESS.as_str().as_bytes()
    }

    pub fn is_stateless(&self) -> bool {
        !self.0.has_initialize()
    }

    pub fn has_resource_links(&self) -> bool {
        self.0.as_str() >= ProtocolVersion::V_2025_06_18.as_str()
    }
}

impl Introduction {
    /// An older client of which nothing else is known, since it has no session.
    pub fn bare(revision: Revision) -> Self {
        Self { revision, name: None, can_ask: false }
    }

    pub fn of_handshake(params: &InitializeRequestParams) -> Self {
        let asked = Revision::of_header(Some(params.protocol_version.as_str()));
        let revision = asked.filter(|revision| !revision.is_stateless());
        Self {
            revision: revision.unwrap_or(Revision(ProtocolVersion::LATEST_WITH_INITIALIZE)),
            name: Some(shortened(&params.client_info.name)),
            can_ask: can_ask(&params.capabilities),
        }
    }

    /// What a call's `_meta` says. An older call has only what the transport knew `before`.
    pub fn of_call(meta: &RequestMetaObject, before: Option<Self>) -> Result<Self, ErrorData> {
        let lacking = || {
            let keys = meta.missing_required_keys(&STATELESS).join(", ");
            let message =
                format!("request _meta is missing or has malformed required fields: {keys}");
            ErrorData::invalid_params(message, None)
        };
        let Some(version) = meta.protocol_version() else { return before.ok_or_else(lacking) };
        if !ProtocolVersion::KNOWN_VERSIONS.contains(&version) {
            let known = ProtocolVersion::KNOWN_VERSIONS;
            return Err(ErrorData::unsupported_protocol_version(version, known));
        }
        if let Some(before) = before.filter(|_| version.has_initialize()) {
            return Ok(before);
        }
        let capabilities = meta.client_capabilities().ok_or_else(lacking)?;
        let name = || meta.get("io.modelcontextprotocol/clientInfo")?.get("name")?.as_str();
        Ok(Self {
            // An older revision asks within a session, and this call has none.
            can_ask: can_ask(&capabilities) && !version.has_initialize(),
            name: name().map(shortened),
            revision: Revision(version),
        })
    }
}

/// A capability that names no mode means a form.
fn can_ask(capabilities: &ClientCapabilities) -> bool {
    capabilities
        .elicitation
        .as_ref()
        .is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

fn shortened(name: &str) -> String {
    name.chars().take(MAX_NAME_CHARS).collect()
}
