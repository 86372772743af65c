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

/// Their repeating reminders keep their time of day. Single moments stay, and so do other chats' reminders.
/// Returns how many moved.
pub fn change_zone(tx: &HomeTx, zone: Tz) -> Result<usize> {
    tx.choose(|choices, configured| choices.with_timezone(configured, zone))?;
    let mut moved = 0;
    for reminder in tx.db.repeating_reminders()? {
        let follows_calendar =
            !matches!(reminder.repeat, Some(Repeat::Every(interval)) if !interval.follows_calendar());
        let is_owners = reminder.job.is_none() && tx.scope(reminder.conversation.chat)? == Scope::Owner;
        if !is_owners || !follows_calendar || reminder.zone == zone || reminder.state == ReminderState::Ended {
            continue;
        }
        let same_clock =
            |time: Time| first_moment(time.with_timezone(&reminder.zone).naive_local(), zone).unwrap_or(time);
        let (starts, mut due) = (same_clock(reminder.starts), same_clock(reminder.due));
        // What comes several times a day must not pause for the hours that a flight west has gained.
        if reminder.next_after(reminder.due).is_some_and(|next| (next - reminder.due).num_hours() < 23) {
            due = Reminder { zone, ..reminder.clone() }.next_after(tx.now).unwrap_or(due);
        }
        tx.db.save_reminder(&Reminder { zone, starts, due, ..reminder })?;
        moved += 1;
    }
    Ok(moved)
}
