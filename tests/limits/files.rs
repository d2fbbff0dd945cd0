//! The limits on specs, the config and `.env`.

use crate::support::*;

const HEAD: &str = "name: t\ndescription: A tool.\n";
const MIB: usize = 1 << 20;

/// The text of a given size, the largest size that passes, and the refusal of the next.
type Limit = (fn(usize) -> String, usize, &'static str);

fn padded(text: &str, bytes: usize) -> String {
    format!("{text}{}\n", "#".repeat(bytes - text.len() - 1))
}

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

fn with_flag(sql: String) -> String {
    format!("{HEAD}params: {{p: boolean}}\nsql: SELECT 1 {sql}")
}

#[test]
fn a_spec_passes_at_each_limit_and_is_refused_past_it() {
    let limits: [Limit; 10] = [
        (|n| padded(&format!("{HEAD}sql: SELECT 1\n"), n), MIB, "document is over 1 M"),
        (|n| format!("{{name: {}, description: d, sql: SELECT 1}}", "t".repeat(n)), 48, "1 to 48"),
        (
            |n| format!("{{name: t, description: {}, sql: SELECT 1}}", "d".repeat(n)),
            2_000,
            "1 to 2000",
        ),
        (
            |n| {
                let params = numbered(n, |i| format!("  p{i}: integer\n"));
                let uses = numbered(n, |i| format!(", {{{{ p{i} }}}}"));
                format!("{HEAD}params:\n{params}sql: SELECT 1{uses}")
            },
            200,
            "over 200 parameters",
        ),
        (
            |n| {
                let values = numbered(n, |i| format!("v{i}, "));
                format!(
                    "{HEAD}params: {{p: {{type: enum, values: [{values}]}}}}\nsql: SELECT {{{{ p }}}}"
                )
            },
            1_000,
            "at most 1000 items",
        ),
        (|n| with_flag("{% if p %}+1{% endif %}".repeat(n)), 1_000, "over 1000 conditions"),
        (
            |n| with_flag(format!("{{% if p %}}{}{{% endif %}}", "{% elif p %}".repeat(n))),
            199,
            "over 200 `if`s",
        ),
        (
            |n| with_flag(format!("{{% if p{} %}}{{% endif %}}", " or p".repeat(n))),
            98,
            "over 200 words",
        ),
        // The end of the text counts as a byte.
        (
            |n| format!("{HEAD}sql: SELECT '{}'", "x".repeat(n - "SELECT ''\n".len())),
            200_000,
            "over 200",
        ),
        (|n| format!("{HEAD}sql: SELECT 1\nrender: {}", "x".repeat(n)), 100_000, "over 100"),
    ];
    for (spec, most, refusal) in limits {
        let check = |size| pgwright(&["spec", "check", "s.yaml"]).file("s.yaml", spec(size)).run();
        check(most).success();
        assert_contains(check(most + 1).exits(1), refusal);
    }
}

#[test]
fn fragments_nest_eight_deep() {
    let check = |depth: usize| {
        let home = Home::new();
        home.write("s.yaml", format!("{HEAD}sql: SELECT {{% include '1.sql' %}}"));
        for level in 1..depth {
            home.write(&format!("{level}.sql"), format!("{{% include '{}.sql' %}}", level + 1));
        }
        home.write(&format!("{depth}.sql"), "1");
        home.pgwright(&["spec", "check", "s.yaml"]).run()
    };
    check(8).success();
    assert_contains(check(9).exits(1), "nest too deeply");
}

#[test]
fn yaml_that_is_too_long_too_deep_or_multiplies_is_refused() {
    let aliases =
        numbered(9, |i| format!("a{}: &a{} [{}]\n", i + 1, i + 1, format!("*a{i}, ").repeat(9)));
    for (text, refusal) in [
        (padded(HEAD, 16 * MIB + 1), "file is over 16 M"),
        (format!("a: {}{}", "[".repeat(130), "]".repeat(130)), "too_large"),
        (format!("a: {}", "[".repeat(400_000)), "too_large"),
        (format!("a:\n{}1", "- ".repeat(1_000)), "too_large"),
        (format!("a0: &a0 x\n{aliases}"), "aliases expand too far"),
    ] {
        let home = Home::new();
        home.write("f.yaml", text);
        assert_contains(home.pgwright(&["spec", "check", "f.yaml"]).run().exits(1), refusal);
        assert_contains(home.pgwright(&["tools", "--config", "f.yaml"]).run().exits(2), refusal);
    }
}

#[test]
fn a_config_and_what_its_variables_add_may_each_be_one_mib() {
    const CONFIG: &str = "connections:\n- name: a\n  dsn: postgres://u@db.test/d\n";
    let limits: [Limit; 2] = [
        (|n| padded(CONFIG, n), MIB, "over 1 M"),
        (|n| format!("{CONFIG}  description: {}", "${KIB}".repeat(n)), 1_024, "add over 1 MiB"),
    ];
    for (config, most, refusal) in limits {
        let grants = |size| {
            let run = pgwright(&["grants", "--config", "c.yaml"]).file("c.yaml", config(size));
            run.env("KIB", "x".repeat(1_024)).run()
        };
        grants(most).success();
        assert_contains(grants(most + 1).exits(2), refusal);
    }
}

#[test]
fn a_dotenv_past_one_mib_is_ignored_with_a_warning() {
    let line = format!("DATABASE_URL={}\n", Database::shared_cases().url());
    let check = |bytes| pgwright(&["check"]).file(".env", padded(&line, bytes)).run();
    assert_contains(check(MIB).success(), "DATABASE_URL in .env");
    assert_contains(check(MIB + 1).exits(2), ".env is ignored: it is larger than 1 MiB");
}
