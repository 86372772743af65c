//! What a turn has changed, gathered while it runs and sent as one message when it ends.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    sql::{self, Json},
    transaction::Db,
};
use crate::{
    domain::{
        conversation::Conversation,
        ids::{DecisionId, TurnId},
        outgoing::{Button, Keyboard, Post},
    },
    text::{clip, escape_markdown},
};

const MAX_BUTTONS: usize = 30;
const MAX_LABEL_CHARS: usize = 18;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReceiptLine {
    /// Markdown. Lines with the same head are joined.
    pub head: String,
    pub text: String,
    pub undo: Option<Button>,
    pub decision: Option<DecisionId>,
}

impl Db {
    /// If the turn has ended already, the lines are sent at once.
    pub fn add_to_receipt(&self, turn: TurnId, lines: &[ReceiptLine]) -> Result<()> {
        for line in lines {
            self.run("INSERT INTO receipt_lines (turn_id, line) VALUES (?, ?)", (turn, Json(line)))?;
        }
        let ended = self.one(
            "SELECT chat_id, topic_id FROM turns WHERE id = ? AND state != 'running'",
            [turn],
            sql::conversation,
        )?;
        ended.map_or(Ok(()), |to| self.send_receipt(turn, to))
    }

    pub(super) fn send_receipt(&self, turn: TurnId, to: Conversation) -> Result<()> {
        let lines: Vec<ReceiptLine> =
            self.all("SELECT line FROM receipt_lines WHERE turn_id = ? ORDER BY id", [turn], |row| {
                sql::json(row, "line")
            })?;
        if lines.is_empty() {
            return Ok(());
        }
        self.run("DELETE FROM receipt_lines WHERE turn_id = ?", [turn])?;
        let post =
            self.post(&Post { silent: true, ..Post::notice(to, text_of(&lines)).with_keyboard(keyboard_of(&lines)) })?;
        for decision in lines.iter().filter_map(|line| line.decision) {
            self.run("UPDATE decisions SET receipt_id = ? WHERE id = ?", (post, decision))?;
        }
        Ok(())
    }
}

fn text_of(lines: &[ReceiptLine]) -> String {
    let mut groups: Vec<(&str, Vec<String>)> = Vec::new();
    for line in lines {
        let text = escape_markdown(&line.text);
        match groups.iter_mut().find(|(head, _)| *head == line.head) {
            Some((_, texts)) => texts.push(text),
            None => groups.push((&line.head, vec![text])),
        }
    }
    let line = |(head, texts): &(&str, Vec<String>)| match texts.join(" · ") {
        texts if texts.is_empty() => (*head).to_owned(),
        texts => format!("{head}: {texts}"),
    };
    groups.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Where there are several, each button names what it undoes.
fn keyboard_of(lines: &[ReceiptLine]) -> Keyboard {
    let undoable: Vec<_> =
        lines.iter().filter_map(|line| Some((line.undo.clone()?, &line.text))).take(MAX_BUTTONS).collect();
    if let [(only, _)] = undoable.as_slice() {
        return vec![vec![only.clone()]];
    }
    let named =
        |(undo, text): (Button, &String)| Button { label: format!("↩️ {}", clip(text, MAX_LABEL_CHARS)), ..undo };
    undoable.into_iter().map(named).collect::<Vec<_>>().chunks(2).map(<[_]>::to_vec).collect()
}
