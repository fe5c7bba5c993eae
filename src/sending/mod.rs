//! Asking a model, for the commands and the app alike: where a request may go, sending it, and what is said of the reply.

mod comparison;
mod courier;
mod destination;
mod question;
pub mod wording;

pub use crate::client::{Progress, StopSwitch};
pub use comparison::{Choice, Contender, MOST_SAMPLES, Pairing, ReplyComparison, Variation};
pub use courier::{AskEvent, Courier};
pub use destination::{Destination, GIVE_ADDRESS};
pub use question::{Question, correction_key, request_id};
