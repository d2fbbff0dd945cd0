//! The README, `docs/` and `--help`: their commands run, and their links lead somewhere.

mod help;
mod page;
mod reader;

use std::collections::BTreeSet;
use std::fs;

use page::{Page, Step};
use reader::{Reader, Shop, needs_model};

use crate::support::*;

#[test]
fn every_page_can_be_followed_from_top_to_bottom() {
    let (shop, mut commands) = (Shop::new(), 0);
    for page in Page::all() {
        let mut reader = Reader::new(&shop);
        for step in page.steps().iter().filter(|step| !needs_model(step)) {
            commands += usize::from(reader.follow(step));
        }
    }
    assert!(commands >= 30, "only {commands} commands ran");
}

#[test]
#[ignore = "needs to download a model from Hugging Face"]
fn the_commands_that_need_the_model_run() {
    let (shop, mut commands) = (Shop::new(), 0);
    for page in Page::all() {
        let mut reader = Reader::new(&shop);
        for step in page.steps().iter().chain(&page.mentions()).filter(|step| needs_model(step)) {
            commands += usize::from(reader.follow(step));
        }
    }
    assert!(commands >= 2, "only {commands} commands ran");
}

#[test]
fn every_command_within_a_sentence_or_a_table_runs() {
    let shop = Shop::new();
    let mentions: BTreeSet<_> = Page::all().iter().flat_map(Page::mentions).collect();
    assert!(mentions.len() >= 10);
    for step in mentions.iter().filter(|step| !needs_model(step)) {
        assert!(Reader::new(&shop).follow(step));
    }
}

#[test]
#[should_panic(expected = "add it to NOT_RUN")]
fn a_command_of_an_unknown_program_is_not_passed_over() {
    Reader::new(&Shop::new()).follow(&Step::run("make install", ""));
}

#[test]
fn each_spec_of_the_language_reference_passes_its_checks_and_its_examples() {
    for (page, examples) in [("language", 8), ("operations", 5), ("reuse", 5)] {
        check_specs(&Page::read(repository(&format!("docs/spec-{page}.md"))), examples);
    }
}

fn check_specs(page: &Page, examples: usize) {
    let (db, home) = (Database::demo(), Home::new());
    for (index, block) in page.blocks.iter().enumerate() {
        let file = match (block.language.as_str(), block.file()) {
            ("yaml", _) => format!("{index}.yaml"),
            ("sql", Some(file)) => file.to_owned(),
            _ => continue,
        };
        home.write(&format!("tools/{file}"), &block.body);
    }
    let run = |command: &[&str]| {
        home.pgwright(command).args(&["tools", "--allow-writes", "--url", &db.url()]).run()
    };
    let checked = run(&["spec", "check", "--live"]);
    assert_eq!((checked.code, checked.stderr.as_str()), (Some(0), ""));
    assert_contains(
        run(&["spec", "test"]).success(),
        &format!("{examples} passed, 0 failed, 0 skipped"),
    );
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    let slug = |heading: &str| {
        let kept = heading.chars().filter(|c| c.is_alphanumeric() || " _-".contains(*c));
        kept.collect::<String>().trim().to_lowercase().replace(' ', "-")
    };
    for Page { path, prose, .. } in Page::all() {
        let links = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(
                target.exists() && (anchor.is_empty() || has_anchor()),
                "{}: {link}",
                path.display()
            );
        }
    }
}
