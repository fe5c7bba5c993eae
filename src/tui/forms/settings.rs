//! The form for a preset's settings.

use strum::IntoEnumIterator;

use crate::model::{Edit, Provider, Refusal, Setting, SettingType, SettingValue, Settings};
use crate::provider::{settings_in_force, verified_names};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::{next_of, on_or_off, typed};
use crate::tui::dialog::{Menu, MenuEntry};
use crate::tui::privacy;

pub fn open(app: &mut App) -> Outcome {
    open_at(app, Setting::Provider)
}

pub fn open_at(app: &mut App, setting: Setting) -> Outcome {
    let mut menu = Menu::form("Settings", app, |app| {
        let in_force = in_force(app);
        let next = Edit::Syntax(next_of(app.preset().syntax));
        let syntax = MenuEntry::new("Text syntax", move |app| app.edit("the change of syntax", [next.clone()]))
            .detail(app.preset().syntax)
            .help("Whose macros the texts use. With plain, only declared {slots} and ![[file]] are special.");
        Setting::iter()
            .map(|setting| entry(app, &in_force, setting))
            .chain([syntax])
            .collect()
    });
    menu.cursor = setting as usize;
    app.open(menu)
}

fn in_force(app: &App) -> Settings {
    settings_in_force(app.preset(), &app.sources.scene.scene.profile)
}

fn set(app: &mut App, setting: Setting, value: Option<SettingValue>) -> Outcome {
    let edit = match (setting, value) {
        (Setting::Model, model) if app.preset().capabilities().model_per_provider => {
            Edit::ModelFor(
                in_force(app).provider(),
                Some(model.map(|model| model.to_string()).unwrap_or_default()),
            )
        }
        (Setting::Provider, Some(name)) => Edit::Setting(
            setting,
            Some(SettingValue::Text(
                Provider::from(&*name.to_string()).to_string(),
            )),
        ),
        (_, value) => Edit::Setting(setting, value),
    };
    app.edit(&format!("the change of \"{}\"", setting.label()), [edit])
}

fn entry(app: &App, in_force: &Settings, setting: Setting) -> MenuEntry {
    let own = &app.preset().settings;
    let (value, is_own) = match setting {
        Setting::Model => (
            in_force.model(&in_force.provider()).to_owned(),
            !own.model(&in_force.provider()).is_empty(),
        ),
        _ => (
            in_force
                .values
                .get(&setting)
                .map(ToString::to_string)
                .unwrap_or_default(),
            own.values.contains_key(&setting),
        ),
    };
    let mut entry = match setting.value_type() {
        SettingType::Flag => {
            let is_on = in_force.flag(setting);
            MenuEntry::new(setting.label(), move |app| {
                set(app, setting, Some(SettingValue::Flag(!is_on)))
            })
            .detail(on_or_off(is_on))
            .help(setting.help())
        }
        SettingType::Choice(choices) => {
            let next = choices[choices
                .iter()
                .position(|choice| *choice == value)
                .map_or(0, |at| (at + 1) % choices.len())];
            let step =
                move |app: &mut App| set(app, setting, Some(SettingValue::Text(next.to_owned())));
            MenuEntry::new(setting.label(), step)
                .detail(if value.is_empty() && choices[0].is_empty() {
                    "none"
                } else {
                    &value
                })
                .help(setting.help())
        }
        kind => {
            let accept = move |app: &mut App, typed: &str| {
                let is_unset = typed.trim().is_empty()
                    && (kind != SettingType::Text
                        || !app.preset().quirks().default_settings && typed.is_empty());
                let value = (!is_unset)
                    .then(|| {
                        setting.parse(if kind == SettingType::Text {
                            typed
                        } else {
                            typed.trim()
                        })
                    })
                    .transpose();
                set(
                    app,
                    setting,
                    value.map_err(|kind| Refusal(format!("it must be {kind}")))?,
                )
            };
            let choices = if setting == Setting::Provider {
                format!(" One of {}, or another.", verified_names().join(", "))
            } else {
                String::new()
            };
            typed(
                setting.label(),
                &value,
                &format!("{}{choices}", setting.help()),
                kind == SettingType::Text,
                accept,
            )
        }
    };
    if setting == Setting::IncludeBody && !value.is_empty() {
        entry.detail = "(hidden until opened)".to_owned();
    }
    if setting.holds_prompt_text() {
        entry = privacy::veiled(app, entry);
    }
    if !is_own {
        entry.detail = if entry.detail.is_empty() {
            "(not set)".to_owned()
        } else {
            format!("{} (default)", entry.detail)
        };
    }
    entry
}
