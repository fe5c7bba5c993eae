//! The macros for dates and durations, which are written as Moment.js writes them in English.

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

/// Writes a time in a Moment.js format.
pub fn format(time: &ZonedDateTime, format: &str) -> String {
    let written = |found: &Captures| match found.get(1).or(found.get(2)) {
        Some(literal) => literal.as_str().to_owned(),
        None => token(time, &found[0]),
    };
    let format = match format {
        "" => "YYYY-MM-DDTHH:mm:ssZ",
        format => format,
    };
    TOKEN.replace_all(format, written).into_owned()
}

/// What one token of a format, such as `YYYY` or `Do`, stands for.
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
        "DDD" if token == "DDD" => return date.day_of_year().to_string(),
        "DDD" => date.day_of_year().into(),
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
    let text = text.trim();
    // Fewer digits than this are a year, or a date without dashes.
    if text.len() > 8
        && let Ok(milliseconds) = text.parse::<i64>()
    {
        return Timestamp::from_millisecond(milliseconds).ok();
    }
    if let Ok(timestamp) = text.parse() {
        return Some(timestamp);
    }

    let local = parse_local_time(text)?;
    Some(local.to_zoned_datetime(zone.clone()).ok()?.timestamp())
}

/// Reads a date and time that has no offset.
fn parse_local_time(text: &str) -> Option<DateTime> {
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

    // ISO 8601 may stop after the month or the year.
    for missing in ["", "-01", "-01-01"] {
        if let Ok(local) = format!("{text}{missing}").parse() {
            return Some(local);
        }
    }

    for date in DATES {
        for time in TIMES {
            if let Ok(local) = DateTime::strptime(format!("{date}{time}"), text) {
                return Some(local);
            }
        }
    }
    None
}

/// A duration such as "a minute" or "3 days".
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
    if seconds.round() > 44.0 {
        for (length, one, many, limit) in UNITS {
            let count = (seconds / length).round();
            if count <= 1.0 {
                return one.to_owned();
            }
            if count < limit {
                return format!("{count} {many}");
            }
        }
    }
    "a few seconds".to_owned()
}

/// Reads `UTC+2`. As in Moment.js, a number under 16 is in hours and any other is in minutes.
fn parse_offset(text: &str) -> Option<Offset> {
    let amount = text.strip_prefix("UTC")?;
    if !amount.starts_with(['+', '-']) {
        return None;
    }

    let amount: i32 = amount.parse().ok()?;
    let unit = if amount.unsigned_abs() < 16 { 3600 } else { 60 };
    Offset::from_seconds(amount.checked_mul(unit)?).ok()
}

pub fn clock_time(expander: &mut Expander, call: &MacroCall, _: &mut MacroPass) -> MacroResult {
    let now = &expander.scene.now;
    match call.args.first().and_then(|zone| parse_offset(zone)) {
        Some(offset) => call.gives(format(&now.with_time_zone(TimeZone::fixed(offset)), "LT")),
        None => call.gives(format(now, "LT")),
    }
}

pub fn difference(expander: &mut Expander, call: &MacroCall, _: &mut MacroPass) -> MacroResult {
    let zone = expander.scene.now.time_zone();
    let left = parse_time(&call.args[0], zone);
    let right = parse_time(&call.args[1], zone);
    let (Some(left), Some(right)) = (left, right) else {
        return call.gives("Invalid date");
    };

    let milliseconds = left.as_millisecond() - right.as_millisecond();
    if milliseconds > 0 {
        call.gives(format!("in {}", in_words(milliseconds)))
    } else {
        call.gives(format!("{} ago", in_words(milliseconds)))
    }
}

/// The time since the user's last message, not counting the newest message of the chat.
pub fn idle(expander: &Expander) -> String {
    let visible = expander.chat.iter().filter(|turn| !turn.message.hidden);
    let last = visible
        .rev()
        .skip(1)
        .find(|turn| turn.message.role == Role::User);
    let Some(sent_at) = last.and_then(|turn| turn.message.sent_at.as_ref()) else {
        return "just now".to_owned();
    };

    let now = &expander.scene.now;
    match parse_time(sent_at, now.time_zone()) {
        Some(sent) => in_words(now.timestamp().as_millisecond() - sent.as_millisecond()),
        None => "Invalid date".to_owned(),
    }
}
