//! The scene's options, such as the input, the model and the seed. They change the preview, and never the preset.

use std::collections::BTreeSet;

use crate::model::{Provider, Scene, Setting};
use crate::provider::settings_in_force;
use crate::store::expand_home;
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::{next_of, number, on_or_off, or_empty, typed};
use crate::tui::dialog::{Menu, MenuEntry};
use crate::tui::forms::model_pickers::NamePicker;
use crate::tui::forms::settings::parse_setting;
use crate::tui::privacy::hide_text;

fn stage(app: &mut App, change: impl Fn(&mut Scene)) -> Outcome {
    app.sources.stage(change);
    Ok(())
}

pub fn next_type(app: &mut App) -> Outcome {
    let next = next_of(app.sources.scene.scene.turn.generation);
    stage(app, |scene| scene.turn.generation = next)?;
    app.say(format!("Generation type: {next}."))
}

pub fn roll(app: &mut App) -> Outcome {
    let seed = app.sources.scene.scene.seed.wrapping_add(1);
    stage(app, |scene| scene.seed = seed)?;
    app.say(format!("Rolled again. --seed {seed} gives this roll."))
}

pub fn choose_provider(app: &mut App) -> Outcome {
    let previewed = app.sources.scene.scene.connection.provider.clone();
    let present = previewed.as_ref().map(Provider::as_str).unwrap_or_default();
    NamePicker::new("Preview for which provider?", present, preview_provider)
        .with_providers(app)
        .with_none("The preset's own")
        .open(app)
}

fn preview_provider(app: &mut App, name: &str) -> Outcome {
    let provider = match name {
        "" => None,
        name => Some(Provider::from(name)),
    };
    stage(app, |scene| {
        scene.connection.provider.clone_from(&provider);
        scene.connection.model = None;
    })?;

    // Our own presets name one model, which another provider will not have.
    if provider.is_some() && !app.preset().quirks().model_per_provider {
        choose_model(app)?;
    }
    Ok(())
}

pub fn choose_model(app: &mut App) -> Outcome {
    let scene = &app.sources.scene.scene;
    let provider = match &scene.connection.provider {
        Some(provider) => provider.clone(),
        None => settings_in_force(app.preset(), &scene.profile).provider(),
    };
    let present = scene.connection.model.as_deref().unwrap_or_default();
    NamePicker::new("Preview for which model?", present, preview_model)
        .with_models(app, &provider)
        .with_none("The preset's own")
        .open(app)
}

fn preview_model(app: &mut App, name: &str) -> Outcome {
    stage(app, |scene| {
        scene.connection.model = match name {
            "" => None,
            name => Some(name.to_owned()),
        };
    })
}

pub fn open(app: &mut App) -> Outcome {
    app.open(Menu::form("Scene (for the preview only)", app, entries))
}

fn entries(app: &App) -> Vec<MenuEntry> {
    let scene = &app.sources.scene.scene;
    let connection = &scene.connection;
    let mut entries = vec![
        hide_text(app, input_entry(scene)),
        MenuEntry::new("Generation type", next_type).detail(scene.turn.generation),
        MenuEntry::new("Provider", choose_provider).detail(or_own(&connection.provider)),
        MenuEntry::new("Model", choose_model).detail(or_own(&connection.model)),
        window_entry(scene),
        seed_entry(scene),
        warm_entry(scene),
        left_out_entry(scene),
        setting_entry(app, Setting::ResetMarker),
        setting_entry(app, Setting::Stride),
        setting_entry(app, Setting::Tier),
        tools_entry(app),
    ];

    let items = app.preset().items.iter();
    let slots: BTreeSet<&String> = items.flat_map(|item| item.slots.keys()).collect();
    for slot in slots {
        entries.push(hide_text(app, slot_entry(scene, slot.clone())));
    }
    entries
}

fn or_own(value: &Option<impl ToString>) -> String {
    match value {
        Some(value) => value.to_string(),
        None => "(the preset's own)".to_owned(),
    }
}

fn input_entry(scene: &Scene) -> MenuEntry {
    let help = "The text in the send box; for the type quiet, the quiet prompt.";
    typed("Input", &scene.turn.input, help, true, |app, typed| {
        stage(app, |scene| typed.clone_into(&mut scene.turn.input))
    })
}

fn window_entry(scene: &Scene) -> MenuEntry {
    let help = "In tokens. Empty is the preset's own.";
    let present = or_empty(scene.connection.context);
    typed("Window", present, help, false, |app, typed| {
        let size = number::<u32>(typed)?.map(|size| size as usize);
        stage(app, |scene| scene.connection.context = size)
    })
}

fn seed_entry(scene: &Scene) -> MenuEntry {
    let help = "What dice, {{random}} and lore's chances follow.";
    typed("Seed", scene.seed, help, false, |app, typed| {
        let seed = number(typed)?.unwrap_or(0);
        stage(app, |scene| scene.seed = seed)
    })
}

fn warm_entry(scene: &Scene) -> MenuEntry {
    let help = "Assembles once first, so that variables hold a previous run's values, \
        as they usually do in SillyTavern.";
    MenuEntry::new("Warm", |app| stage(app, |scene| scene.warm = !scene.warm))
        .detail(on_or_off(scene.warm))
        .help(help)
}

fn slot_entry(scene: &Scene, slot: String) -> MenuEntry {
    let label = format!("Slot {{{slot}}}");
    let present = or_empty(scene.turn.slots.get(&slot));
    let help = "Empty leaves it to its default.";
    typed(&label, present, help, true, move |app, typed| {
        app.sources.set_slot(&slot, typed);
        Ok(())
    })
}

fn left_out_entry(scene: &Scene) -> MenuEntry {
    let help = "Names, with commas between them. Their messages are not sent, and no rule or macro sees them.";
    let present = scene.privacy.left_out.join(", ");
    typed("Leave out", present, help, false, |app, typed| {
        let names: Vec<String> = typed
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .map(Into::into)
            .collect();
        stage(app, |scene| scene.privacy.left_out.clone_from(&names))
    })
}

/// A setting whose value in the scene wins over the preset's.
fn setting_entry(app: &App, setting: Setting) -> MenuEntry {
    let settings = &app.sources.scene.scene.connection.settings;
    let present = or_empty(settings.values.get(&setting));
    let help = format!("{} Empty is the preset's own.", setting.help());
    let entry = typed(setting.label(), present, &help, false, move |app, typed| {
        let value = match typed.trim() {
            "" => None,
            typed => Some(parse_setting(setting, typed)?),
        };
        stage(app, |scene| {
            scene.connection.settings.set(setting, value.clone())
        })
    });

    if setting.holds_prompt_text() {
        hide_text(app, entry)
    } else {
        entry
    }
}

/// The line stands for the last of the files of tools, if there are several.
fn tools_entry(app: &App) -> MenuEntry {
    let last = app.sources.selection.files.tools.last();
    let present = or_empty(last.map(|path| path.display()));
    let help = "A file of tool definitions, in OpenAI's or MCP's JSON.";
    typed("Tools", present, help, false, set_tools)
}

fn set_tools(app: &mut App, typed: &str) -> Outcome {
    let mut selection = app.sources.selection.clone();
    selection.files.tools.pop();
    if !typed.trim().is_empty() {
        selection
            .files
            .tools
            .push(expand_home(typed.trim().as_ref()));
    }
    // A file that does not load is refused before anything changes.
    selection.open_scene()?;

    app.sources.selection = selection;
    app.sources.reload_scene();
    app.sources.watch.read_at = std::time::SystemTime::now();
    Ok(())
}
