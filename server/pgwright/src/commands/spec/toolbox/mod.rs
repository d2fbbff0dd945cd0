//! Converts the PostgreSQL tools of an MCP Toolbox `tools.yaml`, and names what it cannot.
//!
//! Invariant: every spec written passes `spec check --toolset none`, and nothing of a source but
//! its name is written, since sources hold passwords.

mod fields;
mod parameters;
mod statement;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::bail;
use pgwright_language::model::MAX_NAME_CHARS;
use pgwright_language::{Diagnostics, Source, yaml};
use pgwright_runtime::specs;
use serde_json::{Map, Value, json};

use self::fields::{left_over, list};
use super::draft;

/// The keys of a tool that are carried over, or that a note of their own explains.
const TOOL_KEYS: [&str; 10] = [
    "kind",
    "type",
    "name",
    "source",
    "description",
    "statement",
    "parameters",
    "templateParameters",
    "authRequired",
    "annotations",
];

/// The specs as YAML, and every note in them.
pub struct Imported {
    pub yaml: String,
    pub count: usize,
    pub notes: Vec<String>,
}

/// One source, tool, toolset or prompt, from either layout of the file.
struct Entry {
    kind: String,
    name: String,
    body: Value,
}

impl Entry {
    /// The old layout calls it `kind`, which the new one uses for "tool".
    fn ty(&self) -> &str {
        self.body["type"].as_str().or(self.body["kind"].as_str()).unwrap_or_default()
    }
}

pub fn import(path: &Path) -> anyhow::Result<Imported> {
    let entries = read(path).map_err(Diagnostics::without_snippets)?;
    if entries.iter().all(|entry| entry.kind != "tool" && entry.kind != "prompt") {
        bail!("{} holds no tools; give the `tools.yaml` of an MCP Toolbox server", path.display());
    }
    let sql_tools = entries.iter().filter(|entry| entry.ty() == "postgres-sql");
    let sources: BTreeSet<_> = sql_tools.filter_map(|tool| tool.body["source"].as_str()).collect();
    let (mut documents, mut general, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    let (mut names, built_ins) = (HashSet::new(), pgwright_tools::built_ins());
    for entry in &entries {
        let mut own = Vec::new();
        let name = spec_name(&entry.name);
        if name != entry.name {
            own.push(format!("is now called `{name}`"));
        }
        if built_ins.iter().any(|built_in| built_in.name == name && built_in.is_in("default")) {
            own.push("has the name of a built-in; rename it, or pass `--toolset none` to `spec check` and to the server".into());
        }
        // A new name never displaces one that was written so.
        let is_anothers = name != entry.name
            && entries.iter().any(|other| other.kind == entry.kind && other.name == name);
        let converted = match (entry.kind.as_str(), entry.ty()) {
            ("toolset", _) => continue,
            ("tool" | "prompt", _) if is_anothers || !names.insert(name.clone()) => {
                Err(format!("the name `{name}` is taken"))
            }
            ("tool", "postgres-sql") => tool(entry, &entries, sources.len() > 1, &mut own),
            ("prompt", _) => prompt(entry, &mut own),
            ("tool", "postgres-execute-sql") => {
                Err("use the built-in `run_query`, and `execute` with --allow-writes".into())
            }
            ("tool", ty) if ty.starts_with("postgres-") => {
                Err(format!("`{ty}` is built into Toolbox; see `pgwright tools --toolset all`"))
            }
            ("tool", ty) => Err(format!("`{ty}` is not a PostgreSQL tool")),
            ("source", _) => Err("give pgwright a URL, or a connection in its config".into()),
            _ => Err("pgwright has such settings in its config, not in specs".into()),
        };
        let named = |note: String| format!("{} `{}`: {note}", entry.kind, entry.name);
        match converted.and_then(checked) {
            Ok(spec) => {
                let own: Vec<_> = own.into_iter().map(named).collect();
                documents.push(draft::write(&spec, &own));
                notes.extend(own);
            }
            Err(reason) => general.push(named(format!("not carried over: {reason}"))),
        }
    }
    let gap = if general.is_empty() { "" } else { "\n" };
    let yaml = draft::comments(&general) + gap + &documents.join("---\n");
    Ok(Imported { yaml, count: documents.len(), notes: [general, notes].concat() })
}

fn read(path: &Path) -> Result<Vec<Entry>, Diagnostics> {
    let source = Source::read(path)?;
    let mut mistakes = Diagnostics::default();
    let mut entries = Vec::new();
    let mut add = |kind: &str, name: &str, body: &Value| {
        let kind = kind.strip_suffix('s').unwrap_or(kind).to_owned();
        entries.push(Entry { kind, name: name.to_owned(), body: body.clone() });
    };
    for document in yaml::documents(&source, &mut mistakes) {
        let document = document.to_json();
        if let (Some(kind), Some(name)) = (document["kind"].as_str(), document["name"].as_str()) {
            add(kind, name, &document);
            continue;
        }
        for (kind, named) in document.as_object().into_iter().flatten() {
            named.as_object().into_iter().flatten().for_each(|(name, body)| add(kind, name, body));
        }
    }
    mistakes.or(entries)
}

fn tool(
    entry: &Entry,
    all: &[Entry],
    several_sources: bool,
    notes: &mut Vec<String>,
) -> Result<Value, String> {
    let body = &entry.body;
    let text = body["statement"].as_str().ok_or("it has no `statement`")?;
    let (sql, params) = statement::convert(text.trim(), body, notes)?;
    let holds_it = |set: &&Entry| {
        let tools = set.body.as_array().or(set.body["tools"].as_array());
        set.kind == "toolset" && tools.is_some_and(|tools| tools.iter().any(|t| *t == *entry.name))
    };
    let mut toolsets = Vec::new();
    for set in all.iter().filter(holds_it) {
        let name = spec_name(&set.name);
        if name != set.name {
            notes.push(format!("toolset `{}`: is now called `{name}`", set.name));
        }
        toolsets.push(name);
    }
    let connection = body["source"].as_str().filter(|_| several_sources);
    notes.extend(connection.map(|name| format!("needs a connection named `{name}` in the config")));
    if body["authRequired"].as_array().is_some_and(|services| !services.is_empty()) {
        notes.push(
            "`authRequired` is not carried over: every caller that the server admits can call it"
                .into(),
        );
    }
    notes.extend(left_over(body, &TOOL_KEYS).map(|key| format!("`{key}` is not carried over")));
    let hints = json!({
        "destructive": body["annotations"]["destructiveHint"],
        "open_world": body["annotations"]["openWorldHint"],
    });
    let mut hints = hints.as_object().cloned().unwrap_or_default();
    hints.retain(|_, hint| hint.is_boolean());
    Ok(json!({
        "name": spec_name(&entry.name),
        "description": description(entry),
        "toolsets": Some(toolsets).filter(|toolsets| !toolsets.is_empty()),
        "connection": connection,
        "access": null,
        "hints": hints,
        "params": params,
        "sql": sql,
    }))
}

fn prompt(entry: &Entry, notes: &mut Vec<String>) -> Result<Value, String> {
    let messages = list(&entry.body["messages"]);
    if messages.len() > 1 || messages.iter().any(|message| message["role"] == "assistant") {
        notes.push("its messages are joined into one from the user".into());
    }
    let text: Vec<_> = messages.iter().filter_map(|message| message["content"].as_str()).collect();
    let arguments = list(&entry.body["arguments"]);
    let (render, params) = statement::convert_prompt(text.join("\n\n").trim(), arguments, notes)?;
    Ok(json!({
        "name": spec_name(&entry.name),
        "kind": "prompt",
        "description": description(entry),
        "params": params,
        "render": render,
    }))
}

/// The nearest thing to `name` that a tool, a prompt or a toolset can be called.
fn spec_name(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    let prefix =
        if plain.starts_with(|c: char| c.is_ascii_digit() || c == '-') { "t_" } else { "" };
    prefix.chars().chain(plain.chars()).take(MAX_NAME_CHARS).collect()
}

fn description(entry: &Entry) -> &str {
    entry.body["description"].as_str().map_or(&entry.name, str::trim)
}

/// The spec if it passes the checks, as a `write` tool if that is what it takes.
fn checked(spec: Value) -> Result<Map<String, Value>, String> {
    let mut spec = spec.as_object().cloned().unwrap_or_default();
    loop {
        let source = Source { path: "imported.yaml".into(), text: draft::write(&spec, &[]) };
        let Err(found) = specs::check(&[source]) else { return Ok(spec) };
        let mistakes: Vec<_> = found.into_iter().map(|found| found.mistake).collect();
        let writes = mistakes.iter().any(|mistake| mistake.code == specs::WRITE_IN_READ_TOOL);
        if !writes || spec.insert("access".into(), "write".into()) != Some(Value::Null) {
            let causes: Vec<_> = mistakes.into_iter().map(|mistake| mistake.message).collect();
            return Err(causes.join("; "));
        }
    }
}
