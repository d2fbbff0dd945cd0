//! Declares one column of a Parquet file, and writes its values with their levels.

use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type,
};
use parquet::errors::{ParquetError, Result};
use parquet::file::writer::SerializedColumnWriter;
use parquet::schema::types::{Type, TypePtr};
use pgwright_runtime::render::WholeCells;
use pgwright_runtime::result::array::{self, Part};

use super::kind::{self, Kind};
use super::shape::Shape;

/// The most digits of a decimal that 64 bits hold.
const INT64_PRECISION: usize = 18;
/// The bytes of a UUID, and of a wider decimal.
const FIXED_BYTES: i32 = 16;
const BATCH_VALUES: usize = 4_096;

/// The column's entry in the schema.
pub(super) fn field(shape: &Shape) -> Result<TypePtr> {
    let name = |depth| if depth == 0 { shape.column.name.as_str() } else { "element" };
    let group = |name, repetition, logical, inner| {
        let group = Type::group_type_builder(name).with_repetition(repetition);
        group.with_logical_type(logical).with_fields(vec![inner]).build().map(Arc::new)
    };
    let values = Arc::new(leaf(name(shape.depth()), shape.kind)?);
    (0..shape.depth()).rev().try_fold(values, |inner, depth| {
        let repeated = group("list", Repetition::REPEATED, None, inner)?;
        group(name(depth), Repetition::OPTIONAL, Some(LogicalType::List), repeated)
    })
}

fn leaf(name: &str, kind: Kind) -> Result<Type> {
    let of =
        |physical, logical| Type::primitive_type_builder(name, physical).with_logical_type(logical);
    let fixed = |logical| of(Physical::FIXED_LEN_BYTE_ARRAY, logical).with_length(FIXED_BYTES);
    let leaf = match kind {
        Kind::Boolean => of(Physical::BOOLEAN, None),
        Kind::SmallInt => of(Physical::INT32, Some(LogicalType::integer(16, true))),
        Kind::Integer => of(Physical::INT32, None),
        Kind::BigInt => of(Physical::INT64, None),
        Kind::Real => of(Physical::FLOAT, None),
        Kind::Double => of(Physical::DOUBLE, None),
        Kind::Decimal { precision, scale } => {
            let logical = Some(LogicalType::decimal(scale as i32, precision as i32));
            let is_narrow = precision <= INT64_PRECISION;
            let leaf = if is_narrow { of(Physical::INT64, logical) } else { fixed(logical) };
            leaf.with_precision(precision as i32).with_scale(scale as i32)
        }
        Kind::Date => of(Physical::INT32, Some(LogicalType::Date)),
        Kind::Time => of(Physical::INT64, Some(LogicalType::time(false, TimeUnit::MICROS))),
        Kind::Timestamp { in_utc } => {
            of(Physical::INT64, Some(LogicalType::timestamp(in_utc, TimeUnit::MICROS)))
        }
        Kind::Uuid => fixed(Some(LogicalType::Uuid)),
        Kind::Bytes => of(Physical::BYTE_ARRAY, None),
        Kind::Json => of(Physical::BYTE_ARRAY, Some(LogicalType::Json)),
        Kind::Text => of(Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    leaf.with_repetition(Repetition::OPTIONAL).build()
}

/// Writes the column's cells of one row group.
pub(super) fn write<'c>(
    writer: &mut SerializedColumnWriter<'_>,
    shape: &Shape,
    cells: impl Iterator<Item = Option<&'c str>>,
) -> Result<()> {
    let chunk = Chunk { writer, shape, cells };
    match shape.kind {
        Kind::Boolean => chunk.write::<BoolType>(&mut |text| Some(text == "t")),
        Kind::SmallInt | Kind::Integer => chunk.write::<Int32Type>(&mut |text| text.parse().ok()),
        Kind::BigInt => chunk.write::<Int64Type>(&mut |text| text.parse().ok()),
        Kind::Real => chunk.write::<FloatType>(&mut |text| text.parse().ok()),
        Kind::Double => chunk.write::<DoubleType>(&mut |text| text.parse().ok()),
        Kind::Decimal { precision: ..=INT64_PRECISION, scale } => {
            chunk.write::<Int64Type>(&mut |text| kind::unscaled(text, scale)?.try_into().ok())
        }
        Kind::Decimal { scale, .. } => chunk.write::<FixedLenByteArrayType>(&mut |text| {
            Some(kind::unscaled(text, scale)?.to_be_bytes().to_vec().into())
        }),
        Kind::Date => chunk.write::<Int32Type>(&mut kind::days),
        Kind::Time => chunk.write::<Int64Type>(&mut kind::microseconds_of_day),
        Kind::Timestamp { .. } => chunk.write::<Int64Type>(&mut kind::microseconds),
        Kind::Uuid => chunk.write::<FixedLenByteArrayType>(&mut |text| {
            Some(hex::decode(text.replace('-', "")).ok()?.into())
        }),
        Kind::Bytes => chunk.write::<ByteArrayType>(&mut |text| {
            Some(hex::decode(text.strip_prefix("\\x")?).ok()?.into())
        }),
        Kind::Json | Kind::Text => {
            let mut whole = WholeCells::default();
            chunk.write::<ByteArrayType>(&mut |text| {
                Some(whole.text(text.into(), shape.scalar).into())
            })
        }
    }
}

struct Chunk<'w, 'f, Cells> {
    writer: &'w mut SerializedColumnWriter<'f>,
    shape: &'w Shape,
    cells: Cells,
}

impl<'c, Cells: Iterator<Item = Option<&'c str>>> Chunk<'_, '_, Cells> {
    fn write<T: DataType>(self, parse: &mut dyn FnMut(&str) -> Option<T::T>) -> Result<()> {
        let (writer, mut cells) = (self.writer.typed::<T>(), self.cells.peekable());
        let (mut values, mut definitions, mut repetitions) = (Vec::new(), Vec::new(), Vec::new());
        let misread = || ParquetError::General(format!("cannot read `{}`", self.shape.column.name));
        while let Some(cell) = cells.next() {
            each_level(self.shape, cell, |definition, repetition, value| {
                definitions.push(definition);
                repetitions.push(repetition);
                value.map_or(Some(()), |text| parse(text).map(|value| values.push(value)))
            })
            .ok_or_else(misread)?;
            if definitions.len() >= BATCH_VALUES || cells.peek().is_none() {
                writer.write_batch(&values, Some(&definitions), Some(&repetitions))?;
                values.clear();
                definitions.clear();
                repetitions.clear();
            }
        }
        Ok(())
    }
}

/// Gives each value of a cell with its definition level, which counts the optional and repeated
/// fields that are present above it, and its repetition level: the list that it continues.
fn each_level(
    shape: &Shape,
    cell: Option<&str>,
    mut add: impl FnMut(i16, i16, Option<&str>) -> Option<()>,
) -> Option<()> {
    let (text, delimiter) = match (cell, shape.delimiter) {
        (None, _) => return add(0, 0, None),
        (Some(text), None) => return add(1, 0, Some(text)),
        (Some("{}"), Some(_)) => return add(1, 0, None),
        (Some(text), Some(delimiter)) => (text, delimiter),
    };
    let (mut depth, mut repetition) = (0, 0);
    for part in array::parts(text, delimiter)? {
        match part {
            Part::Open => depth += 1,
            Part::Close => depth -= 1,
            Part::Delimiter => repetition = depth,
            Part::Element(value) => {
                add(2 * depth + i16::from(value.is_some()), repetition, value.as_deref())?;
            }
        }
    }
    Some(())
}
