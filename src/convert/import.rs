//! Exchanges prompts and their order with SillyTavern's Prompt Manager, which has an export file of its own.

use rustc_hash::FxHashSet;

use crate::model::{
    Edit, Field, Item, ItemId, Kind, Place, Preset, PresetFormat, Refusal, Role, compat,
};

/// The export's custom prompts are added, or replace those with the same id. The rows that it lists take its order
/// and switches, and the others stay where they are.
pub fn import_prompts(preset: &Preset, export: &Preset) -> Result<Preset, Refusal> {
    let mut preset = preset.clone();
    for item in &export.items {
        if item.kind == Kind::Prompt && !export.is_pinned(item) {
            preset = preset.edited(import_prompt(&preset, item))?;
        }
    }
    import_order(preset, export)
}

fn import_prompt(preset: &Preset, item: &Item) -> Vec<Edit> {
    let mut row = Item {
        parent: None,
        file: None,
        closes: None,
        listed: !preset.capabilities().unused_prompts,
        enabled: false,
        ..item.clone()
    };
    if preset.capabilities().custom_roles && preset.role(&row.role).is_none() {
        row.role = Role::System.to_string();
    }

    if preset.item(&item.id).is_some() {
        let fields = row.fields().into_iter().filter(is_exported);
        fields
            .map(|field| Edit::Set(item.id.clone(), field))
            .collect()
    } else if row.listed {
        vec![Edit::Insert(vec![row], Place::End)]
    } else {
        vec![Edit::Insert(vec![row], Place::Unused)]
    }
}

/// Whether an export's prompt has a say in this field.
fn is_exported(field: &Field) -> bool {
    !matches!(
        field,
        Field::Enabled(_)
            | Field::Override(_)
            | Field::File(_)
            | Field::Variant(_)
            | Field::Variants(_)
            | Field::Closes(_)
    )
}

fn import_order(mut preset: Preset, export: &Preset) -> Result<Preset, Refusal> {
    let order: Vec<&Item> = export
        .items
        .iter()
        .map(|item| &**item)
        .filter(|item| item.listed && !item.is_folder() && preset.item(&item.id).is_some())
        .collect();
    let ids: FxHashSet<&ItemId> = order.iter().map(|item| &item.id).collect();

    for (position, item) in order.iter().enumerate() {
        let occupant = preset
            .items
            .iter()
            .filter(|row| row.listed && ids.contains(&row.id))
            .nth(position);
        let place = match occupant {
            Some(row) if row.id == item.id => None,
            _ if position > 0 => Some(Place::After(order[position - 1].id.clone())),
            Some(row) => Some(Place::Before(row.id.clone())),
            None => Some(Place::End),
        };

        let mut edits = Vec::new();
        if let Some(place) = place {
            edits.push(Edit::Move(vec![item.id.clone()], place));
        }
        edits.push(Edit::Set(item.id.clone(), Field::Enabled(item.enabled)));
        preset = preset.edited(edits)?;
    }
    Ok(preset)
}

/// Refuses a preset that holds something for which an export has no room.
pub fn check_exportable(preset: &Preset) -> Result<(), Refusal> {
    let export = PresetFormat::SillyTavern;
    if preset.format == export {
        return Ok(());
    }

    for item in &preset.items {
        let is_built_in = item.kind == Kind::Prompt && compat::built_in(&item.id).is_some();
        if !is_built_in {
            export.capabilities().check_item(item)?;
        }
    }
    Ok(())
}
