//! Reads a date and a time in the spellings of Google's locales and of spreadsheets.
//!
//! Every word must be known, since one that is not could mean "in the afternoon".

use std::sync::LazyLock;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time, date};
use regex::Regex;

use super::{Stamp, Zone, zones};

/// How the names of each month begin in English, German, Spanish, French, Italian, Portuguese, Dutch, Greek and
/// Russian.
const MONTHS: [&str; 12] = [
    "jan jän ene gen ιαν янв",
    "feb fév fev φεβ фев",
    "mar mär mrt maa μαρ μάρ мар",
    "apr abr avr απρ апр",
    "may mai mag mei μαΐ μαϊ μάι мая май",
    "jun juin giu ιουν ιούν июн",
    "jul juil lug ιουλ ιούλ июл",
    "aug ago aoû αυγ αύγ авг",
    "sep set σεπ сен",
    "oct okt ott out οκτ окт",
    "nov νοε νοέ ноя",
    "dec dez dic déc δεκ дек",
];
const FILLERS: &str = "t at um à a as às las de del om alle klo kl г 年 月 日 년 월 일 st nd rd th \
                       mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday";
const MORNING: &str = "am πμ 午前 上午 凌晨 清晨 오전";
const AFTERNOON: &str = "pm μμ 午後 下午 晚上 오후";

/// The first time of day. One with dots must have seconds and a space before it, or it could be the date.
static CLOCK: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"[0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?| [0-9]{1,2}\.[0-9]{2}\.[0-9]{2}( |$)").ok()
});

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

impl Stamp {
    /// Reads a text that is a time and nothing else.
    pub fn parse(text: &str) -> Option<Stamp> {
        let text = Some(text.trim()).filter(|text| text.len() <= 100)?;
        let plain = |clock| Stamp { readings: [Some(clock); 2], zone: Zone::Unstated };
        if text.len() == "2026-01-31T12:00:00".len()
            && text.as_bytes()[16] == b':'
            && let Ok(clock) = text.parse()
        {
            return Some(plain(clock));
        }
        let Some(clock) = CLOCK.as_ref()?.find(text) else { return from_serial(text).map(plain) };
        let (mut is_afternoon, zone) = read_suffix(&text[clock.end()..])?;
        let dates = read_date(&text[..clock.start()], &mut is_afternoon)?;

        let mut fields = clock.as_str().trim().split([':', '.', ',']);
        let mut next = || fields.next().map_or(Some(0), |number| number.parse::<i8>().ok());
        let (hour, minute, second) = (next()?, next()?, next()?);
        let millis = fields.next().map_or(Some(0), |digits| format!("{digits:0<3.3}").parse::<i32>().ok())?;
        let hour =
            is_afternoon.filter(|_| hour <= 12).map_or(hour, |is_afternoon| hour % 12 + 12 * i8::from(is_afternoon));
        let time = Time::new(hour, minute, second, millis * 1_000_000).ok()?;
        let readings = dates.map(|date| Some(date?.to_datetime(time)));
        readings.iter().any(Option::is_some).then_some(Stamp { readings, zone })
    }
}

/// A spreadsheet's count of days, which it shows when a cell has lost its format.
fn from_serial(text: &str) -> Option<DateTime> {
    let days = text.replace(',', ".").parse::<f64>().ok().filter(|days| (40_000.0..80_000.0).contains(days))?;
    date(1899, 12, 30).at(0, 0, 0, 0).checked_add(SignedDuration::from_secs((days * 86_400.0).round() as i64)).ok()
}

/// Whether a word means the afternoon or the morning, if it means either.
fn half_of_day(word: &str) -> Option<bool> {
    [MORNING, AFTERNOON].iter().position(|words| is_among(words, word)).map(|half| half == 1)
}

/// Reads what follows the clock: perhaps a half of the day, and perhaps a zone.
fn read_suffix(text: &str) -> Option<(Option<bool>, Zone)> {
    let half = |text: &str| half_of_day(&text.replace(|c: char| c == '.' || c.is_whitespace(), "").to_lowercase());
    let text = text.trim();
    if let Some(half) = half(text) {
        return Some((Some(half), Zone::Unstated));
    }
    match text.rsplit_once(char::is_whitespace) {
        Some((before, zone)) => Some((Some(half(before)?), zones::parse(zone)?)),
        None => Some((None, zones::parse(text)?)),
    }
}

/// The date with its day first, and with its month first.
fn read_date(text: &str, is_afternoon: &mut Option<bool>) -> Option<[Option<Date>; 2]> {
    let mut month = None;
    for word in text.to_lowercase().split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()) {
        if let Some(found) = MONTHS.iter().position(|names| names.split(' ').any(|name| word.starts_with(name))) {
            month = month.is_none().then_some(Some(found as i16 + 1))?;
        } else if !is_among(FILLERS, word) {
            *is_afternoon = Some(half_of_day(word)?);
        }
    }
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty());
    let numbers: Vec<i16> = numbers.map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let date = |year: i16, month: i16, day: i16| {
        Date::new(if year < 100 { 2000 + year } else { year }, month.try_into().ok()?, day.try_into().ok()?).ok()
    };
    Some(match (month, &numbers[..]) {
        (Some(month), &([year @ 1000..=9999, day] | [day, year])) => [date(year, month, day); 2],
        (None, &[year @ 1000..=9999, month, day]) => [date(year, month, day); 2],
        // No country that writes dots puts the month first.
        (None, &[day, month, year]) if text.contains('.') => [date(year, month, day); 2],
        (None, &[first, second, year]) => [date(year, second, first), date(year, first, second)],
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DateOrder;
    use crate::time::to_rfc3339;

    #[test]
    fn every_spelling_of_one_instant_gives_it() {
        for text in [
            "Aug 23, 2026, 6:05:27 PM CEST",
            "Aug 23, 2026, 11:05:27\u{202f}PM GMT+07:00",
            "Aug 24, 2026, 12:05:27 AM GMT+8",
            "Aug 23, 2026, 12:35:27 PM GMT-3:30",
            "23 Aug 2026, 16:05:27 UTC",
            "23.08.2026, 18:05:27 MESZ",
            "23 ago 2026, 11:05:27 a.\u{a0}m. COT",
            "23 août 2026, 13:05:27 UTC−3",
            "23 de ago. de 2026, 13:05:27 BRT",
            "23 Αυγ 2026, 7:05:27 μ.μ. EEST",
            "23 авг. 2026 г., 19:05:27 MSK",
            "23.8.2026 klo 19.05.27 EEST",
            "2026/08/24 1:05:27 JST",
            "2026年8月24日 00:05:27 GMT+08:00",
            "2026. 8. 24. 오전 1:05:27 KST",
            "8/23/26 16:05:27 +00:00",
            "2026-08-23T16:05:27.000Z",
        ] {
            let instant = Stamp::parse(text).and_then(|stamp| stamp.instant(DateOrder::MonthFirst, None));
            assert_eq!(instant.map(to_rfc3339).as_deref(), Some("2026-08-23T16:05:27Z"), "{text}");
        }
    }

    #[test]
    fn anything_not_understood_in_full_is_no_time() {
        for text in ["due Aug 23, 2026, 6:05 PM CEST", "Aug 23, 2026, 6:05:27 PM GMT+x", "31/31/2026 1:00", "1:00", "7"]
        {
            assert_eq!(Stamp::parse(text), None, "{text}");
        }
    }
}
