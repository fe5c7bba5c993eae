//! What SillyTavern's page does to variables as it draws a chat.
//!
//! It expands "Start Reply With" for every text that it draws, which is imitated. What the creator notes and the
//! display scripts write is only reported, since how often they run depends on what the user looks at.

use std::collections::BTreeSet;

use super::scripts;
use crate::assemble::run::AssemblyRun;
use crate::model::{CardField, Diagnostic, ProblemCode, Source, Text};
use crate::template::syntax::uses;
use crate::template::{PassOptions, Variables, is_timeless, parse};

/// The messages of the screen that is shown before any chat is opened.
const WELCOME_MESSAGES: usize = 2;
/// Older messages, except the first, are not drawn until the user asks for them.
const DRAWN_MESSAGES: usize = 100;

/// That screen is a chat of its own with no card, so only what it does to global variables lasts.
pub fn draw_welcome_screen(run: &mut AssemblyRun) {
    let mut set_aside = Variables::default();
    run.macros.variables.swap_local(&mut set_aside);
    expand_prefix(run, WELCOME_MESSAGES, false);
    run.macros.variables.swap_local(&mut set_aside);
}

pub fn draw_chat(run: &mut AssemblyRun) {
    let mut texts = 0;
    let chat = &run.macros.chat;
    let newest = chat.iter().skip(1).rev().take(DRAWN_MESSAGES);
    for turn in newest.chain(chat.first()) {
        texts += usize::from(!turn.as_str().is_empty());
        texts += usize::from(!turn.message.reasoning.is_empty());
    }
    draw_texts(run, texts);
}

pub fn draw_texts(run: &mut AssemblyRun, count: usize) {
    expand_prefix(run, count, true);
}

fn expand_prefix(run: &mut AssemblyRun, count: usize, has_card: bool) {
    let prefix = &run.scene.profile.reply_prefix;
    if !run.quirks.reply_prefix || is_timeless(prefix) {
        return;
    }
    for _ in 0..count {
        let options = PassOptions {
            inside_card: !has_card,
            ..PassOptions::default()
        };
        let text = Text::new(prefix, Source::ReplyPrefix);
        run.macros.expand_with(text, options);
    }
}

pub fn report_unwritten_variables(run: &mut AssemblyRun) {
    if !run.quirks.reports_differences {
        return;
    }

    let mut names = BTreeSet::new();
    if let Some(card) = run.scene.card() {
        names.extend(written_variables(card.field(CardField::CreatorNotes)));
    }
    let mut repeats_matches = false;
    for script in scripts::display_scripts(run) {
        names.extend(written_variables(&script.replace));
        repeats_matches |= script.replace.contains('$') || script.replace.contains("{{match}}");
    }
    // A replacement is expanded with the match in it, which runs the message's own macros.
    if repeats_matches {
        for message in run.scene.chat.messages.iter().rev().take(DRAWN_MESSAGES) {
            names.extend(written_variables(&message.text));
        }
    }
    if names.is_empty() {
        return;
    }

    let names: Vec<&str> = names.into_iter().collect();
    let message = format!(
        "as SillyTavern draws its page, creator notes or display scripts may write to {}; that is not done here",
        names.join(", ")
    );
    run.report(Diagnostic::new(ProblemCode::NotImitated, message));
}

fn written_variables(text: &str) -> Vec<&str> {
    uses(text, &parse(text))
        .into_iter()
        .filter(|found| found.operation.writes())
        .map(|found| &text[found.name])
        .collect()
}
