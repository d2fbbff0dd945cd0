//! Finds a parameter that the SQL has only in another library's spelling, such as `:id`.

use std::ops::Range;

use super::declared::Declared;
use super::report::Report;
use super::sections::Written;
use super::template::Soundness;
use crate::Mistake;
use crate::model::{Node, Spec};

/// What stands before and after a name in the placeholders of drivers and of other servers.
const SPELLINGS: [(&str, &str); 5] = [(":", ""), ("@", ""), ("%(", ")s"), ("${", "}"), ("$", "")];

pub(super) fn check(
    spec: &Spec,
    places: &mut [Written<'_>],
    declared: &mut Declared,
    report: &mut Report<'_, '_>,
) {
    let unused = declared.names().filter(|name| !spec.hook && !declared.is_used(name));
    for name in unused.map(str::to_owned).collect::<Vec<_>>() {
        for (query, written) in spec.queries().zip(places.iter_mut()) {
            let Some((at, spelt)) = find(&query.sql.nodes, &name) else { continue };
            let message = format!("`{spelt}` is not how a spec writes a parameter");
            let mistake =
                Mistake::new("foreign_placeholder", message, format!("write `{{{{ {name} }}}}`"));
            report.mistakes.push(written.sql.place(report.document, at, mistake));
            written.soundness = Soundness::Broken;
            declared.mark_used(&name);
        }
    }
}

fn find(nodes: &[Node], name: &str) -> Option<(Range<usize>, String)> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    nodes.iter().find_map(|node| match node {
        Node::Text { text, offset } => SPELLINGS.iter().find_map(|(before, after)| {
            let spelt = format!("{before}{name}{after}");
            let stands_alone = |start: &usize| {
                !text[..*start].ends_with(':') && !text[start + spelt.len()..].starts_with(is_word)
            };
            let start = offset + text.match_indices(&spelt).map(|(at, _)| at).find(stands_alone)?;
            Some((start..start + spelt.len(), spelt))
        }),
        Node::If { then, otherwise, .. } => find(then, name).or_else(|| find(otherwise, name)),
        Node::For { body, .. } => find(body, name),
        Node::Slot { .. } => None,
    })
}
