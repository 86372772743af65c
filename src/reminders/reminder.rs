//! Reminders and scheduled tasks as they are stored, the built-in ones included.

use anyhow::Result;
use chrono::NaiveDate;
use chrono_tz::Tz;
use rusqlite::{Row, params};

use super::repeat::{Interval, Repeat};
use crate::{
    domain::{
        clock::Time,
        conversation::{Conversation, Scope},
        ids::{ChatId, ReminderId, TurnId, UserId},
        work::Job,
    },
    store::{
        Db, Wake,
        sql::{self, At, Json, topic},
    },
};

pub const MAX_TEXT_CHARS: usize = 4000;
/// How long one that has ended or was cancelled can come back.
const KEPT_AFTER_STOP: chrono::Duration = chrono::Duration::days(30);

#[derive(Debug, Clone, PartialEq)]
pub struct Reminder {
    pub id: ReminderId,
    pub conversation: Conversation,
    pub user: UserId,
    pub text: String,
    pub repeat: Option<Repeat>,
    /// The last day on which it repeats.
    pub until: Option<NaiveDate>,
    pub zone: Tz,
    /// Its first time, from which an interval is counted.
    pub starts: Time,
    pub due: Time,
    pub state: ReminderState,
    pub private: bool,
    /// The turn that set it.
    pub set_in: Option<TurnId>,
    /// Outside content had a part in its text or its note.
    pub exposed: bool,

    /// Set if its text is work for the model, rather than words for the person.
    pub task: Option<TaskState>,
    /// Set for a built-in one, which starts this job and which no person or model can cancel.
    pub job: Option<Job>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum ReminderState {
    Active,
    /// It waits until somebody starts it.
    Paused,
    /// Its last time has come.
    Ended,
    Cancelled,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct TaskState {
    /// What the last run left for the next.
    pub note: String,
    /// In a row.
    pub failures: u32,
    /// The run that is under way.
    pub turn: Option<TurnId>,
}

impl Reminder {
    /// An active, plain reminder for one time.
    pub fn new(conversation: Conversation, user: UserId, text: &str, zone: Tz, due: Time) -> Self {
        Self {
            id: ReminderId(0),
            conversation,
            user,
            text: text.into(),
            repeat: None,
            until: None,
            zone,
            starts: due,
            due,
            state: ReminderState::Active,
            private: false,
            set_in: None,
            exposed: false,

            task: None,
            job: None,
        }
    }

    /// None if it doesn't repeat, or not after that time.
    pub fn next_after(&self, after: Time) -> Option<Time> {
        let next = self.repeat.as_ref()?.next_after(after, self.starts, self.zone)?;
        self.until.is_none_or(|last| next.with_timezone(&self.zone).date_naive() <= last).then_some(next)
    }

    /// A list that isn't private is read by learning, so it doesn't show the words of a private reminder.
    pub fn listed_text(&self, in_private: bool) -> &str {
        if self.private && !in_private { "🔒" } else { &self.text }
    }
}

sql::as_words!(ReminderState);

fn reminder(row: &Row) -> rusqlite::Result<Reminder> {
    let text = |column: &str| row.get::<_, Option<String>>(column);
    let every = text("every")?.and_then(|every| Interval::parse(&every).ok());
    let (due, failures, turn) = (sql::time(row, "due_at")?, row.get("failures")?, row.get("turn_id")?);
    Ok(Reminder {
        id: row.get("id")?,
        conversation: sql::conversation(row)?,
        user: row.get("user_id")?,
        text: row.get("text")?,
        repeat: text("cron")?.map(Repeat::Cron).or(every.map(Repeat::Every)),
        until: text("until")?.and_then(|day| day.parse().ok()),
        zone: row.get::<_, String>("zone")?.parse().unwrap_or(Tz::UTC),
        starts: row.get::<_, Option<At>>("starts_at")?.map_or(due, |at| at.0),
        due,
        state: row.get("state")?,
        private: row.get("private")?,
        set_in: row.get("set_in")?,
        exposed: row.get("exposed")?,

        task: text("note")?.map(|note| TaskState { note, failures, turn }),
        job: sql::optional_json(row, "job")?,
    })
}

impl Db {
    /// Ignores the reminder's `id`. A built-in one replaces the one for the same job.
    pub fn add_reminder(&self, new: &Reminder) -> Result<ReminderId> {
        self.put_reminder(None, new)
    }

    pub fn save_reminder(&self, reminder: &Reminder) -> Result<()> {
        self.put_reminder(Some(reminder.id), reminder).map(drop)
    }

    fn put_reminder(&self, id: Option<ReminderId>, it: &Reminder) -> Result<ReminderId> {
        self.wake(Wake::Schedule);
        let (cron, every) = match &it.repeat {
            Some(Repeat::Cron(cron)) => (Some(cron), None),
            Some(Repeat::Every(interval)) => (None, Some(interval.to_string())),
            None => (None, None),
        };
        let (task, stopped) = (it.task.as_ref(), matches!(it.state, ReminderState::Ended | ReminderState::Cancelled));
        self.insert(
            "INSERT OR REPLACE INTO reminders (id, chat_id, topic_id, user_id, text, cron, every, until, zone, starts_at,
                 due_at, state, stopped_at, private, exposed, note, failures, turn_id, job, set_in)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                id, it.conversation.chat, topic(it.conversation), it.user, it.text, cron, every,
                it.until.map(|day| day.to_string()), it.zone.name(), At(it.starts), At(it.due), it.state,
                stopped.then(|| self.stamp()), it.private, it.exposed, task.map(|task| &task.note),
                task.map_or(0, |task| task.failures), task.and_then(|task| task.turn), it.job.as_ref().map(Json), it.set_in
            ],
        )
        .map(ReminderId)
    }

    /// In any state.
    pub fn reminder(&self, id: ReminderId) -> Result<Option<Reminder>> {
        self.one("SELECT * FROM reminders WHERE id = ? AND job IS NULL", [id], reminder)
    }

    pub fn builtin_reminder(&self, job: &Job) -> Result<Option<Reminder>> {
        self.one("SELECT * FROM reminders WHERE job = ?", [Json(job)], reminder)
    }

    /// People's active and paused reminders in a chat, soonest first. The owner's DM has the terminal's too.
    pub fn reminders_in(&self, chat: ChatId, scope: Scope) -> Result<Vec<Reminder>> {
        self.all(
            "SELECT * FROM reminders WHERE chat_id IN (?, ?) AND job IS NULL
             AND state IN ('active', 'paused') ORDER BY state, due_at",
            (chat, scope.chat()),
            reminder,
        )
    }

    /// Of all chats, with those that have ended.
    pub(super) fn repeating_reminders(&self) -> Result<Vec<Reminder>> {
        self.all("SELECT * FROM reminders WHERE coalesce(cron, every) NOTNULL AND state != 'cancelled'", [], reminder)
    }

    /// The soonest reminder of all, or of the terminal's and the built-in ones.
    pub fn next_reminder(&self, only_terminal: bool, with_builtin: bool) -> Result<Option<Reminder>> {
        self.one(
            "SELECT * FROM reminders WHERE state = 'active' AND (NOT ? OR chat_id = 0) AND (? OR job IS NULL)
             ORDER BY due_at LIMIT 1",
            (only_terminal, with_builtin),
            reminder,
        )
    }

    pub fn remove_reminder(&self, id: ReminderId) -> Result<()> {
        self.run("DELETE FROM reminders WHERE id = ?", [id]).map(drop)
    }

    pub fn prune_reminders(&self) -> Result<()> {
        self.run("DELETE FROM reminders WHERE stopped_at < ?", [At(self.now() - KEPT_AFTER_STOP)]).map(drop)
    }
}
