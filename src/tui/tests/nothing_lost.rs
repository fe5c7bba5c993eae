//! A model-based test of the first promise: whatever happens to the app and its files, no text is lost.
//!
//! The user and another program each write words that are unique. After every event, each word that was not taken back
//! on purpose must be in a file, a draft or an earlier save, and nothing outside the preset's folder may have changed.
#![cfg(unix)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crossterm::event::{Event as TerminalEvent, KeyCode};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::launch_on;
use crate::model::{CardField, ItemId};
use crate::store::fields::{SceneField, SceneFileKind};
use crate::store::mishaps::{self, Mishap};
use crate::store::testing::TestHome;
use crate::store::{OwnDrafts, Selection, finish_interrupted_saves};
use crate::tui::app::{App, Effect, Event, Outcome, Pane};
use crate::tui::dialog::{self, Dialog};
use crate::tui::editor::typing;
use crate::tui::reload;
use crate::tui::saving::{conflicts, files, scene_files, undo};

/// A kind of preset: what is opened, and its files. Each text holds a word like `<a>`, where the other program writes.
#[derive(Clone, Copy, Debug)]
struct PresetKind {
    preset: &'static str,
    manager: Option<&'static str>,
    files: &'static [(&'static str, &'static str)],
}

const SILLYTAVERN: &str = r#"{"prompts": [
    {"identifier": "main", "name": "Main", "system_prompt": true, "role": "system", "content": "<a>"},
    {"identifier": "style", "name": "Style", "system_prompt": false, "role": "system", "content": "<b>"}],
  "prompt_order": [{"character_id": 100001, "order": [
    {"identifier": "main", "enabled": true}, {"identifier": "style", "enabled": true}]}]}"#;
const PACK: &str = r#"{"format": "tavernai", "version": "1.0", "promptManagers": [{"assetId": "m", "items": [
    {"assetId": "m:a", "name": "A", "content": "<a>"}, {"assetId": "m:b", "name": "B", "content": "<b>"}]}]}"#;
const CARD: &str = r#"{"spec": "chara_card_v2", "data": {"name": "Ann", "description": "<card>",
    "extensions": {"promptree": {"format": 1, "item": [{"id": "who", "text": "<tree>"}]}}}}"#;
const BUILT_IN: &str = "starter";
const LEADS_OUTSIDE: &str = "format = 1\n[[item]]\nid = 'f'\nkind = 'folder'\nfile = 'x/../../../outside'\n\
    [[item]]\nid = 'a'\nfile = 'a.md'\nparent = 'f'\n";

const fn kind(preset: &'static str, files: &'static [(&'static str, &'static str)]) -> PresetKind {
    PresetKind {
        preset,
        manager: None,
        files,
    }
}

const KINDS: [PresetKind; 9] = [
    kind(BUILT_IN, &[]),
    kind(
        "p.toml",
        &[(
            "p.toml",
            "format = 1\n[[item]]\nid = 'a'\ntext = '<a>'\n[[item]]\nid = 'b'\ntext = '<b>'\n",
        )],
    ),
    kind(
        "p.toml",
        &[
            (
                "p.toml",
                "format = 1\n[[item]]\nid = 'a'\nfile = 'a.md'\n[[item]]\nid = 'b'\ntext = '<b>'\n",
            ),
            ("a.md", "\u{feff}<a>\r\n"),
        ],
    ),
    kind("p.json", &[("p.json", SILLYTAVERN)]),
    kind(
        "p.json",
        &[
            ("p.json", SILLYTAVERN),
            ("../config/prompts/p/main.md", "<override>\n"),
        ],
    ),
    kind("p.tai.json", &[("p.tai.json", PACK)]),
    kind(
        "p",
        &[
            ("p/a.md", "<a>\n"),
            ("p/sub/b.md", "<b>\r\n"),
            ("p/sub/c.md", "<c> ![[sub/map.txt]]"),
            ("p/sub/map.txt", "A map."),
        ],
    ),
    kind(
        "p",
        &[
            ("p/a.md", "<a>\n"),
            ("p/b.md", "<b>\n"),
            ("p/.promptree.toml", LEADS_OUTSIDE),
        ],
    ),
    PresetKind {
        preset: "Ann.json",
        manager: Some("card"),
        files: &[],
    },
];

/// Every preset is opened with this scene.
const SCENE: [(&str, &str); 3] = [
    ("Ann.json", CARD),
    (
        "group.json",
        r#"{"id": "7", "members": ["Ann.json"], "generation_mode_join_prefix": "<group>"}"#,
    ),
    (
        "chat.jsonl",
        "{\"chat_metadata\":{\"scenario\":\"<chat>\"}}\n{\"name\":\"Ann\",\"mes\":\"Hi.\"}\n",
    ),
];
const SCENE_FIELDS: [(&str, SceneFileKind, SceneField); 3] = [
    (
        "Ann.json",
        SceneFileKind::Card,
        SceneField::Card(CardField::Description),
    ),
    ("group.json", SceneFileKind::Group, SceneField::JoinPrefix),
    (
        "chat.jsonl",
        SceneFileKind::Chat { in_group: true },
        SceneField::Scenario,
    ),
];
const OUTSIDE: [&str; 3] = ["outside/a.md", "outside/b.md", "outside/x.md"];

#[derive(Clone, Debug)]
enum Happening {
    TypeInPrompt(Index),
    TypeInSceneFile(Index),
    /// The dialog is left open, and the app is killed.
    TypeInDialog(Index),
    Reshape(Index, &'static str),
    Delete(Index),
    Undo,
    Redo,
    Answer(Index),
    Save(Option<(Mishap, usize)>),
    Kill,
    OutsideEdit {
        text: Index,
        is_noticed: bool,
    },
    /// In a folder, a markdown file is renamed and another is added.
    OutsideRename(Index),
    BreakFile(Index),
    /// A file is away until the files are mended, as on another branch.
    HideFile(Index),
    MendFiles,
}

fn happening() -> impl Strategy<Value = Happening> {
    let index = any::<Index>;
    let reshaping = select(&["J", "K", ">", "<", "rx⏎", "ra⏎", "aNew⏎⎋", "ABox⏎", " "][..]);
    let mishap = (select(&[Mishap::Failure, Mishap::Kill][..]), 0..4_usize);

    prop_oneof![
        5 => index().prop_map(Happening::TypeInPrompt),
        2 => index().prop_map(Happening::TypeInSceneFile),
        1 => index().prop_map(Happening::TypeInDialog),
        4 => (index(), reshaping).prop_map(|(row, keys)| Happening::Reshape(row, keys)),
        1 => index().prop_map(Happening::Delete),
        3 => Just(Happening::Undo),
        1 => Just(Happening::Redo),
        3 => index().prop_map(Happening::Answer),
        4 => Just(Happening::Save(None)),
        2 => mishap.prop_map(|mishap| Happening::Save(Some(mishap))),
        1 => Just(Happening::Kill),
        5 => (index(), any::<bool>()).prop_map(|(text, is_noticed)| Happening::OutsideEdit { text, is_noticed }),
        1 => index().prop_map(Happening::BreakFile),
        1 => index().prop_map(Happening::OutsideRename),
        1 => index().prop_map(Happening::HideFile),
        2 => Just(Happening::MendFiles),
    ]
}

/// The words like `<a>` in a text.
fn words_in(text: &str) -> BTreeSet<String> {
    let rests = text.split('<').skip(1);
    let words = rests.filter_map(|rest| Some(rest.split_once('>')?.0));
    words
        .filter(|word| word.chars().all(char::is_alphanumeric))
        .map(|word| format!("<{word}>"))
        .collect()
}

/// The texts of the plain files below a folder.
fn texts_below(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut texts = BTreeMap::new();
    for entry in fs::read_dir(folder).into_iter().flatten() {
        let (kind, path) = entry
            .map(|entry| (entry.file_type().unwrap(), entry.path()))
            .unwrap();
        if kind.is_dir() {
            texts.extend(texts_below(&path));
        } else if kind.is_file() {
            texts.insert(path.clone(), fs::read_to_string(path).unwrap());
        }
    }
    texts
}

struct World {
    home: TestHome,
    selection: Selection,
    app: App,
    drafts: OwnDrafts,
    /// The user's words that are unsaved and have not been taken back.
    unsaved: BTreeSet<String>,
    /// The words that have been in one of the user's files.
    written: BTreeSet<String>,
    word_count: usize,
    /// Where each hidden file is, and where it belongs.
    hidden: Vec<(PathBuf, PathBuf)>,
}

impl World {
    fn new(kind: PresetKind) -> Self {
        let home = TestHome::new();
        for (name, text) in SCENE.iter().chain(kind.files) {
            home.write(&format!("files/{name}"), text);
        }
        for name in OUTSIDE {
            home.write(name, name);
        }
        if home.path("files/p/sub").exists() {
            symlink("../a.md", home.path("files/p/sub/twin.md")).unwrap();
            fs::hard_link(home.path("files/p/sub/b.md"), home.path("files/p/hard.md")).unwrap();
            symlink("../../outside/a.md", home.path("files/p/x.md")).unwrap();
        }

        let mut selection = home.selection(home.path("files").join(kind.preset).to_str().unwrap());
        if kind.preset == BUILT_IN {
            selection.preset = BUILT_IN.to_owned();
        }
        selection.manager = kind.manager.map(str::to_owned);
        selection.files.cards = vec![home.path("files/Ann.json")];
        selection.files.group = Some(home.path("files/group.json"));
        selection.files.chat = Some(home.path("files/chat.jsonl"));

        Self {
            app: launch_on(selection.clone()),
            home,
            selection,
            drafts: OwnDrafts::default(),
            unsaved: BTreeSet::new(),
            written: BTreeSet::new(),
            word_count: 0,
            hidden: Vec::new(),
        }
    }

    fn happen(&mut self, happening: Happening) {
        match happening {
            Happening::TypeInPrompt(row) => self.type_in_prompt(row),
            Happening::TypeInSceneFile(file) => self.type_in_scene_file(file),
            Happening::TypeInDialog(row) => self.type_in_dialog(row),
            Happening::Reshape(row, keys) => self.press_on(row, keys),
            Happening::Delete(row) => self.on_purpose(|world| world.press_on(row, "d")),
            Happening::Undo => self.on_purpose(|world| world.run(undo::undo)),
            Happening::Redo => self.on_purpose(|world| world.run(undo::redo)),
            Happening::Answer(answer) => self.on_purpose(|world| world.answer(answer)),
            Happening::Save(mishap) => self.save(mishap),
            Happening::Kill => self.restart(),
            Happening::OutsideEdit { text, is_noticed } => self.edit_outside(text, is_noticed),
            Happening::BreakFile(file) => self.break_file(file),
            Happening::OutsideRename(file) => self.rename_outside(file),
            Happening::HideFile(file) => self.hide_file(file),
            Happening::MendFiles => self.mend_files(),
        }

        self.app.dialogs.clear();
        self.app.focus = Pane::Tree;
        self.write_drafts();
    }

    fn assert_nothing_is_lost(&mut self) {
        for text in self.user_files().values() {
            self.written.extend(words_in(text));
        }

        let everything: String = texts_below(&self.home.path("")).into_values().collect();
        for word in self.written.iter().chain(&self.unsaved) {
            assert!(everything.contains(word), "{word} is lost");
        }

        let outside = OUTSIDE.map(|name| (self.home.path(name), name.to_owned()));
        assert_eq!(texts_below(&self.home.path("outside")), outside.into());
    }

    fn user_files(&self) -> BTreeMap<PathBuf, String> {
        let mut texts = texts_below(&self.home.path("files"));
        texts.extend(texts_below(&self.home.path("config")));
        // These only record what an override replaced.
        texts.retain(|path, _| !path.parent().unwrap().ends_with(".base"));
        texts
    }

    fn new_word(&mut self) -> String {
        self.word_count += 1;
        format!("<{}>", self.word_count)
    }

    fn words_in_app(&self) -> BTreeSet<String> {
        let mut text = format!("{:?}", self.app.preset());
        for buffer in self.app.session.scene_files() {
            text += &format!("{:?}", buffer.current());
        }
        words_in(&text)
    }

    fn write_drafts(&mut self) {
        let drafts = self.app.session.drafts(dialog::typed_text(&self.app));
        self.drafts.keep(drafts).unwrap();
    }
}

/// What the user does.
impl World {
    fn run(&mut self, command: impl FnOnce(&mut App) -> Outcome) {
        let outcome = command(&mut self.app);
        self.app.conclude(outcome);
    }

    fn send(&mut self, event: TerminalEvent) {
        for effect in self.app.update(Event::Terminal(event)) {
            if let Effect::RetireDraft(draft) = effect {
                self.write_drafts();
                draft.discard();
            }
        }
    }

    fn press(&mut self, keys: &str) {
        for key in keys.chars() {
            let code = match key {
                '⏎' => KeyCode::Enter,
                '⎋' => KeyCode::Esc,
                '↓' => KeyCode::Down,
                _ => KeyCode::Char(key),
            };
            self.send(TerminalEvent::Key(code.into()));
        }
    }

    fn go_to(&mut self, row: Index) -> Option<ItemId> {
        let items = &self.app.preset().items;
        if items.is_empty() {
            return None;
        }

        let id = row.get(items).id.clone();
        self.app.reveal(&id);
        Some(id)
    }

    fn press_on(&mut self, row: Index, keys: &str) {
        self.go_to(row);
        // A question would take the keys for its answer.
        if !self.app.session.has_conflicts() {
            self.press(keys);
        }
    }

    /// The user's words that this takes out of the app are no longer owed, and those that it brings back are.
    fn on_purpose(&mut self, action: impl FnOnce(&mut Self)) {
        let before = self.words_in_app();
        action(self);

        let after = self.words_in_app();
        self.unsaved
            .retain(|word| after.contains(word) || !before.contains(word));
        self.unsaved.extend(after.difference(&before).cloned());
    }

    fn type_in_prompt(&mut self, row: Index) {
        let Some(id) = self.go_to(row) else {
            return;
        };
        let item = self.app.item().unwrap();
        if !item.has_text() {
            return;
        }

        let word = self.new_word();
        let text = format!("{} {word}", item.editable_text());
        if typing::rewrite(&mut self.app, &id, text.into(), "typing").is_ok() {
            self.unsaved.insert(word);
        }
    }

    fn type_in_scene_file(&mut self, file: Index) {
        let (name, kind, field) = file.get(&SCENE_FIELDS).clone();
        let (path, word) = (self.home.path("files").join(name), self.new_word());

        let outcome = scene_files::edit(&mut self.app, &path, kind, |fields| {
            let text = format!("{} {word}", fields[&field]);
            fields.insert(field, text.into());
            Ok(())
        });
        if outcome.is_ok() {
            self.unsaved.insert(word);
        }
        self.app.conclude(outcome);
    }

    fn type_in_dialog(&mut self, row: Index) {
        self.press_on(row, "r");
        if !matches!(self.app.dialogs.last(), Some(Dialog::Input(_))) {
            return;
        }

        let word = self.new_word();
        self.send(TerminalEvent::Paste(word.clone()));
        self.write_drafts();
        self.restart();

        let typed = dialog::typed_text(&self.app);
        assert!(
            typed.iter().any(|typed| *typed.text == word),
            "{word} is not back in its dialog"
        );
    }

    fn answer(&mut self, answer: Index) {
        self.run(conflicts::ask);
        if let Some(Dialog::Menu(question)) = self.app.dialogs.last() {
            self.press(&("↓".repeat(answer.index(question.entries.len())) + "⏎"));
        }
    }

    fn save(&mut self, mishap: Option<(Mishap, usize)>) {
        let had_work = self.app.session.has_work();
        let (mishap, steps) = mishap.unwrap_or((Mishap::Failure, usize::MAX));

        match mishaps::with(mishap, steps, || files::write(&mut self.app)) {
            None => self.restart(),
            Some(Ok(true)) if had_work => self.assert_saved(),
            Some(outcome) => self.run(|_| outcome.map(drop)),
        }
    }

    /// After a save, the files say what the app shows.
    fn assert_saved(&mut self) {
        self.app.conclude(Ok(()));
        assert!(!self.app.session.is_dirty());

        let on_disk: String = self.user_files().into_values().collect();
        for word in self.words_in_app().intersection(&self.unsaved) {
            assert!(on_disk.contains(word), "{word} was not saved");
        }
        if let Ok(reopened) = self.selection.open_preset() {
            let texts = |preset: &crate::model::Preset| -> BTreeSet<String> {
                preset
                    .items
                    .iter()
                    .map(|item| format!("{}: {}", item.name, item.editable_text()))
                    .collect()
            };
            assert_eq!(texts(&reopened.saved), texts(self.app.preset()));
        }
    }

    /// The app dies, and a new one is started and restores its drafts.
    fn restart(&mut self) {
        self.drafts = OwnDrafts::default();
        finish_interrupted_saves(&self.selection.folders);
        self.strip_damage();

        self.app = launch_on(self.selection.clone());
        let is_offer = |dialog: &Dialog| matches!(dialog, Dialog::Menu(menu) if menu.title.starts_with("Restore"));
        while self.app.dialogs.last().is_some_and(is_offer) {
            self.press("r");
        }
    }
}

/// What other programs do.
impl World {
    fn tell_app(&mut self) {
        self.app
            .update(Event::FilesChanged(reload::watched_paths(&self.app)));
    }

    fn edit_outside(&mut self, text: Index, is_noticed: bool) {
        let mut places = Vec::new();
        for (path, content) in self.user_files() {
            let first_words = words_in(&content)
                .into_iter()
                .filter(|word| word.contains(char::is_alphabetic));
            places.extend(first_words.map(|word| (path.clone(), word)));
        }

        if places.is_empty() {
            return;
        }

        let (path, place) = text.get(&places);
        let edited = fs::read_to_string(path).unwrap().replacen(
            place,
            &format!("{place} {}", self.new_word()),
            1,
        );
        fs::write(path, edited).unwrap();
        if is_noticed {
            self.tell_app();
        }
    }

    fn rename_outside(&mut self, file: Index) {
        let mut paths: Vec<_> = texts_below(&self.home.path("files/p"))
            .into_keys()
            .collect();
        paths.retain(|path| path.extension().is_some_and(|ending| ending == "md"));
        if paths.is_empty() {
            return;
        }

        let (path, word) = (file.get(&paths), self.new_word());
        fs::rename(
            path,
            path.with_file_name(format!("renamed {}.md", self.word_count)),
        )
        .unwrap();
        self.home
            .write(&format!("files/p/added {}.md", self.word_count), &word);
        self.tell_app();
    }

    fn hide_file(&mut self, file: Index) {
        let paths: Vec<_> = self.user_files().into_keys().collect();
        // One stays, so that there is always a file to choose.
        if paths.len() < 2 {
            return;
        }

        let path = file.get(&paths).clone();
        let word = self.new_word();
        let place = self.home.path(&format!("hidden{word}"));

        fs::rename(&path, &place).unwrap();
        self.hidden.push((place, path));
        self.tell_app();
    }

    /// A zero byte makes any text file unreadable.
    fn break_file(&mut self, file: Index) {
        let files: Vec<_> = self.user_files().into_iter().collect();
        let (path, text) = file.get(&files);
        fs::write(path, format!("{text}\0")).unwrap();
        self.tell_app();
    }

    fn strip_damage(&mut self) {
        for (place, path) in self.hidden.drain(..) {
            if path.symlink_metadata().is_err() && path.parent().unwrap().exists() {
                fs::rename(place, path).unwrap();
            }
        }

        for (path, text) in self.user_files() {
            if text.contains('\0') {
                fs::write(path, text.replace('\0', "")).unwrap();
            }
        }
    }

    fn mend_files(&mut self) {
        self.strip_damage();
        self.tell_app();
    }
}

proptest! {
    #![proptest_config(crate::seeded(96))]

    // There are fewer saves in a run than earlier saves are kept.
    #[test]
    fn no_text_is_lost(kind in select(&KINDS[..]), happenings in prop::collection::vec(happening(), 1..30)) {
        let mut world = World::new(kind);
        world.assert_nothing_is_lost();

        for happening in happenings {
            world.happen(happening);
            world.assert_nothing_is_lost();
        }
    }
}
