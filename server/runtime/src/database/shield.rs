//! Puts each statement of a transaction behind the connection's masks.
//!
//! Invariant: a statement is rewritten for the shapes that its relations are assumed to have, and
//! goes behind a watch on each, so that it gives no result unless they have them.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use pgwright_postgres::sql::Wanted;
use pgwright_postgres::sql::checks::Mention;

use super::control::{self, Extent};
use super::covered::{Covered, Watched, outdated};
use super::profile::Profile;
use super::retry::Failed;
use super::scoped::ScopedDatabase;
use super::shapes::Outlook;
use crate::gate::masks::{self, Name, Shape, Shapes, Subject, Viewpoint, Watch};
use crate::gate::{Analysis, Finding};
use crate::result::Table;
use crate::sql::Statement;
use crate::{Error, Result};

/// Relations from this OID on are not PostgreSQL's own.
const FIRST_USER_OID: u32 = 16_384;

/// What a transaction assumes of the names in its statements.
pub(super) struct Shield<'d> {
    database: &'d ScopedDatabase,
    outlook: Outlook,
    version: u32,
    is_citus: bool,
    is_direct: bool,
    /// The names that were looked up for this transaction, or have passed their watch in it.
    fresh: Vec<(Name, Option<Arc<Shape>>)>,
    /// Whether a remembered shape has proved wrong, or DDL has run, so that no other is tried.
    is_wary: bool,
    /// Whether DDL has run, so that what is found now may never be so for others.
    has_run_ddl: bool,
}

/// What is assumed of a name, and not looked up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    /// That it is what it was last found to be.
    Memory,
    /// Also that a new name is a plain table, where a wrong guess costs only a second try.
    Guesses,
}

/// A statement, with the relations that it names.
pub(super) struct Analysed<'s> {
    statement: &'s Statement,
    /// `None` where the gate has already listed them.
    analysis: Option<Arc<Analysis>>,
    sees_hidden: bool,
}

impl Analysed<'_> {
    fn subject(&self) -> Subject<'_> {
        let (statement, sees_hidden) = (self.statement, self.sees_hidden);
        let (relations, is_ddl) = match &self.analysis {
            _ if statement.checks.is_unfiltered() => (&[][..], false),
            Some(analysis) => (&*analysis.relations, analysis.command.is_ddl()),
            None => (&*statement.checks.relations, statement.checks.is_ddl),
        };
        Subject { statement, relations, is_ddl, sees_hidden }
    }
}

impl<'d> Shield<'d> {
    pub fn new(database: &'d ScopedDatabase, profile: &Profile, is_direct: bool) -> Self {
        let (version, is_citus) = (profile.version, profile.extension("citus").is_some());
        Self {
            database,
            outlook: database.outlook(),
            version,
            is_citus,
            is_direct,
            fresh: Vec::new(),
            is_wary: false,
            has_run_ddl: false,
        }
    }

    fn viewpoint(&self) -> Viewpoint<'_> {
        let policy = &self.database.settings.policy;
        let may_be_routed = self.is_citus || !self.is_direct;
        Viewpoint { policy, lens: &self.outlook.lens, version: self.version, may_be_routed }
    }

    /// Finds what the statements name. In a write, pgwright's own count the hidden tables' rows too.
    pub fn survey<'s>(
        &self,
        statements: &'s [Statement],
        writes: bool,
    ) -> Result<Vec<Analysed<'s>>> {
        let survey = |statement: &'s Statement| {
            let is_listed = statement.checks.is_whole || statement.checks.is_unfiltered();
            let analysis =
                (!is_listed).then(|| self.database.shared.shapes.survey(statement.text()));
            let sees_hidden = writes && !is_listed && !statement.checks.is_callers;
            Ok(Analysed { statement, analysis: analysis.transpose()?, sees_hidden })
        };
        statements.iter().map(survey).collect()
    }

    fn mentions<'a>(&'a self, analysed: &'a Analysed<'_>) -> impl Iterator<Item = &'a Mention> {
        let (is_callers, lens) = (analysed.statement.checks.is_callers, &self.outlook.lens);
        let all = analysed.subject().relations.iter();
        all.filter(move |mention| masks::needs_shape(mention, is_callers, lens))
    }

    fn found(&self, name: &Name) -> Option<Option<&Arc<Shape>>> {
        self.fresh.iter().find(|(own, _)| own == name).map(|(_, shape)| shape.as_ref())
    }

    fn remembered(&self, name: &Name) -> Option<Arc<Shape>> {
        self.database.shared.shapes.get(&self.outlook, name)
    }

    /// The names to look up before these statements are sent.
    pub fn unknown(&self, analysed: &[Analysed<'_>], trust: Trust) -> Vec<Name> {
        let trusts = !self.is_wary && !analysed.iter().any(|one| one.subject().is_ddl);
        let (mut unknown, mut guesses) = (Vec::new(), trusts && trust == Trust::Guesses);
        for name in analysed.iter().flat_map(|one| self.mentions(one)).map(Name::of) {
            let shape = match self.found(&name) {
                Some(shape) => shape.cloned(),
                None => {
                    let shape = self.remembered(&name).filter(|_| trusts);
                    unknown.extend((shape.is_none() && !unknown.contains(&name)).then_some(name));
                    shape
                }
            };
            // To follow a protected column, the other tables' columns must be known too.
            guesses &= !shape.is_some_and(|shape| shape.is_protected());
        }
        if guesses { Vec::new() } else { unknown }
    }

    /// The statements that look names up. The last one's answer is for [`Self::learn`].
    pub fn lookup(&self, names: &[Name]) -> Result<Vec<Statement>> {
        Ok(vec![control::NO_JIT.clone(), masks::lookup(names, self.viewpoint())?])
    }

    pub fn learn(&mut self, names: &[Name], found: &Table) -> Result<Shapes> {
        let shapes = masks::read_lookup(names, found, self.viewpoint())?;
        names.iter().for_each(|name| self.keep(name, shapes.get(name)));
        Ok(shapes)
    }

    fn keep(&mut self, name: &Name, shape: Option<&Arc<Shape>>) {
        self.database.shared.shapes.set(&self.outlook, name, shape.filter(|_| !self.has_run_ddl));
        self.fresh.retain(|(own, _)| own != name);
        self.fresh.push((name.clone(), shape.cloned()));
    }

    /// Stops assuming anything, so that each name is looked up anew.
    pub fn doubt(&mut self, analysed: &[Analysed<'_>]) {
        for mention in analysed.iter().flat_map(|one| self.mentions(one)) {
            self.database.shared.shapes.set(&self.outlook, &Name::of(mention), None);
        }
        (self.fresh, self.is_wary) = (Vec::new(), true);
    }

    /// The statements as they must be sent.
    pub fn cover<'s>(
        &self,
        analysed: &[Analysed<'s>],
        keeps_snapshot: bool,
    ) -> Result<Covered<'s>, Failed> {
        let (mut covered, mut tables) = (Covered::default(), Vec::new());
        for (index, one) in analysed.iter().enumerate() {
            let subject = one.subject();
            covered.has_ddl |= subject.is_ddl;
            let mut assumptions = None::<DefaultHasher>;
            let mut is_guessed = false;
            for mention in self.mentions(one) {
                let asked = self.watch(mention, subject.is_ddl, index, &mut covered);
                let shape = covered.shapes.of(mention);
                if !subject.is_ddl && one.statement.wanted != Wanted::ColumnsOnly {
                    let unasked = shape.filter(|_| asked.is_none()).into_iter();
                    let unasked = unasked.flat_map(|shape| &shape.tables);
                    tables.extend(unasked.filter(|oid| **oid >= FIRST_USER_OID));
                    covered.row_security.extend(asked);
                }
                is_guessed |= shape.is_none();
                if let Some(shape) = shape.filter(|_| one.statement.reusable) {
                    shape.description.hash(assumptions.get_or_insert_default());
                }
            }
            // A refusal, too, must rest on what is so now.
            let rewrite = self
                .database
                .shared
                .shapes
                .rewrite(subject, &covered.shapes, self.viewpoint())
                .map_err(|error| {
                    let finding = covered.is_assumed.then_some(Finding::Outdated);
                    Failed { finding, statement: Some(index), ..error.into() }
                })?;
            let mut sent = rewrite.as_ref().map_or(Cow::Borrowed(one.statement), |rewrite| {
                Cow::Owned(rewrite.applied_to(one.statement))
            });
            if sent.reusable && (is_guessed || assumptions.is_some()) {
                let sent = sent.to_mut();
                (sent.reusable, sent.assumptions) =
                    (!is_guessed, assumptions.unwrap_or_default().finish());
            }
            covered.statements.push(sent);
            covered.rewrites.push(rewrite);
        }
        if keeps_snapshot {
            let watched = covered.watched.iter().filter(|one| !one.places.is_empty());
            let watches =
                watched.map(|Watched { name, .. }| (name, self.assumption(name, &covered.shapes)));
            covered.ahead.extend(masks::stale_snapshot(watches));
        }
        if !tables.is_empty() {
            covered.row_security.push(covered.ahead.len());
            covered.ahead.push(masks::row_security(&tables));
        }
        if covered.rewrites.iter().flatten().any(|rewrite| rewrite.needs_key) {
            covered.ahead.extend(self.key_setting()?);
        }
        if covered.rewrites.iter().flatten().any(|rewrite| rewrite.asks_catalog) {
            covered.ahead.push(control::NO_JIT.clone());
        }
        if covered.rewrites.iter().flatten().any(|rewrite| rewrite.needs_denied) {
            covered.ahead.push(masks::find_denied(&self.database.settings.policy.rules));
        }
        Ok(covered)
    }

    /// The statements that give the transaction the key of `hash`.
    fn key_setting(&self) -> Result<Vec<Statement>> {
        let key = hex::encode(self.database.shared.secret.key("masks")?.bytes());
        if !self.is_citus {
            let setting = std::iter::once((masks::KEY_SETTING, key.into()));
            return Ok(Vec::from_iter(control::set_unseen(Extent::Transaction, setting)));
        }
        // The workers work out the hash, and Citus passes them only a `SET`.
        let settings = [("citus.propagate_set_commands", "local"), (masks::KEY_SETTING, &*key)];
        settings
            .into_iter()
            .map(|(name, value)| control::set(Extent::Transaction, name, value))
            .collect()
    }

    fn assumption<'w>(&self, name: &Name, shapes: &'w Shapes) -> Watch<'w> {
        match (shapes.get(name), self.found(name)) {
            (Some(shape), _) => Watch::Known(shape),
            (None, Some(_)) => Watch::Absent,
            (None, None) => Watch::Plain,
        }
    }

    /// Gives the place of the name's guard, if that asks about row security.
    fn watch(
        &self,
        mention: &Mention,
        is_ddl: bool,
        statement: usize,
        covered: &mut Covered<'_>,
    ) -> Option<usize> {
        let asked = |one: &Watched| one.places.clone().last().filter(|_| one.asks_row_security);
        if let Some(known) = covered.watched.iter().find(|one| one.name.is(mention)) {
            return asked(known);
        }
        let (name, start) = (Name::of(mention), covered.ahead.len());
        let found = self.found(&name);
        let shape = found.map_or_else(|| self.remembered(&name), Option::<&_>::cloned);
        covered.is_assumed |= found.is_none();
        covered.shapes.0.extend(shape.map(|shape| (name.clone(), shape)));
        let watch = self.assumption(&name, &covered.shapes);
        // DDL may make the relation, and would have to trade the watch's lock for a stronger one.
        if !is_ddl || matches!(watch, Watch::Known(_)) && !mention.written {
            covered.ahead.push(watch.description(&name));
            covered.ahead.extend(watch.guard(&name, self.viewpoint()));
        }
        let (places, asks_row_security) = (start..covered.ahead.len(), watch.asks_row_security());
        covered.watched.push(Watched { name, places, statement, asks_row_security });
        covered.watched.last().and_then(asked)
    }

    /// Takes note that the statements have run. `before` holds the answers to all that preceded them.
    pub fn confirm(&mut self, covered: &Covered<'_>, before: &[Table]) -> Result<(), Failed> {
        let ahead = covered.answers_ahead(before);
        let mut asked = covered.row_security.iter();
        let bound_role = asked.find_map(|place| ahead.get(*place)?.rows().next()?.text(0));
        for Watched { name, places, .. } in &covered.watched {
            if self.found(name).is_some() {
                continue;
            } else if let Some(shape) = covered.shapes.get(name) {
                self.fresh.push((name.clone(), Some(Arc::clone(shape))));
            } else {
                let answers = ahead.get(places.clone()).unwrap_or_default();
                let shape = Watch::passed(name, answers, self.viewpoint()).ok_or_else(outdated)?;
                self.keep(name, Some(&Arc::new(shape)));
            }
        }
        let notices = covered.rewrites.iter().flatten().flat_map(|rewrite| &rewrite.notices);
        notices.for_each(|notice| self.database.remark(notice));
        if let Some(cause) = covered.shapes.0.iter().find_map(|(_, shape)| shape.chance.as_ref()) {
            self.database.chance.get_or_init(|| format!("A view's {cause}"));
        }
        if covered.has_ddl {
            for Watched { name, .. } in &covered.watched {
                self.database.shared.shapes.set(&self.outlook, name, None);
            }
            (self.fresh, self.is_wary, self.has_run_ddl) = (Vec::new(), true, true);
        } else if bound_role.is_some()
            || covered.shapes.0.iter().any(|(_, shape)| shape.is_filtered)
        {
            self.database.shared.shapes.has_met_policies.store(true, Ordering::Relaxed);
            self.database.remark(masks::row_security_notice(bound_role));
        }
        Ok(())
    }

    /// The tables whose values the detail of a broken constraint may quote.
    pub fn quoted_by(&self, error: &Error, statement: Option<&Statement>) -> Vec<Name> {
        let analysed = self.survey(statement.map_or(&[], std::slice::from_ref), false);
        let mentions = analysed.iter().flatten().flat_map(|one| self.mentions(one));
        let broken =
            error.relation.clone().map(|(schema, name)| Name { schema: Some(schema), name });
        mentions.filter(|mention| mention.written).map(Name::of).chain(broken).collect()
    }
}
