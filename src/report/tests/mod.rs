//! Whole requests, built from small presets.

mod tree;

use std::sync::Arc;

use super::*;
use crate::assemble::Reason;
use crate::formats::Document;
use crate::model::{Chat, ChatMessage, Connection, PresetFormat, ProblemCode, Role};

/// `items` follow a header for gpt-4o with SillyTavern's macros. The chat alternates, from the user.
pub(super) fn build(items: &str, chat: &[&str], context: Option<usize>) -> Report {
    let text =
        format!("syntax = 'sillytavern'\n{items}\n[model]\nname = 'gpt-4o'\nmax_output = 10");
    let preset = Document::read(
        PresetFormat::Toml,
        text.as_str().into(),
        "T",
        Arc::default(),
    )
    .unwrap()
    .preset;
    let message = |(text, role): (&&str, Role)| ChatMessage {
        text: (*text).to_owned(),
        role,
        ..ChatMessage::default()
    };
    let messages = chat
        .iter()
        .zip([Role::User, Role::Assistant].into_iter().cycle())
        .map(message)
        .collect();
    let scene = Scene {
        chat: Arc::new(Chat {
            messages,
            ..Chat::default()
        }),
        connection: Connection {
            context,
            ..Connection::default()
        },
        ..Scene::default()
    };
    Report::build(preset, scene, &mut Caches::default())
}

fn texts(report: &Report) -> Vec<&str> {
    report
        .request
        .messages
        .iter()
        .map(|message| message.leading_text())
        .collect()
}

#[test]
fn used_counts_the_framing() {
    let report = build("item = [{ id = 'a', text = 'hello world' }]", &[], None);
    assert_eq!(
        (
            report.counts.used,
            report.rows[0].tokens,
            report.counts.other()
        ),
        (9, 6, 3)
    );
}

#[test]
fn a_value_is_paid_for_by_the_prompt_that_set_it() {
    let items = r#"item = [
        { id = "set", text = "{{setvar::x::one two three}}" },
        { id = "get", text = "Say:\n{{getvar::x}}" },
    ]"#;
    let report = build(items, &[], None);

    let rows: Vec<_> = report
        .rows
        .iter()
        .map(|row| (row.reason, row.tokens))
        .collect();
    assert_eq!(rows, [(Reason::Sent, 3), (Reason::Sent, 6)]);

    let sections = report.sections();
    let sources: Vec<_> = sections
        .iter()
        .map(|section| report.describe(section.origin.source))
        .collect();
    assert_eq!(sources, ["get", "set"]);
}

#[test]
fn each_row_has_its_reason() {
    let items = "item = [
        { id = 'f', kind = 'folder', enabled = false }, { id = 'in', parent = 'f', text = 'x' },
        { id = 'type', text = 'x', triggers = ['quiet'] }, { id = 'rule', text = 'x', when = [{ keyword = 'fog' }] },
        { id = 'empty', text = '{{// nothing}}' }, { id = 'deep', text = 'x', position = 'in-chat' },
    ]";
    let reasons: Vec<Reason> = build(items, &["clear"], None)
        .rows
        .iter()
        .map(|row| row.reason)
        .collect();
    assert_eq!(
        reasons,
        [
            Reason::Off,
            Reason::FolderOff,
            Reason::NotTriggered,
            Reason::NoMatch,
            Reason::Empty,
            Reason::NoHistory
        ]
    );
}

#[test]
fn no_more_history_is_cut_than_must_be() {
    let chat = ["one", "two two", "three", "four four four", "five"];
    let layouts = [
        "item = [{ id = 'a', text = 'Top.' }, { id = 'c', kind = 'chat' }, { id = 'd', text = 'Deep.', position = 'in-chat', depth = 4 }]",
        "item = [{ id = 'c', kind = 'chat' }, { id = 'again', kind = 'chat' }]",
        "item = [{ id = 'a', text = 'Top.' }, { id = 'c', kind = 'chat' }]\nmerge = [{ first = 'a', last = 'c' }]",
    ];
    for items in layouts {
        let needed: Vec<usize> = (0..=chat.len())
            .map(|dropped| build(items, &chat[dropped..], None).counts.used + 10)
            .collect();
        for window in 10..needed[0] + 2 {
            let report = build(items, &chat, Some(window));
            match needed.iter().position(|&needed| needed <= window) {
                Some(dropped) => assert_eq!(
                    (report.assembly.ledger.dropped, report.counts.used + 10),
                    (dropped, needed[dropped]),
                    "{items} in {window}"
                ),
                None => assert_eq!(
                    report.assembly.overflow,
                    Some(needed[chat.len()] - window),
                    "{items} in {window}"
                ),
            }
        }
    }
}

#[test]
fn what_cannot_be_evaluated_is_named_and_stepped_over() {
    let doubling =
        "{{setvar::x::ab}}".to_owned() + &"{{setvar::x::{{getvar::x}}{{getvar::x}}}}".repeat(40);
    let nested = format!("{}x{}", "{{reverse::".repeat(5000), "}}".repeat(5000));
    let cases = [
        ("text = '{{weather}}'".to_owned(), ProblemCode::UnknownMacro),
        (format!("text = '{doubling}'"), ProblemCode::MacroLimit),
        (format!("text = '{nested}'"), ProblemCode::MacroLimit),
        (
            "text = 'x', when = [{ regex = '(' }]".to_owned(),
            ProblemCode::RegexSkipped,
        ),
        (
            "text = 'x', when = [{ regex = '(a+)+[^a]' }]".to_owned(),
            ProblemCode::RegexSkipped,
        ),
    ];
    for (keys, code) in cases {
        let report = build(
            &format!("item = [{{ id = 'bad', {keys} }}, {{ id = 'good', text = 'Fine.' }}]"),
            &[&"a".repeat(60)],
            None,
        );
        let problem = report.diagnostics().find(|problem| problem.item.is_some());
        let problem = problem.unwrap();
        assert_eq!(
            (problem.code, problem.item.as_deref(), texts(&report).pop()),
            (code, Some("bad"), Some("Fine."))
        );
    }
}

#[test]
fn a_roll_holds_still_when_other_text_changes() {
    let roll = "{ id = 'roll', text = '{{roll::1d1000000}}' }";
    let alone = build(&format!("item = [{roll}]"), &[], None);
    let after_another = build(
        &format!("item = [{{ id = 'other', text = '{{{{roll::1d1000000}}}}' }}, {roll}]"),
        &[],
        None,
    );
    assert_eq!(texts(&alone)[0], texts(&after_another)[1]);
    assert_ne!(texts(&alone)[0], texts(&after_another)[0]);
}

#[test]
fn figures_have_commas() {
    assert_eq!(
        [0, 999, 1000, 16_000, 1_050_000].map(with_commas),
        ["0", "999", "1,000", "16,000", "1,050,000"]
    );
}
