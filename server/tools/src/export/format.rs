//! The formats of an exported file.

use std::io;
use std::path::Path;

use pgwright_runtime::result::Column;
use pgwright_runtime::{Error, Result};

use super::csv::Csv;
use super::encoder::Encoder;
use super::jsonl::JsonLines;
use super::meter::Metered;

/// A format, which is named by its extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    /// Comma-separated values, with a header.
    Csv,
    /// A JSON object on each line.
    JsonLines,
    /// Apache Parquet.
    #[cfg(feature = "parquet")]
    Parquet,
}

impl Format {
    /// The format with this extension.
    pub fn named(extension: &str) -> Result<Self> {
        match extension {
            "csv" => Ok(Self::Csv),
            "jsonl" => Ok(Self::JsonLines),
            #[cfg(feature = "parquet")]
            "parquet" => Ok(Self::Parquet),
            #[cfg(not(feature = "parquet"))]
            "parquet" => Err(Error::invalid("pgwright was built without the feature `parquet`")
                .with_hint("Use csv or jsonl.")),
            _ => Err(Error::invalid("the file's name must end in .csv, .jsonl or .parquet")),
        }
    }

    pub(super) fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::JsonLines => "jsonl",
            #[cfg(feature = "parquet")]
            Self::Parquet => "parquet",
        }
    }

    pub(super) fn mime_type(self) -> &'static str {
        match self {
            Self::Csv => "text/csv",
            Self::JsonLines => "application/jsonl",
            #[cfg(feature = "parquet")]
            Self::Parquet => "application/vnd.apache.parquet",
        }
    }

    /// Starts a file. `folder` is where the format may keep a scratch file.
    #[cfg_attr(not(feature = "parquet"), expect(unused_variables))]
    pub(super) fn encoder(
        self,
        columns: Vec<Column>,
        out: Metered,
        folder: &Path,
    ) -> io::Result<Box<dyn Encoder>> {
        Ok(match self {
            Self::Csv => Box::new(Csv::new(columns, out)),
            Self::JsonLines => Box::new(JsonLines::new(columns, out)),
            #[cfg(feature = "parquet")]
            Self::Parquet => Box::new(super::parquet::Parquet::new(columns, out, folder)?),
        })
    }
}
