//! Links to exported files, each of which works for one caller and one file.
//!
//! A link is signed, so nothing is remembered of it, and replicas that share the folder and the
//! secret serve each other's.

use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use reqwest::Url;

use crate::engine::{Caller, Engine};
use crate::{Error, Result};

/// What follows the path of the MCP endpoint, before the signature and the file's name.
pub(super) const SEGMENT: &str = "exports";
const PURPOSE: &str = "download";

/// The address at which this caller can fetch a file of the export folder. `None` unless it calls
/// over HTTP.
pub fn download_link(engine: &Engine, caller: &Caller, file: &Path) -> Result<Option<String>> {
    let Some(endpoint) = &caller.endpoint else { return Ok(None) };
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let signed = signed(caller, &name, &file.metadata().map_err(Error::internal)?);
    let signature = engine.secret().key(PURPOSE)?.sign(&[signed.as_bytes()]);
    let mut link = Url::parse(endpoint).map_err(Error::internal)?;
    link.path_segments_mut()
        .map_err(|()| Error::internal("the endpoint's address has no path"))?
        .pop_if_empty()
        .extend([SEGMENT, &hex::encode(signature), &name]);
    Ok(Some(link.into()))
}

/// The file behind a link and its size, if the link was made for this caller and this very file.
pub(super) fn open(
    engine: &Engine,
    caller: &Caller,
    name: &str,
    signature: &str,
) -> Option<(File, u64)> {
    let path = engine.settings.export.dir.as_ref()?.join(Path::new(name).file_name()?);
    let (key, signature) = (engine.secret().key(PURPOSE).ok()?, hex::decode(signature).ok()?);
    let is_signed =
        |found: &Metadata| key.has_signed(&[signed(caller, name, found).as_bytes()], &signature);
    // Nothing is opened for a stranger, and what was opened may since have been replaced.
    path.metadata().ok().filter(is_signed)?;
    let file = File::open(path).ok()?;
    let size = file.metadata().ok().filter(is_signed)?.len();
    Some((file, size))
}

/// The size and the time keep a link from fitting a later file of the same name.
fn signed(caller: &Caller, name: &str, file: &Metadata) -> String {
    serde_json::json!([
        caller.subject(),
        caller.name,
        name,
        file.len(),
        file.mtime(),
        file.mtime_nsec()
    ])
    .to_string()
}
