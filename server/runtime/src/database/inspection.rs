//! Inspects the server and the role, in one round trip.

use std::time::Duration;

use pgwright_postgres::wire::Stage;

use super::baseline::Baseline;
use super::control;
use super::lease::Lease;
use super::pool::Pool;
use super::profile::{Extension, Profile};
use super::roles::Roles;
use crate::config::ConnectionSettings;
use crate::result::Table;
use crate::sql::Statement;
use crate::{Code, Error, Result};

/// A little over the timeout in [`PREPARE`].
const PATIENCE: Duration = Duration::from_secs(32);

/// The connection's timeout may be too short for a large catalog, but the owner's always holds.
/// A new session's baseline is not known yet, so the server decides.
const PREPARE: &str = "SELECT
    CASE WHEN pg_catalog.current_setting('statement_timeout')::interval NOT BETWEEN '1 ms' AND '30 s'
        THEN pg_catalog.set_config('statement_timeout', '30s', true) END,
    CASE WHEN pg_catalog.current_setting('server_encoding') = 'SQL_ASCII'
        THEN pg_catalog.set_config('client_encoding', 'SQL_ASCII', true) END";

/// On a session that holds the connection's settings, this brings back the owner's timeout.
const UNPIN: &str = "SET LOCAL statement_timeout TO DEFAULT";

const SERVER: &str =
    "SELECT pg_catalog.current_setting('server_version_num'), pg_catalog.version(), session_user,
    pg_catalog.current_database(), pg_catalog.current_setting('is_superuser') = 'on'";

const NO_ROWS: &str = "SELECT WHERE false";

const EXTENSIONS: &str = "SELECT extname, (SELECT nspname FROM pg_catalog.pg_namespace WHERE oid = extnamespace), extversion
    FROM pg_catalog.pg_extension";

/// A row if a volatile function is behind an operator or a cast that PostgreSQL does not ship.
const VOLATILE_OPERATORS: &str = "SELECT FROM (
        SELECT oprcode::oid FROM pg_catalog.pg_operator WHERE oid >= '16384'
        UNION ALL SELECT castfunc FROM pg_catalog.pg_cast WHERE oid >= '16384') AS used(function)
    WHERE (SELECT provolatile = 'v' FROM pg_catalog.pg_proc WHERE oid = used.function) LIMIT 1";

pub(super) async fn inspect(pool: &Pool, settings: &ConnectionSettings) -> Result<Profile> {
    let tables = match ask(pool, &mut pool.lease().await?, settings).await {
        Err((Stage::Unanswered, _)) => {
            pool.distrust_sessions();
            ask(pool, &mut pool.lease().await?, settings).await
        }
        answered => answered,
    };
    let tables = tables.map_err(|(_, error)| error)?;
    let [_begin, _first, _prepare, server, extensions, volatile_operators, rights, rest @ ..] =
        tables.as_slice()
    else {
        return Err(Error::internal("the inspection gave no result"));
    };
    let server = server.one()?;
    let extensions = extensions
        .rows()
        .map(|row| Ok(Extension { name: row.get(0)?, schema: row.get(1)?, version: row.get(2)? }));
    let is_superuser: bool = server.get(4)?;
    let described = || rights.rows().filter(|row| row.text(0).is_some());
    Ok(Profile {
        version: server.get(0)?,
        banner: server.get(1)?,
        role: server.get(2)?,
        database: server.get(3)?,
        privileges: match is_superuser {
            true => vec!["is a superuser".to_owned()],
            false => described().map(|row| row.get(0)).collect::<Result<_>>()?,
        },
        extensions: extensions.collect::<Result<_>>()?,
        has_volatile_operators: !volatile_operators.is_empty(),
        // With no `session` this is the `ROLLBACK`, which has no rows.
        roles: rest.first().map(Roles::read).transpose()?.unwrap_or_default(),
        has_open_extension: described().count() < rights.len(),
        revocations: (!is_superuser && described().next().is_some())
            .then(|| described().map(|row| row.text(1).map(str::to_owned)).collect())
            .flatten(),
    })
}

/// A session that is new learns its baseline on the way.
async fn ask(
    pool: &Pool,
    lease: &mut Lease,
    settings: &ConnectionSettings,
) -> Result<Vec<Table>, (Stage, Error)> {
    let is_new = lease.pooled().baseline.is_none();
    let once = |sql| Statement::new(sql, []).unprepared();
    let first = if is_new { Baseline::question(lease.announced_pid) } else { once(UNPIN) };
    // A superuser has every right, and this question takes a new backend milliseconds to plan.
    let privileges =
        if lease.announced_superuser { NO_ROWS } else { include_str!("privileges.sql") };
    let questions = [PREPARE, SERVER, EXTENSIONS, VOLATILE_OPERATORS, privileges].map(once);
    let (begin, rollback) = (&*control::BEGIN_READ, &*control::ROLLBACK);
    let roles = settings.session.as_ref().map(Roles::question);
    let batch: Vec<_> =
        [begin, &first].into_iter().chain(&questions).chain(&roles).chain([rollback]).collect();
    let tables = match lease.run_within(PATIENCE, &batch).await {
        Some(Ok(tables)) => tables,
        Some(Err(failure)) if failure.error.code == Code::QueryTimeout => {
            let hint = "The role's own statement_timeout is too short to inspect its rights.";
            return Err((failure.stage, failure.error.with_hint(hint)));
        }
        Some(Err(failure)) => return Err((failure.stage, failure.error)),
        None => return Err((Stage::Later, pool.cause_of_silence(lease).await)),
    };
    if let Some(answer) = tables.get(1).filter(|_| is_new) {
        lease
            .pooled_mut()
            .learn_baseline(answer, settings)
            .map_err(|error| (Stage::Later, error))?;
    }
    let is_superuser = tables.get(3).and_then(|server| server.rows().next()?.text(4)) == Some("t");
    if !is_superuser && std::mem::take(&mut lease.announced_superuser) {
        return Box::pin(ask(pool, lease, settings)).await;
    }
    Ok(tables)
}
