//! Reminders: what is stored of them, and what happens when one falls due.

mod chat;
mod due;
mod reminder;
mod repeat;
pub mod scheduler;
pub mod task;
mod words;
mod zone;

pub use self::{
    chat::ChatReminders,
    due::{reminder_post, snooze},
    reminder::{MAX_TEXT_CHARS, Reminder, ReminderState, TaskState},
    repeat::{Interval, IntervalUnit, Repeat},
    words::{day_in_words, moment_in_words, schedule_in_words},
    zone::change_zone,
};
