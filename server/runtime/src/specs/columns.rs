//! Compares the columns that a spec declares with those that PostgreSQL describes.

use pgwright_language::model::Column;
use pgwright_language::{Mistake, suggest};

use crate::database::ScopedDatabase;
use crate::result::Table;
use crate::sql::{Bind, Statement};
use crate::{Code, Result};

/// Whether the type written in `$1` fits the type `$2`; no row if there is no such type. A result
/// names a domain by its base, and all text, enums included, reaches a caller as a string.
const FITS: &str = r#"SELECT d.oid = a.oid OR d.typbasetype = a.oid
        OR (d.typcategory = 'A') = (a.typcategory = 'A') AND de.typcategory = 'S'
            AND (ae.typcategory IN ('S', 'E') OR ae.oid = 'pg_catalog."char"'::pg_catalog.regtype)
    FROM pg_catalog.pg_type d, pg_catalog.pg_type a, pg_catalog.pg_type de, pg_catalog.pg_type ae
    WHERE d.oid = pg_catalog.to_regtype($1) AND a.oid = $2
      AND de.oid = CASE d.typcategory WHEN 'A' THEN d.typelem ELSE d.oid END
      AND ae.oid = CASE a.typcategory WHEN 'A' THEN a.typelem ELSE a.oid END"#;

/// Each difference, with the index of the declared column that it is about.
pub(super) async fn compare(
    database: &ScopedDatabase,
    declared: &[Column],
    described: &Table,
) -> Result<Vec<(Option<usize>, Mistake)>> {
    let differs = |message, help| Mistake::new("columns_differ", message, help);
    let names = || described.columns.iter().map(|column| column.name.as_str());
    let undeclared = || names().filter(|name| declared.iter().all(|column| column.name != *name));
    let mut found = Vec::new();
    let mut misnamed = 0;
    for (index, column) in declared.iter().enumerate() {
        let in_place = described.columns.get(index).filter(|actual| actual.name == column.name);
        let actual = in_place.or_else(|| described.columns.iter().find(|a| a.name == column.name));
        let Some(actual) = actual else {
            misnamed += 1;
            let message = format!("the query returns no column `{}`", column.name);
            found.push((Some(index), differs(message, suggest(&column.name, undeclared()))));
            continue;
        };
        let asked = [Bind::text(&column.sql_type), Bind::oid(actual.type_oid)];
        let fits = match database.fetch(Statement::new(FITS, asked)).await {
            Ok(table) => table.rows().next().map(|row| row.get(0)).transpose()?,
            Err(error) if error.code == Code::PostgresError => None,
            Err(error) => return Err(error),
        };
        let message = match fits {
            Some(true) => continue,
            Some(false) => {
                format!("`{}` is {}, not {}", column.name, actual.ty.name, column.sql_type)
            }
            None => format!("`{}` is not a PostgreSQL type", column.sql_type),
        };
        found.push((Some(index), differs(message, format!("declare it as `{}`", actual.ty.name))));
    }
    let same = names().eq(declared.iter().map(|column| column.name.as_str()));
    if !declared.is_empty() && !same && (misnamed == 0 || undeclared().count() > misnamed) {
        let message = format!("the query returns `{}`", names().collect::<Vec<_>>().join("`, `"));
        found.push((None, differs(message, "declare exactly these, in this order".to_owned())));
    }
    Ok(found)
}
