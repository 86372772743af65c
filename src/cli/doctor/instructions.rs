//! The checks of what the prompts and skills say: whether they fit the model's window, and name only tools that exist.

use super::diagnosis::{Diagnosis, DiagnosisStatus};
use crate::{
    config::Settings,
    domain::{ids::UserId, path::HomePath},
    llm::estimate_tokens,
    workspace::{Workspace, unknown_tools},
};

/// A file that can't be read is passed over here, and reported by the check of the home.
pub(super) fn examine(settings: &Settings) -> Vec<Diagnosis> {
    let Some((files, _)) = settings.home.exists().then(|| Workspace::open(&settings.home).ok()).flatten() else {
        return Vec::new();
    };
    let preferences = HomePath::user_notes(settings.owner.unwrap_or(UserId::TERMINAL));
    let paths = [HomePath::project(), HomePath::system(), HomePath::advice(), preferences];
    let prompts: Vec<_> = paths.into_iter().filter_map(|path| Some((files.read(&path).ok()??, path))).collect();
    let mut findings = Vec::from_iter(size(settings, &prompts));
    findings.extend(prompts.iter().filter_map(|(text, path)| tools(settings, path, text, "")));

    let mains = files.skill_main_files().unwrap_or_default();
    for skill in files.skills().unwrap_or_default() {
        let Ok(at) = mains.binary_search_by_key(&&skill.name, |(name, _)| name) else { continue };
        let main = &mains[at].1;
        let text = files.read(main).ok().flatten().unwrap_or_default();
        findings.extend(tools(settings, main, &text, skill.problem.as_deref().unwrap_or_default()));
    }
    findings
}

/// The tools, the conversation and the reply need the other half of the window.
fn size(settings: &Settings, prompts: &[(String, HomePath)]) -> Option<Diagnosis> {
    let window = settings.model.as_ref()?.context_tokens;
    let total: usize = prompts.iter().map(|(text, _)| estimate_tokens(text)).sum();
    let (_, largest) = prompts.iter().max_by_key(|(text, _)| text.len())?;
    let share = if total > window { "more than" } else { "over half of" };
    let detail = format!(
        "project.md and the other rules take about {total} tokens, {share} the model's window of {window}; shorten \
         {largest} by moving facts to notes and procedures to skills, or raise EXAMEN_CONTEXT_TOKENS if the model \
         has a larger window"
    );
    (2 * total > window).then(|| Diagnosis::new("rules", DiagnosisStatus::Warning, detail))
}

/// `reported` is what another line of the doctor says of this file.
fn tools(settings: &Settings, path: &HomePath, text: &str, reported: &str) -> Option<Diagnosis> {
    let is_of_a_server = |tool: &str| settings.mcp_servers.keys().any(|server| tool.starts_with(&format!("{server}_")));
    let unknown: Vec<_> =
        unknown_tools(text).into_iter().filter(|tool| !is_of_a_server(tool) && !reported.contains(tool)).collect();
    let detail = format!(
        "{path} names tools that Examen doesn't have: {}; reword it, or add an MCP server that has them",
        unknown.join(", ")
    );
    (!unknown.is_empty()).then(|| Diagnosis::new("tools", DiagnosisStatus::Warning, detail))
}
