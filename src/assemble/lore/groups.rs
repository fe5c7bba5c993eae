//! Inclusion groups: of the entries that share one, a single entry gets in.

use super::keys::KeyScanner;
use super::scan::LoreScan;
use crate::assemble::LoreReason;
use crate::assemble::chat::history::History;
use crate::assemble::run::AssemblyRun;
use crate::javascript;

struct InclusionGroup<'a> {
    name: &'a str,
    /// The ranks of the candidates in it.
    members: Vec<usize>,
}

/// Removes from the candidates each entry that loses in one of its groups.
pub fn thin_out(
    run: &mut AssemblyRun,
    history: &mut History,
    scanner: &mut KeyScanner,
    scan: &LoreScan,
    candidates: &mut Vec<usize>,
) {
    let mut losers = Vec::new();

    // Sticky members win their group outright.
    let mut contested = Vec::new();
    for group in groups_of(scan, candidates) {
        if group.members.iter().any(|&rank| scan.timed[rank].sticky) {
            losers.extend(
                group
                    .members
                    .iter()
                    .filter(|&&rank| !scan.timed[rank].sticky),
            );
        } else {
            contested.push(group);
        }
    }

    for group in &mut contested {
        losers.extend(remove_low_scores(run, history, scanner, scan, group));
    }
    for group in &contested {
        let winner = winner(run, scan, group);
        losers.extend(group.members.iter().filter(|&&rank| Some(rank) != winner));
    }

    for loser in losers {
        // An entry that lost twice is no longer there, and SillyTavern then removes the last candidate.
        let removed = match candidates.iter().position(|&rank| rank == loser) {
            Some(at) => Some(candidates.remove(at)),
            None => candidates.pop(),
        };
        if let Some(rank) = removed {
            run.ledger.lore[rank].reason = LoreReason::LostGroup;
        }
    }
}

fn groups_of<'a>(scan: &LoreScan<'a>, candidates: &[usize]) -> Vec<InclusionGroup<'a>> {
    let mut groups: Vec<InclusionGroup> = Vec::new();
    for &rank in candidates {
        for (index, mut name) in scan.entries[rank].group.split(',').enumerate() {
            // Only white space after a comma is ignored.
            if index > 0 {
                name = name.trim_start_matches(javascript::is_space);
            }
            if name.is_empty() {
                continue;
            }

            match groups.iter_mut().find(|group| group.name == name) {
                Some(group) => group.members.push(rank),
                None => groups.push(InclusionGroup {
                    name,
                    members: vec![rank],
                }),
            }
        }
    }
    groups
}

/// Takes out and returns the members that use group scoring and match fewer keys than the best.
fn remove_low_scores(
    run: &mut AssemblyRun,
    history: &mut History,
    scanner: &mut KeyScanner,
    scan: &LoreScan,
    group: &mut InclusionGroup,
) -> Vec<usize> {
    let by_default = run.scene.profile.lore.group_scoring;
    let mut members = group.members.iter();
    if !by_default && !members.any(|&rank| scan.entries[rank].group_scoring == Some(true)) {
        return Vec::new();
    }

    let mut scores = Vec::new();
    for &rank in &group.members {
        scores.push(scanner.score(run, history, rank, scan.entries[rank]));
    }
    let best = scores.iter().copied().max().unwrap_or(0);

    let mut removed = Vec::new();
    for (rank, score) in std::mem::take(&mut group.members).into_iter().zip(scores) {
        if score < best && scan.entries[rank].group_scoring.unwrap_or(by_default) {
            removed.push(rank);
        } else {
            group.members.push(rank);
        }
    }
    removed
}

fn winner(run: &mut AssemblyRun, scan: &LoreScan, group: &InclusionGroup) -> Option<usize> {
    // An earlier pass may have filled the group.
    if scan
        .active
        .iter()
        .any(|active| active.entry.group == group.name)
    {
        return None;
    }

    let members = group.members.iter().copied();
    let prioritized = members
        .clone()
        .filter(|&rank| scan.entries[rank].group_override)
        .min_by(|&a, &b| scan.entries[a].by_falling_order(scan.entries[b]));
    if prioritized.is_some() {
        return prioritized;
    }

    // Otherwise one is drawn by weight.
    let total: f64 = members
        .clone()
        .map(|rank| scan.entries[rank].group_weight)
        .sum();
    let mut left = run.macros.draws.for_lore_group(group.name) * total;
    for rank in members {
        left -= scan.entries[rank].group_weight;
        if left <= 0.0 {
            return Some(rank);
        }
    }
    None
}
