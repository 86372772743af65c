//! Checks that a quote was really said, and by whom.

use anyhow::{Result, bail, ensure};
use chrono::Duration;

use crate::{
    domain::{
        conversation::Scope,
        ids::{TurnId, UserId},
        lesson::{Kind, Sighting, Signal},
        text::{clip, contains_quote, one_line},
        work::{MessageOrigin, TurnOrigin},
    },
    home::{ASSISTANT, Desk},
    store::{StoredMessage, Turn},
    telegram::plain_text,
};

const LOOK_BACK: Duration = Duration::days(90);
const FAILURES_LOOK_BACK: Duration = Duration::days(7);
const FAILURES_THAT_TEACH: usize = 3;
pub const LONG_REPLY_WORDS: usize = 500;
const LONGEST_QUOTE: usize = 400;

pub struct Evidence {
    pub sighting: Sighting,
    pub scope: Scope,
    /// Who spoke, or whom the assistant was answering.
    pub person: UserId,
    /// The most that this evidence can bear.
    pub signal: Signal,
}

/// Finds `quote` among what the turn may see.
pub fn verify(desk: &Desk, turn: &Turn, kind: Kind, quote: &str) -> Result<Evidence> {
    ensure!(!quote.trim().is_empty(), "a quote is needed; copy the person's own words exactly");
    let spellings = [quote.to_owned(), plain_text(quote)];
    let find = |origin: MessageOrigin| -> Result<Option<StoredMessage>> {
        let holds =
            |it: &StoredMessage| it.origin == origin && spellings.iter().any(|quote| contains_quote(&it.text, quote));
        let chat = (turn.origin != TurnOrigin::Reflection).then_some(turn.conversation.chat);
        desk.db.find_evidence(chat, desk.now - LOOK_BACK, holds)
    };
    if let Some(message) = find(MessageOrigin::Typed)? {
        return from_message(desk, &message, quote);
    }
    if matches!(kind, Kind::Fact | Kind::Preference) {
        bail!("no person typed that quote, and a {kind} needs their own words; copy them exactly, or record nothing");
    }
    if let Some(message) = find(MessageOrigin::Reply)? {
        return from_message(desk, &message, quote);
    }
    from_failures(desk, turn, quote)
}

fn from_message(desk: &Desk, message: &StoredMessage, quote: &str) -> Result<Evidence> {
    let (person, speaker, signal) = match (message.user, message.turn) {
        (Some(user), _) => (user, desk.name_of(user)?, Signal::High),
        (None, Some(turn)) => (desk.db.turn(turn)?.user, ASSISTANT.into(), signal_of_reply(desk, turn)?),
        (None, None) => bail!("that message is no evidence; quote the person instead"),
    };
    let sighting = Sighting {
        quote: clip(&one_line(quote), LONGEST_QUOTE),
        speaker,
        at: message.at,
        conversation: message.conversation,
        session: message.session,
        message: Some(message.row),
        case: case_of(desk, message)?,
    };
    Ok(Evidence { sighting, scope: desk.scope(message.conversation.chat)?, person, signal })
}

/// A reply is strong evidence only if code saw it go wrong.
fn signal_of_reply(desk: &Desk, turn: TurnId) -> Result<Signal> {
    let mut parts = desk.db.messages_of_turn(turn)?;
    parts.retain(|part| part.user.is_none());
    let words: usize = parts.iter().map(|part| part.text.split_whitespace().count()).sum();
    let marked = parts.iter().any(|part| part.edits >= 2 || part.reactions.iter().any(|emoji| emoji == "👎"));
    Ok(if marked || words > LONG_REPLY_WORDS { Signal::High } else { Signal::Medium })
}

/// The turn that is quoted, or that the quoted message replies to, else the one before it.
fn case_of(desk: &Desk, message: &StoredMessage) -> Result<Option<TurnId>> {
    if message.user.is_none() {
        return Ok(message.turn);
    }
    let answered = match message.reply_to {
        Some(number) => desk.db.message_numbered(message.conversation.chat, number)?.and_then(|it| it.turn),
        None => None,
    };
    let Some(id) = answered.or(desk.db.turn_before(message.conversation, message.row)?) else { return Ok(None) };
    let turn = desk.db.turn(id)?;
    let related = answered.is_some() || turn.session == message.session;
    Ok((related && !turn.private && turn.origin == TurnOrigin::Message).then_some(id))
}

fn from_failures(desk: &Desk, turn: &Turn, quote: &str) -> Result<Evidence> {
    let bare = quote.trim().trim_start_matches("error:");
    let mut failures = desk.db.tool_failures(desk.now - FAILURES_LOOK_BACK)?;
    failures.retain(|failure| {
        (turn.origin == TurnOrigin::Reflection || failure.conversation.chat == turn.conversation.chat)
            && contains_quote(&failure.error, bare)
    });
    let Some(last) = failures.last() else {
        bail!("that quote is in no stored message; copy a few of the person's own words exactly, or record nothing");
    };
    let times = failures.iter().filter(|failure| failure.tool == last.tool).count();
    ensure!(
        times >= FAILURES_THAT_TEACH,
        "that tool failed fewer than {FAILURES_THAT_TEACH} times, which teaches nothing; record nothing"
    );
    let sighting = Sighting {
        quote: clip(&one_line(bare), LONGEST_QUOTE),
        speaker: last.tool.clone(),
        at: last.at,
        conversation: last.conversation,
        session: last.session,
        message: None,
        case: Some(last.turn),
    };
    let person = desk.db.turn(last.turn)?.user;
    Ok(Evidence { sighting, scope: desk.scope(last.conversation.chat)?, person, signal: Signal::Medium })
}
