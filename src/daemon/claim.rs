//! Chooses what in a conversation's inbox becomes its next turn.

use std::time::Duration;

use anyhow::Result;

use super::request::begin;
use crate::{
    access,
    domain::{
        conversation::{Conversation, Scope},
        work::Work,
    },
    home::HomeTx,
    store::{QueuedWork, StateKey, Turn},
};

/// How long after its last part an album, a split paste or a batch of forwards is taken to be whole.
const GATHERING_PAUSE: Duration = Duration::from_millis(900);
const RATE_WINDOW: chrono::Duration = chrono::Duration::seconds(61);

pub(super) enum NextWork {
    Nothing,
    /// All who are waiting are over the rate limit for so long.
    Throttled(Duration),
    /// More may still be arriving; this many entries wait so far.
    Gathering(usize, Duration),
    Turn(Box<Turn>, Vec<Work>),
}

/// `gathered` is what the last `Gathering` counted.
pub(super) fn claim(tx: &HomeTx, here: Conversation, mut gathered: usize) -> Result<NextWork> {
    loop {
        let mut inbox = tx.db.inbox(here)?;
        let Some(first) = inbox.first() else { return Ok(NextWork::Nothing) };
        if let Some(turn) = first.turn {
            // This write fails while the disk is full, before the model is paid for an answer that can't be kept.
            tx.db.set_state(StateKey::ResumedAt, tx.now)?;
            return Ok(NextWork::Turn(tx.db.turn(turn)?.into(), tx.db.work_of_turn(turn)?));
        }
        if tx.scope(here.chat)? != Scope::Owner && tx.db.state(StateKey::Paused)? == Some(true) {
            return Ok(NextWork::Nothing);
        }
        if !tx.is_owner(first.user)? {
            match next_in_line(tx, here)? {
                Ok(row) if row == first.id => {}
                Ok(row) => inbox = tx.db.inbox_from(here, row)?,
                Err(wait) => return Ok(NextWork::Throttled(wait)),
            }
        }
        let Some(first) = inbox.first() else { return Ok(NextWork::Nothing) };
        if !access::admits(tx, first.user, here.chat)? {
            tx.db.dequeue(first.id)?;
            continue;
        }
        let mut batch = batch(&inbox, first);
        if batch.len() != gathered && batch.last().is_some_and(|it| may_continue(it)) {
            return Ok(NextWork::Gathering(batch.len(), GATHERING_PAUSE));
        }
        let asked: Vec<_> = batch.iter().filter(|it| !is_overheard(it)).filter_map(|it| album(it)).collect();
        for unasked in batch.extract_if(.., |it| is_overheard(it) && album(it).is_none_or(|it| !asked.contains(&it))) {
            tx.db.dequeue(unasked.id)?;
        }
        match begin(tx, here, &batch)? {
            Some((turn, works)) => return Ok(NextWork::Turn(turn.into(), works)),
            None => batch.iter().try_for_each(|it| tx.db.dequeue(it.id).map(drop))?,
        }
        gathered = 0;
    }
}

/// The first row of the owner, who waits for no guest, or of the first person within the rate limit. Past the limit
/// messages wait, and join into one turn; none is dropped. If all are past it, the time until one no longer is.
fn next_in_line(tx: &HomeTx, here: Conversation) -> Result<Result<i64, Duration>> {
    let (waiting, owner) = (tx.db.waiting_people(here)?, tx.shell_user()?);
    if let Some((_, row)) = waiting.iter().find(|(user, _)| *user == owner) {
        return Ok(Ok(*row));
    }
    let mut wait = RATE_WINDOW;
    for (user, row) in waiting {
        let recent = tx.db.turn_times(user, tx.now - chrono::Duration::minutes(1))?;
        match recent.first().filter(|_| recent.len() >= tx.settings.limits.guest_messages_per_minute as usize) {
            Some(oldest) => wait = wait.min(*oldest + RATE_WINDOW - tx.now),
            None => return Ok(Ok(row)),
        }
    }
    Ok(Err(wait.to_std().unwrap_or_default()))
}

/// What one person said in a row, and the rest of their albums even if someone spoke in between.
fn batch<'a>(inbox: &'a [QueuedWork], first: &'a QueuedWork) -> Vec<&'a QueuedWork> {
    let joins = |it: &QueuedWork| {
        matches!(it.work, Work::Message(_))
            && (it.user, it.session, it.private) == (first.user, first.session, first.private)
    };
    let (in_a_row, later) = inbox.split_at(inbox.iter().take_while(|it| joins(it)).count().max(1));
    let albums: Vec<_> = in_a_row.iter().filter_map(album).collect();
    let strays = later.iter().filter(|it| joins(it) && album(it).is_some_and(|it| albums.contains(&it)));
    in_a_row.iter().chain(strays).collect()
}

fn album(queued: &QueuedWork) -> Option<&str> {
    if let Work::Message(said) = &queued.work { said.album.as_deref() } else { None }
}

fn may_continue(queued: &QueuedWork) -> bool {
    matches!(&queued.work, Work::Message(said) if said.may_continue || said.album.is_some())
}

fn is_overheard(queued: &QueuedWork) -> bool {
    matches!(&queued.work, Work::Message(said) if said.overheard)
}
