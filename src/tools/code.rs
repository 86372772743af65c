//! `run_command`: the owner's shell commands, in the sandbox.

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{call::PendingCall, context::ToolContext, rights::Rights, toolbox::Toolbox};
use crate::{
    document,
    files::{NewFile, picture_type, safe_name},
    prompts, sandbox,
    sandbox::{Sandbox, Script},
    text::secrets::Redactor,
};

const MAX_INPUT_BYTES: usize = 50 << 20;

#[derive(Deserialize, JsonSchema)]
struct RunArgs {
    command: String,
    /// Kept files, or skills/NAME
    files: Option<Vec<String>>,
}

/// Where the kernel can't confine, the tool isn't offered.
/// `hidden` are the folders that stay closed even if they lie among the system's programs.
pub fn add(tools: &mut Toolbox, hidden: Vec<PathBuf>, sandbox: Sandbox) {
    if sandbox::is_available() {
        let run = move |call, given| run(sandbox.clone(), hidden.clone(), call, given);
        tools.add("run_command", Rights::IN_CHAT.owner_alone(), run);
    }
}

#[derive(Default)]
struct ScriptInputs {
    files: Vec<(String, Vec<u8>)>,
    /// One of them is a kept file, so the output is outside content.
    outside: bool,
    /// The rows of the messages that those came from.
    messages: BTreeSet<i64>,
    /// For the model.
    notes: Vec<String>,
}

async fn run(sandbox: Sandbox, hidden: Vec<PathBuf>, call: PendingCall, given: RunArgs) -> Result<String> {
    ensure!(!given.command.trim().is_empty(), "the command is empty; write a shell command");
    let ScriptInputs { files, outside, messages, notes } =
        call.read(move |context| inputs(context, &given.files.unwrap_or_default())).await?;
    let output = sandbox.run(Script { command: given.command, files, hidden }).await?;
    let redactor = call.redactor();
    let made = tokio::task::spawn_blocking(move || {
        Vec::from_iter(output.files.into_iter().map(|file| made_file(file, &redactor)))
    })
    .await?;
    call.finish(move |context| {
        let (mut lines, messages) = ([vec![output.text], notes].concat(), Vec::from_iter(messages));
        for file in made {
            lines.push(match context.files().keep_made(&file, &messages)? {
                Some(kept) if kept.redacted => {
                    format!("(Made {}. It held a password or a key, and is kept without that. Say so.)", kept.name)
                }
                Some(kept) => format!("(Made {}, which is kept. telegram_send_file sends it.)", kept.name),
                None => format!(
                    "({} was not kept: the quota for files is full. The owner can delete some with /files.)",
                    file.name
                ),
            });
        }
        let text = lines.join("\n");
        Ok(if outside { prompts::outside("run_command", &text) } else { prompts::as_text(&text).into_owned() })
    })
    .await
}

/// A skill comes whole, under its own path.
fn inputs(context: &ToolContext, names: &[String]) -> Result<ScriptInputs> {
    let mut inputs = ScriptInputs::default();
    for name in BTreeSet::from_iter(names.iter().map(|name| name.trim().trim_start_matches("./"))) {
        match name.strip_prefix("skills/").and_then(|rest| rest.split('/').next()) {
            Some(skill) => inputs.files.extend(context.skill_contents(skill)?),
            None => {
                let file = context.files().require(name)?;
                let (name, bytes) = (safe_name(name), context.files().bytes(&file)?);
                // The machine may have no program that reads its format.
                if file.chars > 0 && document::is_packed(&name.to_lowercase(), "", &bytes) {
                    inputs.notes.push(format!("({name}.txt, beside {name}, has its text.)"));
                    inputs.files.push((format!("{name}.txt"), context.files().text(&file)?.into_bytes()));
                }
                inputs.files.push((name, bytes));
                inputs.outside = true;
                inputs.notes.extend(context.files().newer_version(&file)?);
                inputs.messages.extend(file.messages);
            }
        }
        let bytes: usize = inputs.files.iter().map(|(_, bytes)| bytes.len()).sum();
        ensure!(bytes <= MAX_INPUT_BYTES, "the files are over {} MB together; name fewer", MAX_INPUT_BYTES >> 20);
    }
    inputs.files.sort_by(|a, b| a.0.cmp(&b.0));
    inputs.files.dedup_by(|a, b| a.0 == b.0);
    Ok(inputs)
}

fn made_file((name, bytes): (String, Vec<u8>), redactor: &Redactor) -> NewFile {
    let text = str::from_utf8(&bytes)
        .ok()
        .filter(|text| !text.contains('\0') && !text.starts_with("%PDF"))
        .unwrap_or_default()
        .to_owned();
    let as_photo = matches!(picture_type(&bytes), Some("image/png" | "image/jpeg"));
    NewFile { as_photo, ..NewFile::new(&name.replace('/', "-"), bytes) }.with_content(text.into(), redactor, false)
}
