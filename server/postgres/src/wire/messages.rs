//! Turns the server's descriptions, errors and notices into pgwright's own types.

use std::io;

use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{ParameterDescriptionBody, RowDescriptionBody};

use crate::result::{Column, ColumnType};
use crate::{Code, Error};

const QUERY_CANCELED: &str = "57014";

pub(super) fn columns(description: &RowDescriptionBody) -> io::Result<Vec<Column>> {
    description.fields().map(|field| Ok(column(field.name(), field.type_oid()))).collect()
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
    }
}

/// The fields of an `ErrorResponse` or `NoticeResponse`. They may be cut short, since a message
/// can quote a value of any size.
pub(super) struct Report<'b>(pub &'b [u8]);

impl Report<'_> {
    fn field(&self, tag: u8) -> Option<String> {
        let value = self.0.split(|byte| *byte == 0).find_map(|field| field.strip_prefix(&[tag]))?;
        Some(String::from_utf8_lossy(value).into_owned())
    }

    /// Whether the server hangs up after it.
    pub fn is_fatal(&self) -> bool {
        // PgBouncer sends only the severity that PostgreSQL translates.
        matches!(self.field(b'V').or_else(|| self.field(b'S')).as_deref(), Some("FATAL" | "PANIC"))
    }

    pub fn notice(&self) -> String {
        format!(
            "{}: {}",
            self.field(b'S').unwrap_or_default(),
            self.field(b'M').unwrap_or_default()
        )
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
        error.position = self.field(b'P').and_then(|position| position.parse().ok());
        error
    }
}
