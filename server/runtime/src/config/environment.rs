//! The variables of the process, and the few that a `.env` file may add to them.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::dotenv::{self, Dotenv};
use super::variables;

const MAX_DOTENV_BYTES: u64 = 1024 * 1024;
const MAX_DOTENV_WARNINGS: usize = 10;

/// Where a variable is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Process,
    Dotenv,
}

/// A snapshot of the environment. `.env` is read on first use.
#[derive(Clone, Default)]
pub struct Environment(Arc<Snapshot>);

#[derive(Default)]
struct Snapshot {
    process: HashMap<String, String>,
    dotenv_path: PathBuf,
    dotenv: OnceLock<Result<Dotenv, String>>,
}

impl Environment {
    /// The environment of this process, and the `.env` of its working folder.
    pub fn of_process() -> Self {
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Self::new(variables, ".env".into())
    }

    /// An environment of these variables and this `.env` file, which need not exist.
    pub fn new(variables: impl IntoIterator<Item = (String, String)>, dotenv: PathBuf) -> Self {
        let process = variables.into_iter().collect();
        Self(Arc::new(Snapshot { process, dotenv_path: dotenv, dotenv: OnceLock::new() }))
    }

    /// A variable of the process or, for the names that it may supply, of `.env`.
    /// An empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<String> {
        self.get_even_if_empty(name).filter(|value| !value.is_empty()).map(str::to_owned)
    }

    pub(super) fn get_even_if_empty(&self, name: &str) -> Option<&str> {
        let in_dotenv = || may_supply(name).then(|| self.in_dotenv(name)).flatten();
        self.0.process.get(name).map(String::as_str).or_else(in_dotenv)
    }

    /// The names of the variables that [`Self::get`] gives, each with whether the process has it.
    pub fn names(&self) -> impl Iterator<Item = (&str, bool)> {
        let in_dotenv = self.dotenv().iter().flat_map(|file| file.values.keys());
        let in_dotenv = in_dotenv.filter(|name| !self.0.process.contains_key(*name));
        let all = self.0.process.keys().map(|name| (name.as_str(), true));
        all.chain(in_dotenv.map(|name| (name.as_str(), false)))
            .filter(|(name, _)| self.get(name).is_some())
    }

    pub(super) fn in_process(&self, name: &str) -> Option<String> {
        self.0.process.get(name).filter(|value| !value.is_empty()).cloned()
    }

    /// What `.env` says of a variable, whether or not it may supply it.
    pub(super) fn in_dotenv(&self, name: &str) -> Option<&str> {
        self.dotenv().as_ref().ok()?.values.get(name).map(String::as_str)
    }

    /// What one origin says of a variable. An empty one counts as unset and, in the process, hides
    /// that of `.env`. The error says that `.env` has a value which cannot be used.
    pub(super) fn value(&self, origin: Origin, name: &str) -> Result<Option<&str>, String> {
        let exported = self.0.process.get(name).map(String::as_str);
        let value = match origin {
            Origin::Process => exported,
            Origin::Dotenv if exported == Some("") => None,
            Origin::Dotenv if self.dotenv().iter().any(|file| file.unusable.contains_key(name)) => {
                return Err(format!("{name} cannot be read"));
            }
            Origin::Dotenv => self.in_dotenv(name),
        };
        Ok(value.filter(|value| !value.is_empty()))
    }

    /// Whether an origin has a value for a variable, even one that cannot be used.
    pub(super) fn mentions(&self, origin: Origin, name: &str) -> bool {
        self.value(origin, name) != Ok(None)
    }

    /// The names that an origin has values for, in order.
    pub(super) fn names_in(&self, origin: Origin) -> BTreeSet<&str> {
        let values = match origin {
            Origin::Process => Some(&self.0.process),
            Origin::Dotenv => self.dotenv().as_ref().ok().map(|file| &file.values),
        };
        let set = values.into_iter().flatten().filter(|(_, value)| !value.is_empty());
        set.map(|(name, _)| name.as_str()).collect()
    }

    /// Whether it is `.env` that gives [`Self::get`] this variable.
    pub(super) fn is_from_dotenv(&self, name: &str) -> bool {
        !self.0.process.contains_key(name) && self.get_even_if_empty(name).is_some()
    }

    pub(super) fn dotenv_folder(&self) -> &Path {
        self.0.dotenv_path.parent().filter(|folder| folder.is_dir()).unwrap_or(Path::new("."))
    }

    /// What of `.env` was passed over though it seems meant for pgwright, if the file was needed.
    pub(super) fn dotenv_problems(&self) -> Vec<String> {
        let path = self.0.dotenv_path.display();
        let file = match self.0.dotenv.get() {
            None => return Vec::new(),
            Some(Err(cause)) => return vec![format!("{path} is ignored: {cause}")],
            Some(Ok(file)) => file,
        };
        let is_ours = |name: &str| may_supply(name) || variables::describes_connection(name);
        let unusable = file.unusable.iter().filter(|(name, _)| is_ours(name));
        let warnings =
            unusable.map(|(name, reason)| format!("{name} in {path} is ignored: {reason}"));
        warnings.collect::<BTreeSet<_>>().into_iter().take(MAX_DOTENV_WARNINGS).collect()
    }

    fn dotenv(&self) -> &Result<Dotenv, String> {
        self.0
            .dotenv
            .get_or_init(|| Ok(dotenv::parse(&read_dotenv(&self.0.dotenv_path)?, &self.0.process)))
    }

    /// The config file that is used when none is named.
    pub fn default_config_path(&self) -> Option<PathBuf> {
        Some(self.base_folder("XDG_CONFIG_HOME", ".config")?.join("pgwright/config.yaml"))
    }

    pub(super) fn default_log_path(&self) -> Option<PathBuf> {
        Some(self.base_folder("XDG_STATE_HOME", ".local/state")?.join("pgwright/pgwright.log"))
    }

    fn base_folder(&self, variable: &str, within_home: &str) -> Option<PathBuf> {
        let named = self.in_process(variable).map(PathBuf::from);
        named.or_else(|| Some(Path::new(&self.in_process("HOME")?).join(within_home)))
    }
}

/// `.env` is whatever lies in the folder where a client starts pgwright, so it may not name a
/// config, switch on writes, or change how another source's connection is secured.
fn may_supply(name: &str) -> bool {
    name.starts_with("EMBEDDING_") || name.starts_with("MCP_") || variables::is_primary_part(name)
}

fn read_dotenv(path: &Path) -> Result<String, String> {
    let metadata = match path.metadata() {
        Ok(metadata) if metadata.is_file() => metadata,
        // Password managers mount one, and reading it would wait for their user.
        Ok(metadata) if metadata.file_type().is_fifo() => {
            return Err("it is a pipe; pass its variables in the environment".to_owned());
        }
        // A folder of this name is commonly a Python virtual environment.
        _ => return Ok(String::new()),
    };
    if metadata.len() > MAX_DOTENV_BYTES {
        return Err("it is larger than 1 MiB".to_owned());
    }
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    if bytes.contains(&0) {
        return Err("it is not UTF-8 text; save it as UTF-8".to_owned());
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Process { "the environment" } else { ".env" })
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment").finish_non_exhaustive()
    }
}
