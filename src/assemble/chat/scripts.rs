//! Regex scripts: the user's, then the preset's, then the card's, each working on what the last one left.

use crate::assemble::run::AssemblyRun;
use crate::memo::Fingerprint;
use crate::model::{
    Diagnostic, Origin, ProblemCode, RegexScript, Role, ScriptStage, ScriptTarget, Source,
    Substitution, Text,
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
                    let message = format!(
                        "the regex scripts {} do not run: they have not been allowed in SillyTavern",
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
        let mut fingerprint = None;
        for prepared in &self.scripts {
            if !text.is_empty() && applies(prepared.script, target, phase) {
                text = prepared.apply(run, text, &mut fingerprint);
            }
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

fn script_sets<'a>(run: &AssemblyRun<'a>) -> Vec<ScriptSet<'a>> {
    let preset = run.preset;
    let profile = &*run.scene.profile;
    if profile
        .disabled_extensions
        .iter()
        .any(|name| name == "regex")
    {
        return Vec::new();
    }

    let mut sets = vec![
        ScriptSet {
            place: "in the settings",
            scripts: &profile.scripts,
            is_allowed: true,
        },
        ScriptSet {
            place: "in the preset",
            scripts: &preset.scripts,
            is_allowed: !run.quirks.scripts_need_permission
                || is_listed(&profile.presets_with_scripts, &preset.name),
        },
    ];
    if let Some(card) = run.scene.card() {
        sets.push(ScriptSet {
            place: "on the card",
            scripts: &card.scripts,
            is_allowed: is_listed(&profile.cards_with_scripts, &card.key),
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
        let pattern = match &self.pattern {
            Some(pattern) => pattern,
            None => &self.expand_pattern(run),
        };
        let key = *fingerprint.get_or_insert_with(|| Fingerprint::of(&*text));
        let matches = match run.caches.patterns.find(pattern, &text, key) {
            Ok(matches) if matches.is_empty() => return text,
            Ok(matches) => matches,
            Err(error) => {
                self.report_skipped(run, &error.to_string());
                return text;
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
            let replacement = found.fill(&self.script.replace, &text, |group| {
                self.trim_out(run, group)
            });
            size += replacement.len();
            if size > MAX_VALUE {
                self.report_skipped(run, &format!("its result grew past {} MB", MAX_VALUE >> 20));
                return text;
            }
            replacements.push(run.macros.expand(Text::with_origin(&replacement, origin)));
        }

        *fingerprint = None;
        Match::replace(text, &matches, replacements)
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
        let script = run.ledger.describe(self.source, run.preset, run.scene);
        let message = format!("{script} is skipped: {cause}");
        run.report(Diagnostic::new(ProblemCode::RegexSkipped, message));
    }
}
