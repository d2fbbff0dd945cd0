//! Writes the messages that parse, bind and run one statement.

use bytes::{BufMut, BytesMut};
use postgres_protocol::IsNull;
use postgres_protocol::message::frontend;

use crate::sql::{Bind, Statement, Wanted};
use crate::{Encoding, Error, Result};

/// Written by hand, since the library takes the text only as UTF-8.
pub(super) fn parse(
    name: &str,
    statement: &Statement,
    encoding: Encoding,
    out: &mut BytesMut,
) -> Result<()> {
    let text = encoding.encode(&statement.text).ok_or_else(unencodable)?;
    if text.contains(&0) {
        return Err(unsendable("it holds a NUL"));
    }
    let binds = i16::try_from(statement.binds.len()).map_err(|_| too_many_parameters())?;
    let length = 4 + name.len() + 1 + text.len() + 1 + 2 + 4 * statement.binds.len();
    out.put_u8(b'P');
    out.put_i32(i32::try_from(length).map_err(unsendable)?);
    for part in [name.as_bytes(), &text] {
        out.put_slice(part);
        out.put_u8(0);
    }
    out.put_i16(binds);
    statement.binds.iter().for_each(|bind| out.put_u32(bind.sent_type()));
    Ok(())
}

/// Binds and runs a parsed statement. With no format codes, values go both ways as text.
pub(super) fn execute(
    name: &str,
    statement: &Statement,
    encoding: Encoding,
    out: &mut BytesMut,
) -> Result<()> {
    if statement.wanted == Wanted::ColumnsOnly {
        return frontend::describe(b'S', name, out).map_err(unsendable);
    }
    let write = |bind: &Bind, out: &mut BytesMut| {
        let Some(text) = &bind.text else { return Ok(IsNull::Yes) };
        out.put_slice(&encoding.encode(text).ok_or_else(unencodable)?);
        Ok(IsNull::No)
    };
    frontend::bind("", name, [], &statement.binds, write, [], out).map_err(
        |cause| match cause {
            frontend::BindError::Conversion(_) => unencodable(),
            frontend::BindError::Serialization(_) => too_many_parameters(),
        },
    )?;
    if statement.wanted == Wanted::ColumnsAndRows {
        frontend::describe(b'P', "", out).map_err(unsendable)?;
    }
    frontend::execute("", 0, out).map_err(unsendable)
}

fn too_many_parameters() -> Error {
    unsendable("it has too many parameters")
}

fn unencodable() -> Error {
    unsendable("it has a character that the connection's `client_encoding` lacks")
}

fn unsendable(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the statement cannot be sent: {cause}"))
}
