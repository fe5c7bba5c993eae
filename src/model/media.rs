//! A picture, sound, film or document that goes with a text.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex::Regex;

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"!\[\[([^\]\[\n]+\.[A-Za-z0-9_]+)\]\]").expect("a valid pattern"));

/// What each `![[name]]` stands for, or why it could not be read.
pub type Attached = Arc<BTreeMap<String, Result<Media, String>>>;

/// Each `![[name.ext]]` in a text, and its name.
pub fn attachment_uses(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    REFERENCE
        .find_iter(text)
        .map(|found| (found.range(), &text[found.start() + 3..found.end() - 2]))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MediaKind {
    #[default]
    Image,
    Video,
    Audio,
    #[serde(skip)]
    #[strum(disabled)]
    Document,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Media {
    pub kind: MediaKind,
    pub mime: String,
    /// Its file's name, where a preset attaches it.
    pub name: String,
    /// Empty if its file has gone missing.
    pub base64: Arc<str>,
    /// What a text file says.
    pub text: Option<Arc<str>>,
    /// Width and height, for an image that can be measured.
    pub pixels: Option<(usize, usize)>,
    /// Rounded up, for sound that can be timed.
    pub seconds: Option<usize>,
    /// For a PDF whose pages can be counted.
    pub pages: Option<usize>,
}

/// Shows its type and size, and never its bytes.
impl fmt::Display for Media {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("(")?;
        if !self.name.is_empty() {
            write!(f, "{}, ", self.name)?;
        }
        f.write_str(&self.mime)?;
        if let Some((width, height)) = self.pixels {
            write!(f, ", {width}x{height}")?;
        }

        let bytes = self.base64.len() * 3 / 4;
        write!(f, ", {} KB)", bytes.div_ceil(1024))
    }
}
