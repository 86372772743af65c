//! From a request to its outcome. Nothing is changed here, and an error says why the request can't be granted.

use anyhow::{Context, Result, bail, ensure};

use super::{
    changes::lost_lines,
    decision::{Asker, DecisionRequest, DecisionState},
};
use crate::{
    checks::Check,
    domain::{
        authority::Authority,
        change::revert,
        conversation::Scope,
        ids::{ChatId, DecisionId, LessonId, UserId},
        lines,
        path::HomePath,
    },
    home::HomeTx,
    lessons::{
        ChangePlanner, DecisionEffect, DecisionOutcome, Layer, Lesson, LessonEdit, Plan, Status, Transition,
        check_wording,
    },
    prompts,
    telegram::plain_text,
    text::words,
    wording::say,
};

/// Has the heading of a group's advice renamed, if it has any.
pub fn follow_migration(tx: &HomeTx, from: ChatId, to: ChatId) -> Result<()> {
    let heading = lines::advice_section(Some(Scope::Group(from)));
    if lines::entries(&tx.text(&HomePath::advice())?).iter().any(|entry| entry.section == heading) {
        tx.db.add_decision(&DecisionRequest::Regroup { from, to }, Asker::new(UserId(to.0), Authority::NewGroupId))?;
    }
    Ok(())
}

pub(super) fn outcome(tx: &HomeTx, request: &DecisionRequest) -> Result<DecisionOutcome> {
    let mut planner = ChangePlanner::new(tx);
    let (effect, text, note) = match request {
        DecisionRequest::Undo(id) => (DecisionEffect::Undone, undo(tx, &mut planner, *id)?, None),
        DecisionRequest::Regroup { from, to } => {
            let [old, new] = [from, to].map(|chat| lines::advice_section(Some(Scope::Group(*chat))));
            let advice = HomePath::advice();
            planner.write(&advice, planner.text(&advice)?.map(|file| lines::retitle(&file, &old, &new)))?;
            (DecisionEffect::Regrouped, format!("{from} → {to}"), None)
        }
        DecisionRequest::Save { change, text } => {
            ensure!(change.path.is_note(), "{} is not a note", change.path);
            planner.change(change)?;
            planner.retire_displaced()?;
            match text.is_empty() {
                true => (DecisionEffect::Removed, lost_lines(&planner.files), None),
                false => (DecisionEffect::Saved, text.clone(), None),
            }
        }
        _ => {
            let lesson = tx.db.lesson(request.lesson().context("the request names no lesson")?)?;
            let (proposed, first_wording) = (lesson.line(), lesson.proposed_as.clone());
            let reworded = |from: &str| plain_text(&say!(tx, "history.reworded", from = from));
            let effect = on_lesson(tx, &mut planner, lesson, request)?;
            match request {
                DecisionRequest::Approve { terms, .. } => match &terms.wording {
                    Some(wording) => (effect, wording.clone(), Some(reworded(&first_wording.unwrap_or(proposed)))),
                    None if proposed.is_empty() => (DecisionEffect::Removed, lost_lines(&planner.files), None),
                    None => (effect, proposed, terms.condition.clone().or(first_wording.as_deref().map(reworded))),
                },
                DecisionRequest::Reject { reason, .. } => (effect, proposed, reason.clone()),
                _ => (effect, proposed, None),
            }
        }
    };
    Ok(DecisionOutcome { effect, text, note, files: planner.files, lessons: planner.lessons })
}

fn on_lesson(
    tx: &HomeTx,
    planner: &mut ChangePlanner,
    mut lesson: Lesson,
    request: &DecisionRequest,
) -> Result<DecisionEffect> {
    if matches!(request, DecisionRequest::Approve { .. } | DecisionRequest::Reject { .. } | DecisionRequest::Skip(_)) {
        ensure!(lesson.is_decidable(), say!(tx, "refused.decided"));
    }
    let effect = match request {
        DecisionRequest::Approve { content_hash, terms, .. } => {
            ensure!(lesson.content_hash() == *content_hash, say!(tx, "refused.changed"));
            terms.wording.iter().chain(&terms.condition).try_for_each(|text| check_wording(tx.redactor, text))?;
            refuse_unknown_tool(tx, lesson.check.as_ref())?;
            return planner.approve(lesson, terms);
        }
        DecisionRequest::Move { to, .. } => return planner.move_to(lesson, *to),
        DecisionRequest::Reject { reason, .. } => {
            for kept in declined_removals(tx, &lesson)? {
                let mut kept = tx.db.lesson(kept)?;
                kept.pinned = true;
                planner.update(&kept)?;
            }
            lesson.reason = reason.clone();
            lesson.advance(Transition::Reject, tx.now)?;
            DecisionEffect::Rejected
        }
        DecisionRequest::Skip(_) => {
            lesson.deferred += 1;
            DecisionEffect::Skipped
        }
        DecisionRequest::Pin { pinned, .. } => {
            lesson.pinned = *pinned;
            if *pinned { DecisionEffect::Pinned } else { DecisionEffect::Unpinned }
        }
        DecisionRequest::Widen(_) => {
            widen(tx, planner, &mut lesson)?;
            DecisionEffect::Widened
        }
        DecisionRequest::Enforce { check, .. } => {
            ensure!(
                lesson.shapes_replies() && !matches!(lesson.status(), Status::Rejected | Status::Retired),
                say!(tx, "refused.enforce")
            );
            refuse_unknown_tool(tx, check.as_ref())?;
            lesson.check = check.clone();
            DecisionEffect::Enforced
        }
        DecisionRequest::Remove(_) | DecisionRequest::End(_) => {
            ensure!(lesson.status() == Status::Applied && lesson.place.is_some(), say!(tx, "refused.not_in_force"));
            planner.take_out_of_force(lesson, Transition::Retire)?;
            return Ok(if matches!(request, DecisionRequest::End(_)) {
                DecisionEffect::Ended
            } else {
                DecisionEffect::Removed
            });
        }
        DecisionRequest::Restore(_) => {
            ensure!(lesson.status() == Status::Retired, say!(tx, "refused.restore"));
            match lesson.place.clone() {
                Some(place) => {
                    planner.add(&mut lesson, &place.path, &place.line)?;
                    lesson.advance(Transition::Apply, tx.now)?;
                }
                None => lesson.advance(Transition::Watch, tx.now)?,
            }
            lesson.reason = None;
            lesson.until = lesson.until.filter(|until| *until > tx.today());
            DecisionEffect::Restored
        }
        DecisionRequest::Undo(_) | DecisionRequest::Regroup { .. } | DecisionRequest::Save { .. } => {
            bail!("the request names no lesson")
        }
    };
    planner.update(&lesson)?;
    Ok(effect)
}

/// A `confirm` with a slip in its name would hold nothing back.
fn refuse_unknown_tool(tx: &HomeTx, check: Option<&Check>) -> Result<()> {
    let Some(Check::Confirm(tool)) = check else { return Ok(()) };
    let is_of = |server: &String| words(server).iter().all(|word| tool.to_lowercase().contains(word));
    let is_known = prompts::has_piece("tools", tool) || tx.settings.mcp_servers.keys().any(is_of);
    ensure!(is_known, plain_text(&say!(tx, "refused.tool", name = tool)));
    Ok(())
}

fn widen(tx: &HomeTx, planner: &mut ChangePlanner, lesson: &mut Lesson) -> Result<()> {
    ensure!(lesson.shapes_replies() && !lesson.everywhere, say!(tx, "refused.widen"));
    let narrow = lesson.clone();
    lesson.everywhere = true;
    let Some(place) = lesson.place.clone().filter(|_| lesson.status() == Status::Applied) else { return Ok(()) };
    planner.refuse_if_edited(&narrow)?;
    planner.take_out(&narrow, &place)?;
    // A person's notes reach no other chat.
    planner.add(lesson, &if place.path.is_note() { HomePath::project() } else { place.path }, &place.line)
}

/// Declining a demotion or a removal pins, so that it isn't proposed again.
fn declined_removals(tx: &HomeTx, proposal: &Lesson) -> Result<Vec<LessonId>> {
    Ok(match &proposal.plan {
        Plan::Move { lesson, to } if tx.db.lesson(*lesson)?.layer().unwrap_or(Layer::Log) < *to => vec![*lesson],
        Plan::Remove(lessons) => lessons.clone(),
        _ => Vec::new(),
    })
}

fn undo(tx: &HomeTx, planner: &mut ChangePlanner, id: DecisionId) -> Result<String> {
    let decision = tx.db.find_decision(id)?.with_context(|| say!(tx, "refused.no_decision", id = id))?;
    ensure!(decision.state != DecisionState::Undone, say!(tx, "refused.undone"));
    let done = decision.outcome.filter(|_| decision.state == DecisionState::Done);
    let done = done.with_context(|| say!(tx, "refused.no_decision", id = id))?;
    for edit in &done.lessons {
        planner.update(&put_back(tx, edit)?)?;
    }
    for edit in done.files.iter().rev() {
        let current = planner.text(&edit.path)?;
        let reverted = revert(edit.before.as_deref(), edit.after.as_deref(), current.as_deref());
        planner.write(&edit.path, reverted.with_context(|| edit.path.to_string())?)?;
    }
    Ok(done.text)
}

/// The lesson with only what that decision changed put back.
fn put_back(tx: &HomeTx, LessonEdit { id, before, after }: &LessonEdit) -> Result<Lesson> {
    let mut lesson = tx.db.lesson(*id)?;
    if (before.status(), &before.place) != (after.status(), &after.place) || before.everywhere != after.everywhere {
        let untouched = (lesson.status(), &lesson.place) == (after.status(), &after.place);
        ensure!(untouched || lesson.status() == Status::Retired, say!(tx, "refused.moved_since"));
        let present = std::mem::replace(&mut lesson.state, before.clone());
        lesson.pinned = present.pinned;
        lesson.check = present.check;
        lesson.example = present.example;
        lesson.deferred = present.deferred;
        lesson.since = tx.now;
    }
    if before.check != after.check {
        lesson.check = before.check.clone();
    }
    // Or a lesson that is brought back after its end would end again at once.
    lesson.until = lesson.until.filter(|until| *until > tx.today());
    if before.pinned != after.pinned {
        lesson.pinned = before.pinned;
    }
    lesson.deferred = (lesson.deferred + before.deferred).saturating_sub(after.deferred);
    Ok(lesson)
}
