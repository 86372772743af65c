//! Opens the database and brings it to this release's format.

use std::{fs, os::unix::fs::DirBuilderExt, path::Path, time::Duration};

use anyhow::{Context, Result};
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

/// Append only: a released migration never changes.
const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/001_initial.sql"),
    include_str!("../../migrations/002_search.sql"),
    include_str!("../../migrations/003_holding.sql"),
    include_str!("../../migrations/004_assistant.sql"),
];

/// How long a read-only connection waits for a lock.
const READER_WAIT: Duration = Duration::from_secs(5);
pub(super) const WRITER_WAIT: Duration = Duration::from_secs(30);
pub(super) const FORMAT: usize = MIGRATIONS.len();

#[derive(Debug, thiserror::Error)]
#[error(
    "the database has format {found}, and this release knows only up to {known}; upgrade Examen, or restore \
     an older backup"
)]
pub struct NewerFormat {
    found: usize,
    known: usize,
}

pub(super) fn open(path: &Path, backups: &Path) -> Result<Connection> {
    open_with(path, backups, MIGRATIONS).map_err(super::outage::explain).with_context(|| path.display().to_string())
}

pub(super) fn read_only(path: &Path) -> Result<Connection> {
    let connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(READER_WAIT)?;
    Ok(connection)
}

fn open_with(path: &Path, backups: &Path, migrations: &[&str]) -> Result<Connection> {
    let mut sql = Connection::open(path)?;
    sql.busy_timeout(WRITER_WAIT)?;
    sql.set_prepared_statement_cache_capacity(128);
    // Otherwise SQLite plans a query anew each time that a value is bound to its LIMIT.
    sql.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    let found = version(&sql)?;
    if found > migrations.len() {
        return Err(NewerFormat { found, known: migrations.len() }.into());
    }
    enter_wal(&sql)?;
    sql.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
         PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216",
    )?;
    if found == migrations.len() {
        return Ok(sql);
    }
    let transaction = sql.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have migrated while this one waited for the lock.
    let found = version(&transaction)?;
    if (1..migrations.len()).contains(&found) {
        keep_copy(path, backups, found).with_context(|| {
            format!("the copy before a migration can't be written to {}; check backups.folder", backups.display())
        })?;
    }
    apply(transaction, migrations, found)?;
    Ok(sql)
}

/// Migrates a database that is a copy already.
pub(super) fn upgrade(sql: &mut Connection) -> Result<()> {
    let found = version(sql)?;
    apply(sql.transaction()?, MIGRATIONS, found)
}

fn apply(transaction: Transaction, migrations: &[&str], found: usize) -> Result<()> {
    for (done, migration) in (1..).zip(migrations).skip(found) {
        transaction
            .execute_batch(migration)
            .with_context(|| format!("migration {done} failed, and nothing was changed"))?;
        transaction.pragma_update(None, "user_version", done)?;
    }
    Ok(transaction.commit()?)
}

fn keep_copy(path: &Path, folder: &Path, format: usize) -> Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    // The same name each time, so that a draft left by a kill is cleared away.
    let name = ".examen-draft.db";
    fs::remove_file(folder.join(name)).ok();
    let draft = tempfile::Builder::new().prefix(name).rand_bytes(0).tempfile_in(folder)?;
    copy(&read_only(path)?, draft.path())?;
    draft.as_file().sync_all()?;
    draft.persist(folder.join(format!("examen.format-{format}.db")))?;
    Ok(())
}

/// Changing the journal mode doesn't wait for a lock, which two first starts at once would contend for.
fn enter_wal(sql: &Connection) -> Result<()> {
    let enter = || sql.execute_batch("PRAGMA journal_mode = WAL");
    for _ in 0..100 {
        match enter() {
            Err(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy) => {
                std::thread::sleep(Duration::from_millis(20));
            }
            result => return Ok(result?),
        }
    }
    Ok(enter()?)
}

pub(super) fn known_version(sql: &Connection) -> Result<usize> {
    let found = version(sql)?;
    anyhow::ensure!(found <= FORMAT, NewerFormat { found, known: FORMAT });
    Ok(found)
}

pub(super) fn version(sql: &Connection) -> Result<usize> {
    Ok(sql.query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0))? as usize)
}

pub(super) fn copy(sql: &Connection, target: &Path) -> Result<()> {
    let mut copy = Connection::open(target)?;
    // One step, so that the copy is of one moment however busy the source is.
    let step = rusqlite::backup::Backup::new(sql, &mut copy)?.step(-1);
    let done = step.map_err(|error| super::outage::explain(error.into()))? == rusqlite::backup::StepResult::Done;
    anyhow::ensure!(done, "the database was busy and could not be copied; try again");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')";

    #[test]
    fn a_migration_is_preceded_by_a_copy_and_a_newer_format_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let (path, backups) = (folder.path().join("examen.db"), folder.path().join("elsewhere"));
        drop(open_with(&path, &backups, &[OLD]).unwrap());
        drop(open_with(&path, &backups, &[OLD, "DELETE FROM notes"]).unwrap());

        let copy = Connection::open(backups.join("examen.format-1.db")).unwrap();
        assert_eq!(copy.query_row("SELECT text FROM notes", [], |row| row.get::<_, String>(0)).unwrap(), "kept");
        assert!(open_with(&path, &backups, &[OLD]).unwrap_err().is::<NewerFormat>());
    }

    #[test]
    fn a_failed_migration_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (path, backups) = (folder.path().join("examen.db"), folder.path().join("elsewhere"));
        drop(open_with(&path, &backups, &[OLD]).unwrap());
        assert!(open_with(&path, &backups, &[OLD, "DELETE FROM notes; nonsense"]).is_err());

        let sql = open_with(&path, &backups, &[OLD]).unwrap();
        assert_eq!(sql.query_row("SELECT count(*) FROM notes", [], |row| row.get::<_, u32>(0)).unwrap(), 1);
    }
}
