//! Refuses a document that would cost the parser too much, before it is parsed.

use crate::Mistake;

const MAX_DOCUMENT_BYTES: usize = 1 << 20;
/// The parser's time is quadratic in the depth of brackets, and it has no limit of its own.
const MAX_OPEN_BRACKETS: usize = 1_000;

/// Fails with the byte at which the document passes a limit.
pub(super) fn check(text: &str) -> Result<(), (usize, Mistake)> {
    if text.len() > MAX_DOCUMENT_BYTES {
        let help = "remove what is not needed; several specs each need a `---` between them";
        return Err((0, Mistake::new("too_large", "this YAML document is over 1 MB", help)));
    }
    let (mut open, mut previous) = (Open::default(), b'\n');
    for (offset, byte) in text.bytes().enumerate() {
        open.read(std::mem::replace(&mut previous, byte), byte);
        if open.outside > MAX_OPEN_BRACKETS {
            let message = format!("over {MAX_OPEN_BRACKETS} brackets are open here");
            return Err((offset, Mistake::new("too_large", message, "nest less deeply")));
        }
    }
    Ok(())
}

/// The most brackets that can be open, for each state that the parser may be in.
///
/// A bracket in quotes or a comment closes nothing, and only the parser knows whether a `'` starts
/// a quote or is part of a word. So both readings are followed.
#[derive(Default)]
struct Open {
    outside: usize,
    in_single_quotes: usize,
    /// After a `'` that ends the quote, unless another follows it.
    after_single_quotes: usize,
    in_double_quotes: usize,
    in_comment: usize,
}

impl Open {
    fn read(&mut self, previous: u8, byte: u8) {
        let may_start = || previous.is_ascii_whitespace() || b"[{,:".contains(&previous);
        match byte {
            b'[' | b'{' => self.outside += 1,
            b']' | b'}' => self.outside = self.outside.saturating_sub(1),
            b'\'' => {
                let doubled = if previous == b'\'' { self.after_single_quotes } else { 0 };
                let entered = if may_start() { self.outside } else { doubled };
                self.after_single_quotes = std::mem::replace(&mut self.in_single_quotes, entered);
                self.outside = self.outside.max(self.after_single_quotes);
            }
            b'"' => {
                let escaped = if previous == b'\\' { self.in_double_quotes } else { 0 };
                let entered = if may_start() { self.outside } else { escaped };
                let left = std::mem::replace(&mut self.in_double_quotes, entered);
                self.outside = self.outside.max(left);
            }
            b'#' if may_start() => self.in_comment = self.in_comment.max(self.outside),
            b'\n' => self.outside = self.outside.max(std::mem::take(&mut self.in_comment)),
            _ => {}
        }
    }
}
