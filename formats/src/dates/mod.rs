//! Dates as people write them, which may leave their order or their zone open.

mod spelling;
mod zones;

use jiff::civil::DateTime;
use jiff::tz::Offset;
pub use jiff::tz::TimeZone;

/// What settles the dates that an export leaves open.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DateOptions {
    /// The zone of times that name none, or name one by an abbreviation with several meanings.
    pub zone: Option<TimeZone>,
    /// How to read a date such as 01/02/2026, where no other date in its file shows it.
    pub order: Option<DateOrder>,
}

/// Which number comes first in a date that ends with its year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// 31/12/2026.
    DayFirst,
    /// 12/31/2026.
    MonthFirst,
}

/// A time as it was written.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stamp {
    /// What the clock showed in each [`DateOrder`], where that order gives a date.
    readings: [Option<DateTime>; 2],
    pub zone: Zone,
}

/// What a time says about its zone.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Zone {
    Unstated,
    Fixed(Offset),
    /// An abbreviation that is unknown or has several meanings.
    Unclear(Box<str>),
}

impl Stamp {
    /// What the clock showed.
    pub fn clock(&self, order: DateOrder) -> Option<DateTime> {
        self.readings[order as usize]
    }

    /// The time in Unix milliseconds, if it and `zone` together settle that.
    pub fn instant(&self, order: DateOrder, zone: Option<&TimeZone>) -> Option<i64> {
        let clock = self.clock(order)?;
        let instant = match &self.zone {
            Zone::Fixed(offset) => offset.to_timestamp(clock),
            Zone::Unstated => zone?.to_timestamp(clock),
            Zone::Unclear(name) => zones::offset_called(name, zone?, clock.year())?.to_timestamp(clock),
        };
        Some(instant.ok()?.as_millisecond())
    }
}

/// What the dates of one file show about their order.
#[derive(Default)]
pub(crate) struct OrderEvidence {
    /// Whether a date rules out each order.
    ruled_out: [bool; 2],
    /// A date that can be read in two ways.
    open: Option<[DateTime; 2]>,
}

impl OrderEvidence {
    pub fn add(&mut self, stamp: &Stamp) {
        match stamp.readings {
            [Some(a), Some(b)] if a != b => _ = self.open.get_or_insert([a, b]),
            [Some(_), Some(_)] => {}
            [day_first, _] => self.ruled_out[usize::from(day_first.is_some())] = true,
        }
    }

    /// The order of the file's dates. The error is the cause, and what settles it.
    pub fn settle(&self, options: &DateOptions) -> Result<DateOrder, String> {
        match (self.ruled_out, options.order, self.open) {
            ([true, true], ..) => {
                Err("some of its dates begin with the day and some with the month; import the original download".into())
            }
            ([true, false], ..) => Ok(DateOrder::MonthFirst),
            ([false, true], ..) => Ok(DateOrder::DayFirst),
            (_, Some(order), _) => Ok(order),
            (_, None, None) => Ok(DateOrder::DayFirst),
            (_, None, Some([a, b])) => Err(format!(
                "its dates can be read in two ways, such as {} or {}; give --date-order dmy for the first, or mdy",
                a.date(),
                b.date()
            )),
        }
    }
}
