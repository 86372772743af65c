//! The wrap-up: a last look at one conversation for a preference, a fact or advice worth keeping.

use anyhow::Result;

use super::{
    assess::needs_testing,
    correction::{catch_corrections, is_asked_at_once},
    gather::{self, Episode},
    notice::{is_beyond_the_model, known_lessons},
    reflector::Reflector,
};
use crate::{
    agent::PreparedTurn,
    domain::{
        conversation::{Conversation, Scope},
        ids::TurnId,
        work::{Job, TurnOrigin},
    },
    home::HomeTx,
    lessons::{Lesson, keep_repeats_private},
    prompts,
    store::{ReceiptLine, Turn, TurnState},
    wording::say,
};

const MAX_TURNS: usize = 60;

/// The latest turns since the last wrap-up that fit the reflection model.
fn episodes(tx: &HomeTx, conversation: Conversation, session: i64) -> Result<Vec<Episode>> {
    let window =
        tx.settings.reflection_model.as_ref().or(tx.settings.model.as_ref()).map_or(0, |model| model.context_tokens);
    let since = tx.db.conversation(conversation)?.wrapped_to;
    let turns = tx.db.history(conversation, session, (since, TurnId(i64::MAX)), MAX_TURNS)?;
    let learnable = turns.into_iter().rev().filter(|turn| !turn.private && turn.origin == TurnOrigin::Message);
    gather::slice(tx, learnable, (window / 4).min(16_000))
}

/// The request of a wrap-up turn, and whether it retells outside content. None if there is nothing to look at.
pub fn wrap_up_request(tx: &HomeTx, conversation: Conversation, session: i64) -> Result<Option<(String, bool)>> {
    keep_repeats_private(tx)?;
    let episodes = episodes(tx, conversation, session)?;
    if episodes.is_empty() {
        return Ok(None);
    }
    let scope = tx.scope(conversation.chat)?;
    let mut known = tx.db.all_lessons()?;
    if scope != Scope::Owner {
        known.retain(|lesson| lesson.scope == scope);
        // The owner gave these in private.
        known.iter_mut().for_each(|lesson| lesson.reason = None);
    }
    let values = [
        ("run", prompts::run_skill("wrap-up")),
        ("lessons", known_lessons(known, 2000)),
        ("turns", gather::transcript(&episodes)),
    ];
    let request = prompts::task("wrap-up", &values.each_ref().map(|(name, value)| (*name, value.as_str())));
    Ok(Some((request, episodes.iter().any(|episode| episode.turn.outside))))
}

impl Reflector {
    /// Runs a wrap-up turn to its end. `asked` makes it report an empty result too.
    pub async fn wrap_up(&self, prepared: PreparedTurn, asked: bool) -> Result<()> {
        let (home, caller) = (&self.agent.home, prepared.caller.clone());
        let (turn, model) = (caller.turn.clone(), self.model()?.for_user(caller.turn.user));
        let episodes = home.read(move |tx| episodes(tx, turn.conversation, turn.session)).await?;
        let mut unasked = Vec::new();
        for episode in &episodes {
            if !is_asked_at_once(home, &episode.turn).await? {
                unasked.push(episode.clone());
            }
        }
        match self.agent.run(prepared, &model, None).await {
            Err(error) if !is_beyond_the_model(&error) => return Err(error),
            _ => catch_corrections(&model, &caller, &unasked, !model.client.takes_tools()).await?,
        }
        home.write(move |tx| conclude(tx, &caller.turn, &episodes, asked)).await
    }
}

fn conclude(tx: &HomeTx, turn: &Turn, episodes: &[Episode], asked: bool) -> Result<()> {
    if !tx.db.is_running(turn.id)? {
        return Ok(());
    }
    let last = episodes.iter().map(|episode| episode.turn.id).max();
    tx.db.update_conversation(turn.conversation, |state| {
        state.wrapped_to = last.unwrap_or(state.wrapped_to);
        state.quiet_at = state.quiet_at.filter(|_| state.session != turn.session);
    })?;

    let mut fresh: Vec<Lesson> = Vec::new();
    for id in episodes.iter().map(|episode| episode.turn.id).chain([turn.id]) {
        for noted in tx.db.turn_lessons(id)? {
            let lesson = tx.db.lesson(noted.lesson)?;
            // One that has had its card waits for the night.
            if lesson.awaits_owner()
                && needs_testing(&lesson)
                && !noted.card
                && tx.db.cards_for(lesson.id)?.is_empty()
                && fresh.iter().all(|it| it.id != lesson.id)
            {
                fresh.push(lesson);
            }
        }
    }
    let owners: Vec<_> = fresh.iter().filter(|lesson| lesson.from_owner).map(|lesson| lesson.id).collect();
    if !owners.is_empty() {
        let to = if turn.conversation.is_terminal() { turn.conversation } else { tx.owner_conversation()? };
        tx.db.add_job(to.chat, &Job::Propose(owners))?;
    }
    let has_saved = tx.db.decisions_in_turn(turn.id)?.iter().any(|it| it.outcome.is_some());
    let head = match fresh.len() {
        0 => (asked && !has_saved).then(|| say!(tx, "wrap_up.nothing")),
        count => (asked || has_saved).then(|| say!(tx, "wrap_up.lessons", count = count)),
    };
    let line = head.map(|head| ReceiptLine { head, text: String::new(), undo: None, decision: None });
    tx.db.add_to_receipt(turn.id, line.as_slice())?;
    tx.db.end_turn(turn.id, TurnState::Done, None).map(drop)
}
