//! The owner's notes that a group may read and change.

use anyhow::Result;

use super::transaction::Db;
use crate::domain::{ids::ChatId, path::HomePath};

impl Db {
    /// Those of one group, or of any.
    pub fn shared_notes(&self, group: Option<ChatId>) -> Result<Vec<HomePath>> {
        let paths: Vec<String> = self.all(
            "SELECT DISTINCT path FROM shared_notes WHERE ?1 IS NULL OR chat_id = ?1 ORDER BY path",
            [group],
            |row| row.get(0),
        )?;
        paths.iter().map(|path| HomePath::parse(path)).collect()
    }

    pub fn share_note(&self, group: ChatId, path: &HomePath) -> Result<()> {
        self.run("INSERT OR IGNORE INTO shared_notes VALUES (?, ?)", (group, path.as_str())).map(drop)
    }

    /// With one group, or with all.
    pub fn unshare_note(&self, group: Option<ChatId>, path: &HomePath) -> Result<()> {
        self.run("DELETE FROM shared_notes WHERE (?1 IS NULL OR chat_id = ?1) AND path = ?2", (group, path.as_str()))
            .map(drop)
    }
}
