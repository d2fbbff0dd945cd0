//! The config file, from the outside.

use pgwright_runtime::config::file_schema;

use super::home_with;
use crate::support::*;

const MANUAL: &str = include_str!("../../docs/configuration.md");

#[test]
fn the_published_schema_is_fresh() {
    let schema = format!("{:#}\n", file_schema());
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/config.schema.json");
    expect_test::expect_file![path].assert_eq(&schema);
}

#[test]
fn the_manual_names_every_key_and_its_example_is_valid() {
    let schema = file_schema();
    let sections = ["DefaultsSection", "ConnectionSection"].map(|name| &schema["$defs"][name]);
    for section in sections.into_iter().chain([&schema]) {
        for key in section["properties"].as_object().unwrap().keys() {
            assert_contains(MANUAL, &format!("`{key}"));
        }
    }
    let example = MANUAL.split("```yaml").nth(1).unwrap().split("```").next().unwrap();
    let validator = jsonschema::validator_for(&schema).unwrap();
    assert!(validator.is_valid(&yaml_serde::from_str(example).unwrap()));
    assert!(!validator.is_valid(&json!({"connections": [{"name": "a", "hots": "h"}]})));
    let run = pgwright(&["grants", "shop", "--config", "c.yaml"]).file("c.yaml", example);
    assert_contains(run.env("SHOP_PASSWORD", "x").run().success(), "'billing'");
}

#[test]
fn a_mistake_stops_the_server_with_its_line_and_the_nearest_key() {
    let home = home_with("postgresql://u:s3cret@db.test/d", "  alowed_schemas: [a]\nlog_sql: all");
    let output = home.pgwright(&["serve"]).run();
    assert_eq!(output.stdout, "");
    let text = output.exits(2);
    for part in ["config.yaml:4:3", "did you mean `allowed_schemas`?", "config.yaml:5:10"] {
        assert_contains(&text, part);
    }
    assert_lacks(text, "s3cret");
}

#[test]
fn a_dotenv_that_is_a_pipe_is_not_waited_for() {
    let home = Home::new();
    assert!(
        std::process::Command::new("mkfifo").arg(home.path(".env")).status().unwrap().success()
    );
    assert_contains(home.pgwright(&["check"]).run().exits(2), ".env is ignored: it is a pipe");
}
