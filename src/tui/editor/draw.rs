//! The editor pane: what the item is and where it is saved, above its text.

use std::ops::Range;

use ratatui::layout::{Position as Point, Rect};

use crate::assemble::Reason;
use crate::javascript;
use crate::model::{Diagnostic, Item, Kind, Marker, Matching, Position};
use crate::store::abbreviate_home;
use crate::tui::app::{App, Pane};
use crate::tui::areas::inside;
use crate::tui::canvas::{Canvas, wrapped};
use crate::tui::dialog::Page;
use crate::tui::forms::draw_rule;
use crate::tui::scene::cards;
use crate::tui::text::{clipped, clipped_start, width};
use crate::tui::theme::Tone;

const COMPLETIONS_IN_VIEW: usize = 6;

fn properties(app: &App, item: &Item) -> String {
    let mut facts = Vec::new();
    if matches!(item.kind, Kind::Prompt) || item.position != Position::Relative {
        facts.push(format!(
            "role {}",
            if item.role.is_empty() {
                "system"
            } else {
                &item.role
            }
        ));
        let depth = item
            .depth
            .map_or("none".to_owned(), |depth| depth.to_string());
        facts.push(if item.position == Position::Relative {
            item.position.to_string()
        } else {
            format!(
                "{}, depth {depth}, order {}",
                item.position,
                javascript::print(item.order)
            )
        });
    } else {
        facts.push(item.kind.name().to_owned());
    }
    facts.extend(item.triggers.as_ref().map(|triggers| {
        format!(
            "only {}",
            triggers
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(", ")
        )
    }));
    let conditions: Vec<String> = item.rule.when.iter().map(ToString::to_string).collect();
    let (verb, link) = match item.rule.matching.or(app.preset().default_rule.matching) {
        _ if item.kind == Kind::Replace => ("replaces", ", "),
        Some(Matching::All) => ("when", " and "),
        _ => ("when", " or "),
    };
    facts.extend((!conditions.is_empty()).then(|| format!("{verb} {}", conditions.join(link))));
    let group = app
        .preset()
        .index_of(&item.id)
        .and_then(|row| app.preset().merge_around(row));
    facts.extend(group.map(|group| format!("merged as {}", app.preset().merges[group].role)));
    facts.extend((!item.variants.is_empty()).then(|| format!("variant {}", item.variant_in_use())));
    facts.extend(item.pick_one.then(|| "pick one".to_owned()));
    facts.extend(app.preset().is_pinned(item).then(|| "pinned".to_owned()));
    facts.join(" · ")
}

/// The rows above the text. Those that come and go with each assembly are below it, so that the text holds still.
fn heading(app: &App, item: &Item, columns: u16) -> Page {
    let mut page = wrapped(&[(properties(app, item), Tone::Quiet)], columns);
    page.truncate(2);
    if item.has_text() {
        let path = abbreviate_home(&app.session.file().destination(item));
        page.push((
            format!(
                "saves to: {}",
                clipped_start(
                    &path.to_string_lossy(),
                    usize::from(columns).saturating_sub(10)
                )
            ),
            Tone::Quiet,
        ));
    }
    if !item.slots.is_empty() {
        let slots: Vec<String> = item
            .slots
            .iter()
            .map(|(name, slot)| {
                format!("{{{name}}}{}", if slot.required { " required" } else { "" })
            })
            .collect();
        page.extend(
            wrapped(
                &[(format!("slots: {}", slots.join(", ")), Tone::Slot)],
                columns,
            )
            .into_iter()
            .take(2),
        );
    }
    page
}

fn problems_of<'a>(app: &'a App, item: &Item) -> impl Iterator<Item = &'a Diagnostic> {
    app.problems
        .shown()
        .filter(|problem| problem.item.as_ref() == Some(&item.id))
}

/// Where only a start is known, the macro there is meant.
fn underlines(app: &App, item: &Item, in_view: &Range<usize>) -> Vec<Range<usize>> {
    let highlights = &app.editor.highlights;
    let widened = |place: Range<usize>| match highlights
        .binary_search_by_key(&place.start, |(range, _)| range.start)
    {
        Ok(at) if place.is_empty() => highlights[at].0.clone(),
        _ => place,
    };
    // Places are in the text in force, and an override that is not in force is shown in its stead.
    let places =
        problems_of(app, item).filter(|_| item.override_in_force() == item.override_text.as_ref());
    let places = places.filter_map(Diagnostic::place).map(widened);
    places
        .filter(|place| place.start < in_view.end && in_view.start < place.end)
        .collect()
}

fn remarks(app: &App, item: &Item, columns: u16) -> Page {
    let missing =
        Some(item.slots_missing_from(item.editable_text())).filter(|slots| !slots.is_empty());
    let missing = missing.map(|slots| {
        (
            format!("It cannot be saved without {}.", slots.join(", ")),
            Tone::Error,
        )
    });
    let caret = (app.focus == Pane::Editor).then_some(app.editor.field.caret);
    let at_caret = problems_of(app, item).position(|problem| {
        problem
            .place()
            .zip(caret)
            .is_some_and(|(place, caret)| (place.start..=place.end).contains(&caret))
    });
    let (chosen, count) = (at_caret.unwrap_or(0), problems_of(app, item).count());
    let mark = if count > 1 {
        format!("! {}/{count}", chosen + 1)
    } else {
        "!".to_owned()
    };
    let problem = problems_of(app, item).nth(chosen);
    let problem = problem.map(|problem| {
        (
            format!("{mark} {}", problem.message),
            problem.severity.into(),
        )
    });
    let reason = app
        .shown
        .as_ref()
        .and_then(|shown| shown.row(&item.id))
        .map(|row| row.reason)
        .filter(|reason| {
            !matches!(
                (reason, item.is_folder()),
                (Reason::Sent | Reason::Off, _) | (Reason::Empty, true)
            )
        });
    let verdict = app.shown.as_ref().and_then(|shown| {
        shown
            .report
            .assembly
            .ledger
            .verdict(shown.index_of(&item.id)?)
    });
    let explanation = match (reason, verdict) {
        (Some(Reason::NoMatch), Some(verdict)) => Some(format!("It is not sent: {verdict}.")),
        (None | Some(Reason::Empty), _) if item.is_structural() && item.text.is_empty() => {
            Some(purpose(item).to_owned())
        }
        _ => reason.map(|reason| reason.explanation().to_owned()),
    };
    let mut page = wrapped(
        missing
            .or(problem)
            .or(explanation.map(|explanation| (explanation, Tone::Quiet)))
            .as_slice(),
        columns,
    );
    page.truncate(3);
    if let Some(cost) = app.switches.cost(item) {
        let explanation = clipped(
            &format!("On: {}", cost.explanation()),
            5 * usize::from(columns) / 2,
        );
        let rows = wrapped(&[(explanation, Tone::Focus)], columns)
            .into_iter()
            .take(3);
        // In a low pane the last rows are lost, and while typing a mistake matters more.
        let at = if caret.is_some() { page.len() } else { 0 };
        page.splice(at..at, rows);
    }
    page
}

fn purpose(item: &Item) -> &'static str {
    match item.kind {
        Kind::Folder => {
            "Its switch silences all that is in it, and their own switches are remembered."
        }
        Kind::DrawnFolder(_) => {
            "The name of its first prompt draws this folder. Its switch silences all that is in it; that prompt has a switch of its own."
        }
        Kind::Marker(Marker::ChatHistory) => {
            "The chat goes here. Its oldest messages are cut to fit the window."
        }
        Kind::Chat => "The chat goes here. Text around {{chat}} goes before and after it.",
        Kind::MediaTool => {
            "An image tool for TavernAI. It is kept, and never offered to the model."
        }
        Kind::CardPrompts => {
            "The cards' prompts go here. Text around {{card_prompts}} goes before and after them."
        }
        Kind::Marker(Marker::WorldInfoBefore | Marker::WorldInfoAfter) => {
            "The lorebook entries that ask for this place go here."
        }
        Kind::Marker(Marker::PersonaDescription) => "The user's persona goes here.",
        Kind::Marker(_) => "The card fills this place.",
        Kind::Repeat(_) => "A second entry in the order for a prompt that it already lists.",
        _ => "",
    }
}

/// As much of the card's text for this marker as could fit in `area`.
fn peek(app: &App, item: &Item, area: Rect) -> Option<Page> {
    let (field, card) = (cards::field_of(item)?, app.sources.scene.scene.card()?);
    let text = card.field(field);
    let text = text[..text.floor_char_boundary(area.area() as usize * 4)].replace('\r', "");
    let state = if text.is_empty() { " is empty" } else { "" };
    Some(vec![
        (
            format!(
                "{}'s {}{state}; {} edits it.",
                card.name,
                field.label(),
                app.key_for("edit")
            ),
            Tone::Quiet,
        ),
        (text, Tone::Text),
    ])
}

pub fn arrange(app: &mut App) {
    let (inner, Ok(item)) = (inside(app.areas.editor), app.item()) else {
        return;
    };
    if inner.is_empty() {
        return;
    }
    let above = (heading(app, &item, inner.width).len() as u16 + 1).min(inner.height - 1);
    let below = ((remarks(app, &item, inner.width).len() + draw_rule::rows(app)) as u16)
        .min((inner.height - above) / 2);
    let area = Rect {
        y: inner.y + above,
        height: inner.height - above - below,
        width: inner.width + 1,
        ..inner
    };
    app.areas.editor_text = area;
    let field = &mut app.editor.field;
    let was_in_view = field.shows_caret();
    field.resize(area.width.into(), area.height.into());
    let found = app
        .tree
        .filter
        .in_text
        .as_ref()
        .filter(|_| !app.editor.is_placed)
        .and_then(|query| query.find(field.text()));
    if let Some(found) = found.map(|found| found.start()) {
        field.place(found, false);
    } else if was_in_view && app.focus == Pane::Editor {
        field.reveal_caret();
    }
}

pub fn draw(app: &App, canvas: &mut Canvas) {
    let (pane, area, has_focus) = (
        app.areas.editor,
        app.areas.editor_text,
        app.focus == Pane::Editor,
    );
    if pane.is_empty() {
        return;
    }
    let inner = inside(pane);
    let Ok(item) = app.item() else {
        canvas.frame(pane, "Editor", "", false);
        let advice = format!(
            "These prompts are in no order. On one of them, {} inserts it where you choose.",
            app.key_for("unused")
        );
        return canvas.page(
            inner,
            &wrapped(
                app.tree.row().map(|_| (advice, Tone::Quiet)).as_slice(),
                inner.width,
            ),
        );
    };
    let field = &app.editor.field;
    let place = if item.has_text() && !field.fits() {
        format!("{}/{}", field.scroll + 1, field.wrapped.rows())
    } else {
        String::new()
    };
    canvas.frame(pane, &item.name, &place, has_focus);
    let above = Rect {
        height: area.y.saturating_sub(inner.y),
        ..inner
    };
    let mut heading = heading(app, &item, inner.width);
    heading.push(("─".repeat(inner.width.into()), Tone::Border));
    canvas.page(above, &heading);
    let below = |y: u16| Rect {
        y,
        height: inner.bottom().saturating_sub(y),
        ..inner
    };
    let remarks = remarks(app, &item, inner.width);
    canvas.page(below(area.bottom()), &remarks);
    draw_rule::draw(app, canvas, below(area.bottom() + remarks.len() as u16));
    if !item.has_text() {
        let page =
            peek(app, &item, area).unwrap_or_else(|| vec![(purpose(&item).to_owned(), Tone::Text)]);
        return canvas.page(area, &wrapped(&page, inner.width));
    }
    let last_row = (field.scroll + usize::from(area.height)).min(field.wrapped.rows() - 1);
    let in_view = field.wrapped.row(field.scroll).start..field.wrapped.row(last_row).end;
    let found = app
        .tree
        .filter
        .in_text
        .iter()
        .flat_map(|query| query.find_iter(&field.text()[in_view.clone()]));
    let found: Vec<_> = found
        .map(|found| in_view.start + found.start()..in_view.start + found.end())
        .collect();
    let (highlights, underlines) = (&app.editor.highlights, underlines(app, &item, &in_view));
    canvas.field(
        area,
        field,
        has_focus && app.dialogs.is_empty(),
        |byte| match highlights.get(highlights.partition_point(|(range, _)| range.end <= byte)) {
            _ if found.iter().any(|found| found.contains(&byte)) => Tone::Selected,
            _ if underlines.iter().any(|place| place.contains(&byte)) => Tone::Mistake,
            Some((range, tone)) if range.contains(&byte) => *tone,
            _ => Tone::Text,
        },
    );
    if let Some(caret) = canvas.caret.filter(|_| has_focus) {
        draw_completion(app, canvas, caret);
    }
}

fn draw_completion(app: &App, canvas: &mut Canvas, caret: Point) {
    let Some(completion) = app
        .editor
        .completion
        .as_ref()
        .filter(|completion| completion.typed.end == app.editor.field.caret)
    else {
        return;
    };
    let pane = app.areas.editor;
    let height = completion.choices.len().min(COMPLETIONS_IN_VIEW) as u16 + 2;
    let y = if caret.y + height < pane.bottom().max(app.areas.preview.bottom()) {
        caret.y + 1
    } else {
        caret.y.saturating_sub(height)
    };
    let area = Rect {
        x: pane.x + 1,
        y,
        width: pane.width.saturating_sub(2),
        height,
    };
    canvas.frame(area, "Tab completes", "", false);
    let names = completion
        .choices
        .iter()
        .map(|choice| width(&choice.name))
        .max()
        .unwrap_or(0)
        .min(usize::from(area.width) / 2);
    let first = completion.chosen.saturating_sub(COMPLETIONS_IN_VIEW - 1);
    for (index, choice) in completion
        .choices
        .iter()
        .enumerate()
        .skip(first)
        .take(COMPLETIONS_IN_VIEW)
    {
        let name = clipped(&choice.name, names);
        let mut pen = canvas
            .row(inside(area), index - first)
            .wash((index == completion.chosen).then_some(Tone::Cursor));
        pen.write(&name, Tone::Macro)
            .skip(names + 1 - width(&name))
            .write_clipped(choice.help, Tone::Quiet);
    }
}
