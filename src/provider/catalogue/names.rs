//! Reduces the ways in which routers and clouds write a model's name to its maker's.

/// The name in lower case, without a vendor in front or a variant behind.
///
/// `anthropic/claude-opus-4.6:thinking` and `us.anthropic.claude-opus-4-6-v1:0` are both `claude-opus-4-6`.
pub fn plain_name(name: &str) -> String {
    let name = name.trim().to_lowercase();
    let name = name.rsplit('/').next().unwrap_or_default();
    let name = name.strip_prefix("ft:").unwrap_or(name);
    let name = name.split([':', '@']).next().unwrap_or_default();

    let name = match name.split_once("anthropic.") {
        Some((_, model)) => model.trim_end_matches("-v1").trim_end_matches("-v2"),
        None => name,
    };
    if name.starts_with("claude") {
        name.replace('.', "-")
    } else {
        name.to_owned()
    }
}

/// The model of which this is a dated snapshot, as in `gpt-4o-2024-08-06` and `claude-haiku-4-5-20251001`.
pub fn without_date(name: &str) -> Option<&str> {
    let (model, date) = name.split_at(name.find("-20")?);
    let digits = date.replace('-', "");
    if digits.len() == 8 && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        Some(model)
    } else {
        None
    }
}
