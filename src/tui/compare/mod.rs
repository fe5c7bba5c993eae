//! Comparing presets, and carrying changes over to an author's next version.

pub mod diff;
pub mod presets;
pub mod upgrade;
