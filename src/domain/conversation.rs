//! Where talk happens, who speaks, and what they may see.

use serde::{Deserialize, Serialize};

use super::ids::{ChatId, TopicId, UserId};

/// A chat, or one topic of a forum. Each has its own history and its own queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Conversation {
    pub chat: ChatId,
    pub topic: Option<TopicId>,
}

impl Conversation {
    pub const TERMINAL: Self = Self::of(ChatId::TERMINAL);

    pub const fn of(chat: ChatId) -> Self {
        Self { chat, topic: None }
    }

    pub fn is_terminal(self) -> bool {
        self.chat == ChatId::TERMINAL
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    pub id: UserId,
    pub name: String,
    /// Without the `@`.
    pub username: Option<String>,
    /// The IETF tag of their Telegram client.
    pub language: Option<String>,
}

/// Whose private things a turn may see. It follows from the chat, never from a tool's argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scope {
    /// The owner's DM, the terminal and the reflection: everything.
    Owner,
    /// Someone else's DM: that person's notes and messages.
    Guest(UserId),
    /// A group, even when the owner speaks there: that group's notes and messages.
    Group(ChatId),
}

impl Scope {
    /// The chat under which things are stored for it. The owner's DM shares the terminal's.
    pub fn chat(self) -> ChatId {
        match self {
            Self::Owner => ChatId::TERMINAL,
            Self::Guest(user) => user.dm(),
            Self::Group(chat) => chat,
        }
    }

    pub fn of(chat: ChatId, owner: Option<UserId>) -> Self {
        if chat.is_group() {
            Self::Group(chat)
        } else if chat == ChatId::TERMINAL || owner.is_some_and(|owner| owner.dm() == chat) {
            Self::Owner
        } else {
            Self::Guest(UserId(chat.0))
        }
    }
}
