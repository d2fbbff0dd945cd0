//! One branch of a template as SQL, with the way back from that SQL to the spec.

use std::ops::Range;

use pgwright_language::model::{Piece, Slot};
use pgwright_language::yaml::word_at;
use pgwright_language::{Analysed, Branch, Diagnostic, Mistake};

use crate::gate::tokens;

/// A mistake at a byte of a branch's SQL.
pub(super) type Finding = (usize, Mistake);

/// The SQL of a branch.
pub(super) struct Expansion<'t> {
    pub sql: String,
    /// Each piece, after the byte of `sql` at which it starts.
    pub pieces: Vec<(usize, Piece<'t>)>,
}

impl Expansion<'_> {
    /// The byte of the character that PostgreSQL counts as `position`. Past the end, the last token.
    pub fn byte_of(&self, position: usize) -> usize {
        let found = self.sql.char_indices().nth(position.saturating_sub(1)).map(|(byte, _)| byte);
        let last = || tokens::significant(&self.sql).ok()?.last().map(|token| token.span.start);
        found.or_else(last).unwrap_or_default()
    }

    /// The first token that is `word`, or else the start.
    pub fn find(&self, word: &str) -> usize {
        let tokens = tokens::significant(&self.sql).unwrap_or_default();
        let is_word = |span: &Range<usize>| {
            self.sql
                .get(span.clone())
                .is_some_and(|text| text.trim_matches('"').eq_ignore_ascii_case(word))
        };
        let mut spans = tokens.iter().map(|token| &token.span);
        spans.clone().find(|span| is_word(span)).or(spans.next()).map_or(0, |span| span.start)
    }

    /// Each slot with the SQL before it, and the SQL from its start on.
    pub fn slots(&self) -> impl Iterator<Item = (&Slot, &str, &str)> {
        self.pieces.iter().filter_map(|(start, piece)| {
            let Piece::Slot { slot, .. } = piece else { return None };
            let (before, from) = self.sql.split_at_checked(*start)?;
            Some((*slot, before, from))
        })
    }

    /// Whether it is one slot and nothing else.
    pub fn is_lone_slot(&self) -> bool {
        Piece::lone_slot(&self.pieces.iter().map(|(_, piece)| *piece).collect::<Vec<_>>()).is_some()
    }

    /// The parameter whose slot holds this byte.
    pub fn param_at(&self, byte: usize) -> Option<&str> {
        let (_, Piece::Slot { slot, .. }) = self.piece_at(byte)? else { return None };
        slot.param()
    }

    fn piece_at(&self, byte: usize) -> Option<&(usize, Piece<'_>)> {
        self.pieces.iter().rfind(|(start, _)| *start <= byte)
    }

    /// The bytes of the template that gave the word at this byte.
    fn origin(&self, byte: usize) -> Range<usize> {
        match self.piece_at(byte) {
            Some((start, Piece::Text { text, offset })) => {
                let word = word_at(text, byte - start);
                offset + word.start..offset + word.end
            }
            Some((_, Piece::Slot { slot, offset, .. })) => {
                let length = match slot {
                    Slot::Result(title, column) => title.len() + 1 + column.len(),
                    _ => slot.param().map_or(1, str::len),
                };
                *offset..offset + length
            }
            None => 0..0,
        }
    }
}

/// The mistakes of a section's branches. One that several branches share is told once.
#[derive(Default)]
pub(super) struct Findings {
    branches: usize,
    found: Vec<Found>,
}

struct Found {
    at: Range<usize>,
    mistake: Mistake,
    branches: usize,
    /// The arguments of the first branch that has it.
    when: Option<String>,
}

impl Findings {
    /// Takes in what was found in one branch.
    pub fn add(
        &mut self,
        spec: &Analysed<'_>,
        branch: &Branch<'_>,
        sql: &Expansion<'_>,
        new: Vec<Finding>,
    ) {
        self.branches += 1;
        for (byte, mistake) in new {
            let at = sql.origin(byte);
            match self.found.iter_mut().find(|old| old.at == at && old.mistake.code == mistake.code)
            {
                Some(old) => old.branches += 1,
                None => {
                    let when = branch.describe(&spec.spec);
                    self.found.push(Found { at, mistake, branches: 1, when });
                }
            }
        }
    }

    /// The mistakes at their places. One that only some branches have names such a branch.
    pub fn place(self, spec: &Analysed<'_>, section: usize) -> Vec<Diagnostic> {
        let place = |Found { at, mut mistake, branches, when }| {
            if let Some(when) = when.filter(|_| branches < self.branches) {
                mistake.message += &format!(", when {when}");
            }
            spec.places.in_sql(section, at, mistake)
        };
        self.found.into_iter().map(place).collect()
    }
}
