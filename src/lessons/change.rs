//! The one way in which a stored lesson changes. It takes in the owner's edits of the journal first, checks the
//! authority for the change, and leaves the journal in step with the record.

use anyhow::{Result, ensure};
use serde_json::json;

use super::{
    allowed_text::check_wording,
    journal,
    lesson::{Lesson, LessonState},
    occasions::Compliance,
    sighting::Sighting,
    status::Status,
};
use crate::{
    domain::{authority::Authority, ids::LessonId},
    home::HomeTx,
    store::{StateKey, Wake, sql::Json},
    telegram::plain_text,
    text::{fingerprint, one_line},
    wording::{Markdown, say},
    workspace::journal_file::FoundEntry,
};

/// Returns the lesson as it was saved. Whatever `edit` does to the lesson's sightings is part of the change.
pub fn change_lesson(
    tx: &HomeTx,
    id: LessonId,
    authority: Authority,
    edit: impl FnOnce(&mut Lesson) -> Result<()>,
) -> Result<Lesson> {
    take_hand_edits(tx)?;
    let before = tx.db.lesson(id)?;
    let mut lesson = before.clone();
    edit(&mut lesson)?;
    ensure!(may_change(authority, &before, &lesson), "only the owner can change lesson {id} in that way");
    save(tx, &lesson)?;
    if lesson.until.is_some() {
        tx.db.wake(Wake::Schedule);
    }
    update_journal(tx, &lesson, Some(before.line()));
    Ok(lesson)
}

/// Stores a lesson that no one has decided on, and gives it its id.
pub fn create_lesson(tx: &HomeTx, mut lesson: Lesson) -> Result<Lesson> {
    ensure!(lesson.is_decidable(), "a new lesson is open or watched");
    lesson.id = LessonId(tx.db.insert(
        "INSERT INTO lessons (status, fingerprint, first_fingerprint, record) VALUES (?1, ?2, ?2, ?3)",
        (lesson.status(), fingerprint(&lesson.text), Json(&lesson)),
    )?);
    update_journal(tx, &lesson, None);
    Ok(lesson)
}

fn may_change(authority: Authority, before: &LessonState, after: &LessonState) -> bool {
    let is_decided = |it: &LessonState| matches!(it.status(), Status::Applied | Status::Rejected);
    let same_line = before.place == after.place;
    match authority {
        Authority::Owner => true,
        Authority::Learning => before == after || !(is_decided(before) || is_decided(after)),
        Authority::Forget => same_line && (before.status() == Status::Applied) == (after.status() == Status::Applied),
        // Each of these follows a line that has left its file or come back, and writes none of its own.
        Authority::HandEdit | Authority::OwnNote | Authority::EndDate => {
            same_line && before.place.is_some() && before.text == after.text
        }
        Authority::NewGroupId | Authority::Import => false,
    }
}

fn save(tx: &HomeTx, lesson: &Lesson) -> Result<()> {
    tx.db
        .run(
            "UPDATE lessons SET status = ?, fingerprint = ?, record = ? WHERE id = ?",
            (lesson.status(), fingerprint(&lesson.text), Json(lesson), lesson.id),
        )
        .map(drop)
}

/// Failing to write the journal loses nothing, and the next reflection mends it.
fn update_journal(tx: &HomeTx, lesson: &Lesson, earlier: Option<String>) {
    if let Err(error) = journal::write_entries(tx, std::slice::from_ref(lesson), earlier) {
        tracing::warn!("the journal was not updated: {error:#}");
    }
}

/// Counts a sighting, unless its message counts already. It is called within [`change_lesson`], which saves the lesson.
pub fn add_sighting(tx: &HomeTx, lesson: &mut Lesson, sighting: &Sighting) -> Result<bool> {
    let same_failure = |it: &Sighting| it.message.is_none() && it.case.is_some() && it.case == sighting.case;
    if (sighting.message.is_none() && tx.db.sightings(lesson.id)?.iter().any(same_failure))
        || !tx.db.add_sighting(lesson.id, sighting)?
    {
        return Ok(false);
    }
    let first = lesson.occurrences == 0;
    lesson.first_seen = if first { sighting.at } else { lesson.first_seen.min(sighting.at) };
    lesson.last_seen = if first { sighting.at } else { lesson.last_seen.max(sighting.at) };
    lesson.occurrences += 1;
    if let (Some(original), Some(case)) = (lesson.regression_of, sighting.case) {
        tx.db.add_occasion(original, case, Compliance::Broken, false)?;
    }
    let entry = json!({
        "lesson": lesson.id, "time": tx.minute(sighting.at), "kind": lesson.kind, "tag": lesson.tag,
        "topic": lesson.topic,
        "miss": lesson.miss, "fix": lesson.text, "quote": sighting.quote, "speaker": sighting.speaker,
    });
    let number = tx.db.state::<u64>(StateKey::SightingsLogged)?.unwrap_or(0) + 1;
    tx.db.set_state(StateKey::SightingsLogged, number)?;
    if let Err(error) = tx.files.log_sighting(tx.today(), number, &entry) {
        tracing::warn!("the daily log was not written: {error:#}");
    }
    Ok(true)
}

/// Takes over what the owner changed in the journal's entries. [`change_lesson`] does it first, and so does whatever
/// shows open lessons to the owner.
pub fn take_hand_edits(tx: &HomeTx) -> Result<()> {
    let Ok(mut journal) = journal::read(tx) else { return Ok(()) };
    let as_read = journal.to_string();
    // After a kill, their entries may be ahead of the record until the decision is carried out again.
    let deciding = tx.db.lessons_being_decided()?;
    for id in journal.unresolved().into_iter().filter(|id| !deciding.contains(id)) {
        if let Some(lesson) = tx.db.find_lesson(id)? {
            journal.release_copies(id, &one_line(&lesson.line()), lesson.awaits_owner());
        }
    }
    for mut lesson in tx.db.awaiting_lessons()?.into_iter().filter(|it| !deciding.contains(&it.id)) {
        let Some(FoundEntry { line, resolved, rule }) = journal.found(lesson.id) else { continue };
        let written: Vec<_> = journal::sources(tx, &lesson)?.into_iter().chain(lesson.reason.clone()).collect();
        journal.keep_owners_notes(lesson.id, &written);
        let mut problems = Vec::from_iter(resolved.then(|| say!(tx, "run.marker_set", id = lesson.id)));
        if let Some(rule) = rule.filter(|rule| *rule != one_line(&lesson.line()))
            && let Err(why) = take_rewording(tx, &mut lesson, &rule)?
        {
            journal.set_rule_aside(lesson.id);
            problems.push(say!(tx, "run.wording_kept", why = why));
        }
        for why in problems {
            tx.tell(tx.owner_conversation()?, say!(tx, "run.refused_entry", line = line, why = Markdown(why)))?;
            journal.put(&journal::entry(tx, &lesson)?);
        }
    }
    let text = journal.to_string();
    // A journal that can't be written must not stop a decision or a /forget.
    if text != as_read
        && let Err(error) = tx.files.write_journal(&text)
    {
        tracing::warn!("the journal was not updated: {error:#}");
    }
    Ok(())
}

/// The inner error says why the lesson can't read so.
fn take_rewording(tx: &HomeTx, lesson: &mut Lesson, rule: &str) -> Result<Result<(), String>> {
    if !lesson.has_wording() {
        return Ok(Err(plain_text(&say!(tx, "run.fixed_wording"))));
    }
    if let Err(why) = check_wording(tx.redactor, rule) {
        return Ok(Err(why.to_string()));
    }
    lesson.reword(rule);
    save(tx, lesson).map(Ok)
}
