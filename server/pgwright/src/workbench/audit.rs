//! Reads the latest calls from the end of the audit log.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};

use super::bench::{Failure, Shared, failure};

const MAX_CALLS: usize = 200;
const TAIL_BYTES: u64 = 512 << 10;

pub async fn latest(State(bench): Shared) -> Result<Json<Value>, Failure> {
    let path = bench
        .engine
        .settings
        .audit
        .path
        .as_ref()
        .ok_or_else(|| failure("There is no audit log."))?;
    let tail =
        tail(path).map_err(|cause| failure(format!("Cannot read {}: {cause}", path.display())))?;
    // The first line may lack its start, and the last its end.
    let lines =
        tail.rsplit(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
    let calls: Value =
        lines.filter(|line: &Value| line["event"] == "tool_call").take(MAX_CALLS).collect();
    Ok(Json(json!({ "path": path.display().to_string(), "calls": calls })))
}

fn tail(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut tail) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    file.take(TAIL_BYTES).read_to_end(&mut tail)?;
    Ok(tail)
}
