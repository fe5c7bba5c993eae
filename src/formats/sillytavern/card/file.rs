//! A card's JSON, wherever its file keeps it: as the whole file, in a PNG's text chunks, or in a CHARX archive.

use serde_json::Value;

use crate::formats::containers::{archive, picture};
use crate::formats::json::{parse, patch};
use crate::formats::{Decoded, Fault};

/// The chunks of a PNG that hold a card. The first that is there counts.
const KEYWORDS: [&str; 2] = ["ccv3", "chara"];
const IN_ARCHIVE: &str = "card.json";

pub fn read_card_json(bytes: &[u8]) -> Result<Value, Fault> {
    let packed = if picture::is_png(bytes) {
        let absent = Fault::new(
            "this picture holds no character card; export the card again as PNG or JSON",
        );
        Some(picture::read(bytes, &KEYWORDS)?.ok_or(absent)?)
    } else if archive::is_zip(bytes) {
        Some(in_archive(bytes)?)
    } else if imagesize::image_type(bytes).is_ok() && Decoded::new(bytes).is_err() {
        return Err(Fault::new(
            "this picture holds no character card; export the card as PNG, JSON or CHARX",
        ));
    } else {
        None
    };

    parse(&Decoded::new(packed.as_deref().unwrap_or(bytes))?.text)
}

fn in_archive(bytes: &[u8]) -> Result<Vec<u8>, Fault> {
    let absent = format!("this archive holds no {IN_ARCHIVE}, so it is not a CHARX card");
    archive::read(bytes, IN_ARCHIVE)?.ok_or(Fault::new(absent))
}

/// The file after `change` was made to each copy of the card in it. Every other byte of the JSON stays, and so do the
/// picture and an archive's other files.
pub fn change_card_json(bytes: &[u8], change: &dyn Fn(&mut Value)) -> Result<Vec<u8>, Fault> {
    // A file that holds no card is refused here.
    read_card_json(bytes)?;

    if picture::is_png(bytes) {
        let mut written = bytes.to_vec();
        for keyword in KEYWORDS {
            // A second copy that is broken is never read, and is left as it is.
            if let Ok(Some(json)) = picture::read(bytes, &[keyword])
                && let Ok(Some(json)) = changed(&json, change)
            {
                written = picture::write(&written, keyword, &json)?;
            }
        }
        Ok(written)
    } else if archive::is_zip(bytes) {
        match changed(&in_archive(bytes)?, change)? {
            Some(json) => archive::write(bytes, IN_ARCHIVE, &json),
            None => Ok(bytes.to_vec()),
        }
    } else {
        Ok(changed(bytes, change)?.unwrap_or_else(|| bytes.to_vec()))
    }
}

/// One copy of the card after `change`. `None` if that changes nothing.
fn changed(json: &[u8], change: &dyn Fn(&mut Value)) -> Result<Option<Vec<u8>>, Fault> {
    let file = Decoded::new(json)?;
    let old = parse(&file.text)?;
    let mut new = old.clone();
    if new.is_object() {
        change(&mut new);
    }

    if new == old {
        return Ok(None);
    }
    Ok(Some(file.encode(&patch(&file.text, &old, &new))))
}
