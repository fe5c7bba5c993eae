//! The texts besides prompts in which macros run, and which may therefore use variables.

use crate::model::{RegexScript, Scene, Setting, SettingType, Settings, Substitution};

/// The settings in which macros run.
pub fn setting_texts(settings: &Settings) -> impl Iterator<Item = (Setting, &str)> {
    let keys = settings.values.keys();
    keys.filter(|setting| setting.value_type() == SettingType::Text)
        .map(|&setting| (setting, settings.text(setting)))
}

/// The parts of a script in which macros run.
pub fn script_texts(script: &RegexScript) -> Vec<&str> {
    let mut texts = Vec::new();
    if script.substitution != Substitution::None {
        texts.push(&script.find);
    }
    texts.push(&script.replace);
    texts.extend(&script.trim);
    texts.into_iter().map(String::as_str).collect()
}

/// Texts outside the preset that may use its variables, in this turn or another.
pub fn scene_texts(scene: &Scene) -> Vec<&str> {
    let mut texts: Vec<&str> = Vec::new();
    for card in &scene.characters.cards {
        texts.extend(card.fields.values().map(String::as_str));
        texts.extend(card.scripts.iter().flat_map(script_texts));
    }
    texts.push(&scene.profile.persona.description);
    texts.extend(scene.profile.scripts.iter().flat_map(script_texts));
    texts.extend(scene.profile.note.text.as_deref());
    texts.extend(scene.chat.metadata.note.text.as_deref());

    let embedded_books = scene
        .characters
        .cards
        .iter()
        .flat_map(|card| &card.embedded_book);
    for book in scene
        .books
        .iter()
        .map(|(_, book)| book)
        .chain(embedded_books)
    {
        texts.extend(book.entries.iter().map(|entry| entry.content.as_str()));
    }
    texts
}
