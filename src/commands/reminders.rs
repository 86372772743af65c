//! `/reminders`: a chat's reminders and tasks in words, with buttons to cancel and to start them.

use anyhow::Result;

use super::response::View;
use crate::{
    domain::{buttons::ButtonAction, conversation::Conversation},
    home::HomeTx,
    reminders::{ReminderState, schedule_in_words},
    text::{clip, one_line},
    wording::{Markdown, say},
};

const MAX_SHOWN: usize = 40;

pub fn reminders(tx: &HomeTx, here: Conversation) -> Result<View> {
    let all = tx.db.reminders_in(here.chat, tx.scope(here.chat)?)?;
    if all.is_empty() {
        return Ok(View::of(say!(tx, "reminders.none")));
    }
    let private = tx.db.conversation(here)?.private;
    let (mut blocks, mut buttons) = (Vec::new(), Vec::new());
    for it in all.iter().take(MAX_SHOWN) {
        let text = clip(&one_line(it.listed_text(private)), 100);
        let mut when = schedule_in_words(tx, it);
        if it.task.is_some() {
            when = say!(tx, "reminders.task", when = Markdown(when));
        }
        if it.state == ReminderState::Paused {
            when = say!(tx, "reminders.paused", when = Markdown(when));
            buttons.push(ButtonAction::StartReminder(it.id).button(format!("▶️ {}", it.id)));
        }
        blocks.push(say!(tx, "reminders.item", id = it.id, text = text, when = Markdown(when)));
        buttons.push(ButtonAction::CancelReminder(it.id).button(format!("❌ {}", it.id)));
    }
    blocks.extend((all.len() > MAX_SHOWN).then(|| say!(tx, "list.more", count = all.len() - MAX_SHOWN)));
    Ok(View::of(blocks.join("\n\n")).with_buttons(&buttons))
}
