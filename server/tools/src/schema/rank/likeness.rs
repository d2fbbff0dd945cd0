//! Which of a schema's words a word of a question could stand for.

use std::sync::LazyLock;

use super::index::{Index, TermId};
use crate::schema::words::{abbreviates, root, stem};

/// What a word is worth in the place of the question's: one made from the same root, one that
/// means the same, one that is short or long for it, and one that ends in it or that it ends in.
const DERIVED: f32 = 0.8;
const SYNONYM: f32 = 0.75;
const SHORTENED: f32 = 0.6;
const COMPOUNDED: f32 = 0.6;

/// Words that a question and a schema use for the same thing. Those before a colon are only asked.
const SYNONYMS: &str = "customer client buyer, employee staff worker personnel, supplier vendor, \
    shop store, manufacturer maker, country nation, company business firm organization, \
    product item article, car vehicle, movie film, teacher instructor professor faculty, \
    student pupil, course class subject, doctor physician, photo image picture, zip postal, \
    phone telephone, author writer, song track, category genre, salary wage, cost price, \
    booking reservation, invoice bill, purchase order, user account member, message mail, \
    ticket issue, refund credit, signup registration, login session, location place address, \
    revenue turnover income earn spend spent: invoice payment sale order amount, \
    buy bought: order purchase sale, sell sold: sale order, paid unpaid: payment invoice, \
    owe overdue debt: invoice balance due, churn: subscription cancel terminate, \
    stock: inventory, people: person population, speak spoken: language, wrote written: write author, \
    born: birth, old young oldest youngest older younger: age birth, won: win winner, \
    taught: teach, sent: send message, live: address, expensive cheap cheapest: price cost, \
    heavy heavier heaviest lighter lightest: weight, tall tallest: height, \
    male female men women: gender sex";

/// The stems that are asked, and those that they mean.
static MEANINGS: LazyLock<Vec<[Vec<String>; 2]>> = LazyLock::new(|| {
    let stems = |words: &str| words.split_whitespace().map(stem).collect();
    let sides = SYNONYMS.split(',').map(|group| group.split_once(':').unwrap_or((group, group)));
    sides.map(|(asked, meant)| [stems(asked), stems(meant)]).collect()
});

/// The schema's terms that a question's term could mean, each with how likely that is.
pub(super) fn alike(index: &Index, asked: &str) -> Vec<(TermId, f32)> {
    let groups = MEANINGS.iter().filter(|[words, _]| words.iter().any(|word| word == asked));
    let synonyms: Vec<_> = groups.flat_map(|[_, meant]| meant).collect();
    let terms = index.terms.iter().enumerate().filter_map(|(id, (known, term))| {
        let likeness = match known == asked {
            true => 1.0,
            false if term.in_names == 0 => return None,
            false => by_spelling(asked, known).or(synonyms.contains(&known).then_some(SYNONYM))?,
        };
        Some((id, likeness))
    });
    terms.collect()
}

fn by_spelling(asked: &str, known: &str) -> Option<f32> {
    let common = known.bytes().zip(asked.bytes()).take_while(|(a, b)| a == b).count();
    let shorter = known.len().min(asked.len());
    if common >= 3 && root(asked) == root(known) {
        Some(DERIVED)
    } else if common == shorter && shorter >= 4
        || common >= 5 && common + 1 == shorter
        || common > 0 && abbreviates(known, asked)
    {
        Some(SHORTENED)
    } else {
        let is_ending = known.ends_with(asked) || asked.ends_with(known);
        (is_ending && shorter >= 4 && known.len().abs_diff(asked.len()) >= 2).then_some(COMPOUNDED)
    }
}
