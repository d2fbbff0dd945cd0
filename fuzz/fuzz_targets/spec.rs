//! A spec is either sound and compiles, or each of its mistakes prints, with a place in the file.
#![no_main]

use libfuzzer_sys::fuzz_target;
use pgwright_codegen::compile;
use pgwright_language::{Origin, Source, front_end};

fuzz_target!(|text: &str| {
    // As `Source::read` leaves a file.
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let sources = [Source { path: "t.yaml".into(), text: text.clone() }];
    let Err(mistakes) = front_end(&sources, Origin::Compiled) else {
        let refused = compile(&sources).err().unwrap_or_default();
        assert!(refused.as_slice().iter().all(|found| found.mistake.code == "too_large"));
        return;
    };
    let report = mistakes.to_string();
    assert!(!mistakes.is_empty());
    for found in mistakes {
        assert!(report.contains(&format!("{}: {}", found.place(), found.mistake.code)), "{report}");
        assert!(!found.mistake.message.is_empty() && !found.mistake.help.is_empty(), "{report}");
        if let Some((line, column)) = found.position {
            let line = text.split('\n').nth(line - 1).expect("the line is in the file");
            assert!(column <= line.chars().count() + 1, "{report}");
        }
    }
});
