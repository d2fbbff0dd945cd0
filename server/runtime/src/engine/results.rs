//! What a spec's sections have given so far, as later sections and messages read it.

use pgwright_language::model::{Arguments, ERROR_FIELDS, Expect, Section, Spec, Unmet};
use pgwright_language::nearest;
use serde_json::Value;
use tokio_postgres::types::Type as SqlType;

use crate::result::{Cell, Column, Table};
use crate::sql::Bind;
use crate::{Code, Error, Result, render};

/// The outcomes of one run of a spec's sections.
pub(crate) struct Results<'s> {
    spec: &'s Spec,
    /// Of the sections whose row is read.
    tables: Vec<Option<Table>>,
    errors: Vec<Option<Error>>,
    /// The expectation that did not hold.
    pub unmet: Option<&'s Expect>,
    /// Whether the tables are descriptions, with no rows to them.
    is_trial: bool,
}

impl<'s> Results<'s> {
    pub fn new(spec: &'s Spec) -> Self {
        let count = spec.sections.len();
        Self {
            spec,
            tables: vec![None; count],
            errors: vec![None; count],
            unmet: None,
            is_trial: false,
        }
    }

    /// For statements that are only prepared, in which a cell is a null of its type.
    pub fn for_trial(spec: &'s Spec) -> Self {
        Self { is_trial: true, ..Self::new(spec) }
    }

    /// Keeps a section's table for those that read it.
    pub fn keep(&mut self, index: usize, table: &Table) {
        self.tables.get_mut(index).into_iter().for_each(|kept| *kept = Some(table.clone()));
    }

    /// Holds a section's table to what the spec asks of it.
    pub fn accept(&mut self, index: usize, table: &Table, arguments: &Arguments) -> Result<()> {
        let Some(section) = self.spec.sections.get(index) else { return Ok(()) };
        let rows = table.rows_affected().unwrap_or(table.len() as u64);
        let is_whole = table.cut.is_none() || table.rows_affected().is_some();
        let rows = rows + u64::from(!is_whole);
        let outcome = || {
            let verb = if table.rows_affected().is_some() { "changed" } else { "gave" };
            let (more, plural) =
                (if is_whole { "" } else { "at least " }, if rows == 1 { "" } else { "s" });
            format!("{} {verb} {more}{rows} row{plural}", subject(section))
        };
        if let Some(expect) = section.expect.as_ref().filter(|expect| !expect.allows(rows)) {
            self.unmet = Some(expect);
            let message = match &expect.message {
                Some(message) => message.fill(&self.values(arguments)),
                None => format!("{}, and must have {}", outcome(), expect.wanted()),
            };
            let code = match expect.error {
                Unmet::ExpectationFailed => Code::ExpectationFailed,
                Unmet::ObjectNotFound => Code::ObjectNotFound,
                Unmet::InvalidParameter => Code::InvalidParameter,
            };
            return Err(Error::new(code, message));
        }
        if section.read_columns.is_empty() {
            return Ok(());
        }
        if rows > 1 {
            let message = format!("{}, where a later one needs a single row", outcome());
            return Err(Error::new(Code::ExpectationFailed, message));
        }
        self.keep(index, table);
        section.read_columns.iter().try_for_each(|name| cell(section, table, name).map(drop))
    }

    /// Notes that a section has failed, and forgets the rows of the transaction that this ended.
    pub fn fail(&mut self, index: usize, error: Error) {
        self.tables.fill(None);
        self.errors.get_mut(index).into_iter().for_each(|kept| *kept = Some(error.clone()));
    }

    pub fn error(&self, index: usize) -> Option<&Error> {
        self.errors.get(index)?.as_ref()
    }

    /// `{{ title.column }}`. Of a section that has not run, it is null.
    pub fn bind(&self, title: &str, name: &str) -> Result<Bind> {
        let Some((index, section)) = self.find(title) else { return Ok(Bind::null()) };
        if section.may_fail.is_some() && ERROR_FIELDS.contains(&name) {
            let text = self.error(index).and_then(|error| error_field(error, name));
            return Ok(text.map_or_else(Bind::null, Bind::text).cast(&SqlType::TEXT));
        }
        let Some(Some(table)) = self.tables.get(index) else { return Ok(Bind::null()) };
        // A null in place of a row that was not found would let the next statement do nothing.
        if table.is_empty() && section.expect.is_none() && !self.is_trial {
            let message = format!("{} gave no row, where a later one needs one", subject(section));
            return Err(Error::new(Code::ExpectationFailed, message));
        }
        let (column, cell) = cell(section, table, name)?;
        let bind = cell.map_or_else(Bind::null, |cell| Bind::text(cell.text));
        // Text takes its type from where it stands, as a `string` does.
        let is_text = column.type_oid == SqlType::TEXT.oid();
        Ok(if is_text { bind } else { bind.declared_as(column.type_oid) })
    }

    /// `{% if title.column %}`
    pub fn holds(&self, title: &str, name: &str) -> bool {
        self.find(title).is_some_and(|(index, _)| {
            self.fields(index).get(name).is_some_and(|value| !value.is_null() && *value != false)
        })
    }

    /// What a message may show: the arguments, and each section's cells under its title.
    pub fn values(&self, arguments: &Arguments) -> Arguments {
        let mut values = arguments.clone();
        for (index, section) in self.spec.sections.iter().enumerate() {
            let (Some(title), fields) = (&section.title, self.fields(index)) else { continue };
            match values.get_mut(title) {
                _ if fields.is_empty() => {}
                Some(Value::Object(own)) => {
                    fields.into_iter().for_each(|(name, cell)| _ = own.entry(name).or_insert(cell));
                }
                // A parameter of the same name keeps `{{ name }}`.
                Some(_) => {
                    values.extend(
                        fields.into_iter().map(|(name, cell)| (format!("{title}.{name}"), cell)),
                    );
                }
                None => _ = values.insert(title.clone(), fields.into()),
            }
        }
        values
    }

    fn fields(&self, index: usize) -> Arguments {
        if let Some(error) = self.error(index) {
            let field = |name: &str| (name.to_owned(), error_field(error, name).into());
            return ERROR_FIELDS.map(field).into_iter().collect();
        }
        let table = self.tables.get(index).and_then(Option::as_ref);
        table.map(first_row).into_iter().flatten().collect()
    }

    fn find(&self, title: &str) -> Option<(usize, &'s Section)> {
        let mut all = self.spec.sections.iter().enumerate();
        all.find(|(_, section)| section.title.as_deref() == Some(title))
    }
}

/// The cells of a table's first row that are not null, by name.
pub(super) fn first_row(table: &Table) -> impl Iterator<Item = (String, Value)> {
    let cells = table.rows().take(1).flat_map(|row| table.columns.iter().zip(row.cells()));
    let known = cells.filter(|(_, cell)| cell.is_some());
    known.map(|(column, cell)| (column.name.clone(), render::json_cell(cell, &column.ty)))
}

fn cell<'t>(
    section: &Section,
    table: &'t Table,
    name: &str,
) -> Result<(&'t Column, Option<Cell<'t>>)> {
    let mut columns = table.columns.iter().enumerate();
    let Some((position, column)) = columns.find(|(_, column)| column.name == name) else {
        let message = format!("{} returns no column `{name}`", subject(section));
        let names = table.columns.iter().map(|column| column.name.as_str());
        let error = Error::new(Code::ConfigError, message);
        return Err(match table.columns.is_empty() {
            true => error.with_hint(format!("Its SQL needs RETURNING {name}.")),
            false => error.with_suggestions(&nearest(name, names)),
        });
    };
    match table.rows().next().and_then(|row| row.cell(position)) {
        Some(cell) if cell.full_chars.is_some() => {
            let message = format!("`{name}` of {} is too long to pass on", subject(section));
            Err(Error::new(Code::ResultTooLarge, message))
        }
        cell => Ok((column, cell)),
    }
}

fn error_field(error: &Error, name: &str) -> Option<String> {
    match name {
        "error" => Some(error.message.clone()),
        "error_code" => Some(error.code.name().to_owned()),
        _ => error.hint.clone(),
    }
}

fn subject(section: &Section) -> String {
    let named = section.title.as_ref().map(|title| format!("the section `{title}`"));
    named.unwrap_or_else(|| "the statement".to_owned())
}
