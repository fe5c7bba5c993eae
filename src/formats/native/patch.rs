//! Changes a TOML text from one table to another, and keeps its comments, order and spelling.

use rustc_hash::FxHashMap;
use similar::DiffTag;
use toml::{Table, Value};
use toml_edit::{ArrayOfTables, DocumentMut, Item, RawString, TableLike};

use crate::formats::Fault;
use crate::formats::encoding::{lines_with_ends, with_line_ends_of};
use crate::myers;

/// `text` must read as `old`.
pub fn patch(text: &str, old: &Table, new: &Table) -> Result<String, Fault> {
    if old == new {
        return Ok(text.to_owned());
    }

    let plain = text.replace("\r\n", "\n");
    let mut document: DocumentMut = plain.parse().map_err(|error: toml_edit::TomlError| {
        Fault::in_span(&plain, error.span(), error.message())
    })?;

    let before = print(&document, &plain);
    TomlPatcher::of(&document).table(document.as_table_mut(), old, new, 0);
    let mut after = print(&document, &plain);

    if before != plain {
        let carried = carried_over(&plain, &before, &after);
        if carried.parse::<Table>().ok() == after.parse().ok() {
            after = carried;
        }
    }
    Ok(with_line_ends_of(text, &after))
}

/// The document's text, with a final newline only if `original` has one.
fn print(document: &DocumentMut, original: &str) -> String {
    let mut printed = document.to_string();
    if printed.ends_with('\n') && !original.ends_with('\n') {
        printed.pop();
    }
    printed
}

/// toml_edit respells some headers and regroups dotted keys. This makes in the original the change between its prints.
fn carried_over(original: &str, before: &str, after: &str) -> String {
    let original = lines_with_ends(original);
    let before = lines_with_ends(before);
    let after = lines_with_ends(after);

    // For each printed line, find its line in the original.
    let mut places = vec![original.len(); before.len() + 1];
    for op in myers::diff(&before, &original) {
        for (printed, place) in op.old_range().zip(op.new_range().start..) {
            places[printed] = place.min(original.len());
        }
    }

    let mut lines: Vec<String> = original.iter().map(|&line| line.to_owned()).collect();
    lines.push(String::new());
    let changes = myers::diff(&before, &after);
    for op in changes.into_iter().rev() {
        if op.tag() == DiffTag::Equal {
            continue;
        }
        for printed in op.old_range() {
            lines[places[printed]].clear();
        }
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

fn last_value(table: &mut dyn TableLike) -> Option<&mut toml_edit::Value> {
    let key = last_key(table)?.to_owned();
    table.get_mut(&key)?.as_value_mut()
}

fn last_indent(table: &dyn TableLike) -> Option<String> {
    let key = table.key(last_key(table)?)?;
    let before = key.leaf_decor().prefix()?.as_str()?;
    before.rsplit('\n').next().map(str::to_owned)
}

/// In an inline table, the space before the closing brace belongs to the last value.
fn holds_closing_space(value: &toml_edit::Value) -> bool {
    value.decor().suffix().and_then(RawString::as_str) == Some(" ")
}

fn has_comment(decor: Option<&RawString>) -> bool {
    decor
        .and_then(RawString::as_str)
        .is_some_and(|text| text.contains('#'))
}

/// Adds a key, indented as the one above it is.
fn add(table: &mut dyn TableLike, key: &str, value: &Value) {
    let indent = last_indent(table).unwrap_or_default();
    if let Some(last) = last_value(table)
        && holds_closing_space(last)
    {
        last.decor_mut().set_suffix("");
    }

    table.insert(key, inline(value).into());
    if !indent.is_empty()
        && let Some(mut key) = table.key_mut(key)
    {
        key.leaf_decor_mut().set_prefix(indent);
    }
}

#[derive(Clone, Copy)]
struct TomlPatcher {
    /// The author ends items with `enabled = true`, so an `enabled` at the end need not be one that we added.
    spells_enabled: bool,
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
    if candidate.as_str() == Some(new) {
        Some(candidate)
    } else {
        None
    }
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
            Item::ArrayOfTables(list) => {
                for inner in list.iter_mut() {
                    place(inner, position);
                }
            }
            _ => {}
        }
    }
}

/// What to write for a key that goes back to its default but has a comment, which would be lost with the key.
fn written_default(key: &str) -> Option<Value> {
    match key {
        "enabled" => Some(true.into()),
        "trim" | "forbid_overrides" | "all" => Some(false.into()),
        "role" => Some("system".into()),
        "position" => Some("relative".into()),
        "depth" => Some(0.into()),
        "order" => Some(100.into()),
        "triggers" => Some(Value::Array(Vec::new())),
        _ => None,
    }
}

/// The new key of a table that was only renamed.
fn renamed_to<'t>(value: &Value, old: &Table, new: &'t Table) -> Option<&'t String> {
    if !value.is_table() {
        return None;
    }
    let (key, _) = new
        .iter()
        .find(|(key, same)| *same == value && !old.contains_key(*key))?;
    Some(key)
}

/// A table in a list is known by its id, or else by its place.
fn identity(index: usize, id: Option<&str>) -> String {
    match id {
        Some(id) => id.to_owned(),
        None => index.to_string(),
    }
}

fn with_identities(list: &[Value]) -> Vec<(String, &Table)> {
    let mut tables = Vec::new();
    for (index, value) in list.iter().enumerate() {
        if let Some(table) = value.as_table() {
            tables.push((
                identity(index, table.get("id").and_then(Value::as_str)),
                table,
            ));
        }
    }
    tables
}

/// Whether both lists have the same tables, in the same order and under the same parents.
fn has_same_outline(old: &[(String, &Table)], new: &[(String, &Table)]) -> bool {
    old.len() == new.len()
        && old.iter().zip(new).all(|((old_id, old), (new_id, new))| {
            old_id == new_id && old.get("parent") == new.get("parent")
        })
}

struct PatchedList<T> {
    /// Each table in its new order, with the index it had unless it is new.
    tables: Vec<(Option<usize>, T)>,
    /// Whether any table was added, removed or moved.
    is_rearranged: bool,
}

impl TomlPatcher {
    fn of(document: &DocumentMut) -> Self {
        let ends_enabled = |table: &toml_edit::Table| {
            last_key(table) == Some("enabled") && table["enabled"].as_bool() == Some(true)
        };
        let spells_enabled = document
            .iter()
            .filter_map(|(_, item)| item.as_array_of_tables())
            .flatten()
            .any(ends_enabled);
        Self { spells_enabled }
    }

    /// `depth` counts the tables around this one.
    fn table(self, stored: &mut dyn TableLike, old: &Table, new: &Table, depth: usize) {
        let mut renamed = Vec::new();
        for (key, value) in old {
            if new.contains_key(key) {
                continue;
            }
            if let Some(new_key) = renamed_to(value, old, new)
                && let Some(table) = stored.remove(key)
            {
                stored.insert(new_key, table);
                renamed.push(new_key);
            } else {
                self.remove(stored, key);
            }
        }

        for (key, value) in new {
            let was = old.get(key);
            if was != Some(value) && !renamed.contains(&key) {
                self.set(stored, key, was, value, depth);
            }
        }
    }

    /// Changes the value of one key from `was` to `value`.
    fn set(
        self,
        stored: &mut dyn TableLike,
        key: &str,
        was: Option<&Value>,
        value: &Value,
        depth: usize,
    ) {
        if let Value::Array(tables) = value
            && depth == 0
            && key != "ignore"
        {
            let old = match was {
                Some(Value::Array(old)) => old.as_slice(),
                _ => &[],
            };
            self.list(stored.entry(key).or_insert(Item::None), old, tables);
            return;
        }

        if let Value::Table(members) = value {
            let is_left_out = members.is_empty() && (was.is_some() || key == "variants");
            let is_patched_by_key = match stored.get_mut(key) {
                Some(found) => found.is_table_like(),
                None if is_left_out => return,
                // Slots and deeper tables are written inline.
                None => key != "slots" && depth < 2,
            };
            if is_patched_by_key {
                let mut fresh = toml_edit::Table::new();
                fresh.set_implicit(!members.is_empty());
                let inner = stored.entry(key).or_insert(fresh.into());
                if let Some(inner) = inner.as_table_like_mut() {
                    let old = was.and_then(Value::as_table);
                    self.table(inner, old.unwrap_or(&Table::new()), members, depth + 1);
                }
                return;
            }
        }

        match stored.get_mut(key) {
            Some(Item::Value(found)) => replace(found, value),
            _ => add(stored, key, value),
        }
    }

    /// A key goes back to its default. A switch that the author wrote is flipped, and one that we added is taken away.
    fn remove(self, stored: &mut dyn TableLike, key: &str) {
        let is_last = last_key(stored) == Some(key);
        let has_comment_above = stored
            .key(key)
            .is_some_and(|key| has_comment(key.leaf_decor().prefix()));
        let Some(value) = stored.get_mut(key).and_then(Item::as_value_mut) else {
            stored.remove(key);
            return;
        };

        let is_commented = has_comment_above || has_comment(value.decor().suffix());
        let is_authors_switch = key == "enabled" && (self.spells_enabled || !is_last);
        if (is_commented || is_authors_switch)
            && let Some(default) = written_default(key)
        {
            replace(value, &default);
            return;
        }

        let had_closing_space = is_last && holds_closing_space(value);
        stored.remove(key);
        if had_closing_space && let Some(last) = last_value(stored) {
            last.decor_mut().set_suffix(" ");
        }
    }

    /// Patches a list of tables, in whichever of its two spellings the file uses.
    fn list(self, stored: &mut Item, old: &[Value], new: &[Value]) {
        if let Item::Value(toml_edit::Value::Array(list)) = stored {
            self.inline_list(list, old, new);
        } else {
            let mut list = std::mem::take(stored)
                .into_array_of_tables()
                .unwrap_or_default();
            self.headed_list(&mut list, old, new);
            *stored = list.into();
        }
    }

    /// Patches a list that is written as `[[tables]]`.
    fn headed_list(self, stored: &mut ArrayOfTables, old: &[Value], new: &[Value]) {
        let mut position = stored.get(0).and_then(toml_edit::Table::position);
        let PatchedList {
            tables,
            is_rearranged,
        } = self.patched_list(std::mem::take(stored).into_iter().collect(), old, new);

        let mut previous = None;
        for (was_at, mut table) in tables {
            if is_rearranged {
                // A table that follows the one it followed before stays put, among whatever else stands there.
                let stays = was_at.is_some()
                    && was_at == previous.map(|at| at + 1)
                    && table.position() > position;
                if stays {
                    position = table.position();
                }
                place(&mut table, position);
            }
            previous = was_at;
            stored.push(table);
        }
    }

    /// Patches a list that is written as `[{ … }, { … }]`. Each keeps the comment that stands before it.
    fn inline_list(self, stored: &mut toml_edit::Array, old: &[Value], new: &[Value]) {
        let tables: Vec<toml_edit::InlineTable> = stored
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
        for (was_at, mut table) in self.patched_list(tables, old, new).tables {
            if was_at.is_none() {
                table.decor_mut().set_prefix(&gap);
            }
            stored.push_formatted(table.into());
        }
    }

    /// Patches each table of a list. A file may list a folder's contents apart from it, and stays so unless rows move.
    fn patched_list<T: TableLike + Default>(
        self,
        stored: Vec<T>,
        old: &[Value],
        new: &[Value],
    ) -> PatchedList<T> {
        let old = with_identities(old);
        let new = with_identities(new);
        let is_rearranged = !has_same_outline(&old, &new);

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
        let mut old = FxHashMap::from_iter(old);
        let mut new = FxHashMap::from_iter(new);
        let empty = Table::new();

        let mut tables = Vec::new();
        for id in order {
            let (was_at, mut table) = match stored.remove(&id) {
                Some((index, table)) => (Some(index), table),
                None => (None, T::default()),
            };
            let was = old.remove(&id).unwrap_or(&empty);
            let is = new.remove(&id).unwrap_or(&empty);
            self.table(&mut table, was, is, 1);
            tables.push((was_at, table));
        }
        PatchedList {
            tables,
            is_rearranged,
        }
    }
}
