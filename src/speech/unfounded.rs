//! The built-in check: a reply doesn't claim what wasn't done.

use crate::checks::{Claim, claims};

/// How the names of the tools that only read end.
const READ_ONLY: [&str; 4] = ["_list", "_read", "_search", "_query"];

/// The claims in `reply` that none of the `succeeded` calls bears out.
pub(super) fn unfounded_claims(reply: &str, request: &str, succeeded: &[String]) -> Vec<Claim> {
    let bears_out = |claim: Claim, tool: &str| match tool.split('_').next().unwrap_or_default() {
        // Having listed them, the model may well say that a reminder is set.
        "reminder" => claim == Claim::ReminderSet && tool != "reminder_cancel",
        "memory" | "lesson" | "instruction" | "skill" | "todo" | "wrap" => {
            claim == Claim::NoteSaved && !READ_ONLY.iter().any(|end| tool.ends_with(end))
        }
        "web" | "telegram" | "history" | "database" | "file" | "run" | "timezone" => false,
        // An MCP server's tool may have done anything.
        _ => true,
    };
    claims(reply, request).into_iter().filter(|claim| !succeeded.iter().any(|tool| bears_out(*claim, tool))).collect()
}
