//! The form that chooses an endpoint, or sets one up. It takes where a key is found, and never the key.

use crate::model::Refusal;
use crate::provider::{local_stand_in, vendor_of};
use crate::sending::{Destination, GIVE_ADDRESS};
use crate::store::{Config, Endpoint, SendTo};
use crate::tui::app::{App, Outcome};
use crate::tui::canvas::wrapped_text;
use crate::tui::dialog::form::{name, or_empty, typed};
use crate::tui::dialog::{Chart, Menu, MenuEntry};
use crate::tui::forms::model_pickers::NamePicker;
use crate::tui::theme::Tone;

const LOCAL_ADDRESS: &str = "http://127.0.0.1:8080/v1";

/// What has been typed into the form.
#[derive(PartialEq)]
pub struct NewEndpoint {
    name: String,
    endpoint: Endpoint,
    /// Why the last request could not be sent.
    obstacle: String,
}

impl Default for NewEndpoint {
    fn default() -> Self {
        Self {
            name: "home".to_owned(),
            endpoint: Endpoint {
                url: LOCAL_ADDRESS.to_owned(),
                ..Endpoint::default()
            },
            obstacle: String::new(),
        }
    }
}

pub fn open(app: &mut App) -> Outcome {
    open_because(app, "")
}

pub fn open_because(app: &mut App, obstacle: &str) -> Outcome {
    // This form takes the place of the advice for the command line.
    let cause = obstacle
        .trim_end_matches(GIVE_ADDRESS)
        .trim_end_matches("; ");
    if app.replies.new_endpoint == NewEndpoint::default() {
        app.replies.new_endpoint = first_suggestion(app);
    }
    cause.clone_into(&mut app.replies.new_endpoint.obstacle);

    let mut menu = Menu::form("Where should requests go?", app, entries);
    menu.chart = Some(obstacle_chart);
    app.open(menu)
}

/// The endpoint in force, so that it can be corrected. If there is none, a local server.
fn first_suggestion(app: &App) -> NewEndpoint {
    let mut suggestion = NewEndpoint::default();
    let preferences = &app.preferences;
    let endpoint = in_force(app);

    // One that cannot be used is not shown, since it may hold a key.
    if let Some(name) = preferences.config.endpoint_name(&preferences.send_to)
        && Destination::of_endpoint(&endpoint).is_ok()
    {
        name.clone_into(&mut suggestion.name);
        suggestion.endpoint = endpoint;
    } else if let Some(shown) = &app.shown {
        let provider = local_stand_in(&shown.report.call());
        suggestion.endpoint.provider = provider.map(str::to_owned);
    }
    suggestion
}

/// With none in force, it is one that names no provider and no model.
pub(super) fn in_force(app: &App) -> Endpoint {
    let found = app
        .preferences
        .config
        .endpoint_for(&app.preferences.send_to);
    found.ok().flatten().cloned().unwrap_or_default()
}

fn obstacle_chart(app: &App, columns: usize) -> Chart {
    let obstacle = &app.replies.new_endpoint.obstacle;
    if obstacle.is_empty() {
        return Chart::new();
    }
    let rows = wrapped_text(
        &format!("Nothing was sent: {obstacle}."),
        Tone::Warning,
        columns as u16,
    );
    rows.into_iter().map(|row| vec![row]).collect()
}

/// An address that cannot be used is not shown, since it may hold a key.
pub(super) fn address_of(endpoint: &Endpoint) -> String {
    match Destination::of_endpoint(endpoint) {
        Ok(destination) => {
            let mut parts = vec![destination.to_string()];
            parts.extend(endpoint.provider.clone());
            parts.extend(endpoint.model.clone());
            parts.join(", ")
        }
        Err(mistake) => mistake,
    }
}

fn entries(app: &App) -> Vec<MenuEntry> {
    let mut entries = Vec::new();
    for (name, endpoint) in &app.preferences.config.endpoints {
        let own = name.clone();
        let entry = MenuEntry::new(format!("Use {name}"), move |app| choose(app, &own));
        entries.push(entry.detail(address_of(endpoint)).closing());
    }

    if app
        .preferences
        .config
        .endpoint_name(&app.preferences.send_to)
        .is_some()
    {
        let entry = MenuEntry::new("Use none", choose_none);
        entries.push(
            entry
                .detail("the preset's own provider and model")
                .closing(),
        );
    }

    let new = &app.replies.new_endpoint;
    let endpoint = &new.endpoint;
    entries.extend([
        field(
            "Address",
            &endpoint.url,
            "llama.cpp listens on port 8080, Ollama on 11434, LM Studio on 1234 and vLLM on 8000.",
            |endpoint, url| endpoint.url = url.unwrap_or_default(),
        ),
        field(
            "Key variable",
            &or_empty(endpoint.key_env.as_ref()),
            "The name of an environment variable that holds the key. A local server needs none.",
            |endpoint, name| (endpoint.key_env, endpoint.key_command) = (name, None),
        ),
        field(
            "Key command",
            &or_empty(endpoint.key_command.as_ref()),
            "Or a command that prints the key, such as: pass show llm",
            |endpoint, command| (endpoint.key_env, endpoint.key_command) = (None, command),
        ),
        MenuEntry::new("Provider", choose_provider)
            .detail(endpoint.provider.as_deref().unwrap_or("(the preset's own)"))
            .help("Whose API the server speaks. For a local one, that is usually custom. The preview and its counts follow."),
        field(
            "Model",
            &or_empty(endpoint.model.as_ref()),
            "Empty is the preset's own. Ollama needs one that it has.",
            |endpoint, model| endpoint.model = model,
        ),
        typed(
            "Name",
            &new.name,
            "What --endpoint calls it.",
            false,
            |app, typed| {
                app.replies.new_endpoint.name = name(typed)?;
                Ok(())
            },
        ),
    ]);
    entries.extend(vendor_entry(app));
    entries.push(MenuEntry::new("Save it in config.toml, and use it", save));
    entries
}

/// A line that refuses what no endpoint may hold, such as a key in place of a variable's name.
fn field(
    label: &str,
    value: &str,
    help: &str,
    set: fn(&mut Endpoint, Option<String>),
) -> MenuEntry {
    typed(label, value, help, false, move |app, typed| {
        let mut changed = app.replies.new_endpoint.endpoint.clone();
        set(&mut changed, name(typed).ok());
        Destination::of_endpoint(&changed).map_err(Refusal)?;
        app.replies.new_endpoint.endpoint = changed;
        Ok(())
    })
}

fn choose_provider(app: &mut App) -> Outcome {
    let present = or_empty(app.replies.new_endpoint.endpoint.provider.as_ref());
    let take = |app: &mut App, provider: &str| {
        app.replies.new_endpoint.endpoint.provider = name(provider).ok();
        Ok(())
    };
    NamePicker::new("Whose API does it speak?", &present, take)
        .with_providers(app)
        .with_none("The preset's own")
        .open(app)
}

/// Fills in the address of the previewed provider, for a key that is not in its usual variable.
fn vendor_entry(app: &App) -> Option<MenuEntry> {
    let provider = app.shown.as_ref()?.report.target.provider.clone();
    let vendor = vendor_of(&provider)?;
    let label = format!("Fill in {provider}'s address");
    let fill = move |app: &mut App| {
        let new = &mut app.replies.new_endpoint;
        new.name = provider.to_string();
        new.endpoint.provider = None;
        vendor.address.clone_into(&mut new.endpoint.url);
        Ok(())
    };
    Some(MenuEntry::new(label, fill).detail(vendor.address))
}

fn save(app: &mut App) -> Outcome {
    let name = &app.replies.new_endpoint.name;
    let Some(old) = app.preferences.config.endpoints.get(name) else {
        return keep(app);
    };

    let body = vec![(format!("It is now {}.", address_of(old)), Tone::Text)];
    let answers = vec![
        MenuEntry::new("Replace it", keep).keys("y"),
        MenuEntry::new("Go back, to give this one another name", |_| Ok(())).keys("n"),
    ];
    app.open(Menu::question(
        format!("Replace the endpoint \"{name}\"?"),
        body,
        answers,
    ))
}

fn keep(app: &mut App) -> Outcome {
    let NewEndpoint { name, endpoint, .. } = &app.replies.new_endpoint;
    let (name, endpoint) = (name.clone(), endpoint.clone());
    Config::keep_endpoint(&app.sources.selection.folders, &name, &endpoint)?;

    leave_endpoint(app);
    app.preferences
        .config
        .endpoints
        .insert(name.clone(), endpoint);
    app.dialogs.pop();
    choose(app, &name)
}

fn leave_endpoint(app: &mut App) {
    let endpoint = in_force(app);
    app.sources
        .stage(|scene| endpoint.withdraw(&mut scene.connection));
}

fn choose_none(app: &mut App) -> Outcome {
    Config::keep_no_endpoint(&app.sources.selection.folders)?;

    leave_endpoint(app);
    app.preferences.config.endpoint = None;
    app.preferences.send_to = SendTo::Default;
    app.say("No endpoint is used.")
}

fn choose(app: &mut App, name: &str) -> Outcome {
    let Some(endpoint) = app.preferences.config.endpoints.get(name).cloned() else {
        return Err(Refusal::new("that endpoint is gone"));
    };

    leave_endpoint(app);
    app.preferences.send_to = SendTo::Endpoint(name.to_owned());
    app.sources
        .stage(|scene| endpoint.impose(&mut scene.connection));

    let (address, key) = (address_of(&endpoint), app.key_for("send"));
    app.say(format!("Requests go to {address}. {key} sends."))
}
