//! When something is due on the owner's wall clock, across changes of daylight saving time.

use anyhow::{Context, Result, anyhow, ensure};
use chrono::{DateTime, Duration, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use chrono_tz::Tz;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};

use super::clock::Time;
use crate::text::one_line;

const MAX_CRON_CHARS: usize = 500;
/// The hour meant by a date without a time.
const MORNING: u32 = 9;
/// Zones have skipped a whole day, but never more.
const MAX_GAP_MINUTES: i64 = 24 * 60;

/// A crontab schedule. A fixed time that the clocks skip fires as the gap ends; one that they repeat fires once.
#[derive(Clone, Debug)]
pub struct Cron(Box<croner::Cron>);

impl Cron {
    pub fn parse(text: &str) -> Result<Self> {
        const FORM: &str = "write five fields (minute, hour, day, month, weekday), such as \"15 7 * * 1-5\"";
        ensure!(text.len() <= MAX_CRON_CHARS, "the schedule is longer than {MAX_CRON_CHARS} characters; {FORM}");
        let fields: Vec<&str> = text.split_whitespace().collect();
        let [_, _, day, _, weekday] = fields[..] else {
            return Err(anyhow!("the schedule has {} fields; {FORM}", fields.len()));
        };
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .fixed_time_rule(FixedTimeRule::NoWildcard)
            .sloppy_ranges(true)
            // In a crontab either day field is enough, unless one of them begins with a star.
            .dom_and_dow(day.starts_with('*') || weekday.starts_with('*'))
            .build();
        let cron = parser.parse(&fields.join(" ")).map_err(|error| {
            anyhow!("the schedule is not valid ({}); {FORM}", error.to_string().trim_end_matches('.'))
        })?;
        let cron = Self(Box::new(cron));
        ensure!(
            cron.next_after(Time::UNIX_EPOCH, Tz::UTC).is_some(),
            "the schedule never fires; name a day that exists"
        );
        Ok(cron)
    }

    /// In English.
    pub fn describe(&self) -> String {
        self.0.describe()
    }

    pub fn next_after(&self, after: Time, zone: Tz) -> Option<Time> {
        let after = after.with_nanosecond(0)?.with_timezone(&zone);
        self.0.find_next_occurrence(&after, false).ok().map(|next| next.to_utc())
    }
}

/// A future moment, from a date, a time of day or both. Without an offset it is read in `zone`.
pub fn parse_local_time(text: &str, now: Time, zone: Tz) -> Result<Time> {
    let local_now = now.with_timezone(&zone);
    let readings = readings(&one_line(text).to_uppercase(), local_now.date_naive(), zone)
        .context("that is not a date or time; write it like \"2030-03-02 18:20\" or \"18:20\"")?;
    readings.into_iter().find(|time| *time > now).with_context(|| {
        format!(
            "that time is in the past; it is now {} in {zone}, so give a later one",
            local_now.format("%Y-%m-%d %H:%M")
        )
    })
}

/// The moments that `text` may mean, earliest first.
fn readings(text: &str, today: NaiveDate, zone: Tz) -> Option<Vec<Time>> {
    if let Some(time) = time_of_day(text) {
        return Some(today.iter_days().take(2).flat_map(|day| moments(day.and_time(time), zone)).collect());
    }
    let (date, time) = text.split_once(['T', ' ']).unwrap_or((text, ""));
    let date = NaiveDate::parse_from_str(date, "%Y-%m-%d").ok().filter(|_| date.find('-') == Some(4))?;
    if time.is_empty() {
        return Some(moments(date.and_hms_opt(MORNING, 0, 0)?, zone));
    }
    if let Some(time) = time_of_day(time) {
        return Some(moments(date.and_time(time), zone));
    }
    let with_offset = format!("{date} {}", time.replace("UTC", "Z"));
    let read = |form| DateTime::parse_from_str(&with_offset, form).ok();
    ["%F %H:%M:%S%.f %#z", "%F %H:%M %#z"].into_iter().find_map(read).map(|time| vec![time.to_utc()])
}

fn time_of_day(text: &str) -> Option<NaiveTime> {
    let text = text.replace(".M.", "M");
    let text = match text.strip_suffix("AM").or(text.strip_suffix("PM")) {
        Some(hour) if !hour.contains(':') => text.replacen(hour, &format!("{}:00", hour.trim()), 1),
        _ => text,
    };
    let forms = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S %p"];
    forms.into_iter().find_map(|form| NaiveTime::parse_from_str(&text, form).ok())
}

/// Both passes of a repeated time, or the end of the gap for a skipped one.
fn moments(local: NaiveDateTime, zone: Tz) -> Vec<Time> {
    let minutes = (0..=MAX_GAP_MINUTES).filter_map(|n| local.checked_add_signed(Duration::minutes(n)));
    let found = minutes.map(|time| time.and_local_timezone(zone)).find_map(|time| time.earliest().zip(time.latest()));
    found.map(|(first, second)| vec![first.to_utc(), second.to_utc()]).unwrap_or_default()
}

/// When the clocks of `zone` first show this time, or leap past it.
pub fn first_moment(local: NaiveDateTime, zone: Tz) -> Option<Time> {
    moments(local, zone).first().copied()
}

/// The date that `text` begins with.
pub fn parse_day(text: &str) -> Result<NaiveDate> {
    let day = NaiveDate::parse_and_remainder(text.trim(), "%Y-%m-%d").ok().filter(|_| text.trim().find('-') == Some(4));
    day.map(|(day, _)| day).context("that is not a date; write it like 2030-03-02")
}

/// The zone with this IANA name, of this city, or so many whole hours from UTC.
pub fn find_zone(text: &str) -> Option<Tz> {
    let name = one_line(text).replace(' ', "_");
    let is_city = |zone: &Tz| zone.name().rsplit('/').next().is_some_and(|city| city.eq_ignore_ascii_case(&name));
    let offset = ["UTC", "GMT"]
        .into_iter()
        .find_map(|base| name.to_uppercase().replace('_', "").strip_prefix(base)?.parse::<i8>().ok());
    if let Some(hours) = offset.filter(|hours| *hours != 0) {
        // The names with an offset in them count it backwards.
        return format!("Etc/GMT{:+}", -i32::from(hours)).parse().ok();
    }
    let named = Tz::from_str_insensitive(&name).ok();
    named.or_else(|| chrono_tz::TZ_VARIANTS.into_iter().filter(|zone| !zone.name().starts_with("Etc/")).find(is_city))
}

#[cfg(test)]
mod tests {
    use chrono_tz::{Asia::Kathmandu, Europe::Berlin};
    use proptest::prelude::*;

    use super::*;
    use crate::domain::seeded;

    fn at(text: &str) -> Time {
        text.parse().unwrap()
    }

    #[test]
    fn schedules_follow_crontab_and_the_wall_clock() {
        for (cron, after, next) in [
            ("15 7 * * 1-5", "2026-01-02T08:00:00+01:00", "2026-01-05T07:15:00+01:00"),
            ("15 7 * * 0", "2026-01-02T08:00:00+01:00", "2026-01-04T07:15:00+01:00"),
            ("15 7 * * 7", "2026-01-02T08:00:00+01:00", "2026-01-04T07:15:00+01:00"),
            ("0 0 13 * mon", "2026-01-02T08:00:00+01:00", "2026-01-05T00:00:00+01:00"),
            ("0 0 */2 * mon", "2026-01-06T08:00:00+01:00", "2026-01-19T00:00:00+01:00"),
            ("0 0 29 2 *", "2026-01-02T08:00:00+01:00", "2028-02-29T00:00:00+01:00"),
            ("* * * * *", "2026-01-02T08:00:59.5+01:00", "2026-01-02T08:01:00+01:00"),
            ("30 2 * * *", "2026-03-29T00:00:00+01:00", "2026-03-29T03:00:00+02:00"),
            ("30 2 * * *", "2026-10-25T02:30:00+02:00", "2026-10-26T02:30:00+01:00"),
            ("30 2 * * *", "2026-10-25T02:10:00+01:00", "2026-10-26T02:30:00+01:00"),
            ("30 * * * *", "2026-10-25T02:30:00+02:00", "2026-10-25T02:30:00+01:00"),
        ] {
            assert_eq!(Cron::parse(cron).unwrap().next_after(at(after), Berlin), Some(at(next)), "{cron} {after}");
        }
    }

    #[test]
    fn a_schedule_that_cannot_run_is_refused() {
        for text in ["", "* * * * * *", "60 * * * *", "*/0 * * * *", "0 0 30 2 *", "é é é é é"] {
            assert!(Cron::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn times_are_read_in_the_owners_zone() {
        let now = at("2026-03-01T19:00:00+05:45");
        for text in ["2026-03-02 18:20", "2026-03-02T18:20:00", "18:20", "6:20pm", "6:20 p.m.", "2026-03-02T12:35Z"] {
            assert_eq!(parse_local_time(text, now, Kathmandu).unwrap(), at("2026-03-02T18:20:00+05:45"), "{text}");
        }
        for text in ["2026-03-02", "9 am", "2026-03-02T04:15:00.000+01:00"] {
            assert_eq!(parse_local_time(text, now, Kathmandu).unwrap(), at("2026-03-02T09:00:00+05:45"), "{text}");
        }
        for text in ["2026-03-01 18:20", "2027-02-30", "25:00", "soon", "pm", ""] {
            assert!(parse_local_time(text, now, Kathmandu).is_err(), "{text}");
        }
    }

    #[test]
    fn skipped_and_repeated_times_still_come() {
        let next = |now| parse_local_time("2:30", at(now), Berlin).unwrap();
        assert_eq!(next("2026-03-29T01:00:00+01:00"), at("2026-03-29T03:00:00+02:00"));
        assert_eq!(next("2026-10-25T01:00:00+02:00"), at("2026-10-25T02:30:00+02:00"));
        assert_eq!(next("2026-10-25T02:10:00+01:00"), at("2026-10-25T02:30:00+01:00"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_daily_job_fires_once_each_local_day(hour in 0..24u32, minute in 0..60u32, autumn: bool) {
            let cron = Cron::parse(&format!("{minute} {hour} * * *")).unwrap();
            let mut time = at(if autumn { "2026-10-22T23:59:59+02:00" } else { "2026-03-26T23:59:59+01:00" });
            for day in time.with_timezone(&Berlin).date_naive().iter_days().skip(1).take(5) {
                time = cron.next_after(time, Berlin).unwrap();
                prop_assert_eq!(time.with_timezone(&Berlin).date_naive(), day);
            }
        }
    }
}
