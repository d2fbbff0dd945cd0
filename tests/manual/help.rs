//! `--help`, and shell completions.

use std::process::Command;

use crate::support::*;

/// The lines of a page of help under the heading that starts like this.
fn section<'p>(page: &'p str, heading: &'p str) -> impl Iterator<Item = &'p str> {
    let lines = page.lines().skip_while(move |line| !line.starts_with(heading)).skip(1);
    lines.take_while(|line| !line.is_empty()).map(str::trim)
}

/// Checks the page of a command and of each below it, and returns how many there are.
fn check_pages(command: &[&str]) -> usize {
    let page = pgwright(&["help"]).args(command).run().success();
    let examples: Vec<_> =
        section(&page, "Examples").filter(|line| line.contains("pgwright")).collect();
    assert!(!examples.is_empty(), "the help of {command:?} has no examples");
    for example in examples {
        let words = shlex::split(example).unwrap();
        let words = words.iter().map(String::as_str).skip_while(|word| *word != "pgwright").skip(1);
        let args: Vec<_> =
            words.take_while(|word| !word.starts_with(['>', '<', '|', '&'])).collect();
        // The parser refuses a mistake before it reaches the last word.
        assert_contains(pgwright(&args).args(&["--help"]).run().success(), "Usage:");
    }
    let below = section(&page, "Commands:").filter_map(|line| line.split(' ').next());
    let below = below.filter(|name| *name != "help");
    1 + below.map(|name| check_pages(&[command, &[name]].concat())).sum::<usize>()
}

#[test]
fn the_help_of_every_command_has_examples_that_parse() {
    assert!(check_pages(&[]) >= 21);
}

#[test]
fn bash_completes_commands_and_options() {
    let script = pgwright(&["completions", "bash"]).run().success();
    let complete = |words: &str, last: &str| {
        let ask = format!(
            "COMP_WORDS=({words} {last}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _pgwright pgwright {last} ''; echo \"${{COMPREPLY[*]}}\"\n"
        );
        let mut bash = Process::spawn(&mut Command::new("bash"));
        bash.write(format!("{script}\n{ask}"));
        bash.finish().success()
    };
    assert_eq!(complete("pgwright", "dem"), "demo\n");
    assert_eq!(complete("pgwright serve", "--allow-w"), "--allow-writes\n");
}
