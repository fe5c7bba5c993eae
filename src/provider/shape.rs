//! What the code for one kind of API has to do. Several providers may share a shape.

use super::caching::{PlannedMarker, keep_last_four};
use super::call::ApiRoute;
use super::catalogue::ModelOffer;
use super::json::JsonObject;
use super::{ProviderRequest, RequestInput};
use crate::assemble::{ApiFeatures, Message, Target};
use crate::model::{Diagnostic, Quirks, Scene, Setting};
use crate::tokens::Counter;

pub trait Shape {
    /// What the other modules need to know of the API.
    fn features(&self) -> ApiFeatures;

    /// Puts the messages in the roles and the order that the API takes.
    fn arrange(
        &self,
        input: RequestInput,
        messages: Vec<Message>,
        counter: &mut Counter,
    ) -> ProviderRequest;

    /// Writes the body for messages that `arrange` returned.
    fn body(&self, input: RequestInput, request: &ProviderRequest) -> JsonObject;

    /// Where that body is sent, and how the reply comes back.
    fn route(&self, input: RequestInput) -> ApiRoute {
        input.spec().access.route
    }

    /// The settings that change how `arrange` works, which only this kind of API has.
    fn own_settings(&self) -> &'static [Setting] {
        &[]
    }

    fn takes_image_detail(&self) -> bool {
        true
    }

    fn takes_logit_bias(&self) -> bool {
        false
    }

    /// The models that it knows and the catalogue does not.
    fn own_models(&self) -> Vec<ModelOffer> {
        Vec::new()
    }

    /// Changes the limits and settings that assembly will work with.
    fn adapt_target(&self, _target: &mut Target, _scene: &Scene, _quirks: Quirks) {}

    /// Drops or changes the cache markers that the API would refuse, and says which.
    fn limit_markers(
        &self,
        input: RequestInput,
        markers: &mut Vec<PlannedMarker>,
    ) -> Vec<Diagnostic> {
        keep_last_four(input, markers)
    }

    /// Why `arrange` sends a prefill as the user's turn, if it does.
    fn prefill_ban(&self, _input: RequestInput) -> Option<PrefillBan> {
        None
    }

    /// Whether the API refuses a final assistant message because the body does not mark it as a prefix.
    fn lacks_prefix(&self, _input: RequestInput, _request: &ProviderRequest) -> bool {
        false
    }

    /// Whether `arrange` joins neighbouring turns of one role into one text.
    fn joins_turns(&self) -> bool {
        false
    }
}

/// When a model takes no prefill.
#[derive(Clone, Copy)]
pub enum PrefillBan {
    Always,
    WhileThinking,
}
