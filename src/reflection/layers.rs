//! Keeps the three layers honest: what was ignored, removed by hand, well used or long unused. It only proposes moves.

use anyhow::Result;
use chrono::Duration;

use crate::{
    domain::{authority::Authority, lines, path::HomePath},
    home::HomeTx,
    lessons,
    lessons::{
        Assessment, Layer, Lesson, Plan, Rulebook, Severity, Source, Status, Transition, Verdict, change_lesson,
        create_lesson, entry_at, take_hand_edits,
    },
    telegram::plain_text,
    text::clip,
    wording::say,
};

const BY_HAND: &str = "its line was changed or removed by hand";

/// Brings the record in line with the files and the calendar. Returns a warning for each line that has gone.
pub(super) fn reconcile(tx: &HomeTx) -> Result<Vec<String>> {
    let patience = Duration::days(tx.settings.learning.expire_days.into());
    take_hand_edits(tx)?;
    let rulebook = Rulebook::as_written(tx);
    let (in_force, gone) = rulebook.in_force_and_gone()?;
    let (mut back, _) = rulebook.split(tx.db.lessons_retired_because(BY_HAND)?)?;
    // Only one lesson can stand for a line.
    back.retain(|old| !in_force.iter().any(|it| it.place == old.place && it.holds_in(old.scope)));
    let warnings: Result<Vec<_>> = gone.iter().filter_map(|it| what_became_of(tx, it, &in_force).transpose()).collect();

    let set = |id, authority, transition, reason: Option<&str>| {
        change_lesson(tx, id, authority, |lesson| {
            lesson.reason = reason.map(Into::into);
            lesson.advance(transition, tx.now)
        })
    };
    for lesson in gone {
        set(lesson.id, Authority::HandEdit, Transition::Retire, Some(BY_HAND))?;
    }
    for lesson in back {
        set(lesson.id, Authority::HandEdit, Transition::Apply, None)?;
    }
    // A proposal that expired on a day still to come was expired by a fast clock.
    for lesson in tx.db.lessons(&[Status::Watch])? {
        let expired_early =
            lesson.last_seen <= tx.now && lesson.since > tx.now && lesson.since - lesson.last_seen >= patience;
        if expired_early && tx.db.decisions_on(lesson.id)?.iter().all(|it| it.at <= tx.now) {
            set(lesson.id, Authority::Learning, Transition::Propose, None)?;
        }
    }
    for lesson in tx.db.awaiting_lessons()? {
        if is_moot(tx, &lesson)? {
            set(lesson.id, Authority::Learning, Transition::Retire, None)?;
        } else if tx.now - lesson.since.max(lesson.last_seen) >= patience {
            set(lesson.id, Authority::Learning, Transition::Watch, None)?;
        } else if is_unopposed(tx, &lesson)? {
            change_lesson(tx, lesson.id, Authority::Learning, |lesson| {
                lesson.assessment = None;
                Ok(())
            })?;
        }
    }
    warnings
}

/// A conflict with a proposal ends when that is turned down, and the lesson is tested anew.
fn is_unopposed(tx: &HomeTx, lesson: &Lesson) -> Result<bool> {
    Ok(lessons::rival_of(tx, lesson)?.is_some_and(|it| matches!(it.status(), Status::Rejected | Status::Retired)))
}

/// The owner may not have meant it: half a file is soon deleted, and without its heading advice joins another chat's.
fn what_became_of(tx: &HomeTx, lesson: &Lesson, in_force: &[Lesson]) -> Result<Option<String>> {
    let Some(place) = &lesson.place else { return Ok(None) };
    let (id, file) = (lesson.id, tx.text(&place.path)?);
    let taken: Vec<_> =
        in_force.iter().filter(|it| it.place == lesson.place).map(|it| entry_at(&file, place, it)).collect();
    let moved = lines::entries(&file).into_iter().find(|it| it.reads(&place.line) && !taken.contains(&Some(*it)));
    Ok(Some(match moved {
        Some(entry) => say!(tx, "run.other_audience", file = place.path, line = entry.number, id = id),
        None => say!(tx, "run.line_gone", file = place.path, id = id, text = clip(&place.line, 60)),
    }))
}

/// A proposal about a lesson that has since been moved, pinned, broken or given a check.
fn is_moot(tx: &HomeTx, proposal: &Lesson) -> Result<bool> {
    Ok(match proposal.plan {
        Plan::Move { lesson, to } => {
            !tx.db.lesson(lesson)?.may_move(to) || (proposal.takes_away() && tx.db.record(lesson)?.broken > 0)
        }
        Plan::Enforce { lesson, .. } => {
            let lesson = tx.db.lesson(lesson)?;
            lesson.status() != Status::Applied || lesson.check.is_some()
        }
        _ => false,
    })
}

pub(super) fn propose_moves(tx: &HomeTx) -> Result<()> {
    let limits = &tx.settings.learning;
    let in_force = Rulebook::as_written(tx).lessons(None)?;
    let project = tx.text(&HomePath::project())?;
    let rules_full = lines::learned_rules(&project) >= limits.max_rules;
    let advice_full = lines::entries(&tx.text(&HomePath::advice())?).len() >= limits.max_advice;
    for (layer, below, full) in [(Layer::Rules, Layer::Advice, rules_full), (Layer::Advice, Layer::Log, advice_full)] {
        let mut movable = Vec::new();
        for lesson in in_force.iter().filter(|lesson| lesson.layer() == Some(layer)) {
            let record = tx.db.record_since(lesson.id, lesson.since)?;
            if layer == Layer::Advice && record.kept >= limits.promote_after {
                propose(tx, lesson, Layer::Rules, say!(tx, "move.kept", count = record.kept))?;
            }
            if lessons::is_protected(tx, lesson, &project)? {
                continue;
            }
            let last_use = record.last.unwrap_or(lesson.since);
            let idle_days = tx.db.active_days_after(tx.day(last_use))?;
            if idle_days >= limits.demote_after_days {
                propose(tx, lesson, below, say!(tx, "move.unused", count = idle_days))?;
            }
            movable.push((record.kept + record.broken, last_use, lesson));
        }
        if let Some((.., least_used)) =
            movable.into_iter().min_by_key(|(uses, last, _)| (*uses, *last)).filter(|_| full)
        {
            propose(tx, least_used, below, say!(tx, "move.full"))?;
        }
    }
    Ok(())
}

/// A move is proposed once for each stay of a lesson in its layer; one that was ignored returns after a rest.
fn propose(tx: &HomeTx, lesson: &Lesson, to: Layer, why: String) -> Result<()> {
    let (plan, line) = (Plan::Move { lesson: lesson.id, to }, lesson.line());
    let rest = Duration::days(tx.settings.learning.expire_days.into());
    let stands_in_the_way = |it: &Lesson| {
        it.plan == plan
            && (it.awaits_owner()
                || (it.status() == Status::Rejected && to == Layer::Rules && it.first_seen >= lesson.since)
                || (it.status() == Status::Watch && tx.now - it.since < rest))
    };
    if tx.db.lessons_worded(&line)?.iter().any(stands_in_the_way) {
        return Ok(());
    }
    propose_about(tx, lesson, plan, &why)
}

/// Opens a proposal to do something with a lesson that is in force. `why` is Markdown.
pub(super) fn propose_about(tx: &HomeTx, lesson: &Lesson, plan: Plan, why: &str) -> Result<()> {
    let line = lesson.line();
    let proposal = Lesson {
        plan,
        miss: plain_text(why),
        severity: Severity::Low,
        scope: lesson.scope,
        assessment: Some(Assessment::new(&line, Verdict::Promote)),
        ..Lesson::new(lesson.kind, &lesson.topic, &line, Source::Upkeep, tx.now)
    };
    create_lesson(tx, proposal).map(drop)
}
