//! Carrying the open preset's changes to its author's next version, with each conflict settled side by side.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use super::presets::{page, typed_preset};
use crate::report::{counted, upgrade};
use crate::store::upgrade::{UpgradePlan, UpgradeTarget, UpgradeVersions};
use crate::store::{PresetFile, expand_home};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::side_by_side::SideBySide;
use crate::tui::dialog::{Input, Menu, MenuEntry, Viewer, waiting};
use crate::tui::theme::Tone;
use crate::upgrade::UpgradeAnswer;

type SharedPlan = Rc<RefCell<UpgradePlan>>;

pub fn start(app: &mut App) -> Outcome {
    let ask = Input::new("Upgrade to", "", |app, typed| {
        ask_old(
            app,
            app.sources
                .selection
                .open_published(&typed_preset(typed)?)?,
        )
    })
    .step();
    app.open(ask.help("The author's next version: a path, or the name of a preset. No file that is read is changed."))
}

fn ask_old(app: &mut App, new: PresetFile) -> Outcome {
    let ask = Input::new(
        "The version that you started from",
        "",
        move |app, typed| {
            let old = typed_preset(typed)
                .ok()
                .map(|old| app.sources.selection.open_published(&old))
                .transpose()?;
            ask_destination(app, old, new.clone())
        },
    )
    .step();
    app.open(ask.help("Leave it empty if you no longer have it. Your switches and own prompts are then carried over, and you choose among the texts that differ."))
}

fn ask_destination(app: &mut App, old: Option<PresetFile>, new: PresetFile) -> Outcome {
    let (folder, name) = (
        app.session.file().path.parent().unwrap_or(Path::new("")),
        new.path.file_name().unwrap_or_default(),
    );
    let suggested = folder
        .join(format!(
            "My {}{}",
            name.to_string_lossy(),
            if new.path.is_dir() { "/" } else { "" }
        ))
        .to_string_lossy()
        .into_owned();
    let ask = Input::new("Write the result to", &suggested, move |app, typed| {
        let (path, prompts_dir) = (
            expand_home(Path::new(&crate::tui::dialog::form::name(typed)?)),
            app.sources.selection.prompts_dir.clone(),
        );
        let versions = UpgradeVersions {
            old: old.clone(),
            mine: app.session.file().clone(),
            new: new.clone(),
        };
        let (destination, mine) = (
            UpgradeTarget {
                path,
                may_replace: false,
                prompts_dir,
            },
            app.preset().clone(),
        );
        // Here, so that a refused name can be typed again.
        versions.check(&destination)?;
        waiting::for_result(
            app,
            "The merge",
            move |_| UpgradePlan::new(versions, &mine, destination),
            |app, plan| confirm(app, plan?),
        )
    });
    app.open(ask.help("A new file. It is written last, when you say so."))
}

fn confirm(app: &mut App, plan: UpgradePlan) -> Outcome {
    let (doubt, plan) = (
        plan.upgrade.doubt().map(str::to_owned),
        Rc::new(RefCell::new(plan)),
    );
    let Some(doubt) = doubt else {
        return open(app, &plan);
    };
    let answers = vec![
        MenuEntry::new("Stop", |_| Ok(())).keys("n"),
        entry("Merge them all the same", &plan, open).keys("y"),
    ];
    app.open(Menu::question(
        "Are these versions of one preset?",
        vec![(format!("{doubt}."), Tone::Warning)],
        answers,
    ))
}

fn open(app: &mut App, plan: &SharedPlan) -> Outcome {
    let (listed, left, at_first) = (
        plan.clone(),
        plan.clone(),
        plan.borrow().upgrade.questions.len(),
    );
    let list = Menu::form("Upgrade", app, move |_| entries(&listed));
    let leave = move |app: &mut App| give_up(app, at_first - left.borrow().upgrade.questions.len());
    app.open(Menu {
        on_dismiss: Some(Rc::new(leave)),
        ..list
    })
}

fn give_up(app: &mut App, answered: usize) -> Outcome {
    let close = |app: &mut App| {
        app.dialogs.pop();
        app.say("Nothing is written.")
    };
    if answered == 0 {
        return close(app);
    }
    let body = vec![(
        format!(
            "Nothing is written yet, and you would lose {}.",
            counted(answered, "answer")
        ),
        Tone::Warning,
    )];
    let answers = vec![
        MenuEntry::new("Go on with it", |_| Ok(())).keys("n"),
        MenuEntry::new("Give it up", close).keys("y"),
    ];
    app.open(Menu::question("Give the upgrade up?", body, answers))
}

fn entry(
    label: &str,
    plan: &SharedPlan,
    run: impl Fn(&mut App, &SharedPlan) -> Outcome + 'static,
) -> MenuEntry {
    let plan = plan.clone();
    MenuEntry::new(label, move |app| run(app, &plan))
}

fn entries(shared: &SharedPlan) -> Vec<MenuEntry> {
    let plan = shared.borrow();
    let questions = plan
        .upgrade
        .questions
        .iter()
        .enumerate()
        .map(|(at, question)| {
            let stands = if question.is_conflict() {
                "conflict; yours stands"
            } else {
                "differs; theirs stands"
            };
            entry(&question.subject, shared, move |app, plan| {
                show(app, plan, at)
            })
            .detail(stands)
        });
    let name = plan
        .destination
        .path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let open = Some(plan.upgrade.questions.len())
        .filter(|&count| count > 0)
        .map(|count| format!("{count} not settled"));
    let notes = entry("What is merged without asking", shared, |app, plan| {
        let lines = upgrade::lines(plan.borrow().upgrade.notes.iter(), &[]);
        app.open(Viewer::new("What is merged without asking", page(&lines)))
    });
    let write = entry(&format!("Write {name}"), shared, write).detail(open.unwrap_or_default());
    questions
        .chain([
            write,
            notes.detail(counted(plan.upgrade.notes.len(), "note")),
        ])
        .collect()
}

/// Once it is answered the next one opens, and after the last the list again.
fn show(app: &mut App, shared: &SharedPlan, at: usize) -> Outcome {
    let plan = shared.borrow();
    let Some(question) = plan.upgrade.questions.get(at) else {
        return Ok(());
    };
    let answer = |(index, (answer, _)): (usize, &(UpgradeAnswer, _))| {
        let (key, label) = match answer {
            UpgradeAnswer::Mine => ("m", "Keep mine"),
            UpgradeAnswer::Theirs => ("t", "Take theirs"),
            UpgradeAnswer::MineFirst => ("M", "Both; mine where they clash"),
            UpgradeAnswer::TheirsFirst => ("T", "Both; theirs where they clash"),
        };
        let settle = move |app: &mut App, plan: &SharedPlan| {
            plan.borrow_mut().upgrade.settle(at, index)?;
            show(app, plan, at)
        };
        (*answer as u8, entry(label, shared, settle).keys(key))
    };
    let mut answers: Vec<(u8, MenuEntry)> =
        question.answers.iter().enumerate().map(answer).collect();
    answers.sort_by_key(|&(rank, _)| rank);
    let skip = entry("Skip", shared, move |app, plan| show(app, plan, at + 1)).keys("s");
    let headings = [0, 1].map(|side| {
        format!(
            "{}{}",
            ["Mine", "Theirs"][side],
            if question.sides[side].is_none() {
                ": none"
            } else {
                ""
            }
        )
    });
    let title = format!(
        "{} of {}: {}",
        at + 1,
        plan.upgrade.questions.len(),
        question.subject
    );
    let answers = answers
        .into_iter()
        .map(|(_, entry)| entry)
        .chain([skip])
        .collect();
    app.open(SideBySide::new(
        title,
        headings,
        question.sides.clone().map(Option::unwrap_or_default),
        answers,
    ))
}

fn write(app: &mut App, plan: &SharedPlan) -> Outcome {
    let plan = plan.borrow();
    let mut written = plan.write()?;
    written.notes.extend(
        written
            .preset
            .iter()
            .flat_map(|read| upgrade::unheld(&plan.upgrade.preset, read)),
    );
    app.dialogs.clear();
    let message = format!(
        "Wrote {}. The open preset is as it was.",
        plan.destination.path.display()
    );
    if !written.notes.is_empty() {
        app.open(Viewer::new(
            "Written",
            page(&upgrade::lines(written.notes.iter(), &[])),
        ))?;
    }
    app.say(message)
}
