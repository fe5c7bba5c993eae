//! Carrying the open preset's changes to its author's next version, with each conflict settled side by side.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use super::presets::page;
use crate::report::{counted, upgrade};
use crate::store::PresetFile;
use crate::store::upgrade::{UpgradePlan, UpgradeTarget, UpgradeVersions};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::{file_name, typed_path};
use crate::tui::dialog::side_by_side::SideBySide;
use crate::tui::dialog::{Input, Menu, MenuEntry, Viewer, waiting};
use crate::tui::library::{opening, pickers};
use crate::tui::theme::Tone;
use crate::upgrade::UpgradeAnswer;

/// The dialogs of one upgrade all work on its plan.
type SharedPlan = Rc<RefCell<UpgradePlan>>;

pub fn start(app: &mut App) -> Outcome {
    let title = "Upgrade to which version of the author's?";
    pickers::choose_other_preset(app, title, None, |app: &mut App, wanted: &str| {
        let new = app.sources.selection.open_published(wanted)?;
        ask_old(app, new)
    })
}

fn ask_old(app: &mut App, new: PresetFile) -> Outcome {
    let alone = new.clone();
    let without = MenuEntry::new("I no longer have it", move |app| {
        ask_destination(app, None, alone.clone())
    });
    let help = "Your switches and own prompts are then carried over, and you choose among the texts that differ.";

    let title = "Which version did you start from?";
    let take = move |app: &mut App, wanted: &str| {
        let old = app.sources.selection.open_published(wanted)?;
        ask_destination(app, Some(old), new.clone())
    };
    pickers::choose_other_preset(app, title, Some(without.help(help)), take)
}

fn ask_destination(app: &mut App, old: Option<PresetFile>, new: PresetFile) -> Outcome {
    let folder = app.session.file().path.parent().unwrap_or(Path::new(""));
    let slash = if new.path.is_dir() { "/" } else { "" };
    let suggested = folder.join(format!("My {}{slash}", file_name(&new.path)));

    let ask = Input::new(
        "Write the result to",
        &suggested.to_string_lossy(),
        move |app, typed| {
            let versions = UpgradeVersions {
                old: old.clone(),
                mine: app.session.file().clone(),
                new: new.clone(),
            };
            plan(app, versions, typed)
        },
    );
    app.open(
        ask.path()
            .help("A new file. It is written last, when you say so."),
    )
}

fn plan(app: &mut App, versions: UpgradeVersions, typed: &str) -> Outcome {
    let destination = UpgradeTarget {
        path: typed_path(typed)?,
        may_replace: false,
        prompts_dir: app.sources.selection.prompts_dir.clone(),
    };
    // This is checked before the work starts, so that a refused name can be typed again.
    versions.check(&destination)?;

    let mine = app.preset().clone();
    waiting::for_result(
        app,
        "The merge",
        move |_| UpgradePlan::new(versions, &mine, destination),
        |app, plan| confirm(app, plan?),
    )
}

fn confirm(app: &mut App, plan: UpgradePlan) -> Outcome {
    let doubt = plan.upgrade.doubt().map(str::to_owned);
    let plan = Rc::new(RefCell::new(plan));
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
    let listed = plan.clone();
    let mut menu = Menu::form("Upgrade", app, move |_| entries(&listed));

    let plan = plan.clone();
    let at_first = plan.borrow().upgrade.questions.len();
    menu.on_dismiss = Some(Rc::new(move |app| {
        let left = plan.borrow().upgrade.questions.len();
        give_up(app, at_first - left)
    }));
    app.open(menu)
}

fn give_up(app: &mut App, answered: usize) -> Outcome {
    if answered == 0 {
        return close(app);
    }

    let lost = counted(answered, "answer");
    let warning = format!("Nothing is written yet, and you would lose {lost}.");
    let body = vec![(warning, Tone::Warning)];
    let answers = vec![
        MenuEntry::new("Go on with it", |_| Ok(())).keys("n"),
        MenuEntry::new("Give it up", close).keys("y"),
    ];
    app.open(Menu::question("Give the upgrade up?", body, answers))
}

fn close(app: &mut App) -> Outcome {
    app.dialogs.pop();
    app.say("Nothing is written.")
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
    let questions = &plan.upgrade.questions;
    let mut entries = Vec::new();
    for (at, question) in questions.iter().enumerate() {
        let stands = if question.is_conflict() {
            "conflict; yours stands"
        } else {
            "differs; theirs stands"
        };
        let opens = entry(&question.subject, shared, move |app, plan| {
            ask(app, plan, at)
        });
        entries.push(opens.detail(stands));
    }

    let label = format!("Write {}", file_name(&plan.destination.path));
    let mut writes = entry(&label, shared, write);
    if !questions.is_empty() {
        writes = writes.detail(format!("{} not settled", questions.len()));
    }
    entries.push(writes);

    let notes = entry("What is merged without asking", shared, show_notes);
    entries.push(notes.detail(counted(plan.upgrade.notes.len(), "note")));
    entries
}

fn show_notes(app: &mut App, plan: &SharedPlan) -> Outcome {
    let lines = upgrade::lines(plan.borrow().upgrade.notes.iter(), &[]);
    app.open(Viewer::new("What is merged without asking", page(&lines)))
}

/// Shows a question side by side. Once it is answered the next one opens, and after the last the list again.
fn ask(app: &mut App, shared: &SharedPlan, at: usize) -> Outcome {
    let plan = shared.borrow();
    let questions = &plan.upgrade.questions;
    let Some(question) = questions.get(at) else {
        return Ok(());
    };

    let mut choices: Vec<usize> = (0..question.answers.len()).collect();
    choices.sort_by_key(|&index| question.answers[index].0 as u8);
    let mut answers = Vec::new();
    for index in choices {
        let (key, label) = key_and_label(question.answers[index].0);
        let answer = entry(label, shared, move |app, plan| {
            plan.borrow_mut().upgrade.settle(at, index)?;
            ask(app, plan, at)
        });
        answers.push(answer.keys(key));
    }
    answers.push(entry("Skip", shared, move |app, plan| ask(app, plan, at + 1)).keys("s"));

    let mut headings = ["Mine".to_owned(), "Theirs".to_owned()];
    for (heading, side) in headings.iter_mut().zip(&question.sides) {
        if side.is_none() {
            *heading += ": none";
        }
    }
    let title = format!("{} of {}: {}", at + 1, questions.len(), question.subject);
    let texts = question.sides.clone().map(Option::unwrap_or_default);
    app.open(SideBySide::new(title, headings, texts, answers))
}

fn key_and_label(answer: UpgradeAnswer) -> (&'static str, &'static str) {
    match answer {
        UpgradeAnswer::Mine => ("m", "Keep mine"),
        UpgradeAnswer::Theirs => ("t", "Take theirs"),
        UpgradeAnswer::MineFirst => ("M", "Both; mine where they clash"),
        UpgradeAnswer::TheirsFirst => ("T", "Both; theirs where they clash"),
    }
}

fn write(app: &mut App, plan: &SharedPlan) -> Outcome {
    let plan = plan.borrow();
    let written = plan.write()?;
    let mut notes = written.notes;
    if let Some(read_back) = &written.preset {
        notes.extend(upgrade::unheld(&plan.upgrade.preset, read_back));
    }

    let show_notes = move |app: &mut App| {
        if notes.is_empty() {
            return Ok(());
        }
        let lines = upgrade::lines(notes.iter(), &[]);
        app.open(Viewer::new("Written", page(&lines)))
    };
    let path = plan.destination.path.to_string_lossy().into_owned();
    app.dialogs.clear();
    show_notes(app)?;
    app.say(format!("Wrote {path}."))?;

    // Unsaved work is in the new file, but not in the old one, so the user is still asked about it.
    let open_result = move |app: &mut App| {
        opening::adopt(app, opening::read_preset(app, &path)?);
        app.sources.preset_is_named = true;
        show_notes(app)?;
        app.say(format!("Wrote and opened {path}."))
    };
    opening::leave_preset(app, Rc::new(open_result))
}
