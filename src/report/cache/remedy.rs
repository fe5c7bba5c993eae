//! Finds a change that would make the stable prefix longer, by trying each that could.

use std::sync::Arc;

use super::{BreakCause, Prefix, PrefixBreak};
use crate::model::{Kind, Marker, Position, Setting, SettingValue};
use crate::report::{Caches, Report};

pub const SUGGESTED_STRIDE: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum RemedyKind {
    MoveToEnd,
    MoveToStart,
    SwitchOff,
    Stride,
}

pub struct Remedy {
    pub change: RemedyKind,
    /// How many more tokens would be stable.
    pub gain: usize,
    /// What breaks the prefix then.
    pub next: Option<PrefixBreak>,
}

impl Prefix {
    /// Tries the changes that could help, and gives the first that does, or else the first.
    pub fn remedy(&self, report: &Report, caches: &mut Caches) -> Option<Remedy> {
        let broken = self.broken.as_ref()?;
        let item = broken.item?;

        let mut first = None;
        for &change in candidates(report, item, broken.cause) {
            let changed = build_changed(report, item, change, caches);
            let prefix = Self::of(&changed, caches);
            let remedy = Remedy {
                change,
                gain: prefix.tokens.saturating_sub(self.tokens),
                next: prefix.broken.filter(|next| next.item != Some(item)),
            };
            if remedy.gain > 0 {
                return Some(remedy);
            }
            first.get_or_insert(remedy);
        }
        first
    }
}

fn candidates(report: &Report, item: usize, cause: BreakCause) -> &'static [RemedyKind] {
    let stride = report
        .target
        .settings
        .number(Setting::Stride)
        .unwrap_or(0.0);
    let can_move = match report.preset.items[item].kind {
        Kind::Marker(Marker::ChatHistory | Marker::DialogueExamples) => false,
        Kind::Prompt | Kind::Marker(_) => true,
        _ => false,
    };
    match cause {
        BreakCause::Cut if stride < 1.0 => &[RemedyKind::Stride],
        BreakCause::Cut => &[],
        _ if !can_move => &[],
        BreakCause::Depth | BreakCause::AfterHistory => {
            &[RemedyKind::MoveToStart, RemedyKind::MoveToEnd]
        }
        _ => &[RemedyKind::MoveToEnd, RemedyKind::SwitchOff],
    }
}

fn build_changed(report: &Report, item: usize, change: RemedyKind, caches: &mut Caches) -> Report {
    let mut preset = report.preset.clone();
    let mut scene = report.scene.clone();
    let item = Arc::make_mut(&mut preset.items[item]);
    match change {
        RemedyKind::MoveToEnd => {
            item.position = Position::AtDepth;
            item.depth = Some(0);
            item.order = f64::MAX;
        }
        RemedyKind::MoveToStart => {
            item.position = Position::AtDepth;
            item.depth = Some(usize::MAX);
        }
        RemedyKind::SwitchOff => item.enabled = false,
        RemedyKind::Stride => {
            let stride = SettingValue::Number(SUGGESTED_STRIDE as f64);
            scene.connection.settings.set(Setting::Stride, Some(stride));
        }
    }
    Report::build(preset, scene, caches)
}
