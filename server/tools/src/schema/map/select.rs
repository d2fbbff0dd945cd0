//! Chooses the tables that a map is about, and says which were left out.

use pgwright_generated::schema_map::Args;
use pgwright_runtime::Result;
use pgwright_runtime::engine::Call;

use super::focus::Focus;
use crate::schema::cache::Cached;
use crate::schema::keys::Keys;
use crate::schema::notes::Note;
use crate::schema::rank::{self, Question, Ranked, Scores, Vectors};
use crate::schema::tables::{TableId, TableInfo};

const DEFAULT_LIMIT: usize = 10;

/// What a caller wants of the tables in view.
pub(super) struct Selection<'s> {
    /// The tables that the role may read, in the schema that was named or else in all.
    tables: Vec<&'s TableInfo>,
    limit: Option<usize>,
    pub asked: Option<Asked>,
    pub notices: Vec<String>,
}

/// A question or a focus, matched with the tables.
pub(super) struct Asked {
    pub question: Question,
    scores: Scores,
    pinned: Vec<TableId>,
}

impl<'s> Selection<'s> {
    pub async fn new(
        call: &Call,
        args: &Args,
        tables: Vec<&'s TableInfo>,
        (known, vectors): (&Cached, &Vectors),
        notes: &[Note],
    ) -> Result<Self> {
        let limit = args.limit.and_then(|limit| usize::try_from(limit).ok());
        let mut selection = Self { tables, limit, asked: None, notices: Vec::new() };
        let sentence = args.question.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let focus =
            Focus::new(args.focus.as_deref().unwrap_or_default(), &selection.tables, known, notes);
        selection.notices.extend(focus.complaint(&selection.tables, sentence.is_some())?);
        if sentence.is_none() && focus.tables.is_empty() && focus.keywords.is_empty() {
            selection.leave_out_extensions();
            return Ok(selection);
        }

        let words: Vec<_> =
            sentence.into_iter().chain(focus.keywords.iter().map(String::as_str)).collect();
        let read = if sentence.is_some() { Question::new } else { Question::of_keywords };
        let question = read(&words.join(" "));
        let mut scores = Scores::new(&known.catalog, known.index(), &question, notes);
        if let Some(sentence) = sentence.filter(|_| call.engine().embedder().describe().is_ok()) {
            match vectors.raise(call, sentence, selection.tables.clone(), &mut scores).await {
                Ok(0) => {}
                Ok(left) => selection.notices.push(format!(
                    "The model has yet to read {left} table(s), which were ranked by their words alone."
                )),
                Err(error) => selection.notices.push(format!("Ranked by words alone: {}.", error.message)),
            }
        }
        if focus.tables.is_empty() && !selection.tables.iter().any(|table| scores.has(table.id)) {
            selection
                .notices
                .push("No table has a word of the question. These are the main ones.".to_owned());
            selection.limit.get_or_insert(DEFAULT_LIMIT);
        }
        selection.asked = Some(Asked { question, scores, pinned: focus.tables });
        Ok(selection)
    }

    /// An extension's tables are noise, unless they are all there is.
    fn leave_out_extensions(&mut self) {
        let count = self.tables.iter().filter(|table| table.about.of_extension).count();
        if count > 0 && count < self.tables.len() {
            self.tables.retain(|table| !table.about.of_extension);
            self.notices.push(format!(
                "Left out: {count} table(s) or view(s) of extensions; `focus` finds them."
            ));
        }
    }

    /// How many tables are in view.
    pub fn total(&self) -> usize {
        self.tables.len()
    }

    /// The tables in the order of the page, each with how much it matters.
    pub fn choose(&self, keys: &Keys<'s>) -> Vec<(&'s TableInfo, f32)> {
        if let Some(Asked { question, scores, pinned }) = &self.asked {
            let limit = self.limit.unwrap_or(DEFAULT_LIMIT.max(pinned.len()));
            let is_wanted =
                |table: &TableInfo| self.tables.binary_search_by_key(&table.id, |it| it.id).is_ok();
            let ranked = rank::choose(keys, (question, scores), pinned, limit, is_wanted);
            if !ranked.is_empty() {
                return ranked
                    .into_iter()
                    .map(|Ranked { table, strength }| (&keys.catalog[table], strength))
                    .collect();
            }
        }
        let mut all: Vec<_> =
            self.tables.iter().map(|table| (*table, rank::importance(keys, table))).collect();
        if let Some(limit) = self.limit {
            all.sort_by(|a, b| b.1.total_cmp(&a.1));
            all.truncate(limit);
        }
        all
    }
}
