//! Every built-in tool. A new file of tools is added here.

use std::sync::Arc;

use super::{
    call::{CallServices, DecisionQueue},
    code, database, external,
    external::McpTools,
    files, instructions, learning, memory, messaging, notes, reminders, search, skills, todos,
    toolbox::Toolbox,
};
use crate::{child::ChildRunner, home::Home, mcp::Mcp, sandbox::Sandbox, web::Web};

pub fn toolbox(
    home: &Home,
    decisions: Arc<dyn DecisionQueue>,
    web: Web,
    mcp: Mcp,
    sandbox: Sandbox,
    runner: &ChildRunner,
) -> Toolbox {
    let mut tools = Toolbox::new(
        CallServices { home: home.clone(), decisions, runner: runner.clone() },
        Some(Box::new(McpTools(mcp))),
    );
    add_local(&mut tools);
    external::add(&mut tools, &home.setup().settings, web);
    code::add(&mut tools, vec![home.setup().settings.home.clone(), home.setup().settings.backup_folder()], sandbox);
    tools
}

/// The tools that reach nothing outside this home.
pub fn local_toolbox(home: &Home, decisions: Arc<dyn DecisionQueue>) -> Toolbox {
    let mut tools = Toolbox::new(CallServices { home: home.clone(), decisions, runner: ChildRunner::default() }, None);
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
    todos::add(tools);
    skills::add(tools);
    instructions::add(tools);
    database::add(tools);
    messaging::add(tools);
    files::add(tools);
}
