//! The settings that the command line gives.

use std::path::PathBuf;

use pgwright_gate::Rules;

use super::approve::Approve;
use super::export::ExportSettings;
use super::http::HttpOptions;
use crate::embeddings::EmbeddingOptions;

/// What the command line says. It beats the config file.
#[derive(Clone, Default)]
pub struct Overrides {
    /// A connection string in either of libpq's forms.
    pub url: Option<String>,
    /// Keeps `PGHOSTADDR`, `PGOPTIONS` and the like from completing `url`: they are for another server.
    pub ignores_libpq_variables: bool,
    /// For a URL, what a config file's `embeddings:` section would say.
    pub embeddings: EmbeddingOptions,
    /// `--config`
    pub config: Option<PathBuf>,
    /// `--no-config`
    pub no_config: bool,
    /// `--tools`, which adds to the config's `tools`.
    pub tools: Vec<PathBuf>,
    /// `--toolset`, which replaces the config's `toolsets`.
    pub toolsets: Vec<String>,
    /// `--allow-writes`
    pub allow_writes: bool,
    /// `--allow-ddl`
    pub allow_ddl: bool,
    /// `--approve`
    pub approve: Option<Approve>,
    /// From `--deny-table`, `--deny-column`, `--mask` and `--reveal`. They add to the config's.
    pub rules: Rules,
    /// `--claim`, each as `NAME=VALUE`.
    pub claims: Vec<String>,
    /// The words of `--password-command`.
    pub password_command: Option<Vec<String>>,
    /// `--ssh`
    pub ssh: Option<String>,
    /// `--pooler`
    pub pooler: bool,
    /// `--row-limit`
    pub row_limit: Option<usize>,
    /// `--byte-limit`
    pub byte_limit: Option<usize>,
    /// `--cell-limit`
    pub cell_limit: Option<usize>,
    /// `--structured`
    pub structured: bool,
    /// `--export-dir` and the limits of exports.
    pub export: ExportSettings,
    /// The flags of `serve --http`.
    pub http: HttpOptions,
}
