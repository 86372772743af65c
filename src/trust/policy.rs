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
    /// The address is not of the model's own making.
    pub known: bool,
    /// The owner has said "Always" to this site or tool.
    pub permitted: bool,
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
    /// It follows no redirect to another site.
    WithinSite,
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
    let Situation { exposed, owner_is_asking, known, permitted } = situation;
    match kind {
        ToolKind::Fetches if known => Ruling::Run,
        ToolKind::Fetches if permitted && exposed => Ruling::WithinSite,
        ToolKind::Remote(_) if permitted => Ruling::Run,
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
        let exposed = Situation { exposed: true, owner_is_asking: false, known: false, permitted: false };
        let situations = [
            Situation { exposed: false, ..exposed },
            Situation { owner_is_asking: true, ..exposed },
            exposed,
            Situation { known: true, ..exposed },
            Situation { permitted: true, ..exposed },
        ];
        for (kind, expected) in [
            (Harmless, [Run; 5]),
            (Fetches, [Run, AskOwner, Refuse, Run, WithinSite]),
            (ChangesNote, [Run, AsCard, AsCard, AsCard, AsCard]),
            (ChangesList, [Run, WithReceipt, WithReceipt, WithReceipt, WithReceipt]),
            (EditsMessage, [Run, WithinTurn, WithinTurn, WithinTurn, WithinTurn]),
            (ChangesSetting, [Run, AskOwner, AskOwner, AskOwner, AskOwner]),
            (Remote(McpAsk::Never), [Run; 5]),
            (Remote(McpAsk::WhenExposed), [Run, AskOwner, AskOwner, AskOwner, Run]),
            (Remote(McpAsk::Always), [AskOwner, AskOwner, AskOwner, AskOwner, Run]),
        ] {
            assert_eq!(situations.map(|situation| ruling(kind, situation)), expected, "{kind:?}");
        }
    }
}
