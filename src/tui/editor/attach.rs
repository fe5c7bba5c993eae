//! Attaching a file to a prompt.

use std::sync::Arc;
use std::time::SystemTime;

use super::typing;
use crate::formats::media::mime_type;
use crate::model::{AttachmentStorage, Item, Kind, Refusal, attachment_uses};
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::dialog::{Menu, MenuEntry};
use crate::tui::library::convert::ConversionOffer;
use crate::tui::text::Splice;

/// Reads the files that the texts have come to name, and has them watched.
pub fn follow_texts(app: &mut App) {
    let session = &app.session;
    let has_changed = app.sources.scene.attach(session.file(), session.preset());
    if has_changed {
        app.sources.revision += 1;
        app.sources.watch.read_at = SystemTime::now();
    }
}

/// Lists the item's attachments to remove, and the files that it could get.
pub fn pick(app: &mut App) -> Outcome {
    let item = app.item()?;
    if item.kind != Kind::Prompt && !item.is_structural() {
        return Err(Refusal::new("only a prompt can have an attachment"));
    }
    let capabilities = app.preset().capabilities();
    let Some(storage) = capabilities.attachments else {
        let refusal = capabilities.refusal("attachments");
        app.offer = Some(ConversionOffer::new(&refusal, pick));
        return Err(refusal);
    };
    if storage == AttachmentStorage::Unavailable {
        return Err(Refusal::new(
            "a character card holds no files; attach it to a prompt of the preset",
        ));
    }

    let mut entries = removal_entries(&item);
    for (name, bytes) in app.session.file().embedded_files() {
        entries.push(file_entry(name, bytes, insert).help("The pack holds it."));
    }
    for (name, bytes) in app.session.file().attachable() {
        if storage == AttachmentStorage::Embedded {
            entries.push(file_entry(name, bytes, embed).help("A copy goes into the pack."));
        } else {
            entries.push(file_entry(name, bytes, insert));
        }
    }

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

fn removal_entries(item: &Item) -> Vec<MenuEntry> {
    let mut entries = Vec::new();
    for (range, name) in attachment_uses(item.editable_text()) {
        let id = item.id.clone();
        let text = Splice::erasing(range).applied_to(item.editable_text());
        entries.push(MenuEntry::new(format!("Remove {name}"), move |app| {
            typing::rewrite(app, &id, text.clone(), "removing the attachment")
        }));
    }
    entries
}

fn file_entry(name: String, bytes: u64, attach: fn(&mut App, &str) -> Outcome) -> MenuEntry {
    let detail = format!("{:>7} KB  {}", bytes.div_ceil(1024), mime_type(&name));
    MenuEntry::new(name.clone(), move |app| attach(app, &name)).detail(detail)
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

/// Writes the reference at the caret, or from the tree, at the end of the text.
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
    let text = format!("{text}{gap}{reference}");
    typing::rewrite(app, &item.id, text.into(), "the attachment")
}
