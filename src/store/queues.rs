//! The three queues. A row leaves only in the transaction that records its result.

use anyhow::Result;

use super::{
    sql::{self, At, Json, topic},
    transaction::{Db, Wake},
    turns::Turn,
};
use crate::domain::{
    conversation::Conversation,
    ids::{ChatId, PostId, TurnId, UserId},
    outgoing::{Post, PostAction},
    work::{Job, QueuedMessage, Work},
};

/// Telegram keeps an update for a day, and may reuse its id after an idle week.
const UPDATE_MEMORY: chrono::Duration = chrono::Duration::days(2);

#[derive(Debug, Clone)]
pub struct QueuedWork {
    pub id: i64,
    pub session: i64,
    pub private: bool,
    pub user: UserId,
    pub work: Work,
    /// The turn that has taken it up.
    pub turn: Option<TurnId>,
}

#[derive(Debug)]
pub struct QueuedPost {
    pub id: PostId,
    pub post: Post,
    pub parts_sent: u32,
}

#[derive(Debug)]
pub struct QueuedJob {
    pub id: i64,
    pub chat: ChatId,
    pub job: Job,
    /// How often it was begun before.
    pub attempts: u32,
}

impl Db {
    /// False if this update was taken in before.
    pub fn note_update(&self, bot: UserId, update: i64) -> Result<bool> {
        let changed = self.run(
            "INSERT INTO seen_updates VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET seen_at = ?3 WHERE seen_at < ?4",
            (bot, update, self.stamp(), At(self.now() - UPDATE_MEMORY)),
        )?;
        Ok(changed > 0)
    }

    pub fn prune_updates(&self) -> Result<()> {
        self.run("DELETE FROM seen_updates WHERE seen_at < ?", [At(self.now() - UPDATE_MEMORY)]).map(drop)
    }

    pub fn enqueue(&self, to: Conversation, user: UserId, work: &Work) -> Result<i64> {
        let state = self.conversation(to)?;
        self.wake(Wake::Inbox(to));
        self.insert(
            "INSERT INTO inbox (chat_id, topic_id, session, private, user_id, work) VALUES (?, ?, ?, ?, ?, ?)",
            (to.chat, topic(to), state.session, state.private, user, Json(work)),
        )
    }

    pub fn keep_queued_private(&self, id: i64) -> Result<()> {
        self.run("UPDATE inbox SET private = 1 WHERE id = ?", [id]).map(drop)
    }

    /// Queues a turn's messages once more, as plain talk.
    pub fn enqueue_again(&self, turn: &Turn) -> Result<()> {
        for work in self.work_of_turn(turn.id)? {
            if let Work::Message(said) = work {
                let id = self.enqueue(
                    turn.conversation,
                    turn.user,
                    &Work::Message(QueuedMessage { after_request: None, ..said }),
                )?;
                if turn.private {
                    self.keep_queued_private(id)?;
                }
            }
        }
        Ok(())
    }

    /// What a turn has taken up comes first.
    pub fn inbox(&self, of: Conversation) -> Result<Vec<QueuedWork>> {
        self.inbox_from(of, 0)
    }

    /// Each person who has work waiting, with the first row of theirs, in the order of those rows.
    pub fn waiting_people(&self, of: Conversation) -> Result<Vec<(UserId, i64)>> {
        self.all(
            "SELECT user_id, min(id) FROM inbox WHERE chat_id = ? AND topic_id = ? GROUP BY user_id ORDER BY 2",
            (of.chat, topic(of)),
            |row| row.try_into(),
        )
    }

    pub fn inbox_from(&self, of: Conversation, row: i64) -> Result<Vec<QueuedWork>> {
        self.all(
            "SELECT * FROM inbox WHERE chat_id = ? AND topic_id = ? AND id >= ? ORDER BY turn_id IS NULL, id LIMIT 200",
            (of.chat, topic(of), row),
            |row| {
                Ok(QueuedWork {
                    id: row.get("id")?,
                    session: row.get("session")?,
                    private: row.get("private")?,
                    user: row.get("user_id")?,
                    work: sql::json(row, "work")?,
                    turn: row.get("turn_id")?,
                })
            },
        )
    }

    pub fn claim(&self, queued: i64, turn: TurnId) -> Result<()> {
        self.run("UPDATE inbox SET turn_id = ? WHERE id = ?", (turn, queued)).map(drop)
    }

    /// False if it had left already.
    pub fn dequeue(&self, queued: i64) -> Result<bool> {
        Ok(self.run("DELETE FROM inbox WHERE id = ?", [queued])? > 0)
    }

    /// Drops the messages that no turn has taken up, of one person or of all. False if there were none.
    pub fn dequeue_messages(&self, of: Conversation, whose: Option<UserId>) -> Result<bool> {
        self.run(
            "DELETE FROM inbox WHERE chat_id = ?1 AND topic_id = ?2 AND (?3 IS NULL OR user_id = ?3)
             AND turn_id IS NULL AND work -> 'message' IS NOT NULL",
            (of.chat, topic(of), whose),
        )
        .map(|dropped| dropped > 0)
    }

    /// Whether a reminder with this text has fallen due already and still waits for its turn.
    pub fn reminder_waits(&self, of: Conversation, user: UserId, text: &str) -> Result<bool> {
        self.count(
            "SELECT count(*) FROM inbox WHERE chat_id = ? AND topic_id = ? AND user_id = ?
             AND work ->> '$.reminder.text' = ?",
            (of.chat, topic(of), user, text),
        )
        .map(|waiting| waiting > 0)
    }

    pub fn waiting_conversations(&self) -> Result<Vec<Conversation>> {
        self.all("SELECT DISTINCT chat_id, topic_id FROM inbox", [], sql::conversation)
    }

    /// Wakes every queue that holds something, as after a start or another process's work.
    pub fn wake_all(&self) -> Result<()> {
        self.waiting_conversations()?.into_iter().for_each(|conversation| self.wake(Wake::Inbox(conversation)));
        self.waiting_chats()?.into_iter().for_each(|chat| self.wake(Wake::Outbox(chat)));
        self.wake(Wake::Choices);
        self.wake(Wake::Jobs);
        self.wake(Wake::Schedule);
        Ok(())
    }

    pub fn post(&self, post: &Post) -> Result<PostId> {
        let file = match &post.action {
            PostAction::SendFile(file) => Some(&file.bytes),
            _ => None,
        };
        if matches!(post.action, PostAction::Send | PostAction::SendFile(_)) {
            self.update_conversation(post.to, |state| state.focus = post.approval_request)?;
        }
        self.wake(Wake::Outbox(post.to.chat));
        self.insert("INSERT INTO outbox (chat_id, post, file) VALUES (?, ?, ?)", (post.to.chat, Json(post), file))
            .map(PostId)
    }

    pub fn next_post(&self, chat: ChatId) -> Result<Option<QueuedPost>> {
        self.one("SELECT * FROM outbox WHERE chat_id = ? ORDER BY id LIMIT 1", [chat], |row| {
            let mut post: Post = sql::json(row, "post")?;
            if let PostAction::SendFile(file) = &mut post.action {
                file.bytes = row.get("file")?;
            }
            Ok(QueuedPost { id: row.get("id")?, post, parts_sent: row.get("parts_sent")? })
        })
    }

    /// The latest message in the model's words that has not gone out yet.
    pub fn waiting_speech(&self, to: Conversation, of_turn: Option<TurnId>) -> Result<Option<PostId>> {
        self.value(
            "SELECT max(id) FROM outbox WHERE chat_id = ? AND coalesce(post ->> '$.to.topic', 0) = ?
             AND post ->> 'origin' = 'reply' AND post ->> 'action' = 'send' AND (?3 IS NULL OR post ->> 'turn' = ?3)",
            (to.chat, topic(to), of_turn),
        )
    }

    /// False if the post has left the outbox meanwhile, as a forgotten reply does.
    pub fn note_part_sent(&self, post: PostId) -> Result<bool> {
        Ok(self.run("UPDATE outbox SET parts_sent = parts_sent + 1 WHERE id = ?", [post])? > 0)
    }

    pub fn finish_post(&self, post: PostId) -> Result<()> {
        self.run("DELETE FROM outbox WHERE id = ?", [post]).map(drop)
    }

    pub fn waiting_chats(&self) -> Result<Vec<ChatId>> {
        self.all("SELECT DISTINCT chat_id FROM outbox", [], |row| row.get(0))
    }

    /// False if the same job is waiting or running already.
    pub fn add_job(&self, chat: ChatId, job: &Job) -> Result<bool> {
        self.wake(Wake::Jobs);
        Ok(self.run("INSERT OR IGNORE INTO jobs (chat_id, job) VALUES (?, ?)", (chat, Json(job)))? > 0)
    }

    pub fn jobs(&self) -> Result<Vec<QueuedJob>> {
        self.all("SELECT * FROM jobs ORDER BY id", [], |row| {
            Ok(QueuedJob {
                id: row.get("id")?,
                chat: row.get("chat_id")?,
                job: sql::json(row, "job")?,
                attempts: row.get("attempts")?,
            })
        })
    }

    pub fn begin_job(&self, id: i64) -> Result<()> {
        self.run("UPDATE jobs SET attempts = attempts + 1 WHERE id = ?", [id]).map(drop)
    }

    /// For work that leaves the queue in the transaction of its result, without knowing its row.
    pub fn finish_job_like(&self, chat: ChatId, job: &Job) -> Result<()> {
        self.run("DELETE FROM jobs WHERE chat_id = ? AND job = ?", (chat, Json(job))).map(drop)
    }

    pub fn finish_job(&self, id: i64) -> Result<()> {
        self.run("DELETE FROM jobs WHERE id = ?", [id]).map(drop)
    }
}
