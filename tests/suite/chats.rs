//! Chats, cards and groups on the command line.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::sandbox::Sandbox;
use super::terminal::Terminal;

const CHAT: &str = "\
{\"user_name\": \"unused\", \"chat_metadata\": {\"integrity\": \"1\", \"zz\": 1.50}}\r
{\"name\": \"Odile\", \"mes\": \"One.\", \"swipes\": [\"One.\", \"Uno.\"], \"swipe_id\": 0}\r
{\"name\": \"Tam\", \"is_user\": true, \"mes\": \"Tw\\u006f.\", \"extra\": {\"zz\": 1e3}}\r
{\"name\": \"Odile\", \"mes\": \"Three.\"}\r
";
const GROUP: &str = r#"{ "id": "7", "name": "Crew", "zz": 1.0, "members": ["Odile.png", "bo.json"], "activation_strategy": 1, "chat_id": "talk", "chats": ["talk"] }"#;
const PRESET: &str = "format = 1\n[[item]]\nid = 'cards'\nkind = 'card-prompts'\n[[item]]\nid = 'chat'\nkind = 'chat'\n";

fn fixture(name: &str) -> Vec<u8> {
    fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures")
            .join(name),
    )
    .unwrap()
}

/// A SillyTavern user folder `st`, beside the fixtures.
pub fn tavern() -> Sandbox {
    let personas = r#"{"username": "Tam", "power_user": {"personas": {"a.png": "Ash"}}}"#;
    let sandbox = Sandbox::with(&[
        ("p.toml", PRESET),
        ("st/settings.json", personas),
        ("st/chats/Odile/talk.jsonl", CHAT),
        ("st/group chats/talk.jsonl", CHAT),
        ("st/groups/7.json", GROUP),
        (
            "st/characters/bo.json",
            r#"{"name": "Bo Bell", "description": "Bo rows.", "talkativeness": 0}"#,
        ),
        (
            "st/characters/Cy.json",
            r#"{"name": "Cy", "description": "Cy sings."}"#,
        ),
    ]);
    sandbox.write(
        "st/characters/Odile.png",
        fixture("cards/v3-both-chunks.png"),
    );
    for folder in ["chats", "cards"] {
        for entry in Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures")
            .join(folder)
            .read_dir()
            .unwrap()
        {
            let entry = entry.unwrap();
            sandbox.write(
                entry.file_name().to_str().unwrap(),
                fs::read(entry.path()).unwrap(),
            );
        }
    }
    sandbox
}

impl Sandbox {
    /// Each case is a command, its exit status, and a part of its output and of its errors.
    pub fn expect(&self, cases: &[(&str, i32, &str, &str)]) {
        for (line, status, out, err) in cases {
            let outcome = self.run(line);
            let is_right =
                outcome.status == *status && outcome.out.contains(out) && outcome.err.contains(err);
            assert!(
                is_right,
                "{line}\nstatus {}\n{}\n{}",
                outcome.status, outcome.out, outcome.err
            );
        }
    }

    fn lines(&self, name: &str) -> Vec<Value> {
        self.read(name)
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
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
    ];
    for name in names
        .into_iter()
        .chain(["agnai.json", "koboldai-lite.json", "risuai.json"])
    {
        let stem = name.split('.').next().unwrap();
        // The name of the file plays no part.
        sandbox.write("in", fixture(&format!("chats/{name}")));
        sandbox.expect(&[(
            &format!("chat convert in out/{stem}.jsonl --card v3.json --user Tamsin"),
            0,
            "",
            "wrote",
        )]);
        let lines = sandbox.lines(&format!("out/{stem}.jsonl"));
        let brief = |line: &Value| json!({ "name": line["name"], "is_user": line["is_user"], "mes": line["mes"] });
        let expected: Value =
            serde_json::from_slice(&fixture(&format!("chats/{stem}.expected.json"))).unwrap();
        assert_eq!(
            lines[1..].iter().map(brief).collect::<Value>(),
            expected,
            "{name}"
        );
        assert!(
            lines[0]["chat_metadata"].is_object()
                && lines
                    .iter()
                    .skip(1)
                    .all(|line| !line["send_date"].is_null())
        );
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
        sandbox.lines("out/chub.jsonl")[3]["swipes"][0],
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
        (
            "render p.toml --chat broken.jsonl",
            2,
            "",
            "broken.jsonl:2:",
        ),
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
    let header = &sandbox.lines("st/chats/Odile/mark.jsonl")[0]["chat_metadata"];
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

#[test]
fn each_card_is_read_from_the_right_place_and_an_edit_changes_only_its_field() {
    let sandbox = tavern();
    let cases = [
        ("v1.json", "the V1 fields"),
        ("v1.png", "the V1 fields"),
        ("v2.png", "the V2 data"),
        ("v3.json", "the V3 data"),
        ("v3-both-chunks.png", "the ccv3 chunk"),
        ("v3-ccv3-only.png", "the ccv3 chunk"),
        ("v3.charx", "card.json"),
    ];
    for (name, place) in cases {
        let (show, is_v1) = (
            || sandbox.run(&format!("card show {name}")).out,
            name.starts_with("v1"),
        );
        let before = show();
        assert!(
            before.contains(&format!("Read from {place}"))
                && before.contains("[greeting_1]") != is_v1,
            "{before}"
        );
        let request = sandbox
            .run(&format!("render role-play --card {name} --input causeway"))
            .out;
        assert_eq!(request.contains("Nine oak posts"), !is_v1, "{name}");

        assert_eq!(
            sandbox
                .feed(&format!("card set {name} personality"), "wry 潮\n")
                .status,
            0
        );
        assert_eq!(show(), before.replace("dry, exact", "wry 潮"));
        sandbox.feed(&format!("card set {name} personality"), "dry, exact\n");
        let (now, first) = (
            fs::read(sandbox.path(name)).unwrap(),
            fixture(&format!("cards/{name}")),
        );
        if name.ends_with(".charx") {
            assert_eq!(unpacked(now), unpacked(first));
        } else {
            assert!(now == first, "{name} is not as it was");
        }
    }
    assert_eq!(sandbox.feed("card set v1.png system_prompt", "x").status, 1);
    sandbox.feed(
        "card set v3.json description",
        "{{char}} keeps the tide tables.\nNew.",
    );
    assert!(sandbox.read("v3.json").contains(r"tide tables.\r\nNew."));
}

fn unpacked(archive: Vec<u8>) -> Vec<Vec<u8>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(archive)).unwrap();
    let file = |index| {
        let mut bytes = archive
            .name_for_index(index)
            .map(|name| format!("{name:?}"))
            .unwrap()
            .into_bytes();
        std::io::copy(&mut archive.by_index(index).unwrap(), &mut bytes).unwrap();
        bytes
    };
    (0..2).map(file).collect()
}

#[test]
fn what_is_no_card_is_named_with_the_cause() {
    let sandbox = tavern();
    let archive = |name: &str, megabytes: usize| {
        let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
        writer
            .start_file(
                name,
                zip::write::SimpleFileOptions::default().compression_level(Some(1)),
            )
            .unwrap();
        (0..megabytes).for_each(|_| writer.write_all(&vec![b' '; 1 << 20]).unwrap());
        writer.finish().unwrap().into_inner()
    };
    sandbox.write("huge.charx", archive("card.json", 257));
    sandbox.write("other.charx", archive("notes.txt", 1));
    sandbox.write("half.charx", &fixture("cards/v3.charx")[..500]);
    sandbox.write(
        "book.json",
        r#"{"spec": "lorebook_v3", "data": {"name": "Sea", "entries": []}}"#,
    );
    assert_eq!(
        sandbox
            .feed("card set st/groups/7.json description", "x")
            .status,
        2
    );
    assert_eq!(sandbox.read("st/groups/7.json"), GROUP);
    sandbox.expect(&[
        (
            "render p.toml --card st/groups/7.json",
            2,
            "",
            "7.json: this is a group",
        ),
        (
            "render p.toml --card book.json",
            2,
            "",
            "book.json: this is a lorebook",
        ),
        (
            "card show no-card.png",
            2,
            "",
            "no-card.png: this picture holds no character card",
        ),
        (
            "card show huge.charx",
            2,
            "",
            "huge.charx: this archive unpacks to more than 256 MB",
        ),
        ("card show other.charx", 2, "", "holds no card.json"),
        (
            "card show half.charx",
            2,
            "",
            "half.charx: this archive is damaged",
        ),
        (
            "card show Nobody --tavern st",
            2,
            "",
            "Nobody: there is no such file, and nothing of that name in st/characters",
        ),
        (
            "card show 'Bo Bell' description --tavern st",
            0,
            "Bo rows.",
            "",
        ),
    ]);
}

#[test]
fn a_group_is_edited_in_place_and_chooses_who_speaks() {
    let sandbox = tavern();
    let scene = "--tavern st --group Crew --chat talk";
    sandbox.expect(&[
        (
            &format!("chat speakers {scene}"),
            0,
            " 1  Odile: next in the list\n 2  Bo Bell",
            "",
        ),
        (
            &format!("chat speakers {scene} --card Cy"),
            0,
            "",
            "Cy.json: it is no member of st/groups/7.json",
        ),
        ("chat list --group st/groups/7.json", 2, "", "add --tavern"),
        ("group add Crew Cy --tavern st", 0, "", ""),
        ("group add Crew Cy --tavern st", 1, "", "a member already"),
        (
            "group add Crew v3.json --tavern st",
            2,
            "",
            "must be in st/characters",
        ),
        ("group move Crew 'Bo Bell' 1 --tavern st", 0, "", ""),
        (
            &format!("render p.toml {scene}"),
            0,
            "Bo rows.",
            "Bo Bell replies: next in the list",
        ),
        ("group mute st/groups/7.json bo", 0, "", ""),
        ("group remove Crew Odile --tavern st", 0, "", ""),
        (
            &format!("chat speakers {scene}"),
            0,
            " 1  Cy: next in the list\n -  Bo Bell: muted",
            "",
        ),
        (
            &format!("chat speakers {scene} --speaker bo"),
            0,
            " 1  Bo Bell: forced",
            "",
        ),
        (
            "group set Crew --strategy manual --mode join --prefix '[' --scenario Fog. --tavern st",
            0,
            "",
            "",
        ),
        (
            &format!("render p.toml {scene} --input Hi"),
            0,
            "Fog.",
            "nobody would reply",
        ),
    ]);
    let added = r#", "disabled_members": ["bo.json"], "generation_mode": 1, "generation_mode_join_prefix": "[", "#;
    let expected = GROUP
        .replace(r#""Odile.png", "bo.json""#, r#""bo.json", "Cy.json""#)
        .replace("y\": 1", "y\": 2");
    assert_eq!(
        sandbox.read("st/groups/7.json"),
        expected.replace(" }", &format!("{} }}", added.trim_end_matches(", ")))
    );
    assert_eq!(
        sandbox.read("st/group chats/talk.jsonl"),
        CHAT.replace("1.50", "1.50, \"scenario\": \"Fog.\"")
    );
    fs::remove_file(sandbox.path("st/characters/bo.json")).unwrap();
    sandbox.expect(&[(
        &format!("render p.toml {scene}"),
        0,
        "Cy sings.",
        "7.json: the card of its member bo.json is missing",
    )]);
}

#[test]
fn the_config_names_the_tavern_and_several_users_are_not_guessed_between() {
    let sandbox = tavern();
    sandbox.write("config/promptree/config.toml", "tavern = '~/st'");
    sandbox.write("install/data/default-user/settings.json", "{}");
    sandbox.write("install/data/_storage/settings.json", "{}");
    sandbox.expect(&[
        (
            "render role-play --card Odile --persona Ash",
            0,
            "Ash wants to cross",
            "",
        ),
        (
            "render role-play --card Odile --persona Elm",
            2,
            "",
            "[\"Ash\"]",
        ),
        (
            "render role-play --card Odile --no-tavern",
            2,
            "",
            "Odile: cannot read it",
        ),
        ("render p.toml --tavern install", 0, "", ""),
    ]);
    sandbox.write("install/data/ann/settings.json", "{}");
    sandbox.expect(&[(
        "render p.toml --tavern install",
        2,
        "",
        "install/data/ann, install/data/default-user",
    )]);
}

#[test]
fn the_app_asks_which_user_takes_the_cards_namesake_and_follows_the_chat() {
    let sandbox = tavern();
    sandbox.write("install/data/default-user/settings.json", "{}");
    sandbox.write(
        "st/OpenAI Settings/Odile.json",
        fixture("presets/plain.json"),
    );
    fs::rename(sandbox.path("st"), sandbox.path("install/data/ann")).unwrap();
    let mut terminal = Terminal::start(
        &sandbox,
        (120, 30),
        &["--tavern", "install", "--card", "Odile", "--chat", "talk"],
    );
    terminal
        .wait_for("Which SillyTavern user?")
        .press("def\r")
        .wait_for("nothing of that name");
    terminal
        .press("ann\r")
        .wait_for("since it is named like the card")
        .press("C")
        .wait_for("┃Three.");
    let mut chat = fs::File::options()
        .append(true)
        .open(sandbox.path("install/data/ann/chats/Odile/talk.jsonl"))
        .unwrap();
    chat.write_all(br#"{"name": "Tam", "is_user": true, "mes": "Four."}"#)
        .unwrap();
    terminal
        .wait_for("┃Four.")
        .wait_for("user · message 3")
        .press("q")
        .child
        .wait()
        .unwrap();

    let mut terminal = Terminal::start(&sandbox, (120, 30), &[]);
    terminal
        .wait_for("starter")
        .press("`")
        .wait_for("Odile.json")
        .wait_for("Odile, 4 messages");
}
