//! A request that is ready to go: its report, its call and its destination.

use std::sync::Arc;

use super::Destination;
use crate::client::Address;
use crate::memo::Fingerprint;
use crate::model::{Answer, ApiCall, Price, Reply, RequestId, Setting};
use crate::provider::settings_in_force;
use crate::report::Report;
use crate::report::budget::Cost;
use crate::store::{Config, SendTo};

pub struct Question {
    pub report: Arc<Report>,
    pub call: ApiCall,
    pub id: RequestId,
    pub destination: Destination,
}

impl Question {
    /// `preset_file` is the text of the file that the report's preset was read from.
    pub fn new(
        report: Arc<Report>,
        preset_file: &str,
        send_to: &SendTo,
        config: &Config,
    ) -> Result<Self, String> {
        // The preset's connection is for its own provider, and has no bearing on another.
        let provider = &report.target.provider;
        let own = settings_in_force(&report.preset, &report.scene.profile).provider();
        let preset_file = if own == *provider { preset_file } else { "" };

        let destination = Destination::choose(send_to, config, provider, preset_file)?;
        destination.key.check()?;

        let call = report.call();
        Ok(Self {
            id: request_id(&call),
            report,
            call,
            destination,
        })
    }

    /// The list price of the request with its longest replies, and whether those have a limit.
    pub fn highest_price(&self) -> Option<(f64, bool)> {
        let cost = Cost::of(&self.report);
        let replies = self.report.target.settings.number(Setting::Replies);
        let longest = cost.longest_reply.unwrap_or(0.0) * replies.unwrap_or(1.0).max(1.0);
        Some((cost.request? + longest, cost.longest_reply.is_some()))
    }

    pub fn answer(&self, reply: Reply) -> Answer {
        let Report { target, counts, .. } = &*self.report;
        Answer {
            list_price: self.list_price(&reply),
            reply,
            model: target.model_or_provider().to_owned(),
            address: self.destination.address.to_string(),
            counted: counts.used,
            is_counted_exactly: counts.exact,
        }
    }

    fn list_price(&self, reply: &Reply) -> Option<f64> {
        let facts = &self.report.target.facts;
        let (Price(input_price), Price(output_price)) = (facts.input_price?, facts.output_price?);
        let input = reply.usage.input.unwrap_or(self.report.counts.used);
        Some((input as f64 * input_price + reply.usage.output? as f64 * output_price) / 1e6)
    }
}

/// The path counts, because some APIs name the model there.
pub fn request_id(call: &ApiCall) -> RequestId {
    RequestId(Fingerprint::of(&call.path).and(&call.body).short())
}

/// What a correction of this report's estimate is filed under. It is `None` if the count is no estimate.
///
/// The address is part of it, because a local server answers to any model's name with a tokenizer of its own.
pub fn correction_key(report: &Report, address: &Address) -> Option<String> {
    let target = &report.target;
    // What a search finds is billed as input too.
    if report.counts.exact || target.settings.flag(Setting::WebSearch) {
        return None;
    }
    let (model, tokenizer) = (target.model_or_provider(), target.encoding.name());
    Some(format!("{model} at {address} by {tokenizer}"))
}
