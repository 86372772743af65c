//! What the assistant sends, whichever channel carries it.

use serde::{Deserialize, Serialize};

use super::{
    conversation::Conversation,
    ids::{MessageId, PostId, RequestId, TurnId},
    work::MessageOrigin,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Button {
    pub label: String,
    /// At most 64 bytes.
    pub data: String,
}

/// Rows of buttons.
pub type Keyboard = Vec<Vec<Button>>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutgoingFile {
    pub name: String,
    #[serde(skip)]
    pub bytes: Vec<u8>,
    /// Shown as a picture rather than offered as a download.
    pub picture: bool,
    /// Telegram's id of a document that is sent instead, as long as Telegram has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<String>,
}

/// An entry of the outbox.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Post {
    pub to: Conversation,
    pub markdown: String,
    pub action: PostAction,
    pub keyboard: Keyboard,
    pub silent: bool,
    pub reply_to: Option<MessageId>,
    pub origin: MessageOrigin,
    pub turn: Option<TurnId>,
    #[serde(rename = "offer")]
    pub approval_request: Option<RequestId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PostAction {
    Send,
    /// The text is the file's caption.
    SendFile(OutgoingFile),
    /// Replaces the text of what an earlier post sent.
    Edit(PostId),
    /// Replaces the buttons under what an earlier post sent.
    SetKeyboard(PostId),
    /// Removes what an earlier post sent.
    Delete(PostId),
    /// The text is the emoji.
    React(MessageId),
}

impl Post {
    /// A message in the product's own words.
    pub fn notice(to: Conversation, markdown: impl Into<String>) -> Self {
        Self {
            to,
            markdown: markdown.into(),
            action: PostAction::Send,
            keyboard: Keyboard::new(),
            silent: false,
            reply_to: None,
            origin: MessageOrigin::Notice,
            turn: None,
            approval_request: None,
        }
    }

    /// What the record of a sent post needs, without its text or file.
    pub fn without_payload(&self) -> Self {
        let action =
            if matches!(self.action, PostAction::SendFile(_)) { PostAction::Send } else { self.action.clone() };
        Self { markdown: String::new(), action, keyboard: Keyboard::new(), ..*self }
    }

    pub fn with_keyboard(self, keyboard: Keyboard) -> Self {
        Self { keyboard, ..self }
    }

    pub fn with_action(self, action: PostAction) -> Self {
        Self { action, ..self }
    }
}
