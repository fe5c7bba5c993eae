//! Takes out of the chat what no stage may see: all before a reset marker, and the messages of those left out.

use super::Reason;
use super::run::Run;
use crate::model::{Diagnostic, ProblemCode, Setting, Source, is_same_name};

pub fn apply(run: &mut Run) {
    let (scene, marker) = (run.scene, run.target.settings.text(Setting::ResetMarker));
    if marker.is_empty()
        && scene.privacy.left_out.is_empty()
        && scene.privacy.always_left_out.is_empty()
    {
        return;
    }
    for name in &scene.privacy.left_out {
        // A name that is spelled wrongly would leave nothing out, in silence.
        if !scene.chat.messages.is_empty()
            && !scene
                .chat
                .messages
                .iter()
                .any(|message| is_same_name(name, &message.name))
        {
            let message =
                format!("no message is from \"{name}\", so none is left out for that name");
            run.report(Diagnostic::new(ProblemCode::UnusedInput, message));
        }
    }
    let reset = scene
        .chat
        .messages
        .iter()
        .rposition(|message| !marker.is_empty() && message.text.contains(marker));
    let ledger = &mut run.ledger;
    run.macros.chat.retain(|turn| {
        let reason = match turn.source {
            Source::Chat(index) if Some(index) <= reset => Reason::BeforeReset,
            _ if scene.privacy.leaves_out(&turn.message.name) => Reason::LeftOut,
            _ => return true,
        };
        ledger.note_message(turn.source, reason);
        false
    });
}
