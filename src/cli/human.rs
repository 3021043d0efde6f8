//! Numbers, sizes and times as people read and type them.

use std::sync::LazyLock;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

static ZONE: LazyLock<TimeZone> = LazyLock::new(TimeZone::system);

pub fn number(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// A number and its noun, such as "1 chat" or "2,000 chats".
pub fn count(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

pub fn size(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

/// A time in the local zone, to the minute.
pub fn time(millis: Option<i64>) -> String {
    let time = millis.and_then(|millis| Timestamp::from_millisecond(millis).ok());
    time.map_or("-".to_owned(), |time| ZONE.to_datetime(time).strftime("%Y-%m-%d %H:%M").to_string())
}

/// The first moment of a year, month, day or time.
pub fn parse_start(text: &str) -> Result<i64, String> {
    parse_period(text).map(|(start, _)| start)
}

/// The moment after a year, month, day or time, so that the period itself is included.
pub fn parse_end(text: &str) -> Result<i64, String> {
    parse_period(text).map(|(_, end)| end)
}

fn parse_period(text: &str) -> Result<(i64, i64), String> {
    let local = |time: DateTime| ZONE.to_timestamp(time).ok().map(Timestamp::as_millisecond);
    let period = |missing: &str, length: jiff::Span| {
        let first: Date = format!("{text}{missing}").parse().ok()?;
        Some((local(first.into())?, local(first.checked_add(length).ok()?.into())?))
    };
    let moment = || text.parse().ok().map(Timestamp::as_millisecond).or_else(|| local(text.parse().ok()?));
    match text.len() {
        4 => period("-01-01", 1.year()),
        7 => period("-01", 1.month()),
        10 => period("", 1.day()),
        _ => moment().map(|moment| (moment, moment + 1)),
    }
    .ok_or_else(|| "write it as 2025, 2025-06, 2025-06-30 or 2025-06-30T14:00".to_owned())
}

/// Reads a size such as `500`, `64KB` or `1.5GiB`.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_ascii_lowercase();
    let (prefix, base) = match unit.strip_suffix('b') {
        Some(prefix) => prefix.strip_suffix('i').map_or((prefix, 1000.0), |prefix| (prefix, 1024.0)),
        None => (&*unit, 1024.0_f64),
    };
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == prefix);
    match (number.trim().parse::<f64>(), power) {
        (Ok(number), Some(power)) if number >= 0.0 => Ok((number * base.powi(power as i32)) as u64),
        _ => Err("write it as a number of bytes, or with a unit such as 256MiB or 2GB".to_owned()),
    }
}
