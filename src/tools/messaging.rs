//! Tools that act in the caller's own conversation. None can reach another chat.

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Caller, Rights, Toolbox, memory::path_in_scope};
use crate::{
    domain::{
        ids::MessageId,
        outgoing::{Action, File, Post},
        path::{Area, HomePath},
        text::clip,
        work::MessageOrigin,
    },
    home::Desk,
    store::StoredMessage,
    telegram::is_reaction,
};

const LOOK_BACK: usize = 200;
/// A model that feels it has answered already says nothing, and an empty reply counts as a failure.
const DONE: &str = "Done. Still end with a short reply, which doesn't repeat it.";

pub fn add(tools: &mut Toolbox) {
    tools.add_at_desk("telegram_send_message", Rights::IN_CHAT, send);
    tools.add_at_desk("telegram_edit_message", Rights::IN_CHAT, edit);
    tools.add_at_desk("telegram_add_reaction", Rights::IN_CHAT, react);
    tools.add_at_desk("telegram_send_file", Rights::IN_CHAT, send_file);
}

fn post(desk: &Desk, caller: &Caller, text: &str, action: Action) -> Result<()> {
    let post = Post::speech(caller.turn.conversation, &desk.redactor.redact(text), caller.turn.id);
    desk.db.post(&post.with_action(action)).map(drop)
}

/// The numbered message of this conversation, or the latest, among those that `fits` takes.
fn target(
    desk: &Desk,
    caller: &Caller,
    number: Option<i64>,
    fits: fn(&StoredMessage) -> bool,
) -> Result<StoredMessage> {
    let conversation = caller.turn.conversation;
    let candidates = match number {
        Some(number) => desk.db.message_numbered(conversation.chat, MessageId(number))?.into_iter().collect(),
        None => desk.db.recent_messages(conversation, LOOK_BACK)?,
    };
    candidates
        .into_iter()
        .find(|message| message.conversation == conversation && fits(message))
        .context("this chat has no such message for that; leave message_id out for the latest")
}

#[derive(Deserialize, JsonSchema)]
struct Send {
    text: String,
}

fn send(desk: &Desk, caller: &Caller, given: Send) -> Result<String> {
    ensure!(!given.text.trim().is_empty(), "the text is empty; write the message");
    post(desk, caller, &given.text, Action::Send)?;
    Ok(DONE.into())
}

#[derive(Deserialize, JsonSchema)]
struct Edit {
    text: String,
    message_id: Option<i64>,
}

fn edit(desk: &Desk, caller: &Caller, given: Edit) -> Result<String> {
    ensure!(
        (1..=4000).contains(&given.text.trim().encode_utf16().count()),
        "an edited message has 1 to 4,000 characters"
    );
    // What this turn has just sent may not have left the outbox yet.
    let edited = match desk.db.waiting_speech(caller.turn.conversation)?.filter(|_| given.message_id.is_none()) {
        Some(waiting) => waiting,
        // A digest or a receipt is the product's word, which the model must not be able to rewrite.
        None => target(desk, caller, given.message_id, |it| it.origin == MessageOrigin::Reply)?
            .post
            .context("that message can't be edited; send a new one")?,
    };
    post(desk, caller, &given.text, Action::Edit(edited))?;
    Ok(DONE.into())
}

#[derive(Deserialize, JsonSchema)]
struct React {
    emoji: String,
    message_id: Option<i64>,
}

fn react(desk: &Desk, caller: &Caller, given: React) -> Result<String> {
    ensure!(is_reaction(given.emoji.trim()), "Telegram doesn't allow that reaction; use one such as 👍 ❤ 🔥 🎉 👀");
    let message = target(desk, caller, given.message_id, |it| it.user.is_some())?;
    post(desk, caller, given.emoji.trim(), Action::React(message.number))?;
    Ok(DONE.into())
}

#[derive(Deserialize, JsonSchema)]
struct SendFile {
    name: String,
    content: Option<String>,
}

fn send_file(desk: &Desk, caller: &Caller, given: SendFile) -> Result<String> {
    let bytes = match given.content {
        Some(content) => desk.redactor.redact(&content).into_owned().into_bytes(),
        None => {
            let skill = HomePath::parse(&given.name).ok().filter(|path| path.area() == Area::Skill);
            let path = skill.map_or_else(|| path_in_scope(caller, &given.name), Ok)?;
            let bytes = desk
                .files
                .read_bytes(&path)?
                .with_context(|| format!("there is no {path}; give the file's content instead"))?;
            String::from_utf8(bytes)
                .map_or_else(|binary| binary.into_bytes(), |text| desk.redactor.redact(&text).into_owned().into_bytes())
        }
    };
    ensure!(!bytes.is_empty(), "the file is empty; give its content");
    let name = given.name.rsplit(['/', '\\']).next().unwrap_or_default().replace(char::is_control, "");
    let name =
        clip(Some(name.trim_start_matches('.').trim()).filter(|name| !name.is_empty()).unwrap_or("file.txt"), 100);
    post(desk, caller, "", Action::SendFile(File { name, bytes, picture: false }))?;
    Ok(DONE.into())
}
