//! What `learnings.md` says of each lesson. The journal is a view of the database.

use anyhow::Result;

use super::{
    lesson::{Lesson, Source},
    place::home_of,
    status::Status,
};
use crate::{
    domain::path::Area,
    home::HomeTx,
    text::{clip, one_line},
    workspace::journal_file::{EntryState, Journal, JournalEntry},
};

const MAX_SUMMARY_CHARS: usize = 160;

/// Rewrites these lessons' entries. `earlier` is a wording that one of them has just lost.
pub(super) fn write_entries(tx: &HomeTx, lessons: &[Lesson], earlier: Option<String>) -> Result<()> {
    let mut journal = read(tx)?;
    let as_read = journal.to_string();
    for lesson in lessons {
        match journal.found(lesson.id) {
            None if !lesson.awaits_owner() => continue,
            Some(found) if found.resolved => {
                journal.keep_owners_summary(lesson.id, &wordings(tx, lesson, earlier.clone())?)
            }
            _ => {}
        }
        journal.put(&entry(tx, lesson)?);
    }
    let text = journal.to_string();
    if text == as_read { Ok(()) } else { tx.files.write_journal(&text) }
}

/// Rewrites the entry of each lesson that is open, or that the journal takes for open.
pub fn refresh(tx: &HomeTx) -> Result<()> {
    let mut lessons = tx.db.awaiting_lessons()?;
    for id in read(tx)?.unresolved() {
        lessons.extend(tx.db.find_lesson(id)?.filter(|lesson| !lesson.awaits_owner()));
    }
    write_entries(tx, &lessons, None)
}

/// Every wording that the lesson has had.
fn wordings(tx: &HomeTx, lesson: &Lesson, earlier: Option<String>) -> Result<Vec<String>> {
    let edits = tx.db.outcomes_for(lesson.id)?.into_iter().flat_map(|it| it.lessons);
    let states = edits.filter(|edit| edit.id == lesson.id).flat_map(|edit| [edit.before, edit.after]);
    let decided = states.map(|state| Lesson { state, ..lesson.clone() }.line());
    Ok(decided
        .chain([lesson.line()])
        .chain(lesson.proposed_as.clone())
        .chain(earlier)
        .map(|it| one_line(&it))
        .collect())
}

pub fn read(tx: &HomeTx) -> Result<Journal> {
    Ok(Journal::parse(&tx.files.read_journal()?))
}

pub(super) fn entry(tx: &HomeTx, lesson: &Lesson) -> Result<JournalEntry> {
    let rule = one_line(&lesson.line());
    let resolved =
        |marker: &str| EntryState::Resolved { marker: marker.to_owned(), summary: clip(&rule, MAX_SUMMARY_CHARS) };
    let state = match lesson.status() {
        Status::Open => EntryState::Pending { source: sources(tx, lesson)?.pop().unwrap_or_default(), rule },
        Status::Error => EntryState::Error { why: lesson.reason.clone().unwrap_or_default(), rule },
        Status::Applied => resolved(&applied_marker(tx, lesson)?),
        Status::Rejected => resolved("discarded"),
        Status::Watch => resolved("watched"),
        Status::Retired => resolved("retired"),
    };
    Ok(JournalEntry { lesson: lesson.id, date: tx.day(lesson.first_seen), topic: lesson.topic.clone(), state })
}

/// Every source that the lesson's entry has named, the present one last.
pub(super) fn sources(tx: &HomeTx, lesson: &Lesson) -> Result<Vec<String>> {
    let origin = match lesson.source {
        Source::Owner => "typed by the owner",
        Source::Import => "imported",
        _ => "proposed by the assistant",
    };
    let sightings = tx.db.sightings(lesson.id)?.into_iter();
    let quotes = sightings.map(|seen| format!("{}, {}: “{}”", seen.speaker, tx.minute(seen.at), seen.quote));
    Ok([origin.to_owned()].into_iter().chain(quotes).collect())
}

fn applied_marker(tx: &HomeTx, lesson: &Lesson) -> Result<String> {
    let last = tx.db.outcomes_for(lesson.id)?.pop();
    let file = last.as_ref().and_then(|outcome| outcome.files.first()).map(|edit| edit.path.clone());
    let effect = last
        .map(|outcome| outcome.effect)
        .filter(|effect| effect.lands())
        .map_or("promoted".into(), |effect| effect.to_string());
    let path = lesson.place.as_ref().map(|place| place.path.clone()).or(file);
    let place = match path.map_or_else(|| home_of(tx, lesson), Ok)?.area() {
        Area::Project => "project",
        Area::Skill => "skill",
        _ => "memory",
    };
    Ok(format!("{effect} → {place}"))
}
