//! What the user's config decides in the app, with the theme and the keys that it names.

use std::path::PathBuf;

use super::keymap::Keymap;
use super::theme::{Colors, Theme};
use crate::store::{Config, FileError, Folders, SendTo};

const DEFAULT_THEME: &str = "default";

pub struct Preferences {
    pub config: Config,
    pub theme: Theme,
    pub keymap: Keymap,
    /// What the terminal can show, unless the config says otherwise.
    pub colors: Colors,
    /// The flag or the config has set counts-only mode, so the app cannot end it.
    pub is_bound_to_counts: bool,
    /// No flag or variable names the prompts folder, so a change to the config may move it.
    pub config_sets_prompts_dir: bool,
    /// Where the command line has said that requests go.
    pub send_to: SendTo,
}

fn theme_and_keys(
    config: &Config,
    folders: &Folders,
    colors: Colors,
) -> Result<(Theme, Keymap), FileError> {
    let name = config.theme.as_deref().unwrap_or(DEFAULT_THEME);
    let theme = Theme::load(name, folders, colors.or_as_in(config))?;

    let keymap = Keymap::new(&config.keys)
        .map_err(|mistake| FileError::new(&folders.config_file(), mistake))?;
    Ok((theme, keymap))
}

impl Preferences {
    pub fn new(config: Config, folders: &Folders, colors: Colors) -> Result<Self, FileError> {
        let (theme, keymap) = theme_and_keys(&config, folders, colors)?;
        Ok(Self {
            config,
            theme,
            keymap,
            colors,
            is_bound_to_counts: false,
            config_sets_prompts_dir: false,
            send_to: SendTo::Default,
        })
    }

    /// Takes a changed config. If its theme or its keys cannot be used, both stay as they were.
    pub fn update(&mut self, config: Config, folders: &Folders) -> Result<(), FileError> {
        self.config = config;
        (self.theme, self.keymap) = theme_and_keys(&self.config, folders, self.colors)?;
        Ok(())
    }

    /// The files that the preferences are read from.
    pub fn paths(&self, folders: &Folders) -> [PathBuf; 2] {
        let theme = self.config.theme.as_deref().unwrap_or(DEFAULT_THEME);
        [folders.config_file(), Theme::path(theme, folders)]
    }
}
