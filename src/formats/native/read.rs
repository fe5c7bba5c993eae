//! Reads a TOML preset, and names each mistake with its line.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use strum::IntoEnumIterator;
use toml::{Spanned, Value};

use super::foreign::from_toml;
use super::schema::{
    ConditionTable, FORMAT, File, ItemTable, MergeTable, NEVER, NO_DEPTH, ScriptTable, ToolTable,
    Word,
};
use crate::formats::{Fault, parse_toml, tavern};
use crate::model::{
    Condition, Item, Kind, MAX_NESTING, Marker, MergeGroup, Preset, RegexScript, Replacing, Role,
    RoleMap, Rule, Scan, ScriptTarget, Setting, SettingType, SettingValue, Settings, Slot, Tool,
};

pub fn read(text: &str, name: &str) -> Result<Preset, Fault> {
    #[derive(serde::Deserialize)]
    struct Version {
        format: Option<Spanned<u64>>,
    }
    let text = &text.replace("\r\n", "\n");
    let reader = Reader { text };
    let file = parse_toml::<File>(text);
    // A newer format is the cause of whatever else seems wrong with the file.
    if !file
        .as_ref()
        .is_ok_and(|file| file.format.is_none_or(|format| format <= FORMAT))
        && let Some(format) = parse_toml::<Version>(text)?
            .format
            .filter(|format| *format.get_ref() > FORMAT)
    {
        return reader.refuse(&format, Fault::newer_format(format.get_ref(), FORMAT));
    }
    reader.preset(file?, name)
}

/// What a converted preset keeps of SillyTavern's file; null if nothing.
pub fn remainder(text: &str) -> Result<serde_json::Value, Fault> {
    Ok(parse_toml::<File>(&text.replace("\r\n", "\n"))?
        .sillytavern
        .as_ref()
        .map(from_toml)
        .unwrap_or_default())
}

struct Reader<'a> {
    text: &'a str,
}

impl Reader<'_> {
    fn refuse<T, U>(&self, at: &Spanned<U>, message: impl Into<String>) -> Result<T, Fault> {
        Err(Fault::at(self.text, at.span().start, message))
    }

    fn among<T>(
        &self,
        word: &Word,
        choices: impl IntoIterator<Item = (impl Display, T)>,
    ) -> Result<T, Fault> {
        let (names, mut values): (Vec<String>, Vec<T>) = choices
            .into_iter()
            .map(|(name, value)| (name.to_string(), value))
            .unzip();
        match names.iter().position(|name| name == word.get_ref()) {
            Some(index) => Ok(values.swap_remove(index)),
            None => self.refuse(
                word,
                format!(
                    "\"{word}\" is not known here; use one of: {}",
                    names.join(", ")
                ),
            ),
        }
    }

    fn choice<T: IntoEnumIterator + Display>(&self, word: &Word) -> Result<T, Fault> {
        self.among(word, T::iter().map(|choice| (choice.to_string(), choice)))
    }

    fn optional<T: IntoEnumIterator + Display>(
        &self,
        word: &Option<Word>,
    ) -> Result<Option<T>, Fault> {
        word.as_ref().map(|word| self.choice(word)).transpose()
    }

    fn choices<T: IntoEnumIterator + Display>(
        &self,
        words: &Option<Vec<Word>>,
    ) -> Result<Option<Vec<T>>, Fault> {
        words
            .as_ref()
            .map(|words| words.iter().map(|word| self.choice(word)).collect())
            .transpose()
    }

    fn preset(&self, file: File, name: &str) -> Result<Preset, Fault> {
        let roles = self.role_map(&file.roles)?;
        let role_presets = file
            .role_presets
            .iter()
            .map(|(name, map)| Ok((name.clone(), self.role_map(map)?)));
        self.check_unique(file.tool.iter().map(|tool| &tool.name))?;
        self.check_unique(file.item.iter().map(|item| &item.id))?;
        self.check_unique(file.regex.iter().map(|script| &script.id))?;
        let items: Vec<Arc<Item>> = file
            .item
            .iter()
            .map(|item| self.item(item, &roles, file.compat.is_some()).map(Arc::new))
            .collect::<Result<_, _>>()?;
        self.check_parents(&file.item, &items)?;
        let mut preset = Preset {
            settings: Arc::new(self.settings(&file)?),
            name: file.name.unwrap_or_else(|| name.to_owned()),
            syntax: self.optional(&file.syntax)?.unwrap_or_default(),
            compat: file
                .compat
                .map_or(Ok(false), |word| self.among(&word, [("sillytavern", true)]))?,
            role_presets: role_presets.collect::<Result<_, Fault>>()?,
            tools: Arc::new(
                file.tool
                    .into_iter()
                    .map(|tool| self.tool(tool))
                    .collect::<Result<_, _>>()?,
            ),
            ignore: file.ignore.unwrap_or_default(),
            items,
            scripts: Arc::new(
                file.regex
                    .into_iter()
                    .map(|script| self.script(script))
                    .collect::<Result<_, _>>()?,
            ),
            states: Arc::new(
                file.states
                    .into_iter()
                    .map(|(name, state)| (name, state.into()))
                    .collect(),
            ),
            roles,

            default_rule: file.rules.map_or(Ok(Rule::default()), |rules| {
                self.rule(&None, &rules.r#match, &rules.scan)
            })?,
            ..Preset::default()
        }
        .into_tree_order();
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
            given => {
                given.unwrap_or_else(|| serde_json::json!({ "type": "object", "properties": {} }))
            }
        };
        if !parameters.is_object() {
            return self.refuse(
                &table.name,
                format!(
                    "the parameters of \"{}\" must be a JSON Schema object",
                    table.name
                ),
            );
        }
        Ok(Tool {
            name: table.name.into_inner(),
            description: table.description,
            parameters,
            strict: table.strict,
        })
    }

    fn check_unique<'w>(&self, mut ids: impl Iterator<Item = &'w Word>) -> Result<(), Fault> {
        let mut seen = FxHashSet::default();
        match ids.find(|id| id.get_ref().is_empty() || !seen.insert(id.get_ref())) {
            Some(id) if id.get_ref().is_empty() => self.refuse(id, "an id cannot be empty"),
            Some(id) => self.refuse(id, format!("duplicate id \"{id}\"; give each its own")),
            None => Ok(()),
        }
    }

    fn check_parents(&self, tables: &[ItemTable], items: &[Arc<Item>]) -> Result<(), Fault> {
        let by_id: FxHashMap<&str, &Item> = items.iter().map(|item| (&*item.id, &**item)).collect();
        for (item, parent) in items
            .iter()
            .zip(tables)
            .filter_map(|(item, table)| Some((item, table.parent.as_ref()?)))
        {
            let id = &item.id;
            let ancestors = || {
                std::iter::successors(Some(&**item), |item| {
                    by_id.get(&**item.parent.as_ref()?).copied()
                })
                .skip(1)
                .take(MAX_NESTING + 1)
            };
            match by_id.get(parent.get_ref().as_str()) {
                None => {
                    return self.refuse(
                        parent,
                        format!("the parent \"{parent}\" of \"{id}\" is missing; add a folder with that id"),
                    );
                }
                Some(found) if !found.is_folder() => {
                    return self.refuse(
                        parent,
                        format!("the parent \"{parent}\" of \"{id}\" is not a folder; give it kind = \"folder\""),
                    );
                }
                _ if ancestors().any(|ancestor| ancestor.id == *id) => {
                    return self.refuse(
                        parent,
                        format!("\"{id}\" is inside itself, through \"{parent}\": its parents form a cycle"),
                    );
                }
                _ => {}
            }
        }
        let depth = |item: &Item| {
            std::iter::successors(Some(item), |item| {
                by_id.get(&**item.parent.as_ref()?).copied()
            })
            .take(MAX_NESTING + 2)
            .count()
                - 1
        };
        match items
            .iter()
            .zip(tables)
            .find(|(item, _)| depth(item) > MAX_NESTING)
        {
            Some((_, table)) => self.refuse(
                &table.id,
                format!(
                    "\"{}\" is more than {MAX_NESTING} folders deep, or its parents form a cycle",
                    table.id
                ),
            ),
            None => Ok(()),
        }
    }

    fn role(&self, word: &Option<Word>, roles: &RoleMap) -> Result<String, Fault> {
        let names = Role::iter()
            .map(|role| role.to_string())
            .chain(roles.keys().cloned());
        word.as_ref().map_or(Ok(Role::System.to_string()), |word| {
            self.among(word, names.map(|name| (name.clone(), name)))
        })
    }

    fn kind(&self, word: &Word, table: &ItemTable) -> Result<Kind, Fault> {
        let of = || {
            table
                .of
                .clone()
                .unwrap_or_else(|| table.id.get_ref().as_str().into())
        };
        match word.get_ref().as_str() {
            "repeat" => return Ok(Kind::Repeat(of())),
            "dangling" => return Ok(Kind::Dangling(of())),
            _ => {}
        }
        let kinds = [
            Kind::Prompt,
            Kind::Folder,
            Kind::Replace,
            Kind::Chat,
            Kind::CardPrompts,
            Kind::Script,
            Kind::MediaTool,
        ];
        let marker = Marker::iter().find(|marker| {
            marker
                .to_string()
                .eq_ignore_ascii_case(&word.get_ref().replace('-', ""))
        });
        marker.map_or_else(
            || {
                self.among(
                    word,
                    kinds
                        .into_iter()
                        .chain(Marker::iter().map(Kind::Marker))
                        .map(|kind| (kind.name(), kind)),
                )
            },
            |marker| Ok(Kind::Marker(marker)),
        )
    }

    fn item(&self, table: &ItemTable, roles: &RoleMap, compat: bool) -> Result<Item, Fault> {
        if let Some(file) = table.file.as_ref().filter(|_| table.text.is_some()) {
            return self.refuse(
                file,
                format!("\"{}\" has both text and file; keep one", table.id),
            );
        }
        let blank = Item::new(
            table.id.get_ref(),
            table
                .kind
                .as_ref()
                .map_or(Ok(Kind::Prompt), |word| self.kind(word, table))?,
        );
        let is_request = |word: &Word| self.among(word, [("request", true), ("display", false)]);
        let targets: Vec<bool> = table.targets.as_ref().map_or(Ok(vec![true]), |words| {
            words.iter().map(is_request).collect()
        })?;
        let order = |order: &Spanned<Value>| {
            number(order.get_ref()).map_or_else(|| self.refuse(order, "order must be a number"), Ok)
        };
        let depth = |depth: &Spanned<i64>| match *depth.get_ref() {
            NO_DEPTH if compat => Ok(None),
            depth @ 0.. => Ok(Some(depth as usize)),
            _ => self.refuse(depth, "depth cannot be negative"),
        };
        let is_never = table
            .triggers
            .as_deref()
            .is_some_and(|words| matches!(words, [word] if word.get_ref() == NEVER));
        let listed = table.unused != Some(true);
        let slots = table.slots.iter().flatten();
        Ok(Item {
            name: table.name.clone().unwrap_or_else(|| blank.name.clone()),
            parent: table
                .parent
                .as_ref()
                .map(|parent| parent.get_ref().as_str().into()),
            listed,
            enabled: listed && table.enabled.unwrap_or(true),
            role: match &table.role {
                // SillyTavern sends whatever role a prompt names.
                Some(word) if compat => word.get_ref().clone(),
                word => self.role(word, roles)?,
            },
            misflagged: table.misflagged.unwrap_or(false),
            foreign: table
                .extra
                .as_ref()
                .map(|extra| from_toml(extra).to_string().into()),
            text: table.text.clone().unwrap_or_default(),
            file: table.file.clone().map(Spanned::into_inner),
            trim: table.trim.unwrap_or(false),
            slots: slots
                .map(|(name, slot)| {
                    (
                        name.clone(),
                        Slot {
                            required: slot.required.unwrap_or(false),
                            default: slot.default.clone(),
                        },
                    )
                })
                .collect(),
            position: self.optional(&table.position)?.unwrap_or_default(),
            depth: table.depth.as_ref().map_or(Ok(blank.depth), depth)?,
            order: table.order.as_ref().map_or(Ok(blank.order), order)?,
            triggers: if is_never {
                Some(Vec::new())
            } else {
                self.choices(&table.triggers)?
                    .filter(|triggers| !triggers.is_empty())
            },
            rule: self.rule(&table.when, &table.r#match, &table.scan)?,
            replacing: Replacing {
                all: table.all.unwrap_or(false),
                request: targets.contains(&true),
                display: targets.contains(&false),
            },
            pick_one: table
                .pick
                .as_ref()
                .map_or(Ok(false), |word| self.among(word, [("one", true)]))?,
            forbid_overrides: table.forbid_overrides.unwrap_or(false),
            category: self.optional(&table.category)?,
            limit: table.limit,
            cache: self.optional(&table.cache)?,
            ignore: table.ignore.clone().unwrap_or_default(),
            variant: table.variant.clone(),
            variants: table.variants.clone(),
            ..blank
        })
    }

    fn rule(
        &self,
        when: &Option<Vec<Spanned<ConditionTable>>>,
        matching: &Option<Word>,
        scan: &Option<Spanned<Value>>,
    ) -> Result<Rule, Fault> {
        let condition = |table: &Spanned<ConditionTable>| match table.get_ref() {
            ConditionTable {
                keyword: Some(pattern),
                regex: None,
                case_sensitive,
            }
            | ConditionTable {
                keyword: None,
                regex: Some(pattern),
                case_sensitive,
            } => Ok(Condition {
                pattern: pattern.clone(),
                is_regex: table.get_ref().regex.is_some(),
                case_sensitive: case_sensitive.unwrap_or(false),
            }),
            _ => self.refuse(table, "a condition has either a keyword or a regex"),
        };
        let scope =
            |scan: &Spanned<Value>| match (scan.get_ref().as_str(), scan.get_ref().as_integer()) {
                (Some("chat"), _) => Ok(Scan::Chat),
                (Some("last"), _) => Ok(Scan::Last),
                (Some("last-user"), _) => Ok(Scan::LastUser),
                (_, Some(count @ 0..)) => Ok(Scan::Latest(count as usize)),
                _ => self.refuse(
                    scan,
                    "scan is \"chat\", \"last\", \"last-user\" or a number of messages",
                ),
            };
        Ok(Rule {
            when: when
                .iter()
                .flatten()
                .map(condition)
                .collect::<Result<_, _>>()?,
            matching: self.optional(matching)?,
            scan: scan.as_ref().map(scope).transpose()?,
        })
    }

    fn merge(&self, table: &MergeTable, preset: &Preset) -> Result<MergeGroup, Fault> {
        if let Some(end) = [&table.first, &table.last]
            .into_iter()
            .find(|end| preset.item(end.get_ref()).is_none())
        {
            return self.refuse(
                end,
                format!("this merge group names \"{end}\", and there is no such item"),
            );
        }
        let [first, last] = [&table.first, &table.last].map(|end| end.get_ref().as_str().into());
        let group = MergeGroup {
            first,
            last,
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

    fn settings(&self, file: &File) -> Result<Settings, Fault> {
        let mut settings = file
            .sillytavern
            .as_ref()
            .map(|keys| tavern::read_settings(&from_toml(keys)))
            .unwrap_or_default();
        for (table, values) in [("model", &file.model), ("utility", &file.utility)] {
            for (key, value) in values {
                let setting = self.among(
                    key,
                    Setting::iter()
                        .filter(|setting| setting.key().0 == table)
                        .map(|setting| (setting.key().1, setting)),
                )?;
                let value = match (setting.value_type(), value) {
                    (SettingType::Flag, Value::Boolean(on)) => Some(SettingValue::Flag(*on)),
                    (_, Value::String(text)) if setting.takes_text() => setting.parse(text).ok(),
                    (SettingType::Integer | SettingType::Number, _) => {
                        number(value).and_then(|number| setting.parse(&number.to_string()).ok())
                    }
                    _ => None,
                };
                settings.set(
                    setting,
                    Some(value.map_or_else(
                        || self.refuse(key, format!("{key} must be {}", setting.value_type())),
                        Ok,
                    )?),
                );
            }
        }
        Ok(settings)
    }
}

fn number(value: &Value) -> Option<f64> {
    value
        .as_float()
        .or(value.as_integer().map(|integer| integer as f64))
        .filter(|number| number.is_finite())
}
