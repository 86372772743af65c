//! A turn's side of the record: what it proposes, and what it may read of the lessons.

use anyhow::{Result, ensure};

use super::{
    evidence::{Evidence, turn_about, verify},
    lesson::{Lesson, Source},
    queries::TurnLesson,
    quotas,
    recording::{RecordedLesson, note},
    rulebook::Rulebook,
    status::Status,
};
use crate::{
    access::Caller,
    domain::{ids::LessonId, work::TurnOrigin},
    home::HomeTx,
    text::{clip, one_line},
};

/// Asks the database, because a message can be made private while its turn runs.
pub fn refuse_if_private(tx: &HomeTx, caller: &Caller) -> Result<()> {
    let private = tx.db.turn(caller.turn.id)?.private;
    ensure!(!private, "this conversation is private, so nothing is learned or saved from it; /private ends that");
    Ok(())
}

/// A lesson as a turn puts it forward.
pub struct Proposal<'a> {
    pub draft: Lesson,
    pub quote: Option<&'a str>,
    pub same_as: Option<LessonId>,
    /// A few words of the reply that is meant, if that isn't the last one.
    pub about: Option<&'a str>,
}

impl<'a> Proposal<'a> {
    pub fn new(draft: Lesson, quote: Option<&'a str>) -> Self {
        Self { draft, quote, same_as: None, about: None }
    }
}

/// Sends a draft down the pipeline, and says to the model what became of it.
pub fn propose(tx: &HomeTx, caller: &Caller, proposal: Proposal) -> Result<String> {
    let Proposal { mut draft, quote, same_as, about } = proposal;
    refuse_if_private(tx, caller)?;
    draft.scope = caller.scope;
    draft.person = caller.turn.user;
    let mut evidence = quote.map(|quote| verify(tx, &caller.turn, draft.kind, quote)).transpose()?;
    if let (Some(Evidence { sighting, .. }), Some(about)) = (&mut evidence, about) {
        sighting.case = turn_about(tx, sighting, about)?.or(sighting.case);
    }
    let from_owner = tx.is_owner(evidence.as_ref().map_or(draft.person, |it| it.person))?;
    // Or a guest could have any wish pass for the owner's, by quoting what the owner said in a group.
    let borrows_words = from_owner && !caller.is_owner && caller.turn.origin == TurnOrigin::Message;
    ensure!(!borrows_words, "that quote is somebody else's; copy the words of the person who is asking");
    let may_open = quotas::may_open(tx, caller, from_owner)?;
    let RecordedLesson { lesson, opened } = note(tx, draft, evidence, same_as, may_open)?;
    let card =
        caller.is_owner && caller.turn.origin == TurnOrigin::Message && lesson.from_owner && lesson.awaits_owner();
    tx.db.note_turn_lesson(caller.turn.id, TurnLesson { lesson: lesson.id, opened, card })?;
    let id = lesson.id;
    Ok(match lesson.status() {
        Status::Open | Status::Error if card => format!(
            "Lesson {id} awaits the owner's approval, on a card below your reply. Don't mention it, and promise nothing. Now put right what you did, and give the corrected answer."
        ),
        Status::Open | Status::Error => {
            format!("Lesson {id} awaits the owner's approval. Nothing has changed for good yet.")
        }
        Status::Watch => format!("Lesson {id} is being watched, and is proposed if it comes up again."),
        Status::Applied => format!("Lesson {id} says this already, and is in force."),
        Status::Rejected | Status::Retired => {
            format!("The owner closed this as lesson {id}, and only they can ask for it again.")
        }
    })
}

/// What has been learned, for the model to read.
pub fn describe_learned(tx: &HomeTx) -> Result<String> {
    let mut lines = Vec::new();
    for lesson in
        tx.db.lessons(&[Status::Applied, Status::Open])?.iter().rev().filter(|it| it.source != Source::Upkeep).take(200)
    {
        if lesson.status() == Status::Applied && !Rulebook::in_force(tx).holds(lesson)? {
            continue;
        }
        let record = tx.db.record(lesson.id)?;
        let (id, status, kind, since) = (lesson.id, lesson.status(), lesson.kind, tx.day(lesson.since));
        let text = clip(&one_line(&lesson.line()), 200);
        lines.push(format!("{id}. {kind}, {status} {since}, kept {}, broken {}: {text}", record.kept, record.broken));
    }
    Ok(if lines.is_empty() { "Nothing has been learned yet.".into() } else { lines.join("\n") })
}
