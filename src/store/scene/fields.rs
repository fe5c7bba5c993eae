//! The fields of a scene's files that can be edited, and how they are read from and written to each kind of file.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::chats;
use crate::formats::chats::Transcript;
use crate::formats::chats::links::EditableChat;
use crate::formats::sillytavern::lorebook::{
    EntryChanges, EntrySlot, StoredEntry, change_lorebook, stored_entries,
};
use crate::formats::sillytavern::{
    GroupFile, NoteOwner, NotePart, NoteValues, change_embedded_book, change_group, change_notes,
    change_settings, embedded_entries, notes_in_chat, notes_in_settings, read_card, read_group,
    remove_greeting, write_card_field, write_talkativeness,
};
use crate::formats::{Decoded, Fault, tavernai};
use crate::javascript;
use crate::model::{Card, CardField, Group, Refusal};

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
    Talkativeness,
    /// A lorebook's entry, as its JSON.
    Entry(EntrySlot),
    /// A text in the settings or in a chat's header, or a number that places it.
    Note(NoteOwner, NotePart),
}

impl From<EntrySlot> for SceneField {
    fn from(slot: EntrySlot) -> Self {
        Self::Entry(slot)
    }
}

impl SceneField {
    pub fn note(owner: NoteOwner, part: NotePart) -> Self {
        match owner {
            NoteOwner::CardOverride(CardField::Scenario) => Self::Scenario,
            _ => Self::Note(owner, part),
        }
    }

    pub fn slot(&self) -> Option<&EntrySlot> {
        match self {
            Self::Entry(slot) => Some(slot),
            _ => None,
        }
    }

    /// The entry that `json` is, if this field holds one.
    pub fn entry(&self, json: &str) -> Option<StoredEntry> {
        StoredEntry::parse(self.slot()?.layout, json).ok()
    }

    /// The field's value as a person would want to read it.
    pub fn readable(&self, text: &str) -> String {
        match self.entry(text) {
            Some(entry) => entry.description(),
            None => text.to_owned(),
        }
    }

    /// As `label`, but an entry goes by the title that it has in the first of `states` that holds it.
    pub fn label_in(&self, states: [&Fields; 2]) -> String {
        let entry = states
            .iter()
            .find_map(|fields| self.entry(fields.get(self)?));
        match entry.map(|entry| entry.title()) {
            Some(title) if !title.is_empty() => format!("entry \"{title}\""),
            _ => self.label(),
        }
    }

    /// No two fields of one file have the same.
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
            Self::Talkativeness => "talkativeness",
            Self::Entry(entry) => return format!("entry {}", entry.slot),
            Self::Note(owner, NotePart::Text) => return owner.label(),
            Self::Note(owner, part) => return format!("{part} of the {}", owner.label()),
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
    Lorebook,
    /// A SillyTavern user's `settings.json`.
    Settings,
}

impl SceneFileKind {
    pub fn read(self, bytes: &[u8]) -> Result<Fields, Fault> {
        match self {
            Self::Card => read_cards(bytes),
            Self::Group => Ok(group_fields(&read_group(&Decoded::new(bytes)?.text)?)),
            Self::Chat { .. } => read_chat(bytes),
            Self::Lorebook => Ok(entry_fields(stored_entries(bytes)?)),
            Self::Settings => Ok(note_fields(notes_in_settings(bytes)?)),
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
            Self::Lorebook => change_lorebook(bytes, &entry_changes(changes)?),
            Self::Settings => change_settings(bytes, &note_changes(changes)),
        }
    }

    /// When an open SillyTavern page writes its own copy of such a file over ours. It never looks for changes.
    pub fn overwritten_when(self) -> &'static str {
        match self {
            Self::Settings => "as soon as any setting changes",
            Self::Chat { .. } => "with the chat's next message",
            Self::Card | Self::Group | Self::Lorebook => "when it is next changed there",
        }
    }
}

/// Sets a field, or takes it away where an empty text stands for that.
pub fn put(fields: &mut Fields, field: SceneField, text: &str) {
    let is_alternate_greeting = matches!(field, SceneField::Card(CardField::Greeting(1..)));
    if !text.is_empty() || is_alternate_greeting {
        fields.insert(field, text.replace("\r\n", "\n").into());
    } else {
        fields.remove(&field);
    }
}

/// Sets a card's talkativeness to a number from 0 to 1, or to a percentage with its sign.
pub fn put_talkativeness(fields: &mut Fields, typed: &str) -> Result<(), Refusal> {
    let typed = typed.trim();
    let chance = match typed.strip_suffix('%') {
        Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
        None => typed.parse(),
    };

    match chance {
        Ok(chance) if (0.0..=1.0).contains(&chance) => {
            put(
                fields,
                SceneField::Talkativeness,
                &javascript::print(chance),
            );
            Ok(())
        }
        _ => Err(Refusal(format!(
            "talkativeness is a number from 0 to 1, or a percentage such as 50%, and not \"{typed}\""
        ))),
    }
}

fn entry_fields(entries: Vec<(EntrySlot, String)>) -> Fields {
    let entries = entries.into_iter();
    entries
        .map(|(slot, json)| (slot.into(), json.into()))
        .collect()
}

fn entry_changes(changes: &FieldChanges) -> Result<EntryChanges, Fault> {
    let mut entries = EntryChanges::new();
    for (field, json) in changes {
        let Some(slot) = field.slot() else { continue };
        let value = match json {
            Some(json) => Some(StoredEntry::parse(slot.layout, json)?.into_value()),
            None => None,
        };
        entries.insert(slot.clone(), value);
    }
    Ok(entries)
}

fn note_fields(values: NoteValues) -> Fields {
    let mut fields = Fields::new();
    for ((owner, part), text) in values {
        put(&mut fields, SceneField::note(owner, part), &text);
    }
    fields
}

fn note_changes(changes: &FieldChanges) -> NoteValues {
    let mut values = NoteValues::new();
    for (field, text) in changes {
        let key = match field {
            SceneField::Note(owner, part) => (owner.clone(), *part),
            SceneField::Scenario => (NoteOwner::CardOverride(CardField::Scenario), NotePart::Text),
            _ => continue,
        };
        values.insert(key, text.as_deref().unwrap_or("").to_owned());
    }
    values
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
        let card = read_card(bytes, "")?;
        for (field, text) in &card.fields {
            put(&mut fields, SceneField::Card(*field), text);
        }
        put(
            &mut fields,
            SceneField::Talkativeness,
            &javascript::print(card.talkativeness),
        );
        if card.embedded_book.is_some() {
            fields.extend(entry_fields(embedded_entries(bytes)?));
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

    let entries = entry_changes(changes)?;
    if !entries.is_empty() {
        bytes = change_embedded_book(&bytes, &entries)?;
    }

    for (field, value) in changes.iter().filter(|(field, _)| field.slot().is_none()) {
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
            (SceneField::Talkativeness, None) => {
                write_talkativeness(&bytes, text.parse().unwrap_or_default())?
            }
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
        _ => {}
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
    match Transcript::read(&file.text)?.header {
        Some(header) => Ok(note_fields(notes_in_chat(&header.value["chat_metadata"]))),
        None => Ok(Fields::new()),
    }
}

fn write_chat(bytes: &[u8], in_group: bool, changes: &FieldChanges) -> Result<Vec<u8>, Fault> {
    let (file, cut_off) = chats::decode(bytes)?;
    let chat = EditableChat::read(&file.text, in_group)?;
    let text = chat.with_metadata(|metadata| change_notes(metadata, &note_changes(changes)));
    Ok([&file.encode(&text), cut_off].concat())
}
