//! Web search through SearXNG or Brave. The owner chose the engine's address, so the guard doesn't apply.

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::{
    RequestBuilder, StatusCode,
    header::{ACCEPT, HeaderValue},
};
use secrecy::ExposeSecret;
use serde_json::Value;
use url::Url;

use super::{Hit, MEGABYTE, USER_AGENT, Web, cause, html, read_body, short_line};
use crate::{
    config::{Network, SearchEngine},
    http,
};

const MAX_HITS: usize = 8;
/// Of answers and of infoboxes, each.
const MAX_DIRECT_ANSWERS: usize = 2;
const MAX_TITLE_CHARS: usize = 300;
const MAX_SNIPPET_CHARS: usize = 400;
const MAX_ANSWER_CHARS: usize = 1200;
/// Brave's limits.
const MAX_QUERY_CHARS: usize = 400;
const MAX_QUERY_WORDS: usize = 50;

impl Web {
    pub async fn search(&self, query: &str) -> Result<Vec<Hit>> {
        let engine = self.settings.search.as_ref().context("no search engine is set up; see docs/web-and-mcp.md")?;
        let query = query.trim();
        ensure!(!query.is_empty(), "the query is empty");
        ensure!(
            query.chars().count() <= MAX_QUERY_CHARS && query.split_whitespace().count() <= MAX_QUERY_WORDS,
            "the query is over {MAX_QUERY_CHARS} characters or {MAX_QUERY_WORDS} words; shorten it"
        );
        let body = self.with_timeout(ask(engine, &self.network, query)).await?;
        let engine = engine.clone();
        tokio::task::spawn_blocking(move || hits(&engine, &body)).await?
    }
}

async fn ask(engine: &SearchEngine, network: &Network, query: &str) -> Result<Vec<u8>> {
    let request = request(engine, network)?.query(&[("q", query)]).header(ACCEPT, "application/json");
    let response = request
        .send()
        .await
        .map_err(|error| anyhow!("can't reach the search engine ({}); check its address", cause(error)))?;
    let status = response.status();
    ensure!(status.is_success(), "the search engine answered {status}; {}", remedy(engine, status));
    read_body(response, 2 * MEGABYTE).await
}

fn request(engine: &SearchEngine, network: &Network) -> Result<RequestBuilder> {
    let (SearchEngine::Searxng { url } | SearchEngine::Brave { url, .. }) = engine;
    let client = http::client_builder(network, url)?.user_agent(USER_AGENT).build()?;
    Ok(match engine {
        SearchEngine::Searxng { url } => client.get(endpoint(url, "search")).query(&[("format", "json")]),
        SearchEngine::Brave { url, api_key } => {
            let mut key = HeaderValue::from_str(api_key.expose_secret().trim())
                .context("the Brave API key holds an invalid character; copy it again")?;
            key.set_sensitive(true);
            let path = if url.path() == "/" { "res/v1/web/search" } else { "web/search" };
            client.get(endpoint(url, path)).header("x-subscription-token", key).query(&[("count", MAX_HITS)])
        }
    })
}

/// The setting may be the engine's base address or the endpoint itself.
fn endpoint(configured: &Url, path: &str) -> Url {
    let base = configured.path().trim_end_matches('/');
    let mut url = configured.clone();
    url.set_path(&if base.ends_with("/search") { base.to_owned() } else { format!("{base}/{path}") });
    url
}

fn remedy(engine: &SearchEngine, status: StatusCode) -> &'static str {
    match (engine, status.as_u16()) {
        (SearchEngine::Searxng { .. }, 403) => "add json to search.formats in SearXNG's settings.yml",
        (SearchEngine::Brave { .. }, 401 | 403 | 422) => "check the Brave API key",
        (_, 429 | 500..) => "try again later",
        _ => "check its address",
    }
}

fn hits(engine: &SearchEngine, body: &[u8]) -> Result<Vec<Hit>> {
    let answer: Value = serde_json::from_slice(body)
        .map_err(|_| anyhow!("the search engine didn't answer in JSON; check its address"))?;
    let (results, snippet, is_html) = match engine {
        SearchEngine::Searxng { .. } => (&answer["results"], "content", false),
        SearchEngine::Brave { .. } => (&answer["web"]["results"], "description", true),
    };
    let words = |value: &Value, max_chars| {
        let text = short_line(value.as_str().unwrap_or_default(), 4000);
        short_line(&if is_html { html::strip_tags(&text) } else { text }, max_chars)
    };
    let hit = |result: &Value| {
        let url = result["url"].as_str()?.to_owned();
        Some(Hit {
            title: words(&result["title"], MAX_TITLE_CHARS),
            url,
            snippet: words(&result[snippet], MAX_SNIPPET_CHARS),
        })
    };
    let mut hits = Vec::new();
    hits.extend(items(&answer["answers"]).filter_map(direct_answer).take(MAX_DIRECT_ANSWERS));
    hits.extend(items(&answer["infoboxes"]).filter_map(infobox).take(MAX_DIRECT_ANSWERS));
    hits.extend(items(results).filter_map(hit).take(MAX_HITS));
    ensure!(
        !hits.is_empty() || answer["unresponsive_engines"].as_array().is_none_or(Vec::is_empty),
        "nothing was found, but some of SearXNG's sources didn't answer; try again later"
    );
    Ok(hits)
}

/// SearXNG's own answer, such as a conversion. Older releases send a bare string.
fn direct_answer(answer: &Value) -> Option<Hit> {
    let text = answer.as_str().or(answer["answer"].as_str()).or(answer["translations"][0]["text"].as_str());
    summary("Answer", &answer["url"], text.or(answer["current"]["summary"].as_str())?)
}

/// Where SearXNG puts Wikipedia's summary and Wikidata's facts.
fn infobox(infobox: &Value) -> Option<Hit> {
    let fact = |fact: &Value| Some(format!(" {}: {}.", fact["label"].as_str()?, fact["value"].as_str()?));
    let facts: String = items(&infobox["attributes"]).filter_map(fact).collect();
    let text = format!("{}{facts}", infobox["content"].as_str().unwrap_or_default());
    summary(infobox["infobox"].as_str().unwrap_or_default(), &infobox["id"], &text)
}

fn summary(title: &str, url: &Value, text: &str) -> Option<Hit> {
    let url = url.as_str().unwrap_or_default().to_owned();
    let hit = Hit { title: short_line(title, MAX_TITLE_CHARS), url, snippet: short_line(text, MAX_ANSWER_CHARS) };
    (!hit.snippet.is_empty()).then_some(hit)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
