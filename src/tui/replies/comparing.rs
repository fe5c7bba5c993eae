//! The form that sets up a comparison of replies: what differs between the two sides, and how many samples they give.

use std::cell::RefCell;
use std::rc::Rc;

use super::{asking, endpoint_form};
use crate::model::{Edit, Preset, Refusal, Scene};
use crate::report::{Caches, counted};
use crate::sending::{Contender, MOST_SAMPLES, ReplyComparison, Variation};
use crate::store::{SendTo, stem};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::{number, on_or_off, typed};
use crate::tui::dialog::{Menu, MenuEntry, waiting};
use crate::tui::forms::model_pickers::NamePicker;
use crate::tui::inspect::request::refuse_errors;
use crate::tui::library::opening::selection_for;
use crate::tui::library::other_trees::{previewed, previewed_with};
use crate::tui::library::pickers;
use crate::tui::saving::saved_state::SavedState;

pub struct ComparisonOptions {
    samples: usize,
    /// A line for each. With none, the send box is the input.
    inputs: String,
    is_blind: bool,
}

impl Default for ComparisonOptions {
    fn default() -> Self {
        Self {
            samples: 1,
            inputs: String::new(),
            is_blind: false,
        }
    }
}

pub fn open(app: &mut App) -> Outcome {
    asking::refuse_if_running(app)?;
    app.open(Menu::form("Compare replies", app, entries))
}

fn entries(app: &App) -> Vec<MenuEntry> {
    let mut entries = Vec::new();
    if app.session.is_dirty() {
        entries.push(MenuEntry::new("Saved against unsaved", saved_and_unsaved));
    }
    if app.listing.is_preset()
        && let Ok(item) = app.item()
    {
        let label = match app.tree.targets().len() {
            1 => format!("Switch \"{}\": on against off", item.name),
            count => format!(
                "Switch {}: as they are against flipped",
                counted(count, "row")
            ),
        };
        entries.push(MenuEntry::new(label, flipped_switches));
    }
    if !app.preset().states.is_empty() {
        entries.push(MenuEntry::new("Two states…", two_states));
    }
    entries.push(MenuEntry::new("Another preset…", another_preset));
    entries.push(MenuEntry::new("Another model…", another_model));
    if !app.preferences.config.endpoints.is_empty() {
        entries.push(MenuEntry::new("Another endpoint…", another_endpoint));
    }

    let mut entries: Vec<MenuEntry> = entries.into_iter().map(MenuEntry::closing).collect();
    entries.extend(option_entries(&app.replies.options));
    entries
}

fn option_entries(options: &ComparisonOptions) -> [MenuEntry; 3] {
    let samples_help = "How many replies each side gives to each input.";
    let samples = typed(
        "Samples",
        options.samples,
        samples_help,
        false,
        |app, typed| {
            match number(typed)? {
                Some(samples @ 1..=MOST_SAMPLES) => app.replies.options.samples = samples,
                _ => return Err(Refusal(format!("give a number from 1 to {MOST_SAMPLES}"))),
            }
            Ok(())
        },
    );

    let inputs_help = "Messages to try, one on each line. With none, it is the send box.";
    let inputs = typed(
        "Inputs",
        &options.inputs,
        inputs_help,
        true,
        |app, typed| {
            typed.clone_into(&mut app.replies.options.inputs);
            Ok(())
        },
    );

    let blind = MenuEntry::new("Blind", |app| {
        app.replies.options.is_blind = !app.replies.options.is_blind;
        Ok(())
    });
    let blind_help = "Hides which side is which until you have picked one.";
    [
        samples,
        inputs,
        blind.detail(on_or_off(options.is_blind)).help(blind_help),
    ]
}

fn side(app: &App, label: &str, (preset, scene): (Preset, Scene)) -> Variation {
    Variation {
        label: label.to_owned(),
        preset,
        preset_file: app.session.file().document.file.text.clone(),
        scene,
        send_to: app.preferences.send_to.clone(),
    }
}

fn saved_and_unsaved(app: &mut App) -> Outcome {
    let Some(saved) = SavedState::of(app).load() else {
        return Err(Refusal::new("a file of the scene cannot be read just now"));
    };
    let sides = [
        side(app, "Saved", saved),
        side(app, "Unsaved", previewed(app)),
    ];
    compare(app, sides)
}

fn flipped_switches(app: &mut App) -> Outcome {
    let mut first = side(app, "", previewed(app));
    let targets = app.tree.targets();
    let rows: Vec<usize> = targets
        .iter()
        .flat_map(|id| first.preset.index_of(id))
        .collect();

    let mut second = first.clone();
    second.flip(&rows)?;
    first.label = first.switches(&rows);
    second.label = second.switches(&rows);
    compare(app, [first, second])
}

fn two_states(app: &mut App) -> Outcome {
    choose_state(app, "The first state", |app, first| {
        choose_state(app, "The second state", move |app, second| {
            compare(app, [first.clone(), second])
        })
    })
}

fn choose_state(
    app: &mut App,
    title: &str,
    take: impl Fn(&mut App, Variation) -> Outcome + Clone + 'static,
) -> Outcome {
    let mut entries = Vec::new();
    let states = app.preset().states.keys().cloned().map(Some);
    for state in [None].into_iter().chain(states) {
        let label = state.clone().unwrap_or("As it is now".to_owned());
        let take = take.clone();
        entries.push(MenuEntry::new(label.clone(), move |app| {
            let preset = app.preset().edited(state.clone().map(Edit::ApplyState))?;
            take(app, side(app, &label, previewed_with(app, &preset)))
        }));
    }
    app.open(Menu::list(title, entries))
}

fn another_preset(app: &mut App) -> Outcome {
    pickers::choose_other_preset(app, "Compare with which preset?", None, |app, wanted| {
        let other = selection_for(app, wanted).open()?;
        let mut scene = app.sources.scene.scene.clone();
        scene.turn.attached = other.scene.scene.turn.attached;

        let own = side(app, &stem(&app.session.file().path), previewed(app));
        let other = Variation {
            preset_file: other.file.document.file.text.clone(),
            ..side(app, &stem(&other.file.path), (other.file.saved, scene))
        };
        compare(app, [own, other])
    })
}

fn another_model(app: &mut App) -> Outcome {
    let Some(shown) = &app.shown else {
        return Err(Refusal::new("the request is still being assembled"));
    };
    let target = &shown.report.target;
    let (provider, own) = (
        target.provider.clone(),
        target.model_or_provider().to_owned(),
    );

    let with_model = move |app: &mut App, model: &str| {
        let mut other = side(app, model, previewed(app));
        other.scene.connection.model = Some(model.to_owned());
        compare(app, [side(app, &own, previewed(app)), other])
    };
    NamePicker::new("Compare with which model?", "", with_model)
        .with_models(app, &provider)
        .open(app)
}

fn another_endpoint(app: &mut App) -> Outcome {
    let config = &app.preferences.config;
    let own = config.endpoint_name(&app.preferences.send_to);
    let own = own.unwrap_or("The usual address").to_owned();

    let mut entries = Vec::new();
    for (name, endpoint) in config.endpoints.clone() {
        let (own, address) = (own.clone(), endpoint_form::address_of(&endpoint));
        let entry = MenuEntry::new(name.clone(), move |app| {
            let mut other = side(app, &name, previewed(app));
            other.send_to = SendTo::Endpoint(name.clone());
            endpoint_form::in_force(app).withdraw(&mut other.scene.connection);
            endpoint.impose(&mut other.scene.connection);
            compare(app, [side(app, &own, previewed(app)), other])
        });
        entries.push(entry.detail(address));
    }
    app.open(Menu::list("Compare with which endpoint?", entries))
}

/// Builds both sides' requests away from the screen, and then asks for them.
fn compare(app: &mut App, mut sides: [Variation; 2]) -> Outcome {
    sides[1].scene.now = sides[0].scene.now.clone();

    let options = &app.replies.options;
    let typed = options
        .inputs
        .lines()
        .filter(|line| !line.trim().is_empty());
    let mut inputs: Vec<String> = typed.map(str::to_owned).collect();
    if inputs.is_empty() {
        inputs.push(app.sources.scene.scene.turn.input.clone());
    }

    let (samples, is_blind) = (options.samples, options.is_blind);
    let config = app.preferences.config.clone();
    let build = move |caches: &mut Caches| {
        let [first, second] = sides.map(|side| side.build(&inputs, &config, caches));
        let sides: [Contender; 2] = [first?, second?];
        Ok(ReplyComparison::new(sides, samples, is_blind))
    };
    waiting::for_result(app, "Building the requests", build, ask)
}

fn ask(app: &mut App, built: Result<ReplyComparison, String>) -> Outcome {
    let comparison = match built {
        Ok(comparison) => comparison,
        Err(obstacle) => return endpoint_form::open_because(app, &obstacle),
    };
    let questions = comparison.questions();
    for question in &questions {
        refuse_errors(&question.report)?;
    }

    let waiting = RefCell::new(Some(comparison));
    let begin = move |app: &mut App| {
        let Some(comparison) = waiting.take() else {
            return Ok(());
        };
        let questions = comparison.questions();
        app.replies.clear();
        app.replies.comparison = Some(comparison);
        asking::start(app, questions)
    };
    asking::with_consent(app, &questions, Rc::new(begin))
}
