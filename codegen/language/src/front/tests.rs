//! The ways to write one thing, the choice of branches, and input that is merely damaged.
//! The mistakes themselves are pinned by the fixtures of the integration tests.

use std::collections::BTreeSet;

use super::*;
use crate::branches;
use crate::model::Piece;

#[test]
fn short_and_long_forms_give_the_same_spec() {
    let short = "
requires: vector
aliases: {limit: top}
params: {schema: schema, table: table, limit: integer, tags: {type: list, items: enum, values: [a], max: 3}}
sections: {One: 'SELECT {{ tags }} FROM {{ table }} LIMIT {{ limit }}', Two: {sql: SELECT 1, columns: {a: int}}}";
    let long = "
requires: [vector]
params:
  - {name: schema, type: schema}
  - {name: table, type: table, of: schema}
  - {name: limit, type: integer, aliases: [top]}
  - {name: tags, type: list, items: {type: enum, values: [a]}, max_length: 3}
sections:
  - {title: One, sql: 'SELECT {{ tags }} FROM {{ table }} LIMIT {{ limit }}'}
  - {title: Two, sql: SELECT 1, columns: [{name: a, type: int}]}";
    assert_eq!(spec_of(short), spec_of(long));
    assert_eq!(spec_of(&short.replace('\n', "\r\n")), spec_of(long));
}

/// The words of each branch that is tried.
fn tried(spec: &Spec, limit: usize) -> Vec<BTreeSet<String>> {
    let template = &spec.sections[0].sql;
    let words = |piece| match piece {
        Piece::Text { text, .. } => text.split_whitespace().map(str::to_owned).collect(),
        Piece::Slot { .. } => Vec::new(),
    };
    let all = branches(spec, template, None, limit);
    all.iter().map(|branch| template.expand(branch).into_iter().flat_map(words).collect()).collect()
}

#[test]
fn a_few_branches_reach_whatever_all_of_them_do() {
    fn test(rng: &mut fastrand::Rng, depth: u8) -> String {
        let leaves = [
            "a",
            "b",
            "c",
            "e == 'x'",
            "e != 'y'",
            "e",
            "server.version < 150000",
            "has_extension('z')",
        ];
        match rng.u8(..if depth == 0 { 1 } else { 5 }) {
            0 | 1 => rng.choice(leaves).unwrap().to_owned(),
            2 => format!("not ({})", test(rng, depth - 1)),
            n => format!(
                "({} {} {})",
                test(rng, depth - 1),
                if n == 3 { "and" } else { "or" },
                test(rng, depth - 1)
            ),
        }
    }
    fn block(rng: &mut fastrand::Rng, depth: u8) -> String {
        let word = format!(" w{} ", rng.u32(..));
        if depth == 0 {
            return word;
        }
        let (test, then, otherwise) = (test(rng, 2), block(rng, depth - 1), block(rng, depth - 1));
        format!("{word}{{% if {test} %}}{then}{{% else %}}{otherwise}{{% endif %}}")
    }
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..150 {
        let spec = spec_of(&format!(
            "hook: true\nparams: {{a: boolean, b: {{type: boolean, optional: true}}, c: {{type: date, optional: true}}, e: {{type: enum, values: [x, y, z], optional: true}}}}\nsql: |\n {}",
            block(&mut rng, 4)
        ));
        let reached = |limit| tried(&spec, limit).into_iter().flatten().collect::<BTreeSet<_>>();
        assert_eq!(reached(0), reached(usize::MAX));
    }
}

#[test]
fn branches_grow_with_the_conditions_and_try_every_pair() {
    let params: String = (0..100).map(|n| format!("  p{n}: boolean\n")).collect();
    let sql: String = (0..100).map(|n| format!("{{% if p{n} %}} w{n} {{% endif %}}")).collect();
    let all = tried(&spec_of(&format!("params:\n{params}sql: '{sql}'")), 256);
    assert_eq!(all.len(), 202);
    let ways: BTreeSet<_> = all.iter().map(|w| (w.contains("w3"), w.contains("w70"))).collect();
    assert_eq!(ways.len(), 4);
}

#[test]
fn a_damaged_spec_is_refused_at_a_place_in_its_file() {
    let sound = "name: t\ndescription: é\nparams:\n  a: { type: enum, values: [x, y], default: x }\n  b: { type: list, items: { type: integer, min: 1 }, optional: true }\nsql: |\n  SELECT 'é' {% if a == \"x\" %}, {{ a }}{% endif %} {% for n in b %}, {{ n }}{% endfor %}\nrender: \"{{ rows | length }} {{ args.a }}\"\nexamples:\n  - { args: { a: y }, rows: [[é]] }\n";
    let parts = [
        "{{", "}}", "{%", "'", "\"", "\n", "\t", "\r", ": ", "---\n", "&a ", "*a", "é", "[", "\0",
        "|", "\\",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..1_500 {
        let mut text = sound.to_owned();
        for _ in 0..rng.u8(1..4) {
            let start = text.floor_char_boundary(rng.usize(..text.len()));
            let end = text.floor_char_boundary(start + rng.usize(..4));
            text.replace_range(start..end, rng.choice(parts).unwrap());
        }
        let source = Source { path: "t.yaml".into(), text: text.clone() };
        let Err(found) = front_end(&[source], Origin::Loaded) else { continue };
        refused += 1;
        assert!(found.to_string().contains("help: "), "{text}");
        for mistake in found {
            let (line, column) = mistake.position.unwrap();
            let line = text.split('\n').nth(line - 1).unwrap();
            assert!(column <= line.chars().count() + 1, "{text}");
        }
    }
    assert!(refused > 1_000);
}

#[test]
fn what_would_exhaust_the_stack_or_the_checks_is_refused() {
    let values: Vec<_> = (0..1_001).map(|n| format!("v{n}")).collect();
    let columns: Vec<_> = (0..2_001).map(|n| format!("c{n}: text")).collect();
    for (keys, code) in [
        (format!("sql: a {{% if p %}}{}{{% endif %}}", "{% elif p %}".repeat(9_000)), "too_large"),
        (format!("sql: a {{% if {}p %}}{{% endif %}}", "not ".repeat(30_000)), "too_large"),
        (format!("sql: a {}", "{% if p %}{% endif %}".repeat(1_001)), "too_large"),
        (format!("sql: a {}{}", "{% if p %}".repeat(170), "{% endif %}".repeat(170)), "too_large"),
        (format!("sql: a {{{{ p }}}}\ncolumns: {{{}}}", columns.join(", ")), "too_large"),
        (format!("sql: a\nrender: a {{{{ rows{} }}}}", ".a".repeat(40_000)), "too_large"),
        (
            format!("  e: {{type: enum, values: {values:?}}}\nsql: a {{{{ p }}}} {{{{ e }}}}"),
            "out_of_range",
        ),
    ] {
        let text = format!("name: t\ndescription: d\nparams:\n  p: boolean\n{keys}");
        let found =
            front_end(&[Source { path: "t.yaml".into(), text }], Origin::Loaded).unwrap_err();
        assert_eq!(found.into_iter().map(|found| found.mistake.code).collect::<Vec<_>>(), [code]);
    }
    spec_of(&format!(
        "params: {{p: boolean}}\nsql: a {{% if p %}}{}{{% endif %}}",
        "{% elif p %}".repeat(100)
    ));
}

#[test]
fn a_flood_of_documents_or_mistakes_is_cut_short() {
    let codes = |text: String| {
        let found = front_end(&[Source { path: "t.yaml".into(), text }], Origin::Loaded);
        found.unwrap_err().into_iter().map(|found| found.mistake.code).collect::<Vec<_>>()
    };
    assert_eq!(codes("---\n".repeat(10_001)), ["too_large"]);
    let codes = codes("--- [a]\n".repeat(10_000));
    assert_eq!((codes.len(), codes[0]), (5_001, "too_many_mistakes"));
}

#[test]
fn a_default_or_an_argument_is_read_as_its_parameter_is_typed() {
    for text in ["+4930123", "0x1F", "1e3", ".5", "1.10", "007", "True", "no"] {
        let spec = spec_of(&format!(
            "hook: true\nparams:\n  a: {{ type: string, default: {text}, aliases: other }}
  l: {{ type: list, items: {{ type: object, fields: {{ f: string }} }} }}
examples: [{{ args: {{ other: {text}, l: [{{ f: {text} }}] }} }}]"
        ));
        assert_eq!(spec.params[0].default, Some(text.into()));
        let args = serde_json::Value::from(spec.examples[0].args.clone());
        assert_eq!(args, serde_json::json!({ "other": text, "l": [{ "f": text }] }));
    }
    for (text, flag) in [("no", false), ("Off", false), ("yes", true)] {
        let spec =
            spec_of(&format!("hook: true\nparams: {{ b: {{ type: boolean, default: {text} }} }}"));
        assert_eq!(spec.params[0].default, Some(flag.into()));
    }
}

#[test]
fn a_pasted_character_is_named_unless_it_is_quoted() {
    for sql in ["SELECT\u{a0}1", "SELECT ‘a’", "SELECT “a”"] {
        let text = format!("name: t\ndescription: d\nsql: {sql}");
        let found = front_end(&[Source { path: "t.yaml".into(), text }], Origin::Loaded);
        assert_eq!(found.unwrap_err().as_slice()[0].mistake.code, "pasted_character", "{sql}");
    }
    spec_of("sql: SELECT '‘a\u{a0}’' AS l’été -- “b”");
}
