//! The buttons of reminders. Each works for whoever set the reminder and for the owner, and returns a word for the tap.

use anyhow::Result;

use crate::{
    domain::{
        buttons::ButtonAction,
        conversation::Scope,
        event::Tap,
        ids::{ReminderId, TurnId},
        outgoing::Post,
        work::TurnOrigin,
    },
    home::HomeTx,
    reminders::{Reminder, ReminderState, moment_in_words, schedule_in_words, snooze},
    text::{clip, one_line},
    wording::{Markdown, say},
};

/// The reminder, or else the word for the tap.
fn tapped(tx: &HomeTx, tap: &Tap, id: ReminderId, states: [ReminderState; 2]) -> Result<Result<Reminder, String>> {
    let (here, user) = (tap.conversation.chat, tap.from.id);
    // The owner is told in their own chat of a task that has paused in another.
    let in_owners_chat = tx.scope(here)? == Scope::Owner;
    let found = tx.db.reminder(id)?.filter(|it| states.contains(&it.state));
    Ok(match found.filter(|it| in_owners_chat || it.conversation.chat == here) {
        Some(it) if it.user == user || tx.is_owner(user)? => Ok(it),
        Some(_) => Err(say!(tx, "tap.not_yours")),
        None => Err(say!(tx, "tap.spent")),
    })
}

fn shown_text(tx: &HomeTx, tap: &Tap, reminder: &Reminder) -> Result<String> {
    Ok(clip(&one_line(reminder.listed_text(tx.db.conversation(tap.conversation)?.private)), 100))
}

pub(super) fn cancel(tx: &HomeTx, tap: &Tap, id: ReminderId) -> Result<Option<String>> {
    let reminder = match tapped(tx, tap, id, [ReminderState::Active, ReminderState::Paused])? {
        Ok(reminder) => reminder,
        Err(word) => return Ok(Some(word)),
    };
    let text = say!(tx, "reminders.cancelled", text = shown_text(tx, tap, &reminder)?);
    tx.db.save_reminder(&Reminder { state: ReminderState::Cancelled, ..reminder })?;
    let undo = ButtonAction::StartReminder(id).button(say!(tx, "button.undo"));
    tx.db.post(&Post::notice(tap.conversation, text).with_keyboard(vec![vec![undo]])).map(|_| None)
}

pub(super) fn start(tx: &HomeTx, tap: &Tap, id: ReminderId) -> Result<Option<String>> {
    let mut reminder = match tapped(tx, tap, id, [ReminderState::Paused, ReminderState::Cancelled])? {
        Ok(reminder) => reminder,
        Err(word) => return Ok(Some(word)),
    };
    reminder.state = ReminderState::Active;
    reminder.due = reminder.next_after(tx.now).unwrap_or(reminder.due);
    if let Some(task) = &mut reminder.task {
        task.failures = 0;
    }
    tx.db.save_reminder(&reminder)?;
    let when = Markdown(schedule_in_words(tx, &reminder));
    tx.tell(tap.conversation, say!(tx, "reminders.started", text = shown_text(tx, tap, &reminder)?, when = when))?;
    Ok(None)
}

/// Puts off the reminder that a turn delivered, or without `minutes` takes it as done.
pub(super) fn settle(tx: &HomeTx, tap: &Tap, turn: TurnId, minutes: Option<u16>) -> Result<Option<String>> {
    let turn = tx.db.turn(turn)?;
    if turn.conversation.chat != tap.conversation.chat || turn.origin != TurnOrigin::Reminder {
        return Ok(Some(say!(tx, "tap.spent")));
    }
    if turn.user != tap.from.id && !tx.is_owner(tap.from.id)? {
        return Ok(Some(say!(tx, "tap.not_yours")));
    }
    if let Some(minutes) = minutes {
        let text = say!(tx, "reminders.snoozed", when = moment_in_words(tx, snooze(tx, &turn, minutes)?));
        tx.db.post(&Post { silent: true, ..Post::notice(tap.conversation, text) })?;
    }
    Ok(None)
}
