//! What each button under a message means.

use serde::{Deserialize, Serialize};

use super::{
    ids::{DecisionId, MessageId, ReminderId, RequestId},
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
    CancelReminder(ReminderId),
    /// Starts one that is paused, or brings back one that was cancelled.
    StartReminder(ReminderId),
    /// Whether a tool that asks first may run, by the row of its call.
    Permit(i64, bool),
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
