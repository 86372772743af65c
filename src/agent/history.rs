//! Earlier turns as messages. What no longer fits is summarised, half a window at a time, so that
//! the start of the history seldom moves and a provider's cache keeps working.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    budget::BudgetedModel,
    domain::{ids::TurnId, work::TurnOrigin},
    home::HomeTx,
    llm::{Image, Message, estimate_tokens},
    prompts,
    store::{Turn, TurnState},
    text::clip,
};

/// Even in a very large window, history past this costs more than it helps.
pub const MAX_TOKENS: usize = 32_000;
const MAX_TURNS: usize = 200;
/// A later turn needs to know what a tool said, but not all of it.
const REMEMBERED_RESULT: usize = 2000;
const MAX_SUMMARY_CHARS: usize = 2400;

#[derive(Default)]
pub struct History {
    pub summary: Option<String>,
    turns: Vec<(Turn, Vec<Message>)>,
}

/// A turn's recording. None once it has expired or been erased.
pub fn steps_of(turn: &Turn) -> Option<Vec<Message>> {
    serde_json::from_str(turn.steps.as_deref()?).ok()
}

/// Its request, and what its person added while it ran, which only its steps show.
fn with_arrivals(turn: &Turn) -> String {
    let added = turn.said.lines().map(prompts::as_text).filter(|line| !turn.request.contains(&**line));
    added.fold(turn.request.clone(), |all, line| format!("{all}\n{line}"))
}

/// A turn as the model sees it later.
fn messages_of(turn: &Turn) -> Vec<Message> {
    // Of a task, the conversation knows only what it was and what it sent.
    let is_task = turn.origin == TurnOrigin::Task;
    let steps = steps_of(turn).filter(|_| !is_task).unwrap_or_default();
    let mut messages = vec![Message::user(match (is_task, steps.is_empty()) {
        (true, _) => prompts::tagged("task", &[], &turn.said),
        (false, true) => with_arrivals(turn),
        (false, false) => turn.request.clone(),
    })];
    if steps.is_empty() {
        messages.extend(turn.reply.as_deref().map(Message::assistant));
    }
    messages.extend(steps.into_iter().map(|step| match step {
        Message::Tool { call_id, text, failed } => {
            Message::Tool { call_id, text: prompts::clip_closed(&text, REMEMBERED_RESULT), failed }
        }
        other => other,
    }));
    if turn.state != TurnState::Done {
        messages.push(Message::assistant(prompts::piece("system-parts", &turn.state.to_string(), &[])));
    }
    messages
}

#[derive(Deserialize, JsonSchema)]
struct SummaryAnswer {
    text: String,
}

impl History {
    /// What a running turn follows on from.
    pub fn before(tx: &HomeTx, turn: &Turn) -> Result<Self> {
        let state = tx.db.conversation(turn.conversation)?;
        let current = state.session == turn.session;
        let after = if current { state.summarised_to } else { TurnId(0) };
        let mut turns = tx.db.history(turn.conversation, turn.session, (after, turn.id), MAX_TURNS)?;
        // A reminder that was set in private talk may fall due outside it.
        turns.retain(|it| turn.private || !(it.private && it.origin != TurnOrigin::Message));
        // The recording keeps what the model answered; later turns also learn what the person changed it to.
        for edited in tx.db.edited_messages(turn.conversation, turns.first().unwrap_or(turn).at)? {
            if let Some(earlier) = turns.iter_mut().find(|it| Some(it.id) == edited.turn && it.said != edited.text) {
                earlier.request += &format!("\n{}", prompts::tagged("edited_later", &[], &edited.text));
            }
        }
        Ok(Self { summary: state.summary.filter(|_| current), ..Self::of(turns) })
    }

    pub fn of(turns: Vec<Turn>) -> Self {
        let turns = turns.into_iter().map(|turn| {
            let messages = messages_of(&turn);
            (turn, messages)
        });
        Self { summary: None, turns: turns.collect() }
    }

    /// The steps of the last turns, if they broke off. A retry builds on what their calls did.
    pub fn unfinished_steps(&self) -> Vec<Message> {
        let unfinished = self.turns.iter().rev().take_while(|(turn, _)| turn.state != TurnState::Done);
        unfinished.flat_map(|(_, messages)| messages.clone()).collect()
    }

    pub fn turns(&self) -> impl DoubleEndedIterator<Item = &Turn> {
        self.turns.iter().map(|(turn, _)| turn)
    }

    /// Puts pictures, given latest first, back into the messages that brought them.
    pub fn show_pictures(&mut self, pictures: Vec<(TurnId, Image)>) {
        for (id, picture) in pictures.into_iter().rev() {
            let request =
                self.turns.iter_mut().find(|(turn, _)| turn.id == id).and_then(|(_, messages)| messages.first_mut());
            if let Some(Message::User { images, .. }) = request {
                images.push(picture);
            }
        }
    }

    fn tokens(&self) -> usize {
        self.turns.iter().flat_map(|(_, messages)| messages).map(Message::tokens).sum()
    }

    /// Takes out the oldest turns until the rest is within these limits.
    pub fn cut_to(&mut self, tokens: usize, turns: usize) -> Vec<Turn> {
        let mut total = self.tokens();
        let mut cut = 0;
        while cut < self.turns.len() && (total > tokens || self.turns.len() - cut > turns) {
            total -= self.turns[cut].1.iter().map(Message::tokens).sum::<usize>();
            cut += 1;
        }
        self.turns.drain(..cut).map(|(turn, _)| turn).collect()
    }

    /// If no summary comes, nothing is marked as summarised, and it is tried again next time.
    pub async fn fit(&mut self, room: usize, turn: &Turn, model: &BudgetedModel) -> Result<()> {
        let room = room.min(MAX_TOKENS).saturating_sub(self.summary.as_deref().map_or(0, estimate_tokens));
        if self.tokens() <= room && self.turns.len() < MAX_TURNS {
            return Ok(());
        }
        let whole = self.turns.clone();
        let old = self.cut_to(room / 2, MAX_TURNS / 2);
        let Some(last) = old.last().map(|turn| turn.id) else { return Ok(()) };
        let share = (model.client.context_tokens().min(MAX_TOKENS) / old.len()).clamp(80, 4000);
        let talk = old.iter().map(|turn| {
            let reply = clip(turn.reply.as_deref().unwrap_or_default(), share);
            format!(
                "{}\n{}",
                prompts::clip_closed(&with_arrivals(turn), share),
                prompts::tagged("assistant", &[], &reply)
            )
        });
        let talk = talk.collect::<Vec<_>>().join("\n");
        let prompt =
            prompts::task("summary", &[("earlier", self.summary.as_deref().unwrap_or("(none)")), ("talk", &talk)]);
        let answer = model.ask::<SummaryAnswer>("summary", &prompt).await;
        let answer = answer
            .inspect_err(|error| tracing::warn!("a long conversation was not summarised: {error:#}"))
            .ok()
            .flatten();
        let Some(summary) = answer
            .map(|it| clip(it.text.trim(), MAX_SUMMARY_CHARS))
            .filter(|text| text.contains(char::is_alphanumeric))
        else {
            self.turns = whole;
            return Ok(());
        };
        self.summary = Some(summary);
        let (conversation, session, summary) = (turn.conversation, turn.session, self.summary.clone());
        let save = move |tx: &HomeTx| {
            tx.db.update_conversation(conversation, |state| {
                if state.session == session {
                    state.summarised_to = last;
                    state.summary = summary.map(|text| tx.redactor.redact(&text).into_owned());
                }
            })
        };
        model.home().write(save).await
    }

    /// One list for each turn, so that a turn is only ever dropped whole.
    pub fn into_turns(self) -> Vec<Vec<Message>> {
        let summary = self.summary.map(|text| vec![Message::user(prompts::tagged("summary", &[], &text))]);
        summary.into_iter().chain(self.turns.into_iter().map(|(_, messages)| messages)).collect()
    }
}
