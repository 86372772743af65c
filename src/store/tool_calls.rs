//! The audit of tool calls, which also keeps a resumed turn from running one twice.

use anyhow::{Result, ensure};

use super::{
    sql::{self, At, limit},
    transaction::{Db, Wake},
};
use crate::domain::{clock::Time, conversation::Conversation, ids::TurnId};

#[derive(Debug)]
pub struct CallRecord {
    pub id: i64,
    /// None if it was begun and never finished.
    pub outcome: Option<Result<String, String>>,
}

#[derive(Debug, Clone)]
pub struct ToolFailure {
    pub turn: TurnId,
    pub conversation: Conversation,
    pub session: i64,
    pub tool: String,
    pub error: String,
    pub at: Time,
}

impl Db {
    pub fn call_at(&self, turn: TurnId, position: usize) -> Result<Option<CallRecord>> {
        self.one("SELECT * FROM tool_calls WHERE turn_id = ? AND position = ?", (turn, limit(position)), |row| {
            let error: Option<String> = row.get("error")?;
            Ok(CallRecord {
                id: row.get("id")?,
                outcome: error.map(Err).or(row.get::<_, Option<String>>("result")?.map(Ok)),
            })
        })
    }

    /// Fails for a turn that was stopped, which its worker may not have noticed yet.
    pub fn begin_call(&self, turn: TurnId, position: usize, tool: &str, arguments: &str) -> Result<i64> {
        ensure!(self.is_running(turn)?, "turn {turn} was stopped");
        self.insert(
            "INSERT INTO tool_calls (turn_id, position, tool_name, args_json, created_at) VALUES (?, ?, ?, ?, ?)",
            (turn, limit(position), tool, arguments, self.stamp()),
        )
    }

    pub fn end_call(&self, id: i64, outcome: &Result<String, String>) -> Result<()> {
        self.run(
            "UPDATE tool_calls SET result = ?, error = ? WHERE id = ?",
            (outcome.as_ref().ok(), outcome.as_ref().err(), id),
        )
        .map(drop)
    }

    /// Records the owner's answer to a call that is waiting for one; false if it no longer is.
    pub fn permit_call(&self, id: i64, permitted: bool) -> Result<bool> {
        self.wake(Wake::Permit);
        let waiting = "permitted IS NULL AND result IS NULL AND error IS NULL
        AND (SELECT state FROM turns WHERE id = turn_id) = 'running'";
        Ok(self.run(&format!("UPDATE tool_calls SET permitted = ? WHERE id = ? AND {waiting}"), (permitted, id))? > 0)
    }

    pub fn tools_called(&self, turn: TurnId) -> Result<Vec<String>> {
        self.all("SELECT DISTINCT tool_name FROM tool_calls WHERE turn_id = ? AND error IS NULL", [turn], |row| {
            row.get(0)
        })
    }

    pub fn call_permitted(&self, id: i64) -> Result<Option<bool>> {
        self.value("SELECT permitted FROM tool_calls WHERE id = ?", [id])
    }

    /// The failures in ordinary turns since then, oldest first.
    pub fn tool_failures(&self, since: Time) -> Result<Vec<ToolFailure>> {
        self.all(
            "SELECT turn_id, chat_id, topic_id, session, tool_name, error, created_at
             FROM tool_calls JOIN turns ON turns.id = turn_id
             WHERE created_at >= ? AND error IS NOT NULL AND origin = 'message' AND NOT private
             ORDER BY created_at, tool_calls.id",
            [At(since)],
            |row| {
                Ok(ToolFailure {
                    turn: row.get("turn_id")?,
                    conversation: sql::conversation(row)?,
                    session: row.get("session")?,
                    tool: row.get("tool_name")?,
                    error: row.get("error")?,
                    at: sql::time(row, "created_at")?,
                })
            },
        )
    }
}
