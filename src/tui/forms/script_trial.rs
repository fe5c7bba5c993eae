//! Tries the regex script whose form is open, after each key, on a sample or on the chat.
//!
//! A pattern that is half typed can run for seconds, so this is a background job, and it never touches the preset.

use super::scripts::{FORM_TITLE, SAMPLE_TITLE, TEXT_FIELDS};
use crate::assemble::{TriedText, try_script};
use crate::model::{Diagnostic, Preset, RegexScript, Scene};
use crate::provider::target;
use crate::report::counted;
use crate::tui::app::App;
use crate::tui::background::{Job, JobContext};
use crate::tui::canvas::wrapped_text;
use crate::tui::dialog::{Chart, Dialog, Page};
use crate::tui::text::{clipped, clipped_start, width};
use crate::tui::theme::Tone;

/// The rows of results above the form, and below a text that is being typed. They are fixed, so that nothing jumps.
const ROWS_IN_FORM: usize = 4;
const ROWS_WHILE_TYPING: usize = 8;
/// How many bytes beside a match are looked at.
const REACH: usize = 300;

#[derive(Default)]
pub struct ScriptTrial {
    /// The id of the script whose form was last opened.
    pub id: String,
    /// While this is empty, the chat is used.
    pub sample: String,
    /// It may be a key behind, which is better than a flicker.
    pub latest: Option<TrialResult>,
    /// The script, the sample and the scene's revision of the last job.
    asked: Option<(RegexScript, String, u64)>,
}

pub struct TrialResult {
    script: RegexScript,
    is_on_sample: bool,
    texts: Vec<TriedText>,
    problems: Vec<Diagnostic>,
}

pub struct ScriptTrialJob {
    script: RegexScript,
    sample: String,
    preset: Preset,
    scene: Scene,
}

impl ScriptTrialJob {
    /// Returns `None` unless a script's form is open, and something has changed since the last job.
    pub fn next(app: &mut App) -> Option<Self> {
        let (script, sample) = as_typed(app)?;
        let asked = Some((script.clone(), sample.clone(), app.sources.revision));
        if app.script_trial.asked == asked {
            return None;
        }
        app.script_trial.asked = asked;

        Some(Self {
            script,
            sample,
            preset: app.preset().clone(),
            scene: app.sources.scene.scene.clone(),
        })
    }

    pub fn result(self) -> TrialResult {
        let sample = Some(self.sample.as_str()).filter(|sample| !sample.is_empty());
        let target = target(&self.preset, &self.scene);
        let (texts, problems) =
            try_script(&self.script, sample, &self.preset, &self.scene, &target);
        TrialResult {
            is_on_sample: sample.is_some(),
            script: self.script,
            texts,
            problems,
        }
    }
}

impl Job for ScriptTrialJob {
    type Output = Box<TrialResult>;
    type State = ();

    fn run(self, context: &mut JobContext<Self>) {
        context.deliver(Box::new(self.result()));
    }
}

/// The open form's script and the sample, with whatever is being typed for either.
fn as_typed(app: &App) -> Option<(RegexScript, String)> {
    let is_form =
        |dialog: &Dialog| matches!(dialog, Dialog::Menu(menu) if menu.title == FORM_TITLE);
    let form = app.dialogs.iter().position(is_form)?;
    let mut scripts = app.preset().scripts.iter();
    let mut script = scripts
        .find(|script| script.id == app.script_trial.id)?
        .clone();
    let mut sample = app.script_trial.sample.clone();

    if let Some(Dialog::Input(input)) = app.dialogs.get(form + 1) {
        let typed = input.text_box.text();
        if input.title == SAMPLE_TITLE {
            sample = typed.to_string();
        } else if let Some(field) = TEXT_FIELDS.iter().find(|field| field.label == input.title) {
            (field.set)(&mut script, typed);
        }
    }
    Some((script, sample))
}

pub fn in_form(app: &App, columns: usize) -> Chart {
    chart(app, columns, ROWS_IN_FORM)
}

pub fn while_typing(app: &App, columns: usize) -> Chart {
    chart(app, columns, ROWS_WHILE_TYPING)
}

fn chart(app: &App, columns: usize, rows: usize) -> Chart {
    let trial = &app.script_trial;
    let mut chart = Chart::new();
    if let Some(result) = trial
        .latest
        .as_ref()
        .filter(|result| result.script.id == trial.id)
    {
        let (verdict, tone) = result.verdict();
        for row in wrapped_text(&verdict, tone, columns as u16) {
            chart.push(vec![row]);
        }
        for text in result.texts.iter().take(rows) {
            for at in 0..text.matches.len().min(rows) {
                chart.push(match_line(text, at, columns));
            }
        }
    }
    chart.resize(rows, Page::new());
    chart
}

impl TrialResult {
    fn verdict(&self) -> (String, Tone) {
        if let Some(problem) = self.problems.first() {
            // The form says which script it is about.
            let cause = problem.message.rsplit(" is skipped: ").next();
            return (cause.unwrap_or_default().to_owned(), Tone::Error);
        }
        if self.script.find.is_empty() {
            return ("What Find matches shows here.".to_owned(), Tone::Quiet);
        }

        let count: usize = self.texts.iter().map(|text| text.matches.len()).sum();
        let matches = if count == 1 {
            "1 match".to_owned()
        } else {
            format!("{count} matches")
        };
        let verdict = match (count, self.is_on_sample) {
            (0, true) => "No match in the sample.".to_owned(),
            (0, false) => "No match in the messages that it runs on.".to_owned(),
            (_, true) => format!("{matches} in the sample."),
            (_, false) => format!(
                "{matches} in {}, newest first.",
                counted(self.texts.len(), "message")
            ),
        };
        (verdict, Tone::Notice)
    }
}

/// A match and what replaces it, on one row, with as much of the text around them as fits.
fn match_line(text: &TriedText, at: usize, columns: usize) -> Page {
    let (bytes, replacement) = &text.matches[at];
    let whole = &text.before;
    let flat = |part: &str| part[..part.floor_char_boundary(REACH)].replace(['\r', '\n'], " ");

    let place = match text.message {
        Some(index) => format!("#{index} "),
        None => String::new(),
    };
    let found = format!("[{}]", clipped(&flat(&whole[bytes.clone()]), columns / 3));
    let put = format!("→[{}]", clipped(&flat(replacement), columns / 3));
    let room = columns.saturating_sub(width(&place) + width(&found) + width(&put));

    let from = whole.ceil_char_boundary(bytes.start.saturating_sub(REACH));
    let before = clipped_start(&flat(&whole[from..bytes.start]), room / 2);
    let after = clipped(
        &flat(&whole[bytes.end..]),
        room.saturating_sub(width(&before)),
    );
    vec![
        (place, Tone::Quiet),
        (before, Tone::Text),
        (found, Tone::Match),
        (put, Tone::Added),
        (after, Tone::Text),
    ]
}
