//! What kind of text each row of the tree holds. A budget sorts by it, and NovelAI admits by it.

use super::card_trees::card_owners;
use crate::model::{Category, Kind, Marker, Preset};

#[derive(Clone, Copy)]
pub struct RowCategory {
    /// What the item, or the nearest folder above it, names.
    pub named: Option<Category>,
    /// What its own words are otherwise. Those that frame a marker's content count with that content.
    pub implied: Category,
}

pub fn row_categories(preset: &Preset) -> Vec<RowCategory> {
    let parents = preset.parents();
    let owners = card_owners(preset);

    let mut rows: Vec<RowCategory> = Vec::with_capacity(preset.items.len());
    for (row, item) in preset.items.iter().enumerate() {
        let inherited = parents[row].and_then(|parent| rows[parent].named);
        let implied = match item.kind {
            _ if owners[row].is_some() => Category::Participants,
            Kind::Marker(Marker::WorldInfoBefore | Marker::WorldInfoAfter) => Category::Memories,
            Kind::Marker(Marker::ChatHistory) => Category::Instructions,
            Kind::Marker(_) | Kind::CardPrompts => Category::Participants,
            _ => Category::Instructions,
        };
        rows.push(RowCategory {
            named: item.category.or(inherited),
            implied,
        });
    }
    rows
}
