//! What switching on each row in view would cost.
//!
//! Each cost takes an assembly or two, so they are worked out by a background job that no count ever waits for.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::model::{Item, ItemId, Preset};
use crate::report::budget::SwitchCost;
use crate::report::{Caches, Report};
use crate::tui::app::App;
use crate::tui::background::{Delay, Job, JobContext};

/// This is long enough that no job starts between two keystrokes.
const PAUSE: Duration = Duration::from_millis(120);

pub struct SwitchCostResult {
    /// The serial number of the assembly that it was worked out for.
    serial: u64,
    id: ItemId,
    cost: Option<SwitchCost>,
}

#[derive(Default)]
pub struct SwitchCosts {
    /// A result for an earlier assembly stays until its successor comes, so that the column does not flicker.
    results: FxHashMap<ItemId, SwitchCostResult>,
    /// The assembly and the rows of the last job.
    asked: Option<(u64, Vec<ItemId>)>,
}

impl SwitchCosts {
    pub fn cost(&self, item: &Item) -> Option<&SwitchCost> {
        if item.enabled {
            return None;
        }
        self.results.get(&item.id)?.cost.as_ref()
    }

    pub fn note(&mut self, result: SwitchCostResult) {
        self.results.insert(result.id.clone(), result);
    }

    fn is_known(&self, id: &ItemId, serial: u64) -> bool {
        self.results
            .get(id)
            .is_some_and(|result| result.serial == serial)
    }
}

/// The rows that are off: at the cursor, then in view, then a page below and above.
fn wanted_rows(app: &App) -> Vec<ItemId> {
    let tree = &app.tree;
    let height = usize::from(app.areas.tree_rows.height);
    let from_top = tree.scroll..tree.scroll + 2 * height;
    let above = tree.scroll.saturating_sub(height)..tree.scroll;

    let mut positions = vec![tree.position()];
    positions.extend(from_top.chain(above).filter(|&at| at != tree.position()));

    positions
        .into_iter()
        .filter_map(|at| app.preset().items.get(tree.rows.get(at)?.index?))
        .filter(|item| !item.enabled)
        .map(|item| item.id.clone())
        .collect()
}

pub struct SwitchCostJob {
    serial: u64,
    preset: Preset,
    report: Arc<Report>,
    /// The most wanted row comes first.
    pub ids: Vec<ItemId>,
}

impl SwitchCostJob {
    /// What is still to be worked out, if that has changed. The assembly on screen must be the newest.
    pub fn next(app: &mut App) -> Option<Self> {
        if !app.listing.is_preset() {
            return None;
        }
        let shown = app.shown.as_ref()?;
        let serial = shown.serial;
        let wanted = wanted_rows(app);

        let costs = &mut app.switches;
        let asked = Some((serial, wanted.clone()));
        if costs.asked == asked {
            return None;
        }
        costs.asked = asked;
        costs
            .results
            .retain(|id, result| result.serial == serial || wanted.contains(id));

        let unknown = wanted.into_iter().filter(|id| !costs.is_known(id, serial));
        Some(Self {
            serial,
            ids: unknown.collect(),
            report: shown.report.clone(),
            preset: app.preset().clone(),
        })
    }

    pub fn result_for(&self, id: &ItemId, caches: &mut Caches) -> SwitchCostResult {
        SwitchCostResult {
            serial: self.serial,
            id: id.clone(),
            cost: SwitchCost::of(&self.preset, &self.report, id, caches),
        }
    }
}

impl Job for SwitchCostJob {
    type Output = SwitchCostResult;
    /// The serial number of the last job's assembly.
    type State = Option<u64>;

    const IS_LOW_PRIORITY: bool = true;

    /// After an edit more may follow. After scrolling, the costs are wanted at once.
    fn delay(&self, last_serial: &Option<u64>) -> Delay {
        match *last_serial {
            Some(serial) if serial != self.serial => Delay::UntilQuiet(PAUSE),
            _ => Delay::None,
        }
    }

    fn run(self, context: &mut JobContext<Self>) {
        context.state = Some(self.serial);
        for id in &self.ids {
            let result = self.result_for(id, &mut context.caches);
            context.deliver(result);
            if context.queue.is_superseded() {
                return;
            }
        }
    }
}
