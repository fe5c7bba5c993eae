//! `lore`, `group new` and `library new`, and the layouts of cards and lorebooks that other programs write.

use std::io::{Cursor, Write};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;

use super::sandbox::Sandbox;
use super::tavern::{CHAT, tavern};

const SEA: &str = "{\r\n\t\"entries\": {\r\n\t\t\"0\": { \"uid\": 0, \"key\": [\"moonwell\"], \"comment\": \"Well\", \"content\": \"It is d\\u0065ep.\", \"position\": 0, \"order\": 1e2 }\r\n\t}\r\n}";
const NOVELAI: &str = r#"{"lorebookVersion": 5, "entries": [{"text": "Four posts.", "keys": ["four"], "enabled": true}]}"#;
const YAML: &str = "# From the web UI\nname: Ann\ncontext: |-\n  Ann rows.\n\n  She is tired.\n\n# Short\ngreeting: 'Hello.'\n";

/// A picture of one pixel, with one more chunk.
fn picture(kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 1, 1);
    encoder.set_color(png::ColorType::Grayscale);

    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(&[0]).unwrap();
    writer
        .write_chunk(png::chunk::ChunkType(*kind), data)
        .unwrap();
    writer.finish().unwrap();
    bytes
}

fn archive(files: &[(&str, String)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        writer
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn lore_shows_and_changes_one_field_and_keeps_every_other_byte() {
    let sandbox = tavern();
    sandbox.write("st/worlds/Sea.json", SEA);
    sandbox.write("nai.lorebook", NOVELAI);

    sandbox.expect(&[
        (
            "lore list Sea --tavern st",
            0,
            "0  [x] Well  moonwell\n",
            "",
        ),
        (
            "lore list Sea --tavern st --json",
            0,
            "\"position\": \"before\"",
            "",
        ),
        (
            "lore show Sea Well --tavern st",
            0,
            "keys: moonwell\n\nIt is deep.\n",
            "",
        ),
        ("lore show Sea 0 order --tavern st", 0, "100\n", ""),
        ("lore show Sea 9 --tavern st", 2, "", "no entry \"9\""),
        (
            "lore show Sea 0 colour --tavern st",
            2,
            "",
            "one of content, title",
        ),
        (
            "lore show Sea --tavern st --counts-only",
            1,
            "",
            "counts-only",
        ),
        (
            "lore set Sea 0 position aside --tavern st",
            1,
            "",
            "one of before, after",
        ),
        (
            "lore set Sea 0 probability 101 --tavern st",
            1,
            "",
            "from 0 to 100",
        ),
        (
            "lore set nai.lorebook 0 depth 2",
            1,
            "",
            "a NovelAI lorebook has no place",
        ),
        ("lore list p.toml", 2, "", "not valid JSON"),
        (
            "lore set Sea 0 keys 'moonwell, tarn' --tavern st",
            0,
            "",
            "reload its page",
        ),
    ]);
    sandbox.feed(
        "lore set Sea 0 content --tavern st",
        "It is deep and cold.\n",
    );

    let expected = SEA
        .replace("\"moonwell\"", "\"moonwell\", \"tarn\"")
        .replace("ep.", "ep and cold.");
    assert_eq!(sandbox.read("st/worlds/Sea.json"), expected);

    assert_eq!(sandbox.succeed("lore add Sea Tide --tavern st"), "1\n");
    sandbox.succeed("lore remove Sea Tide --tavern st");
    assert_eq!(sandbox.read("st/worlds/Sea.json"), expected);
}

#[test]
fn an_entry_that_is_made_in_a_new_book_or_in_any_card_is_sent() {
    let sandbox = tavern();
    sandbox.succeed("lore new New");
    sandbox.write(
        "bare.json",
        r#"{"spec": "chara_card_v2", "data": {"name": "Ann"}}"#,
    );

    let cases = [
        ("New.json", "--lorebook"),
        ("bare.json", "--card"),
        ("v3-both-chunks.png", "--card"),
        ("v3.charx", "--card"),
    ];
    for (book, flag) in cases {
        let uid = sandbox.succeed(&format!("lore add {book}"));
        sandbox.succeed(&format!("lore set {book} {uid} keys kelp"));
        sandbox.succeed(&format!("lore set {book} {uid} content 'It is green.'"));

        let request = |input: &str| {
            sandbox.succeed(&format!("render role-play {flag} {book} --input {input}"))
        };
        assert!(request("kelp").contains("It is green."), "{book}");
        assert!(!request("sand").contains("It is green."), "{book}");
    }
    sandbox.expect(&[
        ("lore add v1.json", 1, "", "only a V2 or V3 card"),
        ("lore new New", 1, "", "already exists"),
    ]);
}

#[test]
fn an_entry_that_is_not_sent_names_its_near_miss() {
    let chat = r#"[{"role": "user", "content": "An oak."}, {"role": "assistant", "content": "The Tarn."},
        {"role": "user", "content": "Two moonwells, a lantren."}]"#;
    let cases = [
        (
            json!({"key": ["moonwell"]}),
            json!("the chat says \"moonwells\", and whole words are on"),
        ),
        (
            json!({"key": ["tarn"], "caseSensitive": true}),
            json!("the chat says \"Tarn\", and case matters"),
        ),
        (
            json!({"key": ["oak"]}),
            json!("message 0 says \"oak\", which takes a scan depth of 3, and it is 2"),
        ),
        (
            json!({"key": ["lantern"]}),
            json!("the chat says \"lantren\", and the key is \"lantern\""),
        ),
        (
            json!({"key": ["kelp"], "excludeRecursion": true}),
            json!("the entry \"Shore\" says \"kelp\", and this one is excluded from recursion"),
        ),
        (
            json!({"key": ["two"], "selective": true, "keysecondary": ["night"]}),
            json!("a key matches, and it also needs one of: night"),
        ),
        (json!({"key": ["sand"]}), json!(null)),
        (json!({"key": ["moonwells"]}), json!(null)),
    ];

    for (mut entry, near_miss) in cases {
        entry["position"] = 0.into();
        entry["content"] = "Text.".into();
        let shore = json!({"key": [], "comment": "Shore", "constant": true, "position": 0, "content": "Kelp."});
        let book = json!({"entries": {"0": entry, "1": shore}}).to_string();
        let sandbox = Sandbox::with(&[("b.json", &book), ("c.json", chat)]);

        let line = "tree role-play --lorebook b.json --chat c.json --json";
        assert_eq!(sandbox.json(line)["lore"][0]["near_miss"], near_miss);
        assert!(sandbox.json(&format!("{line} --counts-only"))["lore"][0]["near_miss"].is_null());
    }
}

#[test]
fn a_card_reads_and_takes_an_edit_in_every_layout() {
    let book =
        json!({"entries": {"0": {"keys": ["four"], "content": "Four posts.", "enabled": true}}});
    // The question marks give the two alphabets of base64 something to differ in.
    let data = json!({"name": "Ann", "description": "Ann rows.??????", "first_mes": "Hello.", "character_book": book});
    let card = json!({"spec": "chara_card_v3", "data": data}).to_string();
    let url_safe = BASE64_URL_SAFE_NO_PAD.encode(&card);
    assert!(url_safe.contains('_'));

    let flat = |text: &str| (text.as_bytes().to_vec(), false);
    let cases = [
        flat(YAML),
        flat(&format!("\u{feff}{}", YAML.replace('\n', "\r\n"))),
        flat(r#"{"name": "Ann", "greeting": "Hello.", "context": "Ann rows."}"#),
        flat(r#"{"char_name": "Ann", "char_greeting": "Hello.", "char_persona": "Ann rows."}"#),
        (
            picture(b"tEXt", format!("chara\0{url_safe}").as_bytes()),
            true,
        ),
        (
            picture(
                b"iTXt",
                format!("ccv3\0\0\0\0\0{}", BASE64_STANDARD.encode(&card)).as_bytes(),
            ),
            true,
        ),
        (
            archive(&[
                ("__MACOSX/card.json", "x".to_owned()),
                ("Ann/card.json", card),
            ]),
            true,
        ),
    ];
    for (index, (bytes, has_book)) in cases.into_iter().enumerate() {
        let sandbox = Sandbox::with(&[]);
        sandbox.write("card", bytes);
        let request = sandbox.run("render role-play --card card --input four");
        assert!(
            request.out.contains("Ann rows.") && request.out.contains("Hello."),
            "{index}: {}",
            request.err
        );
        assert_eq!(request.out.contains("Four posts."), has_book, "{index}");
        assert!(
            !request.err.contains("the card"),
            "{index}: {}",
            request.err
        );

        for text in ["One: \"1\"\n\n# Two\n", " Indented\nlines\n\n", "no\n"] {
            assert_eq!(
                sandbox.feed("card set card description", text).err,
                "",
                "{index}"
            );
            assert_eq!(
                sandbox.succeed("card show card description"),
                text,
                "{index}"
            );
        }
    }

    let sandbox = Sandbox::with(&[("a.yaml", YAML)]);
    sandbox.feed("card set a.yaml description", "Ann rows.\n\nShe is well.\n");
    assert_eq!(sandbox.read("a.yaml"), YAML.replace("tired", "well"));
}

#[test]
fn a_backyard_archive_reads_as_sillytavern_imports_it() {
    let scenario = |greeting: &str| {
        let examples = json!([{"text": "#{character}: Aye."}, {"text": "So."}]);
        json!({"narrative": "{User} waits.", "firstMessages": [{"text": greeting}], "exampleMessages": examples})
    };
    let lore = json!([{"key": "a, four", "value": "{character} has posts."}]);
    let files = [
        (
            "manifest.json",
            json!({"characters": ["c/c.json"], "scenarios": ["1.json", "2.json"]}),
        ),
        (
            "c/c.json",
            json!({"name": "By", "persona": "{character}, {{user}}, {char}", "loreItems": lore}),
        ),
        ("1.json", scenario("One.")),
        ("2.json", scenario("Two.")),
    ];
    let sandbox = Sandbox::with(&[]);
    sandbox.write(
        "b.byaf",
        archive(&files.map(|(name, value)| (name, value.to_string()))),
    );

    sandbox.expect(&[
        (
            "card show b.byaf description",
            0,
            "{{char}}, {{user}}, {char}\n",
            "",
        ),
        ("card show b.byaf scenario", 0, "{{user}} waits.\n", ""),
        (
            "card show b.byaf mes_example",
            0,
            "<START>\n{{char}}: Aye.\n<START>\nSo.\n",
            "",
        ),
        ("card show b.byaf greeting_1", 0, "Two.\n", ""),
        (
            "render role-play --card b.byaf --input four",
            0,
            "By has posts.",
            "",
        ),
        ("card set b.byaf scenario", 1, "", "only read"),
    ]);
}

#[test]
fn what_yields_nothing_or_is_passed_over_gets_a_notice() {
    let sandbox = Sandbox::with(&[
        ("bare.json", r#"{"name": "Ann", "biography": "Ann rows."}"#),
        (
            "v3.json",
            r#"{"spec": "chara_card_v3", "data": {"name": "Ann", "nickname": "An", "description": "x"}}"#,
        ),
        ("more.yaml", "name: Ann\ncontext: x\nexample_dialogue: y\n"),
        ("bad.yaml", "name: Ann\ncontext: [x\n"),
        ("none.json", r#"{"entries": {}}"#),
        (
            "other.json",
            r#"{"entries": [{"words": ["a"], "body": "x"}]}"#,
        ),
        (
            "at.json",
            r#"{"entries": [{"keys": ["a"], "content": "@@depth 2\nx"}]}"#,
        ),
        ("broken.jsonl", &CHAT.replace("\"Tam\",", "\"Tam\"")),
    ]);
    let in_picture = format!("naidata\0{}", BASE64_STANDARD.encode(NOVELAI));
    sandbox.write("nai.png", picture(b"tEXt", in_picture.as_bytes()));

    sandbox.expect(&[
        (
            "render role-play --card bare.json",
            0,
            "",
            "has a name and no text",
        ),
        (
            "render role-play --card v3.json",
            0,
            "",
            "ignored, as in SillyTavern: nickname",
        ),
        ("card show more.yaml", 0, "x", "example_dialogue"),
        ("card show bad.yaml", 2, "", "not valid YAML"),
        (
            "render role-play --lorebook none.json",
            0,
            "",
            "has no entries",
        ),
        (
            "render role-play --lorebook other.json",
            0,
            "",
            "no entry with any text",
        ),
        ("check role-play --lorebook at.json", 0, "@@depth", ""),
        (
            "render role-play --lorebook nai.png --input four",
            0,
            "Four posts.",
            "",
        ),
        (
            "render role-play --chat broken.jsonl",
            0,
            "Three.",
            "line 3 is broken",
        ),
    ]);
}

#[test]
fn a_new_group_is_one_that_every_command_takes() {
    let sandbox = tavern();
    let path = sandbox.succeed("group new Band Cy 'Bo Bell' --tavern st --mode join");
    let group = sandbox.read_json(path.trim());
    assert_eq!(
        path,
        format!("st/groups/{}.json\n", group["id"].as_str().unwrap())
    );
    assert_eq!(group["members"], json!(["Cy.json", "bo.json"]));
    assert_eq!(group["chats"], json!([group["chat_id"]]));

    assert_eq!(
        sandbox
            .feed("card set Cy talkativeness --tavern st", "100%")
            .status,
        0
    );
    assert_eq!(
        sandbox
            .feed("card set Cy talkativeness --tavern st", "2")
            .status,
        1
    );
    assert_eq!(
        sandbox
            .feed("card set Odile talkativeness --tavern st", "0.25")
            .status,
        0
    );
    sandbox.expect(&[
        ("card show Odile talkativeness --tavern st", 0, "0.25\n", ""),
        (
            "chat speakers --group Band --tavern st --input Hi",
            0,
            "talkativeness of 100%",
            "",
        ),
        (
            "render role-play --group Band --tavern st",
            0,
            "Cy sings.\nBo rows.",
            "",
        ),
        ("group new Band Cy --tavern st", 1, "", "already"),
        (
            "group new Twins Cy Cy --tavern st",
            1,
            "",
            "a member already",
        ),
        ("group new Ghosts Nobody --tavern st", 2, "", "no such file"),
        ("group new Pair v1.json v2.png", 0, "Pair.json\n", ""),
        (
            "group show Pair.json",
            0,
            "Pair\n 1  v1.json\n 2  v2.png\n",
            "",
        ),
    ]);
}

#[test]
fn a_scenario_override_leaves_the_rest_of_the_header() {
    let sandbox = tavern();
    let chat = CHAT.replace(
        "\"zz\": 1.50",
        "\"note_prompt\": \"Rain.\", \"note_depth\": 2",
    );
    sandbox.write("st/group chats/talk.jsonl", &chat);

    sandbox.succeed("group set Crew --scenario Night --tavern st");
    let expected = chat.replace(": 2}", ": 2, \"scenario\": \"Night\"}");
    assert_eq!(sandbox.read("st/group chats/talk.jsonl"), expected);
}

#[test]
fn a_new_sillytavern_preset_is_where_sillytavern_looks_and_sends_the_scene() {
    tavern().expect(&[
        (
            "library new Mine --sillytavern --tavern st",
            0,
            "st/OpenAI Settings/Mine.json\n",
            "",
        ),
        (
            "render Mine --tavern st --card Cy --input Hi",
            0,
            "Cy sings.",
            "",
        ),
        ("library new Mine.json --tavern st", 1, "", "already"),
        ("library new Other.json", 0, "presets/Other.json\n", ""),
    ]);
}
