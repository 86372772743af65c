//! The one way in for a lesson: it joins one that says the same, or becomes a new one.

use anyhow::{Context, Result, ensure};
use chrono::SubsecRound;

use super::{
    allowed_text::check_wording,
    change::{add_sighting, change_lesson, create_lesson, take_hand_edits},
    evidence::Evidence,
    lesson::{Kind, Lesson, Plan},
    outcome::ApprovalTerms,
    place::is_for_every_chat,
    planner::ChangePlanner,
    rulebook::Rulebook,
    sighting::Sighting,
    status::{Status, Transition},
};
use crate::{
    domain::{authority::Authority, conversation::Scope, ids::LessonId, lines},
    home::HomeTx,
    text::{clip, one_line},
};

/// A lesson is a line of a prompt, read on every turn.
const MAX_LINE_CHARS: usize = 500;
/// The journal and the digest show a procedure whole. A longer one is written as a skill.
pub const MAX_PROCEDURE_CHARS: usize = 2000;
/// Of a passage that a change rewords, moves or adds to a note.
const MAX_PASSAGE_CHARS: usize = 8000;

pub struct RecordedLesson {
    pub lesson: Lesson,
    /// This sighting made it open.
    pub opened: bool,
}

/// Records `draft`. With `may_open` false, it is only watched however strong its signal.
pub fn note(
    tx: &HomeTx,
    mut draft: Lesson,
    evidence: Option<Evidence>,
    same_as: Option<LessonId>,
    may_open: bool,
) -> Result<RecordedLesson> {
    tidy(tx, &mut draft)?;
    take_hand_edits(tx)?;
    if let Some(evidence) = &evidence {
        draft.scope = evidence.scope;
        draft.person = evidence.person;
        draft.signal = draft.signal.max(evidence.signal);
    }
    draft.from_owner = tx.is_owner(draft.person)?;
    if draft.kind == Kind::Rule {
        draft.everywhere = match &draft.plan {
            Plan::Replace { old, .. } => is_for_every_chat(tx, old)?,
            _ => draft.scope != Scope::Owner,
        };
    }
    if let Some(old) = Rulebook::as_written(tx).replaced_by(&draft)?.filter(|_| draft.has_wording()) {
        draft.check = old.check.clone().filter(|check| check.survives_rewording(&old.line(), &draft.text));
        draft.until = draft.until.or(old.until);
    }
    let earlier = earlier(tx, &draft, same_as, evidence.as_ref().filter(|_| draft.from_owner))?;
    let sighting = evidence.map(|evidence| evidence.sighting);
    let id = match earlier {
        Some(earlier) if is_regression(tx, &earlier, sighting.as_ref())? => regression(tx, draft.clone(), &earlier)?,
        Some(earlier) => earlier.id,
        None => {
            if draft.plan != Plan::Add {
                ChangePlanner::new(tx).approve(draft.clone(), &ApprovalTerms::default())?;
            }
            watch(tx, draft.clone())?
        }
    };
    let mut opened = false;
    let lesson = change_lesson(tx, id, Authority::Learning, |lesson| {
        // A guest may add a sighting to a lesson of the owner's, but changes nothing else in it.
        if draft.from_owner || !lesson.from_owner {
            lesson.signal = lesson.signal.min(draft.signal);
            lesson.severity = lesson.severity.min(draft.severity);
            if lesson.is_decidable() && draft.until.is_some() {
                lesson.until = draft.until;
            }
        }
        lesson.from_owner |= draft.from_owner && lesson.kind == Kind::Rule;
        let counted = sighting.as_ref().map_or(Ok(true), |sighting| add_sighting(tx, lesson, sighting))?;
        let seen_enough = lesson.occurrences.max(1) >= lesson.signal.sightings_to_open();
        opened = counted && may_open && seen_enough && lesson.status() == Status::Watch;
        if opened { lesson.advance(Transition::Propose, tx.now) } else { Ok(()) }
    })?;
    Ok(RecordedLesson { lesson, opened })
}

fn tidy(tx: &HomeTx, draft: &mut Lesson) -> Result<()> {
    let limit = match (&draft.plan, draft.kind) {
        (Plan::Add, Kind::Procedure) => MAX_PROCEDURE_CHARS,
        (Plan::Add, _) => {
            draft.text = lines::as_entry(&draft.text);
            MAX_LINE_CHARS
        }
        _ => MAX_PASSAGE_CHARS,
    };
    let length = draft.text.chars().count();
    ensure!(length <= limit, "the fix has {length} characters; say it in at most {limit}");
    if draft.plan == Plan::Add {
        ensure!(draft.text.chars().any(char::is_alphanumeric), "the fix is empty; say in one sentence what to do");
    }
    ensure!(
        draft.until.is_none_or(|until| until > tx.today()),
        "until must be a date after today; leave it out for a lasting wish"
    );
    draft.miss = clip(&one_line(&draft.miss), MAX_LINE_CHARS);
    draft.trigger = draft.trigger.as_deref().map(|text| clip(&one_line(text), 200)).filter(|text| !text.is_empty());
    if draft.topic.is_empty() {
        draft.topic = clip(&draft.text.split_whitespace().take(4).collect::<Vec<_>>().join(" "), 60);
    }
    let attached = match &draft.plan {
        Plan::Attached(change) => change.edit.new_text(),
        Plan::Relocate { left, .. } => left,
        _ => "",
    };
    [&draft.text, &draft.topic, &draft.miss, draft.trigger.as_deref().unwrap_or_default(), attached]
        .into_iter()
        .try_for_each(|text| check_wording(tx.redactor, text))
}

fn watch(tx: &HomeTx, mut draft: Lesson) -> Result<LessonId> {
    draft.advance(Transition::Watch, tx.now)?;
    Ok(create_lesson(tx, draft)?.id)
}

/// The live lesson that `draft` repeats.
fn earlier(
    tx: &HomeTx,
    draft: &Lesson,
    same_as: Option<LessonId>,
    owners_words: Option<&Evidence>,
) -> Result<Option<Lesson>> {
    // What one chat taught is not strengthened, or revealed, by another.
    let shares_audience = |it: &Lesson| match it.kind {
        Kind::Preference => it.person == draft.person || (it.from_owner && draft.from_owner),
        _ => it.holds_in(draft.scope),
    };
    let mut candidates = Vec::new();
    if let Some(id) = same_as {
        let named = tx.db.find_lesson(id)?.filter(|it| draft.scope == Scope::Owner || shares_audience(it));
        let named = named.with_context(|| format!("there is no lesson {id}; leave same_as out"))?;
        candidates.extend(Some(named).filter(shares_audience));
    }
    let same_plan =
        |it: &Lesson| it.plan == draft.plan || (draft.plan == Plan::Add && matches!(it.plan, Plan::Replace { .. }));
    candidates.extend(tx.db.lessons_worded(&draft.text)?.into_iter().filter(|it| shares_audience(it) && same_plan(it)));
    for candidate in candidates {
        // A change that left no line to follow is called for again only once the file has lost it.
        let called_for_again = candidate.place.is_none() && draft.plan != Plan::Add;
        // The owner's new words outrank the rejection.
        let asked_anew = owners_words
            .is_some_and(|it| it.sighting.is_by_person() && (it.is_current || it.sighting.at > candidate.since));
        let gone = candidate.status() == Status::Retired
            || (candidate.status() == Status::Rejected && asked_anew)
            || (candidate.status() == Status::Applied
                && (called_for_again || !Rulebook::as_written(tx).holds(&candidate)?));
        if !gone {
            return Ok(Some(candidate));
        }
    }
    Ok(None)
}

/// Only what was said after a lesson took effect can show that it didn't hold.
pub fn is_regression(tx: &HomeTx, earlier: &Lesson, sighting: Option<&Sighting>) -> Result<bool> {
    let Some(sighting) = sighting.filter(|_| earlier.status() == Status::Applied && earlier.shapes_replies()) else {
        return Ok(false);
    };
    let known = tx.db.sightings(earlier.id)?.iter().any(|it| it.message.is_some() && it.message == sighting.message);
    // A date in the future was set by a fast clock, and would hide every breach until then.
    Ok(!known && (sighting.at >= earlier.since.trunc_subsecs(0) || earlier.since > tx.now))
}

fn regression(tx: &HomeTx, mut draft: Lesson, original: &Lesson) -> Result<LessonId> {
    let waiting = tx.db.lessons(&[Status::Open, Status::Watch])?;
    if let Some(known) = waiting.into_iter().find(|it| it.regression_of == Some(original.id)) {
        return Ok(known.id);
    }
    draft.follow(original);
    watch(tx, draft)
}
