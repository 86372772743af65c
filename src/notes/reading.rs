//! Which files a chat may read, and which version of each its model has seen.

use anyhow::{Result, ensure};

use crate::{
    access::Caller,
    domain::{
        change::hash,
        conversation::Scope,
        path::{Area, HomePath},
    },
    home::HomeTx,
    lessons::notes_of,
};

/// The answer is the same whether or not a file out of scope exists.
pub fn path_in_scope(caller: &Caller, text: &str) -> Result<HomePath> {
    let path = HomePath::parse(text)?;
    match caller.scope {
        Scope::Owner => {
            ensure!(path.is_memory_of(caller.scope), "a memory's path begins with memories/; memory_list shows them")
        }
        scope => {
            let all: Vec<_> = [notes_of(scope, "")].iter().chain(&caller.shared).map(HomePath::to_string).collect();
            ensure!(caller.sees(&path), "this chat has only {}", all.join(", "));
        }
    }
    Ok(path)
}

/// Reads a file, and remembers which version this chat's model has seen.
pub fn read_noting(tx: &HomeTx, caller: &Caller, path: &HomePath) -> Result<Option<String>> {
    let text = tx.files.read(path)?;
    if let Some(text) = &text {
        tx.db.note_read(caller.turn.conversation.chat, path, &hash(text))?;
    }
    Ok(text)
}

/// The hash that a whole-file write is bound to. A file that exists must have been read as it is now.
pub fn base_as_read(tx: &HomeTx, caller: &Caller, path: &HomePath, reader: &str) -> Result<Option<String>> {
    let Some(current) = tx.files.read(path)?.as_deref().map(hash) else { return Ok(None) };
    let seen = tx.db.hash_read(caller.turn.conversation.chat, path)?;
    ensure!(seen.is_some(), "{path} exists; read it with {reader} before you overwrite it");
    ensure!(seen.as_ref() == Some(&current), "{path} has changed since you read it; read it again with {reader} first");
    Ok(Some(current))
}

/// Whether the owner's chat is to take a memory for outside content, because other people write to it.
pub fn is_by_others(tx: &HomeTx, scope: Scope, path: &HomePath) -> Result<bool> {
    Ok(scope == Scope::Owner
        && match path.area() {
            Area::UserNotes(user) => !tx.is_owner(user)?,
            Area::GroupNotes(_) => true,
            Area::TopicNotes => tx.db.shared_notes(None)?.contains(path),
            Area::Record => has_others_lessons(tx)?,
            _ => false,
        })
}

/// Whether the record of lessons holds words of guests that the owner has not approved.
pub fn has_others_lessons(tx: &HomeTx) -> Result<bool> {
    let any = "SELECT EXISTS (SELECT 1 FROM lessons WHERE status != 'applied' AND record ->> 'scope' != 'Owner')";
    Ok(tx.db.count(any, [])? > 0)
}
