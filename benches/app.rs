//! Times the real binary in a 160x45 pseudo-terminal, from sending a key to reading its result back.

#[path = "../tests/suite/server.rs"]
#[expect(dead_code, reason = "only the tests make a server misbehave")]
mod server;
mod support;
#[path = "../tests/suite/terminal.rs"]
#[expect(dead_code, reason = "only the tests resize the terminal")]
mod terminal;

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use server::{MockServer, STREAM_HEAD, ending, piece};
use support::sandbox::{self, Sandbox};
use support::{PRESET, generate_workload, sample, time_command};
use terminal::Terminal;

const SIZE: (u16, u16) = (160, 45);
const SCENE: [&str; 6] = ["--tavern", ".", "--card", "Mira", "--chat", "chat"];
/// How many times a start is measured, and how many times a key.
const STARTS: usize = 10;
const KEYS: usize = 100;

fn main() {
    for scale in [1, 10] {
        println!("\nAt scale {scale}");
        let sandbox = generate_workload(scale);
        starting(&sandbox);
        editing(&sandbox);

        if scale == 1 {
            for measure in [traffic, long_prompt, rules, scenes, replies, lore_entry] {
                measure(&generate_workload(scale));
            }
        }
    }

    println!("\nOn prompt files");
    prompt_files();
}

fn starting(sandbox: &Sandbox) {
    let render = format!("render '{PRESET}' --format json {}", SCENE.join(" "));
    report("render", STARTS, || {
        let (time, status) = time_command(sandbox, &render);
        assert_eq!(status, Some(0));
        time
    });

    for (what, text) in [("first frame", "? help"), ("first counts", "dropped")] {
        report(what, STARTS, || {
            let start = Instant::now();
            let mut terminal = open(sandbox, PRESET);
            terminal.wait_for(text);
            start.elapsed()
        });
    }
}

fn editing(sandbox: &Sandbox) {
    let terminal = &mut open(sandbox, PRESET);
    terminal.wait_for("dropped");
    report("switch to new counts", KEYS, || {
        key_to_counts(terminal, " ")
    });

    // The caption is complete with the first of the switch costs, so each key comes while the rest are being worked out.
    report("the same, amid switch costs", KEYS, || {
        key_to_counts(terminal, " ");
        terminal.wait_for("On, it would");
        key_to_counts(terminal, " ")
    });
    report("the budget view opens", KEYS, || {
        key_to_dialog(terminal, "b", " reserved")
    });

    terminal.press("\r").wait_for("esc tree");
    report("typed word to new counts", KEYS, || {
        key_to_counts(terminal, " a")
    });

    terminal.press("\x13").wait_for("Saved.");
    let mut is_long = false;
    report("a saved override to new counts", 20, || {
        let text = "Row. ".repeat(if is_long { 51 } else { 1 });
        is_long = !is_long;
        time_to_counts(terminal, |_| sandbox.write("o/Workload/main.md", text))
    });

    let peak_kilobytes = process_figure(terminal, "status", "VmHWM:");
    print_figure("peak memory", peak_kilobytes.map(|peak| peak / 1024), "MB");
    idle(terminal);
}

/// Waits for the work in the background to end, and then watches.
fn idle(terminal: &Terminal) {
    for _ in 0..300 {
        if spent_in(terminal, 1).is_none_or(|(ticks, _)| ticks == 0) {
            break;
        }
    }

    let (ticks, bytes) = spent_in(terminal, 5).unzip();
    let time = ticks.map(|ticks| ticks * 10);
    print_figure("idle for 5 s: processor time", time, "ms");
    print_figure("idle for 5 s: written", bytes, "bytes");
}

/// What a key costs on a slow link, with all that the background then adds to the screen.
fn traffic(sandbox: &Sandbox) {
    let terminal = &mut open(sandbox, PRESET);
    terminal.wait_for("dropped");
    bytes_after(terminal, "");

    let whole_screen = bytes_after(terminal, "\x0c");
    print_figure("a whole screen", Some(whole_screen), "bytes");
    let next_row = bytes_after(terminal, "j");
    print_figure("moving to the next row", Some(next_row), "bytes");

    bytes_after(terminal, "k\rx");
    let character = bytes_after(terminal, "x");
    print_figure("typing a character", Some(character), "bytes");
}

fn long_prompt(sandbox: &Sandbox) {
    sandbox.write("long.json", format!("{:#}", long_preset(sandbox)));

    let terminal = &mut open(sandbox, "long.json");
    terminal.wait_for("dropped");
    terminal.press("\r").wait_for("esc tree");
    report("echo in a 100,000-character prompt of 500", KEYS, || {
        echo(terminal)
    });
}

/// The workload's preset with 500 prompts, the first of which has 100,000 characters.
fn long_preset(sandbox: &Sandbox) -> Value {
    let mut preset = sandbox.read_json(PRESET);
    let prompts = preset["prompts"].as_array_mut().expect("it has prompts");
    let prose: String = prompts
        .iter()
        .filter_map(|prompt| prompt["content"].as_str())
        .collect();
    prompts[0]["content"] = prose.chars().take(100_000).collect::<String>().into();

    let mut entries = Vec::new();
    for number in prompts.len()..500 {
        let id = format!("extra-{number}");
        prompts.push(json!({ "identifier": id, "content": prose[..1000], "system_prompt": false }));
        entries.push(json!({ "identifier": id, "enabled": false }));
    }

    let orders = preset["prompt_order"].as_array_mut();
    let order = orders.and_then(|orders| orders.last_mut()?["order"].as_array_mut());
    order.expect("it has an order").extend(entries);
    preset
}

fn rules(sandbox: &Sandbox) {
    let chat = sandbox.read("chats/Mira/chat.jsonl");
    sandbox.write("rules.toml", preset_of_rules(&chat));

    let terminal = &mut open(sandbox, "rules.toml");
    terminal.wait_for("dropped");
    report("switch to new counts, among 500 rules", KEYS, || {
        key_to_counts(terminal, " ")
    });

    terminal.press("j\r").wait_for("esc tree");
    report(
        "echo while a replace rule is worked out again",
        KEYS,
        || echo(terminal),
    );
}

/// 400 activation rules and 100 replace rules, half of each with a regex, for words from the chat.
fn preset_of_rules(chat: &str) -> String {
    let words = chat
        .split(' ')
        .filter(|word| word.len() > 5 && word.chars().all(char::is_alphabetic))
        .take(500);

    let mut preset = "model = { name = 'gpt-4o', context = 128000 }\n".to_owned();
    preset += "item = [\n{ id = 'main', text = 'Row.' },\n";
    for (number, word) in words.enumerate() {
        // One in ten finds something, and the others have to read the whole chat.
        let word = if number % 10 == 0 {
            word.to_owned()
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
    preset + "{ id = 'chat', kind = 'chat' }]"
}

/// The times are from the server's writing a piece, and from a key, while the reply is open.
fn replies(sandbox: &Sandbox) {
    let server = MockServer::start();
    let arguments = [&[PRESET, "--url", &server.url], &SCENE[..]].concat();
    let terminal = &mut Terminal::start(sandbox, SIZE, &arguments);
    terminal.wait_for("dropped");

    let mut number = 0;
    report("a reply's first token", 20, || {
        number += 1;
        let token = format!("Token{number}.");
        terminal.press(".").wait_for("Waiting for the model");
        let mut call = server.next_call();

        let start = Instant::now();
        call.write(format!("{STREAM_HEAD}{}", piece(&token)));
        terminal.wait_for(&token);
        let time = start.elapsed();

        call.write(ending());
        terminal.wait_until("the end", |terminal| {
            !terminal.screen().contains("receiving")
        });
        time
    });

    terminal.press(".\r").wait_for("esc tree");
    let mut call = server.next_call();
    call.write(STREAM_HEAD);
    report("echo while a reply streams", KEYS, || {
        call.write(piece("Some more words. ").repeat(5));
        echo(terminal)
    });
}

fn lore_entry(sandbox: &Sandbox) {
    let terminal = &mut open(sandbox, PRESET);
    terminal
        .wait_for("dropped")
        .press("LG\r")
        .wait_for("esc tree");
    report("echo in a lore entry, of 500", KEYS, || echo(terminal));
}

fn prompt_files() {
    let sandbox = Sandbox::with(&[("small/a.md", "Be brief and kind.")]);
    for number in 0..5000 {
        let text =
            format!("Answer question {number} in plain words. ").repeat(40) + "{{ question }}";
        sandbox.write(&format!("many/{}/{number}.j2", number % 50), text);
    }

    for (what, line) in [
        ("budget on one small file", "budget small/"),
        ("budget on 5,000 files", "budget many --each"),
    ] {
        report(what, STARTS, || time_command(&sandbox, line).0);
    }

    // The first row has no count until all have.
    let is_counted = |terminal: &Terminal| {
        let row = terminal.parser.screen().contents_between(2, 40, 2, 57);
        row.contains('~')
    };
    report("5,000 files open and are counted", STARTS, || {
        let start = Instant::now();
        Terminal::start(&sandbox, SIZE, &["many"]).wait_until("the counts", is_counted);
        start.elapsed()
    });

    let terminal = &mut Terminal::start(&sandbox, SIZE, &["many"]);
    terminal.wait_until("the counts", is_counted);
    terminal.press("\r").wait_for("esc tree");
    report("echo in one of them", KEYS, || echo(terminal));
    idle(terminal);
}

/// A picker over 2,000 cards, and the chat view on 20,000 messages.
fn scenes(sandbox: &Sandbox) {
    // These are no pictures at all, so a picker that opened one would show an error.
    for number in 0..2000 {
        sandbox.write(&format!("characters/Card {number}.png"), "x");
    }
    let chat = sandbox.read("chats/Mira/chat.jsonl");
    let (header, messages) = chat.trim_end().split_once('\n').expect("it has a header");
    let mut lines = vec![header];
    lines.extend(messages.lines().cycle().take(20_000));
    sandbox.write("chats/Mira/long.jsonl", lines.join("\n"));

    let arguments = [PRESET, "--tavern", ".", "--card", "Mira", "--chat", "long"];
    let terminal = &mut Terminal::start(sandbox, SIZE, &arguments);
    terminal.wait_for("dropped");
    report("a picker over 2,000 cards opens", KEYS, || {
        terminal.press("Ocard").wait_for("> card");
        key_to_dialog(terminal, "\r", "open now")
    });

    terminal.press("C").wait_for("20,000/20,000");
    for (what, key) in [
        ("a step in a chat of 20,000", "k"),
        ("a page in it", "\x02"),
    ] {
        report(what, KEYS, || {
            let before = chat_position(terminal);
            let start = Instant::now();
            terminal.press(key);
            terminal.wait_until(what, |terminal| chat_position(terminal) != before);
            start.elapsed()
        });
    }
}

fn open(sandbox: &Sandbox, preset: &str) -> Terminal {
    Terminal::start(sandbox, SIZE, &[&[preset], &SCENE[..]].concat())
}

/// The figures of the budget line, once they are up to date.
fn counts(terminal: &Terminal) -> Option<String> {
    let (columns, rows) = SIZE;
    let screen = terminal.parser.screen();
    let line = screen.contents_between(rows - 2, 0, rows - 2, columns);

    let is_current = line.contains("dropped") && !line.contains('…');
    if is_current { Some(line) } else { None }
}

/// The number of the message that the chat view is at.
fn chat_position(terminal: &Terminal) -> Option<String> {
    let screen = terminal.parser.screen();
    let view = screen.contents_between(2, 0, SIZE.1 - 2, 0);
    let (before, _) = view.split_once("/20,000")?;
    before.rsplit(' ').next().map(str::to_owned)
}

fn time_to_counts(terminal: &mut Terminal, change: impl FnOnce(&mut Terminal)) -> Duration {
    let before = counts(terminal);

    let start = Instant::now();
    change(terminal);
    terminal.wait_until("new counts", |terminal| {
        let now = counts(terminal);
        now.is_some() && now != before
    });
    start.elapsed()
}

fn key_to_counts(terminal: &mut Terminal, key: &str) -> Duration {
    time_to_counts(terminal, |terminal| {
        terminal.press(key);
    })
}

/// Times the opening of a dialog that shows `text`, and closes it again.
fn key_to_dialog(terminal: &mut Terminal, key: &str, text: &str) -> Duration {
    let start = Instant::now();
    terminal.press(key).wait_for(text);
    let time = start.elapsed();

    terminal.press("\x03");
    terminal.wait_until("the panes", |terminal| !terminal.screen().contains(text));
    time
}

/// The time from typing a character until the caret has moved.
fn echo(terminal: &mut Terminal) -> Duration {
    let before = terminal.parser.screen().cursor_position();

    let start = Instant::now();
    terminal.press("x").wait_until("the echo", |terminal| {
        let screen = terminal.parser.screen();
        !screen.hide_cursor() && screen.cursor_position() != before
    });
    start.elapsed()
}

/// How much the app writes in the two seconds after these keys.
fn bytes_after(terminal: &mut Terminal, keys: &str) -> u64 {
    terminal.written.clear();
    let end = Instant::now() + Duration::from_secs(2);
    terminal.press(keys);
    terminal.wait_until("a pause", |_| Instant::now() > end);
    terminal.written.len() as u64
}

/// Sleeps, and returns the processor's ticks that the app used meanwhile and the bytes that it wrote.
fn spent_in(terminal: &Terminal, seconds: u64) -> Option<(u64, u64)> {
    let ticks_before = processor_ticks(terminal)?;
    let bytes_before = process_figure(terminal, "io", "wchar:")?;
    std::thread::sleep(Duration::from_secs(seconds));

    let ticks = processor_ticks(terminal)? - ticks_before;
    let bytes = process_figure(terminal, "io", "wchar:")? - bytes_before;
    Some((ticks, bytes))
}

/// One of the files that Linux keeps on the app's process.
fn process_file(terminal: &Terminal, name: &str) -> Option<String> {
    let process = terminal.child.process_id()?;
    std::fs::read_to_string(format!("/proc/{process}/{name}")).ok()
}

/// The number that follows `label` in such a file.
fn process_figure(terminal: &Terminal, file: &str, label: &str) -> Option<u64> {
    let text = process_file(terminal, file)?;
    let mut words = text.split_whitespace().skip_while(|word| *word != label);
    words.nth(1)?.parse().ok()
}

/// The time spent in the program and in the kernel, in hundredths of a second.
fn processor_ticks(terminal: &Terminal) -> Option<u64> {
    let text = process_file(terminal, "stat")?;
    let times = text.split_whitespace().skip(13).take(2);
    times.map(|word| word.parse::<u64>().ok()).sum()
}

fn report(what: &str, runs: usize, measure: impl FnMut() -> Duration) {
    let times = sample(runs, measure);
    let percentile = |share: f64| times[((runs - 1) as f64 * share).round() as usize];
    println!(
        "{what:<48} median {:6.1} ms   99th percentile {:6.1} ms",
        percentile(0.5),
        percentile(0.99)
    );
}

fn print_figure(what: &str, value: Option<u64>, unit: &str) {
    match value {
        Some(value) => println!("{what:<48} {value} {unit}"),
        None => println!("{what:<48} not measured on this system"),
    }
}
