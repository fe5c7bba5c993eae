//! Changes a TOML text from one table to another, and keeps its comments, order and spelling.

use rustc_hash::FxHashMap;
use toml::{Table, Value};
use toml_edit::{ArrayOfTables, DocumentMut, Item, TableLike};

use crate::formats::Fault;
use crate::formats::encoding::with_line_ends_of;

pub fn patch(text: &str, old: &Table, new: &Table) -> Result<String, Fault> {
    if old == new {
        return Ok(text.to_owned());
    }
    let plain = text.replace("\r\n", "\n");
    let mut document: DocumentMut =
        plain.parse().map_err(|error: toml_edit::TomlError| Fault::in_span(&plain, error.span(), error.message()))?;
    let spells_enabled = plain.lines().any(|line| line.replace(' ', "").starts_with("enabled=true"));
    Patcher { spells_enabled }.table(document.as_table_mut(), old, new, 0);
    let mut patched = document.to_string();
    if !plain.ends_with('\n') && patched.ends_with('\n') {
        patched.pop();
    }
    Ok(with_line_ends_of(text, &patched))
}

#[derive(Clone, Copy)]
struct Patcher {
    /// The file says `enabled = true` where it could say nothing.
    spells_enabled: bool,
}

fn is_blank(value: &Value) -> bool {
    value.as_table().is_some_and(Table::is_empty)
}

fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::String(text) => text.into(),
        Value::Integer(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::Boolean(on) => (*on).into(),
        Value::Datetime(time) => time.to_string().into(),
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Table(members) => members.iter().map(|(key, value)| (key, inline(value))).collect(),
    }
}

/// The old string with only its words changed, if its kind of quotes can hold the new ones.
fn in_same_quotes(stored: &toml_edit::Value, new: &str) -> Option<toml_edit::Value> {
    let toml_edit::Value::String(stored) = stored else { return None };
    let written = stored.as_repr()?.as_raw().as_str()?;
    let quotes = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quotes| written.starts_with(quotes))?;
    let opening = if written[quotes.len()..].starts_with('\n') { "\n" } else { "" };
    let candidate: toml_edit::Value = format!("{quotes}{opening}{new}{quotes}").parse().ok()?;
    (candidate.as_str() == Some(new)).then_some(candidate)
}

fn replace(stored: &mut toml_edit::Value, new: &Value) {
    let decor = stored.decor().clone();
    *stored = new.as_str().and_then(|text| in_same_quotes(stored, text)).unwrap_or_else(|| inline(new));
    *stored.decor_mut() = decor;
}

/// Puts a table, and the tables inside it, at a place in the file.
fn place(table: &mut toml_edit::Table, position: Option<isize>) {
    table.set_position(position);
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(inner) => place(inner, position),
            Item::ArrayOfTables(inner) => inner.iter_mut().for_each(|inner| place(inner, position)),
            _ => {}
        }
    }
}

impl Patcher {
    /// `depth` counts the tables around this one.
    fn table(self, stored: &mut dyn TableLike, old: &Table, new: &Table, depth: usize) {
        for key in old.keys().filter(|key| !new.contains_key(*key)) {
            self.remove(stored, key);
        }
        for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
            let was = old.get(key);
            match (value, stored.get_mut(key)) {
                (Value::Array(tables), _) if depth == 0 => {
                    let stored = stored.entry(key).or_insert(Item::None);
                    let mut list = std::mem::take(stored).into_array_of_tables().unwrap_or_default();
                    self.list(&mut list, was.and_then(Value::as_array).map_or(&[], Vec::as_slice), tables);
                    *stored = list.into();
                }
                (Value::Table(_), None) if is_blank(value) && (was.is_some() || key == "variants") => {}
                (Value::Table(members), found)
                    if found.as_ref().map_or(key != "slots" && depth < 2, |found| found.is_table_like()) =>
                {
                    let mut fresh = toml_edit::Table::new();
                    fresh.set_implicit(!members.is_empty());
                    if let Some(inner) = stored.entry(key).or_insert(fresh.into()).as_table_like_mut() {
                        self.table(inner, was.and_then(Value::as_table).unwrap_or(&Table::new()), members, depth + 1);
                    }
                }
                (_, Some(Item::Value(found))) => replace(found, value),
                _ => drop(stored.insert(key, inline(value).into())),
            }
        }
    }

    /// A key goes back to its default. A switch that the author wrote is flipped, and one that we added is taken away.
    fn remove(self, stored: &mut dyn TableLike, key: &str) {
        let is_last = stored.iter().filter(|(_, item)| item.is_value()).last().is_some_and(|(last, _)| last == key);
        let has_comment =
            |raw: Option<&toml_edit::RawString>| raw.and_then(|raw| raw.as_str()).is_some_and(|raw| raw.contains('#'));
        let above = stored.key(key).is_some_and(|key| has_comment(key.leaf_decor().prefix()));
        let Some(value) = stored.get_mut(key).and_then(Item::as_value_mut) else { return drop(stored.remove(key)) };
        let is_commented = above || has_comment(value.decor().suffix());
        let default: Option<Value> = match key {
            "enabled" if self.spells_enabled || !is_last || is_commented => Some(true.into()),
            _ if !is_commented => None,
            "trim" | "forbid_overrides" | "all" => Some(false.into()),
            "role" => Some("system".into()),
            "position" => Some("relative".into()),
            "depth" => Some(0.into()),
            "order" => Some(100.into()),
            "triggers" => Some(Value::Array(Vec::new())),
            _ => None,
        };
        match default {
            Some(default) => replace(value, &default),
            None => drop(stored.remove(key)),
        }
    }

    /// `[[tables]]`, known by their id or else by their place.
    fn list(self, stored: &mut ArrayOfTables, old: &[Value], new: &[Value]) {
        let identity = |index: usize, id: Option<&str>| id.map_or(index.to_string(), str::to_owned);
        let identities = |tables: &[Value]| -> Vec<String> {
            tables
                .iter()
                .enumerate()
                .map(|(index, table)| identity(index, table.get("id").and_then(Value::as_str)))
                .collect()
        };
        let (old_ids, new_ids) = (identities(old), identities(new));
        let stored_ids: Vec<String> = stored
            .iter()
            .enumerate()
            .map(|(index, table)| identity(index, table.get("id").and_then(Item::as_str)))
            .collect();
        let positions: Vec<Option<isize>> = stored.iter().map(toml_edit::Table::position).collect();
        let mut tables: FxHashMap<&String, toml_edit::Table> = stored_ids.iter().zip(std::mem::take(stored)).collect();
        let [old_tables, new_tables] = [(&old_ids, old), (&new_ids, new)].map(|(ids, tables)| {
            ids.iter().zip(tables.iter().filter_map(Value::as_table)).collect::<FxHashMap<_, _>>()
        });

        // A file may list a folder's contents apart from it, and stays so unless rows move.
        let is_rearranged = old_ids != new_ids;
        let mut position = positions.first().copied().flatten();
        for (index, id) in (if is_rearranged { &new_ids } else { &stored_ids }).iter().enumerate() {
            let mut table = tables.remove(id).unwrap_or_default();
            let blank = Table::new();
            self.table(&mut table, old_tables.get(id).unwrap_or(&&blank), new_tables.get(id).unwrap_or(&&blank), 1);
            if is_rearranged {
                // A table that follows the one it followed before stays put, among whatever else stands there.
                let stays = index > 0
                    && table.position() > position
                    && stored_ids.windows(2).any(|pair| *pair == new_ids[index - 1..=index]);
                position = if stays { table.position() } else { position };
                place(&mut table, position);
            }
            stored.push(table);
        }
    }
}
