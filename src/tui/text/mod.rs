//! Text on a grid of cells: measuring, wrapping, matching and editing.

mod cells;
mod field;
mod fuzzy;
mod markup;
mod steps;
mod text_box;
mod wrap;

pub use cells::{cells, clipped, clipped_start, width};
pub use field::{KeyResponse, Splice, TextField};
pub use fuzzy::{literal, ranked};
pub use markup::Markup;
pub use text_box::TextBox;
pub use wrap::{Wrapped, shared_ends, wrap};
