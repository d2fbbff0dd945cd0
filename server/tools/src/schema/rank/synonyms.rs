//! The English words that people and schemas most often use for one another.

use std::sync::LazyLock;

use crate::schema::words::stem;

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

/// The stems that a question's stem may stand for.
pub(super) fn synonyms(asked: &str) -> impl Iterator<Item = &'static str> {
    let groups = MEANINGS.iter().filter(move |[words, _]| words.iter().any(|word| word == asked));
    groups.flat_map(|[_, meant]| meant).map(String::as_str)
}
