//! The messages of a request, and how they are made to fit the window.

use std::collections::VecDeque;

use crate::{
    llm::{Message, Model, ToolSpec, estimate_tokens},
    prompts,
};

const MIN_CUT_CHARS: usize = 200;

/// The tokens left for messages beside a system prompt, tools and the reply.
pub fn room(model: &Model, system: &str, tools: &[ToolSpec]) -> usize {
    let tools: usize = tools.iter().map(ToolSpec::tokens).sum();
    let window = model.context_tokens();
    window.saturating_sub(model.reply_tokens() + estimate_tokens(system) + tools).max(window / 8)
}

/// The messages of a request, of which the `turn_lengths` groups from `history_at` on are history.
pub struct Transcript {
    pub messages: Vec<Message>,
    pub history_at: usize,
    pub turn_lengths: VecDeque<usize>,
}

impl Transcript {
    pub fn tokens(&self) -> usize {
        self.messages.iter().map(Message::tokens).sum()
    }

    /// Drops whole turns, oldest first, and only then shortens the longest texts of this one.
    pub fn fit(&mut self, room: usize) {
        let mut total = self.tokens();
        while total > room
            && let Some(length) = self.turn_lengths.pop_front()
        {
            let dropped = self.messages.drain(self.history_at..self.history_at + length);
            total -= dropped.map(|message| message.tokens()).sum::<usize>();
        }
        while self.tokens() > room {
            let texts = self.messages.iter_mut().filter_map(|message| match message {
                Message::User { text, .. } | Message::Tool { text, .. } => Some(text),
                Message::Assistant(_) => None,
            });
            let Some(longest) = texts.max_by_key(|text| text.len()) else { return };
            let length = longest.chars().count();
            if length <= 4 * MIN_CUT_CHARS {
                return;
            }
            *longest = prompts::piece(
                "system-parts",
                "cut",
                &[("text", &prompts::clip_closed(longest, length * 3 / 4 - MIN_CUT_CHARS))],
            );
        }
    }
}
