//! `tree`: every item, with its tokens or the reason it is not sent.

use clap::Args;
use serde_json::{Value, json};

use super::library::named_or_suggested;
use super::{Failure, Invocation, output};
use crate::assemble::{NearMisses, Reason};
use crate::model::Preset;
use crate::report::variables::unsent_reasons;
use crate::report::{Caches, Report, figure};

/// Names that are longer do not push the other rows' columns along.
const NAME_COLUMN: usize = 56;

#[derive(Args)]
pub struct TreeArgs {
    /// A file, a folder of markdown, or a name [default: the chat's pinned one, or the one named like the card]
    preset: Option<String>,
    #[arg(long)]
    json: bool,
}

pub fn run(invocation: &Invocation, args: TreeArgs) -> Result<(), Failure> {
    let name = named_or_suggested(invocation, args.preset)?;
    let workspace = invocation.selection(&name)?.open()?;
    let preset = invocation.in_state(&workspace.file.saved)?;
    let scene = workspace.scene.scene.clone();

    let report = Report::build(preset, scene, &mut Caches::default());
    let problems = workspace.notices().chain(report.diagnostics());
    invocation.problems().warn(problems)?;

    if args.json {
        output::print_json(&tree_json(&report))
    } else {
        output::print(&table(&report))
    }
}

fn tree_json(report: &Report) -> Value {
    json!({
        "items": items_json(report),
        "lore": lore_json(report),
        "other": report.counts.other(),
        "used": report.counts.used,
        "window": report.target.window,
        "reserved": report.target.reserved,
        "over": report.assembly.overflow.unwrap_or(0),
        "dropped_messages": report.assembly.ledger.dropped,
        "exact": report.counts.exact,
    })
}

fn items_json(report: &Report) -> Vec<Value> {
    let through_variables = unsent_reasons(report);
    let mut items = Vec::new();
    for (index, item) in report.preset.items.iter().enumerate() {
        let row = &report.rows[index];
        let reason = match row.reason {
            Reason::Sent => None,
            reason => Some(reason.label()),
        };

        items.push(json!({
            "id": *item.id,
            "name": item.name,
            "kind": item.kind.name(),
            "parent": item.parent,
            "enabled": item.enabled,
            "sent": row.sent,
            "reason": reason,
            "tokens": row.tokens,
            "overridden": item.override_in_force().is_some(),
            "rule": report.assembly.ledger.verdict(index),
            "variables": through_variables.get(&item.id),
        }));
    }
    items
}

fn lore_json(report: &Report) -> Vec<Value> {
    let mut entries = Vec::new();
    let (scene, ledger) = (&report.scene, &report.assembly.ledger);
    let near_misses = NearMisses::new(scene, ledger);
    for (rank, (row, &tokens)) in ledger.lore.iter().zip(&report.counts.lore).enumerate() {
        entries.push(json!({
            "book": row.book.name,
            "uid": row.entry().uid,
            "name": row.title(),
            "sent": tokens > 0,
            "reason": row.reason.to_string(),
            "near_miss": near_misses.of(scene, ledger, rank),
            "tokens": tokens,
        }));
    }
    entries
}

fn table(report: &Report) -> String {
    let mut through_variables = unsent_reasons(report);
    let mut table = String::new();
    for (index, label) in labels(&report.preset).iter().enumerate() {
        let id = &report.preset.items[index].id;
        let verdict = report.assembly.ledger.verdict(index);
        let remark = through_variables.remove(id).or(verdict);
        table += &table_row(report, index, label, remark);
    }

    let is_exact = report.target.counts_exactly && report.counts.tools == 0;
    let outside = figure(report.counts.other(), is_exact);
    table + &format!("\n{} ({outside} outside the tree)\n", report.budget_line())
}

/// Each item's indent, switch and name, padded to one width.
fn labels(preset: &Preset) -> Vec<String> {
    let mut labels = Vec::new();
    for (item, depth) in preset.items.iter().zip(preset.depths()) {
        let indent = "  ".repeat(depth);
        let switch = if item.enabled { 'x' } else { ' ' };
        let slash = if item.is_folder() { "/" } else { "" };
        labels.push(format!("{indent}[{switch}] {}{slash}", item.name));
    }
    output::aligned(&labels, NAME_COLUMN)
}

fn table_row(report: &Report, index: usize, label: &str, remark: Option<String>) -> String {
    let item = &report.preset.items[index];
    let row = &report.rows[index];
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

    let mut line = format!("{label} {tokens:>8}  {reason:<11}  {}", item.id);
    if let Some(remark) = remark {
        line += &format!("  ({remark})");
    }
    output::line(&line)
}
