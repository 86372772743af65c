//! `examen search`: messages and notes, the best first.

use anyhow::Result;

use super::output::print;
use crate::{
    domain::{search::Query, text::one_line},
    home::Home,
    search::{self, Hit, Place, excerpt},
};

const LONGEST_HIT: usize = 400;

pub async fn search(home: &Home, query: &str, limit: usize, json: bool) -> Result<()> {
    let hits = search::search(home, query, limit).await?;
    if json {
        return print(&serde_json::to_string_pretty(&hits)?);
    }
    let (query, zone) = (Query::parse(query), home.setup().settings.timezone);
    let entry = |hit: &Hit| {
        let place = match &hit.place {
            Place::Note { path } => path.to_string(),
            Place::Message { chat_id, time, speaker, .. } => {
                format!("{} {speaker}, in chat {chat_id}", time.with_timezone(&zone).format("%Y-%m-%d %H:%M"))
            }
        };
        let text = excerpt(&one_line(&hit.text), &query, LONGEST_HIT);
        [place, text].map(|line| line.replace(char::is_control, "")).join("\n  ")
    };
    let entries: Vec<_> = hits.iter().map(entry).collect();
    print(&if entries.is_empty() { "Nothing was found.".into() } else { entries.join("\n") })
}
