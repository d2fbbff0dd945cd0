//! The flags that hide and mask.

use clap::Args;
use pgwright_runtime::gate::{Mask, Pattern, Rules};

#[derive(Args, Clone)]
pub struct Flags {
    /// Hide a table, as [SCHEMA.]TABLE, where * stands for any characters; repeatable
    #[arg(long, global = true, value_name = "TABLE", value_parser = Pattern::table)]
    deny_table: Vec<Pattern>,
    /// Hide a column, as [SCHEMA.]TABLE.COLUMN; repeatable
    #[arg(long, global = true, value_name = "COLUMN", value_parser = Pattern::column)]
    deny_column: Vec<Pattern>,
    /// Mask a column with redact, hash, email or last4, as in users.email=email; repeatable
    #[arg(long, global = true, value_name = "COLUMN=KIND", value_parser = masked_column)]
    mask: Vec<(Pattern, Mask)>,
    /// Show a column that is masked because its name says it holds a credential; repeatable
    #[arg(long, global = true, value_name = "COLUMN", value_parser = Pattern::column)]
    reveal: Vec<Pattern>,
}

fn masked_column(written: &str) -> Result<(Pattern, Mask), String> {
    let (column, kind) = written.rsplit_once('=').ok_or("add =redact, =hash, =email or =last4")?;
    Ok((Pattern::column(column)?, kind.parse()?))
}

impl From<Flags> for Rules {
    fn from(flags: Flags) -> Self {
        let mut rules = Self::default();
        flags.deny_table.into_iter().for_each(|table| rules.deny_table(table));
        flags.deny_column.into_iter().for_each(|column| rules.add(column, Some(Mask::Denied)));
        flags.mask.into_iter().for_each(|(column, mask)| rules.add(column, Some(mask)));
        flags.reveal.into_iter().for_each(|column| rules.add(column, None));
        rules
    }
}
