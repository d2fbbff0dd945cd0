//! What rendering needs to know about a column's type.

use std::borrow::Cow;

use tokio_postgres::types::{Kind, Oid, Type};

/// A type's name, and how its text is read.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnType {
    /// As `format_type` gives it.
    pub name: Cow<'static, str>,
    /// The kind of the value, or of an array's elements.
    pub scalar: Scalar,
    /// For an array, the byte between its elements.
    pub array_delimiter: Option<u8>,
}

/// The kinds of value that are not passed on as plain text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// Passed on as it is.
    Text,
    /// `t` or `f`.
    Boolean,
    /// A JSON number, if every reader holds it exactly.
    Integer,
    /// A JSON number, if it is finite.
    Float,
    /// Hexadecimal, of which markdown shows only the start.
    Bytes,
    /// Embedded, with its digits intact.
    Json,
    /// Given a `T` between its date and its time.
    Timestamp,
    /// The same, with its offset as RFC 3339 writes it.
    TimestampTz,
    /// Given the minutes of its offset.
    TimeTz,
    /// PostGIS's EWKB, shown as EWKT.
    Geometry,
}

impl ColumnType {
    /// `text`
    pub const TEXT: Self = Self::plain("text", Scalar::Text);
    /// `boolean`
    pub const BOOLEAN: Self = Self::plain("boolean", Scalar::Boolean);
    /// `bigint`
    pub const BIGINT: Self = Self::plain("bigint", Scalar::Integer);
    /// `double precision`
    pub const FLOAT: Self = Self::plain("double precision", Scalar::Float);
    /// `json`
    pub const JSON: Self = Self::plain("json", Scalar::Json);
    /// Stands in until the catalog has been asked.
    pub const UNKNOWN: Self = Self::plain("unknown", Scalar::Text);

    const fn plain(name: &'static str, scalar: Scalar) -> Self {
        Self { name: Cow::Borrowed(name), scalar, array_delimiter: None }
    }

    /// The kind of a whole value. That of an array is text.
    pub fn whole(&self) -> Scalar {
        if self.array_delimiter.is_some() { Scalar::Text } else { self.scalar }
    }

    /// One of PostgreSQL's own types, named as `format_type` names it.
    pub fn built_in(oid: Oid) -> Option<Self> {
        let ty = Type::from_oid(oid)?;
        Some(match ty {
            Type::TEXT => Self::TEXT,
            Type::BOOL => Self::BOOLEAN,
            Type::INT2 => Self::plain("smallint", Scalar::Integer),
            Type::INT4 => Self::plain("integer", Scalar::Integer),
            Type::INT8 => Self::BIGINT,
            Type::OID => Self::plain("oid", Scalar::Integer),
            Type::FLOAT4 => Self::plain("real", Scalar::Float),
            Type::FLOAT8 => Self::FLOAT,
            Type::BYTEA => Self::plain("bytea", Scalar::Bytes),
            Type::JSON => Self::JSON,
            Type::JSONB => Self::plain("jsonb", Scalar::Json),
            Type::TIMESTAMP => Self::plain("timestamp without time zone", Scalar::Timestamp),
            Type::TIMESTAMPTZ => Self::plain("timestamp with time zone", Scalar::TimestampTz),
            Type::TIME => Self::plain("time without time zone", Scalar::Text),
            Type::TIMETZ => Self::plain("time with time zone", Scalar::TimeTz),
            Type::VARCHAR => Self::plain("character varying", Scalar::Text),
            Type::BPCHAR => Self::plain("character", Scalar::Text),
            Type::VARBIT => Self::plain("bit varying", Scalar::Text),
            Type::CHAR => Self::plain("\"char\"", Scalar::Text),
            _ => match ty.kind() {
                // `int2vector` and `oidvector` count as arrays, but are not written as arrays.
                Kind::Array(element) if ty.name().starts_with('_') => {
                    let delimiter = if *element == Type::BOX { b';' } else { b',' };
                    let element = Self::built_in(element.oid())?;
                    Self {
                        name: format!("{}[]", element.name).into(),
                        array_delimiter: Some(delimiter),
                        ..element
                    }
                }
                _ if ty == Type::RECORD_ARRAY => {
                    Self { array_delimiter: Some(b','), ..Self::plain("record[]", Scalar::Text) }
                }
                _ => Self { name: ty.name().to_owned().into(), ..Self::TEXT },
            },
        })
    }
}
