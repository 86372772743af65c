//! One transaction, and the queues that it wakes once it is committed.

use std::{
    cell::{Cell, RefCell},
    panic::{AssertUnwindSafe, catch_unwind},
    time::Duration,
};

use anyhow::{Result, anyhow};
use rusqlite::Connection;
use tokio::sync::mpsc::UnboundedSender;

use super::migrate::WRITER_WAIT;
use crate::domain::{
    clock::Time,
    conversation::Conversation,
    ids::{ChatId, TurnId},
};

/// A queue that a committed transaction added to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wake {
    Inbox(Conversation),
    /// Its running turn was stopped.
    Stop(Conversation),
    /// A task's running turn must go on from what is stored, and not from what it has in memory.
    Resume(TurnId),
    Outbox(ChatId),
    Jobs,
    Schedule,
    /// The owner chose another model or time zone.
    Choices,
    /// The owner answered a tool that asks first.
    Permit,
}

/// The database inside a transaction.
pub struct Db {
    pub(crate) sql: Connection,
    pub(super) now: Cell<Time>,
    pub(super) wakes: RefCell<Vec<Wake>>,
    pub(super) listener: RefCell<Option<UnboundedSender<Wake>>>,
}

impl Db {
    pub fn now(&self) -> Time {
        self.now.get()
    }

    /// Runs `work` so that its failure undoes only its own writes.
    pub fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.run("SAVEPOINT attempt", [])?;
        let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(bug()));
        // SQLite has already dropped the whole transaction after a full disk.
        if !self.sql.is_autocommit() {
            if result.is_err() {
                self.run("ROLLBACK TO attempt", [])?;
            }
            self.run("RELEASE attempt", [])?;
        }
        result
    }

    pub(crate) fn wake(&self, wake: Wake) {
        self.wakes.borrow_mut().push(wake);
    }

    /// Moves the write-ahead log into the database and empties it. False, at once, if a reader still needs it.
    pub(super) fn empty_log(&self) -> Result<bool> {
        self.sql.busy_timeout(Duration::ZERO)?;
        let is_busy = self.sql.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
        self.sql.busy_timeout(WRITER_WAIT)?;
        Ok(!is_busy?)
    }

    pub(super) fn transact<T>(&self, begin: &str, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        self.run(begin, [])?;
        let result = catch_unwind(AssertUnwindSafe(|| work(self)))
            .unwrap_or_else(|_| Err(bug()))
            .and_then(|value| self.run("COMMIT", []).map(|_| value));
        let wakes = self.wakes.take();
        if !self.sql.is_autocommit() {
            self.run("ROLLBACK", [])?;
        }

        if let (Ok(_), Some(listener)) = (&result, &*self.listener.borrow()) {
            for wake in wakes {
                let _ = listener.send(wake);
            }
        }
        result
    }
}

pub(super) fn bug() -> anyhow::Error {
    anyhow!("an internal error stopped this step, and nothing was changed; please report it with the log")
}
