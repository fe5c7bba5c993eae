//! The three-way merge of the keys in a SillyTavern preset that the model does not hold.

use serde_json::{Value, json};

use super::{
    AlignedPart, VersionTexts, aligned_parts, child_path, difference, is_connection, is_read,
    is_script,
};
use crate::formats::json::{LooseJson, Object, parse, patch};
use crate::upgrade::{Resolution, UpgradeQuestion};

/// The new text with the user's changes, and a question for each key that both changed.
/// Without an old version the new file's values stand, except for the user's connection details.
pub fn merge_json(texts: VersionTexts, flipped: &[Vec<String>]) -> (String, Vec<UpgradeQuestion>) {
    if texts.old == Some(texts.new) {
        return (texts.mine.to_owned(), Vec::new());
    }

    let old = texts.old.and_then(|text| parse(text).ok());
    let mine = parse(texts.mine).ok();
    let new = parse(texts.new).ok();
    let mut merger = KeyMerger {
        knows_old: texts.old.is_some(),
        keeps_connection: mine
            .as_ref()
            .is_some_and(|mine| has_own_connection(old.as_ref(), mine)),
        flipped,
        questions: Vec::new(),
    };
    let merged = merger.merge(&[], [old.as_ref(), mine.as_ref(), new.as_ref()]);

    let text = match (new, merged) {
        (Some(new), Some(merged)) => patch(texts.new, &new, &merged),
        _ => texts.new.to_owned(),
    };
    (text, merger.questions)
}

/// Whether the user has filled in any connection detail.
fn has_own_connection(old: Option<&Value>, mine: &Value) -> bool {
    mine.members().any(|(key, value)| {
        value.is_truthy()
            && old.is_none_or(|old| old[key] != *value)
            && is_connection(key)
            && !is_read(&child_path(&[], key), value)
    })
}

struct KeyMerger<'a> {
    knows_old: bool,
    /// An address and its password must come from one side, or the user's password would go to the author's host.
    keeps_connection: bool,
    flipped: &'a [Vec<String>],
    questions: Vec<UpgradeQuestion>,
}

impl KeyMerger<'_> {
    /// `None` stands for a key that is absent, on a side and in the result.
    fn merge(&mut self, path: &[String], sides: [Option<&Value>; 3]) -> Option<Value> {
        let [old, mine, new] = sides;
        if mine == new || mine.or(new).is_some_and(|value| is_read(path, value)) {
            return new.cloned();
        }

        let is_kept_connection =
            self.keeps_connection && matches!(path, [key] if is_connection(key));
        if old == mine && !is_kept_connection {
            return new.cloned();
        }
        if old == new {
            return mine.cloned();
        }
        // SillyTavern writes out every key when it saves, so an empty list is not the user's choice.
        if old.is_none() && mine == Some(&json!([])) {
            return new.cloned();
        }

        if let (Some(_), Some(new)) = (mine, new)
            && let Some(parts) = aligned_parts(sides)
        {
            let members = self.merge_parts(path, parts);
            return if new.is_array() {
                Some(members.into_values().collect())
            } else {
                Some(members.into())
            };
        }
        if is_script(path) {
            return new.or(mine).cloned();
        }

        let prefers_mine = is_kept_connection || self.knows_old;
        self.ask(path, [mine, new], prefers_mine);
        let is_flipped = self.flipped.iter().any(|flipped| flipped == path);
        if prefers_mine == is_flipped {
            new.cloned()
        } else {
            mine.cloned()
        }
    }

    fn merge_parts(&mut self, path: &[String], parts: Vec<AlignedPart<3>>) -> Object {
        let mut members = Object::new();
        for (key, sides) in parts {
            if let Some(value) = self.merge(&child_path(path, &key), sides) {
                members.insert(key, value);
            }
        }
        members
    }

    fn ask(&mut self, path: &[String], sides: [Option<&Value>; 2], prefers_mine: bool) {
        let key = difference(path, sides);
        let subject = format!("The key {}", key.name());
        let flip = Resolution::Key(key.path);

        let question = if prefers_mine {
            UpgradeQuestion::new(None, subject, key.sides, flip)
        } else {
            UpgradeQuestion::difference(None, subject, key.sides, flip)
        };
        self.questions.push(question);
    }
}
