//! Each kind of mistake is found at its place, and what only looks like one is not.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use proptest::prelude::*;
use strum::VariantArray;

use super::{CheckCaches, problems};
use crate::formats::Document;
use crate::model::{
    Card, CardField, Chat, ChatMessage, Diagnostic, Edit, Preset, PresetFormat, ProblemCode, Role,
    Scene,
};
use crate::report::Report;
use crate::report::variables::Renaming;
use crate::template::syntax::VariableScope;

fn read(format: PresetFormat, text: &str) -> Preset {
    Document::read(format, text.into(), "T", Arc::default())
        .unwrap()
        .preset
}

/// A chat, then `items`, which get the ids a, b, c and so on.
fn preset(items: &[&str], rest: &str) -> Preset {
    let items: String = items
        .iter()
        .zip('a'..)
        .map(|(keys, id)| format!("{{ id = '{id}', {keys} }},"))
        .collect();
    read(
        PresetFormat::Toml,
        &format!(
            "syntax = 'sillytavern'\nitem = [{{ id = 'chat', kind = 'chat' }}, {items}]\n{rest}"
        ),
    )
}

fn with_text(text: &str) -> Preset {
    preset(&["text = ''"], "")
        .edited([Edit::Write("a".into(), text.into())])
        .unwrap()
}

fn build(preset: &Preset) -> Report {
    let messages = vec![ChatMessage {
        text: "Hello.".to_owned(),
        role: Role::User,
        ..ChatMessage::default()
    }];
    let scene = Scene {
        chat: Arc::new(Chat {
            messages,
            ..Chat::default()
        }),
        ..Scene::default()
    };
    Report::build(preset.clone(), scene, &mut Default::default())
}

fn found(preset: &Preset) -> Vec<Diagnostic> {
    problems(&build(preset), &[], &mut CheckCaches::default())
}

/// Each problem as its severity, its code, its item, and the text at its place.
fn outline(preset: &Preset) -> String {
    let line = |problem: &Diagnostic| {
        let item = problem.item.as_ref().and_then(|id| preset.item(id));
        let text = match (item, problem.place()) {
            (Some(item), Some(place)) => &item.text_in_force()[place],
            _ => "",
        };
        let severity: &str = problem.severity.into();
        let id = problem.item.as_deref().unwrap_or("");
        let line = format!("{severity} {} {id} {text}", problem.code);
        line.trim().to_owned()
    };
    found(preset)
        .iter()
        .map(line)
        .collect::<Vec<_>>()
        .join("; ")
}

fn fixed(preset: &Preset) -> Preset {
    let (edits, _) = Diagnostic::fixes(&found(preset), preset, |item, text| {
        Edit::Write(item.id.clone(), text)
    });
    preset.edited(edits).unwrap()
}

#[test]
fn mistakes_in_a_text_are_found_at_their_place() {
    let cases = [
        (
            "語 {user}, {{char}.",
            "error missing-brace a {user}; error missing-brace a {{char}",
        ),
        ("{{setvar::x::open", "error unclosed-macro a {{setvar::"),
        (
            "{{lastUserMesage}}",
            "warning unknown-macro a {{lastUserMesage}}",
        ),
        ("{{summary}}", "warning extension-macro a"),
        (
            "{{name of the town}}",
            "hint unknown-macro a {{name of the town}}",
        ),
        (
            "{{getvar::x}}",
            "warning variable-never-set a {{getvar::x}}",
        ),
        (
            "{{getglobalvar::x}}",
            "hint variable-never-set a {{getglobalvar::x}}",
        ),
        (
            "{{if .x}}{{.x}}{{/if}}",
            "hint variable-never-set a {{if .x}}",
        ),
        ("{{.x}}{{.x = 1}}", "warning variable-read-early a {{.x}}"),
        (
            "{{.last = {{.x}}}}{{.x = 1}}{{.last}}",
            "hint variable-read-early a {{.x}}",
        ),
        ("{{setvar::x::1}}", "hint variable-never-read a {{setvar::x"),
        ("<scene>\nA quay.", "warning unclosed-tag a <scene>"),
        ("A quay.\n</scene>", "hint unopened-tag a </scene>"),
        (
            "Use sk-0123456789abcdefghijk.",
            "warning secret a sk-0123456789abcdefghijk",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(outline(&with_text(text)), expected, "{text}");
    }
}

#[test]
fn what_only_looks_like_a_mistake_is_left_alone() {
    let texts = [
        r#"Answer as {"user": {"name": "x"}} on {date}, with ${user}."#,
        "{{// {user} {{nothing}} {{getvar::x}} }}",
        "<user>\nThink inside <plan> tags.\n<br>",
        "{{setvar::x::{{getvar::x}} more}}",
        "{{setvar::a1::x}}{{getvar::a{{roll::1d1}}}}",
        "{{.x ??= 1}}{{.x}}",
        "{{setvar::open::<scene>}}\n{{getvar::open}}\nA quay.\n</scene>",
    ];
    for text in texts {
        assert_eq!(outline(&with_text(text)), "", "{text}");
    }
}

#[test]
fn mistakes_between_items_are_found() {
    let cases: [(&[&str], &str); 16] = [
        (
            &[
                "text = '{{.x = 1}}', enabled = false",
                "text = 'Be {{.x}}.'",
            ],
            "warning variable-setters-off b {{.x}}",
        ),
        (
            &["text = '{{.x = 1}}', enabled = false", "text = '- {{.x}}'"],
            "hint variable-setters-off b {{.x}}",
        ),
        (
            &[
                "text = '{{.x = 1}}', enabled = false",
                "text = '{{if 0}}Be {{.x}}.{{/if}}'",
            ],
            "hint variable-setters-off b {{.x}}",
        ),
        (
            &[
                "text = '{{setvar::x::}}'",
                "text = '{{.x = 1}}', enabled = false",
                "text = '{{.x}}'",
            ],
            "",
        ),
        (
            &[
                "text = '{{.x = 1}}', triggers = ['swipe']",
                "text = '{{.x}}'",
            ],
            "",
        ),
        (
            &["text = '{user}', enabled = false"],
            "hint missing-brace a {user}",
        ),
        (&["text = '<scene>'", "text = '</scene>'"], ""),
        (
            &["text = '<scene>'", "text = '</scene>', enabled = false"],
            "warning unclosed-tag a <scene>",
        ),
        (
            &["text = '<plan>', role = 'assistant'"],
            "hint unclosed-tag a <plan>",
        ),
        (
            &["text = 'x', when = [{ regex = '(' }]"],
            "error regex-invalid a",
        ),
        (
            &["text = 'x', when = [{ keyword = 'x' }], scan = 0"],
            "warning never-matches a",
        ),
        (
            &["text = '{{// @requires b}}'", "text = 'x', enabled = false"],
            "warning unmet-requirement a b",
        ),
        (
            &[
                "text = '{{// @conflicts-with b}}'",
                "text = '{{// @conflicts-with a}}'",
            ],
            "warning conflict a b",
        ),
        (
            &[
                "text = '{{// @exclusive-group g}}'",
                "text = '{{// @exclusive-group g}}'",
            ],
            "warning pick-one b",
        ),
        (
            &[
                "kind = 'folder', pick = 'one'",
                "text = 'x', parent = 'a'",
                "text = 'y', parent = 'a'",
            ],
            "warning pick-one c",
        ),
        (
            &[
                "text = 'x', position = 'in-chat'",
                "text = 'y', position = 'in-chat', role = 'user'",
            ],
            "hint role-decides-order b",
        ),
    ];
    for (items, expected) in cases {
        assert_eq!(outline(&preset(items, "")), expected, "{items:?}");
    }

    let without_chat = with_text("x")
        .edited([Edit::Switch("chat".into(), false)])
        .unwrap();
    assert_eq!(outline(&without_chat), "warning no-history chat");
}

#[test]
fn what_an_api_refuses_is_found() {
    let (prefill, plain) = ("text = 'Sure', role = 'assistant'", "text = 'x'");
    let cases = [
        (
            "anthropic",
            "claude-haiku-4-5",
            "max_output = 9",
            prefill,
            "",
        ),
        (
            "anthropic",
            "claude-opus-4-6",
            "max_output = 9",
            prefill,
            "warning prefill-as-user a",
        ),
        (
            "anthropic",
            "claude-haiku-4-5",
            "",
            plain,
            "error no-reply-limit",
        ),
        (
            "anthropic",
            "claude-haiku-4-5",
            "max_output = 9\ntemperature = 1.5",
            plain,
            "error sampler-refused",
        ),
        (
            "anthropic",
            "claude-haiku-4-5",
            "max_output = 9",
            "text = 'So ', role = 'assistant'",
            "hint trailing-space a",
        ),
        (
            "custom",
            "anthropic/claude-opus-4.6",
            "",
            prefill,
            "warning prefill-refused a",
        ),
        (
            "gemini",
            "gemini-3.8-flash",
            "",
            prefill,
            "warning prefill-as-user a",
        ),
        (
            "openai",
            "gpt-5.2",
            "temperature = 2.5",
            plain,
            "error sampler-refused",
        ),
        (
            "openai",
            "gpt-6.3-astra",
            "temperature = 0.5",
            plain,
            "hint setting-not-sent",
        ),
        (
            "openai",
            "gpt-5.2",
            "context = 600\nmax_output = 599",
            plain,
            "error over-window",
        ),
    ];
    for (provider, model, keys, item, expected) in cases {
        let preset = preset(
            &[item],
            &format!("[model]\nprovider = '{provider}'\nname = '{model}'\n{keys}"),
        );
        assert_eq!(outline(&preset), expected, "{model} {keys} {item}");
    }
}

#[test]
fn a_greeting_that_is_not_in_use_still_sets() {
    let greetings = [
        (CardField::Greeting(0), "Hi."),
        (CardField::Greeting(1), "{{setvar::x::1}}"),
    ];
    let card = Card {
        fields: greetings
            .map(|(field, text)| (field, text.to_owned()))
            .into(),
        ..Card::default()
    };
    let mut scene = Scene::default();
    scene.characters.cards.push(card.into());
    let preset = Preset {
        compat: true,
        ..with_text("{{getvar::x}}")
    };
    let found = problems(
        &Report::build(preset, scene, &mut Default::default()),
        &[],
        &mut CheckCaches::default(),
    );
    assert!(
        found
            .iter()
            .any(|problem| problem.code == ProblemCode::GreetingSetsVariable),
        "{found:?}"
    );
}

#[test]
fn a_message_suggests_the_nearest_name_and_quotes_no_key() {
    let cases = [
        ("{{lastUserMesage}}", "did you mean {{lastUserMessage}}?"),
        ("{{.mood = 1}}{{.modo}}", "did you mean \"mood\"?"),
        ("{{$mood = 1}}{{.mood}}", "did you mean the global one?"),
        (
            "{{fetch::sk-0123456789abcdefghijk}}",
            "{{fetch::… is no macro",
        ),
    ];
    for (text, words) in cases {
        let message = &found(&with_text(text))[0].message;
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_code_is_silenced_for_an_item_a_folder_or_the_preset() {
    let cases = [
        (["", "", ""], vec!["b", "c"]),
        (["'missing-brace'", "", ""], vec![]),
        (["", "'missing-brace'", ""], vec!["c"]),
        (["'secret'", "", "'missing-brace'"], vec!["b"]),
    ];
    for ([whole, folder, item], left) in cases {
        let folder = format!("kind = 'folder', ignore = [{folder}]");
        let item = format!("text = '{{user}}', ignore = [{item}]");
        let preset = preset(
            &[&folder, "text = '{user}', parent = 'a'", &item],
            &format!("ignore = [{whole}]"),
        );
        let mut problems = found(&preset);
        preset.drop_silenced(&mut problems);
        assert_eq!(
            problems
                .iter()
                .filter_map(|problem| problem.item.as_deref())
                .collect::<Vec<_>>(),
            left
        );
    }
}

#[test]
fn only_what_is_certain_is_fixed() {
    let cases = [
        (
            "{user}} and {user}, {{char}.",
            "{{user}} and {{user}}, {{char}}.",
        ),
        ("{{.x = 1}}{getvar::x}", "{{.x = 1}}{{getvar::x}}"),
        ("{{setvar::x::a {b}", "{{setvar::x::a {b}"),
        ("{{setvar::x::{user}}}", "{{setvar::x::{user}}}"),
    ];
    for (text, mended) in cases {
        assert_eq!(&*fixed(&with_text(text)).item("a").unwrap().text, mended);
    }
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.file_stem().is_some_and(|stem| stem == "tests") {
            continue;
        }
        if path.is_dir() {
            files.extend(sources(&path));
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            files.push(path);
        }
    }
    files
}

#[test]
fn every_code_is_reported_somewhere() {
    let mut source = String::new();
    for path in sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")) {
        // These two files only list codes.
        if !path.ends_with("problem_code.rs") && !path.ends_with("report/privacy.rs") {
            source += &fs::read_to_string(path).unwrap();
        }
    }
    for code in ProblemCode::VARIANTS {
        assert!(
            source.contains(&format!("ProblemCode::{code:?}")),
            "nothing reports {code}"
        );
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn any_text_has_its_places_within_it_and_warm_caches_change_nothing(
        text in r"(\{|\}|\{\{|\}\}|::|user|setvar|getvar|if |/if|//|\.x|=|x|語| |\n|<a>|</a>){0,24}",
    ) {
        let (preset, mut caches) = (with_text(&text), CheckCaches::default());
        let report = build(&preset);
        let cold = problems(&report, &[], &mut caches);
        prop_assert!(cold.iter().filter_map(Diagnostic::place).all(|place| text.get(place).is_some()));
        prop_assert_eq!(cold, problems(&report, &[], &mut caches));
        let without_braces = |preset: &Preset| preset.item("a").unwrap().text.replace(['{', '}'], "");
        prop_assert_eq!(without_braces(&fixed(&preset)), without_braces(&preset));
    }

    #[test]
    fn a_rename_leaves_the_request_as_it_was(
        text in r"\{\{\.x = 1\}\}(\{\{(\.x|\.x\+\+|\$x|\.xy|getvar:: x |getvar x|addvar::x::\{\{\.x\}\}|setvar::xy::x|hasvar::x|deletevar::x|if !\.x::no)\}\}|x){0,8}",
    ) {
        let before = with_text(&text);
        let renaming = Renaming { scope: VariableScope::Local, old: "x", new: "other" };
        let (edits, _) = renaming.edits(&before, true, |item, text| Edit::Write(item.id.clone(), text)).unwrap();
        let after = build(&before.edited(edits).unwrap());
        prop_assert!(after.assembly.accesses.iter().all(|access| (access.scope, &*access.name) != (VariableScope::Local, "x")));
        prop_assert_eq!(after.body(), build(&before).body());
    }
}
