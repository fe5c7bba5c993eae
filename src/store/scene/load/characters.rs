//! Loads a scene's cards and its group.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{SceneFiles, SceneLoader};
use crate::formats::Decoded;
use crate::formats::sillytavern::{GroupFile, read_group};
use crate::model::{Characters, Group, Participation, ProblemCode};
use crate::store::files::{FileError, stem};
use crate::store::scene::packs;

impl SceneLoader<'_> {
    /// Returns what SillyTavern's settings call the user's partner: the group's id, or the card's key.
    pub(super) fn load_characters(
        &mut self,
        characters: &mut Characters,
    ) -> Result<String, FileError> {
        let mut group = None;
        if let Some(given) = &self.files.group {
            let path = self.tavern.find_group(given)?;
            group = Some((self.read_group(&path)?, path));
        }

        let given = self
            .files
            .cards
            .iter()
            .map(|card| self.tavern.find_card(card));
        let mut paths = given.collect::<Result<Vec<_>, _>>()?;
        if let Some((file, group_path)) = &group {
            paths = self.members_cards(file, group_path, &paths)?;
        }
        for path in paths {
            self.read_cards(&path, characters)?;
        }

        if let Some((file, path)) = group {
            self.places.group = Some(path);
            characters.group = Some(file.group);
            return Ok(file.id);
        }
        characters.group = loose_group(characters, self.files);
        Ok(characters
            .cards
            .first()
            .map(|card| card.key.clone())
            .unwrap_or_default())
    }

    fn read_group(&mut self, path: &Path) -> Result<GroupFile, FileError> {
        self.follow(path);
        let bytes = self.files.unsaved.read(path)?;

        let file = Decoded::new(&bytes).map_err(FileError::of(path))?;
        read_group(&file.text).map_err(FileError::of(path))
    }

    /// A card that was given by its path wins over the one in the user's folder.
    fn members_cards(
        &mut self,
        group: &GroupFile,
        group_path: &Path,
        given: &[PathBuf],
    ) -> Result<Vec<PathBuf>, FileError> {
        let group_name = group_path.display();
        let mut paths = Vec::new();

        for member in &group.members {
            let named = given
                .iter()
                .find(|path| stem(path) == stem(member.as_ref()));
            match (named, self.tavern.file("characters", member)) {
                (Some(path), _) => paths.push(path.clone()),
                (None, Some(stored)) if stored.exists() => paths.push(stored),
                (None, stored) => {
                    let message = format!(
                        "{group_name}: the card of its member {member} is missing, so it is left out"
                    );
                    self.notice(ProblemCode::MissingFile, message);
                    self.paths.extend(stored);
                }
            }
        }

        for card in given {
            if group.position(&stem(card)).is_err() {
                let message = format!(
                    "{}: it is no member of {group_name}, so it is left out",
                    card.display()
                );
                self.notice(ProblemCode::Unsupported, message);
            }
        }

        if paths.is_empty() {
            let members = group.members.join(", ");
            let message = format!(
                "none of its members' cards was found ({members}); add --tavern, or --card for each"
            );
            return Err(FileError::new(group_path, message));
        }
        Ok(paths)
    }

    fn read_cards(&mut self, path: &Path, characters: &mut Characters) -> Result<(), FileError> {
        self.follow(path);

        for member in packs::read_cards(path, &self.files.unsaved, &mut self.notices)? {
            if member.participation != Participation::default() {
                characters
                    .participation
                    .insert(member.card.key.clone(), member.participation);
            }
            characters.cards.push(Arc::new(member.card));
            self.places.cards.push(path.to_owned());
            self.places.managers.push(member.manager);
        }
        Ok(())
    }
}

/// Several cards make a group even without a group's file.
fn loose_group(characters: &Characters, files: &SceneFiles) -> Option<Group> {
    if characters.cards.len() < 2 {
        return None;
    }
    if let Some(group) = &files.loose_group {
        return Some(group.clone());
    }

    let silent = characters
        .participation
        .iter()
        .filter(|(_, participation)| !participation.replies);
    Some(Group {
        muted: silent.map(|(key, _)| key.clone()).collect(),
        ..Group::of_loose_cards()
    })
}

/// Applies `--speaker` and the cards' context switches.
pub(super) fn apply_flags(
    characters: &mut Characters,
    files: &SceneFiles,
) -> Result<(), FileError> {
    characters.speaker = match &files.speaker {
        Some(name) => find_card(characters, name, "--speaker")?,
        None => 0,
    };

    for (name, is_on) in &files.context {
        let index = find_card(characters, name, "--out-of-context")?;
        let key = characters.cards[index].key.clone();
        characters.participation.entry(key).or_default().in_context = *is_on;
    }
    Ok(())
}

/// Finds a card by the name on it, or by its file's. `flag` is what asked for it.
pub(super) fn find_card(
    characters: &Characters,
    name: &str,
    flag: &str,
) -> Result<usize, FileError> {
    let cards = &characters.cards;
    let by_name = cards.iter().position(|card| card.name == name);
    let by_key = cards.iter().position(|card| card.key == name);
    if let Some(index) = by_name.or(by_key) {
        return Ok(index);
    }

    let names: Vec<&str> = cards.iter().map(|card| card.name.as_str()).collect();
    Err(FileError::new(
        flag.as_ref(),
        format!("no card is named \"{name}\"; there are {names:?}"),
    ))
}
