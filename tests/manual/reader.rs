//! Follows a page as its reader would, with the test's database in place of the page's.

use std::fs;
use std::sync::LazyLock;

use regex::{NoExpand, Regex};

use super::page::Step;
use crate::support::*;

/// The programs whose commands are run.
const RUN: [&str; 3] = ["pgwright", "export", "mkdir"];

/// How the commands that are not run start. Any other command fails the test.
const NOT_RUN: [&str; 7] = [
    // These build or install pgwright.
    "cargo ",
    "maturin ",
    // These run this very test.
    "scripts/",
    ".ci/run",
    // Benchmarks take minutes, and a release build.
    "bench/",
    "python3 bench/",
    // Alone, it sets up a benchmark or asks for a password. It does run at the end of a pipe.
    "psql ",
];

/// Files that the pages suppose their reader to have, and the ones that stand in for them.
const FILES_AT_HAND: [(&str, &str); 2] = [
    ("tools.yaml", "tests/fixtures/toolbox/new.yaml"),
    ("spec/shipping_quote.yaml", "examples/own-server/spec/shipping_quote.yaml"),
];
const CONFIGS_AT_HAND: [&str; 2] = ["pgwright.yaml", ".config/pg-mcp/config.yaml"];

/// Whether the step embeds text, or chooses the model for that.
pub fn needs_model(step: &Step) -> bool {
    let signs = ["local:", "--search", "pgwright embed", "hybrid_search", "vector_search"];
    matches!(step, Step::Run { command, .. } if signs.iter().any(|sign| command.contains(sign)))
}

/// The demo's data, and the URL of a role that can only read it.
pub struct Shop {
    db: Database,
    reading_url: String,
}

impl Shop {
    pub fn new() -> Self {
        let db = Database::demo();
        db.execute("CREATE EXTENSION pg_stat_statements");
        Self { reading_url: db.url_as(&db.reader()), db }
    }
}

/// One person's folder and shell.
pub struct Reader<'s> {
    shop: &'s Shop,
    home: Home,
    exported: Vec<(String, String)>,
    last_saved: String,
}

impl<'s> Reader<'s> {
    pub fn new(shop: &'s Shop) -> Self {
        let home = Home::new();
        for (name, source) in FILES_AT_HAND {
            home.write(name, fs::read(repository(source)).unwrap());
        }
        for name in CONFIGS_AT_HAND {
            home.write(name, format!("connections: [{{name: shop, dsn: '{}'}}]", shop.reading_url));
        }
        Self { shop, home, exported: Vec::new(), last_saved: String::new() }
    }

    /// Takes the step, asserts that it goes as the page says, and tells whether pgwright ran.
    pub fn follow(&mut self, step: &Step) -> bool {
        match step {
            Step::Save { file, text } => {
                self.home.write(file, text);
                self.last_saved.clone_from(file);
            }
            Step::Edit { old, new } => {
                let text = self.home.read(&self.last_saved);
                assert_contains(&text, old);
                self.home.write(&self.last_saved, text.replace(old, new));
            }
            Step::Run { command, shown } => return self.enter(command, shown),
        }
        false
    }

    fn enter(&mut self, command: &str, shown: &str) -> bool {
        // Shown only if the test fails, when the last such line is the command that did.
        println!("$ {command}");
        // Claude Code starts what follows the dashes.
        let command = match command.split_once(" -- ") {
            Some((client, server)) if client.starts_with("claude mcp add ") => server,
            _ => command,
        };
        let words = shlex::split(command).expect("the quotes are balanced");
        let words: Vec<_> =
            words.iter().map(String::as_str).skip_while(|word| word.contains('=')).collect();
        if NOT_RUN.iter().any(|start| words.join(" ").starts_with(start)) {
            assert_its_files_exist(&words);
            return false;
        }
        assert!(RUN.contains(&words[0]), "if a test cannot run `{command}`, add it to NOT_RUN");
        match words[..] {
            ["export", assignment, ..] => {
                let name = assignment.split_once('=').unwrap().0;
                let value = self.shell(&format!("{command}\nprintf %s \"${name}\"")).run();
                self.exported.push((name.to_owned(), value.success()));
            }
            ["pgwright", "serve", ..] => self.serve(command, &words),
            ["pgwright", "ui", ..] | ["pgwright", "demo", "--ui", ..] => {
                let workbench = Workbench::start(self.shell(&format!("exec env {command}")));
                workbench.get("").is(200);
                workbench.stop();
            }
            _ => assert_goes_as_shown(&self.shell(command).run(), shown),
        }
        words[0] == "pgwright"
    }

    /// Starts the server, and asks it for its tools and for a row.
    fn serve(&self, command: &str, words: &[&str]) {
        let run = self.shell(&format!("exec env {command}"));
        if words.iter().any(|word| ["--http", "http", "--host", "--port"].contains(word)) {
            let server = run.listening();
            let token = self.exported.iter().find(|(name, _)| name == "PGWRIGHT_TOKEN");
            let client = token.map_or(server.client(), |(_, token)| server.client().bearer(token));
            assert_answers(&client.tool_names(), |tool, arguments| client.call(tool, arguments));
        } else {
            let mut client = run.mcp();
            assert_answers(&client.tool_names(), |tool, arguments| client.call(tool, arguments));
            client.finish().success();
        }
    }

    /// The command, on the test's database and on a free port of loopback.
    fn shell(&self, command: &str) -> Pgwright {
        static URL: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"postgres(ql)?://[^\s'"]+"#).unwrap());
        static PORT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"--port \d+").unwrap());
        let writes =
            ["--allow-writes", "--allow-ddl", "| psql"].iter().any(|s| command.contains(s));
        let url = if writes { self.shop.db.url() } else { self.shop.reading_url.clone() };
        let command = URL.replace_all(command, NoExpand(&url));
        let command = PORT.replace_all(&command, "--port 0").replace("0.0.0.0", "127.0.0.1");

        let mut run = self.home.shell(&command).online().env("PORT", "0").env("DATABASE_URL", &url);
        // `init` leaves a config for its reader to fill in.
        if self.home.root().join(".config/pgwright/config.yaml").exists() {
            run = run.env("PGWRIGHT_CONFIG", CONFIGS_AT_HAND[0]);
        }
        let run = run.env("PGWRIGHT_PG_BIN", Server::postgres().bin());
        self.exported.iter().fold(run, |run, (name, value)| run.env(name, value))
    }
}

fn assert_its_files_exist(words: &[&str]) {
    for word in words {
        let folder = word.split_once('/').map(|(folder, _)| folder);
        if folder.is_some_and(|folder| [".ci", "bench", "scripts", "server"].contains(&folder)) {
            assert!(repository(word).exists(), "there is no {word}");
        }
    }
}

/// A command succeeds, unless the page shows the mistake in a spec that it reports.
fn assert_goes_as_shown(output: &Output, shown: &str) {
    let printed = output.exits(i32::from(shown.contains("  × ")));
    // psql goes on after an error, and exits with 0.
    assert_lacks(&output.stderr, "ERROR:");
    let mut rest = printed.as_str();
    for part in shown.split('…').map(|part| part.trim_matches('\n')) {
        assert_contains(rest, part);
        rest = rest.split_once(part).unwrap().1;
    }
}

fn assert_answers(tools: &[String], call: impl FnOnce(&str, Value) -> Reply) {
    assert!(!tools.is_empty());
    let queries = [("run_query", "sql"), ("query", "sql"), ("execute_query", "query")];
    if let Some((tool, sql)) = queries.iter().find(|(tool, _)| tools.contains(&tool.to_string())) {
        let arguments = json!({*sql: "SELECT count(*) FROM orders", "response_format": "json"});
        assert_eq!(call(tool, arguments).rows(), json!([[240]]));
    }
}
