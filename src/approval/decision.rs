//! Decisions: at once the queue of the applier, its redo log, and the history.

use anyhow::{Context, Result};
use rusqlite::Row;
use serde::{Deserialize, Serialize};

use crate::{
    checks::Check,
    domain::{
        authority::Authority,
        change::{Change, Edit},
        clock::Time,
        conversation::Conversation,
        ids::{ChatId, DecisionId, LessonId, PostId, RequestId, TurnId, UserId},
    },
    lessons::{ApprovalTerms, DecisionOutcome, Layer},
    store::{
        Db, sql,
        sql::{At, Json, limit},
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DecisionState {
    /// A change to a note that waits for a tap on its card.
    Offered,
    Wanted,
    /// Its outcome is stored; the files may or may not be written.
    Planned,
    /// Files and lessons are changed; the commit, the log and the receipt remain.
    Written,
    Done,
    Refused,
    Undone,
}

/// Who decided, and where the receipt goes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Asker {
    pub user: UserId,
    pub authority: Authority,
    /// None when the caller reports the result itself.
    pub receipt_to: Option<Conversation>,
    #[serde(rename = "offer")]
    pub approval_request: Option<RequestId>,
    pub turn: Option<TurnId>,
}

impl Asker {
    pub fn new(user: UserId, authority: Authority) -> Self {
        Self { user, authority, receipt_to: None, approval_request: None, turn: None }
    }

    pub fn with_receipt(self, to: Conversation) -> Self {
        Self { receipt_to: Some(to), ..self }
    }
}

#[derive(Debug, Clone)]
pub struct Decision {
    pub id: DecisionId,
    pub state: DecisionState,
    pub request: DecisionRequest,
    pub asker: Asker,
    pub outcome: Option<DecisionOutcome>,
    /// Why it was refused, or which part of it failed.
    pub problem: Option<String>,
    pub commit: Option<String>,
    pub at: Time,
}

fn decision(row: &Row) -> rusqlite::Result<Decision> {
    Ok(Decision {
        id: row.get("id")?,
        state: row.get("state")?,
        request: sql::json(row, "wish")?,
        asker: sql::json(row, "asker")?,
        outcome: sql::optional_json(row, "outcome")?,
        problem: row.get("problem")?,
        commit: row.get("git_commit")?,
        at: sql::time(row, "decided_at")?,
    })
}

impl Db {
    pub fn add_decision(&self, request: &DecisionRequest, asker: Asker) -> Result<DecisionId> {
        self.insert(
            "INSERT INTO decisions (wish, asker, lesson_id, turn_id, decided_at) VALUES (?, ?, ?, ?, ?)",
            (Json(request), Json(asker), request.lesson(), asker.turn, self.stamp()),
        )
        .map(DecisionId)
    }

    pub fn save_decision(&self, decision: &Decision) -> Result<()> {
        self.run(
            "UPDATE decisions SET state = ?, wish = ?, outcome = ?, problem = ?, git_commit = ? WHERE id = ?",
            (
                decision.state,
                Json(&decision.request),
                decision.outcome.as_ref().map(Json),
                &decision.problem,
                &decision.commit,
                decision.id,
            ),
        )
        .map(drop)
    }

    pub fn note_receipt(&self, id: DecisionId, receipt: PostId) -> Result<()> {
        self.run("UPDATE decisions SET receipt_id = ? WHERE id = ?", (receipt, id)).map(drop)
    }

    pub fn decision_behind(&self, receipt: PostId) -> Result<Option<DecisionId>> {
        self.value("SELECT id FROM decisions WHERE receipt_id = ?", [receipt])
    }

    /// Those since then, and whatever their time those of these turns and lessons; oldest first.
    pub(crate) fn decisions_since(&self, since: Time, turns: &[TurnId], lessons: &[LessonId]) -> Result<Vec<Decision>> {
        self.all(
            "SELECT * FROM decisions WHERE decided_at >= ? OR turn_id IN (SELECT value FROM json_each(?))
             OR lesson_id IN (SELECT value FROM json_each(?)) ORDER BY +id",
            (At(since), Json(turns), Json(lessons)),
            decision,
        )
    }

    pub fn find_decision(&self, id: DecisionId) -> Result<Option<Decision>> {
        self.one("SELECT * FROM decisions WHERE id = ?", [id], decision)
    }

    pub fn decision(&self, id: DecisionId) -> Result<Decision> {
        self.find_decision(id)?.with_context(|| format!("there is no decision {id}"))
    }

    /// Oldest first.
    pub fn pending_decisions(&self) -> Result<Vec<Decision>> {
        self.all("SELECT * FROM decisions WHERE state IN ('wanted', 'planned', 'written') ORDER BY id", [], decision)
    }

    /// Those that took effect, newest first.
    pub fn decisions(&self, at_most: usize) -> Result<Vec<Decision>> {
        self.all(
            "SELECT * FROM decisions WHERE +state IN ('done', 'undone') ORDER BY id DESC LIMIT ?",
            [limit(at_most)],
            decision,
        )
    }

    /// The same, of those that this person or the shell asked for.
    pub fn decisions_by(&self, user: UserId, at_most: usize) -> Result<Vec<Decision>> {
        self.all(
            "SELECT * FROM decisions WHERE +state IN ('done', 'undone') AND asker ->> 'user' IN (?, ?)
             ORDER BY id DESC LIMIT ?",
            (user, UserId::TERMINAL, limit(at_most)),
            decision,
        )
    }

    /// For the latest approvals and rejections that stand, whether each was a rejection.
    pub fn latest_rejections(&self, at_most: usize) -> Result<Vec<bool>> {
        self.all(
            "SELECT wish ->> 'reject' NOTNULL FROM decisions
             WHERE state = 'done' AND coalesce(wish ->> 'approve', wish ->> 'reject') NOTNULL ORDER BY id DESC LIMIT ?",
            [limit(at_most)],
            |row| row.get(0),
        )
    }

    pub fn decisions_on(&self, lesson: LessonId) -> Result<Vec<Decision>> {
        self.all(
            "SELECT * FROM decisions WHERE lesson_id = ? AND +state IN ('done', 'undone') ORDER BY id",
            [lesson],
            decision,
        )
    }

    pub fn decisions_in_turn(&self, turn: TurnId) -> Result<Vec<Decision>> {
        self.all("SELECT * FROM decisions WHERE turn_id = ? AND +state = 'done' ORDER BY id", [turn], decision)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DecisionRequest {
    /// `content_hash` is that of the lesson as it was shown.
    Approve {
        lesson: LessonId,
        #[serde(rename = "seal")]
        content_hash: String,
        terms: ApprovalTerms,
    },
    Reject {
        lesson: LessonId,
        reason: Option<String>,
    },
    Skip(LessonId),
    Move {
        lesson: LessonId,
        to: Layer,
    },
    Pin {
        lesson: LessonId,
        pinned: bool,
    },
    Widen(LessonId),
    /// Sets a lesson's check, or takes it off.
    Enforce {
        lesson: LessonId,
        check: Option<Check>,
    },
    /// Takes a lesson out of force.
    Remove(LessonId),
    /// The same, because its end date has come.
    End(LessonId),
    Restore(LessonId),
    Undo(DecisionId),
    /// A group has a new id, and its advice keeps its audience.
    Regroup {
        from: ChatId,
        to: ChatId,
    },
    /// A person's own request to remember; it needs no owner, and it reaches only notes.
    Save {
        change: Change,
        text: String,
    },
}

impl DecisionRequest {
    pub fn lesson(&self) -> Option<LessonId> {
        match *self {
            Self::Approve { lesson, .. }
            | Self::Reject { lesson, .. }
            | Self::Move { lesson, .. }
            | Self::Pin { lesson, .. }
            | Self::Skip(lesson)
            | Self::Widen(lesson)
            | Self::Enforce { lesson, .. }
            | Self::Remove(lesson)
            | Self::End(lesson)
            | Self::Restore(lesson) => Some(lesson),
            Self::Undo(_) | Self::Regroup { .. } | Self::Save { .. } => None,
        }
    }

    /// The words in it that a note or a lesson was to hold.
    pub fn prose(&mut self) -> Vec<&mut String> {
        match self {
            Self::Approve { terms, .. } => terms.wording.iter_mut().collect(),
            Self::Save { change, text } => match &mut change.edit {
                Edit::Append { text: added, description, .. } => [text, added].into_iter().chain(description).collect(),
                Edit::Patch { old, new } => vec![text, old, new],
                Edit::Replace { content, .. } => vec![text, content],
            },
            _ => Vec::new(),
        }
    }
}

sql::as_words!(DecisionState);
