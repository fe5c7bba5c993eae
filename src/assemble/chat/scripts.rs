//! Regex scripts: the user's, then the preset's, then the card's, each working on what the last one left.

use std::cell::Cell;
use std::rc::Rc;

use crate::assemble::run::AssemblyRun;
use crate::memo::Fingerprint;
use crate::model::{
    Diagnostic, Origin, Preset, ProblemCode, RegexScript, Role, Scene, ScriptStage, ScriptTarget,
    Source, Substitution, Text,
};
use crate::template::{MAX_VALUE, Match, PassOptions, Pattern, is_timeless};

/// What is happening to the text that the scripts are run on.
#[derive(Clone, Copy)]
pub enum ScriptPhase {
    /// A new message enters the chat.
    Storing,
    /// A text enters the request, at this depth if it has one.
    Sending(Option<f64>),
    /// A message at this depth is put on the screen.
    Showing(f64),
}

/// The scripts in force, in the order in which they run.
pub struct ScriptChain<'a> {
    scripts: Vec<PreparedScript<'a>>,
    /// No script's macros depend on when they run, so a message can wait until it is needed.
    pub is_timeless: bool,
}

/// The scripts that are kept in one place.
struct ScriptSet<'a> {
    /// Where, in words.
    place: &'static str,
    scripts: &'a [RegexScript],
    is_allowed: bool,
}

impl<'a> ScriptChain<'a> {
    pub fn for_request(run: &mut AssemblyRun<'a>) -> Self {
        Self::new(run, |stage| stage != ScriptStage::Display)
    }

    pub fn for_display(run: &mut AssemblyRun<'a>) -> Self {
        Self::new(run, |stage| {
            matches!(stage, ScriptStage::Display | ScriptStage::Both)
        })
    }

    fn new(run: &mut AssemblyRun<'a>, is_wanted: fn(ScriptStage) -> bool) -> Self {
        let mut chain = Self {
            scripts: Vec::new(),
            is_timeless: true,
        };

        for set in script_sets(run) {
            for script in set.scripts {
                if !script.enabled || !is_wanted(script.stage) {
                    continue;
                }
                if !set.is_allowed {
                    let count = set.scripts.iter().filter(|script| script.enabled).count();
                    let message = format!(
                        "the regex scripts {} ({count} on) do not run: they have not been allowed in SillyTavern; \
                        --allow-scripts assumes that they have",
                        set.place
                    );
                    run.report(Diagnostic::new(ProblemCode::ScriptsNotAllowed, message));
                    break;
                }

                if !script.find.is_empty() && script.changes_request() {
                    chain.is_timeless &= has_timeless_macros(script);
                }
                chain
                    .scripts
                    .extend(PreparedScript::new(run, script, set.place));
            }
        }
        chain
    }

    pub fn is_empty(&self) -> bool {
        self.scripts.is_empty()
    }

    pub fn apply(
        &self,
        run: &mut AssemblyRun,
        mut text: Text,
        target: ScriptTarget,
        phase: ScriptPhase,
    ) -> Text {
        let applying = || {
            let scripts = self.scripts.iter();
            scripts.filter(move |prepared| applies(prepared.script, target, phase))
        };
        if applying().next().is_none() {
            return text;
        }

        let key = applying().fold(text.fingerprint(), |key, prepared| key.with(prepared.key));
        if let Some(known) = run.caches.scripted.get(key) {
            return known;
        }

        let passes = run.macros.passes;
        let mut fingerprint = None;
        for prepared in applying() {
            if !text.is_empty() {
                text = prepared.apply(run, text, &mut fingerprint);
            }
        }

        // A macro may give something else next time, and a failure has to be reported again.
        let has_failed = applying().any(|prepared| prepared.has_failed.get());
        if run.macros.passes == passes && !has_failed {
            run.caches.scripted.insert(key, text.clone());
        }
        text
    }
}

/// The scripts that SillyTavern runs as it draws a message.
pub(super) fn display_scripts<'a>(run: &AssemblyRun<'a>) -> Vec<&'a RegexScript> {
    script_sets(run)
        .into_iter()
        .filter(|set| set.is_allowed)
        .flat_map(|set| set.scripts)
        .filter(|script| {
            script.enabled && matches!(script.stage, ScriptStage::Display | ScriptStage::Both)
        })
        .collect()
}

/// Whose regex scripts the user's SillyTavern would run.
#[derive(Clone, Copy)]
pub struct ScriptPermissions {
    /// Without the Regex extension no script runs.
    pub extension: bool,
    pub preset: bool,
    pub card: bool,
}

impl ScriptPermissions {
    pub fn of(preset: &Preset, scene: &Scene) -> Self {
        let profile = &*scene.profile;
        let mut disabled = profile.disabled_extensions.iter();
        Self {
            extension: !disabled.any(|name| name == "regex"),
            preset: !preset.quirks().scripts_need_permission
                || is_listed(&profile.presets_with_scripts, &preset.name),
            card: scene
                .card()
                .is_none_or(|card| is_listed(&profile.cards_with_scripts, &card.key)),
        }
    }
}

fn script_sets<'a>(run: &AssemblyRun<'a>) -> Vec<ScriptSet<'a>> {
    let (preset, scene) = (run.preset, run.scene);
    let permissions = ScriptPermissions::of(preset, scene);
    if !permissions.extension {
        return Vec::new();
    }

    let mut sets = vec![
        ScriptSet {
            place: "in the settings",
            scripts: &scene.profile.scripts,
            is_allowed: true,
        },
        ScriptSet {
            place: "in the preset",
            scripts: &preset.scripts,
            is_allowed: permissions.preset || scene.allows_scripts,
        },
    ];
    if let Some(card) = scene.card() {
        sets.push(ScriptSet {
            place: "on the card",
            scripts: &card.scripts,
            is_allowed: permissions.card || scene.allows_scripts,
        });
    }
    sets
}

/// Where there is no list of allowed names, every name is allowed.
fn is_listed(allowed: &Option<Vec<String>>, name: &String) -> bool {
    allowed.as_ref().is_none_or(|names| names.contains(name))
}

fn has_timeless_macros(script: &RegexScript) -> bool {
    (script.substitution == Substitution::None || is_timeless(&script.find))
        && is_timeless(&script.replace)
        && script.trim.iter().all(|trim| is_timeless(trim))
}

fn applies(script: &RegexScript, target: ScriptTarget, phase: ScriptPhase) -> bool {
    if !script.targets.contains(&target) {
        return false;
    }
    match phase {
        ScriptPhase::Storing => script.stage == ScriptStage::Stored,
        ScriptPhase::Sending(None) => script.changes_request(),
        ScriptPhase::Sending(Some(depth)) => script.changes_request() && script.reaches(depth),
        ScriptPhase::Showing(depth) => script.reaches(depth),
    }
}

pub fn target_of(role: Role) -> ScriptTarget {
    if role == Role::User {
        ScriptTarget::User
    } else {
        ScriptTarget::Assistant
    }
}

/// A script that has a row in the ledger, and is ready to run.
pub struct PreparedScript<'a> {
    script: &'a RegexScript,
    /// `None` if macros make it.
    pattern: Option<Pattern>,
    source: Source,
    /// Stands for all that decides what it makes of a text, but for macros.
    key: Fingerprint,
    has_failed: Cell<bool>,
}

impl<'a> PreparedScript<'a> {
    /// `None` if it has no pattern, or one that does not compile.
    pub fn new(
        run: &mut AssemblyRun,
        script: &'a RegexScript,
        place: &'static str,
    ) -> Option<Self> {
        if script.find.is_empty() {
            return None;
        }

        let pattern = match script.substitution {
            Substitution::None => Some(Pattern::from_script(&script.find)),
            _ => None,
        };
        let source = Source::Script(run.ledger.scripts.len());
        run.ledger.scripts.push((script.name.clone(), place));
        run.macros.draws.scripts.push(Fingerprint::of(&script.id));
        let prepared = Self {
            script,
            pattern,
            source,
            key: Fingerprint::of(&script.find).and_value((
                &script.replace,
                &script.trim,
                script.substitution as u8,
                source,
            )),
            has_failed: Cell::new(false),
        };

        // A pattern that does not compile is worth knowing of before there is a chat to run it on.
        if let Some(pattern) = &prepared.pattern
            && let Err(error) = run.caches.patterns.prefilter(pattern)
        {
            prepared.report_skipped(run, &error.to_string());
            return None;
        }
        Some(prepared)
    }

    /// `fingerprint` is the text's, once known, and is cleared if the text changes.
    pub fn apply(
        &self,
        run: &mut AssemblyRun,
        text: Text,
        fingerprint: &mut Option<Fingerprint>,
    ) -> Text {
        let key = *fingerprint.get_or_insert_with(|| Fingerprint::of(&*text));
        let Some((matches, replacements)) = self.replacements(run, &text, key) else {
            return text;
        };
        *fingerprint = None;
        Match::replace(text, &matches, replacements)
    }

    /// The matches in a text, and what takes the place of each. It is `None` if there are none, or the script fails.
    pub fn replacements(
        &self,
        run: &mut AssemblyRun,
        text: &Text,
        key: Fingerprint,
    ) -> Option<(Rc<[Match]>, Vec<Text>)> {
        let pattern = match &self.pattern {
            Some(pattern) => pattern,
            None => &self.expand_pattern(run),
        };
        let matches = match run.caches.patterns.find(pattern, text, key) {
            Ok(matches) if matches.is_empty() => return None,
            Ok(matches) => matches,
            Err(error) => {
                self.report_skipped(run, &error.to_string());
                return None;
            }
        };

        // The row that pays for the text pays for what the script puts in it too.
        let origin = Origin {
            item: text.origin_at(0).and_then(|origin| origin.item),
            ..Origin::new(self.source).derived()
        };
        let mut replacements = Vec::with_capacity(matches.len());
        let mut size = text.len();
        for found in matches.iter() {
            let replacement = found.fill(&self.script.replace, text, |group| {
                self.trim_out(run, group)
            });
            size += replacement.len();
            if size > MAX_VALUE {
                self.report_skipped(run, &format!("its result grew past {} MB", MAX_VALUE >> 20));
                return None;
            }
            replacements.push(run.macros.expand(Text::with_origin(&replacement, origin)));
        }
        Some((matches, replacements))
    }

    fn expand_pattern(&self, run: &mut AssemblyRun) -> Pattern {
        let options = PassOptions {
            for_regex: self.script.substitution == Substitution::Escaped,
            ..PassOptions::default()
        };
        let written = Text::new(&self.script.find, self.source);
        Pattern::from_script(&run.macros.expand_with(written, options))
    }

    /// Removes the script's "Trim Out" texts from a captured group.
    fn trim_out(&self, run: &mut AssemblyRun, mut group: String) -> String {
        for trim in &self.script.trim {
            let trim = run.macros.expand(Text::new(trim, self.source));
            group = group.replace(trim.as_str(), "");
        }
        group
    }

    fn report_skipped(&self, run: &mut AssemblyRun, cause: &str) {
        self.has_failed.set(true);
        let script = run.ledger.describe(self.source, run.preset, run.scene);
        let message = format!("{script} is skipped: {cause}");
        run.report(Diagnostic::new(ProblemCode::RegexSkipped, message));
    }
}
