//! Asking which side wins, where a file and the unsaved work changed the same thing.

use super::history::BufferId;
use super::session::Session;
use super::summary::file_name;
use crate::merge::ConflictKey;
use crate::store::{ConflictAnswer, OpenConflict};
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::compare::diff::changed_part;
use crate::tui::dialog::{Dialog, Menu, MenuEntry, Page};
use crate::tui::privacy;
use crate::tui::text::clipped;
use crate::tui::theme::Tone;

const TITLE: &str = "Conflict";
/// How much of each side is shown, in columns.
const SIDE_WIDTH: usize = 200;

/// A conflict of any buffer, as the user is told of it.
pub struct ConflictQuestion<'a> {
    pub subject: String,
    buffer: BufferId,
    key: &'a ConflictKey,
    /// Theirs and mine, where they can be shown.
    values: Option<&'a [String; 2]>,
    can_keep_both: bool,
    was_asked: bool,
}

impl<'a> ConflictQuestion<'a> {
    fn about<Edit>(buffer: BufferId, open: &'a OpenConflict<Edit>) -> Self {
        Self {
            subject: open.conflict.subject.clone(),
            buffer,
            key: &open.conflict.key,
            values: open.conflict.values.as_ref(),
            can_keep_both: open.kept_as.is_some(),
            was_asked: open.was_asked,
        }
    }

    pub fn first_in(session: &'a Session) -> Option<Self> {
        if let Some(open) = session.preset_buffer().conflicts.first() {
            return Some(Self::about(BufferId::Preset, open));
        }

        for (index, buffer) in session.scene_files().iter().enumerate() {
            if let Some(open) = buffer.conflicts.first() {
                let mut question = Self::about(BufferId::SceneFile(index), open);
                question.subject += &format!(" in {}", file_name(&buffer.file.path));
                return Some(question);
            }
        }
        None
    }

    fn sides(&self) -> Page {
        let Some([theirs, mine]) = self.values else {
            return Page::new();
        };

        let mut page = Page::new();
        for ((text, tone), side) in changed_part(theirs, mine)
            .into_iter()
            .zip(["File:", "Mine:"])
        {
            let line = text[1..].replace("\n- ", " ").replace("\n+ ", " ");
            page.push((format!("{side}{}", clipped(&line, SIDE_WIDTH)), tone));
        }
        page
    }

    fn answers(&self) -> Vec<MenuEntry> {
        let answer = |takes_theirs, keeps_other| ConflictAnswer {
            takes_theirs,
            keeps_other,
        };
        let (mine, mine_and_variant) = (answer(false, false), answer(false, true));
        let (theirs, theirs_and_variant) = (answer(true, false), answer(true, true));

        if !self.can_keep_both {
            return vec![
                self.entry("Use mine", mine),
                self.entry("Use the file's", theirs),
            ];
        }
        vec![
            self.entry(
                "Use mine, and keep the file's as a variant",
                mine_and_variant,
            ),
            self.entry(
                "Use the file's, and keep mine as a variant",
                theirs_and_variant,
            ),
            self.entry("Use mine alone", mine),
            self.entry("Use the file's alone", theirs),
        ]
    }

    fn entry(&self, label: &str, answer: ConflictAnswer) -> MenuEntry {
        let (buffer, key) = (self.buffer, self.key.clone());
        MenuEntry::new(label, move |app| {
            app.session.settle(buffer, &key, answer, app.bookmark())?;
            app.say(format!("Settled. {} saves.", app.key_for("save")))
        })
    }
}

/// A question must not open under someone's fingers and take their typing for an answer.
pub fn ask_when_idle(app: &mut App) {
    let is_new =
        ConflictQuestion::first_in(&app.session).is_some_and(|question| !question.was_asked);
    let is_idle = app.focus != Pane::Editor && app.dialogs.is_empty() && !app.tree.filter.is_open;

    if is_new && is_idle {
        _ = ask(app);
    }
}

pub fn ask(app: &mut App) -> Outcome {
    app.dialogs
        .retain(|dialog| !matches!(dialog, Dialog::Menu(menu) if menu.title == TITLE));
    let Some(question) = ConflictQuestion::first_in(&app.session) else {
        return Ok(());
    };

    let lead = format!(
        "{} was changed both here and in the file.",
        question.subject
    );
    let mut body = vec![(lead, Tone::Text)];
    if !privacy::is_on(app) {
        body.extend(question.sides());
    }

    let menu = Menu::question(TITLE, body, question.answers());
    app.session.mark_asked(question.buffer);
    app.open(menu)
}
