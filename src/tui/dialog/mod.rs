//! The dialogs that open above the panes: a menu, a text to type, a page to read, or two texts side by side.
//!
//! They form a stack, and only the top one is drawn and gets the keys.

pub mod draw;
mod draw_side_by_side;
pub mod form;
mod input;
mod menu;
mod path_box;
mod route;
pub mod side_by_side;
mod viewer;
pub mod waiting;

use std::rc::Rc;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

pub use input::{Input, InputKind, commit, preview};
pub use menu::{Menu, MenuEntry, choose, refresh};
pub use route::{perform, reopen, typed_text};
pub use viewer::Viewer;

use super::app::{App, Outcome};
use super::text::TextBox;
pub use super::theme::Page;
use side_by_side::SideBySide;

pub type Callback = Rc<dyn Fn(&mut App) -> Outcome>;

/// Lines made of pieces, each in one tone.
pub type Chart = Vec<Page>;

pub enum Dialog {
    Menu(Menu),
    Input(Input),
    Viewer(Viewer),
    SideBySide(SideBySide),
}

impl Dialog {
    /// Where typing goes, if this dialog takes any.
    pub fn text_box(&mut self) -> Option<&mut TextBox> {
        match self {
            Self::Input(input) => Some(&mut input.text_box),
            Self::Menu(menu) if !menu.is_question() => Some(&mut menu.query),
            Self::Viewer(viewer) if viewer.is_typing => Some(&mut viewer.query),
            _ => None,
        }
    }
}

impl From<Menu> for Dialog {
    fn from(menu: Menu) -> Self {
        Self::Menu(menu)
    }
}

impl From<Input> for Dialog {
    fn from(input: Input) -> Self {
        Self::Input(input)
    }
}

/// How far a key moves in a list where letters are typed.
pub fn list_distance(key: KeyEvent, page: isize) -> Option<isize> {
    let control = key.modifiers.contains(KeyModifiers::CONTROL);
    match key.code {
        KeyCode::Down => Some(1),
        KeyCode::Up => Some(-1),
        KeyCode::Char('n') if control => Some(1),
        KeyCode::Char('p') if control => Some(-1),
        KeyCode::PageDown => Some(page),
        KeyCode::PageUp => Some(-page),
        _ => None,
    }
}

/// How far a key moves where nothing is typed, so that a pager's letters count too.
pub fn pager_distance(key: KeyEvent, page: isize) -> isize {
    match key.code {
        KeyCode::Char('j') => 1,
        KeyCode::Char('k') => -1,
        KeyCode::Char(' ') => page,
        KeyCode::Char('g') | KeyCode::Home => isize::MIN,
        KeyCode::Char('G') | KeyCode::End => isize::MAX,
        _ => list_distance(key, page).unwrap_or(0),
    }
}

/// Whether a dialog that asks for a text is open.
pub fn is_typing(app: &App) -> bool {
    app.dialogs
        .iter()
        .any(|dialog| matches!(dialog, Dialog::Input(_)))
}

/// Whether the panes are faded behind a dialog.
pub fn dims_panes(app: &App) -> bool {
    match app.dialogs.last() {
        Some(Dialog::Menu(menu)) => !menu.shows_panes,
        Some(_) => true,
        None => false,
    }
}

/// Esc and Ctrl-C leave a dialog.
pub fn is_leaving_key(key: KeyEvent) -> bool {
    let is_interrupt = key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL;
    key.code == KeyCode::Esc || is_interrupt
}

pub fn key(app: &mut App, key: KeyEvent) -> Outcome {
    let is_filtered =
        matches!(app.dialogs.last(), Some(Dialog::Viewer(viewer)) if viewer.shows_query());
    if is_leaving_key(key) && !is_filtered {
        return dismiss(app);
    }

    let page = app.areas.dialog_list.height.max(2) as isize - 1;
    match app.dialogs.last_mut() {
        Some(Dialog::Menu(_)) => menu::key(app, key, page),
        Some(Dialog::Input(_)) => input::key(app, key),
        Some(Dialog::SideBySide(_)) => side_by_side::key(app, key, page),
        Some(Dialog::Viewer(_)) => viewer::key(app, key, page),
        None => Ok(()),
    }
}

/// Leaves the top dialog, as Esc or a click outside it does. One that holds work asks first.
pub fn dismiss(app: &mut App) -> Outcome {
    match app.dialogs.last() {
        Some(Dialog::Input(_)) => input::leave(app),
        Some(Dialog::Menu(Menu {
            on_dismiss: Some(run),
            ..
        })) => run.clone()(app),
        _ => {
            app.dialogs.pop();
            Ok(())
        }
    }
}
