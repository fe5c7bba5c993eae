//! How the panes share the screen. The one with the focus gets the most room.

use ratatui::layout::{Constraint, Layout, Rect};

use super::app::{App, Pane};

const THREE_COLUMNS: u16 = 120;
const TWO_COLUMNS: u16 = 80;
/// With fewer rows, no pane is stacked on another.
const LOWEST_STACKED: u16 = 14;
/// With fewer rows, a reply takes the preview's place, and a comparison that has the focus takes the whole screen.
const LOWEST_SHARED: u16 = 28;

/// Where the tree, the editor, the preview and the replies go. A pane that is hidden gets an empty area.
pub fn pane_areas(app: &App, body: Rect) -> [Rect; 4] {
    let hidden = Rect::default();
    if app.room.is_zoomed {
        return one_pane(body, app.focus);
    }

    let focus = app.room.held_for.unwrap_or(app.focus);
    let Some([tree, editor, preview]) = three_panes(app, body, focus) else {
        return one_pane(body, focus);
    };
    if !app.replies.is_open {
        return [tree, editor, preview, hidden];
    }

    // Two replies need the screen's whole width.
    if app.replies.comparison.is_some() && body.height >= LOWEST_SHARED {
        let rows = if focus == Pane::Reply { [1, 2] } else { [1, 1] };
        let [top, reply] = Layout::vertical(rows.map(Constraint::Fill)).areas(body);
        let [tree, editor, preview, _] = match three_panes(app, top, focus) {
            Some([tree, editor, preview]) => [tree, editor, preview, hidden],
            None if focus == Pane::Reply => one_pane(top, Pane::Tree),
            None => return [tree, editor, preview, hidden],
        };
        return [tree, editor, preview, reply];
    }

    match focus {
        Pane::Reply if app.replies.comparison.is_some() => one_pane(body, focus),
        _ if app.replies.comparison.is_some() => [tree, editor, preview, hidden],
        _ if preview.height >= LOWEST_SHARED => {
            let rows = if focus == Pane::Preview {
                [2, 1]
            } else {
                [2, 3]
            };
            let [preview, reply] = Layout::vertical(rows.map(Constraint::Fill)).areas(preview);
            [tree, editor, preview, reply]
        }
        Pane::Preview => [tree, editor, preview, hidden],
        Pane::Tree | Pane::Editor if app.replies.gives_way => [tree, editor, preview, hidden],
        _ => [tree, editor, hidden, preview],
    }
}

/// Whether the replies are in view without the focus.
pub fn has_room_for_reply(app: &App) -> bool {
    let [.., reply] = pane_areas(app, app.areas.body);
    !reply.is_empty()
}

/// `None` if there is room for only one.
fn three_panes(app: &App, body: Rect, focus: Pane) -> Option<[Rect; 3]> {
    if body.width >= THREE_COLUMNS {
        let shares = match focus {
            Pane::Tree => [36, 32, 32],
            Pane::Editor | Pane::Chat => [25, 45, 30],
            Pane::Preview | Pane::Reply => [25, 27, 48],
        };
        return Some(Layout::horizontal(shares.map(Constraint::Fill)).areas(body));
    }
    if body.width < TWO_COLUMNS || body.height < LOWEST_STACKED {
        return None;
    }

    let (columns, rows) = match focus {
        Pane::Tree => ([1, 1], [1, 1]),
        Pane::Editor if app.replies.is_open => ([1, 2], [1, 1]),
        Pane::Editor => ([1, 2], [2, 1]),
        Pane::Preview | Pane::Reply => ([1, 2], [1, 3]),
        Pane::Chat => return None,
    };
    let [tree, right] = Layout::horizontal(columns.map(Constraint::Fill)).areas(body);
    let [editor, preview] = Layout::vertical(rows.map(Constraint::Fill)).areas(right);
    Some([tree, editor, preview])
}

fn one_pane(body: Rect, focus: Pane) -> [Rect; 4] {
    let panes = [Pane::Tree, Pane::Editor, Pane::Preview, Pane::Reply];
    panes.map(|pane| if pane == focus { body } else { Rect::default() })
}
