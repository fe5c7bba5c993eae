//! The keys of a TOML preset. What is absent is left out when one is written.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toml::{Spanned, Value};

use crate::model::{ItemId, State};

pub const FORMAT: u64 = 1;
/// The trigger of a prompt that no generation type sends.
pub const NEVER: &str = "never";
/// The depth of an in-chat prompt that SillyTavern finds no place for.
pub const NO_DEPTH: i64 = -1;

/// A word that is checked after parsing, with its place for the message.
pub type Word = Spanned<String>;

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A finite number, whether it is written as an integer or a float.
pub fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Integer(integer) => Some(*integer as f64),
        Value::Float(float) if float.is_finite() => Some(*float),
        _ => None,
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PresetTable {
    pub format: Option<u64>,
    pub name: Option<String>,
    pub syntax: Option<Word>,
    pub compat: Option<Word>,
    pub ignore: Option<Vec<String>>,
    pub model: BTreeMap<Word, Value>,
    pub utility: BTreeMap<Word, Value>,
    pub rules: Option<RulesTable>,
    pub item: Vec<ItemTable>,
    pub merge: Vec<MergeTable>,
    pub regex: Vec<ScriptTable>,
    pub roles: BTreeMap<String, Word>,
    pub role_presets: BTreeMap<String, BTreeMap<String, Word>>,
    pub tool: Vec<ToolTable>,
    pub states: BTreeMap<String, StateTable>,
    /// The keys of a converted preset that have no equal here.
    pub sillytavern: Option<serde_json::Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RulesTable {
    pub r#match: Option<Word>,
    pub scan: Option<Spanned<Value>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ItemTable {
    pub id: Word,
    pub name: Option<String>,
    pub kind: Option<Word>,
    /// The prompt that a `repeat` or `dangling` row names.
    pub of: Option<ItemId>,
    pub parent: Option<Word>,
    pub unused: Option<bool>,
    pub pick: Option<Word>,
    pub role: Option<Word>,
    pub enabled: Option<bool>,
    pub trim: Option<bool>,
    pub position: Option<Word>,
    pub depth: Option<Spanned<i64>>,
    pub order: Option<Spanned<Value>>,
    pub triggers: Option<Vec<Word>>,
    pub when: Option<Vec<Spanned<ConditionTable>>>,
    pub r#match: Option<Word>,
    pub scan: Option<Spanned<Value>>,
    pub all: Option<bool>,
    pub targets: Option<Vec<Word>>,
    pub forbid_overrides: Option<bool>,
    pub misflagged: Option<bool>,
    pub category: Option<Word>,
    pub limit: Option<usize>,
    pub cache: Option<Word>,
    pub ignore: Option<Vec<String>>,
    pub slots: Option<BTreeMap<String, SlotTable>>,
    pub file: Option<Word>,
    pub text: Option<Arc<str>>,
    pub variant: Option<String>,
    #[serde(default)]
    pub variants: BTreeMap<String, Arc<str>>,
    /// The keys that it had in another kind of file, and that have no equal here.
    pub extra: Option<serde_json::Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConditionTable {
    pub keyword: Option<String>,
    pub regex: Option<String>,
    pub case_sensitive: Option<bool>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SlotTable {
    pub required: Option<bool>,
    pub default: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MergeTable {
    pub first: Word,
    pub last: Word,
    pub role: Option<Word>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScriptTable {
    pub id: Word,
    pub name: Option<String>,
    pub enabled: Option<bool>,
    pub find: String,
    pub replace: Option<String>,
    pub trim: Option<Vec<String>>,
    pub targets: Option<Vec<Word>>,
    pub stage: Option<Word>,
    pub macros: Option<Word>,
    pub min_depth: Option<i64>,
    pub max_depth: Option<i64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolTable {
    pub name: Word,
    pub description: Option<String>,
    pub strict: Option<bool>,
    /// A table or, since TOML has no null, a string of JSON.
    pub parameters: Option<serde_json::Value>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StateTable {
    #[serde(skip_serializing_if = "is_default")]
    on: Vec<ItemId>,
    #[serde(skip_serializing_if = "is_default")]
    off: Vec<ItemId>,
    #[serde(skip_serializing_if = "is_default")]
    scripts_on: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    scripts_off: Vec<String>,
}

impl From<&State> for StateTable {
    fn from(state: &State) -> Self {
        fn switched<T: Clone>(switches: &[(T, bool)], wanted: bool) -> Vec<T> {
            switches
                .iter()
                .filter(|(_, on)| *on == wanted)
                .map(|(id, _)| id.clone())
                .collect()
        }
        let State { items, scripts } = state;
        Self {
            on: switched(items, true),
            off: switched(items, false),
            scripts_on: switched(scripts, true),
            scripts_off: switched(scripts, false),
        }
    }
}

impl From<StateTable> for State {
    fn from(table: StateTable) -> Self {
        fn switches<T>(on: Vec<T>, off: Vec<T>) -> Vec<(T, bool)> {
            on.into_iter()
                .map(|id| (id, true))
                .chain(off.into_iter().map(|id| (id, false)))
                .collect()
        }
        Self {
            items: switches(table.on, table.off),
            scripts: switches(table.scripts_on, table.scripts_off),
        }
    }
}
