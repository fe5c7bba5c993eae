//! Writing the preset as another kind of file, and the offer to do so when its own kind cannot hold an edit.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::opening::{adopt, open_preset, read_preset};
use crate::convert::to_tree;
use crate::formats::secrets;
use crate::model::{Edit, Preset, PresetFormat, Refusal};
use crate::store::{ConvertOptions, SaveError, preset_name};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::ask_path;
use crate::tui::dialog::{Menu, MenuEntry, Page};
use crate::tui::theme::Tone;

/// The kinds of file to convert to: a label, the ending, and whether each prompt gets a file.
const KINDS: [(&str, &str, bool); 6] = [
    ("TOML, which holds everything", ".toml", false),
    ("TOML with a markdown file for each prompt", ".toml", true),
    ("A folder of markdown files", "/", false),
    ("A SillyTavern preset", ".json", false),
    ("A TavernAI pack", ".tai.json", false),
    ("A TavernAI pack in a picture", ".png", false),
];

/// What follows a conversion, given its path and its notes.
type AfterConversion = Rc<dyn Fn(&mut App, &Path, Vec<String>) -> Outcome>;

/// A change that only the kind of file stands in the way of.
pub struct ConversionOffer {
    reason: String,
    retry: Box<dyn Fn(&mut App) -> Outcome>,
}

impl ConversionOffer {
    pub fn new(Refusal(reason): &Refusal, retry: impl Fn(&mut App) -> Outcome + 'static) -> Self {
        Self {
            reason: reason.clone(),
            retry: Box::new(retry),
        }
    }

    /// Returns `None` unless a TOML preset would take these edits.
    pub fn of(preset: &Preset, label: &str, edits: Vec<Edit>, refusal: &Refusal) -> Option<Self> {
        // A row that cannot move or go is no feature that another kind of file has.
        let only_rearranges = edits
            .iter()
            .all(|edit| matches!(edit, Edit::Remove(_) | Edit::Move(..) | Edit::Shift(..)));
        if only_rearranges || preset.capabilities().program.is_none() {
            return None;
        }
        let as_toml = to_tree(preset.clone(), PresetFormat::Toml);
        if as_toml.edited(edits.clone()).is_err() {
            return None;
        }

        let label = label.to_owned();
        Some(Self::new(refusal, move |app| {
            app.edit(&label, edits.clone())
        }))
    }
}

/// A path beside the preset, unless that is built in.
fn suggested_path(app: &App, ending: &str) -> String {
    let file = app.session.file();
    let copy = if file.ending() == ending { " copy" } else { "" };
    let name = format!("{}{copy}{ending}", preset_name(&file.path));
    if file.is_built_in {
        return name;
    }
    file.path.with_file_name(name).display().to_string()
}

fn notes_page(notes: Vec<String>) -> Page {
    let mut page = Page::new();
    for note in notes {
        let tone = if note.starts_with("lost") {
            Tone::Warning
        } else {
            Tone::Text
        };
        page.push((note, tone));
    }
    page
}

/// Writes the new file, and asks first if that would replace one.
fn write(app: &mut App, path: &Path, options: ConvertOptions, then: AfterConversion) -> Outcome {
    let taken = match app.session.file().write_as(app.preset(), path, options) {
        Ok(notes) => return then(app, path, notes),
        Err(SaveError::InTheWay(taken)) => taken,
        Err(error) => return Err(Refusal(error.to_string())),
    };

    let path = path.to_owned();
    let forced = ConvertOptions {
        force: true,
        ..options
    };
    let replace = move |app: &mut App| write(app, &path, forced, then.clone());
    let answers = vec![
        MenuEntry::new("Leave it, and write nothing", |_| Ok(())).keys("n"),
        MenuEntry::new("Replace it", replace).keys("r"),
    ];
    let body = vec![(format!("{} already exists.", taken.display()), Tone::Text)];
    app.open(Menu::question("Replace what is there?", body, answers))
}

pub fn open(app: &mut App) -> Outcome {
    let mut entries = Vec::new();
    for (label, ending, split) in KINDS {
        let entry = MenuEntry::new(label, move |app| ask_destination(app, ending, split))
            .detail(ending)
            .help("Unsaved changes and overrides go into it. This preset stays as it is.");
        entries.push(entry);
    }
    app.open(Menu::list("Convert to which kind of preset?", entries))
}

fn ask_destination(app: &mut App, ending: &'static str, split: bool) -> Outcome {
    let options = ConvertOptions {
        split,
        ..ConvertOptions::default()
    };
    let suggested = suggested_path(app, ending);
    ask_path(app, "Convert to", &suggested, move |app, path| {
        // A slash at the end is what asks for a folder.
        let path = if ending == "/" {
            path.join("")
        } else {
            path.to_owned()
        };
        ask_about_secrets(app, path, options)
    })
}

fn ask_about_secrets(app: &mut App, path: PathBuf, options: ConvertOptions) -> Outcome {
    let text = app.session.file().written(app.preset())?;
    let mut keys: Vec<&str> = secrets::list(&text)
        .iter()
        .map(|secret| secret.key)
        .collect();
    keys.dedup();
    if keys.is_empty() {
        return write(app, &path, options, Rc::new(offer_to_open));
    }

    let answer = |label: &str, strip_secrets: bool| {
        let path = path.clone();
        let options = ConvertOptions {
            strip_secrets,
            ..options
        };
        MenuEntry::new(label, move |app| {
            write(app, &path, options, Rc::new(offer_to_open))
        })
    };
    let answers = vec![
        answer("Leave them out", true).keys("y"),
        answer("Keep them", false).keys("nk"),
    ];
    let warning = format!("This preset holds secrets in {}.", keys.join(", "));
    let body = vec![(warning, Tone::Text)];
    app.open(Menu::question("Leave out the secrets?", body, answers))
}

fn offer_to_open(app: &mut App, path: &Path, notes: Vec<String>) -> Outcome {
    let title = format!("Wrote {}", path.display());
    let body = if notes.is_empty() {
        vec![("It holds all of this preset.".to_owned(), Tone::Text)]
    } else {
        notes_page(notes)
    };

    let wanted = path.to_string_lossy().into_owned();
    let answers = vec![
        MenuEntry::new("Stay here", |_| Ok(())).keys("n"),
        MenuEntry::new("Open it", move |app| open_preset(app, &wanted)).keys("oy"),
    ];
    app.open(Menu::question(title, body, answers))
}

/// Asks about the edit that was just refused, above any dialog that it came from.
pub fn make_offer(app: &mut App) {
    let Some(offer) = app.offer.take() else {
        return;
    };

    let program = app.preset().capabilities().program.unwrap_or("its program");
    let reason = &offer.reason;
    let problem = format!("The preview must stay what {program} would send, and {reason}.");
    let remedy = format!(
        "A TOML preset can have it, but {program} does not read one. This file stays as it was last saved."
    );
    let body = vec![(problem, Tone::Text), (remedy, Tone::Text)];

    let then: AfterConversion = Rc::new(move |app, path, notes| retry_in(app, path, notes, &offer));
    let convert = move |app: &mut App| ask_toml_path(app, then.clone());
    let answers = vec![
        MenuEntry::new("Leave it", |_| Ok(())).keys("n"),
        MenuEntry::new("Convert to TOML, and make the change there", convert).keys("cy"),
    ];
    let question = Menu::question("Convert to TOML?", body, answers);
    app.dialogs.push(question.into());
}

fn ask_toml_path(app: &mut App, then: AfterConversion) -> Outcome {
    let suggested = suggested_path(app, ".toml");
    ask_path(app, "Convert to", &suggested, move |app, path| {
        let ending = path.extension().unwrap_or_default();
        if !ending.eq_ignore_ascii_case("toml") {
            return Err(Refusal::new("end the name in .toml"));
        }
        write(app, path, ConvertOptions::default(), then.clone())
    })
}

/// Opens the converted preset, and makes the refused edit there. The unsaved work is in it, so nothing is left behind.
fn retry_in(app: &mut App, path: &Path, notes: Vec<String>, offer: &ConversionOffer) -> Outcome {
    let file = read_preset(app, &path.to_string_lossy())?;
    let row = app.tree.cursor.clone();
    app.sources.selection.pin_scene()?;
    adopt(app, file);
    app.reveal(&row);

    let retried = (offer.retry)(app);
    if !notes.is_empty() {
        let answers = vec![MenuEntry::new("Go on", |_| Ok(()))];
        app.open(Menu::question(
            "About the new file",
            notes_page(notes),
            answers,
        ))?;
    }
    retried?;

    let key = app.key_for("save");
    app.say(format!(
        "This is now {}. {key} saves the change.",
        path.display()
    ))
}
