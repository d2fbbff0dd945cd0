//! The front end: YAML to the checked model, with every mistake at its place.
//!
//! Invariant: one mistake is reported once. What was refused is remembered as such, and whatever
//! depends on it is passed over in silence.

mod cases;
mod conditions;
mod declared;
mod examples;
mod expression;
mod jinja;
mod keys;
mod link;
mod message;
mod outcomes;
mod params;
mod placeholders;
mod quoting;
mod render;
mod report;
mod rules;
mod sections;
mod slots;
mod spec;
mod syntax;
mod template;
mod typed;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use schemars::Schema;

use crate::model::{Kind, Spec};
use crate::yaml::{self, Document, Shapes};
use crate::{Diagnostic, Diagnostics, Mistake, Source};
pub use keys::Origin;
pub use link::{Library, Linker, check_use};
pub use params::is_reserved;
use report::Report;
use sections::Written;
use template::Fragments;
pub use template::Soundness;

/// Nobody reads more, and each one costs memory.
const MAX_MISTAKES: usize = 5_000;

static LANGUAGE: LazyLock<Shapes<'static>> = LazyLock::new(|| Shapes::new(language_schema()));

/// Checks specs and lowers them to the model. Does no I/O.
pub fn front_end(sources: &[Source], origin: Origin) -> Result<Vec<Spec>, Diagnostics> {
    let (mut specs, mut linker) = (Vec::new(), Linker::default());
    let mut mistakes = analyse(sources, origin, |found| {
        linker.add(&found.spec, &found.places.document);
        specs.push(found.spec);
    });
    mistakes.extend(linker.check(None));
    mistakes.or(specs)
}

/// Hands every spec to `each`, sound or not, for checks that need a SQL parser or a database, or
/// the other specs, as a [`Linker`] does.
pub fn analyse<'s>(
    sources: &'s [Source],
    origin: Origin,
    mut each: impl FnMut(Analysed<'s>),
) -> Diagnostics {
    let mut mistakes = Diagnostics::default();
    let fragments: Fragments<'s> = sources
        .iter()
        .filter(|source| source.is_fragment())
        .map(|source| (source.path.as_path(), source))
        .collect();
    let mut documents = Vec::new();
    for source in sources.iter().filter(|source| !source.is_fragment()) {
        documents
            .extend(yaml::split(source, &mut mistakes).into_iter().map(|found| (source, found)));
    }
    // Shared parameters are read first, so that any spec can have them.
    documents.sort_by_cached_key(|(_, document)| !is_group(document));
    let (mut taken, mut groups) = (HashMap::new(), Vec::new());
    for (source, document) in documents {
        if mistakes.as_slice().len() >= MAX_MISTAKES {
            let message = format!("the check stopped here, after {MAX_MISTAKES} mistakes");
            let mistake = Mistake::new("too_many_mistakes", message, "are these all specs?");
            mistakes.push(Diagnostic::in_file(&source.path, mistake));
            return mistakes;
        }
        let Some(mut document) = document.parse(&mut mistakes) else { continue };
        if let Some(mistake) = other_layout(&document) {
            mistakes.push(document.at(&[], mistake));
            continue;
        }
        let value = document.conform(&LANGUAGE, None, &mut mistakes);
        if value.as_object().is_none_or(|keys| keys.is_empty()) {
            continue;
        }
        let written = match document.deserialize(value) {
            Ok(written) => written,
            Err(found) => {
                mistakes.extend(found);
                continue;
            }
        };
        let mut report = Report { document: &document, mistakes: &mut mistakes };
        let (spec, sections) = spec::lower(written, origin, &fragments, &groups, &mut report);
        for (key, word) in [("name", Some(&spec.name)), ("uri", spec.uri.as_ref())] {
            let word = word.filter(|word| !word.is_empty() && document.has(&[key]));
            let first = word.and_then(|word| taken.insert((key, word.clone()), &source.path));
            if let (Some(word), Some(first)) = (word, first) {
                let message = format!("the {key} `{word}` is already used in {}", first.display());
                report.at(&[key], "duplicate_name", message, "rename one of the two");
            }
        }
        groups.extend((spec.kind == Kind::Params).then(|| spec.clone()));
        each(Analysed { spec, places: Places { document, sections } });
    }
    mistakes
}

/// Only a document that looks like one is parsed twice to find that out.
fn is_group(document: &Document<'_>) -> bool {
    let parsed = || document.clone().parse(&mut Diagnostics::default());
    let is_params =
        |after: &str| after.trim_start_matches(|c: char| !c.is_alphabetic()).starts_with("params");
    document.text().split("kind").skip(1).any(is_params)
        && parsed().is_some_and(|parsed| parsed.text_at(&["kind"]) == Some("params"))
}

/// A document that holds several tools would otherwise be blamed key by key.
fn other_layout(document: &Document<'_>) -> Option<Mistake> {
    let help = if document.has(&["0"]) {
        "write each spec as a document of its own, with `---` on a line between them"
    } else if !document.has(&["name"]) && (document.has(&["tools"]) || document.has(&["sources"])) {
        "write one spec to a document; `pgwright spec import toolbox` converts a file of MCP Toolbox"
    } else {
        return None;
    };
    Some(Mistake::new("not_a_spec", "this is not a spec", help))
}

/// The JSON Schema of the spec language, for editors.
pub fn language_schema() -> &'static Schema {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
        serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/language.json")))
            .expect("the build wrote this schema")
    });
    &SCHEMA
}

/// A spec, which may have had mistakes, and where its parts are written.
#[derive(Debug)]
pub struct Analysed<'s> {
    /// The model, without whatever was refused.
    pub spec: Spec,
    /// For placing the mistakes that later checks find.
    pub places: Places<'s>,
}

impl Analysed<'_> {
    /// The mistakes of a `render` that reads other columns than those that its query returns.
    pub fn check_render(&self, returned: &[&str]) -> Vec<Diagnostic> {
        let text = self.spec.render.as_deref().unwrap_or_default();
        let found = render::unknown_columns(text, returned, "a column of the query").into_iter();
        found.map(|(at, mistake)| self.places.document.within(&["render"], at, mistake)).collect()
    }
}

/// Where the parts of one spec are written.
#[derive(Debug)]
pub struct Places<'s> {
    /// The YAML that the spec was read from.
    pub document: Document<'s>,
    sections: Vec<Written<'s>>,
}

impl Places<'_> {
    /// How far the SQL of a section can be trusted to be what its author meant.
    pub fn soundness(&self, section: usize) -> Soundness {
        self.sections.get(section).map_or(Soundness::Broken, |written| written.soundness)
    }

    /// Places a mistake at some bytes of a section's template, counted as its nodes count them.
    pub fn in_sql(&self, section: usize, bytes: Range<usize>, mistake: Mistake) -> Diagnostic {
        match self.sections.get(section) {
            Some(written) => written.sql.place(&self.document, bytes, mistake),
            None => self.document.at(&[], mistake),
        }
    }

    /// Places a mistake at a section.
    pub fn at_section(&self, section: usize, mistake: Mistake) -> Diagnostic {
        let steps = self.sections.get(section).into_iter().flat_map(|written| &written.path);
        self.document.at_key(&steps.map(String::as_str).collect::<Vec<_>>(), mistake)
    }

    /// The `file:line:column` of an example.
    pub fn of_example(&self, index: usize) -> String {
        self.document.at(&["examples", &index.to_string()], Mistake::new("", "", "")).place()
    }

    /// Places a mistake at a declared column of a section, or else at its `columns`.
    pub fn at_column(&self, section: usize, column: Option<usize>, mistake: Mistake) -> Diagnostic {
        let written = self.sections.get(section);
        let mut path: Vec<_> = written.iter().flat_map(|w| &w.path).map(String::as_str).collect();
        path.push("columns");
        path.extend(written.zip(column).and_then(|(w, at)| w.columns.get(at)).map(String::as_str));
        self.document.at_key(&path, mistake)
    }
}

/// The one spec of a sound document.
#[cfg(test)]
pub(crate) fn spec_of(yaml: &str) -> Spec {
    let source = Source { path: "t.yaml".into(), text: format!("name: t\ndescription: d\n{yaml}") };
    front_end(&[source], Origin::Compiled).unwrap().remove(0)
}

#[cfg(test)]
mod tests;
