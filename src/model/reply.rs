//! What a model sent back, in the same terms for every API.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub text: String,
    pub reasoning: String,
    /// Why the model would not answer, where the API keeps that apart from the text.
    pub refusal: String,
    pub tool_calls: Vec<RequestedCall>,
    /// `None` while it is still arriving.
    pub finish: Option<Finish>,
    /// The API's own word for how it ended.
    pub finish_reason: String,
    pub usage: Usage,
    /// What else the user should know, such as a picture that came with it and is not shown.
    pub notes: Vec<String>,
    /// What went wrong, and what to do. Whatever had arrived by then is in the other fields.
    pub error: Option<String>,
    pub seconds: f64,
}

impl Reply {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
            && self.reasoning.is_empty()
            && self.refusal.is_empty()
            && self.tool_calls.is_empty()
    }
}

/// A tool that the model wants called. Nothing here calls it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RequestedCall {
    pub id: String,
    pub name: String,
    /// JSON as the model wrote it, which may be broken.
    pub arguments: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    /// The model ended its turn.
    Stop,
    /// The reply limit, or the window, cut it.
    Length,
    ToolCalls,
    Refusal,
    ContentFilter,
    /// For a reason that only `finish_reason` names.
    Other,
    /// The user stopped it.
    Interrupted,
    Error,
}

/// The provider's own counts. One that it did not report is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// The whole request, cached tokens included.
    pub input: Option<usize>,
    /// Reasoning included.
    pub output: Option<usize>,
    pub cached: Option<usize>,
    /// In dollars.
    pub charged: Option<f64>,
}

/// A reply, with who gave it and what we had counted. It holds nothing of the request's text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub reply: Reply,
    pub model: String,
    pub address: String,
    /// Our own count of the request.
    pub counted: usize,
    pub is_counted_exactly: bool,
    /// In dollars at the model's list prices, with no discount for cached tokens.
    pub list_price: Option<f64>,
}

/// Names a request by its content, so that its replies can be found again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RequestId(pub u64);
