//! What switching on each row in view would cost. Each answer takes an assembly or two, so they are worked out on a
//! thread of their own, which no count ever waits for.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::model::{Item, ItemId, Preset};
use crate::report::budget::SwitchCost;
use crate::report::{Caches, Report};
use crate::tui::app::{App, Event};
use crate::tui::background;

/// Long enough that none is started between two keystrokes.
const PAUSE: Duration = Duration::from_millis(120);

pub struct SwitchCostJob {
    /// That of the assembly.
    serial: u64,
    preset: Preset,
    report: Arc<Report>,
    /// The most wanted first.
    ids: Vec<ItemId>,
}

pub struct SwitchCostResult {
    serial: u64,
    id: ItemId,
    cost: Option<SwitchCost>,
}

#[derive(Default)]
pub struct SwitchCosts {
    /// An answer for an earlier assembly stays until its successor comes, so that the column does not flicker.
    answers: FxHashMap<ItemId, SwitchCostResult>,
    asked: Option<(u64, Vec<ItemId>)>,
}

impl SwitchCosts {
    pub fn cost(&self, item: &Item) -> Option<&SwitchCost> {
        self.answers
            .get(&item.id)
            .filter(|_| !item.enabled)?
            .cost
            .as_ref()
    }

    pub fn note(&mut self, answer: SwitchCostResult) {
        self.answers.insert(answer.id.clone(), answer);
    }
}

/// The rows that are off: at the cursor, then in view, then a page below and above.
fn wanted(app: &App) -> Vec<ItemId> {
    let (tree, height) = (&app.tree, usize::from(app.areas.tree_rows.height));
    let around = (tree.scroll..tree.scroll + 2 * height)
        .chain(tree.scroll.saturating_sub(height)..tree.scroll);
    let rows = [tree.position()]
        .into_iter()
        .chain(around.filter(|&row| row != tree.position()));
    let items = rows.filter_map(|row| app.preset().items.get(tree.rows.get(row)?.index?));
    items
        .filter(|item| !item.enabled)
        .map(|item| item.id.clone())
        .collect()
}

/// What is still to be worked out, if that has changed. The assembly on screen must be the newest.
pub fn inquire(app: &mut App) -> Option<SwitchCostJob> {
    let (shown, wanted) = (app.shown.as_ref()?, wanted(app));
    let (serial, switches) = (shown.serial, &mut app.switches);
    if switches
        .asked
        .replace((serial, wanted.clone()))
        .is_some_and(|asked| asked.0 == serial && asked.1 == wanted)
    {
        return None;
    }
    switches
        .answers
        .retain(|id, answer| answer.serial == serial || wanted.contains(id));
    let is_open = |id: &ItemId| {
        switches
            .answers
            .get(id)
            .is_none_or(|answer| answer.serial != serial)
    };
    let ids = wanted.into_iter().filter(is_open).collect();
    Some(SwitchCostJob {
        serial,
        preset: app.session.preset.clone(),
        report: shown.report.clone(),
        ids,
    })
}

impl SwitchCostJob {
    pub fn answers(self, caches: &mut Caches) -> impl Iterator<Item = SwitchCostResult> {
        let Self {
            serial,
            preset,
            report,
            ids,
        } = self;
        ids.into_iter().map(move |id| SwitchCostResult {
            serial,
            cost: SwitchCost::of(&preset, &report, &id, caches),
            id,
        })
    }
}

/// A new inquiry ends the one before it, and so does `None`.
pub fn spawn(events: Sender<Event>) -> Sender<Option<SwitchCostJob>> {
    background::spawn::<Option<SwitchCostJob>>(move |inquiries| {
        background::give_way();
        let (mut caches, mut waiting, mut serial) = (Caches::default(), None, None);
        while let Some(next) = waiting.take().or_else(|| inquiries.recv().ok()) {
            let Some(inquiry) = background::newest(next, &inquiries, Duration::ZERO) else {
                continue;
            };
            if serial
                .replace(inquiry.serial)
                .is_some_and(|earlier| earlier != inquiry.serial)
            {
                waiting = inquiries.recv_timeout(PAUSE).ok();
            }
            let mut answers = inquiry.answers(&mut caches);
            while waiting.is_none()
                && let Some(answer) = answers.next()
            {
                _ = events.send(Event::Costed(answer));
                waiting = inquiries.try_recv().ok();
            }
        }
    })
}
