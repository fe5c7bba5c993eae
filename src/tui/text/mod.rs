//! Text on a grid of cells: measuring, wrapping and editing.

mod cells;
mod field;
mod wrap;

pub use cells::{cells, clipped, clipped_start, width};
pub use field::{Field, Response, Splice};
pub use wrap::{Wrapped, wrap};
