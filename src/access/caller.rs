//! Who a turn is with.

use anyhow::Result;

use crate::{
    domain::{conversation::Scope, ids::TurnId, path::HomePath, work::TurnOrigin},
    home::HomeTx,
    store::{PrivacyFilter, Turn},
};

/// Who is speaking, and where. It comes from the runtime and never from an argument.
#[derive(Debug, Clone)]
pub struct Caller {
    pub turn: Turn,
    pub scope: Scope,
    pub is_owner: bool,
    /// The owner's notes that this group may read and change.
    pub shared: Vec<HomePath>,
    /// The first turn of the reflection run that this one belongs to.
    pub run_from: Option<TurnId>,
}

impl Caller {
    pub fn of(tx: &HomeTx, turn: Turn) -> Result<Self> {
        let chat = turn.conversation.chat;
        let shared = if chat.is_group() { tx.db.shared_notes(Some(chat))? } else { Vec::new() };
        Ok(Self { scope: tx.scope(chat)?, is_owner: tx.is_owner(turn.user)?, shared, run_from: None, turn })
    }

    /// Whether this is a memory that the chat may know of.
    pub fn sees(&self, path: &HomePath) -> bool {
        path.is_memory_of(self.scope) || self.shared.contains(path)
    }

    pub fn is_reflection(&self) -> bool {
        self.turn.origin == TurnOrigin::Reflection
    }

    /// Private talk is shown only to private talk, because learning reads every other reply.
    pub fn privacy(&self) -> PrivacyFilter {
        if self.turn.private { PrivacyFilter::Everything } else { PrivacyFilter::NotPrivate }
    }
}
