//! What a start with no arguments offers: the preset and the scene that were open last.

use std::path::Path;

use super::opening;
use crate::store::bookmarks::{self, RecentScene};
use crate::store::stem;
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::{Menu, MenuEntry};
use crate::tui::theme::Tone;

/// Nothing is asked above another question, or about a preset that is gone.
pub fn offer(app: &mut App) -> Outcome {
    let recent = bookmarks::recent(&app.sources.selection.folders).unwrap_or_default();
    let Some(last) = recent.into_iter().next() else {
        return Ok(());
    };
    let preset = Path::new(&last.preset);
    if !app.dialogs.is_empty() || (preset.is_absolute() && !preset.exists()) {
        return Ok(());
    }

    let mut body = vec![(format!("Preset: {}", stem(preset)), Tone::Text)];
    if last.has_chat() {
        body.push((format!("Scene:  {}", last.label()), Tone::Text));
    }
    let answers = vec![
        MenuEntry::new("Go on with it", move |app| resume(app, &last)).keys("y"),
        MenuEntry::new("Stay in the starter preset", |_| Ok(())).keys("n"),
    ];
    let mut menu = Menu::question("Go on where you left off?", body, answers);
    menu.gives_way = true;
    app.open(menu)
}

fn resume(app: &mut App, last: &RecentScene) -> Outcome {
    let selection = app.sources.selection.with_recent(last);
    opening::open_selection(app, selection.with_preset(&last.preset))?;
    app.sources.preset_is_named = true;
    opening::begin(app, None)
}
