//! Writes an edited preset as a change to the TOML it came from.

use std::collections::BTreeMap;

use toml::{Spanned, Table, Value};

use super::foreign::for_toml;
use super::patch::patch;
use super::schema::{
    ConditionTable, FORMAT, ItemTable, MergeTable, NEVER, NO_DEPTH, PresetTable, RulesTable,
    ScriptTable, SlotTable, ToolTable, Word,
};
use crate::formats::{Fault, json};
use crate::model::{
    Condition, Generation, Item, Kind, MergeGroup, Position, Preset, RegexScript, RoleMap, Rule,
    Scan, ScriptTarget, SettingValue, Syntax, Tool,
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
    let mut header = format!("format = {FORMAT}\n");
    if is_named {
        header += &format!("name = {}\n", toml_edit::Value::from(&preset.name));
    }
    if preset.compat {
        header += "compat = \"sillytavern\"\n";
    }

    let text = write(&header, &Preset::default(), preset)?;
    if remainder.as_object().is_none_or(serde_json::Map::is_empty) {
        return Ok(text);
    }

    let rest = toml::to_string(&serde_json::json!({ "sillytavern": for_toml(remainder) }))
        .map_err(|error| Fault::new(error.to_string()))?;
    Ok(format!("{text}\n{rest}"))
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

/// `value`, unless it is the default, which is left out of the file.
fn unless<T: PartialEq>(default: T, value: T) -> Option<T> {
    if value == default { None } else { Some(value) }
}

fn setting_value(value: &SettingValue) -> Option<Value> {
    Value::try_from(value.to_json()).ok()
}

/// Only what an edit can change. The rest is the same on both sides, and so is left alone.
fn file(preset: &Preset) -> PresetTable {
    PresetTable {
        syntax: unless(Syntax::Plain, preset.syntax).map(word),
        ignore: unless(Vec::new(), preset.ignore.clone()),
        rules: default_rule(&preset.default_rule),
        roles: role_map(&preset.roles),
        role_presets: preset
            .role_presets
            .iter()
            .map(|(name, map)| (name.clone(), role_map(map)))
            .collect(),
        tool: preset.tools.iter().map(tool).collect(),
        model: settings(preset, "model"),
        utility: settings(preset, "utility"),
        item: preset.items.iter().map(|each| item(each)).collect(),
        merge: preset.merges.iter().map(merge).collect(),
        regex: preset.scripts.iter().map(script).collect(),
        states: preset
            .states
            .iter()
            .map(|(name, state)| (name.clone(), state.into()))
            .collect(),
        ..PresetTable::default()
    }
}

/// The settings that belong under `[table]`.
fn settings(preset: &Preset, table: &str) -> BTreeMap<Word, Value> {
    let mut written = BTreeMap::new();
    for (setting, value) in &preset.settings.values {
        let (own_table, key) = setting.key();
        if own_table == table
            && let Some(value) = setting_value(value)
        {
            written.insert(word(key), value);
        }
    }
    written
}

fn merge(group: &MergeGroup) -> MergeTable {
    MergeTable {
        first: word(&group.first),
        last: word(&group.last),
        role: Some(word(&group.role)),
    }
}

fn role_map(map: &RoleMap) -> BTreeMap<String, Word> {
    map.iter()
        .map(|(name, role)| (name.clone(), word(role)))
        .collect()
}

fn default_rule(rule: &Rule) -> Option<RulesTable> {
    if rule.matching.is_none() && rule.scan.is_none() {
        return None;
    }
    Some(RulesTable {
        r#match: rule.matching.map(word),
        scan: rule.scan.map(scan),
    })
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
    let fits_toml = Value::try_from(&tool.parameters).is_ok();
    let parameters = if fits_toml {
        tool.parameters.clone()
    } else {
        tool.parameters.to_string().into()
    };

    ToolTable {
        name: word(&tool.name),
        description: tool.description.clone(),
        strict: tool.strict,
        parameters: Some(parameters),
    }
}

fn item(item: &Item) -> ItemTable {
    let blank = Item::new(&item.id, Kind::Prompt);
    let of = match &item.kind {
        Kind::Repeat(id) | Kind::Dangling(id) => unless(&item.id, id).cloned(),
        _ => None,
    };
    let shows_text = (item.has_text() && !item.is_structural()) || !item.text.is_empty();
    let text = if item.file.is_none() && shows_text {
        Some(item.text.clone())
    } else {
        None
    };
    let foreign = item
        .foreign
        .as_ref()
        .and_then(|foreign| json::parse(foreign).ok());

    ItemTable {
        id: word(&item.id),
        name: unless(&blank.name, &item.name).cloned(),
        kind: unless(&blank.kind, &item.kind).map(|kind| word(kind.name())),
        of,
        parent: item.parent.as_ref().map(word),
        unused: unless(false, !item.listed),
        pick: if item.pick_one {
            Some(word("one"))
        } else {
            None
        },
        role: unless(&blank.role, &item.role).map(word),
        enabled: unless(item.listed, item.enabled),
        trim: unless(false, item.trim),
        position: unless(blank.position, item.position).map(word),
        depth: depth(item).map(placeless),
        order: unless(blank.order, item.order)
            .and_then(|order| setting_value(&SettingValue::Number(order)))
            .map(placeless),
        triggers: item.triggers.as_deref().map(triggers),
        when: conditions(&item.rule.when),
        r#match: item.rule.matching.map(word),
        scan: item.rule.scan.map(scan),
        all: unless(false, item.replacing.all),
        targets: replace_targets(item),
        forbid_overrides: unless(false, item.forbid_overrides),
        misflagged: unless(false, item.misflagged),
        category: item.category.map(word),
        limit: item.limit,
        cache: item.cache.map(word),
        ignore: unless(Vec::new(), item.ignore.clone()),
        slots: slots(item),
        file: item.file.as_ref().map(word),
        text,
        variant: item.variant.clone(),
        variants: item.variants.clone(),
        extra: foreign.as_ref().map(for_toml),
    }
}

fn depth(item: &Item) -> Option<i64> {
    match item.depth {
        Some(depth) => unless(0, i64::try_from(depth).unwrap_or(i64::MAX)),
        None if item.position == Position::InChat => Some(NO_DEPTH),
        None => None,
    }
}

fn triggers(types: &[Generation]) -> Vec<Word> {
    if types.is_empty() {
        vec![word(NEVER)]
    } else {
        types.iter().map(word).collect()
    }
}

fn conditions(when: &[Condition]) -> Option<Vec<Spanned<ConditionTable>>> {
    if when.is_empty() {
        return None;
    }
    Some(when.iter().map(condition).map(placeless).collect())
}

fn condition(condition: &Condition) -> ConditionTable {
    let mut table = ConditionTable {
        keyword: None,
        regex: None,
        case_sensitive: unless(false, condition.case_sensitive),
    };
    if condition.is_regex {
        table.regex = Some(condition.pattern.clone());
    } else {
        table.keyword = Some(condition.pattern.clone());
    }
    table
}

fn replace_targets(item: &Item) -> Option<Vec<Word>> {
    let mut targets = Vec::new();
    if item.replacing.request {
        targets.push(word("request"));
    }
    if item.replacing.display {
        targets.push(word("display"));
    }
    unless(vec![word("request")], targets)
}

fn slots(item: &Item) -> Option<BTreeMap<String, SlotTable>> {
    if item.slots.is_empty() {
        return None;
    }

    let mut tables = BTreeMap::new();
    for (name, slot) in &item.slots {
        let table = SlotTable {
            required: unless(false, slot.required),
            default: slot.default.clone(),
        };
        tables.insert(name.clone(), table);
    }
    Some(tables)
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
