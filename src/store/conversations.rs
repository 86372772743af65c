//! The running state of each conversation.

use anyhow::Result;
use rusqlite::params;

use super::{
    sql::{self, At, topic},
    transaction::{Db, Wake},
};
use crate::domain::{
    clock::Time,
    conversation::Conversation,
    ids::{ChatId, RequestId, TurnId},
    path::HomePath,
};

#[derive(Debug, Clone, PartialEq)]
pub struct ConversationState {
    pub session: i64,
    pub private: bool,
    pub focus: Option<RequestId>,
    pub summarised_to: TurnId,
    pub summary: Option<String>,
    /// The last overheard message that a turn was shown.
    pub heard_to: i64,
    pub wrapped_to: TurnId,
    pub quiet_at: Option<Time>,
}

impl Default for ConversationState {
    fn default() -> Self {
        Self {
            session: 1,
            private: false,
            focus: None,
            summarised_to: TurnId(0),
            summary: None,
            heard_to: 0,
            wrapped_to: TurnId(0),
            quiet_at: None,
        }
    }
}

impl Db {
    pub fn conversation(&self, of: Conversation) -> Result<ConversationState> {
        let state =
            self.one("SELECT * FROM conversations WHERE chat_id = ? AND topic_id = ?", (of.chat, topic(of)), |row| {
                Ok(ConversationState {
                    session: row.get("session")?,
                    private: row.get("private")?,
                    focus: row.get("focus")?,
                    summarised_to: row.get("summarised_to")?,
                    summary: row.get("summary")?,
                    heard_to: row.get("heard_to")?,
                    wrapped_to: row.get("wrapped_to")?,
                    quiet_at: row.get::<_, Option<At>>("quiet_at")?.map(|at| at.0),
                })
            })?;
        Ok(state.unwrap_or_default())
    }

    pub fn update_conversation(&self, of: Conversation, change: impl FnOnce(&mut ConversationState)) -> Result<()> {
        let before = self.conversation(of)?;
        let mut state = before.clone();
        change(&mut state);
        if state == before {
            return Ok(());
        }
        if state.quiet_at != before.quiet_at {
            self.wake(Wake::Schedule);
        }
        let ConversationState { session, private, focus, summarised_to, summary, heard_to, wrapped_to, quiet_at } =
            state;
        self.run(
            "INSERT OR REPLACE INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                of.chat,
                topic(of),
                session,
                private,
                focus,
                summarised_to,
                summary,
                heard_to,
                wrapped_to,
                quiet_at.map(At)
            ],
        )
        .map(drop)
    }

    /// Conversations that the heartbeat will wrap up, and when.
    pub fn quiet_times(&self) -> Result<Vec<(Conversation, Time)>> {
        self.all("SELECT * FROM conversations WHERE quiet_at IS NOT NULL", [], |row| {
            Ok((sql::conversation(row)?, sql::time(row, "quiet_at")?))
        })
    }

    /// Gives all that belongs to a group its new id.
    pub fn migrate_chat(&self, from: ChatId, to: ChatId) -> Result<()> {
        // The new chat numbers its messages afresh, so the old numbers must not be found there.
        // Imported messages stay as their export has them, by which a repeated import knows them.
        self.run(
            "UPDATE messages SET chat_id = ?2, message_id = -abs(message_id) WHERE chat_id = ?1 AND origin != 'import'",
            (from, to),
        )?;
        for table in [
            "conversations",
            "turns",
            "inbox",
            "reminders",
            "reads",
            "files",
            "known_addresses",
            "permits",
            "shared_notes",
        ] {
            self.run(&format!("UPDATE OR REPLACE {table} SET chat_id = ?2 WHERE chat_id = ?1"), (from, to))?;
        }
        self.run(
            "UPDATE outbox SET chat_id = ?2, post = json_set(post, '$.to.chat', ?2, '$.reply_to', NULL)
             WHERE chat_id = ?1",
            (from, to),
        )?;
        self.run(
            "UPDATE lessons SET record = json_set(record, '$.scope.Group', ?2) WHERE record ->> '$.scope.Group' = ?1",
            (from, to),
        )?;
        let notes = [from, to].map(|chat| HomePath::group_notes(chat).to_string());
        for (table, column) in [("lessons", "record"), ("decisions", "wish"), ("decisions", "outcome")] {
            let sql = format!("UPDATE {table} SET {column} = replace({column}, ?1, ?2) WHERE instr({column}, ?1)");
            self.run(&sql, notes.clone())?;
        }
        // A running turn goes on under the new id, and must not run under both.
        self.wake(Wake::Stop(Conversation::of(from)));
        self.wake(Wake::Outbox(to));
        self.wake(Wake::Inbox(Conversation::of(to)));
        Ok(())
    }
}
