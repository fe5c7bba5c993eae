//! Draws the replies' pane.

use ratatui::layout::Rect;

use super::Replies;
use super::page::ReplyPage;
use crate::tui::app::{App, Pane};
use crate::tui::areas::inside;
use crate::tui::canvas::Canvas;

/// In a lower pane, the reply gets all the rows.
const LOWEST_WITH_FIGURES: u16 = 6;

pub fn arrange(app: &mut App) {
    let inner = inside(app.areas.reply);
    if inner.is_empty() {
        return;
    }

    let replies = &mut app.replies;
    let columns = usize::from(inner.width);
    let forecast = match &app.forecast {
        Some(forecast) if !replies.is_outdated => Some(forecast.prefix.tokens),
        _ => None,
    };
    let page = match replies.page.take() {
        Some(page) if (page.columns, page.forecast) == (columns, forecast) => page,
        _ => ReplyPage::new(replies, columns, forecast),
    };

    let [_, body, _] = parts(&page, inner);
    let lowest = page.body.len().saturating_sub(body.height.into());
    if replies.follows_end || replies.scroll > lowest {
        replies.scroll = lowest;
    }
    replies.page = Some(page);
}

/// The areas above the body, of the body, and below it. Each of the outer two includes a line that sets it off.
fn parts(page: &ReplyPage, inner: Rect) -> [Rect; 3] {
    let height = |rows: usize| match rows {
        _ if inner.height < LOWEST_WITH_FIGURES => 0,
        0 => 0,
        rows => (rows + 1).min(usize::from(inner.height * 2 / 5)) as u16,
    };
    let (above, below) = (height(page.above.len()), height(page.below.len()));

    let from = |offset: u16, height: u16| Rect {
        y: inner.y + offset,
        height,
        ..inner
    };
    [
        from(0, above),
        from(above, inner.height - above - below),
        from(inner.height - below, below),
    ]
}

pub fn draw(app: &App, canvas: &mut Canvas) {
    let (pane, replies) = (app.areas.reply, &app.replies);
    let Some(page) = replies.page.as_ref().filter(|_| !pane.is_empty()) else {
        return;
    };
    canvas.frame(
        pane,
        &title(replies),
        &note(replies),
        app.focus == Pane::Reply,
    );

    let [above, body, below] = parts(page, inside(pane));
    if !above.is_empty() {
        let line = usize::from(above.height) - 1;
        canvas.chart(above, &page.above[..line]);
        canvas.separator(above, line);
    }

    canvas.chart(body, page.body.get(replies.scroll..).unwrap_or_default());
    canvas.list_scrollbar(pane, body, replies.scroll, page.body.len());

    if !below.is_empty() {
        canvas.separator(below, 0);
        let rows = Rect {
            y: below.y + 1,
            height: below.height - 1,
            ..below
        };
        canvas.chart(rows, &page.below);
    }
}

fn title(replies: &Replies) -> String {
    if let Some(comparison) = &replies.comparison {
        return comparison.caption(&comparison.pairings[replies.position]);
    }

    let model = replies.answers.get(replies.position);
    let model = model.map_or("", |answer| &answer.model);
    if replies.kept_as_turn == Some(replies.position) {
        format!("Reply, kept in the chat · {model}")
    } else if replies.is_outdated {
        format!("Reply to an earlier request · {model}")
    } else {
        format!("Reply · {model}")
    }
}

fn note(replies: &Replies) -> String {
    let mut facts = Vec::new();
    if replies.is_running() {
        facts.push("receiving…".to_owned());
    }

    let answer = replies.answers.get(replies.position);
    let turn = replies.received.get(&replies.position);
    if replies.shows_raw {
        facts.push("raw".to_owned());
    } else if let (Some(answer), Some(turn)) = (answer, turn)
        && turn.shown != answer.reply.text
    {
        facts.push("after the scripts".to_owned());
    }

    if replies.count() > 1 {
        facts.push(format!("{}/{}", replies.position + 1, replies.count()));
    }
    facts.join(" · ")
}
