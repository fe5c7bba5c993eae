//! World Info: which lorebook entries the chat calls up, pass by pass, within their budget.

mod groups;
mod keys;
mod placement;
mod timers;

pub use keys::Misses;
pub use placement::Lore;

use std::sync::Arc;

use super::LoreReason;
use super::card::CardTexts;
use super::fit::note_estimated_cut;
use super::history::History;
use super::ledger::LoreRow;
use super::note::Note;
use super::run::Run;
use super::scripts::Chain;
use crate::model::{BookScope, Decorator, LoreEntry, Lorebook, Scene, Source, Text};
use crate::tokens::RunningCount;
use keys::Haystacks;
use timers::Timed;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    Initial,
    Recursive,
    /// Looks one message further back, to reach the minimum of entries.
    Deepening,
}

/// Entries are known by their rank, which is also their row in the ledger.
struct Scan<'a> {
    entries: Vec<&'a LoreEntry>,
    timed: Vec<Timed>,
    /// Admitted or out by a lost roll, and so not tested again.
    settled: Vec<bool>,
    /// In order of admission, with their macros run.
    active: Vec<(usize, Text)>,
    budget: usize,
    overflowed: bool,
    /// What earlier passes fed back, as it counts against the budget.
    fed: String,
}

pub fn activate(
    run: &mut Run,
    history: &mut History,
    scripts: &Chain,
    card: &CardTexts,
    note: Option<&Note>,
    quiet_prompt: &Text,
) -> Lore {
    let scene = run.scene;
    let settings = &scene.profile.lore;
    let mut haystacks = Haystacks::new(run, card, note, quiet_prompt);
    let ranked = ranked(scene);
    run.ledger.lore = ranked
        .iter()
        .map(|&(book, index)| LoreRow {
            book: book.clone(),
            index,
            reason: LoreReason::NoMatch,
            shows_keys: true,
        })
        .collect();
    let entries: Vec<&LoreEntry> = ranked
        .iter()
        .map(|&(book, index)| &book.entries[index])
        .collect();
    run.macros.draws.lore = ranked;

    let mut levels: Vec<usize> = entries
        .iter()
        .map(|entry| entry.recursion_delay)
        .filter(|&level| level > 0)
        .collect();
    levels.sort_unstable_by(|a, b| b.cmp(a));
    levels.dedup();
    let mut level = levels.pop().unwrap_or(0);
    let mut scan = Scan {
        timed: entries
            .iter()
            .map(|entry| Timed::of(entry, &scene.chat.metadata, history.len()))
            .collect(),
        settled: vec![false; entries.len()],
        entries,
        active: Vec::new(),
        budget: budget(run),
        overflowed: false,
        fed: String::new(),
    };
    let (mut next, mut passes) = (Some(Pass::Initial), 0);
    while let Some(pass) = next.filter(|_| settings.max_passes == 0 || passes < settings.max_passes)
    {
        passes += 1;
        haystacks.begin_pass(pass == Pass::Deepening);
        let mut candidates = scan.candidates(run, history, &mut haystacks, pass, level);
        candidates.sort_by_key(|&rank| !scan.timed[rank].sticky);
        groups::thin_out(run, history, &mut haystacks, &scan, &mut candidates);
        let feed = scan.admit(run, &candidates);

        let recurses = settings.recursive
            && !scan.overflowed
            && (!feed.is_empty() || pass == Pass::Deepening && haystacks.has_recursion());
        let is_too_deep = haystacks.depth > history.len() as i64
            || (settings.max_depth > 0 && haystacks.depth > settings.max_depth);
        next = if recurses {
            Some(Pass::Recursive)
        } else if !scan.overflowed && scan.active.len() < settings.min_activations && !is_too_deep {
            haystacks.depth += 1;
            Some(Pass::Deepening)
        } else {
            levels
                .pop()
                .map(|higher| level = higher)
                .map(|()| Pass::Recursive)
        };
        let feed = Text::join(&feed, "\n");
        if next.is_some() && !feed.is_empty() {
            scan.fed = format!("{}\n{}", &*feed, scan.fed);
            haystacks.recurse(feed);
        }
    }
    placement::place(run, scripts, &scan.entries, scan.active)
}

/// The order of testing, and of spending the budget.
fn ranked(scene: &Scene) -> Vec<(&Arc<Lorebook>, usize)> {
    use BookScope::{Character, Chat, Global, Persona};
    let tiers: &[&[BookScope]] = match scene.profile.lore.strategy {
        1 => &[&[Chat], &[Persona], &[Character], &[Global]],
        2 => &[&[Chat], &[Persona], &[Global], &[Character]],
        _ => &[&[Chat], &[Persona], &[Global, Character]],
    };
    let mut ranked = Vec::new();
    for tier in tiers {
        let books = tier
            .iter()
            .flat_map(|wanted| scene.books.iter().filter(move |(scope, _)| scope == wanted));
        let mut entries: Vec<_> = books
            .flat_map(|(_, book)| (0..book.entries.len()).map(move |index| (book, index)))
            .collect();
        entries.sort_by(|a, b| a.0.entries[a.1].by_falling_order(&b.0.entries[b.1]));
        ranked.extend(entries);
    }
    ranked
}

fn budget(run: &Run) -> usize {
    let settings = &run.scene.profile.lore;
    let share = |window: usize| {
        (settings.budget_percent * window.saturating_sub(run.target.reserved) as f64 / 100.0)
            .round() as usize
    };
    let cap = if settings.budget_cap > 0 {
        settings.budget_cap
    } else {
        usize::MAX
    };
    run.target.window.map_or(usize::MAX, share).clamp(1, cap)
}

fn passes_filter(entry: &LoreEntry, scene: &Scene) -> bool {
    let (filter, key) = (&entry.filter, scene.card().map_or("", |card| &card.key));
    let named = (!filter.names.is_empty()).then(|| filter.names.iter().any(|name| name == key));
    let tags = scene
        .profile
        .card_tags
        .get(key)
        .filter(|_| !filter.tags.is_empty());
    let tagged = tags.map(|tags| tags.iter().any(|tag| filter.tags.contains(tag)));
    [named, tagged]
        .into_iter()
        .flatten()
        .all(|listed| listed != filter.excludes)
}

impl Scan<'_> {
    fn candidates(
        &self,
        run: &mut Run,
        history: &mut History,
        haystacks: &mut Haystacks,
        pass: Pass,
        level: usize,
    ) -> Vec<usize> {
        let mut candidates = Vec::new();
        for (rank, entry) in self
            .entries
            .iter()
            .enumerate()
            .filter(|&(rank, _)| !self.settled[rank])
        {
            let Timed { sticky, cooldown } = self.timed[rank];
            let is_recursive = pass == Pass::Recursive;
            run.ledger.lore[rank].reason = match entry.decorator {
                _ if entry.disabled => LoreReason::Disabled,
                _ if entry
                    .triggers
                    .as_ref()
                    .is_some_and(|types| !types.contains(&run.macros.generation)) =>
                {
                    LoreReason::NotTriggered
                }
                _ if !passes_filter(entry, run.scene) => LoreReason::Filtered,
                _ if history.len() < entry.delay => LoreReason::Delayed,
                _ if !sticky && cooldown => LoreReason::Cooldown,
                _ if !sticky
                    && entry.recursion_delay > 0
                    && (!is_recursive || level < entry.recursion_delay) =>
                {
                    LoreReason::AwaitsRecursion
                }
                _ if !sticky
                    && entry.excluded_from_recursion
                    && is_recursive
                    && run.scene.profile.lore.recursive =>
                {
                    continue;
                }
                Some(Decorator::Activate) => LoreReason::Forced,
                Some(Decorator::DontActivate) => LoreReason::Barred,
                None if entry.constant => LoreReason::Constant,
                None if sticky => LoreReason::Sticky,
                None => haystacks.test(run, history, rank, entry),
            };
            candidates.extend(run.ledger.lore[rank].is_active().then_some(rank));
        }
        candidates
    }

    /// Admits what the budget allows, and returns the texts that the next pass is to scan.
    fn admit(&mut self, run: &mut Run, candidates: &[usize]) -> Vec<Text> {
        let (encoding, framing) = (
            run.target.cutting.encoding,
            run.target.cutting.lore_framing(),
        );
        let earlier = if self.fed.is_empty() {
            0
        } else {
            run.caches.counter.count(encoding, &self.fed) + framing
        };
        let (mut spent, mut feed) = (RunningCount::default(), Vec::new());
        for &rank in candidates {
            let entry = self.entries[rank];
            let mut content = Text::new(&entry.content, Source::Lore(rank));
            let mut fits = entry.ignores_budget || !self.overflowed;
            if fits {
                let chance = entry.probability.filter(|_| !self.timed[rank].sticky);
                if chance
                    .is_some_and(|percent| run.macros.draw(Source::Lore(rank)) * 100.0 >= percent)
                {
                    (self.settled[rank], run.ledger.lore[rank].reason) =
                        (true, LoreReason::LostRoll);
                    continue;
                }
                content = run.macros.expand(content);
                let total =
                    earlier + spent.add_line(&mut run.caches.counter, encoding, &content) + framing;
                fits = entry.ignores_budget || total < self.budget;
            }
            feed.extend((!entry.prevents_recursion).then(|| content.clone()));
            if fits {
                self.settled[rank] = true;
                self.active.push((rank, content));
            } else {
                (self.overflowed, run.ledger.lore[rank].reason) = (true, LoreReason::OverBudget);
                note_estimated_cut(run, "lore");
            }
        }
        feed
    }
}
