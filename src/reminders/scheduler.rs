//! Turns what is due into work: reminders, the built-in jobs, and the heartbeat's wrap-ups.

use anyhow::{Context, Result};
use chrono::Duration;

use super::{
    reminder::{Reminder, ReminderState},
    repeat::Repeat,
};
use crate::{
    access,
    domain::{
        clock::{SharedClock, Time},
        conversation::Conversation,
        ids::UserId,
        schedule::Cron,
        work::{Job, ProcessRole, RunTrigger, Work},
    },
    home::HomeTx,
    store::StateKey,
    web::addresses_in,
};

const MAINTENANCE_CRON: &str = "30 4 * * *";
/// A clock that is set back by less than this repeats nothing.
const CLOCK_TOLERANCE: Duration = Duration::minutes(5);
/// Creates the built-in reminders, or moves them if their settings changed. One that fell due meanwhile stays due.
pub fn install_builtins(tx: &HomeTx) -> Result<()> {
    let zone = tx.settings.timezone;
    let builtins = [
        (Job::Reflect(RunTrigger::Scheduled), "daily reflection", tx.settings.reflection_cron.as_str()),
        (Job::Maintain, "daily snapshot", MAINTENANCE_CRON),
    ];
    for (job, text, cron) in builtins {
        if tx
            .db
            .builtin_reminder(&job)?
            .is_some_and(|it| it.repeat == Some(Repeat::Cron(cron.into())) && it.zone == zone)
        {
            continue;
        }
        let due =
            Cron::parse(cron)?.next_after(tx.now, zone).with_context(|| format!("the schedule {cron} never fires"))?;
        let once = Reminder::new(Conversation::TERMINAL, UserId::TERMINAL, text, zone, due);
        tx.db.add_reminder(&Reminder { repeat: Some(Repeat::Cron(cron.into())), job: Some(job), ..once })?;
    }
    Ok(())
}

/// Queues all that is due on this side, and returns when the next thing is.
pub fn tick(tx: &HomeTx, role: ProcessRole) -> Result<Option<Time>> {
    follow_clock(tx)?;
    let terminal = role == ProcessRole::Terminal;
    let with_builtin = tx.owner_conversation()?.is_terminal() == terminal;
    let mut next = loop {
        match tx.db.next_reminder(terminal, with_builtin)? {
            Some(reminder) if reminder.due <= tx.now => fire(tx, role, &reminder)?,
            later => break later.map(|reminder| reminder.due),
        }
    };
    for (conversation, due) in tx.db.quiet_times()?.into_iter().filter(|(it, _)| role.serves(it.chat)) {
        if due <= tx.now {
            wrap_up_quietly(tx, conversation)?;
        } else {
            next = Some(next.map_or(due, |sooner| sooner.min(due)));
        }
    }
    Ok(next)
}

/// Returns once the wall clock has been set back to before `since`.
pub async fn clock_set_back(clock: &SharedClock, since: Time) {
    while clock.now() + CLOCK_TOLERANCE >= since {
        clock.sleep(CLOCK_TOLERANCE.to_std().unwrap_or_default()).await;
    }
}

/// A clock that ran ahead has pushed every repeat into its own future, or past its end. Once it is set back, they
/// return.
fn follow_clock(tx: &HomeTx) -> Result<()> {
    let last = tx.db.state::<Time>(StateKey::ScheduledAt)?;
    tx.db.set_state(StateKey::ScheduledAt, tx.now)?;
    if last.is_some_and(|last| last <= tx.now + CLOCK_TOLERANCE) {
        return Ok(());
    }
    for reminder in tx.db.repeating_reminders()?.into_iter().filter(|it| it.state != ReminderState::Paused) {
        let has_ended = reminder.state == ReminderState::Ended;
        if let Some(due) = reminder.next_after(tx.now).filter(|due| has_ended || *due < reminder.due) {
            tx.db.save_reminder(&Reminder { due, state: ReminderState::Active, ..reminder })?;
        }
    }
    let latest = tx.now + Duration::minutes(tx.settings.learning.heartbeat_minutes.into());
    for (conversation, due) in tx.db.quiet_times()? {
        tx.db.update_conversation(conversation, |state| state.quiet_at = Some(due.min(latest)))?;
    }
    Ok(())
}

fn fire(tx: &HomeTx, role: ProcessRole, reminder: &Reminder) -> Result<()> {
    // The next time is counted from now, which merges the repeats that were missed.
    match reminder.next_after(tx.now) {
        Some(due) => tx.db.save_reminder(&Reminder { due, ..reminder.clone() })?,
        None if reminder.repeat.is_none() && reminder.task.is_none() => tx.db.remove_reminder(reminder.id)?,
        None => tx.db.save_reminder(&Reminder { state: ReminderState::Ended, ..reminder.clone() })?,
    }
    // What was set in the terminal reaches the DM when it is the daemon that sees it fall due.
    let to = if role.serves(reminder.conversation.chat) { reminder.conversation } else { tx.owner_conversation()? };
    if let Some(job) = &reminder.job {
        return tx.db.add_job(to.chat, job).map(drop);
    }
    if !access::admits(tx, reminder.user, to.chat)? {
        return Ok(());
    }
    // It may open the addresses in its text, unless the model made them up after reading outside content.
    let (scope, mut addresses) = (tx.scope(to.chat)?, addresses_in(&reminder.text));
    addresses.retain(|address| !reminder.exposed || tx.db.is_known_address(scope, address).unwrap_or(false));
    tx.db.note_addresses(scope, &addresses)?;
    // Repeats merge too while the last one still waits or runs, as it does during /pause.
    if reminder.task.is_some() {
        return tx.db.add_job(to.chat, &Job::Task(reminder.id)).map(drop);
    }
    if reminder.repeat.is_some() && tx.db.reminder_waits(to, reminder.user, &reminder.text)? {
        return Ok(());
    }
    let work = Work::Reminder { text: reminder.text.clone(), due: reminder.due, exposed: reminder.exposed };
    let queued = tx.db.enqueue(to, reminder.user, &work)?;
    if reminder.private { tx.db.keep_queued_private(queued) } else { Ok(()) }
}

pub fn wrap_up_quietly(tx: &HomeTx, conversation: Conversation) -> Result<()> {
    tx.db.update_conversation(conversation, |state| state.quiet_at = None)?;
    match tx.db.last_turn(conversation)? {
        Some(last) => {
            tx.db.enqueue(conversation, last.user, &Work::WrapUp { asked: false, unprompted: true }).map(drop)
        }
        None => Ok(()),
    }
}
