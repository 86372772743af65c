//! Commands that anyone may give about their own conversation.

use anyhow::Result;

use super::response::refusal;
use crate::{
    domain::{
        conversation::Conversation,
        event::Incoming,
        ids::TurnId,
        work::{MessageOrigin, Work},
    },
    forget::{ask_to_forget, make_message_private},
    home::HomeTx,
    reflection::stop_keeping_cards,
    reminders::{reminder_post, scheduler, task},
    store::{ConversationState, QueuedWork, StoredMessage, TurnState},
    wording::say,
};

fn next_session(state: &mut ConversationState) {
    state.session += 1;
    state.summary = None;
    state.summarised_to = TurnId(0);
    state.quiet_at = None;
}

pub fn start_afresh(tx: &HomeTx, here: Conversation) -> Result<String> {
    if tx.db.conversation(here)?.quiet_at.is_some() {
        scheduler::wrap_up_quietly(tx, here)?;
    }
    tx.db.update_conversation(here, next_session)?;
    Ok(if tx.db.conversation(here)?.private { say!(tx, "new.private") } else { say!(tx, "new.done") })
}

pub fn stop(tx: &HomeTx, message: &Incoming) -> Result<String> {
    let (here, user) = (message.conversation, message.from.id);
    let whose = (!tx.is_owner(user)?).then_some(user);
    let running = tx.db.inbox(here)?.into_iter().find(|it| whose.is_none_or(|user| it.user == user));
    let mut stopped = false;
    if let Some(QueuedWork { turn: Some(turn), work, .. }) = running {
        let turn = tx.db.turn(turn)?;
        stop_keeping_cards(tx, &turn)?;
        stopped = true;
        if let Work::Reminder { text, due, .. } = work {
            tx.db.post(&reminder_post(tx, &turn, &text, due, None))?;
        }
    }
    stopped |= tx.db.dequeue_messages(here, whose)?;
    stopped = stopped || task::stop_runs(tx, here, whose)?;
    Ok(if stopped { say!(tx, "stop.done") } else { say!(tx, "stop.idle") })
}

/// Takes the last turn out of the history and queues its messages again. Returns why not, if it can't.
pub fn retry(tx: &HomeTx, message: &Incoming) -> Result<Option<String>> {
    let here = message.conversation;
    let last = tx.db.last_turn(here)?.filter(|turn| turn.user == message.from.id);
    let (Some(turn), true) = (last, tx.db.inbox(here)?.is_empty()) else {
        return Ok(Some(say!(tx, "retry.nothing")));
    };
    if tx.db.work_of_turn(turn.id)?.is_empty() {
        return Ok(Some(say!(tx, "retry.nothing")));
    }
    // What the tools of an unfinished turn did stays in the history, so that it is not done twice.
    if turn.state == TurnState::Done || turn.steps.as_deref().is_none_or(|steps| steps == "[]") {
        tx.db.withdraw_turn(turn.id)?;
        hear_again(tx, here)?;
    }
    tx.db.enqueue_again(&turn)?;
    Ok(None)
}

/// The group talk that a withdrawn turn was shown has left the history with it.
pub fn hear_again(tx: &HomeTx, here: Conversation) -> Result<()> {
    let before = tx.db.last_turn(here)?.map(|turn| tx.db.messages_of_turn(turn.id)).transpose()?;
    let heard_to = before.unwrap_or_default().first().map_or(0, |message| message.row);
    tx.db.update_conversation(here, |state| state.heard_to = state.heard_to.min(heard_to))
}

pub fn done(tx: &HomeTx, message: &Incoming) -> Result<()> {
    tx.db.enqueue(message.conversation, message.from.id, &Work::WrapUp { asked: true, unprompted: false }).map(drop)
}

/// The sender's own message that a command answers. The terminal has no replies, so there it is the last one.
fn own_message(tx: &HomeTx, command: &Incoming) -> Result<Option<StoredMessage>> {
    let here = command.conversation;
    let target = match here.is_terminal() {
        true => tx.db.recent_messages(here, 50)?.into_iter().find(|it| it.origin == MessageOrigin::Typed),
        false => tx.db.answered_by(command)?,
    };
    Ok(target.filter(|it| it.user == Some(command.from.id)))
}

/// Private talk has a session of its own, so that no later turn carries it into a reflection.
pub fn private(tx: &HomeTx, message: &Incoming, rest: &str) -> Result<String> {
    let here = message.conversation;
    if message.reply_to.is_some() {
        let own = own_message(tx, message)?;
        if let Some(own) = &own {
            make_message_private(tx, own)?;
        }
        if rest.is_empty() {
            return own.map(|_| say!(tx, "private.one")).ok_or_else(|| refusal(&say!(tx, "private.not_yours")));
        }
    }
    let was = tx.db.conversation(here)?.private;
    let private = if rest.is_empty() { !was } else { !rest.eq_ignore_ascii_case("off") };
    if private != was {
        tx.db.update_conversation(here, |state| {
            next_session(state);
            state.private = private;
        })?;
    }
    Ok(if private { say!(tx, "private.on") } else { say!(tx, "private.off") })
}

/// A job sends the answer, once no file holds the text.
pub fn forget(tx: &HomeTx, message: &Incoming) -> Result<()> {
    let own = own_message(tx, message)?.ok_or_else(|| refusal(&say!(tx, "usage.forget")))?;
    ask_to_forget(tx, &own, message.conversation)
}
