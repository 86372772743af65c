//! Lessons, their sightings, and the occasions on which they were kept or broken.

use anyhow::{Context, Result};
use rusqlite::Row;

use super::{
    lesson::{Lesson, Severity},
    outcome::DecisionOutcome,
    sighting::Sighting,
    status::Status,
};
use crate::{
    domain::{
        clock::Time,
        ids::{LessonId, TurnId},
    },
    store::{
        Db, sql,
        sql::{At, Json},
    },
    text::fingerprint,
};

#[derive(Debug, Clone, Copy)]
pub struct TurnLesson {
    pub lesson: LessonId,
    /// This turn made it open.
    pub opened: bool,
    /// Its card follows the turn's reply.
    pub card: bool,
}

fn lesson(row: &Row) -> rusqlite::Result<Lesson> {
    Ok(Lesson { id: row.get("id")?, ..sql::json(row, "record")? })
}

impl Db {
    /// The lessons that wait for a decision, oldest first.
    pub fn awaiting_lessons(&self) -> Result<Vec<Lesson>> {
        self.lessons(&[Status::Open, Status::Error])
    }

    /// What each decision about a lesson did, oldest first.
    pub(super) fn outcomes_for(&self, lesson: LessonId) -> Result<Vec<DecisionOutcome>> {
        self.all(
            "SELECT outcome FROM decisions WHERE lesson_id = ? AND +state IN ('written', 'done', 'undone') ORDER BY id",
            [lesson],
            |row| sql::json(row, "outcome"),
        )
    }

    /// The lessons that a decision is about to change.
    pub(super) fn lessons_being_decided(&self) -> Result<Vec<LessonId>> {
        self.all(
            "SELECT value ->> 'id' FROM decisions, json_each(outcome, '$.lessons')
             WHERE state IN ('planned', 'written')",
            [],
            |row| row.get(0),
        )
    }

    pub fn find_lesson(&self, id: LessonId) -> Result<Option<Lesson>> {
        self.one("SELECT * FROM lessons WHERE id = ?", [id], lesson)
    }

    pub fn lesson(&self, id: LessonId) -> Result<Lesson> {
        self.find_lesson(id)?.with_context(|| format!("there is no lesson {id}"))
    }

    /// Oldest first.
    pub fn lessons(&self, statuses: &[Status]) -> Result<Vec<Lesson>> {
        self.all(
            "SELECT * FROM lessons WHERE status IN (SELECT value FROM json_each(?)) ORDER BY id",
            [Json(statuses)],
            lesson,
        )
    }

    /// After this a lesson is no longer found by the words that it was first recorded in.
    pub fn forget_first_wording(&self, id: LessonId) -> Result<()> {
        self.run("UPDATE lessons SET first_fingerprint = fingerprint WHERE id = ?", [id]).map(drop)
    }

    pub fn lessons_retired_because(&self, reason: &str) -> Result<Vec<Lesson>> {
        self.all(
            "SELECT * FROM lessons WHERE status = 'retired' AND record ->> 'reason' = ? ORDER BY id",
            [reason],
            lesson,
        )
    }

    /// The applied ones that are a line of a file.
    pub(super) fn placed_lessons(&self) -> Result<Vec<Lesson>> {
        self.all(
            "SELECT * FROM lessons WHERE status = 'applied' AND record ->> 'place' NOTNULL ORDER BY id",
            [],
            lesson,
        )
    }

    /// The applied ones that have an end date.
    pub fn ending_lessons(&self) -> Result<Vec<Lesson>> {
        self.all(
            "SELECT * FROM lessons WHERE status = 'applied' AND record ->> 'until' NOTNULL ORDER BY id",
            [],
            lesson,
        )
    }

    /// The proposals that would reword a lesson, or give it a check.
    pub fn proposals_about(&self, id: LessonId) -> Result<Vec<Lesson>> {
        self.all(
            "SELECT * FROM lessons WHERE id > ?1
             AND ?1 IN (record ->> 'regression_of', record ->> '$.plan.enforce.lesson')",
            [id],
            lesson,
        )
    }

    /// The latest words of a person's that a lesson rests on.
    pub fn last_complaint(&self, lesson: &Lesson) -> Result<Option<Sighting>> {
        let counts = |it: &Sighting| it.is_by_person() && (lesson.status() != Status::Applied || it.at <= lesson.since);
        Ok(self.sightings(lesson.id)?.into_iter().rfind(counts))
    }

    pub fn all_lessons(&self) -> Result<Vec<Lesson>> {
        self.all("SELECT * FROM lessons ORDER BY id", [], lesson)
    }

    /// Those that say, or first said, the same as `text`; newest first.
    pub fn lessons_worded(&self, text: &str) -> Result<Vec<Lesson>> {
        self.all(
            "SELECT * FROM lessons WHERE fingerprint = ?1 OR first_fingerprint = ?1 ORDER BY id DESC",
            [fingerprint(text)],
            lesson,
        )
    }

    /// False if that message counts for the lesson already.
    pub(super) fn add_sighting(&self, lesson: LessonId, sighting: &Sighting) -> Result<bool> {
        let added = self.run(
            "INSERT OR IGNORE INTO sightings (lesson_id, message, case_turn, seen_at, record) VALUES (?, ?, ?, ?, ?)",
            (lesson, sighting.message, sighting.case, At(sighting.at), Json(sighting)),
        )?;
        Ok(added > 0)
    }

    /// Oldest first.
    pub fn sightings(&self, lesson: LessonId) -> Result<Vec<Sighting>> {
        self.all("SELECT record FROM sightings WHERE lesson_id = ? ORDER BY seen_at, id", [lesson], |row| {
            sql::json(row, "record")
        })
    }

    pub fn remove_sightings(&self, lesson: LessonId) -> Result<()> {
        self.run("DELETE FROM sightings WHERE lesson_id = ?", [lesson]).map(drop)
    }

    pub fn sightings_since(&self, since: Time) -> Result<Vec<(LessonId, Sighting)>> {
        self.all("SELECT * FROM sightings WHERE seen_at >= ? ORDER BY seen_at, id", [At(since)], |row| {
            Ok((row.get("lesson_id")?, sql::json(row, "record")?))
        })
    }

    pub fn lessons_quoting(&self, message_row: i64) -> Result<Vec<LessonId>> {
        self.all("SELECT lesson_id FROM sightings WHERE message = ?", [message_row], |row| row.get(0))
    }

    pub fn note_turn_lesson(&self, turn: TurnId, noted: TurnLesson) -> Result<()> {
        self.run(
            "INSERT INTO turn_lessons VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET opened = opened OR ?3, card = card OR ?4",
            (turn, noted.lesson, noted.opened, noted.card),
        )
        .map(drop)
    }

    pub fn note_card_shown(&self, turn: TurnId, lesson: LessonId) -> Result<()> {
        self.run("UPDATE turn_lessons SET card = 0 WHERE turn_id = ? AND lesson_id = ?", (turn, lesson)).map(drop)
    }

    pub fn turn_lessons(&self, turn: TurnId) -> Result<Vec<TurnLesson>> {
        self.all("SELECT * FROM turn_lessons WHERE turn_id = ?", [turn], |row| {
            Ok(TurnLesson { lesson: row.get("lesson_id")?, opened: row.get("opened")?, card: row.get("card")? })
        })
    }
}

sql::as_words!(Severity, Status);
