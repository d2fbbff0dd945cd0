//! Measures JSON text before it is parsed: each parsed value takes some hundred bytes.

/// The most items of any list. The widest vector that pgvector stores has 16,000.
pub const MAX_LIST_ITEMS: usize = 20_000;

/// The most values in a message, or in an argument that is sent as JSON text.
pub const MAX_JSON_VALUES: usize = 10 * MAX_LIST_ITEMS;

/// Whether the arrays and objects of this text hold over [`MAX_JSON_VALUES`] items in all.
/// An empty one counts as holding one.
pub fn has_too_many_values(json: &[u8]) -> bool {
    if json.len() <= MAX_JSON_VALUES {
        return false;
    }
    let (mut bytes, mut is_in_string, mut count) = (json.iter(), false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_in_string = !is_in_string,
            b'[' | b'{' | b',' if !is_in_string => count += 1,
            _ => {}
        }
        if count > MAX_JSON_VALUES {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_are_counted_and_the_text_of_strings_is_not() {
        for item in ["0", r#""a,[{""#, r#""\",""#, r#""\\""#] {
            let list = |count| format!("[{}]", vec![item; count].join(","));
            assert!(!has_too_many_values(list(MAX_JSON_VALUES).as_bytes()), "{item}");
            assert!(has_too_many_values(list(MAX_JSON_VALUES + 1).as_bytes()), "{item}");
        }
    }
}
