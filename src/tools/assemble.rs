//! Every built-in tool. A new file of tools is added here.

use std::sync::Arc;

use super::{
    call::{CallServices, DecisionQueue},
    database, external,
    external::McpTools,
    instructions, learning, memory, messaging, notes,
    permit::Permits,
    reminders, search, skills,
    toolbox::Toolbox,
};
use crate::{child::ChildRunner, home::Home, mcp::Mcp, web::Web};

pub fn toolbox(
    home: &Home,
    decisions: Arc<dyn DecisionQueue>,
    web: Web,
    mcp: Mcp,
    permits: Permits,
    runner: &ChildRunner,
) -> Toolbox {
    let mut tools = Toolbox::new(
        CallServices { home: home.clone(), decisions, permits, runner: runner.clone() },
        Some(Box::new(McpTools(mcp))),
    );
    add_local(&mut tools);
    external::add(&mut tools, &home.setup().settings, web);
    tools
}

/// The tools that reach nothing outside this home.
pub fn local_toolbox(home: &Home, decisions: Arc<dyn DecisionQueue>) -> Toolbox {
    let mut tools = Toolbox::new(
        CallServices { home: home.clone(), decisions, permits: Permits::default(), runner: ChildRunner::default() },
        None,
    );
    add_local(&mut tools);
    tools
}

/// The order is fixed, which keeps a provider's cache valid.
fn add_local(tools: &mut Toolbox) {
    learning::add(tools);
    notes::add(tools);
    memory::add(tools);
    search::add(tools);
    reminders::add(tools);
    skills::add(tools);
    instructions::add(tools);
    database::add(tools);
    messaging::add(tools);
}
