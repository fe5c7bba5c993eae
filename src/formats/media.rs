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
    match MIME_TYPES.iter().find(|(known, _)| *known == extension) {
        Some((_, mime)) => mime,
        None => mime_guess::from_ext(&extension)
            .first_raw()
            .unwrap_or("application/octet-stream"),
    }
}

/// The media, with its size in pixels, seconds or pages where the bytes tell it.
pub fn measured(kind: MediaKind, mime: &str, bytes: &[u8]) -> Media {
    let size = imagesize::blob_size(bytes).ok();
    Media {
        kind,
        mime: mime.to_owned(),
        base64: BASE64_STANDARD.encode(bytes).into(),
        pixels: size.map(|size| (size.width, size.height)),
        seconds: wav_seconds(bytes),
        pages: pdf_pages(mime, bytes),
        ..Media::default()
    }
}

fn wav_seconds(bytes: &[u8]) -> Option<usize> {
    let sound = hound::WavReader::new(bytes).ok()?;
    let sample_rate = sound.spec().sample_rate.max(1);
    Some(sound.duration().div_ceil(sample_rate) as usize)
}

fn pdf_pages(mime: &str, bytes: &[u8]) -> Option<usize> {
    if mime != "application/pdf" {
        return None;
    }
    match PDF_PAGE.find_iter(bytes).count() {
        0 => None,
        pages => Some(pages),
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
        || (mime.contains("/vnd.") && kind != MediaKind::Image);

    let media = match Decoded::new(bytes) {
        Ok(file) if could_be_text => {
            let text = markdown::read(&file);
            let plain = measured(MediaKind::Document, "text/plain", text.as_bytes());
            Media {
                text: Some(text.into()),
                pixels: None,
                ..plain
            }
        }
        _ => measured(kind, mime, bytes),
    };
    Media {
        name: name.rsplit('/').next().unwrap_or(name).to_owned(),
        ..media
    }
}
