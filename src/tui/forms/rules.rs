//! The forms for an item's rule, and for what rules leave to the preset.

use std::cell::Cell;

use crate::model::{Condition, Edit, Field, Item, Kind, Matching, Refusal, Replacing, Rule, Scan};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::{next_of, number, on_or_off};
use crate::tui::dialog::{Input, Menu, MenuEntry};

/// Whose rule a form edits.
#[derive(Clone, Copy)]
enum RuleOwner {
    Item,
    Preset,
}

fn change(app: &mut App, owner: RuleOwner, change: impl FnOnce(&mut Rule)) -> Outcome {
    let edit = match owner {
        RuleOwner::Item => {
            let item = app.item()?;
            let mut rule = item.rule.clone();
            change(&mut rule);
            Edit::Set(item.id.clone(), Field::Rule(rule))
        }
        RuleOwner::Preset => {
            let mut rule = app.preset().default_rule.clone();
            change(&mut rule);
            Edit::DefaultRule(rule)
        }
    };
    app.edit("the change of the rule", [edit])
}

pub fn open(app: &mut App) -> Outcome {
    let item = app.item()?;
    if item.is_structural()
        || item.is_history()
        || matches!(item.kind, Kind::Script | Kind::MediaTool)
    {
        let kind = item.kind.name();
        return Err(Refusal(format!("a rule has no effect on a {kind} item")));
    }

    let title = match item.kind {
        Kind::Replace => format!("What is replaced by \"{}\"", item.name),
        _ => format!("When to send \"{}\"", item.name),
    };
    app.open(Menu::form(title, app, entries))
}

pub fn open_defaults(app: &mut App) -> Outcome {
    app.open(Menu::form("Defaults for rules", app, |app| {
        let rule = &app.preset().default_rule;
        option_entries(RuleOwner::Preset, rule, &Rule::default())
    }))
}

fn entries(app: &App) -> Vec<MenuEntry> {
    let Ok(item) = app.item() else {
        return Vec::new();
    };

    let end = item.rule.when.len();
    let mut entries = vec![
        add_entry("Add a keyword", end, false)
            .help("Found anywhere in a message, inside longer words too."),
        add_entry("Add a regex", end, true)
            .help("A JavaScript regular expression, without slashes."),
    ];
    for (at, condition) in item.rule.when.iter().enumerate() {
        entries.push(condition_entry(at, condition.clone()));
    }

    if item.kind == Kind::Replace {
        entries.extend(replacing_entries(&item));
    } else {
        let defaults = &app.preset().default_rule;
        entries.extend(option_entries(RuleOwner::Item, &item.rule, defaults));
    }
    entries
}

fn add_entry(label: &str, at: usize, is_regex: bool) -> MenuEntry {
    let blank = Condition {
        is_regex,
        ..Condition::default()
    };
    MenuEntry::new(label, move |app| type_condition(app, at, blank.clone()))
}

fn condition_entry(at: usize, condition: Condition) -> MenuEntry {
    let is_exact = condition.case_sensitive;
    let switch_case = move |app: &mut App| {
        change(app, RuleOwner::Item, |rule| {
            rule.when[at].case_sensitive = !is_exact
        })
    };

    MenuEntry::new(condition.to_string(), move |app| {
        type_condition(app, at, condition.clone())
    })
    .switch(switch_case)
    .detail(if is_exact { "exact case" } else { "any case" })
    .help("Enter changes it, and emptying it removes it. Space switches whether case matters.")
}

fn replacing_entries(item: &Item) -> [MenuEntry; 3] {
    let switch = |label: &str, flag: fn(&mut Replacing) -> &mut bool| {
        let mut next = item.replacing;
        let is_on = *flag(&mut next);
        *flag(&mut next) = !is_on;
        let edit = Edit::Set(item.id.clone(), Field::Replacing(next));
        MenuEntry::editing(label, "the change of the rule", edit).detail(on_or_off(is_on))
    };
    [
        switch("Every match", |flags| &mut flags.all)
            .help("Off replaces the first match in each message."),
        switch("In the request", |flags| &mut flags.request).help("Changes what the model reads."),
        switch("In the display", |flags| &mut flags.display)
            .help("Changes what the chat view shows."),
    ]
}

/// Each key changes the rule, so that the next assembly shows what it finds. All of them are one undo step.
fn type_condition(app: &mut App, at: usize, condition: Condition) -> Outcome {
    let title = if condition.is_regex {
        "Regex"
    } else {
        "Keyword"
    };
    let text = condition.pattern.clone();
    let before = app.item()?.rule.when.clone();
    // The revision after the step that the last key made, if it made one.
    let own_step = Cell::new(None);

    let input = Input::new(title, &text, move |app, typed| {
        if own_step.take() == Some(app.session.revision) {
            app.session.retract();
        }

        let revision = app.session.revision;
        let when = with_pattern(&before, at, &condition, typed);
        change(app, RuleOwner::Item, |rule| rule.when = when)?;
        if app.session.revision != revision {
            own_step.set(Some(app.session.revision));
        }
        Ok(())
    });

    // A file that cannot hold a rule is asked about once, when the condition is whole.
    if app.preset().capabilities().activation_rules {
        app.open(input.live())
    } else {
        app.open(input.value())
    }
}

/// The conditions with the one at `at` changed or added. An empty pattern removes it.
fn with_pattern(
    conditions: &[Condition],
    at: usize,
    condition: &Condition,
    pattern: &str,
) -> Vec<Condition> {
    let mut conditions = conditions.to_vec();
    if at < conditions.len() {
        conditions.remove(at);
    }
    if !pattern.is_empty() {
        let pattern = pattern.to_owned();
        conditions.insert(
            at,
            Condition {
                pattern,
                ..condition.clone()
            },
        );
    }
    conditions
}

/// The lines for what a rule may leave to `defaults`.
fn option_entries(owner: RuleOwner, rule: &Rule, defaults: &Rule) -> Vec<MenuEntry> {
    let default_matching = defaults.matching.unwrap_or_default();
    let next = next_matching(rule.matching, default_matching);
    vec![
        MenuEntry::new("Match", move |app| {
            change(app, owner, |rule| rule.matching = next)
        })
        .detail(own_or_default(rule.matching, default_matching))
        .help("Whether any one condition is enough, or all of them have to hold."),
        MenuEntry::new("Scan", move |app| choose_scan(app, owner))
            .detail(own_or_default(rule.scan, defaults.scan.unwrap_or_default()))
            .help("Which messages are searched. Those that the window cuts count too."),
    ]
}

fn own_or_default<T: std::fmt::Display>(own: Option<T>, default: T) -> String {
    match own {
        Some(own) => own.to_string(),
        None => format!("{default} (default)"),
    }
}

/// Steps from unset to the other choice, then to the default as the rule's own, and back to unset.
fn next_matching(own: Option<Matching>, default: Matching) -> Option<Matching> {
    match own {
        None => Some(next_of(default)),
        Some(own) if own != default => Some(default),
        Some(_) => None,
    }
}

fn choose_scan(app: &mut App, owner: RuleOwner) -> Outcome {
    let mut entries = Vec::new();
    for scan in [Scan::Chat, Scan::Last, Scan::LastUser] {
        entries.push(MenuEntry::new(scan.to_string(), move |app| {
            set_scan(app, owner, Some(scan))
        }));
    }
    entries.push(MenuEntry::new("the last few messages…", move |app| {
        let ask = Input::new("How many messages?", "4", move |app, typed| {
            set_scan(app, owner, number(typed)?.map(Scan::Latest))
        });
        app.open(ask.value())
    }));
    entries.push(MenuEntry::new("the default", move |app| {
        set_scan(app, owner, None)
    }));
    app.open(Menu::list("Scan", entries))
}

fn set_scan(app: &mut App, owner: RuleOwner, scan: Option<Scan>) -> Outcome {
    change(app, owner, |rule| rule.scan = scan)
}
