//! The commands: what they print, what they write, and how they end.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::packs::FERRY_REQUEST;
use super::sandbox::{CommandOutput, Sandbox};
use super::terminal::Terminal;

const TOML: &str = r#"format = 1
name = "T"

[model]
name = "gpt-4o"

[[item]]
id = "tone"
text = "Be brief."

[[item]]
id = "run/now"
name = "Run"
enabled = false
text = "Do {request}."
slots = { request = { required = true } }

[[item]]
id = "chat"
kind = "chat"
"#;

fn with_fixtures() -> Sandbox {
    let sandbox = Sandbox::with(&[
        ("t.toml", TOML),
        ("c.json", r#"[{"role": "user", "content": "one"}]"#),
    ]);
    sandbox.copy_fixtures("presets");
    sandbox.copy_fixtures("cards");
    sandbox
}

/// Where nothing is wanted, nothing may be printed.
fn holds(printed: &str, wanted: &str) -> bool {
    if wanted.is_empty() {
        printed.is_empty()
    } else {
        printed.contains(wanted)
    }
}

#[test]
fn each_command_prints_its_result_and_status() {
    let cases = [
        (
            "render t.toml --chat c.json --input -two",
            0,
            "[system]\nBe brief.\n\n[user]\none\n\n[user]\n-two\n",
            "",
        ),
        (
            "render t.toml --context 5",
            1,
            "",
            "5 tokens over the window",
        ),
        ("tree t.toml --context 5", 0, "OVER by 5", "over the window"),
        ("render t.toml --state none", 2, "", "no state \"none\""),
        ("render t.toml --type later", 2, "", "normal, continue"),
        (
            "render missing.json",
            2,
            "",
            "missing.json: there is no such file",
        ),
        ("render corrupt.json", 2, "", "corrupt.json:22:30:"),
        ("render v3.json", 2, "", "pass it with --card"),
        ("render t.toml --chat plain.json", 2, "", "not a chat"),
        (
            "render plain.json --card no-card.png",
            2,
            "",
            "holds no character card",
        ),
        (
            "render plain.json --card v1.png",
            0,
            "Read from the V1 fields",
            "",
        ),
        (
            "render plain.json --card v2.png",
            0,
            "Read from the V2 data",
            "",
        ),
        (
            "render plain.json --card v3-both-chunks.png",
            0,
            "Read from the ccv3 chunk",
            "",
        ),
        (
            "render mistakes.json",
            0,
            "{{weather_panel}}",
            "does not compile",
        ),
        (
            "render unknown-source.json --format json",
            0,
            "\"messages\"",
            "not verified",
        ),
        (
            "render third-party-extensions.json",
            0,
            "Tell a calm story.",
            "tavern_helper",
        ),
        ("render control-characters.json", 0, "\x07", ""),
        (
            "render plain.json --provider anthropic --chat c.json --context 218",
            0,
            "[user]",
            "cut by an estimate",
        ),
        (
            "render role-play --card v3.json --state novel",
            0,
            "Write Odile's next turn, in five or six paragraphs.",
            "",
        ),
        (
            "render coding-agent --state review --set request=x --set diff=@c.json",
            0,
            "<diff>\n[{\"role\"",
            "",
        ),
        (
            "render coding-agent",
            1,
            "",
            "run: the slot {request} has no value",
        ),
        ("prompt show t.toml Run", 0, "Do {request}.\n", ""),
        (
            "prompt show t.toml run/now --expand --set request=it",
            0,
            "Do it.\n",
            "",
        ),
        ("prompt show t.toml run/now --expand", 1, "", "{request}"),
        ("prompt show t.toml nothing", 2, "", "no item \"nothing\""),
        ("disable starter welcome", 1, "", "built in"),
        ("t.toml", 2, "", "needs a terminal"),
    ];
    let sandbox = with_fixtures();

    for (line, status, out, err) in cases {
        let outcome = sandbox.run(line);
        assert!(
            outcome.status == status && holds(&outcome.out, out) && holds(&outcome.err, err),
            "{line}: {}\n{}{}",
            outcome.status,
            outcome.out,
            outcome.err
        );
    }

    for folder in ["config", "state", "o"] {
        assert!(!sandbox.path(folder).exists(), "looking created {folder}");
    }
}

#[test]
fn tree_gives_drawn_folders_rows_of_their_own() {
    let tree = with_fixtures().json("tree dividers.json --json");
    let items = tree["items"].as_array().unwrap();
    let parents = ["p01", "p03", "folder:p02", "p12", "p16"]
        .map(|id| items.iter().find(|item| item["id"] == id).unwrap()["parent"].clone());

    assert_eq!(
        parents,
        [
            "folder:p01",
            "folder:p02",
            "folder:p01",
            "folder:p08",
            "folder:p14"
        ]
    );

    let paid: u64 = items
        .iter()
        .filter(|item| item["parent"].is_null())
        .map(|item| item["tokens"].as_u64().unwrap())
        .sum();

    assert_eq!(json!(paid + tree["other"].as_u64().unwrap()), tree["used"]);
}

#[test]
fn an_override_is_set_flagged_and_reset() {
    let sandbox = with_fixtures();
    let refused = sandbox.feed("prompt set t.toml Run", "Do it.");
    assert!(
        refused.status == 1 && refused.err.contains("{request}") && !sandbox.path("o").exists()
    );
    assert_eq!(
        sandbox
            .feed("prompt set t.toml Run", "\u{feff}Try\r\n{request}.\r\n")
            .status,
        0
    );
    assert_eq!(
        [
            sandbox.read("o/T/run%2Fnow.md"),
            sandbox.read("o/T/.base/run%2Fnow.md")
        ],
        ["Try\n{request}.\n", "Do {request}.\n"]
    );
    assert_eq!(
        sandbox.run("prompt show t.toml Run --no-overrides").out,
        "Do {request}.\n"
    );

    sandbox.write("t.toml", TOML.replace("Do {", "Please do {"));
    sandbox.write("o/T/stray.md", "");
    let shown = sandbox.run("prompt show t.toml Run");
    assert!(
        shown.out.starts_with("Try")
            && shown.err.contains("own text has changed")
            && shown.err.contains("stray.md is not used"),
        "{}",
        shown.err
    );

    sandbox.feed("prompt set t.toml tone", "Other.");
    sandbox.feed("prompt set t.toml tone", "Be brief.\n");
    sandbox.run("prompt reset t.toml Run");

    for name in ["tone.md", "run%2Fnow.md", ".base/tone.md"] {
        assert!(!sandbox.path("o/T").join(name).exists(), "{name}");
    }
}

#[test]
fn prompt_edit_keeps_a_refused_text() {
    let sandbox = with_fixtures();
    sandbox.write("my editor.sh", "echo 'No slot.' > \"$1\"");
    assert_eq!(
        (
            sandbox.run("prompt edit t.toml tone").status,
            sandbox.read("o/T/tone.md")
        ),
        (0, "No slot.\n".to_owned())
    );

    let refused = sandbox.run("prompt edit t.toml Run");
    assert_eq!(
        (
            refused.status,
            sandbox.read(refused.err.trim().rsplit_once(" is in ").unwrap().1)
        ),
        (1, "No slot.\n".to_owned())
    );
}

#[test]
fn a_preset_reaches_no_file_outside_its_folder() {
    let sandbox = Sandbox::with(&[("secret.md", "SECRET"), ("in/own.md", "Own.")]);
    symlink(sandbox.path("secret.md"), sandbox.path("in/link.md")).unwrap();
    for file in [
        "../secret.md",
        "link.md",
        "none/../../secret.md",
        sandbox.path("secret.md").to_str().unwrap(),
    ] {
        sandbox.write(
            "in/t.toml",
            format!("item = [{{ id = 'a', file = '{file}' }}]"),
        );
        let outcome = sandbox.run("render in/t.toml");

        assert!(
            outcome.err.contains("outside the preset's folder") && !outcome.out.contains("SECRET"),
            "{file}: {}",
            outcome.err
        );
    }

    sandbox.write(
        "in/t.toml",
        "name = '..'\nitem = [{ id = '../x', file = 'own.md' }]",
    );
    sandbox.feed("prompt set in/t.toml ../x", "New.");

    assert_eq!(sandbox.read("o/%2E./%2E.%2Fx.md"), "New.\n");
}

#[test]
fn disabling_and_enabling_restores_the_file_and_keeps_its_link_and_mode() {
    let cases = [
        ("hand-edited.json", "style"),
        ("minified.json", "Main"),
        ("dividers.json", "folder:p01"),
        ("t.toml", "tone"),
        ("commented.toml", "style"),
    ];

    for (name, item) in cases {
        let sandbox = with_fixtures();
        let before = sandbox.read(name);
        let link = format!("link-{name}");
        fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(0o640)).unwrap();
        symlink(name, sandbox.path(&link)).unwrap();

        assert_eq!(sandbox.run(&format!("disable {link} {item}")).status, 0);
        assert_ne!(sandbox.read(name), before);
        assert_eq!(sandbox.run(&format!("enable {link} {item}")).status, 0);
        assert_eq!(sandbox.read(name), before);
        assert!(sandbox.path(&link).is_symlink());
        assert_eq!(sandbox.mode(name), 0o640);
    }
}

#[test]
fn switches_flipped_at_once_all_hold() {
    let items: String = (0..8)
        .map(|number| format!("[[item]]\nid = 'i{number}'\n"))
        .collect();
    let sandbox = Sandbox::with(&[("t.toml", &items)]);

    let mut children = Vec::new();
    for number in 0..8 {
        let mut command = sandbox.command(&format!("disable t.toml i{number}"));
        children.push(command.spawn().unwrap());
    }

    for mut child in children {
        assert!(child.wait().unwrap().success());
    }

    assert_eq!(sandbox.read("t.toml").matches("enabled = false").count(), 8);
}

#[test]
fn no_output_holds_a_secret() {
    let sandbox = with_fixtures();
    let preset = sandbox.read_json("connection-fields.json");
    for line in [
        "render connection-fields.json --format json --provider custom",
        "tree connection-fields.json --json",
    ] {
        let CommandOutput { out, err, .. } = sandbox.run(line);
        assert!(!out.is_empty(), "{line}");

        for key in [
            "proxy_password",
            "reverse_proxy",
            "custom_url",
            "custom_include_headers",
        ] {
            let secret = preset[key].as_str().unwrap();
            assert!(!out.contains(secret) && !err.contains(secret), "{line}");
        }
    }
}

#[test]
fn watching_survives_renames_deletion_and_a_broken_file() {
    let sandbox = with_fixtures();
    let mut terminal = Terminal::start(&sandbox, (200, 50), &["render", "t.toml", "--watch"]);
    terminal.wait_for("Be brief.");

    for (text, shown) in [
        ("First.", "First."),
        ("Second.", "Second."),
        ("\x1b[2JThird.", "^[[2JThird."),
    ] {
        sandbox.write("o/T/.new", text);
        fs::rename(sandbox.path("o/T/.new"), sandbox.path("o/T/tone.md")).unwrap();
        terminal.wait_for(shown);
    }

    sandbox.write("t.toml", "[[item");
    terminal.wait_for("t.toml:1:");
    fs::remove_dir_all(sandbox.path("o")).unwrap();
    sandbox.write("t.toml", TOML);
    terminal.wait_until("the preset's own text", |terminal| {
        terminal.screen().matches("Be brief.").count() == 2
    });
}

#[test]
fn completions_and_the_manual_come_from_the_same_definitions() {
    let sandbox = Sandbox::with(&[]);
    let cases = [
        ("completions bash", "--tavern"),
        ("completions fish", "upgrade"),
        ("man", ".TH promptree"),
        ("man chat convert", "\\-\\-card"),
    ];

    for (line, part) in cases {
        assert!(sandbox.run(line).out.contains(part), "{line}");
    }
}

#[test]
fn a_dash_is_standard_input() {
    let sandbox = Sandbox::with_fixtures(&["presets/ferry.tai.json"]);
    let own = "[[item]]\nid = 'a'\ntext = '{x}'\nslots.x = {}\n[[item]]\nid = 'b'\nkind = 'chat'\n";
    sandbox.write("own.toml", own);
    let cases = [
        ("render - --set x=1", own, 0, "[system]\n1\n"),
        (
            "render -",
            &sandbox.read("ferry.tai.json"),
            0,
            FERRY_REQUEST,
        ),
        (
            "render own.toml --set x=@-",
            "Piped.\r\n",
            0,
            "[system]\nPiped.\n",
        ),
        (
            "render own.toml --tavern . --chat -",
            r#"[{"role": "user", "content": "Hi."}]"#,
            0,
            "[user]\nHi.\n",
        ),
        ("render -", "[[item", 2, "standard input:1:"),
        ("render - --chat -", own, 2, "given twice"),
        ("disable - a", own, 1, "cannot be changed"),
        ("prompt set - a", own, 1, "cannot be changed"),
    ];

    for (line, input, status, words) in cases {
        let outcome = sandbox.feed(line, input);
        let printed = if status == 0 {
            &outcome.out
        } else {
            &outcome.err
        };

        assert!(
            outcome.status == status && printed.contains(words),
            "{line}: {}{}",
            outcome.out,
            outcome.err
        );
    }

    assert!(!sandbox.path("-").exists());
}
