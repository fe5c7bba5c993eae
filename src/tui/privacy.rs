//! Counts-only mode. What it allows is listed, so that a new action or pane starts out hidden.

use super::app::{App, Outcome, Pane};
use super::dialog::MenuEntry;
use super::lore;
use crate::model::{Diagnostic, Refusal};
use crate::report::privacy::withheld;

/// The actions that show nothing but names and counts.
const ALLOWED: &str = "toggle rename move-down move-up move-out move-in move-to new-folder delete copy paste select \
    unused fold unfold fold-all next-folder previous-folder next-section previous-section save undo redo find narrow \
    go-main go-auxiliary go-post-history states save-state type provider model roll budget cache cache-break problems \
    next-problem previous-problem hints discard earlier-saves theme counts-only down up page-down page-up top bottom \
    next-pane previous-pane zoom back palette help repaint suspend quit \
    properties settings scene context open open-preset open-card open-group open-chat persona lorebooks tavern \
    last-scene recent library-new library-add library-export library-rename library-duplicate library-remove \
    library-restore library-new-sillytavern pin collection endpoint";

pub fn is_on(app: &App) -> bool {
    app.sources.scene.scene.privacy.counts_only
}

pub fn allows(app: &App, action: &str) -> bool {
    !is_on(app) || ALLOWED.split_whitespace().any(|allowed| allowed == action)
}

/// Refuses in this mode. Whatever would show a text calls this first.
pub fn refuse(app: &App) -> Outcome {
    if is_on(app) {
        Err(Refusal::new("that shows text, and counts-only mode is on"))
    } else {
        Ok(())
    }
}

/// Wraps a line of a form whose value is a text, so that in this mode it is neither shown nor opened.
pub fn hide_text(app: &App, entry: MenuEntry) -> MenuEntry {
    if !is_on(app) {
        return entry;
    }
    let detail = if entry.detail.is_empty() {
        ""
    } else {
        "(hidden)"
    };
    MenuEntry::new(entry.label, |app| refuse(app))
        .detail(detail)
        .help(entry.help)
}

pub fn toggle(app: &mut App) -> Outcome {
    let was_on = is_on(app);
    if was_on && app.preferences.is_bound_to_counts {
        return Err(Refusal::new(
            "--counts-only or the config has set this mode, so it stays on",
        ));
    }

    app.sources
        .stage(|scene| scene.privacy.counts_only = !was_on);
    app.say(if was_on {
        "Text is shown again."
    } else {
        "Counts only: no prompt or chat text is shown."
    })
}

/// Keeps the focus out of the panes that are all text, and drops what was worked out before the mode came on.
pub fn enforce(app: &mut App) {
    if !is_on(app) {
        return;
    }

    if app.focus != Pane::Preview {
        app.focus = Pane::Tree;
    }
    app.preview.is_raw = false;
    app.replies.is_open = false;
    lore::set_open(app, false);

    if let Some(forecast) = &app.forecast
        && !forecast.report.scene.privacy.counts_only
    {
        app.forecast = None;
    }
    if let Some(shown) = &app.shown
        && !shown.report.scene.privacy.counts_only
    {
        app.shown = None;
        app.problems.last_check = None;
        app.dialogs.clear();
    }
}

/// In this mode, takes out of the problems whatever they quote. A fix goes too, since it is offered by its text.
pub fn hide_quotations(app: &App, problems: &mut [Diagnostic]) {
    if !is_on(app) {
        return;
    }
    for problem in problems {
        *problem = withheld(problem);
        problem.fix = None;
    }
}
