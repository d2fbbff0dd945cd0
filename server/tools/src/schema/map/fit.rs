//! Gives a map as much detail as fits, the tables that matter first, and says what was dropped.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::page::{Detail, Shown};
use crate::schema::tables::TableInfo;

/// A table this strong, or among the first, gets its types even if the map grows long for it.
const STRONG: f32 = 0.6;
const LEADERS: usize = 2;
/// One that is weaker than this shows only its keys and what was asked for.
const FAINT: f32 = 0.15;
/// How many steps may prove too large before the smaller ones behind them are given up too.
const MAX_SKIPS: usize = 12;

/// More detail for the table in this place.
type Step = (usize, Detail);

/// A map that grows by steps.
pub(super) struct Fitting<'m, F> {
    /// In the order of the page, each with how much it matters.
    tables: Vec<(&'m TableInfo, f32)>,
    details: Vec<Option<Detail>>,
    /// Whether a map fits into so many bytes.
    fits: F,
}

impl<'m, F: Fn(&[Shown<'m>], usize) -> bool> Fitting<'m, F> {
    pub fn new(tables: Vec<(&'m TableInfo, f32)>, fits: F) -> Self {
        Self { details: vec![None; tables.len()], tables, fits }
    }

    /// For a whole database. Names come first, but never take all of the room.
    pub fn whole(mut self, room: usize) -> Self {
        let worth = [
            (Detail::Name, 3.0),
            (Detail::Keys, 1.0),
            (Detail::Columns, 0.6),
            (Detail::Types, 0.5),
            (Detail::Comments, 0.3),
        ];
        let tables = self.tables.iter().enumerate();
        let steps = tables.flat_map(|(place, (_, weight))| {
            worth.map(|(detail, worth)| ((place, detail), weight * worth))
        });
        let mut steps: Vec<_> = steps.collect();
        steps.sort_by(|a, b| b.1.total_cmp(&a.1));
        let steps: Vec<_> = steps.into_iter().map(|(step, _)| step).collect();
        let names: Vec<_> =
            steps.iter().copied().filter(|(_, detail)| *detail == Detail::Name).collect();
        self.take(&names, room * 2 / 3);
        self.take(&steps, room);
        self
    }

    /// For a question. The weaker tables get their columns only while the map is within `brief`.
    pub fn ranked(mut self, room: usize, brief: usize) -> Self {
        let all = 0..self.tables.len();
        let (strong, weak): (Vec<_>, Vec<_>) =
            all.clone().partition(|place| *place < LEADERS || self.tables[*place].1 >= STRONG);
        let each = |places: &[usize], detail| {
            places.iter().map(|place| (*place, detail)).collect::<Vec<_>>()
        };
        let all: Vec<_> = all.collect();
        let fair: Vec<_> =
            weak.iter().copied().filter(|place| self.tables[*place].1 >= FAINT).collect();
        // A small answer costs little however much it says.
        let whole = each(&all, Detail::Comments);
        if (self.fits)(&self.page(&vec![Some(Detail::Comments); all.len()]), brief) {
            self.take(&whole, brief);
        }
        for (steps, room) in [
            (each(&all, Detail::Name), room),
            (each(&strong, Detail::Keys), room),
            (each(&strong[..strong.len().min(1)], Detail::Types), room),
            (each(&weak, Detail::Keys), room),
            (each(&strong, Detail::Columns), room),
            (each(&strong, Detail::Types), room),
            (each(&strong, Detail::Comments), brief.max(room * 3 / 4)),
            (each(&fair, Detail::Columns), brief),
            (each(&fair, Detail::Types), brief),
            (each(&fair, Detail::Comments), brief),
        ] {
            self.take(&steps, room);
        }
        self
    }

    /// Takes the steps in order, passing over those that do not fit.
    fn take(&mut self, mut steps: &[Step], room: usize) {
        for _ in 0..MAX_SKIPS {
            let after = |count: usize| {
                let mut details = self.details.clone();
                steps
                    .iter()
                    .take(count)
                    .for_each(|(place, it)| details[*place] = details[*place].max(Some(*it)));
                details
            };
            let fits = |count: &usize| (self.fits)(&self.page(&after(*count)), room);
            let counts: Vec<_> = (1..=steps.len()).collect();
            let count = if fits(&steps.len()) { steps.len() } else { counts.partition_point(fits) };
            self.details = after(count);
            let Some(rest) = steps.get(count + 1..) else { return };
            steps = rest;
        }
    }

    /// Bare names come last.
    fn page(&self, details: &[Option<Detail>]) -> Vec<Shown<'m>> {
        let shown = self
            .tables
            .iter()
            .zip(details)
            .filter_map(|((table, _), detail)| Some((*table, (*detail)?)));
        let (names, mut lines): (Vec<_>, Vec<_>) =
            shown.partition(|(_, detail)| *detail == Detail::Name);
        lines.extend(names);
        lines
    }

    pub fn shown(&self) -> Vec<Shown<'m>> {
        self.page(&self.details)
    }

    /// What was dropped, if anything was.
    pub fn losses(&self) -> Option<String> {
        let losses = [
            (Detail::Types, "comments"),
            (Detail::Columns, "types"),
            (Detail::Keys, "most columns"),
            (Detail::Name, "all but their names"),
        ];
        let shown = self.shown();
        let mut parts: Vec<_> = (losses.into_iter())
            .filter_map(|(detail, loss)| {
                let is_loss = |(table, its): &&Shown<'_>| {
                    *its == detail && (detail != Detail::Types || table.about.comment.is_some())
                };
                let count = shown.iter().filter(is_loss).count();
                (count > 0).then(|| format!("{count} table(s) lost {loss}"))
            })
            .collect();
        parts.extend(self.absence());
        (!parts.is_empty()).then(|| format!("To fit the limit, {}.", parts.join("; ")))
    }

    /// Says how many tables were left out, and in which schemas most of them are.
    fn absence(&self) -> Option<String> {
        let mut counts = BTreeMap::<_, usize>::new();
        for ((table, _), _) in
            self.tables.iter().zip(&self.details).filter(|(_, detail)| detail.is_none())
        {
            *counts.entry(&table.about.schema).or_default() += 1;
        }
        let total: usize = counts.values().sum();
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|(_, count)| Reverse(*count));
        let mut places: Vec<_> =
            counts.iter().take(3).map(|(schema, count)| format!("{count} in {schema}")).collect();
        places.extend((counts.len() > 3).then(|| format!("more in {} schemas", counts.len() - 3)));
        (total > 0)
            .then(|| format!("the {total} that matter least were cut ({})", places.join(", ")))
    }
}
