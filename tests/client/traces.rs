//! A span for each call, as a mock collector receives it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use super::audited;
use crate::support::*;

const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
const OTHER_TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const SPAN: &str = "00f067aa0ba902b7";

/// The head and the body of a request.
type Post = (String, Vec<u8>);

struct Collector {
    url: String,
    posts: Arc<Mutex<Vec<Post>>>,
}

impl Collector {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let collector = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            posts: Arc::default(),
        };
        let posts = Arc::clone(&collector.posts);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten().map(BufReader::new) {
                let lines = stream.by_ref().lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
                let mut body = vec![0; length.unwrap().parse().unwrap()];
                stream.read_exact(&mut body).unwrap();
                posts.lock().unwrap().push((head.join("\n"), body));
                let _ = write!(stream.get_mut(), "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
            }
        });
        collector
    }

    /// A run that sends its spans here, as JSON.
    fn watching(&self, run: Pgwright) -> Pgwright {
        run.env("OTEL_EXPORTER_OTLP_ENDPOINT", &self.url)
            .env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")
    }

    fn text(&self) -> String {
        let posts = self.posts.lock().unwrap();
        posts
            .iter()
            .map(|(head, body)| format!("{head}\n{}", String::from_utf8_lossy(body)))
            .collect()
    }

    /// Waits for this many spans, and gives them with their attributes as an object.
    fn spans<const COUNT: usize>(&self) -> [Value; COUNT] {
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let spans = wait_for("the spans", || {
            let posts = self.posts.lock().unwrap();
            let batches =
                posts.iter().map(|(_, body)| serde_json::from_slice::<Value>(body).unwrap());
            let spans = batches
                .flat_map(|batch| list(&batch["resourceSpans"][0]["scopeSpans"][0]["spans"]));
            Some(spans.collect::<Vec<_>>()).filter(|spans| spans.len() >= COUNT)
        });
        <[Value; COUNT]>::try_from(spans).unwrap().map(|mut span| {
            let pairs = list(&span["attributes"]).into_iter().map(|pair| {
                let value = pair["value"].as_object().unwrap().values().next().unwrap().clone();
                (pair["key"].as_str().unwrap().to_owned(), value)
            });
            span["attributes"] = pairs.collect();
            span
        })
    }
}

fn traceparent(trace: &str, flags: &str) -> String {
    format!("00-{trace}-{SPAN}-{flags}")
}

fn query(sql: &str, meta: Value) -> Value {
    json!({"name": "run_query", "arguments": {"sql": sql, "params": ["Zq1"]}, "_meta": meta})
}

#[test]
fn a_span_tells_of_its_call_and_holds_none_of_its_text() {
    let collector = Collector::start();
    let run = collector.watching(Database::shared_demo().pgwright(&["serve"]));
    let mut client =
        run.env("OTEL_SERVICE_NAME", "shop-mcp").env("OTEL_BSP_SCHEDULE_DELAY", "10").mcp();
    let meta = json!({"traceparent": traceparent(TRACE, "01"), "tracestate": "a=b"});
    client.request("tools/call", query("SELECT $1, 'Zq2' AS \"Zq3\"", meta)).text();
    let unsampled = json!({"traceparent": traceparent(TRACE, "00")});
    client.request("tools/call", query("SELECT $1", unsampled)).text();
    let malformed = json!({"traceparent": "Zq4"});
    assert_contains(
        client.request("tools/call", query("SELECT $1::text::int", malformed)).error(),
        "Zq1",
    );

    let [read, failed] = collector.spans();
    let place = |span: &Value| {
        json!([
            span["name"],
            span["kind"],
            span["traceId"],
            span["parentSpanId"],
            span["traceState"]
        ])
    };
    assert_eq!(place(&read), json!(["tools/call run_query", 2, TRACE, SPAN, "a=b"]));
    let expected = json!({
        "mcp.method.name": "tools/call", "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "run_query", "db.system.name": "postgresql",
        "db.response.returned_rows": "1", "pgwright.connection": "default",
    });
    assert_eq!(read["attributes"], expected);
    assert!(read["startTimeUnixNano"].as_str() < read["endTimeUnixNano"].as_str());
    assert_eq!(json!([failed["parentSpanId"], failed["status"]["code"]]), json!(["", 2]));
    let cause = ["error.type", "db.response.status_code"].map(|key| &failed["attributes"][key]);
    assert_eq!(cause, ["postgres_error", "22P02"]);
    assert_eq!(audited(client.home())[2]["trace_id"], failed["traceId"]);
    assert_contains(collector.text(), "shop-mcp");
    assert_lacks(collector.text(), "Zq");
}

#[test]
fn over_http_the_meta_is_the_parent_and_the_header_stands_in() {
    let collector = Collector::start();
    let run = collector.watching(Database::shared_demo().pgwright(&["serve"]));
    let server = run.env("OTEL_BSP_SCHEDULE_DELAY", "10").http();
    let client = server.client().with("traceparent", &traceparent(OTHER_TRACE, "01"));
    for meta in
        [json!({}), json!({"traceparent": "?"}), json!({"traceparent": traceparent(TRACE, "01")})]
    {
        client.request("tools/call", query("SELECT $1", meta)).reply().text();
    }
    let listed = client.request("resources/list", json!({})).reply().result();
    let uri = &listed["resources"][0]["uri"];
    client.request("resources/read", json!({"uri": uri})).reply().result();

    let spans = collector.spans::<4>();
    assert_eq!(
        spans.each_ref().map(|span| &span["traceId"]),
        [OTHER_TRACE, OTHER_TRACE, TRACE, OTHER_TRACE]
    );
    assert_eq!(spans[2]["links"][0]["traceId"], OTHER_TRACE);
    assert_eq!(&spans[3]["attributes"]["mcp.resource.uri"], uri);
}

#[test]
fn a_command_sends_its_span_as_protobuf_before_it_exits() {
    let collector = Collector::start();
    let run = Database::shared_demo().pgwright(&["call", "list_tables"]);
    let run = run.env("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", format!("{}/own", collector.url));
    run.env("OTEL_EXPORTER_OTLP_HEADERS", "x-key=k1")
        .env("TRACEPARENT", traceparent(TRACE, "01"))
        .run()
        .success();
    wait_until("the span", || !collector.text().is_empty());
    for part in
        ["POST /own ", "application/x-protobuf", "x-key: k1", "tools/call list_tables", "pgwright"]
    {
        assert_contains(collector.text(), part);
    }
    let trace = u128::from_str_radix(TRACE, 16).unwrap().to_be_bytes();
    assert!(collector.posts.lock().unwrap()[0].1.windows(16).any(|bytes| bytes == trace));
}

#[test]
fn no_collector_and_no_variable_can_fail_a_call() {
    let collector = Collector::start();
    // It takes a connection, and never answers.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let silent_url = format!("http://{}", silent.local_addr().unwrap());
    for (name, value, warning) in [
        ("OTEL_SDK_DISABLED", "true", ""),
        ("OTEL_TRACES_EXPORTER", "none", ""),
        ("OTEL_TRACES_SAMPLER", "always_off", ""),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", "http/protobuf"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", &silent_url, "spans were not sent"),
    ] {
        let run = collector.watching(Database::shared_demo().pgwright(&["call", "list_tables"]));
        let output = run.env(name, value).run();
        assert_contains(output.success(), "orders");
        assert_contains(&output.stderr, warning);
    }
    let dotenv = format!("OTEL_EXPORTER_OTLP_ENDPOINT={}", collector.url);
    Database::shared_demo().pgwright(&["call", "list_tables"]).file(".env", dotenv).run().success();
    assert_eq!(collector.text(), "");
}
