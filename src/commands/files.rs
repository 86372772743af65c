//! `/files`: a chat's kept files, with buttons to delete them.

use std::cmp::Reverse;

use anyhow::Result;

use super::response::View;
use crate::{
    domain::{buttons::ButtonAction, conversation::Conversation, event::Tap},
    files::{chats_sharing_files, quota_bytes},
    forget::forget_file,
    home::HomeTx,
    reminders::day_in_words,
    text::stems,
    wording::say,
};

const MAX_SHOWN: usize = 15;

fn size_in_words(tx: &HomeTx, bytes: u64) -> String {
    match bytes >> 20 {
        0 => say!(tx, "files.kb", count = bytes.div_ceil(1024)),
        _ => say!(tx, "files.mb", count = (bytes + (1 << 19)) >> 20),
    }
}

/// The latest, or with `words` those whose name has them. The word `large` lists the largest.
pub fn files(tx: &HomeTx, here: Conversation, words: &str) -> Result<View> {
    let (mut files, wanted) = (tx.db.files_in(chats_sharing_files(tx, here.chat)?)?, stems::fold(words));
    if files.is_empty() {
        return Ok(View::of(say!(tx, "files.none")));
    }
    let (used, quota) = quota_bytes(tx, here.chat)?;
    let mut lines = vec![say!(
        tx,
        "files.title",
        count = files.len(),
        used = size_in_words(tx, used),
        quota = size_in_words(tx, quota)
    )];
    match wanted.as_str() {
        "large" => files.sort_by_key(|file| Reverse(file.bytes)),
        _ => files.retain(|file| stems::fold(&file.name).contains(&wanted)),
    }
    let (in_private, mut buttons) = (tx.db.conversation(here)?.private, Vec::new());
    for (number, file) in (1..).zip(files.iter().take(MAX_SHOWN)) {
        let name = if file.private && !in_private { "🔒" } else { &file.name };
        let (day, size) = (day_in_words(tx, tx.day(file.at)), size_in_words(tx, file.bytes.into()));
        lines.push(say!(tx, "files.item", number = number, name = name, day = day, size = size));
        buttons.push(ButtonAction::DeleteFile(file.id).button(format!("🗑 {number}")));
    }
    lines.extend(files.is_empty().then(|| say!(tx, "memory.no_match")));
    lines.extend((files.len() > MAX_SHOWN).then(|| say!(tx, "files.more", count = files.len() - MAX_SHOWN)));
    Ok(View::of(lines.join("\n")).with_buttons(&buttons))
}

/// For whoever sent it, and for the owner. Returns a word for the button.
pub fn delete_file(tx: &HomeTx, tap: &Tap, id: i64) -> Result<Option<String>> {
    let chats = chats_sharing_files(tx, tap.conversation.chat)?;
    let Some(file) = tx.db.kept_file(id)?.filter(|file| chats.contains(&file.chat)) else {
        return Ok(Some(say!(tx, "tap.spent")));
    };
    if file.user != tap.from.id && !tx.is_owner(tap.from.id)? {
        return Ok(Some(say!(tx, "tap.not_yours")));
    }
    forget_file(tx, &file, tap.conversation)?;
    tx.tell(tap.conversation, say!(tx, "files.deleted", name = if file.private { "🔒" } else { &file.name }))
        .map(|()| None)
}
