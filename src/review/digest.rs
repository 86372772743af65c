//! The digest: the few lessons most worth the owner's attention, in one message.

use anyhow::Result;
use chrono::{Duration, Timelike};

use super::{
    cards,
    request::{ApprovalRequest, RequestKind},
    requests,
};
use crate::{
    domain::{authority::Authority, conversation::Conversation, outgoing::Post, work::RunTrigger},
    home::HomeTx,
    lessons::{Lesson, Source, Transition, Verdict, change_lesson, take_hand_edits},
    telegram::render,
    wording::say,
};

/// An hour short of a week, so that a run which ends a little sooner doesn't slip a day.
const IGNORED_INTERVAL: Duration = Duration::hours(7 * 24 - 1);
const RECENT_DECISIONS: usize = 10;
const MIN_TO_JUDGE_PLAYBOOK: usize = 5;

pub struct Digest {
    pub trigger: RunTrigger,
    /// How many turns the run read.
    pub turns: usize,
    /// Lines about the run itself, in Markdown.
    pub notes: Vec<String>,
}

#[derive(Default)]
pub struct PostedDigest {
    /// In Markdown.
    pub text: String,
    pub lessons: Vec<Lesson>,
    pub notes: Vec<String>,
}

/// None if there is no reason to send one.
pub fn post_digest(tx: &HomeTx, to: Conversation, mut digest: Digest) -> Result<Option<PostedDigest>> {
    take_hand_edits(tx)?;
    let (mut lessons, untested): (Vec<_>, Vec<_>) =
        tx.db.awaiting_lessons()?.into_iter().partition(|lesson| lesson.tested().is_some_and(|it| !it.replay_due));
    let scheduled = digest.trigger == RunTrigger::Scheduled;
    let idle = lessons.is_empty() && digest.turns == 0 && digest.notes.is_empty();
    if scheduled && (idle || is_being_ignored(tx)?) {
        return Ok(None);
    }
    // An item that has been put off gives way to a new one of the same weight.
    lessons.sort_by_key(|it| {
        (
            it.verdict() == Some(Verdict::Discard),
            !it.is_owners_own(),
            it.severity,
            !it.from_owner,
            it.source == Source::Upkeep,
            std::cmp::Reverse(tx.day(it.last_seen)),
        )
    });
    let waiting = lessons.len().saturating_sub(tx.settings.learning.digest_items) + untested.len();
    lessons.truncate(tx.settings.learning.digest_items);
    digest.notes.extend((waiting > 0).then(|| say!(tx, "digest.waiting", count = waiting)));
    let silent = is_quiet_hour(tx);

    if lessons.is_empty() {
        let line =
            if digest.turns == 0 { say!(tx, "digest.idle") } else { say!(tx, "digest.nothing", count = digest.turns) };
        let text = [line].into_iter().chain(digest.notes.clone()).collect::<Vec<_>>().join("\n");
        tx.db.post(&Post { silent, ..Post::notice(to, &text) })?;
        return Ok(Some(PostedDigest { text, lessons, notes: digest.notes }));
    }
    digest.notes.extend(mostly_rejected(tx)?.then(|| say!(tx, "digest.playbook")));
    let text = digest_text(tx, &lessons, &digest.notes)?;
    let request = tx.db.add_request(to, RequestKind::Digest, lessons.iter().map(requests::item_for).collect())?;
    let notes = (render(&text).len() == 1).then(|| digest.notes.clone());
    requests::post(tx, &ApprovalRequest { notes, ..request }, text.clone(), silent)?;
    for discarded in lessons.iter().filter(|lesson| lesson.verdict() == Some(Verdict::Discard)) {
        change_lesson(tx, discarded.id, Authority::Learning, |lesson| lesson.advance(Transition::Watch, tx.now))?;
    }
    Ok(Some(PostedDigest { text, lessons, notes: digest.notes }))
}

pub(super) fn digest_text(tx: &HomeTx, lessons: &[Lesson], notes: &[String]) -> Result<String> {
    let mut blocks = vec![say!(tx, "digest.title", count = lessons.len())];
    for (number, lesson) in (1..).zip(lessons) {
        blocks.push(format!("{number}\\. {}", cards::digest_item(tx, lesson)?));
    }
    blocks.extend((!notes.is_empty()).then(|| notes.join("\n")));
    let first =
        |fits: fn(&Lesson) -> bool| lessons.iter().position(|it| it.is_decidable() && fits(it)).map(|nth| nth + 1);
    blocks.extend(first(|_| true).map(|number| say!(tx, "digest.hint", number = number)));
    blocks.extend(first(|it| it.conflict().is_some()).map(|number| say!(tx, "digest.conflict_hint", number = number)));
    Ok(blocks.join("\n\n"))
}

fn is_quiet_hour(tx: &HomeTx) -> bool {
    let (hour, from, until) =
        (tx.local(tx.now).hour(), tx.settings.learning.quiet_from, tx.settings.learning.quiet_until);
    if from <= until { (from..until).contains(&hour) } else { hour >= from || hour < until }
}

/// After several digests in a row drew no answer, they come weekly.
fn is_being_ignored(tx: &HomeTx) -> Result<bool> {
    let patience = tx.settings.learning.ignored_digests as usize;
    let recent = tx.db.digests(None, patience)?;
    let (Some(last), Some(first)) = (recent.first(), recent.last()) else { return Ok(false) };
    let decided_elsewhere =
        tx.db.decisions(RECENT_DECISIONS)?.iter().any(|it| it.request.lesson().is_some() && it.at > first.at);
    let ignored = recent.len() == patience && recent.iter().all(|digest| !digest.answered) && !decided_elsewhere;
    Ok(ignored && (Duration::zero()..IGNORED_INTERVAL).contains(&(tx.now - last.at)))
}

fn mostly_rejected(tx: &HomeTx) -> Result<bool> {
    let rejections = tx.db.latest_rejections(RECENT_DECISIONS)?;
    Ok(rejections.len() >= MIN_TO_JUDGE_PLAYBOOK && 2 * rejections.iter().filter(|it| **it).count() > rejections.len())
}
