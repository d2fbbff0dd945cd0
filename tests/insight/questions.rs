//! `schema_map` with a question, and the operator's notes.

use super::*;

fn ranked(client: &mut Client, question: &str, limit: usize) -> Vec<String> {
    let args = json!({ "question": question, "limit": limit });
    texts(&client.call_json("schema_map", args), "table")
}

#[test]
fn finds_a_table_by_any_of_its_words() {
    let mut client = billing().mcp(&[]);
    for (question, table) in [
        ("Who has subscribed?", "subscriptions"),
        ("Show each web hook", "webhooks"),
        ("How many provinces?", "customers"),
        ("Was there a chargeback?", "ledger"),
        ("What was voided?", "invoices"),
        ("Who is in quebec?", "customers"),
        ("What of the North?", "organizations"),
        ("Our largest clients", "customers"),
    ] {
        assert_eq!(ranked(&mut client, question, 1), [table], "{question}");
    }
}

#[test]
fn brings_in_the_tables_that_join_the_hits() {
    let mut found =
        ranked(&mut billing().mcp(&[]), "The amount of the invoices of each customer", 5);
    found.retain(|table| table.contains("subscription"));
    found.sort();
    assert_eq!(found, ["invoice_subscriptions", "subscriptions"]);
}

#[test]
fn a_focus_matches_words_and_not_their_parts() {
    let db = Database::new(
        "CREATE TABLE airport (); CREATE TABLE reports (); CREATE TABLE port_calls ()",
    );
    let tables = texts(&db.mcp(&[]).call_json("schema_map", json!({ "focus": "ports" })), "table");
    assert_eq!(tables, ["port_calls"]);
}

#[test]
fn a_question_that_matches_nothing_gets_the_main_tables() {
    let text = billing().mcp(&[]).call("schema_map", json!({ "question": "xyzzy?" })).text();
    assert_contains(&text, "No table has a word of the question");
    assert_contains(&text, "\ninvoices ~600");
}

#[test]
fn an_answer_stays_small_however_wide_the_tables() {
    let db = Database::new(
        "DO $$ BEGIN FOR n IN 1..30 LOOP EXECUTE format('CREATE TABLE invoice_part_%s (amount numeric, %s)', n,
           (SELECT string_agg(format('invoice_measure_number_%s int', c), ',') FROM generate_series(1, 400) c));
         END LOOP; END $$",
    );
    let mut client = db.mcp(&[]);
    for format in ["markdown", "json"] {
        for (key, words) in
            [("question", "The amount of each invoice"), ("focus", "invoice_part_3")]
        {
            let text =
                client.call("schema_map", json!({ key: words, "response_format": format })).text();
            assert!(text.len() <= 8_000, "{} bytes", text.len());
            assert_contains(text, "amount");
        }
    }
}

#[test]
fn a_whole_map_keeps_the_detail_of_the_tables_with_rows() {
    let db = Database::new(BILLING);
    db.execute(
        "DO $$ BEGIN FOR n IN 1..80 LOOP EXECUTE format(
           'CREATE TABLE abandoned_%s (id int PRIMARY KEY, first_thought text, second_thought text)', n);
         END LOOP; END $$",
    );
    let map = db.mcp(&["--byte-limit", "4500"]).call("schema_map", json!({})).text();
    assert!(map.len() > 3_700, "{} bytes", map.len());
    assert_contains(&map, "amount_cents int");
    assert_contains(&map, "abandoned_80");
}

#[test]
fn a_change_shows_in_the_next_call() {
    let db =
        Database::new("CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE diary (id int, felt mood)");
    let role = db.role("GRANT SELECT ON diary TO {role}");
    let mut client = client_of(&db.url_as(&role));
    for (change, part) in [
        ("ALTER TABLE diary ADD weather text", "weather text"),
        ("ALTER TABLE diary RENAME weather TO sky", "sky text"),
        ("COMMENT ON TABLE diary IS 'kept daily'", "kept daily"),
        ("ALTER TYPE mood ADD VALUE 'cross'", "'cross'"),
        ("ALTER TABLE diary ADD PRIMARY KEY (id)", "PK"),
        ("INSERT INTO diary SELECT generate_series(1, 77); ANALYZE diary", "~77"),
        ("CREATE TABLE diary_pages (diary_id int)", "may not read"),
        ("GRANT SELECT ON diary_pages TO PUBLIC", "diary_pages"),
        ("ALTER TABLE diary_pages ADD FOREIGN KEY (diary_id) REFERENCES diary", "-> diary"),
        ("ALTER TABLE diary ENABLE ROW LEVEL SECURITY", "(row security)"),
    ] {
        let mut map = || client.call("schema_map", json!({ "question": "diary" })).text();
        assert_lacks(map(), part);
        db.execute(change);
        assert_contains(map(), part);
    }
}

const NOTES: &str = "
name: takings
kind: note
tables: [ledger, public.invoices]
text: Takings count only code 1.
---
name: calendar
kind: note
text: The fiscal year starts in April.
---
name: private
kind: note
tables: [ledger]
scopes: [finance]
text: Takings are audited.
";

#[test]
fn a_note_is_searched_and_shown_beside_its_tables() {
    let serve = |url: &str, claims: &[&str]| {
        pgwright(&[url, "--tools", "notes.yaml"]).args(claims).file("notes.yaml", NOTES).mcp()
    };
    let mut client = serve(&billing().url(), &[]);
    let mut found = ranked(&mut client, "What were the takings?", 2);
    found.sort();
    assert_eq!(found, ["invoices", "ledger"]);
    let mut map = |args| client.call("schema_map", args).text();
    assert_contains(
        map(json!({ "focus": "ledger" })),
        "Note on ledger, invoices: Takings count only code 1.",
    );
    assert_contains(map(json!({ "question": "Invoices by fiscal year" })), "starts in April");
    assert_lacks(map(json!({ "question": "Plans" })), "starts in April");
    assert!(!client.tool_names().contains(&"takings".to_owned()));

    let stranger = billing().url_as(&billing().role("GRANT SELECT ON plans TO {role}"));
    assert_lacks(serve(&stranger, &[]).call("schema_map", json!({})).text(), "Takings");
    let map =
        serve(&billing().url(), &["--claim", "scope=support"]).call("schema_map", json!({})).text();
    assert_contains(&map, "Takings count");
    assert_lacks(&map, "audited");
}

#[test]
fn a_live_check_finds_a_note_on_a_table_that_is_gone() {
    let check = |notes: &str| {
        billing()
            .pgwright(&["spec", "check", "--live", "notes.yaml"])
            .file("notes.yaml", notes)
            .run()
    };
    check(NOTES).success();
    let report = check(&NOTES.replace("public.invoices", "invoises")).exits(1);
    for part in ["notes.yaml:4:18", "unknown_name", "`invoices`"] {
        assert_contains(&report, part);
    }
}

#[test]
fn the_instructions_teach_the_short_path() {
    let mut client = Client::new(billing().pgwright(&["serve"]).spawn());
    let greeting = client.initialize("2025-06-18").result();
    let text = greeting["instructions"].as_str().unwrap();
    let places =
        ["`question`", "profile_table", "run_query"].map(|word| text.find(word).expect(word));
    assert!(places.is_sorted(), "{text}");
}
