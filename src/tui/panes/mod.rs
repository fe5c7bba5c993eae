//! What each pane remembers: its cursor, its scroll and what is folded. Drawing is elsewhere.

mod chat;
mod completion;
mod editor;
mod filter;
mod preview;
mod tree;

pub use chat::{ChatRow, ChatRows, ChatView};
pub use editor::{Editor, TypingRun};
pub use filter::{Filter, Narrowing, ranked};
pub use preview::Preview;
pub use tree::{Tree, TreeRow, UNUSED};
