//! The form that chooses which of the scene's cards go where the preset asks for the cards' prompts.

use crate::model::Refusal;
use crate::report::counted;
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::check_box;
use crate::tui::dialog::{Menu, MenuEntry};

pub fn open(app: &mut App) -> Outcome {
    if app.sources.scene.scene.characters.cards.is_empty() {
        return Err(Refusal::new("the scene has no card"));
    }
    app.open(Menu::form(
        "Cards in context (for the preview only)",
        app,
        entries,
    ))
}

fn entries(app: &App) -> Vec<MenuEntry> {
    let characters = &app.sources.scene.scene.characters;
    let mut entries = Vec::new();
    for card in &characters.cards {
        let participation = characters.participation(card);
        let is_on = participation.in_context;
        let gives = match participation.tree {
            Some(tree) => counted(tree.items.len(), "item"),
            None => "its fields".to_owned(),
        };

        let key = card.key.clone();
        let label = format!("{} {}", check_box(is_on), card.name);
        let entry = MenuEntry::new(label, move |app| switch(app, &key, !is_on))
            .detail(gives)
            .help("A card that is ticked is sent at each card-prompts item.");
        entries.push(entry);
    }
    entries
}

fn switch(app: &mut App, key: &str, is_on: bool) -> Outcome {
    let switches = &mut app.sources.selection.files.context;
    switches.retain(|(card, _)| card != key);
    switches.push((key.to_owned(), is_on));
    app.sources.reload_scene();
    Ok(())
}
