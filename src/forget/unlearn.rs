//! Takes a message out of the lessons: their evidence, their examples and their words.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono::SubsecRound;
use serde::{Serialize, de::DeserializeOwned};

use super::{findings::Findings, uses::MessageUses};
use crate::{
    domain::{
        authority::Authority,
        ids::{LessonId, TurnId},
    },
    home::HomeTx,
    lessons::{Assessment, Kind, Lesson, Plan, Sighting, Source, Status, Transition, change_lesson},
    store::sql::{self, Json},
    text::{contains_quote, one_line},
    workspace::{FORGOTTEN, RecordSubject, Scrubber},
};

/// The fields of a lesson that tell about it, and those that approving it would put in force.
pub(super) const COMMENTS: [&str; 6] = ["topic", "miss", "proposed_as", "reason", "example", "broader"];
pub(super) const WORDING: [&str; 7] = ["text", "trigger", "wording", "content", "new", "left", "description"];

/// Erases the lessons that rested on the message alone and aren't applied, and scrubs those that stay.
pub(super) fn unlearn(tx: &HomeTx, uses: &MessageUses, found: &mut Findings) -> Result<()> {
    drop_examples(tx, uses, &uses.own_turns, found)?;
    let mut unfounded = drop_sightings(tx, uses, found)?;
    unfounded.extend(proposed_without_a_quote(tx, uses)?);
    unfounded.retain(|it| may_change(uses, it) && it.source != Source::Owner);
    unfounded.extend(typed_in_command(tx, uses)?);
    for lesson in unfounded {
        erase_with_offshoots(tx, uses, lesson.id, found)?;
    }
    for id in made_in_view(tx, uses)? {
        scrub_lesson(tx, uses, id, found)?;
    }
    scrub_later_quotes(tx, uses, found)
}

/// A lesson keeps a reply of the turn that it was replayed on.
pub(super) fn drop_examples(tx: &HomeTx, uses: &MessageUses, cases: &[TurnId], found: &mut Findings) -> Result<()> {
    let replayed = "SELECT DISTINCT lesson_id FROM sightings WHERE case_turn IN (SELECT value FROM json_each(?))";
    for id in tx.db.all(replayed, [Json(cases)], |row| row.get(0))? {
        let examples = drop_example(tx, uses, id, found)?;
        found.examples.extend(examples);
    }
    Ok(())
}

/// Returns its replies.
fn drop_example(tx: &HomeTx, uses: &MessageUses, id: LessonId, found: &mut Findings) -> Result<Vec<String>> {
    let mut replies = Vec::new();
    found.without_example.insert(id);
    change(tx, uses, id, found, |lesson| {
        let replayed = lesson.assessment.as_mut().and_then(|it| it.replay.as_mut()?.example.take());
        replies.extend(lesson.example.take().into_iter().chain(replayed).flat_map(<[String; 2]>::from));
        Ok(())
    })?;
    Ok(replies)
}

/// The stored copy of a card or a digest shows a lesson cut short and among other words, so it goes whole.
fn change(
    tx: &HomeTx,
    uses: &MessageUses,
    id: LessonId,
    found: &mut Findings,
    edit: impl FnOnce(&mut Lesson) -> Result<()>,
) -> Result<Lesson> {
    if found.changed.insert(id) {
        tx.db.run(
            "UPDATE messages SET text = ?1 WHERE id > ?2 AND offer_id NOTNULL AND EXISTS
             (SELECT 1 FROM offers, json_each(record, '$.items')
             WHERE offers.id = offer_id AND value ->> 'lesson' = ?3)",
            (FORGOTTEN, uses.message.row, id),
        )?;
    }
    change_lesson(tx, id, Authority::Forget, edit)
}

/// A guest's message never reaches a lesson that the owner taught.
fn may_change(uses: &MessageUses, lesson: &Lesson) -> bool {
    uses.spared.is_none() || !lesson.from_owner || lesson.person == uses.author
}

/// A breach that Examen noticed itself quotes the reply. Returns the lessons that have no sighting left.
fn drop_sightings(tx: &HomeTx, uses: &MessageUses, found: &mut Findings) -> Result<Vec<Lesson>> {
    let rows: Vec<_> = uses.replies.iter().chain([&uses.message]).map(|it| it.row).collect();
    let quoting = rows.iter().map(|row| tx.db.lessons_quoting(*row)).collect::<Result<Vec<_>>>()?;
    let mut unfounded = Vec::new();
    for id in BTreeSet::from_iter(quoting.concat()) {
        let (gone, left): (Vec<_>, Vec<_>) =
            tx.db.sightings(id)?.into_iter().partition(|it| it.message.is_some_and(|row| rows.contains(&row)));
        drop_example(tx, uses, id, found)?;
        let lesson = change(tx, uses, id, found, |lesson| {
            for sighting in &gone {
                tx.db.run("DELETE FROM sightings WHERE lesson_id = ? AND message = ?", (id, sighting.message))?;
            }
            lesson.occurrences = left.len().try_into()?;
            Ok(())
        })?;
        gone.into_iter().for_each(|it| found.add(RecordSubject::Quote(id, it.speaker), it.quote));
        unfounded.extend(left.is_empty().then_some(lesson));
    }
    Ok(unfounded)
}

fn proposed_without_a_quote(tx: &HomeTx, uses: &MessageUses) -> Result<Vec<Lesson>> {
    let mut lessons = Vec::new();
    for &turn in &uses.own_turns {
        for noted in tx.db.turn_lessons(turn)?.into_iter().filter(|it| it.opened) {
            lessons.push(tx.db.lesson(noted.lesson)?);
        }
    }
    lessons.retain(|it| it.source == Source::Talk && it.occurrences == 0);
    Ok(lessons)
}

/// The lessons that the owner logged or reworded with this very message.
fn typed_in_command(tx: &HomeTx, uses: &MessageUses) -> Result<Vec<Lesson>> {
    if !uses.is_command() || uses.spared.is_some() {
        return Ok(Vec::new());
    }
    let mut lessons = tx.db.all_lessons()?;
    lessons.retain(|it| {
        let is_logged = it.source == Source::Owner && it.first_seen.trunc_subsecs(0) == uses.message.at;
        (is_logged || it.proposed_as.is_some()) && contains_quote(&uses.message.text, &it.text)
    });
    Ok(lessons)
}

/// The lessons that were first recorded by a turn which had the message in view.
fn made_in_view(tx: &HomeTx, uses: &MessageUses) -> Result<Vec<LessonId>> {
    tx.db.all(
        "SELECT lesson_id FROM turn_lessons AS noted WHERE turn_id IN (SELECT value FROM json_each(?))
         AND NOT EXISTS (SELECT 1 FROM turn_lessons WHERE lesson_id = noted.lesson_id AND turn_id < noted.turn_id)",
        [Json(Vec::from_iter(uses.viewers.union(&uses.retellings)))],
        |row| row.get(0),
    )
}

fn erase_with_offshoots(tx: &HomeTx, uses: &MessageUses, id: LessonId, found: &mut Findings) -> Result<()> {
    let lesson = tx.db.lesson(id)?;
    if lesson.status() == Status::Applied || found.erased.contains(&id) {
        return Ok(());
    }
    for lesson in drop_from_housekeeping(tx, uses, &lesson, found)?.into_iter().chain([lesson]) {
        erase(tx, uses, lesson, found)?;
    }
    Ok(())
}

fn erase(tx: &HomeTx, uses: &MessageUses, lesson: Lesson, found: &mut Findings) -> Result<()> {
    let id = lesson.id;
    let quotes = tx.db.sightings(id)?.into_iter().map(|it| it.quote);
    change(tx, uses, id, found, |lesson| {
        tx.db.remove_sightings(id)?;
        lesson.occurrences = 0;
        lesson.set_text(FORGOTTEN.into());
        lesson.topic = FORGOTTEN.into();
        lesson.miss.clear();
        lesson.proposed_as = None;
        lesson.check = None;
        lesson.example = None;
        lesson.assessment = None;
        lesson.plan = Plan::Add;
        lesson.advance(Transition::Retire, tx.now)
    })?;
    tx.db.forget_first_wording(id)?;
    drop_conflicts_with(tx, uses, id, found)?;
    found.erased.insert(id);
    let line = lesson.line();
    for text in [line, lesson.state.text, lesson.miss].into_iter().chain(lesson.proposed_as).chain(quotes) {
        found.add(RecordSubject::Lesson(id), text);
    }
    // A topic is too common a word to be looked for anywhere else.
    found.subjects.entry(RecordSubject::Lesson(id)).or_default().push(lesson.topic);
    Ok(())
}

/// Takes its words out of its todo and of the lists of removals. Returns the tips that were only proposed from it.
fn drop_from_housekeeping(tx: &HomeTx, uses: &MessageUses, of: &Lesson, found: &mut Findings) -> Result<Vec<Lesson>> {
    tx.db.run(
        "UPDATE todos SET title = ?, topic = NULL, closed_at = coalesce(closed_at, ?) WHERE sources = json_array(?)",
        (FORGOTTEN, tx.db.stamp(), of.id),
    )?;
    let line = one_line(&of.line());
    let scrubber = Scrubber::new([&line]);
    let lists =
        "SELECT lessons.id FROM lessons, json_each(record, '$.plan.remove') WHERE lessons.id > ?1 AND value = ?1";
    for id in tx.db.all(lists, [of.id], |row| row.get(0))? {
        change(tx, uses, id, found, |lesson| scrub_fields(lesson, &scrubber, &WORDING).map(drop))?;
        tx.db.forget_first_wording(id)?;
        found.subjects.entry(RecordSubject::Lesson(id)).or_default();
    }
    let mut tips = tx.db.lessons_worded(&line)?;
    tips.retain(|it| it.source == Source::Upkeep && it.kind == Kind::Procedure && it.status() != Status::Applied);
    tips.retain(|it| it.id > of.id && of.from_owner);
    Ok(tips)
}

/// A lesson that contradicts a proposal holds its words. One that is still open is tested anew.
fn drop_conflicts_with(tx: &HomeTx, uses: &MessageUses, rival: LessonId, found: &mut Findings) -> Result<()> {
    let opposed = "SELECT id FROM lessons WHERE record ->> '$.assessment.rival' = ?";
    for id in tx.db.all(opposed, [rival], |row| row.get(0))? {
        change(tx, uses, id, found, |lesson| {
            let tested = lesson.assessment.take().filter(|_| !lesson.awaits_owner());
            lesson.assessment = tested.map(|tested| Assessment { conflict: None, rival: None, ..tested });
            Ok(())
        })?;
        found.subjects.entry(RecordSubject::Lesson(id)).or_default();
    }
    Ok(())
}

/// Its wording stays if it is in force, or if somebody else said the same.
fn scrub_lesson(tx: &HomeTx, uses: &MessageUses, id: LessonId, found: &mut Findings) -> Result<()> {
    let mut lesson = tx.db.lesson(id)?;
    if found.erased.contains(&id) || !may_change(uses, &lesson) {
        return Ok(());
    }
    found.subjects.entry(RecordSubject::Lesson(id)).or_default();
    let (message, record) = (found.message_scrubber(), found.record_scrubber());
    let is_echoed = |it: &Sighting| {
        let is_authors =
            it.message.map(|row| tx.db.message(row)).transpose()?.flatten().and_then(|it| it.user) == Some(uses.author);
        Ok(it.is_by_person() && !is_authors && message.text(&it.quote).is_some())
    };
    let echoes = tx.db.sightings(id)?.iter().map(is_echoed).collect::<Result<Vec<_>>>()?;
    let keeps_wording = lesson.status() == Status::Applied || echoes.contains(&true);
    let is_reworded = !keeps_wording && scrub_fields(&mut lesson, &message, &WORDING)?;
    if is_reworded && !lesson.text.replace(FORGOTTEN, "").contains(char::is_alphanumeric) {
        return erase_with_offshoots(tx, uses, id, found);
    }
    if scrub_fields(&mut lesson, &record, &COMMENTS)? || is_reworded {
        change(tx, uses, id, found, |stored| {
            scrub_fields(stored, &record, &COMMENTS)?;
            if is_reworded { scrub_fields(stored, &message, &WORDING).map(drop) } else { Ok(()) }
        })?;
    }
    if is_reworded {
        tx.db.forget_first_wording(id)?;
        found.reworded.insert(id);
    }
    Ok(())
}

/// A later message that repeats this one may be quoted in its turn.
fn scrub_later_quotes(tx: &HomeTx, uses: &MessageUses, found: &mut Findings) -> Result<()> {
    let later: Vec<(i64, LessonId, Sighting)> = tx.db.all(
        "SELECT sightings.* FROM messages JOIN sightings ON message = messages.id
         WHERE turn_id IN (SELECT value FROM json_each(?1)) AND messages.id > ?2 AND (?3 IS NULL OR user_id IS NOT ?3)",
        (Json(&uses.viewers), uses.message.row, uses.spared),
        |row| Ok((row.get("id")?, row.get("lesson_id")?, sql::json(row, "record")?)),
    )?;
    let scrubber = found.message_scrubber();
    for (row, id, mut sighting) in later {
        if scrubber.in_place(&mut sighting.quote) {
            let save = "UPDATE sightings SET record = ? WHERE id = ?";
            change(tx, uses, id, found, |_| tx.db.run(save, (Json(&sighting), row)).map(drop))?;
            found.subjects.entry(RecordSubject::Quote(id, sighting.speaker)).or_default();
        }
    }
    Ok(())
}

/// Scrubs the fields of these names, at any depth. Returns whether any changed.
pub(super) fn scrub_fields<T: Serialize + DeserializeOwned>(
    record: &mut T,
    scrubber: &Scrubber,
    keys: &[&str],
) -> Result<bool> {
    let mut value = serde_json::to_value(&*record)?;
    let changed = scrubber.value(&mut value, keys);
    if changed {
        *record = serde_json::from_value(value)?;
    }
    Ok(changed)
}
