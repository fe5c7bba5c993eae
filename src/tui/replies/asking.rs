//! Sending from the app: the user's consent, the thread that waits for the model, and taking in what it reports.

use std::rc::Rc;
use std::sync::Arc;

use super::kept::{KeptRepliesJob, received};
use super::{Replies, endpoint_form};
use crate::assemble::ReceivedTurn;
use crate::model::{Answer, Refusal, Reply};
use crate::report::Caches;
use crate::sending::{AskEvent, Courier, Progress, Question, StopSwitch, wording};
use crate::store::addresses;
use crate::tui::app::{App, Effect, Outcome, Pane};
use crate::tui::dialog::{Callback, Menu, MenuEntry};
use crate::tui::inspect::request::sendable;
use crate::tui::layout;
use crate::tui::theme::Tone;

pub fn send(app: &mut App) -> Outcome {
    refuse_if_running(app)?;
    let report = sendable(app)?;

    let preferences = &app.preferences;
    let preset_file = &app.session.file().document.file.text;
    let question = match Question::new(
        report,
        preset_file,
        &preferences.send_to,
        &preferences.config,
    ) {
        Ok(question) => Arc::new(question),
        Err(obstacle) => return endpoint_form::open_because(app, &obstacle),
    };

    let questions = [question.clone()];
    let begin = move |app: &mut App| {
        let replies = &mut app.replies;
        if replies.request != Some(question.id) || replies.comparison.is_some() {
            replies.clear();
            replies.request = Some(question.id);
        }
        replies.is_outdated = false;
        replies.answers.push(question.answer(Reply::default()));
        replies.go_to(usize::MAX);
        replies.follows_end = true;
        start(app, vec![question.clone()])
    };
    with_consent(app, &questions, Rc::new(begin))
}

pub(super) fn refuse_if_running(app: &App) -> Outcome {
    if app.replies.is_running() {
        let key = app.key_for("back");
        return Err(Refusal(format!("a reply is still coming; {key} stops it")));
    }
    Ok(())
}

/// Asks before the first request to an address, and before several that may be charged. This machine needs no question.
pub(super) fn with_consent(app: &mut App, questions: &[Arc<Question>], then: Callback) -> Outcome {
    let folders = app.sources.selection.folders.clone();
    let mut remote = Vec::new();
    for question in questions {
        let address = &question.destination.address;
        if !address.is_loopback() {
            remote.push(address.to_string());
        }
    }
    let is_known = |address: &String| addresses::is_approved(&folders, address);
    if remote.len() <= 1 && remote.iter().all(is_known) {
        return then(app);
    }

    let title = if questions.len() == 1 {
        "Send to this address, now and from now on?"
    } else {
        "Send these requests?"
    };
    let body = wording::outlay(questions).into_iter();
    let body = body.map(|line| (line, Tone::Text)).collect();
    remote.dedup();
    let approve = move |app: &mut App| {
        for address in &remote {
            addresses::approve(&folders, address)?;
        }
        then(app)
    };

    let answers = vec![
        MenuEntry::new("Send", approve).keys("y"),
        MenuEntry::new("Do not send", |_| Ok(())).keys("n"),
        MenuEntry::new("Choose another endpoint", endpoint_form::open).keys("e"),
    ];
    app.open(Menu::question(title, body, answers))
}

/// Opens the pane, and has the requests sent.
pub(super) fn start(app: &mut App, questions: Vec<Arc<Question>>) -> Outcome {
    let stop = StopSwitch::default();
    app.replies.stop = Some(stop.clone());
    app.replies.is_open = true;
    app.replies.was_closed = false;
    app.replies.gives_way = false;
    if app.replies.comparison.is_some() || !layout::has_room_for_reply(app) {
        app.focus = Pane::Reply;
    }

    let courier = Courier {
        config: app.preferences.config.send,
        folders: app.sources.selection.folders.clone(),
        stop,
    };
    app.effect(Effect::Ask(Box::new(AskJob { courier, questions })))
}

/// What has arrived stays. The pane counts as busy until the thread has let go of the connection.
pub fn stop(app: &mut App) -> Outcome {
    if let Some(stop) = &app.replies.stop {
        stop.throw();
    }
    app.say("Stopped.")
}

pub struct AskJob {
    courier: Courier,
    questions: Vec<Arc<Question>>,
}

/// Each index is that of a question.
pub enum AskUpdate {
    Began(usize),
    Progress(usize, Progress),
    Answered(usize, Box<Answer>, ReceivedTurn),
    /// The error is why no key could be had.
    Ended(Result<(), String>),
}

impl AskJob {
    pub fn run(self, caches: &mut Caches, deliver: &mut dyn FnMut(AskUpdate)) {
        let ended = self.courier.ask(&self.questions, &mut |index, event| {
            deliver(match event {
                AskEvent::Began => AskUpdate::Began(index),
                AskEvent::Progress(progress) => AskUpdate::Progress(index, progress),
                AskEvent::Answered(answer) => {
                    let turn = received(&self.questions[index].report, &answer, caches);
                    AskUpdate::Answered(index, answer, turn)
                }
            });
        });
        deliver(AskUpdate::Ended(ended));
    }
}

pub fn follow(app: &mut App, update: AskUpdate) -> Outcome {
    let replies = &mut app.replies;
    replies.page = None;
    replies.waiting = None;

    match update {
        AskUpdate::Began(index) => _ = replies.answer_mut(index),
        AskUpdate::Progress(index, progress) => {
            let (_, Answer { reply, .. }) = replies.answer_mut(index);
            match progress {
                Progress::Text(piece) => reply.text += &piece,
                Progress::Reasoning(piece) => reply.reasoning += &piece,
                Progress::Waiting(why) => replies.waiting = Some(why),
            }
        }
        AskUpdate::Answered(index, answer, turn) => {
            let (place, slot) = replies.answer_mut(index);
            *slot = *answer;
            replies.received.insert(place, turn);
        }
        AskUpdate::Ended(outcome) => return end(app, outcome),
    }
    Ok(())
}

fn end(app: &mut App, outcome: Result<(), String>) -> Outcome {
    app.replies.ended_at = app.revisions();
    let replies = &mut app.replies;
    replies.stop = None;

    // No request went if there was no key, or if it was stopped at once.
    replies
        .answers
        .pop_if(|answer| answer.reply.finish.is_none());
    if replies.position >= replies.count() {
        replies.go_to(usize::MAX);
    }
    replies.is_open &= replies.count() > 0;

    // The provider's count may correct the estimate on screen.
    if let Some(shown) = &app.shown {
        let job = KeptRepliesJob::new(app, shown.report.clone());
        app.effect(Effect::Recall(Box::new(job)))?;
    }
    outcome.map_err(Refusal)
}

impl Replies {
    /// The answer to a question that is on its way, and its key in `received`.
    fn answer_mut(&mut self, question: usize) -> (usize, &mut Answer) {
        if let Some(comparison) = &mut self.comparison {
            let answer = comparison.answer_mut(question).get_or_insert_default();
            return (question, answer);
        }
        let last = self.answers.len() - 1;
        (last, &mut self.answers[last])
    }
}
