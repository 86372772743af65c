//! Begins a turn, and writes its user message.

use anyhow::Result;

use crate::{
    domain::{
        conversation::Conversation,
        work::{MessageOrigin, QueuedMessage, TurnOrigin, Work},
    },
    home::HomeTx,
    llm::estimate_tokens,
    prompts,
    prompts::{as_text, tagged},
    reflection::wrap_up_request,
    store::{NewTurn, QueuedWork, Turn},
    text::{allowance, clip},
    wording::say,
};

#[derive(Default)]
struct UserMessage {
    lines: Vec<String>,
    said: Vec<String>,
    outside: bool,
    private: bool,
}

/// None if there turns out to be nothing to answer.
pub(super) fn begin(tx: &HomeTx, here: Conversation, batch: &[&QueuedWork]) -> Result<Option<(Turn, Vec<Work>)>> {
    let Some(first) = batch.first() else { return Ok(None) };
    let mut written =
        UserMessage { lines: vec![tx.tagged_time("now", tx.now)], private: first.private, ..UserMessage::default() };
    let works: Vec<Work> = batch.iter().map(|queued| queued.work.clone()).collect();
    let origin = match &first.work {
        Work::Message(said) => {
            overheard(tx, here, first.session, said.message, &mut written)?;
            for work in &works {
                if let Work::Message(said) = work {
                    write_message(tx, here, said, &mut written)?;
                }
            }
            TurnOrigin::Message
        }
        Work::Reminder { text, exposed, .. } => {
            written.outside = *exposed;
            written.lines.push(prompts::piece(
                "system-parts",
                "reminder",
                &[("reminder", &tagged("reminder", &[], text))],
            ));
            written.said.push(text.clone());
            TurnOrigin::Reminder
        }
        Work::WrapUp { asked, .. } => {
            let Some((request, outside)) = wrap_up_request(tx, here, first.session)? else {
                return if *asked { tx.tell(here, say!(tx, "wrap_up.nothing")).map(|()| None) } else { Ok(None) };
            };
            written.lines = vec![request];
            written.outside = outside;
            TurnOrigin::WrapUp
        }
    };
    // A wrap-up is shown no history, and has said for itself what it retells.
    written.outside |= origin != TurnOrigin::WrapUp && tx.db.is_exposed(here, first.session)?;
    let turn = tx.db.begin_turn(&NewTurn {
        conversation: here,
        session: first.session,
        user: first.user,
        origin,
        said: &written.said.join("\n"),
        request: &written.lines.join("\n"),
        outside: written.outside,
        private: written.private,
        work: &works,
    })?;
    for queued in batch {
        tx.db.claim(queued.id, turn.id)?;
        if let Work::Message(said) = &queued.work {
            tx.db.attach_message(said.message, turn.id)?;
        }
    }
    Ok(Some((turn, works)))
}

fn overheard(tx: &HomeTx, here: Conversation, session: i64, until: i64, written: &mut UserMessage) -> Result<()> {
    if !here.chat.is_group() {
        return Ok(());
    }
    let heard = tx.db.overheard(here, session, (tx.db.conversation(here)?.heard_to, until), MAX_OVERHEARD)?;
    // A request that is too long loses its end, where the question stands.
    let mut fits = allowance(tx.settings.model.as_ref().map_or(0, |model| model.context_tokens / 8));
    let start = written.lines.len();
    for message in heard.iter().rev().filter(|it| !it.text.is_empty()) {
        let Some(user) = message.user else { continue };
        let from = match &message.speaker {
            Some(author) => format!("{}, forwarding {author}", tx.name_of(user)?),
            None => tx.name_of(user)?,
        };
        let line = tagged("heard", &[("from", &from)], &clip(&message.text, 600));
        if !fits(estimate_tokens(&line)) {
            break;
        }
        written.lines.insert(start, line);
        written.outside |= message.origin == MessageOrigin::Forward;
        written.private |= message.private;
    }
    tx.db.update_conversation(here, |state| state.heard_to = state.heard_to.max(until))
}

fn write_message(tx: &HomeTx, here: Conversation, said: &QueuedMessage, written: &mut UserMessage) -> Result<()> {
    let Some((message, user)) = tx.db.message(said.message)?.and_then(|it| it.user.map(|user| (it, user))) else {
        return Ok(());
    };
    // "Tomorrow" means the day after it was typed, however long the bot was down.
    written.lines.extend(said.sent_earlier.map(|time| tx.tagged_time("sent_at", time)));
    if said.quoted.is_some() || said.quoted_attachment.is_some() {
        let original = message.reply_to.map(|number| tx.db.message_numbered(here.chat, number)).transpose()?.flatten();
        let reply_of = original.as_ref().filter(|it| it.user.is_none()).and_then(|it| it.turn);
        written.outside |= original.as_ref().is_none_or(|it| it.origin == MessageOrigin::Forward)
            || reply_of.map(|turn| tx.db.turn(turn)).transpose()?.is_some_and(|turn| turn.outside);
        written.private |= original.is_some_and(|it| it.private);
        written.lines.extend(said.quoted.as_deref().map(|quoted| tagged("quoted", &[], quoted)));
    }
    written.private |= message.private;
    written.outside |= message.origin == MessageOrigin::Forward;
    match message.origin {
        MessageOrigin::Forward => {
            let origin = said.forward.as_ref().map(|it| {
                format!("forward, by {}, written {}", it.author, tx.local(it.date).format("%a %Y-%m-%d %H:%M"))
            });
            written.lines.push(prompts::outside(origin.as_deref().unwrap_or("forward"), &message.text));
        }
        _ if here.chat.is_group() => written.lines.push(tagged("from", &[("name", &tx.name_of(user)?)], &message.text)),
        _ if message.text.is_empty() => {}
        _ => written.lines.push(as_text(&message.text).into_owned()),
    }
    written.said.extend(Some(message.text).filter(|text| !text.is_empty()));
    Ok(())
}

const MAX_OVERHEARD: usize = 30;

/// Takes into a running turn the plain messages that its person has sent since. Returns them as one message's text.
pub(super) fn take_arrivals(tx: &HomeTx, turn: &Turn) -> Result<Option<String>> {
    let inbox = tx.db.inbox(turn.conversation)?;
    let Some(first) = inbox.first().filter(|first| first.turn == Some(turn.id)) else { return Ok(None) };
    let mut lines = Vec::new();
    for queued in inbox.iter().filter(|it| it.turn.is_none() && it.user == turn.user) {
        let Work::Message(said) = &queued.work else { break };
        let is_plain = !said.has_media() && !said.may_continue && !said.overheard && said.after_request.is_none();
        let mut written = UserMessage { private: queued.private, ..UserMessage::default() };
        write_message(tx, turn.conversation, said, &mut written)?;
        if !is_plain || written.outside || written.private != turn.private || queued.session != first.session {
            break;
        }
        tx.db.claim(queued.id, turn.id)?;
        tx.db.attach_message(said.message, turn.id)?;
        tx.db.add_to_turn(turn.id, &written.said.join("\n"), &queued.work)?;
        lines.extend(written.lines);
    }
    Ok((!lines.is_empty()).then(|| prompts::piece("system-parts", "meanwhile", &[("text", &lines.join("\n"))])))
}
