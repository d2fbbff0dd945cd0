//! In every branch of a template that passes its checks, PostgreSQL's lexer finds each parameter.
#![no_main]

use libfuzzer_sys::fuzz_target;
use pg_query::protobuf::Token;
use pgwright_language::model::{Piece, Slot};
use pgwright_language::{Origin, Source, branches};
use pgwright_runtime::{gate, specs};
use serde_json::json;

/// A hook need not use its parameters, so any template may pass.
const SPEC: &str = "name: t
description: d
hook: true
params:
  s: string
  o: { type: integer, optional: true }
  b: boolean
  e: { type: enum, values: [x, y] }
  l: { type: list, items: { type: object, fields: { f: date } } }";

fuzz_target!(|template: &str| {
    let key = if template.starts_with('#') { "render" } else { "sql" };
    let text = format!("{SPEC}\n{key}: {}", json!(template));
    let sources = [Source { path: "t.yaml".into(), text }];
    let (all, mistakes) = specs::analyse(&sources, Origin::Compiled, None);
    let ([found], true) = (all.as_slice(), mistakes.is_empty()) else { return };
    for section in &found.spec.sections {
        for branch in branches(&found.spec, &section.sql, None, 16) {
            let (mut sql, mut starts) = (String::new(), Vec::new());
            for piece in section.sql.expand(&branch) {
                match piece {
                    Piece::Text { text, .. } => sql += text,
                    Piece::Slot {
                        slot: Slot::AllowedSchema(_) | Slot::ExtensionSchema(_), ..
                    } => {
                        return;
                    }
                    Piece::Slot { .. } => {
                        starts.push(sql.len());
                        sql += "$1";
                    }
                }
            }
            let tokens = gate::significant(&sql).expect("the SQL was parsed");
            let parameters = tokens.iter().filter(|token| token.kind == Token::Param);
            let spans: Vec<_> = parameters.map(|token| token.span.clone()).collect();
            assert_eq!(spans, Vec::from_iter(starts.iter().map(|at| *at..at + 2)), "{sql:?}");
        }
    }
});
