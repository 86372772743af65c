//! A run of a scheduled task: a turn apart from its chat's talk, which sees its own last note and sends only news.

use anyhow::{Result, ensure};

use super::reminder::{Reminder, ReminderState};
use crate::{
    access,
    domain::{
        buttons::ButtonAction,
        conversation::{Conversation, Scope},
        ids::{ChatId, ReminderId, TurnId, UserId},
        outgoing::Post,
        work::{MessageOrigin, TurnOrigin},
    },
    home::HomeTx,
    prompts,
    prompts::tagged,
    speech::Speech,
    store::{NewTurn, StateKey, Turn, TurnState, sql::topic},
    text::{clip, one_line},
    wording::say,
};

const MAX_NOTE_CHARS: usize = 2000;
/// The waits after the first and the second failure in a row. The third pauses the task.
const RETRY_MINUTES: [i64; 2] = [15, 120];

const RETRY_OVER_BUDGET: chrono::Duration = chrono::Duration::hours(1);
/// How soon a task is looked at again while the owner has paused its chat.
const RETRY_DURING_PAUSE: chrono::Duration = chrono::Duration::minutes(10);
/// No conversation has a session with this number.
const OWN_SESSION: i64 = 0;

/// The turn of this run, which after a restart is the one that was cut off. None if it is not to run now.
/// A task that was set in the terminal reports to `chat`.
pub fn begin(tx: &HomeTx, id: ReminderId, chat: ChatId) -> Result<Option<Turn>> {
    let Some(mut reminder) = tx.db.reminder(id)? else { return Ok(None) };
    let Some(task) = &mut reminder.task else { return Ok(None) };
    if let Some(turn) = task.turn.map(|turn| tx.db.turn(turn)).transpose()?.filter(|it| it.state == TurnState::Running)
    {
        return Ok(Some(turn));
    }
    let conversation = if reminder.conversation.is_terminal() { Conversation::of(chat) } else { reminder.conversation };
    if matches!(reminder.state, ReminderState::Paused | ReminderState::Cancelled)
        || !access::admits(tx, reminder.user, conversation.chat)?
    {
        return Ok(None);
    }
    if tx.scope(conversation.chat)? != Scope::Owner && tx.db.state(StateKey::Paused)? == Some(true) {
        let later = Reminder { due: tx.now + RETRY_DURING_PAUSE, state: ReminderState::Active, ..reminder };
        return tx.db.save_reminder(&later).map(|()| None);
    }
    let note = if task.note.is_empty() {
        prompts::piece("system-parts", "first-run", &[])
    } else {
        tagged("last_note", &[], &task.note)
    };
    let request =
        prompts::piece("system-parts", "task", &[("task", &tagged("task", &[], &reminder.text)), ("note", &note)]);
    let turn = tx.db.begin_turn(&NewTurn {
        conversation,
        session: OWN_SESSION,
        user: reminder.user,
        origin: TurnOrigin::Task,
        said: &reminder.text,
        request: &format!("{}\n{request}", tx.tagged_time("now", tx.now)),
        outside: reminder.exposed,
        private: reminder.private,
        work: &[],
    })?;
    task.turn = Some(turn.id);
    tx.db.save_reminder(&reminder).map(|()| Some(turn))
}

/// Keeps the note of a run for the next. What outside content had a part in exposes that run too.
pub fn leave_note(tx: &HomeTx, turn: TurnId, note: &str, exposed: bool) -> Result<()> {
    ensure!(
        note.chars().count() <= MAX_NOTE_CHARS,
        "the note is over {MAX_NOTE_CHARS} characters; keep only what the next run needs"
    );
    let note = tx.redactor.redact(note.trim());
    tx.db
        .run("UPDATE reminders SET note = ?, exposed = exposed OR ? WHERE turn_id = ?", (note, exposed, turn))
        .map(drop)
}

/// After a run that worked. Its news enters the chat's history, so that "tell me more" makes sense.
pub fn finish(tx: &HomeTx, id: ReminderId, turn: &Turn, news: Speech) -> Result<()> {
    let Some(reminder) = end_run(tx, id, |_| 0)? else { return Ok(()) };
    if news.text().is_empty() {
        return Ok(());
    }
    tx.db.join_session(turn)?;
    let stop = (reminder.state == ReminderState::Active)
        .then(|| ButtonAction::CancelReminder(id).button(say!(tx, "button.stop_task")));
    let post = news.into_post(turn).with_keyboard(Vec::from_iter(stop.map(|button| vec![button])));
    tx.db.post(&Post { origin: MessageOrigin::Reminder, ..post }).map(drop)
}

/// After a run that failed, it is tried again soon. Whoever set it hears of it once, when the task is paused.
pub fn fail(tx: &HomeTx, id: ReminderId, why: &str) -> Result<()> {
    let Some(reminder) = end_run(tx, id, |failures| failures + 1)? else { return Ok(()) };
    let earlier = reminder.task.as_ref().map_or(0, |task| task.failures.saturating_sub(1));
    if let Some(minutes) = RETRY_MINUTES.get(earlier as usize) {
        return try_again(tx, reminder, chrono::Duration::minutes(*minutes));
    }
    let text = clip(&one_line(reminder.listed_text(false)), 100);
    // The reason may tell of the owner's setup.
    let notice = match tx.is_owner(reminder.user)? {
        true => Post::notice(tx.owner_conversation()?, say!(tx, "task.paused", text = text, why = why)),
        false => Post::notice(reminder.conversation, say!(tx, "task.paused_quietly", text = text)),
    };
    let buttons = [
        (ButtonAction::StartReminder(id), "button.start_again"),
        (ButtonAction::CancelReminder(id), "button.stop_task"),
    ];
    let row = buttons.map(|(action, key)| action.button(say!(tx, key))).to_vec();
    tx.db.save_reminder(&Reminder { state: ReminderState::Paused, ..reminder })?;
    tx.db.post(&notice.with_keyboard(vec![row])).map(drop)
}

/// After a run that could not begin, because the day's tokens were spent.
pub fn put_off(tx: &HomeTx, id: ReminderId) -> Result<()> {
    end_run(tx, id, |failures| failures)?.map_or(Ok(()), |reminder| try_again(tx, reminder, RETRY_OVER_BUDGET))
}

fn try_again(tx: &HomeTx, reminder: Reminder, after: chrono::Duration) -> Result<()> {
    let due = match reminder.state {
        ReminderState::Active => reminder.due.min(tx.now + after),
        _ => tx.now + after,
    };
    tx.db.save_reminder(&Reminder { due, state: ReminderState::Active, ..reminder })
}

/// Stops the runs that are under way in a conversation: all, or one person's. False if there were none.
pub fn stop_runs(tx: &HomeTx, here: Conversation, whose: Option<UserId>) -> Result<bool> {
    let running: Vec<TurnId> = tx.db.all(
        "SELECT turns.id FROM reminders CROSS JOIN turns ON turns.id = turn_id WHERE turns.state = 'running'
         AND turns.chat_id = ?1 AND turns.topic_id = ?2
         AND coalesce(turns.user_id = ?3, 1)",
        (here.chat, topic(here), whose),
        |row| row.get(0),
    )?;
    for turn in &running {
        tx.db.stop_turn(&tx.db.turn(*turn)?)?;
    }
    Ok(!running.is_empty())
}

/// None if it was cancelled meanwhile.
fn end_run(tx: &HomeTx, id: ReminderId, failures: fn(u32) -> u32) -> Result<Option<Reminder>> {
    let Some(mut reminder) = tx.db.reminder(id)?.filter(|it| it.state != ReminderState::Cancelled) else {
        return Ok(None);
    };
    if let Some(task) = &mut reminder.task {
        task.turn = None;
        task.failures = failures(task.failures);
    }
    tx.db.save_reminder(&reminder).map(|()| Some(reminder))
}
