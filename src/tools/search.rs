//! Tools that search past messages and memories, each within the caller's scope.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{context::ToolContext, rights::Rights, toolbox::Toolbox};
use crate::{
    domain::{lines, work::MessageOrigin},
    prompts,
    search::{HitSource, SearchHit, SearchQuery, excerpt},
    text::one_line,
    workspace::day_of,
};

const MAX_HITS: usize = 10;
const MAX_HIT_CHARS: usize = 500;
const NOTHING: &str = "Nothing was found. Other words may find it.";

#[derive(Deserialize, JsonSchema)]
struct SearchArgs {
    query: String,
}

pub fn add(tools: &mut Toolbox) {
    tools.add("memory_search", Rights::ALWAYS.essential(), |call, given: SearchArgs| async move {
        let hits = call.search_notes(given.words()?, MAX_HITS).await?;
        call.finish(move |context| answer(context, &given, &hits)).await
    });
    tools.add("history_search", Rights::ALWAYS.essential(), |call, given: SearchArgs| async move {
        let hits = call.search_messages(given.words()?, MAX_HITS).await?;
        call.finish(move |context| answer(context, &given, &hits)).await
    });
}

impl SearchArgs {
    fn words(&self) -> Result<&str> {
        ensure!(!self.query.trim().is_empty(), "the query is empty; give the words to look for");
        Ok(&self.query)
    }
}

fn answer(context: &ToolContext, given: &SearchArgs, hits: &[SearchHit]) -> Result<String> {
    let query = SearchQuery::parse(&given.query);
    let line = |hit: &SearchHit| match &hit.place {
        HitSource::Note { path, day } => {
            let text = one_line(&hit.text);
            let is_dated = lines::undated(&text).1.is_some() || day_of(path).is_some();
            let changed = day.filter(|_| !is_dated).map(|day| format!(" (changed {day})")).unwrap_or_default();
            let text = if context.is_by_others(path)? {
                prompts::outside("note", &text)
            } else {
                prompts::as_text(&text).into()
            };
            Ok(format!("- {path}{changed}: {text}"))
        }
        HitSource::Message { chat_id, time, speaker, origin, offset, exposed, .. } => {
            let text = excerpt(&one_line(&hit.text), &query, MAX_HIT_CHARS);
            let said = format!("{}: {text}", one_line(speaker));
            let shown = match (origin, offset) {
                (_, Some(offset)) => {
                    let chat = if context.is_own_chat(*chat_id)? { String::new() } else { format!("{chat_id}/") };
                    prompts::outside(&format!("file {chat}{speaker}, offset {offset}"), &text)
                }
                (MessageOrigin::Import | MessageOrigin::Forward, _) => prompts::outside(&origin.to_string(), &said),
                _ if !context.is_own_chat(*chat_id)? => prompts::outside(&format!("chat {chat_id}"), &said),
                _ if *exposed => prompts::outside("earlier reply", &said),
                _ => prompts::as_text(&said).into_owned(),
            };
            Ok(format!("- {} {shown}", context.minute(*time)))
        }
    };
    let lines = hits.iter().map(line).collect::<Result<Vec<_>>>()?;
    Ok(if lines.is_empty() { NOTHING.into() } else { lines.join("\n") })
}
