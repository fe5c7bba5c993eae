//! Listing, switching, editing and trying regex scripts.

use strum::IntoEnumIterator;

use crate::assemble::try_script;
use crate::model::{Edit, Preset, Refusal, RegexScript, Scene, ScriptTarget};
use crate::provider::target;
use crate::report::counted;
use crate::tui::app::{App, Outcome};
use crate::tui::compare::diff::changed_part;
use crate::tui::dialog::form::{
    check_box, name, next_of, number, on_or_off, or_empty, toggled, typed,
};
use crate::tui::dialog::{Input, Menu, MenuEntry, Page, waiting};
use crate::tui::theme::Tone;

pub fn open(app: &mut App) -> Outcome {
    app.open(Menu::form("Regex scripts", app, list_entries))
}

fn list_entries(app: &App) -> Vec<MenuEntry> {
    let mut entries: Vec<MenuEntry> = app.preset().scripts.iter().map(own_entry).collect();
    entries.push(MenuEntry::new("New script…", |app| {
        app.open(Input::new("Name of the new script", "", add))
    }));

    let scene = &app.sources.scene.scene;
    for script in scene.profile.scripts.iter() {
        entries.push(foreign_entry(script, "SillyTavern's settings"));
    }
    if let Some(card) = scene.card() {
        for script in card.scripts.iter() {
            entries.push(foreign_entry(script, "the card"));
        }
    }
    entries
}

fn list_entry(script: &RegexScript, run: impl Fn(&mut App) -> Outcome + 'static) -> MenuEntry {
    let label = format!("{} {}", check_box(script.enabled), script.name);
    MenuEntry::new(label, run).detail(format!("{} · {}", script.stage, script.find))
}

fn own_entry(script: &RegexScript) -> MenuEntry {
    let (for_enter, for_space) = (script.id.clone(), script.id.clone());
    list_entry(script, move |app| open_one(app, for_enter.clone()))
        .switch(move |app| change(app, &for_space, |script| script.enabled = !script.enabled))
        .help("Enter opens it. Space switches it.")
}

fn foreign_entry(script: &RegexScript, owner: &str) -> MenuEntry {
    let tried = script.clone();
    let help =
        format!("It belongs to {owner}, and is not edited here. Enter tries it on the chat.");
    list_entry(script, move |app| try_on_chat(app, tried.clone())).help(help)
}

fn add(app: &mut App, typed: &str) -> Outcome {
    let id = uuid::Uuid::new_v4().to_string();
    let mut scripts = app.preset().scripts.to_vec();
    scripts.push(RegexScript {
        id: id.clone(),
        name: name(typed)?,
        enabled: true,
        targets: vec![ScriptTarget::User, ScriptTarget::Assistant],
        ..RegexScript::default()
    });

    app.edit("the new script", [Edit::Scripts(scripts)])?;
    open_one(app, id)
}

fn rearrange(
    app: &mut App,
    id: &str,
    change: impl FnOnce(&mut Vec<RegexScript>, usize),
) -> Outcome {
    let mut scripts = app.preset().scripts.to_vec();
    let index = scripts
        .iter()
        .position(|script| script.id == id)
        .ok_or(Refusal::new("that script is gone"))?;
    change(&mut scripts, index);
    app.edit("the change to the script", [Edit::Scripts(scripts)])
}

fn change(app: &mut App, id: &str, change: impl FnOnce(&mut RegexScript)) -> Outcome {
    rearrange(app, id, |scripts, index| change(&mut scripts[index]))
}

fn open_one(app: &mut App, id: String) -> Outcome {
    app.open(Menu::form("Regex script", app, move |app| {
        match app.preset().scripts.iter().find(|script| script.id == id) {
            Some(script) => ScriptForm { script }.entries(),
            None => Vec::new(),
        }
    }))
}

/// Makes the lines of one script's form.
struct ScriptForm<'a> {
    script: &'a RegexScript,
}

impl ScriptForm<'_> {
    fn entries(&self) -> Vec<MenuEntry> {
        let tried = self.script.clone();
        let mut entries = vec![
            self.stepping("Switch", |script| script.enabled = !script.enabled)
                .detail(on_or_off(self.script.enabled)),
            MenuEntry::new("Try it on the chat", move |app| {
                try_on_chat(app, tried.clone())
            })
            .help("Shows what this script alone does to each message."),
            self.name_entry(),
        ];
        entries.extend(self.text_entries());
        entries.extend(self.scope_entries());
        entries.extend(self.order_entries());
        entries
    }

    fn name_entry(&self) -> MenuEntry {
        let id = self.script.id.clone();
        typed("Name", &self.script.name, "", false, move |app, typed| {
            let name = name(typed)?;
            change(app, &id, |script| script.name = name)
        })
    }

    /// What the script looks for, and what it writes.
    fn text_entries(&self) -> [MenuEntry; 3] {
        let help = "A JavaScript pattern, bare or as /pattern/flags.";
        let find = self.text("Find", &self.script.find, help, |script, typed| {
            typed.clone_into(&mut script.find);
        });

        let help = "$1, $<name> and {{match}} insert what was found. Macros run.";
        let replace = self.text(
            "Replace with",
            &self.script.replace,
            help,
            |script, typed| {
                typed.clone_into(&mut script.replace);
            },
        );

        let help = "One text a line, removed from what is inserted.";
        let trim = self.text(
            "Trim out",
            &self.script.trim.join("\n"),
            help,
            |script, typed| {
                let lines = typed.lines().filter(|line| !line.is_empty());
                script.trim = lines.map(str::to_owned).collect();
            },
        );
        [find, replace, trim]
    }

    /// When the script runs, and on which texts.
    fn scope_entries(&self) -> Vec<MenuEntry> {
        let script = self.script;
        let stages = "request: only what is sent. display: only what is shown. stored: a new message, for good.";
        let least_help = "0 is the newest message. Empty is no limit.";
        let mut entries = vec![
            self.stepping("Changes", |script| script.stage = next_of(script.stage))
                .detail(script.stage)
                .help(stages),
            self.stepping("Macros in Find", |script| {
                script.substitution = next_of(script.substitution)
            })
            .detail(script.substitution)
            .help("Whether they run, and whether their results are escaped."),
            self.depth(
                "Least depth",
                script.min_depth,
                least_help,
                |script, depth| script.min_depth = depth,
            ),
            self.depth(
                "Greatest depth",
                script.max_depth,
                "Empty is no limit.",
                |script, depth| script.max_depth = depth,
            ),
        ];

        for target in ScriptTarget::iter() {
            let entry = self.stepping(&format!("Runs on: {target}"), move |script| {
                script.targets = toggled(&script.targets, &target);
            });
            entries.push(entry.detail(check_box(script.targets.contains(&target))));
        }
        entries
    }

    fn order_entries(&self) -> [MenuEntry; 3] {
        let earlier = self.rearranging("Run earlier", |scripts, index| {
            scripts.swap(index, index.saturating_sub(1));
        });
        let later = self.rearranging("Run later", |scripts, index| {
            let next = (index + 1).min(scripts.len() - 1);
            scripts.swap(index, next);
        });
        let delete = self.rearranging("Delete", |scripts, index| {
            scripts.remove(index);
        });
        [
            earlier.help("Each script works on what the one before it left."),
            later,
            delete.closing(),
        ]
    }

    fn stepping(&self, label: &str, step: impl Fn(&mut RegexScript) + 'static) -> MenuEntry {
        let id = self.script.id.clone();
        MenuEntry::new(label, move |app| change(app, &id, &step))
    }

    fn text(
        &self,
        label: &str,
        value: &str,
        help: &str,
        set: fn(&mut RegexScript, &str),
    ) -> MenuEntry {
        let id = self.script.id.clone();
        typed(label, value, help, true, move |app, typed| {
            change(app, &id, |script| set(script, typed))
        })
    }

    fn depth(
        &self,
        label: &str,
        value: Option<f64>,
        help: &str,
        set: fn(&mut RegexScript, Option<f64>),
    ) -> MenuEntry {
        let id = self.script.id.clone();
        typed(label, or_empty(value), help, false, move |app, typed| {
            let depth = number::<i32>(typed)?.map(f64::from);
            change(app, &id, |script| set(script, depth))
        })
    }

    fn rearranging(&self, label: &str, run: fn(&mut Vec<RegexScript>, usize)) -> MenuEntry {
        let id = self.script.id.clone();
        MenuEntry::new(label, move |app| rearrange(app, &id, run))
    }
}

fn try_on_chat(app: &mut App, script: RegexScript) -> Outcome {
    let title = format!("{} on the chat", script.name);
    let preset = app.preset().clone();
    let scene = app.sources.scene.scene.clone();
    waiting::for_page(app, &title, move |_| trial_page(&script, &preset, &scene))
}

/// What the script alone does to each message.
fn trial_page(script: &RegexScript, preset: &Preset, scene: &Scene) -> Page {
    let (changes, problems) = try_script(script, preset, scene, &target(preset, scene));
    let mut page = Page::new();
    for problem in &problems {
        page.push((problem.to_string(), Tone::Error));
    }

    let messages = &scene.chat.messages;
    let total = counted(messages.len(), "message");
    let summary = format!("It changes {} of {total}, newest first.", changes.len());
    page.push((summary, Tone::Notice));

    for (index, before, after) in changes {
        let heading = format!("message {index}, from {}", messages[index].name);
        page.push((heading, Tone::Title));
        page.extend(changed_part(&before, &after));
    }
    page
}
