//! Work that the user asked for and waits for, done away from the thread that draws.

use std::sync::Arc;

use super::{Dialog, Menu, MenuEntry, Page, Viewer};
use crate::report::Caches;
use crate::tui::app::{App, Effect, Outcome};
use crate::tui::theme::Tone;

const TITLE: &str = "Working…";

/// What the app does with the result.
pub type Continuation = Box<dyn FnOnce(&mut App) -> Outcome + Send>;

/// A dialog takes the keys until `work` is done, so that none lands in what `then` opens. Closing it drops the result.
pub fn for_result<T: Send + 'static>(
    app: &mut App,
    subject: &str,
    work: impl FnOnce(&mut Caches) -> T + Send + 'static,
    then: impl FnOnce(&mut App, T) -> Outcome + Send + 'static,
) -> Outcome {
    // The dialog holds `interest`, so the result can tell whether the dialog is still open.
    let interest = Arc::new(());
    let is_wanted = Arc::downgrade(&interest);
    let stop = MenuEntry::new("Stop waiting", move |_| {
        let _held = &interest;
        Ok(())
    });
    app.open(Menu::question(
        TITLE,
        vec![(subject.to_owned(), Tone::Text)],
        vec![stop],
    ))?;

    app.effect(Effect::Compute(Box::new(move |caches| {
        let result = work(caches);
        Box::new(move |app: &mut App| {
            if is_wanted.upgrade().is_none() {
                return Ok(());
            }
            app.dialogs
                .retain(|dialog| !matches!(dialog, Dialog::Menu(menu) if menu.title == TITLE));
            then(app, result)
        })
    })))
}

/// Waits for a page, and shows it.
pub fn for_page(
    app: &mut App,
    title: &str,
    work: impl FnOnce(&mut Caches) -> Page + Send + 'static,
) -> Outcome {
    let owned = title.to_owned();
    for_result(app, title, work, |app, page| {
        app.open(Viewer::new(owned, page))
    })
}
