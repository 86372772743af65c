//! The database as a file: copied for a backup, checked, and made ready after a restore. None of this migrates it.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rusqlite::{Connection, OptionalExtension};
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use super::{
    migrate::{self, read_only},
    outage::{Outage, explain},
    sql::Json,
    state::StateKey,
    taken_back,
    worker::Store,
};
use crate::{config::Choices, domain::ids::UserId};

/// The database as it was at one moment, while other work goes on.
pub struct DbSnapshot {
    sql: Connection,
    outages: watch::Sender<Option<Outage>>,
}

impl Store {
    /// Blocks. Inside a write transaction, this is the moment at which that began.
    pub fn moment(&self) -> Result<DbSnapshot> {
        let sql = read_only(&self.path)?;
        sql.execute_batch("BEGIN")?;
        migrate::version(&sql)?;
        Ok(DbSnapshot { sql, outages: self.outages.clone() })
    }
}

impl DbSnapshot {
    /// Fails for a damaged database, whose copies would push the sound ones out. Blocks.
    pub fn copy_to(self, target: &Path) -> Result<()> {
        // Only its words are kept: the database itself works, so this is no outage to be waited out.
        migrate::copy(&self.sql, target)
            .map_err(|error| anyhow!("a copy of the database needs as much room again in data/: {error:#}"))?;
        drop(self.sql);
        if !is_sound(&Connection::open(target)?)? {
            self.outages.send_replace(Some(Outage::Damaged));
            bail!(Outage::Damaged.remedy());
        }
        Ok(())
    }
}

pub struct DbCondition {
    pub format: usize,
    /// It will be migrated when it is next opened.
    pub outdated: bool,
    pub stored: StoredSetup,
}

/// What pairing and the chat commands have added to the settings.
#[derive(Default)]
pub struct StoredSetup {
    pub owner: Option<UserId>,
    pub choices: Choices,
}

/// Reads the whole database, and fails if it is damaged or of a newer format. Blocks.
pub fn examine(path: &Path) -> Result<DbCondition> {
    let read = || {
        let sql = read_only(path)?;
        let format = migrate::known_version(&sql)?;
        ensure!(is_sound(&sql)?, Outage::Damaged.remedy());
        let stored = match format {
            0 => StoredSetup::default(),
            _ => StoredSetup {
                owner: state_in(&sql, StateKey::Owner)?,
                choices: state_in(&sql, StateKey::Choices)?.unwrap_or_default(),
            },
        };
        Ok(DbCondition { format, outdated: format < migrate::FORMAT, stored })
    };
    read().map_err(explain)
}

pub(super) fn state_in<T: DeserializeOwned>(sql: &Connection, key: StateKey) -> Result<Option<T>> {
    let stored =
        sql.query_row("SELECT value FROM state WHERE key = ?", [<&str>::from(key)], |row| row.get::<_, Json<T>>(0));
    Ok(stored.optional()?.map(|json| json.0))
}

/// Checks a backup's database and empties its queues, whose work was done long ago. Returns how many
/// messages were waiting.
pub fn prepare_restored(path: &Path) -> Result<usize> {
    let sql = Connection::open(path)?;
    ensure!(is_sound(&sql)?, "its database is damaged; use another backup");
    let format = migrate::known_version(&sql)?;
    let empty = |queue: &str| sql.execute(&format!("DELETE FROM {queue}"), []);
    let dropped = empty("jobs").and_then(|_| Ok(empty("inbox")? + empty("outbox")?));
    let dropped = dropped.context("its database is not Examen's; use another backup")?;
    if format >= taken_back::SINCE_FORMAT {
        empty("forget_queue")?;
    }
    sql.execute("UPDATE turns SET state = ? WHERE state = 'running'", [super::TurnState::Stopped])?;
    sql.execute("INSERT OR REPLACE INTO state VALUES (?, unixepoch())", [<&str>::from(StateKey::RestoredAt)])?;
    sql.close().map_err(|(_, error)| error)?;
    Ok(dropped)
}

fn is_sound(sql: &Connection) -> Result<bool> {
    use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
    match sql.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0)) {
        Err(error) if matches!(error.sqlite_error_code(), Some(DatabaseCorrupt | NotADatabase)) => Ok(false),
        verdict => Ok(verdict? == "ok"),
    }
}
