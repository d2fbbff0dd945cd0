//! Reads small settings files, sound and broken.

use schemars::JsonSchema;
use serde::Deserialize;

use super::*;

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    words: Vec<String>,
    servers: Vec<Server>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Server {
    host: String,
    port: Option<u16>,
    secure: Option<bool>,
    access: Option<crate::model::Access>,
}

fn source(text: &str) -> Source {
    Source { path: "a.yaml".into(), text: text.to_owned() }
}

fn mistakes(text: &str) -> Vec<String> {
    let found = read::<Settings>(&source(text), None).unwrap_err();
    found.into_iter().map(|found| format!("{} {}", found.place(), found.mistake.code)).collect()
}

#[test]
fn scalars_are_read_as_the_type_expected() {
    let text = "\u{feff}words: [1.10, no, 007, 0x1F, True, 1e3, null]\r\nservers:\r\n- &a {host: 1, port: '${P}', secure: yes}\r\n- {<<: *a, host: b}";
    let expand = |text: &str| Ok(text.replace("${P}", "5432"));
    let (settings, _) = read::<Settings>(&source(text), Some(&expand)).unwrap();
    assert_eq!(settings.words, ["1.10", "no", "007", "0x1F", "True", "1e3", "null"]);
    let server = |host: &str| Server {
        host: host.into(),
        port: Some(5432),
        secure: Some(true),
        access: None,
    };
    assert_eq!(settings.servers, [server("1"), server("b")]);
}

#[test]
fn each_spelling_of_a_scalar_survives_alone() {
    for word in [
        "7", "-7", "-0", "+7", "0x1F", "-0o7", "0b1", "1.0", "1e3", ".inf", "true", "TRUE",
        "False", "~",
    ] {
        let (settings, _) = read::<Settings>(&source(&format!("words: [{word}]")), None).unwrap();
        assert_eq!(settings.words, [word]);
    }
}

#[test]
fn an_empty_file_is_an_empty_map() {
    for text in ["", "# nothing\n", "---\n", "%YAML 1.2\n---\nwords:\n...\n"] {
        assert_eq!(read::<Settings>(&source(text), None).unwrap().0, Settings::default());
    }
}

#[test]
fn every_mistake_is_placed() {
    let text = "words: a\nservers:\n  - hots: é\n    port: 70000\n  - {access: raed, secure: 2}\nwords: []\n";
    let expected = [
        "a.yaml:1:8 wrong_type",
        "a.yaml:3:5 unknown_key",
        "a.yaml:4:11 out_of_range",
        "a.yaml:5:5 missing_key",
        "a.yaml:5:14 unknown_value",
        "a.yaml:5:28 wrong_type",
        "a.yaml:6:1 duplicate_key",
    ];
    assert_eq!(mistakes(text), expected);
    assert_eq!(mistakes("servers:\n\t- host: a\n"), ["a.yaml:2:1 yaml_syntax"]);
    assert_eq!(mistakes("words: []\n---\nwords: []\n"), ["a.yaml:3:1 extra_document"]);
}

#[test]
fn no_message_repeats_a_value() {
    for value in ["port: s3cret", "access: s3cret", "host: !s3cret", "host: *s3cret", "host:s3cret"]
    {
        let text = format!("servers: [{{ {value} }}]");
        let report = read::<Settings>(&source(&text), None).unwrap_err();
        assert!(report.to_string().contains("s3cret"), "{report}");
        assert!(!report.without_snippets().to_string().contains("s3cret"), "{value}");
    }
}

#[test]
fn expansion_and_nesting_are_bounded() {
    let mut laughs = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n".to_owned();
    for n in 1..12 {
        laughs += &format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    }
    for text in [laughs, "[".repeat(500_000), "a: &a [*a]".to_owned()] {
        assert!(mistakes(&text)[0].ends_with("too_large"));
    }
}

#[test]
fn a_byte_of_a_value_is_found_in_every_style() {
    for (text, place) in [
        ("a: |  # note\n  one\n\n    two X\n", (4, 9)),
        ("a: >-\n  one\n  two X\n", (3, 7)),
        ("a: one\n  two X\n", (2, 7)),
        ("a: &b 'it''s X'", (1, 14)),
        (r#"a: "\"\u00e9\n X""#, (1, 16)),
    ] {
        let source = source(text);
        let document = documents(&source, &mut Diagnostics::default()).remove(0);
        let offset = document.to_json()["a"].as_str().unwrap().find('X').unwrap();
        let found = document.within(&["a"], offset..offset + 1, Mistake::new("x", "", ""));
        assert_eq!(found.position, Some(place), "{text}");
    }
}

#[test]
fn the_mistakes_of_a_long_document_all_have_places() {
    let keys: String = (0..50).map(|n| format!("'key{n}': a\n")).collect();
    let found = mistakes(&format!("words: [{}]\n{keys}", "a".repeat(500_000)));
    let expected: Vec<_> = (2..52).map(|line| format!("a.yaml:{line}:1 unknown_key")).collect();
    assert_eq!(found, expected);
}

#[test]
fn a_bracket_in_quotes_or_a_comment_closes_nothing() {
    for level in ["[\"]\",", "[\"\\\"]\",", "[']',", "['a'']',", "[ # ]\n", "[a ', ']', "] {
        assert!(mistakes(&level.repeat(2_000))[0].ends_with("too_large"), "{level}");
    }
    let row = "- [it's, '', \"\", '{\"a\": [1]}', \"#fff\", { doc: a 'b' }] # [c]\n";
    assert!(read::parse(&row.repeat(5_000)).is_ok());
}

#[test]
fn a_variable_in_brackets_is_told_to_take_quotes() {
    for text in ["words: [${A}]", "servers: [{ host: db-${A} }]"] {
        let report = read::<Settings>(&source(text), None).unwrap_err().to_string();
        assert!(report.contains("`${VAR}` in quotes"), "{report}");
    }
}
