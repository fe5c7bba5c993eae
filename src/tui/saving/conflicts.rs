//! Asking which side wins, where the file and the unsaved work changed the same thing.

use super::session::{Question, with_variant};
use crate::model::{Edit, Refusal};
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::compare::diff::changed_part;
use crate::tui::dialog::{Dialog, Menu, MenuEntry};
use crate::tui::privacy;
use crate::tui::text::clipped;
use crate::tui::theme::Tone;

const TITLE: &str = "Conflict";

/// A question must not open under someone's fingers and take their typing for an answer.
pub fn ask_when_idle(app: &mut App) {
    let is_new = app
        .session
        .questions
        .first()
        .is_some_and(|question| !question.was_asked);
    if is_new && app.focus != Pane::Editor && app.dialogs.is_empty() && !app.tree.filter.is_open {
        _ = ask(app);
    }
}

pub fn ask(app: &mut App) -> Outcome {
    app.dialogs
        .retain(|dialog| !matches!(dialog, Dialog::Menu(menu) if menu.title == TITLE));
    let Some(question) = app.session.questions.first_mut() else {
        return Ok(());
    };
    question.was_asked = true;
    let question = question.clone();
    let answer = |label: &str, takes_theirs: bool, keeps_other: bool| {
        let question = question.clone();
        MenuEntry::new(label, move |app| {
            settle(app, &question, takes_theirs, keeps_other)
        })
    };
    let mut body = vec![(
        format!(
            "{} was changed both here and in the file.",
            question.conflict.subject
        ),
        Tone::Text,
    )];
    let sides = question
        .conflict
        .values
        .iter()
        .flat_map(|[theirs, mine]| changed_part(theirs, mine))
        .zip(["File:", "Mine:"]);
    body.extend(
        sides
            .filter(|_| !privacy::is_on(app))
            .map(|((text, tone), side)| {
                (
                    format!(
                        "{side}{}",
                        clipped(&text[1..].replace("\n- ", " ").replace("\n+ ", " "), 200)
                    ),
                    tone,
                )
            }),
    );
    let answers = match question.kept_as {
        Some(_) => vec![
            answer("Use mine, and keep the file's as a variant", false, true),
            answer("Use the file's, and keep mine as a variant", true, true),
            answer("Use mine alone", false, false),
            answer("Use the file's alone", true, false),
        ],
        None => vec![
            answer("Use mine", false, false),
            answer("Use the file's", true, false),
        ],
    };
    app.open(Menu::question(TITLE, body, answers))
}

fn settle(app: &mut App, question: &Question, takes_theirs: bool, keeps_other: bool) -> Outcome {
    app.session
        .questions
        .retain(|asked| asked.conflict.key != question.conflict.key);
    let mut preset = app
        .preset()
        .edited(takes_theirs.then(|| question.conflict.take_theirs.clone()))?;
    if let Some((id, name)) = question
        .kept_as
        .as_ref()
        .filter(|_| takes_theirs || !keeps_other)
    {
        preset = preset.edited([Edit::DropVariant(id.clone(), name.clone())])?;
        if keeps_other {
            let mine = app
                .preset()
                .item(id)
                .ok_or(Refusal::new("that item is gone"))?
                .editable_text();
            preset = with_variant(&preset, id, "mine", mine)?.1;
        }
    }
    app.session
        .advance(preset, "settling the conflict", app.bookmark());
    app.say(format!("Settled. {} saves.", app.key_for("save")))
}
