//! An API key: where it is found, and hiding it wherever a server repeats it.

use std::fmt;
use std::process::{Command, Stdio};

use crate::api_keys::{self, HIDDEN};

/// A shorter key is a placeholder for a server that wants none, and hiding it would spoil a reply's ordinary words.
const SHORTEST_SECRET: usize = 6;
/// The longer placeholders that the documents of local servers suggest.
const PLACEHOLDERS: [&str; 3] = ["ollama", "lm-studio", "not-needed"];

/// It cannot be printed, and only this module's parent can read it.
pub struct ApiKey(String);

impl ApiKey {
    /// `None` unless the text can stand in a header.
    pub(super) fn new(text: &str) -> Option<Self> {
        let key = text.trim();
        let is_usable = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic());
        is_usable.then(|| Self(key.to_owned()))
    }

    pub(super) fn reveal(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeySource {
    None,
    /// The first of these that is set.
    Variables(Vec<String>),
    /// The first line that this shell command prints.
    Command(String),
}

impl KeySource {
    pub fn fetch(&self) -> Result<Option<ApiKey>, String> {
        let text = match self {
            Self::None => return Ok(None),
            Self::Variables(names) => first_set(names)?,
            Self::Command(command) => first_line_of(command)?,
        };
        match ApiKey::new(&text) {
            Some(key) => Ok(Some(key)),
            None => Err(format!(
                "{self} is empty, or has spaces or other characters that no key has"
            )),
        }
    }

    /// Fails if the key is known to be missing. No command is run to find out.
    pub fn check(&self) -> Result<(), String> {
        match self {
            Self::Variables(names) => first_set(names).map(drop),
            Self::None | Self::Command(_) => Ok(()),
        }
    }
}

/// A command is never quoted, since it may spell the key out.
impl fmt::Display for KeySource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::None => f.write_str("no key"),
            Self::Variables(names) => write!(f, "the key in {}", names.join(" or ")),
            Self::Command(_) => f.write_str("the key from key_command"),
        }
    }
}

fn first_set(names: &[String]) -> Result<String, String> {
    for name in names {
        let value = std::env::var(name).unwrap_or_default();
        if !value.trim().is_empty() {
            return Ok(value);
        }
    }
    Err(format!("there is no key: set {}", names.join(" or ")))
}

fn first_line_of(command: &str) -> Result<String, String> {
    let (shell, flag) = if cfg!(windows) {
        ("cmd", "/C")
    } else {
        ("sh", "-c")
    };
    let output = Command::new(shell)
        .args([flag, command])
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("cannot run key_command: {error}"))?;

    if !output.status.success() {
        return Err(format!(
            "key_command failed ({}); run it in a shell to see why",
            output.status
        ));
    }
    let printed = String::from_utf8_lossy(&output.stdout);
    Ok(printed.lines().next().unwrap_or_default().to_owned())
}

/// For a server's own words: hides the key, and whatever else looks like one.
pub fn hide(key: Option<&ApiKey>, text: &mut String) {
    *text = KeyMask::new(key).whole(text);
    api_keys::hide(text);
}

/// Hides a key in a text that comes in pieces, wherever those are cut.
pub struct KeyMask<'a> {
    secret: Option<&'a str>,
    /// The end of the text so far, while it could be the start of the key.
    held: String,
}

impl<'a> KeyMask<'a> {
    pub fn new(key: Option<&'a ApiKey>) -> Self {
        Self {
            secret: key
                .map(ApiKey::reveal)
                .filter(|key| key.len() >= SHORTEST_SECRET && !PLACEHOLDERS.contains(key)),
            held: String::new(),
        }
    }

    /// Returns as much as is safe to show now.
    pub fn pass(&mut self, piece: &str) -> String {
        let Some(secret) = self.secret else {
            return piece.to_owned();
        };
        let mut text = format!("{}{piece}", self.held).replace(secret, HIDDEN);

        let mut starts = (0..secret.len()).rev().map(|length| &secret[..length]);
        let start = starts.find(|start| text.ends_with(start)).unwrap_or("");
        self.held = text.split_off(text.len() - start.len());
        text
    }

    /// Returns the rest. A text that broke off in the middle of the key does not give that half away.
    pub fn finish(&mut self) -> String {
        let held = std::mem::take(&mut self.held);
        if held.len() < SHORTEST_SECRET {
            held
        } else {
            HIDDEN.to_owned()
        }
    }

    pub fn whole(&mut self, text: &str) -> String {
        self.pass(text) + &self.finish()
    }
}
