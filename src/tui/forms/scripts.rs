//! Listing, switching, editing and trying regex scripts.

use std::rc::Rc;

use strum::IntoEnumIterator;

use super::script_trial;
use crate::assemble::{ScriptPermissions, try_script};
use crate::model::{Edit, Preset, Refusal, RegexScript, Scene, ScriptTarget};
use crate::provider::target;
use crate::report::counted;
use crate::tui::app::{App, Outcome};
use crate::tui::compare::diff::changed_part;
use crate::tui::dialog::form::{
    check_box, name, next_of, number, on_or_off, or_empty, toggled, typed,
};
use crate::tui::dialog::{Dialog, Input, Menu, MenuEntry, Page, waiting};
use crate::tui::theme::Tone;

pub const FORM_TITLE: &str = "Regex script";
pub const SAMPLE_TITLE: &str = "Sample to try it on";

/// A text of a script, whose effect shows as it is typed.
pub struct ScriptText {
    pub label: &'static str,
    help: &'static str,
    get: fn(&RegexScript) -> String,
    pub set: fn(&mut RegexScript, &str),
}

pub static TEXT_FIELDS: [ScriptText; 3] = [
    ScriptText {
        label: "Find",
        help: "A JavaScript pattern, bare or as /pattern/flags.",
        get: |script| script.find.clone(),
        set: |script, typed| typed.clone_into(&mut script.find),
    },
    ScriptText {
        label: "Replace with",
        help: "$1, $<name> and {{match}} insert what was found. Macros run.",
        get: |script| script.replace.clone(),
        set: |script, typed| typed.clone_into(&mut script.replace),
    },
    ScriptText {
        label: "Trim out",
        help: "One text a line, removed from what is inserted.",
        get: |script| script.trim.join("\n"),
        set: |script, typed| {
            let lines = typed.lines().filter(|line| !line.is_empty());
            script.trim = lines.map(str::to_owned).collect();
        },
    },
];

pub fn open(app: &mut App) -> Outcome {
    app.open(Menu::form("Regex scripts", app, list_entries))
}

fn list_entries(app: &App) -> Vec<MenuEntry> {
    let scene = &app.sources.scene.scene;
    let permissions = ScriptPermissions::of(app.preset(), scene);
    let bar = |is_allowed: bool| match (permissions.extension, is_allowed || scene.allows_scripts) {
        (false, _) => Some("extension off"),
        (true, false) => Some("not allowed"),
        (true, true) => None,
    };

    let mut entries = Vec::new();
    entries.extend(permission_entry(app));
    for script in app.preset().scripts.iter() {
        entries.push(own_entry(script, bar(permissions.preset)));
    }
    entries.push(MenuEntry::new("New script…", |app| {
        app.open(Input::new("Name of the new script", "", add))
    }));

    for script in scene.profile.scripts.iter() {
        entries.push(foreign_entry(script, "SillyTavern's settings", bar(true)));
    }
    if let Some(card) = scene.card() {
        for script in card.scripts.iter() {
            entries.push(foreign_entry(script, "the card", bar(permissions.card)));
        }
    }
    entries
}

/// The switch that assumes permission, if there are scripts that lack it.
fn permission_entry(app: &App) -> Option<MenuEntry> {
    let scene = &app.sources.scene.scene;
    let permissions = ScriptPermissions::of(app.preset(), scene);
    let mut barred = 0;
    if !permissions.preset {
        barred += app.preset().scripts.len();
    }
    if let Some(card) = scene.card().filter(|_| !permissions.card) {
        barred += card.scripts.len();
    }
    if barred == 0 || !permissions.extension {
        return None;
    }

    let assumes = scene.allows_scripts;
    let switch = move |app: &mut App| {
        app.sources.stage(|scene| scene.allows_scripts = !assumes);
        Ok(())
    };
    let help = "For the preview only. SillyTavern allows scripts by the name of the preset or card, \
        so a new version or a copy has to be allowed there again.";
    let entry = MenuEntry::new(
        format!("{} Assume them allowed", check_box(assumes)),
        switch,
    )
    .detail(format!(
        "SillyTavern will not run {}",
        counted(barred, "script")
    ))
    .help(help);
    Some(entry.tone(Tone::Warning))
}

/// `bar` is what keeps the script from running, whatever its own switch says.
fn list_entry(
    script: &RegexScript,
    bar: Option<&str>,
    run: impl Fn(&mut App) -> Outcome + 'static,
) -> MenuEntry {
    let mark = match bar {
        Some(_) if script.enabled => "[!]",
        _ => check_box(script.enabled),
    };
    let mut detail = format!("{} · {}", script.stage, script.find);
    if let Some(bar) = bar {
        detail = format!("{bar} · {detail}");
    }

    let entry = MenuEntry::new(format!("{mark} {}", script.name), run).detail(detail);
    if script.enabled && bar.is_none() {
        entry
    } else {
        entry.tone(Tone::Quiet)
    }
}

fn own_entry(script: &RegexScript, bar: Option<&str>) -> MenuEntry {
    let (for_enter, for_space) = (script.id.clone(), script.id.clone());
    list_entry(script, bar, move |app| open_one(app, for_enter.clone()))
        .switch(move |app| change(app, &for_space, |script| script.enabled = !script.enabled))
        .help("Enter opens it. Space switches it.")
}

fn foreign_entry(script: &RegexScript, owner: &str, bar: Option<&str>) -> MenuEntry {
    let tried = script.clone();
    let help =
        format!("It belongs to {owner}, and is not edited here. Enter tries it on the chat.");
    list_entry(script, bar, move |app| try_on_chat(app, tried.clone())).help(help)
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
    app.script_trial.id.clone_from(&id);
    let mut form = Menu::form(FORM_TITLE, app, move |app| {
        let sample = &app.script_trial.sample;
        match app.preset().scripts.iter().find(|script| script.id == id) {
            Some(script) => ScriptForm { script, sample }.entries(),
            None => Vec::new(),
        }
    });
    form.chart = Some(script_trial::in_form);
    app.open(form)
}

/// Has the entry's input show what the script does.
fn with_trial(mut entry: MenuEntry) -> MenuEntry {
    let ask = entry.run;
    entry.run = Rc::new(move |app| {
        ask(app)?;
        if let Some(Dialog::Input(input)) = app.dialogs.last_mut() {
            input.chart = Some(script_trial::while_typing);
        }
        Ok(())
    });
    entry
}

/// Makes the lines of one script's form.
struct ScriptForm<'a> {
    script: &'a RegexScript,
    sample: &'a str,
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
        entries.extend(TEXT_FIELDS.iter().map(|field| self.text(field)));
        entries.push(self.sample_entry());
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

    fn sample_entry(&self) -> MenuEntry {
        let help = "It is not saved. While it is empty, the script is tried on the chat.";
        with_trial(typed(
            SAMPLE_TITLE,
            self.sample,
            help,
            true,
            |app, typed| {
                typed.clone_into(&mut app.script_trial.sample);
                Ok(())
            },
        ))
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

    fn text(&self, field: &'static ScriptText) -> MenuEntry {
        let id = self.script.id.clone();
        let value = (field.get)(self.script);
        with_trial(typed(
            field.label,
            value,
            field.help,
            true,
            move |app, typed| change(app, &id, |script| (field.set)(script, typed)),
        ))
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
    let (mut changes, problems) = try_script(script, None, preset, scene, &target(preset, scene));
    changes.retain(|text| text.before != text.after);
    let mut page = Page::new();
    for problem in &problems {
        page.push((problem.to_string(), Tone::Error));
    }

    let messages = &scene.chat.messages;
    let total = counted(messages.len(), "message");
    let summary = format!("It changes {} of {total}, newest first.", changes.len());
    page.push((summary, Tone::Notice));

    for text in changes {
        if let Some(index) = text.message {
            let heading = format!("message {index}, from {}", messages[index].name);
            page.push((heading, Tone::Title));
        }
        page.extend(changed_part(&text.before, &text.after));
    }
    page
}
