//! The sentence below the tree, which puts the marks and figures of the row at the cursor into words.

use crate::assemble::Reason;
use crate::model::{Item, Position};
use crate::report::{counted, with_commas};
use crate::tui::app::App;
use crate::tui::listing::Listing;
use crate::tui::{lore, prompt_files};

pub fn caption(app: &App, item: &Item) -> String {
    match app.listing {
        Listing::Preset => {}
        Listing::SceneTexts(_) => return lore::status::caption(app, item),
        Listing::PromptFile(_) | Listing::Collection => {
            return prompt_files::rows::caption(app, item);
        }
    }

    let row = app.shown.as_ref().and_then(|shown| shown.row(&item.id));
    let place = place(item);

    let mut caption = match row {
        Some(row) if row.sent => {
            let share = if place.is_empty() {
                share(app, row.tokens)
            } else {
                String::new()
            };
            format!("Sends {}{place}{share}.", tokens(row.tokens, row.exact))
        }
        _ if !item.enabled => when_off(app, item, &place),
        Some(row) if item.is_folder() && row.reason == Reason::Empty => {
            "Nothing in it is sent.".to_owned()
        }
        Some(row) => format!("On, but not sent: {}.", row.reason.label()),
        None => String::new(),
    };
    if item.override_text.is_some() {
        caption += " Its text is in an override.";
    }
    caption
}

fn when_off(app: &App, item: &Item, place: &str) -> String {
    let Some(cost) = app.switches.cost(item) else {
        return "Off.".to_owned();
    };

    let change = tokens(cost.tokens.unsigned_abs() as usize, cost.exact);
    let effect = match cost.tokens {
        0 => "change nothing".to_owned(),
        1.. => format!("add {change}{place}"),
        _ => format!("save {change}"),
    };
    let messages = counted(cost.pushed_out.unsigned_abs() as usize, "message");
    let fit = match (cost.over, cost.pushed_out) {
        (Some(_), _) => ", and not fit".to_owned(),
        (None, 0) => String::new(),
        (None, 1..) => format!(", and push out {messages}"),
        (None, _) => format!(", and let in {messages}"),
    };
    format!("Off. On, it would {effect}{fit}.")
}

/// The part of the request that so many tokens are, after a comma, unless it is too small to matter.
fn share(app: &App, tokens: usize) -> String {
    let used = app.shown.as_ref().map_or(0, |shown| shown.budget.used);
    match (100 * tokens + used / 2).checked_div(used) {
        Some(percent @ 1..) => format!(", {percent}% of the request"),
        _ => String::new(),
    }
}

pub fn tokens(count: usize, is_exact: bool) -> String {
    let about = if is_exact { "" } else { "about " };
    let unit = if count == 1 { "token" } else { "tokens" };
    format!("{about}{} {unit}", with_commas(count))
}

/// What `@2` means, after a space.
fn place(item: &Item) -> String {
    let whole = match item.position {
        Position::Relative => return String::new(),
        Position::InChat => "chat",
        Position::AtDepth => "request",
    };
    match item.depth {
        None => String::new(),
        Some(0) => format!(" at the end of the {whole}"),
        Some(1) => format!(" before the {whole}'s last message"),
        Some(depth) => format!(" before the {whole}'s last {depth} messages"),
    }
}
