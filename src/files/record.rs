//! Kept files as they are stored.

use anyhow::Result;
use base64::{Engine as _, prelude::BASE64_STANDARD};
use rusqlite::Row;

use crate::{
    domain::{
        clock::Time,
        ids::{ChatId, TurnId, UserId},
    },
    llm::Image,
    store::{Db, sql},
};

pub(super) const MAX_PASSAGE_CHARS: usize = 900;

#[derive(Debug, Clone)]
pub struct KeptFile {
    pub id: i64,
    pub chat: ChatId,
    pub user: UserId,
    pub name: String,
    /// The name that it came with. If that was taken, `name` has a number added.
    pub given_name: String,
    /// Telegram's id of it; none if a command made it.
    pub source: Option<String>,
    /// The turn whose command made it.
    pub made_in: Option<TurnId>,
    /// The rows of the messages that brought it, or brought the files that it was made from.
    pub messages: Vec<i64>,
    /// It held a credential, so only its text is kept.
    pub redacted: bool,
    /// It is sent back as a photo, which Telegram shrinks.
    pub as_photo: bool,
    pub private: bool,
    pub bytes: u32,
    /// Of its text.
    pub chars: u32,
    pub unread_pages: Vec<u32>,
    pub at: Time,
}

fn kept_file(row: &Row) -> rusqlite::Result<KeptFile> {
    Ok(KeptFile {
        id: row.get("id")?,
        chat: row.get("chat_id")?,
        user: row.get("user_id")?,
        name: row.get("name")?,
        given_name: row.get("given_name")?,
        source: row.get("source")?,
        made_in: row.get("made_in")?,
        messages: sql::json::<Vec<i64>>(row, "made_from")?
            .into_iter()
            .chain(row.get::<_, Option<i64>>("message")?)
            .collect(),
        redacted: row.get("redacted")?,
        as_photo: row.get("as_photo")?,
        private: row.get("private")?,
        bytes: row.get("size")?,
        chars: row.get("chars")?,
        unread_pages: sql::json(row, "unread_pages")?,
        at: sql::time(row, "kept_at")?,
    })
}

pub(super) fn image(mime: &str, bytes: &[u8]) -> Image {
    Image { mime: mime.into(), base64: BASE64_STANDARD.encode(bytes) }
}

impl Db {
    pub fn kept_file(&self, id: i64) -> Result<Option<KeptFile>> {
        self.one("SELECT * FROM files WHERE id = ?", [id], kept_file)
    }

    /// The file that a message brought: the one with this Telegram id, or else any.
    pub fn file_of_message(&self, row: i64, source: Option<&str>) -> Result<Option<KeptFile>> {
        self.one(
            "SELECT * FROM files WHERE message = ? AND source = coalesce(?, source) ORDER BY id LIMIT 1",
            (row, source),
            kept_file,
        )
    }

    /// The latest first.
    pub fn files_in(&self, chats: [ChatId; 2]) -> Result<Vec<KeptFile>> {
        self.all("SELECT * FROM files WHERE chat_id IN (?, ?) ORDER BY id DESC", chats, kept_file)
    }

    /// In any chat, the latest first.
    pub(super) fn files_named(&self, name: &str) -> Result<Vec<KeptFile>> {
        self.all("SELECT * FROM files WHERE name = ? ORDER BY id DESC", [name], kept_file)
    }

    /// What commands have made since then.
    pub fn files_made_since(&self, turn: TurnId) -> Result<Vec<KeptFile>> {
        self.all("SELECT * FROM files WHERE made_in >= ?", [turn], kept_file)
    }

    pub fn files_of_turn(&self, turn: TurnId) -> Result<Vec<KeptFile>> {
        self.all(
            "SELECT files.* FROM turn_files JOIN files ON id = file_id WHERE turn_id = ? ORDER BY id",
            [turn],
            kept_file,
        )
    }

    pub fn show_file_in(&self, turn: TurnId, file: i64) -> Result<()> {
        self.run("INSERT OR IGNORE INTO turn_files VALUES (?, ?)", (turn, file)).map(drop)
    }

    pub fn file_bytes(&self, id: i64) -> Result<Vec<u8>> {
        Ok(self.value("SELECT bytes FROM file_contents WHERE file_id = ? AND page = 0", [id])?.unwrap_or_default())
    }

    /// The file itself as page 0 if it is a picture, or else its scanned pages.
    pub fn file_pictures(&self, id: i64) -> Result<Vec<(u32, Image)>> {
        self.all(
            "SELECT page, mime, bytes FROM file_contents WHERE file_id = ? AND mime NOTNULL ORDER BY page",
            [id],
            |row| Ok((row.get(0)?, image(row.get_ref(1)?.as_str()?, row.get_ref(2)?.as_blob()?))),
        )
    }

    pub fn has_pictures(&self, id: i64) -> Result<bool> {
        Ok(self.count("SELECT count(*) FROM file_contents WHERE file_id = ? AND mime NOTNULL", [id])? > 0)
    }

    pub fn file_text(&self, id: i64, offset: usize, chars: usize) -> Result<String> {
        let bounds = [offset.saturating_sub(MAX_PASSAGE_CHARS), offset.saturating_add(chars)].map(sql::limit);
        let passages: Vec<(u32, String)> = self.all(
            "SELECT file_offset, text FROM messages WHERE file_id = ? AND file_offset >= ? AND file_offset < ?
             ORDER BY file_offset",
            (id, bounds[0], bounds[1]),
            |row| row.try_into(),
        )?;
        let start = passages.first().map_or(0, |(start, _)| *start as usize);
        Ok(passages.iter().flat_map(|(_, text)| text.chars()).skip(offset.saturating_sub(start)).take(chars).collect())
    }

    /// Its passages, pictures and index terms go with it.
    pub fn remove_file(&self, id: i64) -> Result<()> {
        self.run("DELETE FROM files WHERE id = ?", [id]).map(drop)
    }
}
