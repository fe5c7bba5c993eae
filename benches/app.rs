//! Times the real binary in a 160x45 pseudo-terminal, from sending a key to reading its result back.

#[path = "../tests/suite/sandbox.rs"]
mod sandbox;
#[path = "../tests/suite/terminal.rs"]
#[expect(dead_code, reason = "only the tests resize the terminal")]
mod terminal;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use sandbox::{BINARY, Sandbox};
use serde_json::{Value, json};
use terminal::Terminal;

const SIZE: (u16, u16) = (160, 45);
const PRESET: &str = "OpenAI Settings/Workload.json";
const SCENE: [&str; 6] = ["--tavern", ".", "--card", "Mira", "--chat", "chat"];
const KEYS: usize = 100;

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let at = |share: f64| {
        times[((times.len() - 1) as f64 * share).round() as usize].as_secs_f64() * 1000.0
    };
    println!(
        "{what:<48} median {:6.1} ms   99th percentile {:6.1} ms",
        at(0.5),
        at(0.99)
    );
}

/// A figure that Linux keeps on the process, by its file and its place among the words there.
fn accounted(
    terminal: &Terminal,
    file: &str,
    find: impl Fn(&[&str]) -> Option<u64>,
) -> Option<u64> {
    let text =
        std::fs::read_to_string(format!("/proc/{}/{file}", terminal.child.process_id()?)).ok()?;
    find(&text.split_whitespace().collect::<Vec<_>>())
}

fn after(label: &str, words: &[&str]) -> Option<u64> {
    words
        .get(words.iter().position(|word| *word == label)? + 1)?
        .parse()
        .ok()
}

fn figure(what: &str, value: Option<u64>, unit: &str) {
    println!(
        "{what:<48} {}",
        value.map_or("not measured on this system".to_owned(), |value| format!(
            "{value} {unit}"
        ))
    );
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn open(sandbox: &Sandbox, preset: &str) -> Terminal {
    Terminal::start(sandbox, SIZE, &[&[preset], &SCENE[..]].concat())
}

/// The figures of the budget line, once they are up to date.
fn counts(terminal: &Terminal) -> Option<String> {
    let line = terminal
        .parser
        .screen()
        .contents_between(SIZE.1 - 2, 0, SIZE.1 - 2, SIZE.0);
    (line.contains("dropped") && !line.contains('…')).then_some(line)
}

fn key_to_counts(terminal: &mut Terminal, key: &str) -> Duration {
    let before = counts(terminal);
    timed(|| {
        _ = terminal.press(key).wait_until("new counts", |terminal| {
            counts(terminal).is_some_and(|now| Some(now) != before)
        })
    })
}

fn echo(terminal: &mut Terminal) -> Duration {
    let before = terminal.parser.screen().cursor_position();
    let has_moved = |terminal: &Terminal| {
        !terminal.parser.screen().hide_cursor()
            && terminal.parser.screen().cursor_position() != before
    };
    timed(|| _ = terminal.press("x").wait_until("the echo", has_moved))
}

fn workload(sandbox: &Sandbox) {
    let render = || {
        let mut command = Command::new(BINARY);
        command
            .args(["render", PRESET, "--format", "json"])
            .args(SCENE)
            .current_dir(sandbox.path(""))
            .envs(sandbox.environment());
        assert!(
            command
                .stdout(Stdio::null())
                .status()
                .expect("the binary runs")
                .success()
        );
    };
    report("render", (0..10).map(|_| timed(render)).collect());
    let start = |text: &str| {
        let began = Instant::now();
        let mut terminal = open(sandbox, PRESET);
        terminal.wait_for(text);
        began.elapsed()
    };
    report("first frame", (0..10).map(|_| start("? help")).collect());
    report("first counts", (0..10).map(|_| start("dropped")).collect());

    let mut terminal = open(sandbox, PRESET);
    terminal.wait_for("dropped");
    report(
        "switch to new counts",
        (0..KEYS)
            .map(|_| key_to_counts(&mut terminal, " "))
            .collect(),
    );
    // The explanation appears with the first of the switch costs, so each key comes while the rest are being worked out.
    let amid_costs = |_| {
        key_to_counts(&mut terminal, " ");
        terminal.wait_for("On: ");
        key_to_counts(&mut terminal, " ")
    };
    report(
        "the same, amid switch costs",
        (0..KEYS).map(amid_costs).collect(),
    );
    let view = |_| {
        let time = timed(|| _ = terminal.press("b").wait_for("# reserved"));
        terminal.press("\x03").wait_until("the panes", |terminal| {
            !terminal.screen().contains("# reserved")
        });
        time
    };
    report("the budget view opens", (0..KEYS).map(view).collect());
    terminal.press("\r").wait_for("esc tree");
    report(
        "typed word to new counts",
        (0..KEYS)
            .map(|_| key_to_counts(&mut terminal, " a"))
            .collect(),
    );
    terminal.press("\x13").wait_for("Saved.");
    let overridden = |words: usize| {
        let before = counts(&terminal);
        timed(|| {
            sandbox.write("o/Workload/main.md", "Row. ".repeat(1 + words % 2 * 50));
            terminal.wait_until("the override", |terminal| {
                counts(terminal).is_some_and(|now| Some(now) != before)
            });
        })
    };
    report(
        "a saved override to new counts",
        (0..20).map(overridden).collect(),
    );
    figure(
        "peak memory",
        accounted(&terminal, "status", |words| {
            Some(after("VmHWM:", words)? / 1024)
        }),
        "MB",
    );
    idle(&terminal);
}

/// Waits for the work in the background to end, and then watches.
fn idle(terminal: &Terminal) {
    let spent = |seconds: u64| {
        let ticks = || {
            accounted(terminal, "stat", |words| {
                words
                    .get(13..15)?
                    .iter()
                    .map(|word| word.parse::<u64>().ok())
                    .sum()
            })
        };
        let bytes = || accounted(terminal, "io", |words| after("wchar:", words));
        let before = (ticks()?, bytes()?);
        std::thread::sleep(Duration::from_secs(seconds));
        Some((ticks()? - before.0, bytes()? - before.1))
    };
    _ = (0..300).find(|_| spent(1).is_none_or(|(ticks, _)| ticks == 0));
    let spent = spent(5);
    figure(
        "idle for 5 s: processor time",
        spent.map(|(ticks, _)| ticks * 10),
        "ms",
    );
    figure(
        "idle for 5 s: written",
        spent.map(|(_, bytes)| bytes),
        "bytes",
    );
}

/// What a key costs on a slow link, with all that the background then adds to the screen.
fn traffic(sandbox: &Sandbox) {
    let mut terminal = open(sandbox, PRESET);
    let cost = |terminal: &mut Terminal, key: &str| {
        terminal.written.clear();
        let quiet_at = Instant::now() + Duration::from_secs(2);
        terminal
            .press(key)
            .wait_until("a pause", |_| Instant::now() > quiet_at);
        Some(terminal.written.len() as u64)
    };
    cost(terminal.wait_for("dropped"), "");
    figure("a whole screen", cost(&mut terminal, "\x0c"), "bytes");
    figure("moving to the next row", cost(&mut terminal, "j"), "bytes");
    cost(&mut terminal, "k\rx");
    figure("typing a character", cost(&mut terminal, "x"), "bytes");
}

fn long_prompt(sandbox: &Sandbox) {
    let mut preset: Value =
        serde_json::from_str(&sandbox.read(PRESET)).expect("the workload is JSON");
    let prompts = preset["prompts"].as_array_mut().expect("it has prompts");
    let prose: String = prompts
        .iter()
        .filter_map(|prompt| prompt["content"].as_str())
        .collect();
    prompts[0]["content"] = prose.chars().take(100_000).collect::<String>().into();
    let extra: Vec<String> = (prompts.len()..500)
        .map(|number| format!("extra-{number}"))
        .collect();
    prompts.extend(
        extra.iter().map(
            |id| json!({ "identifier": id, "content": prose[..1000], "system_prompt": false }),
        ),
    );
    let order = preset["prompt_order"]
        .as_array_mut()
        .and_then(|orders| orders.last_mut()?["order"].as_array_mut())
        .expect("it has an order");
    order.extend(
        extra
            .iter()
            .map(|id| json!({ "identifier": id, "enabled": false })),
    );
    sandbox.write("long.json", format!("{preset:#}"));

    let mut terminal = open(sandbox, "long.json");
    terminal
        .wait_for("dropped")
        .press("\r")
        .wait_for("esc tree");
    report(
        "echo in a 100,000-character prompt of 500",
        (0..KEYS).map(|_| echo(&mut terminal)).collect(),
    );
}

/// 400 activation rules and 100 replace rules, half of each with a regex, over the workload's chat.
fn rules(sandbox: &Sandbox) {
    let chat = sandbox.read("chats/Mira/chat.jsonl");
    let words: Vec<&str> = chat
        .split(' ')
        .filter(|word| word.len() > 5 && word.chars().all(char::is_alphabetic))
        .take(500)
        .collect();
    let mut preset =
        "model = { name = 'gpt-4o', context = 128000 }\nitem = [\n{ id = 'main', text = 'Row.' },\n".to_owned();
    for (number, word) in words.iter().enumerate() {
        // One in ten finds something, and the others have to read the whole chat.
        let word = if number % 10 < 1 {
            (*word).to_owned()
        } else {
            format!("{word}{number}")
        };
        let when = if number % 4 < 2 {
            format!("keyword = '{word}'")
        } else {
            format!(r"regex = '\b{word}s?\b'")
        };
        let kind = if number < 100 { "replace" } else { "prompt" };
        preset += &format!(
            "{{ id = 'r{number}', kind = '{kind}', text = 'Rule {number}', when = [{{ {when} }}] }},\n"
        );
    }
    sandbox.write("rules.toml", preset + "{ id = 'chat', kind = 'chat' }]");

    let mut terminal = open(sandbox, "rules.toml");
    terminal.wait_for("dropped");
    report(
        "switch to new counts, among 500 rules",
        (0..KEYS)
            .map(|_| key_to_counts(&mut terminal, " "))
            .collect(),
    );
    terminal.press("j\r").wait_for("esc tree");
    report(
        "echo while a replace rule is worked out again",
        (0..KEYS).map(|_| echo(&mut terminal)).collect(),
    );
}

/// A picker over 2,000 cards, and the chat view on 20,000 messages.
fn scenes(sandbox: &Sandbox) {
    // No picture at all, so a picker that opened one would show an error.
    (0..2000).for_each(|number| sandbox.write(&format!("characters/Card {number}.png"), "x"));
    let chat = sandbox.read("chats/Mira/chat.jsonl");
    let (header, messages) = chat.trim_end().split_once('\n').expect("it has a header");
    let lines = [header]
        .into_iter()
        .chain(messages.lines().cycle().take(20_000));
    sandbox.write(
        "chats/Mira/long.jsonl",
        lines.collect::<Vec<_>>().join("\n"),
    );

    let mut terminal = Terminal::start(
        sandbox,
        SIZE,
        &[PRESET, "--tavern", ".", "--card", "Mira", "--chat", "long"],
    );
    terminal.wait_for("dropped");
    let picker = |_| {
        terminal.press("Ocard").wait_for("> card");
        let time = timed(|| _ = terminal.press("\r").wait_for("open now"));
        terminal.press("\x03").wait_until("the panes", |terminal| {
            !terminal.screen().contains("open now")
        });
        time
    };
    report(
        "a picker over 2,000 cards opens",
        (0..KEYS).map(picker).collect(),
    );

    terminal.press("C").wait_for("20,000/20,000");
    let view = |terminal: &Terminal| {
        terminal
            .parser
            .screen()
            .contents_between(2, 0, SIZE.1 - 2, 0)
    };
    let place = |terminal: &Terminal| {
        Some(
            view(terminal)
                .split_once("/20,000")?
                .0
                .rsplit(' ')
                .next()?
                .to_owned(),
        )
    };
    for (what, key) in [
        ("a step in a chat of 20,000", "k"),
        ("a page in it", "\x02"),
    ] {
        let scroll = |_| {
            let before = place(&terminal);
            timed(|| {
                _ = terminal
                    .press(key)
                    .wait_until(what, |terminal| place(terminal) != before)
            })
        };
        report(what, (0..KEYS).map(scroll).collect());
    }
}

fn main() {
    for scale in ["1", "10"] {
        println!("\nAt scale {scale}");
        let generated = || {
            let sandbox = Sandbox::with(&[]);
            let mut generator = Command::new(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/benches/make-workload"
            ));
            generator
                .arg(sandbox.path(""))
                .args(["--scale", scale])
                .stdout(Stdio::null());
            assert!(generator.status().expect("Python 3 is installed").success());
            sandbox
        };
        workload(&generated());
        if scale == "1" {
            [traffic, long_prompt, rules, scenes]
                .into_iter()
                .for_each(|measure| measure(&generated()));
        }
    }
}
