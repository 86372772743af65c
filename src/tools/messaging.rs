//! Tools that act in the caller's own conversation. None can reach another chat.

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{call::PendingCall, context::ToolContext, rights::Rights, toolbox::Toolbox};
use crate::{
    domain::{outgoing::PostAction, work::MessageOrigin},
    telegram::is_reaction,
    trust::{Ruling, ToolKind},
};

/// A model that feels it has answered already says nothing, and an empty reply counts as a failure.
const DONE: &str = "Done. Still end with a short reply, which doesn't repeat it.";

pub const SEND_MESSAGE: &str = "telegram_send_message";

pub fn add(tools: &mut Toolbox) {
    tools.add(SEND_MESSAGE, Rights::IN_TALK.atomic(), send);
    tools.add("telegram_edit_message", Rights::IN_TALK.atomic().of_kind(ToolKind::EditsMessage), edit);
    tools.add_transactional("telegram_add_reaction", Rights::IN_TALK, react);
}

#[derive(Deserialize, JsonSchema)]
struct SendArgs {
    text: String,
}

async fn send(call: PendingCall, given: SendArgs) -> Result<String> {
    ensure!(!given.text.trim().is_empty(), "the text is empty; write the message");
    let speech = call.say(&given.text).await;
    call.finish(|context| context.post(speech, PostAction::Send).map(|()| DONE.into())).await
}

#[derive(Deserialize, JsonSchema)]
struct EditArgs {
    text: String,
    message_id: Option<i64>,
}

async fn edit(call: PendingCall, given: EditArgs) -> Result<String> {
    ensure!(
        (1..=4000).contains(&given.text.trim().encode_utf16().count()),
        "an edited message has 1 to 4,000 characters"
    );
    let speech = call.say(&given.text).await;
    call.finish(move |context| {
        // What this turn has just sent may not have left the outbox yet.
        let of_turn = (context.terms.ruling == Ruling::WithinTurn).then_some(context.caller.turn.id);
        let edited = match context.waiting_speech(of_turn)?.filter(|_| given.message_id.is_none()) {
            Some(waiting) => waiting,
            None => {
                // A digest or a receipt is the product's word, which the model must not be able to rewrite.
                let message = context.find_message(given.message_id, |it| it.origin == MessageOrigin::Reply)?;
                ensure!(
                    of_turn.is_none() || message.turn == of_turn,
                    "after outside content, an earlier reply stays as it is; say it in a new message"
                );
                message.post.context("that message can't be edited; send a new one")?
            }
        };
        context.post(speech, PostAction::Edit(edited))?;
        Ok(DONE.into())
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
struct ReactArgs {
    emoji: String,
    message_id: Option<i64>,
}

fn react(context: &ToolContext, given: ReactArgs) -> Result<String> {
    ensure!(is_reaction(given.emoji.trim()), "Telegram doesn't allow that reaction; use one such as 👍 ❤ 🔥 🎉 👀");
    let message = context.find_message(given.message_id, |it| it.user.is_some())?;
    context.react(message.number, given.emoji.trim())?;
    Ok(DONE.into())
}
