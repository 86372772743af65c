//! The message of a reminder that has fallen due, and putting it off.

use anyhow::Result;
use chrono::{Duration, SubsecRound};

use super::reminder::Reminder;
use crate::{
    domain::{
        buttons::ButtonAction,
        clock::Time,
        outgoing::Post,
        work::{MessageOrigin, Work},
    },
    home::HomeTx,
    speech::Speech,
    store::Turn,
    text::{contains_quote, escape_markdown},
    wording::say,
};

const SNOOZES: [(u16, &str); 3] =
    [(15, "button.snooze_short"), (60, "button.snooze_hour"), (1440, "button.snooze_day")];

/// A reminder's own words always arrive, whatever the model made of them.
pub fn reminder_post(tx: &HomeTx, turn: &Turn, text: &str, due: Time, speech: Option<&Speech>) -> Post {
    let reply = speech.map(Speech::text).filter(|text| !text.is_empty());
    let own_words = (!reply.is_some_and(|reply| contains_quote(reply, text))).then(|| escape_markdown(text));
    let mark = if tx.now - due > LATE_AFTER { say!(tx, "reminders.late") } else { "⏰".into() };
    let markdown = match (own_words, reply) {
        (Some(words), Some(reply)) => format!("{mark} {words}\n\n{reply}"),
        (words, reply) => format!("{mark} {}", words.as_deref().or(reply).unwrap_or_default()),
    };
    let snoozes = SNOOZES.map(|(minutes, key)| ButtonAction::Snooze(turn.id, minutes).button(say!(tx, key)));
    let keyboard = vec![snoozes.to_vec(), vec![ButtonAction::ReminderDone(turn.id).button(say!(tx, "button.done"))]];
    let post = Post::notice(turn.conversation, markdown).with_keyboard(keyboard);
    Post { origin: MessageOrigin::Reminder, turn: Some(turn.id), ..post }
}

const LATE_AFTER: Duration = Duration::minutes(2);

/// Repeats once what `turn` delivered, and returns when. A second tap moves that time.
pub fn snooze(tx: &HomeTx, turn: &Turn, minutes: u16) -> Result<Time> {
    let due = (tx.now + Duration::minutes(minutes.into())).round_subsecs(0);
    let exposed = matches!(tx.db.work_of_turn(turn.id)?.first(), None | Some(Work::Reminder { exposed: true, .. }));
    let once = Reminder::new(turn.conversation, turn.user, &turn.said, tx.settings.timezone, due);
    let once = Reminder { private: turn.private, exposed, ..once };
    // Its first time is when it was delivered, which tells it from a reminder that only has the same words.
    let once = Reminder { starts: turn.at, ..once };
    let is_earlier_tap = |it: &Reminder| *it == Reminder { id: it.id, due: it.due, ..once.clone() };
    match tx
        .db
        .reminders_in(turn.conversation.chat, tx.scope(turn.conversation.chat)?)?
        .into_iter()
        .find(is_earlier_tap)
    {
        Some(earlier) => tx.db.save_reminder(&Reminder { due, ..earlier })?,
        None => tx.db.add_reminder(&once).map(drop)?,
    }
    Ok(due)
}
