//! The chart's rounding, and the cost of a switch against the real difference.

use std::sync::Arc;

use proptest::prelude::*;

use super::chart::{cells, percent};
use super::*;
use crate::formats::Document;
use crate::model::{Chat, ChatMessage, Connection, Edit, Preset, PresetFormat, Role, Scene};
use crate::report::Caches;

fn preset(toml: &str) -> Preset {
    Document::read(PresetFormat::Toml, toml.into(), "T", Arc::default())
        .unwrap()
        .preset
}

/// The chat ends with the user.
fn build(preset: &Preset, chat: &[String], window: usize, caches: &mut Caches) -> Report {
    let message = |(text, role): (&String, Role)| ChatMessage {
        text: text.clone(),
        role,
        ..ChatMessage::default()
    };
    let roles = [Role::User, Role::Assistant]
        .into_iter()
        .cycle()
        .skip(chat.len() + 1);
    let chat = Arc::new(Chat {
        messages: chat.iter().zip(roles).map(message).collect(),
        ..Chat::default()
    });
    Report::build(
        preset.clone(),
        Scene {
            chat,
            connection: Connection {
                context: Some(window),
                ..Connection::default()
            },
            ..Scene::default()
        },
        caches,
    )
}

#[test]
fn cells_are_rounded_as_in_the_worked_examples() {
    let cases: [(&[usize], [usize; 2], &[usize]); 5] = [
        (&[1200, 50, 9000], [14_863, 6887], &[7, 1, 56, 93, 43]),
        (&[10; 4], [172_587, 27_373], &[1, 1, 1, 1, 169, 27]),
        (&[6000, 3000], [0, 1741], &[112, 56, 0, 32]),
        (&[1, 1, 1], [0, 0], &[67, 67, 66, 0, 0]),
        (&[9999], [1, 0], &[200, 0, 0]),
    ];
    for (categories, [free, reserved], expected) in cases {
        let used = Category::iter().map(Share::Used);
        let mut shares: Vec<_> = used.zip(categories.iter().copied()).collect();
        shares.extend([(Share::Free, free), (Share::Reserved, reserved)]);
        assert_eq!(cells(&shares), expected);
    }
}

#[test]
fn small_figures_keep_two_digits() {
    assert_eq!(
        [0, 5, 156, 3750, 10_000, 100_000].map(|part| percent(part, 100_000)),
        ["0%", "0.005%", "0.16%", "3.8%", "10%", "100%"]
    );
    assert_eq!(
        [0.0, 0.000_022_5, 0.0236, 12.5].map(|cost| dollars(cost, true)),
        ["$0.00", "$0.000023", "$0.024", "$12.50"]
    );
}

#[test]
fn a_switch_explains_itself() {
    let preset = preset(
        r#"syntax = "sillytavern"
        model = { name = "gpt-4o", max_output = 10 }
        item = [
            { id = "pick", kind = "folder", pick = "one" },
            { id = "long", parent = "pick", text = "one two three" },
            { id = "short", parent = "pick", enabled = false, text = "one" },
            { id = "set", enabled = false, text = "{{setvar::x::one two}}" },
            { id = "get", text = "Say:\n{{getvar::x}}" },
            { id = "fog", enabled = false, text = "Fog.", when = [{ keyword = "fog" }] },
            { id = "big", enabled = false, text = "one two three four five" },
            { id = "huge", enabled = false, text = "1 2 3 4 5 6 7 8 9 1 2 3 4 5 6 7 8 9" },
            { id = "chat", kind = "chat" },
        ]"#,
    );
    let caches = &mut Caches::default();
    let before = build(
        &preset,
        &["one", "two", "three"].map(str::to_owned),
        44,
        caches,
    );
    let cases = [
        ("short", "-2 (own text +5; long -7)"),
        ("set", "+2 (through variables +2)"),
        ("fog", "+0 (not sent: no match)"),
        ("big", "+9, pushes out 2 messages (own text +9)"),
        ("huge", "+39, 21 over the window (own text +39)"),
    ];
    for (id, explanation) in cases {
        let cost = SwitchCost::of(&preset, &before, &id.into(), caches).unwrap();
        assert_eq!(cost.explanation(), explanation);
    }
}

const ITEMS: [&str; 11] = [
    r#"id = "main", text = "Tell a calm story.""#,
    r#"id = "pick", kind = "folder", pick = "one""#,
    r#"id = "long", parent = "pick", text = "Use long sentences, with many a clause.", category = "participants""#,
    r#"id = "short", parent = "pick", text = "Be terse.", role = "user""#,
    r#"id = "set", text = "{{setvar::mood::grim and grey}}""#,
    r#"id = "get", text = "Mood: {{getvar::mood}}. {{if .mood}}Keep to it all night.{{/if}} {{roll::1d999999}}""#,
    r#"id = "storm", text = "The crossing is closed.", when = [{ keyword = "storm" }], scan = 1"#,
    r#"id = "units", kind = "replace", when = [{ keyword = "knots" }], text = "nautical miles an hour", all = true"#,
    r#"id = "chat", kind = "chatHistory""#,
    r#"id = "deep", text = "Stay brief.", position = "in-chat", depth = 1"#,
    r#"id = "last", text = "Answer now.""#,
];

const HEADS: [&str; 6] = [
    "model = { provider = 'novelai', name = 'kayra-v1', max_output = 10 }",
    "model = { name = 'gpt-4o', max_output = 10 }",
    "model = { name = 'gpt-4o', max_output = 10 }\nmerge = [{ first = 'get', last = 'chat' }]",
    "model = { provider = 'anthropic', name = 'claude-sonnet-4-5', max_output = 10 }",
    "compat = 'sillytavern'\nmodel = { name = 'gpt-4o', max_output = 10 }",
    "compat = 'sillytavern'\nmodel = { provider = 'gemini', name = 'gemini-2.5-pro', max_output = 10 }",
];

proptest! {
    #![proptest_config(crate::seeded(120))]

    /// The real difference is found another way: with the cut messages deleted, and a window that cuts no more.
    #[test]
    fn each_switch_costs_the_real_difference(
        head in prop::sample::select(&HEADS[..]),
        switches in prop::collection::vec(any::<bool>(), ITEMS.len()),
        chat in prop::collection::vec("(storm |knots |tide |ferry\n){1,4}", 2..14),
        window in 90_usize..220,
    ) {
        let item = |(keys, on): (&&str, bool)| format!("{{ {keys}, enabled = {} }},\n", on || keys.contains("chatHistory"));
        let items: String = ITEMS.iter().zip(switches).map(item).collect();
        let preset = preset(&format!("syntax = 'sillytavern'\n{head}\nitem = [\n{items}]"));
        let caches = &mut Caches::default();
        let before = build(&preset, &chat, window, caches);
        let dropped = before.assembly.ledger.dropped;

        prop_assume!(dropped + 2 <= chat.len());

        let budget = Budget::of(&before);
        prop_assert_eq!(budget.categories.iter().sum::<usize>(), budget.used);
        prop_assert_eq!(budget.chart(80).iter().flatten().filter(|(text, _)| text.len() == 2).count(), 200);

        for item in preset.items.iter().filter(|item| !item.is_history()) {
            let cost = SwitchCost::of(&preset, &before, &item.id, caches).unwrap();
            let flipped = preset.edited([Edit::Switch(item.id.clone(), !item.enabled)]).unwrap();
            let held = build(&flipped, &chat[dropped..], 100_000, caches).counts.used;
            let real = build(&flipped, &chat, window, caches).assembly.ledger.dropped;
            let expected = (held as i64 - before.counts.used as i64, real as i64 - dropped as i64);
            prop_assert_eq!((cost.tokens, cost.pushed_out), expected, "{}", item.id);
        }
    }
}
