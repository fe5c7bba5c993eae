//! The fields of a card, a group or a chat that can be edited, and how they are read from and written to its bytes.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::chats;
use crate::formats::chats::Transcript;
use crate::formats::chats::links::EditableChat;
use crate::formats::sillytavern::{
    GroupFile, change_group, read_card, read_group, remove_greeting, write_card_field,
};
use crate::formats::{Decoded, Fault, tavernai};
use crate::model::{Card, CardField, Group};

/// Drafts hold these names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SceneField {
    Card(CardField),
    /// The description of the card in a pack that has this key. Such a card has no other field.
    PackCard(String),
    GroupName,
    /// A line for each member.
    Members,
    /// A line for each member that is muted.
    Muted,
    Strategy,
    CardMode,
    JoinPrefix,
    JoinSuffix,
    SelfResponses,
    /// A chat's scenario, which replaces those of its cards.
    Scenario,
}

impl SceneField {
    pub fn label(&self) -> String {
        let label = match self {
            Self::Card(CardField::Greeting(0)) => "first message",
            Self::Card(CardField::Greeting(number)) => {
                return format!("alternate greeting {number}");
            }
            Self::Card(field) => field.label(),
            Self::PackCard(key) => return format!("description of {key}"),
            Self::GroupName => "name",
            Self::Members => "list of members",
            Self::Muted => "list of muted members",
            Self::Strategy => "reply strategy",
            Self::CardMode => "way of sending cards",
            Self::JoinPrefix => "join prefix",
            Self::JoinSuffix => "join suffix",
            Self::SelfResponses => "self-responses",
            Self::Scenario => "scenario override",
        };
        label.to_owned()
    }
}

/// Texts with LF line ends. A field that is not here is empty, and an alternate greeting that is not here is none.
pub type Fields = BTreeMap<SceneField, Arc<str>>;

/// New values for some fields. `None` takes a field away.
pub type FieldChanges = BTreeMap<SceneField, Option<Arc<str>>>;

pub fn text_of<'a>(fields: &'a Fields, field: &SceneField) -> &'a str {
    fields.get(field).map_or("", |text| text)
}

pub fn changes_between(old: &Fields, new: &Fields) -> FieldChanges {
    let fields = old.keys().chain(new.keys());
    fields
        .filter(|field| old.get(field) != new.get(field))
        .map(|field| (field.clone(), new.get(field).cloned()))
        .collect()
}

pub fn with_changes(fields: &Fields, changes: &FieldChanges) -> Fields {
    let mut fields = fields.clone();
    for (field, value) in changes {
        match value {
            Some(value) => fields.insert(field.clone(), value.clone()),
            None => fields.remove(field),
        };
    }
    fields
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SceneFileKind {
    /// A character card, or a pack of cards.
    Card,
    Group,
    Chat {
        in_group: bool,
    },
}

impl SceneFileKind {
    pub fn read(self, bytes: &[u8]) -> Result<Fields, Fault> {
        match self {
            Self::Card => read_cards(bytes),
            Self::Group => Ok(group_fields(&read_group(&Decoded::new(bytes)?.text)?)),
            Self::Chat { .. } => read_chat(bytes),
        }
    }

    /// Changes only the bytes that it must.
    pub fn write(self, bytes: &[u8], changes: &FieldChanges) -> Result<Vec<u8>, Fault> {
        if changes.is_empty() {
            return Ok(bytes.to_vec());
        }

        match self {
            Self::Card => write_cards(bytes, changes),
            Self::Group => write_group(bytes, changes),
            Self::Chat { in_group } => write_chat(bytes, in_group, changes),
        }
    }
}

fn put(fields: &mut Fields, field: SceneField, text: &str) {
    let is_alternate_greeting = matches!(field, SceneField::Card(CardField::Greeting(1..)));
    if !text.is_empty() || is_alternate_greeting {
        fields.insert(field, text.replace("\r\n", "\n").into());
    }
}

fn read_cards(bytes: &[u8]) -> Result<Fields, Fault> {
    let mut fields = Fields::new();

    if let Some(pack) = tavernai::unwrap(bytes, false)? {
        for member in tavernai::read_scene(&pack.text)?.cards {
            // An empty description is kept, because it is what tells that the card is in a pack.
            let description = member
                .card
                .field(CardField::Description)
                .replace("\r\n", "\n");
            fields.insert(SceneField::PackCard(member.card.key), description.into());
        }
    } else {
        for (field, text) in &read_card(bytes, "")?.fields {
            put(&mut fields, SceneField::Card(*field), text);
        }
    }
    Ok(fields)
}

/// Which of a card file's `fields` holds this field of `card`.
pub fn field_of_card(fields: &Fields, card: &Card, field: CardField) -> SceneField {
    let in_pack = SceneField::PackCard(card.key.clone());
    if field == CardField::Description && fields.contains_key(&in_pack) {
        in_pack
    } else {
        SceneField::Card(field)
    }
}

fn write_cards(bytes: &[u8], changes: &FieldChanges) -> Result<Vec<u8>, Fault> {
    let mut bytes = bytes.to_vec();
    let mut removed_greetings = Vec::new();

    for (field, value) in changes {
        let text = value.as_deref().unwrap_or("");
        bytes = match (field, tavernai::unwrap(&bytes, false)?) {
            (SceneField::PackCard(key), Some(pack)) => {
                write_in_pack(&bytes, &pack, key, CardField::Description, text)?
            }
            (SceneField::Card(field), Some(pack)) => {
                write_in_pack(&bytes, &pack, "", *field, text)?
            }
            (SceneField::Card(CardField::Greeting(number @ 1..)), None) if value.is_none() => {
                removed_greetings.push(*number);
                continue;
            }
            (SceneField::Card(CardField::Greeting(number @ 1..)), None) => {
                write_greeting(&bytes, *number, text)?
            }
            (SceneField::Card(field), None) => write_card_field(&bytes, *field, text)?,
            _ => return Err(Fault::new(format!("this card has no {}", field.label()))),
        };
    }

    // Removing a greeting changes the numbers of those after it.
    for number in removed_greetings.into_iter().rev() {
        bytes = remove_greeting(&bytes, number)?;
    }
    Ok(bytes)
}

/// A new greeting goes last, even if another program has removed some since it was given its number.
fn write_greeting(bytes: &[u8], number: usize, text: &str) -> Result<Vec<u8>, Fault> {
    let card = read_card(bytes, "")?;
    let alternates = card
        .greetings()
        .filter(|field| *field != CardField::Greeting(0))
        .count();
    write_card_field(bytes, CardField::Greeting(number.min(alternates + 1)), text)
}

fn write_in_pack(
    bytes: &[u8],
    pack: &Decoded,
    key: &str,
    field: CardField,
    text: &str,
) -> Result<Vec<u8>, Fault> {
    let changed = tavernai::with_card_field(&pack.text, key, field, text)?;
    tavernai::wrap(bytes, pack.encode(&changed))
}

/// The group's id and its chats are left out, because no edit of the group changes them.
pub fn group_fields(file: &GroupFile) -> Fields {
    let Group {
        name,
        muted,
        mode,
        prefix,
        suffix,
        strategy,
        allows_self_responses,
    } = &file.group;

    let mut fields = Fields::new();
    put(&mut fields, SceneField::GroupName, name);
    put(&mut fields, SceneField::Members, &file.members.join("\n"));
    put(&mut fields, SceneField::Muted, &muted.join("\n"));
    put(&mut fields, SceneField::Strategy, &strategy.to_string());
    put(&mut fields, SceneField::CardMode, &mode.to_string());
    put(&mut fields, SceneField::JoinPrefix, prefix);
    put(&mut fields, SceneField::JoinSuffix, suffix);
    put(
        &mut fields,
        SceneField::SelfResponses,
        &allows_self_responses.to_string(),
    );
    fields
}

/// The group that a group file's fields describe.
pub fn group_from(fields: &Fields) -> GroupFile {
    let mut file = GroupFile::default();
    for (field, text) in fields {
        set_in_group(&mut file, field, text);
    }
    file
}

fn set_in_group(file: &mut GroupFile, field: &SceneField, text: &str) {
    let lines = || text.lines().map(str::to_owned).collect();
    let group = &mut file.group;

    match field {
        SceneField::GroupName => group.name = text.to_owned(),
        SceneField::Members => file.members = lines(),
        SceneField::Muted => group.muted = lines(),
        SceneField::Strategy => group.strategy = text.parse().unwrap_or_default(),
        SceneField::CardMode => group.mode = text.parse().unwrap_or_default(),
        SceneField::JoinPrefix => group.prefix = text.to_owned(),
        SceneField::JoinSuffix => group.suffix = text.to_owned(),
        SceneField::SelfResponses => group.allows_self_responses = text == "true",
        SceneField::Card(_) | SceneField::PackCard(_) | SceneField::Scenario => {}
    }
}

fn write_group(bytes: &[u8], changes: &FieldChanges) -> Result<Vec<u8>, Fault> {
    let file = Decoded::new(bytes)?;
    let mut group = read_group(&file.text)?;

    for (field, value) in changes {
        set_in_group(&mut group, field, value.as_deref().unwrap_or(""));
    }
    Ok(file.encode(&change_group(&file.text, &group)?))
}

fn read_chat(bytes: &[u8]) -> Result<Fields, Fault> {
    let (file, _) = chats::decode(bytes)?;
    let mut fields = Fields::new();

    if let Some(header) = Transcript::read(&file.text)?.header
        && let Some(scenario) = header.value["chat_metadata"]["scenario"].as_str()
    {
        put(&mut fields, SceneField::Scenario, scenario);
    }
    Ok(fields)
}

fn write_chat(bytes: &[u8], in_group: bool, changes: &FieldChanges) -> Result<Vec<u8>, Fault> {
    let (file, cut_off) = chats::decode(bytes)?;
    let scenario = changes
        .get(&SceneField::Scenario)
        .and_then(Option::as_deref);
    let scenario = scenario.filter(|text| !text.is_empty());

    let text = EditableChat::read(&file.text, in_group)?.with_metadata("scenario", scenario);
    Ok([&file.encode(&text), cut_off].concat())
}
