//! Says why the YAML parser refused a text. Its own words would quote the text, which may hold a key or a password.

/// These are the parser's default limits.
const PAST_LIMITS: &str = "this YAML is past what is read: 250,000 values, 64 MB of text, 64 levels, or aliases in great numbers";

/// `mistake` is what is said of a text that is not YAML.
pub fn cause<'a>(error: &serde_saphyr::Error, mistake: &'a str) -> &'a str {
    if error.budget_breach().is_some() {
        PAST_LIMITS
    } else {
        mistake
    }
}
