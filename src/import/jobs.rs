//! Turns the other assistant's jobs into reminders in the owner's chat. They stay paused, because that assistant may
//! still be running them.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{
    item::ImportItem,
    job_formats::{self, FormerJob, JobSchedule},
    new_lines::key_of,
    notes::{self, NotePlace},
    target::{CutOff, ImportTarget},
};
use crate::{
    domain::{
        clock::Time,
        conversation::{Conversation, Scope},
        ids::UserId,
        schedule::Cron,
    },
    prompts,
    reminders::{Interval, MAX_TEXT_CHARS, Reminder, ReminderState, Repeat, TaskState},
};

const LIST: &str = "jobs";
/// Leaves the chat room for reminders of its own.
const MAX_REMINDERS: usize = 180;
/// A job with more runs left than this gets no last day.
const MAX_COUNTED_RUNS: i64 = 10_000;

pub fn import(target: &ImportTarget, item: &ImportItem, jobs: &[Value]) -> Result<()> {
    for job in jobs {
        let name = target.redact_uncounted(&job_formats::name_of(job));
        match import_one(target, item, job, &name) {
            Err(error) if error.is::<CutOff>() => return Err(error),
            Err(error) => target.summary().leave(&format!("the job “{name}”"), &format!("{error:#}")),
            Ok(()) => {}
        }
    }
    Ok(())
}

fn import_one(target: &ImportTarget, item: &ImportItem, raw: &Value, name: &str) -> Result<()> {
    let shown = format!("the job “{name}”");
    let zone = item.agent.settings.zone.unwrap_or(target.setup.settings.timezone);
    let Some(job) = job_formats::read(raw, zone)? else {
        target.summary().pass_over(&shown, "the other assistant's own upkeep");
        return Ok(());
    };
    let keys = keys_of(&item.agent.name, raw, &job);
    let known = target.known_keys(LIST)?;
    if keys.iter().any(|key| known.contains(key)) {
        target.summary().jobs.add(false);
        target.summary().record(&shown, "known already");
        return Ok(());
    }
    let (conversation, user, count, now) = target.read(|tx| {
        let conversation = tx.owner_conversation()?;
        Ok((conversation, tx.shell_user()?, tx.db.reminders_in(conversation.chat, Scope::Owner)?.len(), tx.now))
    })?;
    let mut reminder = reminder_for(&job, conversation, user, now)?;
    ensure!(count < MAX_REMINDERS, "your chat has {count} reminders; cancel some and import again");
    reminder.text = target.redact(&reminder.text);
    if reminder.text.chars().count() > MAX_TEXT_CHARS {
        let place = NotePlace::imported(&[&item.agent.name, "jobs", name]);
        notes::keep(target, &shown, &place, &reminder.text)?;
        reminder.text = format!("{name}: {}", prompts::piece("import", "note", &[("path", place.part(1)?.as_str())]));
        reminder.task = Some(TaskState::default());
    }
    let id = target.write(move |tx| {
        tx.db.add_imported_keys(LIST, &keys)?;
        tx.db.add_reminder(&reminder)
    })?;
    let mut summary = target.summary();
    summary.jobs.add(true);
    summary.jobs_are_in_terminal = conversation.is_terminal();
    summary.jobs_off.extend((!job.was_on).then(|| name.to_owned()));
    summary
        .record(&shown, &format!("brought as reminder {id}, paused{}", if job.was_on { "" } else { "; it was off" }));
    Ok(())
}

/// A job is known by what it does, since two files may list it, and by its id, since it may be edited.
fn keys_of(agent: &str, raw: &Value, job: &FormerJob) -> Vec<u64> {
    let schedule = match &job.schedule {
        JobSchedule::Cron(cron) => cron.clone(),
        JobSchedule::Every { seconds, .. } => format!("every {seconds}"),
        JobSchedule::Once(at) => at.to_rfc3339(),
    };
    let by_id = (!raw["id"].is_null()).then(|| key_of(&format!("{agent}\n{}\n{}", raw["id"], raw["name"])));
    [key_of(&format!("{schedule}\n{}", job.text))].into_iter().chain(by_id).collect()
}

fn reminder_for(job: &FormerJob, conversation: Conversation, user: UserId, now: Time) -> Result<Reminder> {
    const OVER: &str = "its last time has passed";
    let (repeat, starts) = match &job.schedule {
        JobSchedule::Cron(cron) => (Some(Cron::parse(cron).map(|_| Repeat::Cron(cron.clone()))?), now),
        JobSchedule::Every { seconds, from } => (Some(Repeat::Every(interval(*seconds)?)), from.unwrap_or(now)),
        JobSchedule::Once(at) => (None, *at),
    };
    let mut reminder = Reminder {
        repeat,
        state: ReminderState::Paused,
        task: job.is_task.then(TaskState::default),
        ..Reminder::new(conversation, user, &job.text, job.zone, starts)
    };
    if reminder.repeat.is_some() {
        reminder.due = reminder.next_after(now).context(OVER)?;
        reminder.starts = reminder.due;
    }
    ensure!(reminder.due > now && job.runs_left.is_none_or(|left| left > 0), OVER);
    if let Some(left) = job.runs_left.filter(|left| *left <= MAX_COUNTED_RUNS && reminder.repeat.is_some()) {
        let times = std::iter::successors(Some(reminder.due), |last| reminder.next_after(*last));
        reminder.until = times.take(left as usize).last().map(|last| last.with_timezone(&job.zone).date_naive());
    }
    Ok(reminder)
}

/// In the largest unit that divides it. Less than a minute becomes one.
fn interval(seconds: i64) -> Result<Interval> {
    let minutes = (seconds / 60).max(1);
    let units = [(7 * 24 * 60, "weeks"), (24 * 60, "days"), (60, "hours")];
    let (length, unit) = units.into_iter().find(|(length, _)| minutes % length == 0).unwrap_or((1, "minutes"));
    Interval::parse(&format!("{} {unit}", minutes / length)).ok().context("its interval is too long")
}
