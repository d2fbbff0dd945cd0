//! Remembers the types that PostgreSQL does not ship: enums, domains, and those of extensions.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::Result;
use crate::lock;
use crate::result::{ColumnType, Scalar, Table};
use crate::sql::{Bind, Statement};

/// For each type: its name, its delimiter if it is an array, and the type beneath its domains.
const LOOKUP: &str = "WITH RECURSIVE beneath(asked, oid, delimiter, depth) AS (
        SELECT t.oid, t.oid, NULL::text COLLATE \"C\", 0 FROM pg_catalog.pg_type t WHERE t.oid = ANY ($1::oid[])
        UNION ALL
        SELECT b.asked, inner_type.oid, CASE WHEN t.typtype = 'd' THEN b.delimiter ELSE inner_type.typdelim::text END, b.depth + 1
        FROM beneath b
        JOIN pg_catalog.pg_type t ON t.oid = b.oid
        JOIN pg_catalog.pg_type inner_type ON inner_type.oid = CASE
            WHEN t.typtype = 'd' THEN t.typbasetype
            WHEN b.delimiter IS NULL AND t.typoutput = 'pg_catalog.array_out'::pg_catalog.regproc THEN t.typelem END)
    SELECT DISTINCT ON (b.asked) b.asked, pg_catalog.format_type(b.asked, NULL), b.delimiter, b.oid,
        (SELECT t.typtype = 'b' AND t.typname IN ('geometry', 'geography') FROM pg_catalog.pg_type t WHERE t.oid = b.oid)
    FROM beneath b ORDER BY b.asked, b.depth DESC";

#[derive(Default)]
pub(super) struct Types(Mutex<HashMap<u32, ColumnType>>);

impl Types {
    /// Fills in the types that are known. If any is not, gives the query that [`Self::learn`] reads.
    pub fn name_columns(&self, tables: &mut [Table]) -> Option<Statement> {
        let mut unknown = Vec::new();
        let columns = tables
            .iter_mut()
            .flat_map(|table| table.columns.iter_mut().chain(&mut table.parameters));
        for column in columns.filter(|column| column.ty == ColumnType::UNKNOWN) {
            match lock(&self.0).get(&column.type_oid) {
                Some(known) => column.ty = known.clone(),
                None => unknown.push(column.type_oid.to_string()),
            }
        }
        (!unknown.is_empty()).then(|| Statement::new(LOOKUP, [Bind::array(unknown)]))
    }

    pub fn learn(&self, found: &Table) -> Result<()> {
        for row in found.rows() {
            let built_in =
                ColumnType::built_in(row.get(3)?).filter(|ty| ty.array_delimiter.is_none());
            let scalar = if row.get(4)? {
                Scalar::Geometry
            } else {
                built_in.map_or(Scalar::Text, |ty| ty.scalar)
            };
            let array_delimiter = row.text(2).and_then(|delimiter| delimiter.bytes().next());
            let ty = ColumnType { name: row.get::<String>(1)?.into(), scalar, array_delimiter };
            lock(&self.0).insert(row.get(0)?, ty);
        }
        Ok(())
    }

    /// Lets renamed types be seen.
    pub fn forget(&self) {
        lock(&self.0).clear();
    }
}
