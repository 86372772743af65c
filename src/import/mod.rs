//! Moving in: another assistant's home, or an export of Telegram Desktop, ChatGPT or Claude.
//!
//! Nothing is overwritten. What was brought is remembered by hashes, so a repeat adds only what is new and finishes an
//! import that was cut off.

mod chat_export;
mod databases;
mod exports;
mod former_settings;
mod item;
mod job_formats;
mod jobs;
mod json_stream;
mod layout;
mod messages;
mod new_lines;
mod notes;
mod persona;
mod rule_text;
mod rules;
mod skills;
mod source;
mod summary;
mod target;
mod telegram;
mod transcripts;
mod values;

use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, bail, ensure};

use self::{
    exports::CheckedExport,
    item::{ImportItem, ItemRole},
    rules::FoundRule,
    skills::SkillImport,
    source::SourceTree,
    summary::ImportSummary,
    target::{CutOff, ImportTarget, ProgressCallback},
};
use crate::{home::Home, workspace::RuleWriter};

/// In the progress, a file counts as its size and this much for being written.
const BYTES_A_FILE: u64 = 16 << 10;
const MAX_JOBS_BYTES: u64 = 16 << 20;

pub struct ImportOutcome {
    /// What was brought, what was known already, and what was left behind and why.
    pub lines: Vec<String>,
    /// Why it ended early. The lines say what stands.
    pub cut_off: Option<Error>,
}

/// An error means that nothing was changed. `progress` gets the amount done and the total, and says whether to go on.
pub async fn import(
    home: &Home,
    writer: &RuleWriter,
    path: &Path,
    progress: impl Fn(u64, u64) -> bool + Send + 'static,
) -> Result<ImportOutcome> {
    let (home, writer, path) = (home.clone(), writer.clone(), path.to_owned());
    tokio::task::spawn_blocking(move || run(home, writer, &path, Box::new(progress))).await?
}

fn run(home: Home, writer: RuleWriter, given: &Path, progress: ProgressCallback) -> Result<ImportOutcome> {
    let _only_one = home.files.lock("import")?.context("another import is running; wait for it to end")?;
    let tree = SourceTree::open(&source_path(given, home.files.root())?)?;
    let mut summary = ImportSummary::default();
    let contents = layout::find(&tree, &mut summary)?;
    let items = contents.items;
    if items.is_empty() {
        bail!(
            "{} has nothing to import; {}",
            given.display(),
            summary.first_problem().unwrap_or_else(|| {
                "name the home of OpenClaw, Hermes, nanobot or hamroh, a memory folder of Claude Code, or an export \
                 of ChatGPT, Claude or Telegram Desktop (in JSON)"
                    .into()
            })
        );
    }
    let target = ImportTarget::new(home, writer, contents.secrets, summary, progress);
    let (exports, others): (Vec<_>, Vec<_>) = items.iter().partition(|item| matches!(item.role, ItemRole::Export));
    let checking: u64 = exports.iter().map(|item| item.entry.size / exports::CHECK_SPEED).sum();
    target.total.set(items.iter().map(weight).fold(checking, u64::saturating_add));

    let mut checked = Vec::new();
    for item in exports {
        let export = exports::check(&target, &tree, &item.entry);
        ensure!(target.advance(0).is_ok(), "the import was stopped before it changed anything");
        match export {
            Ok(export) => checked.push((item, export)),
            // In a home, a file of that name may be anything.
            Err(error) if others.iter().any(|it| !matches!(it.role, ItemRole::ClaudeRecords)) => {
                target.summary().leave(&item.entry.path, &format!("{error:#}"))
            }
            Err(error) => return Err(error.context(format!("can't import {}", item.entry.path))),
        }
    }
    let cut_off = bring(&target, &tree, &others, &checked).err().map(as_cut_off);

    let summary = target.summary();
    let log = target.home.files.write_import_log(&target.redact_uncounted(summary.log())).ok();
    let lines = summary.lines(log.as_ref().and_then(|path| path.to_str()));
    Ok(ImportOutcome { lines: lines.iter().map(|line| target.redact_uncounted(line)).collect(), cut_off })
}

/// An export may lie in the home, but the home's own notes and skills aren't imported into it.
fn source_path(given: &Path, home: &Path) -> Result<PathBuf> {
    let path = given.canonicalize().with_context(|| format!("can't open {}; check the path", given.display()))?;
    let export = ["result.json", "conversations.json"].iter().map(|name| home.join(name)).find(|it| it.is_file());
    let is_own = path == home || ["memories", "skills", "prompts"].iter().any(|own| path.starts_with(home.join(own)));
    match export {
        Some(export) if path == home => Ok(export),
        _ if is_own => bail!("that is this home itself; name the one to copy from"),
        _ => Ok(path),
    }
}

fn weight(item: &ImportItem) -> u64 {
    let others = if let ItemRole::Skill(files) = &item.role { files.as_slice() } else { &[] };
    others.iter().chain([&item.entry]).fold(0, |sum, file| file.size.saturating_add(BYTES_A_FILE).saturating_add(sum))
}

/// Conversations come last: they take longest, and the assistant is of use without them.
fn bring(
    target: &ImportTarget,
    tree: &SourceTree,
    items: &[&ImportItem],
    exports: &[(&ImportItem, CheckedExport)],
) -> Result<()> {
    let (talk, texts): (Vec<&ImportItem>, Vec<&ImportItem>) =
        items.iter().partition(|item| matches!(item.role, ItemRole::Transcript | ItemRole::Database));
    let mut skills = SkillImport::new(target, tree)?;
    let mut found = exports::custom_instructions(target, exports.iter().map(|(_, export)| export))?;
    for item in texts {
        step(target, item, || bring_text(target, tree, item, &mut skills).map(|rules| found.extend(rules)))?;
    }
    skills.finish()?;
    rules::offer(target, found)?;
    for item in talk {
        step(target, item, || match item.role {
            ItemRole::Database => databases::import(target, tree, item),
            _ => transcripts::import(target, tree, item),
        })?;
    }
    for (item, export) in exports {
        // It passed its check, so a failure now is no fault of the file's.
        step(target, item, || exports::import(target, tree, &item.entry, export).map_err(as_cut_off))?;
    }
    // An import that was killed may have stored messages without indexing them.
    target.index_messages()
}

fn as_cut_off(error: Error) -> Error {
    if error.is::<CutOff>() { error } else { error.context(CutOff) }
}

/// An item that fails is left behind, and doesn't stop the others.
fn step(target: &ImportTarget, item: &ImportItem, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let end = target.done.get().saturating_add(weight(item));
    let result = work();
    // A reader that was told to stop fails as if its file were damaged.
    target.advance(end.saturating_sub(target.done.get()))?;
    match result {
        Err(error) if !error.is::<CutOff>() => target.summary().leave(&item.entry.path, &format!("{error:#}")),
        result => result?,
    }
    Ok(())
}

/// Returns the rules that it found.
fn bring_text(
    target: &ImportTarget,
    tree: &SourceTree,
    item: &ImportItem,
    skills: &mut SkillImport,
) -> Result<Vec<FoundRule>> {
    let text = || target.clean_text(tree, &item.entry);
    match &item.role {
        ItemRole::Persona => persona::import(target, item, &text()?)?,
        ItemRole::Note | ItemRole::Rules => {
            let text = text()?;
            notes::keep_item(target, item, &text)?;
            return Ok(rules::in_item(item, &text));
        }
        ItemRole::Heartbeat => {
            let jobs = job_formats::in_heartbeat(&text()?, &item.agent.settings);
            if jobs.is_empty() {
                target.summary().pass_over(&item.entry.path, "empty");
            }
            jobs::import(target, item, &jobs)?
        }
        ItemRole::Jobs => {
            let file = former_settings::parse("jobs.json", &tree.text(&item.entry, MAX_JOBS_BYTES)?)?;
            jobs::import(target, item, &job_formats::listed_in(&file)?)?
        }
        ItemRole::Skill(files) => skills.import(item, files)?,
        ItemRole::ClaudeRecords => exports::claude_records(target, tree, item)?,
        ItemRole::Transcript | ItemRole::Database | ItemRole::Export => {}
    }
    Ok(Vec::new())
}
