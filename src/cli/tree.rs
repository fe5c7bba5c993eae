//! `tree`: every item, with its tokens or the reason it is not sent.

use std::fmt::Write;
use std::sync::Arc;

use serde_json::{Value, json};

use super::arguments::Options;
use super::{Failure, in_state, output};
use crate::assemble::Reason;
use crate::model::Item;
use crate::report::{Caches, ItemRow, Report, figure};
use crate::visible;

/// Names that are longer do not push the other rows' columns along.
const NAME_COLUMN: usize = 56;

pub fn run(options: &Options, preset: String, as_json: bool) -> Result<(), Failure> {
    let workspace = options.selection(preset)?.open()?;
    let report = Report::build(
        in_state(&workspace.file.saved, options)?,
        workspace.scene.scene.clone(),
        &mut Caches::default(),
    );
    output::report(workspace.notices().chain(report.diagnostics()), false)?;
    output::print(&if as_json {
        output::json(&summary(&report))
    } else {
        table(&report)
    })
}

fn summary(report: &Report) -> Value {
    let item = |(index, (item, row)): (usize, (&Arc<Item>, &ItemRow))| {
        json!({
            "id": *item.id,
            "name": item.name,
            "kind": item.kind.name(),
            "parent": item.parent,
            "enabled": item.enabled,
            "sent": row.sent,
            "reason": (row.reason != Reason::Sent).then(|| row.reason.label()),
            "tokens": row.tokens,
            "overridden": item.override_in_force().is_some(),
            "rule": report.assembly.ledger.verdict(index),
        })
    };
    let lore = report.assembly.ledger.lore.iter().zip(&report.counts.lore).map(|(row, tokens)| {
        json!({ "book": row.book.name, "uid": row.entry().uid, "name": row.title(), "sent": *tokens > 0, "reason": row.reason.to_string(), "tokens": tokens })
    });
    json!({
        "items": report.preset.items.iter().zip(&report.rows).enumerate().map(item).collect::<Value>(),
        "lore": lore.collect::<Value>(),
        "other": report.counts.other(),
        "used": report.counts.used,
        "window": report.target.window,
        "reserved": report.target.reserved,
        "over": report.assembly.overflow.unwrap_or(0),
        "dropped_messages": report.assembly.ledger.dropped,
        "exact": report.counts.exact,
    })
}

fn table(report: &Report) -> String {
    let label = |(item, depth): (&Arc<Item>, usize)| {
        let (switch, mark) = (
            if item.enabled { 'x' } else { ' ' },
            if item.is_folder() { "/" } else { "" },
        );
        format!("{}[{switch}] {}{mark}", "  ".repeat(depth), item.name)
    };
    let labels: Vec<String> = report
        .preset
        .items
        .iter()
        .zip(report.preset.depths())
        .map(label)
        .collect();
    let labels = output::aligned(&labels, NAME_COLUMN);
    let mut table = String::new();
    for (index, ((item, row), label)) in report
        .preset
        .items
        .iter()
        .zip(&report.rows)
        .zip(labels)
        .enumerate()
    {
        let tokens = if row.sent {
            row.figure()
        } else {
            "-".to_owned()
        };
        let reason = match row.reason {
            Reason::Sent if item.override_in_force().is_some() => "override",
            Reason::Sent => "",
            reason => reason.label(),
        };

        let verdict = report
            .assembly
            .ledger
            .verdict(index)
            .map_or(String::new(), |verdict| format!("  ({verdict})"));
        _ = writeln!(
            table,
            "{label} {tokens:>8}  {reason:<11}  {}",
            visible::line(&format!("{}{verdict}", item.id))
        );
    }
    _ = writeln!(
        table,
        "\n{} ({} outside the tree)",
        report.budget_line(),
        figure(
            report.counts.other(),
            report.target.counts_exactly && report.counts.tools == 0
        )
    );
    table
}
