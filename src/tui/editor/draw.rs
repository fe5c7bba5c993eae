//! Draws the editor pane: what the item is and where it is saved, above its text.

use std::ops::Range;

use ratatui::layout::Rect;

use super::draw_text;
use super::summary::{destination, heading, problems_of, purpose, remarks};
use crate::model::{Diagnostic, Item};
use crate::tui::app::{App, Pane};
use crate::tui::areas::inside;
use crate::tui::canvas::{Canvas, wrapped, wrapped_text};
use crate::tui::dialog::Page;
use crate::tui::forms::draw_rule;
use crate::tui::scene::cards;
use crate::tui::text::{clipped, width};
use crate::tui::theme::Tone;
use crate::tui::tree;

const COMPLETIONS_IN_VIEW: usize = 6;
/// In a lower pane, no rows are spent on lines above and below the text.
const LOWEST_WITH_SEPARATORS: u16 = 10;

/// The bytes in view that have a problem.
fn underlines(app: &App, item: &Item, in_view: &Range<usize>) -> Vec<Range<usize>> {
    // Problems are placed in the text in force, and an override that is not in force is shown in its stead.
    if item.override_in_force() != item.override_text.as_ref() {
        return Vec::new();
    }

    let highlights = &app.editor.highlights;
    let mut underlines = Vec::new();
    for mut place in problems_of(app, item).filter_map(Diagnostic::place) {
        // Where only a start is known, the macro there is meant.
        if place.is_empty()
            && let Ok(at) = highlights.binary_search_by_key(&place.start, |(range, _)| range.start)
        {
            place = highlights[at].0.clone();
        }
        if place.start < in_view.end && in_view.start < place.end {
            underlines.push(place);
        }
    }
    underlines
}

/// As much of the card's text for this marker as could fit in `area`.
fn card_excerpt(app: &App, item: &Item, area: Rect) -> Option<Page> {
    let field = cards::field_of(item)?;
    let card = app.sources.scene.scene.card()?;
    let text = card.field(field);
    let end = text.floor_char_boundary(area.area() as usize * 4);
    let text = text[..end].replace('\r', "");

    let state = if text.is_empty() { " is empty" } else { "" };
    let key = app.key_for("edit");
    let heading = format!("{}'s {}{state}; {key} edits it.", card.name, field.label());
    Some(vec![(heading, Tone::Quiet), (text, Tone::Text)])
}

fn separator_rows(inner: Rect) -> u16 {
    u16::from(inner.height >= LOWEST_WITH_SEPARATORS)
}

pub fn arrange(app: &mut App) {
    let inner = inside(app.areas.editor);
    let Ok(item) = app.item() else {
        return;
    };
    if inner.is_empty() {
        return;
    }

    let above = heading(app, &item, inner.width).len() as u16 + separator_rows(inner);
    let above = above.min(inner.height - 1);
    let below = (remarks(app, &item, inner.width).len() + draw_rule::rows(app)) as u16;
    let below = below + separator_rows(inner).min(below);
    let below = below.min((inner.height - above) / 2);
    let mut area = Rect {
        y: inner.y + above,
        height: inner.height - above - below,
        width: inner.width + 1,
        ..inner
    };
    if item.has_text() {
        area = draw_text::beside_numbers(&app.editor.field, area);
    }
    app.areas.editor_text = area;

    let field = &mut app.editor.field;
    let was_in_view = field.shows_caret();
    field.resize(area.width.into(), area.height.into());
    if !app.editor.is_placed
        && let Some(found) = app.tree.filter.first_match(field.text())
    {
        field.place(found, false);
    } else if was_in_view && app.focus == Pane::Editor {
        field.reveal_caret();
    }
}

pub fn draw(app: &App, canvas: &mut Canvas) {
    let pane = app.areas.editor;
    if pane.is_empty() {
        return;
    }
    let Ok(item) = app.item() else {
        draw_without_item(app, canvas);
        return;
    };

    let note = draw_text::caret_note(app);
    canvas.frame(pane, &item.name, &note, app.focus == Pane::Editor);
    draw_around_text(app, canvas, &item);

    if item.has_text() {
        let underlines = underlines(app, &item, &app.editor.field.in_view());
        draw_text::draw(app, canvas, &underlines);
        draw_text::draw_on_edge(app, canvas, |columns| destination(app, &item, columns));
        draw_completion(app, canvas);
        return;
    }
    let area = app.areas.editor_text;
    let mut items = app.listed().items.iter();
    if items.any(|other| other.parent.as_ref() == Some(&item.id) && other.name != item.name) {
        tree::draw::draw_contents(app, canvas, area, &item.id);
        return;
    }
    let page = match card_excerpt(app, &item, area) {
        Some(excerpt) => excerpt,
        None if !app.listing.is_preset() => {
            let end = item.text.floor_char_boundary(area.area() as usize * 4);
            vec![(item.text[..end].replace('\r', ""), Tone::Text)]
        }
        None => vec![(purpose(&item).to_owned(), Tone::Text)],
    };
    canvas.page(area, &wrapped(&page, inside(pane).width));
}

/// The tree is empty, or its cursor is on the heading of the unused prompts.
fn draw_without_item(app: &App, canvas: &mut Canvas) {
    canvas.frame(app.areas.editor, "Editor", "", false);
    if app.tree.row().is_some() {
        let advice = format!(
            "These prompts are in no order. On one of them, {} inserts it where you choose.",
            app.key_for("unused")
        );
        let inner = inside(app.areas.editor);
        canvas.page(inner, &wrapped_text(&advice, Tone::Quiet, inner.width));
    }
}

fn draw_around_text(app: &App, canvas: &mut Canvas, item: &Item) {
    let inner = inside(app.areas.editor);
    let text = app.areas.editor_text;

    let height = text.y.saturating_sub(inner.y);
    let above = Rect { height, ..inner };
    let heading = heading(app, item, inner.width);
    canvas.page(above, &heading);
    canvas.separator(above, heading.len());
    if let Some((first, _)) = heading.first()
        && first.starts_with(&format!("role {}", item.role))
        && let Some(role) = app.preset().role(&item.role)
    {
        let mut pen = canvas.row(above, 0);
        pen.skip("role ".len()).write(&item.role, role.into());
    }

    let from = |y: u16| Rect {
        y,
        height: inner.bottom().saturating_sub(y),
        ..inner
    };
    let remarks = remarks(app, item, inner.width);
    let y = text.bottom() + separator_rows(inner);
    if y > text.bottom() {
        canvas.separator(from(text.bottom()), 0);
    }
    canvas.page(from(y), &remarks);
    draw_rule::draw(app, canvas, from(y + remarks.len() as u16));
}

/// The list goes below the caret if it fits there, and otherwise above it.
fn draw_completion(app: &App, canvas: &mut Canvas) {
    let (Some(completion), Some(caret)) = (&app.editor.completion, canvas.caret) else {
        return;
    };
    if app.focus != Pane::Editor || completion.typed.end != app.editor.field.caret {
        return;
    }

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

    let name_widths = completion.choices.iter().map(|choice| width(&choice.name));
    let name_columns = name_widths
        .max()
        .unwrap_or(0)
        .min(usize::from(area.width) / 2);
    let first = completion.chosen.saturating_sub(COMPLETIONS_IN_VIEW - 1);
    let in_view = completion
        .choices
        .iter()
        .skip(first)
        .take(COMPLETIONS_IN_VIEW);
    for (line, choice) in in_view.enumerate() {
        let mut pen = canvas.row(inside(area), line);
        if first + line == completion.chosen {
            pen.highlight(Tone::Cursor);
        }
        let name = clipped(&choice.name, name_columns);
        pen.write(&name, Tone::Macro)
            .skip(name_columns + 1 - width(&name));
        pen.write_clipped(choice.help, Tone::Quiet);
    }
}
