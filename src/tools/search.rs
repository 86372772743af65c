//! Tools that search past messages and memories, each within the caller's scope.

use std::sync::Arc;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Caller, Rights, Toolbox};
use crate::{
    domain::{search::Query, text::one_line, work::MessageOrigin},
    home::{Desk, Home},
    prompts,
    search::{self, Hit, Place, excerpt},
    store::Reach,
};

const MOST_HITS: usize = 10;
const LONGEST_HIT: usize = 500;
const NOTHING: &str = "Nothing was found. Other words may find it.";

#[derive(Deserialize, JsonSchema)]
struct Search {
    query: String,
}

pub fn add(tools: &mut Toolbox) {
    let home = tools.home.clone();
    tools.add("memory_search", Rights::ALWAYS.essential(), move |caller, given| memories(home.clone(), caller, given));
    let home = tools.home.clone();
    tools.add("history_search", Rights::ALWAYS.essential(), move |caller, given| history(home.clone(), caller, given));
}

async fn memories(home: Home, caller: Arc<Caller>, given: Search) -> Result<String> {
    let hits = search::notes(&home, given.words()?, caller.scope, MOST_HITS).await?;
    home.read(move |desk| answer(desk, &caller, &given, &hits)).await
}

async fn history(home: Home, caller: Arc<Caller>, given: Search) -> Result<String> {
    let reach = Reach { scope: caller.scope, sight: caller.sight(), except: Some(caller.turn.id) };
    let hits = search::messages(&home, given.words()?, reach, MOST_HITS).await?;
    home.write(move |desk| answer(desk, &caller, &given, &hits)).await
}

impl Search {
    fn words(&self) -> Result<&str> {
        ensure!(!self.query.trim().is_empty(), "the query is empty; give the words to look for");
        Ok(&self.query)
    }
}

fn answer(desk: &Desk, caller: &Caller, given: &Search, hits: &[Hit]) -> Result<String> {
    let query = Query::parse(&given.query);
    let line = |hit: &Hit| match &hit.place {
        Place::Note { path } => Ok(format!("- {path}: {}", prompts::as_text(&one_line(&hit.text)))),
        Place::Message { chat_id, time, speaker, origin, .. } => {
            let text = excerpt(&one_line(&hit.text), &query, LONGEST_HIT);
            let said = format!("{}: {text}", one_line(speaker));
            let source = match origin {
                MessageOrigin::Import | MessageOrigin::Forward => origin.to_string(),
                _ if desk.scope(*chat_id)? != caller.scope => format!("chat {chat_id}"),
                _ => return Ok(format!("- {} {}", desk.minute(*time), prompts::as_text(&said))),
            };
            desk.db.mark_outside(caller.turn.id)?;
            Ok(format!("- {} {}", desk.minute(*time), prompts::outside(&source, &said)))
        }
    };
    let lines = hits.iter().map(line).collect::<Result<Vec<_>>>()?;
    Ok(if lines.is_empty() { NOTHING.into() } else { lines.join("\n") })
}
