//! A stand-in for a model's server, on loopback. The test itself decides what each request is answered, and when.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

/// This decides only how long a failing test takes to fail.
const PATIENCE: Duration = Duration::from_secs(20);
pub const STREAM_HEAD: &str = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n";

pub struct MockServer {
    /// The base address, which ends in `/v1`.
    pub url: String,
    calls: Receiver<Call>,
}

/// A request that has been read, on a connection that stays open until this is dropped.
pub struct Call {
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
    connection: TcpStream,
}

impl MockServer {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let (sender, calls) = channel();
        thread::spawn(move || {
            for connection in listener.incoming() {
                _ = sender.send(Call::read(connection.unwrap()));
            }
        });
        Self { url, calls }
    }

    pub fn next_call(&self) -> Call {
        self.calls.recv_timeout(PATIENCE).expect("a request")
    }

    pub fn was_called(&self) -> bool {
        self.calls.try_recv().is_ok()
    }

    /// Runs `client`, and gives its requests these responses in turn. The last is repeated.
    pub fn serve<T: Send>(
        &self,
        responses: &[&str],
        client: impl FnOnce() -> T + Send,
    ) -> (T, Vec<Call>) {
        thread::scope(|scope| {
            let client = scope.spawn(client);
            let mut calls = Vec::new();
            while !client.is_finished() {
                if let Ok(mut call) = self.calls.recv_timeout(Duration::from_millis(5)) {
                    call.write(responses[calls.len().min(responses.len() - 1)]);
                    _ = call.connection.shutdown(std::net::Shutdown::Write);
                    calls.push(call);
                }
            }
            (client.join().unwrap(), calls)
        })
    }
}

impl Call {
    fn read(connection: TcpStream) -> Self {
        connection.set_nodelay(true).unwrap();
        connection.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut reader = BufReader::new(&connection);
        let mut head = String::new();
        while reader.read_line(&mut head).unwrap() > 2 {}

        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).unwrap();
        Self {
            head,
            body: serde_json::from_slice(&body).unwrap_or_default(),
            connection,
        }
    }

    /// The client may have hung up, which some tests want.
    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        _ = self.connection.write_all(bytes.as_ref());
        self
    }

    pub fn wait_for_hang_up(&mut self) {
        let is_closed = match self.connection.read(&mut [0]) {
            Ok(count) => count == 0,
            Err(error) => error.kind() == std::io::ErrorKind::ConnectionReset,
        };
        assert!(is_closed, "the connection stayed open");
    }
}

/// An event of OpenAI's stream that holds some text.
pub fn piece(text: &str) -> String {
    format!(
        "data: {}\n\n",
        json!({ "choices": [{ "delta": { "content": text } }] })
    )
}

/// The events that end such a stream. They report 1,234 tokens of input, of which 1,000 were cached.
pub fn ending() -> String {
    let finish = json!({ "choices": [{ "delta": {}, "finish_reason": "stop" }] });
    let details = json!({ "cached_tokens": 1000 });
    let usage =
        json!({ "prompt_tokens": 1234, "completion_tokens": 7, "prompt_tokens_details": details });
    let usage = json!({ "choices": [], "usage": usage });
    format!("data: {finish}\n\ndata: {usage}\n\ndata: [DONE]\n\n")
}

pub fn whole_reply(text: &str) -> String {
    format!("{STREAM_HEAD}{}{}", piece(text), ending())
}

/// `status` may go on with further headers.
pub fn refusal(status: &str, body: &str) -> String {
    format!(
        "HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}
