//! Reads from a markdown page what it tells its reader to do.

use std::fs;
use std::path::PathBuf;

use crate::support::*;

pub struct Page {
    pub path: PathBuf,
    /// All that is outside the fenced blocks.
    pub prose: String,
    pub blocks: Vec<Block>,
}

pub struct Block {
    pub language: String,
    pub body: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// A block whose first line names a file.
    Save { file: String, text: String },
    /// A `diff` block, which changes the file that was saved last.
    Edit { old: String, new: String },
    /// A line of shell, with the output that the page shows. A line of `…` stands for any text.
    Run { command: String, shown: String },
}

impl Page {
    /// The README, the changelog and every page under `docs/`.
    pub fn all() -> Vec<Self> {
        let mut paths = ["", "docs", "docs/tools"].map(|name| listing(&repository(name))).concat();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
        paths.into_iter().map(Self::read).collect()
    }

    pub fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap();
        let (mut prose, mut blocks, mut lines) = (String::new(), Vec::new(), text.lines());
        while let Some(line) = lines.next() {
            let Some(language) = line.trim().strip_prefix("```") else {
                prose.extend([line, "\n"]);
                continue;
            };
            let body = lines.by_ref().take_while(|line| !line.trim().starts_with("```"));
            let body = body.flat_map(|line| [line, "\n"]).collect();
            blocks.push(Block { language: language.to_owned(), body });
        }
        Self { path, prose, blocks }
    }

    /// What its blocks ask for, in order.
    pub fn steps(&self) -> Vec<Step> {
        self.blocks.iter().flat_map(Block::steps).collect()
    }

    /// The `pgwright …` in its prose. One of bare words only names a command, which must exist.
    pub fn mentions(&self) -> Vec<Step> {
        let spans = self.prose.lines().flat_map(|line| line.split('`').skip(1).step_by(2));
        let step = |words: &str| {
            let is_name = words.chars().all(|c| c.is_ascii_lowercase() || c == ' ');
            Step::run(&format!("pgwright {}{words}", if is_name { "help " } else { "" }), "")
        };
        spans.filter_map(|span| span.strip_prefix("pgwright ")).map(step).collect()
    }
}

impl Block {
    /// The file that a comment of one word in its first line names.
    pub fn file(&self) -> Option<&str> {
        let (mark, name) = self.body.lines().next()?.split_once(' ')?;
        (["#", "--"].contains(&mark) && !name.contains(' ')).then_some(name)
    }

    fn steps(&self) -> Vec<Step> {
        let marked = |mark| self.body.lines().filter_map(move |line| line.strip_prefix(mark));
        match (self.language.as_str(), self.file()) {
            ("sh", _) => {
                let script = self.body.replace("\\\n", " ").replace(" && pgwright", "\npgwright");
                let lines = script.lines().map(str::trim);
                let commands = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
                commands.map(|command| Step::run(command, "")).collect()
            }
            ("console", _) => {
                let session = format!("\n{}", self.body);
                let turns = session.split("\n$ ").skip(1);
                let turns = turns.map(|turn| turn.split_once('\n').unwrap_or((turn, "")));
                turns.map(|(command, shown)| Step::run(command, shown)).collect()
            }
            ("diff", _) => {
                let pairs = marked('-').zip(marked('+'));
                pairs.map(|(old, new)| Step::Edit { old: old.into(), new: new.into() }).collect()
            }
            (_, Some(file)) => vec![Step::Save { file: file.into(), text: self.body.clone() }],
            (language, None) => {
                let mut lines = self.body.lines().map(str::trim);
                let command =
                    lines.find(|line| line.starts_with("$ ") || line.starts_with("pgwright "));
                assert_eq!(
                    command, None,
                    "a command belongs in `sh` or `console`, not `{language}`"
                );
                Vec::new()
            }
        }
    }
}

impl Step {
    pub fn run(command: &str, shown: &str) -> Self {
        Self::Run { command: command.into(), shown: shown.into() }
    }
}
