//! Finds what the source holds, by the layouts of OpenClaw, Hermes, nanobot, hamroh, Claude Code and the exports.
//!
//! Only the folders that a layout names are entered. Every other entry is left behind by name.

use std::rc::Rc;

use anyhow::{Result, ensure};

use super::{
    former_settings::{self, FormerSettings, holds_secrets},
    item::{FormerAgent, ImportItem, ItemRole, agent_at, below, is_transcript, role_of},
    source::{SourceEntry, SourceKind, SourceTree},
    summary::ImportSummary,
};

const MAX_ENTRIES: usize = 200_000;
const MAX_SETTINGS_BYTES: u64 = 1 << 20;
const SECRETS: &str = "credentials are never imported";
const UNUSED: &str = "Examen has no use for them";
/// A folder with one of these is an assistant's, whatever its name.
const WORKSPACE_FILES: [&str; 4] = ["soul.md", "identity.md", "memory.md", "conversations.json"];
/// Prose that belongs to the program and not to its owner.
const STOCK_FILES: [&str; 6] =
    ["readme.md", "bootstrap.md", "changelog.md", "contributing.md", "license.txt", "requirements.txt"];

pub struct SourceContents {
    /// The main agent's first.
    pub items: Vec<ImportItem>,
    pub secrets: Vec<String>,
}

pub fn find(tree: &SourceTree, summary: &mut ImportSummary) -> Result<SourceContents> {
    let contents = SourceContents { items: Vec::new(), secrets: Vec::new() };
    let mut walk = LayoutWalk { tree, summary, contents, entries: 0, main: None };
    let agent = FormerAgent { name: agent_at(&tree.root), ..FormerAgent::default() };
    let top = tree.root.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if let Some(file) = tree.only_file() {
        let role = role_of(file).or(file.is_prose().then_some(ItemRole::Note)).unwrap_or(ItemRole::Export);
        ensure!(!holds_secrets(&file.lowercase_name()), "{} holds credentials, which are never imported", file.path);
        walk.add(file.clone(), role, &agent);
    } else if top == "memory" || top == "memories" {
        walk.notes("", &agent)?;
    } else if top == "skills" || walk.holds("", &["skill.md"]) {
        walk.skills("", &agent)?;
    } else {
        walk.agent("", agent)?;
    }
    let above = tree.root.parent().filter(|_| top.starts_with("workspace"));
    if let Some(above) = above.filter(|above| former_settings::FILES.iter().any(|file| above.join(file).exists())) {
        let reason = "jobs, conversations and the list of skills that are off are in this folder above; import it too";
        walk.summary.leave(&above.to_string_lossy(), reason);
    }
    Ok(walk.finish())
}

struct LayoutWalk<'a> {
    tree: &'a SourceTree,
    summary: &'a mut ImportSummary,
    contents: SourceContents,
    entries: usize,
    /// The agent that the settings name as the default.
    main: Option<String>,
}

impl LayoutWalk<'_> {
    fn finish(self) -> SourceContents {
        let mut contents = self.contents;
        let is_text = |item: &&ImportItem| matches!(item.role, ItemRole::Persona | ItemRole::Rules | ItemRole::Note);
        let rank = |item: &&ImportItem| {
            let name = &item.agent.name;
            (Some(name) != self.main.as_ref(), !name.is_empty(), !matches!(item.role, ItemRole::Persona))
        };
        let main = contents.items.iter().filter(is_text).min_by_key(rank).map(|item| item.agent.name.clone());
        for item in &mut contents.items {
            item.is_main = item.agent.name == main.as_deref().unwrap_or_default();
        }
        // What is in a workspace outranks what is shared beside it.
        contents.items.sort_by_key(|item| (!item.is_main, item.agent.folder.is_empty()));
        contents
    }

    fn add(&mut self, entry: SourceEntry, role: ItemRole, agent: &FormerAgent) {
        self.contents.items.push(ImportItem { entry, role, agent: agent.clone(), is_main: false });
    }

    /// Its files and folders. Links are named as left behind, and what tools leave in any folder is not.
    fn children(&mut self, folder: &str) -> Result<Vec<SourceEntry>> {
        let mut children = self.tree.children(folder).unwrap_or_else(|error| {
            self.summary.leave(&format!("{folder}/"), &error.to_string());
            Vec::new()
        });
        self.entries += children.len();
        ensure!(self.entries <= MAX_ENTRIES, "there are over {MAX_ENTRIES} files; import the folder in parts");
        let litter = [".git", ".gitignore", ".gitkeep", ".DS_Store", "node_modules", "__pycache__", ".venv", "venv"];
        children.retain(|child| {
            let name = child.name();
            let endings = ["~", "-wal", "-shm", ".lock"];
            !(litter.contains(&name) || name.starts_with("._") || endings.iter().any(|end| name.ends_with(end)))
        });
        for link in children.extract_if(.., |child| child.kind == SourceKind::Link) {
            self.summary.leave(&link.path, "links are not followed; import what they point to");
        }
        Ok(children)
    }

    fn holds(&self, folder: &str, names: &[&str]) -> bool {
        self.tree.children(folder).is_ok_and(|children| has_any(&children, names))
    }

    fn pass_over(&mut self, entry: &SourceEntry, reason: &str) {
        let is_folder = entry.kind == SourceKind::Folder;
        let is_secret = holds_secrets(&entry.lowercase_name());
        if is_secret && !is_folder {
            let text = self.tree.text(entry, MAX_SETTINGS_BYTES).unwrap_or_default();
            self.contents.secrets.extend(former_settings::secrets(&entry.lowercase_name(), &text));
        }
        let name = format!("{}{}", entry.path, if is_folder { "/" } else { "" });
        self.summary.pass_over(&name, if is_secret { SECRETS } else { reason });
    }

    fn agent(&mut self, folder: &str, mut agent: FormerAgent) -> Result<()> {
        let mut children = self.children(folder)?;
        agent.folder = folder.to_owned();
        let is_settings = |it: &mut SourceEntry| former_settings::FILES.contains(&it.lowercase_name().as_str());
        for file in children.extract_if(.., is_settings) {
            agent.settings = Rc::new(self.settings(&file));
        }
        let named = self.named_workspaces(folder, &agent, &children);
        let is_workspace = has_any(&children, &WORKSPACE_FILES) || has_any(&children, &["agents.md", "memory"]);
        let is_wrapper = folder.is_empty() && children.len() == 1;
        for child in children {
            let name = child.lowercase_name();
            if child.kind == SourceKind::File {
                let is_own_prose = is_workspace && child.is_prose() && !STOCK_FILES.contains(&name.as_str());
                match role_of(&child).or(is_own_prose.then_some(ItemRole::Note)) {
                    Some(role) if !holds_secrets(&name) => self.add(child, role, &agent),
                    _ => self.pass_over(&child, UNUSED),
                }
                continue;
            }
            let path = child.path.as_str();
            match name.as_str() {
                "memory" | "memories" => self.notes(path, &agent)?,
                "notes" | "knowledge" | ".learnings" if is_workspace => self.notes(path, &agent)?,
                "skills" => self.skills(path, &agent)?,
                "sessions" | "cron" | "prompts" | "rules" => self.files_of_one_kind(&child, &agent)?,
                "profiles" | "agents" | "workspaces" | "projects" => self.several_agents(&child, &agent)?,
                "data" | "state" | "agent" | ".agents" => self.agent(path, agent.clone())?,
                _ if name.starts_with("workspace") || named.contains(&name) || self.holds(path, &WORKSPACE_FILES) => {
                    let own = if is_wrapper && !name.starts_with("workspace") { "" } else { child.name() };
                    self.agent(path, below(&agent, own))?;
                }
                _ if is_wrapper => self.agent(path, agent.clone())?,
                _ => self.pass_over(&child, UNUSED),
            }
        }
        Ok(())
    }

    fn settings(&mut self, file: &SourceEntry) -> FormerSettings {
        let name = file.lowercase_name();
        let text = self.tree.text(file, MAX_SETTINGS_BYTES);
        self.contents.secrets.extend(text.iter().flat_map(|text| former_settings::secrets(&name, text)));
        match text.and_then(|text| former_settings::parse(&name, &text)) {
            Ok(parsed) => {
                self.summary.pass_over(&file.path, "set the model, the bot and MCP servers anew");
                FormerSettings::of(&parsed)
            }
            Err(error) => {
                self.summary.leave(&file.path, &format!("{error}, so its skills are all taken to be switched off"));
                let mut settings = FormerSettings::default();
                settings.skills_on = Some(Vec::new());
                settings
            }
        }
    }

    /// The lowercase names of the workspaces that the top folder's settings name. A home may have been copied from
    /// another machine, so they are looked for only inside it.
    fn named_workspaces(&mut self, folder: &str, agent: &FormerAgent, children: &[SourceEntry]) -> Vec<String> {
        if !folder.is_empty() {
            return Vec::new();
        }
        let parts = |path: &str| path.split(['/', '\\']).filter(|it| !it.is_empty()).map(str::to_lowercase).collect();
        let is_inside = |path: &str| {
            let parts: Vec<String> = parts(path);
            parts.iter().rev().take(3).any(|part| has_any(children, &[part]))
        };
        let FormerSettings { workspaces, skill_folders, .. } = &*agent.settings;
        let elsewhere = workspaces.iter().filter(|path| !is_inside(path));
        for path in elsewhere.chain(skill_folders) {
            self.summary.leave(path, "the settings name this folder outside; import it too");
        }
        let names: Vec<String> = workspaces.iter().filter_map(|path| parts(path).pop()).collect();
        self.main = names.first().map(|name| below(agent, name).name);
        names
    }

    fn several_agents(&mut self, folder: &SourceEntry, above: &FormerAgent) -> Result<()> {
        let are_projects = folder.lowercase_name() == "projects";
        for child in self.children(&folder.path)? {
            // A workspace has code in `projects/`, and Claude Code has a folder named after each project's path.
            let is_agent = !are_projects || child.name().starts_with('-') || self.holds(&child.path, &["memory"]);
            match child.kind {
                SourceKind::Folder if is_agent => self.agent(&child.path, below(above, child.name()))?,
                SourceKind::File if are_projects && child.path.ends_with(".json") => {
                    self.add(child, ItemRole::ClaudeRecords, above)
                }
                _ => self.pass_over(&child, UNUSED),
            }
        }
        Ok(())
    }

    fn files_of_one_kind(&mut self, folder: &SourceEntry, agent: &FormerAgent) -> Result<()> {
        let kind = folder.lowercase_name();
        let mut pending = self.children(&folder.path)?;
        pending.reverse();
        while let Some(child) = pending.pop() {
            let name = child.lowercase_name();
            match (kind.as_str(), child.kind) {
                ("sessions" | "rules", SourceKind::Folder) => pending.extend(self.children(&child.path)?),
                ("sessions", _) if is_transcript(&name) => self.add(child, ItemRole::Transcript, agent),
                ("sessions", _) if name.contains(".jsonl.") => {
                    self.summary.leave(&child.path, "deleted, packed or spare transcripts are not read")
                }
                ("cron", SourceKind::File) if name == "jobs.json" => self.add(child, ItemRole::Jobs, agent),
                ("prompts", SourceKind::File) if name == "project.md" => self.add(child, ItemRole::Persona, agent),
                ("rules", _) if child.is_prose() => self.add(child, ItemRole::Rules, agent),
                _ => self.pass_over(&child, UNUSED),
            }
        }
        Ok(())
    }

    fn notes(&mut self, folder: &str, agent: &FormerAgent) -> Result<()> {
        for child in self.children(folder)? {
            let name = child.lowercase_name();
            let is_stock = name == "readme.md" && folder == "memories";
            match child.kind {
                _ if name.starts_with('.') || is_stock => self.pass_over(&child, UNUSED),
                _ if holds_secrets(&name) => self.pass_over(&child, SECRETS),
                SourceKind::Folder => self.notes(&child.path, agent)?,
                _ if child.is_prose() => self.add(child, ItemRole::Note, agent),
                _ if name == "history.jsonl" => self.add(child, ItemRole::Transcript, agent),
                _ => self.pass_over(&child, "only Markdown and text become notes"),
            }
        }
        Ok(())
    }

    /// A folder with a SKILL.md is a skill, and any other is a category.
    fn skills(&mut self, folder: &str, agent: &FormerAgent) -> Result<()> {
        let mut children = self.children(folder)?;
        let is_main = |it: &SourceEntry| it.kind == SourceKind::File && it.lowercase_name() == "skill.md";
        if let Some(main) = children.iter().position(is_main) {
            let main = children.remove(main);
            let mut files = Vec::new();
            while let Some(child) = children.pop() {
                // A folder such as `auth/` holds a skill's code.
                let is_secret = child.kind == SourceKind::File && holds_secrets(&child.lowercase_name());
                match child.kind {
                    _ if is_secret || child.name().starts_with('.') => self.pass_over(&child, UNUSED),
                    SourceKind::Folder => children.extend(self.children(&child.path)?),
                    _ => files.push(child),
                }
            }
            self.add(main, ItemRole::Skill(files), agent);
            return Ok(());
        }
        for child in children {
            match child.kind {
                SourceKind::Folder if !child.name().starts_with('.') => self.skills(&child.path, agent)?,
                _ => self.pass_over(&child, UNUSED),
            }
        }
        Ok(())
    }
}

fn has_any(children: &[SourceEntry], names: &[&str]) -> bool {
    children.iter().any(|child| names.contains(&child.lowercase_name().as_str()))
}
