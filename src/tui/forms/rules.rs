//! The forms for an item's rule, and for what rules leave to the preset.

use std::cell::Cell;
use std::rc::Rc;

use crate::model::{Condition, Edit, Field, Item, Kind, Refusal, Replacing, Rule, Scan};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::{next_of, number, on_or_off};
use crate::tui::dialog::{Input, Menu, MenuEntry};

/// Whose rule a form edits.
#[derive(Clone, Copy, PartialEq)]
enum RuleOwner {
    Item,
    Preset,
}

fn change(app: &mut App, owner: RuleOwner, change: impl FnOnce(&mut Rule)) -> Outcome {
    let mut rule = if owner == RuleOwner::Item {
        app.item()?.rule.clone()
    } else {
        app.preset().default_rule.clone()
    };
    change(&mut rule);
    let edit = match owner {
        RuleOwner::Item => Edit::Set(app.item()?.id.clone(), Field::Rule(rule)),
        RuleOwner::Preset => Edit::DefaultRule(rule),
    };
    app.edit("the change of the rule", [edit])
}

pub fn open(app: &mut App) -> Outcome {
    let item = app.item()?;
    if item.is_structural()
        || item.is_history()
        || matches!(item.kind, Kind::Script | Kind::MediaTool)
    {
        return Err(Refusal(format!(
            "a rule has no effect on a {} item",
            item.kind.name()
        )));
    }
    let purpose = if item.kind == Kind::Replace {
        "What is replaced by"
    } else {
        "When to send"
    };
    app.open(Menu::form(
        format!("{purpose} \"{}\"", item.name),
        app,
        |app| {
            app.item()
                .map(|item| entries(app, &item))
                .unwrap_or_default()
        },
    ))
}

pub fn open_defaults(app: &mut App) -> Outcome {
    app.open(Menu::form("Defaults for rules", app, |app| {
        choices(app, RuleOwner::Preset, &app.preset().default_rule).into()
    }))
}

fn entries(app: &App, item: &Item) -> Vec<MenuEntry> {
    let adding = |label: &str, is_regex: bool, help: &str| {
        let (at, blank) = (
            item.rule.when.len(),
            Condition {
                is_regex,
                ..Condition::default()
            },
        );
        MenuEntry::new(label, move |app| type_condition(app, at, blank.clone())).help(help)
    };
    let mut entries = vec![
        adding(
            "Add a keyword",
            false,
            "Found anywhere in a message, inside longer words too.",
        ),
        adding(
            "Add a regex",
            true,
            "A JavaScript regular expression, without slashes.",
        ),
    ];
    entries.extend(item.rule.when.iter().cloned().enumerate().map(|(at, condition)| {
        let case = if condition.case_sensitive { "exact case" } else { "any case" };
        MenuEntry::new(condition.to_string(), move |app| type_condition(app, at, condition.clone()))
            .switch(move |app| change(app, RuleOwner::Item, |rule| rule.when[at].case_sensitive ^= true))
            .detail(case)
            .help("Enter changes it, and emptying it removes it. Space switches whether case matters.")
    }));
    if item.kind != Kind::Replace {
        return entries
            .into_iter()
            .chain(choices(app, RuleOwner::Item, &item.rule))
            .collect();
    }
    let was = item.replacing;
    let switches = [
        (
            "Every match",
            was.all,
            Replacing {
                all: !was.all,
                ..was
            },
            "Off replaces the first match in each message.",
        ),
        (
            "In the request",
            was.request,
            Replacing {
                request: !was.request,
                ..was
            },
            "Changes what the model reads.",
        ),
        (
            "In the display",
            was.display,
            Replacing {
                display: !was.display,
                ..was
            },
            "Changes what the chat view shows.",
        ),
    ];
    entries.extend(switches.map(|(label, is_on, next, help)| {
        let edit = Edit::Set(item.id.clone(), Field::Replacing(next));
        MenuEntry::new(label, move |app| {
            app.edit("the change of the rule", [edit.clone()])
        })
        .detail(on_or_off(is_on))
        .help(help)
    }));
    entries
}

/// Each key changes the rule, so that the next assembly shows what it finds. All of them are one undo step.
fn type_condition(app: &mut App, at: usize, condition: Condition) -> Outcome {
    let (title, text) = (
        if condition.is_regex {
            "Regex"
        } else {
            "Keyword"
        },
        condition.pattern.clone(),
    );
    let (before, own_step) = (app.item()?.rule.when.clone(), Rc::new(Cell::new(None)));
    let apply = move |app: &mut App, typed: &str| {
        if own_step.take() == Some(app.session.revision) {
            app.session.retract();
        }
        let (mut when, revision) = (before.clone(), app.session.revision);
        let typed = (!typed.is_empty()).then(|| Condition {
            pattern: typed.to_owned(),
            ..condition.clone()
        });
        when.splice(at..before.len().min(at + 1), typed);
        change(app, RuleOwner::Item, |rule| rule.when = when)?;
        own_step.set(Some(app.session.revision).filter(|&now| now != revision));
        Ok(())
    };
    let input = Input::new(title, &text, apply);
    // A file that cannot hold a rule is asked about once, when the condition is whole.
    app.open(if app.preset().capabilities().activation_rules {
        input.live()
    } else {
        input.value()
    })
}

fn choices(app: &App, owner: RuleOwner, rule: &Rule) -> [MenuEntry; 2] {
    let Rule { matching, scan, .. } = if owner == RuleOwner::Item {
        app.preset().default_rule.clone()
    } else {
        Rule::default()
    };
    let shown =
        |own: Option<String>, default: String| own.unwrap_or(format!("{default} (default)"));
    let step = move |rule: &mut Rule| {
        let default = matching.unwrap_or_default();
        rule.matching = match rule.matching {
            None => Some(next_of(default)),
            Some(own) => (own != default).then_some(default),
        };
    };
    [
        MenuEntry::new("Match", move |app| change(app, owner, step))
            .detail(shown(
                rule.matching.map(|own| own.to_string()),
                matching.unwrap_or_default().to_string(),
            ))
            .help("Whether any one condition is enough, or all of them have to hold."),
        MenuEntry::new("Scan", move |app| choose_scan(app, owner))
            .detail(shown(
                rule.scan.map(|own| own.to_string()),
                scan.unwrap_or_default().to_string(),
            ))
            .help("Which messages are searched. Those that the window cuts count too."),
    ]
}

fn choose_scan(app: &mut App, owner: RuleOwner) -> Outcome {
    let set = move |app: &mut App, scan: Option<Scan>| change(app, owner, |rule| rule.scan = scan);
    let fixed = [Scan::Chat, Scan::Last, Scan::LastUser]
        .map(|scan| MenuEntry::new(scan.to_string(), move |app| set(app, Some(scan))));
    let counted = MenuEntry::new("the last few messages…", move |app| {
        app.open(
            Input::new("How many messages?", "4", move |app, typed| {
                set(app, number(typed)?.map(Scan::Latest))
            })
            .value(),
        )
    });
    let default = MenuEntry::new("the default", move |app| set(app, None));
    app.open(Menu::list(
        "Scan",
        fixed.into_iter().chain([counted, default]).collect(),
    ))
}
