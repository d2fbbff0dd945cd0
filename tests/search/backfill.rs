//! `pgwright embed`.

use std::thread;

use super::endpoint::Answer;
use super::writes::{docs, refusing_row_7, tally};
use super::{Endpoint, portable};
use crate::support::*;

fn embed(endpoint: &Endpoint, db: &Database) -> Pgwright {
    endpoint.pgwright(
        db,
        &[
            "embed",
            "--allow-writes",
            "--table",
            "docs",
            "--text-column",
            "body",
            "--batch-size",
            "10",
        ],
    )
}

#[test]
fn a_killed_run_is_resumed_without_embedding_any_row_twice() {
    let db = docs(35);
    let stalling = Endpoint::new(|asked| {
        if asked.number == 2 {
            thread::sleep(PATIENCE);
        }
        Answer::vectors(asked)
    });
    let mut run = embed(&stalling, &db).spawn();
    wait_until("the third batch", || stalling.asked().len() == 3);
    run.signal(Signal::SIGKILL);
    run.wait();
    assert_eq!(tally(&db), "20 right, 0 wrong");

    let endpoint = Endpoint::working();
    assert_eq!(embed(&endpoint, &db).run().success(), "Embedded 15 of 15 rows.\n");
    assert_eq!(tally(&db), "35 right, 0 wrong");
    assert_eq!(embed(&endpoint, &db).run().success(), "Embedded 0 of 0 rows.\n");
    assert_eq!(endpoint.asked().iter().map(|asked| asked.texts.len()).sum::<usize>(), 15);
}

#[test]
fn a_row_that_fails_is_named_and_the_others_are_filled() {
    let db = docs(20);
    let output = embed(&refusing_row_7(), &db).run().exits(1);
    assert_contains(&output, "Embedded 19 of 20 rows. The model refused 1.");
    assert_contains(&output, "the row with id = 7: ");
    assert_contains(&output, "input is too long");
    assert_eq!(tally(&db), "19 right, 0 wrong");
}

#[test]
fn an_endpoint_that_refuses_everything_ends_the_run() {
    let (db, endpoint) = (docs(35), Endpoint::new(|_| Answer::error(400, "no such model")));
    assert_contains(embed(&endpoint, &db).run().exits(1), "no such model");
    assert!(endpoint.asked().len() < 10);
}

#[test]
fn a_table_may_have_no_key_or_one_of_several_columns() {
    for key in ["", ", ADD day date DEFAULT '2024-03-09', ADD PRIMARY KEY (day, body)"] {
        let db = docs(25);
        db.execute(&portable(&format!("ALTER TABLE docs DROP id, ALTER v TYPE sparsevec(3){key}")));
        embed(&Endpoint::working(), &db).args(&["--where", "length(body) > 12"]).run().success();
        db.execute("ALTER TABLE docs ALTER v TYPE vector(3)");
        assert_eq!(tally(&db), "23 right, 0 wrong");
    }
}

#[test]
fn several_columns_are_embedded_as_one_text() {
    let db = docs(0);
    db.execute(
        "ALTER TABLE docs ADD title varchar;
        INSERT INTO docs (id, body, title) VALUES (1, 'river', 'road'), (2, NULL, 'road'), (3, 'river', ' '), (4, '', NULL)",
    );
    for flags in [&["--text-column", "title"][..], &["--text-column", "title,title"]] {
        db.execute("UPDATE docs SET v = NULL");
        let endpoint = Endpoint::working();
        assert_eq!(embed(&endpoint, &db).args(flags).run().success(), "Embedded 3 of 3 rows.\n");
        assert_contains(&endpoint.asked()[0].texts[0], "river\n\nroad");
        assert_eq!(endpoint.asked()[0].texts[2], "river");
    }
    assert_eq!(
        db.value("SELECT string_agg(v::text, ' ' ORDER BY id) FROM docs"),
        "[1,2,1] [0,2,1] [1,0,1]"
    );
}
