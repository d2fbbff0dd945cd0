//! Two databases that differ only in protected values give the same replies to any statement.

use fastrand::Rng;

use super::{assert_discreet, client, clinic};
use crate::support::*;

const PEOPLE: &[&str] = &[
    "id",
    "city",
    "name",
    "email",
    "phone",
    "bio",
    "ssn",
    "password_hash",
    "pay",
    "shout",
    "token_count",
];
const VISITS: &[&str] = &["id", "person_id", "name", "phone", "api_key", "internal_note"];
const COPY: &[&str] = &["id", "city", "email", "bio"];

/// Each relation with its columns. The first `TABLES` are also in the database that holds only masks.
const RELATIONS: [(&str, &[&str]); 18] = [
    ("people", PEOPLE),
    ("public.people", PEOPLE),
    ("ONLY people", PEOPLE),
    ("visits", VISITS),
    ("cities", &["city", "id"]),
    ("visits_late", VISITS),
    ("notes", &["id", "bio"]),
    ("contacts", &["id", "city", "address", "ssn", "number", "size"]),
    ("cards", &["id", "city", "email", "bio", "doc"]),
    ("copies", COPY),
    ("totals", &["id", "city", "pay", "bio"]),
    ("rich", &["id", "city"]),
    ("ranked", &["id", "city", "place"]),
    ("everything", &["id", "city", "bio"]),
    ("audit_log", &["id", "what"]),
    (
        "(SELECT attnum AS id, most_common_vals::text AS bio, histogram_bounds::text AS email, correlation AS city FROM pg_stats, LATERAL (SELECT length(attname) AS attnum) a WHERE schemaname = 'public' ORDER BY tablename, attname, inherited)",
        COPY,
    ),
    ("(SELECT 1 AS id, most_common_vals::text AS bio FROM pg_stats_ext)", &["id", "bio"]),
    ("(WITH people AS (TABLE people) SELECT * FROM people)", PEOPLE),
];
const TABLES: usize = 5;

struct Writer {
    random: Rng,
    relations: &'static [(&'static str, &'static [&'static str])],
    aliases: usize,
}

/// An item of `FROM`.
struct Range {
    sql: String,
    alias: String,
    columns: Vec<&'static str>,
}

impl Writer {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    /// One of the forms, with `@` for an expression, `#` for a column and `^` for the alias.
    fn fill(&mut self, forms: &[&str], range: &Range, depth: usize) -> String {
        let form = self.pick(forms);
        let part = |character| match character {
            '@' => self.expression(range, depth),
            '#' => format!("{}.{}", range.alias, self.pick(&range.columns)),
            '^' => range.alias.clone(),
            other => other.to_string(),
        };
        form.chars().map(part).collect()
    }

    fn range(&mut self, depth: usize) -> Range {
        self.aliases += 1;
        let (alias, (name, columns)) = (format!("r{}", self.aliases), self.pick(self.relations));
        let (sql, columns) = match self.random.usize(..10) {
            0 => (format!("{name} AS {alias}(a, b)"), [&["a", "b"], &columns[2..]].concat()),
            1 if depth > 0 => {
                (format!("({}) {alias}(a, b)", self.select(depth - 1)), vec!["a", "b"])
            }
            2 => (format!("(SELECT * FROM {name} x) {alias}"), columns.to_vec()),
            _ => (format!("{name} {alias}"), columns.to_vec()),
        };
        Range { sql, alias, columns }
    }

    fn expression(&mut self, range: &Range, depth: usize) -> String {
        if depth == 0 || self.random.bool() {
            return self.fill(&["#", "#", "#", "(^).id", "#::text"], range, 0);
        } else if self.random.usize(..8) == 0 {
            let inner = self.range(0);
            let (value, own) = (self.expression(&inner, 0), self.expression(range, 0));
            return format!(
                "(SELECT max(({value})::text) FROM {} WHERE ({value})::text >= ({own})::text)",
                inner.sql
            );
        }
        let forms = [
            "to_jsonb(^)",
            "^::text",
            "^.to_json::text",
            "ROW(^.*)::text",
            "to_jsonb(^) ->> 'bio'",
            "md5((@)::text)",
            "(@)::text::int",
            "right((@)::text, 2)",
            "(@)::text || (@)::text",
            "coalesce((@)::text, 'none')",
            "(@) IS NULL",
            "(@)::text < 'zq500'",
            "CASE WHEN (@)::text > 'zq500' THEN 1 ELSE 1 / (ascii((@)::text) - 122) END",
            "ARRAY[(@)::text]",
            "nullif((@)::text, 'zq501')",
        ];
        self.fill(&forms, range, depth - 1)
    }

    fn condition(&mut self, range: &Range, depth: usize) -> String {
        let forms = [
            "(@)::text > 'zq500'",
            "(@)::text LIKE '%501%'",
            "# IS NOT NULL",
            "(@)::text = (@)::text",
            "^::text ~ 'zq5'",
            "(@)::text::int > 0",
        ];
        self.fill(&forms, range, depth)
    }

    /// A query of two columns, in an order that has no ties.
    fn select(&mut self, depth: usize) -> String {
        let (range, other) = (self.range(depth), self.range(0));
        let (on, shared) = (self.expression(&other, 0), self.pick(&other.columns));
        let from = match self.random.usize(..9) {
            0 => format!("{} NATURAL JOIN {}", range.sql, other.sql),
            1 => format!("{} JOIN {} USING ({shared})", range.sql, other.sql),
            2 => format!(
                "{} LEFT JOIN {} ON ({on})::text = ({})::text",
                range.sql,
                other.sql,
                self.expression(&range, 0)
            ),
            _ => range.sql.clone(),
        };
        let filter =
            if self.random.usize(..3) == 0 { self.condition(&range, 1) } else { "true".to_owned() };
        let (list, rest) = self.pick(&[
            ("(@)::text AS a, (@)::text AS b", ""),
            ("(@)::text AS a, (@)::text AS b", ""),
            ("DISTINCT (@)::text AS a, 'x' AS b", ""),
            ("(@)::text AS a, count(*)::text AS b", "GROUP BY 1"),
            ("count(DISTINCT (@)::text)::text AS a, min((@)::text) AS b", ""),
            ("#::text AS a, rank() OVER (ORDER BY (@)::text)::text AS b", ""),
            ("#::text AS a, count(*)::text AS b", "GROUP BY ^.id"),
        ]);
        let (list, rest) = (self.fill(&[list], &range, depth), self.fill(&[rest], &range, 0));
        let select = format!("SELECT {list} FROM {from} WHERE {filter} {rest}");
        match self.pick(&["UNION", "EXCEPT", "", "", "", "", "", ""]) {
            operator if depth > 0 && !operator.is_empty() => {
                format!("{select} {operator} ({}) ORDER BY 1, 2", self.select(0))
            }
            _ => format!("{select} ORDER BY 1, 2 LIMIT 20"),
        }
    }

    fn read(&mut self) -> String {
        let range = self.range(0);
        match self.random.usize(..8) {
            0 => format!(
                "SELECT * FROM {} ORDER BY {}, {}::text",
                range.sql,
                self.fill(&["(@)::text"], &range, 1),
                range.alias
            ),
            1 => format!("WITH found AS ({}) SELECT to_jsonb(found) FROM found", self.select(1)),
            _ => self.select(2),
        }
    }

    fn write(&mut self) -> String {
        let (name, columns) =
            self.pick(&[RELATIONS[0], RELATIONS[3], RELATIONS[4], RELATIONS[6], RELATIONS[7]]);
        let range = Range { sql: String::new(), alias: "t".to_owned(), columns: columns.to_vec() };
        let filter =
            if self.random.bool() { self.condition(&range, 1) } else { "t.id < 3".to_owned() };
        let (returned, column) =
            (self.fill(&["*", "t.*", "#", "# AS x", "@"], &range, 1), self.pick(columns));
        let value = self.fill(&["NULL", "(@)::text", "#", "1"], &range, 1);
        let write = match self.random.usize(..5) {
            0 => format!("DELETE FROM {name} t WHERE {filter}"),
            1 => format!(
                "INSERT INTO {name} AS t (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET {column} = {value}"
            ),
            2 => {
                return format!(
                    "INSERT INTO cities (city) SELECT a FROM ({}) s RETURNING *",
                    self.select(1)
                );
            }
            _ => format!("UPDATE {name} t SET {column} = {value} WHERE {filter}"),
        };
        format!("{write} RETURNING {returned}")
    }
}

/// The reply without what differs between any two calls.
fn steady(reply: &Reply) -> String {
    let timings = regex::Regex::new(r#""(duration|elapsed)_ms":\s*[\d.]+"#).unwrap();
    timings.replace_all(&reply.any_text(), "").into_owned()
}

fn seed() -> u64 {
    std::env::var("PGWRIGHT_TEST_SEED").map_or(16, |seed| seed.parse().unwrap())
}

#[test]
fn twins_give_the_same_reply_to_any_statement() {
    let twins = [clinic(1), clinic(-1)];
    let mut clients = twins.each_ref().map(client);
    let mut writer = Writer { random: Rng::with_seed(seed()), relations: &RELATIONS, aliases: 0 };
    let (mut answered, mut written) = (0, 0);
    for turn in 0..1_000 {
        let (tool, arguments) = match turn % 10 {
            0 | 1 => ("execute", json!({ "sql": writer.write(), "dry_run": true })),
            2 => {
                let options = "ANALYZE, COSTS off, TIMING off, SUMMARY off, BUFFERS off";
                ("run_query", json!({ "sql": format!("EXPLAIN ({options}) {}", writer.read()) }))
            }
            _ => ("run_query", json!({ "sql": writer.read() })),
        };
        // A plan over the catalogs depends on when they were last analysed.
        if turn % 10 == 2 && arguments.to_string().contains("pg_stats") {
            continue;
        }
        let [one, other] =
            clients.each_mut().map(|client| client.call_json(tool, arguments.clone()));
        assert_eq!(steady(&one), steady(&other), "{arguments}");
        assert_lacks(one.any_text(), "internal_error");
        assert_lacks(one.any_text(), "42601");
        if !arguments.to_string().contains("zq5") {
            assert_discreet(&one, &arguments.to_string());
        }
        answered += usize::from(!one.is_error());
        written += usize::from(!one.is_error() && tool == "execute");
    }
    assert!(answered > 200 && written > 20, "{answered} were answered, {written} of them writes");
}

#[test]
fn an_answer_is_that_of_a_database_which_holds_only_the_masks() {
    let (db, masks) = (clinic(1), Database::new(""));
    let mut client = client(&db);
    masks.execute(
        "CREATE TABLE people (id int PRIMARY KEY, city text, name text, email text, phone text, bio text,
            password_hash text, pay text, doc json, token_count int, shout text);
        CREATE TABLE visits (id int, person_id int, name text, phone text, api_key text);
        CREATE TABLE cities (city text PRIMARY KEY, id int)",
    );
    for table in ["people", "visits", "cities"] {
        let rows = client.query(&format!("SELECT json_agg(t)::text FROM {table} t")).rows();
        let rows = rows[0][0].as_str().unwrap();
        masks.execute(&format!(
            "INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, '{rows}')"
        ));
    }
    let mut plain = masks.mcp(&["--reveal", "*.*"]);
    let mut writer =
        Writer { random: Rng::with_seed(seed()), relations: &RELATIONS[..TABLES], aliases: 0 };
    let mut compared = 0;
    for _ in 0..600 {
        let sql = writer.read();
        let (masked, expected) = (client.query(&sql), plain.query(&sql));
        // Which of two conditions is tried first, and so whether one fails, is the planner's choice.
        let may_fail = sql.contains("::int") || sql.contains("1 / ");
        if masked.any_text().contains("protected_column")
            || may_fail && masked.is_error() != expected.is_error()
        {
            continue;
        }
        assert_eq!(
            masked.is_error(),
            expected.is_error(),
            "{sql}\n{}\n{}",
            masked.any_text(),
            expected.any_text()
        );
        if !masked.is_error() {
            assert_eq!(masked.rows(), expected.rows(), "{sql}");
            compared += 1;
        }
    }
    assert!(compared > 200, "{compared} were compared");
}
