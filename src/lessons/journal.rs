//! Keeps `learnings.md` in step with the lessons, and takes up what the owner types there.

use anyhow::Result;

use super::{check_wording, home_of, note};
use crate::{
    domain::{
        journal::{Entry, Journal, State},
        lesson::{Kind, Lesson, Source, Status},
        path::{Area, HomePath},
        text::{clip, one_line},
    },
    home::Desk,
    telegram::plain_text,
    wording::say,
};

const LONGEST_SUMMARY: usize = 160;

/// The journal is a view of the database, so failing to write it loses nothing, and the next run mends it.
pub fn sync(desk: &Desk, lesson: &Lesson) {
    if let Err(error) = sync_all(desk, std::slice::from_ref(lesson)) {
        tracing::warn!("the journal was not updated: {error:#}");
    }
}

pub fn sync_all(desk: &Desk, lessons: &[Lesson]) -> Result<()> {
    if lessons.is_empty() {
        return Ok(());
    }
    let mut journal = read(desk)?;
    for lesson in lessons {
        journal.put(&entry(desk, lesson)?);
    }
    desk.files.write_journal(&journal.to_string())
}

pub fn read(desk: &Desk) -> Result<Journal> {
    Ok(Journal::parse(&desk.text(&HomePath::journal())?))
}

/// An entry of the owner's that can't become a lesson.
pub struct Malformed {
    pub line: usize,
    /// None if it only lacks a proposed rule.
    pub problem: Option<String>,
}

/// Takes over each pending rule that the owner reworded in the file. It comes before any change to an open lesson,
/// which would otherwise write over their words.
pub fn take_rewordings(desk: &Desk) -> Result<()> {
    let mut open = desk.db.lessons(&[Status::Open])?;
    open.retain(Lesson::is_editable);
    let Some(Ok(journal)) = (!open.is_empty()).then(|| read(desk)) else { return Ok(()) };
    for mut lesson in open {
        let reworded = journal.pending_rule(lesson.id).filter(|rule| *rule != one_line(&lesson.line()));
        if let Some(rule) = reworded.filter(|rule| !lesson.text.is_empty() && check_wording(desk, rule).is_ok()) {
            (lesson.text, lesson.trigger) = (rule, None);
            desk.db.save_lesson(&lesson)?;
        }
    }
    Ok(())
}

/// Opens a rule for each pending entry that the owner typed.
pub fn take_up(desk: &Desk) -> Result<Vec<Malformed>> {
    let mut journal = read(desk)?;
    let mut malformed = Vec::new();
    let mut adopted = Vec::new();
    for typed in journal.typed() {
        let Some(rule) = &typed.rule else {
            malformed.push(Malformed { line: typed.line, problem: None });
            continue;
        };
        let draft = Lesson::new(Kind::Rule, &typed.topic, rule, Source::Owner, desk.now);
        match desk.db.attempt(|| note(desk, draft, None, None, true)) {
            Ok(noted) if noted.lesson.status == Status::Rejected => {
                let problem = plain_text(&say!(desk, "run.rejected_entry", id = noted.lesson.id));
                malformed.push(Malformed { line: typed.line, problem: Some(problem) });
            }
            Ok(noted) => {
                journal.adopt(&typed, noted.lesson.id);
                adopted.push(noted.lesson);
            }
            Err(error) => malformed.push(Malformed { line: typed.line, problem: Some(format!("{error:#}")) }),
        }
    }
    if !adopted.is_empty() {
        // Noting wrote entries of its own; this text, in which the owner's entries stand for them, replaces that.
        desk.files.write_journal(&journal.to_string())?;
    }
    adopted.extend(super::awaiting(desk)?);
    sync_all(desk, &adopted)?;
    Ok(malformed)
}

fn entry(desk: &Desk, lesson: &Lesson) -> Result<Entry> {
    let rule = one_line(&lesson.line());
    let resolved = |marker: &str| State::Resolved { marker: marker.to_owned(), summary: clip(&rule, LONGEST_SUMMARY) };
    let state = match lesson.status {
        Status::Open => State::Pending { source: source(desk, lesson)?, rule },
        Status::Error => State::Error { why: lesson.reason.clone().unwrap_or_default(), rule },
        Status::Applied => resolved(&applied_marker(desk, lesson)?),
        Status::Rejected => resolved("discarded"),
        Status::Watch => resolved("watched"),
        Status::Retired => resolved("retired"),
    };
    Ok(Entry { lesson: lesson.id, date: desk.day(lesson.first_seen), topic: lesson.topic.clone(), state })
}

fn source(desk: &Desk, lesson: &Lesson) -> Result<String> {
    Ok(match (desk.db.sightings(lesson.id)?.last(), lesson.source) {
        (Some(seen), _) => format!("{}, {}: “{}”", seen.speaker, desk.minute(seen.at), seen.quote),
        (None, Source::Owner) => "typed by the owner".into(),
        (None, _) => "proposed by the assistant".into(),
    })
}

fn applied_marker(desk: &Desk, lesson: &Lesson) -> Result<String> {
    let last = desk.db.decisions_on(lesson.id)?.pop().and_then(|decision| decision.outcome);
    let file = last.as_ref().and_then(|outcome| outcome.files.first()).map(|edit| edit.path.clone());
    let deed =
        last.map(|outcome| outcome.deed).filter(|deed| deed.lands()).map_or("promoted".into(), |deed| deed.to_string());
    let path = lesson.place.as_ref().map(|place| place.path.clone()).or(file);
    let place = match path.map_or_else(|| home_of(desk, lesson), Ok)?.area() {
        Area::Project => "project",
        Area::Skill => "skill",
        _ => "memory",
    };
    Ok(format!("{deed} → {place}"))
}
