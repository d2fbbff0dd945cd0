//! A synchronous MCP client over HTTP, written apart from the libraries that the server uses.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::ops::{Deref, DerefMut};

use super::{PATIENCE, Pgwright, Process, Reply, Value, json, parse_json};

/// The revision that has neither `initialize` nor sessions.
pub const STATELESS: &str = "2026-07-28";
/// The last revision that has both.
const WITH_SESSIONS: &str = "2025-11-25";

/// A server that listens on loopback, and every method of its [`Process`].
pub struct HttpServer {
    process: Process,
    pub port: u16,
}

/// The headers of one client. Each request has a connection of its own.
#[derive(Clone)]
pub struct HttpClient {
    port: u16,
    path: String,
    headers: Vec<(String, String)>,
}

/// A request that was sent. Dropping it hangs up.
pub struct Pending(BufReader<TcpStream>);

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    headers: Vec<(String, String)>,
    pub body: String,
}

impl Pgwright {
    /// Starts it as an HTTP server on a free port.
    #[track_caller]
    pub fn http(self) -> HttpServer {
        self.args(&["--http", "--port", "0"]).listening()
    }

    /// Starts it as it is, and waits until it says where it listens.
    #[track_caller]
    pub fn listening(self) -> HttpServer {
        let process = self.spawn();
        let line = process.wait_for_stderr("listening on http://");
        let address = line.split_once("http://").unwrap().1.split('/').next().unwrap();
        HttpServer { port: address.rsplit(':').next().unwrap().parse().unwrap(), process }
    }
}

impl HttpServer {
    /// A client of the stateless revision.
    pub fn client(&self) -> HttpClient {
        HttpClient::new(self.port)
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/mcp", self.port)
    }
}

impl HttpClient {
    /// A client of the stateless revision, for whatever listens on this port of loopback.
    pub fn new(port: u16) -> Self {
        Self { port, path: "/mcp".into(), headers: Vec::new() }
            .with("Host", &format!("127.0.0.1:{port}"))
            .with("Content-Type", "application/json")
            .with("Accept", "application/json, text/event-stream")
            .with("MCP-Protocol-Version", STATELESS)
    }

    /// The same client, with this header set.
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.without(name);
        client.headers.push((name.into(), value.into()));
        client
    }

    /// The same client, without the headers whose names start like this.
    pub fn without(&self, prefix: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(name, _)| !name.to_lowercase().starts_with(&prefix.to_lowercase()));
        client
    }

    pub fn bearer(&self, token: &str) -> Self {
        self.with("Authorization", &format!("Bearer {token}"))
    }

    /// The same client, with another path.
    pub fn at(&self, path: &str) -> Self {
        Self { path: path.into(), ..self.clone() }
    }

    /// Sends `initialize`, as an older client does.
    #[track_caller]
    pub fn initialize(&self, version: &str) -> Response {
        let client = json!({"name": "tests", "version": "1"});
        let params = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client});
        self.without("MCP-Protocol-Version").request("initialize", params)
    }

    /// An older client after its handshake, in a session if the server opened one.
    #[track_caller]
    pub fn session(&self) -> Self {
        let response = self.initialize(WITH_SESSIONS);
        response.reply().result();
        let mut client = self.with("MCP-Protocol-Version", WITH_SESSIONS);
        if let Some(id) = response.header("mcp-session-id") {
            client = client.with("Mcp-Session-Id", id);
        }
        assert_eq!(client.notify("notifications/initialized", json!({})).status, 202);
        client
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.send_call(tool, arguments).response().reply()
    }

    /// Calls `run_query` with `response_format: json`.
    #[track_caller]
    pub fn query(&self, sql: &str) -> Reply {
        self.send_query(sql).response().reply()
    }

    /// The names in `tools/list`.
    #[track_caller]
    pub fn tool_names(&self) -> Vec<String> {
        let listed = self.request("tools/list", json!({})).reply().result();
        let tools = listed["tools"].as_array().unwrap();
        tools.iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
    }

    #[track_caller]
    pub fn request(&self, method: &str, params: Value) -> Response {
        self.send(method, params).response()
    }

    pub fn notify(&self, method: &str, params: Value) -> Response {
        self.post(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string())
    }

    pub fn send_query(&self, sql: &str) -> Pending {
        self.send_call("run_query", json!({"sql": sql, "response_format": "json"}))
    }

    pub fn send_call(&self, tool: &str, arguments: Value) -> Pending {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// Sends a request with the id 1, and the `_meta` and headers that its revision asks for.
    /// A header that was set already is kept.
    pub fn send(&self, method: &str, mut params: Value) -> Pending {
        let mut client = self.clone();
        let version = find(&self.headers, "mcp-protocol-version");
        if let Some(version) = version.filter(|version| *version >= STATELESS) {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = json!(version);
            let capabilities = &mut meta["io.modelcontextprotocol/clientCapabilities"];
            *capabilities = Some(capabilities.take()).filter(Value::is_object).unwrap_or(json!({}));
            let name = params["name"].as_str().or(params["uri"].as_str());
            for (header, value) in [("Mcp-Method", Some(method)), ("Mcp-Name", name)] {
                if let (None, Some(value)) = (find(&self.headers, header), value) {
                    client = client.with(header, value);
                }
            }
        }
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        client.start("POST", &body.to_string())
    }

    #[track_caller]
    pub fn post(&self, body: &str) -> Response {
        self.start("POST", body).response()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Response {
        self.at(path).start("GET", "").response()
    }

    /// Sends any request, without waiting for its response.
    #[track_caller]
    pub fn start(&self, method: &str, body: &str) -> Pending {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut request = format!("{method} {} HTTP/1.1\r\n", self.path);
        for (name, value) in &self.headers {
            request += &format!("{name}: {value}\r\n");
        }
        request += &format!("Content-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).unwrap();
        Pending(BufReader::new(stream))
    }
}

impl Pending {
    /// Waits for the whole response.
    #[track_caller]
    pub fn response(mut self) -> Response {
        let mut response = self.head();
        if let Some(length) = response.header("content-length") {
            response.body = self.text(length.parse().unwrap());
        } else if response.header("transfer-encoding").is_some() {
            response.body = std::iter::from_fn(|| self.chunk()).collect();
        }
        response
    }

    /// Waits for the status and the headers alone.
    #[track_caller]
    pub fn head(&mut self) -> Response {
        let status = self.line().split(' ').nth(1).expect("a status line").parse().unwrap();
        let headers = std::iter::from_fn(|| {
            self.line().split_once(':').map(|(name, value)| (name.into(), value.trim().into()))
        });
        Response { status, headers: headers.collect(), body: String::new() }
    }

    /// After [`Self::head`], the next message of a stream of events, or `None` at its end.
    pub fn event(&mut self) -> Option<Value> {
        std::iter::from_fn(|| self.chunk()).find_map(|chunk| {
            chunk.lines().find_map(|line| line.strip_prefix("data: ")).map(parse_json)
        })
    }

    /// Whether the server closed the connection without a response.
    pub fn is_cut_off(&mut self) -> bool {
        self.line().is_empty()
    }

    fn chunk(&mut self) -> Option<String> {
        let length = usize::from_str_radix(&self.line(), 16).unwrap();
        let chunk = self.text(length);
        self.line();
        (length > 0).then_some(chunk)
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        line.trim_end().into()
    }

    fn text(&mut self, length: usize) -> String {
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        find(&self.headers, name)
    }

    /// Asserts the status, and returns the body.
    #[track_caller]
    pub fn is(&self, status: u16) -> &str {
        assert_eq!(self.status, status, "{}", self.body);
        &self.body
    }

    /// The body of a response with status 200.
    #[track_caller]
    pub fn json(&self) -> Value {
        parse_json(self.is(200))
    }

    /// The JSON-RPC message of a response with status 200.
    #[track_caller]
    pub fn reply(&self) -> Reply {
        Reply(self.json())
    }
}

fn find<'h>(headers: &'h [(String, String)], name: &str) -> Option<&'h str> {
    headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

impl Deref for HttpServer {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl DerefMut for HttpServer {
    fn deref_mut(&mut self) -> &mut Process {
        &mut self.process
    }
}
