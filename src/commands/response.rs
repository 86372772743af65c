//! What a command gives back, for the chat or the shell to show or carry out.

use anyhow::Result;

use crate::{
    approval::DecisionRequest,
    domain::{
        Refused,
        conversation::Conversation,
        ids::LessonId,
        outgoing::{Button, Keyboard, Post},
    },
    home::HomeTx,
};

#[derive(Default)]
pub struct View {
    pub markdown: String,
    /// The same as one JSON array, for `--json`.
    pub rows: Vec<serde_json::Value>,
    pub keyboard: Keyboard,
}

impl View {
    pub(super) fn of(markdown: String) -> Self {
        Self { markdown, ..Self::default() }
    }

    pub fn send(self, tx: &HomeTx, to: Conversation) -> Result<()> {
        tx.db.post(&Post::notice(to, self.markdown).with_keyboard(self.keyboard)).map(drop)
    }

    /// Short ones, in rows that fit a phone.
    pub(super) fn with_buttons(self, buttons: &[Button]) -> Self {
        Self { keyboard: buttons.chunks(5).map(<[_]>::to_vec).collect(), ..self }
    }
}

pub enum Response {
    Show(View),
    /// Something to be applied, whose receipt is the answer.
    Decide(DecisionRequest),
    /// A lesson to be tested, which takes a model.
    Test(LessonId),
}

pub(super) fn refusal(markdown: &str) -> anyhow::Error {
    Refused(crate::telegram::plain_text(markdown)).into()
}
