//! The stable prefix in a line, on a page and as JSON. None of them holds prompt text.

use serde_json::{Value, json};

use super::difference::RequestOffset;
use super::{Break, Cause, Prefix, Remedy, RemedyKind, SUGGESTED_STRIDE};
use crate::provider::caching::{CacheMarker, Caching, Policy, policy};
use crate::report::{Caches, Report, with_commas};

impl Cause {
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
    tokens: usize,
    holds: bool,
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
        let until = |Break { cause, source, .. }: &Break| format!("· {}: {source}", cause.label());
        format!(
            "cache {}{short} {}",
            figure(report, self.tokens),
            self.broken
                .as_ref()
                .map_or("· all stable".to_owned(), until)
        )
    }

    fn points<'a>(&self, report: &'a Report, caches: &mut Caches) -> Vec<SentCachePoint<'a>> {
        let point = |marker: &'a CacheMarker| {
            let end = RequestOffset {
                message: marker.message,
                part: marker.part + 1,
                byte: 0,
            };
            let tokens = report.tokens_before(Some(end), caches);
            SentCachePoint {
                marker,
                tokens,
                holds: tokens <= self.tokens,
            }
        };
        report.request.markers.iter().map(point).collect()
    }

    /// Each line's heading, and its words.
    pub fn page(&self, report: &Report, caches: &mut Caches) -> Vec<(&'static str, String)> {
        let (used, policy) = (self.used, policy(&report.target));
        let share = (100 * self.tokens).checked_div(used).unwrap_or(0);
        let turn = if self.is_warm {
            ", once the variables hold an earlier turn's values"
        } else {
            ""
        };
        let stable = format!(
            "{} of {} tokens ({share}%){turn}",
            figure(report, self.tokens),
            figure(report, used)
        );
        let mut page = vec![("Stable prefix", stable)];
        page.push(match &self.broken {
            Some(broken) => (
                "Broken by",
                format!("{}: {}", broken.name(report), broken.cause.explanation()),
            ),
            None => (
                "Broken by",
                "nothing: the next request starts with all of this one".to_owned(),
            ),
        });
        page.extend(
            self.remedy(report, caches)
                .map(|remedy| ("To gain", remedy.advice(report))),
        );
        let model = if report.target.model.is_empty() {
            "this model"
        } else {
            &report.target.model
        };
        let minimum = policy.and_then(|policy| policy.minimum);
        page.push((
            "Minimum",
            match minimum {
                Some(least) if self.tokens >= least => {
                    format!("reached: {model} caches from {} tokens", with_commas(least))
                }
                Some(least) => format!(
                    "not reached: {model} caches nothing under {} tokens",
                    with_commas(least)
                ),
                None => format!("not known for {model}"),
            },
        ));
        let points = self.points(report, caches);
        if let (
            Some(Policy {
                caching: Caching::Marked,
                ..
            }),
            [],
        ) = (policy, &points[..])
        {
            let advice = if report.preset.capabilities().cache_points {
                "give one to the last stable item"
            } else {
                "SillyTavern sets its own, by enableSystemPromptCache and cachingAtDepth in its config.yaml"
            };
            let provider = &report.target.provider;
            page.push((
                "Cache point",
                format!("none, and {provider} caches only up to a cache point; {advice}"),
            ));
        }
        page.extend(points.iter().map(
            |SentCachePoint {
                 marker,
                 tokens,
                 holds,
             }| {
                let state = match (holds, minimum) {
                    (false, _) => {
                        "lies past the break, so it is written on every turn and never read"
                    }
                    (true, Some(least)) if *tokens < least => "holds, but is under the minimum",
                    (true, _) => "holds",
                };
                let name = &report.preset.items[marker.item].name;
                (
                    "Cache point",
                    format!(
                        "{name} ({}), after {} tokens, {state}",
                        marker.lifetime,
                        figure(report, *tokens)
                    ),
                )
            },
        ));
        page
    }

    pub fn json(&self, report: &Report, caches: &mut Caches) -> Value {
        let id = |item: Option<usize>| item.map(|item| &*report.preset.items[item].id);
        let (broken, policy) = (self.broken.as_ref(), policy(&report.target));
        let remedy = self
            .remedy(report, caches)
            .map(|Remedy { change, gain, next }| {
                let next = id(next.and_then(|next| next.item));
                json!({ "change": <&str>::from(change), "gain": gain, "then_broken_by": next })
            });
        let point = |SentCachePoint {
                         marker,
                         tokens,
                         holds,
                     }| {
            let (item, lifetime) = (id(Some(marker.item)), marker.lifetime.to_string());
            json!({ "item": item, "lifetime": lifetime, "tokens": tokens, "holds": holds })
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

impl Break {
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
        let next = self
            .next
            .as_ref()
            .map(|next| format!("; then {} ends it ({})", next.source, next.cause.label()));
        let gain = if self.gain == 0 {
            "no".to_owned()
        } else {
            figure(report, self.gain)
        };
        format!(
            "{gain} more stable tokens {change}{}",
            next.unwrap_or_default()
        )
    }
}
