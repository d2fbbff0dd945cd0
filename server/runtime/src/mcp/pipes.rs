//! Standard input as lines of bounded length, and standard output as whole lines.

use std::io;
use std::pin::Pin;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Mutex;

use super::lines::{self, Line};

const READ_BYTES: usize = 64 << 10;

pub(super) struct Input {
    stream: BufReader<Pin<Box<dyn AsyncRead + Send>>>,
    line: Vec<u8>,
}

pub(super) struct Output(Mutex<Pin<Box<dyn AsyncWrite + Send>>>);

/// The standard streams, without the thread that tokio's own handles put behind each.
pub(super) fn open() -> (Input, Output) {
    use std::os::fd::{AsFd, BorrowedFd};
    // Node gives its children socket pairs where others give pipes.
    let socket = |fd: BorrowedFd<'_>| {
        let socket = std::os::unix::net::UnixStream::from(fd.try_clone_to_owned()?);
        socket.local_addr().map(|_| socket)
    };
    let register = |socket: std::os::unix::net::UnixStream| {
        socket.set_nonblocking(true).and_then(|()| tokio::net::UnixStream::from_std(socket))
    };
    if let (Ok(input), Ok(output)) = (socket(io::stdin().as_fd()), socket(io::stdout().as_fd()))
        && let (Ok(input), Ok(output)) = (register(input), register(output))
    {
        return wrap(input, output);
    }
    let (input, output) = rmcp::transport::io::stdio_pipes();
    wrap(input, output)
}

fn wrap(
    input: impl AsyncRead + Send + 'static,
    output: impl AsyncWrite + Send + 'static,
) -> (Input, Output) {
    let stream = BufReader::with_capacity(READ_BYTES, Box::pin(input) as _);
    (Input { stream, line: Vec::new() }, Output(Mutex::new(Box::pin(output))))
}

impl Input {
    /// `None` at the end of the input.
    pub async fn next_line(&mut self) -> Option<Line> {
        let mut too_long = false;
        loop {
            let available = self.stream.fill_buf().await.ok()?;
            if available.is_empty() && self.line.is_empty() {
                return None;
            }
            let end = memchr::memchr(b'\n', available);
            let (taken, finished) =
                (end.map_or(available.len(), |end| end + 1), end.is_some() || available.is_empty());
            self.line.extend_from_slice(&available[..end.unwrap_or(taken)]);
            self.stream.consume(taken);
            too_long |= self.line.len() > lines::MAX_BYTES;
            if too_long {
                self.line.drain(lines::END_BYTES..self.line.len() - lines::END_BYTES);
            }
            if finished {
                let read = if too_long { lines::too_long } else { lines::read };
                let line = read(&self.line);
                self.line.clear();
                self.line.shrink_to(READ_BYTES);
                return Some(line);
            }
        }
    }
}

impl Output {
    pub async fn write_line(&self, mut line: Vec<u8>) -> io::Result<()> {
        line.push(b'\n');
        let mut stream = self.0.lock().await;
        stream.write_all(&line).await?;
        stream.flush().await
    }
}
