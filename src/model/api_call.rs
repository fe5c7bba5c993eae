//! A request as it travels, all but its address and its key. `provider` writes it and `client` sends it.

pub struct ApiCall {
    /// What follows the base address.
    pub path: String,
    pub body: String,
    pub stream: StreamFormat,
    pub key_header: KeyHeader,
    pub headers: &'static [(&'static str, &'static str)],
}

/// Whose events a reply comes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamFormat {
    /// Chat completions and text completions alike.
    OpenAi,
    Anthropic,
    Gemini,
    Cohere,
    NovelAi,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyHeader {
    /// `Authorization: Bearer KEY`.
    Bearer,
    /// The key alone, in the header of this name.
    Named(&'static str),
}
