//! Attaching a file to a prompt.

use std::time::SystemTime;

use super::typing;
use crate::formats::media::mime_type;
use crate::model::{Kind, Refusal, attachment_uses};
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::overlay::{Entry, Menu};

/// Reads the files that the texts have come to name, and has them watched.
pub fn follow_texts(app: &mut App) {
    if app.sources.scene.attach(&app.session.file, &app.session.preset) {
        app.sources.revision += 1;
        app.sources.read_at = SystemTime::now();
    }
}

pub fn pick(app: &mut App) -> Outcome {
    let item = app.item()?;
    if app.preset().flat {
        return Err(Refusal::new("a SillyTavern preset has no attachments; convert it to TOML from the palette first"));
    }
    if item.kind != Kind::Prompt && !item.is_structural() {
        return Err(Refusal::new("only a prompt can have an attachment"));
    }
    let detaching = attachment_uses(item.editable_text()).map(|(range, name)| {
        let (id, mut text) = (item.id.clone(), item.editable_text().to_string());
        text.replace_range(range, "");
        Entry::new(format!("Remove {name}"), move |app| {
            typing::rewrite(app, &id, text.as_str().into(), "removing the attachment")
        })
    });
    let attaching = app.session.file.attachable().into_iter().map(|(name, bytes)| {
        let (detail, reference) =
            (format!("{:>7} KB  {}", bytes.div_ceil(1024), mime_type(&name)), format!("![[{name}]]"));
        Entry::new(name, move |app| insert(app, &reference)).detail(detail)
    });
    let entries: Vec<Entry> = detaching.chain(attaching).collect();
    if entries.is_empty() {
        return Err(Refusal::new("there is no other file in the preset's folder; put the file there first"));
    }
    app.open(Menu::list("Attach a file from the preset's folder", entries))
}

/// At the caret, or from the tree at the end of the text.
fn insert(app: &mut App, reference: &str) -> Outcome {
    if app.focus == Pane::Editor {
        return typing::paste(app, reference);
    }
    let item = app.item()?;
    let text = item.editable_text();
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    typing::rewrite(app, &item.id, format!("{text}{gap}{reference}").into(), "the attachment")
}
