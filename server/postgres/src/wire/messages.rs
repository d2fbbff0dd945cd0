//! Turns the server's descriptions, errors and notices into pgwright's own types.

use std::io;

use bytes::Buf;
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::ParameterDescriptionBody;

use crate::result::{Column, ColumnType, Origin};
use crate::{Code, Encoding, Error};

const QUERY_CANCELED: &str = "57014";

/// Reads a `RowDescription`, and where its last column is from. The library would refuse a name that is not UTF-8.
pub(super) fn columns(mut body: &[u8], encoding: Encoding) -> io::Result<(Vec<Column>, Origin)> {
    let (count, mut origin) = (body.try_get_u16()?, Origin::default());
    let mut field = || {
        let name = body.split(|byte| *byte == 0).next().unwrap_or_default();
        body = body.get(name.len() + 1..).unwrap_or_default();
        origin = Origin { relation_oid: body.try_get_u32()?, number: body.try_get_i16()? };
        let type_oid = body.try_get_u32()?;
        let (_size, modifier) = (body.try_get_i16()?, body.try_get_i32()?);
        let _format = body.try_get_i16()?;
        Ok(Column {
            type_modifier: modifier.try_into().ok(),
            ..column(&encoding.decode(name), type_oid)
        })
    };
    let columns = (0..count).map(|_| field()).collect::<io::Result<_>>()?;
    Ok((columns, origin))
}

pub(super) fn parameters(description: &ParameterDescriptionBody) -> io::Result<Vec<Column>> {
    description
        .parameters()
        .enumerate()
        .map(|(index, oid)| Ok(column(&format!("${}", index + 1), oid)))
        .collect()
}

fn column(name: &str, type_oid: u32) -> Column {
    Column {
        name: name.to_owned(),
        ty: ColumnType::built_in(type_oid).unwrap_or(ColumnType::UNKNOWN),
        type_oid,
        type_modifier: None,
    }
}

/// The fields of an `ErrorResponse` or `NoticeResponse`. They may be cut short, since a message
/// can quote a value of any size.
pub(super) struct Report<'b>(pub &'b [u8], pub Encoding);

impl Report<'_> {
    fn field(&self, tag: u8) -> Option<String> {
        let value = self.0.split(|byte| *byte == 0).find_map(|field| field.strip_prefix(&[tag]))?;
        Some(self.1.decode(value).into_owned())
    }

    /// Whether the server hangs up after it.
    pub fn is_fatal(&self) -> bool {
        matches!(self.severity().as_deref(), Some("FATAL" | "PANIC"))
    }

    pub fn is_warning(&self) -> bool {
        self.severity().as_deref() == Some("WARNING")
    }

    fn severity(&self) -> Option<String> {
        // PgBouncer sends only the severity that PostgreSQL translates.
        self.field(b'V').or_else(|| self.field(b'S'))
    }

    pub fn notice(&self) -> String {
        let severity = self.field(b'S').unwrap_or_default();
        let parts = [(severity.as_str(), b'M'), ("DETAIL", b'D'), ("HINT", b'H')];
        let said =
            parts.iter().filter_map(|(label, tag)| Some(format!("{label}: {}", self.field(*tag)?)));
        said.collect::<Vec<_>>().join(" ")
    }

    /// The index of the parameter whose text its type does not accept. The context names it in any
    /// language, as in `unnamed portal parameter $2 = '...'`.
    pub fn unreadable_bind(&self) -> Option<usize> {
        let context = self.field(b'W').filter(|_| self.field(b'C').as_deref() == Some("22P02"))?;
        let number = context.split_once('$')?.1.split(|c: char| !c.is_ascii_digit()).next()?;
        number.parse::<usize>().ok()?.checked_sub(1)
    }

    pub fn error(&self) -> Error {
        let sqlstate = self.field(b'C');
        let code = match sqlstate.as_deref() {
            _ if self.is_fatal() => Code::ConnectionUnavailable,
            Some(QUERY_CANCELED) => Code::QueryTimeout,
            _ => Code::PostgresError,
        };
        let mut error = Error::new(code, self.field(b'M').unwrap_or_default());
        error.sqlstate = sqlstate;
        error.detail = self.field(b'D');
        error.hint = self.field(b'H');
        error.relation = self.field(b's').zip(self.field(b't'));
        error.position = self.field(b'P').and_then(|position| position.parse().ok());
        error
    }
}
