//! Takes out of the chat what no stage may see: all before a reset marker, and the messages of those left out.

use super::Reason;
use super::run::Run;
use crate::model::{Setting, Source};

pub fn apply(run: &mut Run) {
    let (scene, marker) = (run.scene, run.target.settings.text(Setting::ResetMarker));
    if marker.is_empty() && scene.left_out.is_empty() {
        return;
    }
    let reset = scene.chat.messages.iter().rposition(|message| !marker.is_empty() && message.text.contains(marker));
    let ledger = &mut run.ledger;
    run.macros.chat.retain(|turn| {
        let reason = match turn.source {
            Source::Chat(index) if Some(index) <= reset => Reason::BeforeReset,
            _ if scene.leaves_out(&turn.message.name) => Reason::LeftOut,
            _ => return true,
        };
        ledger.note_message(turn.source, reason);
        false
    });
}
