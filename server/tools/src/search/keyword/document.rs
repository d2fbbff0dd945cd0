//! The `tsvector` that a keyword search matches, written so that the table's index serves it.

use postgres_protocol::escape::escape_literal;

use crate::search::compose::{Part, emit, part};
use crate::search::source::{Column, Index, Source};
use pgwright_runtime::sql::Builder;

/// As a [`Part`], the expression for a row's `tsvector`.
pub(super) struct Document<'s> {
    /// A `tsvector` column, or the text that is parsed.
    pub column: &'s Column,
    /// The configuration's name, as PostgreSQL prints it.
    pub language: String,
    coalesces: bool,
    pub index: Option<&'s Index>,
}

/// An expression that does nothing but parse one column.
struct Parsing<'e> {
    language: &'e str,
    coalesces: bool,
}

impl<'s> Document<'s> {
    /// `language` is the configuration's name as PostgreSQL prints it.
    pub fn new(source: &'s Source, text: &'s Column, language: &str) -> Self {
        let literal = escape_literal(language);
        let parses = |expression: &'s str| {
            parsing(expression, text).filter(|found| found.language == literal)
        };
        let index_on =
            |column: &Column| text_indexes(source, column).find(|index| index.key == column.quoted);
        let on_expression = text_indexes(source, text)
            .find_map(|index| Some((index, parses(&index.key)?.coalesces)));
        // A generated column holds the same vector, already parsed.
        let is_twin = |column: &&'s Column| {
            column.is_clear()
                && column.table == text.table
                && column.generated.as_deref().and_then(parses).is_some()
        };
        let stored =
            if text.is_tsvector() { Some(text) } else { source.shape.columns.iter().find(is_twin) };
        let (column, coalesces, index) = match (stored, on_expression) {
            (Some(stored), None) => (stored, false, index_on(stored)),
            (Some(stored), _) if index_on(stored).is_some() => (stored, false, index_on(stored)),
            (_, Some((index, coalesces))) => (text, coalesces, Some(index)),
            (None, None) => (text, false, None),
        };
        Self { column, language: language.to_owned(), coalesces, index }
    }

    /// The configuration, as a constant. An index on an expression matches nothing else.
    pub fn configuration(&self) -> impl Part {
        part(|sql| _ = sql.literal(&self.language))
    }

    pub fn is_stored(&self) -> bool {
        self.column.is_tsvector()
    }

    /// What to tell the caller when the column's words were not stemmed as the query's are.
    pub fn language_notice(&self) -> Option<String> {
        let generated = self.column.generated.as_deref().filter(|_| self.is_stored())?;
        let (language, _) = generated.split_once("to_tsvector(")?.1.split_once("::regconfig")?;
        let name = self.column.name.name();
        (!generated.contains(&format!("{}::regconfig", escape_literal(&self.language))))
            .then(|| format!("`{name}` was parsed as {language}, so words may be missed. Pass that as `language`."))
    }

    /// What to tell the caller when every row must be read.
    pub fn notice(&self, source: &Source) -> Option<String> {
        if self.index.is_some() || source.is_opaque() {
            return None;
        }
        let other =
            text_indexes(source, self.column).find_map(|index| parsing(&index.key, self.column));
        let advice = other.map(|other| format!(" It has one for the language {}.", other.language));
        let (name, advice) = (self.column.name.name(), advice.unwrap_or_default());
        Some(format!("No full-text index matches `{name}`, so every row was read.{advice}"))
    }
}

impl Part for Document<'_> {
    fn write_to(&self, sql: &mut Builder) {
        let name = &self.column.name;
        if self.is_stored() {
            return emit!(sql, name);
        }
        emit!(sql, "to_tsvector(", self.configuration(), ", ");
        if self.coalesces { emit!(sql, "coalesce(", name, ", ''))") } else { emit!(sql, name, ")") }
    }
}

fn text_indexes<'s>(source: &'s Source, column: &Column) -> impl Iterator<Item = &'s Index> {
    source.indexes_beside(column).filter(|index| index.serves("@@") && !index.partial)
}

/// Recognises `to_tsvector('english', body)`, also with `coalesce(body, '')`, as the catalog prints it.
fn parsing<'e>(expression: &'e str, column: &Column) -> Option<Parsing<'e>> {
    let (language, text) = expression.strip_prefix("to_tsvector(")?.split_once("::regconfig, ")?;
    let text = text.strip_suffix(')')?;
    let text = text.strip_suffix("::text").unwrap_or(text);
    let coalesced =
        || text.strip_prefix("COALESCE(")?.strip_prefix(&column.quoted)?.strip_prefix(", ''::");
    let coalesces = coalesced().is_some_and(|rest| matches!(rest, "text)" | "character varying)"));
    (coalesces || text == column.quoted).then_some(Parsing { language, coalesces })
}
