//! Writes the markdown reference of specs.

use std::collections::BTreeSet;

use serde_json::Value;

use pgwright_language::model::{
    Access, Example, Facility, Format, Kind, Param, Rules, Section, Show, Spec, Type,
};

/// A table of specs by kind, in which each name links to `target(name)`.
pub fn index(specs: &[Spec], target: impl Fn(&str) -> String) -> String {
    let mut blocks = vec!["# Tool reference".to_owned()];
    for (kind, title) in [
        (Kind::Tool, "Tool"),
        (Kind::Resource, "Resource"),
        (Kind::Prompt, "Prompt"),
        (Kind::Note, "Note"),
    ] {
        let mut of_kind: Vec<_> = specs.iter().filter(|spec| spec.kind == kind).collect();
        of_kind.sort_by_key(|spec| &spec.name);
        let rows = of_kind.iter().map(|spec| {
            let link = format!("[{}]({})", code(&spec.name), target(&spec.name));
            vec![link, prose(summary(&spec.description)), spec.toolsets.join(", ")]
        });
        blocks.extend(table(&[title, "Purpose", "Toolsets"], rows));
    }
    blocks.join("\n\n") + "\n"
}

/// The page of one spec, under a heading of this `level`.
pub fn page(spec: &Spec, level: usize) -> String {
    let heading = |depth: usize, text: &str| format!("{} {text}", "#".repeat(level + depth));
    let mut blocks = vec![
        heading(0, &code(&spec.name)),
        prose(&spec.description),
        prose(&spec.text),
        facts(spec),
    ];
    blocks.retain(|block| !block.is_empty());
    let mut rows = Vec::new();
    spec.params.iter().for_each(|param| parameter(param, "", &mut rows));
    if let Some(table) = table(&["Name", "Type", "Default", "Meaning"], rows) {
        blocks.extend([heading(1, "Parameters"), table]);
    }
    let results: Vec<_> =
        spec.sections.iter().filter(|own| own.show != Show::None).filter_map(result).collect();
    if !results.is_empty() {
        blocks.push(heading(1, "Result"));
        blocks.extend(results);
    }
    let expectations: Vec<_> = spec.sections.iter().filter_map(expectation).collect();
    if !expectations.is_empty() {
        blocks.extend([heading(1, "Expectations"), expectations.join("\n")]);
    }
    if !spec.examples.is_empty() {
        blocks.push(heading(1, "Examples"));
        blocks.extend(spec.examples.iter().flat_map(|each| example(each, spec)));
    }
    blocks.join("\n\n") + "\n"
}

/// The first sentence, or the first paragraph if that is shorter.
pub fn summary(description: &str) -> &str {
    let paragraph = description.split("\n\n").next().unwrap_or(description);
    let ends = paragraph.match_indices('.').map(|(at, _)| paragraph.split_at(at + 1));
    let starts_sentence = |rest: &str| {
        rest.starts_with(char::is_whitespace) && !rest.trim_start().starts_with(char::is_lowercase)
    };
    ends.into_iter().find(|(_, rest)| starts_sentence(rest)).map_or(paragraph, |(first, _)| first)
}

fn facts(spec: &Spec) -> String {
    let list = |words: &[String]| (!words.is_empty()).then(|| codes(words));
    let used: BTreeSet<_> = spec.uses().map(|used| used.tool.clone()).collect();
    let used = Vec::from_iter(used);
    let is_tool = spec.kind == Kind::Tool;
    let access = match spec.access {
        Access::Read => "read",
        Access::Write => "write; listed only where writes are allowed",
    };
    let format = if spec.format == Format::Json { "`json`" } else { "`markdown`" };
    let common = match spec.takes_connection() {
        true => "`connection`, `response_format`",
        false => "`response_format`",
    };
    let listed = |facility| {
        let needed = match facility {
            Facility::EmbeddingModel => "an embedding model",
            Facility::SeveralConnections => "several connections",
        };
        format!("with {needed}, or under a toolset other than `default`")
    };
    let facts = [
        ("Kind", (spec.kind == Kind::Prompt).then(|| "prompt".to_owned())),
        ("Note on", list(&spec.tables)),
        ("Resource", spec.uri.as_deref().map(code)),
        ("Title", spec.title.as_deref().map(prose)),
        ("Callers", spec.internal.then(|| "only other specs, with `uses`".to_owned())),
        ("Uses", list(&used)),
        ("Toolsets", list(&spec.toolsets)),
        ("Listed", spec.listed_with.map(listed)),
        ("Access", (is_tool && !spec.offline).then(|| access.to_owned())),
        ("Scopes", list(&spec.scopes)),
        ("Asks first", spec.confirm.as_ref().map(|question| code(&question.to_string()))),
        ("Reveals", list(&spec.reveals)),
        ("Connection", spec.connection.as_deref().map(code)),
        ("Needs the extensions", list(&spec.requires)),
        ("Timeout", spec.timeout_ms.map(|ms| format!("{ms} ms"))),
        (
            "Default format",
            matches!(spec.kind, Kind::Tool | Kind::Resource).then(|| format.to_owned()),
        ),
        ("Also takes", is_tool.then(|| common.to_owned())),
    ];
    let lines = facts.into_iter().filter_map(|(name, fact)| Some(format!("- {name}: {}", fact?)));
    lines.collect::<Vec<_>>().join("\n")
}

/// Adds the row of a parameter, and those of its fields.
fn parameter(param: &Param, prefix: &str, rows: &mut Vec<Vec<String>>) {
    let default = match (&param.default, &param.from_claim) {
        (Some(default), _) => code(&default.to_string()),
        (_, Some(claim)) => format!("the token's {} claim", code(claim)),
        _ if let Some(source) = &param.text_of => format!("the text of {}", code(source)),
        _ => if param.optional { "optional" } else { "required" }.to_owned(),
    };
    let aliases = (!param.aliases.is_empty()).then(|| format!("Also {}.", codes(&param.aliases)));
    let checked = param.values_from.map(|_| "The database lists its values.".to_owned());
    let meaning: Vec<_> =
        [param.doc.as_deref().map(prose), checked, aliases].into_iter().flatten().collect();
    let name = format!("{prefix}{}", param.name);
    rows.push(vec![code(&name), describe(&param.rules), default, meaning.join(" ")]);
    if let Type::Object { fields } = param.rules.item_type() {
        let each = if param.rules.is_list() { "[]" } else { "" };
        fields.iter().for_each(|field| parameter(field, &format!("{name}{each}."), rows));
    }
}

fn describe(rules: &Rules) -> String {
    fn range(min: Option<impl ToString>, max: Option<impl ToString>, unit: &str) -> Option<String> {
        Some(match (min.map(|n| n.to_string()), max.map(|n| n.to_string())) {
            (Some(min), Some(max)) => format!("{min} to {max}{unit}"),
            (Some(min), None) => format!("{min} or more{unit}"),
            (None, max) => format!("up to {}{unit}", max?),
        })
    }
    let (ty, unit) = match &rules.ty {
        Type::Enum { values } => (format!("one of {}", codes(values)), ""),
        Type::List { items } => (format!("list of {}", describe(items)), " items"),
        Type::Column { of } => (format!("column of {}", code(of)), ""),
        ty => (ty.name().to_owned(), " characters"),
    };
    let parts = [
        Some(ty),
        range(rules.min.as_ref(), rules.max.as_ref(), ""),
        range(rules.min_length, rules.max_length, unit),
        rules.pattern.as_deref().map(|pattern| format!("matching {}", code(pattern))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn result(section: &Section) -> Option<String> {
    let rows = section.columns.iter().map(|column| {
        let ty = code(&column.sql_type) + if column.nullable { " or null" } else { "" };
        vec![code(&column.name), ty, column.doc.as_deref().map(prose).unwrap_or_default()]
    });
    let table = table(&["Column", "Type", "Meaning"], rows)?;
    let title = section.title.as_deref().map(|title| format!("**{}**\n\n", prose(title)));
    Some(title.unwrap_or_default() + &table)
}

fn expectation(section: &Section) -> Option<String> {
    let expect = section.expect.as_ref()?;
    let subject = section.title.as_deref().map_or("The statement".to_owned(), code);
    let otherwise =
        expect.message.as_ref().map(|text| format!(" Otherwise: {}", code(&text.to_string())));
    Some(format!("- {subject} must have {}.{}", expect.wanted(), otherwise.unwrap_or_default()))
}

fn example(example: &Example, spec: &Spec) -> Vec<String> {
    let fenced = |text: String| format!("```json\n{text}\n```");
    let mut blocks: Vec<_> = example.doc.as_deref().map(prose).into_iter().collect();
    blocks.push(fenced(Value::from(example.args.clone()).to_string()));
    let count = example.rows.as_ref().map(|rows| rows.len() as u64).or(example.row_count);
    let outcome = [
        example.error.as_deref().map(|error| format!("Fails with {}.", code(error))),
        count.map(|count| format!("Returns {count} row{}.", if count == 1 { "" } else { "s" })),
        (!example.contains.is_empty())
            .then(|| format!("The text holds {}.", codes(&example.contains))),
    ];
    let outcome: Vec<_> = outcome.into_iter().flatten().collect();
    blocks.extend((!outcome.is_empty()).then(|| outcome.join(" ")));
    let rows = example.rows.as_deref().unwrap_or_default();
    match spec.sections.as_slice() {
        _ if rows.is_empty() => {}
        [only] if !only.columns.is_empty() && !spec.hook => {
            let names: Vec<_> = only.columns.iter().map(|column| column.name.as_str()).collect();
            let cells = |row: &Vec<Value>| row.iter().map(|cell| code(&cell.to_string())).collect();
            blocks.extend(table(&names, rows.iter().map(cells)));
        }
        _ => {
            let lines: Vec<_> =
                rows.iter().map(|row| Value::from(row.clone()).to_string()).collect();
            blocks.push(fenced(format!("[{}]", lines.join(",\n "))));
        }
    }
    blocks
}

/// A table without the columns that no row fills; `None` if there is no row.
fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Option<String> {
    let rows: Vec<_> = rows.into_iter().collect();
    let filled: Vec<_> = (0..header.len())
        .map(|at| rows.iter().any(|row| row.get(at).is_some_and(|cell| !cell.is_empty())))
        .collect();
    let line = |cells: &Vec<String>| {
        let kept = cells.iter().zip(&filled).filter(|(_, filled)| **filled);
        let cells: Vec<_> =
            kept.map(|(cell, _)| cell.replace('|', "\\|").replace('\n', " ")).collect();
        format!("| {} |", cells.join(" | "))
    };
    let top =
        [header.iter().map(|name| prose(name)).collect(), vec!["---".to_owned(); header.len()]];
    (!rows.is_empty()).then(|| top.iter().chain(&rows).map(line).collect::<Vec<_>>().join("\n"))
}

/// An author's words are markdown already, but outside code `<name>` would vanish as a tag.
fn prose(text: &str) -> String {
    let escape = |(index, part): (usize, &str)| match index % 2 {
        0 => part.replace('<', "&lt;"),
        _ => part.to_owned(),
    };
    text.split('`').enumerate().map(escape).collect::<Vec<_>>().join("`")
}

/// A code span, fenced by more backticks than the text holds in a row.
fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let (fence, pad) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", text.replace('\n', " "))
}

fn codes(words: &[String]) -> String {
    words.iter().map(|word| code(word)).collect::<Vec<_>>().join(", ")
}
