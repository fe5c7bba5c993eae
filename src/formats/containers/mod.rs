//! Files that carry a card or a pack inside them: PNG pictures and ZIP archives.

pub mod archive;
pub mod picture;
