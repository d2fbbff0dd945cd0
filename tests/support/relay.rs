//! A link to a database that counts round trips, and can go silent.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::Database;

/// The message that ends a batch.
const SYNC: &[u8] = b"S\0\0\0\x04";

/// A relay on loopback, without TLS.
pub struct Relay {
    /// The superuser's URL through it.
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// For each connection, the round trip that its last request began. `None` once it is silent.
    asked: Vec<Option<usize>>,
    /// The longest chain of requests of which each followed an answer.
    answered: usize,
    told: usize,
}

impl Relay {
    pub fn to(db: &Database) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (own, port) = (listener.local_addr().unwrap().port(), db.server.port());
        let url = db.url().replace(&format!(":{port}/"), &format!(":{own}/"));
        let relay = Self { url: url + "?sslmode=disable", state: Arc::default() };
        let state = Arc::clone(&relay.state);
        thread::spawn(move || {
            for (index, client) in listener.incoming().flatten().enumerate() {
                let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
                state.lock().unwrap().asked.push(Some(0));
                let back = (server.try_clone().unwrap(), client.try_clone().unwrap(), false);
                for (from, to, is_request) in [(client, server, true), back] {
                    let state = Arc::clone(&state);
                    thread::spawn(move || {
                        pump(from, to, |bytes| state.lock().unwrap().pass(index, is_request, bytes))
                    });
                }
            }
        });
        relay
    }

    /// Drops whatever the open connections send from now on, as after a failover. New ones work.
    pub fn go_silent(&self) {
        self.state.lock().unwrap().asked.fill(None);
    }

    /// How many connections have ever been made through it.
    pub fn connections(&self) -> usize {
        self.state.lock().unwrap().asked.len()
    }

    /// The round trips since this was last asked.
    pub fn trips(&self) -> usize {
        let state = &mut *self.state.lock().unwrap();
        state.answered - std::mem::replace(&mut state.told, state.answered)
    }

    /// The round trips that `work` waits for.
    pub fn count(&self, work: impl FnOnce()) -> usize {
        self.trips();
        work();
        self.trips()
    }
}

impl State {
    /// Whether the connection still carries anything.
    fn pass(&mut self, connection: usize, is_request: bool, bytes: &[u8]) -> bool {
        let Some(asked) = &mut self.asked[connection] else { return false };
        if !is_request {
            self.answered = self.answered.max(*asked);
        } else if bytes.ends_with(SYNC) || is_sign_in(bytes) {
            // A long request comes in pieces, and PostgreSQL may answer before it has the last.
            *asked = self.answered + 1;
        }
        true
    }
}

/// Whether this is one whole start-up message, or a password.
fn is_sign_in(bytes: &[u8]) -> bool {
    let message = bytes.strip_prefix(b"p").unwrap_or(bytes);
    message.starts_with(&u32::try_from(message.len()).unwrap().to_be_bytes())
}

fn pump(mut from: TcpStream, mut to: TcpStream, passes: impl Fn(&[u8]) -> bool) {
    let (mut buffer, _) = (vec![0; 1 << 20], to.set_nodelay(true));
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        if passes(&buffer[..length]) {
            let _ = to.write_all(&buffer[..length]);
        }
    }
    let _ = to.shutdown(Shutdown::Write);
}
