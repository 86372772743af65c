//! What was brought in from elsewhere, kept so that bringing it again adds nothing.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::params;

use super::{sql::At, transaction::Db};
use crate::domain::{
    clock::Time,
    ids::{ChatId, MessageId, UserId},
    path::HomePath,
};

/// What tells a message from the others of its chat.
#[derive(Clone, Copy, PartialEq)]
pub enum MessageIdentity {
    Number,
    /// Each Telegram account numbers its messages itself.
    NumberAndTime,
}

pub struct ImportedMessage {
    pub chat: ChatId,
    pub number: MessageId,
    pub identity: MessageIdentity,
    pub user: Option<UserId>,
    pub speaker: String,
    pub text: String,
    pub at: Time,
    pub reply_to: Option<MessageId>,
}

impl Db {
    /// Returns whether it was new.
    pub fn import_message(&self, new: &ImportedMessage) -> Result<bool> {
        let known = "SELECT count(*) FROM messages INDEXED BY messages_by_number
                     WHERE chat_id = ? AND message_id = ? AND (? OR timestamp = ?) AND origin = 'import'";
        if self.count(known, (new.chat, new.number, new.identity == MessageIdentity::Number, At(new.at)))? > 0 {
            return Ok(false);
        }
        self.run(
            "INSERT INTO messages (chat_id, topic_id, session, message_id, user_id, speaker, direction, origin, text,
                                   timestamp, reply_to)
             VALUES (?, -1, 0, ?, ?, ?, 'in', 'import', ?, ?, ?)",
            params![new.chat, new.number, new.user, new.speaker, new.text, At(new.at), new.reply_to],
        )?;
        Ok(true)
    }

    /// Where a whole file went, in a home whose imports were recorded that way.
    pub fn imported_file(&self, hash: &str) -> Result<Option<HomePath>> {
        let path = self.value::<String>("SELECT path FROM imported_files WHERE hash = ?", [hash])?;
        path.as_deref().map(HomePath::parse).transpose()
    }

    /// The hashes of what was imported under a name, such as the lines of one note.
    pub fn imported_keys(&self, list: &str) -> Result<HashSet<u64>> {
        let rows: Vec<Vec<u8>> = self.all("SELECT keys FROM imported_keys WHERE list = ?", [list], |row| row.get(0))?;
        Ok(rows.iter().flat_map(|row| row.as_chunks().0).map(|bytes| u64::from_le_bytes(*bytes)).collect())
    }

    pub fn add_imported_keys(&self, list: &str, keys: &[u64]) -> Result<()> {
        let bytes: Vec<u8> = keys.iter().flat_map(|key| key.to_le_bytes()).collect();
        self.run("INSERT INTO imported_keys VALUES (?, ?)", (list, bytes)).map(drop)
    }
}
