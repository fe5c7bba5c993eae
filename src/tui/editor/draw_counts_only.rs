//! Draws what stands in the editor's place in counts-only mode.

use super::summary::problems_of;
use crate::tui::app::App;
use crate::tui::areas::inside;
use crate::tui::canvas::{Canvas, wrapped};
use crate::tui::theme::Tone;

pub fn draw(app: &App, canvas: &mut Canvas) {
    let pane = app.areas.editor;
    if pane.is_empty() {
        return;
    }

    let mut title = "Editor".to_owned();
    let mut page = vec![("Counts only: no text is shown.".to_owned(), Tone::Quiet)];
    if let Ok(item) = app.item() {
        title.clone_from(&item.name);
        if let Some(row) = app.shown.as_ref().and_then(|shown| shown.row(&item.id)) {
            page.push((row.reason.explanation().to_owned(), Tone::Text));
        }
        if let Some(cost) = app.switches.cost(&item) {
            page.push((format!("On: {}", cost.explanation()), Tone::Focus));
        }
        for problem in problems_of(app, &item).take(pane.height.into()) {
            page.push((format!("! {}", problem.message), problem.severity.into()));
        }
    }

    canvas.frame(pane, &title, "", false);
    canvas.page(inside(pane), &wrapped(&page, inside(pane).width));
}
