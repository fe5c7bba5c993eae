//! Each cause of a broken prefix is found, and its remedy gains what it says.

use super::remedy::RemedyKind;
use super::*;
use crate::model::{Setting, SettingValue};
use crate::report::tests::build;

const TOP: &str = "{ id = 'top', text = 'You run the night ferry.' }";
const CHAT: &str = "{ id = 'chat', kind = 'chat' }";
const TALK: [&str; 5] = [
    "Is there room?",
    "There is.",
    "When do we sail?",
    "At ten.",
    "Is a storm coming?",
];

fn report(items: &str, context: Option<usize>) -> Report {
    build(
        &format!("item = [{TOP}, {}]", items.replace("CHAT", CHAT)),
        &TALK,
        context,
    )
}

#[test]
fn the_item_that_breaks_the_prefix_is_named_with_its_cause() {
    use {BreakCause::*, RemedyKind::*};
    let cases = [
        (
            "{ id = 'x', text = '{{roll::1d20}}' }, CHAT",
            Chance,
            MoveToEnd,
        ),
        (
            "{ id = 'x', text = '{{random::heads::tails}}' }, CHAT",
            Chance,
            MoveToEnd,
        ),
        (
            "{ id = 'x', text = '{{random::::rain}}' }, { id = 'y', text = 'Fixed.' }, CHAT",
            Chance,
            MoveToEnd,
        ),
        (
            "{ id = 'x', text = 'It is {{time}}.' }, CHAT",
            Time,
            MoveToEnd,
        ),
        (
            "CHAT, { id = 'x', text = 'Be brief.', position = 'in-chat', depth = 2 }",
            Depth,
            MoveToStart,
        ),
        (
            "CHAT, { id = 'x', text = 'Be brief.', position = 'at-depth', depth = 1 }",
            Depth,
            MoveToStart,
        ),
        (
            "CHAT, { id = 'x', text = 'Be brief.' }",
            AfterHistory,
            MoveToStart,
        ),
        (
            "{ id = 'x', text = 'Shut.', when = [{ keyword = 'storm' }], scan = 'last' }, CHAT",
            Rule,
            MoveToEnd,
        ),
        (
            "{ id = 'x', text = 'Turn {{incvar::turn}}.' }, CHAT",
            Dynamic,
            MoveToEnd,
        ),
        (
            "{ id = 'x', text = 'Answer: {{lastMessage}}' }, CHAT",
            Dynamic,
            MoveToEnd,
        ),
    ];
    for (items, cause, change) in cases {
        for merged in ["", "\nutility = { squash = true }"] {
            let report = build(
                &format!("item = [{TOP}, {}]{merged}", items.replace("CHAT", CHAT)),
                &TALK,
                None,
            );
            let prefix = Prefix::of(&report, &mut Caches::default());
            let broken = prefix.broken.as_ref().unwrap();
            assert_eq!(
                (broken.item, broken.cause),
                (report.preset.index_of("x"), cause),
                "{items}{merged}"
            );

            let remedy = prefix.remedy(&report, &mut Caches::default()).unwrap();
            assert_eq!(remedy.change, change, "{items}{merged}");
        }
    }
}

#[test]
fn what_holds_still_breaks_nothing() {
    let read_first = "{ id = 'x', text = 'Mood: {{getvar::mood}}{{setvar::mood::calm}}' }, CHAT";
    for items in [
        "CHAT",
        read_first,
        "{ id = 'x', text = '{{pick::a::b}} {{user}}', when = [{ keyword = 'storm' }] }, CHAT",
    ] {
        let report = report(items, None);
        let prefix = Prefix::of(&report, &mut Caches::default());
        assert_eq!(
            (prefix.tokens, prefix.broken.is_none()),
            (prefix.used - 3, true),
            "{items}"
        );
    }
}

#[test]
fn the_gain_is_the_real_difference() {
    let caches = &mut Caches::default();
    let clock = "{ id = 'x', text = '{{time}}' }";
    let before = report(&format!("{clock}, CHAT"), None);
    let after = report(&format!("CHAT, {clock}"), None);

    let prefix = Prefix::of(&before, caches);
    assert!(
        (before.rows[0].tokens..before.rows[0].tokens + before.rows[1].tokens)
            .contains(&prefix.tokens)
    );
    assert_eq!(
        prefix.tokens + prefix.remedy(&before, caches).unwrap().gain,
        Prefix::of(&after, caches).tokens
    );
}

#[test]
fn a_stride_holds_the_prefix_where_a_plain_cut_does_not() {
    let talk: Vec<String> = (0..121)
        .map(|number| format!("This is message {number}."))
        .collect();
    let talk: Vec<&str> = talk.iter().map(String::as_str).collect();
    let mut breaks = [0, 0];
    for length in (61..=talk.len()).step_by(2) {
        for (stride, breaks) in [0, 20].into_iter().zip(&mut breaks) {
            let items = format!("item = [{TOP}, {CHAT}]");
            let Report {
                preset, mut scene, ..
            } = build(&items, &talk[..length], Some(500));
            let setting = SettingValue::Number(stride.into());
            scene
                .connection
                .settings
                .set(Setting::Stride, Some(setting));

            let report = Report::build(preset, scene, &mut Caches::default());
            assert!(report.counts.used + 10 <= 500 && report.assembly.ledger.dropped > 0);
            assert!(stride == 0 || report.assembly.ledger.dropped.is_multiple_of(20));

            if let Some(broken) = Prefix::of(&report, &mut Caches::default()).broken {
                assert_eq!((broken.item, broken.cause), (Some(1), BreakCause::Cut));
                *breaks += 1;
            }
        }
    }
    assert_eq!(breaks, [31, 3]);
}
