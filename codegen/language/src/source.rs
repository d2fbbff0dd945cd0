//! Reads the files that specs and settings are written in.

use std::collections::HashSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::{Diagnostic, Diagnostics, Mistake};

const MAX_FILE_BYTES: u64 = 16 << 20;

/// One file's text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    /// What messages call it, and what its fragments are relative to.
    pub path: PathBuf,
    /// Its contents.
    pub text: String,
}

impl Source {
    /// Reads a UTF-8 file of up to 16 MB, without byte order marks and with `\n` line ends.
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        let mut bytes = Vec::new();
        fs::File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| unreadable(path, &error))?;
        let refuse = |mistake| Diagnostics::from(Diagnostic::in_file(path, mistake));
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let mistake = Mistake::new("too_large", "the file is over 16 MB", "split it");
            return Err(refuse(mistake));
        }
        let encoding = |cause| Mistake::new("not_utf8", cause, "save the file as UTF-8");
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err(refuse(encoding("the file is in UTF-16")));
        }
        let text = String::from_utf8(bytes).map_err(|error| {
            let text = String::from_utf8_lossy(error.as_bytes());
            let start = error.utf8_error().valid_up_to();
            let mistake = encoding("this character is not in UTF-8");
            Diagnostics::from(Diagnostic::in_text(path, &text, 1, start..start + 1, mistake))
        })?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        // Files that were joined with `cat` each bring their own mark.
        let text = text.replace("\n\u{feff}", "\n");
        Ok(Self { path: path.to_owned(), text })
    }

    /// Whether this is a piece of SQL for `{% include %}`, rather than YAML.
    pub fn is_fragment(&self) -> bool {
        has_extension(&self.path, "sql")
    }
}

/// Reads specs from files and folders, in a stable order, with the `.sql` files they include.
///
/// In a folder and those below it, only `.yaml` and `.yml` files count, and hidden files and
/// editors' temporary ones are skipped. A file reached twice is read once.
pub fn read_sources(paths: &[PathBuf]) -> Result<Vec<Source>, Diagnostics> {
    let (sources, mistakes) = read_readable_sources(paths);
    mistakes.or(sources)
}

/// As [`read_sources`], but gives the files that could be read beside the mistakes of the rest.
pub fn read_readable_sources(paths: &[PathBuf]) -> (Vec<Source>, Diagnostics) {
    let mut walk = Walk::default();
    paths.iter().for_each(|path| walk.visit(path));
    (walk.sources, walk.mistakes)
}

#[derive(Default)]
struct Walk {
    seen: HashSet<PathBuf>,
    fragments: HashSet<PathBuf>,
    sources: Vec<Source>,
    mistakes: Diagnostics,
}

impl Walk {
    fn visit(&mut self, path: &Path) {
        // A pipe such as /dev/stdin has no real path; a missing file is reported when it is read.
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if !self.seen.insert(real) {
            return;
        }
        if path.is_dir() {
            self.folder(path);
        } else if has_extension(path, "sql") {
            let mistake = Mistake::new(
                "not_a_spec",
                "this is SQL, not a spec",
                "name a YAML file or a folder",
            );
            self.mistakes.push(Diagnostic::in_file(path, mistake));
        } else {
            self.file(path);
        }
    }

    fn folder(&mut self, folder: &Path) {
        let entries = fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = match entries {
            Ok(entries) => entries,
            Err(error) => return self.mistakes.extend(unreadable(folder, &error)),
        };
        entries.sort();
        for entry in entries.iter().filter(|entry| !is_hidden(entry)) {
            if has_extension(entry, "yaml") || has_extension(entry, "yml") || entry.is_dir() {
                self.visit(entry);
            }
        }
    }

    /// Only the fragments that a file mentions are read, since a folder may also hold large dumps.
    fn file(&mut self, path: &Path) {
        let source = match Source::read(path) {
            Ok(source) => source,
            Err(mistakes) => return self.mistakes.extend(mistakes),
        };
        let mentioned: Vec<_> = source
            .text
            .split("include")
            .skip(1)
            .filter_map(|after| after.trim_start().strip_prefix(['"', '\'', '\\']))
            .filter_map(|quoted| quoted.split(['"', '\'', '\\']).find(|name| !name.is_empty()))
            .map(|name| beside(path, name))
            .collect();
        self.sources.push(source);
        for fragment in mentioned {
            let wanted = has_extension(&fragment, "sql") && fragment.is_file();
            if wanted && self.fragments.insert(fragment.clone()) {
                self.file(&fragment);
            }
        }
    }
}

/// The path that `name` means in `file`, with `..` resolved so that one fragment has one path.
pub(crate) fn beside(file: &Path, name: &str) -> PathBuf {
    let mut path = file.parent().unwrap_or(file).to_owned();
    for part in name.split('/').filter(|part| *part != ".") {
        if part == ".." && path.file_name().is_some() {
            path.pop();
        } else {
            path.push(part);
        }
    }
    path
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(['.', '#', '~']))
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

fn unreadable(path: &Path, error: &std::io::Error) -> Diagnostics {
    let message = format!("this cannot be read: {error}");
    let mistake = Mistake::new("unreadable", message, "check the path and its permissions");
    Diagnostic::in_file(path, mistake).into()
}
