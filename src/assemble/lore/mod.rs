//! World Info: which lorebook entries the chat activates, pass by pass, and where their texts go.
//!
//! An entry is known by its *rank*: its place in the order of testing, which is also its row in the ledger.

mod groups;
mod guidance;
mod keys;
mod near_miss;
mod placement;
mod scan;
mod scan_buffer;
mod timers;

pub use keys::KeyScanner;
pub use near_miss::NearMisses;
pub use placement::{PlacedLore, place};
pub use scan_buffer::KeyMisses;

use std::sync::Arc;

use super::LoreReason;
use super::chat::history::History;
use super::ledger::LoreRow;
use super::run::AssemblyRun;
use crate::model::{BookScope, Diagnostic, LoreEntry, Lorebook, ProblemCode, Scene, Text};
use scan::{LoreScan, ScanPass};

/// Each pass tests every entry against all the text so far, so a chain of thousands would take minutes. Real books
/// need a handful.
const MAX_RECURSIONS: usize = 100;

/// An entry that got in, with its macros expanded.
pub struct ActiveEntry<'a> {
    rank: usize,
    entry: &'a LoreEntry,
    text: Text,
}

/// The entries that get in, in the order in which they did.
pub fn activate<'a>(
    run: &mut AssemblyRun<'a>,
    history: &mut History,
    mut scanner: KeyScanner,
) -> Vec<ActiveEntry<'a>> {
    let max_passes = match run.scene.profile.lore.max_passes {
        0 => usize::MAX,
        limit => limit,
    };
    let entries = rank_entries(run);
    let mut scan = LoreScan::new(run, entries, history.len());
    let mut pass = ScanPass::Initial;
    let mut recursions = 0;

    for _ in 0..max_passes {
        recursions += usize::from(pass == ScanPass::Recursive);
        if recursions > MAX_RECURSIONS {
            let message = format!(
                "the lore scan stops after {MAX_RECURSIONS} steps of recursion, and SillyTavern may go on; \
                 set Max Recursion Steps there, or shorten the chain of entries"
            );
            run.report(Diagnostic::new(ProblemCode::LoreLimit, message));
            break;
        }

        scanner.begin_pass(pass);
        let mut candidates = scan.candidates(run, history, &mut scanner, pass);
        groups::thin_out(run, history, &mut scanner, &scan, &mut candidates);
        let to_scan = scan.admit(run, &candidates);

        match scan.next_pass(run, history, &mut scanner, pass, !to_scan.is_empty()) {
            Some(next) => pass = next,
            None => break,
        }
        let to_scan = Text::join(&to_scan, "\n");
        if !to_scan.is_empty() {
            scan.count_as_recursed(&to_scan);
            scanner.add_recursion(to_scan);
        }
    }
    scan.active
}

/// Lists the entries by rank, and gives each its row in the ledger and its key for random draws.
fn rank_entries<'a>(run: &mut AssemblyRun<'a>) -> Vec<&'a LoreEntry> {
    let ranked = in_order_of_testing(run.scene);

    let mut entries = Vec::with_capacity(ranked.len());
    run.ledger.lore.reserve(ranked.len());
    for &(book, index) in &ranked {
        entries.push(&book.entries[index]);
        run.ledger.lore.push(LoreRow {
            book: book.clone(),
            index,
            reason: LoreReason::NoMatch,
            shows_keys: true,
        });
    }

    run.macros.draws.lore = ranked;
    entries
}

/// Each entry as its book and its index there. The budget is spent in this order too.
fn in_order_of_testing(scene: &Scene) -> Vec<(&Arc<Lorebook>, usize)> {
    use BookScope::{Character, Chat, Global, Persona};

    // SillyTavern's strategies are "Character Lore First", "Global Lore First" and "Sorted Evenly".
    let tiers: &[&[BookScope]] = match scene.profile.lore.strategy {
        1 => &[&[Chat], &[Persona], &[Character], &[Global]],
        2 => &[&[Chat], &[Persona], &[Global], &[Character]],
        _ => &[&[Chat], &[Persona], &[Global, Character]],
    };

    let mut ranked = Vec::new();
    for &tier in tiers {
        let start = ranked.len();
        for wanted in tier {
            for (scope, book) in scene.books.iter() {
                if scope == wanted {
                    ranked.extend((0..book.entries.len()).map(|index| (book, index)));
                }
            }
        }
        ranked[start..].sort_by(|(book_a, a), (book_b, b)| {
            book_a.entries[*a].by_falling_order(&book_b.entries[*b])
        });
    }
    ranked
}
