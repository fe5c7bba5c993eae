//! What each kind of file can hold. Its home program must send what we show, so it gets nothing that would be ignored.

use super::{Item, Kind, Position, Preset, Refusal, Rule, Scan};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Medium {
    #[default]
    Toml,
    Pack,
    /// Markdown files, each of them one prompt.
    Folder,
    /// A tree on a character card.
    Card,
}

fn foreign_to_sillytavern(item: &Item) -> Option<&'static str> {
    Some(match item.kind {
        Kind::Replace => "replace rules",
        Kind::Chat | Kind::CardPrompts => "structural nodes beside its markers",
        Kind::Script | Kind::MediaTool => "script or media-tool items",
        Kind::Folder
            if item.triggers.is_some()
                || item.role != "system"
                || item.position != Position::Relative =>
        {
            "role, position or triggers for a folder"
        }
        _ if item.position == Position::AtDepth => "at-depth position",
        _ if item.rule != Rule::default() => "activation rules",
        _ if !item.slots.is_empty() => "slots",
        _ if item.trim => "trim",
        _ if item.cache.is_some() => "cache points",
        _ => return None,
    })
}

fn foreign_to_tavernai(item: &Item) -> Option<&'static str> {
    Some(match item.kind {
        Kind::Marker(_) => "SillyTavern markers",
        _ if item.position == Position::InChat => "in-chat position",
        _ if item.rule.scan == Some(Scan::LastUser) => "scan of the user's last message",
        _ if item.triggers.is_some() => "triggers",
        _ if !item.slots.is_empty() => "slots",
        _ => return None,
    })
}

impl Preset {
    pub(super) fn refuse_in_flat(&self, feature: &str) -> Result<(), Refusal> {
        if self.flat {
            Err(Refusal(format!("a SillyTavern preset has no {feature}")))
        } else {
            Ok(())
        }
    }

    pub(super) fn check_holdable(&self, item: &Item) -> Result<(), Refusal> {
        let (holder, lacking) = match (&item.kind, self.medium) {
            (Kind::Marker(marker), _) if self.flat && *item.id != marker.to_string() => {
                return Err(Refusal(format!(
                    "a SillyTavern preset has {marker} only once"
                )));
            }
            _ if self.flat => ("a SillyTavern preset", foreign_to_sillytavern(item)),
            (_, Medium::Pack) => ("a TavernAI pack", foreign_to_tavernai(item)),
            (Kind::Chat | Kind::CardPrompts | Kind::Marker(_), Medium::Card) => {
                ("a card", Some("structural nodes"))
            }
            _ => return Ok(()),
        };
        lacking.map_or(Ok(()), |lacking| {
            Err(Refusal(format!("{holder} has no {lacking}")))
        })
    }
}
