//! One thing to import: what it is and which agent it belongs to, as far as names tell.

use std::{path::Path, rc::Rc};

use super::{former_settings::FormerSettings, source::SourceEntry};

const RULE_FILES: [&str; 8] =
    ["agents.md", "identity.md", "tools.md", "rules.md", "claude.md", "claude.local.md", "hermes.md", ".hermes.md"];
const DATABASES: [&str; 4] = ["state.db", "hamroh.db", "openclaw.sqlite", "openclaw-agent.sqlite"];

#[derive(Debug, Clone)]
pub enum ItemRole {
    Persona,
    Rules,
    Note,
    Heartbeat,
    Jobs,
    /// The entry is its SKILL.md, and these are its other files.
    Skill(Vec<SourceEntry>),
    Transcript,
    Database,
    /// Of Telegram Desktop, ChatGPT or Claude.
    Export,
    /// The memory or the projects in an export of Claude's.
    ClaudeRecords,
}

/// The folder of one agent or profile.
#[derive(Clone, Default)]
pub struct FormerAgent {
    /// Empty for the default one.
    pub name: String,
    pub folder: String,
    pub settings: Rc<FormerSettings>,
}

pub struct ImportItem {
    pub entry: SourceEntry,
    pub role: ItemRole,
    pub agent: FormerAgent,
    /// Examen is one assistant, so only one agent's persona can be its own.
    pub is_main: bool,
}

impl ImportItem {
    /// Its path within its agent's folder.
    pub fn inner_path(&self) -> &str {
        self.entry.path.strip_prefix(&self.agent.folder).unwrap_or(&self.entry.path).trim_start_matches('/')
    }
}

/// Of a file that is known by its name alone.
pub fn role_of(file: &SourceEntry) -> Option<ItemRole> {
    let name = file.lowercase_name();
    Some(match name.as_str() {
        "soul.md" => ItemRole::Persona,
        "user.md" | "memory.md" => ItemRole::Note,
        "heartbeat.md" => ItemRole::Heartbeat,
        "jobs.json" | "default-reminders.json" => ItemRole::Jobs,
        "result.json" | "conversations.json" => ItemRole::Export,
        "memories.json" | "projects.json" => ItemRole::ClaudeRecords,
        name if name.starts_with("conversations-") && name.ends_with(".json") => ItemRole::Export,
        name if RULE_FILES.contains(&name) => ItemRole::Rules,
        name if DATABASES.contains(&name) => ItemRole::Database,
        // Claude Code names a transcript by its session's UUID.
        name if is_transcript(name) && name.split('-').count() == 5 => ItemRole::Transcript,
        _ => return None,
    })
}

/// OpenClaw renames the transcript of a session that was reset.
pub fn is_transcript(name: &str) -> bool {
    let is_copy = name.contains(".trajectory.") || name.contains(".checkpoint.") || name.ends_with(".zst");
    (name.ends_with(".jsonl") || name.contains(".jsonl.reset.")) && !is_copy
}

pub fn below(above: &FormerAgent, folder: &str) -> FormerAgent {
    let folder = folder.to_lowercase();
    let name = match folder.trim_start_matches("workspace").trim_matches(['-', '_', '.']) {
        "" | "main" | "default" => &above.name,
        own => own,
    };
    FormerAgent { name: name.to_owned(), ..above.clone() }
}

/// An agent has the same name whether its own folder is imported or the home above it.
pub fn agent_at(root: &Path) -> String {
    let parts: Vec<String> = root.iter().rev().map(|part| part.to_string_lossy().to_lowercase()).collect();
    let inner = ["memory", "memories", "skills", "workspace"];
    let parts: Vec<&str> = parts.iter().map(String::as_str).skip_while(|part| inner.contains(part)).collect();
    match parts[..] {
        [own, "profiles" | "agents" | "workspaces", ..] | [own, "projects", ".claude", ..] => {
            below(&FormerAgent::default(), own).name
        }
        [own, ..] if own.starts_with("workspace") => below(&FormerAgent::default(), own).name,
        _ => String::new(),
    }
}
