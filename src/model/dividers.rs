//! Draws folders in a flat preset from its dividers: prompts with names such as `== Style ==` or `<rules>`.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{DividerStyle, Item, ItemId, Kind, MAX_NESTING, Preset};

const LINE_CHARACTERS: [char; 7] = ['=', '-', '─', '═', '—', '━', '‒'];

/// Whether it is a character that dividers are ruled with.
pub fn is_divider_line(c: char) -> bool {
    LINE_CHARACTERS.contains(&c)
}

/// A prompt's name without the emoji, spaces and brackets in front. Other rows draw nothing.
fn stem(item: &Item) -> &str {
    if !matches!(item.kind, Kind::Prompt | Kind::Marker(_)) {
        return "";
    }
    item.name
        .trim_start_matches(|c: char| !(c.is_alphanumeric() || c == '<' || is_divider_line(c)))
        .trim_end()
}

/// For `<x>`, `</x>`, `---x---` and `---/x---`: the key that both ends share, and whether this end closes.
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

    let closed = inner.strip_prefix('/');
    let key = closed.unwrap_or(inner).trim().to_lowercase();
    if key.is_empty() {
        return None;
    }
    Some((format!("{style}{key}"), closed.is_some()))
}

fn opens_section(stem: &str) -> bool {
    let ruled = stem.starts_with(['━', '‒'])
        || stem.chars().take_while(|&c| is_divider_line(c)).count() >= 2;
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
struct RowPlacement {
    opens: Option<DividerStyle>,
    /// The divider of the innermost drawn folder around it, not counting one that it opens.
    inside: Option<ItemId>,
    /// Its `closes` mark ends a section that would otherwise go on.
    ends_section: bool,
}

fn placements(siblings: &[&Item]) -> Vec<RowPlacement> {
    let closers = closers(siblings);
    // The folders that are open, outermost first, each with the index of its divider.
    let mut open: Vec<(DividerStyle, usize)> = Vec::new();
    let mut placements = Vec::with_capacity(siblings.len());

    for (index, item) in siblings.iter().enumerate() {
        let closed_pair = open
            .iter()
            .rposition(|&(_, divider)| closers[divider] == Some(index));
        let ends_section = match item.closes {
            Some(level) => close_sections(&mut open, level),
            None => false,
        };

        let in_section = open
            .iter()
            .any(|&(style, _)| style == DividerStyle::Section);
        let opens = if closed_pair.is_some() || open.len() >= MAX_NESTING {
            None
        } else if closers[index].is_some() {
            Some(DividerStyle::Pair)
        } else {
            section_opened_by(stem(item), in_section)
        };
        if let Some(level @ (DividerStyle::Section | DividerStyle::SubSection)) = opens {
            close_sections(&mut open, level);
        }

        // The row that closes a pair is the last one inside it.
        if let Some(pair) = closed_pair {
            open.truncate(pair + 1);
        }
        placements.push(RowPlacement {
            opens,
            inside: open
                .last()
                .map(|&(_, divider)| siblings[divider].id.clone()),
            ends_section,
        });
        if let Some(pair) = closed_pair {
            open.truncate(pair);
        }
        if let Some(style) = opens {
            open.push((style, index));
        }
    }
    placements
}

fn section_opened_by(stem: &str, in_section: bool) -> Option<DividerStyle> {
    if opens_section(stem) {
        Some(DividerStyle::Section)
    } else if in_section && opens_sub_section(stem) {
        Some(DividerStyle::SubSection)
    } else {
        None
    }
}

/// Closes the innermost sections down to `level`, but never a pair. Returns whether there were any.
fn close_sections(open: &mut Vec<(DividerStyle, usize)>, level: DividerStyle) -> bool {
    let before = open.len();
    while let Some(&(style, _)) = open.last() {
        let is_closed = match style {
            DividerStyle::SubSection => true,
            DividerStyle::Section => level == DividerStyle::Section,
            DividerStyle::Pair => false,
        };
        if !is_closed {
            break;
        }
        open.pop();
    }
    open.len() < before
}

fn folder_id(divider: &str) -> ItemId {
    format!("folder:{divider}").into()
}

impl Item {
    /// Whether this folder is pick-one, and `child` is among its choices.
    pub fn offers_choice(&self, child: &Item) -> bool {
        self.pick_one && !self.is_framed_by(child)
    }

    /// A section that dividers drew also holds those dividers, and any marker that happens to stand between them.
    pub fn is_framed_by(&self, child: &Item) -> bool {
        let Some(divider) = self.id.strip_prefix("folder:") else {
            return false;
        };
        let closes_pair = pair_tag(stem(child)).is_some_and(|(_, closes)| closes);
        *child.id == *divider || closes_pair || matches!(child.kind, Kind::Marker(_))
    }
}

impl Preset {
    /// Takes the drawn folders out of the tree, and returns the ids of those that were off.
    pub fn erase_drawn(&mut self) -> FxHashSet<ItemId> {
        let mut outer: FxHashMap<ItemId, Option<ItemId>> = FxHashMap::default();
        let mut off = FxHashSet::default();
        for mut item in std::mem::take(&mut self.items) {
            if let Some(parent) = item.parent.as_ref().and_then(|parent| outer.get(parent)) {
                Arc::make_mut(&mut item).parent = parent.clone();
            }

            if item.is_drawn_folder() {
                outer.insert(item.id.clone(), item.parent.clone());
                if !item.enabled {
                    off.insert(item.id.clone());
                }
            } else {
                self.items.push(item);
            }
        }
        off
    }

    /// The tree of real rows, which drawn folders only picture.
    pub fn without_drawn_folders(&self) -> Preset {
        let mut real = self.clone();
        real.erase_drawn();
        real
    }

    /// Gives folders that were drawn afresh what was set on them in `earlier`.
    pub fn keep_drawn_notes(&mut self, earlier: &Preset) {
        for was in earlier.items.iter().filter(|item| item.is_drawn_folder()) {
            let has_notes = was.category.is_some() || was.limit.is_some() || !was.ignore.is_empty();
            if (has_notes || was.pick_one)
                && let Some(index) = self.index_of(&was.id)
            {
                let folder = self.item_mut(index);
                folder.pick_one = was.pick_one;
                folder.category = was.category;
                folder.limit = was.limit;
                folder.ignore.clone_from(&was.ignore);
            }
        }
    }

    /// Adds the folders that the names draw, to a tree that has none. Those in `off` are switched off.
    pub fn draw_folders(&mut self, off: &FxHashSet<ItemId>) {
        if !self.capabilities().folders_from_names {
            return;
        }

        let mut placements = self.placements_by_id();
        for mut item in std::mem::take(&mut self.items) {
            let placement = placements.remove(&item.id).unwrap_or_default();
            let mut parent = match &placement.inside {
                Some(divider) => Some(folder_id(divider)),
                None => item.parent.clone(),
            };

            if let Some(style) = placement.opens {
                let id = folder_id(&item.id);
                self.items.push(Arc::new(Item {
                    name: item.name.clone(),
                    enabled: !off.contains(&id),
                    parent,
                    ..Item::new(&id, Kind::DrawnFolder(style))
                }));
                parent = Some(id);
            }

            // An item is copied only if it changes, so that versions of the preset go on sharing it.
            if item.parent != parent {
                Arc::make_mut(&mut item).parent = parent;
            }
            if item.closes.is_some() && !placement.ends_section {
                Arc::make_mut(&mut item).closes = None;
            }
            self.items.push(item);
        }
    }

    /// Dividers group only their own siblings, so each real folder is looked at apart.
    fn placements_by_id(&self) -> FxHashMap<ItemId, RowPlacement> {
        let mut families: FxHashMap<Option<&ItemId>, Vec<&Item>> = FxHashMap::default();
        for item in self.items.iter().filter(|item| item.listed) {
            families.entry(item.parent.as_ref()).or_default().push(item);
        }

        let mut by_id = FxHashMap::default();
        for siblings in families.values() {
            for (item, placement) in siblings.iter().zip(placements(siblings)) {
                by_id.insert(item.id.clone(), placement);
            }
        }
        by_id
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::PresetFormat;

    /// Each name, indented by its depth, with folder rows left out.
    fn check(outline: &[&str]) {
        let prompt = |(index, line): (usize, &&str)| {
            Arc::new(Item {
                name: line.trim_start().to_owned(),
                ..Item::new(&index.to_string(), Kind::Prompt)
            })
        };
        let mut preset = Preset {
            format: PresetFormat::SillyTavern,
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
