//! TavernAI's `<% %>` blocks: JavaScript inside a prompt.

use std::ops::Range;

use rquickjs::convert::List;
use rquickjs::{Context, Function};
use serde_json::json;

use crate::memo::Fingerprint;
use crate::model::{ProblemCode, Text};
use crate::template::expander::Expander;
use crate::template::{MAX_VALUE, Sandbox, SandboxError};

/// The name of the global that holds the function from `scripts.js`.
const RUNNER: &str = "run blocks";

pub struct ScriptBlock {
    /// The whole block, with its delimiters.
    pub range: Range<usize>,
    /// Empty for a `<%% %%>` block, which would run only after the reply.
    code: Range<usize>,
}

pub fn script_blocks(text: &str) -> Vec<ScriptBlock> {
    let mut blocks: Vec<ScriptBlock> = Vec::new();
    let mut done = 0;
    while let Some(start) = text[done..].find("<%").map(|at| done + at) {
        let is_late = text[start..].starts_with("<%%");
        let closer = if is_late { "%%>" } else { "%>" };
        let inside = start + closer.len();
        let Some(end) = text[inside..].find(closer).map(|at| inside + at) else {
            break;
        };
        done = end + closer.len();
        blocks.push(ScriptBlock {
            range: start..done,
            code: if is_late { end..end } else { inside..end },
        });
    }
    blocks
}

/// What the runner returns: the pieces in order, then the block that threw, and why.
type RunnerOutput = List<(Vec<List<(usize, Option<String>)>>, usize, Option<String>)>;

/// A piece of the result. Each holds the index of a block.
enum ScriptPiece {
    /// The prompt's own text before the block.
    TextBefore(usize),
    Printed(usize, String),
}

struct ScriptOutput {
    pieces: Vec<ScriptPiece>,
    /// The index of the block that failed, and the cause.
    failure: Option<(usize, String)>,
}

impl ScriptOutput {
    fn from_runner(List((raw_pieces, failed_at, cause)): RunnerOutput) -> Self {
        let mut pieces = Vec::new();
        for List((index, printed)) in raw_pieces {
            pieces.push(match printed {
                Some(printed) => ScriptPiece::Printed(index, printed),
                None => ScriptPiece::TextBefore(index),
            });
        }
        let failure = cause.map(|cause| (failed_at, cause));
        Self { pieces, failure }
    }

    /// Adds the text that the script did not reach because it failed.
    fn add_remaining_text(&mut self, block_count: usize) {
        let mut next = 0;
        for piece in &self.pieces {
            if let ScriptPiece::TextBefore(index) = piece {
                next = index + 1;
            }
        }
        self.pieces
            .extend((next..=block_count).map(ScriptPiece::TextBefore));
    }
}

impl Expander<'_> {
    /// Runs one item's blocks. After an error, the blocks that remain give nothing and the text between them stays.
    pub fn run_blocks(&mut self, text: Text, sandbox: &mut Sandbox) -> Text {
        let blocks = script_blocks(&text);
        let block_origin = |index: usize| text.origin_at(blocks.get(index)?.range.start);
        let Some(first) = block_origin(0) else {
            return text;
        };
        let origin = |index: usize| block_origin(index).unwrap_or(first).derived();

        let seed = self.draw(first.source);
        let mut output = match self.call_runner(&text, &blocks, seed, sandbox) {
            Ok(output) => ScriptOutput::from_runner(output),
            Err(error) => ScriptOutput {
                pieces: Vec::new(),
                failure: Some((0, error.to_string())),
            },
        };
        if let Some((index, cause)) = output.failure.take() {
            let message = format!("its script gives nothing from here on: {cause}");
            self.report(origin(index), ProblemCode::ScriptFailed, message);
            output.add_remaining_text(blocks.len());
        }

        let mut result = Text::default();
        for piece in output.pieces {
            if result.len() > MAX_VALUE {
                break;
            }
            match piece {
                ScriptPiece::Printed(index, printed) => result.push(&printed, origin(index)),
                ScriptPiece::TextBefore(index) => {
                    result.append_range(&text, text_before(&text, &blocks, index));
                }
            }
        }
        result
    }

    fn call_runner(
        &mut self,
        text: &str,
        blocks: &[ScriptBlock],
        seed: f64,
        sandbox: &mut Sandbox,
    ) -> Result<RunnerOutput, SandboxError> {
        let context = self.script_context(sandbox)?;
        let codes: Vec<&str> = blocks
            .iter()
            .map(|block| &text[block.code.clone()])
            .collect();
        let lengths: Vec<usize> = (0..=blocks.len())
            .map(|index| text_before(text, blocks, index).len())
            .collect();
        let mut key = Fingerprint::of("<%");
        for code in &codes {
            key = key.and(code);
        }

        sandbox.attempt(key, || {
            let output = context.with(|js| {
                let runner: Function = js.globals().get(RUNNER)?;
                runner.call::<_, RunnerOutput>((codes, lengths, seed, MAX_VALUE))
            });
            // The runner catches what a script throws, so only the clock or the memory can end it.
            output.map_err(|_| SandboxError::Failed("scripts get 256 MB of memory".to_owned()))
        })
    }

    /// There is one context for each assembly, so that `TAI.vars` lives that long and `TAI.store` is a copy.
    fn script_context(&mut self, sandbox: &mut Sandbox) -> rquickjs::Result<Context> {
        if let Some(context) = &self.scripts {
            return Ok(context.clone());
        }

        let scene = self.scene;
        let chat = self.chat_before_swipe();
        let in_context = scene
            .characters
            .cards
            .iter()
            .filter(|card| scene.characters.participation(card).in_context);
        let facts = json!({
            "stored": scene.chat.metadata.variables,
            "chat": { "messageCount": chat.len(), "lastMessage": chat.last().map_or("", |turn| turn.as_str()) },
            "card": { "names": in_context.map(|card| &card.name).collect::<Vec<_>>() },
            "time": { "hour": scene.now.hour(), "minute": scene.now.minute() },
            "now": scene.now.timestamp().as_millisecond(),
        });

        let context = sandbox.context()?;
        context.with(|js| {
            let is_late = Function::new(js.clone(), sandbox.alarm())?;
            let runner: Function = js
                .eval::<Function, _>(include_str!("scripts.js"))?
                .call((facts.to_string(), is_late))?;
            // Not writable, so that no script can stand in for it.
            js.globals().prop(RUNNER, runner)
        })?;
        Ok(self.scripts.insert(context).clone())
    }
}

/// The text between a block and the one before it. Past the last block, that is the rest.
fn text_before(text: &str, blocks: &[ScriptBlock], index: usize) -> Range<usize> {
    let start = match index.checked_sub(1).and_then(|last| blocks.get(last)) {
        Some(previous) => previous.range.end,
        None => 0,
    };
    let end = match blocks.get(index) {
        Some(block) => block.range.start,
        None => text.len(),
    };
    start..end.max(start)
}
