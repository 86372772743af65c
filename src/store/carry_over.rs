//! What a restore must not undo: who was shut out, what was taken back or withdrawn, and which talk is private.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::{Connection, params_from_iter, types::Value};

use super::{
    copies::state_in,
    migrate::{self, read_only},
    sql::Json,
    state::StateKey,
    taken_back::{OUTSTANDING, SINCE_FORMAT},
};
use crate::config::Policy;

/// Each is a query of the old database, and the statement that gives the new one a row of its result.
const DENIED: (&str, &str) = ("SELECT id FROM access WHERE NOT allowed", "INSERT OR REPLACE INTO access VALUES (?, 0)");
const PRIVATE_CONVERSATIONS: (&str, &str) = (
    "SELECT chat_id, topic_id FROM conversations WHERE private",
    "INSERT INTO conversations (chat_id, topic_id, private) VALUES (?, ?, 1) ON CONFLICT DO UPDATE
     SET private = 1, session = session + 1, summary = NULL, summarised_to = 0, quiet_at = NULL WHERE NOT private",
);
const TAKEN_BACK: (&str, &str) = (
    "SELECT message, sent_at, author, forgotten FROM taken_back",
    "INSERT INTO taken_back (message, sent_at, author, forgotten) VALUES (?1, ?2, ?3, ?4)
     ON CONFLICT DO UPDATE SET forgotten = forgotten OR ?4",
);

const WITHDRAWN: (&str, &str) = ("SELECT what FROM withdrawn", "INSERT OR IGNORE INTO withdrawn VALUES (?)");
const WITHDRAW_AGAIN: &str = "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;
    DELETE FROM shared_notes WHERE json_array('share', chat_id, path) IN withdrawn;
    DELETE FROM permits WHERE json_array('permit', chat_id, subject) IN withdrawn;
    DELETE FROM files WHERE json_array('file', id, kept_at) IN withdrawn;";

pub struct CarriedOver {
    /// There was an old database, and all of this could be read from it.
    pub is_complete: bool,
    /// The new database holds messages that are still to be forgotten or made private.
    pub has_messages_to_take_back: bool,
}

/// Takes what it can read from each of the `old` databases. It only ever makes the `new` one stricter. Blocks.
pub fn carry_over(old: &[PathBuf], new: &Path) -> Result<CarriedOver> {
    let mut new = Connection::open(new)?;
    let mut is_complete = !old.is_empty();
    for path in old {
        let Ok(old) = read_only(path) else {
            is_complete = false;
            continue;
        };
        for (select, insert) in [DENIED, PRIVATE_CONVERSATIONS, TAKEN_BACK, WITHDRAWN] {
            let mut rows = Vec::new();
            is_complete &= read_rows(&old, select, &mut rows).is_ok();
            if [TAKEN_BACK.0, WITHDRAWN.0].contains(&select)
                && !rows.is_empty()
                && migrate::version(&new)? < SINCE_FORMAT
            {
                migrate::upgrade(&mut new)?;
            }
            let transaction = new.transaction()?;
            for row in rows {
                transaction.prepare_cached(insert)?.execute(params_from_iter(row))?;
            }
            transaction.commit()?;
        }
        match chosen_policy(&old) {
            Ok(Some(chosen)) => keep_if_stricter(&new, chosen)?,
            Ok(None) => {}
            Err(_) => is_complete = false,
        }
    }
    let has_tables = migrate::version(&new)? >= SINCE_FORMAT;
    if has_tables {
        new.execute_batch(WITHDRAW_AGAIN)?;
    }
    let has_messages_to_take_back =
        has_tables && new.query_row(&format!("SELECT EXISTS (SELECT 1 FROM {OUTSTANDING})"), [], |row| row.get(0))?;
    new.close().map_err(|(_, error)| error)?;
    Ok(CarriedOver { is_complete, has_messages_to_take_back })
}

/// The rows that come before a damaged page are kept.
fn read_rows(sql: &Connection, select: &str, into: &mut Vec<Vec<Value>>) -> Result<()> {
    let mut statement = sql.prepare(select)?;
    let columns = statement.column_count();
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        into.push((0..columns).map(|column| row.get(column)).collect::<rusqlite::Result<_>>()?);
    }
    Ok(())
}

/// The policy chosen with `/policy`, and the setting that it outranks.
fn chosen_policy(sql: &Connection) -> Result<Option<(Policy, Policy)>> {
    state_in(sql, StateKey::Policy)
}

fn keep_if_stricter(new: &Connection, (chosen, setting): (Policy, Policy)) -> Result<()> {
    let restored = chosen_policy(new)?.filter(|(_, over)| *over == setting).map_or(setting, |(policy, _)| policy);
    if matches!((chosen, restored), (Policy::OwnerOnly, _) | (Policy::Allowlist, Policy::Open)) {
        new.execute(
            "INSERT OR REPLACE INTO state VALUES (?, ?)",
            (<&str>::from(StateKey::Policy), Json((chosen, setting))),
        )?;
    }
    Ok(())
}
