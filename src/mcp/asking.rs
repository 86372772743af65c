//! Whether a tool waits for the owner's tap: as the owner chose, or else by what its server says of it.

use rmcp::model::Tool;

use crate::config::McpServer;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum McpAsk {
    Never,
    /// While outside content is in view, since the tool's arguments could carry something out.
    WhenExposed,
    Always,
}

/// `name` is the one that the model sees. Where the owner's two lists disagree, the tool asks.
pub fn when_to_ask(server: &McpServer, name: &str, tool: &Tool) -> McpAsk {
    let is_in = |list: &Vec<String>| list.iter().any(|listed| ["*", &tool.name, name].contains(&listed.as_str()));
    if server.ask.is_some() || server.always_allow.is_some() {
        let is_unasked = !server.ask.as_ref().is_some_and(is_in) && server.always_allow.as_ref().is_none_or(is_in);
        return if is_unasked { McpAsk::Never } else { McpAsk::Always };
    }
    match tool.annotations.as_ref().map(|hints| (hints.read_only_hint, hints.open_world_hint)) {
        Some((Some(true), Some(false))) => McpAsk::Never,
        Some((Some(true), _)) => McpAsk::WhenExposed,
        _ => McpAsk::Always,
    }
}

/// A misspelt name must not let the tool that was meant run unasked.
pub fn unknown_in_ask<'a>(server: &'a McpServer, tools: &[(String, Tool)]) -> Option<&'a String> {
    let is_offered = |asked: &str| tools.iter().any(|(name, tool)| name == asked || tool.name == asked);
    server.ask.iter().flatten().find(|asked| *asked != "*" && !is_offered(asked))
}
