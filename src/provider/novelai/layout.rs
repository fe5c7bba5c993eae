//! Writes the admitted pieces as one prompt. A heading or a marker is charged to the text that it opens.

use super::super::RequestInput;
use super::models::{Layout, XIALONG_STARS, XIALONG_SYSTEM};
use super::sources::{Piece, Sort};
use super::{model, speaker};
use crate::model::{Origin, Setting, Source, Text};

const FACTS: [(Setting, &str); 4] = [
    (Setting::Author, "Author"),
    (Setting::Title, "Title"),
    (Setting::Tags, "Tags"),
    (Setting::Genre, "Genre"),
];
const PERSISTENT: &str = "Relevant persistent information:\n";

/// Text that is there because of the model.
fn frame(text: &str) -> Text {
    Text::with_origin(text, Origin::new(Source::Setting(Setting::Model)).derived())
}

fn joined<'a>(texts: impl IntoIterator<Item = &'a Text>, separator: &str) -> Text {
    Text::join(texts.into_iter().filter(|text| !text.is_empty()), separator)
}

fn headed(heading: &str, text: Text) -> Text {
    if text.is_empty() {
        text
    } else {
        text.prefixed(heading)
    }
}

pub fn prompt(order: RequestInput, pieces: &[&Piece]) -> Text {
    let lines = |sort: Sort| {
        joined(
            pieces
                .iter()
                .filter(|piece| piece.sort == sort)
                .map(|piece| &piece.text),
            "\n",
        )
    };
    let (layout, name) = (model(order.target).layout, speaker(order));
    let prefills = pieces.iter().filter(|piece| piece.sort == Sort::Prefill);
    let prefill = joined(prefills.map(|piece| &piece.text), "");
    let is_named = layout == Layout::Xialong || prefill.starts_with(&format!("{name}:"));
    let prefill = if is_named {
        prefill
    } else {
        headed(&format!("{name}: "), prefill)
    };
    let (personality, memories) = (lines(Sort::Personality), lines(Sort::Memory));
    if layout == Layout::Story {
        let characters = headed(
            &format!("Characters:\n{}\n", order.scene.character()),
            personality,
        );
        let header = joined(
            [
                &brackets(order),
                &characters,
                &headed("Server Notes:\n", memories),
            ],
            "\n",
        );
        let history = joined([&lines(Sort::History), &prefill], "\n");
        let [samples, history] =
            [lines(Sort::Sample), history].map(|turns| headed("[ Style: chat ]\n", turns));
        let mut story = joined([&header, &samples, &history], "\n***\n");
        if prefill.is_empty() {
            story.append(&frame(&format!("\n{name}: ")));
        }
        return story;
    }
    let header = if layout == Layout::Xialong {
        brackets(order)
    } else {
        Text::default()
    };
    let persistent = headed(PERSISTENT, joined([&header, &personality, &memories], "\n"));
    let of_sort = |sort: Sort| {
        pieces
            .iter()
            .copied()
            .filter(move |piece| piece.sort == sort)
    };
    chat(
        order,
        persistent,
        of_sort(Sort::Sample).chain(of_sort(Sort::History)),
        prefill,
    )
}

fn chat<'a>(
    order: RequestInput,
    persistent: Text,
    turns: impl Iterator<Item = &'a Piece>,
    prefill: Text,
) -> Text {
    let is_xialong = model(order.target).layout == Layout::Xialong;
    let thinks = order.effort().map_or(!is_xialong, |effort| effort > 0);
    let (past_reply, after_user, next_reply) = match (is_xialong, thinks) {
        (false, true) => ("<think></think>", "", "<think></think>"),
        (false, false) => ("/nothink", "", "/nothink"),
        (true, true) => ("<think></think>", "", "<think>"),
        (true, false) => ("<think></think>", "\n/nothink", "<think></think>"),
    };
    let users = |mut text: Text| {
        text.glue(after_user, &Text::default());
        text.prefixed("<|user|>\n")
    };
    let opening = if is_xialong {
        format!("[gMASK]<sop>\n<|system|>\n{XIALONG_SYSTEM}")
    } else {
        "[gMASK]<sop>".to_owned()
    };
    let (mut lines, mut persistent) = (
        vec![frame(&opening)],
        Some(persistent).filter(|text| !text.is_empty()),
    );
    for turn in turns {
        lines.push(match turn.is_reply {
            true => turn
                .text
                .prefixed(&format!("<|assistant|>\n{past_reply}\n")),
            false => users(joined(
                persistent.take().iter().chain([&turn.text]),
                "\n***\n",
            )),
        });
    }
    lines.extend(persistent.map(users));
    lines.push(frame(&format!("<|assistant|>\n{next_reply}")));
    lines.push(if prefill.is_empty() && !is_xialong {
        frame(&format!("{}:", speaker(order)))
    } else {
        prefill
    });
    joined(&lines, "\n")
}

/// `[ Author: a; Title: t ][ S: 4 ]`, of which the model knows the genre and the quality to aim for.
fn brackets(order: RequestInput) -> Text {
    let (model, settings) = (model(order.target), &order.target.settings);
    let fact = |(setting, label): (Setting, &str)| {
        headed(
            &format!("{label}: "),
            Text::new(settings.text(setting), Source::Setting(setting)).trimmed(),
        )
    };
    let mut header = headed("[ ", joined(&FACTS.map(fact), "; "));
    if !header.is_empty() {
        header.glue(" ]", &Text::default());
    }
    let stars = settings
        .number(Setting::Stars)
        .or((model.layout == Layout::Xialong).then_some(XIALONG_STARS));
    if let Some(stars) = stars.filter(|stars| model.takes_stars && (1.0..=5.0).contains(stars)) {
        header.push(
            &format!("[ S: {stars} ]"),
            Origin::new(Source::Setting(Setting::Stars)).derived(),
        );
    }
    header
}
