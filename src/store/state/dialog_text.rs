//! Text that was typed in a dialog and not yet accepted, in the form in which a draft keeps it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::ItemId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DialogText {
    pub title: String,
    pub text: Arc<str>,
    /// The text that the dialog opened with.
    pub original: Option<Arc<str>>,
    /// The tree's row at the cursor, which many dialogs act on.
    pub row: ItemId,
    #[serde(default)]
    pub selected: Vec<ItemId>,
    /// The chat view's row at the cursor, if that view was open.
    pub chat_row: Option<usize>,
    /// This is absent if the way to the dialog changed something, and so must not be taken again.
    pub route: Option<DialogRoute>,
}

/// How a dialog was reached.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DialogRoute {
    /// The name of the action that opened the first dialog.
    pub action: String,
    pub steps: Vec<DialogStep>,
}

/// What was done in one dialog to open the next. `title` is that of the earlier one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DialogStep {
    Chose {
        title: String,
        label: String,
        /// How many entries above it had the same label.
        namesakes: usize,
    },
    Typed {
        title: String,
        text: Arc<str>,
    },
}
