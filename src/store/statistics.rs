//! The figures behind the report.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::NaiveDate;
use chrono_tz::Tz;

use super::{spending::Purpose, sql::At, transaction::Db};
use crate::domain::clock::Time;

#[derive(Debug, Clone, Copy, Default)]
pub struct DayFigures {
    pub turns: u32,
    pub corrections: u32,
    pub repeated: u32,
    pub kept: u32,
    pub broken: u32,
    pub chat_tokens: u64,
    pub learning_tokens: u64,
}

impl Db {
    /// By the day in `zone`; a day on which nothing happened is left out.
    pub fn daily_figures(&self, since: Time, zone: Tz) -> Result<BTreeMap<NaiveDate, DayFigures>> {
        let mut days = BTreeMap::<NaiveDate, DayFigures>::new();
        let mut tally = |times: &str, figure: fn(&mut DayFigures) -> &mut u32| -> Result<()> {
            let mut statement = self.sql.prepare(times)?;
            for at in statement.query_map([At(since)], |row| row.get::<_, At>(0))? {
                *figure(days.entry(at?.0.with_timezone(&zone).date_naive()).or_default()) += 1;
            }
            Ok(())
        };
        // One message is one correction, however many lessons quote it.
        let corrections = "SELECT min(seen_at) FROM sightings s JOIN messages ON messages.id = message
            JOIN lessons ON lessons.id = lesson_id
             WHERE seen_at >= ? AND origin = 'typed' AND lessons.record ->> 'signal' = 'high'";
        let repeats = "AND (lessons.record ->> 'regression_of' IS NOT NULL
             OR EXISTS (SELECT 1 FROM sightings WHERE lesson_id = s.lesson_id AND message < s.message))";
        tally("SELECT started_at FROM turns WHERE started_at >= ? AND origin = 'message'", |day| &mut day.turns)?;
        tally(&format!("{corrections} GROUP BY message"), |day| &mut day.corrections)?;
        tally(&format!("{corrections} {repeats} GROUP BY message"), |day| &mut day.repeated)?;
        tally("SELECT arose_at FROM occasions WHERE arose_at >= ? AND kept", |day| &mut day.kept)?;
        tally("SELECT arose_at FROM occasions WHERE arose_at >= ? AND NOT kept", |day| &mut day.broken)?;

        let first_day = since.with_timezone(&zone).date_naive().to_string();
        let spent =
            self.all("SELECT day, purpose, tokens FROM usage WHERE day >= ?", [first_day], |row| row.try_into())?;
        for (day, purpose, tokens) in spent as Vec<(String, Purpose, i64)> {
            let day = days.entry(day.parse()?).or_default();
            *if purpose == Purpose::Chat { &mut day.chat_tokens } else { &mut day.learning_tokens } +=
                tokens.unsigned_abs();
        }
        Ok(days)
    }
}
