//! The review: open lessons one card at a time. It analyses nothing.

use std::cmp::Reverse;

use anyhow::Result;

use super::{cards, offers};
use crate::{
    domain::{
        conversation::Conversation,
        lesson::{Lesson, Status},
        offer::{Form, Offer, Review},
        outgoing::Keyboard,
        wish::Deed,
    },
    home::Desk,
    lessons,
    store::Decision,
    wording::say,
};

pub fn begin_review(desk: &Desk, to: Conversation) -> Result<()> {
    let mut open = lessons::awaiting(desk)?;
    if open.is_empty() {
        return desk.tell(to, say!(desk, "review.empty", watched = desk.db.lessons(&[Status::Watch])?.len()));
    }
    open.sort_by_key(|lesson| (lesson.severity, Reverse(lesson.last_seen), Reverse(lesson.occurrences)));
    advance(
        desk,
        to,
        Review { total: open.len(), ahead: open.iter().map(|lesson| lesson.id).collect(), ..Review::default() },
    )
}

/// The number at the head of its card.
pub(super) fn position(review: &Review) -> usize {
    review.total - review.ahead.len()
}

fn advance(desk: &Desk, to: Conversation, mut review: Review) -> Result<()> {
    while !review.ahead.is_empty() {
        let lesson = desk.db.lesson(review.ahead.remove(0))?;
        if lesson.awaits_owner() {
            return draw(desk, to, review, &lesson);
        }
    }
    close(desk, to, &review)
}

fn draw(desk: &Desk, to: Conversation, review: Review, lesson: &Lesson) -> Result<()> {
    let card = cards::card(desk, lesson, Some((position(&review), review.total)))?;
    let offer = desk.db.add_offer(to, Form::Review(review), vec![offers::item_for(lesson)])?;
    offers::post(desk, &offer, format!("{card}\n\n{}", say!(desk, "review.hint")), false)
}

/// Shows a lesson afresh, in its place in the review if the offer was part of one.
pub(super) fn redraw(desk: &Desk, offer: &Offer, lesson: &Lesson) -> Result<()> {
    if offer.form != Form::Digest {
        offers::set_keyboard(desk, offer, Keyboard::new())?;
    }
    match &offer.form {
        Form::Review(review) => draw(desk, offer.conversation, review.clone(), lesson),
        _ => offers::offer_card(desk, offer.conversation, lesson),
    }
}

pub(super) fn close(desk: &Desk, to: Conversation, review: &Review) -> Result<()> {
    let (open, watched) = (lessons::awaiting(desk)?.len(), desk.db.lessons(&[Status::Watch])?.len());
    let Review { applied, skipped, rejected, .. } = review;
    desk.tell(
        to,
        say!(
            desk,
            "review.closed",
            applied = applied,
            skipped = skipped,
            rejected = rejected,
            open = open,
            watched = watched
        ),
    )
}

pub(super) fn follow(desk: &Desk, offer: &Offer, decision: &Decision) -> Result<()> {
    let (Form::Review(review), Some(item)) = (&offer.form, offer.items.first()) else { return Ok(()) };
    let (mut review, lesson) = (review.clone(), desk.db.lesson(item.lesson)?);
    match decision.outcome.as_ref().map(|outcome| outcome.deed) {
        None if lesson.awaits_owner() => return redraw(desk, offer, &lesson),
        None => {}
        Some(Deed::Skipped) => review.skipped += 1,
        Some(Deed::Rejected) => review.rejected += 1,
        Some(_) => review.applied += 1,
    }
    offers::set_keyboard(desk, offer, Keyboard::new())?;
    advance(desk, offer.conversation, review)
}
