//! Puts a vector in place of the text of each `embedding` among a call's arguments.

use std::borrow::Cow;

use pgwright_language::model::{Arguments, Param, Rules, Type};
use serde_json::Value;

use super::parts::Call;
use crate::Result;
use crate::embeddings::{Embedded, vector_text};

/// The arguments, with each such text replaced by its vector's. Call it while no transaction is open.
pub(super) async fn embedded<'a>(
    call: &Call,
    params: &[Param],
    arguments: &'a Arguments,
) -> Result<Cow<'a, Arguments>> {
    if !params.iter().any(|param| holds_embedding(&param.rules)) {
        return Ok(Cow::Borrowed(arguments));
    }
    let (mut arguments, mut found) = (arguments.clone(), Vec::new());
    in_fields(params, &mut arguments, &mut found);
    let (documents, queries): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|(is_document, _)| *is_document);
    let (embedder, database) = (call.embedder()?, call.database()?);
    let replace = |text: &mut String, embedded: Embedded| {
        if let Some(tokens) = embedded.cut_at_tokens {
            database
                .remark(format!("Only the first {tokens} tokens of a long text were embedded."));
        }
        *text = vector_text(embedded.vector.as_slice());
    };
    if !queries.is_empty() {
        let vectors = embedder.queries(&texts(&queries)).await?;
        queries.into_iter().zip(vectors).for_each(|((_, text), vector)| replace(text, vector));
    }
    if !documents.is_empty() {
        let outcomes = embedder.documents(&texts(&documents)).await?;
        for ((_, text), outcome) in documents.into_iter().zip(outcomes) {
            replace(text, outcome?);
        }
    }
    Ok(Cow::Owned(arguments))
}

/// A text, after whether it is a document's.
type Found<'a> = (bool, &'a mut String);

fn texts<'a>(found: &'a [Found<'_>]) -> Vec<&'a str> {
    found.iter().map(|(_, text)| text.as_str()).collect()
}

fn holds_embedding(rules: &Rules) -> bool {
    match &rules.ty {
        Type::List { items } => holds_embedding(items),
        Type::Object { fields } => fields.iter().any(|field| holds_embedding(&field.rules)),
        ty => *ty == Type::Embedding,
    }
}

fn in_fields<'a>(params: &[Param], values: &'a mut Arguments, found: &mut Vec<Found<'a>>) {
    for (name, value) in values {
        if let Some(param) = params.iter().find(|param| param.name == *name) {
            in_value(&param.rules, param.is_document, value, found);
        }
    }
}

fn in_value<'a>(
    rules: &Rules,
    is_document: bool,
    value: &'a mut Value,
    found: &mut Vec<Found<'a>>,
) {
    match (&rules.ty, value) {
        (Type::Embedding, Value::String(text)) => found.push((is_document, text)),
        (Type::List { items }, Value::Array(values)) => {
            values.iter_mut().for_each(|value| in_value(items, is_document, value, found));
        }
        (Type::Object { fields }, Value::Object(values)) => in_fields(fields, values, found),
        _ => {}
    }
}
