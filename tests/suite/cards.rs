//! `card` and `group`, and the cards that are read for a scene.

use std::fs;
use std::io::{Cursor, Write};

use super::fixtures::fixture;
use super::tavern::{CHAT, GROUP, tavern};

/// Each file's name, followed by its bytes.
fn unpacked(archive: Vec<u8>) -> Vec<Vec<u8>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(archive)).unwrap();
    let mut files = Vec::new();
    for index in 0..2 {
        let name = archive.name_for_index(index).unwrap();
        let mut bytes = format!("{name:?}").into_bytes();
        std::io::copy(&mut archive.by_index(index).unwrap(), &mut bytes).unwrap();
        files.push(bytes);
    }
    files
}

/// An archive with one file of spaces.
fn archive(name: &str, megabytes: usize) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_level(Some(1));
    writer.start_file(name, options).unwrap();

    let megabyte = vec![b' '; 1 << 20];
    for _ in 0..megabytes {
        writer.write_all(&megabyte).unwrap();
    }
    writer.finish().unwrap().into_inner()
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
        let show = || sandbox.run(&format!("card show {name}")).out;
        let is_v1 = name.starts_with("v1");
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
        let now = fs::read(sandbox.path(name)).unwrap();
        let first = fixture(&format!("cards/{name}"));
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

#[test]
fn what_is_no_card_is_named_with_the_cause() {
    let sandbox = tavern();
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
