//! A card's JSON, wherever its file keeps it: as the whole file or as YAML, in a PNG's text chunks, or in an archive.

use serde_json::Value;

use super::{backyard, yaml};
use crate::formats::containers::{archive, picture};
use crate::formats::json::{changed_file, parse};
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
        match archive::find(bytes, IN_ARCHIVE)? {
            Some(name) => archive::read(bytes, &name)?,
            None => {
                let absent =
                    format!("this archive holds no {IN_ARCHIVE}, so it is not a CHARX card");
                return backyard::read(bytes)?.ok_or(Fault::new(absent));
            }
        }
    } else if imagesize::image_type(bytes).is_ok() && Decoded::new(bytes).is_err() {
        return Err(Fault::new(
            "this picture holds no character card; export the card as PNG, JSON or CHARX",
        ));
    } else {
        None
    };

    let file = Decoded::new(packed.as_deref().unwrap_or(bytes))?;
    if packed.is_none() && yaml::is_yaml(&file.text) {
        yaml::parse(&file.text)
    } else {
        parse(&file.text)
    }
}

pub fn is_yaml(bytes: &[u8]) -> bool {
    let is_packed = picture::is_png(bytes) || archive::is_zip(bytes);
    !is_packed && Decoded::new(bytes).is_ok_and(|file| yaml::is_yaml(&file.text))
}

/// The file after `change` was made to each copy of the card in it. Every other byte of the JSON stays, and so do the
/// picture and an archive's other files.
pub fn change_card_json(bytes: &[u8], change: &dyn Fn(&mut Value)) -> Result<Vec<u8>, Fault> {
    // A file that holds no card is refused here.
    let old = read_card_json(bytes)?;

    if picture::is_png(bytes) {
        let mut written = bytes.to_vec();
        for keyword in KEYWORDS {
            // A second copy that is broken is never read, and is left as it is.
            if let Ok(Some(json)) = picture::read(bytes, &[keyword])
                && let Ok(Some(json)) = changed_file(&json, change)
            {
                written = picture::write(&written, keyword, &json)?;
            }
        }
        Ok(written)
    } else if archive::is_zip(bytes) {
        change_in_archive(bytes, change)
    } else if is_yaml(bytes) {
        let (file, mut new) = (Decoded::new(bytes)?, old.clone());
        if new.is_object() {
            change(&mut new);
        }
        Ok(file.encode(&yaml::patch(&file.text, &old, &new)?))
    } else {
        Ok(changed_file(bytes, change)?.unwrap_or_else(|| bytes.to_vec()))
    }
}

fn change_in_archive(bytes: &[u8], change: &dyn Fn(&mut Value)) -> Result<Vec<u8>, Fault> {
    let Some(name) = archive::find(bytes, IN_ARCHIVE)? else {
        return Err(Fault::new(
            "a Backyard archive is only read; import it into SillyTavern, and edit the card there",
        ));
    };

    let json = archive::read(bytes, &name)?.unwrap_or_default();
    match changed_file(&json, change)? {
        Some(json) => archive::write(bytes, &name, &json),
        None => Ok(bytes.to_vec()),
    }
}
