//! Where a preset's file keeps its prompts and their order, and the ids that those have in the model.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::formats::json::{LooseJson, set_at};
use crate::model::{ItemId, compat};

/// The `character_id` of the one order that SillyTavern uses.
pub const LIVE_ORDER: u32 = 100_001;
/// Keys from before the Prompt Manager. One that is not empty wins over its prompt's content.
pub const OLD_TEXTS: [(&str, &str); 3] = [
    (compat::MAIN, "main_prompt"),
    (compat::AUXILIARY, "nsfw_prompt"),
    (compat::POST_HISTORY, "jailbreak_prompt"),
];

/// The JSON pointers of the two lists. An export has them elsewhere than a preset.
pub struct PromptLists {
    pub prompts: &'static str,
    pub order: Option<String>,
}

impl PromptLists {
    pub fn of(file: &Value) -> Self {
        let is_export = file["data"]["prompts"].is_array() && file.get("prompts").is_none();
        if is_export {
            return Self {
                prompts: "/data/prompts",
                order: Some("/data/prompt_order".to_owned()),
            };
        }

        let live = file["prompt_order"]
            .items()
            .iter()
            .position(|order| order["character_id"].text() == Some(LIVE_ORDER.to_string()));
        Self {
            prompts: "/prompts",
            order: live.map(|index| format!("/prompt_order/{index}/order")),
        }
    }

    pub fn stored_prompts<'v>(&self, file: &'v Value) -> &'v [Value] {
        items_under(file, self.prompts)
    }

    /// Each prompt with the id it has here. A second prompt with one identifier is `identifier#2`.
    pub fn prompts<'v>(&self, file: &'v Value) -> Vec<(Option<ItemId>, &'v Value)> {
        let mut seen = FxHashMap::default();
        let mut prompts = Vec::new();
        for prompt in self.stored_prompts(file) {
            let id = prompt["identifier"]
                .text()
                .map(|id| numbered(&mut seen, id, "#"));
            prompts.push((id, prompt));
        }
        prompts
    }

    /// Each entry of the order with the id of its row, if there is an order.
    pub fn order<'v>(&self, file: &'v Value) -> Option<Vec<(ItemId, &'v Value)>> {
        let mut seen = FxHashMap::default();
        let mut entries = Vec::new();
        for entry in items_under(file, self.order.as_ref()?) {
            let id = numbered(&mut seen, entry["identifier"].string(), "#again");
            entries.push((id, entry));
        }
        Some(entries)
    }

    /// The entries of the order, by the ids of their rows.
    pub fn order_by_id<'v>(&self, file: &'v Value) -> FxHashMap<ItemId, &'v Value> {
        self.order(file).into_iter().flatten().collect()
    }

    /// Replaces the order, or adds it after any others if the file has none.
    pub fn set_order(&self, file: &mut Value, order: Value) {
        if let Some(pointer) = &self.order {
            set_at(file, pointer, order);
            return;
        }

        let mut orders = file["prompt_order"].items().to_vec();
        orders.push(json!({ "character_id": LIVE_ORDER, "order": order }));
        file["prompt_order"] = orders.into();
    }
}

fn items_under<'v>(file: &'v Value, pointer: &str) -> &'v [Value] {
    file.pointer(pointer).map(Value::items).unwrap_or_default()
}

/// `id` itself the first time that it is seen, and after that with `mark` and a count.
fn numbered(seen: &mut FxHashMap<String, usize>, id: String, mark: &str) -> ItemId {
    let count = seen.entry(id.clone()).or_default();
    *count += 1;

    if *count == 1 {
        id.into()
    } else {
        format!("{id}{mark}{count}").into()
    }
}
