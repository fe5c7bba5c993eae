//! Two requests that are answered side by side, several times, and the tally of which the user preferred.

use std::sync::Arc;

use super::{Question, wording};
use crate::model::{Answer, Edit, Preset, Refusal, Scene};
use crate::report::diff::{Diff, DiffSection};
use crate::report::{Caches, Report, budget, counted, figure, with_commas};
use crate::store::{Config, SendTo};

/// Bounds what a slip of the finger can cost.
pub const MOST_SAMPLES: usize = 50;
/// How many differences are named before the rest are only counted.
const NAMED_DIFFERENCES: usize = 4;

/// One side of a comparison, before its requests are built.
#[derive(Clone)]
pub struct Variation {
    pub label: String,
    pub preset: Preset,
    /// The text of the preset's file.
    pub preset_file: String,
    pub scene: Scene,
    pub send_to: SendTo,
}

impl Variation {
    /// Flips the switches of the items at these indices.
    pub fn flip(&mut self, items: &[usize]) -> Result<(), Refusal> {
        let mut edits = Vec::new();
        for &index in items {
            let item = &self.preset.items[index];
            edits.push(Edit::Switch(item.id.clone(), !item.enabled));
        }
        self.preset = self.preset.edited(edits)?;
        Ok(())
    }

    /// How those switches stand, as in "Tone on, Terse off".
    pub fn switches(&self, items: &[usize]) -> String {
        let mut switches = Vec::new();
        for &index in items {
            let item = &self.preset.items[index];
            let state = if item.enabled { "on" } else { "off" };
            switches.push(format!("{} {state}", item.name));
        }
        switches.join(", ")
    }

    /// Builds a request for each input.
    pub fn build(
        self,
        inputs: &[String],
        config: &Config,
        caches: &mut Caches,
    ) -> Result<Contender, String> {
        let mut questions = Vec::new();
        for input in inputs {
            let mut scene = self.scene.clone();
            scene.turn.input.clone_from(input);
            let report = Arc::new(Report::build(self.preset.clone(), scene, caches));
            let question = Question::new(report, &self.preset_file, &self.send_to, config)?;
            questions.push(Arc::new(question));
        }
        Ok(Contender {
            label: self.label,
            questions,
        })
    }
}

pub struct Contender {
    pub label: String,
    /// One for each input, of which there is at least one.
    pub questions: Vec<Arc<Question>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Column(usize),
    Tie,
}

/// One sample of each side, for one input.
pub struct Pairing {
    pub input: usize,
    pub sample: usize,
    /// The side that each column shows.
    pub sides: [usize; 2],
    /// By column. `None` until its request has gone.
    pub answers: [Option<Answer>; 2],
    pub choice: Option<Choice>,
}

pub struct ReplyComparison {
    pub sides: [Contender; 2],
    pub pairings: Vec<Pairing>,
    /// How the two requests differ, in a line.
    pub difference: String,
    is_blind: bool,
}

impl ReplyComparison {
    pub fn new(sides: [Contender; 2], samples: usize, is_blind: bool) -> Self {
        let mut pairings = Vec::new();
        for input in 0..sides[0].questions.len() {
            for sample in 0..samples {
                // Not drawn from the scene's seed, or the order would be the same every time.
                let is_swapped = is_blind && uuid::Uuid::new_v4().as_bytes()[0] % 2 == 1;
                pairings.push(Pairing {
                    input,
                    sample,
                    sides: if is_swapped { [1, 0] } else { [0, 1] },
                    answers: [None, None],
                    choice: None,
                });
            }
        }
        Self {
            difference: difference(&sides),
            sides,
            pairings,
            is_blind,
        }
    }

    /// Every request, by pairing and then by column, so that the order of their arrival gives no side away.
    pub fn questions(&self) -> Vec<Arc<Question>> {
        let mut questions = Vec::new();
        for pairing in &self.pairings {
            questions.extend([0, 1].map(|column| self.question(pairing, column).clone()));
        }
        questions
    }

    pub fn question(&self, pairing: &Pairing, column: usize) -> &Arc<Question> {
        &self.sides[pairing.sides[column]].questions[pairing.input]
    }

    /// The place for the answer to the question at this index of `questions`.
    pub fn answer_mut(&mut self, index: usize) -> &mut Option<Answer> {
        &mut self.pairings[index / 2].answers[index % 2]
    }

    /// One side's answers so far, each with the index of its input.
    pub fn answers_of(&self, side: usize) -> Vec<(usize, &Answer)> {
        let mut answers = Vec::new();
        for pairing in &self.pairings {
            let column = usize::from(pairing.sides[0] != side);
            if let Some(answer) = &pairing.answers[column] {
                answers.push((pairing.input, answer));
            }
        }
        answers
    }

    pub fn input(&self, index: usize) -> &str {
        &self.sides[0].questions[index].report.scene.turn.input
    }

    /// Whether nothing may yet tell which side is which in this pairing.
    pub fn hides(&self, pairing: &Pairing) -> bool {
        self.is_blind && pairing.choice.is_none()
    }

    /// The sides' lengths and times would give away a pairing that is still to be judged.
    pub fn hides_totals(&self) -> bool {
        let is_open = |pairing: &Pairing| self.hides(pairing) && pairing.answers[1].is_some();
        self.pairings.iter().any(is_open) || (self.is_blind && self.tally() == [0; 3])
    }

    pub fn heading(&self, pairing: &Pairing, column: usize) -> String {
        if self.hides(pairing) {
            return format!("Reply {}", column + 1);
        }
        let label = &self.sides[pairing.sides[column]].label;
        if pairing.choice == Some(Choice::Column(column)) {
            format!("{label} (picked)")
        } else {
            label.clone()
        }
    }

    /// Which sample it is, and for what input.
    pub fn caption(&self, pairing: &Pairing) -> String {
        let samples = self.pairings.len() / self.sides[0].questions.len();
        let caption = format!("Sample {} of {samples}", pairing.sample + 1);
        match self.input(pairing.input).lines().next() {
            Some(input) => format!("{caption}, for: {input}"),
            None => caption,
        }
    }

    /// How often each side was picked, and how often neither.
    pub fn tally(&self) -> [usize; 3] {
        let mut tally = [0; 3];
        for pairing in &self.pairings {
            match pairing.choice {
                Some(Choice::Column(column)) => tally[pairing.sides[column]] += 1,
                Some(Choice::Tie) => tally[2] += 1,
                None => {}
            }
        }
        tally
    }

    /// `None` until something has been picked.
    pub fn tally_line(&self) -> Option<String> {
        let [first, second, ties] = self.tally();
        if first + second + ties == 0 {
            return None;
        }
        let [a, b] = &self.sides;
        Some(format!(
            "Picked: {} {first} · {} {second} · tied {ties}",
            a.label, b.label
        ))
    }

    /// One side's mean length and time, and its whole cost.
    pub fn totals(&self, side: usize) -> String {
        let label = &self.sides[side].label;
        let mut answers: Vec<&Answer> = self
            .answers_of(side)
            .into_iter()
            .map(|(_, answer)| answer)
            .collect();
        answers.retain(|answer| answer.reply.finish.is_some() && answer.reply.error.is_none());
        if answers.is_empty() {
            return format!("{label}: no reply");
        }

        let count = answers.len();
        let words: usize = answers
            .iter()
            .map(|answer| wording::words(&answer.reply))
            .sum();
        let seconds: f64 = answers.iter().map(|answer| answer.reply.seconds).sum();
        let mut line = format!(
            "{label}: {} and {:.1} s on average",
            counted((words + count / 2) / count, "word"),
            seconds / count as f64
        );
        if let Some(cost) = wording::cost(&answers) {
            line += &format!(" · {cost} for {}", with_commas(count));
        }
        line
    }
}

fn difference(sides: &[Contender; 2]) -> String {
    let pairs = || sides[0].questions.iter().zip(&sides[1].questions);
    let differing = pairs().find(|(a, b)| a.id != b.id);
    let (a, b) = differing.unwrap_or((&sides[0].questions[0], &sides[1].questions[0]));

    let mut differences = Vec::new();
    if a.destination.address != b.destination.address {
        differences.push("the address".to_owned());
    }
    if a.call.path != b.call.path {
        differences.push("the model".to_owned());
    }
    differences.extend(changed_items([&a.report, &b.report]));
    differences.extend(changed_scene_parts([&a.report.scene, &b.report.scene]));
    for change in Diff::of_requests([&a.report, &b.report]).changes {
        if change.section == DiffSection::Settings {
            differences.push(change.name);
        }
    }

    if differences.is_empty() {
        if differing.is_none() {
            return "The two requests are the same, so the replies differ only by chance."
                .to_owned();
        }
        differences.push("the messages' wording or order".to_owned());
    }
    if differences.len() > NAMED_DIFFERENCES {
        let more = differences.split_off(NAMED_DIFFERENCES).len();
        differences.push(format!("{more} more"));
    }

    let [old, new] = [a, b].map(|question| &question.report.counts);
    format!(
        "The requests differ in {}: {} against {} tokens ({}).",
        differences.join(", "),
        figure(old.used, old.exact),
        figure(new.used, new.exact),
        budget::signed(new.used as i64 - old.used as i64, true)
    )
}

fn changed_scene_parts([a, b]: [&Scene; 2]) -> Vec<String> {
    let parts = [
        ("the lore", a.books != b.books),
        ("a card", a.characters.cards != b.characters.cards),
        (
            "the persona or the scene's settings",
            a.profile != b.profile,
        ),
        ("the chat or its note", a.chat != b.chat),
    ];
    let changed = parts.into_iter().filter(|(_, has_changed)| *has_changed);
    changed.map(|(name, _)| name.to_owned()).collect()
}

/// The items that the user changed, as against all the messages that follow from that.
fn changed_items(reports: [&Report; 2]) -> Vec<String> {
    let diff = Diff::of_presets(reports.map(|report| &report.preset), Vec::new()).counted(reports);
    let mut changes = diff.changes;
    changes.retain(|change| change.section != DiffSection::Settings);
    // Those that put no text in either request come last. They may still act through a variable.
    changes.sort_by_key(|change| change.tokens == Some([0, 0]));

    let names = changes.iter();
    names
        .map(|change| format!("\"{}\" ({})", change.name, change.summary()))
        .collect()
}
