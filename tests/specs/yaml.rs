//! The YAML parser, against libyaml, which most people's editors and tools follow.

use pgwright_language::{Diagnostics, Source, read_sources, yaml};

use crate::support::*;

fn ours(text: &str) -> Option<Value> {
    let (source, mut mistakes) =
        (Source { path: "t.yaml".into(), text: text.to_owned() }, Diagnostics::default());
    let read = yaml::documents(&source, &mut mistakes).first().map(yaml::Document::to_json);
    read.filter(|_| mistakes.is_empty())
}

fn libyamls(text: &str) -> Option<Value> {
    serde_json::to_value(yaml_serde::from_str::<yaml_serde::Value>(text).ok()?).ok()
}

#[test]
fn what_libyaml_lets_pass_is_read_the_same() {
    for text in [
        "a: [\n  1,\n2\n]\nb: {\nc: d\n}",
        "a: \"one\ntwo\"\nb: 'three\nfour'",
        "a: |\n  no line break",
        "a: >-\r\n  one\r\n  two\r\nb: c\r\n",
        "a: [007, +7, -7, 0x1F, -0o7, 0b1, 1_000, 1.5, .5, 1e400, 2024-03-09, 1:30, True, no, ~]",
        "a: [!!str 1, !!int '2', !!float 1.5, !!bool 'true', !!null '~']",
        "a: &x {b: [1]}\nc: *x\nd:\ne: &y\nf: *y",
        "a: 'b'#c\nd: [e]#é\nf: |#g\n  h",
        "a:\tb\nc: [d,\te]",
    ] {
        assert_eq!(ours(text), Some(libyamls(text).unwrap()), "{text}");
    }
}

#[test]
fn a_slip_in_a_spec_is_never_read_in_another_way() {
    let sources = read_sources(&[repository("spec")]).unwrap();
    let short = |source: &&Source| !source.is_fragment() && source.text.len() < 1_500;
    let specs: Vec<_> = sources.iter().filter(short).map(|source| &source.text).collect();
    let slips: Vec<_> = "  \n\n\t:-,[]{}'\"#|>é".chars().collect();
    let (mut random, mut compared) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..2_000 {
        let mut chars: Vec<_> = random.choice(&specs).unwrap().chars().collect();
        let at = random.usize(..chars.len());
        chars.splice(at..at + random.usize(..2), random.choice(&slips).copied());
        let text = String::from_iter(chars);
        if let (Some(ours), Some(theirs)) = (ours(&text), libyamls(&text)) {
            assert_eq!(ours, theirs, "{text}");
            compared += 1;
        }
    }
    assert!(compared > 1_000, "{compared}");
}
