//! Proposing, deciding, applying and undoing. Only the [`Applier`] may write rules, advice and skills,
//! and only an act of the owner's gives it anything to write there.

mod applier;
mod authorize;
mod changes;
mod decision;
mod end_dates;
mod note_cards;
mod plan;
mod receipt;

pub use self::{
    applier::Applier,
    authorize::is_authorized,
    changes::{diff_of, lost_lines, obstacle},
    decision::{Asker, Decision, DecisionRequest, DecisionState},
    end_dates::end_due_lessons,
    note_cards::answer_note_card,
    plan::follow_migration,
    receipt::{receipt, summary},
};
