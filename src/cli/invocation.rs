//! One run of the program: its flags and its config, which are read once and handed to the command.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Failure;
use super::arguments::GlobalOptions;
use super::problems::ProblemPrinter;
use crate::model::{
    Connection, Edit, Preset, PrivacyRules, Provider, Refusal, Scene, Setting, SettingValue,
    TurnInput,
};
use crate::store::{
    Config, FolderReading, Folders, SceneFiles, Selection, SendTo, is_standard_input,
};

pub struct Invocation {
    pub options: GlobalOptions,
    pub folders: Folders,
    pub config: Config,
}

impl Invocation {
    pub fn load(options: GlobalOptions) -> Result<Self, Failure> {
        let Some(folders) = Folders::of_user() else {
            return Err(Failure::unusable("there is no home folder; set HOME"));
        };
        let config = Config::load(&folders)?;

        Ok(Self {
            options,
            folders,
            config,
        })
    }

    /// For a test, which must neither read the user's config nor write in their state folder.
    #[cfg(test)]
    pub fn in_home(home: &Path, words: Vec<String>) -> Self {
        use clap::Parser;

        Self {
            options: super::arguments::Cli::parse_from(words).options,
            folders: Folders {
                config: home.join("config"),
                state: home.join("state"),
            },
            config: Config::default(),
        }
    }

    pub fn is_counts_only(&self) -> bool {
        self.options.counts_only || self.config.privacy.counts_only
    }

    pub fn send_to(&self) -> SendTo {
        match (&self.options.url, &self.options.endpoint) {
            (Some(url), _) => SendTo::Url(url.clone()),
            (None, Some(name)) => SendTo::Endpoint(name.clone()),
            (None, None) => SendTo::Default,
        }
    }

    pub fn problems(&self) -> ProblemPrinter {
        ProblemPrinter {
            counts_only: self.is_counts_only(),
        }
    }

    /// The preset as `--state` leaves it.
    pub fn in_state(&self, preset: &Preset) -> Result<Preset, Failure> {
        let edit = self.options.state.clone().map(Edit::ApplyState);
        preset
            .edited(edit)
            .map_err(|Refusal(reason)| Failure::Unusable(reason))
    }

    /// The preset, with the scene that the flags and the config describe.
    pub fn selection(&self, preset: &str) -> Result<Selection, Failure> {
        let mut selection = Selection {
            folders: self.folders.clone(),
            preset: preset.to_owned(),
            manager: self.options.manager.clone(),
            folder_reading: if self.options.each {
                FolderReading::Collection
            } else {
                FolderReading::OneRequest
            },
            prompts_dir: self.prompts_dir(),
            files: self.scene_files(),
            staging: self.staging(),
        };
        if let Some(endpoint) = self
            .config
            .endpoint_for(&self.send_to())
            .map_err(Failure::Unusable)?
        {
            endpoint.fill(&mut selection.staging.connection);
        }
        for (slot, value) in &self.options.set {
            set_slot(&mut selection, slot, value);
        }

        check_standard_input(&selection)?;
        Ok(selection.with_cast_of_named_chat())
    }

    /// For a command that works on no one preset.
    pub fn selection_without_preset(&self) -> Result<Selection, Failure> {
        self.selection("")
    }

    pub fn config_sets_prompts_dir(&self) -> bool {
        !self.options.no_overrides && self.given_prompts_dir().is_none()
    }

    fn prompts_dir(&self) -> Option<PathBuf> {
        if self.options.no_overrides {
            return None;
        }
        let given = self.given_prompts_dir();
        Some(given.unwrap_or_else(|| self.config.prompts_dir(&self.folders)))
    }

    /// The one that the flag names, else the environment.
    fn given_prompts_dir(&self) -> Option<PathBuf> {
        if let Some(dir) = &self.options.prompts_dir {
            return Some(dir.clone());
        }
        match std::env::var_os("PROMPTREE_PROMPTS_DIR") {
            Some(dir) if !dir.is_empty() => Some(dir.into()),
            _ => None,
        }
    }

    fn scene_files(&self) -> SceneFiles {
        let options = &self.options;
        let tavern = match &options.tavern {
            Some(given) => Some(given.clone()),
            None if options.no_tavern => None,
            None => self.config.tavern(&self.folders),
        };
        let out_of_context = options.out_of_context.iter();

        SceneFiles {
            tavern,
            persona: options.persona.clone(),
            cards: options.card.clone(),
            context: out_of_context.map(|name| (name.clone(), false)).collect(),
            group: options.group.clone(),
            speaker: options.speaker.clone(),
            chat: options.chat.clone(),
            lorebooks: options.lorebook.clone(),
            tools: options.tools.clone(),
            vars: options.vars.clone(),
            user: options.user.clone(),
            tokenizer: options.tokenizer.clone(),
            models: self.config.models(&self.folders),
            ..SceneFiles::default()
        }
    }

    /// The parts of the scene that come from no file.
    fn staging(&self) -> Scene {
        let options = &self.options;
        let now = options.now.unwrap_or_else(Timestamp::now);

        Scene {
            turn: TurnInput {
                generation: options.generation.unwrap_or_default(),
                input: options.input.first().cloned().unwrap_or_default(),
                test_row: options.row.map_or(0, |row| row as usize - 1),
                ..TurnInput::default()
            },
            connection: self.connection(),
            now: now.to_zoned_datetime(TimeZone::system()),
            seed: options.seed.unwrap_or(0),
            warm: options.warm,
            allows_scripts: options.allow_scripts,
            privacy: PrivacyRules {
                left_out: options.leave_out.clone(),
                always_left_out: self.config.privacy.leave_out.clone(),
                counts_only: self.is_counts_only(),
            },
            ..Scene::default()
        }
    }

    fn connection(&self) -> Connection {
        let options = &self.options;
        let mut connection = Connection {
            provider: options.provider.as_deref().map(Provider::from),
            model: options.model.clone(),
            context: options.context.map(|size| size as usize),
            ..Connection::default()
        };

        let reset_marker = options.reset_marker.clone().map(SettingValue::Text);
        let tier = options.tier.map(|tier| SettingValue::Number(tier.into()));
        let stride = options.stride.map(|size| SettingValue::Number(size.into()));
        connection.settings.set(Setting::ResetMarker, reset_marker);
        connection.settings.set(Setting::Tier, tier);
        connection.settings.set(Setting::Stride, stride);
        connection
    }
}

/// Applies one `--set`. `@FILE` names a file, `@@` is a plain `@`, and a later value wins.
fn set_slot(selection: &mut Selection, slot: &str, value: &str) {
    selection.files.slots.retain(|(earlier, _)| earlier != slot);

    let text = match value.strip_prefix('@') {
        Some(escaped) if escaped.starts_with('@') => escaped,
        Some(path) => {
            selection.files.slots.push((slot.to_owned(), path.into()));
            return;
        }
        None => value,
    };
    let slots = &mut selection.staging.turn.slots;
    slots.insert(slot.to_owned(), text.to_owned());
}

fn check_standard_input(selection: &Selection) -> Result<(), Failure> {
    let files = &selection.files;
    let mut paths = vec![Path::new(&selection.preset)];
    paths.extend(files.group.as_deref());
    paths.extend(files.chat.as_deref());
    paths.extend(files.vars.as_deref());
    for list in [&files.cards, &files.lorebooks, &files.tools] {
        paths.extend(list.iter().map(PathBuf::as_path));
    }
    paths.extend(files.slots.iter().map(|(_, path)| path.as_path()));

    if paths.iter().filter(|path| is_standard_input(path)).count() > 1 {
        return Err(Failure::unusable(
            "standard input can stand for one file only, and - is given twice",
        ));
    }
    Ok(())
}
