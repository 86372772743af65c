//! What a person can ask for, written once for Telegram, the terminal chat and the command line.

mod admin;
mod conversation;
mod files;
mod history;
mod lessons;
mod memory;
mod model;
mod reminders;
mod report;
mod response;
mod share;
mod skills;
mod slash;
mod status;
mod timezone;
mod todos;
mod usage;
mod why;

pub use self::{
    conversation::hear_again,
    files::delete_file,
    history::{history, undo},
    lessons::{LessonsCommand, lessons},
    memory::{entry_removal, memory},
    model::{choose_model, eval, list_models, listed_model},
    reminders::reminders,
    report::{chart, report},
    response::{Response, View},
    skills::skills,
    slash::{Slash, menu, run},
    status::{runs, status},
    timezone::timezone,
    todos::todos,
};
