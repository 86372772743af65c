//! What people do, whichever channel it came through.

use serde::{Deserialize, Serialize};

use super::{
    clock::Time,
    conversation::{Conversation, Person},
    ids::{ChatId, MessageId, TurnId, UserId},
};

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    Message(Incoming),
    Edit(Incoming),
    Reaction(Reaction),
    Tap(Tap),
    /// A group became a supergroup and has a new id.
    Migrated {
        from: ChatId,
        to: ChatId,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Incoming {
    pub conversation: Conversation,
    pub id: MessageId,
    pub from: Person,
    pub sent_at: Time,
    /// The text or caption. A leading `/command@this_bot` has lost its `@this_bot`.
    pub text: String,
    /// Forwarded, sent through another bot, or a contact's card: not the sender's own words.
    pub forwarded: bool,
    pub forward: Option<ForwardOrigin>,
    /// Meant for the assistant: always in a DM; in a group a mention, a reply to it or a command.
    pub addressed: bool,
    pub reply_to: Option<Quoted>,
    /// Shared by the messages of one album.
    pub album: Option<String>,
    pub attachment: Option<Attachment>,
}

/// Who first wrote a forwarded message, and when.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ForwardOrigin {
    /// One line, which the author chose.
    pub author: String,
    pub date: Time,
}

/// The message that another one answers.
#[derive(Debug, Clone, PartialEq)]
pub struct Quoted {
    /// None when it was quoted from another chat.
    pub id: Option<MessageId>,
    /// The selected part, or all of it.
    pub text: String,
    pub attachment: Option<Attachment>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    pub kind: AttachmentKind,
    /// Empty for what has no file.
    pub file_id: String,
    pub name: Option<String>,
    pub mime: Option<String>,
    pub bytes: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum AttachmentKind {
    Photo,
    Document,
    /// The sender's speech: a voice note or a round video.
    Voice,
    /// A recording that need not be the sender's own speech.
    Audio,
    /// What can't be read, by its Bot API name, such as `video`.
    Other(String),
}

/// A press of the stop button under a reply that is being written. Telegram doesn't say who pressed it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct StopPress {
    pub chat: ChatId,
    pub turn: TurnId,
}

/// One person's reactions to one message as they stand now.
#[derive(Debug, Clone, PartialEq)]
pub struct Reaction {
    pub chat: ChatId,
    pub message: MessageId,
    pub user: UserId,
    pub emoji: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Tap {
    /// What Telegram wants back to stop the button's spinner.
    pub query_id: String,
    pub conversation: Conversation,
    pub message: MessageId,
    /// When the message was sent; the epoch if Telegram no longer says.
    pub sent_at: Time,
    pub from: Person,
    pub data: String,
}
