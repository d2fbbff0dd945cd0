//! The tools with which a caller names a database of its own.

use pgwright_generated::{connect_db, disconnect};
use pgwright_runtime::engine::{Call, Login};
use pgwright_runtime::result::{ColumnType, Output, Table};
use pgwright_runtime::{Error, Result};

use crate::Hooks;

impl connect_db::Hook for Hooks {
    async fn call(&self, call: &Call, args: connect_db::Args) -> Result<Output> {
        let connect_db::Args { host, port, user, password, database } = args;
        let port = port.try_into().map_err(Error::internal)?;
        let login = Login { host, port, user, password, database };
        let (handle, database) =
            call.engine().caller_databases().connect(call.caller(), login).await?;
        let advice = match call.caller().session {
            Some(_) => "Calls now go there unless they set `connection`.",
            None => "Only calls that set `connection` to this handle go there.",
        };
        let message = format!("Successfully connected to {}. {advice}", database.name());
        Ok(row([("connection", &handle), ("message", &message)]).with_fact("connection", handle))
    }
}

impl disconnect::Hook for Hooks {
    async fn call(&self, call: &Call, args: disconnect::Args) -> Result<Output> {
        let (engine, caller) = (call.engine(), call.caller());
        engine
            .caller_databases()
            .disconnect(caller, args.connection.as_deref().filter(|name| !name.is_empty()))?;
        let message = match engine.database(None, caller) {
            Ok(next) => format!("Disconnected. Calls without `connection` go to {}.", next.name()),
            Err(_) => "Disconnected.".to_owned(),
        };
        Ok(row([("message", &message)]))
    }
}

fn row<const N: usize>(cells: [(&str, &str); N]) -> Output {
    let mut table = Table::new(cells.map(|(name, _)| (name, ColumnType::TEXT)));
    table.push(cells.map(|(_, text)| Some(text)));
    table.into()
}
