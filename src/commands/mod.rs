//! What a person can ask for, written once for Telegram, the terminal chat and the command line.

mod admin;
mod conversation;
mod history;
mod lessons;
mod reminders;
mod report;
mod response;
mod slash;
mod status;
mod todos;
mod why;

pub use self::{
    history::{history, undo},
    lessons::{LessonsCommand, lessons},
    report::{chart, report},
    response::{Response, View},
    slash::{Slash, menu, run},
    status::{runs, status},
    todos::todos,
};
