//! Who may tap which button, and what the tap does.

use anyhow::Result;

use super::{reminder_taps, talk::queue_talk};
use crate::{
    access,
    approval::{Asker, DecisionRequest, DecisionState, answer_note_card, is_authorized},
    commands,
    domain::{
        authority::Authority,
        buttons::ButtonAction,
        conversation::{Conversation, Scope},
        event::Tap,
        ids::DecisionId,
        outgoing::{Post, PostAction},
        work::Job,
    },
    home::HomeTx,
    review::{objection_as_message, on_button},
    store::{StateKey, StoredMessage},
    text::escape_markdown,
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
        ButtonAction::Snooze(turn, minutes) => once(tx, tap, reminder_taps::settle(tx, tap, turn, Some(minutes))?)?,
        ButtonAction::ReminderDone(turn) => {
            end_card(tx, tap, reminder_taps::settle(tx, tap, turn, None)?, "button.done")?
        }
        ButtonAction::NoteCard(id, true) => once(tx, tap, answer_note_card(tx, tap, id, true)?)?,
        ButtonAction::NoteCard(id, false) => {
            end_card(tx, tap, answer_note_card(tx, tap, id, false)?, "note_card.declined")?
        }
        ButtonAction::RemindersPage(page) => commands::reminders(tx, here, page)?.send(tx, here).map(|()| None)?,
        ButtonAction::DeleteFile(id) => commands::delete_file(tx, tap, id)?,
        _ if !owner || tx.scope(here.chat)? != Scope::Owner => not_yours,
        ButtonAction::Item(..) | ButtonAction::Confirm(..) => on_button(tx, here, press)?,
        ButtonAction::Complain(about, objection) => match objection_as_message(tx, tap, about, objection)? {
            Some(message) => queue_talk(tx, message, None).map(|()| None)?,
            None => spent,
        },
        ButtonAction::CloseTodo(id) if tx.db.close_todo(id)? => {
            tell_of_todo(tx, here, id, "todos.done", Some(ButtonAction::ReopenTodo(id)))?
        }
        ButtonAction::ReopenTodo(id) if tx.db.reopen_todo(id)? => tell_of_todo(tx, here, id, "todos.reopened", None)?,
        ButtonAction::Permit(call, yes) if tx.db.permit_call(call, yes)? => once(tx, tap, None)?,
        ButtonAction::PermitAlways(call) if tx.db.permit_call(call, true)? => {
            once(tx, tap, permit_always(tx, here, call)?)?
        }
        ButtonAction::CloseTodo(_)
        | ButtonAction::ReopenTodo(_)
        | ButtonAction::Permit(..)
        | ButtonAction::PermitAlways(_) => spent,
        ButtonAction::Revoke(row) => match tx.db.revoke_permit(row)? {
            Some(permit) => tx.tell(here, say!(tx, "permit.revoked", name = permit.name())).map(|()| None)?,
            None => spent,
        },
        ButtonAction::RemoveEntry(note, entry) => match commands::entry_removal(tx, note, entry)? {
            Some(request) => {
                tx.db.add_decision(&request, Asker::new(user, Authority::Owner).with_receipt(here)).map(|_| None)?
            }
            None => spent,
        },
        ButtonAction::MemoryPage(page) => commands::memory(tx, "", page)?.send(tx, here).map(|()| None)?,
        ButtonAction::Timezone(zone) => commands::timezone(tx, zone.name())?.send(tx, here).map(|()| None)?,
        ButtonAction::Model(hash) => match commands::listed_model(tx, hash)? {
            Some(name) => tx.db.add_job(here.chat, &Job::ChooseModel(name)).map(|_| None)?,
            None => spent,
        },
        ButtonAction::Eval => tx.db.add_job(here.chat, &Job::Eval).and_then(|_| once(tx, tap, None))?,
    })
}

/// Takes the buttons off a message whose question is answered, which it is unless the tap got a word.
fn once(tx: &HomeTx, tap: &Tap, word: Option<String>) -> Result<Option<String>> {
    let message = tx.db.message_numbered(tap.conversation.chat, tap.message)?;
    if let Some(post) = message.and_then(|it| it.post).filter(|_| word.is_none()) {
        tx.db.post(&Post::notice(tap.conversation, "").with_action(PostAction::SetKeyboard(post)))?;
    }
    Ok(word)
}

/// Takes the buttons off an answered message and adds how it ended, for a tap that gets no message of its own.
fn end_card(tx: &HomeTx, tap: &Tap, word: Option<String>, key: &str) -> Result<Option<String>> {
    let message = tx.db.message_numbered(tap.conversation.chat, tap.message)?.filter(|_| word.is_none());
    if let Some(StoredMessage { post: Some(post), text, edits: 0, .. }) = message {
        let ended = format!("{}\n\n{}", escape_markdown(&text), say!(tx, key));
        tx.db.post(&Post::notice(tap.conversation, ended).with_action(PostAction::Edit(post)))?;
        return Ok(None);
    }
    once(tx, tap, word)
}

fn tell_of_todo(
    tx: &HomeTx,
    here: Conversation,
    id: i64,
    head: &str,
    undo: Option<ButtonAction>,
) -> Result<Option<String>> {
    let in_private = tx.db.conversation(here)?.private;
    let title = tx.db.todo(id)?.map(|todo| escape_markdown(todo.listed_title(in_private))).unwrap_or_default();
    let keyboard = Vec::from_iter(undo.map(|undo| vec![undo.button(say!(tx, "button.undo"))]));
    tx.db.post(&Post::notice(here, format!("{}: {title}", say!(tx, head))).with_keyboard(keyboard)).map(|_| None)
}

fn permit_always(tx: &HomeTx, here: Conversation, call: i64) -> Result<Option<String>> {
    let Some((chat, permit)) = tx.db.offered_permit(call)? else { return Ok(None) };
    let undo = ButtonAction::Revoke(tx.db.add_permit(tx.scope(chat)?, &permit)?).button(say!(tx, "button.undo"));
    let post = Post::notice(here, say!(tx, "permit.granted", name = permit.name())).with_keyboard(vec![vec![undo]]);
    tx.db.post(&Post { silent: true, ..post }).map(|_| None)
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
