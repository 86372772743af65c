//! Stores a person's message, and puts it in its conversation's queue.

use anyhow::Result;

use crate::{
    commands::hear_again,
    domain::{
        event::{Attachment, AttachmentKind, ForwardOrigin, Incoming},
        ids::RequestId,
        work::{MessageOrigin, QueuedMessage, TurnOrigin, Work},
    },
    home::HomeTx,
    store::NewMessage,
    text::clip,
    web::addresses_in,
};

const MAX_QUOTED_CHARS: usize = 2000;

/// Telegram splits a paste at up to 4,096 UTF-16 units, and some clients do so at the last line's end.
const SPLIT_PASTE_UNITS: usize = 3000;
/// What follows a question in a group within this time belongs to it, although it has no mention.
const FOLLOWS_WITHIN: chrono::Duration = chrono::Duration::seconds(3);
const HELD_UP_AFTER: chrono::Duration = chrono::Duration::minutes(2);

pub(super) fn store_message(tx: &HomeTx, message: &Incoming, origin: MessageOrigin) -> Result<i64> {
    tx.db.add_message(&NewMessage {
        conversation: message.conversation,
        number: message.id,
        user: Some(message.from.id),
        origin,
        text: &message.text,
        reply_to: message.reply_to.as_ref().and_then(|quoted| quoted.id),
        overheard: !message.addressed,
        turn: None,
        post: None,
        approval_request: None,
    })
}

pub(super) fn queue_talk(tx: &HomeTx, mut message: Incoming, after_request: Option<RequestId>) -> Result<()> {
    if !message.addressed {
        message.addressed = follows_question(tx, &message)?;
    }
    if !message.forwarded {
        tx.db.note_addresses(tx.scope(message.conversation.chat)?, &addresses_in(&message.text))?;
    }
    let row =
        store_message(tx, &message, if message.forwarded { MessageOrigin::Forward } else { MessageOrigin::Typed })?;
    if let Some(ForwardOrigin { author, date }) = &message.forward {
        tx.db.set_speaker(row, &format!("{} (written {})", tx.redactor.redact(author), tx.day(*date)))?;
    }
    let here = message.conversation;
    // In a group only one part of an album carries the mention, and it may be yet to come.
    if !message.addressed && (message.album.is_none() || message.forwarded) {
        return Ok(());
    }
    if message.forwarded {
        start_reply_again(tx, &message)?;
    }
    tx.db.update_conversation(here, |state| state.focus = None)?;
    let redacted = |it: Attachment| Attachment {
        name: it.name.as_deref().map(|name| tx.redactor.redact(name).into_owned()),
        ..it
    };
    let is_voice = |it: &Attachment| it.kind == AttachmentKind::Voice;
    let transcript = tx.db.answered_by(&message)?.filter(|it| it.turn.is_some() && !it.text.is_empty());
    let (quoted, quoted_attachment) = match (message.reply_to, transcript) {
        (Some(quoted), Some(heard)) if quoted.attachment.as_ref().is_some_and(is_voice) => (heard.text, None),
        (quoted, _) => quoted.map(|quoted| (quoted.text, quoted.attachment)).unwrap_or_default(),
    };
    let quoted = Some(clip(&tx.redactor.redact(&quoted), MAX_QUOTED_CHARS)).filter(|text| !text.is_empty());
    let is_file = |it: &Attachment| !matches!(it.kind, AttachmentKind::Other(_));
    let sent_earlier = Some(message.sent_at).filter(|sent| tx.now - *sent > HELD_UP_AFTER);
    let said = QueuedMessage {
        message: row,
        sent_earlier,
        quoted,
        attachment: message.attachment.map(redacted),
        quoted_attachment: quoted_attachment.filter(is_file).map(redacted).map(Box::new),
        forward: message.forward.map(Box::new),
        album: message.album,
        may_continue: message.forwarded || message.text.encode_utf16().count() >= SPLIT_PASTE_UNITS,
        overheard: !message.addressed,
        after_request,
    };
    tx.db.enqueue(here, message.from.id, &Work::Message(said)).map(drop)
}

/// Whether it is a forward right behind its sender's question, or the rest of their split paste.
fn follows_question(tx: &HomeTx, message: &Incoming) -> Result<bool> {
    let last = tx.db.inbox(message.conversation)?.into_iter().rfind(|it| it.user == message.from.id);
    let Some(Work::Message(said)) = last.map(|it| it.work) else { return Ok(false) };
    let is_fresh = tx.db.message(said.message)?.is_some_and(|it| tx.now - it.at <= FOLLOWS_WITHIN);
    Ok(is_fresh && !said.overheard && (message.forwarded || said.may_continue))
}

/// Telegram sends a comment before its forwards. If the reply to it has done nothing yet, it starts again with both.
fn start_reply_again(tx: &HomeTx, forward: &Incoming) -> Result<()> {
    let Some(running) = tx.db.inbox(forward.conversation)?.first().and_then(|it| it.turn) else { return Ok(()) };
    let (turn, state) = (tx.db.turn(running)?, tx.db.conversation(forward.conversation)?);
    let is_comment =
        turn.origin == TurnOrigin::Message && turn.user == forward.from.id && turn.session == state.session;
    if is_comment && tx.db.restart_turn(&turn)? {
        hear_again(tx, turn.conversation)?;
    }
    Ok(())
}
