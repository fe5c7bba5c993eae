//! The dialog that asks for a text. What was typed in it is never thrown away without a question.

use std::rc::Rc;
use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};

use super::path_box::{self, PathChoices};
use super::{Chart, Dialog, Menu, MenuEntry, route};
use crate::store::{DialogRoute, DialogStep};
use crate::tui::app::{App, Outcome};
use crate::tui::editor::typing;
use crate::tui::text::TextBox;
use crate::tui::theme::Tone;

const LEAVE_QUESTION: &str = "Keep what you typed?";

type Accept = Rc<dyn Fn(&mut App, &str) -> Outcome>;

/// What accepting the text does. That decides when else than on Enter it may be accepted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InputKind {
    /// It runs a command, such as writing a file, so only Enter accepts it.
    Command,
    /// It changes a value, so a save accepts it first.
    Value,
    /// It is a value that is accepted after each key.
    Live,
    /// It changes nothing and opens the next dialog, so it is accepted again on the way back to that one.
    Step,
    /// It holds a draft's text whose own dialog was not found again.
    Recovered,
}

pub struct Input {
    pub title: String,
    pub help: String,
    pub text_box: TextBox,
    pub kind: InputKind,
    /// This is `None` unless the text is a path.
    pub(super) path_choices: Option<PathChoices>,
    /// Draws what stands below the text, given the number of columns.
    pub chart: Option<fn(&App, usize) -> Chart>,
    pub(super) route: Option<DialogRoute>,
    /// The text that the dialog opened with.
    pub(super) original: Arc<str>,
    /// The text that is in force. Only in a live input does it differ from `original`.
    applied: Arc<str>,
    accept: Accept,
}

impl Input {
    /// The dialog stays open, with the reason, if `accept` refuses.
    pub fn new(
        title: impl Into<String>,
        text: &str,
        accept: impl Fn(&mut App, &str) -> Outcome + 'static,
    ) -> Self {
        let text_box = TextBox::preselected(text);
        Self {
            title: title.into(),
            help: String::new(),
            kind: InputKind::Command,
            path_choices: None,
            chart: None,
            route: None,
            original: text_box.text().clone(),
            applied: text_box.text().clone(),
            text_box,
            accept: Rc::new(accept),
        }
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self
    }

    /// Takes a path, which Tab completes.
    pub fn path(mut self) -> Self {
        self.path_choices = Some(PathChoices::default());
        self
    }

    pub fn value(mut self) -> Self {
        self.kind = InputKind::Value;
        self
    }

    pub fn live(mut self) -> Self {
        self.kind = InputKind::Live;
        self
    }

    pub fn step(mut self) -> Self {
        self.kind = InputKind::Step;
        self
    }

    /// Takes several lines. Such a text is more often added to than replaced, so it does not start out selected.
    pub fn lines(mut self) -> Self {
        self.text_box.takes_lines = true;
        self.text_box.field.place(self.original.len(), false);
        self
    }

    /// Whether the text is nowhere else than in this dialog.
    pub(super) fn holds_unapplied_text(&self) -> bool {
        *self.text_box.text() != self.applied
    }

    fn route_onward(&self) -> Option<DialogRoute> {
        if self.kind != InputKind::Step {
            return None;
        }

        let mut route = self.route.clone()?;
        route.steps.push(DialogStep::Typed {
            title: self.title.clone(),
            text: self.text_box.text().clone(),
        });
        Some(route)
    }
}

pub(super) fn key(app: &mut App, key: KeyEvent) -> Outcome {
    match (key.code, app.dialogs.last_mut()) {
        (KeyCode::Enter, _) => accept(app),
        (KeyCode::Tab, Some(Dialog::Input(input))) if input.path_choices.is_some() => {
            path_box::complete(input);
            Ok(())
        }
        _ => typing::key(app, key),
    }
}

fn pop_input(app: &mut App) -> Option<Input> {
    match app.dialogs.pop_if(|top| matches!(top, Dialog::Input(_))) {
        Some(Dialog::Input(input)) => Some(input),
        _ => None,
    }
}

pub(super) fn accept(app: &mut App) -> Outcome {
    let Some(input) = pop_input(app) else {
        return Ok(());
    };

    let outcome = route::record(app, input.route_onward(), |app| {
        (input.accept)(app, input.text_box.text())
    });
    if outcome.is_err() {
        app.dialogs.push(input.into());
    }
    outcome
}

/// Closes the top input, or asks first if its text was changed.
pub(super) fn leave(app: &mut App) -> Outcome {
    let Some(Dialog::Input(input)) = app.dialogs.last() else {
        return Ok(());
    };
    if *input.text_box.text() == input.original {
        return discard(app);
    }

    let body = format!("You changed the text in \"{}\".", input.title);
    let keep = match input.kind {
        InputKind::Recovered => "Keep it: copy it",
        _ => "Keep it: accept it, as Enter does",
    };
    // The keys are not the tree's `k` and `d`, which a user who expected to be back in the tree may press next.
    let answers = vec![
        MenuEntry::new("Go on editing", |_| Ok(())).keys("e"),
        MenuEntry::new(keep, accept).keys("y"),
        MenuEntry::new("Discard it", discard).keys("n"),
    ];
    app.open(Menu::question(
        LEAVE_QUESTION,
        vec![(body, Tone::Text)],
        answers,
    ))
}

/// Closes the top input, and takes back what a live one has changed.
fn discard(app: &mut App) -> Outcome {
    match pop_input(app) {
        Some(input) if input.applied != input.original => (input.accept)(app, &input.original),
        _ => Ok(()),
    }
}

/// Lets a live input take effect as it stands.
pub fn preview(app: &mut App) -> Outcome {
    let Some(Dialog::Input(input)) = app.dialogs.last() else {
        return Ok(());
    };
    if input.kind != InputKind::Live {
        return Ok(());
    }

    let text = input.text_box.text().clone();
    input.accept.clone()(app, &text)?;
    if let Some(Dialog::Input(input)) = app.dialogs.last_mut() {
        input.applied = text;
    }
    Ok(())
}

/// Accepts a value that is being typed, as before a save. Any other dialog stays as it is.
pub fn commit(app: &mut App) -> Outcome {
    let is_value = |input: &Input| matches!(input.kind, InputKind::Value | InputKind::Live);
    match &app.dialogs[..] {
        [.., Dialog::Input(input)] if is_value(input) => accept(app),
        [.., Dialog::Input(input), Dialog::Menu(question)]
            if is_value(input) && question.title == LEAVE_QUESTION =>
        {
            app.dialogs.pop();
            accept(app)
        }
        _ => Ok(()),
    }
}
