//! Finds old messages and notes. Messages are indexed on demand; notes are read as they stand, so no edit is missed.

mod index;
mod query;
mod rank;
mod terms;

use std::time::Instant;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use self::{
    index::ScoredMessage,
    rank::{Ranker, WeightedTerm},
};
pub use self::{
    index::SearchFilter,
    query::SearchQuery,
    terms::{facets, terms},
};
use crate::{
    domain::{
        clock::Time,
        conversation::Scope,
        ids::{ChatId, MessageId},
        lines,
        path::HomePath,
        work::MessageOrigin,
    },
    home::{ASSISTANT, Home, HomeTx},
    store::PrivacyFilter,
    text::{clip, frontmatter, stems::fold},
    workspace::{Workspace, day_of},
};

const LINES_OF_A_NOTE: usize = 3;
const MAX_LINE_CHARS: usize = 500;

#[derive(Debug, Clone, Serialize)]
pub struct SearchHit {
    pub text: String,
    #[serde(flatten)]
    pub place: HitSource,
    #[serde(skip)]
    score: f64,
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum HitSource {
    Message {
        chat_id: ChatId,
        message_id: MessageId,
        time: Time,
        /// For a passage of a file, the file's name.
        speaker: String,
        origin: MessageOrigin,
        /// Where in its file a passage begins.
        #[serde(skip)]
        offset: Option<u32>,
        /// The assistant wrote it after outside content, which it may repeat.
        #[serde(skip)]
        exposed: bool,
    },
    Note {
        path: HomePath,
        /// When it was noted, or else when the note last changed.
        #[serde(skip)]
        day: Option<NaiveDate>,
    },
}

/// All that the owner may see, the best first.
pub async fn search(home: &Home, query: &str, limit: usize) -> Result<Vec<SearchHit>> {
    let mut hits = notes(home, query, Scope::Owner, Vec::new(), limit).await?;
    let filter = SearchFilter { scope: Scope::Owner, privacy: PrivacyFilter::Everything, except: None };
    hits.extend(messages(home, query, filter, limit).await?);
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.truncate(limit);
    Ok(hits)
}

/// Indexes what is new or has changed, in short transactions.
pub async fn catch_up(home: &Home) -> Result<()> {
    let mut began: Option<Instant> = None;
    while home.store.read(|db| db.index_is_behind()).await? {
        // Another process can take the write lock only while this one leaves it free.
        if let Some(began) = began {
            tokio::time::sleep(began.elapsed() / 5).await;
        }
        began = Some(Instant::now());
        home.write(|tx| tx.db.index_batch(tx.settings.timezone)).await?;
    }
    Ok(())
}

pub async fn messages(home: &Home, query: &str, filter: SearchFilter, limit: usize) -> Result<Vec<SearchHit>> {
    catch_up(home).await?;
    let query = SearchQuery::parse(query);
    home.read(move |tx| tx.db.search_messages(&query, filter, limit)?.into_iter().map(|it| hit(tx, it)).collect()).await
}

/// One hit for each note, with its lines that match best. Among equals the newer comes first.
pub async fn notes(
    home: &Home,
    query: &str,
    scope: Scope,
    shared: Vec<HomePath>,
    limit: usize,
) -> Result<Vec<SearchHit>> {
    let (files, query) = (home.files.clone(), SearchQuery::parse(query));
    let mut hits = tokio::task::spawn_blocking(move || scan(&files, &query, scope, &shared)).await??;
    let day = |hit: &SearchHit| if let HitSource::Note { day, .. } = hit.place { day } else { None };
    hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(day(b).cmp(&day(a))));
    hits.truncate(limit);
    Ok(hits)
}

fn hit(tx: &HomeTx, ScoredMessage { message, offset, score }: ScoredMessage) -> Result<SearchHit> {
    let speaker = match (message.speaker, message.user) {
        (Some(name), _) => name,
        (None, Some(user)) => tx.name_of(user)?,
        (None, None) => ASSISTANT.into(),
    };
    let (chat_id, message_id) = (message.conversation.chat, message.number);
    let reply_of = message.turn.filter(|_| message.user.is_none());
    let exposed = reply_of.map(|turn| tx.db.turn(turn)).transpose()?.is_some_and(|turn| turn.outside);
    let place =
        HitSource::Message { chat_id, message_id, time: message.at, speaker, origin: message.origin, offset, exposed };
    Ok(SearchHit { text: message.text, place, score })
}

/// A line to show, and the terms of the query that it holds.
type MatchedLine = (String, Vec<String>);

fn scan(files: &Workspace, query: &SearchQuery, scope: Scope, shared: &[HomePath]) -> Result<Vec<SearchHit>> {
    let memories = files.memories_with(scope, shared)?;
    let total = memories.len() as f64;
    let mut notes: Vec<(HomePath, Vec<MatchedLine>)> = Vec::new();
    for memory in memories {
        // A file that can't be read is named, with the reason, by memory_list.
        let Ok(Some(file)) = files.read(&memory.path) else { continue };
        let body = frontmatter::parse(&file).body;
        if body.trim().is_empty() && !memory.path.is_note() {
            continue;
        }
        let mut lines: Vec<MatchedLine> = body.lines().filter_map(|line| matching(line, query)).collect();
        if lines.is_empty() {
            lines.extend(matching(&format!("{}: {}", memory.path.stem(), memory.description), query));
        }
        notes.extend((!lines.is_empty()).then_some((memory.path, lines)));
    }
    let holding = |key| notes.iter().filter(|(_, lines)| lines.iter().any(|(_, held)| held.contains(key))).count();
    let ranker = Ranker(query.words().map(|term| WeightedTerm::new(term, holding(&term.key) as f64, total)).collect());
    let score = |held: &[String]| ranker.score(&ranker.entry("", &held.join(" "), ""), &[], &[]).unwrap_or(0.0);
    let hit = |(path, lines): (HomePath, Vec<MatchedLine>)| {
        let noted = |line: &str| lines::undated(line).1;
        let mut lines: Vec<_> = lines.into_iter().rev().map(|(text, held)| (score(&held), text, held)).collect();
        lines.sort_by(|a, b| b.0.total_cmp(&a.0).then(noted(&b.1).cmp(&noted(&a.1))));
        let (shown, held): (Vec<String>, Vec<_>) =
            lines.into_iter().take(LINES_OF_A_NOTE).map(|(_, text, held)| (text, held)).unzip();
        let day = shown.iter().filter_map(|line| noted(line)).max().or(day_of(&path));
        let day = day.or_else(|| Some(files.modified(&path)?.date_naive()));
        SearchHit { text: shown.join("\n"), place: HitSource::Note { path, day }, score: score(&held.concat()) }
    };
    Ok(notes.into_iter().map(hit).collect())
}

fn matching(line: &str, query: &SearchQuery) -> Option<MatchedLine> {
    // Stemming is the slow part, so a line must first show how a term begins. A stem may end unlike its word.
    let folded = fold(line);
    let begins = |key: &str| {
        let end = key.char_indices().last().map(|(at, _)| at).filter(|at| *at > 0).unwrap_or(key.len());
        folded.contains(key.get(..end).unwrap_or(key))
    };
    if !query.words().any(|term| begins(&term.key)) {
        return None;
    }
    let own = terms(lines::undated(line).0);
    let held: Vec<String> = query.words().filter(|term| own.contains(&term.key)).map(|term| term.key.clone()).collect();
    (!held.is_empty()).then(|| (excerpt(line.trim(), query, MAX_LINE_CHARS), held))
}

/// At most `chars` characters, from where the text holds the most terms of the query.
pub fn excerpt(text: &str, query: &SearchQuery, chars: usize) -> String {
    let starts: Vec<usize> = text.char_indices().map(|(at, _)| at).step_by((chars / 2).max(1)).collect();
    if starts.len() <= 2 {
        return clip(text, chars);
    }
    let from = |start: usize| clip(text.get(start..).unwrap_or_default(), chars.saturating_sub(1));
    let held = |start: &usize| {
        let own = terms(&from(*start));
        query.words().filter(|term| own.contains(&term.key)).count()
    };
    match starts.into_iter().rev().max_by_key(held).unwrap_or(0) {
        0 => clip(text, chars),
        start => format!("…{}", from(start)),
    }
}
