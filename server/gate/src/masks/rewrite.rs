//! Makes a statement safe to send: masks in the place of its protected tables, or a refusal.

use pgwright_postgres::Result;
use pgwright_postgres::sql::checks::Mention;
use pgwright_postgres::sql::{Statement, trusted};

use super::edits::{Editor, Moves, Wrapping, unsupported};
use super::lens::Viewpoint;
use super::names::{Names, SYSTEM_COLUMNS};
use super::shape::{Column, Name, Shape, Shapes, quoted};
use super::trace::{Purpose, Tracer};
use super::writes::Target;
use super::{catalogs, ddl, hidden, outputs, selection, verdict};
use crate::analysis::Bound;
use crate::relations::is_catalog;
use crate::rules::{Mask, Rules};
use crate::tree::{self, Node};
use crate::walk;

/// A statement on its way, with what it names.
#[derive(Clone, Copy)]
pub struct Subject<'s> {
    /// As its author wrote it.
    pub statement: &'s Statement,
    /// All that it reads or writes.
    pub relations: &'s [Mention],
    /// Whether it changes a definition.
    pub is_ddl: bool,
    /// Whether the catalogs must still list what is hidden, as they must for the count of a write.
    pub sees_hidden: bool,
}

impl Subject<'_> {
    /// Whether its catalogs leave out what is denied. A definition would outlast what that needs.
    fn hides(&self, rules: &Rules) -> bool {
        rules.denies() && !self.sees_hidden && !self.is_ddl
    }
}

/// The text that is sent in place of a statement's own.
#[derive(Debug, Default)]
pub struct Rewrite {
    text: String,
    moves: Moves,
    /// For the reply.
    pub notices: Vec<String>,
    /// Whether the transaction must have the key of `hash`.
    pub needs_key: bool,
    /// Whether [`find_denied`](super::find_denied) must go ahead of it.
    pub needs_denied: bool,
    /// Whether it asks the catalog in a way whose cost the planner overrates enough to compile it.
    pub asks_catalog: bool,
}

impl Rewrite {
    /// The statement with this text.
    pub fn applied_to(&self, statement: &Statement) -> Statement {
        let mut sent = statement.clone();
        trusted::text_of(&mut sent).clone_from(&self.text);
        sent
    }

    /// Where in the statement's own text a character of this one lies.
    pub fn position_in(&self, statement: &Statement, position: usize) -> Option<usize> {
        self.moves.back(position, statement.text(), &self.text)
    }
}

/// The character at which a statement first names a relation, counted from 1.
pub fn position_of(statement: &Statement, name: &Name) -> Option<usize> {
    let mentions = walk::survey(statement.text()).ok()?.relations;
    position(statement.text(), mentions.iter().find(|mention| name.is(mention))?)
}

fn position(sql: &str, mention: &Mention) -> Option<usize> {
    Some(sql.get(..mention.offset)?.chars().count() + 1)
}

/// Whether a statement must pass [`protect`]. Any other may go as it is.
///
/// `shapes` must hold each of its relations that exists and [`needs_shape`](super::needs_shape).
pub fn is_affected(subject: Subject<'_>, shapes: &Shapes, viewpoint: Viewpoint<'_>) -> bool {
    let rules = &viewpoint.policy.rules;
    let named = subject.statement.checks.named_columns.as_deref();
    let is_spared = |shape: &Shape| named.is_some_and(|names| shape.shows_plainly(names));
    let matters = |mention: &Mention| {
        shapes.of(mention).is_some_and(|shape| shape.is_protected() && !is_spared(shape))
            || catalogs::is_changed(mention, subject.hides(rules))
    };
    subject.relations.iter().any(matters) || subject.is_ddl && rules.protects()
}

/// What must be sent for a statement.
pub fn protect(subject: Subject<'_>, shapes: &Shapes, viewpoint: Viewpoint<'_>) -> Result<Rewrite> {
    let sql = subject.statement.text();
    tree::with_statements(sql, |all| {
        let mentions = walk::survey_statements(sql, all)?.relations;
        let root = all.first().ok_or_else(unsupported)?.get("stmt");
        let mut rewriter = Rewriter {
            viewpoint,
            subject,
            mentions: &mentions,
            shapes,
            names: Names::new(root),
            editor: Editor::new(sql)?,
            rewrite: Rewrite::default(),
        };
        rewriter.statement(root)?;
        let (text, moves) = rewriter.editor.finish()?;
        Ok(Rewrite { text, moves, ..rewriter.rewrite })
    })
}

struct Rewriter<'r> {
    viewpoint: Viewpoint<'r>,
    subject: Subject<'r>,
    mentions: &'r [Mention],
    shapes: &'r Shapes,
    names: Names<'r>,
    editor: Editor<'r>,
    rewrite: Rewrite,
}

impl<'r> Rewriter<'r> {
    fn statement(&mut self, root: &'r Node<'_>) -> Result<()> {
        let mut protected = Vec::new();
        for (place, mention) in self.mentions.iter().enumerate() {
            // Shapes are asked for by the names that the gate found, so there must be no other.
            let is_known =
                |known: &Mention| known.name == mention.name && known.schema == mention.schema;
            if !self.subject.relations.iter().any(is_known)
                && !mention.schema.as_deref().is_some_and(is_catalog)
            {
                return Err(unsupported());
            }
            match self.shapes.of(mention).filter(|shape| shape.is_protected()) {
                Some(shape) if shape.is_denied => {
                    return Err(verdict::absent(mention, position(self.editor.sql, mention)));
                }
                Some(shape) => protected.push((place, mention, &**shape)),
                None => self.catalog(mention)?,
            }
        }
        // A probe of a view has no row that could tell anything.
        let is_probe = walk::bound(root.get("SelectStmt")) == Bound::AtMost(0)
            && self.names.writes.is_empty()
            && !self.subject.is_ddl;
        let has_query = !self.subject.is_ddl
            || root.fields().iter().any(|(kind, inner)| {
                *kind == "SelectStmt" || inner.has("query") || *kind == "CreateSchemaStmt"
            });
        for (_, _, shape) in protected.iter().filter(|_| has_query && !is_probe) {
            shape
                .rows
                .as_ref()
                .map_or(Ok(()), |cause| Err(verdict::protected_rows(shape, cause)))?;
        }
        if self.subject.is_ddl {
            ddl::check_indirect(root, &self.names, &self.viewpoint.policy.rules)?;
            return protected
                .iter()
                .try_for_each(|(_, mention, shape)| ddl::check(root, &self.names, mention, shape));
        } else if protected.is_empty() {
            return Ok(());
        }
        let mut tracer = Tracer::new(self.mentions, self.shapes);
        tracer.statement(root)?;
        for (place, mention, shape) in protected {
            if mention.written {
                Target { place, mention, shape }.protect(
                    &self.names,
                    &tracer.outputs,
                    &mut self.editor,
                    self.viewpoint,
                )?;
                self.rewrite.needs_key |=
                    shape.protections().any(|(_, cause)| cause.mask == Mask::Hash);
            } else {
                self.table(place, mention, shape, &tracer)?;
            }
        }
        if is_probe {
            return Ok(());
        }
        self.check_uses(&tracer)?;
        self.rewrite.notices.extend(verdict::notice(&tracer.touched.sources));
        Ok(())
    }

    /// Refuses a use whose outcome a mask would change, where the operator has not chosen that.
    fn check_uses(&self, tracer: &Tracer<'_>) -> Result<()> {
        let writes = !self.names.writes.is_empty();
        let refused = tracer.uses.iter().find(|(cause, purpose)| match purpose {
            _ if cause.mask == Mask::Sql => false,
            Purpose::Tested if self.shapes.is_unreadable(cause) => true,
            Purpose::Tested | Purpose::Matched => writes && cause.is_asked_for(),
            Purpose::Decides | Purpose::Computed => {
                writes || self.subject.statement.checks.is_exact || !cause.is_asked_for()
            }
            Purpose::Stored => true,
        });
        refused.map_or(Ok(()), |(cause, purpose)| Err(verdict::misuse(cause, *purpose)))
    }

    fn catalog(&mut self, mention: &Mention) -> Result<()> {
        let hides = self.subject.hides(&self.viewpoint.policy.rules);
        let range = self.names.range(mention).filter(|_| catalogs::is_changed(mention, hides));
        let Some((_, is_sampled)) = range else { return Ok(()) };
        // A view marks all that it reads as written. Any other catalog that is written is a table of cron's.
        let is_read =
            !mention.written || self.subject.is_ddl && mention.schema.as_deref() != Some("cron");
        let wrapping = catalogs::wrapping(
            mention,
            &self.names,
            self.subject.statement.checks.is_callers,
            self.viewpoint,
        );
        let Some(wrapping) = wrapping.filter(|_| is_read) else { return Ok(()) };
        for sql in [&wrapping.head, &wrapping.tail] {
            self.rewrite.needs_denied |= hidden::is_read_by(sql);
            self.rewrite.asks_catalog |= self.rewrite.needs_denied || sql.contains("RECURSIVE");
        }
        let alias = self.unqualify(mention)?;
        self.editor.wrap(mention, is_sampled, &quoted(&alias), &wrapping)
    }

    /// Puts a masking subquery in the place of a table that is read, unless nothing protected can be reached.
    fn table(
        &mut self,
        place: usize,
        mention: &Mention,
        shape: &Shape,
        tracer: &Tracer<'_>,
    ) -> Result<()> {
        let reads_all = self.names.reads_all(mention, &|name| shape.has_column(name));
        let is_reached = |column: &Column| reads_all || self.names.spells(&column.name);
        // Left alone, PostgreSQL would offer a denied column's name for a misspelt one.
        let has_denied = shape.columns.iter().any(Column::is_denied);
        if !has_denied
            && !shape.columns.iter().any(|column| column.protection.is_some() && is_reached(column))
        {
            return Ok(());
        }
        let is_listed = |column: &&Column| {
            !column.is_denied()
                && (is_reached(column) || column.is_readable && column.protection.is_none())
        };
        let listed = shape.columns.iter().filter(is_listed);
        self.rewrite.needs_key |= listed
            .clone()
            .filter_map(|column| column.protection.as_ref())
            .any(|cause| cause.mask == Mask::Hash);
        let mut items: Vec<_> =
            listed.map(|column| selection::item(column, None, self.viewpoint)).collect();
        let alias = self.names.alias(mention);
        let is_wanted = |name: &&&str| {
            let mut references = self.names.references.iter();
            references.any(|own| {
                own.last == Some(**name)
                    && own.qualifiers.last().is_none_or(|table| *table == alias)
            })
        };
        let is_table = shape.tables == [shape.oid()];
        let system: Vec<_> = SYSTEM_COLUMNS.iter().filter(is_wanted).filter(|_| is_table).collect();
        // The subquery must show a system column, which would then be part of its row.
        if !system.is_empty() && tracer.reads_whole(place, alias) {
            return Err(unsupported());
        }
        items.extend(system.iter().map(|name| (**name).to_owned()));
        if has_denied && reads_all {
            self.rewrite
                .notices
                .push(format!("The operator hides some columns of {}.", shape.name));
        }
        let wrapping = Wrapping {
            head: format!("SELECT {} FROM", items.join(", ")),
            inner: Some((Name::of(mention).to_string(), quoted(alias))),
            tail: String::new(),
        };
        let alias = self.unqualify(mention)?;
        let (_, is_sampled) = self.names.range(mention).ok_or_else(unsupported)?;
        self.editor.wrap(mention, is_sampled, &quoted(&alias), &wrapping)?;
        let grouping = tracer.groupings.iter().find(|grouping| grouping.mention == place);
        let as_text = grouping
            .map(|grouping| outputs::regroup(&mut self.editor, grouping, shape, &alias))
            .transpose()?
            .unwrap_or_default();
        if system.is_empty() && as_text.is_empty() {
            Ok(())
        } else {
            outputs::spell_out(&mut self.editor, place, shape, &as_text, tracer)
        }
    }

    /// Takes the schema off `schema.table.column`, since a subquery has none. Gives the mention's alias.
    fn unqualify(&mut self, mention: &Mention) -> Result<String> {
        let alias = self.names.alias(mention).to_owned();
        if mention.aliased {
            return Ok(alias);
        }
        let is_namesake = |other: &Mention| {
            !other.aliased && other.name == mention.name && other.schema != mention.schema
        };
        let uses = || {
            self.names
                .references
                .iter()
                .filter(|reference| reference.qualifiers.last() == Some(&&*mention.name))
        };
        let has_namesake = self.mentions.iter().any(is_namesake)
            && uses().all(|reference| reference.qualifiers.len() > 1);
        let alias = match &mention.schema {
            Some(schema) if has_namesake => format!("{schema}.{alias}"),
            _ => alias,
        };
        for reference in uses() {
            let [.., schema, _] = reference.qualifiers.as_slice() else { continue };
            let is_claimed = self
                .mentions
                .iter()
                .any(|other| is_namesake(other) && other.schema.as_deref() == Some(schema));
            if mention.schema.as_deref().map_or(!is_claimed, |own| own == *schema)
                && !self.editor.has_edit_at(reference.offset)
            {
                let (first, last) = self.editor.name_at(reference.offset)?;
                self.editor.replace((first, last - 2), &quoted(&alias))?;
            }
        }
        Ok(alias)
    }
}
