//! Takes a message's words out of the decisions. What is in force stays, so that it can be undone.

use anyhow::Result;

use super::{
    findings::Findings,
    unlearn::{COMMENTS, WORDING, scrub_fields},
    uses::MessageUses,
};
use crate::{
    approval::{Decision, DecisionRequest, DecisionState},
    domain::{authority::Authority, ids::RequestId},
    home::HomeTx,
    lessons::{DecisionEffect, DecisionOutcome, LessonEdit, change_lesson},
    store::{
        TakeBack,
        sql::{At, Json},
    },
    text::contains_quote,
    workspace::{FORGOTTEN, RecordSubject, Scrubber},
};

/// The fields in which an answer that waits for its confirmation keeps the owner's words.
const ANSWER_WORDS: [&str; 4] = ["reason", "refine", "edit", "keep_both"];

/// Erases what the owner typed in an answer to a card: the reason for a rejection, and an answer that was shown back.
pub(super) fn erase_own_words(tx: &HomeTx, uses: &MessageUses, found: &mut Findings) -> Result<()> {
    if !uses.is_command() || uses.spared.is_some() {
        return Ok(());
    }
    let confirmed = erase_from_confirmations(tx, uses)?;
    let is_from_message = |decision: &Decision, reason: &String| {
        confirmed.contains(reason)
            || (decision.at == uses.message.at && uses.message.edits > 0)
            || contains_quote(&uses.message.text, reason)
    };
    let mut rejections = Vec::new();
    for decision in decisions_of(tx, uses, found)? {
        if let DecisionRequest::Reject { lesson, reason: Some(reason) } = decision.request.clone()
            && is_from_message(&decision, &reason)
        {
            rejections.push((decision, lesson, reason));
        }
    }
    // The same reason at a later time was typed again.
    let first = rejections.first().map(|(decision, ..)| decision.at);
    for (mut decision, lesson, reason) in rejections.into_iter().filter(|(decision, ..)| Some(decision.at) == first) {
        let erase = |text: &mut Option<String>| drop(text.take_if(|text| *text == reason));
        change_lesson(tx, lesson, Authority::Forget, |lesson| {
            erase(&mut lesson.reason);
            Ok(())
        })?;
        decision.request = DecisionRequest::Reject { lesson, reason: None };
        tx.db.save_decision(&decision)?;
        for mut later in decisions_of(tx, uses, found)?.into_iter().filter(|it| it.id >= decision.id) {
            let Some(outcome) = later.outcome.as_mut() else { continue };
            let Some(edit) = outcome.lessons.iter_mut().find(|edit| edit.id == lesson) else { continue };
            [&mut edit.before.reason, &mut edit.after.reason, &mut outcome.note].into_iter().for_each(erase);
            tx.db.save_decision(&later)?;
        }
        found.add(RecordSubject::Decision(decision.id), reason);
    }
    found.texts.extend(confirmed);
    Ok(())
}

/// Returns the words. Such a confirmation can't be tapped any more.
fn erase_from_confirmations(tx: &HomeTx, uses: &MessageUses) -> Result<Vec<String>> {
    let kept: Vec<(RequestId, String)> = tx.db.all(
        "SELECT offers.id, atom FROM offers, json_tree(record, '$.form.confirm.answers')
         WHERE form = 'confirm' AND chat_id = ?1 AND type = 'text' AND key IN (SELECT value FROM json_each(?2))
         AND iif(record ->> '$.form.confirm.held' IS NULL, datetime(record ->> 'at') = ?4,
                 record ->> '$.form.confirm.held' IN (SELECT value FROM json_each(?3)))",
        (uses.message.conversation.chat, Json(ANSWER_WORDS), Json(&uses.own_turns), At(uses.message.at)),
        |row| row.try_into(),
    )?;
    for (id, words) in &kept {
        let mut scrubbed = Ok(false);
        tx.db.update_request(*id, |request| {
            scrubbed = scrub_fields(&mut request.kind, &Scrubber::new([words]), &ANSWER_WORDS);
            request.answered = true;
        })?;
        scrubbed?;
        tx.db.run("UPDATE messages SET text = ? WHERE id > ? AND offer_id = ?", (FORGOTTEN, uses.message.row, id))?;
    }
    Ok(kept.into_iter().map(|(_, words)| words).collect())
}

/// Brings the decisions in line with the lessons that changed, and erases the notes of its turns that aren't in force.
pub(super) fn scrub(tx: &HomeTx, uses: &MessageUses, found: &mut Findings, how: TakeBack) -> Result<()> {
    let as_stored = decisions_of(tx, uses, found)?;
    let mut decisions = as_stored.clone();
    let (message, record) = (found.message_scrubber(), found.record_scrubber());
    for decision in &mut decisions {
        follow_lessons(decision, found, &message, &record)?;
    }
    for nth in 0..decisions.len() {
        let decision = &mut decisions[nth];
        let turn = decision.asker.turn.filter(|_| how == TakeBack::Forget && is_out_of_force(decision));
        let words = match (decision.request.lesson(), turn) {
            (Some(id), _) if found.erased.contains(&id) => words_of(decision),
            (None, Some(turn)) if uses.own_turns.contains(&turn) => words_of(decision),
            (None, Some(turn)) if uses.viewers.contains(&turn) => {
                words_of(decision).filter(|words| message.text(words).is_some())
            }
            _ => None,
        };
        if let Some(words) = words {
            // A note that was never saved can't be saved any more.
            if turn.is_some() && decision.state != DecisionState::Undone {
                decision.state = DecisionState::Refused;
            }
            erase_from(&mut decisions[nth..], words, found);
        }
    }
    for (decision, before) in decisions.iter().zip(as_stored) {
        if decision.request != before.request || decision.outcome != before.outcome {
            tx.db.save_decision(decision)?;
            found.subjects.entry(RecordSubject::Decision(decision.id)).or_default();
        }
    }
    Ok(())
}

/// Those that may hold something of the message, oldest first.
fn decisions_of(tx: &HomeTx, uses: &MessageUses, found: &Findings) -> Result<Vec<Decision>> {
    tx.db.decisions_since(uses.message.at, &uses.own_turns, &Vec::from_iter(found.changed.iter().copied()))
}

fn is_out_of_force(decision: &Decision) -> bool {
    use DecisionState::{Done, Planned, Wanted, Written};
    !matches!(decision.state, Wanted | Planned | Written | Done)
}

/// What a decision was to add. A removal's text was there before the message.
fn words_of(decision: &Decision) -> Option<String> {
    let words = match (&decision.outcome, &decision.request) {
        (Some(outcome), _) if outcome.effect != DecisionEffect::Removed => &outcome.text,
        (None, DecisionRequest::Save { text, .. }) => text,
        _ => return None,
    };
    Some(words.clone()).filter(|words| !words.is_empty() && words != FORGOTTEN)
}

/// Erases the words from the first decision, and from the later ones that keep a copy of the same file or lesson.
fn erase_from(decisions: &mut [Decision], words: String, found: &mut Findings) {
    let Some((first, later)) = decisions.split_first_mut() else { return };
    let mut texts = vec![words.clone()];
    // The text of a whole note is only the start of it.
    if let DecisionRequest::Save { change, .. } = &first.request
        && first.outcome.as_ref().is_none_or(|it| it.files.iter().all(|edit| edit.before.is_none()))
    {
        texts.push(change.edit.new_text().to_owned());
    }
    let scrubber = Scrubber::new(&texts);
    let source = first.outcome.clone();
    let overlaps =
        |it: &&mut Decision| matches!((&it.outcome, &source), (Some(own), Some(source)) if own.overlaps(source));
    for decision in [first].into_iter().chain(later.iter_mut().filter(overlaps)) {
        let prose = decision.outcome.iter_mut().flat_map(DecisionOutcome::prose).chain(decision.request.prose());
        if prose.fold(false, |changed, text| scrubber.in_place(text) | changed) {
            found.add(RecordSubject::Decision(decision.id), words.clone());
        }
    }
}

/// A decision keeps the state of each lesson that it changed, from before and after.
fn follow_lessons(decision: &mut Decision, found: &Findings, message: &Scrubber, record: &Scrubber) -> Result<()> {
    let own = decision.request.lesson();
    let Some(outcome) = &mut decision.outcome else { return Ok(()) };
    // A decision on another lesson may have retired an erased one, and undoing that must not bring its words back.
    let never_stood = |it: &LessonEdit| it.before.place.is_none() && it.after.place.is_none();
    outcome
        .lessons
        .retain(|it| !(found.erased.contains(&it.id) && own.is_some_and(|own| own != it.id) && never_stood(it)));
    for edit in outcome.lessons.iter_mut().filter(|it| found.changed.contains(&it.id)) {
        let is_erased = found.erased.contains(&edit.id);
        for state in [&mut edit.before, &mut edit.after] {
            if is_erased || found.without_example.contains(&edit.id) {
                state.example = None;
            }
            if is_erased {
                state.check = None;
                state.text = FORGOTTEN.into();
            } else if found.reworded.contains(&edit.id) {
                scrub_fields(state, message, &WORDING)?;
            }
            if found.subjects.contains_key(&RecordSubject::Lesson(edit.id)) {
                scrub_fields(state, record, &COMMENTS)?;
            }
        }
    }
    if outcome.lessons.iter().any(|it| found.reworded.contains(&it.id)) {
        message.in_place(&mut outcome.text);
    }
    // The wording that the owner's own replaced.
    if let Some(note) = &mut outcome.note
        && own.is_some_and(|id| found.subjects.contains_key(&RecordSubject::Lesson(id)))
    {
        record.in_place(note);
    }
    Ok(())
}
