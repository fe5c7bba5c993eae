//! Decides whether a refused request is sent again, and when.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822;
use ureq::http::response::Parts;

const MOST_RETRIES: u32 = 3;
/// A server that asks for more patience than this is reported instead.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// `None` unless the request is to be sent again.
pub fn pause(head: &Parts, body: &str, retries: u32) -> Option<Duration> {
    let is_busy = matches!(head.status.as_u16(), 429 | 503 | 529) && !is_out_of_credit(body);
    if !is_busy || retries >= MOST_RETRIES {
        return None;
    }

    let pause = asked_pause(head).unwrap_or(Duration::from_secs(1 << retries));
    (pause <= LONGEST_PAUSE).then_some(pause)
}

/// OpenAI reports an empty account with 429, and waiting does not help.
pub fn is_out_of_credit(body: &str) -> bool {
    body.contains("insufficient_quota")
}

/// `Retry-After` is a number of seconds, or a date.
pub fn asked_pause(head: &Parts) -> Option<Duration> {
    let value = head.headers.get("retry-after")?.to_str().ok()?.trim();
    if let Ok(seconds) = value.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }

    let date = rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
    let left = date.duration_since(Timestamp::now());
    Some(Duration::try_from(left).unwrap_or_default())
}
