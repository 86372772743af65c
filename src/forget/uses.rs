//! Which turns had a message in view. Nothing outside them can hold a copy, whatever words it has.
//!
//! `+chat_id` keeps a query off the index of a chat, which would have it read that chat's whole history.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result};

use crate::{
    domain::{
        conversation::Scope,
        ids::{ChatId, TurnId, UserId},
        work::MessageOrigin,
    },
    home::HomeTx,
    store::{
        self, StoredMessage,
        sql::{At, Json, topic},
    },
    text::words,
    workspace::Scrubber,
};

/// A result shows a part of the message if it has this many of its words in a row.
const SHOWN_WORDS: usize = 4;
/// The turns that may have run since the message, which was sent at `?1` and followed by the turn `?2`. The id is
/// for a clock that was set back.
const LATER: &str = "(started_at >= ?1 OR turns.id >= ?2)";

pub(super) struct MessageUses {
    pub message: StoredMessage,
    pub author: UserId,
    /// The owner, if the author is a guest. What the owner typed or taught is then never taken for a copy.
    pub spared: Option<UserId>,
    /// Its present turn, and those that /retry replaced.
    pub own_turns: Vec<TurnId>,
    /// Its words now, and as its turns had them before an edit.
    pub wordings: Vec<String>,
    /// The assistant's messages in those turns.
    pub replies: Vec<StoredMessage>,
    /// The rows of the messages that reply to it or to one of those.
    pub answers: Vec<i64>,
    /// The turns of those messages, whose requests quote it.
    pub quoting: Vec<TurnId>,
    /// The turns that were shown it as a group's talk among itself.
    pub overhearing: Vec<TurnId>,
    /// The turns that were shown its file.
    pub file_readers: Vec<TurnId>,
    /// The files that commands made from its file, or that hold its text.
    pub made_files: Vec<i64>,
    /// The tool calls whose results showed a part of it, each with its turn.
    pub lookups: Vec<(i64, TurnId)>,
    /// All of these turns, and those that followed one of them in its session or as a later run of a task.
    pub viewers: BTreeSet<TurnId>,
    /// The reflections and wrap-ups that read one of the viewers.
    pub retellings: BTreeSet<TurnId>,
    first_later_turn: TurnId,
}

impl MessageUses {
    pub fn of(tx: &HomeTx, message: &StoredMessage) -> Result<Self> {
        let author = message.user.context("only a person's message can be taken back")?;
        let own_turns = turns_answering(tx, message)?;
        let next_turn =
            "SELECT turn_id FROM messages WHERE id > ? AND +turn_id NOTNULL AND direction = 'in' ORDER BY id LIMIT 1";
        let first_later_turn = own_turns.first().copied().or(tx.db.value(next_turn, [message.row])?);
        let mut uses = Self {
            message: message.clone(),
            author,
            spared: if tx.is_owner(author)? { None } else { Some(tx.shell_user()?) },
            own_turns,
            wordings: vec![message.text.clone()],
            replies: Vec::new(),
            answers: Vec::new(),
            quoting: Vec::new(),
            overhearing: Vec::new(),
            file_readers: tx.db.all(
                "SELECT turn_id FROM files JOIN turn_files ON file_id = files.id WHERE message = ?",
                [message.row],
                |row| row.get(0),
            )?,
            made_files: Vec::new(),
            lookups: Vec::new(),
            viewers: BTreeSet::new(),
            retellings: BTreeSet::new(),
            first_later_turn: first_later_turn.unwrap_or(TurnId(i64::MAX)),
        };
        uses.read_own_turns(tx)?;
        uses.find_quotations(tx)?;
        uses.find_lookups(tx)?;
        uses.find_viewers(tx)?;
        uses.find_made_files(tx)?;
        if !uses.made_files.is_empty() {
            // Whoever read one of those has seen it too.
            uses.lookups.clear();
            uses.find_lookups(tx)?;
            uses.find_viewers(tx)?;
        }
        uses.find_retellings(tx)?;
        Ok(uses)
    }

    /// A command, or an answer to a card, is in no turn's history.
    pub fn is_command(&self) -> bool {
        self.message.origin == MessageOrigin::Command
    }

    /// Every later reflection and wrap-up was shown the list of lessons, and so was a turn that asked for it.
    pub fn add_readers_of_lessons(&mut self, tx: &HomeTx) -> Result<()> {
        for (turn, chat, _) in self.later_retellings(tx)? {
            if chat == self.message.conversation.chat || tx.scope(chat)? == Scope::Owner {
                self.retellings.insert(turn);
            }
        }
        self.viewers.extend(tx.db.all(
            "SELECT turn_id FROM tool_calls WHERE (created_at >= ?1 OR turn_id >= ?2)
             AND tool_name IN ('lesson_list', 'database_query')",
            (At(self.message.at), self.first_later_turn),
            |row| row.get::<_, TurnId>(0),
        )?);
        Ok(())
    }

    fn read_own_turns(&mut self, tx: &HomeTx) -> Result<()> {
        for &turn in &self.own_turns {
            let (said, replies): (Vec<_>, Vec<_>) =
                tx.db.messages_of_turn(turn)?.into_iter().partition(|it| it.user.is_some());
            self.replies.extend(replies);
            if self.message.edits > 0 {
                // A turn may have joined several messages.
                let others = said.iter().filter(|it| it.row != self.message.row && !it.text.is_empty());
                self.wordings.push(others.fold(tx.db.turn(turn)?.said, |all, other| all.replacen(&other.text, "", 1)));
            }
        }
        Ok(())
    }

    fn find_quotations(&mut self, tx: &HomeTx) -> Result<()> {
        let StoredMessage { conversation, row, session, .. } = self.message;
        // A group's messages from before it became a supergroup have negative numbers.
        let numbers = Vec::from_iter(self.replies.iter().chain([&self.message]).map(|it| it.number.0.abs()));
        let answers = tx.db.all(
            "SELECT * FROM messages WHERE chat_id = ? AND topic_id = ? AND id > ? AND direction = 'in'
             AND reply_to IN (SELECT value FROM json_each(?))",
            (conversation.chat, topic(conversation), row, Json(numbers)),
            store::message,
        )?;
        for answer in answers {
            self.quoting.extend(turns_answering(tx, &answer)?);
            self.answers.push(answer.row);
        }
        if conversation.chat.is_group() && self.own_turns.is_empty() && !self.is_command() {
            let next = tx.db.one(
                "SELECT * FROM messages WHERE chat_id = ? AND topic_id = ? AND id > ? AND session = ?
                 AND direction = 'in'
                 AND +turn_id NOTNULL ORDER BY id LIMIT 1",
                (conversation.chat, topic(conversation), row, session),
                store::message,
            )?;
            self.overhearing = next.map(|next| turns_answering(tx, &next)).transpose()?.unwrap_or_default();
        }
        Ok(())
    }

    fn find_lookups(&mut self, tx: &HomeTx) -> Result<()> {
        let calls: Vec<(i64, TurnId, ChatId, String, String)> = tx.db.all(
            "SELECT tool_calls.id, turn_id, chat_id, tool_name, result FROM tool_calls
             CROSS JOIN turns ON turns.id = turn_id
             WHERE (created_at >= ?1 OR turn_id >= ?2) AND result NOTNULL
             AND tool_name IN ('database_query', 'history_search', 'file_read', 'run_command')",
            (At(self.message.at), self.first_later_turn),
            |row| row.try_into(),
        )?;
        if calls.is_empty() {
            return Ok(());
        }
        let own_scope = tx.scope(self.message.conversation.chat)?;
        let has_file = tx.db.count("SELECT count(*) FROM files WHERE message = ?", [self.message.row])? > 0;
        let phrases = self.phrases(tx)?;
        let lengths: BTreeSet<usize> = phrases.iter().map(Vec::len).collect();
        let shows_a_part = |result: &str| {
            let result = words(&result.replace("\\n", " "));
            lengths.iter().any(|length| result.windows(*length).any(|phrase| phrases.contains(phrase)))
        };
        for (call, turn, chat, tool, result) in calls {
            let scope = tx.scope(chat)?;
            let had_it = match tool.as_str() {
                _ if scope != own_scope && scope != Scope::Owner => false,
                _ if has_file && scope == own_scope => true,
                "file_read" | "run_command" if !has_file && self.made_files.is_empty() => false,
                // A query can show it in any shape.
                "database_query" if self.spared.is_none() => true,
                // What an expired result showed isn't known any more.
                _ => result.is_empty() || shows_a_part(&result),
            };
            self.lookups.extend(had_it.then_some((call, turn)));
        }
        Ok(())
    }

    /// Each few words in a row of the message, its file and its replies.
    fn phrases(&self, tx: &HomeTx) -> Result<HashSet<Vec<String>>> {
        let passages: Vec<String> = tx.db.all(
            "SELECT text FROM files JOIN messages ON file_id = files.id WHERE message = ?",
            [self.message.row],
            |row| row.get(0),
        )?;
        let mut phrases = HashSet::new();
        for text in self.wordings.iter().chain(&passages).chain(self.replies.iter().map(|it| &it.text)) {
            phrases.extend(words(text).windows(SHOWN_WORDS).map(<[_]>::to_vec));
        }
        let short = self.wordings.iter().map(|text| words(text));
        phrases.extend(short.filter(|all| (1..SHOWN_WORDS).contains(&all.len())));
        Ok(phrases)
    }

    fn find_viewers(&mut self, tx: &HomeTx) -> Result<()> {
        let own = self.own_turns.iter().filter(|_| !self.is_command());
        let shown = own.chain(&self.quoting).chain(&self.overhearing).chain(&self.file_readers);
        let mut shown = BTreeSet::from_iter(shown.chain(self.lookups.iter().map(|(_, turn)| turn)).copied());
        shown.extend(later_task_runs(tx, &shown)?);
        for turn in shown {
            if self.viewers.contains(&turn) {
                continue;
            }
            self.viewers.extend(tx.db.all(
                "SELECT later.id FROM turns AS first JOIN turns AS later USING (chat_id, topic_id, session)
                 WHERE first.id = ?1 AND later.id >= ?1
                 AND (later.id = ?1 OR first.origin NOT IN ('reflection', 'wrap_up'))",
                [turn],
                |row| row.get::<_, TurnId>(0),
            )?);
        }
        Ok(())
    }

    /// Only the owner runs commands, so a guest's message reaches none of them.
    fn find_made_files(&mut self, tx: &HomeTx) -> Result<()> {
        if self.spared.is_some() {
            return Ok(());
        }
        let wordings = Scrubber::of_distinctive(&self.wordings);
        for file in tx.db.files_made_since(self.first_later_turn)? {
            let was_in_view = file.made_in.is_some_and(|turn| self.viewers.contains(&turn));
            if file.messages.contains(&self.message.row)
                || was_in_view && wordings.text(&tx.db.file_text(file.id, 0, file.chars as usize)?).is_some()
            {
                self.made_files.push(file.id);
            }
        }
        Ok(())
    }

    fn find_retellings(&mut self, tx: &HomeTx) -> Result<()> {
        if self.viewers.is_empty() {
            return Ok(());
        }
        for (turn, chat, request) in self.later_retellings(tx)? {
            let mut read = request.split("<turn id=\"").skip(1).filter_map(|rest| rest.split('"').next()?.parse().ok());
            // What an expired request held isn't known any more.
            let may_have_read = request.is_empty()
                && self.viewers.first().is_some_and(|first| turn > *first)
                && (chat == ChatId::TERMINAL || chat == self.message.conversation.chat);
            if may_have_read || self.viewers.contains(&turn) || read.any(|id: TurnId| self.viewers.contains(&id)) {
                self.retellings.insert(turn);
            }
        }
        Ok(())
    }

    fn later_retellings(&self, tx: &HomeTx) -> Result<Vec<(TurnId, ChatId, String)>> {
        tx.db.all(
            &format!("SELECT id, chat_id, request FROM turns WHERE {LATER} AND origin IN ('reflection', 'wrap_up')"),
            (At(self.message.at), self.first_later_turn),
            |row| row.try_into(),
        )
    }
}

/// A task's note carries what one run saw into the next, whatever their sessions.
fn later_task_runs(tx: &HomeTx, turns: &BTreeSet<TurnId>) -> Result<Vec<TurnId>> {
    tx.db.all(
        "SELECT later.id FROM (
             SELECT min(id) AS first, chat_id, topic_id FROM turns
             WHERE id IN (SELECT value FROM json_each(?)) AND origin = 'task' GROUP BY +chat_id, topic_id
         ) AS task CROSS JOIN turns AS later
         WHERE later.id > first AND +later.chat_id = task.chat_id AND +later.topic_id = task.topic_id
         AND later.origin = 'task'",
        [Json(turns)],
        |row| row.get(0),
    )
}

/// A message's present turn, and those that /retry replaced; oldest first.
fn turns_answering(tx: &HomeTx, message: &StoredMessage) -> Result<Vec<TurnId>> {
    let Some(present) = message.turn else { return Ok(Vec::new()) };
    tx.db.all(
        "SELECT ?1 UNION SELECT turns.id FROM turns, json_each(work)
         WHERE started_at BETWEEN ?3 AND (SELECT started_at FROM turns WHERE id = ?1) AND +chat_id = ?2
         AND value ->> '$.message.message' = ?4 ORDER BY 1",
        (present, message.conversation.chat, At(message.at), message.row),
        |row| row.get(0),
    )
}
