//! The owner moves to another time zone.

use anyhow::Result;
use chrono_tz::Tz;

use super::{
    reminder::{Reminder, ReminderState},
    repeat::Repeat,
};
use crate::{
    domain::{clock::Time, conversation::Scope, schedule::first_moment},
    home::HomeTx,
};

/// Their repeating reminders keep their time of day. Single moments stay, and so do other chats'
/// reminders and those that have a zone of their own.
/// Returns how many moved.
pub fn change_zone(tx: &HomeTx, zone: Tz) -> Result<usize> {
    tx.choose(|choices, configured| choices.with_timezone(configured, zone))?;
    let mut moved = 0;
    for reminder in tx.db.repeating_reminders()? {
        let follows_calendar =
            !matches!(reminder.repeat, Some(Repeat::Every(interval)) if !interval.follows_calendar());
        let is_owners = reminder.job.is_none() && tx.scope(reminder.conversation.chat)? == Scope::Owner;
        if !is_owners
            || !follows_calendar
            || reminder.zone != tx.settings.timezone
            || reminder.zone == zone
            || reminder.state == ReminderState::Ended
        {
            continue;
        }
        let same_clock =
            |time: Time| first_moment(time.with_timezone(&reminder.zone).naive_local(), zone).unwrap_or(time);
        let shifted =
            Reminder { zone, starts: same_clock(reminder.starts), due: same_clock(reminder.due), ..reminder.clone() };
        let due = next_if_frequent(&reminder, &shifted, tx.now).unwrap_or(shifted.due);
        tx.db.save_reminder(&Reminder { due, ..shifted })?;
        moved += 1;
    }
    Ok(moved)
}

/// What comes daily or more often goes on from now. So a flight skips no day, and no reminder comes twice within hours.
fn next_if_frequent(before: &Reminder, shifted: &Reminder, now: Time) -> Option<Time> {
    let gap = Some(before.next_after(before.due)? - before.due).filter(|gap| gap.num_hours() <= 25)?;
    let (next, has_come) = (shifted.next_after(now)?, before.starts < before.due);
    if has_come && next - (before.due - gap) < gap / 2 { shifted.next_after(next) } else { Some(next) }
}
