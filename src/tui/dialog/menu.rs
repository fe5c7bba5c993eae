//! Menus: a list that typing filters, a form that stays open, or a question that one key answers.

use std::rc::Rc;

use crossterm::event::{KeyCode, KeyEvent};

use super::{Callback, Chart, Dialog, Page, input, list_distance, pager_distance, route};
use crate::model::Edit;
use crate::store::{DialogRoute, DialogStep};
use crate::tui::app::{App, Outcome};
use crate::tui::editor::typing;
use crate::tui::text::{TextBox, ranked};
use crate::tui::theme::Tone;

type WithQuery = Rc<dyn Fn(&mut App, &str) -> Outcome>;
type EntrySource = Rc<dyn Fn(&App) -> Vec<MenuEntry>>;

#[derive(Clone)]
pub struct MenuEntry {
    pub label: String,
    pub detail: String,
    /// The label's tone.
    pub tone: Tone,
    /// This is shown below the list while the cursor is on the entry.
    pub help: String,
    /// In a question, the keys that choose it.
    pub keys: &'static str,
    /// A form stays open after an entry is chosen, unless this is set.
    pub closes: bool,
    pub run: Callback,
    /// What Space does in a form, if not the same as Enter.
    pub switch: Option<Callback>,
    /// Opens an input that holds the query. Enter or Tab goes there when the query matches no entry.
    pub takes_query: Option<WithQuery>,
}

impl MenuEntry {
    pub fn new(label: impl Into<String>, run: impl Fn(&mut App) -> Outcome + 'static) -> Self {
        Self {
            label: label.into(),
            detail: String::new(),
            tone: Tone::Text,
            help: String::new(),
            keys: "",
            closes: false,
            run: Rc::new(run),
            switch: None,
            takes_query: None,
        }
    }

    /// An entry that makes one edit. `undo_label` finishes the words "Undid …".
    pub fn editing(label: impl Into<String>, undo_label: &'static str, edit: Edit) -> Self {
        Self::new(label, move |app| app.edit(undo_label, [edit.clone()]))
    }

    pub fn detail(mut self, detail: impl ToString) -> Self {
        self.detail = detail.to_string();
        self
    }

    pub fn tone(mut self, tone: Tone) -> Self {
        self.tone = tone;
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self
    }

    pub fn keys(mut self, keys: &'static str) -> Self {
        self.keys = keys;
        self
    }

    pub fn switch(mut self, run: impl Fn(&mut App) -> Outcome + 'static) -> Self {
        self.switch = Some(Rc::new(run));
        self
    }

    pub fn closing(mut self) -> Self {
        self.closes = true;
        self
    }

    /// `words` is in lower case.
    fn mentions(&self, words: &str) -> bool {
        self.detail.to_lowercase().contains(words) || self.help.to_lowercase().contains(words)
    }
}

pub struct Menu {
    pub title: String,
    /// The text of a question. With one, typing chooses by key and does not filter.
    pub body: Page,
    pub query: TextBox,
    pub entries: Vec<MenuEntry>,
    /// The indices of the entries that the query leaves.
    pub matches: Vec<usize>,
    pub cursor: usize,
    pub scroll: usize,
    /// A form makes its entries again after each event, so that they show the present values.
    pub source: Option<EntrySource>,
    /// Draws what stands above the query, given the number of columns.
    pub chart: Option<fn(&App, usize) -> Chart>,
    /// The panes behind it are not faded, because it changes how they look.
    pub shows_panes: bool,
    /// A key that is none of its answers closes it, and then does what it always does.
    pub gives_way: bool,
    /// What Esc does in place of closing the menu, for one that holds work.
    pub on_dismiss: Option<Callback>,
    pub route: Option<DialogRoute>,
}

impl Menu {
    /// A list closes once an entry is chosen.
    pub fn list(title: impl Into<String>, entries: Vec<MenuEntry>) -> Self {
        Self {
            title: title.into(),
            body: Vec::new(),
            query: TextBox::default(),
            matches: (0..entries.len()).collect(),
            entries,
            cursor: 0,
            scroll: 0,
            source: None,
            chart: None,
            shows_panes: false,
            gives_way: false,
            on_dismiss: None,
            route: None,
        }
    }

    pub fn question(title: impl Into<String>, body: Page, answers: Vec<MenuEntry>) -> Self {
        Self {
            body,
            ..Self::list(title, answers)
        }
    }

    pub fn form(
        title: impl Into<String>,
        app: &App,
        entries: impl Fn(&App) -> Vec<MenuEntry> + 'static,
    ) -> Self {
        let mut menu = Self::list(title, entries(app));
        menu.source = Some(Rc::new(entries));
        menu
    }

    pub fn is_question(&self) -> bool {
        !self.body.is_empty()
    }

    pub fn chosen(&self) -> Option<&MenuEntry> {
        let index = *self.matches.get(self.cursor)?;
        Some(&self.entries[index])
    }

    /// What takes the query, if that matches no entry.
    pub fn query_taker(&self) -> Option<WithQuery> {
        if !self.matches.is_empty() {
            return None;
        }
        let mut entries = self.entries.iter();
        entries.find_map(|entry| entry.takes_query.clone())
    }

    /// Entries whose label matches the query come first, and then those that mention it elsewhere.
    pub fn filter(&mut self) {
        let query = self.query.text().to_lowercase();
        self.matches = ranked(&query, self.entries.iter().map(|entry| &*entry.label));

        if !query.is_empty() {
            for (index, entry) in self.entries.iter().enumerate() {
                if entry.mentions(query.trim()) && !self.matches.contains(&index) {
                    self.matches.push(index);
                }
            }
        }
        self.step(0);
    }

    pub fn step(&mut self, by: isize) {
        let last = self.matches.len().saturating_sub(1);
        self.cursor = self.cursor.saturating_add_signed(by).min(last);
    }

    /// The way to whatever the entry at `index` opens. An answer to a question is never given again for the user.
    fn route_through(&self, index: usize) -> Option<DialogRoute> {
        if self.is_question() {
            return None;
        }

        let label = &self.entries[index].label;
        let above = self.entries[..index].iter();
        let mut route = self.route.clone()?;
        route.steps.push(DialogStep::Chose {
            title: self.title.clone(),
            label: label.clone(),
            namesakes: above.filter(|entry| entry.label == *label).count(),
        });
        Some(route)
    }

    pub fn gives_way_to(&self, key: KeyEvent) -> bool {
        let is_its_own = matches!(
            key.code,
            KeyCode::Enter | KeyCode::Esc | KeyCode::Up | KeyCode::Down
        );
        self.gives_way && !is_its_own && self.answer_for(key).is_none()
    }

    fn answer_for(&self, key: KeyEvent) -> Option<usize> {
        if !key.modifiers.is_empty() {
            return None;
        }
        let typed = key.code.as_char()?;
        self.entries
            .iter()
            .position(|entry| entry.keys.contains(typed))
    }
}

pub(super) fn key(app: &mut App, key: KeyEvent, page: isize) -> Outcome {
    let Some(Dialog::Menu(menu)) = app.dialogs.last_mut() else {
        return Ok(());
    };
    if matches!(key.code, KeyCode::Enter | KeyCode::Tab)
        && let Some(open_input) = menu.query_taker()
    {
        let query = menu.query.text().clone();
        app.dialogs.pop();
        open_input(app, &query)?;
        return input::key(app, key);
    }
    if key.code == KeyCode::Enter {
        return choose(app);
    }

    let is_unfiltered_form = menu.source.is_some() && menu.query.text().is_empty();
    if key.code == KeyCode::Char(' ') && is_unfiltered_form {
        return match menu.chosen().and_then(|entry| entry.switch.clone()) {
            Some(switch) => switch(app),
            None => choose(app),
        };
    }

    if let Some(distance) = list_distance(key, page) {
        menu.step(distance);
    } else if !menu.is_question() {
        return typing::key(app, key);
    } else if let Some(answer) = menu.answer_for(key) {
        menu.cursor = answer;
        return choose(app);
    } else {
        menu.step(pager_distance(key, 0));
    }
    Ok(())
}

/// Runs the entry at the cursor of the top menu.
pub fn choose(app: &mut App) -> Outcome {
    let Some(Dialog::Menu(menu)) = app.dialogs.last() else {
        return Ok(());
    };
    let Some(&index) = menu.matches.get(menu.cursor) else {
        return Ok(());
    };

    let entry = &menu.entries[index];
    let run = entry.run.clone();
    let route = menu.route_through(index);
    if menu.source.is_none() || entry.closes {
        app.dialogs.pop();
    }
    route::record(app, route, |app| run(app))
}

/// Brings the values in the top form up to date.
pub fn refresh(app: &mut App) {
    let Some(Dialog::Menu(menu)) = app.dialogs.last() else {
        return;
    };
    let Some(source) = &menu.source else {
        return;
    };

    let entries = source(app);
    if let Some(Dialog::Menu(menu)) = app.dialogs.last_mut() {
        menu.entries = entries;
        menu.filter();
    }
}
