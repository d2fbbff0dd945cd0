//! PostgreSQL's parse tree of a statement, as plain nested data that a walk can see whole.
//!
//! The tree comes through libpg_query's JSON output. The crate's own `parse` goes through
//! protobuf, which is four times slower, refuses 47 joins and drops the position of an error.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char, c_int};
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use pgwright_postgres::{Error, Reason, Result};

/// The longest SQL that a caller may send.
pub(super) const MAX_SQL_CHARS: usize = 100_000;
/// The deepest tree that is read. It holds about 10,000 `UNION`s or 5,000 chained operators.
const MAX_DEPTH: usize = 10_000;
/// The depth that is safe on any thread's stack.
const SHALLOW_DEPTH: usize = 200;
const DEEP_STACK_BYTES: usize = 128 << 20;

/// A node of the tree. Fields that hold their default are absent.
#[derive(Debug)]
pub(super) enum Node<'t> {
    Fields(Vec<(&'t str, Node<'t>)>),
    List(Vec<Node<'t>>),
    Text(Cow<'t, str>),
    Integer(i64),
    /// A flag that is set.
    True,
    Absent,
}

impl<'t> Node<'t> {
    pub fn get(&self, key: &str) -> &Self {
        self.fields().iter().find(|(name, _)| *name == key).map_or(&Node::Absent, |(_, node)| node)
    }

    pub fn has(&self, key: &str) -> bool {
        !matches!(self.get(key), Node::Absent)
    }

    pub fn fields(&self) -> &[(&'t str, Self)] {
        if let Node::Fields(fields) = self { fields } else { &[] }
    }

    pub fn items(&self) -> &[Self] {
        if let Node::List(items) = self { items } else { &[] }
    }

    pub fn text(&self) -> Option<&str> {
        if let Node::Text(text) = self { Some(text) } else { None }
    }

    /// A count or an offset. The parser leaves out zero.
    pub fn size(&self) -> usize {
        if let Node::Integer(number) = self { usize::try_from(*number).unwrap_or(0) } else { 0 }
    }

    /// The text of a `String` node.
    pub fn string(&self) -> Option<&str> {
        self.get("String").get("sval").text()
    }

    /// The parts of a dotted name.
    pub fn strings(&self) -> Vec<&str> {
        self.items().iter().filter_map(Node::string).collect()
    }
}

/// Parses `sql` and hands its statements to `read`.
pub(super) fn with_statements<T: Send>(
    sql: &str,
    read: impl Fn(&[Node<'_>]) -> Result<T> + Sync,
) -> Result<T> {
    let attempt = |depth| -> Result<Option<T>> {
        let Some(json) = parse_to_json(sql)? else { return Ok(None) };
        let mut deserializer = serde_json::Deserializer::from_str(&json);
        deserializer.disable_recursion_limit();
        match Levels(depth).deserialize(&mut deserializer) {
            Ok(tree) => read(tree.get("stmts").items()).map(Some),
            Err(error) if error.is_data() => Ok(None),
            Err(error) => Err(Error::internal(error)),
        }
    };
    if let Some(value) = attempt(SHALLOW_DEPTH)? {
        return Ok(value);
    }
    let deep = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(DEEP_STACK_BYTES);
        let thread = thread.spawn_scoped(scope, || attempt(MAX_DEPTH)).map_err(Error::internal)?;
        thread.join().map_err(|_| Error::internal("reading the parse tree panicked"))?
    });
    deep?.ok_or_else(|| {
        Error::refused(Reason::SqlTooLong, format!("the SQL nests deeper than {MAX_DEPTH} levels"))
            .with_hint("Flatten it: use IN, VALUES or CTEs in place of long chains.")
    })
}

#[repr(C)]
struct ParseResult {
    tree: *mut c_char,
    stderr: *mut c_char,
    error: *mut ParseError,
}

#[repr(C)]
struct ParseError {
    message: *mut c_char,
    function: *mut c_char,
    file: *mut c_char,
    line: c_int,
    position: c_int,
    context: *mut c_char,
}

// The declarations of `pg_query.h`. The `pg_query` crate builds and links the library.
#[allow(unsafe_code)]
unsafe extern "C" {
    fn pg_query_parse(input: *const c_char) -> ParseResult;
    fn pg_query_free_parse_result(result: ParseResult);
}

/// `None` when the parser ran out of stack, which it detects by itself.
#[allow(unsafe_code)]
fn parse_to_json(sql: &str) -> Result<Option<String>> {
    let input = CString::new(sql)
        .map_err(|_| Error::refused(Reason::SqlParseError, "the SQL holds a NUL character"))?;
    // SAFETY: `input` is a live C string. The library returns either an error with a message or
    // a tree, each NUL-terminated; both are copied before the result is freed, once.
    let outcome = unsafe {
        let result = pg_query_parse(input.as_ptr());
        let copy = |text| CStr::from_ptr(text).to_string_lossy().into_owned();
        let outcome = match result.error.as_ref() {
            Some(error) => Err((copy(error.message), error.position)),
            None => Ok(copy(result.tree)),
        };
        pg_query_free_parse_result(result);
        outcome
    };
    match outcome {
        Ok(json) => Ok(Some(json)),
        // "memory exhausted" is how the grammar says that its own stack is full.
        Err((message, _))
            if message.starts_with("stack depth") || message.starts_with("memory exhausted") =>
        {
            Ok(None)
        }
        Err((message, position)) => {
            let mut error = Error::refused(Reason::SqlParseError, message);
            error.sqlstate = Some("42601".to_owned());
            error.position = usize::try_from(position).ok().filter(|position| *position > 0);
            Err(error)
        }
    }
}

/// Reads a node that may hold this many more levels.
#[derive(Clone, Copy)]
struct Levels(usize);

impl Levels {
    fn inner<E: de::Error>(self) -> Result<Self, E> {
        self.0.checked_sub(1).map(Levels).ok_or_else(|| E::custom("too deep"))
    }
}

impl<'t> DeserializeSeed<'t> for Levels {
    type Value = Node<'t>;

    fn deserialize<D: de::Deserializer<'t>>(self, deserializer: D) -> Result<Node<'t>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'t> Visitor<'t> for Levels {
    type Value = Node<'t>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a parse tree")
    }

    fn visit_map<A: MapAccess<'t>>(self, mut map: A) -> Result<Node<'t>, A::Error> {
        let mut fields = Vec::new();
        while let Some(key) = map.next_key()? {
            fields.push((key, map.next_value_seed(self.inner()?)?));
        }
        Ok(Node::Fields(fields))
    }

    fn visit_seq<A: SeqAccess<'t>>(self, mut sequence: A) -> Result<Node<'t>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = sequence.next_element_seed(self.inner()?)? {
            items.push(item);
        }
        Ok(Node::List(items))
    }

    fn visit_borrowed_str<E>(self, text: &'t str) -> Result<Node<'t>, E> {
        Ok(Node::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Node<'t>, E> {
        Ok(Node::Text(Cow::Owned(text.to_owned())))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Node<'t>, E> {
        Ok(Node::Integer(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Node<'t>, E> {
        Ok(Node::Integer(i64::try_from(number).unwrap_or(i64::MAX)))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Node<'t>, E> {
        Ok(if flag { Node::True } else { Node::Absent })
    }

    fn visit_unit<E>(self) -> Result<Node<'t>, E> {
        Ok(Node::Absent)
    }
}
