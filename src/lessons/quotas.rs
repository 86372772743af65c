//! How many lessons a guest or a reflection may open, so that nothing crowds out the owner's own. The rest are watched.

use anyhow::{Result, ensure};
use chrono::Duration;

use crate::{access::Caller, home::HomeTx, store::sql::At};

const MAX_OPENED_IN_A_GUEST_TURN: usize = 2;
const MAX_OPENED_IN_A_GUEST_DAY: u32 = 5;
const MAX_RECORDED_IN_A_GUEST_DAY: u32 = 20;
/// Of all guests together. Each has an entry in the journal while it waits.
const MAX_WAITING_OF_GUESTS: usize = 20;

/// Whether the turn may open one more lesson. Fails if it may not even record one.
pub(super) fn may_open(tx: &HomeTx, caller: &Caller, from_owner: bool) -> Result<bool> {
    if !caller.is_owner && !guest_may_open(tx, caller)? {
        return Ok(false);
    }
    if let Some(first) = caller.run_from {
        // The model may come to the guests first, so theirs don't use up the owner's share.
        let opened = tx.db.count(
            "SELECT count(*) FROM turn_lessons JOIN turns ON turns.id = turn_id JOIN lessons ON lessons.id = lesson_id
             WHERE turn_id >= ?1 AND opened AND origin = 'reflection' AND (NOT ?2 OR record ->> 'from_owner')",
            (first, from_owner),
        )?;
        if opened as usize >= tx.settings.learning.lessons_per_run {
            return Ok(false);
        }
    }
    Ok(from_owner || tx.db.awaiting_lessons()?.iter().filter(|it| !it.from_owner).count() < MAX_WAITING_OF_GUESTS)
}

fn guest_may_open(tx: &HomeTx, caller: &Caller) -> Result<bool> {
    let today = tx.db.one(
        "SELECT count(*), count(*) FILTER (WHERE opened) FROM turns JOIN turn_lessons ON turn_id = turns.id
         WHERE started_at > ? AND started_at <= ? AND user_id = ?",
        (At(tx.now - Duration::days(1)), At(tx.now), caller.turn.user),
        |row| row.try_into(),
    )?;
    let (recorded, opened): (u32, u32) = today.unwrap_or_default();
    ensure!(recorded < MAX_RECORDED_IN_A_GUEST_DAY, "enough was recorded for this person today; record nothing more");
    let in_turn = tx.db.turn_lessons(caller.turn.id)?.iter().filter(|it| it.opened).count();
    Ok(in_turn < MAX_OPENED_IN_A_GUEST_TURN && opened < MAX_OPENED_IN_A_GUEST_DAY)
}
