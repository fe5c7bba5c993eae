//! The pane of replies. This file holds its state: the answers to one request, or a comparison of two.

pub mod asking;
pub mod comparing;
pub mod draw;
pub mod endpoint_form;
pub mod kept;
mod page;
pub mod reading;

use rustc_hash::FxHashMap;

use crate::assemble::ReceivedTurn;
use crate::model::{Answer, RequestId};
use crate::sending::{ReplyComparison, StopSwitch};
use crate::store::addresses::Correction;
use comparing::ComparisonOptions;
use endpoint_form::NewEndpoint;
use kept::KeptReplies;
use page::ReplyPage;

#[derive(Default)]
pub struct Replies {
    pub is_open: bool,
    /// The user has closed the pane, so kept replies do not open it again.
    was_closed: bool,

    /// The request that `answers` are to. They are shown unless there is a comparison.
    request: Option<RequestId>,
    answers: Vec<Answer>,
    pub comparison: Option<ReplyComparison>,
    /// What the scripts make of each whole answer, by its index among the answers or the comparison's questions.
    received: FxHashMap<usize, ReceivedTurn>,
    /// The answer, or the comparison's pairing, that is in view.
    position: usize,
    /// The answer that has become a trial turn.
    kept_as_turn: Option<usize>,
    /// The request on screen is no longer the one that was answered.
    is_outdated: bool,
    /// The revisions of the preset and the scene when the last reply ended.
    ended_at: [u64; 2],
    /// The user has edited on since the reply ended. Where only one of the two fits, the preview is then shown.
    pub gives_way: bool,
    /// How the provider's last count compared with our estimate for the model on screen.
    pub correction: Option<Correction>,

    /// It is there while requests are on their way.
    stop: Option<StopSwitch>,
    /// Why the server has not begun to answer.
    waiting: Option<String>,

    shows_raw: bool,
    scroll: usize,
    /// The view stays at the end of a reply as it grows.
    follows_end: bool,
    /// This is dropped at each change, and laid out again for the next frame.
    page: Option<ReplyPage>,

    options: ComparisonOptions,
    new_endpoint: NewEndpoint,
}

impl Replies {
    pub fn is_running(&self) -> bool {
        self.stop.is_some()
    }

    /// How many answers or pairings there are to step through.
    fn count(&self) -> usize {
        match &self.comparison {
            Some(comparison) => comparison.pairings.len(),
            None => self.answers.len(),
        }
    }

    fn go_to(&mut self, position: usize) {
        self.position = position.min(self.count().saturating_sub(1));
        self.scroll = 0;
        self.follows_end = false;
        self.page = None;
    }

    pub fn scroll_by(&mut self, rows: isize) {
        self.scroll = self.scroll.saturating_add_signed(rows);
        self.follows_end = rows == isize::MAX;
    }

    /// Starts on the answers to another request, or on a comparison.
    fn clear(&mut self) {
        self.request = None;
        self.answers.clear();
        self.comparison = None;
        self.received.clear();
        self.kept_as_turn = None;
        self.is_outdated = false;
        self.gives_way = false;
        self.go_to(0);
    }

    /// Takes in what is kept for the request on screen. If it has no replies, the last ones stay in view.
    pub fn recall(&mut self, kept: KeptReplies, revisions: [u64; 2]) {
        self.correction = kept.correction;
        self.is_outdated = self.request != Some(kept.request);
        self.page = None;

        self.gives_way = self.is_outdated && !self.is_running() && revisions != self.ended_at;

        let is_comparing = self.comparison.is_some() && self.is_open;
        if !self.is_outdated || kept.answers.is_empty() || self.is_running() || is_comparing {
            return;
        }

        self.clear();
        self.request = Some(kept.request);
        for (index, (answer, received)) in kept.answers.into_iter().enumerate() {
            self.answers.push(answer);
            self.received.insert(index, received);
        }
        self.go_to(usize::MAX);
        self.is_open |= !self.was_closed;
    }
}
