//! The index of messages: filled when someone needs it, and read with a bounded amount of work.
//!
//! Triggers take a message's terms out in the transaction that edits or deletes it. FTS5's own ranking reads every
//! row that holds a term, so it is not used.

use std::collections::{BTreeMap, BTreeSet, HashMap, hash_map};

use anyhow::Result;
use chrono_tz::Tz;
use rusqlite::{Row, named_params};

use super::{
    query::SearchQuery,
    rank::{IndexedText, NEARBY, Ranker, WeightedTerm, shortlist},
    terms::{facets, speaker_term, terms},
};
use crate::{
    domain::{
        clock::Time,
        conversation::Scope,
        ids::{ChatId, TurnId},
        work::MessageOrigin,
    },
    store::{Db, PrivacyFilter, StateKey, StoredMessage, message, sql, sql::limit},
};

const BATCH_ROWS: i64 = 500;
const BATCH_BYTES: usize = 128 << 10;
/// Of a term that more messages hold, only the latest are read.
const MAX_HOLDERS: usize = 2000;
const SHORTLIST: usize = 120;
const LEADING_PASSAGES: usize = 3;
/// After a longer silence the talk is about something else.
const PAUSE_HOURS: i64 = 6;
const PRIVATE: &str = "_private";

/// Which messages a search may find.
#[derive(Debug, Clone, Copy)]
pub struct SearchFilter {
    pub scope: Scope,
    pub privacy: PrivacyFilter,
    /// The turn that searches, whose own question is no answer.
    pub except: Option<TurnId>,
}

pub struct ScoredMessage {
    pub message: StoredMessage,

    /// Where in its file a passage begins.
    pub offset: Option<u32>,
    pub score: f64,
}

impl SearchFilter {
    fn chat(self) -> Option<ChatId> {
        (self.scope != Scope::Owner).then(|| self.scope.chat())
    }

    /// Keeps what is out of reach off the shortlist. What may be seen is decided by [`Db::in_reach`].
    fn narrow(self, expression: &str) -> String {
        let chat = self.chat().map(|chat| format!(" AND {}", chat_term(chat))).unwrap_or_default();
        let private = if self.privacy == PrivacyFilter::NotPrivate { format!(" NOT {PRIVATE}") } else { String::new() };
        format!("(({expression}){chat}){private}")
    }
}

fn chat_term(chat: ChatId) -> String {
    format!("_c{chat}").replace('-', "n")
}

impl Db {
    pub fn index_is_behind(&self) -> Result<bool> {
        let behind = "SELECT EXISTS (SELECT 1 FROM messages WHERE id > ?) OR EXISTS (SELECT 1 FROM search_stale)";
        Ok(self.count(behind, [self.indexed_to()?])? > 0)
    }

    /// Indexes some of what is new or has changed. Dates are those of `zone`.
    pub fn index_batch(&self, zone: Tz) -> Result<()> {
        let (mut indexed_to, mut bytes) = (self.indexed_to()?, 0);
        self.run("DELETE FROM search_stale WHERE id > ?", [indexed_to])?;
        let due: Vec<i64> = self.all(
            "SELECT id FROM search_stale UNION ALL SELECT id FROM messages WHERE id > ? ORDER BY id LIMIT ?",
            (indexed_to, BATCH_ROWS),
            |row| row.get(0),
        )?;
        let mut entries = Vec::new();
        for row in due {
            if row <= indexed_to {
                self.run("DELETE FROM search_stale WHERE id = ?", [row])?;
                self.run("DELETE FROM search WHERE rowid = ?", [row])?;
            }
            indexed_to = indexed_to.max(row);
            if let Some((words, facets)) = self.terms_of(row, zone)? {
                bytes += words.len();
                entries.push((row, words, facets));
            }
            if bytes > BATCH_BYTES {
                break;
            }
        }
        // Together, because FTS5 writes a segment whenever another statement comes between.
        for entry in entries {
            self.run("INSERT INTO search (rowid, words, facets) VALUES (?, ?, ?)", entry)?;
        }
        self.set_state(StateKey::IndexedTo, indexed_to)
    }

    /// The best first, and among equals the latest.
    pub fn search_messages(
        &self,
        query: &SearchQuery,
        filter: SearchFilter,
        at_most: usize,
    ) -> Result<Vec<ScoredMessage>> {
        let (ranker, holders) = self.weigh(query, filter)?;
        let mut rows = BTreeSet::from_iter(shortlist(&ranker, &holders, SHORTLIST.max(at_most.saturating_mul(3))));
        let mut entries = HashMap::new();
        let mut found = Vec::new();
        while let Some(row) = rows.pop_first() {
            let Some(hit) = self.in_reach(row, filter)? else { continue };
            let (before, after) = (self.beside(&hit.message, filter, true)?, self.beside(&hit.message, filter, false)?);
            for &row in before.iter().chain(&after).chain([&row]) {
                if let hash_map::Entry::Vacant(place) = entries.entry(row) {
                    place.insert(self.entry(row, &ranker)?);
                }
            }
            let of = |rows: &[i64]| rows.iter().filter_map(|row| entries.get(row)?.as_ref()).collect::<Vec<_>>();
            let score = of(&[row]).first().and_then(|entry| ranker.score(entry, &of(&before), &of(&after)));
            found.extend(score.map(|score| ScoredMessage { score, ..hit }));
        }
        let age = |it: &ScoredMessage| (it.message.at, it.message.row);
        found.sort_by(|a, b| b.score.total_cmp(&a.score).then(age(b).cmp(&age(a))));
        // One long file must not crowd out all else, so its further passages come last.
        let mut of_file = HashMap::new();
        let is_further = |it: &mut ScoredMessage| {
            it.offset.is_some() && {
                let count = of_file.entry((it.message.conversation.chat, it.message.speaker.clone())).or_insert(0);
                *count += 1;
                *count > LEADING_PASSAGES
            }
        };
        let further: Vec<_> = found.extract_if(.., is_further).collect();
        found.extend(further);
        found.truncate(at_most);
        Ok(found)
    }

    fn indexed_to(&self) -> Result<i64> {
        Ok(self.state(StateKey::IndexedTo)?.unwrap_or(0))
    }

    /// Its words and its facets; none for what isn't talk.
    fn terms_of(&self, row: i64, zone: Tz) -> Result<Option<(String, String)>> {
        let read = |row: &Row| {
            let day = sql::time(row, "timestamp")?.with_timezone(&zone).date_naive();
            let mut facets = facets(&row.get::<_, String>(1)?, day);
            if row.get::<_, MessageOrigin>(2)? != MessageOrigin::Import {
                facets.push(chat_term(row.get(3)?));
            }
            facets.extend(row.get::<_, bool>(4)?.then(|| PRIVATE.into()));
            Ok((terms(&row.get::<_, String>(0)?).join(" "), facets.join(" ")))
        };
        self.one(
            "SELECT text, coalesce(speaker, name, ''), origin, chat_id, private, timestamp
             FROM messages LEFT JOIN users ON users.id = user_id
             WHERE messages.id = ? AND origin NOT IN ('notice', 'command')",
            [row],
            read,
        )
    }

    /// How rare each term is within reach, and the rows that hold it.
    fn weigh(&self, query: &SearchQuery, filter: SearchFilter) -> Result<(Ranker, Vec<Vec<i64>>)> {
        let last = self.indexed_to()? as f64;
        // Where not all were read, the earlier ones are taken to lie as densely.
        let estimate = |rows: &[i64]| match rows.last() {
            Some(&oldest) if rows.len() == MAX_HOLDERS => rows.len() as f64 * last / (last - oldest as f64 + 1.0),
            _ => rows.len() as f64,
        };
        let total = match filter.chat() {
            Some(chat) => estimate(&self.holders(&chat_term(chat))?),
            None => last,
        };
        let (mut weighed, mut holders, mut frequent) = (Vec::new(), Vec::new(), BTreeMap::new());
        for (n, term) in query.terms.iter().enumerate() {
            let expression = format!("(\"{}\" OR \"{}\")", term.key, speaker_term(&term.key));
            let rows = self.holders(&filter.narrow(&expression))?;
            let mut holding = estimate(&rows);
            if rows.len() == MAX_HOLDERS {
                frequent.insert((holding as u64, n), expression);
                // A word may be frequent only of late, so an estimate never makes it worthless.
                holding = holding.min(total / 2.0);
            }
            weighed.push(WeightedTerm::new(term, holding, total));
            holders.push(rows);
        }
        // Frequent terms may be rare together, and then an old message that has them all must not be missed.
        let frequent: Vec<_> = frequent.into_iter().collect();
        for size in BTreeSet::from([2, 3, frequent.len()]) {
            let Some(rarest) = frequent.get(..size).filter(|_| size > 1) else { continue };
            let together: Vec<_> = rarest.iter().map(|(_, expression)| expression.as_str()).collect();
            let rows = self.holders(&filter.narrow(&together.join(" AND ")))?;
            rarest.iter().for_each(|((_, n), _)| holders[*n].extend(&rows));
        }
        Ok((Ranker(weighed), holders))
    }

    fn holders(&self, expression: &str) -> Result<Vec<i64>> {
        self.all(
            "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?",
            (expression, limit(MAX_HOLDERS)),
            |row| row.get(0),
        )
    }

    /// Not yet scored.
    fn in_reach(&self, row: i64, filter: SearchFilter) -> Result<Option<ScoredMessage>> {
        self.one(
            "SELECT * FROM messages WHERE id = :row AND (:chat IS NULL OR chat_id = :chat AND origin != 'import')
             AND (:everything OR NOT private) AND (:except IS NULL OR turn_id IS NOT :except)",
            named_params! {
                ":row": row,
                ":chat": filter.chat(),
                ":everything": filter.privacy == PrivacyFilter::Everything,
                ":except": filter.except,
            },
            |row| Ok(ScoredMessage { message: message(row)?, offset: row.get("file_offset")?, score: 0.0 }),
        )
    }

    /// The rows of the same talk on one side of a message, nearest first.
    fn beside(&self, of: &StoredMessage, filter: SearchFilter, earlier: bool) -> Result<Vec<i64>> {
        let side = if earlier { "id < ? ORDER BY id DESC" } else { "id > ? ORDER BY id" };
        let rows: Vec<(i64, Time, bool)> = self.all(
            &format!(
                "SELECT id, timestamp, private FROM messages
                 WHERE chat_id = ? AND topic_id = ? AND {side} LIMIT {NEARBY}"
            ),
            (of.conversation.chat, sql::topic(of.conversation), of.row),
            |row| Ok((row.get(0)?, row.get::<_, sql::At>(1)?.0, row.get(2)?)),
        )?;
        let belongs = |(_, at, private): &(i64, Time, bool)| {
            (*at - of.at).abs().num_hours() < PAUSE_HOURS && (!private || filter.privacy == PrivacyFilter::Everything)
        };
        Ok(rows.into_iter().take_while(belongs).map(|(row, ..)| row).collect())
    }

    fn entry(&self, row: i64, ranker: &Ranker) -> Result<Option<IndexedText>> {
        self.one(
            "SELECT text, words, facets FROM messages, search WHERE messages.id = ?1 AND search.rowid = ?1",
            [row],
            |row| Ok(ranker.entry(row.get_ref(0)?.as_str()?, row.get_ref(1)?.as_str()?, row.get_ref(2)?.as_str()?)),
        )
    }
}
