//! Looking back at decisions, and choosing one to undo.

use anyhow::Result;
use serde_json::json;

use super::response::{Response, View, refusal};
use crate::{
    approval::{Decision, DecisionRequest, DecisionState, diff_of, summary},
    domain::ids::DecisionId,
    home::HomeTx,
    lessons::DecisionEffect,
    text::clip,
    wording::{Markdown, fenced, say},
};

const UNDO_LOOKS_BACK: usize = 200;
const SHORT_DIFF_LINES: usize = 8;

pub(super) fn entry(tx: &HomeTx, decision: &Decision, whole_diff: bool, undo_with: &str) -> Option<String> {
    let outcome = decision.outcome.as_ref()?;
    let mut blocks = vec![say!(
        tx,
        "history.entry",
        id = decision.id,
        when = tx.minute(decision.at),
        what = Markdown(summary(tx, outcome))
    )];
    blocks.extend(outcome.note.iter().map(|note| say!(tx, "history.note", note = note)));
    if !outcome.files.is_empty() {
        let diff = diff_of(&outcome.files);
        let short: Vec<_> = diff.lines().take(SHORT_DIFF_LINES).map(|line| clip(line, 200)).collect();
        let more = if diff.lines().count() > SHORT_DIFF_LINES { "\n…" } else { "" };
        blocks.push(fenced("diff", &if whole_diff { diff } else { short.join("\n") + more }));
    }
    let commit = decision.commit.iter().map(|sha| say!(tx, "receipt.commit", sha = sha));
    let revert = match decision.state {
        DecisionState::Undone => say!(tx, "history.undone"),
        _ => say!(tx, "history.revert", command = format!("{undo_with} {}", decision.id)),
    };
    blocks.push(commit.chain([revert]).collect::<Vec<_>>().join(" · "));
    Some(blocks.join("\n\n"))
}

/// The latest decisions, oldest first.
pub fn history(tx: &HomeTx, at_most: usize, at_shell: bool) -> Result<View> {
    let mut decisions = tx.db.decisions(at_most)?;
    decisions.reverse();
    let undo_with = if at_shell { "examen undo" } else { "/undo" };
    let entries: Vec<_> = decisions.iter().filter_map(|decision| entry(tx, decision, false, undo_with)).collect();
    let rows = decisions.iter().filter_map(|decision| {
        let outcome = decision.outcome.as_ref()?;
        Some(json!({
            "id": decision.id, "time": decision.at, "action": outcome.effect, "lesson": decision.request.lesson(),
            "text": outcome.text,
            "note": outcome.note, "files": outcome.files.iter().map(|edit| &edit.path).collect::<Vec<_>>(),
            "diff": diff_of(&outcome.files), "commit": decision.commit,
            "undone": decision.state == DecisionState::Undone,
        }))
    });
    let markdown = if entries.is_empty() { say!(tx, "history.none") } else { entries.join("\n\n") };
    Ok(View { rows: rows.collect(), ..View::of(markdown) })
}

pub fn one_decision(tx: &HomeTx, id: DecisionId) -> Result<String> {
    let shown = tx.db.find_decision(id)?.and_then(|decision| entry(tx, &decision, true, "/undo"));
    shown.ok_or_else(|| refusal(&say!(tx, "refused.no_decision", id = id)))
}

/// Without an id, the owner's latest decision that still stands.
pub fn undo(tx: &HomeTx, id: Option<DecisionId>) -> Result<Response> {
    if let Some(id) = id {
        return Ok(Response::Decide(DecisionRequest::Undo(id)));
    }
    for decision in tx.db.decisions_by(tx.shell_user()?, UNDO_LOOKS_BACK)? {
        let worth_undoing = decision.outcome.as_ref().is_some_and(|it| {
            !matches!(it.effect, DecisionEffect::Undone | DecisionEffect::Skipped | DecisionEffect::Ended)
        });
        if decision.state == DecisionState::Done && worth_undoing {
            return Ok(Response::Decide(DecisionRequest::Undo(decision.id)));
        }
    }
    Err(refusal(&say!(tx, "history.nothing_to_undo")))
}
