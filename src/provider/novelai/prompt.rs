//! Writes the admitted pieces as one prompt. A heading or a marker is charged to the text that it opens.

use super::models::{StoryFormat, XIALONG_STARS, XIALONG_SYSTEM};
use super::pieces::{Piece, PieceKind};
use super::{model, speaker};
use crate::model::{Origin, Setting, Source, Text};
use crate::provider::RequestInput;

/// What NovelAI calls ATTG.
const STORY_FACTS: [(Setting, &str); 4] = [
    (Setting::Author, "Author"),
    (Setting::Title, "Title"),
    (Setting::Tags, "Tags"),
    (Setting::Genre, "Genre"),
];
const BACKGROUND_HEADING: &str = "Relevant persistent information:\n";
const CHAT_HEADING: &str = "[ Style: chat ]\n";
const SECTION_BREAK: &str = "\n***\n";

pub fn write(input: RequestInput, pieces: &[&Piece]) -> Text {
    match model(input.target).format {
        StoryFormat::Story => story(input, pieces),
        StoryFormat::Glm | StoryFormat::Xialong => chat(input, pieces),
    }
}

fn story(input: RequestInput, pieces: &[&Piece]) -> Text {
    let characters_heading = format!("Characters:\n{}\n", input.scene.character());
    let characters = headed(&characters_heading, lines(pieces, PieceKind::Personality));
    let memories = headed("Server Notes:\n", lines(pieces, PieceKind::Memory));
    let header = join_non_empty([&bracket_line(input), &characters, &memories], "\n");

    let examples = headed(CHAT_HEADING, lines(pieces, PieceKind::Example));
    let prefill = prefill(input, pieces);
    let history = join_non_empty([&lines(pieces, PieceKind::History), &prefill], "\n");
    let history = headed(CHAT_HEADING, history);

    let mut story = join_non_empty([&header, &examples, &history], SECTION_BREAK);
    if prefill.is_empty() {
        story.append(&template_text(&format!("\n{}: ", speaker(input))));
    }
    story
}

/// What the chat template puts around turns to switch thinking on or off.
struct ThinkingTags {
    before_past_reply: &'static str,
    after_user: &'static str,
    before_next_reply: &'static str,
}

impl ThinkingTags {
    fn new(input: RequestInput, is_xialong: bool) -> Self {
        let thinks = match input.effort() {
            Some(effort) => effort > 0,
            None => !is_xialong,
        };
        let (before_past_reply, after_user, before_next_reply) = match (is_xialong, thinks) {
            (false, true) => ("<think></think>", "", "<think></think>"),
            (false, false) => ("/nothink", "", "/nothink"),
            (true, true) => ("<think></think>", "", "<think>"),
            (true, false) => ("<think></think>", "\n/nothink", "<think></think>"),
        };
        Self {
            before_past_reply,
            after_user,
            before_next_reply,
        }
    }

    fn user_turn(&self, mut text: Text) -> Text {
        text.glue(self.after_user, &Text::default());
        text.prefixed("<|user|>\n")
    }

    fn past_reply(&self, text: &Text) -> Text {
        text.prefixed(&format!("<|assistant|>\n{}\n", self.before_past_reply))
    }
}

fn chat(input: RequestInput, pieces: &[&Piece]) -> Text {
    let is_xialong = model(input.target).format == StoryFormat::Xialong;
    let tags = ThinkingTags::new(input, is_xialong);

    let mut turns = vec![template_text("[gMASK]<sop>")];
    let mut header = Text::default();
    if is_xialong {
        turns[0] = template_text(&format!("[gMASK]<sop>\n<|system|>\n{XIALONG_SYSTEM}"));
        header = bracket_line(input);
    }

    // The background opens the user's first turn, or is a turn of its own if the user has none.
    let characters = lines(pieces, PieceKind::Personality);
    let memories = lines(pieces, PieceKind::Memory);
    let background = join_non_empty([&header, &characters, &memories], "\n");
    let mut background = headed(BACKGROUND_HEADING, background);
    for turn in of_kind(pieces, PieceKind::Example).chain(of_kind(pieces, PieceKind::History)) {
        if turn.is_reply {
            turns.push(tags.past_reply(&turn.text));
        } else {
            let background = std::mem::take(&mut background);
            let text = join_non_empty([&background, &turn.text], SECTION_BREAK);
            turns.push(tags.user_turn(text));
        }
    }
    if !background.is_empty() {
        turns.push(tags.user_turn(background));
    }

    let opening = format!("<|assistant|>\n{}", tags.before_next_reply);
    turns.push(template_text(&opening));
    let prefill = prefill(input, pieces);
    if prefill.is_empty() && !is_xialong {
        turns.push(template_text(&format!("{}:", speaker(input))));
    } else {
        turns.push(prefill);
    }
    join_non_empty(&turns, "\n")
}

/// The start of the reply. Every model but Xialong needs the speaker's name before it.
fn prefill(input: RequestInput, pieces: &[&Piece]) -> Text {
    let texts = of_kind(pieces, PieceKind::Prefill).map(|piece| &piece.text);
    let prefill = join_non_empty(texts, "");

    let name = speaker(input);
    let is_xialong = model(input.target).format == StoryFormat::Xialong;
    if is_xialong || prefill.starts_with(&format!("{name}:")) {
        prefill
    } else {
        headed(&format!("{name}: "), prefill)
    }
}

/// `[ Author: a; Title: t ][ S: 4 ]`, which tells the model the genre and the quality to aim for.
fn bracket_line(input: RequestInput) -> Text {
    let model = model(input.target);
    let settings = &input.target.settings;

    let mut facts = Vec::new();
    for (setting, label) in STORY_FACTS {
        let value = Text::new(settings.text(setting), Source::Setting(setting)).trimmed();
        facts.push(headed(&format!("{label}: "), value));
    }
    let mut line = headed("[ ", join_non_empty(&facts, "; "));
    if !line.is_empty() {
        line.glue(" ]", &Text::default());
    }

    let stars = match settings.number(Setting::Stars) {
        None if model.format == StoryFormat::Xialong => Some(XIALONG_STARS),
        stars => stars,
    };
    if let Some(stars) = stars
        && model.takes_stars
        && (1.0..=5.0).contains(&stars)
    {
        let origin = Origin::new(Source::Setting(Setting::Stars)).derived();
        line.push(&format!("[ S: {stars} ]"), origin);
    }
    line
}

fn of_kind<'a>(pieces: &[&'a Piece], kind: PieceKind) -> impl Iterator<Item = &'a Piece> {
    pieces
        .iter()
        .copied()
        .filter(move |piece| piece.kind == kind)
}

/// The pieces of one kind, each on a line of its own.
fn lines(pieces: &[&Piece], kind: PieceKind) -> Text {
    join_non_empty(of_kind(pieces, kind).map(|piece| &piece.text), "\n")
}

/// An empty text gets no heading.
fn headed(heading: &str, text: Text) -> Text {
    if text.is_empty() {
        text
    } else {
        text.prefixed(heading)
    }
}

/// Text that is there because of the model.
fn template_text(text: &str) -> Text {
    Text::with_origin(text, Origin::new(Source::Setting(Setting::Model)).derived())
}

fn join_non_empty<'a>(texts: impl IntoIterator<Item = &'a Text>, separator: &str) -> Text {
    Text::join(texts.into_iter().filter(|text| !text.is_empty()), separator)
}
