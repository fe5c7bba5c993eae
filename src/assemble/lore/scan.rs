//! The state of a scan between its passes: which entries may be tested, which got in, and what is left of the budget.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::ActiveEntry;
use super::guidance;
use super::keys::KeyScanner;
use super::timers::TimedEffects;
use crate::assemble::LoreReason;
use crate::assemble::chat::history::History;
use crate::assemble::cost::highest_likely_count;
use crate::assemble::run::AssemblyRun;
use crate::model::{Decorator, LoreEntry, Lorebook, Scene, Source, Text};
use crate::tokens::RunningCount;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScanPass {
    Initial,
    /// Also scans the texts of the entries that got in.
    Recursive,
    /// Looks one message further back, to reach the minimum of activations.
    Deepening,
}

pub struct LoreScan<'a> {
    /// By rank, as are the next two.
    pub entries: Vec<&'a LoreEntry>,
    pub timed: Vec<TimedEffects>,
    /// It got in or lost its roll, and so is not tested again.
    settled: Vec<bool>,
    pub active: Vec<ActiveEntry<'a>>,
    /// Indices into `active`, by book and uid.
    active_by_uid: FxHashMap<(*const Lorebook, &'a str), usize>,

    /// Entries that are delayed until this level of recursion, or a lower one, may get in.
    level: usize,
    /// The levels still to come, highest first.
    higher_levels: Vec<usize>,

    budget: usize,
    is_over_budget: bool,
    /// What a missing tokenizer may add for the scripts that the admitted entries are written in.
    allowance: usize,
    /// What earlier passes gave to later ones to scan, as it counts against the budget.
    recursed: String,
}

impl<'a> LoreScan<'a> {
    pub fn new(run: &mut AssemblyRun, entries: Vec<&'a LoreEntry>, chat_length: usize) -> Self {
        let mut levels: Vec<usize> = entries
            .iter()
            .map(|entry| entry.recursion_delay)
            .filter(|&level| level > 0)
            .collect();
        levels.sort_unstable_by(|a, b| b.cmp(a));
        levels.dedup();

        let timed = entries
            .iter()
            .map(|entry| TimedEffects::of(entry, &run.scene.chat.metadata, chat_length))
            .collect();
        Self {
            timed,
            settled: vec![false; entries.len()],
            entries,
            active: Vec::new(),
            active_by_uid: FxHashMap::default(),
            level: levels.pop().unwrap_or(0),
            higher_levels: levels,
            budget: budget(run),
            is_over_budget: false,
            allowance: 0,
            recursed: String::new(),
        }
    }

    /// Tests every entry that is not settled, and returns the ranks of those that ask to get in, sticky ones first.
    pub fn candidates(
        &self,
        run: &mut AssemblyRun,
        history: &mut History,
        scanner: &mut KeyScanner,
        pass: ScanPass,
    ) -> Vec<usize> {
        let is_recursion = pass == ScanPass::Recursive && run.scene.profile.lore.recursive;
        let mut candidates = Vec::new();

        for (rank, entry) in self.entries.iter().enumerate() {
            if self.settled[rank] {
                continue;
            }
            if let Some(reason) = self.obstacle(run, history.len(), rank, pass) {
                run.ledger.lore[rank].reason = reason;
                continue;
            }
            let is_sticky = self.timed[rank].sticky;
            if is_recursion && entry.excluded_from_recursion && !is_sticky {
                continue;
            }

            run.ledger.lore[rank].reason = match entry.decorator {
                Some(Decorator::Activate) => LoreReason::Forced,
                Some(Decorator::DontActivate) => LoreReason::Barred,
                None if entry.constant => LoreReason::Constant,
                None if is_sticky => LoreReason::Sticky,
                None => scanner.test(run, history, rank, entry),
            };
            if run.ledger.lore[rank].is_active() {
                candidates.push(rank);
            }
        }

        candidates.sort_by_key(|&rank| !self.timed[rank].sticky);
        candidates
    }

    /// What keeps an entry out of this pass, whatever its keys are.
    fn obstacle(
        &self,
        run: &AssemblyRun,
        chat_length: usize,
        rank: usize,
        pass: ScanPass,
    ) -> Option<LoreReason> {
        let entry = self.entries[rank];
        if entry.disabled {
            return Some(LoreReason::Disabled);
        }
        if let Some(triggers) = &entry.triggers
            && !triggers.contains(&run.macros.generation)
        {
            return Some(LoreReason::NotTriggered);
        }
        if !passes_filter(entry, run.scene) {
            return Some(LoreReason::Filtered);
        }
        if chat_length < entry.delay {
            return Some(LoreReason::Delayed);
        }

        // Nothing further holds a sticky entry back.
        let timed = self.timed[rank];
        if timed.sticky {
            return None;
        }
        if timed.cooldown {
            return Some(LoreReason::Cooldown);
        }
        let level_is_reached = pass == ScanPass::Recursive && self.level >= entry.recursion_delay;
        if entry.recursion_delay > 0 && !level_is_reached {
            return Some(LoreReason::AwaitsRecursion);
        }
        None
    }

    /// Admits what the budget allows, and returns the texts that the next pass is to scan.
    pub fn admit(&mut self, run: &mut AssemblyRun, candidates: &[usize]) -> Vec<Text> {
        let encoding = run.target.cutting.encoding;
        let framing = run.target.cutting.lore_framing();
        let mut spent_earlier = 0;
        if !self.recursed.is_empty() {
            spent_earlier = run.caches.counter.count(encoding, &self.recursed) + framing;
        }

        let mut this_pass = RunningCount::default();
        let mut to_scan = Vec::new();
        for &rank in candidates {
            let entry = self.entries[rank];
            let mut text = Text::new(&entry.content, Source::Lore(rank));

            // Once the budget has run out, an entry is neither rolled for nor expanded.
            let mut fits = false;
            if entry.ignores_budget || !self.is_over_budget {
                if self.loses_roll(run, rank) {
                    self.settled[rank] = true;
                    run.ledger.lore[rank].reason = LoreReason::LostRoll;
                    continue;
                }
                text = run.macros.expand(text);
                let spent = this_pass.add_line(&mut run.caches.counter, encoding, &text) + framing;
                fits = entry.ignores_budget || spent_earlier + spent < self.budget;
                if fits && !entry.ignores_budget {
                    self.report_if_near_budget(run, spent_earlier + spent, &text);
                }
            }

            if !entry.prevents_recursion {
                to_scan.push(text.clone());
            }
            if fits {
                self.settled[rank] = true;
                self.activate(run, ActiveEntry { rank, entry, text });
            } else {
                self.is_over_budget = true;
                run.ledger.lore[rank].reason = LoreReason::OverBudget;
                run.report_estimated_cut("lore");
            }
        }
        to_scan
    }

    /// SillyTavern keeps the active entries by book and uid, so a second of one uid takes the place of the first.
    fn activate(&mut self, run: &mut AssemblyRun, admitted: ActiveEntry<'a>) {
        let rows = &mut run.ledger.lore;
        let key = (Arc::as_ptr(&rows[admitted.rank].book), &*admitted.entry.uid);

        match self.active_by_uid.get(&key) {
            Some(&twin) if run.quirks.one_entry_per_uid => {
                rows[self.active[twin].rank].reason = LoreReason::SameUid;
                self.active[twin] = admitted;
            }
            _ => {
                self.active_by_uid.insert(key, self.active.len());
                self.active.push(admitted);
            }
        }
    }

    fn report_if_near_budget(&mut self, run: &mut AssemblyRun, spent: usize, text: &str) {
        if !run.lacks_taverns_tokenizer() {
            return;
        }
        self.allowance += highest_likely_count(0, [text]);
        if highest_likely_count(spent, []) + self.allowance >= self.budget {
            run.report_possible_cut("lore");
        }
    }

    fn loses_roll(&self, run: &mut AssemblyRun, rank: usize) -> bool {
        match self.entries[rank].probability {
            Some(percent) if !self.timed[rank].sticky => {
                run.macros.draw(Source::Lore(rank)) * 100.0 >= percent
            }
            _ => false,
        }
    }

    /// Decides on the next pass, and moves the scanner's depth or the level of recursion on for it.
    pub fn next_pass(
        &mut self,
        run: &AssemblyRun,
        history: &History,
        scanner: &mut KeyScanner,
        last_pass: ScanPass,
        has_new_text: bool,
    ) -> Option<ScanPass> {
        let settings = &run.scene.profile.lore;

        if !self.is_over_budget {
            // A deepening pass does not see the texts of entries, so a recursive one has to follow it.
            let has_unscanned_text =
                has_new_text || (last_pass == ScanPass::Deepening && scanner.has_recursion());
            if settings.recursive && has_unscanned_text {
                return Some(ScanPass::Recursive);
            }

            let is_too_deep = scanner.depth > history.len() as i64
                || (settings.max_depth > 0 && scanner.depth > settings.max_depth);
            if self.active.len() < settings.min_activations && !is_too_deep {
                scanner.depth += 1;
                return Some(ScanPass::Deepening);
            }
        }

        self.level = self.higher_levels.pop()?;
        Some(ScanPass::Recursive)
    }

    pub fn count_as_recursed(&mut self, text: &str) {
        self.recursed = format!("{text}\n{}", self.recursed);
    }
}

/// In tokens: a share of the window, up to a cap.
fn budget(run: &mut AssemblyRun) -> usize {
    let settings = &run.scene.profile.lore;
    let share = match run.target.window {
        Some(window) => {
            let for_prompt = window.saturating_sub(run.target.reserved + guidance::cost(run));
            (settings.budget_percent * for_prompt as f64 / 100.0).round() as usize
        }
        None => usize::MAX,
    };
    let cap = match settings.budget_cap {
        0 => usize::MAX,
        cap => cap,
    };
    run.target.cutting.margin.room_in(share.min(cap)).max(1)
}

/// A filter lists the characters, by name and by tag, that an entry is for, or that it is not for.
fn passes_filter(entry: &LoreEntry, scene: &Scene) -> bool {
    let filter = &entry.filter;
    let key = match scene.card() {
        Some(card) => card.key.as_str(),
        None => "",
    };

    if !filter.names.is_empty() {
        let is_named = filter.names.iter().any(|name| name == key);
        if is_named == filter.excludes {
            return false;
        }
    }
    if !filter.tags.is_empty()
        && let Some(tags) = scene.profile.card_tags.get(key)
    {
        let is_tagged = tags.iter().any(|tag| filter.tags.contains(tag));
        if is_tagged == filter.excludes {
            return false;
        }
    }
    true
}
