//! TavernAI's `<% %>` blocks: JavaScript inside a prompt.

use std::ops::Range;

use rquickjs::convert::List;
use rquickjs::{Context, Function};
use serde_json::json;

use crate::memo::Fingerprint;
use crate::model::{ProblemCode, Text};
use crate::template::expander::{Expander, MacroProblem};
use crate::template::{MAX_VALUE, Sandbox, SandboxError};

const RUNNER: &str = "run blocks";

pub struct ScriptBlock {
    /// With its delimiters.
    pub range: Range<usize>,
    /// Empty for a `<%% %%>` block, which belongs to the time after the reply.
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

/// What was written, in order: the text before a block, or with a string, the block's output. Then the block that
/// threw, and why.
type RunnerOutput = List<(Vec<List<(usize, Option<String>)>>, usize, Option<String>)>;

impl Expander<'_> {
    /// Runs one item's blocks. After a fault, the blocks that remain give nothing and the text between them stays.
    pub fn run_blocks(&mut self, text: Text, sandbox: &mut Sandbox) -> Text {
        let blocks = script_blocks(&text);
        let Some(first) = blocks
            .first()
            .and_then(|block| text.origin_at(block.range.start))
        else {
            return text;
        };
        let codes: Vec<&str> = blocks
            .iter()
            .map(|block| &text[block.code.clone()])
            .collect();
        let seed = self.draw(first.source);
        let outcome = self
            .script_context(sandbox)
            .map_err(SandboxError::from)
            .and_then(|context| {
                let key = codes
                    .iter()
                    .fold(Fingerprint::of("<%"), |key, code| key.and(code));
                let lengths = (0..=blocks.len())
                    .map(|index| before(&text, &blocks, index).len())
                    .collect::<Vec<_>>();
                let arguments = (codes, lengths, seed, MAX_VALUE);
                let call = |run: Function| run.call::<_, RunnerOutput>(arguments);
                // The runner catches what a script throws, so only the clock or the memory can end it.
                let exhausted = |_| SandboxError::Failed("scripts get 256 MB of memory".to_owned());
                sandbox.attempt(key, || {
                    context
                        .with(|js| js.globals().get(RUNNER).and_then(call))
                        .map_err(exhausted)
                })
            });
        let List((mut pieces, at, failure)) =
            outcome.unwrap_or_else(|fault| List((Vec::new(), 0, Some(fault.to_string()))));
        let origin = |index: usize| {
            blocks
                .get(index)
                .and_then(|block| text.origin_at(block.range.start))
                .unwrap_or(first)
                .derived()
        };
        if let Some(cause) = failure {
            let message = format!("its script gives nothing from here on: {cause}");
            self.problems.push(MacroProblem {
                origin: origin(at),
                code: ProblemCode::ScriptFailed,
                message,
            });
            let next = pieces
                .iter()
                .rfind(|piece| piece.0.1.is_none())
                .map_or(0, |piece| piece.0.0 + 1);
            pieces.extend((next..=blocks.len()).map(|index| List((index, None))));
        }
        let mut result = Text::default();
        for List((index, output)) in pieces {
            match output {
                _ if result.len() > MAX_VALUE => break,
                Some(output) => result.push(&output, origin(index)),
                None => result.append_range(&text, before(&text, &blocks, index)),
            }
        }
        result
    }

    /// One for each assembly, so that `TAI.vars` lives that long and `TAI.store` is a copy.
    fn script_context(&mut self, sandbox: &mut Sandbox) -> rquickjs::Result<Context> {
        if let Some(context) = &self.scripts {
            return Ok(context.clone());
        }
        let (scene, chat) = (self.scene, self.settled_chat());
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
fn before(text: &str, blocks: &[ScriptBlock], index: usize) -> Range<usize> {
    let start = index
        .checked_sub(1)
        .and_then(|last| blocks.get(last))
        .map_or(0, |block| block.range.end);
    start
        ..blocks
            .get(index)
            .map_or(text.len(), |block| block.range.start)
            .max(start)
}
