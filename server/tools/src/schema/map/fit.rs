//! Drops detail by steps until a map fits, from the neighbours before the focus, and says what went.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::focus::Chosen;
use super::model::Mapped;

/// How much is said of a table. Each step holds all that the one before it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    Name,
    Keys,
    Columns,
    Types,
    Comments,
}

/// A table, and how much to say of it.
pub(super) type Shown<'m> = (&'m Mapped, Detail);

/// What fits, in the order of the page.
pub(super) struct Fitted<'m> {
    pub shown: Vec<Shown<'m>>,
    /// Empty if nothing was dropped.
    pub notices: Vec<String>,
}

impl Detail {
    const RICHEST_FIRST: [Self; 5] =
        [Self::Comments, Self::Types, Self::Columns, Self::Keys, Self::Name];

    fn loss(self) -> Option<&'static str> {
        match self {
            Self::Comments => None,
            Self::Types => Some("comments were dropped"),
            Self::Columns => Some("types and comments were dropped"),
            Self::Keys => Some("all columns but keys were dropped"),
            Self::Name => Some("all but table names was dropped"),
        }
    }
}

/// The most that `fits` accepts, of at most `max_tables` tables.
pub(super) fn fit<'m>(
    chosen: &Chosen<'m>,
    max_tables: usize,
    fits: impl Fn(&[Shown<'m>]) -> bool,
) -> Fitted<'m> {
    let (mut shown, mut notices, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
    let mut ceiling = Detail::Comments;
    for (ring, whose) in [(&chosen.centre, ""), (&chosen.neighbours, " from the neighbours")] {
        let with = |count: usize, detail| {
            let mut added: Vec<_> = ring.iter().take(count).map(|table| (*table, detail)).collect();
            added.sort_by_key(|(table, _)| table.position);
            [shown.as_slice(), &added].concat()
        };
        let most = if left_out.is_empty() { ring.len().min(max_tables - shown.len()) } else { 0 };
        let mut details = Detail::RICHEST_FIRST.into_iter().filter(|detail| *detail <= ceiling);
        let (count, detail) = match details.find(|detail| fits(&with(most, *detail))) {
            Some(detail) => (most, detail),
            None => {
                let counts: Vec<_> = (1..most).collect();
                (counts.partition_point(|count| fits(&with(*count, Detail::Name))), Detail::Name)
            }
        };
        if let Some(loss) = detail.loss().filter(|_| count > 0 && detail < ceiling) {
            notices.push(format!("To fit the limit, {loss}{whose}."));
        }
        (shown, ceiling) = (with(count, detail), detail);
        left_out.extend(ring.iter().skip(count).copied());
    }
    notices.extend(absence(&left_out));
    if let Some(last) = notices.last_mut() {
        last.push_str(" Pass `focus` or `schema` for more.");
    }
    Fitted { shown, notices }
}

/// Says how many tables were left out, and in which schemas most of them are.
fn absence(left_out: &[&Mapped]) -> Option<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    left_out.iter().for_each(|table| *counts.entry(&table.about.schema).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let mut places: Vec<_> =
        counts.iter().take(3).map(|(schema, count)| format!("{count} in {schema}")).collect();
    places.extend((counts.len() > 3).then(|| format!("more in {} schemas", counts.len() - 3)));
    let places = places.join(", ");
    (!left_out.is_empty())
        .then(|| format!("The {} least connected tables were cut: {places}.", left_out.len()))
}

/// Whether the pieces come to at most `room` bytes. It reads no more of them than it must.
pub(super) fn within(room: usize, mut sizes: impl Iterator<Item = usize>) -> bool {
    sizes.try_fold(room, usize::checked_sub).is_some()
}
