//! The budget view, and the cost of switching a row on.

use super::*;
use crate::tui::tree::switch_costs::{SwitchCostJob, SwitchCosts};

impl Driver {
    /// Does what the thread for switch costs would, and returns how many it worked out.
    fn cost_switches(&mut self) -> usize {
        let Some(job) = SwitchCostJob::next(&mut self.app) else {
            return 0;
        };
        for id in &job.ids {
            let result = job.result_for(id, &mut self.caches);
            self.app.update(Event::Costed(result));
        }
        job.ids.len()
    }
}

#[test]
fn the_whole_grid_and_its_legend_fit_in_80_by_24() {
    let mut driver = Driver::open("plain.json");
    driver.size = (80, 24);
    driver.keys("j⏎");
    driver.send(Event::Terminal(Input::Paste(" word".repeat(900))));
    let screen = driver.keys("⎋b");
    let is_grid = |line: &&str| {
        let cells = line.chars().skip(2).take(40);
        cells.filter(|cell| "■·".contains(*cell)).count() == 20
    };
    assert_eq!(screen.lines().filter(is_grid).count(), 10, "{screen}");
    for shown in [
        "instructions",
        "World Info",
        "■ reserved",
        "o200k_base",
        "Style",
    ] {
        assert!(screen.contains(shown), "{shown}:\n{screen}");
    }
    assert!(driver.keys("sty⏎").contains("╭ Style "));
}

#[test]
fn a_nearly_empty_window_gets_one_bar_and_no_colour_gets_letters() {
    let mut driver = Driver::open("plain.json");
    let screen = driver.keys("b");
    assert!(
        screen.contains("■■■■") && screen.contains("■ instructions 20"),
        "{screen}"
    );
    assert!(
        !screen.contains("· · ·") && !screen.contains("media"),
        "{screen}"
    );

    let screen = driver.keys("⎋:choose a theme⏎no-color⏎⎋b");
    assert!(
        screen.contains("IIII") && screen.contains("# reserved"),
        "{screen}"
    );
}

#[test]
fn a_row_that_is_off_shows_its_cost_and_explains_it() {
    let mut driver = Driver::open("plain.json");
    driver.keys("j ");
    assert_eq!([driver.cost_switches(), driver.cost_switches()], [1, 0]);
    let screen = driver.draw();
    assert!(
        screen.contains(" +8 │") && screen.contains("Off. On, it would add 8 tokens."),
        "{screen}"
    );
    assert!(!driver.keys(" ").contains("+8"));
}

#[test]
fn only_rows_near_the_view_are_costed() {
    let mut driver = Driver::open("plain.json");
    driver.size = (80, 10);
    driver.keys(&format!("j y{}g", "p".repeat(30)));
    driver.app.switches = SwitchCosts::default();
    assert_eq!(driver.cost_switches(), 9);
}

#[test]
fn a_limit_and_a_category_are_set_in_the_form() {
    let mut driver = Driver::open("plain.json");
    driver.keys("jicategory⏎⏎⎋itoken limit⏎5⏎⎋\x13");
    let saved = driver.app.sources.selection.open_preset().unwrap().saved;
    let style = saved.item("style").unwrap();
    assert_eq!(
        (style.category, style.limit),
        (Some(crate::model::Category::Memories), Some(5))
    );
    assert!(driver.keys("").contains("3 over its limit"));
    assert!(driver.keys("b").contains("OVER its limit of 5"));
}
