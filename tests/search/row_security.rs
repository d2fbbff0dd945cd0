//! Searches and `embed` for a role that row security shows only some rows.

use super::{Endpoint, with};
use crate::http::issuer::Issuer;
use crate::support::*;

const NOTICE: &str = "Row-level security applies";

#[test]
fn hidden_rows_move_no_score_and_their_absence_is_explained() {
    let db = Database::new(
        "CREATE EXTENSION vector; CREATE EXTENSION pg_trgm;
        CREATE TABLE docs AS SELECT id, CASE WHEN id > 300 THEN 'merger plan' ELSE 'river ' || repeat('x ', id % 9) END AS body,
            CASE WHEN id <= 300 THEN '[1,0,1]' END::vector(3) AS v FROM generate_series(1, 21000) id;
        UPDATE docs SET body = 'merger river' WHERE id = 1;
        CREATE INDEX ON docs USING gin (to_tsvector('english', body));
        CREATE TABLE own AS SELECT * FROM docs WHERE id <= 300; ALTER TABLE own ADD PRIMARY KEY (id);
        ALTER TABLE docs ADD PRIMARY KEY (id); CREATE VIEW seen AS TABLE docs; ANALYZE;
        ALTER TABLE docs ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY few ON docs USING (id <= 300)",
    );
    // An owner can read the statistics of an index, whatever the policy.
    let role = db.role("ALTER TABLE docs OWNER TO {role}; ALTER VIEW seen OWNER TO {role}; GRANT SELECT ON own TO {role}");
    let mut client = Endpoint::working().server(&db).env("DATABASE_URL", db.url_as(&role)).mcp();
    for (tool, more) in [
        ("fulltext_search", json!({ "query": "merger river plan" })),
        ("hybrid_search", json!({ "query": "merger", "vector_column": "v", "expand": true })),
        ("vector_search", json!({ "query": "merger plan", "vector_column": "v" })),
        ("resolve_mentions", json!({ "mentions": "plan" })),
    ] {
        let search = with(&json!({ "table": "own", "text_column": "body" }), more);
        let alone = client.call(tool, search.clone());
        assert_lacks(alone.text(), NOTICE);
        for table in ["docs", "seen"] {
            let reply = client.call(tool, with(&search, json!({ "table": table })));
            assert_eq!(reply.rows(), alone.rows(), "{tool} on {table}");
            assert_contains(reply.text(), NOTICE);
            assert_lacks(reply.text(), "no vector");
        }
    }
    let search = json!({ "table": "seen", "text_column": "body", "query": "plan" });
    db.execute("ALTER TABLE docs NO FORCE ROW LEVEL SECURITY");
    assert_lacks(client.call("fulltext_search", search).text(), NOTICE);
}

#[test]
fn embed_fails_where_row_security_hides_the_rows_or_forbids_their_update() {
    let db = super::writes::docs(6);
    db.execute("ALTER TABLE docs ENABLE ROW LEVEL SECURITY");
    let url = db.url_as(&db.role("GRANT SELECT, UPDATE ON docs TO {role}"));
    let endpoint = Endpoint::working();
    let embed = || {
        let command = ["embed", "--allow-writes", "--table", "docs", "--text-column", "body"];
        endpoint.pgwright(&db, &command).env("DATABASE_URL", &url).run()
    };
    assert_contains(embed().exits(1), "row security applies to `docs`");
    db.execute("CREATE POLICY reads ON docs FOR SELECT USING (id < 3)");
    assert_contains(embed().exits(1), "this role may not update them");
    db.execute("CREATE POLICY writes ON docs FOR UPDATE USING (true)");
    assert_contains(embed().success(), "Embedded 2 of 2 rows. Row security applies");
}

#[test]
fn nothing_that_one_tenants_search_learnt_serves_another() {
    // The tenants have equally many documents, but the first one's are longer and lack some vectors.
    let db = Database::new(
        "CREATE EXTENSION vector;
        CREATE TABLE docs AS SELECT id, 1 + id % 2 AS tenant, 'river ' || repeat('x ', id % 5 + 60 * (1 - id % 2)) AS body,
            CASE WHEN id % 200 > 0 THEN ARRAY[id, 0, 1] END::vector(3) AS v FROM generate_series(1, 8000) id;
        ALTER TABLE docs ADD PRIMARY KEY (id), ENABLE ROW LEVEL SECURITY; ANALYZE;
        CREATE POLICY own ON docs USING (tenant = current_setting('app.tenant')::int)",
    );
    let config = format!(
        "connections: [{{ name: db, dsn: '{}', session: {{ settings: {{ app.tenant: {{ claim: tenant }} }} }} }}]",
        db.url_as(&db.role("GRANT SELECT ON docs TO {role}"))
    );
    let (issuer, endpoint) = (Issuer::start(), Endpoint::working());
    let server = || {
        let run = pgwright(&issuer.flags()).args(&["--config", "c.yaml"]).file("c.yaml", &config);
        run.env("EMBEDDING_URL", endpoint.url()).env("EMBEDDING_MODEL", "counts").http()
    };
    let search = |server: &HttpServer, tenant: u8| {
        let client = server.client().bearer(&issuer.token(json!({ "tenant": tenant })));
        let text = json!({ "table": "docs", "text_column": "body", "query": "river" });
        let both = client.call("hybrid_search", with(&text, json!({ "vector_column": "v" })));
        (client.call("fulltext_search", text).rows(), both.text().contains("no vector"))
    };
    let (shared, own) = (server(), server());
    assert!(search(&shared, 1).1);
    assert_eq!(search(&shared, 2), (search(&own, 2).0, false));
    // Had the query's vector been at hand, its speed would have told that another had asked for it.
    assert_eq!(endpoint.asked().len(), 3);
}
