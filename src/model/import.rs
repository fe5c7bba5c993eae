//! Takes in the prompts and the order of a Prompt Manager export.

use rustc_hash::FxHashSet;

use super::{Edit, Field, Item, ItemId, Kind, Place, Preset, PresetFormat, Refusal, compat};

impl Preset {
    /// Its custom prompts are added, or replace those with the same id. The rows that it lists take its order and
    /// switches; the others stay where they are.
    pub fn with_imported(&self, export: &Preset) -> Result<Preset, Refusal> {
        let mut preset = self.clone();
        let is_custom = |item: &Item| item.kind == Kind::Prompt && !export.is_pinned(item);
        for item in export.items.iter().filter(|item| is_custom(item)) {
            let role = if self.role(&item.role).is_some() || !self.capabilities().custom_roles {
                item.role.clone()
            } else {
                "system".to_owned()
            };
            let row = Item {
                parent: None,
                file: None,
                closes: None,
                listed: !self.capabilities().unused_prompts,
                enabled: false,
                role,
                ..Item::clone(item)
            };
            let is_content = |field: &Field| {
                !matches!(
                    field,
                    Field::Enabled(_)
                        | Field::Override(_)
                        | Field::File(_)
                        | Field::Variant(_)
                        | Field::Variants(_)
                        | Field::Closes(_)
                )
            };
            preset = match preset.item(&item.id) {
                Some(_) => preset.edited(
                    row.fields()
                        .into_iter()
                        .filter(is_content)
                        .map(|field| Edit::Set(item.id.clone(), field)),
                ),
                None => preset.edited([Edit::Insert(
                    vec![row],
                    if self.capabilities().unused_prompts {
                        Place::Unused
                    } else {
                        Place::End
                    },
                )]),
            }?;
        }
        let listed: Vec<&Item> = export
            .items
            .iter()
            .map(|item| &**item)
            .filter(|item| item.listed && !item.is_folder() && preset.item(&item.id).is_some())
            .collect();
        let ids: FxHashSet<&ItemId> = listed.iter().map(|item| &item.id).collect();
        for (position, item) in listed.iter().enumerate() {
            let holder = preset
                .items
                .iter()
                .filter(|row| row.listed && ids.contains(&row.id))
                .nth(position)
                .map(|row| row.id.clone());
            let place = match (position.checked_sub(1), holder) {
                (_, Some(holder)) if holder == item.id => None,
                (Some(previous), _) => Some(Place::After(listed[previous].id.clone())),
                (None, holder) => Some(holder.map_or(Place::End, Place::Before)),
            };
            let moved = place.map(|place| Edit::Move(vec![item.id.clone()], place));
            preset = preset.edited(
                moved
                    .into_iter()
                    .chain([Edit::Set(item.id.clone(), Field::Enabled(item.enabled))]),
            )?;
        }
        Ok(preset)
    }

    /// An export has no room for what only our own presets have.
    pub fn check_exportable(&self) -> Result<(), Refusal> {
        let export = PresetFormat::SillyTavern;
        if self.format == export {
            return Ok(());
        }

        for item in &self.items {
            if compat::built_in(&item.id).is_none() || item.kind != Kind::Prompt {
                export.capabilities().check_item(item)?;
            }
        }
        Ok(())
    }
}
