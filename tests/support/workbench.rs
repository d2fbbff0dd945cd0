//! A running workbench.

use super::command::Pgwright;
use super::http::{HttpClient, Response};
use super::process::{Process, Signal};

pub struct Workbench {
    pub process: Process,
    pub link: String,
    pub port: u16,
    pub token: String,
}

impl Workbench {
    /// Starts it, and waits for its link.
    #[track_caller]
    pub fn start(run: Pgwright) -> Self {
        let mut process = run.spawn();
        let line = process.read_line();
        let link = line.split_whitespace().last().unwrap().to_owned();
        let rest = link.strip_prefix("http://127.0.0.1:").expect(&line);
        let (port, token) = rest.trim_end_matches('/').split_once('/').unwrap();
        Self { port: port.parse().unwrap(), token: token.to_owned(), link, process }
    }

    pub fn get(&self, path: &str) -> Response {
        self.at(path).start("GET", "").response()
    }

    /// Ends it as Ctrl-C does.
    #[track_caller]
    pub fn stop(mut self) {
        self.process.signal(Signal::SIGINT);
        self.process.wait().success();
    }

    /// A client of one path beneath the link.
    pub fn at(&self, path: &str) -> HttpClient {
        HttpClient::new(self.port).at(&format!("/{}/{path}", self.token))
    }
}
