//! Tools that read kept files and send files.

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{call::PendingCall, context::ToolContext, rights::Rights, toolbox::Toolbox};
use crate::{
    domain::outgoing::{OutgoingFile, PostAction},
    files::safe_name,
    notes::path_in_scope,
    speech::Speech,
};

const MAX_PIECE_CHARS: usize = 20_000;

pub fn add(tools: &mut Toolbox) {
    tools.add("file_read", Rights::IN_CHAT.essential().atomic(), |call: PendingCall, given: ReadFileArgs| {
        let chars = MAX_PIECE_CHARS.min(call.window());
        call.finish(move |context| context.files().read(&given.name, given.offset.unwrap_or(0), chars))
    });
    tools.add_transactional("telegram_send_file", Rights::IN_CHAT, send);
}

#[derive(Deserialize, JsonSchema)]
struct ReadFileArgs {
    name: String,
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct SendFileArgs {
    name: String,
    content: Option<String>,
}

fn send(context: &ToolContext, given: SendFileArgs) -> Result<String> {
    let redacted = |text: &str| context.redactor().redact(text).into_owned().into_bytes();
    let is_path = ["memories/", "skills/"].iter().any(|folder| given.name.trim_start_matches("./").starts_with(folder));
    let (mut original, mut newer) = (None, None);
    let (name, bytes, picture) = match given.content {
        Some(content) => (given.name, redacted(&content), false),
        None if is_path => {
            let path =
                match given.name.trim_start_matches("./").strip_prefix("skills/").and_then(|rest| rest.split_once('/'))
                {
                    Some((skill, file)) => context.skill_path(skill, file)?,
                    None => path_in_scope(context.caller, &given.name)?,
                };
            let bytes = context
                .read_bytes(&path)?
                .with_context(|| format!("there is no {path}; give the file's content instead"))?;
            (
                given.name,
                String::from_utf8(bytes).map_or_else(|binary| binary.into_bytes(), |text| redacted(&text)),
                false,
            )
        }
        None => {
            let file = context.files().require(&given.name)?;
            original = file.source.clone().filter(|_| file.redacted);
            newer = context.files().newer_version(&file)?;
            (file.name.clone(), context.files().bytes(&file)?, file.as_photo)
        }
    };
    ensure!(!bytes.is_empty(), "the file is empty; give its content");
    context.post(
        Speech::default(),
        PostAction::SendFile(OutgoingFile { name: safe_name(&name), bytes, picture, original }),
    )?;
    Ok(format!("Sent. Say so in a few words at most. {}", newer.unwrap_or_default()).trim_end().into())
}
