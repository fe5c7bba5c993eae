//! The only network code. A call goes out to an address, and its reply comes back piece by piece.
//!
//! It is told where to send and with which key. It decides neither, and follows no redirect.

mod address;
mod agent;
mod complaints;
mod events;
mod key;
mod retry;
mod streams;
mod writer;

pub use address::Address;
pub use agent::{StopSwitch, Timeouts};
pub use key::{ApiKey, KeySource};

use std::io::{BufReader, Read};
use std::time::Instant;

use ureq::http::Response;
use ureq::{Agent, Body};

use crate::model::{ApiCall, Finish, KeyHeader, Reply};
use writer::ReplyWriter;

/// All that a server may send in answer. Events are many times longer than their text.
const MOST_STREAM_BYTES: u64 = 64 << 20;
const MOST_ERROR_BYTES: u64 = 64 << 10;

/// What happens before a reply is whole.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    Text(String),
    Reasoning(String),
    /// The server is busy. This says so, and when it is tried again.
    Waiting(String),
}

/// One request, and all that it takes to send it.
pub struct Exchange<'a> {
    pub address: &'a Address,
    pub key: Option<&'a ApiKey>,
    pub call: &'a ApiCall,
    pub timeouts: Timeouts,
    pub stop: &'a StopSwitch,
}

impl Exchange<'_> {
    /// Blocks until the reply has ended. A failure is part of the reply, beside what had arrived.
    pub fn run(&self, on_progress: &mut dyn FnMut(Progress)) -> Reply {
        let began = Instant::now();
        let mut writer = ReplyWriter::new(self.key, on_progress);
        let outcome = self.receive(&mut writer);

        let mut reply = writer.into_reply();
        reply.seconds = began.elapsed().as_secs_f64();
        match outcome {
            Ok(()) => {}
            Err(_) if self.stop.is_thrown() => reply.finish = Some(Finish::Interrupted),
            Err(mut error) => {
                key::hide(self.key, &mut error);
                reply.finish = Some(Finish::Error);
                reply.error = Some(error);
            }
        }
        reply
    }

    fn url(&self) -> String {
        self.address.joined(&self.call.path)
    }

    fn receive(&self, writer: &mut ReplyWriter) -> Result<(), String> {
        let agent = agent::for_address(self.address, self.timeouts)?;
        self.stop.watch(&agent);

        let body = self.accepted_response(&agent, writer)?.into_body();
        let limited = body.into_with_config().limit(MOST_STREAM_BYTES).reader();
        streams::read(self.call.stream, &mut BufReader::new(limited), writer)
            .map_err(|fault| complaints::of_stream(self, fault))
    }

    /// Sends the call, and again after each refusal that says to.
    fn accepted_response(
        &self,
        agent: &Agent,
        writer: &mut ReplyWriter,
    ) -> Result<Response<Body>, String> {
        let mut retries = 0;
        loop {
            let response = self
                .post(agent)
                .map_err(|error| complaints::of_transport(self, error))?;
            if response.status().is_success() {
                return Ok(response);
            }

            let (head, body) = response.into_parts();
            let mut bytes = Vec::new();
            // The status is worth reporting even if its explanation breaks off.
            _ = body
                .into_reader()
                .take(MOST_ERROR_BYTES)
                .read_to_end(&mut bytes);
            let body = String::from_utf8_lossy(&bytes);

            let Some(pause) = retry::pause(&head, &body, retries) else {
                return Err(complaints::of_status(self, &head, &body));
            };
            retries += 1;
            writer.waiting(format!(
                "{} is busy ({}); trying again in {:.0} s",
                self.address.host(),
                head.status.as_u16(),
                pause.as_secs_f64().ceil()
            ));
            self.stop.sleep(pause);
        }
    }

    fn post(&self, agent: &Agent) -> Result<Response<Body>, ureq::Error> {
        let mut request = agent
            .post(self.url())
            .content_type("application/json")
            .header("accept", "text/event-stream, application/json");
        for &(name, value) in self.call.headers {
            request = request.header(name, value);
        }

        if let Some(key) = self.key {
            request = match self.call.key_header {
                KeyHeader::Bearer => {
                    request.header("authorization", format!("Bearer {}", key.reveal()))
                }
                KeyHeader::Named(name) => request.header(name, key.reveal()),
            };
        }
        request.send(&self.call.body)
    }
}

#[cfg(test)]
mod tests;
