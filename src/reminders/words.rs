//! When a reminder is due, as a person would say it.

use chrono::{Datelike, NaiveDate, Weekday};

use super::{
    reminder::{Reminder, ReminderState},
    repeat::{Interval, IntervalUnit, Repeat},
};
use crate::{
    domain::{clock::Time, schedule::Cron},
    home::HomeTx,
    text::escape_markdown,
    wording::{Markdown, say},
};

/// Such as "tomorrow 08:00" or "Fri 6 Mar 08:00", in the owner's zone.
pub fn moment_in_words(tx: &HomeTx, time: Time) -> String {
    say!(tx, "date.moment", day = day_in_words(tx, tx.day(time)), time = tx.local(time).format("%H:%M"))
}

pub fn day_in_words(tx: &HomeTx, day: NaiveDate) -> String {
    let month = name_in(tx, "date.months", day.month0());
    match (day - tx.today()).num_days() {
        0 => say!(tx, "date.today"),
        1 => say!(tx, "date.tomorrow"),
        -180..=180 => format!("{} {} {month}", weekday(tx, day.weekday()), day.day()),
        _ => format!("{} {month} {}", day.day(), day.year()),
    }
}

/// Such as "every day at 08:00, next tomorrow 08:00", as Markdown.
pub fn schedule_in_words(tx: &HomeTx, reminder: &Reminder) -> String {
    let next = moment_in_words(tx, reminder.due);
    let mut repeats = match &reminder.repeat {
        None => return next,
        Some(Repeat::Cron(cron)) => common_cron(tx, cron).unwrap_or_else(|| {
            escape_markdown(Cron::parse(cron).map(|cron| cron.describe()).unwrap_or_default().trim_end_matches('.'))
        }),
        Some(Repeat::Every(interval)) if interval.follows_calendar() => {
            let times = reminder.starts.with_timezone(&reminder.zone).format("%H:%M");
            say!(tx, "repeat.at", days = Markdown(every(tx, *interval)), times = times)
        }
        Some(Repeat::Every(interval)) => every(tx, *interval),
    };
    if reminder.zone != tx.settings.timezone {
        repeats += &format!(" ({})", escape_markdown(reminder.zone.name()));
    }
    if let Some(last) = reminder.until {
        repeats = say!(tx, "repeat.until", repeats = Markdown(repeats), day = day_in_words(tx, last));
    }
    match reminder.state {
        ReminderState::Active => say!(tx, "repeat.next", repeats = Markdown(repeats), next = next),
        _ => repeats,
    }
}

fn every(tx: &HomeTx, Interval { count, unit }: Interval) -> String {
    say!(tx, format!("repeat.{unit}{}", if count == 1 { "" } else { "s" }), count = count)
}

/// The shapes that people mostly ask for. The cron library describes the others, in English.
fn common_cron(tx: &HomeTx, cron: &str) -> Option<String> {
    let [minute, hour, day, month, weekdays] = cron.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let step = |field: &str| if field == "*" { Some(1) } else { field.strip_prefix("*/")?.parse().ok() };
    let number = |field: &str| field.parse::<u32>().ok();
    if [day, month, weekdays] == ["*"; 3] {
        match (step(minute), step(hour)) {
            (Some(count), Some(1)) if 60_u32.is_multiple_of(count) => {
                return Some(every(tx, Interval { count, unit: IntervalUnit::Minute }));
            }
            (Some(count @ 1..60), Some(1)) => {
                let minutes = Vec::from_iter((0..60).step_by(count as usize).map(|minute| format!(":{minute:02}")));
                return Some(say!(
                    tx,
                    "repeat.at",
                    days = Markdown(say!(tx, "repeat.hour")),
                    times = minutes.join(", ")
                ));
            }
            (None, Some(count)) if number(minute).is_some() && 24_u32.is_multiple_of(count) => {
                return Some(every(tx, Interval { count, unit: IntervalUnit::Hour }));
            }
            _ => {}
        }
    }
    let (hours, minute) = (hour.split(',').map(hours_in).collect::<Option<Vec<_>>>()?.concat(), number(minute)?);
    let times = Vec::from_iter(hours.iter().map(|hour| format!("{hour:02}:{minute:02}"))).join(", ");
    let days = match (day, month, weekdays) {
        ("*", "*", "*") => say!(tx, "repeat.day"),
        ("*", "*", _) => say!(tx, "repeat.weekdays", days = weekdays_in_words(tx, weekdays)?),
        (_, "*", "*") => say!(tx, "repeat.monthly", day = number(day)?),
        (_, _, "*") => {
            say!(
                tx,
                "repeat.yearly",
                day = number(day)?,
                month = name_in(tx, "date.months", number(month)?.checked_sub(1)?)
            )
        }
        _ => return None,
    };
    Some(say!(tx, "repeat.at", days = Markdown(days), times = times))
}

/// Of a part such as `9`, `9-17` or `*/5`.
fn hours_in(part: &str) -> Option<Vec<u32>> {
    let (span, step) = part.split_once('/').map_or((part, Ok(1)), |(span, step)| (span, step.parse()));
    let (first, last) = match span {
        "*" => ("0", "23"),
        _ => span.split_once('-').unwrap_or((span, if span == part { span } else { "23" })),
    };
    let hours = Vec::from_iter((first.parse().ok()?..=last.parse().ok()?).step_by(step.ok().filter(|step| *step > 0)?));
    Some(hours).filter(|hours| (1..=12).contains(&hours.len()))
}

fn weekdays_in_words(tx: &HomeTx, field: &str) -> Option<String> {
    // A crontab has both 0 and 7 for Sunday.
    let numbered = |text: &str| Weekday::try_from((text.parse::<u8>().ok()? % 7 + 6) % 7).ok();
    let name = |text: &str| Some(weekday(tx, numbered(text).or(text.parse().ok())?));
    let span = |span: &str| Some(span.split('-').map(name).collect::<Option<Vec<_>>>()?.join("–"));
    Some(field.split(',').map(span).collect::<Option<Vec<_>>>()?.join(", "))
}

fn weekday(tx: &HomeTx, day: Weekday) -> String {
    name_in(tx, "date.weekdays", day.num_days_from_monday())
}

fn name_in(tx: &HomeTx, list: &str, nth: u32) -> String {
    say!(tx, list).split(' ').nth(nth as usize).unwrap_or_default().to_owned()
}
