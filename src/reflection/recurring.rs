//! A topic that keeps coming up makes one todo.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::Duration;

use crate::{
    config::Chore,
    domain::ids::LessonId,
    home::HomeTx,
    lessons::{Lesson, Severity, Status},
    telegram::plain_text,
    text::fingerprint,
    wording::say,
};

/// Returns a line for each todo that it made.
pub(super) fn note_recurring(tx: &HomeTx) -> Result<Vec<String>> {
    let limits = &tx.settings.housekeeping;
    if limits.disabled.contains(&Chore::TodoCreate) {
        return Ok(Vec::new());
    }
    let mut topics = BTreeMap::<String, Vec<Lesson>>::new();
    for (id, sighting) in tx.db.sightings_since(tx.now - Duration::days(limits.recurring_days.into()))? {
        let lesson = tx.db.lesson(id)?;
        let topic = fingerprint(&lesson.topic);
        if lesson.status() != Status::Rejected
            && (lesson.from_owner || lesson.status() == Status::Applied)
            && tx.db.topic_covered_until(&topic)?.is_none_or(|until| sighting.at > until)
        {
            topics.entry(topic).or_default().push(lesson);
        }
    }
    let mut done = Vec::new();
    for (topic, seen) in topics.into_iter().filter(|(_, seen)| seen.len() >= limits.recurring_count.max(1)) {
        let mut sources: Vec<LessonId> = seen.iter().map(|lesson| lesson.id).collect();
        sources.sort();
        sources.dedup();
        let title =
            say!(tx, "todos.recurring", topic = seen[0].topic, count = seen.len(), days = limits.recurring_days);
        tx.db.add_todo(&plain_text(&title), Severity::High, Some(&topic), &sources)?;
        done.push(format!("{}: the topic {} recurs", Chore::TodoCreate, seen[0].topic));
    }
    Ok(done)
}
