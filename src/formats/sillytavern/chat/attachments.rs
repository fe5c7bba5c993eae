//! The files and media attached to a chat message, under today's keys and the retired ones.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::formats::Decoded;
use crate::formats::json::LooseJson;
use crate::formats::media::{measured, mime_type};
use crate::model::{ChatMessage, Media, MediaKind};

pub struct AttachmentReader<'a> {
    /// The bytes of a file, given its URL within the user's folder.
    pub fetch: &'a mut dyn FnMut(&str) -> Option<Vec<u8>>,
    /// What a message that does not say is shown as. A gallery sends only the item on view.
    pub is_gallery: bool,
}

impl AttachmentReader<'_> {
    /// Gives the message the files, titles and media that its `extra` lists.
    pub(super) fn attach(&mut self, extra: &Value, message: &mut ChatMessage) {
        for file in extra["files"].items().iter().chain(extra.get("file")) {
            if let Some(text) = self.file_text(file)
                && !text.is_empty()
            {
                message.files.push(text);
            }
        }

        let (items, shown) = media_items(extra);
        message.titles = [extra]
            .into_iter()
            .chain(&items)
            .filter(|titled| titled["append_title"].is_truthy())
            .filter_map(|titled| titled["title"].non_empty())
            .collect();

        let is_gallery = self.shows_gallery(extra);
        for (index, item) in items.iter().enumerate() {
            if !is_gallery || index == shown {
                message.media.extend(self.media(item));
            }
        }
    }

    fn file_text(&mut self, file: &Value) -> Option<String> {
        if let Some(text) = file["text"].non_empty() {
            return Some(text);
        }

        let bytes = (self.fetch)(file["url"].as_str()?)?;
        Some(Decoded::new(&bytes).ok()?.text)
    }

    fn shows_gallery(&self, extra: &Value) -> bool {
        if !extra["image_swipes"].strings().is_empty() {
            return true;
        }

        match extra["media_display"].as_str() {
            Some("gallery") => true,
            Some("list") => false,
            _ => self.is_gallery,
        }
    }

    fn media(&mut self, item: &Value) -> Option<Media> {
        let kind = match item["type"].non_empty() {
            Some(kind) => kind.parse().ok()?,
            None => MediaKind::Image,
        };
        let url = item["url"].non_empty()?;

        if let Some(data) = url.strip_prefix("data:")
            && let Some((mime, base64)) = data.split_once(";base64,")
        {
            let bytes = BASE64_STANDARD.decode(base64).unwrap_or_default();
            return Some(Media {
                base64: base64.into(),
                ..measured(kind, mime, &bytes)
            });
        }

        let bytes = (self.fetch)(&url).unwrap_or_default();
        Some(measured(kind, mime_type(&url), &bytes))
    }
}

/// The message's media with those under the retired keys added, and the index of the one on view.
fn media_items(extra: &Value) -> (Vec<Value>, usize) {
    let mut items = extra["media"].items().to_vec();
    let mut shown = extra["media_index"].count().unwrap_or(0);

    for url in extra["image_swipes"].strings() {
        add_once(&mut items, "image", &url);
    }
    if let Some(url) = extra["image"].non_empty() {
        shown = add_once(&mut items, "image", &url);
    }
    if let Some(url) = extra["video"].non_empty() {
        add_once(&mut items, "video", &url);
    }

    if shown >= items.len() {
        shown = 0;
    }
    (items, shown)
}

/// Adds an item unless one has that URL already, and returns its index.
fn add_once(items: &mut Vec<Value>, kind: &str, url: &str) -> usize {
    if let Some(index) = items.iter().position(|item| item["url"] == url) {
        return index;
    }

    items.push(json!({ "type": kind, "url": url }));
    items.len() - 1
}
