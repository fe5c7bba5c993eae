//! A file that goes with a text: its type, and the measures that its cost depends on.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::bytes::Regex;

use super::{Decoded, markdown};
use crate::model::{Media, MediaKind};

static PDF_PAGE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)/Type\s*/Page\b").expect("a valid pattern"));

/// Where SillyTavern's server and the APIs name a type differently from `mime_guess`.
const MIME_TYPES: [(&str, &str); 4] = [
    ("wav", "audio/wav"),
    ("m4a", "audio/mp4"),
    ("flac", "audio/x-flac"),
    ("aac", "audio/x-aac"),
];

pub fn mime_type(name: &str) -> &'static str {
    let extension = name.rsplit('.').next().unwrap_or("").to_lowercase();
    let own = MIME_TYPES
        .iter()
        .find(|(known, _)| *known == extension)
        .map(|(_, mime)| *mime);
    own.or(mime_guess::from_ext(&extension).first_raw())
        .unwrap_or("application/octet-stream")
}

pub fn measured(kind: MediaKind, mime: &str, bytes: &[u8]) -> Media {
    let sound = hound::WavReader::new(bytes).ok();
    Media {
        kind,
        mime: mime.to_owned(),
        base64: BASE64_STANDARD.encode(bytes).into(),
        pixels: imagesize::blob_size(bytes)
            .ok()
            .map(|size| (size.width, size.height)),
        seconds: sound
            .map(|sound| sound.duration().div_ceil(sound.spec().sample_rate.max(1)) as usize),
        pages: (mime == "application/pdf")
            .then(|| PDF_PAGE.find_iter(bytes).count())
            .filter(|&pages| pages > 0),
        ..Media::default()
    }
}

/// A file that a prompt attaches.
pub fn read_attachment(name: &str, bytes: &[u8]) -> Media {
    let mime = mime_type(name);
    let kind = mime
        .split('/')
        .next()
        .and_then(|kind| kind.parse().ok())
        .unwrap_or(MediaKind::Document);
    // Source code goes by endings that also name kinds of film and sound, such as `.ts`.
    let could_be_text = (kind == MediaKind::Document && mime != "application/pdf")
        || mime.ends_with("+xml")
        || mime.contains("/vnd.") && kind != MediaKind::Image;
    let text = Decoded::new(bytes)
        .ok()
        .filter(|_| could_be_text)
        .map(|file| markdown::read(&file));
    let media = match text {
        Some(text) => {
            let plain = measured(MediaKind::Document, "text/plain", text.as_bytes());
            Media {
                text: Some(text.into()),
                pixels: None,
                ..plain
            }
        }
        None => measured(kind, mime, bytes),
    };
    Media {
        name: name.rsplit('/').next().unwrap_or(name).to_owned(),
        ..media
    }
}
