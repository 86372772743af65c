//! Setting, listing and cancelling the reminders of one chat, as the model asks for it.

use anyhow::{Context, Result, bail, ensure};
use chrono::{Duration, SubsecRound};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    reminder::{MAX_TEXT_CHARS, Reminder, ReminderState, TaskState},
    repeat::{Interval, Repeat},
    words::schedule_in_words,
};
use crate::{
    access::Caller,
    domain::{
        buttons::ButtonAction,
        clock::Time,
        schedule::{Cron, parse_day, parse_local_time},
    },
    home::HomeTx,
    prompts,
    telegram::plain_text,
    text::{clip, one_line},
    trust::{CallTerms, Permit, Ruling},
    web::{addresses_in, parse_address},
    wording::say,
};

const MAX_PER_CHAT: usize = 200;
const MAX_LISTED_CHARS: usize = 300;
const FURTHEST: Duration = Duration::days(100 * 365);

#[derive(Deserialize, JsonSchema)]
pub struct SetReminderArgs {
    text: String,
    /// Local YYYY-MM-DD HH:MM
    at: Option<String>,
    in_seconds: Option<i64>,
    cron: Option<String>,
    /// Like "2 weeks"
    every: Option<String>,
    /// YYYY-MM-DD
    until: Option<String>,
    /// text is work for you; only news is sent
    task: Option<bool>,
}

impl SetReminderArgs {
    /// How it repeats, and its first time.
    fn schedule(&self, tx: &HomeTx) -> Result<(Option<Repeat>, Time)> {
        let (now, zone) = (tx.now.round_subsecs(0), tx.settings.timezone);
        let repeat = match (&self.cron, &self.every) {
            (Some(_), Some(_)) => bail!("give cron or every, not both; with every, give the first time as at"),
            (Some(cron), None) => Cron::parse(cron).map(|_| Some(Repeat::Cron(cron.clone())))?,
            (None, every) => every.as_deref().map(Interval::parse).transpose()?.map(Repeat::Every),
        };
        let due = match (&self.at, self.in_seconds.filter(|seconds| *seconds != 0), &repeat) {
            (Some(at), None, None | Some(Repeat::Every(_))) => parse_local_time(at, tx.now, zone)?,
            (None, Some(seconds), None | Some(Repeat::Every(_))) => {
                let wait = Duration::try_seconds(seconds).filter(|wait| seconds > 0 && *wait < FURTHEST);
                now + wait.context("in_seconds must be positive and under a century")?
            }
            (None, None, Some(repeat)) => {
                repeat.next_after(now, now, zone).context("that schedule never fires; check the day and the month")?
            }
            _ => bail!("give exactly one of at, in_seconds and cron"),
        };
        ensure!(due - tx.now < FURTHEST, "that is more than a century away; check the year");
        Ok((repeat, due))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct CancelReminderArgs {
    id: i64,
}

pub struct ChatReminders<'a> {
    tx: &'a HomeTx<'a>,
    caller: &'a Caller,
    terms: CallTerms,
}

impl<'a> ChatReminders<'a> {
    pub fn new(tx: &'a HomeTx<'a>, caller: &'a Caller, terms: CallTerms) -> Self {
        Self { tx, caller, terms }
    }

    pub fn set(&self, given: SetReminderArgs) -> Result<String> {
        let Self { tx, caller, terms } = *self;
        let text = tx.redactor.redact(given.text.trim());
        ensure!(
            (1..=MAX_TEXT_CHARS).contains(&text.chars().count()),
            "the text must have 1 to {MAX_TEXT_CHARS} characters"
        );
        let existing = tx.db.reminders_in(caller.turn.conversation.chat, caller.scope)?;
        ensure!(existing.len() < MAX_PER_CHAT, "this chat has {MAX_PER_CHAT} reminders; cancel one first");
        let (repeat, due) = given.schedule(tx)?;
        let mut new = Reminder {
            repeat,
            until: given.until.as_deref().map(parse_day).transpose()?,
            private: caller.turn.private,
            set_in: Some(caller.turn.id),
            exposed: terms.exposed,

            task: (given.task == Some(true)).then(TaskState::default),
            ..Reminder::new(caller.turn.conversation, caller.turn.user, &text, tx.settings.timezone, due)
        };
        ensure!(new.until.is_none_or(|last| tx.day(due) <= last), "until is before its first time; give a later date");

        // A turn that is asked again must not set it twice. Its first try counted the seconds from an earlier moment.
        let asked_at = tx.db.messages_of_turn(caller.turn.id)?.first().map_or(tx.now, |message| message.at);
        let is_relative = given.at.is_none() && given.cron.is_none();
        let earliest = if is_relative { due - (tx.now - asked_at) - Duration::seconds(1) } else { due };
        let is_same = |it: &Reminder| {
            (earliest..=due).contains(&it.due)
                && *it == Reminder { id: it.id, set_in: it.set_in, starts: it.starts, due: it.due, ..new.clone() }
        };
        match existing.into_iter().find(is_same) {
            Some(same) => new = same,
            None => {
                new.id = tx.db.add_reminder(&new)?;
                self.receipt("reminders.set", &new, ButtonAction::CancelReminder(new.id))?;
            }
        }
        let dates = std::iter::successors(Some(new.due), |last| new.next_after(*last)).take(3);
        let dates: Vec<_> = dates.map(|date| moment(tx, date)).collect();
        let mut answer =
            format!("Reminder {} is set. Next: {} ({}). Tell the person when.", new.id, dates.join(", "), new.zone);
        if new.task.is_some() && new.exposed && self.has_unknown_address(&text) {
            answer += " Its runs can't open an address that you made up. Open it now with web_fetch, so that it can be permitted.";
        }
        Ok(answer)
    }

    fn has_unknown_address(&self, text: &str) -> bool {
        let (db, scope) = (self.tx.db, self.caller.scope);
        let is_permitted = |address: &str| db.has_permit(scope, &Permit::for_site(&parse_address(address)?));
        let is_known = |address: &String| {
            db.is_known_address(scope, address).unwrap_or(false) || is_permitted(address).unwrap_or(false)
        };
        text.split_whitespace().any(|word| word.contains("://") && !addresses_in(word).iter().any(is_known))
    }

    pub fn list(&self) -> Result<String> {
        let Self { tx, caller, .. } = *self;
        let lines = tx.db.reminders_in(caller.turn.conversation.chat, caller.scope)?.into_iter().map(|reminder| {
            let repeats = match &reminder.repeat {
                Some(Repeat::Cron(cron)) => format!(", cron {cron} in {}", reminder.zone),
                Some(Repeat::Every(interval)) => format!(", every {interval}"),
                None => String::new(),
            };
            let until = reminder.until.map(|last| format!(", until {last}")).unwrap_or_default();
            let task = if reminder.task.is_some() { ", a task" } else { "" };
            let paused =
                if reminder.state == ReminderState::Paused { ", paused until started in /reminders" } else { "" };
            let text = clip(reminder.listed_text(caller.turn.private), MAX_LISTED_CHARS);
            let text = if reminder.exposed {
                prompts::outside("reminder", &text)
            } else {
                prompts::as_text(&text).into_owned()
            };
            format!("{}. {}{repeats}{until}{task}{paused}: {text}", reminder.id, moment(tx, reminder.due))
        });
        let lines: Vec<_> = lines.collect();
        Ok(if lines.is_empty() { "This chat has no reminders.".into() } else { lines.join("\n") })
    }

    pub fn cancel(&self, given: CancelReminderArgs) -> Result<String> {
        let Self { tx, caller, .. } = *self;
        let found =
            tx.db.reminders_in(caller.turn.conversation.chat, caller.scope)?.into_iter().find(|it| it.id.0 == given.id);
        let reminder =
            found.with_context(|| format!("this chat has no reminder {}; reminder_list shows the ids", given.id))?;
        ensure!(
            caller.is_owner || reminder.user == caller.turn.user,
            "someone else set that reminder; only they or the owner can cancel it"
        );
        self.receipt("reminders.dropped", &reminder, ButtonAction::StartReminder(reminder.id))?;
        tx.db.save_reminder(&Reminder { state: ReminderState::Cancelled, ..reminder })?;
        Ok(format!("Reminder {} is cancelled.", given.id))
    }

    fn receipt(&self, key: &str, reminder: &Reminder, undo: ButtonAction) -> Result<()> {
        let Self { tx, caller, terms } = *self;
        if terms.ruling != Ruling::WithReceipt {
            return Ok(());
        }
        let text = clip(&one_line(reminder.listed_text(caller.turn.private)), MAX_LISTED_CHARS);
        tx.add_to_receipt(
            caller.turn.id,
            say!(tx, key),
            &format!("{text} ({})", plain_text(&schedule_in_words(tx, reminder))),
            undo,
        )
    }
}

fn moment(tx: &HomeTx, time: Time) -> String {
    tx.local(time).format("%a %Y-%m-%d %H:%M").to_string()
}
