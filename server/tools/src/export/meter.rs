//! A file that refuses to grow past the operator's limit, or after its export has stopped.

use std::fs::File;
use std::io::{self, Write};

use pgwright_runtime::mcp::CancellationToken;

pub(super) struct Metered {
    pub file: File,
    bytes_left: u64,
    stop: CancellationToken,
}

impl Metered {
    pub fn new(file: File, max_bytes: u64, stop: CancellationToken) -> Self {
        Self { file, bytes_left: max_bytes, stop }
    }

    /// Another file, which may take as much as this one still may.
    #[cfg(feature = "parquet")]
    pub fn beside(&self, file: File) -> Self {
        Self::new(file, self.bytes_left, self.stop.clone())
    }
}

impl Write for Metered {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.stop.is_cancelled() {
            return Err(io::Error::other("the export was stopped"));
        }
        self.bytes_left =
            self.bytes_left.checked_sub(bytes.len() as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        self.file.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
