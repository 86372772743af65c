//! Turns: the history that the model sees, and the recordings that a replay runs again.

use anyhow::Result;
use rusqlite::{Row, params};

use super::{
    sql::{self, At, limit, topic},
    state::StateKey,
    transaction::{Db, Wake},
};
use crate::domain::{
    clock::Time,
    conversation::Conversation,
    ids::{PostId, TurnId, UserId},
    outgoing::{Post, PostAction},
    work::{TurnOrigin, Work},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum TurnState {
    Running,
    Done,
    Failed,
    Stopped,
    /// The provider's filter stopped it, and would stop any request that holds it. So no model is shown it again.
    Declined,
    /// Retried or forgotten: no longer part of the history.
    Withdrawn,
}

pub struct NewTurn<'a> {
    pub conversation: Conversation,
    pub session: i64,
    pub user: UserId,
    pub origin: TurnOrigin,
    pub said: &'a str,
    pub request: &'a str,
    pub outside: bool,
    pub private: bool,
    pub work: &'a [Work],
}

#[derive(Debug, Clone)]
pub struct Turn {
    pub id: TurnId,
    pub conversation: Conversation,
    pub session: i64,
    pub user: UserId,
    pub origin: TurnOrigin,
    pub state: TurnState,
    pub said: String,
    pub request: String,
    /// The JSON of its model messages and tool results; none once the recording has expired.
    pub steps: Option<String>,
    pub reply: Option<String>,
    /// It is exposed: it, or an earlier turn that it is shown, has read outside content.
    pub outside: bool,
    pub private: bool,
    /// Its request holds what its attachments say.
    pub media_read: bool,
    pub at: Time,
}

fn turn(row: &Row) -> rusqlite::Result<Turn> {
    Ok(Turn {
        id: row.get("id")?,
        conversation: sql::conversation(row)?,
        session: row.get("session")?,
        user: row.get("user_id")?,
        origin: row.get("origin")?,
        state: row.get("state")?,
        said: row.get("said")?,
        request: row.get("request")?,
        steps: row.get("steps")?,
        reply: row.get("reply")?,
        outside: row.get("outside")?,
        private: row.get("private")?,
        media_read: row.get("media_read")?,
        at: sql::time(row, "started_at")?,
    })
}

/// The turns that learning may read.
const LEARNABLE: &str = "origin = 'message' AND state IN ('done', 'failed', 'stopped') AND NOT private";

super::sql::as_words!(TurnState);

impl Db {
    pub fn begin_turn(&self, new: &NewTurn) -> Result<Turn> {
        let id = self.insert(
            "INSERT INTO turns
             (chat_id, topic_id, session, user_id, origin, said, request, outside, private, work, started_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                new.conversation.chat,
                topic(new.conversation),
                new.session,
                new.user,
                new.origin,
                new.said,
                new.request,
                new.outside,
                new.private,
                sql::Json(new.work),
                self.stamp()
            ],
        )?;
        self.turn(TurnId(id))
    }

    pub fn turn(&self, id: TurnId) -> Result<Turn> {
        self.one("SELECT * FROM turns WHERE id = ?", [id], turn)?
            .ok_or_else(|| anyhow::anyhow!("there is no turn {id}"))
    }

    pub fn is_running(&self, id: TurnId) -> Result<bool> {
        Ok(self.value("SELECT state FROM turns WHERE id = ?", [id])? == Some(TurnState::Running))
    }

    /// The latest finished turn that a person began in the conversation's present session.
    pub fn last_turn(&self, of: Conversation) -> Result<Option<Turn>> {
        self.one(
            "SELECT * FROM turns WHERE chat_id = ? AND topic_id = ? AND session = ? AND origin = 'message'
             AND state IN ('done', 'failed', 'stopped', 'declined') ORDER BY id DESC LIMIT 1",
            (of.chat, topic(of), self.conversation(of)?.session),
            turn,
        )
    }

    /// When each of a person's turns since then began, oldest first.
    pub fn turn_times(&self, user: UserId, since: Time) -> Result<Vec<Time>> {
        self.all(
            "SELECT started_at FROM turns WHERE started_at > ? AND started_at <= ? AND user_id = ? ORDER BY started_at",
            (At(since), self.stamp(), user),
            |row| sql::time(row, "started_at"),
        )
    }

    /// Adds what its attachments say to a turn's request. False if that was done before.
    pub fn add_media(&self, id: TurnId, request: &str, said: &str) -> Result<bool> {
        self.run(
            "UPDATE turns SET request = request || ?, said = said || ?, media_read = 1
             WHERE id = ? AND NOT media_read AND state = 'running'",
            (request, said, id),
        )
        .map(|changed| changed > 0)
    }

    pub fn work_of_turn(&self, id: TurnId) -> Result<Vec<Work>> {
        Ok(self.one("SELECT work FROM turns WHERE id = ?", [id], |row| sql::json(row, "work"))?.unwrap_or_default())
    }

    pub fn save_steps(&self, id: TurnId, steps: &str) -> Result<()> {
        self.run("UPDATE turns SET steps = ? WHERE id = ? AND state = 'running'", (steps, id)).map(drop)
    }

    pub fn mark_outside(&self, id: TurnId) -> Result<()> {
        self.run("UPDATE turns SET outside = 1 WHERE id = ?", [id]).map(drop)
    }

    /// Ends a running turn, takes its work off the inbox, removes its progress line and sends its receipt. False if it
    /// had ended already.
    pub fn end_turn(&self, id: TurnId, state: TurnState, reply: Option<&str>) -> Result<bool> {
        self.run("DELETE FROM inbox WHERE turn_id = ?", [id])?;
        let ended = self.one(
            "UPDATE turns SET state = ?, reply = ? WHERE id = ? AND state = 'running'
             RETURNING chat_id, topic_id, progress_id",
            (state, reply, id),
            |row| Ok((sql::conversation(row)?, row.get("progress_id")?)),
        )?;
        let Some((to, progress)) = ended else { return Ok(false) };
        if let Some(progress) = progress {
            self.post(&Post::notice(to, "").with_action(PostAction::Delete(progress)))?;
        }
        self.send_receipt(id, to).map(|()| true)
    }

    /// Shows in one line what a running turn is doing.
    pub fn show_progress(&self, id: TurnId, markdown: &str) -> Result<()> {
        let running = self.one(
            "SELECT chat_id, topic_id, progress_id FROM turns WHERE id = ? AND state = 'running'",
            [id],
            |row| Ok((sql::conversation(row)?, row.get::<_, Option<PostId>>("progress_id")?)),
        )?;
        let Some((to, shown)) = running else { return Ok(()) };
        let post = Post { silent: true, ..Post::notice(to, markdown) };
        let post = self.post(&post.with_action(shown.map_or(PostAction::Send, PostAction::Edit)))?;
        self.run("UPDATE turns SET progress_id = coalesce(progress_id, ?) WHERE id = ?", (post, id)).map(drop)
    }

    /// Takes a running turn back and leaves its messages waiting, unless it has run a tool. False then.
    pub fn restart_turn(&self, turn: &Turn) -> Result<bool> {
        if self.count("SELECT count(*) FROM tool_calls WHERE turn_id = ?", [turn.id])? > 0 {
            return Ok(false);
        }
        self.run("UPDATE inbox SET turn_id = NULL WHERE turn_id = ?", [turn.id])?;
        self.stop_turn(turn)?;
        self.withdraw_turn(turn.id).map(|()| true)
    }

    /// Adds a message that arrived while the turn ran.
    pub fn add_to_turn(&self, id: TurnId, said: &str, work: &Work) -> Result<()> {
        self.run(
            "UPDATE turns SET said = said || char(10) || ?, work = json_insert(work, '$[#]', json(?)) WHERE id = ?",
            (said, sql::Json(work), id),
        )
        .map(drop)
    }

    /// Whether a turn of this session has read outside content.
    pub fn is_exposed(&self, of: Conversation, session: i64) -> Result<bool> {
        let any = "SELECT EXISTS (SELECT 1 FROM turns WHERE chat_id = ? AND topic_id = ? AND session = ? AND outside)";
        Ok(self.count(any, (of.chat, topic(of), session))? > 0)
    }

    /// Makes a turn that ran apart from the conversation a part of its present session.
    pub fn join_session(&self, turn: &Turn) -> Result<()> {
        let session = self.conversation(turn.conversation)?.session;
        self.run("UPDATE turns SET session = ? WHERE id = ?", (session, turn.id)).map(drop)
    }

    /// Ends a running turn from outside it.
    pub fn stop_turn(&self, turn: &Turn) -> Result<()> {
        if self.end_turn(turn.id, TurnState::Stopped, None)? {
            self.wake(Wake::Stop(turn.conversation));
        }
        Ok(())
    }

    pub fn withdraw_turn(&self, id: TurnId) -> Result<()> {
        self.run("UPDATE turns SET state = 'withdrawn' WHERE id = ?", [id]).map(drop)
    }

    /// The latest finished turns of a session that lie between two others, oldest first.
    pub fn history(
        &self,
        of: Conversation,
        session: i64,
        between: (TurnId, TurnId),
        at_most: usize,
    ) -> Result<Vec<Turn>> {
        let mut turns = self.all(
            "SELECT * FROM turns WHERE chat_id = ? AND topic_id = ? AND session = ? AND id > ? AND id < ?
             AND origin IN ('message', 'reminder', 'task') AND state IN ('done', 'failed', 'stopped')
             ORDER BY id DESC LIMIT ?",
            (of.chat, topic(of), session, between.0, between.1, limit(at_most)),
            turn,
        )?;
        turns.reverse();
        Ok(turns)
    }

    /// The last turn that had ended when a message was sent.
    pub fn turn_before(&self, of: Conversation, message_row: i64) -> Result<Option<TurnId>> {
        self.value(
            "SELECT turn_id FROM messages WHERE chat_id = ? AND topic_id = ? AND id < ? AND turn_id IS NOT NULL
             AND turn_id IS NOT (SELECT turn_id FROM messages WHERE id = ?3) ORDER BY id DESC LIMIT 1",
            (of.chat, topic(of), message_row),
        )
    }

    /// The turns after `after` that learning may read, up to the first that is still running.
    pub fn learnable_turns(&self, after: TurnId, at_most: usize) -> Result<Vec<Turn>> {
        let running: Option<i64> = self.value(
            "SELECT min(turn_id) FROM inbox JOIN turns ON turns.id = turn_id
             WHERE origin = 'message' AND started_at > ?",
            [At(self.now() - chrono::Duration::hours(1))],
        )?;
        self.all(
            &format!("SELECT * FROM turns WHERE id > ? AND id < ? AND {LEARNABLE} ORDER BY id LIMIT ?"),
            (after, running.unwrap_or(i64::MAX), limit(at_most)),
            turn,
        )
    }

    /// Turns up to `until` whose messages drew a reaction or an edit after `since`.
    pub fn turns_changed(&self, since: Time, until: TurnId) -> Result<Vec<Turn>> {
        self.all(
            &format!(
                "SELECT * FROM turns WHERE id IN (SELECT turn_id FROM messages WHERE changed_at > ?)
                 AND id <= ? AND {LEARNABLE} ORDER BY id LIMIT 200"
            ),
            (At(since), until),
            turn,
        )
    }

    pub fn last_turn_before(&self, time: Time) -> Result<TurnId> {
        let id = self
            .value("SELECT id FROM turns WHERE started_at < ? ORDER BY started_at DESC, id DESC LIMIT 1", [At(time)])?;
        Ok(id.unwrap_or(TurnId(0)))
    }

    /// Recent answered turns that neither drew a complaint nor made one, newest first.
    pub fn uneventful_turns(&self, at_most: usize) -> Result<Vec<Turn>> {
        self.all(
            &format!(
                "SELECT * FROM turns WHERE {LEARNABLE} AND state = 'done' AND steps IS NOT NULL AND started_at > ?
                 AND NOT EXISTS (SELECT 1 FROM sightings WHERE case_turn = turns.id)
                 AND NOT EXISTS (SELECT 1 FROM messages WHERE turn_id = turns.id
                                 AND (reactions LIKE '%👎%'
                                      OR EXISTS (SELECT 1 FROM sightings WHERE message = messages.id)))
                 ORDER BY started_at DESC, id DESC LIMIT ?"
            ),
            (At(self.now() - chrono::Duration::days(30)), limit(at_most)),
            turn,
        )
    }

    /// Drops the recordings from before `cutoff`, except the cases of lessons.
    pub fn prune_recordings(&self, cutoff: Time) -> Result<()> {
        let range = (self.state::<TurnId>(StateKey::PrunedTo)?.unwrap_or(TurnId(0)), self.last_turn_before(cutoff)?);
        self.run(
            "UPDATE turns SET steps = NULL, work = '[]' WHERE id > ? AND id <= ? AND state != 'running'
             AND NOT EXISTS (SELECT 1 FROM sightings WHERE case_turn = turns.id)",
            range,
        )?;
        self.run(
            "UPDATE turns SET request = '' WHERE id > ? AND id <= ? AND origin IN ('reflection', 'wrap_up')",
            range,
        )?;
        self.run("UPDATE tool_calls SET result = '' WHERE turn_id > ? AND turn_id <= ? AND result IS NOT NULL", range)?;
        self.set_state(StateKey::PrunedTo, range.0.max(range.1))
    }
}
