//! The files and media attached to a chat message, under today's keys and the retired ones.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::formats::Decoded;
use crate::formats::json::Loose;
use crate::formats::media::{measured, mime_type};
use crate::model::{ChatMessage, Media, MediaKind};

pub struct Attachments<'a> {
    /// The bytes of a file, given its URL within the user's folder.
    pub fetch: &'a mut dyn FnMut(&str) -> Option<Vec<u8>>,
    /// What a message that does not say is shown as. A gallery sends only the item on view.
    pub is_gallery: bool,
}

impl Attachments<'_> {
    pub(super) fn attach(&mut self, extra: &Value, message: &mut ChatMessage) {
        let files = extra["files"].items().iter().chain(extra.get("file"));
        let mut text_of = |file: &Value| {
            file["text"].non_empty().or_else(|| {
                Some(
                    Decoded::new(&(self.fetch)(file["url"].as_str()?)?)
                        .ok()?
                        .text,
                )
            })
        };
        message.files = files
            .filter_map(&mut text_of)
            .filter(|text| !text.is_empty())
            .collect();

        let mut items = extra["media"].items().to_vec();
        let mut is_gallery = extra["media_display"]
            .as_str()
            .filter(|display| matches!(*display, "list" | "gallery"))
            .map_or(self.is_gallery, |display| display == "gallery");
        let mut shown = extra["media_index"].count();
        is_gallery |= !extra["image_swipes"].strings().is_empty();
        let mut add = |kind: &str, url: String| {
            items
                .iter()
                .position(|item| item["url"] == url)
                .unwrap_or_else(|| {
                    items.push(json!({ "type": kind, "url": url }));
                    items.len() - 1
                })
        };
        extra["image_swipes"]
            .strings()
            .into_iter()
            .for_each(|url| _ = add("image", url));
        shown = extra["image"]
            .non_empty()
            .map(|url| add("image", url))
            .or(shown);
        extra["video"].non_empty().map(|url| add("video", url));

        let titled = [extra]
            .into_iter()
            .chain(&items)
            .filter(|titled| titled["append_title"].is_truthy());
        message.titles = titled
            .filter_map(|titled| titled["title"].non_empty())
            .collect();
        let shown = shown.filter(|&index| index < items.len()).unwrap_or(0);
        let sent = items
            .iter()
            .enumerate()
            .filter(|(index, _)| !is_gallery || *index == shown);
        let mut media_of = |item: &Value| {
            Some(
                self.media(
                    item["type"]
                        .non_empty()
                        .map_or(Ok(MediaKind::Image), |kind| kind.parse())
                        .ok()?,
                    &item["url"].non_empty()?,
                ),
            )
        };
        message.media = sent.filter_map(|(_, item)| media_of(item)).collect();
    }

    fn media(&mut self, kind: MediaKind, url: &str) -> Media {
        match url
            .strip_prefix("data:")
            .and_then(|rest| rest.split_once(";base64,"))
        {
            Some((mime, base64)) => Media {
                base64: base64.into(),
                ..measured(
                    kind,
                    mime,
                    &BASE64_STANDARD.decode(base64).unwrap_or_default(),
                )
            },
            None => measured(kind, mime_type(url), &(self.fetch)(url).unwrap_or_default()),
        }
    }
}
