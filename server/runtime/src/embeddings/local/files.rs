//! Finds a model's files in a folder or the Hugging Face cache, and downloads those it lacks.
//!
//! The cache has huggingface_hub's layout, so a model that Python fetched is not fetched again.
//! For these few requests hf-hub 1.0 would add 52 crates, among them a C library for cryptography.
//! Its 0.5 adds a second reqwest, and has no offline mode, timeout, `HF_HUB_CACHE` or `HF_TOKEN`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::{Method, Response, StatusCode, Url};
use serde::de::DeserializeOwned;
use tokio::fs;
use tokio::io::AsyncWriteExt;

use crate::web;

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
/// How long the hub may stay silent. A download as a whole has no limit.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

/// Any failure of a local model. Its callers get the text alone.
pub(super) type Fault = Box<dyn std::error::Error + Send + Sync>;

/// The `HF_*` settings.
pub(super) struct Hub {
    endpoint: String,
    home: Option<PathBuf>,
    cache: Option<PathBuf>,
    token: Option<String>,
    offline: bool,
}

/// The files of one model.
pub(super) struct Files<'h> {
    folder: PathBuf,
    remote: Option<Remote<'h>>,
}

/// Where the files that the folder lacks come from.
struct Remote<'h> {
    hub: &'h Hub,
    name: &'h str,
    commit: String,
    /// Holds an empty file for each one that the hub is known not to have.
    absent: PathBuf,
}

impl Hub {
    pub fn new(variable: &dyn Fn(&str) -> Option<String>) -> Self {
        let set = |name: &str| variable(name).filter(|value| !value.is_empty());
        let path = |name: &str| set(name).map(PathBuf::from);
        let user_cache = path("XDG_CACHE_HOME").or_else(|| Some(path("HOME")?.join(".cache")));
        let home = path("HF_HOME").or_else(|| Some(user_cache?.join("huggingface")));
        let is_on =
            |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
        Self {
            endpoint: set("HF_ENDPOINT").unwrap_or_else(|| DEFAULT_ENDPOINT.into()),
            cache: path("HF_HUB_CACHE").or_else(|| Some(home.as_ref()?.join("hub"))),
            home,
            token: set("HF_TOKEN"),
            offline: set("HF_HUB_OFFLINE").is_some_and(is_on),
        }
    }

    /// The commit that the model's main branch is at.
    async fn latest_commit(&self, name: &str) -> Result<String, Fault> {
        if self.offline {
            return Err("it is not in the Hugging Face cache, and HF_HUB_OFFLINE is set".into());
        }
        let response = self.send(Method::HEAD, &format!("{name}/resolve/main/config.json")).await?;
        let commit = response.headers().get("x-repo-commit").and_then(|value| value.to_str().ok());
        let status = response.status();
        commit.filter(|commit| is_commit(commit)).map(str::to_owned).ok_or_else(|| {
            format!(
                "there is no such folder, and Hugging Face answered {status}; check the name \
                 (owner/model), and set HF_TOKEN for a private model"
            )
            .into()
        })
    }

    async fn send(&self, method: Method, path: &str) -> Result<Response, Fault> {
        let url = Url::parse(&format!("{}/{path}", self.endpoint.trim_end_matches('/')))
            .map_err(|error| format!("HF_ENDPOINT is not a URL: {error}"))?;
        let unreachable = |error| {
            let (url, cause) = (web::printable(&url), web::cause(error));
            format!(
                "could not fetch {url}: {cause}; without a network, use local:<folder> or HF_HUB_OFFLINE=1"
            )
        };
        let builder = web::builder(&url).read_timeout(STALL_TIMEOUT).connect_timeout(STALL_TIMEOUT);
        let client = builder.build().map_err(unreachable)?;
        let mut request = client.request(method, url.clone());
        if let Some(token) = self.token().await {
            request = request.bearer_auth(token.trim());
        }
        Ok(request.send().await.map_err(unreachable)?)
    }

    /// `HF_TOKEN`, or else what `hf auth login` saved.
    async fn token(&self) -> Option<String> {
        match &self.token {
            Some(token) => Some(token.clone()),
            None => fs::read_to_string(self.home.as_ref()?.join("token")).await.ok(),
        }
    }
}

impl<'h> Files<'h> {
    pub async fn open(name: &'h str, hub: &'h Hub) -> Result<Self, Fault> {
        if Path::new(name).is_dir() {
            return Ok(Self { folder: name.into(), remote: None });
        }
        if name.split('/').count() > 2 || !is_plain_path(name) {
            return Err(
                "there is no such folder, and it is not a Hugging Face name (owner/model)".into()
            );
        }
        let cache = hub.cache.as_ref().ok_or("set HF_HOME to a folder for downloaded models")?;
        let root = cache.join(format!("models--{}", name.replace('/', "--")));
        let reference = root.join("refs/main");
        let commit = match fs::read_to_string(&reference).await {
            Ok(commit) if is_commit(commit.trim()) => commit.trim().to_owned(),
            _ => {
                let commit = hub.latest_commit(name).await?;
                write(&reference, &commit).await?;
                commit
            }
        };
        let (folder, absent) =
            (root.join("snapshots").join(&commit), root.join(".no_exist").join(&commit));
        Ok(Self { folder, remote: (!hub.offline).then_some(Remote { hub, name, commit, absent }) })
    }

    /// The path of a file that the model must have.
    pub async fn required(&self, file: &str) -> Result<PathBuf, Fault> {
        self.optional(file).await?.ok_or_else(|| self.missing(file))
    }

    pub async fn required_json<T: DeserializeOwned>(&self, file: &str) -> Result<T, Fault> {
        self.json(file).await?.ok_or_else(|| self.missing(file))
    }

    /// The content of a JSON file, if the model has it.
    pub async fn json<T: DeserializeOwned>(&self, file: &str) -> Result<Option<T>, Fault> {
        let Some(path) = self.optional(file).await? else { return Ok(None) };
        let text = fs::read_to_string(path).await.map_err(|error| format!("{file}: {error}"))?;
        let content = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        Ok(Some(content.map_err(|error| format!("{file}: {error}"))?))
    }

    async fn optional(&self, file: &str) -> Result<Option<PathBuf>, Fault> {
        // A model's own modules.json supplies some of the names.
        if !is_plain_path(file) {
            return Err(format!("`{file}` is not a path inside the model").into());
        }
        let path = self.folder.join(file);
        let found = match &self.remote {
            _ if path.is_file() => true,
            Some(remote) => remote.download(file, &path).await?,
            None => false,
        };
        Ok(found.then_some(path))
    }

    fn missing(&self, file: &str) -> Fault {
        format!("there is no {file} in {}", self.folder.display()).into()
    }
}

impl Remote<'_> {
    /// Whether the hub has the file.
    async fn download(&self, file: &str, path: &Path) -> Result<bool, Fault> {
        let marker = self.absent.join(file);
        if marker.exists() {
            return Ok(false);
        }
        let source = format!("{}/resolve/{}/{file}", self.name, self.commit);
        let response = self.hub.send(Method::GET, &source).await?;
        match response.status() {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND => return write(&marker, "").await.map(|()| false),
            status => return Err(format!("Hugging Face answered {status} for {file}").into()),
        }
        tracing::info!(model = self.name, file, bytes = response.content_length(), "downloading");
        // Only a whole file gets its name, so that a killed download is not taken for the model.
        let partial = path.with_extension(format!("{:x}.incomplete", fastrand::u64(..)));
        write(&partial, "").await?;
        if let Err(fault) = save(response, &partial).await {
            let _ = fs::remove_file(&partial).await;
            return Err(format!("the download of {file} failed: {fault}").into());
        }
        fs::rename(partial, path).await?;
        Ok(true)
    }
}

async fn save(mut response: Response, path: &Path) -> Result<(), Fault> {
    let mut file = fs::File::create(path).await?;
    while let Some(chunk) = response.chunk().await.map_err(web::cause)? {
        file.write_all(&chunk).await?;
    }
    file.flush().await?;
    Ok(file.sync_all().await?)
}

/// Writes a file of the cache, with its folders.
async fn write(path: &Path, content: &str) -> Result<(), Fault> {
    let written = async {
        fs::create_dir_all(path.parent().unwrap_or(path)).await?;
        fs::write(path, content).await
    };
    let explain = |error| {
        format!("cannot write {}: {error}; set HF_HOME to a writable folder", path.display())
    };
    Ok(written.await.map_err(explain)?)
}

fn is_commit(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether the path means the same in a URL and on disk, and stays below where it starts.
fn is_plain_path(path: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    path.split('/')
        .all(|part| !part.is_empty() && !part.starts_with('.') && part.chars().all(is_plain))
}
