//! Which of the scene's cards go where the preset asks for the cards' prompts.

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
        |app| {
            let scene = &app.sources.scene.scene;
            let entries = scene.characters.cards.iter().map(|card| {
                let (key, casting) = (card.key.clone(), scene.characters.participation(card));
                let switch = move |app: &mut App| {
                    let switches = &mut app.sources.selection.files.context;
                    switches.retain(|(card, _)| *card != key);
                    switches.push((key.clone(), !casting.in_context));
                    app.sources.reload_scene();
                    Ok(())
                };
                let gives = casting.tree.map_or("its fields".to_owned(), |tree| {
                    counted(tree.items.len(), "item")
                });
                MenuEntry::new(
                    format!("{} {}", check_box(casting.in_context), card.name),
                    switch,
                )
                .detail(gives)
                .help("A card that is ticked is sent at each card-prompts item.")
            });
            entries.collect()
        },
    ))
}
