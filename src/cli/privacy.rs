//! Which commands run in counts-only mode. One that is not named here is refused, so a new one starts out safe.

use super::Failure;
use super::arguments::Command;
use super::card::CardCommand;
use super::group::GroupCommand;
use super::lore::LoreCommand;
use super::prompt::PromptCommand;

pub fn check_shows_no_text(command: &Command) -> Result<(), Failure> {
    match command {
        Command::Tree(_)
        | Command::Budget(_)
        | Command::Cache(_)
        | Command::Check(_)
        | Command::Enable(_)
        | Command::Disable(_)
        | Command::Prompt(PromptCommand::Set(_) | PromptCommand::Reset(_))
        | Command::Convert(_)
        | Command::Library(_)
        | Command::Chat(_)
        | Command::Card(CardCommand::Set { .. })
        | Command::Lore(
            LoreCommand::Set { .. }
            | LoreCommand::Add { .. }
            | LoreCommand::Remove { .. }
            | LoreCommand::New { .. },
        )
        | Command::Group(
            GroupCommand::New { .. }
            | GroupCommand::Add(_)
            | GroupCommand::Remove(_)
            | GroupCommand::Mute(_)
            | GroupCommand::Unmute(_)
            | GroupCommand::Move { .. }
            | GroupCommand::Set { .. },
        )
        | Command::Completions { .. }
        | Command::Man { .. } => Ok(()),
        _ => Err(Failure::refused(
            "this command shows text, and counts-only mode is on; `tree`, `budget` and `cache` give counts",
        )),
    }
}
