//! One element of a manager's `items`.
//!
//! The format gives the defaults of `position`, `contentAction`, `affectsOn`, `matchLogic` and `scanScope`, and no other
//! values. The rest are guesses, which are written only where an edit changes the field.

use serde_json::{Value, json};

use super::pack::Keyed;
use crate::formats::json::{Loose, Object, into_object, parse};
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
    let is_it = |(role, placeholder): &&(Role, &str)| {
        placeholder.eq_ignore_ascii_case(&name) || role.to_string().eq_ignore_ascii_case(&name)
    };
    ROLES
        .iter()
        .find(is_it)
        .map_or(name.clone(), |(role, _)| role.to_string())
}

pub fn written_role(name: &str) -> &str {
    ROLES
        .iter()
        .find(|(role, _)| name.parse() == Ok(*role))
        .map_or(name, |(_, placeholder)| placeholder)
}

/// `is_folder` for an element of the pack's `folders`, which has no type.
pub fn read_item(id: &str, stored: &Value, is_folder: bool) -> Item {
    let kind = match stored
        .word("itemType", if is_folder { "folder" } else { "prompt" })
        .as_str()
    {
        "folder" => Kind::Folder,
        "script" => Kind::Script,
        "media-tool" => Kind::MediaTool,
        _ if stored.word("contentAction", "insert").contains("replace") => Kind::Replace,
        _ if stored.at("hasStructuralPlaceholder") == true => Kind::Chat,
        _ => Kind::Prompt,
    };
    let is_unknown = |key: &str, value: &Value| {
        let is_default =
            value.is_null() || (key.eq_ignore_ascii_case("isPreset") && value == false);
        !is_default
            && !KNOWN_KEYS
                .iter()
                .any(|known| known.eq_ignore_ascii_case(key))
    };
    let unknown: Value = stored
        .members()
        .filter(|(key, value)| is_unknown(key, value))
        .map(|(key, value)| (key, value.clone()))
        .collect();
    let affects = stored.at("affectsOn").count().unwrap_or(AFFECTS_REQUEST);
    let mut item = Item {
        alias: (id != stored.asset() && !stored.at("uid").is_null()).then(|| stored.asset().into()),
        name: stored.at("name").text().unwrap_or_else(|| id.to_owned()),
        enabled: stored.at("isEnabled") != false,
        role: read_role(stored),
        text: stored
            .at(if kind == Kind::Script {
                "scriptCode"
            } else {
                "content"
            })
            .string()
            .into(),
        trim: stored.at("trim") == true,
        position: if stored.word("position", "relative") == "relative" {
            Position::Relative
        } else {
            Position::AtDepth
        },
        depth: Some(stored.at("depth").count().unwrap_or(0)),
        order: stored.at("depthOrder").number().unwrap_or(0.0),
        rule: if stored.at("hasRules") == false && kind != Kind::Replace {
            Rule::default()
        } else {
            read_rule(stored.at("activationConfig"))
        },
        replacing: Replacing {
            all: stored.at("replaceAll") == true,
            request: affects & AFFECTS_REQUEST != 0,
            display: affects & AFFECTS_DISPLAY != 0,
        },
        foreign: (unknown != json!({})).then(|| json!({ FOREIGN: unknown }).to_string().into()),
        ..Item::new(id, kind)
    };
    if item.kind == Kind::Chat {
        let placeholder = Some(&item.text[item.placeholder()]).filter(|found| !found.is_empty());
        if placeholder
            .unwrap_or(&item.name)
            .to_lowercase()
            .contains("card")
        {
            item.kind = Kind::CardPrompts;
        }
    }
    item
}

fn placeholder_of(item: &Item) -> &'static str {
    if item.kind == Kind::Chat {
        CHAT
    } else {
        CARD_PROMPTS
    }
}

fn read_rule(config: &Value) -> Rule {
    let condition = |stored: &Value| Condition {
        pattern: stored.at("pattern").string(),
        is_regex: stored.word("type", "keyword") == "regex",
        case_sensitive: stored.at("caseSensitive") == true,
    };
    let scope = config
        .word("scanScope", "last_n")
        .replace(['_', '-', ' '], "");
    Rule {
        when: config
            .at("conditions")
            .items()
            .iter()
            .map(condition)
            .collect(),
        matching: config
            .word("matchLogic", "any")
            .parse::<Matching>()
            .ok()
            .filter(|_| config.is_object()),
        scan: match scope.as_str() {
            _ if scope.contains("default") => None,
            _ if scope.starts_with("lastn") => config.at("scanDepth").count().map(Scan::Latest),
            _ if scope.starts_with("last") => Some(Scan::Last),
            _ => Some(Scan::Chat),
        },
    }
}

/// What it is read as, where the format does not say what its fields mean.
pub fn guess(item: &Item, stored: &Value) -> Option<String> {
    let conditions = stored.at("activationConfig").at("conditions").items();
    let strange = conditions
        .iter()
        .map(|condition| condition.word("type", "keyword"))
        .find(|kind| kind != "keyword" && kind != "regex");
    let position = stored.word("position", "relative");
    match strange {
        Some(kind) => Some(format!(
            "its condition of the type \"{kind}\" is taken for a keyword"
        )),
        None if item.position == Position::AtDepth && !position.contains("depth") => {
            Some(format!("its position \"{position}\" is taken for at-depth"))
        }
        None if item.is_structural() && !item.text.is_empty() && item.placeholder().is_empty() => {
            Some(format!(
                "no placeholder is recognised in its text, so it is taken for a {} node after that text",
                item.kind.name()
            ))
        }
        None => None,
    }
}

/// `Item::foreign` in two: the keys of a pack's item, and those from any other file.
pub fn foreign_keys(item: &Item) -> (Object, Object) {
    let mut others = item
        .foreign
        .as_ref()
        .and_then(|foreign| parse(foreign).ok())
        .map(into_object)
        .unwrap_or_default();
    (
        others
            .shift_remove(FOREIGN)
            .map(into_object)
            .unwrap_or_default(),
        others,
    )
}

/// All but its ids.
pub fn written_item(item: &Item) -> Value {
    let is_unmarked = item.is_structural()
        && Item {
            override_text: None,
            ..item.clone()
        }
        .placeholder()
        .is_empty();
    let content = match item.kind {
        Kind::Script => String::new(),
        _ if is_unmarked && item.text.is_empty() => placeholder_of(item).to_owned(),
        _ if is_unmarked => format!("{}\n{}", item.text, placeholder_of(item)),
        _ => item.text.to_string(),
    };
    let Replacing {
        all,
        request,
        display,
    } = item.replacing;
    let has_rule = item.rule != Rule::default();
    let mut written = into_object(json!({
        "name": item.name,
        "content": content,
        "itemType": if matches!(item.kind, Kind::Folder | Kind::Script | Kind::MediaTool) { item.kind.name() } else { "prompt" },
        "isEnabled": item.enabled,
        "position": if item.position == Position::Relative { "relative" } else { "at_depth" },
        "chatRolePlaceholder": written_role(&item.role),
        "trim": item.trim,
        "depth": item.depth.unwrap_or(0),
        "depthOrder": SettingValue::Number(item.order).to_json(),
        "hasStructuralPlaceholder": item.is_structural(),
        "hasRules": has_rule,
        "activationConfig": has_rule.then(|| written_rule(&item.rule)),
        "contentAction": if item.kind == Kind::Replace { "replace" } else { "insert" },
        "replaceAll": all,
        "affectsOn": usize::from(request) * AFFECTS_REQUEST + usize::from(display) * AFFECTS_DISPLAY,
        "scriptCode": (item.kind == Kind::Script).then_some(&*item.text),
    }));
    written.retain(|_, value| !value.is_null());
    written.extend(foreign_keys(item).0);
    let mut written = Value::from(written);
    if item.kind == Kind::MediaTool && written.at("mediaToolConfig").is_null() {
        written["mediaToolConfig"] = json!({});
    }
    written
}

fn written_rule(rule: &Rule) -> Value {
    let condition = |condition: &Condition| {
        let kind = if condition.is_regex {
            "regex"
        } else {
            "keyword"
        };
        json!({ "type": kind, "pattern": condition.pattern, "caseSensitive": condition.case_sensitive })
    };
    let mut config = json!({
        "conditions": rule.when.iter().map(condition).collect::<Value>(),
        "matchLogic": rule.matching.map_or("default".to_owned(), |matching| matching.to_string()),
        "scanScope": match rule.scan {
            None => "default",
            Some(Scan::Chat) => "entire_chat",
            Some(Scan::Last | Scan::LastUser) => "last_message",
            Some(Scan::Latest(_)) => "last_n",
        },
    });
    if let Some(Scan::Latest(count)) = rule.scan {
        config["scanDepth"] = count.into();
    }
    config
}
