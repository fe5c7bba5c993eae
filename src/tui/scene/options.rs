//! What the preview is assembled for. None of it edits the preset.

use std::collections::BTreeMap;

use crate::model::{Provider, Refusal, Scene, Setting};
use crate::provider::verified_names;
use crate::store::expand_home;
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::{next_of, number, on_or_off, typed};
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::privacy::veiled;

fn stage(app: &mut App, change: impl Fn(&mut Scene)) -> Outcome {
    app.sources.stage(change);
    Ok(())
}

pub fn next_type(app: &mut App) -> Outcome {
    stage(app, |scene| {
        scene.turn.generation = next_of(scene.turn.generation)
    })?;
    app.say(format!(
        "Generation type: {}.",
        app.sources.scene.scene.turn.generation
    ))
}

pub fn roll(app: &mut App) -> Outcome {
    stage(app, |scene| scene.seed = scene.seed.wrapping_add(1))?;
    app.say(format!(
        "Rolled again. --seed {} gives this roll.",
        app.sources.scene.scene.seed
    ))
}

pub fn choose_provider(app: &mut App) -> Outcome {
    let entry = |label: &str, provider: Option<Provider>| {
        MenuEntry::new(label, move |app| {
            stage(app, |scene| {
                (scene.connection.provider, scene.connection.model) = (provider.clone(), None)
            })?;
            // Our own presets name one model, which another provider will not have.
            if provider.is_some() && !app.preset().quirks().model_per_provider {
                choose_model(app)
            } else {
                Ok(())
            }
        })
    };
    let providers = verified_names()
        .into_iter()
        .map(|name| entry(name, Some(Provider::from(name))));
    app.open(Menu::list(
        "Preview for which provider?",
        providers.chain([entry("The preset's own", None)]).collect(),
    ))
}

pub fn choose_model(app: &mut App) -> Outcome {
    let input = Input::new(
        "Preview for which model?",
        &app.sources
            .scene
            .scene
            .connection
            .model
            .clone()
            .unwrap_or_default(),
        |app, typed| {
            stage(app, |scene| {
                scene.connection.model =
                    Some(typed.trim().to_owned()).filter(|model| !model.is_empty())
            })
        },
    )
    .value();
    app.open(input.help("Empty is the preset's own. The preset is not changed."))
}

pub fn open(app: &mut App) -> Outcome {
    app.open(Menu::form("Scene (for the preview only)", app, |app| {
        let scene = &app.sources.scene.scene;
        let or_own = |value: Option<String>| value.unwrap_or_else(|| "(the preset's own)".to_owned());
        let mut entries = vec![
            veiled(app, typed("Input", &scene.turn.input, "The text in the send box; for the type quiet, the quiet prompt.", true, |app, typed| {
                stage(app, |scene| typed.clone_into(&mut scene.turn.input))
            })),
            MenuEntry::new("Generation type", next_type).detail(scene.turn.generation),
            MenuEntry::new("Provider", choose_provider).detail(or_own(scene.connection.provider.as_ref().map(ToString::to_string))),
            MenuEntry::new("Model", choose_model).detail(or_own(scene.connection.model.clone())),
            typed("Window", scene.connection.context.map(|size| size.to_string()).unwrap_or_default(), "In tokens. Empty is the preset's own.", false, |app, typed| {
                let size = number::<u32>(typed)?;
                stage(app, |scene| scene.connection.context = size.map(|size| size as usize))
            }),
            typed("Seed", scene.seed, "What dice, {{random}} and lore's chances follow.", false, |app, typed| {
                let seed = number(typed)?.unwrap_or(0);
                stage(app, |scene| scene.seed = seed)
            }),
            MenuEntry::new("Warm", |app| stage(app, |scene| scene.warm = !scene.warm))
                .detail(on_or_off(scene.warm))
                .help("Assembles once first, so that variables hold a previous run's values, as they usually do in SillyTavern."),
        ];
        entries.extend(history(app, scene).into_iter().chain([tools(app)]));
        let slots: BTreeMap<&String, _> = app.preset().items.iter().flat_map(|item| &item.slots).collect();
        entries.extend(slots.into_keys().cloned().map(|slot| {
            let value = scene.turn.slots.get(&slot).map_or("", String::as_str);
            veiled(app, typed(&format!("Slot {{{slot}}}"), value, "Empty leaves it to its default.", true, move |app, typed| {
                app.sources.selection.files.slots.retain(|(from_file, _)| *from_file != slot);
                stage(app, |scene| _ = if typed.is_empty() { scene.turn.slots.remove(&slot) } else { scene.turn.slots.insert(slot.clone(), typed.to_owned()) })
            }))
        }));
        entries
    }))
}

fn history(app: &App, scene: &Scene) -> Vec<MenuEntry> {
    let help = "Names, with commas between them. Their messages are not sent, and no rule or macro sees them.";
    let left_out = typed(
        "Leave out",
        scene.privacy.left_out.join(", "),
        help,
        false,
        |app, typed| {
            let names: Vec<String> = typed
                .split(',')
                .map(str::trim)
                .filter(|name| !name.is_empty())
                .map(Into::into)
                .collect();
            stage(app, |scene| scene.privacy.left_out.clone_from(&names))
        },
    );
    let over_preset = |setting: Setting| {
        let value = scene
            .connection
            .settings
            .values
            .get(&setting)
            .map(ToString::to_string)
            .unwrap_or_default();
        let entry = typed(
            setting.label(),
            value,
            &format!("{} Empty is the preset's own.", setting.help()),
            false,
            move |app, typed| {
                let value = (!typed.trim().is_empty())
                    .then(|| setting.parse(typed.trim()))
                    .transpose();
                let value = value.map_err(|kind| Refusal(format!("it must be {kind}")))?;
                stage(app, |scene| {
                    scene.connection.settings.set(setting, value.clone())
                })
            },
        );
        if setting.holds_prompt_text() {
            veiled(app, entry)
        } else {
            entry
        }
    };
    [left_out]
        .into_iter()
        .chain([Setting::ResetMarker, Setting::Stride, Setting::Tier].map(over_preset))
        .collect()
}

fn tools(app: &App) -> MenuEntry {
    let last = app
        .sources
        .selection
        .files
        .tools
        .last()
        .map(|path| path.display().to_string())
        .unwrap_or_default();
    typed(
        "Tools",
        last,
        "A file of tool definitions, in OpenAI's or MCP's JSON.",
        false,
        |app, typed| {
            let mut selection = app.sources.selection.clone();
            selection.files.tools.pop();
            selection
                .files
                .tools
                .extend((!typed.trim().is_empty()).then(|| expand_home(typed.trim().as_ref())));
            selection.open_scene()?;
            app.sources.selection = selection;
            app.sources.reload_scene();
            app.sources.watch.read_at = std::time::SystemTime::now();
            Ok(())
        },
    )
}
