//! The two kinds of file that a pack can be: its JSON alone, or a PNG with the JSON in a text chunk.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::files::decode_data;
use super::pack::PackJson;
use super::validate::{FORMAT, is_pack, parse};
use crate::formats::containers::picture;
use crate::formats::json::{self, LooseJson};
use crate::formats::{Decoded, Fault};

/// The side and the grey of the picture of a pack that has none.
const PLAIN_PICTURE: (u32, u8) = (64, 0x60);

static MARK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i-u)"format"\s*:\s*"tavernai""#).expect("a valid pattern"));

/// The JSON of the pack that these bytes are, if they are one. `is_expected` takes any text for one.
pub fn unwrap(bytes: &[u8], is_expected: bool) -> Result<Option<Decoded>, Fault> {
    if picture::is_png(bytes) {
        return match picture::read(bytes, &[FORMAT])? {
            Some(json) => Ok(Some(Decoded::new(&json)?)),
            None => Ok(None),
        };
    }

    match Decoded::new(bytes) {
        Ok(file) if is_expected || spells_a_pack(&file.text) => Ok(Some(file)),
        Err(fault) if is_expected => Err(fault),
        _ => Ok(None),
    }
}

/// The pattern comes first, so that other JSON files are not parsed twice.
fn spells_a_pack(text: &str) -> bool {
    MARK.is_match(text) && json::parse(text).is_ok_and(|file| is_pack(&file))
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
    let png = match source
        .filter(|bytes| picture::is_png(bytes))
        .or_else(|| own_picture(&pack))
    {
        Some(png) => png,
        None => plain_picture().map_err(|error| Fault::new(error.to_string()))?,
    };
    picture::write(&png, FORMAT, text.as_bytes())
}

/// The first avatar or cover in the pack that is a PNG.
fn own_picture(pack: &Value) -> Option<Vec<u8>> {
    for (list, key) in [
        ("cards", "avatarImage"),
        ("chats", "coverImage"),
        ("chatPresets", "coverImage"),
    ] {
        for owner in pack.at(list).items() {
            if let Some(bytes) = decode_data(owner.at(key))
                && picture::is_png(&bytes)
            {
                return Some(bytes);
            }
        }
    }
    None
}

fn plain_picture() -> Result<Vec<u8>, png::EncodingError> {
    let (side, grey) = PLAIN_PICTURE;
    let mut bytes = Vec::new();

    let mut writer = png::Encoder::new(&mut bytes, side, side).write_header()?;
    writer.write_image_data(&vec![grey; (side * side) as usize])?;
    writer.finish()?;
    Ok(bytes)
}
