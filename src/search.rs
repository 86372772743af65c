//! Finds old messages and notes. Messages are indexed on demand; notes are read as they stand, so no edit is missed.

use std::time::Instant;

use anyhow::Result;
use serde::Serialize;

use crate::{
    domain::{
        clock::Time,
        conversation::Scope,
        frontmatter,
        ids::{ChatId, MessageId},
        path::HomePath,
        search::{Query, Ranker, Weighed, fold, terms},
        text::clip,
        work::MessageOrigin,
    },
    home::{ASSISTANT, Desk, Home},
    store::{Found, Reach, Sight},
    workspace::Workspace,
};

const LINES_OF_A_NOTE: usize = 3;
const LONGEST_LINE: usize = 500;

#[derive(Debug, Clone, Serialize)]
pub struct Hit {
    pub text: String,
    #[serde(flatten)]
    pub place: Place,
    #[serde(skip)]
    score: f64,
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Place {
    Message { chat_id: ChatId, message_id: MessageId, time: Time, speaker: String, origin: MessageOrigin },
    Note { path: HomePath },
}

/// All that the owner may see, the best first.
pub async fn search(home: &Home, query: &str, limit: usize) -> Result<Vec<Hit>> {
    let mut hits = notes(home, query, Scope::Owner, limit).await?;
    let reach = Reach { scope: Scope::Owner, sight: Sight::Everything, except: None };
    hits.extend(messages(home, query, reach, limit).await?);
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
        home.write(|desk| desk.db.index_batch(desk.settings.timezone)).await?;
    }
    Ok(())
}

pub async fn messages(home: &Home, query: &str, reach: Reach, limit: usize) -> Result<Vec<Hit>> {
    catch_up(home).await?;
    let query = Query::parse(query);
    home.read(move |desk| desk.db.search_messages(&query, reach, limit)?.into_iter().map(|it| hit(desk, it)).collect())
        .await
}

/// One hit for each note, with its lines that match best.
pub async fn notes(home: &Home, query: &str, scope: Scope, limit: usize) -> Result<Vec<Hit>> {
    let (files, query) = (home.files.clone(), Query::parse(query));
    let mut hits = tokio::task::spawn_blocking(move || scan(&files, &query, scope)).await??;
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.truncate(limit);
    Ok(hits)
}

fn hit(desk: &Desk, Found { message, speaker, score }: Found) -> Result<Hit> {
    let speaker = match (speaker, message.user) {
        (Some(name), _) => name,
        (None, Some(user)) => desk.name_of(user)?,
        (None, None) => ASSISTANT.into(),
    };
    let (chat_id, message_id) = (message.conversation.chat, message.number);
    let place = Place::Message { chat_id, message_id, time: message.at, speaker, origin: message.origin };
    Ok(Hit { text: message.text, place, score })
}

/// A line to show, and the terms of the query that it holds.
type Line = (String, Vec<String>);

fn scan(files: &Workspace, query: &Query, scope: Scope) -> Result<Vec<Hit>> {
    let memories = files.memories(scope)?;
    let total = memories.len() as f64;
    let mut notes: Vec<(HomePath, Vec<Line>)> = Vec::new();
    for memory in memories {
        // A file that can't be read is named, with the reason, by memory_list.
        let Ok(Some(file)) = files.read(&memory.path) else { continue };
        let body = frontmatter::parse(&file).body;
        if body.trim().is_empty() && !memory.path.is_note() {
            continue;
        }
        let mut lines: Vec<Line> = body.lines().filter_map(|line| matching(line, query)).collect();
        if lines.is_empty() {
            lines.extend(matching(&format!("{}: {}", memory.path.stem(), memory.description), query));
        }
        notes.extend((!lines.is_empty()).then_some((memory.path, lines)));
    }
    let holding = |key| notes.iter().filter(|(_, lines)| lines.iter().any(|(_, held)| held.contains(key))).count();
    let ranker = Ranker(query.words().map(|term| Weighed::new(term, holding(&term.key) as f64, total)).collect());
    let score = |held: &[String]| ranker.score(&ranker.entry("", &held.join(" "), ""), &[], &[]).unwrap_or(0.0);
    let hit = |(path, lines): (HomePath, Vec<Line>)| {
        let mut lines: Vec<_> = lines.into_iter().map(|(text, held)| (score(&held), text, held)).collect();
        lines.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (shown, held): (Vec<_>, Vec<_>) =
            lines.into_iter().take(LINES_OF_A_NOTE).map(|(_, text, held)| (text, held)).unzip();
        Hit { text: shown.join("\n"), place: Place::Note { path }, score: score(&held.concat()) }
    };
    Ok(notes.into_iter().map(hit).collect())
}

fn matching(line: &str, query: &Query) -> Option<Line> {
    // Stemming is the slow part, so a line must first show how a term begins. A stem may end unlike its word.
    let folded = fold(line);
    let begins = |key: &str| {
        let end = key.char_indices().last().map(|(at, _)| at).filter(|at| *at > 0).unwrap_or(key.len());
        folded.contains(key.get(..end).unwrap_or(key))
    };
    if !query.words().any(|term| begins(&term.key)) {
        return None;
    }
    let own = terms(line);
    let held: Vec<String> = query.words().filter(|term| own.contains(&term.key)).map(|term| term.key.clone()).collect();
    (!held.is_empty()).then(|| (excerpt(line.trim(), query, LONGEST_LINE), held))
}

/// At most `chars` characters, from where the text holds the most terms of the query.
pub fn excerpt(text: &str, query: &Query, chars: usize) -> String {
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
