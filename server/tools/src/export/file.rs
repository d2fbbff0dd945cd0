//! Where an export goes.
//!
//! Invariant: a file is private to its owner, appears whole or not at all, and replaces no other.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, Path, PathBuf};

use pgwright_runtime::{Code, Error, Result};
use tempfile::TempPath;

use super::format::Format;

/// With its number and extension, a name stays within the 255 bytes that file systems allow.
const MAX_NAME_BYTES: usize = 200;
/// The last number that is tried after a name that is taken.
const MAX_NUMBER: u32 = 10_000;

/// The name and the format of a file that is yet to be written.
#[derive(Clone, Debug)]
pub struct Destination {
    pub(super) format: Format,
    pub(super) folder: PathBuf,
    path: PathBuf,
    /// Whether a name that is taken gets a number.
    may_rename: bool,
}

impl Destination {
    /// The very path that the operator chose. Its extension names the format.
    pub fn at(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let format = Format::named(&extension.to_string_lossy())?;
        let path = path::absolute(path).map_err(Error::invalid)?;
        if path.symlink_metadata().is_ok() {
            return Err(taken(&path));
        }
        let folder = path.parent().map(Path::to_owned).unwrap_or_default();
        Ok(Self { format, folder, path, may_rename: false })
    }

    /// A file directly in the operator's folder, under the name that a caller chose.
    pub(super) fn inside(folder: &Path, name: Option<&str>, format: Format) -> Result<Self> {
        let extension = format!(".{}", format.extension());
        let stem = match name.filter(|name| !name.is_empty()) {
            Some(name) => checked(name.strip_suffix(&extension).unwrap_or(name))?.to_owned(),
            None => jiff::Timestamp::now().strftime("export-%Y%m%d-%H%M%S").to_string(),
        };
        let failed = |cause| unwritable(folder, &cause);
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(failed)?;
        let folder = path::absolute(folder).map_err(failed)?;
        Ok(Self { format, path: folder.join(stem + &extension), folder, may_rename: true })
    }

    /// A hidden file of mode 0600, which is removed when its path is dropped.
    pub(super) fn draft(&self) -> Result<(File, TempPath)> {
        let draft =
            tempfile::Builder::new().prefix(".pgwright-").suffix(".part").tempfile_in(&self.folder);
        Ok(draft.map_err(|cause| unwritable(&self.folder, &cause))?.into_parts())
    }

    /// Gives a finished draft its name.
    pub(super) fn publish(&self, mut draft: TempPath) -> Result<PathBuf> {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let numbered = (2..=MAX_NUMBER)
            .take_while(|_| self.may_rename)
            .map(|number| self.folder.join(format!("{stem}-{number}.{}", self.format.extension())));
        for path in std::iter::once(self.path.clone()).chain(numbered) {
            match draft.persist_noclobber(&path) {
                Ok(()) => return Ok(path),
                Err(kept) if kept.error.kind() == io::ErrorKind::AlreadyExists => draft = kept.path,
                Err(kept) => return Err(unwritable(&self.folder, &kept.error)),
            }
        }
        Err(taken(&self.path))
    }
}

/// A name that cannot leave the folder, hide in it, or pass for an option of a command.
fn checked(name: &str) -> Result<&str> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let is_plain = name.starts_with(is_word)
        && name.chars().all(|character| is_word(character) || "-. ".contains(character));
    if is_plain && name.len() <= MAX_NAME_BYTES {
        return Ok(name);
    }
    Err(Error::invalid("`name` must be a file's name, with no folder").with_hint(format!(
        "Start with a letter or a digit, and use up to {MAX_NAME_BYTES} bytes of those, spaces, `_`, `-` and `.`."
    )))
}

fn taken(path: &Path) -> Error {
    Error::invalid(format!("{} exists, and an export replaces no file", path.display()))
        .with_hint("Choose another name.")
}

pub(super) fn unwritable(folder: &Path, cause: &io::Error) -> Error {
    Error::new(Code::ConfigError, format!("cannot write in {}: {cause}", folder.display()))
}
