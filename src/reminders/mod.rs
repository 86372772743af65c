//! Reminders: what is stored of them, and what happens when one falls due.

mod chat;
mod reminder;
mod repeat;
pub mod scheduler;
mod words;

pub use self::{
    chat::ChatReminders,
    reminder::{MAX_TEXT_CHARS, Reminder, ReminderState, TaskState},
    repeat::{Interval, IntervalUnit, Repeat},
    words::{day_in_words, moment_in_words, schedule_in_words},
};
