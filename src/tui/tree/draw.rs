//! Draws the tree pane.

use std::ops::Range;

use ratatui::layout::{Margin, Rect};
use rustc_hash::{FxHashMap, FxHashSet};

use super::caption::caption;
use super::filter::RowFilter;
use super::{Tree, TreeRow, is_bare_divider, is_divider};
use crate::assemble::Reason;
use crate::model::{Item, ItemId, Kind, Position, Role, Severity, is_divider_line};
use crate::report::ItemRow;
use crate::tui::app::{App, Pane};
use crate::tui::areas::inside;
use crate::tui::canvas::{Canvas, Pen, wrapped_text};
use crate::tui::dialog::form::check_box;
use crate::tui::listing::Listing;
use crate::tui::text::{clipped, width, wrap};
use crate::tui::theme::Tone;
use crate::tui::{lore, prompt_files};

/// The rows of the sentence about the cursor's row, and the least height at which the pane has it.
const CAPTION_ROWS: u16 = 2;
const LOWEST_WITH_CAPTION: u16 = 14;
/// In fewer columns a row has no badges, so that its name can be read.
const NARROWEST_WITH_BADGES: usize = 24;

/// Where a row's switch is. Deep rows stop moving right once a third of the pane is gone.
pub fn switch_columns(tree: &Tree, row: &TreeRow, columns: usize) -> Range<usize> {
    let indent = 2 * row.depth.min(columns / 6);
    let fold_mark = if tree.has_folders { 2 } else { 0 };
    let start = 1 + indent + fold_mark;
    start..start + 3
}

fn shows_filter(app: &App) -> bool {
    app.tree.filter.is_open || app.tree.filter.is_active()
}

fn query_area(app: &App) -> Rect {
    let rows = app.areas.tree_rows;
    Rect {
        x: rows.x + 2,
        y: rows.y.saturating_sub(1),
        width: rows.width.saturating_sub(2),
        height: rows.height.min(1),
    }
}

pub fn arrange(app: &mut App) {
    let inner = app.areas.tree.inner(Margin::new(1, 1));
    let filter_rows = u16::from(shows_filter(app));
    let has_caption = app.focus == Pane::Tree && inner.height >= LOWEST_WITH_CAPTION;
    let caption_rows = if has_caption { CAPTION_ROWS + 1 } else { 0 };
    app.areas.tree_rows = Rect {
        y: inner.y + filter_rows,
        height: inner.height.saturating_sub(filter_rows + caption_rows),
        ..inner
    };
    if app.areas.tree.is_empty() {
        return;
    }

    app.tree.fit(app.areas.tree_rows.height.into());
    let query_columns = query_area(app).width.into();
    let query = &mut app.tree.filter.query.field;
    query.resize(query_columns, 1);
    query.reveal_caret();
}

pub fn draw(app: &App, canvas: &mut Canvas) {
    if app.areas.tree.is_empty() {
        return;
    }
    let marks = RowMarks::of(app);

    draw_frame(app, canvas, marks.selection.len());
    if shows_filter(app) {
        draw_query(app, canvas);
    }
    if app.tree.rows.is_empty() {
        draw_advice(app, canvas);
    }

    let in_view = app.tree.rows.len().saturating_sub(app.tree.scroll);
    for line in 0..in_view.min(app.areas.tree_rows.height.into()) {
        draw_row(app, canvas, &marks, line);
    }

    let (tree, areas) = (&app.tree, &app.areas);
    canvas.list_scrollbar(areas.tree, areas.tree_rows, tree.scroll, tree.rows.len());
    draw_caption(app, canvas);
}

fn draw_caption(app: &App, canvas: &mut Canvas) {
    let mut area = inside(app.areas.tree);
    area.height = area.bottom().saturating_sub(app.areas.tree_rows.bottom());
    area.y = app.areas.tree_rows.bottom();
    canvas.separator(area, 0);

    let Ok(item) = app.item() else {
        return;
    };
    let text = caption(app, &item);
    let rows = wrap(&text, usize::from(area.width).max(1));
    canvas
        .row(area, 1)
        .write(&text[rows[0].clone()], Tone::Quiet);
    if let Some(second) = rows.get(1) {
        let rest = &text[second.start..];
        canvas.row(area, 2).write_clipped(rest, Tone::Quiet);
    }
}

/// Lists what is directly in a folder, as the tree would.
pub fn draw_contents(app: &App, canvas: &mut Canvas, area: Rect, folder: &ItemId) {
    let preset = app.listed();
    let mut contents = Vec::new();
    for (index, item) in preset.items.iter().enumerate() {
        if item.parent.as_ref() == Some(folder) && !is_bare_divider(preset, index) {
            contents.push(index);
        }
    }

    let height = usize::from(area.height);
    for (line, &index) in contents.iter().take(height).enumerate() {
        let mut pen = canvas.row(area, line);
        let left = contents.len() - line;
        if line + 1 == height && left > 1 {
            pen.write(&format!("… and {left} more"), Tone::Quiet);
        } else {
            draw_item(app, &mut pen, index, None);
        }
    }
}

/// What the rows are marked for. It is worked out once for a frame.
struct RowMarks<'a> {
    selection: FxHashSet<ItemId>,
    problems: FxHashMap<&'a ItemId, Severity>,
    /// The items of each merge group, the outermost group first.
    merges: Vec<Range<usize>>,
}

impl<'a> RowMarks<'a> {
    fn of(app: &'a App) -> Self {
        let preset = app.listed();
        let groups = preset.merges.iter();
        let mut merges: Vec<_> = groups
            .filter_map(|group| preset.merge_range(group))
            .collect();
        merges.sort_by_key(|rows| std::cmp::Reverse(rows.len()));

        Self {
            selection: app.tree.selection().into_iter().collect(),
            problems: worst_problems(app),
            merges,
        }
    }
}

fn draw_frame(app: &App, canvas: &mut Canvas, selected: usize) {
    let tree = &app.tree;
    let title = match tree.filter.narrowing {
        RowFilter::All => app.listing.title().to_owned(),
        narrowing => format!("{}: {narrowing}", app.listing.title()),
    };

    let count = tree.rows.len();
    let mut note = format!("{}/{count}", (tree.position() + 1).min(count));
    if selected > 0 {
        note = format!("{selected} selected · {note}");
    }
    canvas.frame(app.areas.tree, &title, &note, app.focus == Pane::Tree);
}

fn draw_query(app: &App, canvas: &mut Canvas) {
    let area = query_area(app);
    let x = app.areas.tree_rows.x;
    canvas.row(Rect { x, ..area }, 0).write(" /", Tone::Key);

    let filter = &app.tree.filter;
    let has_focus = filter.is_open && app.dialogs.is_empty();
    canvas.field(area, &filter.query.field, has_focus, |_| Tone::Text);
}

/// Says what to do about a tree with no rows.
fn draw_advice(app: &App, canvas: &mut Canvas) {
    let advice = if shows_filter(app) {
        "Nothing matches. Esc shows all again.".to_owned()
    } else if app.listing.is_scene_texts() {
        let (open, new) = (app.key_for("open"), app.key_for("new-folder"));
        format!(
            "The scene has no lorebook, card or note. {open} opens one, and {new} starts a lorebook."
        )
    } else if !app.listing.is_preset() {
        "This folder has no prompt files.".to_owned()
    } else {
        format!("No prompts yet. {} adds one.", app.key_for("new-prompt"))
    };
    let area = app.areas.tree_rows.inner(Margin::new(1, 0));
    canvas.page(area, &wrapped_text(&advice, Tone::Quiet, area.width));
}

fn draw_row(app: &App, canvas: &mut Canvas, marks: &RowMarks, line: usize) {
    let tree = &app.tree;
    let area = app.areas.tree_rows;
    let row = &tree.rows[tree.scroll + line];
    let item = row.index.map(|index| &*app.listed().items[index]);
    let is_selected = marks.selection.contains(&row.id);
    let is_drop_target = tree.drop_target.as_ref() == Some(&row.id);

    // The outermost group is drawn on the frame, where no other mark competes with it.
    let next = tree
        .rows
        .get(tree.scroll + line + 1)
        .and_then(|next| next.index);
    let mut brackets = marks
        .merges
        .iter()
        .filter_map(|rows| bracket(rows, row.index?, next));
    if let Some(outermost) = brackets.next() {
        canvas.margin_mark(area, line, outermost, Tone::Slot);
    }

    let mut pen = canvas.row(area, line);
    if row.id == tree.cursor && app.focus == Pane::Tree {
        pen.highlight(Tone::Cursor);
    } else if row.id == tree.cursor || is_selected || is_drop_target {
        pen.highlight(Tone::Selected);
    }

    let (mark, tone) = if is_drop_target {
        ("→", Tone::Key)
    } else if is_selected {
        ("┃", Tone::Key)
    } else if tree.changed.contains(&row.id) {
        ("•", Tone::Warning)
    } else if item.is_some_and(|item| is_unsaved(app, item)) {
        ("*", Tone::Warning)
    } else {
        (brackets.next().unwrap_or(" "), Tone::Slot)
    };
    pen.write(mark, tone);

    let indent = switch_columns(tree, row, area.width.into()).start - 1;
    if tree.has_folders {
        let fold_mark = match (row.is_folder, tree.is_folded(&row.id)) {
            (true, true) => "▸ ",
            (true, false) => "▾ ",
            (false, _) => "  ",
        };
        pen.write(&"│ ".repeat(indent / 2 - 1), Tone::Border);
        pen.write(fold_mark, Tone::Folder);
    }

    match row.index {
        Some(index) => draw_item(app, &mut pen, index, marks.problems.get(&row.id).copied()),
        None => {
            let unused = app.listed().items.iter().filter(|item| !item.listed);
            pen.write(&format!("Unused ({})", unused.count()), Tone::Quiet);
        }
    }
}

fn is_unsaved(app: &App, item: &Item) -> bool {
    match (&app.listing, app.session.file().saved.item(&item.id)) {
        (Listing::SceneTexts(_), _) => lore::status::is_unsaved(app, &item.id),
        (Listing::PromptFile(_), None) => false,
        (_, saved) => saved != Some(item),
    }
}

/// The worst problem of each item. A folded folder answers for the rows that it hides.
fn worst_problems(app: &App) -> FxHashMap<&ItemId, Severity> {
    let mut worst = FxHashMap::default();
    for problem in app.problems.shown() {
        if let Some(id) = &problem.item {
            worst.entry(id).or_insert(problem.severity);
        }
    }

    // Going backwards, an item is seen before the folder around it.
    let mut worst_within = worst.clone();
    for item in app.listed().items.iter().rev() {
        let (Some(folder), Some(&severity)) = (&item.parent, worst_within.get(&item.id)) else {
            continue;
        };
        let of_folder = worst_within.entry(folder).or_insert(severity);
        *of_folder = severity.min(*of_folder);
        if app.tree.is_folded(folder) {
            worst.insert(folder, *of_folder);
        }
    }
    worst
}

/// `next` is the row below on screen, since the group's last rows may be folded away.
fn bracket(rows: &Range<usize>, index: usize, next: Option<usize>) -> Option<&'static str> {
    if !rows.contains(&index) {
        return None;
    }
    let is_first = index == rows.start;
    let goes_on = next.is_some_and(|next| rows.contains(&next));
    match (is_first, goes_on) {
        (true, false) => Some("["),
        (true, true) => Some("╔"),
        (false, true) => Some("║"),
        (false, false) => Some("╚"),
    }
}

/// The count and the badges are written from the right, and the name gets the room that they leave.
fn draw_item(app: &App, pen: &mut Pen, index: usize, problem: Option<Severity>) {
    let item = &*app.listed().items[index];
    match app.listing {
        Listing::Preset => {}
        Listing::SceneTexts(_) => {
            return draw_simple_item(pen, item, lore::status::simple_row(app, index), problem);
        }
        Listing::PromptFile(_) | Listing::Collection => {
            return draw_simple_item(
                pen,
                item,
                prompt_files::rows::simple_row(app, item),
                problem,
            );
        }
    }

    let assembled = app.shown.as_ref().and_then(|shown| shown.row(&item.id));
    let is_silent = !item.enabled || assembled.is_some_and(|row| row.reason == Reason::FolderOff);

    let switch_tone = match app.listed().role(&item.role) {
        _ if is_silent => Tone::Quiet,
        _ if item.is_folder() => Tone::Folder,
        role => role.unwrap_or_default().into(),
    };
    pen.write_toned(switch_mark(app, item), |byte| match byte {
        1 => switch_tone,
        _ => Tone::Quiet,
    });

    let has_badges = pen.room() >= NARROWEST_WITH_BADGES;
    if has_badges || app.focus == Pane::Tree || item.id == app.tree.cursor {
        let (figure, figure_tone) = figure(app, item, assembled);
        pen.write_right(&format!(" {figure} "), figure_tone);
    } else {
        pen.write_right(" ", Tone::Text);
    }
    if has_badges {
        draw_badges(app, pen, item, assembled);
    }
    if item.override_text.is_some() {
        pen.write_right(" md", Tone::Slot);
    }
    if let Some(severity) = problem {
        pen.write_right(" !", severity.into());
    }

    let tone = match item.kind {
        _ if is_silent => Tone::Quiet,
        _ if item.is_folder() => Tone::Folder,
        Kind::Marker(_) | Kind::Chat | Kind::CardPrompts => Tone::Tag,
        _ => Tone::Text,
    };
    if is_divider(app.listed(), index) {
        // The folder's row, just above, has the name.
        pen.write_clipped("(its heading)", Tone::Quiet);
    } else if item.is_drawn_folder() {
        draw_ruled_name(pen, &item.name, tone);
    } else {
        pen.write_clipped(&item.name, tone);
    }
}

/// What a row shows beside its name, if it is no item of a preset.
#[derive(Default)]
pub struct SimpleRow {
    /// `None` if it cannot be switched.
    pub is_on: Option<bool>,
    /// Its tokens, or a word for why it has none.
    pub figure: String,
    pub is_sent: bool,
    pub is_broken: bool,
}

fn draw_simple_item(pen: &mut Pen, item: &Item, row: SimpleRow, problem: Option<Severity>) {
    if let Some(is_on) = row.is_on {
        pen.write_toned(check_box(is_on), |byte| match byte {
            1 => Tone::System,
            _ => Tone::Quiet,
        });
        pen.skip(1);
    }

    let figure_tone = if row.is_sent { Tone::Text } else { Tone::Quiet };
    let figure = clipped(&row.figure, pen.room() / 2);
    pen.write_right(&format!(" {figure} "), figure_tone);
    if row.is_broken {
        pen.write_right(" !", Tone::Error);
    } else if let Some(severity) = problem {
        pen.write_right(" !", severity.into());
    }

    let tone = match item.kind {
        _ if row.is_on == Some(false) => Tone::Quiet,
        Kind::Folder => Tone::Folder,
        Kind::Input => Tone::Slot,
        Kind::Include | Kind::Chat => Tone::Tag,
        _ => Tone::Text,
    };
    pen.write_clipped(&item.name, tone);
}

/// The lines around a name such as `=== Style ===` are faint, and are the first to go when it does not fit.
fn draw_ruled_name(pen: &mut Pen, name: &str, tone: Tone) {
    let is_rule = |c: char| c == ' ' || is_divider_line(c);
    let words = name.trim_matches(is_rule);
    if width(name) > pen.room() {
        pen.write_clipped(words, tone);
        return;
    }

    let (before, rest) = name.split_at(name.len() - name.trim_start_matches(is_rule).len());
    pen.write(before, Tone::Border).write(words, tone);
    pen.write(&rest[words.len()..], Tone::Border);
}

fn draw_badges(app: &App, pen: &mut Pen, item: &Item, assembled: Option<ItemRow>) {
    if assembled.is_some_and(|row| row.sent && row.reason == Reason::Overridden) {
        pen.write_right(&format!(" {}", Reason::Overridden.label()), Tone::Quiet);
    }
    if let Some(words) = matched_words(app, item) {
        let words = clipped(words, pen.room() / 3);
        pen.write_right(&format!(" \"{words}\""), Tone::Quiet);
    }
    if let Some(depth) = item.depth
        && item.position != Position::Relative
    {
        pen.write_right(&format!(" @{depth}"), Tone::Quiet);
    }

    // Colour alone would not tell everyone the role.
    match app.listed().role(&item.role) {
        _ if item.kind != Kind::Prompt => {}
        Some(Role::User) => _ = pen.write_right(" user", Tone::User),
        Some(Role::Assistant) => _ = pen.write_right(" asst", Tone::Assistant),
        _ => {}
    }
}

fn switch_mark(app: &App, item: &Item) -> &'static str {
    let is_choice =
        app.listed().pick_one_folder_of(item).is_some() || item.exclusive_group().is_some();
    match (is_choice, item.enabled) {
        (true, true) => "(•) ",
        (true, false) => "( ) ",
        (false, true) => "[x] ",
        (false, false) => "[ ] ",
    }
}

/// The item's tokens, or why it is not sent, or what switching it on would cost.
fn figure(app: &App, item: &Item, assembled: Option<ItemRow>) -> (String, Tone) {
    match (assembled, app.switches.cost(item)) {
        (Some(row), _) if row.sent => (row.figure(), Tone::Text),
        (Some(row), _) if item.is_folder() && row.reason == Reason::Empty => {
            ("-".to_owned(), Tone::Quiet)
        }
        (Some(row), _) if item.enabled && row.reason != Reason::Off => {
            (row.reason.label().to_owned(), Tone::Quiet)
        }
        (_, Some(cost)) => (cost.figure(), Tone::Quiet),
        (_, None) => (String::new(), Tone::Quiet),
    }
}

/// The first words in the chat that the item's rule matched.
fn matched_words<'a>(app: &'a App, item: &Item) -> Option<&'a str> {
    let shown = app.shown.as_ref()?;
    let ledger = &shown.report.assembly.ledger;
    let row = shown.index_of(&item.id)?;
    if ledger.items[row] == Reason::NoMatch {
        return None;
    }
    let (_, found) = ledger.findings.get(&row)?.hits.first()?;
    Some(&found.words)
}
