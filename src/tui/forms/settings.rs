//! The form for a preset's settings. It shows those that the provider and model of the preview take.

use std::collections::BTreeSet;

use strum::IntoEnumIterator;

use super::model_pickers::NamePicker;
use crate::model::{Edit, Provider, Refusal, Setting, SettingType, SettingValue, Settings};
use crate::provider::{settings_in_force, taken_settings};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::{next_of, on_or_off, typed};
use crate::tui::dialog::{Menu, MenuEntry};
use crate::tui::privacy;

pub fn open(app: &mut App) -> Outcome {
    open_at(app, Setting::Provider)
}

pub fn open_at(app: &mut App, setting: Setting) -> Outcome {
    let mut menu = if taken(app).contains(&setting) {
        Menu::form("Settings", app, taken_entries)
    } else {
        other_settings(app)
    };
    let mut labels = menu.entries.iter().map(|entry| &entry.label);
    menu.cursor = labels
        .position(|label| label == setting.label())
        .unwrap_or(0);
    app.open(menu)
}

fn taken(app: &App) -> BTreeSet<Setting> {
    taken_settings(app.preset(), &app.sources.scene.scene)
}

fn in_force(app: &App) -> Settings {
    settings_in_force(app.preset(), &app.sources.scene.scene.profile)
}

fn taken_entries(app: &App) -> Vec<MenuEntry> {
    let mut entries = entries(app, taken(app));

    let syntax = app.preset().syntax;
    let next_syntax =
        move |app: &mut App| app.edit("the change of syntax", [Edit::Syntax(next_of(syntax))]);
    let help =
        "Whose macros the texts use. With plain, only declared {slots} and ![[file]] are special.";
    entries.push(
        MenuEntry::new("Text syntax", next_syntax)
            .detail(syntax)
            .help(help),
    );

    let open_others = |app: &mut App| {
        let menu = other_settings(app);
        app.open(menu)
    };
    let help =
        "What this provider and model do not take. The preset keeps those values for another.";
    entries.push(MenuEntry::new("Unused here…", open_others).help(help));
    entries
}

fn other_settings(app: &App) -> Menu {
    Menu::form("Settings that this model does not take", app, |app| {
        let taken = taken(app);
        entries(
            app,
            Setting::iter().filter(|setting| !taken.contains(setting)),
        )
    })
}

fn entries(app: &App, settings: impl IntoIterator<Item = Setting>) -> Vec<MenuEntry> {
    let in_force = in_force(app);
    settings
        .into_iter()
        .map(|setting| entry(app, &in_force, setting))
        .collect()
}

fn entry(app: &App, in_force: &Settings, setting: Setting) -> MenuEntry {
    let own = &app.preset().settings;
    let provider = in_force.provider();
    let (value, is_own) = match (setting, in_force.values.get(&setting)) {
        (Setting::Model, _) => (
            in_force.model(&provider).to_owned(),
            !own.model(&provider).is_empty(),
        ),
        (Setting::Provider, None) => (provider.to_string(), false),
        (_, Some(value)) => (value.to_string(), own.values.contains_key(&setting)),
        (_, None) => (String::new(), false),
    };

    let mut entry = match (setting, setting.value_type()) {
        (Setting::Provider, _) => MenuEntry::new(setting.label(), pick_provider).detail(&value),
        (Setting::Model, _) => MenuEntry::new(setting.label(), pick_model).detail(&value),
        // A flag that is not sent leaves the choice to the provider, so it is not shown as off.
        (_, SettingType::Flag) if value.is_empty() => flag_entry(setting, false).detail(""),
        (_, SettingType::Flag) => flag_entry(setting, in_force.flag(setting)),
        (_, SettingType::Choice(choices)) => choice_entry(setting, choices, &value),
        (_, kind) => {
            let accept = move |app: &mut App, typed: &str| set_typed(app, setting, typed);
            typed(
                setting.label(),
                &value,
                setting.help(),
                kind == SettingType::Text,
                accept,
            )
        }
    };
    entry = entry.help(setting.help());

    if setting == Setting::IncludeBody && !value.is_empty() {
        entry.detail = "(hidden until opened)".to_owned();
    }
    if setting.holds_prompt_text() {
        entry = privacy::hide_text(app, entry);
    }
    if !is_own && entry.detail.is_empty() {
        entry.detail = "(not set)".to_owned();
    } else if !is_own {
        entry.detail += " (default)";
    }
    if let Some(previewed) = previewed(app, setting) {
        entry.detail += &format!(" (the preview and this form are for {previewed})");
    }
    entry
}

/// The provider or the model that the scene puts in place of the preset's.
fn previewed(app: &App, setting: Setting) -> Option<&str> {
    let connection = &app.sources.scene.scene.connection;
    match setting {
        Setting::Provider => connection.provider.as_ref().map(Provider::as_str),
        Setting::Model => connection.model.as_deref(),
        _ => None,
    }
}

fn flag_entry(setting: Setting, is_on: bool) -> MenuEntry {
    let flip = move |app: &mut App| set(app, setting, Some(SettingValue::Flag(!is_on)));
    MenuEntry::new(setting.label(), flip).detail(on_or_off(is_on))
}

fn choice_entry(setting: Setting, choices: &'static [&'static str], value: &str) -> MenuEntry {
    let next = match choices.iter().position(|choice| *choice == value) {
        Some(at) => choices[(at + 1) % choices.len()],
        None => choices[0],
    };
    let shown = if value.is_empty() && choices[0].is_empty() {
        "none"
    } else {
        value
    };

    let step = move |app: &mut App| set(app, setting, Some(SettingValue::Text(next.to_owned())));
    MenuEntry::new(setting.label(), step).detail(shown)
}

fn pick_provider(app: &mut App) -> Outcome {
    let present = in_force(app).provider();
    NamePicker::new("Which provider?", present.as_str(), set_provider)
        .with_providers(app)
        .open(app)
}

fn set_provider(app: &mut App, name: &str) -> Outcome {
    if name.is_empty() {
        return set(app, Setting::Provider, None);
    }
    let provider = Provider::from(name);
    let is_other = provider != in_force(app).provider();
    set(
        app,
        Setting::Provider,
        Some(SettingValue::Text(provider.to_string())),
    )?;

    // Our own presets name one model, which another provider will not have.
    if is_other && !app.preset().capabilities().model_per_provider {
        pick_model(app)?;
    }
    Ok(())
}

fn pick_model(app: &mut App) -> Outcome {
    let in_force = in_force(app);
    let provider = in_force.provider();
    let title = format!("Which model of {provider}?");
    NamePicker::new(&title, in_force.model(&provider), set_model)
        .with_models(app, &provider)
        .open(app)
}

fn set_model(app: &mut App, name: &str) -> Outcome {
    if !app.preset().capabilities().model_per_provider {
        return set_typed(app, Setting::Model, name);
    }
    let edit = Edit::ModelFor(in_force(app).provider(), Some(name.to_owned()));
    app.edit("the change of \"Model\"", [edit])
}

/// Typing nothing unsets a setting, except where only an empty text switches a prompt off.
fn set_typed(app: &mut App, setting: Setting, typed: &str) -> Outcome {
    let is_text = setting.value_type() == SettingType::Text;
    let typed = if is_text { typed } else { typed.trim() };
    let keeps_empty = is_text && app.preset().quirks().default_settings;
    if typed.is_empty() && !keeps_empty {
        return set(app, setting, None);
    }

    set(app, setting, Some(parse_setting(setting, typed)?))
}

pub fn parse_setting(setting: Setting, typed: &str) -> Result<SettingValue, Refusal> {
    setting
        .parse(typed)
        .map_err(|kind| Refusal(format!("it must be {kind}")))
}

fn set(app: &mut App, setting: Setting, value: Option<SettingValue>) -> Outcome {
    let label = format!("the change of \"{}\"", setting.label());
    app.edit(&label, [Edit::Setting(setting, value)])
}
