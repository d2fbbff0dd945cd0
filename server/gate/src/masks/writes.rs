//! The target of a write, which no subquery can stand for.
//!
//! Invariant: a statement that could reach a protected column of its target is refused, unless
//! that is a plain item of `RETURNING`, which is masked in its place.

use pgwright_postgres::sql::checks::Mention;
use pgwright_postgres::{Error, Reason, Result};

use super::edits::{Editor, unsupported};
use super::lens::Viewpoint;
use super::names::{Names, Reference};
use super::selection;
use super::shape::{Shape, quoted};
use super::trace::{Origin, Output};
use super::verdict::refusal;
use crate::rules::Mask;
use crate::tree::Node;

/// A protected table that a statement writes to.
pub(super) struct Target<'t> {
    /// Its place among the statement's mentions.
    pub place: usize,
    pub mention: &'t Mention,
    pub shape: &'t Shape,
}

impl Target<'_> {
    /// Masks what the write returns, and refuses any other use of a protected column.
    pub fn protect(
        &self,
        names: &Names<'_>,
        outputs: &[Output<'_>],
        editor: &mut Editor<'_>,
        viewpoint: Viewpoint<'_>,
    ) -> Result<()> {
        let is_own = |write: &&&Node<'_>| {
            write.get("relation").get("location").size() == self.mention.offset
        };
        let write = *names.writes.iter().find(is_own).ok_or_else(unsupported)?;
        self.check_assignments(write)?;
        let returning = write.get("returningClause");
        let mut masked = Vec::new();
        for output in outputs.iter().filter(|output| output.is_returned) {
            if !editor.has_edit_at(output.reference.offset)
                && self.mask_returned(output, editor, viewpoint)?
            {
                masked.push(output.reference.offset);
            }
        }
        let versions = returning.get("options").items().iter();
        let mut aliases = vec![names.alias(self.mention), "old", "new", "excluded"];
        aliases.extend(
            versions.filter_map(|option| option.get("ReturningOption").get("value").text()),
        );
        // The rows to insert are worked out where the target cannot be seen.
        let in_reach =
            write.fields().iter().filter(|(key, _)| !["selectStmt", "withClause"].contains(key));
        for (key, clause) in in_reach {
            let is_returned = |star: &Reference<'_>| {
                let items = returning.get("exprs").items().iter();
                let mut items = items.map(|item| item.get("ResTarget").get("val").get("ColumnRef"));
                *key == "returningClause"
                    && items.any(|item| item.get("location").size() == star.offset)
            };
            for reference in
                Names::new(clause).references.iter().filter(|own| !masked.contains(&own.offset))
            {
                // Any other bare star is that of a subquery.
                if reference.last.is_some()
                    || !reference.qualifiers.is_empty()
                    || is_returned(reference)
                {
                    self.check_reference(reference, &aliases)?;
                }
            }
        }
        Ok(())
    }

    fn check_reference(&self, reference: &Reference<'_>, aliases: &[&str]) -> Result<()> {
        let is_own =
            reference.qualifiers.last().is_none_or(|qualifier| aliases.contains(qualifier));
        match reference.last.and_then(|name| self.shape.protection(name)).filter(|_| is_own) {
            Some(cause) if reference.is_tested && !cause.is_asked_for() && !cause.is_derived => {
                Ok(())
            }
            Some(cause) => Err(refusal(cause, "a write may only return it, as it is")),
            None if reference.is_row_of(aliases, &|name| self.shape.has_column(name)) => {
                let is_column = reference.qualifiers.is_empty()
                    && reference.last.is_some_and(|name| self.shape.has_column(name));
                let cause = self.shape.protections().next().filter(|_| !is_column);
                cause.map_or(Ok(()), |(_, cause)| {
                    Err(refusal(cause, &match reference.last.filter(|_| !reference.qualifiers.is_empty()) {
                        Some(name) => format!("`{name}`, which is no column of that table, cannot be a function of its row"),
                        None => "a write cannot use its whole row; list the columns".to_owned(),
                    }))
                })
            }
            None => Ok(()),
        }
    }

    /// Refuses a write that sets a protected column, or looks for a conflict in one.
    fn check_assignments(&self, write: &Node<'_>) -> Result<()> {
        let conflict = write.get("onConflictClause");
        let clauses = write
            .get("mergeWhenClauses")
            .items()
            .iter()
            .map(|clause| clause.get("MergeWhenClause"));
        let lists = [write.get("cols"), write.get("targetList"), conflict.get("targetList")];
        let lists = lists.into_iter().chain(clauses.clone().map(|clause| clause.get("targetList")));
        let set = lists
            .flat_map(Node::items)
            .filter_map(|target| target.get("ResTarget").get("name").text());
        if let Some(cause) = set.filter_map(|name| self.shape.protection(name)).next() {
            return Err(refusal(cause, "a write cannot set it"));
        }
        let mut keys = conflict.get("infer").get("indexElems").items().iter();
        if let Some(cause) =
            keys.find_map(|key| self.shape.protection(key.get("IndexElem").get("name").text()?))
        {
            return Err(refusal(cause, "a write cannot choose rows by it"));
        }
        // With no list of columns, values go to the first ones.
        let unlisted = clauses
            .filter(|clause| !clause.has("targetList"))
            .map(|clause| clause.get("values").items().len());
        let inserted = (write.has("selectStmt") && !write.has("cols")).then(|| {
            let rows = write.get("selectStmt").get("SelectStmt").get("valuesLists").items();
            let first = rows.first().map(|row| row.get("List").get("items").items());
            let is_counted = |row: &&[Node<'_>]| {
                !row.iter().any(|item| item.has("ColumnRef") || item.has("A_Indirection"))
            };
            first.filter(is_counted).map_or(usize::MAX, <[_]>::len)
        });
        let count = unlisted.chain(inserted).max().unwrap_or(0);
        match self.shape.columns.iter().take(count).find_map(|column| column.protection.as_ref()) {
            Some(cause) if cause.mask == Mask::Denied => Err(Error::refused(
                Reason::ProtectedColumn,
                "this table has hidden columns, so an INSERT must list the columns that it sets",
            )),
            Some(cause) => Err(refusal(cause, "a write cannot set it; list the columns to insert")),
            None => Ok(()),
        }
    }

    /// Whether the item holds a column of the target, and has been replaced.
    fn mask_returned(
        &self,
        output: &Output<'_>,
        editor: &mut Editor<'_>,
        viewpoint: Viewpoint<'_>,
    ) -> Result<bool> {
        let column = |origin: Option<Origin>| {
            self.shape.columns.get(origin.filter(|origin| origin.mention == self.place)?.column)
        };
        let Some(fields) = &output.fields else { return Ok(false) };
        let is_star = output.reference.last.is_none();
        if !fields
            .iter()
            .filter_map(|field| column(field.value.origin))
            .any(|own| is_star || own.protection.is_some())
        {
            return Ok(false);
        }
        let items = fields.iter().map(|field| {
            let qualifier = field.qualifier.map(|table| quoted(table) + ".").unwrap_or_default();
            match column(field.value.origin) {
                Some(own) if output.is_named && !is_star => {
                    selection::shown(own, &(qualifier + &quoted(&own.name)), viewpoint)
                }
                Some(own) => selection::item(own, field.qualifier, viewpoint),
                None => qualifier + &quoted(field.name),
            }
        });
        let list = items.collect::<Vec<_>>().join(", ");
        editor.replace(editor.name_at(output.reference.offset)?, &list).map(|()| true)
    }
}
