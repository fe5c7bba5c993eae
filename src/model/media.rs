//! A picture, sound, film or document that goes with a text.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum MediaKind {
    Image,
    Video,
    Audio,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Media {
    pub kind: MediaKind,
    pub mime: String,
    /// Empty if its file has gone missing.
    pub base64: Arc<str>,
    /// Width and height, for an image that can be measured.
    pub pixels: Option<(usize, usize)>,
    /// Rounded up, for sound that can be timed.
    pub seconds: Option<usize>,
}

/// Its type and size, never its bytes.
impl fmt::Display for Media {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let pixels = self.pixels.map_or(String::new(), |(width, height)| format!(", {width}x{height}"));
        write!(f, "({}{pixels}, {} KB)", self.mime, (self.base64.len() * 3 / 4).div_ceil(1024))
    }
}
