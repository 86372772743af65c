//! The requests to forget that aren't confirmed yet. One is confirmed only when no file holds its text any more, which
//! a kill or another reader of the database can put off.

use std::time::Duration;

use anyhow::{Context, Result};

use super::take_back::forget_message;
use crate::{
    domain::{conversation::Conversation, ids::ChatId, work::Job},
    home::{Home, HomeTx},
    store::{
        self, StoredMessage, TakeBack,
        sql::{self, Json, topic},
    },
    wording::say,
};

/// Between two requests of a flood, so that other chats get the database.
const PAUSE: Duration = Duration::from_millis(50);
const RETRY_EVERY: Duration = Duration::from_millis(250);
const EXPLAIN_AFTER: Duration = Duration::from_secs(5);

struct QueuedForget {
    id: i64,
    asked_in: Conversation,
    /// The row of the message, until it is erased.
    message: Option<i64>,
    unscrubbed: Vec<String>,
}

/// Erases the message at once. But a guest's request waits while an earlier one of theirs is unconfirmed.
pub fn ask_to_forget(tx: &HomeTx, message: &StoredMessage, asked_in: Conversation) -> Result<()> {
    let author = message.user.context("only a person's message can be forgotten")?;
    let waits = !tx.is_owner(author)?
        && tx.db.count("SELECT EXISTS (SELECT 1 FROM forget_queue WHERE user_id = ?)", [author])? > 0;
    tx.db.note_taken_back(message, TakeBack::Forget)?;
    let id = tx.db.insert(
        "INSERT INTO forget_queue (chat_id, topic_id, user_id, message) VALUES (?, ?, ?, ?)",
        (asked_in.chat, topic(asked_in), author, message.row),
    )?;
    if !waits {
        erase(tx, id, message.row)?;
    }
    tx.db.add_job(asked_in.chat, &Job::Forget).map(drop)
}

/// Erases what still waits in a chat, empties the write-ahead log, and confirms.
pub async fn finish_forgetting(home: &Home, chat: ChatId) -> Result<()> {
    let mut explain_at = Some(home.clock.instant() + EXPLAIN_AFTER);
    loop {
        let queued = home.read(move |tx| queued_in(tx, chat)).await?;
        if let Some((id, asked_in, row)) = queued.iter().find_map(|it| Some((it.id, it.asked_in, it.message?))) {
            home.write(move |tx| erase_or_give_up(tx, id, asked_in, row)).await?;
            home.clock.sleep(PAUSE).await;
        } else if home.store.empty_log().await? {
            if home.write(move |tx| confirm(tx, chat, &queued)).await? {
                return Ok(());
            }
        } else {
            if explain_at.take_if(|at| home.clock.instant() >= *at).is_some()
                && let Some(to) = queued.first().map(|it| it.asked_in)
            {
                home.write(move |tx| tx.tell(to, say!(tx, "forget.waiting"))).await?;
            }
            home.clock.sleep(RETRY_EVERY).await;
        }
    }
}

fn queued_in(tx: &HomeTx, chat: ChatId) -> Result<Vec<QueuedForget>> {
    tx.db.all("SELECT * FROM forget_queue WHERE chat_id = ? ORDER BY id", [chat], |row| {
        Ok(QueuedForget {
            id: row.get("id")?,
            asked_in: sql::conversation(row)?,
            message: row.get("message")?,
            unscrubbed: sql::json(row, "unscrubbed")?,
        })
    })
}

fn erase(tx: &HomeTx, id: i64, row: i64) -> Result<()> {
    let unscrubbed = tx.db.message(row)?.map(|message| forget_message(tx, &message)).transpose()?.unwrap_or_default();
    tx.db.run("UPDATE forget_queue SET message = NULL, unscrubbed = ? WHERE id = ?", (Json(unscrubbed), id)).map(drop)
}

/// One request that fails must not hold up those behind it.
fn erase_or_give_up(tx: &HomeTx, id: i64, asked_in: Conversation, row: i64) -> Result<()> {
    match tx.db.attempt(|| erase(tx, id, row)) {
        Err(error) if !store::is_outage(&error) => {
            tracing::warn!("a message was not forgotten: {error:#}");
            tx.db.run("DELETE FROM forget_queue WHERE id = ?", [id])?;
            tx.tell(asked_in, say!(tx, "turn.failed_quietly"))
        }
        result => result,
    }
}

/// Returns whether the chat has no request left. Then the job ends in this transaction, and a new request starts anew.
fn confirm(tx: &HomeTx, chat: ChatId, erased: &[QueuedForget]) -> Result<bool> {
    for request in erased {
        tx.db.run("DELETE FROM forget_queue WHERE id = ?", [request.id])?;
        let answer = match request.unscrubbed.is_empty() {
            true => say!(tx, "forget.done"),
            false => say!(tx, "forget.partly", files = request.unscrubbed.join(", ")),
        };
        tx.tell(request.asked_in, answer)?;
    }
    let is_done = queued_in(tx, chat)?.is_empty();
    if is_done {
        tx.db.finish_job_like(chat, &Job::Forget)?;
    }
    Ok(is_done)
}
