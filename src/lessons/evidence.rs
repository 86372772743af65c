//! Checks that a quote was really said, and by whom.

use anyhow::{Result, bail, ensure};
use chrono::Duration;

use super::{
    lesson::{Kind, Signal},
    sighting::Sighting,
};
use crate::{
    domain::{
        conversation::Scope,
        ids::{TurnId, UserId},
        work::{MessageOrigin, TurnOrigin},
    },
    home::{ASSISTANT, HomeTx},
    store::{StoredMessage, Turn},
    telegram::plain_text,
    text::{clip, contains_quote, one_line},
};

const LOOK_BACK: Duration = Duration::days(90);
const FAILURES_LOOK_BACK: Duration = Duration::days(7);
const FAILURES_THAT_TEACH: usize = 3;
pub const LONG_REPLY_WORDS: usize = 500;
const MAX_QUOTE_CHARS: usize = 400;
/// Twice a Telegram message, to leave room for markup.
const MAX_GIVEN_CHARS: usize = 8192;

pub struct Evidence {
    pub sighting: Sighting,
    pub scope: Scope,
    /// Who spoke, or whom the assistant was answering.
    pub person: UserId,
    /// The most that this evidence can bear.
    pub signal: Signal,
    /// It was said in the very turn that records it.
    pub is_current: bool,
}

/// Finds `quote` among what the turn may see.
pub fn verify(tx: &HomeTx, turn: &Turn, kind: Kind, quote: &str) -> Result<Evidence> {
    ensure!(!quote.trim().is_empty(), "a quote is needed; copy the person's own words exactly");
    ensure!(quote.chars().count() <= MAX_GIVEN_CHARS, "the quote is too long; copy only the words that matter");
    let chat = (turn.origin != TurnOrigin::Reflection).then_some(turn.conversation.chat);
    let find = |origin| tx.db.find_evidence(chat, origin, tx.now - LOOK_BACK, &spellings(quote), |_| true);
    if let Some(message) = find(MessageOrigin::Typed)? {
        return Ok(Evidence { is_current: message.turn == Some(turn.id), ..from_message(tx, &message, quote)? });
    }
    if matches!(kind, Kind::Fact | Kind::Preference) {
        bail!("no person typed that quote, and a {kind} needs their own words; copy them exactly, or record nothing");
    }
    if let Some(message) = find(MessageOrigin::Reply)? {
        return from_message(tx, &message, quote);
    }
    from_failures(tx, turn, quote)
}

/// The turn whose reply holds these words, in the chat of a sighting and before it.
pub fn turn_about(tx: &HomeTx, sighting: &Sighting, words: &str) -> Result<Option<TurnId>> {
    let is_earlier = |it: &StoredMessage| sighting.message.is_none_or(|row| it.row <= row);
    let chat = Some(sighting.conversation.chat);
    let reply = tx.db.find_evidence(
        chat,
        MessageOrigin::Reply,
        tx.now - LOOK_BACK,
        &spellings(&clip(words, MAX_GIVEN_CHARS)),
        is_earlier,
    )?;
    Ok(reply.and_then(|it| it.turn))
}

/// A quote without its markup, and as it was given.
fn spellings(quote: &str) -> Vec<String> {
    let mut spellings = vec![plain_text(quote), quote.to_owned()];
    spellings.dedup();
    spellings
}

fn from_message(tx: &HomeTx, message: &StoredMessage, quote: &str) -> Result<Evidence> {
    let (person, speaker, signal) = match (message.user, message.turn) {
        (Some(user), _) => (user, tx.name_of(user)?, Signal::High),
        (None, Some(turn)) => (tx.db.turn(turn)?.user, ASSISTANT.into(), signal_of_reply(tx, turn)?),
        (None, None) => bail!("that message is no evidence; quote the person instead"),
    };
    let sighting = Sighting {
        quote: clip(&one_line(quote), MAX_QUOTE_CHARS),
        speaker,
        at: message.at,
        conversation: message.conversation,
        session: message.session,
        message: Some(message.row),
        case: case_of(tx, message)?,
    };
    Ok(Evidence { sighting, scope: tx.scope(message.conversation.chat)?, person, signal, is_current: false })
}

/// A reply is strong evidence only if code saw it go wrong.
fn signal_of_reply(tx: &HomeTx, turn: TurnId) -> Result<Signal> {
    let mut parts = tx.db.messages_of_turn(turn)?;
    parts.retain(|part| part.origin == MessageOrigin::Reply);
    let words: usize = parts.iter().map(|part| part.text.split_whitespace().count()).sum();
    let marked = parts.iter().any(|part| part.edits >= 2 || part.reactions.iter().any(|emoji| emoji == "👎"));
    Ok(if marked || words > LONG_REPLY_WORDS { Signal::High } else { Signal::Medium })
}

/// The turn that is quoted, or that the quoted message replies to, else the one before it.
fn case_of(tx: &HomeTx, message: &StoredMessage) -> Result<Option<TurnId>> {
    if message.user.is_none() {
        return Ok(message.turn);
    }
    let answered = match message.reply_to {
        Some(number) => tx.db.message_numbered(message.conversation.chat, number)?.and_then(|it| it.turn),
        None => None,
    };
    let Some(id) = answered.or(tx.db.turn_before(message.conversation, message.row)?) else { return Ok(None) };
    let turn = tx.db.turn(id)?;
    let related = answered.is_some() || turn.session == message.session;
    Ok((related && !turn.private && turn.origin == TurnOrigin::Message).then_some(id))
}

fn from_failures(tx: &HomeTx, turn: &Turn, quote: &str) -> Result<Evidence> {
    let bare = quote.trim().trim_start_matches("error:");
    let mut failures = tx.db.tool_failures(tx.now - FAILURES_LOOK_BACK)?;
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
        quote: clip(&one_line(bare), MAX_QUOTE_CHARS),
        speaker: last.tool.clone(),
        at: last.at,
        conversation: last.conversation,
        session: last.session,
        message: None,
        case: Some(last.turn),
    };
    let person = tx.db.turn(last.turn)?.user;
    Ok(Evidence {
        sighting,
        scope: tx.scope(last.conversation.chat)?,
        person,
        signal: Signal::Medium,
        is_current: false,
    })
}
