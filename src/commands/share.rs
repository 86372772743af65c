//! `/share` and `/unshare`: a note of the owner's that a group may read and change too.

use anyhow::{Result, ensure};

use super::response::refusal;
use crate::{
    domain::{
        ids::ChatId,
        path::{HomePath, slug},
    },
    home::HomeTx,
    wording::say,
};

fn names(paths: &[HomePath]) -> String {
    paths.iter().map(HomePath::stem).collect::<Vec<_>>().join(", ")
}

fn find(notes: &[HomePath], name: &str) -> Option<HomePath> {
    let wanted = slug(name.trim_end_matches(".md"));
    let exact =
        notes.iter().find(|path| path.as_str() == name || **path == HomePath::topic_notes(name) && wanted.is_some());
    exact.or_else(|| notes.iter().find(|path| wanted.is_some() && slug(path.stem()) == wanted)).cloned()
}

/// The answer is read by the group, so it names none of the owner's other notes.
pub fn share(tx: &HomeTx, chat: ChatId, name: &str) -> Result<String> {
    let shared = tx.db.shared_notes(chat.is_group().then_some(chat))?;
    if name.is_empty() || !chat.is_group() {
        let list = (!shared.is_empty()).then(|| say!(tx, "share.list", names = names(&shared)));
        return Ok(list.into_iter().chain([say!(tx, "usage.share")]).collect::<Vec<_>>().join("\n\n"));
    }
    let notes = tx.files.topic_notes()?;
    let Some(path) = find(&notes, name) else {
        let near = Vec::from_iter(
            notes.iter().filter(|path| slug(name).is_some_and(|it| path.stem().contains(&it))).take(5).cloned(),
        );
        if !near.is_empty() {
            tx.tell(tx.owner_conversation()?, say!(tx, "share.near", name = name, names = names(&near)))?;
        }
        return Ok(say!(tx, "share.unknown", name = name));
    };
    ensure!(path != HomePath::topic_notes(""), refusal(&say!(tx, "share.default_note")));
    tx.db.share_note(chat, &path)?;
    Ok(say!(tx, "share.done", name = path.stem()))
}

/// In the owner's own chat, it ends the sharing with every group.
pub fn unshare(tx: &HomeTx, chat: ChatId, name: &str) -> Result<String> {
    let group = chat.is_group().then_some(chat);
    let path = find(&tx.db.shared_notes(group)?, name).ok_or_else(|| refusal(&say!(tx, "usage.unshare")))?;
    tx.db.unshare_note(group, &path)?;
    Ok(say!(tx, "share.ended", name = path.stem()))
}
