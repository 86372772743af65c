//! What a person can ask for, written once for Telegram, the terminal chat and the command line.

mod admin;
mod conversation;
mod history;
mod lessons;
mod report;
mod slash;
mod status;

pub use self::{
    history::{history, todos, undo},
    lessons::{LessonsCommand, lessons},
    report::{chart, report},
    slash::{Slash, menu, run},
    status::{runs, status},
};
use crate::{
    domain::{Refused, event::Incoming, outgoing::Keyboard, wish::Wish},
    home::Desk,
    store::StoredMessage,
};

/// The stored message that a command was sent as a reply to.
fn answered(desk: &Desk, command: &Incoming) -> anyhow::Result<Option<StoredMessage>> {
    let number = command.reply_to.as_ref().and_then(|quoted| quoted.id);
    number.map_or(Ok(None), |number| desk.db.message_numbered(command.conversation.chat, number))
}

impl Refused {
    fn saying(markdown: &str) -> anyhow::Error {
        Self(crate::telegram::plain_text(markdown)).into()
    }
}

#[derive(Default)]
pub struct View {
    pub markdown: String,
    /// The same as one JSON array, for `--json`.
    pub rows: Vec<serde_json::Value>,
    pub keyboard: Keyboard,
}

impl View {
    fn of(markdown: String) -> Self {
        Self { markdown, ..Self::default() }
    }
}

pub enum Response {
    Show(View),
    /// Something to be applied, whose receipt is the answer.
    Want(Wish),
}
