//! How a reminder repeats, and when it is next due.

use anyhow::{Context, Result, bail};
use chrono::{Days, Duration, Months, NaiveDateTime};
use chrono_tz::Tz;

use crate::domain::{
    clock::Time,
    schedule::{Cron, first_moment},
};

const MAX_COUNT: u32 = 10_000;

#[derive(Debug, Clone, PartialEq)]
pub enum Repeat {
    /// Five valid fields.
    Cron(String),
    Every(Interval),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Interval {
    pub count: u32,
    pub unit: IntervalUnit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum IntervalUnit {
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Year,
}

impl Repeat {
    /// An interval is counted from `starts`, which is its first time.
    pub fn next_after(&self, after: Time, starts: Time, zone: Tz) -> Option<Time> {
        match self {
            Self::Cron(cron) => Cron::parse(cron).ok()?.next_after(after, zone),
            Self::Every(interval) => interval.next_after(after, starts, zone),
        }
    }
}

impl Interval {
    /// Reads "2 weeks", "every other day", "90m" or "monthly".
    pub fn parse(text: &str) -> Result<Self> {
        const FORM: &str = "write the interval like \"2 weeks\", in minutes, hours, days, weeks, months or years";
        let lower = text.trim().to_lowercase();
        let text = lower.trim_start_matches("every").trim().replacen("other", "2", 1);
        let word = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let count = match text.strip_suffix(word).unwrap_or_default() {
            "" => 1,
            digits => digits.parse().ok().filter(|count| (1..=MAX_COUNT).contains(count)).context(FORM)?,
        };
        let (unit, times) = match word.trim().trim_end_matches('s') {
            "m" | "min" | "minute" => (IntervalUnit::Minute, 1),
            "h" | "hr" | "hour" | "hourly" => (IntervalUnit::Hour, 1),
            "d" | "day" | "daily" => (IntervalUnit::Day, 1),
            "w" | "week" | "weekly" => (IntervalUnit::Week, 1),
            "fortnight" | "fortnightly" => (IntervalUnit::Week, 2),
            "month" | "monthly" => (IntervalUnit::Month, 1),
            "y" | "year" | "yearly" => (IntervalUnit::Year, 1),
            _ => bail!(FORM),
        };
        Ok(Self { count: count * times, unit })
    }

    /// Whether it keeps its time of day when the clocks change.
    pub fn follows_calendar(self) -> bool {
        !matches!(self.unit, IntervalUnit::Minute | IntervalUnit::Hour)
    }

    /// Each time is counted from the first, so that the 31st comes back after a short month.
    fn nth(self, nth: u32, starts: Time, zone: Tz) -> Option<Time> {
        let (count, local) = (self.count.checked_mul(nth)?, starts.with_timezone(&zone).naive_local());
        let in_zone = |time: Option<NaiveDateTime>| first_moment(time?, zone);
        match self.unit {
            IntervalUnit::Minute => starts.checked_add_signed(Duration::minutes(count.into())),
            IntervalUnit::Hour => starts.checked_add_signed(Duration::hours(count.into())),
            IntervalUnit::Day => in_zone(local.checked_add_days(Days::new(count.into()))),
            IntervalUnit::Week => in_zone(local.checked_add_days(Days::new(u64::from(count) * 7))),
            IntervalUnit::Month => in_zone(local.checked_add_months(Months::new(count))),
            IntervalUnit::Year => in_zone(local.checked_add_months(Months::new(count.checked_mul(12)?))),
        }
    }

    fn next_after(self, after: Time, starts: Time, zone: Tz) -> Option<Time> {
        if after < starts {
            return Some(starts);
        }
        let max_minutes = match self.unit {
            IntervalUnit::Minute => 1,
            IntervalUnit::Hour => 60,
            IntervalUnit::Day => 1440,
            IntervalUnit::Week => 7 * 1440,
            IntervalUnit::Month => 31 * 1440,
            IntervalUnit::Year => 366 * 1440,
        };
        let surely_past = (after - starts).num_minutes() / (max_minutes * i64::from(self.count));
        let from = u32::try_from(surely_past).ok()?;
        (from..u32::MAX).map_while(|nth| self.nth(nth, starts, zone)).find(|time| *time > after)
    }
}

impl std::fmt::Display for Interval {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.count, self.unit)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn next(every: &str, starts: &str, after: &str) -> String {
        let interval = Interval::parse(every).unwrap();
        let next = interval.next_after(after.parse().unwrap(), starts.parse().unwrap(), Tz::Europe__Berlin).unwrap();
        next.with_timezone(&Tz::Europe__Berlin).format("%F %R").to_string()
    }

    #[test]
    fn an_interval_keeps_its_time_of_day_and_its_day_of_the_month() {
        assert_eq!(next("every other week", "2026-03-20T07:00:00Z", "2026-03-20T07:00:00Z"), "2026-04-03 08:00");
        assert_eq!(next("monthly", "2026-01-31T07:00:00Z", "2026-02-01T00:00:00Z"), "2026-02-28 08:00");
        assert_eq!(next("monthly", "2026-01-31T07:00:00Z", "2026-03-01T00:00:00Z"), "2026-03-31 08:00");
        assert_eq!(next("90m", "2026-01-01T07:00:00Z", "2026-01-01T10:00:00Z"), "2026-01-01 12:30");
        for wrong in ["", "0 days", "30 seconds", "1.5 hours", "-2 days", "99999999999 days"] {
            assert!(Interval::parse(wrong).is_err(), "{wrong}");
        }
    }

    proptest! {
        #![proptest_config(crate::domain::seeded())]

        #[test]
        fn the_next_time_is_the_first_that_lies_ahead(count in 1..20u32, unit in "hour|day|week|month|year", hours in 0..30_000i64) {
            let interval = Interval::parse(&format!("{count} {unit}s")).unwrap();
            prop_assert_eq!(Interval::parse(&interval.to_string()).unwrap(), interval);
            let (starts, zone) = ("2026-01-31T01:30:00Z".parse().unwrap(), Tz::Europe__Berlin);
            let after = starts + Duration::hours(hours);
            let first = (0..).map(|nth| interval.nth(nth, starts, zone).unwrap()).find(|time| *time > after);
            prop_assert_eq!(interval.next_after(after, starts, zone), first);
        }
    }
}
