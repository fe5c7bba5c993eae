//! Attaching a file to a prompt.

use std::sync::Arc;
use std::time::SystemTime;

use super::typing;
use crate::formats::media::mime_type;
use crate::model::{AttachmentStorage, Kind, Refusal, attachment_uses};
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::dialog::{Menu, MenuEntry};
use crate::tui::library::convert::ConversionOffer;

/// Reads the files that the texts have come to name, and has them watched.
pub fn follow_texts(app: &mut App) {
    if app
        .sources
        .scene
        .attach(app.session.file(), app.session.preset())
    {
        app.sources.revision += 1;
        app.sources.watch.read_at = SystemTime::now();
    }
}

pub fn pick(app: &mut App) -> Outcome {
    let item = app.item()?;
    if item.kind != Kind::Prompt && !item.is_structural() {
        return Err(Refusal::new("only a prompt can have an attachment"));
    }
    let capabilities = app.preset().capabilities();
    if capabilities.attachments.is_none() {
        let refusal = capabilities.refusal("attachments");
        app.offer = Some(ConversionOffer::new(&refusal, pick));
        return Err(refusal);
    }
    if capabilities.attachments == Some(AttachmentStorage::Unavailable) {
        return Err(Refusal::new(
            "a character card holds no files; attach it to a prompt of the preset",
        ));
    }
    let detaching = attachment_uses(item.editable_text()).map(|(range, name)| {
        let (id, mut text) = (item.id.clone(), item.editable_text().to_string());
        text.replace_range(range, "");
        MenuEntry::new(format!("Remove {name}"), move |app| {
            typing::rewrite(app, &id, text.as_str().into(), "removing the attachment")
        })
    });
    let entry = |(name, bytes): (String, u64), attach: fn(&mut App, &str) -> Outcome| {
        let detail = format!("{:>7} KB  {}", bytes.div_ceil(1024), mime_type(&name));
        MenuEntry::new(name.clone(), move |app| attach(app, &name)).detail(detail)
    };
    let file = app.session.file();
    let held = file
        .embedded_files()
        .into_iter()
        .map(|file| entry(file, insert).help("The pack holds it."));
    let beside = file
        .attachable()
        .into_iter()
        .map(|file| match capabilities.attachments {
            Some(AttachmentStorage::Embedded) => {
                entry(file, embed).help("A copy goes into the pack.")
            }
            _ => entry(file, insert),
        });
    let entries: Vec<MenuEntry> = detaching.chain(held).chain(beside).collect();
    if entries.is_empty() {
        return Err(Refusal::new(
            "there is no other file in the preset's folder; put the file there first",
        ));
    }
    app.open(Menu::list(
        "Attach a file from the preset's folder",
        entries,
    ))
}

/// An undo step keeps the document that it began with, so undoing the reference takes the copy out again.
fn embed(app: &mut App, name: &str) -> Outcome {
    let (document, name) = app.session.file().embedding(name)?;
    insert(app, &name)?;
    app.session.file_mut().document = Arc::new(document);
    // The new name may have been looked for already, and missed.
    app.sources.scene.scene.turn.attached = Arc::default();
    Ok(())
}

/// At the caret, or from the tree at the end of the text.
fn insert(app: &mut App, name: &str) -> Outcome {
    let reference = format!("![[{name}]]");
    if app.focus == Pane::Editor {
        return typing::paste(app, &reference);
    }
    let item = app.item()?;
    let text = item.editable_text();
    let gap = if text.is_empty() || text.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    typing::rewrite(
        app,
        &item.id,
        format!("{text}{gap}{reference}").into(),
        "the attachment",
    )
}
