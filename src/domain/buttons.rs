//! What each button under a message means.

use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{
    ids::{DecisionId, MessageId, ReminderId, RequestId, TurnId},
    outgoing::Button,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Approve,
    Reject,
    Details,
    KeepBoth,
    Edit,
    Skip,
    Redraft,
    Stop,
    ForMe,
    Everywhere,
    /// Asks which check it should have.
    Check,
    /// One of the checks that were offered, by its place among them.
    UseCheck(u8),
    NoCheck,
    /// Asks when it should end.
    EndDate,
    /// In so many days; never for zero.
    EndIn(u8),
    Test,
}

/// What a button means. Its JSON is the button's data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ButtonAction {
    Item(RequestId, u32, Choice),
    Confirm(RequestId, bool),
    Undo(DecisionId),
    CloseTodo(i64),
    ReopenTodo(i64),
    CancelReminder(ReminderId),
    /// Starts one that is paused, or brings back one that was cancelled.
    StartReminder(ReminderId),
    /// Repeats the reminder that a turn delivered, in so many minutes.
    Snooze(TurnId, u16),
    ReminderDone(TurnId),
    /// Whether a tool that asks first may run, by the row of its call.
    Permit(i64, bool),
    /// It may, and from now on without asking.
    PermitAlways(i64),
    /// Takes back a standing permit.
    Revoke(i64),
    /// Whether a change to a note that was only offered is to be made.
    NoteCard(DecisionId, bool),
    /// An entry of a note, by the short hashes of the note's path and of its text.
    RemoveEntry(u32, u32),
    MemoryPage(u16),
    RemindersPage(u16),
    DeleteFile(i64),
    Timezone(Tz),
    /// One of the models that were listed last, by the short hash of its name.
    Model(u32),
    Eval,
    /// What was wrong with a reply that drew a 👎.
    Complain(MessageId, Objection),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Objection {
    Length,
    Wrong,
    Tone,
    Format,
}

impl ButtonAction {
    pub fn parse(data: &str) -> Option<Self> {
        serde_json::from_str(data).ok()
    }

    pub fn button(self, label: impl Into<String>) -> Button {
        Button { label: label.into(), data: serde_json::json!(self).to_string() }
    }
}

/// Stands for a text that is too long for a button's data.
pub fn short_hash(text: &str) -> u32 {
    let digest = Sha256::digest(text);
    u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_press_fits_a_button() {
        let press = ButtonAction::Item(RequestId(i64::MAX), u32::MAX, Choice::UseCheck(4));
        let button = press.button("x");
        assert!(button.data.len() <= 64);
        assert_eq!(ButtonAction::parse(&button.data), Some(press));
    }
}
