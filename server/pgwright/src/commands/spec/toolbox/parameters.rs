//! Converts the declaration of one Toolbox parameter.

use serde_json::{Value, json};

use super::fields::{left_over, list};
use crate::commands::spec::draft::identifier;

const KEYS: [&str; 13] = [
    "name",
    "type",
    "description",
    "default",
    "required",
    "allowedValues",
    "minValue",
    "maxValue",
    "items",
    "authServices",
    "authSources",
    "embeddedBy",
    "escape",
];

/// The parameter's name in a spec, and its declaration there.
pub fn convert(given: &Value, notes: &mut Vec<String>) -> Result<(String, Value), String> {
    let original = given["name"].as_str().ok_or("a parameter has no `name`")?;
    let name = identifier(original);
    let mut note = |text: String| notes.push(format!("parameter `{original}`: {text}"));
    let mut param = rules(given, &mut note)?;
    let services = [list(&given["authServices"]), list(&given["authSources"])].concat();
    if let Some(claim) = services.first().map(|service| &service["field"]) {
        note(format!("comes from the token's claim {claim}, so the server needs JWT settings"));
        param["from_claim"] = claim.clone();
    } else if given["default"].is_null() {
        // `default: null` is a default too.
        let is_required = given["required"].as_bool().unwrap_or(given.get("default").is_none());
        param["optional"] = json!((!is_required).then_some(true));
    } else if given["default"] == "" && param["type"] != "string" {
        param["optional"] = true.into();
    } else {
        param["default"] = given["default"].clone();
    }
    if name != original {
        note(format!("is now called `{name}`"));
        let is_free = !pgwright_language::is_reserved(original) && services.is_empty();
        param["aliases"] = json!((is_free && !original.contains(' ')).then_some([original]));
    }
    param["doc"] = json!(given["description"].as_str().map(str::trim));
    Ok((name, param))
}

fn rules(given: &Value, note: &mut dyn FnMut(String)) -> Result<Value, String> {
    left_over(given, &KEYS).for_each(|key| note(format!("`{key}` is not carried over")));
    let ty = match given["type"].as_str().unwrap_or("string") {
        "string" if given["embeddedBy"].is_string() => {
            note(
                "is embedded by pgwright's own model, which must be the one that made the column"
                    .into(),
            );
            "embedding"
        }
        same @ ("string" | "integer" | "boolean") => same,
        "float" | "number" => "number",
        "array" => "list",
        "map" => "object",
        other => return Err(format!("the parameter type `{other}` is unknown")),
    };
    let mut param = json!({ "type": ty, "min": given["minValue"], "max": given["maxValue"] });
    if ty == "list" {
        param["items"] = rules(&given["items"], note)?;
    }
    let allowed = list(&given["allowedValues"]);
    let words: Vec<_> = allowed.iter().filter_map(Value::as_str).collect();
    // Toolbox reads each allowed value as a regular expression, which few authors mean.
    let is_pattern = |word: &&str| word.contains(['^', '$', '*', '+', '?', '[', '|', '\\', '{']);
    if allowed.is_empty() {
    } else if ty != "string" || words.len() < allowed.len() {
        note("`allowedValues` is not carried over".into());
    } else if words.iter().any(is_pattern) {
        param["pattern"] = words.join("|").into();
    } else {
        param["type"] = "enum".into();
        param["values"] = words.into();
    }
    Ok(param)
}
