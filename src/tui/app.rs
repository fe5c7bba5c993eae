//! The app's state, and how an event changes it. What needs the terminal or a thread is returned as an effect.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event as terminal;
use jiff::Timestamp;

use super::areas::Areas;
use super::chat::{ChatView, display};
use super::dialog::waiting::Continuation;
use super::dialog::{self, Dialog};
use super::editor::{Editor, attach, typing};
use super::file_watch::SourceKind;
use super::forms::script_trial::{ScriptTrial, TrialResult};
use super::library::convert::{self, ConversionOffer};
use super::listing::Listing;
use super::lore::{self, LoreView};
use super::preferences::Preferences;
use super::preview::Preview;
use super::preview::assembly::ShownReport;
use super::preview::cache_forecast::Forecast;
use super::problems::check::CheckJob;
use super::problems::{CheckResult, Problems};
use super::prompt_files::{
    self,
    collection::{FileCounts, FileCountsView},
};
use super::replies::Replies;
use super::replies::asking::{self, AskJob, AskUpdate};
use super::replies::kept::{KeptReplies, KeptRepliesJob};
use super::saving::history::Bookmark;
use super::saving::session::Session;
use super::saving::{conflicts, scene_files};
use super::search::Search;
use super::sources::Sources;
use super::theme::Tone;
use super::token_changes::{TokenChanges, TokenChangesView};
use super::tree::Tree;
use super::tree::switch_costs::{SwitchCostResult, SwitchCosts};
use super::{input, privacy, reload};
use crate::model::{Edit, Item, ItemId, Preset, Refusal};
use crate::report::Caches;
use crate::store::{Clipboard, DraftPath, PresetFile};

/// What every command returns. A refusal is shown in the status line.
pub type Outcome = Result<(), Refusal>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Tree,
    Editor,
    Preview,
    /// The chat view, which is on screen only while it has the focus.
    Chat,
    /// What a model has answered. It is on screen only once there is something to show.
    Reply,
}

/// How the panes share the screen.
#[derive(Default)]
pub struct PaneRoom {
    /// The pane with the focus has all of it.
    pub is_zoomed: bool,
    /// While a mouse button is down, the panes stay as they were for this focus, so that none slips from under the pointer.
    pub held_for: Option<Pane>,
}

/// Something that the app has to react to: input, a change on disk, or a background job's result.
pub enum Event {
    Terminal(terminal::Event),
    Assembled(Box<ShownReport>),
    Costed(SwitchCostResult),
    ChangesCounted(TokenChanges),
    Checked(Box<CheckResult>),
    Forecast(Box<Forecast>),
    Displayed(display::DisplayedMessages),
    Tried(Box<TrialResult>),
    FilesCounted(FileCounts),
    Asked(Box<AskUpdate>),
    Recalled(Box<KeptReplies>),
    Computed(Continuation),
    FilesChanged(Vec<PathBuf>),
    /// A draft could not be written, for this reason, or with `None`, it can be again.
    Drafted(Option<String>),
    EditedOutside(ItemId, Result<String, String>),
    /// The terminal has gone, or the program is told to stop.
    HangUp,
}

/// Something that the loop is to do for the app.
pub enum Effect {
    Quit {
        keeps_draft: bool,
    },
    Suspend,
    Repaint,
    EditOutside(ItemId, Arc<str>),
    Copy(String),
    /// Work for a thread of its own.
    Compute(Box<dyn FnOnce(&mut Caches) -> Continuation + Send>),
    Check(Box<CheckJob>),
    Ask(Box<AskJob>),
    Recall(Box<KeptRepliesJob>),
    /// Delete it once this app's own draft holds its work.
    RetireDraft(DraftPath),
}

pub struct App {
    pub session: Session,
    pub sources: Sources,
    pub preferences: Preferences,
    pub focus: Pane,
    pub room: PaneRoom,
    pub listing: Listing,
    pub tree: Tree,
    pub lore: LoreView,
    pub file_counts: FileCountsView,
    pub editor: Editor,
    pub preview: Preview,
    pub chat: ChatView,
    pub replies: Replies,
    pub search: Search,
    pub dialogs: Vec<Dialog>,
    /// The newest assembly, which may be a keystroke behind.
    pub shown: Option<ShownReport>,
    pub switches: SwitchCosts,
    pub token_changes: TokenChangesView,
    pub script_trial: ScriptTrial,
    pub problems: Problems,
    pub forecast: Option<Forecast>,
    /// A message that stays until the next key.
    pub status: Option<(String, Tone)>,
    /// An edit that was just refused, and that a TOML preset could hold.
    pub offer: Option<ConversionOffer>,
    pub answered_drafts: BTreeSet<DraftPath>,
    pub clipboard: Clipboard,
    pub areas: Areas,
    pub locale_is_ascii: bool,
    /// Tells the time, unless `--now` has fixed it.
    pub clock: Option<fn() -> Timestamp>,
    effects: Vec<Effect>,
}

impl App {
    pub fn new(file: PresetFile, sources: Sources, preferences: Preferences) -> Self {
        let mut app = Self {
            listing: Listing::default(),
            tree: Tree::new(&file.saved),
            lore: LoreView::default(),
            file_counts: FileCountsView::default(),
            session: Session::new(file),
            clipboard: Clipboard::new(&sources.selection.folders),
            sources,
            preferences,
            focus: Pane::Tree,
            room: PaneRoom::default(),
            editor: Editor::default(),
            preview: Preview::default(),
            chat: ChatView::default(),
            replies: Replies::default(),
            search: Search::default(),
            dialogs: Vec::new(),
            shown: None,
            switches: SwitchCosts::default(),
            token_changes: TokenChangesView::default(),
            script_trial: ScriptTrial::default(),
            problems: Problems::default(),
            forecast: None,
            status: None,
            offer: None,
            answered_drafts: BTreeSet::new(),
            areas: Areas::default(),
            locale_is_ascii: false,
            clock: None,
            effects: Vec::new(),
        };
        app.settle();
        app
    }

    pub fn update(&mut self, event: Event) -> Vec<Effect> {
        let outcome = self.handle(event);
        self.conclude(outcome)
    }

    /// Shows a refusal, and brings the panes into line with whatever has changed.
    pub fn conclude(&mut self, outcome: Outcome) -> Vec<Effect> {
        reload::when_free(self);
        if let Err(Refusal(reason)) = outcome {
            self.status = Some((reason, Tone::Error));
        }
        self.settle();
        self.search.follow(self.focus);
        conflicts::ask_when_idle(self);
        dialog::refresh(self);
        convert::make_offer(self);
        std::mem::take(&mut self.effects)
    }

    fn handle(&mut self, event: Event) -> Outcome {
        match event {
            Event::Terminal(event) => return input::handle(self, event),
            Event::Assembled(shown) => self.show(*shown),
            Event::Forecast(forecast) => self.forecast = Some(*forecast),
            Event::Costed(result) => self.switches.note(result),
            Event::ChangesCounted(changes) => self.token_changes.latest = changes,
            Event::Displayed(messages) => self.chat.displayed.latest = Some(messages),
            Event::Tried(result) => self.script_trial.latest = Some(*result),
            Event::Checked(mut result) => {
                privacy::hide_quotations(self, &mut result.problems);
                self.problems.last_check = Some(*result);
            }
            Event::FilesCounted(counts) => self.file_counts.latest = counts,
            Event::Asked(update) => return asking::follow(self, *update),
            Event::Recalled(kept) => self.replies.recall(*kept, self.revisions()),
            Event::Computed(continuation) => return continuation(self),
            Event::FilesChanged(paths) => self.sources.watch.changed.extend(paths),
            Event::Drafted(None) => self.sources.watch.clear_fault(SourceKind::Draft),
            Event::Drafted(Some(error)) => {
                let fault = format!("unsaved work has no draft: {error}");
                self.sources.watch.faults.insert(SourceKind::Draft, fault);
            }
            Event::EditedOutside(id, edited) => {
                let text = edited.map_err(Refusal)?;
                return typing::rewrite(self, &id, text.into(), "the edit in $EDITOR");
            }
            Event::HangUp => {
                self.effects.push(Effect::Quit { keeps_draft: true });
                return dialog::commit(self);
            }
        }
        Ok(())
    }

    /// Shows a new assembly, and has it checked.
    fn show(&mut self, shown: ShownReport) {
        let job = CheckJob {
            report: shown.report.clone(),
            file: self.session.file().clone(),
            notices: self.sources.scene.notices.clone(),
            card_tree: self.sources.host.as_ref().map(|_| self.preset().clone()),
        };
        self.effects.push(Effect::Check(Box::new(job)));

        if prompt_files::keeps_last_good(self, &shown) {
            return;
        }

        let job = KeptRepliesJob::new(self, shown.report.clone());
        self.effects.push(Effect::Recall(Box::new(job)));
        self.preview.carry_over(self.shown.as_ref(), &shown);
        self.shown = Some(shown);
    }

    /// Brings the panes into line with the preset and the scene.
    pub fn settle(&mut self) {
        scene_files::show_unsaved(self);
        privacy::enforce(self);
        attach::follow_texts(self);

        if self.listing.is_scene_texts() {
            lore::refresh(self);
        } else {
            self.listing = prompt_files::listing(self);
        }
        self.tree.refresh(self.listing.items(&self.session));
        prompt_files::collection::follow_cursor(self);
        self.problems.follow(self.session.preset());

        let listed = self.listing.items(&self.session);
        let index = self.tree.row().and_then(|row| row.index);
        let item = index.map(|index| &*listed.items[index]);
        self.editor.show(item, listed);

        let is_focus_gone = match self.focus {
            Pane::Editor => !item.is_some_and(Item::has_text),
            Pane::Reply => !self.replies.is_open,
            _ => false,
        };
        if is_focus_gone {
            self.focus = Pane::Tree;
        }
    }

    /// Brings the scene's time up to date. This raises no revision, so time alone never starts an assembly.
    pub fn read_clock(&mut self) {
        let Some(clock) = self.clock else {
            return;
        };
        let staging = &mut self.sources.selection.staging;
        staging.now = clock().to_zoned_datetime(staging.now.time_zone().clone());
        self.sources.scene.scene.now = staging.now.clone();
    }

    pub fn preset(&self) -> &Preset {
        self.session.preset()
    }

    /// What the tree lists, which need not be the preset.
    pub fn listed(&self) -> &Preset {
        self.listing.items(&self.session)
    }

    /// The item at the cursor.
    pub fn item(&self) -> Result<Arc<Item>, Refusal> {
        let row = self.tree.row();
        match row.and_then(|row| self.listed().index_of(&row.id)) {
            Some(index) => Ok(self.listed().items[index].clone()),
            None => Err(Refusal::new("there is no item here")),
        }
    }

    /// The item at the cursor, if it has a text to edit.
    pub fn item_with_text(&self) -> Result<Arc<Item>, Refusal> {
        let item = self.item()?;
        if !item.has_text() {
            return Err(Refusal(format!("\"{}\" has no text of its own", item.name)));
        }
        Ok(item)
    }

    /// The editor's caret, while the editor has the focus.
    pub fn caret(&self) -> Option<usize> {
        match self.focus {
            Pane::Editor => Some(self.editor.field.caret),
            _ => None,
        }
    }

    /// These rise with each change that can alter the request.
    pub fn revisions(&self) -> [u64; 2] {
        [self.session.revision, self.sources.revision]
    }

    pub fn bookmark(&self) -> Bookmark {
        Bookmark {
            row: self.tree.cursor.clone(),
            selected: self.tree.selection(),
            caret: self.editor.field.caret,
        }
    }

    /// Makes the edits as one step, or none of them. `label` finishes the words "Undid …".
    pub fn edit(&mut self, label: &str, edits: impl IntoIterator<Item = Edit>) -> Outcome {
        let edits: Vec<Edit> = edits.into_iter().collect();
        match self.preset().edited(edits.clone()) {
            Ok(preset) => {
                self.session.advance(preset, label, self.bookmark());
                Ok(())
            }
            Err(refusal) => {
                self.offer = ConversionOffer::of(self.preset(), label, edits, &refusal);
                Err(refusal)
            }
        }
    }

    /// Puts the cursor on a row of the preset, or on one of the scene's texts.
    pub fn reveal(&mut self, id: &ItemId) {
        lore::set_open(self, lore::is_scene_text(id));
        self.tree.reveal(self.listing.items(&self.session), id);
        self.settle();
    }

    pub fn open(&mut self, dialog: impl Into<Dialog>) -> Outcome {
        self.dialogs.push(dialog.into());
        Ok(())
    }

    pub fn say(&mut self, message: impl Into<String>) -> Outcome {
        self.status = Some((message.into(), Tone::Notice));
        Ok(())
    }

    pub fn effect(&mut self, effect: Effect) -> Outcome {
        self.effects.push(effect);
        Ok(())
    }

    /// How to reach an action from the tree, for a message.
    pub fn key_for(&self, action: &str) -> String {
        match self.preferences.keymap.key_for(action, Pane::Tree) {
            Some(key) => key.to_string(),
            None => format!("the command \"{action}\""),
        }
    }
}
