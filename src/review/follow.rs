//! What follows a decision in the chat: whatever showed its lesson now shows the outcome and loses its buttons, a
//! review moves on, and a finished digest is tallied.

use anyhow::Result;

use super::{
    cards,
    digest::digest_text,
    request::{ApprovalRequest, RequestKind},
    requests, walk,
};
use crate::{
    approval::Decision,
    domain::outgoing::Post,
    home::HomeTx,
    lessons::{Lesson, Status},
    wording::say,
};

pub fn after_decision(tx: &HomeTx, decision: &Decision) -> Result<()> {
    let through = decision.asker.approval_request.map(|id| tx.db.approval_request(id)).transpose()?.flatten();
    if let Some(card @ ApprovalRequest { kind: RequestKind::Review(_), .. }) = &through {
        walk::follow(tx, card, decision)?;
    }
    let edits = decision.outcome.iter().flat_map(|it| &it.lessons);
    let changed: Vec<_> =
        edits.filter(|edit| edit.before.status() != edit.after.status()).map(|edit| edit.id).collect();
    for &id in &changed {
        let lesson = tx.db.lesson(id)?;
        for card in tx.db.cards_for(id)?.iter().filter(|card| !(card.passed && card.conversation.is_terminal())) {
            let is_detailed = card.detailed && !card.passed && lesson.is_decidable();
            let text = if is_detailed { cards::details(tx, &lesson)? } else { cards::short_card(tx, &lesson)? };
            requests::refresh(tx, card, Some(text))?;
        }
    }
    let lists_change = |digest: &ApprovalRequest| digest.items.iter().any(|item| changed.contains(&item.lesson));
    let digest = match through.clone().filter(|it| it.kind == RequestKind::Digest) {
        Some(answered) => Some(answered),
        None => tx.db.digests(None, 1)?.pop().filter(lists_change),
    };
    let Some(digest) = digest else { return Ok(()) };
    // One answer may decide several items, and the digest is edited once, after the last.
    if tx.db.pending_decisions()?.iter().any(|next| next.asker.approval_request == Some(digest.id)) {
        return Ok(());
    }
    let lessons = digest.items.iter().map(|item| tx.db.lesson(item.lesson)).collect::<Result<Vec<_>>>()?;
    requests::refresh(tx, &digest, digest.notes.as_ref().map(|notes| digest_text(tx, &lessons, notes)).transpose()?)?;
    let was_answered = through.is_some_and(|it| matches!(it.kind, RequestKind::Digest | RequestKind::Card))
        && decision.outcome.is_some();
    if !was_answered || lessons.iter().any(Lesson::awaits_owner) {
        return Ok(());
    }
    let count = |status| lessons.iter().filter(|it| it.status() == status).count();
    let tally = say!(tx, "digest.tally", applied = count(Status::Applied), rejected = count(Status::Rejected));
    tx.db.post(&Post { silent: true, ..Post::notice(digest.conversation, tally) }).map(drop)
}
