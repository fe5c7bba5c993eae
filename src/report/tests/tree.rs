//! The features that only our own presets and TavernAI's have.

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::assemble::{Content, MessagePart};
use crate::formats::media::read_attachment;
use crate::model::{
    BookScope, Card, CardField, Characters, Edit, LoreEntry, LorePosition, Lorebook, Participation,
    ProblemCode, Provider, Syntax, TurnInput,
};

fn preset(text: &str) -> Preset {
    Document::read(PresetFormat::Toml, text.into(), "T", Arc::default())
        .unwrap()
        .preset
}

/// Mira has a tree, and Odo has only fields.
fn scene() -> Scene {
    let card = |name: &str| {
        let fields = [(CardField::Description, "{{char}} rows.".to_owned())].into();
        Arc::new(Card {
            key: name.to_lowercase(),
            name: name.to_owned(),
            fields,
            ..Card::default()
        })
    };
    let tree = preset(
        "syntax = 'tavernai'
        roles = { aside = 'user' }
        item = [
            { id = 'who', text = 'I am {{this_card}}.' }, { id = 'off', text = 'x', enabled = false },
            { id = 'wet', text = 'Rain!', role = 'aside', when = [{ keyword = 'storm' }] },
            { id = 'last', text = 'Deep.', position = 'at-depth' },
        ]",
    );
    let message = |(role, text): (Role, &str)| ChatMessage {
        text: text.to_owned(),
        role,
        ..ChatMessage::default()
    };
    let messages = [
        (Role::User, "A Storm, {{char}}?"),
        (Role::Assistant, "Nine knots, ten knots."),
    ]
    .map(message)
    .into();
    let files: [(&str, &[u8]); 5] = [
        ("map.png", b"\x89PNG"),
        ("plan.pdf", b"%PDF /Type /Page"),
        ("notes.md", b"\xef\xbb\xbfSalt.\r\n"),
        ("horn.mp3", b"ID3"),
        ("log.docx", b"PK\x03\x04\x00"),
    ];
    let attached = files
        .into_iter()
        .map(|(name, bytes)| (name.to_owned(), Ok(read_attachment(name, bytes))));
    Scene {
        characters: Characters {
            cards: vec![card("Mira"), card("Odo")],
            participation: [(
                "mira".to_owned(),
                Participation {
                    tree: Some(Arc::new(tree)),
                    ..Participation::default()
                },
            )]
            .into(),
            ..Characters::default()
        },
        chat: Arc::new(Chat {
            messages,
            ..Chat::default()
        }),
        turn: TurnInput {
            attached: Arc::new(
                attached
                    .chain([("gone.png".to_owned(), Err("no such file".to_owned()))])
                    .collect(),
            ),
            ..TurnInput::default()
        },
        now: "2026-03-14T15:09:00Z[UTC]".parse().unwrap(),
        ..Scene::default()
    }
}

fn report(text: &str, scene: Scene) -> Report {
    Report::build(preset(text), scene, &mut Caches::default())
}

/// Each message as its role's initial and its parts, then the codes of the problems.
fn outline(report: &Report) -> String {
    let part = |part: &MessagePart| match &part.content {
        Content::Text(text) => text.to_string(),
        Content::Media(media, _) => format!("<{}>", media.name),
    };

    let mut outline = Vec::new();
    for message in &report.request.messages {
        let initial = &message.role.as_str()[..1];
        let parts: String = message.parts.iter().map(part).collect();
        outline.push(format!("{initial}:{parts}"));
    }
    for problem in report.diagnostics() {
        // Most of these presets have no chat item, and all of them get the same scene.
        if problem.code != ProblemCode::NoHistory {
            outline.push(format!("!{}", problem.code));
        }
    }
    outline.join("|")
}

fn check(header: &str, cases: &[(&str, &str)], scene: &Scene) {
    for (keys, expected) in cases {
        assert_eq!(
            outline(&report(&format!("{header}\n{keys}"), scene.clone())),
            *expected,
            "{keys}"
        );
    }
}

fn without_cards() -> Scene {
    let mut scene = scene();
    scene.characters.cards.clear();
    scene
}

#[test]
fn nodes_take_text_around_them_and_roles_are_mapped() {
    let chat = "u:A Storm, {{char}}?|a:Nine knots, ten knots.";
    let cases = [
        (r#"item = [{ id = 'c', kind = 'chat', text = "<log>\n{{chat}}\n</log>" }]"#, &*format!("s:<log>|{chat}|s:</log>")),
        ("item = [{ id = 'c', kind = 'chat', text = 'So far:', when = [{ keyword = 'fog' }] }]", &format!("s:So far:|{chat}")),
        (
            "item = [{ id = 'c', kind = 'chat', text = '[{{chat}}]' }]\nmerge = [{ first = 'c', last = 'c', role = 'user' }]",
            "u:[\nA Storm, {{char}}?\nNine knots, ten knots.\n]",
        ),
        (
            "item = [{ id = 'f', kind = 'folder' }, { id = 'a', parent = 'f', text = 'a' }, { id = 'b', parent = 'f', text = 'b' }, { id = 'c', text = 'c' }]
            merge = [{ first = 'a', last = 'b', role = 'assistant' }, { first = 'f', last = 'c', role = 'user' }]",
            "u:a\nb\nc",
        ),
        ("item = [{ id = 's', kind = 'script', text = 'alert(1)' }, { id = 'm', kind = 'media-tool' }]", ""),
        (
            "model.role_preset = 'swapped'\nitem = [{ id = 'c', kind = 'chat' }]",
            "a:A Storm, {{char}}?|u:Nine knots, ten knots.",
        ),
        (
            "model.role_preset = 'no-system'\nutility.new_chat = 'Go.'\nroles.voice = 'system'\nitem = [{ id = 'a', role = 'voice', text = 'a' }, { id = 'c', kind = 'chat' }]",
            &format!("u:a|u:Go.|{chat}"),
        ),
        (
            "model.role_preset = 'mine'\nroles.voice = 'system'\nrole_presets.mine.voice = 'assistant'\nitem = [{ id = 'a', role = 'voice', text = 'a' }, { id = 'b', text = 'b' }]",
            "a:a|s:b",
        ),
    ];
    check("", &cases, &without_cards());
}

#[test]
fn cards_give_their_trees_or_their_fields() {
    let node = "{ id = 'cards', kind = 'card-prompts', text = '({{card_prompts}})' }";
    let once = "s:(|s:I am Mira.|u:Rain!|s:Odo rows.|s:)";
    let cases = [
        (&*format!("item = [{node}]"), &*format!("{once}|s:Deep.")),
        (
            &format!("item = [{node}, {}]", node.replace("'cards'", "'again'")),
            &format!("{once}|{once}|s:Deep."),
        ),
        (
            "item = [{ id = 'a', text = '{{char}}; {{this_card}}; {{ctx_card}}' }]",
            "s:Mira, Odo; ; Mira, Odo|!unused-input",
        ),
    ];
    check("syntax = 'tavernai'", &cases, &scene());

    let mut scene = scene();
    for casting in scene.characters.participation.values_mut() {
        casting.in_context = false;
    }
    check(
        "syntax = 'tavernai'",
        &[(&format!("item = [{node}]"), "s:(|s:Odo rows.|s:)")],
        &scene,
    );
}

#[test]
fn tavernai_text_runs_its_placeholders_and_scripts() {
    let cases = [
        (
            "{{date}} {{TIME}} {{user}} {{rand:0}}",
            "s:2026-03-14 15:09 User 0",
        ),
        ("{{weather}}", "s:{{weather}}|!unknown-macro"),
        (
            "<% 1 + 1 %> <% var n = 3; %><% n * 2 %><%% print('late') %%>",
            "s:2 6",
        ),
        (
            "<% for (let i = 0; i < 2; i++) { %>x<% print(i) } %>",
            "s:x0x1",
        ),
        (
            "<% TAI.store.chat.set('k', 2) %><% TAI.store.chat.get('k') + TAI.chat.messageCount %>",
            "s:4",
        ),
        (
            "<% TAI.time.hour %> <% new Date().toISOString() %> <% '{{user}}'.length %>",
            "s:15 2026-03-14T15:09:00.000Z 4",
        ),
        (
            "<% dice('2d1+1') %> <% rand(['only']) %> <% chance(0) %> <% chance(100) %>",
            "s:3 only false true",
        ),
        (
            "<% [typeof require, typeof fetch, typeof std, typeof os, typeof eval].join() %>",
            "s:undefined,undefined,undefined,undefined,undefined",
        ),
        (
            "a<% 1 %>b<% missing() %>c<% 2 %>d",
            "s:a1bcd|!script-failed",
        ),
        ("a<% ( %>b", "s:ab|!script-failed"),
        ("a<% for (;;); %>b", "s:ab|!script-failed"),
        ("a<% (function f() { f() })() %>b", "s:ab|!script-failed"),
        (
            "a<% for (let all = []; ; ) all.push(new Array(1e7).fill(1)) %>b",
            "s:ab|!script-failed",
        ),
        ("50<% of it", "s:50<% of it"),
    ];
    for (text, expected) in cases {
        check(
            "syntax = 'tavernai'",
            &[(
                &format!("item = [{{ id = 'a', text = \"{text}\" }}]"),
                expected,
            )],
            &without_cards(),
        );
    }
    let two = "item = [{ id = 'a', text = '<% var own = 1; TAI.vars.set(`k`, 5) %>' }, { id = 'b', text = '<% typeof own %> <% TAI.vars.get(`k`) %>' }]";
    check(
        "syntax = 'tavernai'",
        &[(two, "s:undefined 5")],
        &without_cards(),
    );
    check(
        "",
        &[("item = [{ id = 'a', text = '<% 1 %>' }]", "s:<% 1 %>")],
        &without_cards(),
    );
}

#[test]
fn attachments_go_where_the_provider_takes_them() {
    let item = |role: &str, text: &str| {
        format!("item = [{{ id = 'a', role = '{role}', text = '{text}' }}]")
    };
    let with =
        |setting: &str, role: &str| format!("model.{setting}\n{}", item(role, "a![[map.png]]b"));
    let cases = [
        (
            &*item("user", "a![[map.png]]b![[plan.pdf]]"),
            "u:a<map.png>b<plan.pdf>",
        ),
        (&item("system", "a![[map.png]]b"), "s:ab|u:<map.png>"),
        (&item("system", "![[map.png]]"), "u:<map.png>"),
        (&with("media_role = 'user'", "system"), "u:a<map.png>b"),
        (
            &with("media_role = 'keep'", "assistant"),
            "a:a<map.png>b|!media-not-taken",
        ),
        (&with("send_images = false", "user"), "u:ab"),
        (&with("send_attachments = false", "user"), "u:ab"),
        (
            &with("name = 'gpt-3.5-turbo'", "user"),
            "u:ab|!media-not-taken",
        ),
        (&item("system", "a ![[notes.md]] b"), "s:a Salt. b"),
        (
            &item("user", "a![[horn.mp3]]![[log.docx]]"),
            "u:a|!media-not-taken|!media-not-taken",
        ),
        (
            &item("user", "![[gone.png]]"),
            "u:![[gone.png]]|!missing-attachment",
        ),
        (
            "item = [{ id = 'a', text = '![[map.png]]a' }, { id = 'b', text = 'b' }]\nmerge = [{ first = 'a', last = 'b', role = 'user' }]",
            "u:<map.png>a\nb",
        ),
        (
            "item = [{ id = 'a', text = '{x}', slots.x.default = '![[map.png]]' }]",
            "s:![[map.png]]",
        ),
    ];
    check("", &cases, &without_cards());
}

#[test]
fn each_provider_has_its_own_shape_for_a_file() {
    let (pdf, notes) = ("JVBERiAvVHlwZSAvUGFnZQ==", "U2FsdC4=");
    let cases = [
        (
            "openai",
            "/messages/0/content",
            json!([
                { "type": "file", "file": { "filename": "plan.pdf", "file_data": format!("data:application/pdf;base64,{pdf}") } },
                { "type": "text", "text": "Salt.\nb" },
            ]),
        ),
        (
            "anthropic",
            "/messages/0/content",
            json!([
                { "type": "document", "source": { "type": "base64", "media_type": "application/pdf", "data": pdf } },
                { "type": "document", "source": { "type": "text", "media_type": "text/plain", "data": "Salt." } },
                { "type": "text", "text": "b" },
            ]),
        ),
        (
            "gemini",
            "/contents/0/parts",
            json!([
                { "inlineData": { "mimeType": "application/pdf", "data": pdf } },
                { "inlineData": { "mimeType": "text/plain", "data": notes } },
                { "text": "b" },
            ]),
        ),
    ];
    for (provider, pointer, expected) in cases {
        let merge = if provider == "openai" {
            "merge = [{ first = 'a', last = 'b', role = 'user' }]"
        } else {
            ""
        };
        let items = "item = [{ id = 'a', role = 'user', text = '![[plan.pdf]]![[notes.md]]' }, { id = 'b', role = 'user', text = 'b' }]";
        let mut scene = without_cards();
        scene.connection.provider = Some(Provider::from(provider));
        assert_eq!(
            report(&format!("{items}\n{merge}"), scene)
                .body()
                .pointer(pointer),
            Some(&expected),
            "{provider}"
        );
    }
}

#[test]
fn a_request_past_the_providers_size_is_reported() {
    let mut scene = without_cards();
    scene.connection.provider = Some(Provider::from("anthropic"));
    Arc::make_mut(&mut scene.turn.attached).insert(
        "big.png".to_owned(),
        Ok(read_attachment("big.png", &vec![1; 9 << 20])),
    );
    let items = "model.max_output = 1\nitem = [{ id = 'a', role = 'user', text = '![[big.png]]![[big.png]]![[big.png]]' }]";
    let report = report(items, scene);
    assert_eq!(
        report.diagnostics().last().unwrap().to_string(),
        "a: the request is 36 MB, and anthropic takes 32 MB at most"
    );
}

#[test]
fn a_rule_says_what_it_found_or_missed() {
    let items = r"item = [
        { id = 'in', text = 'x', when = [{ keyword = 'fog' }, { regex = 'sto\w+' }] },
        { id = 'out', text = 'x', when = [{ keyword = 'kn' }, { keyword = 'storm' }], match = 'all', scan = 'last' },
        { id = 'units', kind = 'replace', text = 'kn', when = [{ keyword = 'KNOTS' }] },
        { id = 'shown', kind = 'replace', text = 'gale', when = [{ keyword = 'storm' }], targets = ['display'] },
    ]";
    let report = report(items, without_cards());
    let verdicts: Vec<String> = (0..4)
        .filter_map(|row| report.assembly.ledger.verdict(row))
        .collect();
    assert_eq!(
        verdicts,
        [
            "\"Storm\" in message 0",
            "no \"storm\" in the last message",
            "\"knots\" in message 1",
            "\"Storm\" in message 0"
        ]
    );
    let shown = assemble::displayed_chat(
        &report.preset,
        &report.scene,
        &report.target,
        &mut Caches::default(),
        0..2,
    );
    assert_eq!(shown, ["A gale, {{char}}?", "Nine knots, ten knots."]);
}

#[test]
fn a_folders_rule_holds_for_its_replace_items() {
    let (kept, rewritten) = ("Nine knots, ten knots.", "Nine kn, ten knots.");
    let cases = [
        ("fog", kept),
        ("storm", rewritten),
        // What the folder's own item takes away still counts, and what it would add does not.
        ("Nine knots", rewritten),
        ("kn,", kept),
        // A replace item outside the folder has run.
        ("Squall", rewritten),
    ];
    for (keyword, expected) in cases {
        let items = format!(
            "item = [
                {{ id = 'f', kind = 'folder', when = [{{ keyword = '{keyword}' }}] }},
                {{ id = 'g', kind = 'folder', parent = 'f' }},
                {{ id = 'r', kind = 'replace', parent = 'g', text = 'kn', when = [{{ keyword = 'knots' }}], targets = ['request', 'display'] }},
                {{ id = 'p', parent = 'f', text = 'In.' }},
                {{ id = 'o', kind = 'replace', text = 'Squall', when = [{{ keyword = '?' }}] }},
                {{ id = 'c', kind = 'chat' }},
            ]"
        );
        let report = report(&items, without_cards());
        let (prompt, reason) = if expected == rewritten {
            ("s:In.|", Reason::Rewrites)
        } else {
            ("", Reason::NoMatch)
        };
        assert_eq!(
            outline(&report),
            format!("{prompt}u:A Storm, {{{{char}}}}Squall|a:{expected}"),
            "{keyword}"
        );
        assert_eq!(report.assembly.ledger.items[2], reason, "{keyword}");

        let caches = &mut Caches::default();
        let shown =
            assemble::displayed_chat(&report.preset, &report.scene, &report.target, caches, 1..2);
        assert_eq!(shown, [expected], "{keyword}");
    }
}

/// The dice in the request, each written as `NAME=N;`.
fn rolls(preset: &str, scene: &Scene) -> Vec<String> {
    let sent = outline(&report(preset, scene.clone()));
    let roll = regex::Regex::new(r"\w+=\d+;").unwrap();
    let rolls = roll.find_iter(&sent);
    rolls.map(|found| found.as_str().to_owned()).collect()
}

#[test]
fn an_addition_rolls_nothing_else_again() {
    let die = |name: &str| format!("{name}={{{{roll::1000000000}}}};");
    let entry = |uid: &str, group: &str| LoreEntry {
        uid: uid.to_owned(),
        content: die(uid),
        constant: true,
        group: group.to_owned(),
        group_weight: 100.0,
        position: Some(LorePosition::After),
        ..LoreEntry::default()
    };
    let message = |name: &str| ChatMessage {
        text: format!("{} knots", die(name)),
        role: Role::User,
        ..ChatMessage::default()
    };
    let script = |id: &str, find: &str| {
        let replace = die(id);
        format!("{{ id = '{id}', find = '{find}', replace = ' {replace}', targets = ['user'] }},")
    };
    let preset = |first_script: &str| {
        format!(
            "syntax = 'sillytavern'
            regex = [{first_script} {}]
            item = [{{ id = 'a', text = '{}' }}, {{ id = 'l', kind = 'worldInfoAfter' }}, {{ id = 'c', kind = 'chat' }}]",
            script("script", "knots"),
            die("prompt"),
        )
    };
    let book = Lorebook {
        name: "Sea".to_owned(),
        entries: vec![entry("lore", ""), entry("x", "g"), entry("y", "g")],
        ignored: Vec::new(),
    };
    let mut scene = without_cards();
    scene.books.push((BookScope::Global, Arc::new(book)));
    Arc::make_mut(&mut scene.chat).messages = vec![message("message")];
    let before = rolls(&preset(""), &scene);
    assert_eq!(before.len(), 5, "{before:?}");

    let entries = &mut Arc::make_mut(&mut scene.books[0].1).entries;
    entries.insert(0, entry("new", ""));
    let mut earlier = message("new");
    earlier.text = die("new");
    Arc::make_mut(&mut scene.chat).messages.insert(0, earlier);
    let mut after = rolls(&preset(&script("new", "$")), &scene);
    after.retain(|roll| !roll.starts_with("new="));
    assert_eq!(after, before);
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn an_assembly_from_caches_equals_a_fresh_one(
        steps in prop::collection::vec((0_usize..7, "(storm|kn|ots|k.|[ \n]|\\{\\{char\\}\\}|<% dice\\(6\\) %>|\\{\\{incvar::n\\}\\}){0,4}", 0_u8..6), 1..12),
        has_script in any::<bool>(),
    ) {
        let mut preset = preset(
            "syntax = 'tavernai'
            model = { name = 'gpt-4o', context = 120 }
            regex = [{ id = 'r', find = '/n(o)/g', replace = '$1' }]
            item = [
                { id = 'r1', kind = 'replace', text = 'storm', when = [{ regex = 'k.' }] },
                { id = 'r2', kind = 'replace', text = 'kn', when = [{ keyword = 'storm' }], all = true },
                { id = 'w1', text = 'One.', when = [{ keyword = 'kn' }], scan = 1 },
                { id = 'w2', text = 'Two.', when = [{ regex = 'storm|ots' }] },
                { id = 'cards', kind = 'card-prompts' }, { id = 'chat', kind = 'chat' }, { id = 'end', text = 'End.' },
                { id = 'lore', kind = 'worldInfoAfter' },
            ]",
        );
        if !has_script {
            (preset.scripts, preset.settings) = Default::default();
        }
        let (mut scene, mut caches) = (scene(), Caches::default());
        let entry = |key: &str| LoreEntry {
            keys: vec![key.to_owned()],
            content: "kn".to_owned(),
            position: Some(LorePosition::After),
            ..LoreEntry::default()
        };
        scene.books.push((BookScope::Global, Arc::new(Lorebook { name: String::new(), entries: ["fog", "storm"].map(entry).into(), ignored: Vec::new() })));
        for (row, text, action) in steps {
            let item = &preset.items[row];
            match action {
                0 => preset = preset.edited([Edit::Switch(item.id.clone(), !item.enabled)]).unwrap(),
                1 => preset = preset.edited([Edit::Write(item.id.clone(), text.into())]).unwrap(),
                2 => Arc::make_mut(&mut scene.chat).messages.push(ChatMessage { text, ..ChatMessage::default() }),
                3 => Arc::make_mut(&mut scene.books[0].1).entries.insert(0, entry(&text)),
                4 => preset.syntax = if row % 2 == 0 { Syntax::SillyTavern } else { Syntax::TavernAi },
                _ => Arc::make_mut(&mut scene.chat).messages.rotate_left(1),
            }
            let [cached, fresh] = [&mut caches, &mut Caches::default()].map(|caches| {
                let report = Report::build(preset.clone(), scene.clone(), caches);
                let verdicts: Vec<_> = (0..report.rows.len()).map(|row| report.assembly.ledger.verdict(row)).collect();
                (outline(&report), report.counts.used, report.rows, verdicts)
            });
            prop_assert_eq!(cached, fresh);
        }
    }
}
