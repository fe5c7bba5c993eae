//! The files inside a pack, which its prompts attach.

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use serde_json::{Value, json};

use super::pack::{PackJson, assets_in};
use super::validate::parse;
use crate::formats::folder::free_path;
use crate::formats::json::{self, LooseJson};
use crate::formats::{Fault, media};

/// The bytes of a data URL or of bare base64. `None` if there are none.
pub fn decode_data(data: &Value) -> Option<Vec<u8>> {
    let base64 = data.as_str()?.rsplit(";base64,").next()?;
    let digits = base64.replace(|c: char| c.is_whitespace() || c == '=', "");

    let bytes = BASE64_STANDARD_NO_PAD.decode(digits).ok()?;
    if bytes.is_empty() { None } else { Some(bytes) }
}

/// What `![[assetId.ext]]` stands for.
pub struct EmbeddedFiles(Vec<Value>);

impl EmbeddedFiles {
    pub fn of(text: &str) -> Self {
        match parse(text) {
            Ok(mut pack) => Self(std::mem::take(pack.list("files"))),
            Err(_) => Self(Vec::new()),
        }
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, String> {
        let (key, _) = name.rsplit_once('.').unwrap_or((name, ""));
        let file = self
            .0
            .iter()
            .find(|file| file.asset() == key)
            .ok_or("the pack does not hold that file")?;
        decode_data(file.at("data"))
            .ok_or("its data in the pack is empty, or is not base64".to_owned())
    }

    /// The name by which a prompt attaches each, and its size.
    pub fn list(&self) -> Vec<(String, u64)> {
        self.0.iter().filter_map(name_and_size).collect()
    }
}

fn name_and_size(file: &Value) -> Option<(String, u64)> {
    let name = file.at("originalName").string();
    let extension = match name.rsplit_once('.') {
        Some((_, extension)) => extension,
        None => mime_guess::get_mime_extensions_str(&file.at("mimeType").string())?.first()?,
    };

    // Four digits of base64 stand for three bytes.
    let size = file.at("data").as_str()?.len() as u64 * 3 / 4;
    Some((format!("{}.{extension}", file.asset()), size))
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
        .find(|file| decode_data(file.at("data")).as_deref() == Some(bytes));
    let taken = assets_in(&stored);
    let key = match twin {
        Some(twin) => twin.asset().to_owned(),
        None => free_path(stem, "", |key| !taken.contains(key)),
    };

    let text = adding(text, &stored, [written_file(&key, name, bytes)]);
    Ok((text, format!("{key}.{extension}")))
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
    for file in files {
        if stored.find("files", file.at("assetId")).is_none() {
            pack.list("files").push(file);
        }
    }
    json::patch(text, stored, &pack)
}

pub fn written_file(asset: &str, name: &str, bytes: &[u8]) -> Value {
    let mime = media::mime_type(name);
    let category = match mime.split_once('/') {
        Some((kind @ ("image" | "audio" | "video"), _)) => kind,
        _ => "document",
    };

    json!({
        "assetId": asset,
        "originalName": name.rsplit('/').next(),
        "mimeType": mime,
        "category": category,
        "data": BASE64_STANDARD.encode(bytes),
    })
}
