//! The columns that are masked with no setting.

use super::assert_protected;
use crate::support::*;

const USERS: &str = "CREATE TABLE users (id int PRIMARY KEY, team int, password_hash text, reset_token text);
    INSERT INTO users SELECT n, n % 3, 'zq5' || n, CASE WHEN n = 1 THEN 'zq51' END FROM generate_series(1, 40) n;
    CREATE VIEW logins AS SELECT id, password_hash AS proof FROM users; ANALYZE users";

#[test]
fn a_name_and_a_type_say_what_is_a_credential() {
    let masked = "password passwd pwd pass password_hash hashed_password encrypted_password password_digest passwordHash \
        PASSWORD_SALT user_pass secret client_secret otp_secret token access_token refreshToken reset_password_token \
        token_hash api_key apiKey private_key secret_key secret_access_key passphrase unlock_token twoFactorBackupCodes \
        api_keys access_tokens hashed_pw password_argon2 private_key_data access_token_v2 remember_digest";
    let shown = "token_count password_changed_at key idempotency_key public_key token_type next_page_token passport \
        has_password password_hint_id secretary compass bypass sort_key foreign_key tokenizer secret_name api_key_id passenger \
        tokens prompt_tokens idempotency_key_hash public_key_hash image_digest";
    let columns: Vec<_> = [masked, shown]
        .iter()
        .flat_map(|names| names.split(' '))
        .map(|name| format!("'x'::text AS \"{name}\""))
        .collect();
    let db = Database::new(&format!(
        "CREATE TABLE t AS SELECT {}, 'x'::bytea AS signing_key, 1 AS csrf_token, true AS master_password",
        columns.join(", ")
    ));
    let result = db.mcp(&[]).query("TABLE t").json();
    let cells =
        result["columns"].as_array().unwrap().iter().zip(result["rows"][0].as_array().unwrap());
    let found: Vec<_> = cells
        .filter(|(_, cell)| *cell == "[masked]")
        .map(|(name, _)| name.as_str().unwrap())
        .collect();
    assert_eq!(found.join(" "), format!("{masked} signing_key"));
}

#[test]
fn a_mask_that_nobody_asked_for_changes_no_other_answer() {
    let db = Database::new(USERS);
    let mut client = db.mcp(&[]);
    for sql in [
        "SELECT id FROM users WHERE password_hash = 'zq51'",
        "SELECT id FROM users ORDER BY password_hash",
        "SELECT count(*) FROM users GROUP BY password_hash",
        "SELECT count(DISTINCT password_hash) FROM users",
        "SELECT DISTINCT reset_token FROM users",
        "SELECT a.id FROM users a JOIN users b USING (reset_token)",
        "SELECT id FROM (SELECT id, proof AS p FROM logins) s WHERE p LIKE 'z%'",
        "SELECT avg(length(password_hash)) FROM users",
        "SELECT count(DISTINCT e.value) FROM users u, json_each_text(row_to_json(u)) e",
        "SELECT id FROM users u, concat(u.password_hash) t WHERE t = 'zq51'",
        "SELECT jsonb_object_agg(password_hash, id) FROM users",
        "SELECT jsonb_path_exists(to_jsonb(u), '$.password_hash ? (@ == \"zq51\")') FROM users u",
        "SELECT count(*) FILTER (WHERE password_hash > 'zq52') FROM users",
        "SELECT count(id) OVER (PARTITION BY password_hash) FROM users",
    ] {
        let reply = client.query(sql);
        assert_protected(&reply, sql);
        assert_contains(reply.error(), "--reveal users.");
    }
    let sql = "SELECT count(*), count(reset_token) FROM users WHERE password_hash IS NOT NULL";
    assert_eq!(client.query(sql).rows(), json!([[40, 1]]));
    assert_eq!(client.query("SELECT * FROM logins WHERE id = 1").rows(), json!([[1, "[masked]"]]));
    let sql = "SELECT proof FROM logins WHERE proof = 'zq51'";
    assert_eq!(db.mcp(&["--reveal", "users.password_hash"]).query(sql).rows(), json!([["zq51"]]));
}

#[test]
fn what_no_mask_could_change_is_answered_as_without_one() {
    let db = Database::new(USERS);
    let (mut masked, mut revealed) = (db.mcp(&[]), db.mcp(&["--reveal", "users.*"]));
    for sql in [
        "SELECT count(u), count(u.*) FILTER (WHERE team = 1) FROM users u",
        "SELECT count(t) FROM (SELECT * FROM users) t",
        "SELECT team, count(reset_token) FILTER (WHERE id < 9) n FROM users GROUP BY 1 ORDER BY n, 1",
        "SELECT id, count(reset_token) OVER () * 2 FROM users ORDER BY 1",
        "SELECT a.id FROM users a LEFT JOIN users u ON u.id = a.id * 2 WHERE u IS NULL ORDER BY 1",
        "SELECT count(*) FROM users WHERE coalesce(reset_token, password_hash) IS NOT NULL",
        "SELECT id FROM (SELECT * FROM users JOIN (VALUES (1)) v(x) ON x = team ORDER BY 1) s",
        "SELECT DISTINCT key FROM users u, jsonb_each(to_jsonb(u)) ORDER BY key",
        "WITH RECURSIVE t AS (SELECT * FROM users WHERE id = 1 UNION ALL SELECT u.* FROM t JOIN users u ON u.id = t.id * 2)
         CYCLE id SET again USING trail SELECT id FROM t ORDER BY 1",
    ] {
        assert_eq!(masked.query(sql).rows(), revealed.query(sql).rows(), "{sql}");
    }
    // The row would gain a column.
    let sql = "SELECT row_to_json(u) FROM users u WHERE ctid = '(0,1)'";
    assert_protected(&masked.query(sql), sql);
}

#[test]
fn a_view_that_fails_quotes_no_value() {
    let db = Database::new(&format!(
        "{USERS}; CREATE VIEW broken AS WITH c AS MATERIALIZED (SELECT id, password_hash::int n FROM users) TABLE c"
    ));
    let mut client = db.mcp(&[]);
    let error = client.query("SELECT id FROM broken").error();
    assert_contains(&error, "invalid input syntax for type integer");
    assert_lacks(error, "zq5");
    assert_contains(client.query("SELECT id FROM broken WHERE id = 'one'").error(), "one");
}

#[test]
fn a_table_with_credentials_is_paged_like_any_other() {
    let db = Database::new(USERS);
    let mut client = db.mcp(&["--row-limit", "15"]);
    for sql in
        ["SELECT * FROM users ORDER BY team", "SELECT password_hash, id FROM users", "TABLE users"]
    {
        let page = |offset| {
            client.call_json("run_query", json!({ "sql": sql, "offset": offset })).column("id")
        };
        let pages = [0, 15, 30].map(page);
        let mut ids: Vec<_> = pages
            .iter()
            .flat_map(|page| page.as_array().unwrap())
            .map(|id| id.as_i64().unwrap())
            .collect();
        ids.sort_unstable();
        assert_eq!(ids, (1..=40).collect::<Vec<_>>(), "{sql}");
    }
}
