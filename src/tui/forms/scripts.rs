//! Listing, switching, editing and trying regex scripts.

use strum::IntoEnumIterator;

use crate::assemble::try_script;
use crate::model::{Edit, Refusal, RegexScript, ScriptTarget};
use crate::provider::target;
use crate::report::{Caches, counted};
use crate::tui::app::{App, Outcome};
use crate::tui::compare::diff::changed_part;
use crate::tui::dialog::form::{check_box, name, next_of, number, on_or_off, toggled, typed};
use crate::tui::dialog::{Input, Menu, MenuEntry, Page, waiting};
use crate::tui::theme::Tone;

pub fn open(app: &mut App) -> Outcome {
    app.open(Menu::form("Regex scripts", app, |app| {
        let row = |script: &RegexScript, run: MenuEntry| {
            run.detail(format!("{} · {}", script.stage, script.find))
        };
        let label = |script: &RegexScript| format!("{} {}", check_box(script.enabled), script.name);
        let own = app.preset().scripts.iter().map(|script| {
            let (id, flipped) = (script.id.clone(), script.id.clone());
            let entry = MenuEntry::new(label(script), move |app| open_one(app, id.clone()))
                .help("Enter opens it. Space switches it.");
            row(
                script,
                entry.switch(move |app| {
                    change(app, &flipped, |script| script.enabled = !script.enabled)
                }),
            )
        });
        let scene = &app.sources.scene.scene;
        let others = scene
            .profile
            .scripts
            .iter()
            .map(|script| (script, "SillyTavern's settings"))
            .chain(
                scene
                    .card()
                    .into_iter()
                    .flat_map(|card| &card.scripts)
                    .map(|script| (script, "the card")),
            );
        let others = others.map(|(script, owner)| {
            let tried = script.clone();
            row(
                script,
                MenuEntry::new(label(script), move |app| try_on_chat(app, tried.clone())).help(
                    format!(
                        "It belongs to {owner}, and is not edited here. Enter tries it on the chat."
                    ),
                ),
            )
        });
        own.chain([MenuEntry::new("New script…", add)])
            .chain(others)
            .collect()
    }))
}

fn add(app: &mut App) -> Outcome {
    app.open(Input::new("Name of the new script", "", |app, typed| {
        let (id, targets) = (
            uuid::Uuid::new_v4().to_string(),
            vec![ScriptTarget::User, ScriptTarget::Assistant],
        );
        let script = RegexScript {
            id: id.clone(),
            name: name(typed)?,
            enabled: true,
            targets,
            ..RegexScript::default()
        };
        app.edit(
            "the new script",
            [Edit::Scripts(
                [&app.preset().scripts[..], &[script]].concat(),
            )],
        )?;
        open_one(app, id)
    }))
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
        app.preset()
            .scripts
            .iter()
            .find(|script| script.id == id)
            .map(entries)
            .unwrap_or_default()
    }))
}

fn entries(script: &RegexScript) -> Vec<MenuEntry> {
    let step = |label: &str, value: &dyn ToString, help: &str, next: RegexScript| {
        MenuEntry::new(label, move |app| {
            change(app, &next.id, |script| *script = next.clone())
        })
        .detail(value.to_string())
        .help(help)
    };
    let text = |label: &str,
                value: String,
                help: &str,
                takes_lines: bool,
                set: fn(&mut RegexScript, &str) -> Outcome| {
        let script = script.clone();
        typed(label, value, help, takes_lines, move |app, typed| {
            let mut next = script.clone();
            set(&mut next, typed)?;
            change(app, &script.id, |script| *script = next)
        })
    };
    let list = |label: &str, run: fn(&mut Vec<RegexScript>, usize)| {
        let id = script.id.clone();
        MenuEntry::new(label, move |app| rearrange(app, &id, run))
    };
    let (tried, now) = (script.clone(), || script.clone());
    let depth = |depth: Option<f64>| depth.map(|depth| depth.to_string()).unwrap_or_default();
    let stages =
        "request: only what is sent. display: only what is shown. stored: a new message, for good.";
    let mut entries = vec![
        step(
            "Switch",
            &on_or_off(script.enabled),
            "",
            RegexScript {
                enabled: !script.enabled,
                ..now()
            },
        ),
        MenuEntry::new("Try it on the chat", move |app| {
            try_on_chat(app, tried.clone())
        })
        .help("Shows what this script alone does to each message."),
        text("Name", script.name.clone(), "", false, |script, typed| {
            name(typed).map(|name| script.name = name)
        }),
        text(
            "Find",
            script.find.clone(),
            "A JavaScript pattern, bare or as /pattern/flags.",
            true,
            |script, typed| {
                typed.clone_into(&mut script.find);
                Ok(())
            },
        ),
        text(
            "Replace with",
            script.replace.clone(),
            "$1, $<name> and {{match}} insert what was found. Macros run.",
            true,
            |script, typed| {
                typed.clone_into(&mut script.replace);
                Ok(())
            },
        ),
        text(
            "Trim out",
            script.trim.join("\n"),
            "One text a line, removed from what is inserted.",
            true,
            |script, typed| {
                script.trim = typed
                    .lines()
                    .filter(|line| !line.is_empty())
                    .map(str::to_owned)
                    .collect();
                Ok(())
            },
        ),
        step(
            "Changes",
            &script.stage,
            stages,
            RegexScript {
                stage: next_of(script.stage),
                ..now()
            },
        ),
        step(
            "Macros in Find",
            &script.substitution,
            "Whether they run, and whether their results are escaped.",
            RegexScript {
                substitution: next_of(script.substitution),
                ..now()
            },
        ),
        text(
            "Least depth",
            depth(script.min_depth),
            "0 is the newest message. Empty is no limit.",
            false,
            |script, typed| {
                number::<i32>(typed).map(|depth| script.min_depth = depth.map(f64::from))
            },
        ),
        text(
            "Greatest depth",
            depth(script.max_depth),
            "Empty is no limit.",
            false,
            |script, typed| {
                number::<i32>(typed).map(|depth| script.max_depth = depth.map(f64::from))
            },
        ),
    ];
    entries.extend(ScriptTarget::iter().map(|target| {
        let next = RegexScript {
            targets: toggled(&script.targets, &target),
            ..now()
        };
        step(
            &format!("Runs on: {target}"),
            &check_box(script.targets.contains(&target)),
            "",
            next,
        )
    }));
    entries.extend([
        list("Run earlier", |scripts, index| {
            scripts.swap(index, index.saturating_sub(1))
        })
        .help("Each script works on what the one before it left."),
        list("Run later", |scripts, index| {
            let next = (index + 1).min(scripts.len() - 1);
            scripts.swap(index, next);
        }),
        list("Delete", |scripts, index| drop(scripts.remove(index))).closing(),
    ]);
    entries
}

fn try_on_chat(app: &mut App, script: RegexScript) -> Outcome {
    let (preset, scene) = (app.preset().clone(), app.sources.scene.scene.clone());
    let title = format!("{} on the chat", script.name);
    let trial = move |_: &mut Caches| {
        let (changes, problems) = try_script(&script, &preset, &scene, &target(&preset, &scene));
        let mut page: Page = problems
            .iter()
            .map(|problem| (problem.to_string(), Tone::Error))
            .collect();
        page.push((
            format!(
                "It changes {} of {}, newest first.",
                changes.len(),
                counted(scene.chat.messages.len(), "message")
            ),
            Tone::Notice,
        ));
        for (index, before, after) in changes {
            page.push((
                format!("message {index}, from {}", scene.chat.messages[index].name),
                Tone::Title,
            ));
            page.extend(changed_part(&before, &after));
        }
        page
    };
    waiting::for_page(app, &title, trial)
}
