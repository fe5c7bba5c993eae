//! The values of variables, and the macros that read and write them.
//!
//! A value keeps its spans, so what `getvar` prints leads back to the item that set it.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::evaluate::{MacroError, MacroResult};
use super::expander::{Expander, MAX_VALUE};
use super::syntax::{Operation, VariableName, VariableScope};
use crate::javascript::{number, print, stringify, trim};
use crate::model::{Origin, Scene, Source, Text};

/// The highest index that `setvarkey` pads a list up to.
const MAX_INDEX: usize = 100_000;
/// Bounds on the record of accesses: how many, and how many bytes of a name and of a value.
const MAX_ACCESSES: usize = 50_000;
const MAX_NAME: usize = 256;
const MAX_EXCERPT: usize = 240;

/// One read or write, as it happened.
#[derive(Clone, Debug)]
pub struct VariableAccess {
    pub scope: VariableScope,
    pub name: Box<str>,
    pub operation: Operation,
    /// Where its macro starts.
    pub origin: Origin,
    /// The start of the variable's value afterwards, if it has one.
    pub value: Option<Box<str>>,
    /// The whole value is longer than `value`.
    pub is_cut: bool,
}

#[derive(Clone, Default)]
pub struct Variables {
    by_scope: [FxHashMap<String, Text>; 2],
    /// Those that grew without end. They stay empty, or the next prompt would start them off again.
    runaway: FxHashSet<String>,
    pub accesses: Vec<VariableAccess>,
}

impl Variables {
    pub fn stored_in(scene: &Scene) -> Self {
        // No prompt wrote these, so whoever reads them pays for them.
        let unowned = |stored: &BTreeMap<String, String>| {
            stored
                .iter()
                .map(|(name, value)| (name.clone(), Text::new(value, Source::Placeholder)))
                .collect()
        };
        let by_scope = [
            unowned(&scene.chat.metadata.variables),
            unowned(&scene.profile.variables),
        ];
        Self {
            by_scope,
            ..Self::default()
        }
    }

    /// Exchanges the chat's variables for those in `other`. The global ones stay.
    pub fn swap_local(&mut self, other: &mut Self) {
        let local = VariableScope::Local as usize;
        std::mem::swap(&mut self.by_scope[local], &mut other.by_scope[local]);
    }

    fn get(&self, (scope, name): VariableName) -> Option<&Text> {
        self.by_scope[scope as usize].get(name)
    }

    fn read(&self, name: VariableName, reader: Origin) -> Text {
        let Some(value) = self.get(name) else {
            return Text::default();
        };

        let writer = value
            .origin_at(0)
            .filter(|origin| origin.source != Source::Placeholder);
        match (normalised(value), writer) {
            (Some(printed), _) => Text::with_origin(&printed, writer.unwrap_or(reader).derived()),
            (None, None) => Text::with_origin(value, reader),
            (None, Some(_)) => value.clone(),
        }
    }

    /// Takes out a value that a prompt has written, and that is neither a number nor a list.
    fn take_if_prose(&mut self, name: VariableName) -> Option<Text> {
        let value = self.get(name)?;
        let has_writer = value.origin_at(0)?.source != Source::Placeholder;
        if !has_writer
            || number(value).is_some()
            || serde_json::from_str::<Vec<Value>>(value).is_ok()
        {
            return None;
        }
        self.by_scope[name.0 as usize].remove(name.1)
    }

    fn record(&mut self, (scope, name): VariableName, operation: Operation, origin: Origin) {
        if self.accesses.len() >= MAX_ACCESSES || name.is_empty() || name.len() > MAX_NAME {
            return;
        }

        let whole = self.get((scope, name));
        let value = whole.map(|value| value[..value.floor_char_boundary(MAX_EXCERPT)].into());
        let is_cut = whole.is_some_and(|value| value.len() > MAX_EXCERPT);
        self.accesses.push(VariableAccess {
            scope,
            name: name.into(),
            operation,
            origin,
            value,
            is_cut,
        });
    }

    fn delete(&mut self, (scope, name): VariableName) {
        self.by_scope[scope as usize].remove(name);
    }

    /// Stores a value, or gives the variable up if the value could not be made.
    fn write(&mut self, (scope, name): VariableName, value: MacroResult) -> Result<(), MacroError> {
        let error = match value {
            Ok(value) if value.weight() > MAX_VALUE => MacroError::too_large(),
            Ok(_) if name.is_empty() => return Err(MacroError::Arguments),
            Ok(value) => {
                if !self.runaway.contains(name) {
                    self.by_scope[scope as usize].insert(name.to_owned(), value);
                }
                return Ok(());
            }
            Err(error) => error,
        };
        self.abandon((scope, name));
        Err(error)
    }

    /// Deletes a variable that has grown past a limit, and keeps it from being set again.
    pub(super) fn abandon(&mut self, name: VariableName) {
        self.delete(name);
        self.runaway.insert(name.1.to_owned());
    }
}

/// A value that reads as a number is printed as one: `007` is `7`.
fn normalised(value: &str) -> Option<String> {
    if trim(value).is_empty() {
        return None;
    }
    number(value).map(print)
}

pub fn is_true(value: &str) -> bool {
    !value.is_empty()
        && !["false", "off", "0"]
            .iter()
            .any(|word| trim(value).eq_ignore_ascii_case(word))
}

/// A key as an index into a list.
fn index(key: &str) -> Option<usize> {
    number(key)
        .filter(|n| *n >= 0.0 && n.fract() == 0.0)
        .map(|n| n as usize)
}

/// A key as the name of an object's member.
fn member_name(key: &str) -> String {
    match number(key) {
        Some(number) => print(number),
        None => key.to_owned(),
    }
}

/// Equality is that of texts. The other comparisons hold only between numbers.
fn compare(left: &str, operator: &str, right: &str) -> bool {
    match (operator, number(left), number(right)) {
        ("==", ..) => left == right,
        ("!=", ..) => left != right,
        (">", Some(left), Some(right)) => left > right,
        (">=", Some(left), Some(right)) => left >= right,
        ("<", Some(left), Some(right)) => left < right,
        ("<=", Some(left), Some(right)) => left <= right,
        _ => false,
    }
}

impl Expander<'_> {
    /// Runs a macro such as `getvar`, whose first argument is the variable's name, and records the access.
    pub(super) fn access(
        &mut self,
        scope: VariableScope,
        operation: Operation,
        args: &[Text],
        origin: Origin,
    ) -> MacroResult {
        let name = (scope, args[0].as_str());
        let value = self.operate(name, operation, args, origin)?;
        self.variables.record(name, operation, origin);
        Ok(value)
    }

    fn operate(
        &mut self,
        name: VariableName,
        operation: Operation,
        args: &[Text],
        origin: Origin,
    ) -> MacroResult {
        match operation {
            Operation::Get => return Ok(self.variables.read(name, origin)),
            Operation::Test => {
                let exists = self.variables.get(name).is_some();
                return Ok(Text::with_origin(&exists.to_string(), origin));
            }
            Operation::GetKey => return Ok(self.read_key(name, &args[1], origin)),
            Operation::Increment => return self.increment(name, 1, origin),
            Operation::Decrement => return self.increment(name, -1, origin),
            Operation::Set | Operation::Default => {
                self.variables.write(name, Ok(args[1].clone()))?
            }
            Operation::Add => self.add(name, &args[1], args[1].as_str().into(), origin)?,
            Operation::Delete => self.variables.delete(name),
            Operation::SetKey => self.write_key(name, &args[1], &args[2], origin)?,
        }
        Ok(Text::default())
    }

    /// `{{.name op value}}`. The value is evaluated only if it is needed.
    pub(super) fn shorthand(
        &mut self,
        name: VariableName,
        operator: &str,
        origin: Origin,
        operand: impl FnOnce(&mut Self) -> MacroResult,
    ) -> MacroResult {
        let mut is_needed = false;
        let value = self.apply_operator(name, operator, origin, |expander| {
            is_needed = true;
            operand(expander)
        })?;

        let operation = match Operation::of(operator) {
            Operation::Default if !is_needed => Operation::Test,
            operation => operation,
        };
        self.variables.record(name, operation, origin);
        Ok(value)
    }

    fn apply_operator(
        &mut self,
        name: VariableName,
        operator: &str,
        origin: Origin,
        operand: impl FnOnce(&mut Self) -> MacroResult,
    ) -> MacroResult {
        match operator {
            "" => return Ok(self.variables.read(name, origin)),
            "++" => return self.increment(name, 1, origin),
            "--" => return self.increment(name, -1, origin),
            "||" | "||=" | "??" | "??=" => {
                let current = self.variables.read(name, origin);
                let keeps_current = if operator.starts_with('|') {
                    is_true(&current)
                } else {
                    self.variables.get(name).is_some()
                };
                if keeps_current {
                    return Ok(current);
                }

                let value = operand(self)?;
                if operator.ends_with('=') {
                    self.variables.write(name, Ok(value.clone()))?;
                }
                return Ok(value);
            }
            "=" => {
                let value = operand(self);
                self.variables.write(name, value)?;
            }
            "+=" => {
                let value = operand(self);
                if value.is_err() {
                    self.variables.abandon(name);
                }
                let value = value?;
                self.add(name, &value, value.as_str().into(), origin)?;
            }
            "-=" => {
                if let Some(amount) = number(&operand(self)?) {
                    let negated = print(-amount);
                    let value = Text::with_origin(&negated, origin);
                    self.add(name, &value, negated.parse().unwrap_or_default(), origin)?;
                }
            }
            comparison => {
                let left = self.variables.read(name, origin);
                let right = operand(self)?;
                let holds = compare(&left, comparison, &right);
                return Ok(Text::with_origin(&holds.to_string(), origin));
            }
        }
        Ok(Text::default())
    }

    /// Adds 1 or -1, and gives the result.
    fn increment(&mut self, name: VariableName, step: i8, origin: Origin) -> MacroResult {
        let value = Text::with_origin(&step.to_string(), origin);
        self.add(name, &value, step.into(), origin)?;

        let sum = self.variables.get(name).map(Text::as_str);
        Ok(Text::with_origin(sum.unwrap_or(""), origin))
    }

    /// Appends `element` to a list, else adds numbers, else joins texts.
    fn add(
        &mut self,
        name: VariableName,
        value: &Text,
        element: Value,
        origin: Origin,
    ) -> Result<(), MacroError> {
        // Appending in place spares a copy, of which a long run of `addvar` would make one for each step.
        if let Some(mut text) = self.variables.take_if_prose(name) {
            let spent = self.spend(value.len() / 16);
            text.append(value);
            return self.variables.write(name, spent.map(|()| text));
        }

        let mut current = self.variables.read(name, origin);
        let spent = self.spend(current.len() / 16);
        let sum = if let Ok(mut list) = serde_json::from_str::<Vec<Value>>(&current) {
            self.spend(current.len())?;
            list.push(element);
            Text::with_origin(&stringify(&list.into()), origin)
        } else if let Some((left, right)) = number(&current).zip(number(value)) {
            Text::with_origin(&print(left + right), origin)
        } else if *current == *"0" {
            value.clone()
        } else {
            current.append(value);
            current
        };
        self.variables.write(name, spent.map(|()| sum))
    }

    fn read_key(&self, name: VariableName, key: &str, origin: Origin) -> Text {
        let Some(stored) = self.variables.get(name) else {
            return Text::default();
        };

        let member = match serde_json::from_str::<Value>(stored) {
            Ok(Value::Array(list)) if key == "length" => Some(list.len().into()),
            Ok(Value::Array(list)) => index(key).and_then(|index| list.into_iter().nth(index)),
            Ok(Value::Object(mut members)) => members.remove(&member_name(key)),
            Ok(_) => None,
            Err(_) => return self.variables.read(name, origin),
        };
        let text = match member {
            Some(Value::String(text)) => text,
            Some(Value::Bool(flag)) => u8::from(flag).to_string(),
            Some(other) => stringify(&other),
            None => String::new(),
        };

        let origin = match stored.origin_at(0) {
            Some(writer) if writer.item.is_some() => writer,
            _ => origin,
        };
        Text::with_origin(&normalised(&text).unwrap_or(text), origin)
    }

    fn write_key(
        &mut self,
        name: VariableName,
        key: &str,
        value: &str,
        origin: Origin,
    ) -> Result<(), MacroError> {
        let stored = self.variables.get(name).map_or("null", Text::as_str);
        let Ok(mut container) = serde_json::from_str::<Value>(stored) else {
            return Ok(());
        };
        self.spend(stored.len())?;

        if container.is_null() {
            container = if number(key).is_some() {
                Value::Array(Vec::new())
            } else {
                Value::Object(Default::default())
            };
        }
        match (&mut container, index(key)) {
            (Value::Array(_), Some(MAX_INDEX..)) => {
                return Err(MacroError::Limit(format!(
                    "a list holds {MAX_INDEX} values at most"
                )));
            }
            (Value::Array(list), Some(index)) => {
                list.resize(list.len().max(index + 1), Value::Null);
                list[index] = value.into();
            }
            (Value::Object(members), _) => {
                members.insert(member_name(key), value.into());
            }
            _ => {}
        }

        let json = Text::with_origin(&stringify(&container), origin);
        self.variables.write(name, Ok(json))
    }
}
