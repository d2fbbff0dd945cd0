//! Writes Parquet in two passes.
//!
//! A column's type is fixed before its first row, but only its values tell whether a Parquet type
//! holds them all: `NaN` is a `numeric`, and `infinity` a date. So the rows first go to a scratch
//! file, which also lets PostgreSQL go sooner.

mod column;
mod kind;
mod shape;
mod spool;

use std::io;
use std::path::Path;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use pgwright_runtime::result::{Column, Table};

use self::shape::Shape;
use self::spool::Spool;
use super::encoder::{Encoder, listed};
use super::meter::Metered;

pub(super) struct Parquet {
    out: Metered,
    shapes: Vec<Shape>,
    spool: Spool,
}

impl Parquet {
    pub fn new(columns: Vec<Column>, out: Metered, folder: &Path) -> io::Result<Self> {
        let spool = Spool::new(out.beside(tempfile::tempfile_in(folder)?), columns.len());
        Ok(Self { out, shapes: columns.into_iter().map(Shape::new).collect(), spool })
    }

    fn write_file(out: Metered, shapes: &[Shape], spool: Spool) -> Result<(), ParquetError> {
        let fields = shapes.iter().map(column::field).collect::<Result<_, _>>()?;
        let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let mut file = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties))?;
        let mut spooled = spool.rewind()?;
        while spooled.has_more() {
            let mut group = file.next_row_group()?;
            let mut shapes = shapes.iter();
            while let (Some(mut writer), Some(shape)) = (group.next_column()?, shapes.next()) {
                column::write(&mut writer, shape, spooled.next_column()?)?;
                writer.close()?;
            }
            group.close()?;
        }
        file.close().map(drop)
    }
}

impl Encoder for Parquet {
    fn write(&mut self, rows: &Table) -> io::Result<()> {
        for (position, shape) in self.shapes.iter_mut().enumerate() {
            rows.rows().filter_map(|row| row.text(position)).for_each(|text| shape.observe(text));
        }
        self.spool.add(rows)
    }

    fn finish(self: Box<Self>) -> io::Result<Vec<String>> {
        let Self { out, shapes, spool } = *self;
        Self::write_file(out, &shapes, spool).map_err(|error| match error {
            // The kind of the cause tells a full file from a full disk.
            ParquetError::External(cause) => {
                cause.downcast().map_or_else(io::Error::other, |io| *io)
            }
            other => io::Error::other(other),
        })?;
        let notice = |shape: &Shape| {
            let (name, why) = (listed([shape.column.name.as_str()]), shape.misfit.as_ref()?);
            Some(format!("{name} is written as text, since no Parquet type holds {why}."))
        };
        Ok(shapes.iter().filter_map(notice).collect())
    }
}
