//! Streams as data, and the parts that need no socket. `tests/suite/sending.rs` has those that do.

use std::io::{BufReader, Read};

use proptest::prelude::*;

use super::key::KeyMask;
use super::streams::{self, StreamFault};
use super::writer::{MOST_REPLY_BYTES, ReplyWriter};
use super::{Address, ApiKey, Progress, agent, retry};
use crate::model::Reply;
use crate::model::StreamFormat::{self, Anthropic, Cohere, Gemini, NovelAi, OpenAi};

const KEY: &str = "sesame-sesame-7";
const FULL: &str = r#"Hm.|Ahoy, 船 ⛵|tide{"port":1}|ToolCalls|30 9 20"#;
const STREAMS: [(StreamFormat, &str, &str); 5] = [
    (
        OpenAi,
        include_str!("../../tests/fixtures/streams/openai.txt"),
        FULL,
    ),
    (
        Anthropic,
        include_str!("../../tests/fixtures/streams/anthropic.txt"),
        FULL,
    ),
    (
        Gemini,
        include_str!("../../tests/fixtures/streams/gemini.txt"),
        FULL,
    ),
    (
        Cohere,
        include_str!("../../tests/fixtures/streams/cohere.txt"),
        FULL,
    ),
    (
        NovelAi,
        include_str!("../../tests/fixtures/streams/novelai.txt"),
        "|Ahoy, 船 ⛵||Stop|",
    ),
];

/// Reads a stream, and checks that the pieces that were passed on make up the reply.
fn read(format: StreamFormat, stream: impl Read) -> (Reply, Result<(), StreamFault>) {
    let key = ApiKey::new(KEY);
    let mut streamed = String::new();
    let mut on_progress = |progress| {
        if let Progress::Text(piece) = progress {
            streamed += &piece;
        }
    };
    let mut writer = ReplyWriter::new(key.as_ref(), &mut on_progress);
    let outcome = streams::read(format, &mut BufReader::new(stream), &mut writer);

    let reply = writer.into_reply();
    assert_eq!(streamed, reply.text);
    (reply, outcome)
}

/// `reasoning|text and refusal|tool calls|finish or fault|input output cached`.
fn summary(format: StreamFormat, stream: impl Read) -> String {
    let (reply, outcome) = read(format, stream);
    let calls = reply
        .tool_calls
        .iter()
        .map(|call| format!("{}{}", call.name, call.arguments));
    let end = match outcome {
        Ok(()) => format!("{:?}", reply.finish.unwrap()),
        Err(fault) => format!("{fault:?}").split('(').next().unwrap().to_owned(),
    };
    let usage = [reply.usage.input, reply.usage.output, reply.usage.cached];
    let usage = Vec::from_iter(usage.iter().flatten().map(usize::to_string));

    let text = reply.text + &reply.refusal;
    [reply.reasoning, text, calls.collect(), end, usage.join(" ")].join("|")
}

#[test]
fn a_stream_gives_the_same_reply_wherever_it_is_split_and_however_its_lines_end() {
    for (format, stream, expected) in STREAMS {
        for (mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n"), ("\n", "\r")] {
            let stream = format!("{mark}{}", stream.replace('\n', line_end));
            for at in 0..stream.len() {
                let (start, end) = stream.as_bytes().split_at(at);
                assert_eq!(
                    summary(format, start.chain(end)),
                    expected,
                    "{format:?} at {at}"
                );
            }
        }
    }
}

#[test]
fn a_stream_that_is_cut_short_keeps_its_text_and_is_never_taken_for_whole() {
    for (format, stream, _) in STREAMS {
        let (whole, _) = read(format, stream.as_bytes());
        for at in 0..stream.len() {
            let (reply, outcome) = read(format, &stream.as_bytes()[..at]);
            assert!(whole.text.starts_with(&reply.text), "{format:?} at {at}");
            if outcome.is_ok() {
                assert_eq!(reply.text, whole.text, "{format:?} at {at}");
                assert_eq!(reply.tool_calls, whole.tool_calls, "{format:?} at {at}");
            }
        }
    }
}

/// Each line of a case is one event, unless it starts with `=`: then it is the whole answer.
#[test]
fn endings_errors_and_answers_that_are_not_streamed() {
    #[rustfmt::skip]
    let cases = [
        (OpenAi, r#"{"choices":[{"text":"a","finish_reason":"length"}]}"#, "|a||Length|"),
        (OpenAi, r#"{"choices":[{"delta":{"refusal":"No."},"finish_reason":"stop"}]}"#, "|No.||Refusal|"),
        (OpenAi, r#"{"choices":[{"delta":{},"finish_reason":"content_filter"}]}"#, "|||ContentFilter|"),
        (OpenAi, r#"{"choices":[{"delta":{"content":"a"},"finish_reason":"odd"}]}"#, "|a||Other|"),
        (OpenAi, r#"{"choices":[{"delta":{"content":[{"thinking":[{"text":"t"}]},{"text":"a"}]}}]}
                    [DONE]"#, "t|a||Stop|"),
        (OpenAi, r#"{"choices":[{"delta":{"content":"b"},"message":{"content":"ab"}}],"x_groq":{"usage":{"prompt_tokens":3,"completion_tokens":1,"total_tokens":8}}}
                    [DONE]"#, "|b||Stop|3 5"),
        (OpenAi, r#"{"choices":[{"delta":{"content":"a"}}]}
                    {"error":{"message":"gone"},"choices":[{"delta":{"content":""},"finish_reason":"error"}]}"#, "|a||Reported|"),
        (OpenAi, r#"{"object":"error","message":"gone"}"#, "|||Reported|"),
        (OpenAi, r#"{"choices":[{"delta":{"content":"a"}}]}
                    {"choices":[{"del
                    [DONE]"#, "|a||Malformed|"),
        (OpenAi, r#"{"choices":[{"delta":{"content":"a"}}]}"#, "|a||CutShort|"),
        (OpenAi, "[DONE]", "|||NotAReply|"),
        (OpenAi, r#"={"choices":[{"message":{"content":"a","tool_calls":[{"id":"1","function":{"name":"f","arguments":"{}"}},{"id":"2","function":{"name":"g","arguments":"{}"}}]},"finish_reason":"stop"}]}"#, "|a|f{}g{}|ToolCalls|"),
        (OpenAi, r#"={"base_resp":{"status_code":1008,"status_msg":"no balance"}}"#, "|||Reported|"),
        (OpenAi, r#"={"data":[]}"#, "|||NotAReply|"),
        (OpenAi, "=<html>", "|||NotAReply|"),
        (OpenAi, "=", "|||NotAReply|"),
        (OpenAi, r#"{"choices":[{"delta":{"content":"a sesame-ses"}}]}
                    {"choices":[{"delta":{"content":"ame-7 s","reasoning":"sesame-sesame-7","refusal":"sesame-sesame-7"}}]}
                    [DONE]"#, "(hidden)|a (hidden) s(hidden)||Refusal|"),
        (Anthropic, r#"{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}"#, "|||Reported|"),
        (Anthropic, r#"{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"explanation":"No."}}}"#, "|No.||Refusal|"),
        (Anthropic, r#"={"type":"message","content":[{"type":"text","text":"a"}],"stop_reason":"max_tokens","usage":{"input_tokens":3,"output_tokens":1}}"#, "|a||Length|3 1"),
        (Gemini, r#"{"promptFeedback":{"blockReason":"OTHER"}}"#, "|||ContentFilter|"),
        (Gemini, r#"=[{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f"}},{"functionCall":{"name":"g"}}]},"finishReason":"MAX_TOKENS"}]}]"#, "||fg|Length|"),
        (Cohere, r#"{"type":"message-end","delta":{"finish_reason":"ERROR","error":"gone"}}"#, "|||Reported|"),
        (Cohere, r#"={"finish_reason":"COMPLETE","message":{"content":[{"type":"text","text":"a"}]}}"#, "|a||Stop|"),
        (NovelAi, r#"{"error":"gone"}"#, "|||Reported|"),
    ];
    for (format, case, expected) in cases {
        let stream = match case.strip_prefix('=') {
            Some(whole) => whole.to_owned(),
            None => case
                .lines()
                .map(|event| format!("data: {}\n\n", event.trim()))
                .collect(),
        };
        assert_eq!(summary(format, stream.as_bytes()), expected, "{case}");
    }
}

#[test]
fn a_reply_stops_at_the_size_limit() {
    let event = format!("data: {{\"token\":\"{}\"}}\n\n", "é".repeat(100_000));
    let (reply, outcome) = read(NovelAi, event.repeat(12).as_bytes());
    assert!(matches!(outcome, Err(StreamFault::TooLong)));
    assert_eq!(reply.text.len(), MOST_REPLY_BYTES);
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn no_way_of_cutting_a_text_lets_the_key_through(pieces in prop::collection::vec("(sesame|-|7|ses|ame|é){0,4}", 0..12)) {
        let key = ApiKey::new(KEY);
        let mut mask = KeyMask::new(key.as_ref());
        let mut shown: String = pieces.iter().map(|piece| mask.pass(piece)).collect();
        shown += &mask.finish();

        prop_assert!(!shown.contains(KEY));
        prop_assert_eq!(shown, KeyMask::new(key.as_ref()).whole(&pieces.concat()));
    }
}

#[test]
fn only_a_busy_server_is_tried_again_and_not_for_long() {
    for (status, after, body, retries, expected) in [
        (429, "2", "", 0, Some(2)),
        (529, "", "", 2, Some(4)),
        (503, "Wed, 21 Oct 2015 07:28:00 GMT", "", 0, Some(0)),
        (503, "-1", "", 0, Some(1)),
        (429, "3600", "", 0, None),
        (429, "0", "", 3, None),
        (429, "0", "insufficient_quota", 0, None),
        (500, "0", "", 0, None),
    ] {
        let response = ureq::http::Response::builder()
            .status(status)
            .header("retry-after", after);
        let (head, ()) = response.body(()).unwrap().into_parts();
        let pause = retry::pause(&head, body, retries);
        assert_eq!(
            pause.map(|pause| pause.as_secs()),
            expected,
            "{status} {after}"
        );
    }
}

#[test]
fn an_address_decides_its_path_and_its_proxy() {
    for (given, joined, proxy) in [
        (
            "http://127.0.0.1:1/v1/",
            "http://127.0.0.1:1/v1/chat?v=1",
            None,
        ),
        (
            "http://LocalHost/v1/chat",
            "http://LocalHost/v1/chat?v=1",
            None,
        ),
        ("https://[::1]:1", "https://[::1]:1/chat?v=1", None),
        ("http://chat", "http://chat/chat?v=1", Some("http_proxy")),
        (
            "https://127.0.0.1.test",
            "https://127.0.0.1.test/chat?v=1",
            Some("https_proxy"),
        ),
    ] {
        let address = Address::parse(given).unwrap();
        assert_eq!(address.joined("/chat?v=1"), joined);
        assert_eq!(agent::proxy_variables(&address).first().copied(), proxy);
    }
}
