//! Mistakes in a user's files, each with its place, a stable code and a repair.

use std::fmt::{self, Display};
use std::ops::Range;
use std::path::{Path, PathBuf};

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents,
};

/// A longer line would wrap in a terminal, where its marker would point at nothing.
const MAX_SNIPPET_BYTES: usize = 400;

/// What is wrong and how to repair it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    /// Stays the same when the wording changes.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// How to repair it.
    pub help: String,
}

impl Mistake {
    /// A mistake that has no place yet.
    pub fn new(code: &'static str, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { code, message: message.into(), help: help.into() }
    }
}

/// A mistake at its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The file, as it was named.
    pub path: PathBuf,
    /// The line and the column in characters, both from 1. `None` concerns the whole file.
    pub position: Option<(usize, usize)>,
    /// What is wrong there.
    pub mistake: Mistake,
    snippet: Option<Snippet>,
}

impl Diagnostic {
    /// A mistake that concerns a whole file.
    pub fn in_file(path: &Path, mistake: Mistake) -> Self {
        Self { path: path.to_owned(), position: None, mistake, snippet: None }
    }

    /// A mistake at some bytes of `text`, which starts at `first_line` of the file.
    pub(crate) fn in_text(
        path: &Path,
        text: &str,
        first_line: usize,
        bytes: Range<usize>,
        mistake: Mistake,
    ) -> Self {
        let (before, after) = text.split_at(text.floor_char_boundary(bytes.start));
        let left = before.rsplit('\n').next().unwrap_or_default();
        let right = after.lines().next().unwrap_or_default();
        let line = first_line + before.matches('\n').count();
        let snippet = Snippet {
            text: format!("{left}{right} ")
                .replace(|c: char| c.is_ascii_control() && c != '\t', " "),
            line,
            marked: left.len()..left.len() + right.ceil_char_boundary(bytes.len().max(1)).max(1),
        };
        Self {
            path: path.to_owned(),
            position: Some((line, left.chars().count() + 1)),
            mistake,
            snippet: Some(snippet).filter(|snippet| snippet.text.len() <= MAX_SNIPPET_BYTES),
        }
    }

    /// The line that it quotes, and the bytes of that line that are marked.
    pub fn excerpt(&self) -> Option<(&str, Range<usize>)> {
        self.snippet.as_ref().map(|snippet| (snippet.text.as_str(), snippet.marked.clone()))
    }

    /// `file:line:column`, as editors and terminals read it.
    pub fn place(&self) -> String {
        match self.position {
            Some((line, column)) => format!("{}:{line}:{column}", self.path.display()),
            None => self.path.display().to_string(),
        }
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.mistake.message)
    }
}

impl std::error::Error for Diagnostic {}

impl miette::Diagnostic for Diagnostic {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(format!("{}: {}", self.place(), self.mistake.code)))
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(&self.mistake.help))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self.snippet.as_ref()?)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let marked = self.snippet.as_ref()?.marked.clone();
        Some(Box::new(std::iter::once(LabeledSpan::underline(marked))))
    }
}

/// One line of a file, kept so that printing costs the same however large the file is.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Snippet {
    text: String,
    line: usize,
    marked: Range<usize>,
}

impl SourceCode for Snippet {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let whole = (0, self.text.len()).into();
        Ok(Box::new(MietteSpanContents::new(self.text.as_bytes(), whole, self.line - 1, 0, 1)))
    }
}

/// Every mistake of one run. Both `Display` and `Debug` print the report.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// Adds a mistake.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    /// Whether nothing is wrong.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The mistakes, in the order in which they were found.
    pub fn as_slice(&self) -> &[Diagnostic] {
        &self.0
    }

    /// `value` if nothing is wrong, or else the mistakes in the order of their places.
    pub fn or<T>(mut self, value: T) -> Result<T, Self> {
        self.0.sort_by(|a, b| (&a.path, a.position).cmp(&(&b.path, b.position)));
        self.0.dedup();
        if self.is_empty() { Ok(value) } else { Err(self) }
    }

    /// The same mistakes without the lines that they quote, for files that hold passwords.
    #[must_use]
    pub fn without_snippets(mut self) -> Self {
        self.0.iter_mut().for_each(|diagnostic| diagnostic.snippet = None);
        self
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, more: I) {
        self.0.extend(more);
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode_nocolor())
            .with_links(false)
            .with_wrap_lines(false);
        for diagnostic in &self.0 {
            let mut report = String::new();
            handler.render_report(&mut report, diagnostic)?;
            for line in report.lines().map(str::trim_end).filter(|line| !line.is_empty()) {
                writeln!(f, "{line}")?;
            }
            writeln!(f)?;
        }
        write!(f, "{} mistake{}", self.0.len(), if self.0.len() == 1 { "" } else { "s" })
    }
}

impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostics {}
