//! pgvector's three types and four metrics, and the checks that a vector must pass.

use pgvector::{HalfVector, SparseVector};

use super::compose::Part;
use super::request::Metric;
use super::source::Column;
use super::table::SearchedTable;
use pgwright_runtime::database::Extension;
use pgwright_runtime::embeddings::vector_text;
use pgwright_runtime::sql::Bind;
use pgwright_runtime::{Code, Error, Result};

impl Metric {
    pub(super) const ALL: [Self; 4] = [Self::Cosine, Self::L2, Self::InnerProduct, Self::L1];

    pub(super) fn operator(self) -> &'static str {
        match self {
            Self::Cosine => "<=>",
            Self::L2 => "<->",
            Self::InnerProduct => "<#>",
            Self::L1 => "<+>",
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Cosine => "cosine",
            Self::L2 => "l2",
            Self::InnerProduct => "inner_product",
            Self::L1 => "l1",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Full,
    Half,
    Sparse,
}

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Full, Self::Half, Self::Sparse].into_iter().find(|kind| kind.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Full => "vector",
            Self::Half => "halfvec",
            Self::Sparse => "sparsevec",
        }
    }
}

/// Whether the column is of one of pgvector's types.
pub(super) fn is_vector(column: &Column) -> bool {
    Kind::named(&column.type_name).is_some()
}

/// A column of embeddings.
pub(super) struct VectorColumn<'s> {
    pub column: &'s Column,
    pub extension: &'s Extension,
    kind: Kind,
}

impl<'s> VectorColumn<'s> {
    pub fn find(table: &'s SearchedTable<'_>, name: &str) -> Result<Self> {
        let extension = table.extension("vector")?;
        let column = table.source().column_of(name, "vector", is_vector)?;
        let kind = Kind::named(&column.type_name).expect("only vector columns are found");
        Ok(Self { column, extension, kind })
    }

    /// Whether the installed pgvector is at least this release of 0.x.
    pub fn has_release(&self, minor: u32) -> bool {
        let parts: Vec<u32> =
            self.extension.version.split('.').map_while(|part| part.parse().ok()).collect();
        parts.as_slice() >= [0, minor].as_slice()
    }

    /// `::"schema".vector`, or the column's other type.
    pub fn cast(&self) -> impl Part {
        ("::", &self.extension.schema, ".", self.kind.name())
    }

    /// The text of a vector that a model made for this column.
    pub fn embedded(&self, values: &[f32]) -> Result<String> {
        self.encode(values).map_err(|problem| {
            Error::new(Code::EmbeddingFailed, format!("the model's vector {problem}"))
                .with_hint("EMBEDDING_MODEL must be the model that this column was made for.")
        })
    }

    /// The numbers of a value of this column, which has `dimensions` of them.
    pub fn decode(&self, text: &str, dimensions: usize) -> Option<Vec<f32>> {
        if self.kind != Kind::Sparse {
            return serde_json::from_str(text).ok();
        }
        let mut values = vec![0.0; dimensions];
        let entries = text.strip_prefix('{')?.split_once('}')?.0;
        for (index, value) in entries.split(',').filter_map(|entry| entry.split_once(':')) {
            *values.get_mut(index.parse::<usize>().ok()?.checked_sub(1)?)? = value.parse().ok()?;
        }
        Some(values)
    }

    /// A vector to search for, whether the caller or a model made it.
    pub fn query(&self, values: &[f32], metric: Metric, is_embedded: bool) -> Result<Bind> {
        let text = if is_embedded {
            self.embedded(values)?
        } else {
            self.encode(values)
                .map_err(|problem| Error::invalid(format!("`query_vector` {problem}")))?
        };
        if metric == Metric::Cosine && is_zero(values) {
            let code = if is_embedded { Code::EmbeddingFailed } else { Code::InvalidParameter };
            return Err(Error::new(
                code,
                "the query's vector is all zeros, so it has no cosine distance",
            ));
        }
        Ok(Bind::text(text))
    }

    /// The vector in the column's own text form, or what is wrong with it.
    fn encode(&self, values: &[f32]) -> Result<String, String> {
        let (name, declared) = (self.column.name.name(), self.column.modifier);
        if usize::try_from(declared).is_ok_and(|declared| declared != values.len()) {
            return Err(format!(
                "has {} dimensions, but the column `{name}` has {declared}",
                values.len()
            ));
        }
        let stored: Vec<f32> = match self.kind {
            Kind::Half => HalfVector::from_f32_slice(values)
                .as_slice()
                .iter()
                .map(|value| value.to_f32())
                .collect(),
            Kind::Full | Kind::Sparse => values.to_vec(),
        };
        if !stored.iter().all(|value| value.is_finite()) {
            return Err(format!("has a number that is too large for {}", self.kind.name()));
        }
        if is_zero(&stored) && !is_zero(values) {
            return Err(format!("is so small that it is all zeros as a {}", self.kind.name()));
        }
        if self.kind != Kind::Sparse {
            return Ok(vector_text(values));
        }
        let sparse = SparseVector::from_dense(values);
        // The text form counts from 1.
        let entries = sparse.indices().iter().zip(sparse.values());
        let entries: Vec<_> =
            entries.map(|(index, value)| format!("{}:{value:?}", index + 1)).collect();
        Ok(format!("{{{}}}/{}", entries.join(","), sparse.dimensions()))
    }
}

fn is_zero(values: &[f32]) -> bool {
    values.iter().all(|value| *value == 0.0)
}
