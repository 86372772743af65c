//! Every message that came in or went out.

use anyhow::Result;
use rusqlite::{Row, params};

use super::{
    sql::{self, At, Json, limit, topic},
    transaction::Db,
};
use crate::{
    domain::{
        clock::Time,
        conversation::Conversation,
        event::{Incoming, Reaction},
        ids::{ChatId, MessageId, PostId, RequestId, TurnId, UserId},
        work::MessageOrigin,
    },
    text::contains_quote,
};

/// A misquote reads this many messages, while every chat waits for the database.
const MAX_EVIDENCE: usize = 10_000;
/// It is compared with this much of the latest text, whatever its words.
const RECENT_EVIDENCE_BYTES: usize = 32 << 10;
const MAX_COMPARED_BYTES: usize = 96 << 10;
const MAX_PATTERN_CHARS: usize = 20;

pub struct NewMessage<'a> {
    pub conversation: Conversation,
    pub number: MessageId,
    /// None for the assistant's own.
    pub user: Option<UserId>,
    pub origin: MessageOrigin,
    pub text: &'a str,
    pub reply_to: Option<MessageId>,
    /// Said in a group, but not to the assistant.
    pub overheard: bool,
    pub turn: Option<TurnId>,
    pub post: Option<PostId>,
    pub approval_request: Option<RequestId>,
}

#[derive(Debug, Clone)]
pub struct StoredMessage {
    pub row: i64,
    pub conversation: Conversation,
    pub session: i64,
    pub number: MessageId,
    pub user: Option<UserId>,
    /// Who first wrote what was imported or forwarded; for a passage, the name of its file.
    pub speaker: Option<String>,
    pub origin: MessageOrigin,
    pub text: String,
    pub at: Time,
    pub reactions: Vec<String>,
    pub edits: u32,
    pub reply_to: Option<MessageId>,
    pub private: bool,
    pub turn: Option<TurnId>,
    pub post: Option<PostId>,
    pub approval_request: Option<RequestId>,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct StoredReaction {
    user_id: UserId,
    emoji: String,
}

pub(crate) fn message(row: &Row) -> rusqlite::Result<StoredMessage> {
    Ok(StoredMessage {
        row: row.get("id")?,
        conversation: sql::conversation(row)?,
        session: row.get("session")?,
        number: row.get("message_id")?,
        user: row.get("user_id")?,
        speaker: row.get("speaker")?,
        origin: row.get("origin")?,
        text: row.get("text")?,
        at: sql::time(row, "timestamp")?,
        reactions: sql::json::<Vec<StoredReaction>>(row, "reactions")?.into_iter().map(|it| it.emoji).collect(),
        edits: row.get("edits")?,
        reply_to: row.get("reply_to")?,
        private: row.get("private")?,
        turn: row.get("turn_id")?,
        post: row.get("post_id")?,
        approval_request: row.get("offer_id")?,
    })
}

impl Db {
    /// Returns its row.
    pub fn add_message(&self, new: &NewMessage) -> Result<i64> {
        let state = self.conversation(new.conversation)?;
        // A reply belongs to the session of its turn, even if /new or /private came in between.
        let of_turn = self.one("SELECT session, private FROM turns WHERE id = ?", [new.turn], |row| row.try_into())?;
        let (session, private): (i64, bool) = of_turn.unwrap_or((state.session, state.private));
        self.insert(
            "INSERT INTO messages (chat_id, topic_id, session, message_id, user_id, direction, origin, text, timestamp,
                                   reply_to, overheard, private, turn_id, post_id, offer_id)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                new.conversation.chat,
                topic(new.conversation),
                session,
                new.number,
                new.user,
                if new.user.is_some() { "in" } else { "out" },
                new.origin,
                new.text,
                self.stamp(),
                new.reply_to,
                new.overheard,
                private,
                new.turn,
                new.post,
                new.approval_request
            ],
        )
    }

    pub fn message(&self, row: i64) -> Result<Option<StoredMessage>> {
        self.one("SELECT * FROM messages WHERE id = ?", [row], message)
    }

    pub fn message_numbered(&self, chat: ChatId, number: MessageId) -> Result<Option<StoredMessage>> {
        self.one(
            "SELECT * FROM messages WHERE chat_id = ? AND message_id = ? AND origin NOT IN ('import', 'file')
             ORDER BY id DESC LIMIT 1",
            (chat, number),
            message,
        )
    }

    /// The stored message that `message` was sent as a reply to.
    pub fn answered_by(&self, message: &Incoming) -> Result<Option<StoredMessage>> {
        let number = message.reply_to.as_ref().and_then(|quoted| quoted.id);
        number.map_or(Ok(None), |number| self.message_numbered(message.conversation.chat, number))
    }

    /// The terminal has no server to number its messages.
    pub fn next_terminal_number(&self) -> Result<MessageId> {
        let last: Option<i64> = self.value("SELECT max(message_id) FROM messages WHERE chat_id = 0", [])?;
        Ok(MessageId(last.unwrap_or(0) + 1))
    }

    pub fn edit_message(&self, row: i64, text: &str) -> Result<()> {
        self.run(
            "UPDATE messages SET text = ?2, edits = edits + 1, changed_at = ?3 WHERE id = ?1 AND text != ?2",
            (row, text, self.stamp()),
        )
        .map(drop)
    }

    pub fn set_speaker(&self, row: i64, speaker: &str) -> Result<()> {
        self.run("UPDATE messages SET speaker = ? WHERE id = ?", (speaker, row)).map(drop)
    }

    pub fn remove_message(&self, row: i64) -> Result<()> {
        self.run("DELETE FROM messages WHERE id = ?", [row]).map(drop)
    }

    pub fn set_reactions(&self, reaction: &Reaction) -> Result<()> {
        let Some(target) = self.message_numbered(reaction.chat, reaction.message)? else { return Ok(()) };
        let stored =
            self.value::<Json<Vec<StoredReaction>>>("SELECT reactions FROM messages WHERE id = ?", [target.row])?;
        let mut all = stored.map(|json| json.0).unwrap_or_default();
        all.retain(|it| it.user_id != reaction.user);
        all.extend(reaction.emoji.iter().map(|emoji| StoredReaction { user_id: reaction.user, emoji: emoji.clone() }));
        self.run(
            "UPDATE messages SET reactions = ?, changed_at = ? WHERE id = ?",
            (Json(all), self.stamp(), target.row),
        )
        .map(drop)
    }

    /// The newest first.
    pub fn recent_messages(&self, of: Conversation, at_most: usize) -> Result<Vec<StoredMessage>> {
        self.all(
            "SELECT * FROM messages WHERE chat_id = ? AND topic_id = ? AND origin != 'import' ORDER BY id DESC LIMIT ?",
            (of.chat, topic(of), limit(at_most)),
            message,
        )
    }

    /// The latest group talk between two rows that wasn't meant for the assistant, oldest first.
    pub fn overheard(
        &self,
        of: Conversation,
        session: i64,
        rows: (i64, i64),
        at_most: usize,
    ) -> Result<Vec<StoredMessage>> {
        let mut heard = self.all(
            "SELECT * FROM messages WHERE chat_id = ? AND topic_id = ? AND id > ? AND id < ? AND session = ?
             AND overheard
             ORDER BY id DESC LIMIT ?",
            (of.chat, topic(of), rows.0, rows.1, session, limit(at_most)),
            message,
        )?;
        heard.reverse();
        Ok(heard)
    }

    pub fn messages_of_turn(&self, turn: TurnId) -> Result<Vec<StoredMessage>> {
        self.all("SELECT * FROM messages WHERE turn_id = ? ORDER BY id", [turn], message)
    }

    pub fn attach_message(&self, row: i64, turn: TurnId) -> Result<()> {
        self.run("UPDATE messages SET turn_id = ? WHERE id = ?", (turn, row)).map(drop)
    }

    /// The newest message of this origin that holds one of the spellings of a quote and that `accept` takes, in one
    /// chat or in any. Comparing a quote is slow, so an older message is compared only if it has the quote's longest
    /// words.
    pub fn find_evidence(
        &self,
        chat: Option<ChatId>,
        origin: MessageOrigin,
        since: Time,
        spellings: &[String],
        accept: impl Fn(&StoredMessage) -> bool,
    ) -> Result<Option<StoredMessage>> {
        let mut words: Vec<&str> =
            spellings.iter().take(1).flat_map(|it| it.split(|c: char| !c.is_alphanumeric())).collect();
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        // LIKE ignores case only in ASCII, and it is the first letter whose case differs.
        let [first, second, third] = [0, 1, 2].map(|nth| {
            format!("%{}%", words.get(nth).unwrap_or(&"").chars().skip(1).take(MAX_PATTERN_CHARS).collect::<String>())
        });
        let mut statement = self.sql.prepare_cached(
            "SELECT *, text LIKE ?5 AND text LIKE ?6 AND text LIKE ?7 AS has_words FROM messages
             WHERE (?1 IS NULL OR chat_id = ?1) AND origin = ?2 AND NOT private AND timestamp > ?3
             ORDER BY timestamp DESC, id DESC LIMIT ?4",
        )?;
        let mut rows = statement.query((chat, origin, At(since), limit(MAX_EVIDENCE), first, second, third))?;
        let mut compared = 0;
        while compared < MAX_COMPARED_BYTES
            && let Some(row) = rows.next()?
        {
            if compared >= RECENT_EVIDENCE_BYTES && !row.get::<_, bool>("has_words")? {
                continue;
            }
            let candidate = message(row)?;
            compared += candidate.text.len();
            if accept(&candidate) && spellings.iter().any(|quote| contains_quote(&candidate.text, quote)) {
                return Ok(Some(candidate));
            }
        }
        Ok(None)
    }

    /// Gives a voice note its words.
    pub fn add_transcript(&self, row: i64, text: &str) -> Result<()> {
        self.run(
            "UPDATE messages SET text = trim(text || ' ' || ?2), changed_at = ?3 WHERE id = ?1 AND NOT instr(text, ?2)",
            (row, text, self.stamp()),
        )
        .map(drop)
    }

    /// What a turn was to answer may turn out to be an answer to a card, and then to be talk after all.
    pub fn set_origin_of_requests(&self, turn: TurnId, origin: MessageOrigin) -> Result<()> {
        self.run("UPDATE messages SET origin = ? WHERE turn_id = ? AND direction = 'in'", (origin, turn)).map(drop)
    }

    /// People's messages in this conversation's turns that were edited since then.
    pub fn edited_messages(&self, of: Conversation, since: Time) -> Result<Vec<StoredMessage>> {
        self.all(
            "SELECT * FROM messages INDEXED BY messages_changed WHERE changed_at >= ? AND chat_id = ? AND topic_id = ?
             AND edits > 0 AND origin = 'typed' AND turn_id IS NOT NULL",
            (At(since), of.chat, topic(of)),
            message,
        )
    }

    /// The last part that a post was sent as.
    pub fn sent_message(&self, to: Conversation, post: PostId) -> Result<Option<StoredMessage>> {
        self.one(
            "SELECT * FROM messages WHERE chat_id = ? AND topic_id = ? AND post_id = ? ORDER BY id DESC LIMIT 1",
            (to.chat, topic(to), post),
            message,
        )
    }
}
