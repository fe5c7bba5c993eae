//! What can open above the panes: a menu, a line to type, a page to read, or two texts side by side.

use std::rc::Rc;
use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::app::{App, Outcome};
use super::panes::ranked;
use super::sides::{self, Sides};
use super::text::{Field, Response};
use super::theme::Tone;

pub type Run = Rc<dyn Fn(&mut App) -> Outcome>;
type Entries = Rc<dyn Fn(&App) -> Vec<Entry>>;
type Accept = Rc<dyn Fn(&mut App, &str) -> Outcome>;
/// Lines to read, each in one tone.
pub type Page = Vec<(String, Tone)>;

/// Lines made of pieces, each in one tone.
pub type Chart = Vec<Page>;

pub enum Overlay {
    Menu(Menu),
    Input(Input),
    Viewer(Viewer),
    Sides(Sides),
}

#[derive(Clone)]
pub struct Entry {
    pub label: String,
    pub detail: String,
    /// Shown below the list while the cursor is on it.
    pub help: String,
    /// In a question, the keys that choose it.
    pub keys: &'static str,
    /// A form stays open after an entry is chosen, unless this is set.
    pub closes: bool,
    pub run: Run,
    /// What Space does in a form, if not the same as Enter.
    pub switch: Option<Run>,
}

impl Entry {
    pub fn new(label: impl Into<String>, run: impl Fn(&mut App) -> Outcome + 'static) -> Self {
        Self {
            label: label.into(),
            detail: String::new(),
            help: String::new(),
            keys: "",
            closes: false,
            run: Rc::new(run),
            switch: None,
        }
    }

    pub fn detail(self, detail: impl ToString) -> Self {
        Self {
            detail: detail.to_string(),
            ..self
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: help.into(),
            ..self
        }
    }

    pub fn keys(self, keys: &'static str) -> Self {
        Self { keys, ..self }
    }

    pub fn switch(self, run: impl Fn(&mut App) -> Outcome + 'static) -> Self {
        Self {
            switch: Some(Rc::new(run)),
            ..self
        }
    }

    pub fn closing(self) -> Self {
        Self {
            closes: true,
            ..self
        }
    }
}

pub struct Menu {
    pub title: String,
    /// For a question. Typing then chooses by key, and does not filter.
    pub body: Page,
    pub query: Field,
    pub entries: Vec<Entry>,
    /// The indices of the entries that the query leaves.
    pub matches: Vec<usize>,
    pub cursor: usize,
    pub scroll: usize,
    /// For a form, whose entries show the present values.
    pub source: Option<Entries>,
    /// What stands above the query, for so many columns.
    pub chart: Option<fn(&App, usize) -> Chart>,
    /// What Esc does in place of closing it, for one that holds work.
    pub on_dismiss: Option<Run>,
}

impl Menu {
    /// Closes once an entry is chosen.
    pub fn list(title: impl Into<String>, entries: Vec<Entry>) -> Self {
        let matches = (0..entries.len()).collect();
        Self {
            title: title.into(),
            body: Vec::new(),
            query: Field::default(),
            entries,
            matches,
            cursor: 0,
            scroll: 0,
            source: None,
            chart: None,
            on_dismiss: None,
        }
    }

    pub fn question(title: impl Into<String>, body: Page, answers: Vec<Entry>) -> Self {
        Self {
            body,
            ..Self::list(title, answers)
        }
    }

    pub fn form(
        title: impl Into<String>,
        app: &App,
        entries: impl Fn(&App) -> Vec<Entry> + 'static,
    ) -> Self {
        let list = Self::list(title, entries(app));
        Self {
            source: Some(Rc::new(entries)),
            ..list
        }
    }

    pub fn chosen(&self) -> Option<&Entry> {
        self.matches
            .get(self.cursor)
            .map(|&index| &self.entries[index])
    }

    pub fn filter(&mut self) {
        let query = self.query.text().to_lowercase();
        self.matches = ranked(&query, self.entries.iter().map(|entry| &*entry.label));
        let mentions = |entry: &Entry| {
            [&entry.detail, &entry.help]
                .iter()
                .any(|text| text.to_lowercase().contains(query.trim()))
        };
        let others: Vec<usize> = (0..self.entries.len())
            .filter(|index| {
                !query.is_empty()
                    && mentions(&self.entries[*index])
                    && !self.matches.contains(index)
            })
            .collect();
        self.matches.extend(others);
        self.step(0);
    }

    pub fn step(&mut self, by: isize) {
        self.cursor = self
            .cursor
            .saturating_add_signed(by)
            .min(self.matches.len().saturating_sub(1));
    }
}

pub struct Input {
    pub title: String,
    pub help: String,
    pub field: Field,
    pub takes_lines: bool,
    /// It holds a value of a form, which is work that must not be lost.
    pub is_value: bool,
    /// For one that is accepted after each key: the text that Esc goes back to.
    pub undone: Option<Arc<str>>,
    accept: Accept,
}

impl Input {
    /// It stays open, with the reason, if `accept` refuses.
    pub fn new(
        title: impl Into<String>,
        text: &str,
        accept: impl Fn(&mut App, &str) -> Outcome + 'static,
    ) -> Self {
        let mut field = Field::with_text(text);
        // Selected, so that typing replaces it and an arrow key keeps it.
        field.place(0, false);
        field.place(text.len(), true);
        Self {
            title: title.into(),
            help: String::new(),
            field,
            takes_lines: false,
            is_value: false,
            undone: None,
            accept: Rc::new(accept),
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: help.into(),
            ..self
        }
    }

    pub fn live(self) -> Self {
        Self {
            undone: Some(self.field.text().clone()),
            ..self
        }
    }

    pub fn lines(mut self) -> Self {
        self.field.place(self.field.caret, false);
        Self {
            takes_lines: true,
            ..self
        }
    }
}

pub struct Viewer {
    pub title: String,
    pub page: Page,
    pub scroll: usize,
    /// The page wrapped, and the width it was wrapped for.
    pub rows: (Page, usize),
}

impl Viewer {
    pub fn new(title: impl Into<String>, page: Page) -> Self {
        Self {
            title: title.into(),
            page,
            scroll: 0,
            rows: Default::default(),
        }
    }
}

impl From<Menu> for Overlay {
    fn from(menu: Menu) -> Self {
        Self::Menu(menu)
    }
}

impl From<Input> for Overlay {
    fn from(input: Input) -> Self {
        Self::Input(input)
    }
}

impl From<Viewer> for Overlay {
    fn from(viewer: Viewer) -> Self {
        Self::Viewer(viewer)
    }
}

/// How far a key moves in a list. Letters count only where they are not typed.
pub fn distance(key: KeyEvent, page: isize, letters: bool) -> Option<isize> {
    let control = key.modifiers.contains(KeyModifiers::CONTROL);
    Some(match key.code {
        KeyCode::Down => 1,
        KeyCode::Up => -1,
        KeyCode::Char('n') if control => 1,
        KeyCode::Char('p') if control => -1,
        KeyCode::PageDown => page,
        KeyCode::PageUp => -page,
        _ if !letters => return None,
        KeyCode::Char('j') => 1,
        KeyCode::Char('k') => -1,
        KeyCode::Char(' ') => page,
        KeyCode::Char('g') | KeyCode::Home => isize::MIN,
        KeyCode::Char('G') | KeyCode::End => isize::MAX,
        _ => return None,
    })
}

/// Types into a field that owns its text, and returns whether that changed.
pub fn type_into(field: &mut Field, key: KeyEvent, takes_lines: bool) -> bool {
    if key.code == KeyCode::Char('u') && key.modifiers == KeyModifiers::CONTROL {
        field.show(&"".into());
        return true;
    }
    match field.key(key) {
        Response::Change(splice) if takes_lines || !splice.text.contains('\n') => {
            field.apply(&splice)
        }
        _ => return false,
    }
    true
}

pub fn key(app: &mut App, key: KeyEvent) -> Outcome {
    let page = isize::try_from(app.areas.overlay_list.height)
        .unwrap_or(1)
        .max(2)
        - 1;
    let is_interrupt = key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL;
    match (app.overlays.last_mut(), key.code) {
        (None, _) => {}
        (_, code) if code == KeyCode::Esc || is_interrupt => dismiss(app)?,
        (Some(Overlay::Sides(_)), _) => sides::key(app, key, page)?,
        (Some(Overlay::Viewer(_)), KeyCode::Enter | KeyCode::Char('q' | '?')) => {
            drop(app.overlays.pop())
        }
        (Some(Overlay::Viewer(viewer)), _) => {
            viewer.scroll = viewer
                .scroll
                .saturating_add_signed(distance(key, page, true).unwrap_or(0))
                .min(viewer.rows.0.len())
        }
        (Some(Overlay::Input(input)), KeyCode::Enter) => {
            let (accept, text) = (input.accept.clone(), input.field.text().clone());
            let input = app.overlays.pop();
            accept(app, &text).inspect_err(|_| app.overlays.extend(input))?;
        }
        (Some(Overlay::Input(input)), _) => {
            if type_into(&mut input.field, key, input.takes_lines) {
                preview(app)?;
            }
        }
        (Some(Overlay::Menu(_)), KeyCode::Enter) => choose(app)?,
        (Some(Overlay::Menu(menu)), KeyCode::Char(' '))
            if menu.source.is_some() && menu.query.text().is_empty() =>
        {
            return menu
                .chosen()
                .and_then(|entry| entry.switch.clone())
                .unwrap_or(Rc::new(choose))(app);
        }
        (Some(Overlay::Menu(menu)), code) => {
            match (distance(key, page, false), menu.body.is_empty()) {
                (Some(by), _) => menu.step(by),
                (None, true) if type_into(&mut menu.query, key, false) => {
                    menu.cursor = 0;
                    menu.filter();
                }
                (None, true) => {}
                (None, false) => match menu.entries.iter().position(|entry| {
                    key.modifiers.is_empty()
                        && code.as_char().is_some_and(|c| entry.keys.contains(c))
                }) {
                    Some(answer) => {
                        menu.cursor = answer;
                        choose(app)?;
                    }
                    None => menu.step(distance(key, 0, true).unwrap_or(0)),
                },
            }
        }
    }
    Ok(())
}

/// What Esc does, or a click outside.
pub fn dismiss(app: &mut App) -> Outcome {
    if let Some(Overlay::Menu(Menu {
        on_dismiss: Some(run),
        ..
    })) = app.overlays.last()
    {
        return run.clone()(app);
    }
    match app.overlays.pop() {
        Some(Overlay::Input(Input {
            undone: Some(text),
            accept,
            ..
        })) => accept(app, &text),
        _ => Ok(()),
    }
}

/// Lets a live input take effect as it stands.
pub fn preview(app: &mut App) -> Outcome {
    let Some(Overlay::Input(Input {
        undone: Some(_),
        accept,
        field,
        ..
    })) = app.overlays.last()
    else {
        return Ok(());
    };
    let (accept, text) = (accept.clone(), field.text().clone());
    accept(app, &text)
}

/// Accepts a value that is being typed, as before a save.
pub fn commit(app: &mut App) -> Outcome {
    if matches!(app.overlays.last(), Some(Overlay::Input(input)) if input.is_value) {
        key(app, KeyCode::Enter.into())
    } else {
        Ok(())
    }
}

pub fn paste(overlay: &mut Overlay, text: &str) {
    let one_line = text
        .trim_end_matches(['\r', '\n'])
        .replace(['\r', '\n'], " ");
    match overlay {
        Overlay::Input(input) => input
            .field
            .apply(
                &input
                    .field
                    .insertion(if input.takes_lines { text } else { &one_line }),
            ),
        Overlay::Menu(menu) if menu.body.is_empty() => {
            menu.query.apply(&menu.query.insertion(&one_line));
            menu.filter();
        }
        _ => {}
    }
}

pub fn choose(app: &mut App) -> Outcome {
    let Some(Overlay::Menu(menu)) = app.overlays.last() else {
        return Ok(());
    };
    let Some(entry) = menu.chosen() else {
        return Ok(());
    };
    let run = entry.run.clone();
    if menu.source.is_none() || entry.closes {
        app.overlays.pop();
    }
    run(app)
}

/// Brings the values in the top form up to date.
pub fn refresh(app: &mut App) {
    let Some(Overlay::Menu(Menu {
        source: Some(source),
        ..
    })) = app.overlays.last()
    else {
        return;
    };
    let entries = source(app);
    if let Some(Overlay::Menu(menu)) = app.overlays.last_mut() {
        menu.entries = entries;
        menu.filter();
    }
}
