//! Writing the preset as another kind of file, and the offer to do so when its own kind cannot hold an edit.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::import_export::ask_path;
use super::opening::{adopt, open_preset};
use crate::convert::to_tree;
use crate::formats::secrets;
use crate::model::{Edit, Preset, PresetFormat, Refusal};
use crate::store::{ConvertOptions, SaveError, Selection, preset_name};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::{Menu, MenuEntry, Page};
use crate::tui::theme::Tone;

/// Label, ending, and whether each prompt gets a file.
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

    pub fn of(preset: &Preset, label: &str, edits: Vec<Edit>, refusal: &Refusal) -> Option<Self> {
        // A row that cannot move or go is no feature that another kind of file has.
        let is_feature =
            |edit: &Edit| !matches!(edit, Edit::Remove(_) | Edit::Move(..) | Edit::Shift(..));
        let is_foreign = preset.capabilities().program.is_some();
        let would_do = || {
            to_tree(preset.clone(), PresetFormat::Toml)
                .edited(edits.clone())
                .is_ok()
        };
        let label = label.to_owned();
        (is_foreign && edits.iter().any(is_feature) && would_do())
            .then(|| Self::new(refusal, move |app| app.edit(&label, edits.clone())))
    }
}

/// Beside the preset, unless that is built in.
fn suggestion(app: &App, ending: &str) -> String {
    let file = app.session.file();
    let name = format!(
        "{}{}{ending}",
        preset_name(&file.path),
        if file.ending() == ending { " copy" } else { "" }
    );
    if file.is_built_in {
        PathBuf::from(name)
    } else {
        file.path.with_file_name(name)
    }
    .to_string_lossy()
    .into_owned()
}

fn page(notes: Vec<String>) -> Page {
    notes
        .into_iter()
        .map(|note| {
            (
                note.clone(),
                if note.starts_with("lost") {
                    Tone::Warning
                } else {
                    Tone::Text
                },
            )
        })
        .collect()
}

fn write(app: &mut App, path: &Path, manner: ConvertOptions, then: AfterConversion) -> Outcome {
    match app.session.file().write_as(app.preset(), path, manner) {
        Ok(notes) => then(app, path, notes),
        Err(SaveError::InTheWay(taken)) => {
            let (path, body) = (
                path.to_owned(),
                format!("{} already exists.", taken.display()),
            );
            let replace = move |app: &mut App| {
                write(
                    app,
                    &path,
                    ConvertOptions {
                        force: true,
                        ..manner
                    },
                    then.clone(),
                )
            };
            let answers = vec![
                MenuEntry::new("Leave it, and write nothing", |_| Ok(())).keys("n"),
                MenuEntry::new("Replace it", replace).keys("r"),
            ];
            app.open(Menu::question(
                "Replace what is there?",
                vec![(body, Tone::Text)],
                answers,
            ))
        }
        Err(error) => Err(Refusal(error.to_string())),
    }
}

pub fn open(app: &mut App) -> Outcome {
    let entry = |(label, ending, split): (&str, &'static str, bool)| {
        let ask = move |app: &mut App| {
            ask_path(
                app,
                "Convert to",
                &suggestion(app, ending),
                move |app: &mut App, path: &Path| {
                    let path = if ending == "/" {
                        path.join("")
                    } else {
                        path.to_owned()
                    };
                    ask_about_secrets(
                        app,
                        path,
                        ConvertOptions {
                            split,
                            ..ConvertOptions::default()
                        },
                    )
                },
            )
        };
        MenuEntry::new(label, ask)
            .detail(ending)
            .help("Unsaved changes and overrides go into it. This preset stays as it is.")
    };
    app.open(Menu::list(
        "Convert to which kind of preset?",
        KINDS.map(entry).into(),
    ))
}

fn ask_about_secrets(app: &mut App, path: PathBuf, manner: ConvertOptions) -> Outcome {
    let text = app.session.file().written(app.preset())?;
    let mut keys: Vec<&str> = secrets::list(&text)
        .iter()
        .map(|secret| secret.key)
        .collect();
    keys.dedup();
    let go = |strip_secrets: bool| {
        let path = path.clone();
        move |app: &mut App| {
            write(
                app,
                &path,
                ConvertOptions {
                    strip_secrets,
                    ..manner
                },
                Rc::new(tell),
            )
        }
    };
    if keys.is_empty() {
        return go(false)(app);
    }
    let body = vec![(
        format!("This preset holds secrets in {}.", keys.join(", ")),
        Tone::Text,
    )];
    let answers = vec![
        MenuEntry::new("Leave them out", go(true)).keys("y"),
        MenuEntry::new("Keep them", go(false)).keys("nk"),
    ];
    app.open(Menu::question("Leave out the secrets?", body, answers))
}

fn tell(app: &mut App, path: &Path, notes: Vec<String>) -> Outcome {
    let (title, wanted) = (
        format!("Wrote {}", path.display()),
        path.to_string_lossy().into_owned(),
    );
    let body = if notes.is_empty() {
        vec![("It holds all of this preset.".to_owned(), Tone::Text)]
    } else {
        page(notes)
    };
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
    let home = app.preset().capabilities().program.unwrap_or("its program");
    let body = vec![
        (
            format!(
                "The preview must stay what {home} would send, and {}.",
                offer.reason
            ),
            Tone::Text,
        ),
        (
            format!(
                "A TOML preset can have it, but {home} does not read one. This file stays as it was last saved."
            ),
            Tone::Text,
        ),
    ];
    let then: AfterConversion = Rc::new(move |app, path, notes| carry_on(app, path, notes, &offer));
    let convert = move |app: &mut App| {
        let then = then.clone();
        ask_path(
            app,
            "Convert to",
            &suggestion(app, ".toml"),
            move |app: &mut App, path: &Path| {
                if path
                    .extension()
                    .is_none_or(|ending| !ending.eq_ignore_ascii_case("toml"))
                {
                    return Err(Refusal::new("end the name in .toml"));
                }
                write(app, path, ConvertOptions::default(), then.clone())
            },
        )
    };
    let answers = vec![
        MenuEntry::new("Leave it", |_| Ok(())).keys("n"),
        MenuEntry::new("Convert to TOML, and make the change there", convert).keys("cy"),
    ];
    _ = app.open(Menu::question("Convert to TOML?", body, answers));
}

/// The unsaved work is in the new file, so nothing is left behind.
fn carry_on(app: &mut App, path: &Path, notes: Vec<String>, offer: &ConversionOffer) -> Outcome {
    let preset = path.to_string_lossy().into_owned();
    let file = Selection {
        preset,
        manager: None,
        ..app.sources.selection.clone()
    }
    .open_preset()?;
    let row = app.tree.cursor.clone();
    app.sources.selection.pin_scene()?;
    adopt(app, file);
    app.reveal(&row);
    let retried = (offer.retry)(app);
    if !notes.is_empty() {
        app.open(Menu::question(
            "About the new file",
            page(notes),
            vec![MenuEntry::new("Go on", |_| Ok(()))],
        ))?;
    }
    retried?;
    app.say(format!(
        "This is now {}. {} saves the change.",
        path.display(),
        app.key_for("save")
    ))
}
