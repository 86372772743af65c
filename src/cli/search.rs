//! `examen search`: messages and notes, the best first.

use anyhow::Result;

use super::output::print;
use crate::{
    home::Home,
    search,
    search::{HitSource, SearchHit, SearchQuery, excerpt},
    text::one_line,
};

const MAX_HIT_CHARS: usize = 400;

pub async fn search(home: &Home, query: &str, limit: usize, json: bool) -> Result<()> {
    let hits = search::search(home, query, limit).await?;
    if json {
        return print(&serde_json::to_string_pretty(&hits)?);
    }
    let (query, zone) = (SearchQuery::parse(query), home.setup().settings.timezone);
    let entry = |hit: &SearchHit| {
        let place = match &hit.place {
            HitSource::Note { path, .. } => path.to_string(),
            HitSource::Message { chat_id, time, speaker, .. } => {
                format!("{} {speaker}, in chat {chat_id}", time.with_timezone(&zone).format("%Y-%m-%d %H:%M"))
            }
        };
        let text = excerpt(&one_line(&hit.text), &query, MAX_HIT_CHARS);
        [place, text].map(|line| line.replace(char::is_control, "")).join("\n  ")
    };
    let entries: Vec<_> = hits.iter().map(entry).collect();
    print(&if entries.is_empty() { "Nothing was found.".into() } else { entries.join("\n") })
}
