//! Says what a decision really did: as a receipt, a line of history and a commit message.

use anyhow::Result;

use super::{
    changes::lost_lines,
    decision::{Decision, DecisionRequest},
};
use crate::{
    config::PromptReload,
    domain::{
        authority::Authority,
        buttons::ButtonAction,
        ids::DecisionId,
        lines,
        lines::entries_in_words,
        outgoing::Post,
        path::{Area, HomePath},
    },
    home::HomeTx,
    lessons::{DecisionEffect, DecisionOutcome, FileEdit, LessonState, Status, rival_of},
    store::ReceiptLine,
    text::{clip, one_line},
    wording::say,
};

const SHOWN: usize = 300;

fn shown(outcome: &DecisionOutcome, length: usize) -> String {
    clip(&one_line(&outcome.text), length)
}

fn files(outcome: &DecisionOutcome) -> String {
    outcome.files.iter().map(|edit| edit.path.as_str()).collect::<Vec<_>>().join(", ")
}

/// What was done, in a line, with its text below.
pub fn summary(tx: &HomeTx, outcome: &DecisionOutcome) -> String {
    let head = match (outcome.effect, outcome.files.first()) {
        (DecisionEffect::Promoted | DecisionEffect::Refined | DecisionEffect::Relocated, None) => {
            say!(tx, "receipt.in_place")
        }
        (DecisionEffect::Promoted | DecisionEffect::Refined, Some(edit))
            if let Some(state) = landed_rule(outcome, edit) =>
        {
            match state.everywhere {
                true => say!(tx, "receipt.everywhere"),
                false => say!(tx, "receipt.for_owner"),
            }
        }
        (DecisionEffect::Enforced, _) => match outcome
            .lessons
            .iter()
            .find(|edit| edit.after.place.is_some() || edit.before.check != edit.after.check)
            .and_then(|edit| edit.after.check.as_ref())
        {
            Some(check) => format!("✅ {}", check.describe(tx.words())),
            None => say!(tx, "receipt.unchecked"),
        },
        (DecisionEffect::Demoted, _) if outcome.lessons.iter().all(|edit| edit.after.place.is_none()) => {
            say!(tx, "receipt.to_log")
        }
        (DecisionEffect::Removed, None) => say!(tx, "receipt.retired"),
        (DecisionEffect::Saved, _) => say!(tx, "receipt.saved"),
        (DecisionEffect::Removed, Some(edit)) if edit.path.is_note() => say!(tx, "receipt.removed_note"),
        (DecisionEffect::Undone, _) => undone(tx, outcome),
        (effect, first) => {
            say!(tx, format!("receipt.{effect}"), file = first.map(|edit| edit.path.as_str()).unwrap_or_default())
        }
    };
    format!("{head}\n{}", say!(tx, "receipt.text", text = shown(outcome, SHOWN)))
}

/// An undo may take a line out or, if it undoes an undo, put it back.
fn undone(tx: &HomeTx, outcome: &DecisionOutcome) -> String {
    let count = |text: &Option<String>| lines::entries(text.as_deref().unwrap_or_default()).len();
    match outcome.files.as_slice() {
        [edit] if edit.path.is_note() && count(&edit.after) < count(&edit.before) => say!(tx, "receipt.undone_save"),
        [edit] if edit.path.is_note() && count(&edit.after) > count(&edit.before) => say!(tx, "receipt.undone_removal"),
        [edit] if count(&edit.after) < count(&edit.before) => say!(tx, "receipt.undone_out", file = edit.path),
        [edit] | [edit, _] | [_, edit] if count(&edit.after) > count(&edit.before) => {
            say!(tx, "receipt.undone_back", file = edit.path)
        }
        [] if outcome.lessons.iter().any(|edit| edit.before.status() == Status::Rejected) => {
            say!(tx, "receipt.undone_open")
        }
        [] if outcome.lessons.iter().any(|edit| edit.before.pinned && !edit.after.pinned) => {
            say!(tx, "receipt.undone_pin")
        }
        [] if outcome.lessons.iter().any(|edit| edit.after.pinned && !edit.before.pinned) => {
            say!(tx, "receipt.undone_unpin")
        }
        [] if let Some(edit) = outcome.lessons.iter().find(|edit| edit.before.check != edit.after.check) => {
            let now =
                edit.after.check.as_ref().map_or_else(|| say!(tx, "receipt.unchecked"), |it| it.describe(tx.words()));
            format!("{}. {now}", say!(tx, "receipt.undone"))
        }
        _ if outcome
            .lessons
            .iter()
            .any(|it| it.before.everywhere && !it.after.everywhere && it.after.place.is_some()) =>
        {
            say!(tx, "receipt.undone_widening")
        }
        _ => say!(tx, "receipt.undone"),
    }
}

pub fn receipt(tx: &HomeTx, decision: &Decision) -> String {
    let Some(outcome) = &decision.outcome else {
        let refused = say!(tx, "receipt.refused", why = decision.problem.as_deref().unwrap_or_default());
        // One answer may approve several lessons.
        let DecisionRequest::Approve { lesson, .. } = decision.request else { return refused };
        let line = tx.db.lesson(lesson).map(|it| clip(&one_line(&it.line()), SHOWN)).unwrap_or_default();
        return if line.is_empty() { refused } else { format!("{refused}\n{}", say!(tx, "receipt.text", text = line)) };
    };
    let held = tx.settings.prompt_reload == PromptReload::Restart
        && outcome.files.iter().any(|edit| edit.path.area() == Area::Project);
    let replaces = matches!(outcome.effect, DecisionEffect::Promoted | DecisionEffect::Refined | DecisionEffect::Saved);
    let rival = outcome.lessons.iter().find(|it| it.before.place.is_none() && it.after.status() == Status::Retired);
    let lost = rival.map_or_else(|| lost_lines(&outcome.files), |it| clip(&one_line(&it.before.text), SHOWN));
    let lost = Some(lost).filter(|lost| replaces && !lost.is_empty());
    let reversed =
        |it: &FileEdit| FileEdit { path: it.path.clone(), before: it.after.clone(), after: it.before.clone() };
    let back = (outcome.effect == DecisionEffect::Undone)
        .then(|| lost_lines(&Vec::from_iter(outcome.files.iter().map(reversed))));
    let back = back.filter(|back| !back.is_empty() && *back != shown(outcome, SHOWN));
    let own_words = match &decision.request {
        DecisionRequest::Approve { terms, .. } => terms.condition.as_ref(),
        DecisionRequest::Reject { reason, .. } => reason.as_ref(),
        _ => None,
    };
    let notes = [
        own_words.map(|words| say!(tx, "receipt.own_words", text = clip(&one_line(words), SHOWN))),
        lost.map(|text| say!(tx, "card.replaces", text = text)),
        matches!(rival_waits(tx, &decision.request), Ok(true)).then(|| say!(tx, "receipt.rival_waits")),
        back.map(|text| say!(tx, "receipt.back", text = text)),
        decision.problem.as_ref().map(|why| say!(tx, "receipt.problem", why = why)),
        decision.commit.as_ref().map(|sha| say!(tx, "receipt.commit", sha = sha)),
        held.then(|| say!(tx, "receipt.held")),
    ];
    [summary(tx, outcome)].into_iter().chain(notes.into_iter().flatten()).collect::<Vec<_>>().join("\n\n")
}

/// Keeping the old one of two proposals doesn't approve it.
fn rival_waits(tx: &HomeTx, request: &DecisionRequest) -> Result<bool> {
    let DecisionRequest::Reject { lesson, .. } = request else { return Ok(false) };
    Ok(rival_of(tx, &tx.db.lesson(*lesson)?)?.is_some_and(|rival| rival.awaits_owner()))
}

pub(super) fn post(tx: &HomeTx, decision: &Decision, in_checkout: bool) -> Result<()> {
    // A skip is answered by the next card.
    let is_skip = matches!(decision.request, DecisionRequest::Skip(_));
    let Some(to) = decision.asker.receipt_to.filter(|_| !is_skip) else { return Ok(()) };
    if let (DecisionRequest::Save { change, .. }, Some(turn)) = (&decision.request, decision.asker.turn) {
        match &decision.outcome {
            Some(outcome) => return tx.db.add_to_receipt(turn, &note_lines(tx, decision.id, &change.path, outcome)?),
            // While its turn runs, a refused save is answered by the tool's error.
            None if tx.db.is_running(turn)? => return Ok(()),
            None => {}
        }
    }
    let mut text = receipt(tx, decision);
    let mut keyboard = Vec::new();
    if let Some(outcome) = &decision.outcome {
        if let Some(skill) = outcome.files.iter().find(|edit| in_checkout && edit.path.area() == Area::Skill) {
            text = format!("{text}\n\n{}", say!(tx, "receipt.uncommitted", file = skill.path));
        }
        if outcome.effect != DecisionEffect::Undone {
            keyboard.push(vec![ButtonAction::Undo(decision.id).button(say!(tx, "button.undo"))]);
        }
    }
    let silent = decision.asker.authority == Authority::EndDate;
    let post = tx.db.post(&Post { silent, ..Post::notice(to, text).with_keyboard(keyboard) })?;
    tx.db.note_receipt(decision.id, post)
}

fn note_lines(tx: &HomeTx, id: DecisionId, path: &HomePath, outcome: &DecisionOutcome) -> Result<Vec<ReceiptLine>> {
    let is_named = path.area() == Area::TopicNotes && *path != HomePath::topic_notes("");
    let head = match outcome.effect {
        DecisionEffect::Removed if is_named => say!(tx, "receipt.removed_from", name = path.stem()),
        DecisionEffect::Removed => say!(tx, "receipt.removed_note"),
        _ if tx.db.shared_notes(None)?.contains(path) => say!(tx, "receipt.saved_shared", name = path.stem()),
        _ if is_named => say!(tx, "receipt.saved_in", name = path.stem()),
        _ => say!(tx, "receipt.saved"),
    };
    let undo = Some(ButtonAction::Undo(id).button(say!(tx, "button.undo")));
    let mut lines =
        vec![ReceiptLine { head, text: clip(&entries_in_words(&outcome.text), SHOWN), undo, decision: Some(id) }];
    let lost = lost_lines(&outcome.files);
    if outcome.effect == DecisionEffect::Saved && !lost.is_empty() {
        lines.push(ReceiptLine { head: say!(tx, "receipt.replaces"), text: lost, undo: None, decision: None });
    }
    Ok(lines)
}

pub(super) fn log_line(tx: &HomeTx, decision: &Decision) -> String {
    let mut line = format!("{} #{}", tx.local(decision.at).format("%Y-%m-%d %H:%M %Z"), decision.id);
    if let Some(outcome) = &decision.outcome {
        line += &format!(" {}", outcome.effect);
        match (&decision.request, decision.request.lesson()) {
            (DecisionRequest::Undo(id), _) => line += &format!(" #{id}"),
            (_, Some(lesson)) => line += &format!(" lesson {lesson}"),
            _ => {}
        }
        if !outcome.files.is_empty() {
            line += &format!(" in {}", files(outcome));
        }
        line += &format!(": {}", shown(outcome, 500));
        line.extend(outcome.note.iter().map(|note| format!(" ({})", one_line(note))));
    }
    line
}

pub(super) fn commit_message(id: DecisionId, outcome: &DecisionOutcome) -> String {
    format!("{}: {}\n\nReverse it with `examen undo {id}`.", outcome.effect, shown(outcome, 60))
}

/// The lesson whose line a decision put into project.md.
fn landed_rule<'a>(outcome: &'a DecisionOutcome, file: &FileEdit) -> Option<&'a LessonState> {
    let mut states = outcome.lessons.iter().map(|edit| &edit.after);
    states.find(|it| file.path.area() == Area::Project && it.status() == Status::Applied && it.place.is_some())
}
