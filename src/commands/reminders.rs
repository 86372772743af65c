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

const PAGE_REMINDERS: usize = 20;

pub fn reminders(tx: &HomeTx, here: Conversation, page: u16) -> Result<View> {
    let chat = if here.is_terminal() { tx.shell_user()?.dm() } else { here.chat };
    let mut all = tx.db.reminders_in(chat, tx.scope(here.chat)?)?;
    // By id, so that one that is started stays on its page.
    if all.len() > PAGE_REMINDERS {
        all.sort_by_key(|it| it.id);
    }
    let all = all.get(usize::from(page) * PAGE_REMINDERS..).unwrap_or_default();
    if all.is_empty() {
        return Ok(View::of(say!(tx, "reminders.none")));
    }
    let private = tx.db.conversation(here)?.private;
    let (mut blocks, mut buttons) = (Vec::new(), Vec::new());
    for it in all.iter().take(PAGE_REMINDERS) {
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
    let more = all.len().saturating_sub(PAGE_REMINDERS);
    blocks.extend((more > 0).then(|| say!(tx, "list.more", count = more)));
    let mut view = View::of(blocks.join("\n\n")).with_buttons(&buttons);
    view.keyboard.extend(
        (more > 0).then(|| vec![ButtonAction::RemindersPage(page.saturating_add(1)).button(say!(tx, "button.more"))]),
    );
    Ok(view)
}
