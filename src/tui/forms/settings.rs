//! The form for a preset's settings.

use strum::IntoEnumIterator;

use crate::model::{Edit, Provider, Refusal, Setting, SettingType, SettingValue, Settings};
use crate::provider::{settings_in_force, verified_names};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::{next_of, on_or_off, or_empty, typed};
use crate::tui::dialog::{Menu, MenuEntry};
use crate::tui::privacy;

pub fn open(app: &mut App) -> Outcome {
    open_at(app, Setting::Provider)
}

pub fn open_at(app: &mut App, setting: Setting) -> Outcome {
    let mut menu = Menu::form("Settings", app, entries);
    menu.cursor = setting as usize;
    app.open(menu)
}

fn entries(app: &App) -> Vec<MenuEntry> {
    let in_force = in_force(app);
    let mut entries: Vec<MenuEntry> = Setting::iter()
        .map(|setting| entry(app, &in_force, setting))
        .collect();

    let syntax = app.preset().syntax;
    let edit = Edit::Syntax(next_of(syntax));
    let help =
        "Whose macros the texts use. With plain, only declared {slots} and ![[file]] are special.";
    let entry = MenuEntry::editing("Text syntax", "the change of syntax", edit);
    entries.push(entry.detail(syntax).help(help));
    entries
}

fn in_force(app: &App) -> Settings {
    settings_in_force(app.preset(), &app.sources.scene.scene.profile)
}

fn set(app: &mut App, setting: Setting, value: Option<SettingValue>) -> Outcome {
    let edit = match (setting, value) {
        (Setting::Model, model) if app.preset().capabilities().model_per_provider => {
            Edit::ModelFor(in_force(app).provider(), Some(or_empty(model)))
        }
        (Setting::Provider, Some(typed)) => {
            // A provider may go by several names, and is stored under its usual one.
            let name = Provider::from(&*typed.to_string()).to_string();
            Edit::Setting(setting, Some(SettingValue::Text(name)))
        }
        (_, value) => Edit::Setting(setting, value),
    };
    app.edit(&format!("the change of \"{}\"", setting.label()), [edit])
}

fn entry(app: &App, in_force: &Settings, setting: Setting) -> MenuEntry {
    let own = &app.preset().settings;
    let (value, is_own) = if setting == Setting::Model {
        let provider = in_force.provider();
        (
            in_force.model(&provider).to_owned(),
            !own.model(&provider).is_empty(),
        )
    } else {
        (
            or_empty(in_force.values.get(&setting)),
            own.values.contains_key(&setting),
        )
    };

    let mut entry = match setting.value_type() {
        SettingType::Flag => flag_entry(setting, in_force.flag(setting)),
        SettingType::Choice(choices) => choice_entry(setting, choices, &value),
        _ => typed_entry(setting, &value),
    };

    // The extra members of a request's body may hold credentials.
    if setting == Setting::IncludeBody && !value.is_empty() {
        entry.detail = "(hidden until opened)".to_owned();
    }
    if setting.holds_prompt_text() {
        entry = privacy::hide_text(app, entry);
    }
    if !is_own {
        entry.detail = match &*entry.detail {
            "" => "(not set)".to_owned(),
            default => format!("{default} (default)"),
        };
    }
    entry
}

fn flag_entry(setting: Setting, is_on: bool) -> MenuEntry {
    MenuEntry::new(setting.label(), move |app| {
        set(app, setting, Some(SettingValue::Flag(!is_on)))
    })
    .detail(on_or_off(is_on))
    .help(setting.help())
}

fn choice_entry(setting: Setting, choices: &[&'static str], value: &str) -> MenuEntry {
    let next = match choices.iter().position(|choice| *choice == value) {
        Some(at) => choices[(at + 1) % choices.len()],
        None => choices[0],
    };
    let detail = if value.is_empty() && choices[0].is_empty() {
        "none"
    } else {
        value
    };

    MenuEntry::new(setting.label(), move |app| {
        set(app, setting, Some(SettingValue::Text(next.to_owned())))
    })
    .detail(detail)
    .help(setting.help())
}

fn typed_entry(setting: Setting, value: &str) -> MenuEntry {
    let mut help = setting.help().to_owned();
    if setting == Setting::Provider {
        help += &format!(" One of {}, or another.", verified_names().join(", "));
    }

    let is_text = setting.value_type() == SettingType::Text;
    typed(setting.label(), value, &help, is_text, move |app, typed| {
        let typed = if is_text { typed } else { typed.trim() };
        // Where an unset text falls back to a default, an empty one is a value of its own.
        let keeps_empty = is_text && app.preset().quirks().default_settings;
        if typed.is_empty() && !keeps_empty {
            return set(app, setting, None);
        }
        set(app, setting, Some(parse_setting(setting, typed)?))
    })
}

pub fn parse_setting(setting: Setting, typed: &str) -> Result<SettingValue, Refusal> {
    setting
        .parse(typed)
        .map_err(|kind| Refusal(format!("it must be {kind}")))
}
