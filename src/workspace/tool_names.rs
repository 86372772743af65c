//! Finds the tools that a prompt or a skill names and that Examen doesn't have.

use std::collections::BTreeSet;

use crate::prompts;

/// Tools of OpenClaw, Hermes, nanobot, hamroh and Claude Code whose names mean nothing else.
#[rustfmt::skip]
const OTHER_ASSISTANTS: [&str; 26] = [
    "read_file", "write_file", "edit_file", "list_dir", "search_files", "apply_patch", "memory_get", "web_extract",
    "sessions_spawn", "sessions_send", "sessions_list", "sessions_history", "session_search", "session_status",
    "delegate_task", "execute_code", "skill_view", "skill_manage", "browser_navigate", "vision_analyze",
    "image_generate", "render_html", "render_latex", "WebFetch", "WebSearch", "TodoWrite",
];
/// How the names of Examen's tools begin.
const FAMILIES: [&str; 10] =
    ["memory", "telegram", "reminder", "skill", "lesson", "todo", "web", "instruction", "history", "database"];
/// These tell a tool, such as `memory_delete`, from a variable, such as `memory_dir`.
#[rustfmt::skip]
const VERBS: [&str; 17] = [
    "read", "write", "send", "get", "list", "search", "fetch", "create", "set", "delete", "edit", "append", "add",
    "update", "reply", "save", "stop",
];

/// Each word outside code blocks, with whether it stands in backticks.
fn words(text: &str) -> Vec<(&str, bool)> {
    let prose = text.split("```").step_by(2).flat_map(str::lines);
    let spans = prose.flat_map(|line| line.split('`').enumerate());
    let words = spans.flat_map(|(nth, span)| {
        let words = span.split(|c: char| !c.is_alphanumeric() && !"_./-".contains(c));
        words.map(move |word| (word.trim_matches(['.', '_']), nth % 2 == 1))
    });
    words.filter(|(word, _)| !word.is_empty()).collect()
}

pub fn is_ours(name: &str) -> bool {
    prompts::has_piece("tools", name)
}

/// Only the names that are surely another assistant's tools.
pub fn other_assistants_tools(text: &str) -> BTreeSet<&str> {
    words(text)
        .into_iter()
        .map(|(word, _)| word)
        .filter(|word| OTHER_ASSISTANTS.contains(word) && !is_ours(word))
        .collect()
}

/// Also what is written as a tool, which an MCP server may have.
pub fn unknown_tools(text: &str) -> BTreeSet<&str> {
    let words = words(text);
    let word_at = |at: Option<usize>| at.and_then(|at| words.get(at)).map_or("", |(word, _)| word);
    let mut found = other_assistants_tools(text);
    for (at, &(word, is_code)) in words.iter().enumerate() {
        let is_name = word.starts_with(char::is_alphabetic) && !word.contains(['.', '/']);
        let is_joined = word.contains('_') && !word.contains(char::is_uppercase);
        let is_like_ours = word.split_once('_').is_some_and(|(family, rest)| {
            FAMILIES.contains(&family) && rest.split('_').any(|part| VERBS.contains(&part))
        });
        let is_called = is_joined && word_at(at.checked_sub(1)).eq_ignore_ascii_case("call");
        let is_called_a_tool = (is_code || is_joined) && word_at(Some(at + 1)) == "tool";
        if is_name && (is_like_ours || is_called || is_called_a_tool || word.starts_with("mcp__")) && !is_ours(word) {
            found.insert(word);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_are_told_from_variables_files_and_code() {
        let text = "Call make_toast, then `memory_search` or telegram_send_photo. Use the `exec` tool, and read_file.\n\
                    Set memory_dir and `created_at`; run scripts/web_get.py with a good tool.\n```\nwrite_file(x)\n```";
        assert_eq!(Vec::from_iter(unknown_tools(text)), ["exec", "make_toast", "read_file", "telegram_send_photo"]);
        assert_eq!(Vec::from_iter(other_assistants_tools(text)), ["read_file"]);
    }

    #[test]
    fn the_shipped_files_name_only_our_tools() {
        for path in ["prompts/system.md", "skills/self-reflection/SKILL.md", "skills/wrap-up/SKILL.md"] {
            assert_eq!(unknown_tools(crate::workspace::setup::shipped(path).unwrap()), BTreeSet::new(), "{path}");
        }
    }
}
