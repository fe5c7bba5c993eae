//! What a SillyTavern install's `config.yaml` changes in the requests that its server sends.

use super::{CachePoint, compat};

/// The default is the file that SillyTavern ships.
#[derive(Clone, Debug, PartialEq)]
pub struct ServerConfig {
    /// The text of a user's turn that is added for an API that demands one.
    pub placeholder: String,
    pub marks_mistral_prefix: bool,
    pub caches_system_prompt: bool,
    /// How many turns before the last one the history is cached.
    pub cache_depth: Option<usize>,
    pub cache_lifetime: CachePoint,
    /// Claude 4.6 is asked to think adaptively, and not on a budget.
    pub thinks_adaptively: bool,
    pub sends_signatures: bool,
    pub caches_gemini_system_prompt: bool,
    pub draws_user_id: bool,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self {
            placeholder: compat::PLACEHOLDER_TURN.to_owned(),
            marks_mistral_prefix: false,
            caches_system_prompt: false,
            cache_depth: None,
            cache_lifetime: CachePoint::Short,
            thinks_adaptively: false,
            sends_signatures: true,
            caches_gemini_system_prompt: false,
            draws_user_id: false,
        }
    }
}
