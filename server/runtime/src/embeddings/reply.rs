//! Reads what an embeddings endpoint answered. An error completes "the endpoint …".

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pgvector::Vector;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

const MAX_COMPLAINT_CHARS: usize = 300;
/// A parsed body takes up to sixty times its size, so a longer one is shown as it starts.
const MAX_PARSED_COMPLAINT_BYTES: usize = 128 << 10;

#[derive(Deserialize)]
struct Reply<'r> {
    #[serde(borrow)]
    data: Vec<Item<'r>>,
}

#[derive(Deserialize)]
struct Item<'r> {
    index: Option<usize>,
    #[serde(borrow)]
    embedding: &'r RawValue,
}

/// The vectors of a successful reply, in the order of the `count` texts that were sent.
pub(super) fn vectors(body: &[u8], count: usize) -> Result<Vec<Vector>, String> {
    let Reply { data } = serde_json::from_slice(body).map_err(|_| {
        let body = complaint(&String::from_utf8_lossy(body));
        format!("did not answer in the format of /v1/embeddings: {body}")
    })?;
    if data.len() != count {
        return Err(format!("returned {} vectors for {count} texts", data.len()));
    }
    // Servers built on protobuf leave out an index of 0, wherever that item stands.
    let only_zero_is_missing = data.iter().filter(|item| item.index.is_none()).count() == 1
        && data.iter().all(|item| item.index != Some(0));
    let mut vectors = vec![None; count];
    for (position, item) in data.iter().enumerate() {
        let index = item.index.unwrap_or(if only_zero_is_missing { 0 } else { position });
        match vectors.get_mut(index) {
            Some(slot @ None) => *slot = Some(decode(item.embedding)?),
            _ => return Err(format!("returned a repeated or unknown index, {index}")),
        }
    }
    Ok(vectors.into_iter().flatten().collect())
}

/// A list of numbers, or little-endian floats in base64, which some servers send unasked.
fn decode(embedding: &RawValue) -> Result<Vector, String> {
    let from_base64 = || {
        let text: String = serde_json::from_str(embedding.get()).ok()?;
        let bytes = BASE64_STANDARD.decode(text).ok()?;
        let (floats, rest) = bytes.as_chunks();
        rest.is_empty().then(|| floats.iter().copied().map(f32::from_le_bytes).collect())
    };
    let values: Option<Vec<f32>> = serde_json::from_str(embedding.get()).ok().or_else(from_base64);
    values
        .map(Vector::from)
        .ok_or_else(|| "returned an embedding that is not a list of finite numbers".into())
}

/// The message in an error's body, as one short line.
pub(super) fn complaint(body: &str) -> String {
    let (body, _) = body.split_at(body.floor_char_boundary(MAX_PARSED_COMPLAINT_BYTES));
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    // As OpenAI, Ollama, Text Embeddings Inference, Voyage and Gemini place it.
    let places = ["/error/message", "/error", "/message", "/detail", "/0/error/message"];
    let message = places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body);
    let start: String = message.chars().take(MAX_COMPLAINT_CHARS).collect();
    let line = start.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.is_empty() { "no message".into() } else { line }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(data: Value, count: usize) -> Result<Vec<Vec<f32>>, String> {
        let body = json!({ "data": data }).to_string();
        Ok(vectors(body.as_bytes(), count)?.into_iter().map(Vec::from).collect())
    }

    #[test]
    fn each_vector_reaches_its_text_in_any_order_and_encoding() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..200 {
            let expected: Vec<Vec<f32>> =
                (0..random.usize(1..6)).map(|_| vec![random.f32(), -random.f32()]).collect();
            let mut items = Vec::new();
            for (index, values) in expected.iter().enumerate() {
                let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
                let embedding = if random.bool() {
                    json!(values)
                } else {
                    json!(BASE64_STANDARD.encode(bytes))
                };
                items.push(match index {
                    0 if random.bool() => json!({ "embedding": embedding }),
                    _ => json!({ "index": index, "embedding": embedding }),
                });
            }
            random.shuffle(&mut items);
            assert_eq!(read(items.into(), expected.len()), Ok(expected));
        }
    }

    #[test]
    fn items_without_indexes_keep_their_order() {
        let items = json!([{ "embedding": [1] }, { "embedding": [2] }]);
        assert_eq!(read(items, 2), Ok(vec![vec![1.0], vec![2.0]]));
    }

    #[test]
    fn a_huge_complaint_is_shown_as_it_starts_and_not_parsed() {
        let body = |padding| json!({ "error": "busy", "more": vec![0; padding] }).to_string();
        assert_eq!(complaint(&body(10)), "busy");
        assert!(complaint(&body(MAX_PARSED_COMPLAINT_BYTES)).starts_with(r#"{"error":"busy""#));
    }

    #[test]
    fn a_malformed_reply_is_named() {
        let item = json!({ "index": 1, "embedding": [1] });
        for (data, count, expected) in [
            (json!([item]), 2, "1 vectors for 2 texts"),
            (json!([item, item]), 2, "repeated or unknown index"),
            (json!([item]), 1, "repeated or unknown index"),
            (json!([{ "embedding": [1, null] }]), 1, "not a list of finite numbers"),
            (json!([{ "embedding": "AAA=" }]), 1, "not a list of finite numbers"),
            (json!("busy"), 1, "format of /v1/embeddings"),
        ] {
            let error = read(data, count).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }
}
