//! Which messages were forgotten or made private. It holds ids and never text, so that a restore can do it again.

use anyhow::Result;

use super::{
    messages::{StoredMessage, message},
    sql::At,
    transaction::Db,
};

/// The first format of the database that keeps them.
pub(super) const SINCE_FORMAT: usize = 4;
/// Row ids are given out again after a restore, so a message is known by its time and author too.
pub(super) const OUTSTANDING: &str = "taken_back CROSS JOIN messages
    ON messages.id = message AND timestamp = sent_at AND user_id = author WHERE forgotten OR NOT private";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TakeBack {
    Forget,
    MakePrivate,
}

impl Db {
    pub fn note_taken_back(&self, of: &StoredMessage, how: TakeBack) -> Result<()> {
        self.run(
            "INSERT INTO taken_back (message, sent_at, author, forgotten) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET forgotten = forgotten OR ?4",
            (of.row, At(of.at), of.user, how == TakeBack::Forget),
        )
        .map(drop)
    }

    /// The messages that were taken back and still stand as they were.
    pub fn still_to_take_back(&self) -> Result<Vec<(StoredMessage, TakeBack)>> {
        self.all(&format!("SELECT messages.*, forgotten FROM {OUTSTANDING}"), [], |row| {
            Ok((message(row)?, if row.get("forgotten")? { TakeBack::Forget } else { TakeBack::MakePrivate }))
        })
    }
}
