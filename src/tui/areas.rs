//! Where the last frame put each part of the screen. Mouse clicks and the size of a page go by it.

use ratatui::layout::{Margin, Rect};

/// The area of a pane that is not on screen is empty.
#[derive(Default)]
pub struct Areas {
    /// What the panes share.
    pub body: Rect,
    pub tree: Rect,
    pub tree_rows: Rect,
    pub editor: Rect,
    pub editor_text: Rect,
    pub preview: Rect,
    pub preview_rows: Rect,
    /// Above the request, while the selected row is not sent.
    pub preview_unsent: Rect,
    pub chat: Rect,
    pub chat_rows: Rect,
    pub reply: Rect,
    pub dialog: Rect,
    pub dialog_list: Rect,
    /// The lines that say what is wrong, until it is put right.
    pub alerts: Rect,
}

/// The part of a pane that is within its frame and padding.
pub fn inside(pane: Rect) -> Rect {
    pane.inner(Margin::new(2, 1))
}
