//! Random runs of edits, for property tests.

use proptest::prelude::*;
use proptest::sample::Index;

use crate::formats::Document;
use crate::model::{
    Direction, Edit, Field, Generation, Item, Kind, Place, Position, Preset, RegexScript, Setting,
    SettingValue,
};

/// Which kind of edit it is, two indices that choose its rows, and a text.
type RandomEdit = (u8, Index, Index, String);

pub fn edits() -> impl Strategy<Value = Vec<RandomEdit>> {
    let text = "[a<\"'\\\\\n\té🌊 ]{1,6}";
    prop::collection::vec((0_u8..26, any::<Index>(), any::<Index>(), text), 1..14)
}

/// The document's preset after those of the edits that it does not refuse.
pub fn edited(document: &Document, edits: &[RandomEdit]) -> Preset {
    let mut preset = document.preset.clone();
    for step in edits {
        if let Ok(changed) = preset.edited(edit(&preset, step)) {
            preset = changed;
        }
    }
    preset
}

/// `None` if the preset has no rows to aim it at.
fn edit(preset: &Preset, (kind, first, second, text): &RandomEdit) -> Option<Edit> {
    if preset.items.is_empty() {
        return None;
    }

    let item = first.get(&preset.items);
    let other = second.get(&preset.items);
    let id = item.id.clone();
    let place = match second.index(3) {
        0 => Place::After(other.id.clone()),
        1 => Place::Into(other.id.clone()),
        _ => Place::End,
    };
    let fresh = |kind: Kind| vec![Item::new(&preset.unused_id("new"), kind)];

    Some(match kind {
        0..=3 => Edit::Switch(id, !item.enabled),
        4 | 5 => Edit::Write(id, format!("{}{text}", item.text).into()),
        6 => Edit::Set(
            id,
            Field::Name([text, "=== Section ===", "<part>", "</part>"][second.index(4)].to_owned()),
        ),
        7 => Edit::Set(id, Field::Role("user".to_owned())),
        8 => Edit::Set(id, Field::Position(Position::InChat)),
        9 => Edit::Set(id, Field::Triggers(Some(vec![Generation::Swipe]))),
        10..=13 => Edit::Shift(
            vec![id],
            [
                Direction::Up,
                Direction::Down,
                Direction::Out,
                Direction::In,
            ][usize::from(kind - 10)],
        ),
        14 | 15 => Edit::Move(vec![id], place),
        16 => Edit::Move(vec![id], Place::Unused),
        17 => Edit::Insert(fresh(Kind::Prompt), place),
        18 | 19 => Edit::Insert(fresh(Kind::Folder), place),
        20 => Edit::Remove(vec![id]),
        21 => Edit::SaveState(text.clone()),
        22 => Edit::UseVariant(id, text.clone()),
        23 => Edit::Setting(Setting::NewChat, Some(SettingValue::Text(text.clone()))),
        24 => Edit::Scripts(vec![RegexScript {
            id: "s".into(),
            name: text.clone(),
            find: text.clone(),
            ..RegexScript::default()
        }]),
        _ => Edit::ToggleMerge(vec![id, other.id.clone()]),
    })
}
