//! Zones by their offset or abbreviation. An abbreviation means one offset all year: `CEST` is +02:00 in February too.

use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};

use super::Zone;

/// Abbreviations with one meaning, by their offset in minutes. `CST`, `CDT`, `IST`, `BST` and `AST` have several.
const OFFSETS: &[(i32, &str)] = &[
    (-600, "HST"),
    (-540, "AKST"),
    (-480, "PST AKDT"),
    (-420, "PDT MST"),
    (-360, "MDT"),
    (-300, "EST COT PET"),
    (-240, "EDT CLT VET BOT"),
    (-210, "NST"),
    (-180, "BRT ART CLST UYT"),
    (-150, "NDT"),
    (0, "Z UTC GMT WET WEZ"),
    (60, "CET MEZ WEST WESZ WAT"),
    (120, "CEST MESZ EET OEZ SAST CAT"),
    (180, "EEST OESZ MSK TRT EAT IDT"),
    (300, "PKT"),
    (345, "NPT"),
    (420, "WIB ICT"),
    (480, "HKT SGT MYT PHT AWST WITA"),
    (540, "JST KST WIT"),
    (570, "ACST"),
    (600, "AEST"),
    (630, "ACDT"),
    (660, "AEDT"),
    (720, "NZST"),
    (780, "NZDT"),
];

/// Reads `CEST`, `GMT+7`, `UTC−03:30` or `+0800`, all of it or not at all.
pub(super) fn parse(text: &str) -> Option<Zone> {
    if text.is_empty() {
        return Some(Zone::Unstated);
    }
    let minutes = match text.split_once(['+', '-', '−']) {
        Some(("" | "GMT" | "UTC", amount)) => {
            let unmarked = || amount.split_at_checked(2).filter(|_| amount.len() == 4);
            let (hours, minutes) = amount.split_once([':', '.']).or_else(unmarked).unwrap_or((amount, "0"));
            let [hours, minutes] = [hours, minutes].map(|number| number.parse::<u8>().ok().map(i32::from));
            (hours? * 60 + minutes.filter(|minutes| *minutes < 60)?) * if text.contains('+') { 1 } else { -1 }
        }
        None if text.len() <= 5 && text.bytes().all(|byte| byte.is_ascii_uppercase()) => {
            match OFFSETS.iter().find(|(_, names)| names.split(' ').any(|name| name == text)) {
                Some((minutes, _)) => *minutes,
                None => return Some(Zone::Unclear(text.into())),
            }
        }
        _ => return None,
    };
    Offset::from_seconds(minutes * 60).ok().map(Zone::Fixed)
}

/// The offset that `zone` calls `name` in a year, or its only one.
pub(super) fn offset_called(name: &str, zone: &TimeZone, year: i16) -> Option<Offset> {
    let in_month =
        |month| Some(zone.to_offset_info(Offset::UTC.to_timestamp(Date::new(year, month, 15).ok()?.into()).ok()?));
    let seasons = [in_month(1)?, in_month(7)?];
    let named = seasons.iter().find(|season| season.abbreviation() == name);
    named.or((seasons[0].offset() == seasons[1].offset()).then_some(&seasons[0])).map(|season| season.offset())
}
