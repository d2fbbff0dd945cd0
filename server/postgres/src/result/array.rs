//! Splits PostgreSQL's text form of an array.

use std::borrow::Cow;

/// One step through an array's text.
#[derive(Debug, PartialEq)]
pub enum Part<'t> {
    /// `{`
    Open,
    /// `}`
    Close,
    /// What stands between two elements.
    Delimiter,
    /// `None` is a null.
    Element(Option<Cow<'t, str>>),
}

/// The parts of an array. `None` for one that does not start at 1, as in `[0:1]={a,b}`.
pub fn parts(text: &str, delimiter: u8) -> Option<impl Iterator<Item = Part<'_>>> {
    let mut rest = text;
    text.starts_with('{').then_some(std::iter::from_fn(move || {
        let (part, length) = match *rest.as_bytes().first()? {
            b'{' => (Part::Open, 1),
            b'}' => (Part::Close, 1),
            b'"' => quoted(rest)?,
            byte if byte == delimiter => (Part::Delimiter, 1),
            _ => {
                let length = rest.bytes().position(|byte| byte == delimiter || byte == b'}')?;
                (
                    Part::Element(
                        rest.get(..length).filter(|word| *word != "NULL").map(Cow::Borrowed),
                    ),
                    length,
                )
            }
        };
        rest = rest.get(length..)?;
        Some(part)
    }))
}

fn quoted(text: &str) -> Option<(Part<'_>, usize)> {
    let mut element = String::new();
    let mut characters = text.char_indices().skip(1);
    loop {
        match characters.next()? {
            (index, '"') => return Some((Part::Element(Some(Cow::Owned(element))), index + 1)),
            (_, '\\') => element.push(characters.next()?.1),
            (_, character) => element.push(character),
        }
    }
}
