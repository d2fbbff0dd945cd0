//! Each folder of mistakes holds a spec, and exactly what `spec check` prints for it.
//! `UPDATE_EXPECT=1` rewrites that output; read the difference before you keep it.

use std::fs;

use expect_test::expect_file;

use crate::support::*;

fn check_each(fixtures: &str, run: impl Fn(&Home) -> Pgwright) {
    let cases = listing(&repository("tests/fixtures").join(fixtures));
    assert!(!cases.is_empty());
    for case in cases {
        let home = Home::new();
        for file in listing(&case) {
            home.write(file.file_name().unwrap().to_str().unwrap(), fs::read(&file).unwrap());
        }
        expect_file![case.join("stderr.txt")].assert_eq(&run(&home).run().exits(1));
    }
}

#[test]
fn each_mistake_is_shown_at_its_place() {
    check_each("mistakes", |home| home.pgwright(&["spec", "check", "spec.yaml"]));
}

#[test]
fn each_mistake_that_only_the_database_knows_is_shown_at_its_place() {
    let db = Database::demo();
    let role = db.role("GRANT SELECT ON orders, order_items, products TO {role}; GRANT SELECT (id, name) ON customers TO {role}");
    let url = db.url_as(&role);
    check_each("live_mistakes", |home| {
        home.pgwright(&["spec", "check", "spec.yaml"]).run().success();
        home.pgwright(&["spec", "check", "--live", "spec.yaml", "--url", &url])
    });
}

#[test]
fn a_file_saved_on_windows_gives_the_same_report() {
    let case = repository("tests/fixtures/mistakes/many_at_once");
    let spec = fs::read_to_string(case.join("spec.yaml")).unwrap();
    let check = |bytes: &[u8]| {
        pgwright(&["spec", "check", "spec.yaml"]).file("spec.yaml", bytes).run().exits(1)
    };
    let saved = format!("\u{feff}{}", spec.replace('\n', "\r\n"));
    assert_eq!(check(saved.as_bytes()), fs::read_to_string(case.join("stderr.txt")).unwrap());
    let utf16: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_contains(check(&utf16), "the file is in UTF-16");
    assert_contains(check(b"name: a\ndescription: caf\xe9\n"), "spec.yaml:2:17: not_utf8");
}

#[test]
fn a_missing_or_empty_file_is_a_mistake_beside_the_others() {
    let run = pgwright(&["spec", "check", "gone.yaml", "a.yaml"])
        .file("a.yaml", "name: a\nsql: SELECT 1");
    let report = run.run().exits(1);
    assert_contains(&report, "gone.yaml: unreadable");
    assert_contains(&report, "a.yaml:1:1: missing_key");
    assert_contains(
        pgwright(&["spec", "check", "a.yaml"]).file("a.yaml", "").run().exits(1),
        "no_specs",
    );
}

#[test]
fn a_live_check_runs_nothing() {
    let db = Database::new("CREATE SEQUENCE s; CREATE TABLE t (n bigint)");
    let specs = "name: a\ndescription: d\nsql: SELECT nextval('s'), pg_sleep(600)\n---\n\
        name: b\ndescription: d\naccess: write\nsql: INSERT INTO t VALUES (nextval('s'))";
    db.pgwright(&["spec", "check", "--live", "a.yaml", "--allow-writes"])
        .file("a.yaml", specs)
        .run()
        .success();
    assert_eq!(db.value("SELECT is_called::int + (SELECT count(*) FROM t) FROM s"), "0");
}

#[test]
fn one_wrong_arm_among_a_trillion_branches_is_found() {
    let params: String =
        (0..40).map(|n| format!("  p{n}: {{type: integer, optional: true}}\n")).collect();
    let arm = |n| {
        format!(
            "  {{% if p{n} %}} AND {} > {{{{ p{n} }}}} {{% endif %}}\n",
            if n == 27 { "idd" } else { "id" }
        )
    };
    let arms: String = (0..40).map(arm).collect();
    let spec = format!(
        "name: a\ndescription: d\nparams:\n{params}sql: |\n  SELECT id FROM orders WHERE true\n{arms}"
    );
    let run = Database::shared_demo()
        .pgwright(&["spec", "check", "--live", "a.yaml"])
        .file("a.yaml", spec);
    let report = run.run().exits(1);
    assert_contains(&report, "a.yaml:73:20: unknown_column");
    assert_contains(&report, "\n1 mistake\n");
}

#[test]
fn a_parameter_that_the_joined_text_swallows_is_refused() {
    for sql in [
        "SELECT 1 -{% if b %}-{% endif %} {{ s }}",
        "SELECT 1 /{# #}* {{ s }} */",
        r"SELECT E{# #}'\', {{ s }}, '' --'",
        "SELECT E'a'\n'\\', {{ s }} --'",
        "SELECT 1 {% for item in l %}- {{ item }} -{% endfor %} 1",
    ] {
        let params = "{ b: boolean, s: string, l: { type: list, items: integer } }";
        let spec = format!("name: t\ndescription: d\nhook: true\nparams: {params}\nsql: {sql:?}");
        let run = pgwright(&["spec", "check", "--compiled", "t.yaml"]).file("t.yaml", spec).run();
        run.exits(1);
        assert_contains(&run.stderr, "swallowed_parameter");
    }
}
