//! Inclusion groups: of the entries that share one, a single entry gets in.

use super::super::LoreReason;
use super::super::history::History;
use super::super::run::Run;
use super::Scan;
use super::keys::Haystacks;
use crate::javascript;

pub fn thin_out(
    run: &mut Run,
    history: &mut History,
    haystacks: &mut Haystacks,
    scan: &Scan,
    candidates: &mut Vec<usize>,
) {
    let mut groups: Vec<(&str, Vec<usize>)> = Vec::new();
    for &rank in candidates.iter() {
        let names = scan.entries[rank].group.split(',').enumerate();
        let names = names.map(|(index, name)| {
            if index > 0 {
                name.trim_start_matches(javascript::is_space)
            } else {
                name
            }
        });
        for name in names.filter(|name| !name.is_empty()) {
            match groups.iter_mut().find(|(known, _)| *known == name) {
                Some((_, members)) => members.push(rank),
                None => groups.push((name, vec![rank])),
            }
        }
    }
    let mut losers: Vec<usize> = Vec::new();
    let is_sticky = |rank: &usize| scan.timed[*rank].sticky;
    groups.retain(|(_, members)| {
        let has_sticky = members.iter().any(is_sticky);
        losers.extend(members.iter().filter(|rank| has_sticky && !is_sticky(rank)));
        !has_sticky
    });

    let by_default = run.scene.profile.lore.group_scoring;
    for (_, members) in &mut groups {
        if by_default
            || members
                .iter()
                .any(|&rank| scan.entries[rank].group_scoring == Some(true))
        {
            let scores: Vec<usize> = members
                .iter()
                .map(|&rank| haystacks.score(run, history, rank, scan.entries[rank]))
                .collect();
            let (best, mut scores) = (scores.iter().copied().max(), scores.into_iter());
            losers.extend(members.extract_if(.., |rank| {
                scores.next() < best && scan.entries[*rank].group_scoring.unwrap_or(by_default)
            }));
        }
    }
    for (name, members) in &groups {
        let is_taken = scan
            .active
            .iter()
            .any(|(rank, _)| scan.entries[*rank].group == *name);
        let winner = if is_taken {
            None
        } else {
            winner(run, scan, name, members)
        };
        losers.extend(members.iter().filter(|&&rank| Some(rank) != winner));
    }
    for loser in losers {
        // An entry that lost twice is no longer there, and SillyTavern then removes the last candidate.
        let at = candidates
            .iter()
            .position(|&rank| rank == loser)
            .or(candidates.len().checked_sub(1));
        if let Some(at) = at {
            run.ledger.lore[candidates.remove(at)].reason = LoreReason::LostGroup;
        }
    }
}

fn winner(run: &mut Run, scan: &Scan, group: &str, members: &[usize]) -> Option<usize> {
    let preferred = members
        .iter()
        .filter(|&&rank| scan.entries[rank].group_override);
    preferred
        .min_by(|&&a, &&b| scan.entries[a].by_falling_order(scan.entries[b]))
        .copied()
        .or_else(|| {
            let weight = |rank: &usize| scan.entries[*rank].group_weight;
            let mut left =
                run.macros.draws.for_lore_group(group) * members.iter().map(weight).sum::<f64>();
            members.iter().copied().find(|rank| {
                left -= weight(rank);
                left <= 0.0
            })
        })
}
