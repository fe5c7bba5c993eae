//! Puts a failure into words: the server's own message, and what to do about it.

use std::io::ErrorKind;

use serde_json::Value;
use ureq::http::response::Parts;
use ureq::{Error, Timeout};

use super::streams::StreamFault;
use super::writer::MOST_REPLY_BYTES;
use super::{Exchange, key, retry};

/// How many characters of a server's message are quoted.
const LONGEST_QUOTE: usize = 600;

const CHECK_ADDRESS: &str = "check that the address is the API's base, which often ends in /v1";
const CHECK_PROVIDER: &str = "the provider (custom, for most local servers)";

/// Where the APIs put the words of an error, the most usual first.
const MESSAGE_PLACES: [&str; 9] = [
    "/error/message",
    "/error",
    "/message",
    "/detail",
    "/detail/0/msg",
    "/message/detail/0/msg",
    "/errors/0/message",
    "/base_resp/status_msg",
    "/0/error/message",
];

/// For an answer whose status is not a success.
pub fn of_status(exchange: &Exchange, head: &Parts, body: &str) -> String {
    let status = head.status.as_u16();
    let advice = match status {
        300..=399 => "redirects are not followed; give the address that it leads to".to_owned(),
        401 | 403 if exchange.key.is_none() => {
            "no key was sent; an endpoint with key_env or key_command sends one".to_owned()
        }
        401 => "the key was not accepted; check that it is whole, current and for this service"
            .to_owned(),
        403 => "check that the key may use this model, from where you are".to_owned(),
        429 if retry::is_out_of_credit(body) => "add credit to the account".to_owned(),
        402 => "add credit to the account, or lower the reply limit".to_owned(),
        404 | 405 => format!("check the model's name and {CHECK_PROVIDER}, and {CHECK_ADDRESS}"),
        407 => "the proxy wants a name and a password".to_owned(),
        413 => "the request is too large; lower the context size, or send less media".to_owned(),
        429 => format!("that is a rate limit; try again {}", when(head)),
        500.. => format!("the fault is the server's; try again {}", when(head)),
        _ => "`promptree check` finds much of what an API refuses".to_owned(),
    };

    let name = head.status.canonical_reason().unwrap_or_default();
    let status = format!("{status} {name}");
    let (url, said) = (exchange.url(), quoted(exchange, body));
    format!("{url} answered {}{said}; {advice}", status.trim_end())
}

fn when(head: &Parts) -> String {
    match retry::asked_pause(head) {
        Some(pause) if pause.as_secs() > 0 => format!("in {} s", pause.as_secs()),
        _ => "later".to_owned(),
    }
}

/// For an answer that began as a success.
pub fn of_stream(exchange: &Exchange, fault: StreamFault) -> String {
    let (url, host) = (exchange.url(), exchange.address.host());
    match fault {
        StreamFault::Read(error) => of_transport(exchange, error.into()),
        StreamFault::Reported(body) => {
            let said = quoted(exchange, &body);
            format!(
                "{host} reported an error in its reply{said}; send it again, or change what it names"
            )
        }
        StreamFault::NotAReply(body) => {
            let said = quoted(exchange, &body);
            format!(
                "{url} sent no reply of this provider's API{said}; check {CHECK_PROVIDER}, and {CHECK_ADDRESS}"
            )
        }
        StreamFault::Malformed(data) => {
            let said = quoted(exchange, &data);
            format!("{host} sent an event that is not valid JSON{said}; send it again")
        }
        StreamFault::CutShort => cut_short(host),
        StreamFault::TooLong => too_long(),
    }
}

pub fn of_transport(exchange: &Exchange, error: Error) -> String {
    let host = exchange.address.host();
    let timeouts = exchange.timeouts;
    match error {
        Error::Timeout(Timeout::Resolve | Timeout::Connect) => format!(
            "no connection to {host} within {} s; check the address and the network, or raise connect_timeout under [send] in the config",
            timeouts.connect.as_secs()
        ),
        Error::Timeout(_) => format!(
            "{host} was silent for {} s, and the request timed out; for a slow model, raise silence_timeout under [send] in the config",
            timeouts.silence.as_secs()
        ),
        Error::HostNotFound => format!("{host} was not found; check the address and the network"),
        Error::BodyExceedsLimit(_) => too_long(),
        Error::Io(error) if error.kind() == ErrorKind::ConnectionRefused => format!(
            "the connection to {host} was refused; check that the server, and any proxy, is running on that port"
        ),
        Error::Io(error) if is_hang_up(error.kind()) => cut_short(host),
        Error::ConnectProxyFailed(cause) => {
            format!("the proxy did not connect to {host}: {cause}; check the proxy variables")
        }
        other => format!(
            "cannot talk to {host}: {other}; check the address, whether it is http or https, and the network"
        ),
    }
}

fn is_hang_up(kind: ErrorKind) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(
        kind,
        UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe
    )
}

fn cut_short(host: &str) -> String {
    format!("{host} closed the connection before the reply was complete; send it again")
}

fn too_long() -> String {
    let megabytes = MOST_REPLY_BYTES >> 20;
    format!("the reply was stopped at the size limit, {megabytes} MB of text; set a reply limit")
}

/// What the server said, on one line and after a colon. It is empty if the server said nothing.
fn quoted(exchange: &Exchange, body: &str) -> String {
    let mut said = match serde_json::from_str(body) {
        Ok(json) => message_in(&json),
        Err(_) if body.trim_start().starts_with('<') => page_summary(body),
        Err(_) => body.to_owned(),
    };
    // Before it is shortened, which could leave half a key.
    key::hide(exchange.key, &mut said);

    let mut words = said.split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = words.char_indices().nth(LONGEST_QUOTE) {
        words.replace_range(end.., "…");
    }
    if words.is_empty() {
        words
    } else {
        format!(": {words}")
    }
}

fn message_in(json: &Value) -> String {
    let text_at = |place: &&str| json.pointer(place)?.as_str();
    let Some(message) = MESSAGE_PLACES.iter().find_map(text_at) else {
        return json.to_string();
    };

    // OpenRouter's own message only says that the model's provider failed.
    match text_at(&"/error/metadata/raw") {
        Some(cause) => format!("{message} ({cause})"),
        None => message.to_owned(),
    }
}

fn page_summary(html: &str) -> String {
    let lower = html.to_ascii_lowercase();
    match (lower.find("<title>"), lower.find("</title>")) {
        (Some(start), Some(end)) if start < end => {
            let title = html[start + "<title>".len()..end].trim();
            format!("an HTML page titled \"{title}\"")
        }
        _ => "an HTML page".to_owned(),
    }
}
