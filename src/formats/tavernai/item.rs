//! One element of a manager's `items`.
//!
//! The format gives the defaults of `position`, `contentAction`, `affectsOn`, `matchLogic` and `scanScope`, and no other
//! values. The rest are guesses, which are written only where an edit changes the field.

use serde_json::{Value, json};

use super::pack::PackJson;
use crate::formats::json::{LooseJson, Object, into_object, members_where, parse};
use crate::model::{
    Condition, Item, Kind, Matching, Position, Replacing, Role, Rule, Scan, SettingValue,
};

/// In `Item::foreign`, the key of what only a pack has a use for.
const FOREIGN: &str = "tavernai";
const KNOWN_KEYS: [&str; 19] = [
    "assetId",
    "uid",
    "name",
    "content",
    "itemType",
    "isEnabled",
    "position",
    "chatRolePlaceholder",
    "trim",
    "depth",
    "depthOrder",
    "hasStructuralPlaceholder",
    "hasRules",
    "activationConfig",
    "contentAction",
    "replaceAll",
    "affectsOn",
    "scriptCode",
    "origin",
];
const ROLES: [(Role, &str); 3] = [
    (Role::System, "System"),
    (Role::User, "User"),
    (Role::Assistant, "AI"),
];
const CHAT: &str = "{{chat}}";
const CARD_PROMPTS: &str = "{{card_prompts}}";
const AFFECTS_REQUEST: usize = 1;
const AFFECTS_DISPLAY: usize = 2;

pub fn read_role(holder: &Value) -> String {
    let Some(name) = holder.at("chatRolePlaceholder").non_empty() else {
        return Role::System.to_string();
    };

    for (role, placeholder) in ROLES {
        let role = role.to_string();
        if placeholder.eq_ignore_ascii_case(&name) || role.eq_ignore_ascii_case(&name) {
            return role;
        }
    }
    name
}

pub fn written_role(name: &str) -> &str {
    for (role, placeholder) in ROLES {
        if name.parse() == Ok(role) {
            return placeholder;
        }
    }
    name
}

/// `is_folder` for an element of the pack's `folders`, which has no type.
pub fn read_item(id: &str, stored: &Value, is_folder: bool) -> Item {
    let kind = read_kind(stored, is_folder);
    let text_key = if kind == Kind::Script {
        "scriptCode"
    } else {
        "content"
    };
    let position = if stored.word("position", "relative") == "relative" {
        Position::Relative
    } else {
        Position::AtDepth
    };
    let rule = if stored.at("hasRules") == false && kind != Kind::Replace {
        Rule::default()
    } else {
        read_rule(stored.at("activationConfig"))
    };
    let affects = stored.at("affectsOn").count().unwrap_or(AFFECTS_REQUEST);

    let mut item = Item {
        name: stored.at("name").text().unwrap_or_else(|| id.to_owned()),
        enabled: stored.at("isEnabled") != false,
        role: read_role(stored),
        text: stored.at(text_key).string().into(),
        trim: stored.at("trim") == true,
        position,
        depth: Some(stored.at("depth").count().unwrap_or(0)),
        order: stored.at("depthOrder").number().unwrap_or(0.0),
        rule,
        replacing: Replacing {
            all: stored.at("replaceAll") == true,
            request: affects & AFFECTS_REQUEST != 0,
            display: affects & AFFECTS_DISPLAY != 0,
        },
        ..Item::new(id, kind)
    };

    if id != stored.asset() && !stored.at("uid").is_null() {
        item.alias = Some(stored.asset().into());
    }
    let unknown = members_where(stored, is_unknown);
    if !unknown.is_empty() {
        item.foreign = Some(json!({ FOREIGN: unknown }).to_string().into());
    }
    if item.kind == Kind::Chat && mentions_card(&item) {
        item.kind = Kind::CardPrompts;
    }
    item
}

/// Any structural node is taken for the chat here, because only its text or its name can tell which it is.
fn read_kind(stored: &Value, is_folder: bool) -> Kind {
    let default = if is_folder { "folder" } else { "prompt" };
    match stored.word("itemType", default).as_str() {
        "folder" => Kind::Folder,
        "script" => Kind::Script,
        "media-tool" => Kind::MediaTool,
        _ if stored.word("contentAction", "insert").contains("replace") => Kind::Replace,
        _ if stored.at("hasStructuralPlaceholder") == true => Kind::Chat,
        _ => Kind::Prompt,
    }
}

/// Whether a structural node's placeholder speaks of a card, or its name does if it has no placeholder.
fn mentions_card(item: &Item) -> bool {
    let label = match &item.text[item.placeholder()] {
        "" => &item.name,
        placeholder => placeholder,
    };
    label.to_lowercase().contains("card")
}

/// Whether a member says something that the model has no field for.
fn is_unknown(key: &str, value: &Value) -> bool {
    let is_default = value.is_null() || (key.eq_ignore_ascii_case("isPreset") && value == false);
    !is_default
        && !KNOWN_KEYS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(key))
}

fn placeholder_of(item: &Item) -> &'static str {
    if item.kind == Kind::Chat {
        CHAT
    } else {
        CARD_PROMPTS
    }
}

fn read_rule(config: &Value) -> Rule {
    let matching: Option<Matching> = if config.is_object() {
        config.word("matchLogic", "any").parse().ok()
    } else {
        None
    };
    let conditions = config.at("conditions").items();

    Rule {
        when: conditions.iter().map(read_condition).collect(),
        matching,
        scan: read_scan(config),
    }
}

fn read_condition(stored: &Value) -> Condition {
    Condition {
        pattern: stored.at("pattern").string(),
        is_regex: stored.word("type", "keyword") == "regex",
        case_sensitive: stored.at("caseSensitive") == true,
    }
}

fn read_scan(config: &Value) -> Option<Scan> {
    let scope = config
        .word("scanScope", "last_n")
        .replace(['_', '-', ' '], "");

    if scope.contains("default") {
        None
    } else if scope.starts_with("lastn") {
        config.at("scanDepth").count().map(Scan::Latest)
    } else if scope.starts_with("last") {
        Some(Scan::Last)
    } else {
        Some(Scan::Chat)
    }
}

/// What it is read as, where the format does not say what its fields mean.
pub fn guess(item: &Item, stored: &Value) -> Option<String> {
    for condition in stored.at("activationConfig").at("conditions").items() {
        let kind = condition.word("type", "keyword");
        if kind != "keyword" && kind != "regex" {
            return Some(format!(
                "its condition of the type \"{kind}\" is taken for a keyword"
            ));
        }
    }

    let position = stored.word("position", "relative");
    if item.position == Position::AtDepth && !position.contains("depth") {
        return Some(format!("its position \"{position}\" is taken for at-depth"));
    }

    if item.is_structural() && !item.text.is_empty() && item.placeholder().is_empty() {
        return Some(format!(
            "no placeholder is recognised in its text, so it is taken for a {} node after that text",
            item.kind.name()
        ));
    }
    None
}

/// `Item::foreign` in two: the keys of a pack's item, and those from any other file.
pub fn foreign_keys(item: &Item) -> (Object, Object) {
    let stored = item.foreign.as_ref().and_then(|keys| parse(keys).ok());
    let mut others = into_object(stored.unwrap_or_default());
    let own = into_object(others.shift_remove(FOREIGN).unwrap_or_default());
    (own, others)
}

/// The item as a pack stores it, but for its ids.
pub fn written_item(item: &Item) -> Value {
    let item_type = match item.kind {
        Kind::Folder | Kind::Script | Kind::MediaTool => item.kind.name(),
        _ => "prompt",
    };
    let position = if item.position == Position::Relative {
        "relative"
    } else {
        "at_depth"
    };
    let action = if item.kind == Kind::Replace {
        "replace"
    } else {
        "insert"
    };
    let affects = usize::from(item.replacing.request) * AFFECTS_REQUEST
        + usize::from(item.replacing.display) * AFFECTS_DISPLAY;
    let has_rule = item.rule != Rule::default();
    let rule = if has_rule {
        written_rule(&item.rule)
    } else {
        Value::Null
    };

    let mut written = into_object(json!({
        "name": item.name,
        "content": written_content(item),
        "itemType": item_type,
        "isEnabled": item.enabled,
        "position": position,
        "chatRolePlaceholder": written_role(&item.role),
        "trim": item.trim,
        "depth": item.depth.unwrap_or(0),
        "depthOrder": SettingValue::Number(item.order).to_json(),
        "hasStructuralPlaceholder": item.is_structural(),
        "hasRules": has_rule,
        "activationConfig": rule,
        "contentAction": action,
        "replaceAll": item.replacing.all,
        "affectsOn": affects,
    }));
    if item.kind == Kind::Script {
        written.insert("scriptCode".to_owned(), (*item.text).into());
    }
    written.retain(|_, value| !value.is_null());

    let (own_keys, _) = foreign_keys(item);
    written.extend(own_keys);
    let mut written = Value::from(written);
    if item.kind == Kind::MediaTool && written.at("mediaToolConfig").is_null() {
        written["mediaToolConfig"] = json!({});
    }
    written
}

/// A structural node that has no placeholder in its text is given one.
fn written_content(item: &Item) -> String {
    if item.kind == Kind::Script {
        return String::new();
    }

    let without_override = Item {
        override_text: None,
        ..item.clone()
    };
    if !item.is_structural() || !without_override.placeholder().is_empty() {
        item.text.to_string()
    } else if item.text.is_empty() {
        placeholder_of(item).to_owned()
    } else {
        format!("{}\n{}", item.text, placeholder_of(item))
    }
}

fn written_rule(rule: &Rule) -> Value {
    let conditions: Value = rule.when.iter().map(written_condition).collect();
    let matching = match rule.matching {
        Some(matching) => matching.to_string(),
        None => "default".to_owned(),
    };
    let scope = match rule.scan {
        None => "default",
        Some(Scan::Chat) => "entire_chat",
        Some(Scan::Last | Scan::LastUser) => "last_message",
        Some(Scan::Latest(_)) => "last_n",
    };

    let mut config =
        json!({ "conditions": conditions, "matchLogic": matching, "scanScope": scope });
    if let Some(Scan::Latest(count)) = rule.scan {
        config["scanDepth"] = count.into();
    }
    config
}

fn written_condition(condition: &Condition) -> Value {
    json!({
        "type": if condition.is_regex { "regex" } else { "keyword" },
        "pattern": condition.pattern,
        "caseSensitive": condition.case_sensitive,
    })
}
