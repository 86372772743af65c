//! The turns in which a lesson had its occasion, and how it fared.

use anyhow::Result;

use super::lesson::Lesson;
use crate::{
    domain::{
        clock::Time,
        ids::{LessonId, TurnId},
    },
    store::{Db, sql::At},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compliance {
    Kept,
    /// The draft broke it, and what was sent kept it.
    PutRight,
    Broken,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct TrackRecord {
    /// Including those that were put right.
    pub kept: u32,
    pub put_right: u32,
    pub broken: u32,
    /// Those of the broken ones that went out although its check had found them.
    pub broken_despite_check: u32,
    pub last: Option<Time>,
}

impl Db {
    /// `checked` if the lesson's check says so, and not a model or a person. "Broken" is never overwritten.
    pub fn add_occasion(&self, lesson: LessonId, turn: TurnId, compliance: Compliance, checked: bool) -> Result<()> {
        self.run(
            "INSERT INTO occasions SELECT ?1, id, ?3, started_at, ?4, ?5 FROM turns WHERE id = ?2
             ON CONFLICT DO UPDATE SET checked = iif(kept AND NOT ?3, ?4, checked), kept = kept AND ?3,
             put_right = put_right OR ?5",
            (lesson, turn, compliance != Compliance::Broken, checked, compliance == Compliance::PutRight),
        )
        .map(drop)
    }

    pub fn record_since(&self, lesson: LessonId, since: Time) -> Result<TrackRecord> {
        let record = self.one(
            "SELECT count(*) FILTER (WHERE kept), count(*) FILTER (WHERE kept AND put_right),
             count(*) FILTER (WHERE NOT kept), count(*) FILTER (WHERE checked AND NOT kept), max(arose_at)
             FROM occasions WHERE lesson_id = ? AND arose_at >= ?",
            (lesson, At(since)),
            |row| {
                Ok(TrackRecord {
                    kept: row.get(0)?,
                    put_right: row.get(1)?,
                    broken: row.get(2)?,
                    broken_despite_check: row.get(3)?,
                    last: row.get::<_, Option<At>>(4)?.map(|at| at.0),
                })
            },
        )?;
        Ok(record.unwrap_or_default())
    }

    pub fn record(&self, lesson: LessonId) -> Result<TrackRecord> {
        self.record_since(lesson, Time::UNIX_EPOCH)
    }

    /// A lesson, and the earlier wordings that it followed; latest first.
    pub fn wordings(&self, lesson: LessonId) -> Result<Vec<Lesson>> {
        let mut wordings = vec![self.lesson(lesson)?];
        while let Some(earlier) = wordings.last().and_then(|last| last.regression_of.filter(|id| *id < last.id)) {
            wordings.push(self.lesson(earlier)?);
        }
        Ok(wordings)
    }

    /// In any of its wordings.
    pub fn broken_despite_check(&self, lesson: LessonId, since: Time) -> Result<u32> {
        self.wordings(lesson)?.iter().map(|it| Ok(self.record_since(it.id, since)?.broken_despite_check)).sum()
    }

    pub fn last_broken_in(&self, lesson: LessonId) -> Result<Option<TurnId>> {
        self.value("SELECT max(turn_id) FROM occasions WHERE lesson_id = ? AND NOT kept", [lesson])
    }

    /// The lessons that a turn's draft broke, each with whether the reply was put right.
    pub fn breaches_in(&self, turn: TurnId) -> Result<Vec<(LessonId, bool)>> {
        self.all("SELECT lesson_id, kept FROM occasions WHERE turn_id = ? AND (put_right OR NOT kept)", [turn], |row| {
            row.try_into()
        })
    }
}
