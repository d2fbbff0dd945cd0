//! A stream to a server through the system's `ssh -W`.
//!
//! Each stream has an `ssh` of its own, joined to us by pipes. So nothing
//! listens on this machine, a lost tunnel is only a lost session, and `ssh` ends when we do.

use std::fmt;
use std::io;
use std::pin::Pin;
use std::process::Stdio;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::error::Cause;
use super::parameters::ParameterError;

/// These beat the user's own config.
const OPTIONS: [&str; 8] = [
    "BatchMode=yes",
    "StrictHostKeyChecking=yes",
    // A master that the user runs is used, but one that we started would outlive us.
    "ControlMaster=no",
    "ClearAllForwardings=yes",
    "ConnectTimeout=15",
    "ServerAliveInterval=15",
    "ServerAliveCountMax=3",
    // The level at which `ssh` says why the bastion could not reach the server.
    "LogLevel=INFO",
];
/// By default `sshd` starts to drop clients when ten are signing in.
const MAX_SIGNING_IN: usize = 8;
/// How long `ssh` may take to pass on a session's last bytes.
const GRACE: Duration = Duration::from_secs(1);
const KEPT_STDERR_BYTES: usize = 2_048;
/// A banner comes before them.
const SHOWN_LINES: usize = 3;

/// A host that `ssh` can reach: `[user@]host[:port]`, or a name from its config.
#[derive(Clone)]
pub struct Bastion {
    destination: String,
    turns: Arc<Semaphore>,
}

impl Bastion {
    /// Refuses text that `ssh` could take for an option, or hand to a `ProxyCommand`'s shell.
    pub fn new(destination: &str) -> Result<Self, ParameterError> {
        let destination = destination.strip_prefix("ssh://").unwrap_or(destination);
        let is_plain = |c: char| c.is_alphanumeric() || "@.-_:[]+".contains(c);
        let is_name = |part: &str| !part.is_empty() && !part.starts_with('-');
        let has_password = destination.rsplit_once('@').is_some_and(|(user, _)| user.contains(':'));
        if has_password
            || !destination.chars().all(is_plain)
            || !destination.split('@').all(is_name)
        {
            return Err(ParameterError::new(
                "`ssh` must be [user@]host[:port]; keys, jumps and other options go in ~/.ssh/config",
            ));
        }
        Ok(Self {
            destination: destination.to_owned(),
            turns: Semaphore::new(MAX_SIGNING_IN).into(),
        })
    }

    /// Starts `ssh`. Whether it gets through shows when the stream is first read.
    pub(super) async fn open(&self, host: &str, port: u16) -> Result<Tunnel, Cause> {
        let turn = Arc::clone(&self.turns).acquire_owned().await.ok();
        // Only the form of a URL takes a port.
        let scheme = if self.destination.contains(':') { "ssh://" } else { "" };
        let mut child = Command::new("ssh")
            .args(OPTIONS.iter().flat_map(|option| ["-o", option]))
            .args(["-W", &format!("[{host}]:{port}"), "--", &format!("{scheme}{self}")])
            .env("SSH_ASKPASS_REQUIRE", "never")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // Away from the terminal, whose Ctrl-C would close the way for our last cancel.
            .process_group(0)
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| self.failure(format!("cannot run ssh: {error}")))?;
        let input = child.stdin.take();
        let output = child.stdout.take().expect("its output is piped");
        let (report, complaint) = oneshot::channel();
        tokio::spawn(self.clone().supervise(child, report));
        Ok(Tunnel { input, output, complaint, turn })
    }

    /// Reports why `ssh` ended, or ends it once its tunnel is dropped.
    async fn supervise(self, mut child: Child, mut report: oneshot::Sender<Cause>) {
        let Some(mut stderr) = child.stderr.take() else { return };
        let (mut said, mut piece) = (Vec::new(), [0; 512]);
        loop {
            tokio::select! {
                read = stderr.read(&mut piece) => match read {
                    Ok(length @ 1..) => said.extend(piece.iter().take(length)),
                    _ => break,
                },
                () = report.closed() => break,
            }
            said.drain(..said.len().saturating_sub(KEPT_STDERR_BYTES));
        }
        let said = String::from_utf8_lossy(&said);
        let mut lines: Vec<_> =
            said.lines().map(|line| line.trim().trim_end_matches('.')).collect();
        lines.retain(|line| !line.is_empty());
        let last = lines.split_off(lines.len().saturating_sub(SHOWN_LINES)).join("; ");
        let last = if last.is_empty() { "it closed before the server answered" } else { &last };
        _ = report.send(self.failure(last.replace(char::is_control, " ")));
        _ = tokio::time::timeout(GRACE, child.wait()).await;
    }

    fn failure(&self, cause: String) -> Cause {
        Cause::Tunnel { bastion: self.destination.clone(), cause }
    }
}

impl fmt::Display for Bastion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.destination)
    }
}

/// The standard input and output of an `ssh`.
pub struct Tunnel {
    /// `None` once it is shut.
    input: Option<ChildStdin>,
    output: ChildStdout,
    complaint: oneshot::Receiver<Cause>,
    /// Held until the first answer, from the server or from `ssh`.
    turn: Option<OwnedSemaphorePermit>,
}

impl Tunnel {
    /// The error of a stream that ended before its first byte, in the words of `ssh`.
    fn poll_complaint<T>(&mut self, context: &mut Context<'_>) -> Poll<io::Result<T>> {
        // `ssh` stays for as long as either direction is open.
        self.input = None;
        let cause = ready!(Pin::new(&mut self.complaint).poll(context));
        self.turn = None;
        Poll::Ready(Err(cause.map_or_else(io::Error::other, io::Error::other)))
    }
}

impl AsyncRead for Tunnel {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let outcome = ready!(Pin::new(&mut self.output).poll_read(context, buffer));
        self.turn.take_if(|_| buffer.filled().len() > before);
        if self.turn.is_none() { Poll::Ready(outcome) } else { self.poll_complaint(context) }
    }
}

impl AsyncWrite for Tunnel {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let outcome = match &mut self.input {
            Some(input) => ready!(Pin::new(input).poll_write(context, bytes)),
            None => Err(io::ErrorKind::BrokenPipe.into()),
        };
        match outcome {
            Err(_) if self.turn.is_some() => self.poll_complaint(context),
            outcome => Poll::Ready(outcome),
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.input = None;
        Poll::Ready(Ok(()))
    }
}
