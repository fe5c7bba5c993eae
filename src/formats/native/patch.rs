//! Changes a TOML text from one table to another, and keeps its comments, order and spelling.

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use toml::{Table, Value};
use toml_edit::{ArrayOfTables, DocumentMut, Item, TableLike};

use crate::formats::Fault;
use crate::formats::encoding::with_line_ends_of;

pub fn patch(text: &str, old: &Table, new: &Table) -> Result<String, Fault> {
    if old == new {
        return Ok(text.to_owned());
    }
    let plain = text.replace("\r\n", "\n");
    let mut document: DocumentMut = plain.parse().map_err(|error: toml_edit::TomlError| {
        Fault::in_span(&plain, error.span(), error.message())
    })?;
    let print = |document: &DocumentMut| {
        let printed = document.to_string();
        if plain.ends_with('\n') {
            printed
        } else {
            printed.strip_suffix('\n').unwrap_or(&printed).to_owned()
        }
    };
    let before = print(&document);
    let ends_enabled = |table: &toml_edit::Table| {
        last_key(table) == Some("enabled") && table["enabled"].as_bool() == Some(true)
    };
    let spells_enabled = document
        .iter()
        .filter_map(|(_, item)| item.as_array_of_tables())
        .flatten()
        .any(ends_enabled);
    Patcher { spells_enabled }.table(document.as_table_mut(), old, new, 0);
    let after = print(&document);
    let means_the_same = |carried: &String| carried.parse::<Table>().ok() == after.parse().ok();
    let carried = (before != plain)
        .then(|| carried_over(&plain, &before, &after))
        .filter(means_the_same);
    Ok(with_line_ends_of(text, carried.as_ref().unwrap_or(&after)))
}

/// toml_edit respells some headers and regroups dotted keys. This makes in the original the change between its prints.
fn carried_over(original: &str, before: &str, after: &str) -> String {
    let [original, before, after] =
        [original, before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut places = vec![original.len(); before.len() + 1];
    for op in capture_diff_slices(Algorithm::Myers, &before, &original) {
        op.old_range()
            .zip(op.new_range().start..)
            .for_each(|(printed, place)| places[printed] = place.min(original.len()));
    }
    let mut lines: Vec<String> = original
        .iter()
        .map(|&line| line.to_owned())
        .chain([String::new()])
        .collect();
    for op in capture_diff_slices(Algorithm::Myers, &before, &after)
        .into_iter()
        .rev()
        .filter(|op| op.tag() != DiffTag::Equal)
    {
        op.old_range()
            .for_each(|printed| lines[places[printed]].clear());
        lines[places[op.old_range().start]].insert_str(0, &after[op.new_range()].concat());
    }
    lines.concat()
}

fn last_key(table: &dyn TableLike) -> Option<&str> {
    table
        .iter()
        .filter(|(_, item)| item.is_value())
        .last()
        .map(|(key, _)| key)
}

/// Adds a key, indented as the one above it is.
fn add(table: &mut dyn TableLike, key: &str, value: &Value) {
    let above = last_key(table).and_then(|last| {
        Some(
            table
                .key(last)?
                .leaf_decor()
                .prefix()?
                .as_str()?
                .rsplit('\n')
                .next()?
                .to_owned(),
        )
    });
    // In an inline table, the space before the closing brace belongs to the last value.
    let last = last_key(table)
        .map(str::to_owned)
        .and_then(|last| table.get_mut(&last)?.as_value_mut());
    last.filter(|last| last.decor().suffix().and_then(|raw| raw.as_str()) == Some(" "))
        .into_iter()
        .for_each(|last| last.decor_mut().set_suffix(""));
    table.insert(key, inline(value).into());
    if let Some((mut key, indent)) = table
        .key_mut(key)
        .zip(above.filter(|indent| !indent.is_empty()))
    {
        key.leaf_decor_mut().set_prefix(indent);
    }
}

#[derive(Clone, Copy)]
struct Patcher {
    /// The author ends items with `enabled = true`, so an `enabled` at the end need not be one that we added.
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
        Value::Table(members) => members
            .iter()
            .map(|(key, value)| (key, inline(value)))
            .collect(),
    }
}

/// The old string with only its words changed, if its kind of quotes can hold the new ones.
fn in_same_quotes(stored: &toml_edit::Value, new: &str) -> Option<toml_edit::Value> {
    let toml_edit::Value::String(stored) = stored else {
        return None;
    };
    let written = stored.as_repr()?.as_raw().as_str()?;
    let quotes = ["\"\"\"", "'''", "\"", "'"]
        .into_iter()
        .find(|quotes| written.starts_with(quotes))?;
    let opening = if written[quotes.len()..].starts_with('\n') {
        "\n"
    } else {
        ""
    };
    let candidate: toml_edit::Value = format!("{quotes}{opening}{new}{quotes}").parse().ok()?;
    (candidate.as_str() == Some(new)).then_some(candidate)
}

fn replace(stored: &mut toml_edit::Value, new: &Value) {
    let decor = stored.decor().clone();
    *stored = new
        .as_str()
        .and_then(|text| in_same_quotes(stored, text))
        .unwrap_or_else(|| inline(new));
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
        let mut renamed = Vec::new();
        for (key, value) in old.iter().filter(|(key, _)| !new.contains_key(*key)) {
            let heir = new
                .iter()
                .find(|(heir, same)| value.is_table() && *same == value && !old.contains_key(*heir))
                .map(|(heir, _)| heir);
            match heir.and_then(|heir| Some((heir, stored.remove(key)?))) {
                Some((heir, table)) => {
                    stored.insert(heir, table);
                    renamed.push(heir);
                }
                None => self.remove(stored, key),
            }
        }
        for (key, value) in new
            .iter()
            .filter(|(key, value)| old.get(*key) != Some(value) && !renamed.contains(key))
        {
            let (was, lists_tables) = (old.get(key), depth == 0 && key != "ignore");
            match (value, stored.get_mut(key)) {
                (Value::Array(tables), Some(Item::Value(toml_edit::Value::Array(list))))
                    if lists_tables =>
                {
                    self.inline_list(
                        list,
                        was.and_then(Value::as_array).map_or(&[], Vec::as_slice),
                        tables,
                    );
                }
                (Value::Array(tables), _) if lists_tables => {
                    let stored = stored.entry(key).or_insert(Item::None);
                    let mut list = std::mem::take(stored)
                        .into_array_of_tables()
                        .unwrap_or_default();
                    self.list(
                        &mut list,
                        was.and_then(Value::as_array).map_or(&[], Vec::as_slice),
                        tables,
                    );
                    *stored = list.into();
                }
                (Value::Table(_), None)
                    if is_blank(value) && (was.is_some() || key == "variants") => {}
                (Value::Table(members), found)
                    if found
                        .as_ref()
                        .map_or(key != "slots" && depth < 2, |found| found.is_table_like()) =>
                {
                    let mut fresh = toml_edit::Table::new();
                    fresh.set_implicit(!members.is_empty());
                    if let Some(inner) = stored
                        .entry(key)
                        .or_insert(fresh.into())
                        .as_table_like_mut()
                    {
                        self.table(
                            inner,
                            was.and_then(Value::as_table).unwrap_or(&Table::new()),
                            members,
                            depth + 1,
                        );
                    }
                }
                (_, Some(Item::Value(found))) => replace(found, value),
                _ => add(stored, key, value),
            }
        }
    }

    /// A key goes back to its default. A switch that the author wrote is flipped, and one that we added is taken away.
    fn remove(self, stored: &mut dyn TableLike, key: &str) {
        let is_last = last_key(stored) == Some(key);
        let has_comment = |raw: Option<&toml_edit::RawString>| {
            raw.and_then(|raw| raw.as_str())
                .is_some_and(|raw| raw.contains('#'))
        };
        let above = stored
            .key(key)
            .is_some_and(|key| has_comment(key.leaf_decor().prefix()));
        let Some(value) = stored.get_mut(key).and_then(Item::as_value_mut) else {
            return drop(stored.remove(key));
        };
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
            None => {
                // In an inline table, the space before the closing brace stays.
                let is_spaced =
                    is_last && value.decor().suffix().and_then(|raw| raw.as_str()) == Some(" ");
                stored.remove(key);
                let last = last_key(stored)
                    .map(str::to_owned)
                    .filter(|_| is_spaced)
                    .and_then(|last| stored.get_mut(&last)?.as_value_mut());
                last.into_iter()
                    .for_each(|last| last.decor_mut().set_suffix(" "));
            }
        }
    }

    /// `[[tables]]`.
    fn list(self, stored: &mut ArrayOfTables, old: &[Value], new: &[Value]) {
        let mut position = stored.get(0).and_then(toml_edit::Table::position);
        let (tables, is_rearranged) =
            self.rearranged(std::mem::take(stored).into_iter().collect(), old, new);
        let mut previous = None;
        for (was_at, mut table) in tables {
            if is_rearranged {
                // A table that follows the one it followed before stays put, among whatever else stands there.
                let stays = was_at.is_some()
                    && was_at == previous.map(|at| at + 1)
                    && table.position() > position;
                position = if stays { table.position() } else { position };
                place(&mut table, position);
            }
            previous = was_at;
            stored.push(table);
        }
    }

    /// The same, written as `[{ … }, { … }]`. Each keeps the comment that stands before it.
    fn inline_list(self, stored: &mut toml_edit::Array, old: &[Value], new: &[Value]) {
        let tables = stored
            .iter()
            .filter_map(|value| value.as_inline_table().cloned())
            .collect();
        let gap = stored
            .iter()
            .last()
            .and_then(|last| last.decor().prefix()?.as_str())
            .map(|gap| &gap[gap.rfind('\n').unwrap_or(0)..])
            .unwrap_or(" ")
            .to_owned();
        stored.clear();
        for (was_at, mut table) in self
            .rearranged::<toml_edit::InlineTable>(tables, old, new)
            .0
        {
            if was_at.is_none() {
                table.decor_mut().set_prefix(&gap);
            }
            stored.push_formatted(table.into());
        }
    }

    /// The tables of a list, known by their id or else by their place: each patched, with the index it had.
    /// A file may list a folder's contents apart from it, and stays so unless rows move, which the flag tells.
    fn rearranged<T: TableLike + Default>(
        self,
        stored: Vec<T>,
        old: &[Value],
        new: &[Value],
    ) -> (Vec<(Option<usize>, T)>, bool) {
        let identity = |index: usize, id: Option<&str>| id.map_or(index.to_string(), str::to_owned);
        let keyed = |tables: &'_ [Value]| -> Vec<(String, Table)> {
            tables
                .iter()
                .enumerate()
                .filter_map(|(index, table)| {
                    Some((
                        identity(index, table.get("id").and_then(Value::as_str)),
                        table.as_table()?.clone(),
                    ))
                })
                .collect()
        };
        let (old, new) = (keyed(old), keyed(new));
        let outline = |tables: &[(String, Table)]| {
            tables
                .iter()
                .map(|(id, table)| (id.clone(), table.get("parent").cloned()))
                .collect::<Vec<_>>()
        };
        let is_rearranged = outline(&old) != outline(&new);
        let stored_ids: Vec<String> = stored
            .iter()
            .enumerate()
            .map(|(index, table)| identity(index, table.get("id").and_then(Item::as_str)))
            .collect();
        let order = if is_rearranged {
            new.iter().map(|(id, _)| id.clone()).collect()
        } else {
            stored_ids.clone()
        };
        let mut stored: FxHashMap<String, (usize, T)> = stored_ids
            .into_iter()
            .zip(stored.into_iter().enumerate())
            .collect();
        let [mut old, mut new] = [old, new].map(FxHashMap::from_iter);
        let patched = |id: String| {
            let (was_at, mut table) = stored.remove(&id).map_or_else(
                || (None, T::default()),
                |(index, table)| (Some(index), table),
            );
            self.table(
                &mut table,
                &old.remove(&id).unwrap_or_default(),
                &new.remove(&id).unwrap_or_default(),
                1,
            );
            (was_at, table)
        };
        (order.into_iter().map(patched).collect(), is_rearranged)
    }
}
