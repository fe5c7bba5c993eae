//! What stands in the editor's place in counts-only mode.

use crate::tui::app::App;
use crate::tui::areas::inside;
use crate::tui::canvas::{Canvas, wrapped};
use crate::tui::theme::Tone;

pub fn draw(app: &App, canvas: &mut Canvas) {
    let (pane, item) = (app.areas.editor, app.item().ok());
    if pane.is_empty() {
        return;
    }
    canvas.frame(
        pane,
        item.as_ref().map_or("Editor", |item| &item.name),
        "",
        false,
    );
    let mut page = vec![("Counts only: no text is shown.".to_owned(), Tone::Quiet)];
    if let Some(item) = item {
        let row = app.shown.as_ref().and_then(|shown| shown.row(&item.id));
        page.extend(row.map(|row| (row.reason.explanation().to_owned(), Tone::Text)));
        page.extend(
            app.switches
                .cost(&item)
                .map(|cost| (format!("On: {}", cost.explanation()), Tone::Focus)),
        );
        let problems = app
            .problems
            .shown()
            .filter(|problem| problem.item.as_ref() == Some(&item.id));
        page.extend(
            problems
                .take(pane.height.into())
                .map(|problem| (format!("! {}", problem.message), problem.severity.into())),
        );
    }
    canvas.page(inside(pane), &wrapped(&page, inside(pane).width));
}
