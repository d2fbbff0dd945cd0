//! Shortens text that is only a label.

/// The first `chars` characters, with a mark if there were more.
pub fn abridged(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", text.split_at(end).0),
        None => text.to_owned(),
    }
}
