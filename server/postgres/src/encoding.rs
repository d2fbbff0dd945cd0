//! How text is written on a session's socket.
//!
//! PostgreSQL converts to and from UTF-8 itself, except in a database of the encoding SQL_ASCII,
//! which stores whatever bytes its clients sent. There the operator may say what they are.

use std::borrow::Cow;

use encoding_rs::mem;

/// The encoding of a session's text. Each keeps ASCII as it is, so none can hide a quote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    /// Also for bytes of which nothing is known.
    #[default]
    Utf8,
    /// ISO 8859-1, which the library would read as Windows-1252.
    Latin1,
    /// Any other with one byte to a character.
    SingleByte(&'static encoding_rs::Encoding),
}

impl Encoding {
    /// The encoding that PostgreSQL calls `name`, if it is one that can be used.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase().replace(['-', '_'], "");
        let label = match name.as_str() {
            "utf8" | "unicode" | "sqlascii" | "auto" => return Some(Self::Utf8),
            "latin1" | "iso88591" => return Some(Self::Latin1),
            "latin7" => "iso885913",
            "latin8" => "iso885914",
            "latin9" => "iso885915",
            "latin10" => "iso-8859-16",
            "koi8r" => "koi8-r",
            "koi8u" => "koi8-u",
            "win866" => "ibm866",
            other => match other.strip_prefix("windows").or(other.strip_prefix("win")) {
                Some(number) => &format!("windows-{number}"),
                None => other,
            },
        };
        let found = encoding_rs::Encoding::for_label(label.as_bytes());
        found.filter(|found| found.is_single_byte()).map(Self::SingleByte)
    }

    /// The text, with U+FFFD for whatever is not valid.
    pub(crate) fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        match self {
            Self::Utf8 => String::from_utf8_lossy(bytes),
            Self::Latin1 => mem::decode_latin1(bytes),
            Self::SingleByte(encoding) => encoding.decode_without_bom_handling(bytes).0,
        }
    }

    /// `None` if the encoding lacks one of the characters.
    pub(crate) fn encode(self, text: &str) -> Option<Cow<'_, [u8]>> {
        match self {
            Self::Utf8 => Some(text.as_bytes().into()),
            Self::Latin1 => mem::is_str_latin1(text).then(|| mem::encode_latin1_lossy(text)),
            Self::SingleByte(encoding) => match encoding.encode(text) {
                (bytes, _, false) => Some(bytes),
                _ => None,
            },
        }
    }
}
