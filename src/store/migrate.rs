//! Opens the database and brings it to this release's format.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result};
use rusqlite::{Connection, TransactionBehavior};

/// Append only: a released migration never changes.
const MIGRATIONS: &[&str] =
    &[include_str!("../../migrations/001_initial.sql"), include_str!("../../migrations/002_search.sql")];

#[derive(Debug, thiserror::Error)]
#[error(
    "the database has format {found}, and this release knows only up to {known}; upgrade Examen, or restore an older backup"
)]
pub struct NewerFormat {
    found: usize,
    known: usize,
}

pub(super) fn open(path: &Path) -> Result<Connection> {
    open_with(path, MIGRATIONS).map_err(super::explain).with_context(|| path.display().to_string())
}

fn open_with(path: &Path, migrations: &[&str]) -> Result<Connection> {
    let mut sql = Connection::open(path)?;
    sql.busy_timeout(Duration::from_secs(30))?;
    sql.set_prepared_statement_cache_capacity(96);
    let found = version(&sql)?;
    if found > migrations.len() {
        return Err(NewerFormat { found, known: migrations.len() }.into());
    }
    enter_wal(&sql)?;
    sql.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216")?;
    if found == migrations.len() {
        return Ok(sql);
    }
    if found > 0 {
        copy(&sql, &path.with_extension(format!("format-{found}.db")))?;
    }
    let transaction = sql.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have migrated while this one waited for the lock.
    for (done, migration) in (1..).zip(migrations).skip(version(&transaction)?) {
        transaction
            .execute_batch(migration)
            .with_context(|| format!("migration {done} failed, and nothing was changed"))?;
        transaction.pragma_update(None, "user_version", done)?;
    }
    transaction.commit()?;
    Ok(sql)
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

fn version(sql: &Connection) -> Result<usize> {
    Ok(sql.query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0))? as usize)
}

pub(super) fn copy(sql: &Connection, target: &Path) -> Result<()> {
    let mut copy = Connection::open(target)?;
    // One step, so that the copy is of one moment however busy the source is.
    let step = rusqlite::backup::Backup::new(sql, &mut copy)?.step(-1);
    let done = step.map_err(|error| super::explain(error.into()))? == rusqlite::backup::StepResult::Done;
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
        let path = folder.path().join("examen.db");
        drop(open_with(&path, &[OLD]).unwrap());
        drop(open_with(&path, &[OLD, "DELETE FROM notes"]).unwrap());

        let copy = Connection::open(folder.path().join("examen.format-1.db")).unwrap();
        assert_eq!(copy.query_row("SELECT text FROM notes", [], |row| row.get::<_, String>(0)).unwrap(), "kept");
        assert!(open_with(&path, &[OLD]).unwrap_err().is::<NewerFormat>());
    }

    #[test]
    fn a_failed_migration_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("examen.db");
        drop(open_with(&path, &[OLD]).unwrap());
        assert!(open_with(&path, &[OLD, "DELETE FROM notes; nonsense"]).is_err());

        let sql = open_with(&path, &[OLD]).unwrap();
        assert_eq!(sql.query_row("SELECT count(*) FROM notes", [], |row| row.get::<_, u32>(0)).unwrap(), 1);
    }
}
