//! Keeps a file, within its chat's quota and under a name of its own.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::params;

use super::{
    incoming::{NewFile, picture_type, split_extension},
    record::{KeptFile, MAX_PASSAGE_CHARS},
};
use crate::{
    document::Document,
    domain::{
        conversation::Scope,
        ids::{ChatId, MessageId},
    },
    home::HomeTx,
    store::{
        Turn,
        sql::{self, Json},
    },
};

/// Where a file comes from.
pub struct FileOrigin<'a> {
    pub turn: &'a Turn,
    /// The message that brought it, or that it was made for.
    pub message: Option<i64>,
    /// Telegram's id of it; none if a command made it.
    pub source: Option<&'a str>,
    /// The rows of the messages whose files a command made it from.
    pub made_from: &'a [i64],
}

/// The owner's DM and the terminal have their files in common.
pub fn chats_sharing_files(tx: &HomeTx, chat: ChatId) -> Result<[ChatId; 2]> {
    Ok(if tx.scope(chat)? == Scope::Owner { [ChatId::TERMINAL, tx.shell_user()?.dm()] } else { [chat; 2] })
}

/// What a chat's files take up, and what they may.
pub fn quota_bytes(tx: &HomeTx, chat: ChatId) -> Result<(u64, u64)> {
    let sum = |which: &str, chats: [ChatId; 2]| -> Result<u64> {
        let sql = format!("SELECT sum(size) FROM files WHERE chat_id {which} (?, ?)");
        Ok(tx.db.value(&sql, chats)?.map_or(0, i64::unsigned_abs))
    };
    let (used, limits) = (sum("IN", chats_sharing_files(tx, chat)?)?, &tx.settings.limits);
    if tx.scope(chat)? == Scope::Owner {
        return Ok((used, limits.files_mb << 20));
    }
    let left_for_all =
        (limits.files_mb << 20).saturating_sub(sum("NOT IN", chats_sharing_files(tx, ChatId::TERMINAL)?)?);
    Ok((used, (limits.guest_files_mb << 20).min(used + left_for_all)))
}

/// None if the quota has no room for it. What a command made replaces what its turn made earlier under that name.
pub fn keep(tx: &HomeTx, origin: &FileOrigin, file: &NewFile) -> Result<Option<KeptFile>> {
    let (db, turn, chat) = (tx.db, origin.turn, origin.turn.conversation.chat);
    let mut others = db.files_in(chats_sharing_files(tx, chat)?)?;
    let made_in = origin.source.is_none().then_some(turn.id);
    let is_replaced = |it: &mut KeptFile| made_in.is_some() && it.made_in == made_in && it.given_name == file.name;
    let replaced = others.extract_if(.., is_replaced).next();
    let (used, quota) = quota_bytes(tx, chat)?;
    if used + file.size() > quota + replaced.as_ref().map_or(0, |it| u64::from(it.bytes)) {
        return Ok(None);
    }
    replaced.map_or(Ok(()), |it| db.remove_file(it.id))?;

    let (name, Document { text, scans, unread_pages }) = (free_name(&file.name, &others), &file.content);
    let id = db.insert(
        "INSERT INTO files (chat_id, message, user_id, name, given_name, source, made_in, made_from, redacted, as_photo,
                            private, size, chars, unread_pages, kept_at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        params![
            chat, origin.message, turn.user, name, file.name, origin.source, made_in, Json(origin.made_from),
            file.redacted, file.as_photo, turn.private, u32::try_from(file.size())?,
            sql::limit(text.chars().count()), Json(unread_pages), db.stamp()
        ],
    )?;
    let pages = scans.iter().map(|scan| (scan.page, Some(scan.mime), &scan.bytes));
    for (page, mime, bytes) in [(0, picture_type(&file.bytes), &file.bytes)].into_iter().chain(pages) {
        db.run("INSERT INTO file_contents (file_id, page, mime, bytes) VALUES (?, ?, ?, ?)", (id, page, mime, bytes))?;
    }
    let number = origin.message.map(|row| db.message(row)).transpose()?.flatten().map_or(MessageId(0), |it| it.number);
    let mut offset = 0;
    for passage in passages(text) {
        db.run(
            "INSERT INTO messages (chat_id, topic_id, session, message_id, speaker, direction, origin, text, timestamp,
                 private, file_id, file_offset)
             VALUES (?, -1, 0, ?, ?, 'in', 'file', ?, ?, ?, ?, ?)",
            params![chat, number, name, passage, db.stamp(), turn.private, id, sql::limit(offset)],
        )?;
        offset += passage.chars().count();
    }
    db.kept_file(id)
}

fn free_name(wanted: &str, others: &[KeptFile]) -> String {
    let taken: HashSet<String> = others.iter().map(|it| it.name.to_lowercase()).collect();
    let (stem, extension) = split_extension(wanted);
    let mut names = [wanted.to_owned()].into_iter().chain((2..).map(|nth| format!("{stem}-{nth}{extension}")));
    names.find(|name| !taken.contains(&name.to_lowercase())).unwrap_or_default()
}

/// Joined, they are the text again. Each ends at a paragraph, a line, a sentence or a word, if one ends in its second
/// half. A file without text has one empty passage, by which its name is found.
fn passages(text: &str) -> Vec<&str> {
    let (mut passages, mut rest) = (Vec::new(), text);
    while let Some((limit, _)) = rest.char_indices().nth(MAX_PASSAGE_CHARS) {
        let (head, _) = rest.split_at(limit);
        let after = |end: &&str| Some(head.rfind(*end)? + end.len()).filter(|at| *at > limit / 2);
        let (passage, later) = rest.split_at(["\n\n", "\n", ". ", "。", " "].iter().find_map(after).unwrap_or(limit));
        passages.push(passage);
        rest = later;
    }
    passages.push(rest);
    passages
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::domain::seeded())]

        #[test]
        fn passages_are_short_and_join_to_the_text(pieces in prop::collection::vec(("[aя語]{1,3}", 0..400usize, "[ .。\n]{0,2}"), 0..12)) {
            let text: String = pieces.iter().map(|(word, times, end)| word.repeat(*times) + end).collect();
            prop_assert!(passages(&text).iter().all(|it| it.chars().count() <= MAX_PASSAGE_CHARS));
            prop_assert_eq!(passages(&text).concat(), text);
        }
    }
}
