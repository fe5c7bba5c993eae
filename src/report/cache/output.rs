//! The stable prefix in a line, on a page and as JSON. None of them holds prompt text.

use serde_json::{Value, json};

use super::difference::RequestOffset;
use super::remedy::{Remedy, RemedyKind, SUGGESTED_STRIDE};
use super::{BreakCause, Prefix, PrefixBreak};
use crate::model::Caching;
use crate::provider::caching::{CacheMarker, policy};
use crate::report::{Caches, Report, with_commas};

impl BreakCause {
    fn label(self) -> &'static str {
        match self {
            Self::Chance => "chance",
            Self::Time => "time",
            Self::Depth => "depth",
            Self::AfterHistory => "after the chat",
            Self::Rule => "keyword",
            Self::Cut => "history cut",
            Self::Dynamic => "changes",
            Self::Rewritten => "rewritten",
        }
    }

    fn explanation(self) -> &'static str {
        match self {
            Self::Chance => "dice, a random choice or a lore entry's probability change it",
            Self::Time => "it reads the clock",
            Self::Depth => "it is placed at a depth, so it moves down with every turn",
            Self::AfterHistory => "it follows the chat, so the next messages take its place",
            Self::Rule => "a keyword rule lets it in or keeps it out as the chat moves on",
            Self::Cut => "the window is full, so the oldest text falls off the front",
            Self::Dynamic => "a variable or a macro in it changes from turn to turn",
            Self::Rewritten => "a script or a rule rewrites this message as it gets older",
        }
    }
}

/// Tools and most media are estimates, whatever counts the text.
fn figure(report: &Report, tokens: usize) -> String {
    crate::report::figure(tokens, report.counts.exact)
}

/// A cache point as it is sent.
struct SentCachePoint<'a> {
    marker: &'a CacheMarker,
    /// The tokens up to it.
    tokens: usize,
    /// It lies within the stable prefix.
    holds: bool,
}

impl SentCachePoint<'_> {
    fn describe(&self, report: &Report, minimum: Option<usize>) -> String {
        let state = if !self.holds {
            "lies past the break, so it is written on every turn and never read"
        } else if minimum.is_some_and(|least| self.tokens < least) {
            "holds, but is under the minimum"
        } else {
            "holds"
        };
        let name = match self.marker.item {
            Some(item) => &report.preset.items[item].name,
            None => "SillyTavern's config.yaml",
        };
        let tokens = figure(report, self.tokens);
        format!(
            "{name} ({}), after {tokens} tokens, {state}",
            self.marker.lifetime
        )
    }
}

/// For a provider that caches only up to a cache point, when the request has none.
fn no_cache_point(report: &Report) -> String {
    let advice = if report.preset.capabilities().cache_points {
        "give one to the last stable item"
    } else {
        "SillyTavern sets its own, by enableSystemPromptCache and cachingAtDepth in its config.yaml"
    };
    let provider = &report.target.provider;
    format!("none, and {provider} caches only up to a cache point; {advice}")
}

impl Prefix {
    /// `None` if the minimum is not known.
    pub fn reaches_minimum(&self, report: &Report) -> Option<bool> {
        Some(self.tokens >= policy(&report.target)?.minimum?)
    }

    pub fn line(&self, report: &Report) -> String {
        let short = if self.reaches_minimum(report) == Some(false) {
            " (too few)"
        } else {
            ""
        };
        let end = match &self.broken {
            Some(broken) => format!("{}: {}", broken.cause.label(), broken.source),
            None => "all stable".to_owned(),
        };
        format!("cache {}{short} · {end}", figure(report, self.tokens))
    }

    fn points<'a>(&self, report: &'a Report, caches: &mut Caches) -> Vec<SentCachePoint<'a>> {
        let mut points = Vec::new();
        for marker in &report.request.markers {
            let end = RequestOffset {
                message: marker.message,
                part: marker.part + 1,
                byte: 0,
            };
            let tokens = report.tokens_before(Some(end), caches);
            points.push(SentCachePoint {
                marker,
                tokens,
                holds: tokens <= self.tokens,
            });
        }
        points
    }

    /// The lines of the page, each as a heading and a text.
    pub fn page(&self, report: &Report, caches: &mut Caches) -> Vec<(&'static str, String)> {
        let policy = policy(&report.target);
        let minimum = policy.and_then(|policy| policy.minimum);

        let broken_by = match &self.broken {
            Some(broken) => format!("{}: {}", broken.name(report), broken.cause.explanation()),
            None => "nothing: the next request starts with all of this one".to_owned(),
        };
        let mut page = vec![
            ("Stable prefix", self.describe_size(report)),
            ("Broken by", broken_by),
        ];
        if let Some(remedy) = self.remedy(report, caches) {
            page.push(("To gain", remedy.advice(report)));
        }
        page.push(("Minimum", self.describe_minimum(report, minimum)));

        let points = self.points(report, caches);
        let needs_points = policy.is_some_and(|policy| matches!(policy.caching, Caching::Marked));
        if needs_points && points.is_empty() {
            page.push(("Cache point", no_cache_point(report)));
        }
        for point in points {
            page.push(("Cache point", point.describe(report, minimum)));
        }
        page
    }

    fn describe_size(&self, report: &Report) -> String {
        let stable = figure(report, self.tokens);
        let used = figure(report, self.used);
        let share = (100 * self.tokens).checked_div(self.used).unwrap_or(0);
        let turn = if self.is_warm {
            ", once the variables hold an earlier turn's values"
        } else {
            ""
        };
        format!("{stable} of {used} tokens ({share}%){turn}")
    }

    fn describe_minimum(&self, report: &Report, minimum: Option<usize>) -> String {
        let model = match report.target.model.as_str() {
            "" => "this model",
            model => model,
        };
        let Some(minimum) = minimum else {
            return format!("not known for {model}");
        };

        let least = with_commas(minimum);
        if self.tokens >= minimum {
            format!("reached: {model} caches from {least} tokens")
        } else {
            format!("not reached: {model} caches nothing under {least} tokens")
        }
    }

    pub fn json(&self, report: &Report, caches: &mut Caches) -> Value {
        let id = |item: Option<usize>| item.map(|item| &*report.preset.items[item].id);
        let broken = self.broken.as_ref();
        let policy = policy(&report.target);
        let remedy = self.remedy(report, caches).map(|remedy| {
            json!({
                "change": <&str>::from(remedy.change),
                "gain": remedy.gain,
                "then_broken_by": id(remedy.next.and_then(|next| next.item)),
            })
        });
        let point = |point: SentCachePoint| {
            json!({
                "item": id(point.marker.item),
                "lifetime": point.marker.lifetime.to_string(),
                "tokens": point.tokens,
                "holds": point.holds,
            })
        };

        json!({
            "stable_tokens": self.tokens,
            "used": self.used,
            "warm": self.is_warm,
            "exact": report.counts.exact,
            "broken_by": id(broken.and_then(|broken| broken.item)),
            "cause": broken.map(|broken| <&str>::from(broken.cause)),
            "source": broken.map(|broken| &broken.source),
            "message": broken.map(|broken| broken.message),
            "caching": policy.map(|policy| <&str>::from(policy.caching)),
            "minimum": policy.and_then(|policy| policy.minimum),
            "reaches_minimum": self.reaches_minimum(report),
            "remedy": remedy,
            "points": self.points(report, caches).into_iter().map(point).collect::<Value>(),
        })
    }
}

impl PrefixBreak {
    fn name(&self, report: &Report) -> String {
        match self.item.map(|item| &report.preset.items[item]) {
            Some(item) if item.name != self.source => format!("{}, in {}", self.source, item.name),
            Some(item) if *item.id != *item.name => format!("{} ({})", item.name, item.id),
            _ => self.source.clone(),
        }
    }
}

impl Remedy {
    fn advice(&self, report: &Report) -> String {
        let change = match self.change {
            RemedyKind::MoveToEnd => "by moving it to the end".to_owned(),
            RemedyKind::MoveToStart => "by moving it above the chat".to_owned(),
            RemedyKind::SwitchOff => "by switching it off; moving it does not help".to_owned(),
            RemedyKind::Stride => format!("with a stride of {SUGGESTED_STRIDE}"),
        };
        let next = match &self.next {
            Some(next) => format!("; then {} ends it ({})", next.source, next.cause.label()),
            None => String::new(),
        };
        let gain = if self.gain == 0 {
            "no".to_owned()
        } else {
            figure(report, self.gain)
        };
        format!("{gain} more stable tokens {change}{next}")
    }
}
