//! What waits in the queues: the inbox of each conversation, and the jobs.

use serde::{Deserialize, Serialize};

use super::{
    clock::Time,
    event::{Attachment, ForwardOrigin},
    ids::{ChatId, LessonId, ReminderId, RequestId, TurnId},
};

/// Which process does a chat's work: the daemon, or the terminal chat.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ProcessRole {
    Telegram,
    Terminal,
}

impl ProcessRole {
    pub fn serves(self, chat: ChatId) -> bool {
        (chat == ChatId::TERMINAL) == (self == Self::Terminal)
    }
}

/// An entry of a conversation's inbox. Each leads to a turn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    Message(QueuedMessage),
    Reminder {
        text: String,
        due: Time,
        /// Outside content had a part in its text.
        #[serde(default)]
        exposed: bool,
    },
    /// `asked` when a person wants to hear the result, even an empty one.
    WrapUp {
        asked: bool,
        /// No one asked for it, even in words, so it only proposes.
        #[serde(default)]
        unprompted: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QueuedMessage {
    /// Its row in `messages`, which has the text as last edited.
    pub message: i64,
    /// When it was sent, if it was held up on its way.
    #[serde(default)]
    pub sent_earlier: Option<Time>,
    pub quoted: Option<String>,
    pub attachment: Option<Attachment>,
    /// The photo or file of the message that it replies to.
    #[serde(default)]
    pub quoted_attachment: Option<Box<Attachment>>,
    #[serde(default)]
    pub forward: Option<Box<ForwardOrigin>>,
    pub album: Option<String>,
    /// More may be on its way: it is a forward, or as long as a part of a paste that Telegram has split.
    #[serde(default)]
    pub may_continue: bool,
    /// Not addressed to the assistant: it is answered only if another part of its album is.
    #[serde(default)]
    pub overheard: bool,
    /// The approval request that it may be answering in words that code doesn't know.
    #[serde(rename = "after_offer")]
    pub after_request: Option<RequestId>,
}

/// Slow work outside any conversation's order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    Reflect(RunTrigger),
    DryRun,
    /// Show a card for each correction in one of the owner's turns.
    ShowCards(TurnId),
    /// Test one lesson again, and show how it went.
    Test(LessonId),
    /// Test these lessons now and propose them.
    Propose(Vec<LessonId>),
    DraftSkill {
        lesson: LessonId,
        name: Option<String>,
        /// The approval request on which it was asked for, so that a review can go on.
        #[serde(rename = "offer")]
        approval_request: RequestId,
    },
    Redraft {
        lesson: LessonId,
        #[serde(rename = "offer")]
        approval_request: RequestId,
    },
    /// Finish and confirm what a chat has asked to have forgotten.
    Forget,
    Report,
    Reload,
    Status,
    /// A run of a scheduled task.
    Task(ReminderId),
    ListModels,
    ChooseModel(String),
    /// Replays the cases of all applied lessons on the chat model.
    Eval,
    /// The daily snapshot, and the pruning of what has expired.
    Maintain,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunTrigger {
    Scheduled,
    Asked,
}

/// What started a turn. Its rights come from here, never from its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum TurnOrigin {
    Message,
    Reminder,
    Task,
    WrapUp,
    Reflection,
}

/// What a stored message is. Only `Typed` and `Reply` can be evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MessageOrigin {
    Typed,
    Forward,
    /// A command, or an answer to an approval request.
    Command,
    Import,
    /// A passage of a kept file.
    File,
    Reply,
    Reminder,
    /// The product's own words.
    Notice,
}

impl QueuedMessage {
    pub fn has_media(&self) -> bool {
        self.attachment.is_some() || self.quoted_attachment.is_some()
    }
}
