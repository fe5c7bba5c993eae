//! The pickers for a provider and for a model, with windows and prices. A name that is not listed can be typed.

use std::rc::Rc;

use crate::model::{Day, MediaKind, ModelFacts, Price, Provider};
use crate::provider::catalogue::{self, ModelOffer};
use crate::provider::{title_of, verified_names};
use crate::report::{counted, with_commas};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::{Dialog, Input, Menu, MenuEntry};

/// Takes the chosen name.
type AcceptName = Rc<dyn Fn(&mut App, &str) -> Outcome>;

/// One picker, before it is opened.
pub struct NamePicker {
    title: String,
    /// The name that is chosen now.
    present: String,
    accept: AcceptName,
    entries: Vec<MenuEntry>,
}

impl NamePicker {
    pub fn new(
        title: &str,
        present: &str,
        accept: impl Fn(&mut App, &str) -> Outcome + 'static,
    ) -> Self {
        Self {
            title: title.to_owned(),
            present: present.to_owned(),
            accept: Rc::new(accept),
            entries: Vec::new(),
        }
    }

    pub fn with_providers(mut self, app: &App) -> Self {
        for name in verified_names() {
            let provider = Provider::from(name);
            let help = match title_of(&provider) {
                Some(title) => format!("{title}. {}", price_note()),
                None => "Any server that copies OpenAI's API.".to_owned(),
            };
            let entry = self
                .entry(name, name)
                .detail(range_of(&offers(app, &provider)));
            self.entries.push(entry.help(help));
        }
        self
    }

    pub fn with_models(mut self, app: &App, provider: &Provider) -> Self {
        for ModelOffer { name, facts } in offers(app, provider) {
            let entry = self.entry(&name, &name).detail(figures(&facts));
            self.entries.push(entry.help(description(&facts)));
        }
        self
    }

    /// Adds an entry that gives the empty name.
    pub fn with_none(mut self, label: &str) -> Self {
        self.entries.insert(0, self.entry(label, ""));
        self
    }

    fn entry(&self, label: &str, name: &str) -> MenuEntry {
        let accept = self.accept.clone();
        let name = name.to_owned();
        MenuEntry::new(label, move |app| accept(app, &name)).closing()
    }

    pub fn open(self, app: &mut App) -> Outcome {
        let mut labels = self.entries.iter().map(|entry| &entry.label);
        let cursor = labels.position(|label| *label == self.present);

        let mut menu = Menu::form(self.title.clone(), app, move |app| self.entries_for(app));
        menu.cursor = cursor.unwrap_or(0);
        app.open(menu)
    }

    /// The entries, and one for a name of the user's own.
    fn entries_for(&self, app: &App) -> Vec<MenuEntry> {
        let typed = match app.dialogs.last() {
            Some(Dialog::Menu(menu)) if menu.title == self.title => menu.query.text().trim(),
            _ => "",
        };

        // A name that is typed in full comes before the longer ones that start with it.
        let mut entries = self.entries.clone();
        entries.sort_by_key(|entry| entry.label != typed);

        if typed.is_empty() {
            entries.push(self.entry_for_typing());
        } else if entries.first().is_none_or(|entry| entry.label != typed) {
            entries.push(
                self.entry("…", typed)
                    .detail(format!("use \"{typed}\" as typed")),
            );
        }
        entries
    }

    fn entry_for_typing(&self) -> MenuEntry {
        let title = self.title.clone();
        let present = self.present.clone();
        let accept = self.accept.clone();
        let ask = move |app: &mut App| {
            let accept = accept.clone();
            let input = Input::new(&title, &present, move |app, typed| {
                accept(app, typed.trim())
            });
            app.open(input.value())
        };
        MenuEntry::new("Another name…", ask).closing()
    }
}

fn offers(app: &App, provider: &Provider) -> Vec<ModelOffer> {
    let scene = &app.sources.scene.scene;
    catalogue::offers(&scene.connection.models, provider, scene.now.date())
}

fn price_note() -> String {
    format!(
        "Prices are dollars for a million tokens, as of {}.",
        catalogue::date()
    )
}

/// At least two decimals, and more where the price has them.
fn dollars(Price(price): Price) -> String {
    if (price * 100.0 - (price * 100.0).round()).abs() < 1e-6 {
        format!("${price:.2}")
    } else {
        format!("${price:.3}")
    }
}

/// A model's window and prices, in columns.
fn figures(facts: &ModelFacts) -> String {
    let mut line = match facts.window {
        Some(window) => format!("{:>9} tokens", with_commas(window)),
        None => String::new(),
    };
    if let (Some(input), Some(output)) = (facts.input_price, facts.output_price) {
        line += &format!(" {:>7} in {:>7} out", dollars(input), dollars(output));
    }
    if facts.retires.is_some() {
        line += "  retiring";
    }
    line
}

/// The largest window and the range of input prices among a provider's models.
fn range_of(offers: &[ModelOffer]) -> String {
    let Some(window) = offers.iter().filter_map(|offer| offer.facts.window).max() else {
        return "no models are listed; type the name of one".to_owned();
    };
    let mut line = format!(
        "{:>9}  up to {:>9} tokens",
        counted(offers.len(), "model"),
        with_commas(window)
    );

    let mut prices: Vec<Price> = offers
        .iter()
        .filter_map(|offer| offer.facts.input_price)
        .collect();
    // A price of 0 is a free trial, and says nothing of the range.
    prices.retain(|price| price.0 > 0.0);
    prices.sort_by(|a, b| a.0.total_cmp(&b.0));
    if let (Some(&least), Some(&most)) = (prices.first(), prices.last()) {
        line += &format!("  {} to {} in", dollars(least), dollars(most));
    }
    line
}

fn description(facts: &ModelFacts) -> String {
    let mut sentences = Vec::new();
    if let Some(Day(day)) = facts.retires {
        sentences.push(format!("It will be shut down on {day}."));
    }
    if let Some(most) = facts.max_output {
        sentences.push(format!("Replies of up to {} tokens.", with_commas(most)));
    }
    if facts.thinks() {
        sentences.push("It reasons.".to_owned());
    }

    let kinds = facts.media.iter().flatten().map(|kind| match kind {
        MediaKind::Image => "images",
        MediaKind::Video => "video",
        MediaKind::Audio => "audio",
        MediaKind::Document => "documents",
    });
    let kinds: Vec<&str> = kinds.collect();
    if !kinds.is_empty() {
        sentences.push(format!("It takes {}.", kinds.join(", ")));
    }
    if facts.input_price.is_some() {
        sentences.push(price_note());
    }
    sentences.join(" ")
}
