//! Examines a database that answers: its version, encryption, grants and extensions.

use pgwright_runtime::connect::Socket;
use pgwright_runtime::database::{Profile, ScopedDatabase, Status};
use pgwright_runtime::sql::{Builder, Statement};
use pgwright_runtime::{Result, abridged};

use super::personal;
use crate::commands::findings::{Finding, Level, Probe};

const OLDEST_VERSION: u32 = 140_000;

/// Each schema of the user's, with how many tables and views it has, and how many can be read.
const SCHEMAS: &str = r"
    SELECT n.nspname, count(c.oid), count(c.oid) FILTER (
        WHERE pg_catalog.has_schema_privilege(n.oid, 'USAGE')
          AND pg_catalog.has_any_column_privilege(c.oid, 'SELECT'))
    FROM pg_catalog.pg_namespace n
    LEFT JOIN pg_catalog.pg_class c
      ON c.relnamespace = n.oid AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
    WHERE n.nspname NOT LIKE 'pg\_%' AND n.nspname <> 'information_schema'
    GROUP BY n.nspname";

/// The readable tables that row security binds, and whether any policy lets the role read a row.
const FILTERED: &str = "
    SELECT n.nspname, c.oid::pg_catalog.regclass::text, EXISTS (
        SELECT FROM pg_catalog.pg_policy p, pg_catalog.unnest(p.polroles) AS role
        WHERE p.polrelid = c.oid AND p.polpermissive AND p.polcmd IN ('r', '*')
          AND (role = 0 OR pg_catalog.pg_has_role(role, 'USAGE')))
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relrowsecurity AND pg_catalog.row_security_active(c.oid)
      AND pg_catalog.has_any_column_privilege(c.oid, 'SELECT')
    ORDER BY 2";

/// Extensions that only some tools need, and those tools.
const OPTIONAL_EXTENSIONS: [(&str, &str); 2] =
    [("vector", "vector_search and hybrid_search"), ("pg_trgm", "resolve_mentions")];

pub async fn examine(probe: &Probe) -> Vec<Finding> {
    let (Ok(profile), Status::Available) = (&probe.outcome, probe.status) else {
        return Vec::new();
    };
    let (database, name) = (&probe.database.for_operator(), probe.database.name());
    let mut report = Vec::new();
    if profile.version < OLDEST_VERSION {
        let finding = Finding::new(Level::Warning, name, "some tools fail before PostgreSQL 14");
        report.push(finding.remedy("Upgrade the server."));
    }
    report.push(encryption(database).await);
    for findings in
        [grants(database).await, row_security(database).await, personal::examine(database).await]
    {
        report.extend(
            findings.unwrap_or_else(|error| vec![Finding::new(Level::Failure, name, error)]),
        );
    }
    report.push(statement_statistics(database, profile).await);
    report.extend(OPTIONAL_EXTENSIONS.map(|(extension, tools)| {
        match profile.extension(extension) {
            Some(found) => Finding::new(Level::Ok, name, format!("{extension} {}", found.version)),
            None => Finding::new(Level::Note, name, format!("{extension} is not installed"))
                .remedy(format!("For {tools}, run CREATE EXTENSION {extension}.")),
        }
    }));
    report
}

/// Looks at a socket of our own, since behind a pooler `pg_stat_ssl` describes the pooler's.
async fn encryption(database: &ScopedDatabase) -> Finding {
    const REMEDY: &str = "Set sslmode=verify-full, with sslrootcert.";
    let (name, target) = (database.name(), &database.settings.target);
    let finding = |level, text| Finding::new(level, name, text);
    match target.connect().await.map(|link| link.socket) {
        Err(error) => Finding::new(Level::Failure, name, error),
        Ok(Socket::Tls(_)) if target.sslmode() == "verify-full" => {
            finding(Level::Ok, "encrypted, and the server is verified")
        }
        Ok(Socket::Tls(_)) => {
            finding(Level::Note, "encrypted, but the server's name is not verified").remedy(REMEDY)
        }
        Ok(Socket::Tcp(stream)) if !stream.peer_addr().is_ok_and(|at| at.ip().is_loopback()) => {
            finding(Level::Warning, "data crosses the network unencrypted").remedy(REMEDY)
        }
        Ok(Socket::Tunnel(_)) => {
            finding(Level::Note, "encrypted by ssh, but only as far as the bastion").remedy(REMEDY)
        }
        Ok(_) => finding(Level::Ok, "not encrypted, but on this machine"),
    }
}

async fn grants(database: &ScopedDatabase) -> Result<Vec<Finding>> {
    let (name, policy) = (database.name(), &database.settings.policy);
    let (mut tables, mut readable) = (0, 0);
    for row in database.fetch(Statement::new(SCHEMAS, [])).await?.rows() {
        let schema: String = row.get(0)?;
        if policy.allows(&schema) {
            tables += row.get::<i64>(1)?;
            readable += row.get::<i64>(2)?;
        }
    }
    let text = format!("the role can read {readable} of {tables} tables and views");
    let remedy = format!("`pgwright grants {name}` prints the grants for the rest.");
    Ok(vec![match readable {
        _ if readable == tables => Finding::new(Level::Ok, name, text),
        0 => Finding::new(Level::Warning, name, text).remedy(remedy),
        _ => Finding::new(Level::Note, name, text).remedy(remedy),
    }])
}

/// A grant says nothing of the rows that a policy hides.
async fn row_security(database: &ScopedDatabase) -> Result<Vec<Finding>> {
    let found = database.fetch(Statement::new(FILTERED, [])).await?;
    let allowed = || {
        found
            .rows()
            .filter(|row| row.text(0).is_some_and(|schema| database.settings.policy.allows(schema)))
    };
    let finding = |has_policy, level, effect: &str| {
        let tables = allowed().filter(|row| row.text(2) == Some(has_policy));
        let tables: Vec<_> = tables.filter_map(|row| row.text(1)).collect();
        let (count, names) = (tables.len(), abridged(&tables.join(", "), 200));
        let text = format!("row-level security {effect} {count} of those tables: {names}");
        (count > 0).then(|| Finding::new(level, database.name(), text))
    };
    let empty = finding("f", Level::Warning, "hides every row of").map(|finding| {
        finding
            .remedy("No policy lets this role read them. Add one with CREATE POLICY … FOR SELECT.")
    });
    Ok(empty.into_iter().chain(finding("t", Level::Note, "may hide some rows of")).collect())
}

async fn statement_statistics(database: &ScopedDatabase, profile: &Profile) -> Finding {
    const EXTENSION: &str = "pg_stat_statements";
    let warning = |cause: &str| {
        let text = format!("{EXTENSION} {cause}, so the slowest queries cannot be reported");
        Finding::new(Level::Warning, database.name(), text)
    };
    let Some(extension) = profile.extension(EXTENSION) else {
        return warning("is not installed").remedy(format!(
            "Add it to shared_preload_libraries, restart, and run CREATE EXTENSION {EXTENSION}."
        ));
    };
    let mut sql = Builder::default();
    sql.text("SELECT FROM ").ident(&extension.schema).text(".pg_stat_statements(false) LIMIT 1");
    match database.fetch(sql.finish()).await {
        Ok(_) => {
            Finding::new(Level::Ok, database.name(), format!("{EXTENSION} {}", extension.version))
        }
        Err(error) => warning(&format!("cannot be read ({})", error.message)).remedy(
            "Add it to shared_preload_libraries and restart, and grant USAGE on its schema.",
        ),
    }
}
