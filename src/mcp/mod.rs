//! Tools of MCP servers, over stdio and streamable HTTP. The only user of rmcp.

mod asking;
mod confinement;
mod connection;
mod content;
mod naming;
mod process;
mod secrets;
mod server;

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use futures_util::future::join_all;
use rmcp::model::Tool;
use serde_json::Value;
use tokio_util::sync::{CancellationToken, DropGuard};

pub use self::asking::McpAsk;
use self::{
    asking::{unknown_in_ask, when_to_ask},
    server::ManagedServer,
};
use crate::{config::McpServer, domain::clock::SharedClock, sandbox::Sandbox};

#[derive(Clone)]
pub struct Mcp(Arc<Servers>);

struct Servers {
    all: Vec<Arc<ManagedServer>>,
    clock: SharedClock,
    _stop_connecting: DropGuard,
}

#[derive(Debug, Clone, PartialEq)]
pub struct McpTool {
    /// `server_tool`: unique, and valid for both model providers.
    pub name: String,
    pub description: String,
    pub schema: Value,
    pub everyone: bool,
    pub ask: McpAsk,
}

struct ListedTool<'a> {
    server: &'a ManagedServer,
    remote_name: String,
    tool: McpTool,
}

impl Mcp {
    /// Returns at once and connects in the background. Child processes end when the last clone is dropped.
    pub fn start(servers: &BTreeMap<String, McpServer>, sandbox: &Sandbox, clock: SharedClock) -> Self {
        let stop = CancellationToken::new();
        let all = servers
            .iter()
            .map(|(name, config)| ManagedServer::start(name, config, sandbox, clock.clone(), stop.clone()));
        Self(Arc::new(Servers { all: all.collect(), clock, _stop_connecting: stop.drop_guard() }))
    }

    /// Waits until the first attempt to connect to each server is over.
    pub async fn settled(&self, at_most: Duration) {
        tokio::select! {
            _ = join_all(self.0.all.iter().map(|server| server.settled())) => {}
            () = self.0.clock.sleep(at_most) => {}
        }
    }

    /// By server, then by name. Asking also retries, in the background, failed servers whose pause is over.
    pub fn tools(&self) -> Vec<McpTool> {
        self.0.all.iter().for_each(ManagedServer::retry_if_due);
        self.listed_tools().into_iter().map(|listed| listed.tool).collect()
    }

    /// A call that failed is never sent again, since it may have taken effect.
    pub async fn call(&self, name: &str, arguments: Value) -> Result<String> {
        let listed = self.listed_tools().into_iter().find(|listed| listed.tool.name == name);
        let listed = listed.with_context(|| format!("no MCP server offers the tool {name}"))?;
        listed.server.call(listed.remote_name, arguments).await
    }

    /// For each server, its number of tools or what is wrong and how to mend it.
    pub fn status(&self) -> Vec<(String, Result<usize, String>)> {
        let status = |server: &ManagedServer| {
            let count = server.status()?;
            unknown_in_ask(&server.config, &self.named_tools(server)).map_or(Ok(count), |name| {
                Err(format!("it has no tool {name}, so all its tools ask first; correct that name under `ask`"))
            })
        };
        self.0.all.iter().map(|server| (server.name.clone(), status(server))).collect()
    }

    /// A server's tools, each with the name that the model sees.
    fn named_tools(&self, server: &ManagedServer) -> Vec<(String, Tool)> {
        let servers: Vec<_> = self.0.all.iter().map(|server| server.name.as_str()).collect();
        server.tools().into_iter().map(|tool| (naming::tool_name(&server.name, &tool.name, &servers), tool)).collect()
    }

    fn listed_tools(&self) -> Vec<ListedTool<'_>> {
        let mut taken = HashSet::new();
        let mut listed_tools = Vec::new();
        for server in &self.0.all {
            let tools = self.named_tools(server);
            let has_unknown_ask = unknown_in_ask(&server.config, &tools).is_some();
            let mut instructions = server.instructions();
            for (name, remote) in tools {
                if !taken.insert(name.clone()) {
                    continue;
                }
                let mut description = content::description(&remote);
                if let Some(instructions) = instructions.take() {
                    description = content::with_instructions(&description, &server.name, &instructions);
                }
                let tool = McpTool {
                    description,
                    schema: content::schema(&remote),
                    everyone: server.config.everyone,
                    ask: if has_unknown_ask { McpAsk::Always } else { when_to_ask(&server.config, &name, &remote) },
                    name,
                };
                listed_tools.push(ListedTool { server, remote_name: remote.name.into_owned(), tool });
            }
        }
        listed_tools
    }
}
