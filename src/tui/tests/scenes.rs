//! Pickers, the library, the chat view, cards and groups.

use super::*;
use crate::store::{OwnDrafts, write_new};

const PRESET: &str = r#"format = 1
syntax = "sillytavern"
[[item]]
id = "storm"
text = "It closes."
when = [{ keyword = "storm" }]
[[item]]
id = "shout"
kind = "replace"
when = [{ keyword = "Two" }]
text = "TWO"
targets = ["display"]
[[item]]
id = "who"
kind = "charDescription"
[[item]]
id = "chat"
kind = "chat"
"#;
const CHAT: &str = r#"{"chat_metadata":{}}
{"name":"Ann","mes":"One.","swipes":["One.","A storm."],"swipe_id":0}
{"name":"Tam","is_user":true,"mes":"Two."}
{"name":"Ann","is_system":true,"mes":"Aside."}
{"name":"Ann","mes":"Three."}
"#;
const ANN: &str = r#"{"spec": "chara_card_v2", "data": {"name": "Ann", "description": "Ann rows.", "first_mes": "Hi.", "alternate_greetings": ["Yo, {{user}}."], "zz": 1.0}}"#;
const GROUP: &str = r#"{"id": "7", "name": "Crew", "members": ["Ann.json", "Bo.json"], "activation_strategy": 1, "chats": ["round"]}"#;
const TALK: &str = "st/chats/Ann/talk.jsonl";

/// The app on Ann's chat, in a SillyTavern folder.
fn in_tavern() -> Driver {
    let mut driver = Driver::open("plain.json");
    let files = [
        ("config/presets/Own.toml", PRESET),
        (
            "st/settings.json",
            r#"{"username": "Tam", "power_user": {"personas": {"a.png": "Ash"}}}"#,
        ),
        ("st/characters/Ann.json", ANN),
        (
            "st/characters/Bo.json",
            r#"{"name": "Bo", "description": "Bo sings."}"#,
        ),
        (
            "st/characters/Cy.json",
            r#"{"name": "Cy", "description": "Cy hums."}"#,
        ),
        ("st/characters/Empty.png", ""),
        (
            "st/worlds/Sea.json",
            r#"{"entries": {"0": {"position": 0, "key": ["kelp"], "comment": "Weed", "content": "Kelp is green."}}}"#,
        ),
        ("st/groups/7.json", GROUP),
        ("st/group chats/round.jsonl", CHAT),
        (TALK, CHAT),
    ];
    for (name, text) in files {
        write_new(&driver.home.path().join(name), text.as_bytes()).unwrap();
    }

    driver.app.sources.selection.files.tavern = Some(driver.home.path().join("st"));
    driver.keys("POwn⏎Ocard⏎Ann⏎");
    driver
}

impl Driver {
    fn file(&self, name: &str) -> String {
        fs::read_to_string(self.home.path().join(name)).unwrap_or_default()
    }

    /// The texts of the request's messages.
    fn request(&self) -> String {
        let body = self.app.shown.as_ref().unwrap().report.body();
        let texts = body["messages"]
            .as_array()
            .unwrap()
            .iter()
            .map(|message| message["content"].as_str().unwrap());
        texts.collect::<Vec<_>>().join("|")
    }
}

#[test]
fn trials_and_pickers_change_the_request_and_no_file() {
    let cases = [
        ("", "Ann rows.|One.|Two.|Three."),
        (
            "Cia storm⏎",
            "It closes.|Ann rows.|One.|Two.|Three.|a storm",
        ),
        ("Cgl", "It closes.|Ann rows.|A storm.|Two.|Three."),
        ("Cgll", "Ann rows.|One.|Two.|Three."),
        ("Cgjr", "Ann rows.|One.|Two."),
        ("Cgjrr", "Ann rows.|One.|Two.|Three."),
        ("Cgriask⏎aanswer⏎iagain⏎", "Ann rows.|One.|ask|answer|again"),
        ("Ck k ", "Ann rows.|One.|Aside.|Three."),
        ("Caone⏎atwo⏎kd", "Ann rows.|One.|Two.|Three.|two"),
        ("Cglrix⏎x", "Ann rows.|One.|Two.|Three."),
        ("Ochat⏎new⏎Cl", "Ann rows.|Yo, Tam."),
        ("Ochat⏎new⏎Claso⏎", "Ann rows.|Yo, Tam.|so"),
        ("Opersona⏎Ash⏎Ochat⏎new⏎Ch", "Ann rows.|Yo, Ash."),
        ("Ocard⏎Bo⏎", "Bo sings."),
        ("Ocard⏎Bo⏎`", "Ann rows.|One.|Two.|Three."),
        ("Ocard⏎Empty⏎", "Ann rows.|One.|Two.|Three."),
        ("Ogroup⏎⏎N", "Bo sings.|One.|Two.|Three.|(Ann's reply)"),
        (
            "Ogroup⏎⏎NN",
            "Ann rows.|One.|Two.|Three.|(Ann's reply)|(Bo's reply)",
        ),
        ("Ogroup⏎⏎S↓⏎force⏎", "Bo sings.|One.|Two.|Three."),
        ("Sadd⏎Cy⏎\x15↑↑↑ ", "Cy hums.|One.|Two.|Three."),
    ];
    for (keys, request) in cases {
        let mut driver = in_tavern();
        let screen = driver.keys(keys);
        assert_eq!(driver.request(), request, "{keys}\n{screen}");
        assert_eq!(
            [TALK, "st/groups/7.json", "st/characters/Ann.json"].map(|name| driver.file(name)),
            [CHAT, GROUP, ANN]
        );
    }
}

#[test]
fn the_screen_says_what_became_of_the_scene() {
    let cases = [
        ("C", "TWO."),
        ("C", "hidden    ~2"),
        ("C", "sent    ~6"),
        ("C", "Ann · 1/2"),
        ("cwindow⏎21⏎⎋C", "cut    ~2"),
        ("Cgr", "rewound"),
        ("Cistorm⏎", "rules 1 of 1  storm"),
        ("Olore⏎ ⎋Cikelp⏎", "lore  1 of 1  Weed"),
        ("Ocard⏎Empty⏎", "Empty.png"),
        ("jj", "Ann's description"),
        ("Ogroup⏎⏎S", "2. next in the list"),
        ("Ocard⏎Bo⏎H", "Ann: talk"),
    ];
    for (keys, shown) in cases {
        let screen = in_tavern().keys(keys);
        assert!(
            screen.contains(shown),
            "{keys} should show {shown}:\n{screen}"
        );
    }
}

#[test]
fn the_view_follows_a_growing_chat_and_reads_through_a_tall_message() {
    let mut driver = in_tavern();
    let path = driver.app.sources.scene.places.chat.clone().unwrap();
    let lines = (0..100).map(|line| format!("<{line}>\\n"));
    driver.keys("C");
    fs::write(
        &path,
        format!(
            "{CHAT}{{\"mes\":\"{}\"}}\n{{\"mes\":\"Newest.\"}}\n{{\"mes\":\"Cut",
            lines.collect::<String>()
        ),
    )
    .unwrap();
    let screen = driver.send(Event::FilesChanged(vec![path]));
    assert!(
        screen.contains("2 new messages")
            && screen.contains("┃Newest.")
            && screen.contains("1 problem"),
        "{screen}"
    );
    driver.size = (60, 20);
    driver.keys("g");
    let mut seen = String::new();
    for _ in 0..40 {
        seen += &driver.keys("j");
    }
    assert!((0..100).all(|line| seen.contains(&format!("<{line}>"))) && seen.contains("┃Newest."));
}

#[test]
fn a_branch_is_opened_renamed_and_left_for_its_parent() {
    let mut driver = in_tavern();
    driver.keys("CgjBside⏎Rlane⏎");
    assert_eq!(driver.request(), "Ann rows.|One.|Two.");
    assert!(driver.keys("U").contains("┃1 Tam · branch"));
    assert_eq!(
        driver.file(TALK),
        CHAT.replace("\"Two.\"", r#""Two.","extra":{"branches":["lane"]}"#)
    );
    assert!(driver.keys("⏎⏎").contains("Chat: lane, from talk"));
}

#[test]
fn cards_and_groups_are_written_by_a_save_alone_and_undone_like_the_preset() {
    let mut driver = in_tavern();
    driver.keys("jj⏎⏎ Fast.⏎⎋");
    assert!(driver.request().starts_with("Ann rows. Fast.|"));
    assert_eq!(driver.file("st/characters/Ann.json"), ANN);
    assert!(driver.keys("D").contains("Ann.json: description"));

    assert!(driver.keys("⎋\x13").contains("Saved Ann.json."));
    assert_eq!(
        driver.file("st/characters/Ann.json"),
        ANN.replace("rows.", "rows. Fast.")
    );
    driver.keys("Ogroup⏎⏎S ↓⏎up⏎add⏎Cy⏎\x15strategy⏎\x15override⏎Fog.⏎⎋");
    assert_eq!(driver.file("st/groups/7.json"), GROUP);

    driver.keys("\x13");
    let changed = GROUP
        .replace(
            r#""Ann.json", "Bo.json""#,
            r#""Bo.json", "Ann.json", "Cy.json""#,
        )
        .replace(": 1", ": 2");
    assert_eq!(
        driver.file("st/groups/7.json"),
        changed.replace("]}", r#"], "disabled_members": ["Ann.json"]}"#)
    );
    assert_eq!(
        driver.file("st/group chats/round.jsonl"),
        CHAT.replace("{}", r#"{"scenario":"Fog."}"#)
    );

    driver.keys("uuuuuu\x13");
    let files = [
        "st/characters/Ann.json",
        "st/groups/7.json",
        "st/group chats/round.jsonl",
    ];
    assert_eq!(files.map(|name| driver.file(name)), [ANN, GROUP, CHAT]);
}

#[test]
fn unsaved_work_is_saved_dropped_or_kept_before_another_preset_opens() {
    for (answer, is_saved, is_offered) in
        [("s", true, false), ("d", false, false), ("k", false, true)]
    {
        let mut driver = in_tavern();
        assert!(driver.keys(" Pstarter⏎").contains("Save before opening"));
        assert!(driver.keys(answer).contains("starter (built in)"));
        assert_eq!(
            driver.file("config/presets/Own.toml") != PRESET,
            is_saved,
            "{answer}"
        );
        assert_eq!(
            driver.keys("POwn⏎").contains("Restore unsaved work?"),
            is_offered,
            "{answer}"
        );
    }
}

#[test]
fn a_draft_is_kept_with_the_preset_that_it_is_of() {
    let (mut driver, mut drafts) = (in_tavern(), OwnDrafts::default());
    for keys in [" ", "Pstarter⏎dj "] {
        driver.keys(keys);
        drafts.keep(driver.app.session.drafts(Vec::new())).unwrap();
    }
    drop(drafts);
    assert!(
        !driver.keys("POwn⏎d").contains("Restore") && driver.keys("Pstarter⏎").contains("Restore")
    );
}

#[test]
fn the_scene_chooses_the_preset_until_the_user_does() {
    let mut driver = in_tavern();
    driver.keys(":pin this⏎:duplicate this⏎Bo⏎Pstarter⏎");
    driver.app.sources.preset_is_named = false;
    assert!(
        driver
            .keys("Ocard⏎Bo⏎")
            .contains("\"Bo\", since it is named like the card")
    );
    assert!(
        driver
            .keys("`")
            .contains("\"Own\", since it is pinned to this chat")
    );
    assert!(driver.keys("Pstarter⏎`").contains("starter (built in)"));
}

#[test]
fn the_library_is_kept_from_the_app() {
    let mut driver = in_tavern();
    assert!(driver.keys(" :rename this⏎").contains("first save"));
    driver.keys("u⏎!⎋o\x13:rename this⏎Mine⏎:remove this⏎");
    assert_eq!(
        [
            driver.file("config/presets/Mine.toml"),
            driver.file("prompts/Mine/storm.md")
        ],
        ["", ""]
    );
    assert!(driver.keys(":undo a removal⏎⏎").contains("Mine.toml"));
    assert_eq!(
        [
            driver.file("config/presets/Mine.toml"),
            driver.file("prompts/Mine/storm.md")
        ],
        [PRESET, "It closes.!\n"]
    );

    let mut driver = Driver::open("connection-fields.json");
    let screen = driver.keys(&format!(
        ":export this⏎{}⏎",
        driver.home.path().join("out.json").display()
    ));
    assert!(screen.contains("proxy_password"), "{screen}");
    driver.keys("t");
    assert!(driver.file("out.json").contains("\"proxy_password\": \"\""));
}

proptest! {
    #![proptest_config(crate::seeded(16))]

    #[test]
    fn no_trial_at_any_size_touches_the_chat(
        size in (20_u16..140, 8_u16..30),
        scene in prop::sample::select(&["", "Ochat⏎new⏎", "Ogroup⏎⏎"][..]),
        keys in "([jjkkgGhlr dxNnt\x06\x02]|[ia]語⏎){1,25}",
    ) {
        let mut driver = in_tavern();
        driver.size = size;
        driver.keys(&format!("{scene}C{keys}"));
        prop_assert_eq!([driver.file(TALK), driver.file("st/group chats/round.jsonl")], [CHAT, CHAT]);
    }
}

#[test]
fn tool_calls_are_shown_as_calls_and_results() {
    let calls = r#"{"name":"System","is_system":true,"mes":"<details>","extra":{"tool_invocations":[{"id":"1","name":"tide","parameters":"{}","result":"18:40"}]}}"#;
    let mut driver = in_tavern();
    let path = driver.home.path().join("st/chats/Ann/asked.jsonl");
    write_new(
        &path,
        format!("{{\"chat_metadata\":{{}}}}\n{calls}\n").as_bytes(),
    )
    .unwrap();

    let preview = driver.keys("Ochat⏎asked⏎G");
    assert!(preview.contains("assistant · call to tide"), "{preview}");
    assert!(preview.contains("tool · result of tide"), "{preview}");

    let chat = driver.keys("C");
    for shown in ["1 tool call", "tide({})", "→ 18:40"] {
        assert!(chat.contains(shown), "{chat}");
    }
    assert!(!chat.contains("<details>"), "{chat}");
}
