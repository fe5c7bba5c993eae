//! Styles by what they mean, from a built-in or a user's theme file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;
use strum::{EnumCount, EnumIter, EnumString, IntoEnumIterator, VariantNames};
use toml::Spanned;

use crate::formats::{Fault, parse_toml};
use crate::model::{Role, Severity};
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, EnumIter, EnumString, VariantNames)]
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
    Badge,
    Backdrop,
    Match,
    Heading,
    Strong,
    Emphasis,
    Code,
    Tag,
}

impl Tone {
    /// The tone whose style this one takes in a theme that sets only that one, so that it fits that theme's colours.
    fn stand_in(self) -> Option<Self> {
        match self {
            Self::Badge => Some(Self::Cursor),
            Self::Backdrop => Some(Self::Border),
            Self::Match => Some(Self::Selected),
            Self::Heading | Self::Strong => Some(Self::Title),
            Self::Code => Some(Self::Added),
            Self::Tag => Some(Self::Focus),
            _ => None,
        }
    }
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

impl From<Role> for Tone {
    fn from(role: Role) -> Self {
        match role {
            Role::System => Self::System,
            Role::User => Self::User,
            Role::Assistant => Self::Assistant,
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

    /// The config corrects a guess, but it does not overrule `NO_COLOR`.
    pub fn or_as_in(self, config: &Config) -> Self {
        match config.colors {
            Some(configured) if self != Self::None => configured,
            _ => self,
        }
    }

    /// The nearest colour that such a terminal can show.
    fn reduce(self, color: Color) -> Color {
        match (self, color) {
            (Self::Indexed | Self::Sixteen, Color::Rgb(red, green, blue)) => {
                self.reduce(Color::Indexed(nearest_index([red, green, blue])))
            }
            (Self::Sixteen, Color::Indexed(232..240)) => Color::Black,
            (Self::Sixteen, Color::Indexed(240..)) => Color::Gray,
            (Self::Sixteen, Color::Indexed(index @ 16..)) => basic_color(index - 16),
            _ => color,
        }
    }
}

/// The nearest of the 256 colours: one of the cube's, or one of the 24 greys after it.
fn nearest_index(channels: [u8; 3]) -> u8 {
    let distance = |other: [u8; 3]| -> u32 {
        let pairs = channels.into_iter().zip(other);
        pairs.map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
    };

    let levels = channels.map(cube_level);
    let in_cube = levels.map(|level| if level == 0 { 0 } else { 55 + 40 * level });
    let mean = channels.into_iter().map(u32::from).sum::<u32>() / 3;
    let grey_step = (mean.saturating_sub(3) / 10).min(23) as u8;

    if distance([8 + 10 * grey_step; 3]) < distance(in_cube) {
        232 + grey_step
    } else {
        16 + 36 * levels[0] + 6 * levels[1] + levels[2]
    }
}

/// Which of the six levels of the 256-colour cube is nearest to a channel's value.
fn cube_level(channel: u8) -> u8 {
    if channel < 48 {
        0
    } else {
        ((channel - 35) / 40).max(1)
    }
}

/// The one of the eight basic colours that has the strongest channels of a colour in the cube.
fn basic_color(cube_index: u8) -> Color {
    let levels = [36, 6, 1].map(|step| cube_index / step % 6);
    let strongest = levels.into_iter().max().unwrap_or(0);
    match levels.map(|level| level > 0 && level == strongest) {
        [false, false, false] => Color::Black,
        [true, false, false] => Color::Red,
        [false, true, false] => Color::Green,
        [true, true, false] => Color::Yellow,
        [false, false, true] => Color::Blue,
        [true, false, true] => Color::Magenta,
        [false, true, true] => Color::Cyan,
        [true, true, true] => Color::Gray,
    }
}

/// Whether the locale names a character set other than UTF-8. Where none is set, as in most containers, it is UTF-8.
pub fn locale_is_ascii() -> bool {
    for variable in ["LC_ALL", "LC_CTYPE", "LANG"] {
        let locale = std::env::var(variable).unwrap_or_default();
        if !locale.is_empty() {
            return !locale.to_lowercase().replace('-', "").contains("utf8");
        }
    }
    false
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ThemeFile {
    inherits: Option<Spanned<String>>,
    #[serde(default)]
    styles: BTreeMap<Spanned<String>, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Theme([Style; Tone::COUNT]);

impl Default for Theme {
    fn default() -> Self {
        Self([Style::new(); Tone::COUNT])
    }
}

impl Theme {
    pub fn style(&self, tone: Tone) -> Style {
        self.0[Tone::Text as usize].patch(self.0[tone as usize])
    }

    /// The style of a text on a marked row or span. A mark that sets only a background leaves the text its own colour.
    pub fn style_on(&self, tone: Tone, mark: Tone) -> Style {
        let marking = self.0[mark as usize];
        let has_own_colors =
            marking.fg.is_some() || marking.add_modifier.contains(Modifier::REVERSED);
        if has_own_colors || tone == Tone::Text {
            return self.style(mark);
        }
        self.style(mark).patch(self.0[tone as usize])
    }

    pub fn has_color(&self, tone: Tone) -> bool {
        self.0[tone as usize].fg.is_some()
    }

    pub fn path(name: &str, folders: &Folders) -> PathBuf {
        if Path::new(name).extension().is_some() {
            folders.config.join(name)
        } else {
            folders.themes().join(format!("{name}.toml"))
        }
    }

    /// Loads the user's file of that name, or else the built-in theme.
    pub fn load(name: &str, folders: &Folders, colors: Colors) -> Result<Self, FileError> {
        let path = Self::path(name, folders);
        let theme = match read_text_if_any(&path)? {
            _ if colors == Colors::None => Self::built_in("no-color", colors),
            Some(file) => {
                let base =
                    Self::built_in(name, colors).or_else(|_| Self::built_in("default", colors));
                Self::read(&file.text, base, colors)
            }
            None => Self::built_in(name, colors),
        };
        theme.map_err(FileError::of(&path))
    }

    fn built_in(name: &str, colors: Colors) -> Result<Self, Fault> {
        let Some((_, text)) = BUILT_IN.iter().find(|(known, _)| *known == name) else {
            let names = BUILT_IN.map(|(name, _)| name).join(", ");
            return Err(Fault::new(format!(
                "there is no theme \"{name}\"; built in are {names}"
            )));
        };
        Self::read(text, Ok(Self::default()), colors)
    }

    fn read(text: &str, base: Result<Self, Fault>, colors: Colors) -> Result<Self, Fault> {
        let file: ThemeFile = parse_toml(text)?;
        let mut theme = match file.inherits {
            Some(name) => Self::built_in(name.get_ref(), colors)
                .map_err(|fault| Fault::at(text, name.span().start, fault.message))?,
            None => base?,
        };

        let mut named = Vec::new();
        for (name, words) in &file.styles {
            let mistake = |message: String| Fault::at(text, name.span().start, message);
            let tone: Tone = name.get_ref().parse().map_err(|_| {
                mistake(format!(
                    "\"{name}\" is no style; use one of: {}",
                    Tone::VARIANTS.join(", ")
                ))
            })?;
            theme.0[tone as usize] = parse_style(words, colors).map_err(mistake)?;
            named.push(tone);
        }

        for tone in Tone::iter().filter(|tone| !named.contains(tone)) {
            if let Some(stand_in) = tone.stand_in()
                && named.contains(&stand_in)
            {
                theme.0[tone as usize] = theme.0[stand_in as usize];
            }
        }
        Ok(theme)
    }
}

/// Reads a style such as `bold yellow on blue`.
fn parse_style(words: &str, colors: Colors) -> Result<Style, String> {
    let mut style = Style::new();
    let mut is_background = false;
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
    fn a_style_that_is_not_named_follows_its_stand_in() {
        let text = "[styles]\ncursor = 'black on yellow'\ntitle = 'red'\nstrong = 'bold'";
        let base = Theme::built_in("dark", Colors::True).unwrap();
        let theme = Theme::read(text, Ok(base.clone()), Colors::True).unwrap();

        assert_eq!(theme.style(Tone::Badge), theme.style(Tone::Cursor));
        assert_eq!(theme.style(Tone::Heading), theme.style(Tone::Title));
        assert_ne!(theme.style(Tone::Strong), theme.style(Tone::Title));
        assert_eq!(theme.style(Tone::Tag), base.style(Tone::Tag));
    }

    #[test]
    fn a_colour_is_reduced_to_the_cube_or_to_a_grey() {
        let cases = [
            ([255, 136, 0], 208),
            ([26, 27, 38], 234),
            ([0; 3], 16),
            ([255; 3], 231),
        ];
        for (channels, index) in cases {
            assert_eq!(nearest_index(channels), index, "{channels:?}");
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
