//! Numbers, times and texts in the several forms that other programs give them in JSON.

use chrono::{DateTime, NaiveDateTime, TimeZone};
use chrono_tz::Tz;
use serde_json::Value;

use crate::domain::clock::Time;

/// The store writes a year as four digits.
const MAX_SECONDS: i64 = 253_402_300_800;
/// A larger count since 1970 is one of milliseconds.
const MAX_COUNTED_SECONDS: f64 = 1e11;

pub fn number(value: &Value) -> Option<i64> {
    let whole = || value.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64);
    value.as_i64().or_else(whole).or_else(|| value.as_str()?.trim().parse().ok())
}

/// The first of these JSON pointers that leads to something.
pub fn first<'a>(value: &'a Value, pointers: &[&str]) -> &'a Value {
    let found = pointers.iter().filter_map(|pointer| value.pointer(pointer));
    found.into_iter().find(|found| !found.is_null() && *found != "").unwrap_or(&Value::Null)
}

/// A list of strings, or a single one.
pub fn strings(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

/// Seconds or milliseconds since 1970, or an ISO date. `zone` is for a date that names none.
pub fn time(value: &Value, zone: Tz) -> Option<Time> {
    let counted = |count: f64| {
        DateTime::from_timestamp((if count > MAX_COUNTED_SECONDS { count / 1000.0 } else { count }) as i64, 0)
    };
    let written = |text: &str| {
        let date = text.trim().replacen(' ', "T", 1);
        date.parse::<Time>().ok().or_else(|| {
            let local = date.parse().or_else(|_| NaiveDateTime::parse_from_str(&date, "%Y-%m-%dT%H:%M")).ok()?;
            Some(zone.from_local_datetime(&local).earliest().map_or(local.and_utc(), |time| time.to_utc()))
        })
    };
    let count = value.as_f64().or_else(|| number(value).map(|count| count as f64));
    let time = count.map_or_else(|| written(value.as_str()?), counted);
    time.filter(|time| (0..MAX_SECONDS).contains(&time.timestamp()))
}

/// The words of a message whose content is a string or a list of blocks. Thinking, tool calls and pictures have none.
pub fn message_text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => {
            blocks.iter().map(message_text).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
        }
        Value::Object(_) => content["text"].as_str().unwrap_or_default().to_owned(),
        _ => String::new(),
    }
}

/// Seconds, from a length of time such as `30m`, `1h30m` or `2 days`. A bare number counts minutes.
pub fn duration(text: &str) -> Option<i64> {
    let mut rest = text.trim();
    let mut seconds = None;
    while !rest.is_empty() {
        let (count, later) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        let (unit, later) = later.split_at(later.find(|c: char| c.is_ascii_digit()).unwrap_or(later.len()));
        let unit = match unit.trim().to_lowercase().as_str() {
            "s" | "sec" | "second" | "seconds" => 1,
            "" | "m" | "min" | "mins" | "minute" | "minutes" => 60,
            "h" | "hr" | "hour" | "hours" => 3600,
            "d" | "day" | "days" => 86_400,
            "w" | "week" | "weeks" => 604_800,
            _ => return None,
        };
        seconds = Some(count.parse::<i64>().ok()?.checked_mul(unit)?.checked_add(seconds.unwrap_or(0))?);
        rest = later;
    }
    seconds
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn one_moment_reads_the_same_in_each_form() {
        let forms = json!([
            1_772_366_400,
            1_772_366_400.25,
            1_772_366_400_000_i64,
            "1772366400",
            "2026-03-01T12:00:00Z",
            "2026-03-01T14:00:00+02:00",
            "2026-03-01 21:00:00",
            "2026-03-01 21:00"
        ]);
        for form in forms.as_array().unwrap() {
            assert_eq!(time(form, chrono_tz::Asia::Tokyo).unwrap().timestamp(), 1_772_366_400, "{form}");
        }
        assert!([json!("soon"), json!(-1), json!(1e300), json!(null)].iter().all(|it| time(it, Tz::UTC).is_none()));
    }

    #[test]
    fn durations_add_their_parts() {
        let read = ["30m", "1h30m", "2 days", "45", "", "often", "99999999999999999d"].map(duration);
        assert_eq!(read, [Some(1800), Some(5400), Some(172_800), Some(2700), None, None, None]);
    }
}
