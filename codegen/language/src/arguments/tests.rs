//! What each type accepts, what it makes of it, and what it says when it refuses.

use serde_json::json;

use super::*;
use crate::front::spec_of;

/// The value of `p` under this declaration, or the error. Both are given as text, digits intact.
fn outcome(declaration: &str, value: &str) -> String {
    let spec = spec_of(&format!("hook: true\nparams:\n  p: {declaration}"));
    match check(&spec, serde_json::from_str(&format!(r#"{{"p": {value}}}"#)).unwrap()) {
        Ok(checked) => checked.get("p").map_or("omitted".into(), Value::to_string),
        Err(error) => error.to_string(),
    }
}

#[track_caller]
fn assert_outcomes(declaration: &str, cases: &[(&str, &str)]) {
    for (value, expected) in cases {
        let found = outcome(declaration, value);
        let refused = found.starts_with('`');
        assert!(found == *expected || (refused && found.contains(expected)), "{value}: {found}");
    }
}

#[test]
fn integers_keep_to_their_range() {
    let range = "`p` must be an integer from 1 to 100";
    assert_outcomes(
        "{type: integer, min: 1, max: 100, default: 10}",
        &[
            ("100", "100"),
            (r#"" 5""#, "5"),
            ("5.0", "5"),
            ("1e2", "100"),
            ("null", "10"),
            (r#""""#, "10"),
            ("0", range),
            ("-1", range),
            ("5000", range),
            ("1.5", range),
            ("true", range),
            (r#""five""#, range),
            ("1e999999999999", range),
        ],
    );
    assert_outcomes(
        "integer",
        &[
            ("-9223372036854775808", "-9223372036854775808"),
            ("-1.20e3", "-1200"),
            ("0.0", "0"),
            ("9223372036854775808", "64 bits"),
            ("null", "is required"),
        ],
    );
}

#[test]
fn numbers_keep_their_digits_and_compare_exactly() {
    assert_outcomes(
        "{type: number, min: -0.5, max: 0.1}",
        &[
            ("0.1000", "0.1000"),
            (r#""-0.50""#, "-0.50"),
            ("0.10000000000000000001", "from -0.5 to 0.1"),
            ("-0.50000000000000000001", "from"),
            (r#""NaN""#, "a number"),
        ],
    );
}

#[test]
fn text_is_held_to_its_form() {
    assert_outcomes(
        r"{type: string, max_length: 2, pattern: '^\d*$'}",
        &[
            (r#""""#, r#""""#),
            (r#""123""#, "at most 2 characters"),
            (r#""٣""#, "pattern"),
            (r#""1\n""#, "pattern"),
            (r#""\u0000""#, "NUL"),
            ("1", "a string"),
        ],
    );
    assert_outcomes(
        "date",
        &[
            (r#""2024-02-29""#, r#""2024-02-29""#),
            (r#""2023-02-29""#, "a date"),
            (r#""2024-02-29T10:00""#, "a date"),
            (r#""today""#, "a date"),
            (r#""20240229""#, "a date"),
        ],
    );
    for good in
        ["2024-03-09", "2024-03-09 08:15", "2024-03-09T08:15:00.654321Z", "2024-03-09 08:15:00+01"]
    {
        assert_eq!(outcome("timestamp", &json!(good).to_string()), json!(good).to_string());
    }
    assert_outcomes("timestamp", &[(r#""2024-03-09T25:00""#, "a timestamp")]);
    assert_outcomes("uuid", &[(r#""00000000-0000-4000-8000-0000000000ag""#, "a UUID")]);
    assert_outcomes(
        "{type: enum, values: [spent, 2]}",
        &[("2", r#""2""#), (r#""spend""#, "mean `spent`")],
    );
    assert_outcomes("boolean", &[(r#""False""#, "false"), ("1", "true or false")]);
    let long = json!("é".repeat(32)).to_string();
    assert_outcomes("table", &[(&long, "1 to 63 bytes"), (r#""a\nb""#, "control")]);
}

#[test]
fn lists_and_objects_may_arrive_as_text() {
    assert_outcomes(
        "{type: list, items: string, max_length: 2}",
        &[
            (r#""[\"id\",\"title\"]""#, r#"["id","title"]"#),
            (r#""a, b""#, r#"["a, b"]"#),
            (r#""[draft""#, r#"["[draft"]"#),
            (r#"["a", null]"#, "`p[1]` must be a string"),
            (r#"["a", "b", "c"]"#, "at most 2 items"),
        ],
    );
    assert_outcomes("{type: list, items: column, of: t}", &[(r#""a, b""#, r#"["a","b"]"#)]);
    assert_outcomes("{type: list, items: scalar}", &[(r#"[null, "", 1.50]"#, r#"[null,"",1.50]"#)]);
    let many = json!(vec![1; MAX_LIST_ITEMS + 1]).to_string();
    assert_outcomes("{type: list, items: integer}", &[(&many, "at most 20000 items")]);
    assert_outcomes(
        "{type: list, items: object, fields: {size: integer, v: {type: scalar, default: 1}}}",
        &[
            (r#""[{\"size\": \"2\"}]""#, r#"[{"size":2,"v":1}]"#),
            (r#"[{"size": 1, "v": ""}]"#, r#"[{"size":1,"v":""}]"#),
            (r#"[{"sise": 1}]"#, "`p[0].sise` is an unknown field; did you mean `size`?"),
        ],
    );
}

#[test]
fn aliases_fold_and_claims_stay_out_of_reach() {
    let spec = spec_of(
        "hook: true\nparams: {sql: {type: string, aliases: query}, user: {type: string, from_claim: sub}}",
    );
    let call = |given: Value| {
        let checked = check(&spec, given.as_object().unwrap().clone());
        checked.map(Value::from).map_err(|error| error.to_string())
    };
    assert_eq!(call(json!({"query": "a", "sql": null})), Ok(json!({"sql": "a"})));
    assert_eq!(call(json!({"query": "a", "sql": "a"})), Ok(json!({"sql": "a"})));
    assert!(call(json!({"query": "a", "sql": "b"})).unwrap_err().contains("only one of"));
    assert!(call(json!({"sql": "a", "user": "b"})).unwrap_err().contains("unknown argument"));
    assert!(call(json!({"x".repeat(9_000): 1})).unwrap_err().len() < 200);
}

#[test]
fn decimals_order_as_the_numbers_do() {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut draw = || {
        let (mantissa, power) = (rng.i64(-2_000..2_000), rng.u32(0..5));
        let text = format!(
            "{}{}.{:02}e{power}",
            if mantissa < 0 { "-" } else { "" },
            mantissa.abs() / 100,
            mantissa.abs() % 100
        );
        (Decimal::of(&text.parse().unwrap()), mantissa * 10_i64.pow(power))
    };
    for _ in 0..5_000 {
        let ((a, a_hundredths), (b, b_hundredths)) = (draw(), draw());
        assert_eq!(a.partial_cmp(&b), Some(a_hundredths.cmp(&b_hundredths)));
        assert_eq!(a.to_i64(), (a_hundredths % 100 == 0).then_some(a_hundredths / 100));
    }
}
