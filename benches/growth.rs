//! Times jobs at one size and at ten times that. A job that is linear takes ten times as long, or less.

mod support;
#[path = "../tests/suite/terminal.rs"]
#[expect(dead_code, reason = "only the tests type and resize")]
mod terminal;

use std::time::{Duration, Instant};

use serde_json::{Map, json};
use support::sandbox::{self, Sandbox};
use support::{PRESET, generate_workload, sample, time_command};
use terminal::Terminal;

/// A job's name, and what times it at a scale.
type Job = (&'static str, fn(u32) -> Duration);

const JOBS: [Job; 6] = [
    (
        "150 files of an open folder are rewritten",
        rewritten_folder,
    ),
    ("600 lore entries that each name the next", lore_chain),
    ("5,000 addvar macros", added_variables),
    ("a JSON file of 3 million values is refused", oversized_json),
    ("convert --split", split),
    ("budget --switches", switches),
];

fn main() {
    for (what, job) in JOBS {
        let [small, large] = [1, 10].map(|scale| sample(3, || job(scale))[1]);
        let factor = large / small;
        println!(
            "{what:<46} {small:7.0} ms; at ten times the size {large:7.0} ms, {factor:4.1} times as long"
        );
    }
}

fn timed(sandbox: &Sandbox, line: &str, status: i32) -> Duration {
    let (time, exited_with) = time_command(sandbox, line);
    assert_eq!(exited_with, Some(status), "{line}");
    time
}

fn rewritten_folder(scale: u32) -> Duration {
    let sandbox = Sandbox::with(&[]);
    let write_all = |text: &str| {
        // The file that is on screen is written last.
        for number in (0..150 * scale).rev() {
            sandbox.write(&format!("p/{number:05}.md"), text);
        }
    };
    write_all("Old.");
    let mut terminal = Terminal::start(&sandbox, (160, 45), &["p/"]);
    terminal.wait_for("┃Old.");

    let start = Instant::now();
    write_all("New.");
    terminal.wait_for("┃New.");
    start.elapsed()
}

fn lore_chain(scale: u32) -> Duration {
    let mut entries = Map::new();
    for uid in 0..600 * scale {
        let (key, content) = (format!("k{uid}x"), format!("See k{}x.", uid + 1));
        let entry = json!({ "uid": uid, "key": [key], "content": content, "position": 0 });
        entries.insert(uid.to_string(), entry);
    }

    let preset =
        "item = [{ id = 'w', kind = 'worldInfoBefore' }, { id = 'c', kind = 'chatHistory' }]";
    let book = json!({ "entries": entries }).to_string();
    let sandbox = Sandbox::with(&[("p.toml", preset), ("b.json", &book)]);
    timed(&sandbox, "tree p.toml --lorebook b.json --input k0x", 0)
}

fn added_variables(scale: u32) -> Duration {
    let text = "{{addvar::x::Some more words. }}".repeat(5000 * scale as usize) + "{{getvar::x}}";
    let preset = format!("syntax = 'sillytavern'\nitem = [{{ id = 'a', text = '{text}' }}]");
    timed(&Sandbox::with(&[("p.toml", &preset)]), "render p.toml", 0)
}

fn oversized_json(scale: u32) -> Duration {
    let card = format!("[{}0]", "0,".repeat(3_000_000 * scale as usize));
    timed(&Sandbox::with(&[("c.json", &card)]), "card show c.json", 2)
}

fn split(scale: u32) -> Duration {
    let line = format!("convert '{PRESET}' out.toml --split");
    timed(&generate_workload(scale), &line, 0)
}

fn switches(scale: u32) -> Duration {
    let line = format!("budget '{PRESET}' --switches --tavern . --card Mira --chat chat");
    timed(&generate_workload(scale), &line, 0)
}
