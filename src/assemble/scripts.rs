//! Regex scripts: the user's, then the preset's, then the card's, each working on what the last one left.

use super::Target;
use super::run::{Caches, Run};
use crate::memo::Fingerprint;
use crate::model::{
    Diagnostic, Origin, Preset, ProblemCode, RegexScript, Role, Scene, ScriptStage, ScriptTarget,
    Source, Substitution, Text,
};
use crate::template::{MAX_VALUE, Match, PassOptions, Pattern, Variables, is_timeless};

#[derive(Clone, Copy)]
pub enum Occasion {
    /// A new message enters the chat.
    Storing,
    /// A text enters the request, at this depth if it has one.
    Sending(Option<f64>),
    /// A message at this depth is put on the screen.
    Showing(f64),
}

struct Link<'a> {
    script: &'a RegexScript,
    /// `None` if macros make it.
    pattern: Option<Pattern>,
    /// Its row in the ledger.
    row: usize,
}

pub struct Chain<'a> {
    links: Vec<Link<'a>>,
    /// No script's macros depend on when they run, so a message can wait until it is needed.
    pub is_timeless: bool,
}

impl<'a> Chain<'a> {
    pub fn of(run: &mut Run<'a>) -> Self {
        Self::of_those(run, |script| script.stage != ScriptStage::Display)
    }

    pub fn for_display(run: &mut Run<'a>) -> Self {
        Self::of_those(run, |script| {
            matches!(script.stage, ScriptStage::Display | ScriptStage::Both)
        })
    }

    fn of_those(run: &mut Run<'a>, is_wanted: fn(&RegexScript) -> bool) -> Self {
        let (preset, profile) = (run.preset, &*run.scene.profile);
        let allows = |allowed: &Option<Vec<String>>, name: &String| {
            allowed.as_ref().is_none_or(|names| names.contains(name))
        };
        let mut owners = vec![("in the settings", &profile.scripts[..], true)];
        owners.push((
            "in the preset",
            &preset.scripts[..],
            !preset.quirks().scripts_need_permission
                || allows(&profile.presets_with_scripts, &preset.name),
        ));
        owners.extend(run.scene.card().map(|card| {
            (
                "on the card",
                &card.scripts[..],
                allows(&profile.cards_with_scripts, &card.key),
            )
        }));
        if profile
            .disabled_extensions
            .iter()
            .any(|name| name == "regex")
        {
            owners.clear();
        }
        let mut chain = Self {
            links: Vec::new(),
            is_timeless: true,
        };
        for (owner, scripts, allowed) in owners {
            let mut wanted = scripts
                .iter()
                .filter(|script| script.enabled && is_wanted(script));
            if allowed {
                wanted.for_each(|script| chain.add(run, script, owner));
            } else if wanted.next().is_some() {
                let message = format!(
                    "the regex scripts {owner} do not run: they have not been allowed in SillyTavern"
                );
                run.report(Diagnostic::new(ProblemCode::ScriptsNotAllowed, message));
            }
        }
        chain
    }

    fn add(&mut self, run: &mut Run, script: &'a RegexScript, owner: &'static str) {
        if script.find.is_empty() {
            return;
        }
        let is_fixed = script.substitution == Substitution::None;
        let pattern = is_fixed.then(|| Pattern::from_script(&script.find));
        self.is_timeless &= !script.changes_request()
            || (is_fixed || is_timeless(&script.find))
                && is_timeless(&script.replace)
                && script.trim.iter().all(|trim| is_timeless(trim));
        let link = Link {
            script,
            pattern,
            row: run.ledger.scripts.len(),
        };
        run.ledger.scripts.push((script.name.clone(), owner));
        run.macros.draws.scripts.push(Fingerprint::of(&script.id));
        // A pattern that does not compile is worth knowing of before there is a chat to run it on.
        if let Some(Err(fault)) = link
            .pattern
            .as_ref()
            .map(|pattern| run.caches.patterns.prefilter(pattern))
        {
            link.skip(run, &fault.to_string());
        } else {
            self.links.push(link);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    pub fn apply(
        &self,
        run: &mut Run,
        mut text: Text,
        target: ScriptTarget,
        occasion: Occasion,
    ) -> Text {
        let mut fingerprint = None;
        for link in self
            .links
            .iter()
            .filter(|link| link.script.targets.contains(&target))
        {
            let is_due = match occasion {
                Occasion::Storing => link.script.stage == ScriptStage::Stored,
                Occasion::Showing(depth) => link.script.reaches(depth),
                Occasion::Sending(depth) => {
                    link.script.changes_request()
                        && depth.is_none_or(|depth| link.script.reaches(depth))
                }
            };
            if is_due && !text.is_empty() {
                text = link.run(run, text, &mut fingerprint);
            }
        }
        text
    }
}

impl Link<'_> {
    fn skip(&self, run: &mut Run, cause: &str) {
        let script = run
            .ledger
            .describe(Source::Script(self.row), run.preset, run.scene);
        run.report(Diagnostic::new(
            ProblemCode::RegexSkipped,
            format!("{script} is skipped: {cause}"),
        ));
    }

    fn own_text(&self, text: &str) -> Text {
        Text::new(text, Source::Script(self.row))
    }

    /// `fingerprint` is the text's, once known, and is cleared if the text changes.
    fn run(&self, run: &mut Run, text: Text, fingerprint: &mut Option<Fingerprint>) -> Text {
        let expanded;
        let pattern = match &self.pattern {
            Some(pattern) => pattern,
            None => {
                let options = PassOptions {
                    for_regex: self.script.substitution == Substitution::Escaped,
                    ..PassOptions::default()
                };
                expanded = Pattern::from_script(
                    &run.macros
                        .expand_with(self.own_text(&self.script.find), options),
                );
                &expanded
            }
        };
        let matches = match run.caches.patterns.find(
            pattern,
            &text,
            *fingerprint.get_or_insert_with(|| Fingerprint::of(&*text)),
        ) {
            Ok(matches) if matches.is_empty() => return text,
            Ok(matches) => matches,
            Err(fault) => {
                self.skip(run, &fault.to_string());
                return text;
            }
        };
        let item = text.origin_at(0).and_then(|origin| origin.item);
        let (mut replacements, mut size) = (Vec::with_capacity(matches.len()), text.len());
        for found in matches.iter() {
            let trimmed = |group: String| {
                self.script.trim.iter().fold(group, |group, trim| {
                    group.replace(&*run.macros.expand(self.own_text(trim)), "")
                })
            };
            let replacement = found.fill(&self.script.replace, &text, trimmed);
            size += replacement.len();
            if size > MAX_VALUE {
                self.skip(run, &format!("its result grew past {} MB", MAX_VALUE >> 20));
                return text;
            }
            let origin = Origin {
                item,
                ..Origin::new(Source::Script(self.row))
            };
            replacements.push(
                run.macros
                    .expand(Text::with_origin(&replacement, origin.derived())),
            );
        }
        *fingerprint = None;
        Match::replace(text, &matches, replacements)
    }
}

/// What one script alone, on or off, makes of the chat: each message it changes as its index, before and after.
pub fn try_script(
    script: &RegexScript,
    preset: &Preset,
    scene: &Scene,
    target: &Target,
) -> (Vec<(usize, String, String)>, Vec<Diagnostic>) {
    let mut caches = Caches::default();
    let mut run = Run::new(
        preset,
        scene,
        target,
        &mut caches,
        Variables::stored_in(scene),
    );
    let mut chain = Chain {
        links: Vec::new(),
        is_timeless: true,
    };
    chain.add(&mut run, script, "on trial");
    let mut changes = Vec::new();
    let visible = scene
        .chat
        .messages
        .iter()
        .enumerate()
        .filter(|(_, message)| !message.hidden);
    for (depth, (index, message)) in visible.rev().enumerate() {
        let is_target =
            script.targets.contains(&target_of(message.role)) && script.reaches(depth as f64);
        if let Some(link) = chain.links.first().filter(|_| is_target) {
            let after = link.run(
                &mut run,
                Text::new(&message.text, Source::Chat(index)),
                &mut None,
            );
            changes.extend(
                (*after != *message.text).then(|| (index, message.text.clone(), after.to_string())),
            );
        }
    }
    (changes, run.finish().1)
}

pub fn target_of(role: Role) -> ScriptTarget {
    if role == Role::User {
        ScriptTarget::User
    } else {
        ScriptTarget::Assistant
    }
}
