//! Folders that a flat preset draws in its prompts' names.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{DividerStyle, Item, ItemId, Kind, MAX_NESTING, Preset};

const LINE_CHARACTERS: [char; 7] = ['=', '-', '─', '═', '—', '━', '‒'];

fn is_line(c: char) -> bool {
    LINE_CHARACTERS.contains(&c)
}

/// A prompt's name without the emoji, spaces and brackets in front. Other rows draw nothing.
fn stem(item: &Item) -> &str {
    if !matches!(item.kind, Kind::Prompt | Kind::Marker(_)) {
        return "";
    }
    item.name
        .trim_start_matches(|c: char| !(c.is_alphanumeric() || c == '<' || is_line(c)))
        .trim_end()
}

/// For `<x>`, `</x>`, `---x---` and `---/x---`: what pairs it up, and whether it closes.
fn pair_tag(stem: &str) -> Option<(String, bool)> {
    let (style, inner) = match stem.strip_prefix('<') {
        Some(rest) => ('<', rest.split_once('>')?.0),
        None => (
            '-',
            stem.strip_prefix("--")?
                .strip_suffix("--")?
                .trim_matches('-')
                .trim(),
        ),
    };
    let name = inner.strip_prefix('/');
    let key = name.unwrap_or(inner).trim().to_lowercase();
    (!key.is_empty()).then(|| (format!("{style}{key}"), name.is_some()))
}

fn opens_section(stem: &str) -> bool {
    let ruled =
        stem.starts_with(['━', '‒']) || stem.chars().take_while(|&c| is_line(c)).count() >= 2;
    ruled && stem.chars().any(char::is_alphanumeric)
}

fn opens_sub_section(stem: &str) -> bool {
    stem.starts_with('<') && stem.ends_with('>') && !stem.starts_with("</")
}

/// For each sibling that opens a pair, the sibling that closes it.
fn closers(siblings: &[&Item]) -> Vec<Option<usize>> {
    let mut closers = vec![None; siblings.len()];
    let mut open: Vec<(String, usize)> = Vec::new();
    for (index, item) in siblings.iter().enumerate() {
        match pair_tag(stem(item)) {
            Some((key, false)) => open.push((key, index)),
            Some((key, true)) => {
                if let Some(at) = open.iter().rposition(|(opened, _)| *opened == key) {
                    closers[open[at].1] = Some(index);
                    open.truncate(at);
                }
            }
            None => {}
        }
    }
    closers
}

/// What a row's name and neighbours make of it.
#[derive(Clone, Default)]
struct Standing {
    opens: Option<DividerStyle>,
    /// The header of the innermost drawn folder around it, not counting one that it opens.
    inside: Option<ItemId>,
    /// Its `closes` mark ends a section that would otherwise go on.
    ends_section: bool,
}

fn standings(siblings: &[&Item]) -> Vec<Standing> {
    let closers = closers(siblings);
    let mut open: Vec<(DividerStyle, usize)> = Vec::new();
    let end = |open: &mut Vec<(DividerStyle, usize)>, level: DividerStyle| {
        let before = open.len();
        while open.last().is_some_and(|&(kind, _)| {
            kind == DividerStyle::SubSection || kind == level && kind != DividerStyle::Pair
        }) {
            open.pop();
        }
        open.len() < before
    };
    let mut standings = Vec::with_capacity(siblings.len());
    for (index, item) in siblings.iter().enumerate() {
        let pair = open
            .iter()
            .rposition(|&(_, header)| closers[header] == Some(index));
        let ends_section = item.closes.is_some_and(|level| end(&mut open, level));
        let in_section = open.iter().any(|&(kind, _)| kind == DividerStyle::Section);
        let opens = match stem(item) {
            _ if pair.is_some() || open.len() >= MAX_NESTING => None,
            _ if closers[index].is_some() => Some(DividerStyle::Pair),
            stem if opens_section(stem) => Some(DividerStyle::Section),
            stem if in_section && opens_sub_section(stem) => Some(DividerStyle::SubSection),
            _ => None,
        };
        if let Some(level @ (DividerStyle::Section | DividerStyle::SubSection)) = opens {
            end(&mut open, level);
        }
        open.truncate(pair.map_or(open.len(), |at| at + 1));
        standings.push(Standing {
            opens,
            inside: open.last().map(|&(_, at)| siblings[at].id.clone()),
            ends_section,
        });
        open.truncate(pair.unwrap_or(open.len()));
        open.extend(opens.map(|kind| (kind, index)));
    }
    standings
}

fn folder_id(header: &str) -> ItemId {
    format!("folder:{header}").into()
}

impl Preset {
    /// Takes the drawn folders out of the tree, and returns the ids of those that were off.
    pub fn erase_drawn(&mut self) -> FxHashSet<ItemId> {
        let mut outer: FxHashMap<ItemId, Option<ItemId>> = FxHashMap::default();
        let mut off = FxHashSet::default();
        self.items.retain_mut(|item| {
            if let Some(parent) = item.parent.as_ref().and_then(|parent| outer.get(parent)) {
                Arc::make_mut(item).parent = parent.clone();
            }
            let drawn = matches!(item.kind, Kind::DrawnFolder(_));
            if drawn {
                outer.insert(item.id.clone(), item.parent.clone());
                off.extend((!item.enabled).then(|| item.id.clone()));
            }
            !drawn
        });
        off
    }

    /// The tree of real rows, which drawn folders only picture.
    pub fn without_drawn_folders(&self) -> Preset {
        let mut real = self.clone();
        real.erase_drawn();
        real
    }

    /// Gives folders that were drawn afresh what was noted of them in `earlier`.
    pub fn keep_drawn_notes(&mut self, earlier: &Preset) {
        let is_noted = |item: &Item| {
            item.category.is_some() || item.limit.is_some() || !item.ignore.is_empty()
        };
        for was in earlier
            .items
            .iter()
            .filter(|item| matches!(item.kind, Kind::DrawnFolder(_)) && is_noted(item))
        {
            let Some(index) = self.index_of(&was.id) else {
                continue;
            };
            let folder = self.item_mut(index);
            (folder.category, folder.limit, folder.ignore) =
                (was.category, was.limit, was.ignore.clone());
        }
    }

    /// Adds the folders that the names draw, to a tree that has none.
    pub fn draw_folders(&mut self, off: &FxHashSet<ItemId>) {
        if !self.capabilities().folders_from_names {
            return;
        }
        let mut families: FxHashMap<Option<&ItemId>, Vec<&Item>> = FxHashMap::default();
        for item in self.items.iter().filter(|item| item.listed) {
            families.entry(item.parent.as_ref()).or_default().push(item);
        }
        let mut found: FxHashMap<ItemId, Standing> = FxHashMap::default();
        for siblings in families.values() {
            found.extend(
                siblings
                    .iter()
                    .map(|item| item.id.clone())
                    .zip(standings(siblings)),
            );
        }
        for mut item in std::mem::take(&mut self.items) {
            let standing = found.remove(&item.id).unwrap_or_default();
            let mut parent = standing
                .inside
                .map(|header| folder_id(&header))
                .or(item.parent.clone());
            if let Some(drawn) = standing.opens {
                let id = folder_id(&item.id);
                let (name, enabled) = (item.name.clone(), !off.contains(&id));
                self.items.push(Arc::new(Item {
                    name,
                    enabled,
                    parent,
                    ..Item::new(&id, Kind::DrawnFolder(drawn))
                }));
                parent = Some(id);
            }
            let closes = item.closes.filter(|_| standing.ends_section);
            if (&parent, closes) != (&item.parent, item.closes) {
                let item = Arc::make_mut(&mut item);
                (item.parent, item.closes) = (parent, closes);
            }
            self.items.push(item);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each name, indented by its depth, with folder rows left out.
    fn check(outline: &[&str]) {
        let prompt = |(index, line): (usize, &&str)| {
            Arc::new(Item {
                name: line.trim_start().to_owned(),
                ..Item::new(&index.to_string(), Kind::Prompt)
            })
        };
        let mut preset = Preset {
            format: crate::model::PresetFormat::SillyTavern,
            items: outline.iter().enumerate().map(prompt).collect(),
            ..Preset::default()
        };
        preset.draw_folders(&FxHashSet::default());
        let rows = preset
            .items
            .iter()
            .zip(preset.depths())
            .filter(|(item, _)| !item.is_folder());
        assert_eq!(
            rows.map(|(item, depth)| " ".repeat(depth) + &item.name)
                .collect::<Vec<_>>(),
            outline
        );
    }

    #[test]
    fn names_draw_folders() {
        check(&[
            "Main",
            " === 🎨 Voice ===",
            "  <Tense>",
            "  Past",
            "  <Length>",
            "  Brief",
            " ━ Rules",
            " ———",
        ]);
        check(&[
            " ——📚 背景——",
            "  ---地点---",
            "  Place",
            "  ---/地点---",
            " After",
        ]);
        check(&[
            " ┌ <Rules>",
            "  <inner>",
            "  x",
            "  </inner>",
            " └ </rules>",
            "<no section, no closer>",
            "</stray>",
        ]);
        check(&[" <a>", "  == Section", "  x", " </a>", "y"]);
        check(&["- one dash", "======", "plain"]);
    }
}
