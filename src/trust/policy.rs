//! The one decision on a tool call. It is pure, and tested as a table.

use crate::mcp::McpAsk;

/// What a tool could do in the hands of a misled model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToolKind {
    /// It reads, proposes, or speaks in its own chat.
    Harmless,
    /// Its address can carry a secret away.
    Fetches,
    ChangesNote,
    /// Reminders and todos.
    ChangesList,
    EditsMessage,
    ChangesSetting,
    /// A tool of an MCP server.
    Remote(McpAsk),
}

#[derive(Debug, Clone, Copy)]
pub struct Situation {
    pub exposed: bool,
    /// The owner has just written, and so can tap.
    pub owner_is_asking: bool,
    /// The address is not the model's own making, or the owner has said "Always" to this site or tool.
    pub cleared: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ruling {
    Run,
    /// It runs, and code tells the person, with a button to undo it.
    WithReceipt,
    /// It becomes a card, unless the person typed what is saved.
    AsCard,
    /// It reaches only what this turn has sent.
    WithinTurn,
    /// It waits for the owner's tap.
    AskOwner,
    Refuse,
}

/// What a running call is told of the decision.
#[derive(Debug, Clone, Copy)]
pub struct CallTerms {
    pub exposed: bool,
    pub ruling: Ruling,
}

pub fn ruling(kind: ToolKind, situation: Situation) -> Ruling {
    let Situation { exposed, owner_is_asking, cleared } = situation;
    match kind {
        ToolKind::Fetches | ToolKind::Remote(_) if cleared => Ruling::Run,
        ToolKind::Remote(McpAsk::Always) => Ruling::AskOwner,
        _ if !exposed => Ruling::Run,
        ToolKind::Harmless | ToolKind::Remote(McpAsk::Never) => Ruling::Run,
        ToolKind::Fetches if !owner_is_asking => Ruling::Refuse,
        ToolKind::Fetches | ToolKind::Remote(McpAsk::WhenExposed) | ToolKind::ChangesSetting => Ruling::AskOwner,
        ToolKind::ChangesNote => Ruling::AsCard,
        ToolKind::ChangesList => Ruling::WithReceipt,
        ToolKind::EditsMessage => Ruling::WithinTurn,
    }
}

#[cfg(test)]
mod tests {
    use super::{Ruling::*, ToolKind::*, *};

    #[test]
    fn each_kind_of_tool_in_each_situation() {
        let at = |exposed, owner_is_asking, cleared| Situation { exposed, owner_is_asking, cleared };
        let situations = [at(false, true, false), at(true, true, false), at(true, false, false), at(true, false, true)];
        for (kind, expected) in [
            (Harmless, [Run, Run, Run, Run]),
            (Fetches, [Run, AskOwner, Refuse, Run]),
            (ChangesNote, [Run, AsCard, AsCard, AsCard]),
            (ChangesList, [Run, WithReceipt, WithReceipt, WithReceipt]),
            (EditsMessage, [Run, WithinTurn, WithinTurn, WithinTurn]),
            (ChangesSetting, [Run, AskOwner, AskOwner, AskOwner]),
            (Remote(McpAsk::Never), [Run, Run, Run, Run]),
            (Remote(McpAsk::WhenExposed), [Run, AskOwner, AskOwner, Run]),
            (Remote(McpAsk::Always), [AskOwner, AskOwner, AskOwner, Run]),
        ] {
            assert_eq!(situations.map(|situation| ruling(kind, situation)), expected, "{kind:?}");
        }
    }
}
