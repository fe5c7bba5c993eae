//! The two containers of a pack, and the files inside it.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use regex::Regex;
use serde_json::{Value, json};

use super::pack::{FORMAT, Keyed, assets_in, is_pack, parse};
use crate::formats::containers::picture;
use crate::formats::folder::free_path;
use crate::formats::json::{self, Loose};
use crate::formats::{Decoded, Fault, media};

/// The side and the grey of the picture of a pack that has none.
const PLAIN_PICTURE: (u32, u8) = (64, 0x60);

static MARK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i-u)"format"\s*:\s*"tavernai""#).expect("a valid pattern"));

/// The JSON of the pack that these bytes are, if they are one. `is_expected` takes any text for one.
pub fn unwrap(bytes: &[u8], is_expected: bool) -> Result<Option<Decoded>, Fault> {
    if picture::is_png(bytes) {
        return picture::read(bytes, &[FORMAT])?
            .map(|json| Decoded::new(&json))
            .transpose();
    }
    let is_one = |file: &Decoded| {
        MARK.is_match(&file.text) && json::parse(&file.text).is_ok_and(|file| is_pack(&file))
    };
    if is_expected {
        Decoded::new(bytes).map(Some)
    } else {
        Ok(Decoded::new(bytes).ok().filter(is_one))
    }
}

/// `json` in the container that `replaced` is.
pub fn wrap(replaced: &[u8], json: Vec<u8>) -> Result<Vec<u8>, Fault> {
    if picture::is_png(replaced) {
        picture::write(replaced, FORMAT, &json)
    } else {
        Ok(json)
    }
}

/// A pack as a PNG: in `source` if that is one, else in the first of its own pictures, else in a plain one.
pub fn in_picture(source: Option<Vec<u8>>, text: &str) -> Result<Vec<u8>, Fault> {
    let pack = parse(text)?;
    let own = [
        ("cards", "avatarImage"),
        ("chats", "coverImage"),
        ("chatPresets", "coverImage"),
    ];
    let own = own.into_iter().flat_map(|(list, key)| {
        pack.at(list)
            .items()
            .iter()
            .filter_map(move |owner| decoded(owner.at(key)))
    });
    match source
        .into_iter()
        .chain(own)
        .find(|bytes| picture::is_png(bytes))
    {
        Some(bytes) => picture::write(&bytes, FORMAT, text.as_bytes()),
        None => picture::write(
            &plain_picture().map_err(|error| Fault::new(error.to_string()))?,
            FORMAT,
            text.as_bytes(),
        ),
    }
}

fn plain_picture() -> Result<Vec<u8>, png::EncodingError> {
    let ((side, grey), mut bytes) = (PLAIN_PICTURE, Vec::new());
    let mut writer = png::Encoder::new(&mut bytes, side, side).write_header()?;
    writer.write_image_data(&vec![grey; (side * side) as usize])?;
    writer.finish().map(|()| bytes)
}

fn decoded(data: &Value) -> Option<Vec<u8>> {
    let digits: String = data
        .as_str()?
        .rsplit(";base64,")
        .next()?
        .chars()
        .filter(|c| !c.is_whitespace() && *c != '=')
        .collect();
    BASE64_STANDARD_NO_PAD
        .decode(digits)
        .ok()
        .filter(|bytes| !bytes.is_empty())
}

/// What `![[assetId.ext]]` stands for.
pub struct EmbeddedFiles(Vec<Value>);

impl EmbeddedFiles {
    pub fn of(text: &str) -> Self {
        Self(
            parse(text)
                .map(|mut pack| std::mem::take(pack.list("files")))
                .unwrap_or_default(),
        )
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, String> {
        let key = name.rsplit_once('.').map_or(name, |(key, _)| key);
        let file = self
            .0
            .iter()
            .find(|file| file.asset() == key)
            .ok_or("the pack does not hold that file")?;
        decoded(file.at("data")).ok_or("its data in the pack is empty, or is not base64".to_owned())
    }

    /// The name by which a prompt attaches each, and its size.
    pub fn list(&self) -> Vec<(String, u64)> {
        let entry = |file: &Value| {
            let (name, mime) = (
                file.at("originalName").string(),
                file.at("mimeType").string(),
            );
            let usual = || mime_guess::get_mime_extensions_str(&mime)?.first().copied();
            let extension = name
                .rsplit_once('.')
                .map(|(_, extension)| extension)
                .or_else(usual)?;
            Some((
                format!("{}.{extension}", file.asset()),
                file.at("data").as_str()?.len() as u64 * 3 / 4,
            ))
        };
        self.0.iter().filter_map(entry).collect()
    }
}

/// The pack with one more file in it, and the name by which a prompt attaches that. One that it holds already is not
/// stored again.
pub fn with_file(text: &str, name: &str, bytes: &[u8]) -> Result<(String, String), Fault> {
    let stored = parse(text)?;
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let twin = stored
        .at("files")
        .items()
        .iter()
        .find(|file| decoded(file.at("data")).as_deref() == Some(bytes));
    let taken = assets_in(&stored);
    let key = twin.map_or_else(
        || free_path(stem, "", |key| !taken.contains(key)),
        |twin| twin.asset().to_owned(),
    );
    Ok((
        adding(text, &stored, [written_file(&key, name, bytes)]),
        format!("{key}.{extension}"),
    ))
}

/// The pack, with the files that were added on the way from `old` to `new`.
pub fn with_files_of(text: &str, [old, new]: [&str; 2]) -> Result<String, Fault> {
    let old = parse(old)?;
    let added = EmbeddedFiles::of(new)
        .0
        .into_iter()
        .filter(|file| old.find("files", file.at("assetId")).is_none());
    Ok(adding(text, &parse(text)?, added))
}

fn adding(text: &str, stored: &Value, files: impl IntoIterator<Item = Value>) -> String {
    let mut pack = stored.clone();
    for file in files
        .into_iter()
        .filter(|file| stored.find("files", file.at("assetId")).is_none())
    {
        pack.list("files").push(file);
    }
    json::patch(text, stored, &pack)
}

pub fn written_file(asset: &str, name: &str, bytes: &[u8]) -> Value {
    let mime = media::mime_type(name);
    json!({
        "assetId": asset,
        "originalName": name.rsplit('/').next(),
        "mimeType": mime,
        "category": mime.split('/').next().filter(|kind| ["image", "audio", "video"].contains(kind)).unwrap_or("document"),
        "data": BASE64_STANDARD.encode(bytes),
    })
}
