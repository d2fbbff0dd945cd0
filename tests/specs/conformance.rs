//! Every tool's schemas are valid, suit every client, and agree with its validator and its types.

use pgwright_language::arguments;
use pgwright_language::model::{Arguments, Param, Rules, Spec, Type};
use serde::Deserialize;

use super::built_in_specs;
use crate::support::*;

const KEYWORDS: [&str; 15] = [
    "type",
    "properties",
    "required",
    "items",
    "enum",
    "format",
    "default",
    "description",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "pattern",
];

const EVERY_TYPE: &str = "
name: every_type
description: d
params:
  limit: {type: integer, min: 0, default: 5}
  threshold: {type: number, max: 0.5}
  tags: {type: list, items: {type: string, pattern: '^a'}, optional: true, max_length: 2}
  sort: {type: enum, values: [a, b], aliases: order}
  rest: {type: list, items: {type: object, fields: {d: date, t: timestamp, u: uuid, j: json, s: scalar, o: object}}}
sql: SELECT {{ limit }}, {{ threshold }}, {{ sort }}, {{ rest }} {% if tags %}, {{ tags }}{% endif %}
";

#[track_caller]
fn assert_suits_clients(schema: &Value, name: &str) {
    let plain = ["object", "array", "string", "integer", "number", "boolean"];
    assert!(plain.iter().any(|ty| schema["type"] == *ty), "{name}: {schema}");
    assert!(
        schema.as_object().unwrap().keys().all(|key| KEYWORDS.contains(&key.as_str())),
        "{name}: {schema}"
    );
    assert!(
        [json!(null), json!("date"), json!("uuid")].contains(&schema["format"]),
        "{name}: {schema}"
    );
    if schema["type"] == "array" {
        assert_suits_clients(&schema["items"], name);
    }
    if let Some(properties) = schema["properties"].as_object() {
        properties.values().for_each(|property| assert_suits_clients(property, name));
    }
}

#[test]
fn every_schema_is_valid_and_suits_every_client() {
    let options = ["--toolset", "all", "--allow-writes", "--structured", "--tools", "t.yaml"];
    let tools = Database::shared_demo().pgwright(&options).file("t.yaml", EVERY_TYPE).mcp().tools();
    for tool in &tools {
        let name = tool["name"].as_str().unwrap();
        for schema in [&tool["inputSchema"], &tool["outputSchema"]] {
            jsonschema::draft202012::meta::validate(schema).unwrap();
            assert!(schema["type"] == "object" && schema["properties"].is_object(), "{name}");
        }
        assert_suits_clients(&tool["inputSchema"], name);
    }
    let own = &tools.iter().find(|tool| tool["name"] == "every_type").unwrap()["inputSchema"];
    assert_eq!(own["required"], json!(["threshold", "rest"]));
    assert_eq!(own["properties"]["limit"], json!({"type": "integer", "minimum": 0, "default": 5}));
    assert_eq!(own["properties"]["threshold"], json!({"type": "number", "maximum": 0.5}));
    let tags =
        json!({"type": "array", "items": {"type": "string", "pattern": "^a"}, "maxItems": 2});
    assert_eq!(own["properties"]["tags"], tags);
}

/// Arguments of the right types, now and then just outside a rule.
fn draw_arguments(params: &[Param], rng: &mut fastrand::Rng) -> Arguments {
    let mut given = Arguments::new();
    for param in params {
        // A flat schema cannot demand one of several names, so such a parameter is always given.
        let odds = if param.is_required() { u8::from(param.aliases.is_empty()) } else { 5 };
        if rng.u8(..10) >= odds {
            let name =
                rng.choice(param.aliases.iter().chain([&param.name]).collect::<Vec<_>>()).unwrap();
            given.insert(name.clone(), draw(&param.rules, rng));
        }
    }
    given
}

fn draw(rules: &Rules, rng: &mut fastrand::Rng) -> Value {
    let step = rng.choice([-1, 0, 0, 0, 0, 1]).unwrap();
    let edge = |bounds: [Option<i64>; 2], rng: &mut fastrand::Rng| {
        rng.choice(bounds).flatten().unwrap_or(2) + step
    };
    let length =
        edge([rules.min_length, rules.max_length].map(|n| Some(n? as i64)), rng).max(0) as usize;
    let number = edge([&rules.min, &rules.max].map(|n| Some(n.as_ref()?.as_f64()? as i64)), rng);
    match &rules.ty {
        Type::Integer => json!(number),
        Type::Number => json!(number as f64 + rng.choice([0.0, 0.25]).unwrap()),
        Type::Boolean => json!(rng.bool()),
        Type::Date | Type::Timestamp => json!("2024-02-29"),
        Type::Uuid => json!("00000000-0000-4000-8000-0000000000ab"),
        Type::Enum { values } if step < 1 => json!(rng.choice(values)),
        Type::List { items } if length > 50 => vec![draw(items, rng); length].into(),
        Type::List { items } => (0..length).map(|_| draw(items, rng)).collect(),
        Type::Object { fields } => draw_arguments(fields, rng).into(),
        Type::String => json!(rng.choice(["a", "é"]).unwrap().repeat(length)),
        _ => json!("a".repeat(length.max(1))),
    }
}

/// Gives how many of the inputs were accepted.
fn compare(spec: &Spec, schema: &Value, is_typed: fn(&Arguments) -> bool) -> usize {
    let validator = jsonschema::validator_for(schema).unwrap();
    let mut rng = fastrand::Rng::with_seed(5);
    let accepts = |_: &u8| {
        let given = draw_arguments(&spec.params, &mut rng);
        let checked = arguments::check(spec, given.clone());
        assert_eq!(
            validator.is_valid(&given.clone().into()),
            checked.is_ok(),
            "{}: {given:?}: {checked:?}",
            spec.name
        );
        checked.is_ok_and(|checked| {
            assert!(is_typed(&checked), "{}: {checked:?}", spec.name);
            true
        })
    };
    (0..80).filter(accepts).count()
}

#[test]
fn schema_validator_and_types_accept_and_refuse_the_same_inputs() {
    let mut tools = 0;
    macro_rules! agree {
        ($module:ident) => {{
            use pgwright_generated::$module::{Args, INPUT_SCHEMA, SPEC};
            let accepted = compare(&SPEC, &INPUT_SCHEMA.parse().unwrap(), |given| {
                Args::deserialize(given).is_ok()
            });
            assert!(accepted > 0, "{}", SPEC.name);
            assert!(built_in_specs().contains(&SPEC), "{} differs from its source", SPEC.name);
            tools += 1;
        }};
    }
    pgwright_generated::each_tool!(agree);
    assert!(tools > 0);
    let source = pgwright_language::Source { path: "t.yaml".into(), text: EVERY_TYPE.to_owned() };
    let spec = &pgwright_runtime::specs::check(&[source]).unwrap()[0];
    assert!((1..80).contains(&compare(
        spec,
        &pgwright_language::schema::input(spec).into(),
        |_| true
    )));
}

#[test]
fn the_schema_of_the_language_accepts_what_the_front_end_does() {
    let schema = pgwright(&["spec", "schema"]).run().json();
    let validator = jsonschema::validator_for(&schema).unwrap();
    let sources = pgwright_language::read_sources(&[repository("spec")]).unwrap();
    for source in sources.iter().filter(|source| !source.is_fragment()) {
        for document in pgwright_language::yaml::documents(source, &mut Default::default()) {
            let document = document.to_json();
            assert!(validator.is_valid(&document), "{}", document["name"]);
        }
    }
    assert!(
        !validator
            .is_valid(&json!({"name": "a", "description": "b", "params": {"p": {"type": "int"}}}))
    );
}
