//! Decides what an event is. Commands, taps and decisions are handled here and now; talk joins its conversation's
//! queue.

use anyhow::Result;

use super::{
    supergroup::migrate,
    talk::{queue_talk, store_message},
    taps::on_tap,
};
use crate::{
    access, commands,
    commands::Slash,
    domain::{
        Refused,
        conversation::Scope,
        event::{Event, Incoming},
        work::MessageOrigin,
    },
    home::HomeTx,
    review::{AnswerMatch, ask_what_was_wrong, on_typed},
    text::escape_markdown,
    web::addresses_in,
    wording::say,
};

/// Returns a word for a tapped button.
pub(super) fn route(tx: &HomeTx, event: Event) -> Result<Option<String>> {
    match event {
        Event::Message(message) => on_message(tx, message)?,
        Event::Tap(tap) => return on_tap(tx, &tap),
        // An edit changes the record and nothing else, so an old command is not run again.
        Event::Edit(edit) if access::admits(tx, edit.from.id, edit.conversation.chat)? => {
            let stored =
                tx.db.message_numbered(edit.conversation.chat, edit.id)?.filter(|it| it.user == Some(edit.from.id));
            if let Some(stored) = stored {
                let text = tx.redactor.redact(&edit.text);
                tx.db.edit_message(stored.row, &text)?;
                if stored.origin == MessageOrigin::Typed {
                    tx.db.note_addresses(tx.scope(edit.conversation.chat)?, &addresses_in(&text))?;
                }
            }
        }
        Event::Reaction(reaction) if access::admits(tx, reaction.user, reaction.chat)? => {
            tx.db.set_reactions(&reaction)?;
            ask_what_was_wrong(tx, &reaction)?;
        }
        Event::Edit(_) | Event::Reaction(_) => {}
        Event::Migrated { from, to } => migrate(tx, from, to)?,
    }
    Ok(None)
}

fn on_message(tx: &HomeTx, mut message: Incoming) -> Result<()> {
    let (here, user) = (message.conversation, message.from.id);
    message.text = tx.redactor.redact(&message.text).into_owned();
    message.addressed &= !(message.forwarded && here.chat.is_group());
    let own_words = !message.forwarded && message.attachment.is_none();
    let command = Slash::parse(&message.text)
        .filter(|(command, _)| message.addressed && (own_words || !message.forwarded && command.opens_talk()))
        .map(|(command, rest)| (command, rest.to_owned()));
    if !access::admits(tx, user, here.chat)? {
        let knocks = !here.chat.is_group() && matches!(command, Some((Slash::Start, _)));
        let key = if tx.owner()?.is_some() { "start.stranger" } else { "start.unpaired" };
        return if knocks { tx.tell(here, say!(tx, key, id = user)) } else { Ok(()) };
    }
    tx.db.save_person(&message.from)?;

    let mut after_request = None;
    match command {
        // What comes with /new or /private is the first message of the new conversation.
        Some((command, rest)) if command.opens_talk() && (!own_words || is_talk(&rest)) => {
            commands::run(tx, &message, command, "on")?;
            message.text = rest;
        }
        Some((command, rest)) => {
            store_message(tx, &message, MessageOrigin::Command)?;
            return match tx.db.attempt(|| commands::run(tx, &message, command, &rest)) {
                Err(error) if error.is::<Refused>() => tx.tell(here, escape_markdown(&error.to_string())),
                result => result,
            };
        }
        None if own_words && tx.is_owner(user)? && tx.scope(here.chat)? == Scope::Owner => {
            match on_typed(tx, &message)? {
                AnswerMatch::Answer => return store_message(tx, &message, MessageOrigin::Command).map(drop),
                AnswerMatch::Talk(approval_request) => after_request = approval_request,
            }
        }
        None => {}
    }
    queue_talk(tx, message, after_request)
}

fn is_talk(rest: &str) -> bool {
    !["", "on", "off"].contains(&rest.to_lowercase().as_str())
}
