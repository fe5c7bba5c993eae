//! Writes an edited preset as a change to the TOML it came from.

use std::collections::BTreeMap;

use toml::{Spanned, Table, Value};

use super::foreign::for_toml;
use super::patch::patch;
use super::schema::{
    ConditionTable, FORMAT, File, ItemTable, MergeTable, NEVER, NO_DEPTH, Rules, ScriptTable,
    SlotTable, ToolTable, Word,
};
use crate::formats::{Fault, json};
use crate::model::{
    Condition, Item, Kind, MergeGroup, Position, Preset, RegexScript, RoleMap, Rule, Scan,
    ScriptTarget, SettingValue, Syntax, Tool,
};

/// `old` is what `text` reads as.
pub fn write(text: &str, old: &Preset, new: &Preset) -> Result<String, Fault> {
    patch(text, &table(old)?, &table(new)?)
}

/// A new file. `remainder` is what it keeps of SillyTavern's.
pub fn create(
    preset: &Preset,
    is_named: bool,
    remainder: &serde_json::Value,
) -> Result<String, Fault> {
    let name = is_named.then(|| format!("name = {}\n", toml_edit::Value::from(&preset.name)));
    let compat = if preset.compat {
        "compat = \"sillytavern\"\n"
    } else {
        ""
    };
    let text = write(
        &format!("format = {FORMAT}\n{}{compat}", name.unwrap_or_default()),
        &Preset::default(),
        preset,
    )?;
    if remainder.as_object().is_none_or(serde_json::Map::is_empty) {
        return Ok(text);
    }
    let rest = toml::to_string(&serde_json::json!({ "sillytavern": for_toml(remainder) }));
    Ok(format!(
        "{text}\n{}",
        rest.map_err(|error| Fault::new(error.to_string()))?
    ))
}

pub(super) fn table(preset: &Preset) -> Result<Table, Fault> {
    Table::try_from(file(preset)).map_err(|error| Fault::new(error.to_string()))
}

fn placeless<T>(value: T) -> Spanned<T> {
    Spanned::new(0..0, value)
}

fn word(value: impl ToString) -> Word {
    placeless(value.to_string())
}

fn unless<T: PartialEq>(default: T, value: T) -> Option<T> {
    (value != default).then_some(value)
}

fn setting_value(value: &SettingValue) -> Option<Value> {
    Value::try_from(value.to_json()).ok()
}

/// Only what an edit can change. The rest is the same on both sides, and so is left alone.
fn file(preset: &Preset) -> File {
    let settings = |table: &str| -> BTreeMap<Word, Value> {
        let values = preset
            .settings
            .values
            .iter()
            .filter(|(setting, _)| setting.key().0 == table);
        values
            .filter_map(|(setting, value)| Some((word(setting.key().1), setting_value(value)?)))
            .collect()
    };
    let merge = |group: &MergeGroup| MergeTable {
        first: word(&group.first),
        last: word(&group.last),
        role: Some(word(&group.role)),
    };
    let role_map = |map: &RoleMap| {
        map.iter()
            .map(|(name, role)| (name.clone(), word(role)))
            .collect()
    };
    let Rule {
        matching,
        scan: scope,
        ..
    } = preset.default_rule;
    File {
        syntax: unless(Syntax::Plain, preset.syntax).map(word),
        ignore: unless(Vec::new(), preset.ignore.clone()),
        rules: (matching.is_some() || scope.is_some()).then(|| Rules {
            r#match: matching.map(word),
            scan: scope.map(scan),
        }),
        roles: role_map(&preset.roles),
        role_presets: preset
            .role_presets
            .iter()
            .map(|(name, map)| (name.clone(), role_map(map)))
            .collect(),
        tool: preset.tools.iter().map(tool).collect(),
        model: settings("model"),
        utility: settings("utility"),
        item: preset.items.iter().map(|each| item(each)).collect(),
        merge: preset.merges.iter().map(merge).collect(),
        regex: preset.scripts.iter().map(script).collect(),
        states: preset
            .states
            .iter()
            .map(|(name, state)| (name.clone(), state.into()))
            .collect(),
        ..File::default()
    }
}

fn scan(scan: Scan) -> Spanned<Value> {
    placeless(match scan {
        Scan::Chat => Value::from("chat"),
        Scan::Last => "last".into(),
        Scan::LastUser => "last-user".into(),
        Scan::Latest(count) => (count as i64).into(),
    })
}

fn tool(tool: &Tool) -> ToolTable {
    let Tool {
        name,
        description,
        parameters,
        strict,
    } = tool.clone();
    let fits_toml = Value::try_from(&parameters).is_ok();
    let parameters = Some(if fits_toml {
        parameters
    } else {
        parameters.to_string().into()
    });
    ToolTable {
        name: word(name),
        description,
        strict,
        parameters,
    }
}

fn item(item: &Item) -> ItemTable {
    let blank = Item::new(&item.id, Kind::Prompt);
    let condition = |condition: &Condition| {
        let pattern =
            |is_regex: bool| (condition.is_regex == is_regex).then(|| condition.pattern.clone());
        placeless(ConditionTable {
            keyword: pattern(false),
            regex: pattern(true),
            case_sensitive: unless(false, condition.case_sensitive),
        })
    };
    let targets = [
        ("request", item.replacing.request),
        ("display", item.replacing.display),
    ]
    .into_iter()
    .filter(|(_, on)| *on);
    let slots = item.slots.iter().map(|(name, slot)| {
        (
            name.clone(),
            SlotTable {
                required: unless(false, slot.required),
                default: slot.default.clone(),
            },
        )
    });
    ItemTable {
        id: word(&item.id),
        name: unless(&blank.name, &item.name).cloned(),
        kind: unless(&blank.kind, &item.kind).map(|kind| word(kind.name())),
        of: if let Kind::Repeat(id) | Kind::Dangling(id) = &item.kind {
            unless(&item.id, id).cloned()
        } else {
            None
        },
        parent: item.parent.as_ref().map(word),
        unused: unless(false, !item.listed),
        pick: item.pick_one.then(|| word("one")),
        role: unless(&blank.role, &item.role).map(word),
        enabled: unless(item.listed, item.enabled),
        trim: unless(false, item.trim),
        position: unless(blank.position, item.position).map(word),
        depth: match item.depth {
            None => (item.position == Position::InChat).then_some(NO_DEPTH),
            Some(depth) => unless(0, i64::try_from(depth).unwrap_or(i64::MAX)),
        }
        .map(placeless),
        order: unless(blank.order, item.order)
            .and_then(|order| setting_value(&SettingValue::Number(order)))
            .map(placeless),
        triggers: item.triggers.as_ref().map(|triggers| {
            if triggers.is_empty() {
                vec![word(NEVER)]
            } else {
                triggers.iter().map(word).collect()
            }
        }),
        when: (!item.rule.when.is_empty()).then(|| item.rule.when.iter().map(condition).collect()),
        r#match: item.rule.matching.map(word),
        scan: item.rule.scan.map(scan),
        all: unless(false, item.replacing.all),
        targets: unless(vec!["request"], targets.map(|(name, _)| name).collect())
            .map(|names| names.into_iter().map(word).collect()),
        forbid_overrides: unless(false, item.forbid_overrides),
        misflagged: unless(false, item.misflagged),
        category: item.category.map(word),
        limit: item.limit,
        cache: item.cache.map(word),
        ignore: unless(Vec::new(), item.ignore.clone()),
        slots: (!item.slots.is_empty()).then(|| slots.collect()),
        file: item.file.as_ref().map(word),
        text: (item.file.is_none()
            && (item.has_text() && !item.is_structural() || !item.text.is_empty()))
        .then(|| item.text.clone()),
        variant: item.variant.clone(),
        variants: item.variants.clone(),
        extra: item
            .foreign
            .as_ref()
            .and_then(|foreign| json::parse(foreign).ok())
            .as_ref()
            .map(for_toml),
    }
}

fn script(script: &RegexScript) -> ScriptTable {
    ScriptTable {
        id: word(&script.id),
        name: unless(&script.id, &script.name).cloned(),
        enabled: unless(true, script.enabled),
        find: script.find.clone(),
        replace: Some(script.replace.clone()),
        trim: unless(Vec::new(), script.trim.clone()),
        targets: unless(
            &[ScriptTarget::User, ScriptTarget::Assistant][..],
            &script.targets,
        )
        .map(|targets| targets.iter().map(word).collect()),
        stage: unless(Default::default(), script.stage).map(word),
        macros: unless(Default::default(), script.substitution).map(word),
        min_depth: script.min_depth.map(|depth| depth.ceil() as i64),
        max_depth: script.max_depth.map(|depth| depth.floor() as i64),
    }
}
