//! Stores old messages in batches, and indexes them for search.

use anyhow::Result;

use super::{new_lines::key_of, summary::ImportCount, target::ImportTarget};
use crate::{
    domain::{
        clock::Time,
        ids::{ChatId, MessageId},
    },
    home::HomeTx,
    store::{ImportedMessage, MessageIdentity},
    text::{clip, one_line},
};

const BATCH_ROWS: usize = 1000;
const BATCH_BYTES: usize = 1 << 20;
const MAX_SPEAKER_CHARS: usize = 128;
/// Telegram's ids have at most 52 bits. Those made here have 53, which JSON's readers still take exactly.
const SESSION_CHAT_BASE: i64 = -(1 << 52);

pub struct MessageWriter<'a> {
    target: &'a ImportTarget,
    batch: Vec<ImportedMessage>,
    bytes: usize,
    count: ImportCount,
}

impl<'a> MessageWriter<'a> {
    pub fn new(target: &'a ImportTarget) -> Self {
        Self { target, batch: Vec::new(), bytes: 0, count: ImportCount::default() }
    }

    /// For a message that no chat has numbered. It is known by its words and its day, so it is stored once although
    /// its session was trimmed since, or is kept in two forms.
    pub fn add_to_session(&mut self, session: &str, speaker: &str, text: &str, at: Option<Time>) -> Result<()> {
        let (text, day) = (text.trim(), at.map(|at| at.date_naive()));
        let number = key_of(&format!("{speaker}\n{}\n{text}", day.unwrap_or_default())) >> 12;
        let previous = self.batch.last().map(|message| message.at);
        self.add(ImportedMessage {
            chat: ChatId(SESSION_CHAT_BASE - (key_of(session) >> 13) as i64),
            number: MessageId(number as i64),
            identity: MessageIdentity::Number,
            user: None,
            speaker: speaker.to_owned(),
            text: text.to_owned(),
            at: at.or(previous).unwrap_or_else(|| self.target.home.clock.now()),
            reply_to: None,
        })
    }

    pub fn add(&mut self, mut message: ImportedMessage) -> Result<()> {
        if message.text.trim().is_empty() {
            self.skip();
            return Ok(());
        }
        message.text = self.target.redact(&message.text.replace('\0', ""));
        message.speaker = clip(&one_line(&self.target.redact_uncounted(&message.speaker)), MAX_SPEAKER_CHARS);
        self.bytes += message.text.len();
        self.batch.push(message);
        if self.batch.len() < BATCH_ROWS && self.bytes < BATCH_BYTES { Ok(()) } else { self.flush() }
    }

    /// Counts a message that has no words.
    pub fn skip(&self) {
        self.target.summary().messages_without_text += 1;
    }

    /// Stores what is left, and logs the file that the messages came from.
    pub fn finish(mut self, name: &str) -> Result<()> {
        self.flush()?;
        let ImportCount { brought, known } = self.count;
        self.target.summary().record(name, &format!("messages brought: {brought}, known already: {known}"));
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let batch = std::mem::take(&mut self.batch);
        self.bytes = 0;
        if batch.is_empty() {
            return Ok(());
        }
        let store = move |tx: &HomeTx| batch.iter().map(|it| tx.db.import_message(it)).collect();
        let stored: Vec<bool> = self.target.write(store)?;
        for is_new in stored {
            self.count.add(is_new);
            self.target.summary().messages.add(is_new);
        }
        self.target.index_messages()
    }
}
