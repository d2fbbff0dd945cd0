//! The JSON Schemas that a tool advertises.
//!
//! Invariant: an input schema is flat, and keeps to the keywords that every client accepts.
//! Google's SDK refuses `additionalProperties`, and Gemini a `type` that is a list.

use serde_json::{Map, Value, json};

use crate::model::{Column, Param, Rules, Show, Spec, Type};

/// The schema of a tool's arguments.
pub fn input(spec: &Spec) -> Map<String, Value> {
    let mut common = Map::new();
    if spec.takes_connection() {
        common.insert("connection".into(), json!({ "type": "string" }));
    }
    let formats = json!({ "type": "string", "enum": ["markdown", "json"] });
    common.insert("response_format".into(), formats);
    object(&spec.params, common)
}

/// The schema of a tool's result in the `json` format. Tools may add keys of their own.
pub fn output(spec: &Spec) -> Map<String, Value> {
    let tables: Vec<_> = spec
        .sections
        .iter()
        .filter(|section| matches!(section.show, Show::Table | Show::TableIfAny))
        .collect();
    let mut properties = table(match tables.as_slice() {
        [only] if !spec.hook => &only.columns,
        _ => &[],
    });
    if spec.hook
        || !spec.cases.is_empty()
        || tables.len() > 1
        || tables.iter().any(|section| section.title.is_some())
    {
        let mut group = table(&[]);
        group.insert("title".into(), json!({ "type": "string" }));
        let group = json!({ "type": "object", "properties": group });
        properties.insert("groups".into(), json!({ "type": "array", "items": group }));
    }
    Map::from_iter([("type".into(), "object".into()), ("properties".into(), properties.into())])
}

fn table(columns: &[Column]) -> Map<String, Value> {
    let names = json!({ "type": "array", "items": { "type": "string" } });
    let mut row = json!({ "type": "array" });
    if !columns.is_empty() {
        // A cell's JSON type follows its value (a large bigint is a string), so any is allowed. They
        // are spelt out, since some clients refuse a schema that names none.
        let any = ["string", "number", "boolean", "array", "object", "null"];
        let any = any.map(|name| json!({ "type": name }));
        let cells = columns.iter().map(|column| {
            let doc = column.doc.as_ref().map(|doc| format!(". {doc}")).unwrap_or_default();
            let description = format!("{}{doc}", column.sql_type);
            json!({ "title": column.name, "description": description, "anyOf": any })
        });
        row["prefixItems"] = cells.collect();
    }
    Map::from_iter([
        ("columns".into(), names.clone()),
        ("types".into(), names),
        ("rows".into(), json!({ "type": "array", "items": row })),
        ("row_count".into(), json!({ "type": "integer" })),
        ("truncated".into(), json!({ "type": "boolean" })),
    ])
}

fn object(params: &[Param], common: Map<String, Value>) -> Map<String, Value> {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for param in params.iter().filter(|param| param.is_open()) {
        let bare = rules(&param.rules);
        let mut schema = bare.clone();
        schema.extend(param.default.clone().map(|default| ("default".into(), default)));
        schema.extend(describe(param).map(|doc| ("description".into(), doc.into())));
        properties.insert(param.name.clone(), schema.into());
        for alias in &param.aliases {
            let mut schema = bare.clone();
            schema.insert("description".into(), format!("Alias of {}.", param.name).into());
            properties.insert(alias.clone(), schema.into());
        }
        // A flat schema cannot say "one of these names", so the validator alone enforces it.
        if param.is_required() && param.aliases.is_empty() {
            required.push(param.name.as_str());
        }
    }
    properties.extend(common);
    let mut schema = Map::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), properties.into());
    schema.extend((!required.is_empty()).then(|| ("required".into(), required.into())));
    schema
}

/// The parameter's own words, and what the keywords cannot say.
fn describe(param: &Param) -> Option<String> {
    let notes = [
        (param.is_required() && !param.aliases.is_empty()).then_some("Required."),
        param.doc.as_deref(),
        // `format: date-time` would demand an offset, which a `timestamp` column has no use for.
        (*param.rules.item_type() == Type::Timestamp).then_some("ISO 8601."),
    ];
    Some(notes.into_iter().flatten().collect::<Vec<_>>().join(" ")).filter(|doc| !doc.is_empty())
}

fn rules(rules: &Rules) -> Map<String, Value> {
    let (ty, detail) = match &rules.ty {
        Type::Object { fields } if !fields.is_empty() => return object(fields, Map::new()),
        Type::Object { .. } | Type::Integer | Type::Number | Type::Boolean => {
            (json!(rules.ty.name()), None)
        }
        Type::Date | Type::Uuid => (json!("string"), Some(("format", json!(rules.ty.name())))),
        Type::Enum { values } => (json!("string"), Some(("enum", json!(values)))),
        // A string in such a list is meant as a string, so it cannot stand for the rest.
        Type::List { items } if items.ty == Type::Json => {
            (json!("array"), Some(("items", json!({ "type": "object" }))))
        }
        Type::List { items } => (json!("array"), Some(("items", self::rules(items).into()))),
        // Some clients skip a tool that has a property without a type, and a `scalar` or `json`
        // can be given as its text.
        _ => (json!("string"), None),
    };
    let is_list = rules.is_list();
    let (fewest, most) =
        if is_list { ("minItems", "maxItems") } else { ("minLength", "maxLength") };
    let keywords = [
        Some(("type", ty)),
        detail,
        rules.min.clone().map(|min| ("minimum", min.into())),
        rules.max.clone().map(|max| ("maximum", max.into())),
        rules.min_length.map(|length| (fewest, length.into())),
        rules.max_length.map(|length| (most, length.into())),
        rules.pattern.clone().map(|pattern| ("pattern", pattern.into())),
    ];
    keywords.into_iter().flatten().map(|(key, value)| (key.to_owned(), value)).collect()
}
