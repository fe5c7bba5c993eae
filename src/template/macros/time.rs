//! Dates and durations as Moment.js writes them in English.

use std::sync::LazyLock;

use jiff::civil::{Date, DateTime};
use jiff::tz::{Offset, TimeZone};
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use regex::{Captures, Regex};

use super::MacroCall;
use crate::model::Role;
use crate::template::evaluate::MacroResult;
use crate::template::expander::{Expander, MacroPass};

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let tokens = "LTS|LT|L{1,4}|l{1,4}|Mo|M{1,4}|DDDo|Do|D{1,4}|do|d{1,4}|wo|ww?|Wo|WW?|Qo?|Y{4,6}|YY?|yo|y{1,4}|N{1,5}|gggg|gg|GGGG|GG|\
                  [eEaAxX]|hh?|HH?|kk?|mm?|ss?|S{1,9}|zz?|ZZ?";
    Regex::new(&format!(r"\[([^\[]*)\]|\\({tokens}|.?)|{tokens}")).expect("a valid pattern")
});

fn ordinal(number: i64) -> String {
    let suffix = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{number}{suffix}")
}

/// Weeks start on Sunday, and week 1 holds the first of January. So a week belongs to the year of its Saturday.
fn week_of(date: Date) -> (i16, i16) {
    let saturday = date.saturating_add((6 - date.weekday().to_sunday_zero_offset()).days());
    (saturday.year(), (saturday.day_of_year() + 6) / 7)
}

pub fn format(time: &ZonedDateTime, format: &str) -> String {
    let written = |found: &Captures| match found.get(1).or(found.get(2)) {
        Some(literal) => literal.as_str().to_owned(),
        None => token(time, &found[0]),
    };
    TOKEN
        .replace_all(
            if format.is_empty() {
                "YYYY-MM-DDTHH:mm:ssZ"
            } else {
                format
            },
            written,
        )
        .into_owned()
}

fn token(time: &ZonedDateTime, token: &str) -> String {
    let posix = |pattern: &str| time.strftime(pattern).to_string();
    let (date, hour) = (time.date(), i64::from(time.hour()));
    let number = match token.trim_end_matches('o') {
        "LT" => return format(time, "h:mm A"),
        "LTS" => return format(time, "h:mm:ss A"),
        "L" => return format(time, "MM/DD/YYYY"),
        "LL" => return format(time, "MMMM D, YYYY"),
        "LLL" => return format(time, "LL LT"),
        "LLLL" => return format(time, "dddd, LL LT"),
        "l" => return format(time, "M/D/YYYY"),
        "ll" => return format(time, "MMM D, YYYY"),
        "lll" => return format(time, "ll LT"),
        "llll" => return format(time, "ddd, ll LT"),
        "MMM" => return posix("%b"),
        "MMMM" => return posix("%B"),
        "dd" => return posix("%a")[..2].to_owned(),
        "ddd" => return posix("%a"),
        "dddd" => return posix("%A"),
        "DDDD" => return posix("%j"),
        "A" => return posix("%p"),
        "a" => return posix("%P"),
        "Z" => return posix("%:z"),
        "ZZ" => return posix("%z"),
        "z" | "zz" => return String::new(),
        "YYYYYY" => return format!("{:+07}", date.year()),
        fraction if fraction.starts_with('S') => {
            return format!("{:03}000000", time.millisecond())[..token.len()].to_owned();
        }
        "NNNN" => return "Anno Domini".to_owned(),
        era if era.starts_with('N') => return "AD".to_owned(),
        "Y" | "YYYY" | "YYYYY" | "y" | "yy" | "yyy" | "yyyy" => date.year().into(),
        "YY" => (date.year() % 100).into(),
        "Q" => ((date.month() + 2) / 3).into(),
        "M" | "MM" => date.month().into(),
        "D" | "DD" => date.day().into(),
        "DDD" => {
            return if token == "DDD" {
                date.day_of_year().to_string()
            } else {
                ordinal(date.day_of_year().into())
            };
        }
        "d" | "e" => date.weekday().to_sunday_zero_offset().into(),
        "E" => date.weekday().to_monday_one_offset().into(),
        "w" | "ww" => week_of(date).1.into(),
        "gg" => (week_of(date).0 % 100).into(),
        "gggg" => week_of(date).0.into(),
        "W" | "WW" => date.iso_week_date().week().into(),
        "GG" => (date.iso_week_date().year() % 100).into(),
        "GGGG" => date.iso_week_date().year().into(),
        "H" | "HH" => hour,
        "h" | "hh" => (hour + 11) % 12 + 1,
        "k" | "kk" => (hour + 23) % 24 + 1,
        "m" | "mm" => time.minute().into(),
        "s" | "ss" => time.second().into(),
        "X" => time.timestamp().as_second(),
        _ => time.timestamp().as_millisecond(),
    };
    if token.ends_with('o') {
        ordinal(number)
    } else {
        format!("{number:0width$}", width = token.len())
    }
}

/// ISO 8601, epoch milliseconds or `March 14, 2026 10:02am`. Without an offset it is a time in `zone`.
pub fn parse_time(text: &str, zone: &TimeZone) -> Option<Timestamp> {
    const DATES: [&str; 6] = [
        "%Y-%m-%d",
        "%B %d, %Y",
        "%b %d, %Y",
        "%d %B %Y",
        "%m/%d/%Y",
        "%Y/%m/%d",
    ];
    const TIMES: [&str; 9] = [
        "",
        " %I:%M%P",
        " %I:%M %p",
        " %I:%M:%S %p",
        " %H:%M",
        " %H:%M:%S",
        "@%Hh%Mm%Ss",
        "@%Hh%Mm%Ss%fms",
        " @%Hh %Mm %Ss %fms",
    ];
    let text = text.trim();
    // Fewer digits than this are a year, or a date without dashes.
    if let Some(milliseconds) = text.parse::<i64>().ok().filter(|_| text.len() > 8) {
        return Timestamp::from_millisecond(milliseconds).ok();
    }
    let iso = |rest: &str| format!("{text}{rest}").parse::<DateTime>().ok();
    let spelled = || {
        DATES
            .iter()
            .flat_map(|date| TIMES.map(|time| format!("{date}{time}")))
            .find_map(|format| DateTime::strptime(format, text).ok())
    };
    text.parse().ok().or_else(|| {
        Some(
            ["", "-01", "-01-01"]
                .into_iter()
                .find_map(iso)
                .or_else(spelled)?
                .to_zoned_datetime(zone.clone())
                .ok()?
                .timestamp(),
        )
    })
}

fn in_words(milliseconds: i64) -> String {
    const DAY: f64 = 86_400.0;
    /// Seconds in the unit, its name for one and for many, and the count from which the next unit is used.
    const UNITS: [(f64, &str, &str, f64); 5] = [
        (60.0, "a minute", "minutes", 45.0),
        (3600.0, "an hour", "hours", 22.0),
        (DAY, "a day", "days", 26.0),
        (DAY * 146_097.0 / 4800.0, "a month", "months", 11.0),
        (DAY * 146_097.0 / 400.0, "a year", "years", f64::INFINITY),
    ];
    let seconds = milliseconds.unsigned_abs() as f64 / 1000.0;
    let said =
        UNITS
            .iter()
            .filter(|_| seconds.round() > 44.0)
            .find_map(|&(length, one, many, limit)| {
                let count = (seconds / length).round();
                (count < limit).then(|| {
                    if count <= 1.0 {
                        one.to_owned()
                    } else {
                        format!("{count} {many}")
                    }
                })
            });
    said.unwrap_or_else(|| "a few seconds".to_owned())
}

pub fn clock_time(expander: &mut Expander, call: &MacroCall, _: &mut MacroPass) -> MacroResult {
    let now = &expander.scene.now;
    let shifted = call.args.first().and_then(|zone| {
        let amount: i32 = zone
            .strip_prefix("UTC")
            .filter(|amount| amount.starts_with(['+', '-']))?
            .parse()
            .ok()?;
        let seconds = amount.checked_mul(if amount.unsigned_abs() < 16 { 3600 } else { 60 })?;
        Some(now.with_time_zone(TimeZone::fixed(Offset::from_seconds(seconds).ok()?)))
    });
    call.gives(format(shifted.as_ref().unwrap_or(now), "LT"))
}

pub fn difference(expander: &mut Expander, call: &MacroCall, _: &mut MacroPass) -> MacroResult {
    let time = |index: usize| {
        Some(parse_time(&call.args[index], expander.scene.now.time_zone())?.as_millisecond())
    };
    call.gives(
        match time(0).zip(time(1)).map(|(left, right)| left - right) {
            Some(ahead @ 1..) => format!("in {}", in_words(ahead)),
            Some(behind) => format!("{} ago", in_words(behind)),
            None => "Invalid date".to_owned(),
        },
    )
}

pub fn idle(expander: &Expander) -> String {
    let now = &expander.scene.now;
    let mut earlier = expander
        .chat
        .iter()
        .rev()
        .filter(|turn| !turn.message.hidden)
        .skip(1);
    let sent = earlier
        .find(|turn| turn.message.role == Role::User)
        .and_then(|turn| turn.message.sent_at.as_ref());
    let since =
        |sent: Timestamp| in_words(now.timestamp().as_millisecond() - sent.as_millisecond());
    sent.map_or("just now".to_owned(), |sent| {
        parse_time(sent, now.time_zone()).map_or("Invalid date".to_owned(), since)
    })
}
