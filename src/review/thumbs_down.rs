//! The one question that follows the owner's 👎. Its answer joins the talk as a correction, and nothing waits for it.

use anyhow::Result;
use strum::IntoEnumIterator;

use super::load::LOOK_BACK;
use crate::{
    domain::{
        buttons::{ButtonAction, Objection},
        conversation::Scope,
        event::{Incoming, Quoted, Reaction, Tap},
        ids::{MessageId, TurnId},
        outgoing::{Post, PostAction},
        work::MessageOrigin,
    },
    home::HomeTx,
    store::StateKey,
    telegram::plain_text,
    wording::say,
};

/// The number of a message that the owner gave by a tap, and that Telegram therefore doesn't know.
const TAPPED: MessageId = MessageId(0);

pub fn ask_what_was_wrong(tx: &HomeTx, reaction: &Reaction) -> Result<()> {
    if !reaction.emoji.iter().any(|emoji| emoji == "👎")
        || !tx.is_owner(reaction.user)?
        || tx.scope(reaction.chat)? != Scope::Owner
    {
        return Ok(());
    }
    let reply = tx.db.message_numbered(reaction.chat, reaction.message)?;
    let Some(reply) = reply.filter(|it| it.origin == MessageOrigin::Reply && !it.private) else { return Ok(()) };
    if tx.db.state::<TurnId>(StateKey::AskedWhatWasWrong)? == reply.turn {
        return Ok(());
    }
    tx.db.set_state(StateKey::AskedWhatWasWrong, reply.turn)?;
    let button =
        |objection| ButtonAction::Complain(reply.number, objection).button(say!(tx, format!("objection.{objection}")));
    let buttons: Vec<_> = Objection::iter().map(button).collect();
    let question = Post::notice(reply.conversation, say!(tx, "objection.ask"))
        .with_keyboard(buttons.chunks(2).map(<[_]>::to_vec).collect());
    tx.db.post(&Post { reply_to: Some(reply.number), silent: true, ..question }).map(drop)
}

/// The tapped answer as a message of the owner's. None if the question is answered already, or the reply is gone.
pub fn objection_as_message(
    tx: &HomeTx,
    tap: &Tap,
    about: MessageId,
    objection: Objection,
) -> Result<Option<Incoming>> {
    let here = tap.conversation;
    let answered =
        tx.db.recent_messages(here, LOOK_BACK)?.iter().any(|it| it.number == TAPPED && it.reply_to == Some(about));
    let Some(reply) = tx.db.message_numbered(here.chat, about)?.filter(|_| !answered) else { return Ok(None) };
    let text = say!(tx, format!("objection.{objection}_said"));
    if let Some(question) = tx.db.message_numbered(here.chat, tap.message)?.and_then(|it| it.post) {
        tx.db.post(&Post::notice(here, format!("👎 {text}")).with_action(PostAction::Edit(question)))?;
    }
    Ok(Some(Incoming {
        conversation: here,
        id: TAPPED,
        from: tap.from.clone(),
        sent_at: tx.now,
        text: plain_text(&text),
        forwarded: false,
        forward: None,
        addressed: true,
        reply_to: Some(Quoted { id: Some(about), text: reply.text, attachment: None }),
        album: None,
        attachment: None,
    }))
}
