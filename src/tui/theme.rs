//! Styles by what they mean, from a built-in or a user's theme file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;
use strum::{EnumCount, EnumString, VariantNames};
use toml::Spanned;

use crate::formats::{Fault, parse_toml};
use crate::model::Severity;
pub use crate::store::Colors;
use crate::store::{Config, FileError, Folders, read_text_if_any};

pub const BUILT_IN: [(&str, &str); 5] = [
    ("default", include_str!("../../themes/default.toml")),
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    (
        "high-contrast",
        include_str!("../../themes/high-contrast.toml"),
    ),
    ("no-color", include_str!("../../themes/no-color.toml")),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Tone {
    Text,
    Quiet,
    Border,
    Focus,
    Title,
    Folder,
    Cursor,
    Selected,
    Highlight,
    Macro,
    Slot,
    System,
    User,
    Assistant,
    Key,
    Notice,
    Warning,
    Error,
    Mistake,
    Added,
    Removed,
    BarPrompts,
    BarMemories,
    BarNotes,
    BarParticipants,
    BarTools,
    BarHistory,
    BarMedia,
    BarReply,
}

/// Lines to read, each in one tone.
pub type Page = Vec<(String, Tone)>;

impl From<Severity> for Tone {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self::Error,
            Severity::Warning => Self::Warning,
            Severity::Hint => Self::Quiet,
        }
    }
}

impl Colors {
    /// SSH usually drops `COLORTERM`, and 256 colours are then the safe guess.
    pub fn of_terminal() -> Self {
        let variable = |name: &str| std::env::var(name).unwrap_or_default();
        match (&*variable("COLORTERM"), &*variable("TERM")) {
            _ if !variable("NO_COLOR").is_empty() => Self::None,
            ("truecolor" | "24bit", _) => Self::True,
            (_, name) if name.ends_with("-16color") || name.starts_with("vt") => Self::Sixteen,
            (_, "linux" | "ansi" | "cons25" | "xterm-color") => Self::Sixteen,
            _ => Self::Indexed,
        }
    }

    /// The config corrects a guess. `NO_COLOR` is none.
    pub fn or_as_in(self, config: &Config) -> Self {
        config.colors.filter(|_| self != Self::None).unwrap_or(self)
    }

    fn reduce(self, color: Color) -> Color {
        const BASIC: [Color; 8] = [
            Color::Black,
            Color::Red,
            Color::Green,
            Color::Yellow,
            Color::Blue,
            Color::Magenta,
            Color::Cyan,
            Color::Gray,
        ];
        let level = |channel: u8| {
            if channel < 48 {
                0
            } else {
                ((channel - 35) / 40).max(1)
            }
        };
        match (self, color) {
            (Self::Indexed | Self::Sixteen, Color::Rgb(red, green, blue)) => self.reduce(
                Color::Indexed(16 + 36 * level(red) + 6 * level(green) + level(blue)),
            ),
            (Self::Sixteen, Color::Indexed(grey @ 232..)) => BASIC[if grey < 240 { 0 } else { 7 }],
            (Self::Sixteen, Color::Indexed(cube @ 16..)) => {
                let levels = [36, 6, 1].map(|step| (cube - 16) / step % 6);
                let is_lit = |channel: usize| {
                    levels[channel] > 0 && Some(&levels[channel]) == levels.iter().max()
                };
                BASIC[(0..3)
                    .map(|channel| usize::from(is_lit(channel)) << channel)
                    .sum::<usize>()]
            }
            _ => color,
        }
    }
}

/// Whether the locale names a character set other than UTF-8. Where none is set, as in most containers, it is UTF-8.
pub fn locale_is_ascii() -> bool {
    let mut names = ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .flat_map(std::env::var);
    names
        .find(|name| !name.is_empty())
        .is_some_and(|name| !name.to_lowercase().replace('-', "").contains("utf8"))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ThemeFile {
    inherits: Option<Spanned<String>>,
    #[serde(default)]
    styles: BTreeMap<Spanned<String>, String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Theme([Style; Tone::COUNT]);

impl Theme {
    pub fn style(&self, tone: Tone) -> Style {
        self.0[Tone::Text as usize].patch(self.0[tone as usize])
    }

    pub fn path(name: &str, folders: &Folders) -> PathBuf {
        if Path::new(name).extension().is_some() {
            folders.config.join(name)
        } else {
            folders.themes().join(format!("{name}.toml"))
        }
    }

    /// The user's file of that name, else the built-in theme.
    pub fn load(name: &str, folders: &Folders, colors: Colors) -> Result<Self, FileError> {
        let path = Self::path(name, folders);
        match read_text_if_any(&path)? {
            _ if colors == Colors::None => Self::built_in("no-color", colors),
            Some(file) => Self::read(
                &file.text,
                Self::built_in(name, colors).or_else(|_| Self::built_in("default", colors)),
                colors,
            ),
            None => Self::built_in(name, colors),
        }
        .map_err(FileError::of(&path))
    }

    fn built_in(name: &str, colors: Colors) -> Result<Self, Fault> {
        let names = BUILT_IN.map(|(name, _)| name).join(", ");
        let (_, text) = BUILT_IN
            .iter()
            .find(|(known, _)| *known == name)
            .ok_or_else(|| {
                Fault::new(format!(
                    "there is no theme \"{name}\"; built in are {names}"
                ))
            })?;
        Self::read(text, Ok(Self::default()), colors)
    }

    fn read(text: &str, base: Result<Self, Fault>, colors: Colors) -> Result<Self, Fault> {
        let file: ThemeFile = parse_toml(text)?;
        let inherited = |name: Spanned<String>| {
            Self::built_in(name.get_ref(), colors)
                .map_err(|fault| Fault::at(text, name.span().start, fault.message))
        };
        let mut theme = file.inherits.map_or(base, inherited)?;
        for (name, words) in &file.styles {
            let mistake = |message: String| Fault::at(text, name.span().start, message);
            let tone: Tone = name.get_ref().parse().map_err(|_| {
                mistake(format!(
                    "\"{name}\" is no style; use one of: {}",
                    Tone::VARIANTS.join(", ")
                ))
            })?;
            theme.0[tone as usize] = style(words, colors).map_err(mistake)?;
        }
        Ok(theme)
    }
}

fn style(words: &str, colors: Colors) -> Result<Style, String> {
    let (mut style, mut is_background) = (Style::new(), false);
    for word in words.split_whitespace() {
        let color = || {
            word.parse()
                .map(|color| colors.reduce(color))
                .map_err(|_| format!("\"{word}\" is no colour; use a name, 0 to 255, or #rrggbb"))
        };
        style = match word {
            "on" => style,
            "bold" => style.add_modifier(Modifier::BOLD),
            "dim" => style.add_modifier(Modifier::DIM),
            "italic" => style.add_modifier(Modifier::ITALIC),
            "underline" => style.add_modifier(Modifier::UNDERLINED),
            "reverse" => style.add_modifier(Modifier::REVERSED),
            _ if is_background => style.bg(color()?),
            _ => style.fg(color()?),
        };
        is_background = word == "on";
    }
    Ok(style)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_built_in_theme_names_every_style() {
        for (name, text) in BUILT_IN {
            assert_eq!(
                parse_toml::<ThemeFile>(text).unwrap().styles.len(),
                Tone::COUNT,
                "{name}"
            );
            let theme = Theme::built_in(name, Colors::True).unwrap();
            assert_eq!(
                theme.0.iter().all(|style| style.fg.or(style.bg).is_none()),
                name == "no-color"
            );
        }
    }

    #[test]
    fn a_theme_names_only_what_differs() {
        let theme = Theme::read(
            "inherits = 'dark'\n[styles]\nkey = '#ff0000 on blue bold'",
            Ok(Theme::default()),
            Colors::Indexed,
        )
        .unwrap();
        assert_eq!(
            theme.style(Tone::Key),
            Style::new()
                .fg(Color::Indexed(196))
                .bg(Color::Blue)
                .add_modifier(Modifier::BOLD)
        );
        assert_eq!(
            theme.style(Tone::Error),
            Theme::built_in("dark", Colors::Indexed)
                .unwrap()
                .style(Tone::Error)
        );
    }
}
