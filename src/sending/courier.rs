//! Sends the questions that the user asked for, and keeps what is learnt from the answers.

use std::sync::Arc;
use std::sync::mpsc::channel;
use std::thread;
use std::time::Duration;

use super::{Question, correction_key};
use crate::client::{ApiKey, Exchange, KeySource, Progress, StopSwitch, Timeouts};
use crate::model::Answer;
use crate::store::addresses::{self, Correction};
use crate::store::{FileError, Folders, SendConfig, replies};

pub enum AskEvent {
    Began,
    Progress(Progress),
    Answered(Box<Answer>),
}

pub struct Courier {
    pub config: SendConfig,
    pub folders: Folders,
    pub stop: StopSwitch,
}

impl Courier {
    /// Blocks until all are answered, or one has failed: the rest would most likely fail alike, and might be charged.
    ///
    /// `on_event` is given the question's index. The error is why a key could not be had, and then nothing was sent.
    pub fn ask(
        &self,
        questions: &[Arc<Question>],
        on_event: &mut dyn FnMut(usize, AskEvent),
    ) -> Result<(), String> {
        let keys = KeyRing::for_questions(questions)?;

        // A local server would queue the second request, and its time would include the first's.
        let is_local = |question: &Arc<Question>| question.destination.address.is_loopback();
        let at_once = if questions.iter().any(is_local) { 1 } else { 2 };

        let numbered: Vec<_> = questions.iter().enumerate().collect();
        let mut has_failed = false;
        for batch in numbered.chunks(at_once) {
            if has_failed || self.stop.is_thrown() {
                break;
            }

            let (sender, events) = channel();
            thread::scope(|scope| {
                for &(index, question) in batch {
                    let sender = sender.clone();
                    let key = keys.get(&question.destination.key);
                    scope.spawn(move || {
                        self.ask_one(question, key, &|event| _ = sender.send((index, event)));
                    });
                }
                drop(sender);

                for (index, event) in events {
                    if let AskEvent::Answered(answer) = &event {
                        has_failed |= answer.reply.error.is_some();
                    }
                    on_event(index, event);
                }
            });
        }
        Ok(())
    }

    fn ask_one(&self, question: &Question, key: Option<&ApiKey>, tell: &dyn Fn(AskEvent)) {
        tell(AskEvent::Began);
        let exchange = Exchange {
            address: &question.destination.address,
            key,
            call: &question.call,
            timeouts: Timeouts {
                connect: Duration::from_secs(self.config.connect_timeout.get().into()),
                silence: Duration::from_secs(self.config.silence_timeout.get().into()),
            },
            stop: &self.stop,
        };
        let reply = exchange.run(&mut |progress| tell(AskEvent::Progress(progress)));

        let mut answer = question.answer(reply);
        if let Err(error) = self.remember(question, &answer) {
            answer
                .reply
                .notes
                .push(format!("it could not be kept: {error}"));
        }
        tell(AskEvent::Answered(Box::new(answer)));
    }

    fn remember(&self, question: &Question, answer: &Answer) -> Result<(), FileError> {
        if self.config.keep_replies && !answer.reply.is_empty() {
            replies::keep(&self.folders, question.id, answer)?;
        }

        if let Some(model) = correction_key(&question.report, &question.destination.address)
            && let Some(billed @ 1..) = answer.reply.usage.input
        {
            let counted = answer.counted;
            addresses::correct(&self.folders, model, Correction { counted, billed })?;
        }
        Ok(())
    }
}

/// Each key is fetched once, since its command may ask for a passphrase.
struct KeyRing<'a>(Vec<(&'a KeySource, Option<ApiKey>)>);

impl<'a> KeyRing<'a> {
    fn for_questions(questions: &'a [Arc<Question>]) -> Result<Self, String> {
        let mut keys = Vec::new();
        for question in questions {
            let source = &question.destination.key;
            if !keys.iter().any(|(known, _)| *known == source) {
                keys.push((source, source.fetch()?));
            }
        }
        Ok(Self(keys))
    }

    fn get(&self, source: &KeySource) -> Option<&ApiKey> {
        let (_, key) = self.0.iter().find(|(known, _)| *known == source)?;
        key.as_ref()
    }
}
