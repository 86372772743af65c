//! Decides what an event is. Commands, taps and decisions are handled here and now; talk joins its conversation's queue.

use anyhow::Result;

use crate::{
    access,
    approval::{self, Heard},
    commands::{self, Slash},
    domain::{
        Refused,
        conversation::Scope,
        event::{Attachment, Event, Incoming, Tap},
        ids::{ChatId, OfferId},
        offer::Press,
        path::HomePath,
        text::{clip, escape_markdown},
        wish::Wish,
        work::{MessageOrigin, Said, Work},
    },
    home::Desk,
    store::{Asker, DecisionState, Key, NewMessage},
    wording::say,
};

const LONGEST_QUOTED: usize = 2000;

/// Returns a word for a tapped button.
pub(super) fn route(desk: &Desk, event: Event) -> Result<Option<String>> {
    match event {
        Event::Message(message) => on_message(desk, message)?,
        Event::Tap(tap) => return on_tap(desk, &tap),
        // An edit changes the record and nothing else, so an old command is not run again.
        Event::Edit(edit) => {
            let stored =
                desk.db.message_numbered(edit.conversation.chat, edit.id)?.filter(|it| it.user == Some(edit.from.id));
            stored.map_or(Ok(()), |it| desk.db.edit_message(it.row, &desk.redactor.redact(&edit.text)))?;
        }
        Event::Reaction(reaction) if access::admits(desk, reaction.user, reaction.chat)? => {
            desk.db.set_reactions(&reaction)?
        }
        Event::Reaction(_) => {}
        Event::Migrated { from, to } => migrate(desk, from, to)?,
    }
    Ok(None)
}

/// Telegram announces a migration twice, and the second time there is nothing left to move.
pub(super) fn migrate(desk: &Desk, from: ChatId, to: ChatId) -> Result<()> {
    access::follow_migration(desk, from, to)?;
    desk.db.migrate_chat(from, to)?;
    let (old, new) = (HomePath::group_notes(from), HomePath::group_notes(to));
    if let Some(notes) = desk.files.read(&old)? {
        let there = desk.text(&new)?;
        desk.files.write_note(&new, Some(&if there.contains(&notes) { there } else { notes + &there }))?;
        desk.files.write_note(&old, None)?;
    }
    approval::follow_migration(desk, from, to)
}

fn store(desk: &Desk, message: &Incoming, origin: MessageOrigin) -> Result<i64> {
    desk.db.add_message(&NewMessage {
        conversation: message.conversation,
        number: message.id,
        user: Some(message.from.id),
        origin,
        text: &message.text,
        reply_to: message.reply_to.as_ref().and_then(|quoted| quoted.id),
        overheard: !message.addressed,
        turn: None,
        post: None,
        offer: None,
    })
}

fn on_message(desk: &Desk, mut message: Incoming) -> Result<()> {
    let (here, user) = (message.conversation, message.from.id);
    message.text = desk.redactor.redact(&message.text).into_owned();
    message.addressed &= !(message.forwarded && here.chat.is_group());
    let own_words = !message.forwarded && message.attachment.is_none();
    let command = Slash::parse(&message.text)
        .filter(|(command, _)| message.addressed && (own_words || !message.forwarded && command.opens_talk()))
        .map(|(command, rest)| (command, rest.to_owned()));
    if !access::admits(desk, user, here.chat)? {
        let knocks = !here.chat.is_group() && matches!(command, Some((Slash::Start, _)));
        let key = if desk.owner()?.is_some() { "start.stranger" } else { "start.unpaired" };
        return if knocks { desk.tell(here, say!(desk, key, id = user)) } else { Ok(()) };
    }
    desk.db.save_person(&message.from)?;

    let mut after_offer = None;
    match command {
        // What comes with /new or /private is the first message of the new conversation.
        Some((command, rest)) if command.opens_talk() && (!own_words || is_talk(&rest)) => {
            commands::run(desk, &message, command, "on")?;
            message.text = rest;
        }
        Some((command, rest)) => {
            store(desk, &message, MessageOrigin::Command)?;
            return match desk.db.attempt(|| commands::run(desk, &message, command, &rest)) {
                Err(error) if error.is::<Refused>() => desk.tell(here, escape_markdown(&error.to_string())),
                result => result,
            };
        }
        None if own_words && desk.is_owner(user)? && desk.scope(here.chat)? == Scope::Owner => {
            match approval::typed(desk, &message)? {
                Heard::Answer => return store(desk, &message, MessageOrigin::Command).map(drop),
                Heard::Talk(offer) => after_offer = offer,
            }
        }
        None => {}
    }
    queue(desk, message, after_offer)
}

fn is_talk(rest: &str) -> bool {
    !["", "on", "off"].contains(&rest.to_lowercase().as_str())
}

fn queue(desk: &Desk, message: Incoming, after_offer: Option<OfferId>) -> Result<()> {
    let row = store(desk, &message, if message.forwarded { MessageOrigin::Forward } else { MessageOrigin::Typed })?;
    let here = message.conversation;
    // In a group only one part of an album carries the mention, and it may be yet to come.
    if !message.addressed && (message.album.is_none() || message.forwarded) {
        return Ok(());
    }
    desk.db.update_conversation(here, |state| state.focus = None)?;
    let quoted = message
        .reply_to
        .map(|quoted| clip(&desk.redactor.redact(&quoted.text), LONGEST_QUOTED))
        .filter(|text| !text.is_empty());
    let attachment = message
        .attachment
        .map(|it| Attachment { name: it.name.as_deref().map(|name| desk.redactor.redact(name).into_owned()), ..it });
    let said =
        Said { message: row, quoted, attachment, album: message.album, overheard: !message.addressed, after_offer };
    desk.db.enqueue(here, message.from.id, &Work::Message(said)).map(drop)
}

/// A restore gives ids out again, so a button sent between the backup and the restore now names something else.
fn is_from_lost_past(desk: &Desk, tap: &Tap) -> Result<bool> {
    let older = desk.db.state::<i64>(Key::RestoredAt)?.is_some_and(|restored| tap.sent_at.timestamp() <= restored);
    Ok(older
        && !tap.conversation.is_terminal()
        && desk.db.message_numbered(tap.conversation.chat, tap.message)?.is_none())
}

fn on_tap(desk: &Desk, tap: &Tap) -> Result<Option<String>> {
    let (here, user) = (tap.conversation, tap.from.id);
    let (not_yours, spent) = (Some(say!(desk, "tap.not_yours")), Some(say!(desk, "tap.spent")));
    let Some(press) = Press::parse(&tap.data) else { return Ok(spent) };
    let owner = desk.is_owner(user)?;
    if !access::admits(desk, user, here.chat)? {
        return Ok(not_yours);
    }
    if is_from_lost_past(desk, tap)? {
        return Ok(spent);
    }
    Ok(match press {
        Press::Undo(id) => match desk.db.find_decision(id)? {
            Some(it) if !(owner || it.asker.user == user && matches!(it.wish, Wish::Save { .. })) => not_yours,
            // Its receipt quotes the text, so it is undone only in the chat that it was made in.
            Some(it)
                if desk.scope(here.chat)? != Scope::Owner
                    && it
                        .asker
                        .turn
                        .map(|turn| desk.db.turn(turn))
                        .transpose()?
                        .is_none_or(|turn| turn.conversation.chat != here.chat) =>
            {
                not_yours
            }
            Some(it) if it.state == DecisionState::Done => desk
                .db
                .add_decision(&Wish::Undo(id), Asker { user, receipt_to: Some(here), offer: None, turn: None })
                .map(|_| None)?,
            _ => spent,
        },
        Press::CancelReminder(id) => match desk.db.reminders_in(here.chat)?.into_iter().find(|it| it.id == id) {
            Some(it) if owner || it.user == user => {
                desk.db.remove_reminder(id)?;
                let text = clip(it.listed_text(desk.db.conversation(here)?.private), 100);
                desk.tell(here, say!(desk, "reminders.cancelled", text = text)).map(|()| None)?
            }
            Some(_) => not_yours,
            None => spent,
        },
        _ if !owner || desk.scope(here.chat)? != Scope::Owner => not_yours,
        Press::Item(..) | Press::Confirm(..) => approval::pressed(desk, here, press)?,
        Press::CloseTodo(id) if desk.db.close_todo(id)? => {
            desk.tell(here, say!(desk, "todos.closed", id = id)).map(|()| None)?
        }
        Press::Permit(call, yes) if desk.db.permit_call(call, yes)? => None,
        Press::CloseTodo(_) | Press::Permit(..) => spent,
    })
}
