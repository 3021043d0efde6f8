//! Dates as people write them, which may leave their order or their zone open.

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
