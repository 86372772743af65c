//! The record of lessons: how one is noticed, where it would land, and its entry in the journal.
//!
//! Nothing here writes a rule, advice or a skill. It only works out what would change.

mod allowed_text;
mod assessment;
mod caps;
mod change;
mod evidence;
pub mod journal;
mod lesson;
mod mistake;
mod occasions;
mod outcome;
mod place;
mod planner;
mod position;
mod private_repeats;
mod propose;
mod queries;
mod quotas;
mod recording;
mod rulebook;
mod runs;
mod sighting;
mod status;
mod typed_entries;

pub use self::{
    allowed_text::check_wording,
    assessment::{Assessment, Criterion, Doubt, ReplayResult, Scenario, ScenarioResult, Thresholds, Verdict},
    change::{add_sighting, change_lesson, create_lesson, take_hand_edits},
    evidence::{Evidence, LONG_REPLY_WORDS, verify},
    lesson::{Kind, Layer, Lesson, LessonState, Plan, Severity, Signal, Source},
    mistake::check_candidates,
    occasions::Compliance,
    outcome::{ApprovalTerms, DecisionEffect, DecisionOutcome, FileEdit, LessonEdit, Overlay},
    place::{
        contradicts_a_proposal, entries_beside, entry_at, home_of, is_for_every_chat, is_protected, notes_of, rival_of,
        without_rival,
    },
    planner::ChangePlanner,
    position::Place,
    private_repeats::{keep_repeats_private, mark_repeats_private, mark_turn_private},
    propose::{Proposal, describe_learned, propose, refuse_if_private},
    queries::TurnLesson,
    recording::{MAX_PROCEDURE_CHARS, RecordedLesson, is_regression, note},
    rulebook::{ChatRules, Rule, Rulebook},
    runs::{Run, RunCounts, RunOutcome},
    sighting::Sighting,
    status::{Status, Transition},
    typed_entries::open_typed_entries,
};
