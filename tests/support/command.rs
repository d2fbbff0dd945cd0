//! Runs the real binary, cut off from the developer's own files and environment.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

use tempfile::TempDir;

use super::{Client, Output, Process, Server};

/// The binary with these arguments, in a new [`Home`].
pub fn pgwright(args: &[&str]) -> Pgwright {
    Home::new().pgwright(args)
}

/// An empty folder that serves as both home and working folder. The XDG folders are in their
/// usual places inside it: `.config`, `.local/state` and `.cache`.
#[derive(Clone)]
pub struct Home(Arc<TempDir>);

impl Home {
    pub fn new() -> Self {
        // macOS reaches its temporary folder by a link, which a child's working folder would not show.
        Self(Arc::new(TempDir::new_in(env::temp_dir().canonicalize().unwrap()).unwrap()))
    }

    /// The folder itself.
    pub fn root(&self) -> &Path {
        self.0.path()
    }

    /// The absolute path of a file in it, as text for an argument or a config.
    pub fn path(&self, name: &str) -> String {
        self.root().join(name).display().to_string()
    }

    /// Writes a file and the folders above it, and returns its absolute path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.root().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self.path(name)
    }

    /// Reads a file that must exist.
    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root().join(name)).expect(name)
    }

    /// The binary with these arguments, in this folder.
    pub fn pgwright(&self, args: &[&str]) -> Pgwright {
        self.start(env!("CARGO_BIN_EXE_pgwright"), args)
    }

    /// A script for bash, in this folder. It finds the binary and PostgreSQL's programs by name.
    pub fn shell(&self, script: &str) -> Pgwright {
        let own = Path::new(env!("CARGO_BIN_EXE_pgwright")).parent().unwrap();
        let folders = [own, Server::postgres().bin(), Path::new("/usr/bin"), Path::new("/bin")];
        let run = self.start("bash", &["-e", "-o", "pipefail", "-c", script]);
        run.env("PATH", env::join_paths(folders).unwrap())
    }

    fn start(&self, program: &str, args: &[&str]) -> Pgwright {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.root()).env_clear();
        command.env("PATH", "/usr/bin:/bin").env("HOME", self.root());
        command.env("XDG_CONFIG_HOME", self.path(".config"));
        command.env("XDG_STATE_HOME", self.path(".local/state"));
        command.env("XDG_CACHE_HOME", self.path(".cache"));
        Pgwright { command, home: self.clone(), input: Vec::new() }
    }
}

/// A run of the binary, yet to start.
#[must_use]
pub struct Pgwright {
    command: Command,
    home: Home,
    input: Vec<u8>,
}

impl Pgwright {
    pub fn args(mut self, args: &[&str]) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Lets it download as this machine does: through its proxy, and trusting its certificates.
    pub fn online(mut self) -> Self {
        self.command.envs(env::vars().filter(|(name, _)| {
            name.starts_with("SSL_CERT_")
                || name.to_lowercase().ends_with("_proxy")
                || name == "HF_ENDPOINT"
        }));
        self
    }

    /// Writes a file in its working folder, so that an argument can name it as given here.
    pub fn file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.home.write(name, contents);
        self
    }

    /// What its standard input starts with.
    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// Runs it to its end.
    #[track_caller]
    pub fn run(self) -> Output {
        self.spawn().finish()
    }

    /// Starts it and leaves its standard input open.
    pub fn spawn(mut self) -> Process {
        let process = Process::spawn(&mut self.command).keeping(self.home);
        process.write(self.input);
        process
    }

    /// Starts it as an MCP server on stdio, and completes the handshake.
    #[track_caller]
    pub fn mcp(self) -> Client {
        let mut client = Client::new(self.spawn());
        client.initialize("2025-06-18").result();
        client
    }
}
