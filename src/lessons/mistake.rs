//! The real mistake behind a lesson, and the checks that it admits.

use anyhow::Result;

use super::lesson::Lesson;
use crate::{
    checks::{Candidate, Mistake, candidates},
    home::HomeTx,
};

const UNCRITICISED_REPLIES: usize = 20;

/// Empty for a lesson that rests on no person's words about a reply that is still stored.
pub fn check_candidates(tx: &HomeTx, lesson: &Lesson) -> Result<Vec<Candidate>> {
    let Some(sighting) = tx.db.last_complaint(lesson)?.filter(|_| lesson.shapes_replies()) else {
        return Ok(Vec::new());
    };
    let Some(complaint) = sighting.message.map(|row| tx.db.message(row)).transpose()?.flatten() else {
        return Ok(Vec::new());
    };
    // A wish that opens a conversation has no reply to complain of, but the answer to it may break it already.
    let Some(case) = sighting.case.or(complaint.turn).map(|id| tx.db.turn(id)).transpose()? else {
        return Ok(Vec::new());
    };
    if case.private {
        return Ok(Vec::new());
    }
    let answers = complaint.turn.map(|turn| tx.db.messages_of_turn(turn)).transpose()?.unwrap_or_default();
    let accepted = answers.iter().find(|it| it.user.is_none() && it.reactions.iter().any(|emoji| emoji == "👍"));
    let mut uncriticised = Vec::new();
    for turn in tx.db.uneventful_turns(UNCRITICISED_REPLIES)? {
        if tx.scope(turn.conversation.chat)? == lesson.scope {
            uncriticised.extend(turn.reply);
        }
    }
    let mut tools_called = tx.db.tools_called(case.id)?;
    tools_called.retain(|tool| tool != "lesson_record");
    Ok(candidates(&Mistake {
        owner_words: &complaint.text,
        rule: &lesson.line(),
        request: if sighting.case.is_some() { &case.said } else { "" },
        bad_reply: case.reply.as_deref().unwrap_or_default(),
        accepted_reply: accepted.map(|it| it.text.as_str()),
        uncriticised: &uncriticised,
        tools_called: &tools_called,
    }))
}
