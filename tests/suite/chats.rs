//! `chat`: converting, listing, branching and renaming chats.

use std::fs;

use serde_json::{Value, json};

use super::fixtures::fixture;
use super::sandbox::Sandbox;
use super::tavern::{CHAT, GROUP, tavern};

fn json_lines(sandbox: &Sandbox, name: &str) -> Vec<Value> {
    sandbox
        .read(name)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn each_programs_chat_converts_as_sillytavern_imports_it() {
    let sandbox = tavern();
    let names = [
        "tavernai-v1.jsonl",
        "cai-tools-tavern.jsonl",
        "chub.jsonl",
        "cai-tools.json",
        "oobabooga.json",
        "agnai.json",
        "koboldai-lite.json",
        "risuai.json",
    ];

    for name in names {
        let stem = name.split('.').next().unwrap();
        // The name of the file plays no part.
        sandbox.write("in", fixture(&format!("chats/{name}")));
        sandbox.expect(&[(
            &format!("chat convert in out/{stem}.jsonl --card v3.json --user Tamsin"),
            0,
            "",
            "wrote",
        )]);

        let lines = json_lines(&sandbox, &format!("out/{stem}.jsonl"));
        let brief = |line: &Value| json!({ "name": line["name"], "is_user": line["is_user"], "mes": line["mes"] });
        let expected: Value =
            serde_json::from_slice(&fixture(&format!("chats/{stem}.expected.json"))).unwrap();

        assert_eq!(
            lines[1..].iter().map(brief).collect::<Value>(),
            expected,
            "{name}"
        );
        assert!(lines[0]["chat_metadata"].is_object());
        assert!(lines[1..].iter().all(|line| !line["send_date"].is_null()));

        let render = |chat: &str| {
            sandbox
                .run(&format!(
                    "render p.toml --card v3.json --user Tamsin --chat {chat}"
                ))
                .out
        };

        assert_eq!(render("in"), render(&format!("out/{stem}.jsonl")), "{name}");
    }

    assert_eq!(
        json_lines(&sandbox, "out/chub.jsonl")[3]["swipes"][0],
        "\"Not yet.\""
    );
}

#[test]
fn a_conversion_says_what_it_leaves_out_and_writes_over_nothing() {
    let sandbox = tavern();
    let attached = r#"{"name":"A","mes":"See.","send_date":1,"extra":{"media":[{"url":"a.png"}],"media_index":0,"zz":1.0}}"#;
    sandbox.write(
        "a.jsonl",
        format!("{{\"chat_metadata\":{{\"note_prompt\":\"N\"}}}}\n{attached}"),
    );
    sandbox.write(
        "two.json",
        r#"{"histories": {"histories": [{"msgs": [{"text": "A"}]}, {"msgs": [{"text": "B"}]}]}}"#,
    );

    sandbox.expect(&[
        (
            "chat convert a.jsonl b.jsonl",
            0,
            "",
            "a.jsonl: attachments are left out",
        ),
        (
            "chat convert a.jsonl b.jsonl",
            2,
            "",
            "b.jsonl: it already exists",
        ),
        (
            "chat convert a.jsonl b.json",
            2,
            "",
            "end the name in .jsonl",
        ),
        (
            "chat convert not-a-chat.json c.jsonl",
            2,
            "",
            "not-a-chat.json: this is not a chat",
        ),
        (
            "chat convert koboldai-lite.json c.jsonl",
            0,
            "",
            "not KoboldAI Lite's memory",
        ),
        ("chat convert two.json d.txt", 0, "", "d 2.txt: 1 message"),
        (
            "chat convert oobabooga-internal.json e.TXT --user Tam --card v1.png",
            0,
            "",
            "",
        ),
    ]);

    let kept = r#"{"name":"A","mes":"See.","send_date":1,"extra":{"zz":1.0}}"#;
    assert_eq!(
        sandbox.read("b.jsonl"),
        format!("{{\"chat_metadata\":{{\"note_prompt\":\"N\"}}}}\n{kept}")
    );
    assert_eq!(sandbox.read("d 2.txt"), "Assistant: B\n\n");
    assert!(
        sandbox.read("e.TXT").starts_with(
            "Odile: *Odile looks up.* \"The tide is out.\"\n\nTam: Can I cross now?\n\n"
        )
    );
}

#[test]
fn a_chat_cut_off_at_any_byte_of_its_last_line_is_reported_and_used() {
    let sandbox = tavern();
    let last = r#"{"mes":"潮\n\u00e9","is_user":true}"#.as_bytes();
    for length in 1..last.len() {
        sandbox.write("cut/a.jsonl", [CHAT.as_bytes(), &last[..length]].concat());
        sandbox.expect(&[(
            "chat list cut",
            0,
            "     3  ",
            "a.jsonl: its last line, line 5, is cut off",
        )]);
    }

    let cut = [CHAT.as_bytes(), &last[..9]].concat();
    sandbox.write("cut/a.jsonl", &cut);
    sandbox.write("broken.jsonl", CHAT.replace("\"One.\",", "\"One."));
    sandbox.expect(&[
        ("render p.toml --chat cut/a.jsonl", 0, "Three.", "cut off"),
        (
            "chat checkpoint cut/a.jsonl",
            0,
            "a - Checkpoint #1.jsonl",
            "cut off",
        ),
        ("render p.toml --chat broken.jsonl", 0, "Two.", "line 2"),
    ]);
    assert!(
        fs::read(sandbox.path("cut/a.jsonl"))
            .unwrap()
            .ends_with(&cut[cut.len() - 11..])
    );
}

#[test]
fn forks_and_renames_change_links_and_nothing_else() {
    let sandbox = tavern();
    let chat = |name: &str| sandbox.read(&format!("st/chats/Odile/{name}.jsonl"));
    sandbox.expect(&[
        (
            "chat branch talk --at 1 --tavern st --card Odile",
            0,
            "talk - Branch #1.jsonl",
            "",
        ),
        (
            "chat checkpoint st/chats/Odile/talk.jsonl mark --at 1",
            0,
            "mark.jsonl",
            "",
        ),
        (
            "chat branch 'talk - Branch #1' --tavern st",
            0,
            "Odile/talk - Branch #2.jsonl",
            "",
        ),
        (
            "chat branch talk --tavern st",
            2,
            "",
            "several chats have that name",
        ),
        ("chat branch mark talk --tavern st", 1, "", "already exists"),
        ("chat branch mark --at 2 --tavern st", 1, "", "from 0 to 1"),
        ("chat branch agnai.json", 1, "", "chat convert"),
        ("chat rename mark ../up --tavern st", 1, "", "a name cannot"),
        ("chat rename mark talk --tavern st", 1, "", "already exists"),
        (
            "chat list --tavern st --card Odile",
            0,
            "mark.jsonl  from \"talk\"",
            "",
        ),
    ]);

    let linked = |branch: &str, mark: &str| {
        CHAT.replace(
            "1e3}",
            &format!("1e3, \"branches\": [\"{branch}\"], \"bookmark_link\": \"{mark}\"}}"),
        )
    };

    assert_eq!(chat("talk"), linked("talk - Branch #1", "mark"));

    let header = &json_lines(&sandbox, "st/chats/Odile/mark.jsonl")[0]["chat_metadata"];
    assert!(
        header["main_chat"] == "talk"
            && header["integrity"] != "1"
            && chat("mark").contains("1.50"),
        "{header}"
    );
    assert_eq!(chat("mark").lines().count(), 3);

    sandbox.expect(&[
        ("chat pin mark p.toml --tavern st", 0, "", ""),
        (
            "chat rename mark Mark2 --tavern st",
            0,
            "Mark2.jsonl",
            "talk.jsonl",
        ),
        (
            "chat rename 'talk - Branch #1' side --tavern st",
            0,
            "",
            "Branch #2.jsonl",
        ),
        (
            "chat rename st/chats/Odile/talk.jsonl main.jsonl",
            0,
            "Odile/main.jsonl",
            "",
        ),
        (
            "render --tavern st --card Odile --chat Mark2",
            0,
            "Two.",
            "pinned to this chat",
        ),
    ]);
    assert_eq!(chat("main"), linked("side", "Mark2"));

    let listed = sandbox.json("chat list st/chats/Odile --json");
    let parents: Vec<_> = listed["chats"]
        .as_array()
        .unwrap()
        .iter()
        .map(|chat| chat["parent"].as_str())
        .collect();

    assert_eq!(parents, [Some("main"), None, Some("main"), Some("side")]);
}

#[test]
fn a_chat_that_goes_by_name_brings_its_card_or_group() {
    let sandbox = tavern();
    sandbox.write("st/chats/Odile/solo.jsonl", CHAT);
    sandbox.expect(&[
        (
            "render p.toml --tavern st --chat solo",
            0,
            "Read from the ccv3 chunk",
            "",
        ),
        (
            "render p.toml --tavern st --chat nothing",
            2,
            "",
            "add --card or --group",
        ),
        ("chat rename talk all --tavern st --group Crew", 0, "", ""),
        ("chat speakers --tavern st --chat all", 0, " 2  Bo Bell", ""),
    ]);
}

#[test]
fn a_cards_file_follows_its_open_chat() {
    let sandbox = tavern();
    sandbox.write(
        "st/characters/Odile.png",
        r#"{"name": "Odile", "chat": "talk"}"#,
    );

    sandbox.expect(&[(
        "chat rename st/chats/Odile/talk.jsonl main",
        0,
        "",
        "Odile.png",
    )]);
    assert_eq!(
        sandbox.read("st/characters/Odile.png"),
        r#"{"name": "Odile", "chat": "main"}"#
    );
}

#[test]
fn a_groups_file_follows_its_chats() {
    let sandbox = tavern();
    sandbox.expect(&[
        ("chat branch 'st/group chats/talk.jsonl' side", 0, "", ""),
        (
            "chat rename talk main --tavern st --group Crew",
            0,
            "",
            "7.json",
        ),
    ]);
    assert_eq!(
        sandbox.read("st/groups/7.json"),
        GROUP
            .replace("[\"talk\"]", "[\"main\", \"side\"]")
            .replace("talk", "main")
    );
    assert_eq!(sandbox.read("st/chats/Odile/talk.jsonl"), CHAT);
}
