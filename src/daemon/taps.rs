//! Who may tap which button, and what the tap does.

use anyhow::Result;

use super::{reminder_taps, talk::queue_talk};
use crate::{
    access,
    approval::{Asker, DecisionRequest, DecisionState, is_authorized},
    domain::{authority::Authority, buttons::ButtonAction, conversation::Scope, event::Tap, ids::DecisionId},
    home::HomeTx,
    review::{objection_as_message, on_button},
    store::StateKey,
    wording::say,
};

/// A restore gives ids out again, so a button sent between the backup and the restore now names something else.
fn is_from_lost_past(tx: &HomeTx, tap: &Tap) -> Result<bool> {
    let older = tx.db.state::<i64>(StateKey::RestoredAt)?.is_some_and(|restored| tap.sent_at.timestamp() <= restored);
    Ok(older
        && !tap.conversation.is_terminal()
        && tx.db.message_numbered(tap.conversation.chat, tap.message)?.is_none())
}

/// Returns a word for the button.
pub(super) fn on_tap(tx: &HomeTx, tap: &Tap) -> Result<Option<String>> {
    let (here, user) = (tap.conversation, tap.from.id);
    let (not_yours, spent) = (Some(say!(tx, "tap.not_yours")), Some(say!(tx, "tap.spent")));
    let Some(press) = ButtonAction::parse(&tap.data) else { return Ok(spent) };
    let owner = tx.is_owner(user)?;
    if !access::admits(tx, user, here.chat)? {
        return Ok(not_yours);
    }
    if is_from_lost_past(tx, tap)? {
        return Ok(spent);
    }
    Ok(match press {
        ButtonAction::Undo(id) => undo(tx, tap, id)?,
        ButtonAction::CancelReminder(id) => reminder_taps::cancel(tx, tap, id)?,
        ButtonAction::StartReminder(id) => reminder_taps::start(tx, tap, id)?,
        _ if !owner || tx.scope(here.chat)? != Scope::Owner => not_yours,
        ButtonAction::Item(..) | ButtonAction::Confirm(..) => on_button(tx, here, press)?,
        ButtonAction::Complain(about, objection) => match objection_as_message(tx, tap, about, objection)? {
            Some(message) => queue_talk(tx, message, None).map(|()| None)?,
            None => spent,
        },
        ButtonAction::CloseTodo(id) if tx.db.close_todo(id)? => {
            tx.tell(here, say!(tx, "todos.closed", id = id)).map(|()| None)?
        }
        ButtonAction::Permit(call, yes) if tx.db.permit_call(call, yes)? => None,
        ButtonAction::CloseTodo(_) | ButtonAction::Permit(..) => spent,
    })
}

fn undo(tx: &HomeTx, tap: &Tap, id: DecisionId) -> Result<Option<String>> {
    let (here, user, request) = (tap.conversation, tap.from.id, DecisionRequest::Undo(id));
    let Some(decision) = tx.db.find_decision(id)? else { return Ok(Some(say!(tx, "tap.spent"))) };
    let asker =
        Asker::new(user, if tx.is_owner(user)? { Authority::Owner } else { Authority::OwnNote }).with_receipt(here);
    // Its receipt quotes the text, so outside the owner's chat it is undone only where it was made.
    let made_in = decision.asker.turn.map(|turn| tx.db.turn(turn)).transpose()?.map(|turn| turn.conversation.chat);
    if !is_authorized(tx, &request, &asker)? || (tx.scope(here.chat)? != Scope::Owner && made_in != Some(here.chat)) {
        return Ok(Some(say!(tx, "tap.not_yours")));
    }
    if decision.state != DecisionState::Done {
        return Ok(Some(say!(tx, "tap.spent")));
    }
    tx.db.add_decision(&request, asker).map(|_| None)
}
