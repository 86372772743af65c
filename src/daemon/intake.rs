//! Takes an event in. Seeing it, storing it and acting on it are one transaction, so it is handled exactly once.

use anyhow::Result;

use super::{engine::Engine, router};
use crate::{
    access,
    domain::{
        conversation::{Conversation, Person, Scope},
        event::{Event, Incoming, StopPress, Tap},
        ids::MessageId,
        work::Work,
    },
    home::{HomeTx, OWNER},
    reflection::stop_keeping_cards,
    reminders::reminder_post,
    store,
    tools::DecisionQueue,
    wording::say,
};

impl Engine {
    /// `admit` gives the event, or none if it was seen before. Returns a word for a tapped button.
    pub(crate) async fn take(
        &self,
        admit: impl FnOnce(&HomeTx) -> Result<Option<Event>> + Send + 'static,
    ) -> Result<Option<String>> {
        let services = &self.shared.services;
        let handle = move |tx: &HomeTx| {
            let toast = match admit(tx)? {
                Some(event) => match tx.db.attempt(|| router::route(tx, event.clone())) {
                    Err(error) if !store::is_outage(&error) => apologise(tx, &event, &error)?,
                    result => result?,
                },
                // It may be back because its decision was cut off by an outage.
                None => None,
            };
            Ok((toast, !tx.db.pending_decisions()?.is_empty()))
        };
        let (toast, decided) = services.home.write(handle).await?;
        // Applied before the next message is looked at, so that it governs the next reply.
        if decided {
            services.applier.apply_pending().await?;
        }
        Ok(toast)
    }

    /// A line typed in the terminal.
    pub async fn type_line(&self, text: String) -> Result<()> {
        self.take(move |tx| {
            Ok(Some(Event::Message(Incoming {
                conversation: Conversation::TERMINAL,
                id: tx.db.next_terminal_number()?,
                from: shell_person(tx)?,
                sent_at: tx.now,
                text,
                forwarded: false,
                forward: None,
                addressed: true,
                reply_to: None,
                album: None,
                attachment: None,
            })))
        })
        .await
        .map(drop)
    }

    /// A button chosen in the terminal.
    pub async fn press(&self, data: String) -> Result<Option<String>> {
        self.take(move |tx| {
            let conversation = Conversation::TERMINAL;
            let from = shell_person(tx)?;
            Ok(Some(Event::Tap(Tap {
                query_id: String::new(),
                conversation,
                message: MessageId(0),
                sent_at: tx.now,
                from,
                data,
            })))
        })
        .await
    }
}

/// Ends the reply whose draft was stopped, if it still runs in that chat. Unlike `/stop`, it keeps waiting messages.
pub(super) fn stop_reply(tx: &HomeTx, press: StopPress) -> Result<()> {
    let turn = match tx.db.turn(press.turn) {
        Ok(turn) if turn.conversation.chat == press.chat && !press.chat.is_group() => turn,
        Err(error) if store::is_outage(&error) => return Err(error),
        _ => return Ok(()),
    };
    let inbox = tx.db.inbox(turn.conversation)?;
    let Some(running) = inbox.into_iter().find(|queued| queued.turn == Some(turn.id)) else { return Ok(()) };
    stop_keeping_cards(tx, &turn)?;
    match running.work {
        Work::Reminder { text, due, .. } => tx.db.post(&reminder_post(tx, &turn, &text, due, None)).map(drop),
        _ => tx.tell(turn.conversation, say!(tx, "stop.done")),
    }
}

fn shell_person(tx: &HomeTx) -> Result<Person> {
    let id = tx.shell_user()?;
    Ok(tx.db.person(id)?.unwrap_or(Person { id, name: OWNER.into(), username: None, language: None }))
}

/// One event that can't be handled must not hold up those behind it.
fn apologise(tx: &HomeTx, event: &Event, error: &anyhow::Error) -> Result<Option<String>> {
    let why = tx.redactor.redact(&format!("{error:#}")).into_owned();
    tracing::warn!("an update was not handled: {why}");
    if let Event::Message(Incoming { conversation, from, .. }) | Event::Tap(Tap { conversation, from, .. }) = event
        && access::admits(tx, from.id, conversation.chat)?
    {
        let shown = tx.scope(conversation.chat)? == Scope::Owner;
        tx.tell(
            *conversation,
            if shown { say!(tx, "receipt.refused", why = why) } else { say!(tx, "turn.failed_quietly") },
        )?;
    }
    Ok(None)
}
