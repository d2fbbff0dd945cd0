//! Runs the sections of a spec that writes, each with the results of those before it.

use std::sync::Mutex;

use pgwright_language::model::Section;

use super::filling::Filling;
use super::parts::Call;
use super::results::Results;
use super::slots;
use super::spec_read::{Audience, Tables, held};
use super::write::{MaxRows, Steps};
use crate::result::Table;
use crate::sql::Statement;
use crate::{Result, lock};

/// The sections that are not blank, each after its index.
struct Sections<'a, 's> {
    present: Vec<(usize, &'a Section)>,
    filling: &'a Filling<'a>,
    results: Mutex<&'a mut Results<'s>>,
}

impl Call {
    pub(super) async fn write_sections(
        &self,
        filling: &Filling<'_>,
        results: &mut Results<'_>,
        audience: Audience,
    ) -> Result<Tables> {
        let (mut present, mut statements) = (Vec::new(), Vec::new());
        for (index, section) in filling.spec.sections.iter().enumerate() {
            let Some(query) = self.query(section, filling, results)? else { continue };
            present.push((index, section));
            // A `LIMIT` would also limit what a write does.
            statements.push(match audience {
                Audience::Caller => query.into_statement().within(held(section, self.limits())),
                Audience::Hook => query.into_statement(),
            });
        }
        let steps = Sections { present, filling, results: Mutex::new(results) };
        let (found, output) =
            self.write_in_steps(statements, MaxRows::Operators, false, &steps).await?;
        let mut found = steps.present.iter().zip(found).peekable();
        let of_section =
            |index| found.next_if(|((own, _), _)| *own == index).map(|(_, table)| table);
        Ok(((0..filling.spec.sections.len()).map(of_section).collect(), output))
    }
}

impl Steps for Sections<'_, '_> {
    fn bind(&self, position: usize, statement: &mut Statement, _: &[Table]) -> Result<()> {
        let Some((_, section)) =
            self.present.get(position).filter(|(_, own)| own.waits_for.is_some())
        else {
            return Ok(());
        };
        let results = lock(&self.results);
        let pieces = self.filling.pieces(&section.sql, &results);
        let filled = slots::statement(&pieces, self.filling, &results, drop)?;
        statement.binds = filled.map(|filled| filled.binds).unwrap_or_default();
        Ok(())
    }

    fn check(&self, position: usize, table: &Table) -> Result<()> {
        let Some((index, _)) = self.present.get(position) else { return Ok(()) };
        lock(&self.results).accept(*index, table, &self.filling.arguments)
    }
}
