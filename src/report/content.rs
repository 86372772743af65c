//! What a report holds, before it is drawn.

use std::iter::Sum;

use chrono::NaiveDate;

use crate::{
    domain::ids::LessonId,
    lessons::{Kind, Status, Verdict},
    store::DayFigures,
};

#[derive(Debug, Clone)]
pub struct Report {
    pub made: NaiveDate,
    pub model: String,
    /// Oldest first, without gaps, up to 53.
    pub weeks: Vec<Week>,
    /// Newest first.
    pub stories: Vec<Story>,
}

impl Report {
    pub(super) fn last_weeks(&self, count: usize) -> &[Week] {
        &self.weeks[self.weeks.len().saturating_sub(count)..]
    }
}

#[derive(Debug, Clone, Default)]
pub struct Week {
    pub start: NaiveDate,
    /// The sums of its days.
    pub figures: DayFigures,
}

impl Sum for DayFigures {
    fn sum<I: Iterator<Item = Self>>(days: I) -> Self {
        days.fold(Self::default(), |sum, day| Self {
            turns: sum.turns + day.turns,
            corrections: sum.corrections + day.corrections,
            repeated: sum.repeated + day.repeated,
            kept: sum.kept + day.kept,
            broken: sum.broken + day.broken,
            chat_tokens: sum.chat_tokens + day.chat_tokens,
            learning_tokens: sum.learning_tokens + day.learning_tokens,
        })
    }
}

/// One lesson from its evidence to its record since.
#[derive(Debug, Clone)]
pub struct Story {
    pub id: LessonId,
    pub kind: Kind,
    pub status: Status,
    pub topic: String,
    pub text: String,
    pub miss: String,
    pub regression_of: Option<LessonId>,
    pub evidence: Vec<QuotedEvidence>,
    pub verdict: Option<Verdict>,
    /// From 0 to 1.
    pub fit: Option<f64>,
    pub replay: Option<Replayed>,
    /// Oldest first.
    pub decisions: Vec<Decided>,
    pub kept: u32,
    /// How many of the kept ones were put right before they were sent.
    pub put_right: u32,
    pub check: Option<String>,
    pub broken: u32,
    pub last_occasion: Option<NaiveDate>,
}

impl Story {
    pub(super) fn occasions(&self) -> u64 {
        u64::from(self.kept) + u64::from(self.broken)
    }
}

#[derive(Debug, Clone)]
pub struct QuotedEvidence {
    pub date: NaiveDate,
    pub speaker: String,
    pub quote: String,
}

#[derive(Debug, Clone)]
pub struct Replayed {
    pub fixed: u32,
    pub cases: u32,
    pub broke: u32,
    pub controls: u32,
    /// A reply before the lesson and after it.
    pub example: Option<(String, String)>,
}

#[derive(Debug, Clone)]
pub struct Decided {
    pub date: NaiveDate,
    /// Such as "approved → prompts/project.md".
    pub what: String,
    pub note: Option<String>,
}
