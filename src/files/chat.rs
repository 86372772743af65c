//! The files of one chat, as the model asks for them.

use anyhow::{Result, anyhow, ensure};

use super::{
    incoming::NewFile,
    keep::{FileOrigin, chats_sharing_files, keep},
    record::KeptFile,
    view::FileView,
};
use crate::{access::Caller, domain::conversation::Scope, home::HomeTx, prompts::OutsideError, text::stems};

const MAX_NAMES_SUGGESTED: usize = 15;

pub struct ChatFiles<'a> {
    tx: &'a HomeTx<'a>,
    caller: &'a Caller,
}

impl<'a> ChatFiles<'a> {
    pub fn new(tx: &'a HomeTx<'a>, caller: &'a Caller) -> Self {
        Self { tx, caller }
    }

    fn may_see(&self, file: &KeptFile) -> bool {
        self.caller.turn.private || !file.private
    }

    fn own(&self) -> Result<Vec<KeptFile>> {
        let mut files = self.tx.db.files_in(chats_sharing_files(self.tx, self.caller.turn.conversation.chat)?)?;
        files.retain(|file| self.may_see(file));
        Ok(files)
    }

    /// This chat's own file of that name. The owner's chat, whose search sees all chats, may also name another's, with
    /// or without that chat's id and a slash in front.
    pub fn find(&self, name: &str) -> Result<Option<KeptFile>> {
        let (name, own) = (name.trim(), self.own()?);
        let alike = |spell: fn(&str) -> String| own.iter().find(|file| spell(&file.name) == spell(name));
        let found = alike(str::to_owned).or_else(|| alike(str::to_lowercase)).or_else(|| alike(stems::fold));
        if found.is_some() || self.caller.scope != Scope::Owner {
            return Ok(found.cloned());
        }
        let (chat, name) = name.split_once('/').map_or((None, name), |(chat, name)| (Some(chat), name));
        let is_meant = |file: &KeptFile| self.may_see(file) && chat.is_none_or(|chat| chat == file.chat.to_string());
        Ok(self.tx.db.files_named(name)?.into_iter().find(is_meant))
    }

    /// A line for the model if a later file came under the same name, and so was given a number.
    pub fn newer_version(&self, of: &KeptFile) -> Result<Option<String>> {
        let is_newer = |it: &KeptFile| it.id > of.id && [&of.name, &of.given_name].contains(&&it.given_name);
        // Telegram gives all photos the same name.
        let newer = self.own()?.into_iter().find(is_newer).filter(|it| !it.as_photo || it.made_in.is_some());
        Ok(newer.map(|it| format!("({} has a newer version, {}.)", of.name, it.name)))
    }

    /// The error names the latest files, which their senders named.
    pub fn require(&self, name: &str) -> Result<KeptFile> {
        if let Some(file) = self.find(name)? {
            return Ok(file);
        }
        let names: Vec<_> = self.own()?.into_iter().take(MAX_NAMES_SUGGESTED).map(|file| file.name).collect();
        ensure!(!names.is_empty(), "this chat has no kept files; ask the person to send it");
        Err(OutsideError(anyhow!("no kept file has that name; the latest are {}", names.join(", "))).into())
    }

    pub fn read(&self, name: &str, offset: usize, chars: usize) -> Result<String> {
        let file = self.require(name)?;
        ensure!(
            file.chars > 0,
            "no text could be read from it. If it is a picture or a scan, you see it when the person replies \
             to its message"
        );
        ensure!(offset < file.chars as usize, "its text ends at offset {}", file.chars);
        let text = FileView::of_text(self.tx.db, &file, offset, chars)?.for_model();
        Ok([text].into_iter().chain(self.newer_version(&file)?).collect::<Vec<_>>().join("\n"))
    }

    pub fn text(&self, file: &KeptFile) -> Result<String> {
        self.tx.db.file_text(file.id, 0, file.chars as usize)
    }

    pub fn bytes(&self, file: &KeptFile) -> Result<Vec<u8>> {
        self.tx.db.file_bytes(file.id)
    }

    /// Keeps what a command has made. None if the quota has no room for it.
    pub fn keep_made(&self, file: &NewFile, made_from: &[i64]) -> Result<Option<KeptFile>> {
        let turn = self.tx.db.turn(self.caller.turn.id)?;
        let message = self.tx.db.messages_of_turn(turn.id)?.first().map(|it| it.row);
        keep(self.tx, &FileOrigin { turn: &turn, message, source: None, made_from }, file)
    }
}
