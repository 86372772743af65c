//! The review: open lessons one card at a time. It analyses nothing.

use std::cmp::Reverse;

use anyhow::Result;

use super::{
    cards,
    load::LOOK_BACK,
    request::{ApprovalRequest, RequestKind, ReviewProgress},
    requests,
    routing::QUESTION_TIMEOUT,
};
use crate::{
    approval::Decision,
    domain::{conversation::Conversation, ids::LessonId, outgoing::Keyboard},
    home::HomeTx,
    lessons::{DecisionEffect, Layer, Lesson, Status, take_hand_edits},
    wording::say,
};

pub fn begin_review(tx: &HomeTx, to: Conversation) -> Result<()> {
    take_hand_edits(tx)?;
    let mut open = tx.db.awaiting_lessons()?;
    if open.is_empty() {
        return tx.tell(to, say!(tx, "review.empty", watched = watched(tx)?));
    }
    open.sort_by_key(|lesson| {
        (!lesson.is_owners_own(), lesson.severity, Reverse(lesson.last_seen), Reverse(lesson.occurrences))
    });
    advance(
        tx,
        to,
        ReviewProgress {
            total: open.len(),
            ahead: open.iter().map(|lesson| lesson.id).collect(),
            ..ReviewProgress::default()
        },
    )
}

fn watched(tx: &HomeTx) -> Result<usize> {
    Ok(tx.db.lessons(&[Status::Watch])?.iter().filter(|lesson| lesson.layer() == Some(Layer::Log)).count())
}

fn advance(tx: &HomeTx, to: Conversation, mut review: ReviewProgress) -> Result<()> {
    while !review.ahead.is_empty() {
        let lesson = tx.db.lesson(review.ahead.remove(0))?;
        if lesson.awaits_owner() {
            return draw(tx, to, review, &lesson, false);
        }
    }
    close(tx, to, &review)
}

fn draw(tx: &HomeTx, to: Conversation, review: ReviewProgress, lesson: &Lesson, detailed: bool) -> Result<()> {
    let card = if detailed { cards::details(tx, lesson)? } else { cards::digest_item(tx, lesson)? };
    let text = format!("\\[{}/{}\\] {card}\n\n{}", review.position(), review.total, say!(tx, "review.hint"));
    let request = tx.db.add_request(to, RequestKind::Review(review), vec![requests::item_for(lesson)])?;
    requests::post(tx, &ApprovalRequest { detailed, ..request }, text, false)
}

/// Takes a card's buttons away. Its review can no longer go on from it.
fn leave(tx: &HomeTx, card: &ApprovalRequest) -> Result<()> {
    tx.db.update_request(card.id, |card| card.passed = true)?;
    requests::set_keyboard(tx, card, Keyboard::new())
}

/// Goes on from this card, if its review stands at it.
pub(super) fn go_on(tx: &HomeTx, card: &ApprovalRequest, count: impl FnOnce(&mut ReviewProgress)) -> Result<()> {
    let Some(mut review) = card.review().cloned() else { return Ok(()) };
    count(&mut review);
    leave(tx, card)?;
    advance(tx, card.conversation, review)
}

/// Ends the review, if it stands at this card.
pub(super) fn stop(tx: &HomeTx, card: &ApprovalRequest) -> Result<()> {
    let Some(review) = card.review() else { return Ok(()) };
    leave(tx, card)?;
    close(tx, card.conversation, review)
}

/// Ends the review whose card is on the screen. False if there is none.
pub fn end_review(tx: &HomeTx, here: Conversation) -> Result<bool> {
    let Some(card) = tx.db.request_in_focus(here)?.filter(|card| card.review().is_some()) else { return Ok(false) };
    stop(tx, &card).map(|()| true)
}

/// The card at which a review stands, if it was shown a short while ago.
fn recent_card(tx: &HomeTx, here: Conversation) -> Result<Option<ApprovalRequest>> {
    for id in tx.db.recent_messages(here, LOOK_BACK)?.into_iter().filter_map(|it| it.approval_request) {
        if let Some(card) = tx.db.approval_request(id)?.filter(|it| matches!(it.kind, RequestKind::Review(_))) {
            return Ok(Some(card).filter(|card| !card.passed && tx.now - card.at < QUESTION_TIMEOUT));
        }
    }
    Ok(None)
}

/// Shows a review's card again after an aside. False if no review is under way.
pub fn resume_review(tx: &HomeTx, here: Conversation) -> Result<bool> {
    let Some(card) = recent_card(tx, here)? else { return Ok(false) };
    match requests::undecided(tx, &card)?.pop() {
        Some((_, lesson)) => redraw(tx, &card, &lesson, card.detailed),
        None => go_on(tx, &card, |_| {}),
    }
    .map(|()| true)
}

/// Shows a lesson afresh, in its place in the review if that stands at this request.
pub fn redraw(tx: &HomeTx, request: &ApprovalRequest, lesson: &Lesson, detailed: bool) -> Result<()> {
    if request.kind != RequestKind::Digest {
        leave(tx, request)?;
    }
    match request.review() {
        Some(review) => draw(tx, request.conversation, review.clone(), lesson, detailed),
        None => requests::show_card(tx, request.conversation, lesson, detailed),
    }
}

fn close(tx: &HomeTx, to: Conversation, review: &ReviewProgress) -> Result<()> {
    let (open, watched) = (tx.db.awaiting_lessons()?.len(), watched(tx)?);
    let ReviewProgress { applied, skipped, rejected, .. } = review;
    tx.tell(
        to,
        say!(
            tx,
            "review.closed",
            applied = applied,
            skipped = skipped,
            rejected = rejected,
            open = open,
            watched = watched
        ),
    )
}

pub(super) fn follow(tx: &HomeTx, card: &ApprovalRequest, decision: &Decision) -> Result<()> {
    let Some(item) = card.items.first() else { return Ok(()) };
    let (lesson, effect) = (tx.db.lesson(item.lesson)?, decision.outcome.as_ref().map(|outcome| outcome.effect));
    if lesson.awaits_owner() && effect != Some(DecisionEffect::Skipped) {
        return redraw(tx, card, &lesson, card.detailed);
    }
    go_on(tx, card, |review| match effect {
        None => {}
        Some(DecisionEffect::Skipped) => review.skipped += 1,
        Some(DecisionEffect::Rejected) => review.rejected += 1,
        Some(_) => review.applied += 1,
    })
}

/// Shows a lesson in full after a test: in its review if that still stands at it, else on a card of its own.
pub fn show_again(tx: &HomeTx, to: Conversation, id: LessonId) -> Result<()> {
    let lesson = tx.db.lesson(id)?;
    let in_review = recent_card(tx, to)?.filter(|card| card.items.iter().any(|item| item.lesson == id));
    match in_review.or(tx.db.cards_for(id)?.pop().filter(|card| card.conversation == to && !card.passed)) {
        Some(card) if lesson.is_decidable() => redraw(tx, &card, &lesson, true),
        _ => requests::show_card(tx, to, &lesson, true),
    }
}
