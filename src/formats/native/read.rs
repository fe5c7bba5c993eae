//! Reads a TOML preset.

use std::collections::BTreeMap;
use std::sync::Arc;

use strum::IntoEnumIterator;
use toml::{Spanned, Value};

use super::foreign::from_toml;
use super::schema::{FORMAT, MergeTable, PresetTable, ScriptTable, ToolTable, Word, number};
use super::validate::TomlReader;
use crate::formats::{Fault, parse_toml, sillytavern};
use crate::model::{
    MergeGroup, Preset, RegexScript, RoleMap, Rule, ScriptTarget, Setting, SettingType,
    SettingValue, Settings, Tool,
};

/// `name` is used unless the preset names itself.
pub fn read(text: &str, name: &str) -> Result<Preset, Fault> {
    let text = &text.replace("\r\n", "\n");
    let reader = TomlReader { text };

    let file = parse_toml::<PresetTable>(text);
    let is_known_format = file
        .as_ref()
        .is_ok_and(|file| file.format.is_none_or(|format| format <= FORMAT));
    // A newer format is the cause of whatever else seems wrong with the file.
    if !is_known_format {
        reader.check_format()?;
    }
    reader.preset(file?, name)
}

/// What a converted preset keeps of SillyTavern's file; null if nothing.
pub fn remainder(text: &str) -> Result<serde_json::Value, Fault> {
    let file: PresetTable = parse_toml(&text.replace("\r\n", "\n"))?;
    Ok(file.sillytavern.as_ref().map(from_toml).unwrap_or_default())
}

impl TomlReader<'_> {
    fn check_format(&self) -> Result<(), Fault> {
        #[derive(serde::Deserialize)]
        struct FormatKey {
            format: Option<Spanned<u64>>,
        }

        match parse_toml::<FormatKey>(self.text)?.format {
            Some(format) if *format.get_ref() > FORMAT => {
                self.refuse(&format, Fault::newer_format(format.get_ref(), FORMAT))
            }
            _ => Ok(()),
        }
    }

    fn preset(&self, file: PresetTable, name: &str) -> Result<Preset, Fault> {
        let roles = self.role_map(&file.roles)?;
        self.check_unique(file.tool.iter().map(|tool| &tool.name))?;
        self.check_unique(file.item.iter().map(|item| &item.id))?;
        self.check_unique(file.regex.iter().map(|script| &script.id))?;

        let mut items = Vec::with_capacity(file.item.len());
        for table in &file.item {
            items.push(Arc::new(self.item(table, &roles, file.compat.is_some())?));
        }
        self.check_parents(&file.item, &items)?;

        let settings = self.settings(&file)?;
        let role_presets = file
            .role_presets
            .iter()
            .map(|(name, map)| Ok((name.clone(), self.role_map(map)?)));
        let tools = file.tool.into_iter().map(|tool| self.tool(tool));
        let scripts = file.regex.into_iter().map(|script| self.script(script));
        let states = file
            .states
            .into_iter()
            .map(|(name, state)| (name, state.into()));

        let preset = Preset {
            settings: Arc::new(settings),
            name: file.name.unwrap_or_else(|| name.to_owned()),
            syntax: self.optional(&file.syntax)?.unwrap_or_default(),
            compat: self.is_given_as(&file.compat, "sillytavern")?,
            role_presets: role_presets.collect::<Result<_, Fault>>()?,
            tools: Arc::new(tools.collect::<Result<_, _>>()?),
            ignore: file.ignore.unwrap_or_default(),
            items,
            scripts: Arc::new(scripts.collect::<Result<_, _>>()?),
            states: Arc::new(states.collect()),
            roles,
            default_rule: match &file.rules {
                Some(rules) => self.rule(&None, &rules.r#match, &rules.scan)?,
                None => Rule::default(),
            },
            ..Preset::default()
        };

        let mut preset = preset.into_tree_order();
        for table in &file.merge {
            preset.merges.push(self.merge(table, &preset)?);
        }
        Ok(preset)
    }

    fn role_map(&self, table: &BTreeMap<String, Word>) -> Result<RoleMap, Fault> {
        table
            .iter()
            .map(|(name, role)| Ok((name.clone(), self.choice(role)?)))
            .collect()
    }

    fn tool(&self, table: ToolTable) -> Result<Tool, Fault> {
        let parameters = match table.parameters {
            Some(serde_json::Value::String(json)) => {
                serde_json::from_str(&json).unwrap_or_default()
            }
            Some(given) => given,
            None => serde_json::json!({ "type": "object", "properties": {} }),
        };
        if !parameters.is_object() {
            let name = &table.name;
            let message = format!("the parameters of \"{name}\" must be a JSON Schema object");
            return self.refuse(name, message);
        }

        Ok(Tool {
            name: table.name.into_inner(),
            description: table.description,
            parameters,
            strict: table.strict,
        })
    }

    fn merge(&self, table: &MergeTable, preset: &Preset) -> Result<MergeGroup, Fault> {
        for end in [&table.first, &table.last] {
            if preset.item(end.get_ref()).is_none() {
                let message =
                    format!("this merge group names \"{end}\", and there is no such item");
                return self.refuse(end, message);
            }
        }

        let group = MergeGroup {
            first: table.first.get_ref().as_str().into(),
            last: table.last.get_ref().as_str().into(),
            role: self.role(&table.role, &preset.roles)?,
        };
        if preset.merge_range(&group).is_none() {
            return self.refuse(
                &table.first,
                "the ends of a merge group must be siblings, with the first above the last",
            );
        }

        match preset.overlapping(&group) {
            Some(other) => self.refuse(
                &table.first,
                format!(
                    "this merge group overlaps the one from \"{}\" to \"{}\"",
                    other.first, other.last
                ),
            ),
            None => Ok(group),
        }
    }

    fn script(&self, table: ScriptTable) -> Result<RegexScript, Fault> {
        Ok(RegexScript {
            name: table.name.unwrap_or_else(|| table.id.get_ref().clone()),
            id: table.id.into_inner(),
            enabled: table.enabled.unwrap_or(true),
            find: table.find,
            replace: table.replace.unwrap_or_default(),
            trim: table.trim.unwrap_or_default(),
            targets: self
                .choices(&table.targets)?
                .unwrap_or(vec![ScriptTarget::User, ScriptTarget::Assistant]),
            stage: self.optional(&table.stage)?.unwrap_or_default(),
            substitution: self.optional(&table.macros)?.unwrap_or_default(),
            min_depth: table.min_depth.map(|depth| depth as f64),
            max_depth: table.max_depth.map(|depth| depth as f64),
        })
    }

    /// Those under `[sillytavern]`, overridden by those under `[model]` and `[utility]`.
    fn settings(&self, file: &PresetTable) -> Result<Settings, Fault> {
        let mut settings = match &file.sillytavern {
            Some(keys) => sillytavern::read_settings(&from_toml(keys)),
            None => Settings::default(),
        };

        for (table, values) in [("model", &file.model), ("utility", &file.utility)] {
            for (key, value) in values {
                let known = Setting::iter()
                    .filter(|setting| setting.key().0 == table)
                    .map(|setting| (setting.key().1, setting));
                let setting = self.among(key, known)?;

                let Some(value) = setting_value(setting, value) else {
                    return self.refuse(key, format!("{key} must be {}", setting.value_type()));
                };
                settings.set(setting, Some(value));
            }
        }
        Ok(settings)
    }
}

/// `None` if `value` is not of the setting's type.
fn setting_value(setting: Setting, value: &Value) -> Option<SettingValue> {
    match (setting.value_type(), value) {
        (SettingType::Flag, Value::Boolean(on)) => Some(SettingValue::Flag(*on)),
        (SettingType::List, Value::Array(items)) => {
            let names = items.iter().map(|item| item.as_str().map(str::to_owned));
            names.collect::<Option<_>>().map(SettingValue::List)
        }
        (_, Value::String(text)) if setting.takes_text() => setting.parse(text).ok(),
        (SettingType::Integer | SettingType::Number, _) => {
            setting.parse(&number(value)?.to_string()).ok()
        }
        _ => None,
    }
}
