//! Lists the scene's texts as the items of a stand-in preset.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{BookKey, ID_PREFIX, SceneFolder, SceneText};
use crate::formats::sillytavern::lorebook::LoreField;
use crate::formats::sillytavern::{NoteOwner, NotePart};
use crate::model::{CardField, Item, ItemId, Kind, LoreEntry, Lorebook, Preset, Syntax};
use crate::store::entries::BookPlace;
use crate::store::fields::{SceneField, SceneFileKind, field_of_card};
use crate::tui::app::App;
use crate::tui::saving::scene_files::fields_of;
use crate::tui::scene::cards;
use crate::tui::text::clipped;

pub struct SceneOutline {
    pub preset: Preset,
    pub texts: FxHashMap<ItemId, SceneText>,
    pub folders: FxHashMap<ItemId, SceneFolder>,
    pub contents: FxHashMap<ItemId, [Arc<str>; 2]>,
}

pub fn id_of(path: &Path, label: &str) -> ItemId {
    format!("{ID_PREFIX}{}:{label}", path.display()).into()
}

pub fn of(app: &App) -> SceneOutline {
    let mut outline = SceneOutline {
        preset: Preset {
            syntax: Syntax::SillyTavern,
            ..Preset::default()
        },
        texts: FxHashMap::default(),
        folders: FxHashMap::default(),
        contents: FxHashMap::default(),
    };

    let loaded = &app.sources.scene;
    outline.add_chat_notes(app);
    outline.add_settings(app);
    for member in 0..loaded.places.cards.len() {
        outline.add_card(app, member);
    }
    for (place, (_, book)) in loaded.places.books.iter().zip(&loaded.scene.books) {
        outline.add_book(app, place, book);
    }
    outline
}

impl SceneOutline {
    fn add_chat_notes(&mut self, app: &App) {
        let places = &app.sources.scene.places;
        let Some(path) = &places.chat else {
            return;
        };
        let Some(fields) = fields_of(app, path) else {
            return;
        };

        let note = SceneField::Note(NoteOwner::ChatNote, NotePart::Text);
        let is_other_text = |field: &&SceneField| match field {
            SceneField::Note(_, part) => *part == NotePart::Text && **field != note,
            _ => **field == SceneField::Scenario,
        };
        let kind = SceneFileKind::Chat {
            in_group: places.group.is_some(),
        };
        for field in [&note]
            .into_iter()
            .chain(fields.keys().filter(is_other_text))
        {
            let text = SceneText::new(path, kind, field.clone());
            self.add_text(app, text, field.label(), None, "");
        }
    }

    fn add_settings(&mut self, app: &App) {
        let scene = &app.sources.scene.scene;
        let Some(path) = &app.sources.scene.places.settings else {
            return;
        };
        let Some(fields) = fields_of(app, path) else {
            return;
        };
        let field_of = |owner| SceneField::Note(owner, NotePart::Text);

        let persona = field_of(NoteOwner::Persona(scene.profile.persona.avatar.clone()));
        let default_note = field_of(NoteOwner::DefaultNote);
        let mut listed = vec![
            (format!("Persona: {}", scene.user()), persona),
            (default_note.label(), default_note),
        ];

        // These two are rarely used, so they are listed only if the file has them.
        let saved = app.session.find_scene_file(path);
        let saved = saved.map(|index| &app.session.scene_files()[index].file.saved);
        let mut rare = vec![field_of(NoteOwner::ReplyPrefix)];
        if let Some(card) = scene.card() {
            rare.push(field_of(NoteOwner::CharacterNote(card.key.clone())));
        }
        for field in rare {
            if fields.contains_key(&field) || saved.is_some_and(|saved| saved.contains_key(&field))
            {
                listed.push((field.label(), field));
            }
        }

        for (name, field) in listed {
            let text = SceneText::new(path, SceneFileKind::Settings, field);
            self.add_text(app, text, name, None, "");
        }
    }

    fn add_card(&mut self, app: &App, member: usize) {
        let loaded = &app.sources.scene;
        let (card, path) = (
            &loaded.scene.characters.cards[member],
            &loaded.places.cards[member],
        );
        let id = id_of(path, &format!("card {}", card.key));
        if !self.add_folder(
            &id,
            format!("Card: {}", card.name),
            SceneFolder::Card(member),
        ) {
            return;
        }

        let mut listed = vec![CardField::Description];
        if !cards::is_in_pack(app, member) {
            listed = cards::FIELDS.to_vec();
            listed.extend((0..card.greetings().count().max(1)).map(CardField::Greeting));
        }
        for field in listed {
            let stored = match fields_of(app, path) {
                Some(fields) => field_of_card(fields, card, field),
                None => SceneField::Card(field),
            };
            let text = SceneText::new(path, SceneFileKind::Card, stored);
            let name = SceneField::Card(field).label();
            self.add_text(app, text, name, Some(&id), card.field(field));
        }
    }

    fn add_book(&mut self, app: &App, place: &BookPlace, book: &Lorebook) {
        let folder = id_of(&place.path, "book");
        if !self.add_folder(&folder, book.name.clone(), SceneFolder::Book(place.clone())) {
            return;
        }

        let fields = fields_of(app, &place.path);
        for entry in &book.entries {
            let field = place.field_of(entry);
            let id = id_of(&place.path, &field.label());
            let content = match fields.and_then(|fields| fields.get(&field)) {
                Some(json) => self.content_of(app, &id, &field, json),
                None => entry.content.as_str().into(),
            };

            self.preset.items.push(Arc::new(Item {
                name: entry_name(entry),
                parent: Some(folder.clone()),
                enabled: !entry.disabled,
                text: content,
                ..Item::new(&id, Kind::Prompt)
            }));
            let text = SceneText {
                entry: Some((
                    BookKey::of(book, &app.sources.scene.scene),
                    entry.keys.clone(),
                )),
                ..SceneText::new(&place.path, place.kind, field)
            };
            self.texts.insert(id, text);
        }
    }

    /// An entry's text as its file has it, with the lines of its decorators.
    fn content_of(
        &mut self,
        app: &App,
        id: &ItemId,
        field: &SceneField,
        json: &Arc<str>,
    ) -> Arc<str> {
        let content = match app.lore.contents.get(id) {
            Some([known, content]) if known == json => content.clone(),
            _ => {
                let content = field.entry(json).map(|entry| entry.get(LoreField::CONTENT));
                content.unwrap_or_default().into()
            }
        };
        self.contents
            .insert(id.clone(), [json.clone(), content.clone()]);
        content
    }

    /// Returns false if it is listed already.
    fn add_folder(&mut self, id: &ItemId, name: String, folder: SceneFolder) -> bool {
        if self.folders.contains_key(id) {
            return false;
        }
        self.folders.insert(id.clone(), folder);
        self.preset.items.push(Arc::new(Item {
            name,
            ..Item::new(id, Kind::Folder)
        }));
        true
    }

    /// `as_loaded` is shown if the file has no buffer.
    fn add_text(
        &mut self,
        app: &App,
        text: SceneText,
        name: String,
        parent: Option<&ItemId>,
        as_loaded: &str,
    ) {
        let id = id_of(&text.path, &text.field.label());
        let content = match fields_of(app, &text.path) {
            Some(fields) => fields.get(&text.field).cloned().unwrap_or_default(),
            None => as_loaded.into(),
        };

        self.preset.items.push(Arc::new(Item {
            name: capitalised(&name),
            parent: parent.cloned(),
            text: content,
            ..Item::new(&id, Kind::Prompt)
        }));
        self.texts.insert(id, text);
    }
}

impl SceneText {
    fn new(path: &Path, kind: SceneFileKind, field: SceneField) -> Self {
        Self {
            path: path.to_owned(),
            kind,
            field,
            entry: None,
        }
    }
}

/// An entry with no title and no key goes by its first words.
fn entry_name(entry: &LoreEntry) -> String {
    if entry.label() != entry.uid {
        return entry.label().to_owned();
    }
    let words: Vec<&str> = entry.content.split_whitespace().take(8).collect();
    format!("{}: {}", entry.uid, clipped(&words.join(" "), 60))
}

fn capitalised(name: &str) -> String {
    let mut letters = name.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}
