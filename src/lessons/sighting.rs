//! The evidence that is stored with a lesson.

use serde::{Deserialize, Serialize};

use crate::{
    domain::{clock::Time, conversation::Conversation, ids::TurnId},
    home::ASSISTANT,
};

/// One time that a lesson showed itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub quote: String,
    pub speaker: String,
    pub at: Time,
    pub conversation: Conversation,
    /// The stretch between two `/new`.
    pub session: i64,
    /// The row of the quoted message; none for a tool's error and for what the owner typed directly.
    pub message: Option<i64>,
    /// The turn in which the miss happened.
    pub case: Option<TurnId>,
}

impl Sighting {
    /// Not the assistant's own reply, nor a tool's error.
    pub fn is_by_person(&self) -> bool {
        self.message.is_some() && self.speaker != ASSISTANT
    }
}
