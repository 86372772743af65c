//! Tools that reach outside: the web, and MCP servers. What they return is never evidence.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{
    call::PendingCall,
    rights::Rights,
    tool::{Tool, ToolSource},
    toolbox::Toolbox,
};
use crate::{
    config::Settings,
    domain::conversation::Scope,
    llm::ToolSpec,
    mcp::{Mcp, McpAsk, McpTool},
    prompts::OutsideError,
    trust::{Ruling, ToolKind},
    web::{Web, parse_address},
};

const PAGE_CHUNK_CHARS: usize = 20_000;
#[derive(Deserialize, JsonSchema)]
struct FetchArgs {
    url: String,
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct WebSearchArgs {
    query: String,
}

pub fn add(tools: &mut Toolbox, settings: &Settings, web: Web) {
    let rights = Rights::IN_CHAT.essential().outside();
    let web = web.with_network(&settings.network);
    if settings.web.fetch {
        let web = web.clone();
        tools.add("web_fetch", rights.of_kind(ToolKind::Fetches), move |call, given: FetchArgs| {
            fetch(web.clone(), call, given)
        });
    }
    if settings.web.search.is_some() {
        tools.add("web_search", rights, move |call, given: WebSearchArgs| search(web.clone(), call, given));
    }
}

async fn fetch(web: Web, call: PendingCall, given: FetchArgs) -> Result<String> {
    let web = if call.caller().is_owner { web } else { web.for_guest() };
    let web = if call.ruling() == Ruling::WithinSite { web.within_site() } else { web };
    let page = web.fetch(&given.url, call.caller().scope == Scope::Owner).await?;
    let offset = given.offset.unwrap_or(0);
    let mut rest = page.text.chars().skip(offset);
    let piece: String = rest.by_ref().take(PAGE_CHUNK_CHARS).collect();
    let more = rest
        .next()
        .map(|_| format!("\n(The page goes on at offset {}.)", offset + PAGE_CHUNK_CHARS))
        .unwrap_or_default();
    call.finish(move |context| {
        let addresses = match context.terms.ruling {
            Ruling::WithinSite => without_echoes(page.links, &given.url),
            _ => [vec![given.url, page.url.clone()], page.links].concat(),
        };
        context.note_addresses(&addresses)?;
        Ok(format!("{}\n{}\n\n{piece}{more}", page.url, page.title.unwrap_or_default()))
    })
    .await
}

async fn search(web: Web, call: PendingCall, given: WebSearchArgs) -> Result<String> {
    let hits = web.search(&given.query).await?;
    call.finish(move |context| {
        // An engine may answer a query that is an address with that very address.
        let is_echo = |url: &String| given.query.contains(url.split("://").last().unwrap_or(url).trim_end_matches('/'));
        context.note_addresses(&Vec::from_iter(hits.iter().map(|hit| hit.url.clone()).filter(|url| !is_echo(url))))?;
        let hits: Vec<_> = hits.iter().map(|hit| format!("{}\n{}\n{}", hit.title, hit.url, hit.snippet)).collect();
        Ok(if hits.is_empty() { "Nothing was found.".into() } else { hits.join("\n\n") })
    })
    .await
}

#[derive(Clone)]
pub struct McpTools(pub Mcp);

impl ToolSource for McpTools {
    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        self.0
            .tools()
            .into_iter()
            .map(|McpTool { name, description, schema, everyone, ask }| {
                Arc::new(RemoteTool {
                    spec: ToolSpec { name, description, schema },
                    everyone,
                    ask,
                    mcp: self.0.clone(),
                }) as Arc<dyn Tool>
            })
            .collect()
    }
}

struct RemoteTool {
    spec: ToolSpec,
    everyone: bool,
    ask: McpAsk,
    mcp: Mcp,
}

#[async_trait]
impl Tool for RemoteTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn rights(&self) -> Rights {
        let rights = Rights::IN_CHAT.essential().outside().of_kind(ToolKind::Remote(self.ask));
        if self.everyone { rights } else { rights.owner_alone() }
    }

    async fn call(&self, _: PendingCall, arguments: Value) -> Result<String> {
        self.mcp.call(&self.spec.name, arguments).await.map_err(|error| OutsideError(error).into())
    }
}

/// Nobody has seen an address that only its site's permit let through. A link to a host that it names may repeat it.
fn without_echoes(mut links: Vec<String>, asked: &str) -> Vec<String> {
    let asked = percent_encoding::percent_decode_str(asked).decode_utf8_lossy().to_lowercase();
    links.retain(|link| {
        parse_address(link)
            .is_ok_and(|url| url.host_str().is_some_and(|host| !asked.contains(host.trim_start_matches("www."))))
    });
    links
}
