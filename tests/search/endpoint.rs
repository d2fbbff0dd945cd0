//! A stand-in for an OpenAI-compatible embeddings endpoint.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::support::*;

/// What the endpoint was sent.
#[derive(Clone)]
pub struct Asked {
    pub head: String,
    pub body: Value,
    pub texts: Vec<String>,
    /// How many requests came before it.
    pub number: usize,
}

pub struct Answer {
    pub status: u16,
    /// Further header lines, each ending with CRLF.
    pub headers: &'static str,
    pub body: Value,
}

pub struct Endpoint {
    url: String,
    asked: Arc<Mutex<Vec<Asked>>>,
}

/// The model: how often a text says "river" and "road", and a constant.
pub fn vector(text: &str) -> Value {
    let count = |word| text.to_lowercase().matches(word).count();
    json!([count("river"), count("road"), 1])
}

impl Answer {
    pub fn vectors(asked: &Asked) -> Self {
        let item =
            |(index, text): (usize, &String)| json!({ "index": index, "embedding": vector(text) });
        Self::data(asked.texts.iter().enumerate().map(item).collect())
    }

    pub fn data(items: Value) -> Self {
        Self { status: 200, headers: "", body: json!({ "data": items }) }
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self { status, headers: "", body: json!({ "error": { "message": message } }) }
    }
}

impl Endpoint {
    pub fn working() -> Self {
        Self::new(Answer::vectors)
    }

    pub fn new(answer: impl Fn(&Asked) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1/embeddings", listener.local_addr().unwrap());
        let (asked, answer) = (Arc::new(Mutex::new(Vec::new())), Arc::new(answer));
        let log = Arc::clone(&asked);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (log, answer) = (Arc::clone(&log), Arc::clone(&answer));
                thread::spawn(move || serve(stream, &log, &*answer));
            }
        });
        Self { url, asked }
    }

    /// The binary on this database, with this endpoint.
    pub fn pgwright(&self, db: &Database, args: &[&str]) -> Pgwright {
        db.pgwright(args).env("EMBEDDING_URL", &self.url).env("EMBEDDING_MODEL", "counts")
    }

    /// A server with every tool, and writes allowed.
    pub fn server(&self, db: &Database) -> Pgwright {
        self.pgwright(db, &["serve", "--toolset", "all", "--allow-writes"])
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }
}

fn serve(
    stream: TcpStream,
    log: &Mutex<Vec<Asked>>,
    answer: &dyn Fn(&Asked) -> Answer,
) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let mut head = String::new();
    while reader.read_line(&mut head).ok()? > "\r\n".len() {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "))?;
    let mut body = vec![0; length.parse().ok()?];
    reader.read_exact(&mut body).ok()?;
    let body: Value = serde_json::from_slice(&body).ok()?;
    let mut asked =
        Asked { head, texts: serde_json::from_value(body["input"].clone()).ok()?, body, number: 0 };
    {
        let mut log = log.lock().unwrap();
        asked.number = log.len();
        log.push(asked.clone());
    }
    let Answer { status, headers, body } = answer(&asked);
    let body = body.to_string();
    let head = format!(
        "HTTP/1.1 {status} \r\n{headers}connection: close\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );
    reader.get_mut().write_all((head + &body).as_bytes()).ok()
}

#[test]
fn an_endpoint_that_dotenv_names_gets_only_the_key_beside_it() {
    let db = Database::new("CREATE EXTENSION vector; CREATE TABLE docs (v vector(3))");
    for beside in ["", "EMBEDDING_API_KEY=theirs"] {
        let endpoint = Endpoint::working();
        let dotenv = format!("EMBEDDING_URL={}\nEMBEDDING_MODEL=counts\n{beside}", endpoint.url());
        let run = db.pgwright(&["serve"]).env("EMBEDDING_API_KEY", "private").file(".env", dotenv);
        let search = json!({"table": "docs", "embedding_column": "v", "query": "road"});
        run.mcp().call("vector_search", search).text();
        let head = &endpoint.asked()[0].head;
        assert_lacks(head, "private");
        assert_eq!(head.contains("Bearer theirs"), !beside.is_empty(), "{head}");
    }
}
