//! All that a tool can do to the home during one transaction. It can't reach decisions or the lessons' record, nor
//! another chat than the caller's.

use anyhow::{Context, Result};
use chrono_tz::Tz;

use crate::{
    access::Caller,
    domain::{
        buttons::ButtonAction,
        clock::Time,
        ids::{ChatId, MessageId, PostId, TurnId},
        outgoing::{Post, PostAction},
        path::HomePath,
        work::Work,
    },
    files::ChatFiles,
    home::HomeTx,
    lessons::{Proposal, describe_learned, propose},
    notes::{base_as_read, has_others_lessons, is_by_others, read_noting},
    prompts,
    reminders::{ChatReminders, change_zone, task},
    speech::Speech,
    store::StoredMessage,
    text::secrets::Redactor,
    todos::ChatTodos,
    trust::CallTerms,
    wording::say,
    workspace::{Memory, SKILL_FILE, Skill},
};

/// How far back "the last message" is looked for.
const LOOK_BACK: usize = 200;

pub struct ToolContext<'a> {
    tx: &'a HomeTx<'a>,
    pub caller: &'a Caller,
    pub terms: CallTerms,
}

impl<'a> ToolContext<'a> {
    pub(super) fn new(tx: &'a HomeTx<'a>, caller: &'a Caller, terms: CallTerms) -> Self {
        Self { tx, caller, terms }
    }

    pub fn now(&self) -> Time {
        self.tx.now
    }

    /// The date and the minute, in the owner's zone.
    pub fn minute(&self, time: Time) -> String {
        self.tx.minute(time)
    }

    pub fn redactor(&self) -> &Redactor {
        self.tx.redactor
    }

    pub fn is_own_chat(&self, chat: ChatId) -> Result<bool> {
        Ok(self.tx.scope(chat)? == self.caller.scope)
    }

    pub fn read(&self, path: &HomePath) -> Result<Option<String>> {
        self.tx.files.read(path)
    }

    pub fn read_bytes(&self, path: &HomePath) -> Result<Option<Vec<u8>>> {
        self.tx.files.read_bytes(path)
    }

    /// Reads a file that the model may then overwrite.
    pub fn read_noting(&self, path: &HomePath) -> Result<Option<String>> {
        read_noting(self.tx, self.caller, path)
    }

    /// The hash that a whole-file write is bound to. `reader` names the tool that reads such a file.
    pub fn base_as_read(&self, path: &HomePath, reader: &str) -> Result<Option<String>> {
        base_as_read(self.tx, self.caller, path, reader)
    }

    pub fn memories(&self) -> Result<Vec<Memory>> {
        self.tx.files.memories_with(self.caller.scope, &self.caller.shared)
    }

    /// Whether people of other chats write to this memory.
    pub fn is_by_others(&self, path: &HomePath) -> Result<bool> {
        is_by_others(self.tx, self.caller.scope, path)
    }

    pub fn skills(&self) -> Result<Vec<Skill>> {
        self.tx.files.skills()
    }

    /// Fails for a skill that is switched off.
    pub fn skill_path(&self, name: &str, file: &str) -> Result<HomePath> {
        self.tx.files.skill_path(name, file)
    }

    pub fn skill_files(&self, name: &str) -> Result<Vec<String>> {
        self.tx.files.skill_files(name)
    }

    pub fn reminders(&self) -> ChatReminders<'a> {
        ChatReminders::new(self.tx, self.caller, self.terms)
    }

    pub fn files(&self) -> ChatFiles<'a> {
        ChatFiles::new(self.tx, self.caller)
    }

    /// Each file of a skill, under `skills/NAME/`.
    pub fn skill_contents(&self, name: &str) -> Result<Vec<(String, Vec<u8>)>> {
        let mut contents = Vec::new();
        for file in self.skill_files(name)?.into_iter().chain([SKILL_FILE.into()]) {
            let path = self.skill_path(name, &file)?;
            let bytes =
                self.read_bytes(&path)?.with_context(|| format!("there is no {path}; skill_list shows what exists"))?;
            contents.push((format!("skills/{name}/{file}"), bytes));
        }
        Ok(contents)
    }

    pub fn todos(&self) -> ChatTodos<'a> {
        ChatTodos::new(self.tx, &self.caller.turn, self.terms)
    }

    pub fn leave_task_note(&self, note: &str) -> Result<()> {
        task::leave_note(self.tx, self.caller.turn.id, note, self.terms.exposed)
    }

    pub fn change_zone(&self, zone: Tz) -> Result<()> {
        let (tx, before) = (self.tx, self.tx.settings.timezone);
        change_zone(tx, zone)?;
        tx.add_to_receipt(
            self.caller.turn.id,
            say!(tx, "timezone.receipt"),
            zone.name(),
            ButtonAction::Timezone(before),
        )
    }

    /// These addresses were found, and not made up by the model.
    pub fn note_addresses(&self, addresses: &[String]) -> Result<()> {
        self.tx.db.note_addresses(self.caller.scope, addresses)
    }

    /// Sends a draft down the lesson pipeline, and says to the model what became of it.
    pub fn propose(&self, proposal: Proposal) -> Result<String> {
        propose(self.tx, self.caller, proposal)
    }

    pub fn is_known_lesson(&self, text: &str) -> Result<bool> {
        Ok(!self.tx.db.lessons_worded(text)?.is_empty())
    }

    pub fn learned(&self) -> Result<String> {
        let learned = describe_learned(self.tx)?;
        Ok(if has_others_lessons(self.tx)? { prompts::outside("lessons", &learned) } else { learned })
    }

    pub fn queue_wrap_up(&self) -> Result<()> {
        let turn = &self.caller.turn;
        self.tx.db.enqueue(turn.conversation, turn.user, &Work::WrapUp { asked: false, unprompted: false }).map(drop)
    }

    pub fn post(&self, speech: Speech, action: PostAction) -> Result<()> {
        speech.record(self.tx, self.caller.turn.id)?;
        self.tx.db.post(&speech.into_post(&self.caller.turn).with_action(action)).map(drop)
    }

    pub fn react(&self, message: MessageId, emoji: &str) -> Result<()> {
        self.tx
            .db
            .post(
                &Post { markdown: emoji.into(), ..Speech::default().into_post(&self.caller.turn) }
                    .with_action(PostAction::React(message)),
            )
            .map(drop)
    }

    /// The latest message in the model's words that has not gone out yet.
    pub fn waiting_speech(&self, of_turn: Option<TurnId>) -> Result<Option<PostId>> {
        self.tx.db.waiting_speech(self.caller.turn.conversation, of_turn)
    }

    /// The numbered message of this conversation, or the latest, among those that `fits` takes.
    pub fn find_message(&self, number: Option<i64>, fits: fn(&StoredMessage) -> bool) -> Result<StoredMessage> {
        let conversation = self.caller.turn.conversation;
        let candidates = match number {
            Some(number) => self.tx.db.message_numbered(conversation.chat, MessageId(number))?.into_iter().collect(),
            None => self.tx.db.recent_messages(conversation, LOOK_BACK)?,
        };
        candidates
            .into_iter()
            .find(|message| message.conversation == conversation && fits(message))
            .context("this chat has no such message for that; leave message_id out for the latest")
    }
}
