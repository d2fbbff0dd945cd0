//! A password that a program prints, such as a cloud's short-lived token.
//!
//! Invariant: nothing that the program writes, on either stream, reaches an error or a log.

use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};
use tokio::sync::Mutex;

use super::error::Cause;
use super::parameters::ParameterError;

const TIMEOUT: Duration = Duration::from_secs(20);
/// PostgreSQL takes no longer token.
const MAX_OUTPUT_BYTES: usize = 65_535;

type Outcome = Result<Arc<str>, Cause>;

/// A program with its arguments, and what it last gave.
pub struct PasswordCommand {
    program: String,
    arguments: Vec<String>,
    /// When the last run ended, and how. It is held during a run, so that others wait for that one.
    last: Mutex<Option<(Instant, Outcome)>>,
}

impl PasswordCommand {
    /// The first word is the program. No shell reads them.
    pub fn new(words: Vec<String>) -> Result<Self, ParameterError> {
        let mut words = words.into_iter();
        let program = words.next().filter(|program| !program.is_empty());
        let program =
            program.ok_or_else(|| ParameterError::new("`password_command` names no program"))?;
        Ok(Self { program, arguments: words.collect(), last: Mutex::default() })
    }

    /// The remembered password, unless it is the very one that was `refused`.
    pub(super) async fn password(&self, refused: Option<&Arc<str>>) -> Outcome {
        let asked = Instant::now();
        let mut last = self.last.lock().await;
        match &*last {
            Some((_, Ok(known))) if !refused.is_some_and(|old| Arc::ptr_eq(old, known)) => {
                Ok(Arc::clone(known))
            }
            Some((ended, Err(failure))) if *ended > asked => Err(failure.clone()),
            _ => {
                let late = |_| Err(format!("did not finish within {} s", TIMEOUT.as_secs()));
                let outcome = tokio::time::timeout(TIMEOUT, self.run()).await.unwrap_or_else(late);
                let outcome = outcome.map_err(Cause::PasswordCommand);
                last.insert((Instant::now(), outcome)).1.clone()
            }
        }
    }

    async fn run(&self) -> Result<Arc<str>, String> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut group =
            Group(command.spawn().map_err(|error| match self.program.contains(' ') {
                true => format!(
                    "could not be started ({error}); list each word apart, as no shell reads it"
                ),
                false => format!("could not start `{}` ({error})", self.program),
            })?);
        let mut output = Vec::new();
        if let Some(stdout) = group.0.stdout.take() {
            let mut stdout = stdout.take(MAX_OUTPUT_BYTES as u64 + 1);
            stdout
                .read_to_end(&mut output)
                .await
                .map_err(|e| format!("could not be read ({e})"))?;
        }
        if output.len() > MAX_OUTPUT_BYTES {
            return Err(format!("printed over {MAX_OUTPUT_BYTES} bytes"));
        }
        let status = group.0.wait().await.map_err(|error| format!("was lost ({error})"))?;
        if !status.success() {
            return Err(format!("failed ({status})"));
        }
        let text = str::from_utf8(&output).map(|text| text.trim_end_matches(['\r', '\n']));
        let line = text.ok().filter(|text| !text.is_empty() && !text.contains(['\n', '\0']));
        line.map(Arc::from).ok_or_else(|| "must print the password alone, on one line".to_owned())
    }
}

/// Ends a program that has not finished, with whatever it started.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.0.id().and_then(|id| i32::try_from(id).ok()) {
            _ = killpg(Pid::from_raw(leader), Signal::SIGKILL);
        }
    }
}
