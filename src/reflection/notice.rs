//! Finds lessons in a slice of turns: first by the reflection turn, then by small direct questions that
//! catch what a model which seldom calls tools let pass.

use anyhow::Result;

use super::{
    correction::catch_corrections,
    gather::{Episode, transcript},
};
use crate::{
    agent::{Agent, PreparedTurn, TurnLimitReached},
    budget::BudgetedModel,
    domain::{conversation::Conversation, ids::TurnId, path::HomePath, work::TurnOrigin},
    home::HomeTx,
    lessons::{Lesson, Source, Status, journal},
    llm::{Message, ModelError},
    prompts,
    store::{NewTurn, StateKey, TurnState},
    text::{clip, one_line},
};

const JOURNAL_ENTRIES: usize = 3;
/// The lessons so far, the owner's and those that wait first, within a budget of characters.
pub(super) fn known_lessons(lessons: impl IntoIterator<Item = Lesson>, budget: usize) -> String {
    let mut lessons: Vec<Lesson> =
        lessons.into_iter().filter(|it| it.source != Source::Upkeep && it.status() != Status::Retired).collect();
    lessons.sort_by_key(|it| (!it.from_owner, !it.awaits_owner(), std::cmp::Reverse(it.since.max(it.last_seen))));
    let mut total = 0;
    let lines = lessons.iter().map(|lesson| {
        let reason =
            lesson.reason.as_ref().map(|why| format!(" (because: {})", clip(&one_line(why), 120))).unwrap_or_default();
        format!("{}. [{}] {}{reason}", lesson.id, lesson.status(), clip(&one_line(&lesson.line()), 160))
    });
    let lines: Vec<_> = lines
        .take_while(|line| {
            total += line.len();
            total <= budget
        })
        .collect();
    if lines.is_empty() { "(none)".into() } else { prompts::as_text(&lines.join("\n")).into_owned() }
}

fn request(tx: &HomeTx, episodes: &[Episode], window: usize) -> Result<String> {
    let share = (window / 3).min(12_000);
    let history = journal::read(tx)?.history(JOURNAL_ENTRIES).join("\n");
    Ok(prompts::task(
        "reflection",
        &[
            ("run", &prompts::run_skill("self-reflection")),
            ("project", &prompts::as_text(clip(&tx.text(&HomePath::project())?, share).trim())),
            ("journal", &if history.is_empty() { "(none)".into() } else { clip(&history, share / 2) }),
            ("lessons", &known_lessons(tx.db.all_lessons()?, share)),
            ("turns", &transcript(episodes)),
        ],
    ))
}

/// The model answers, but can't work with tools. Asking again tomorrow would fail the same way.
pub(super) fn is_beyond_the_model(error: &anyhow::Error) -> bool {
    error.is::<TurnLimitReached>() || matches!(error.downcast_ref(), Some(ModelError::Empty { .. }))
}

/// The reflection turn, and the model's own account. None if `/forget` stopped the turn, as the slice has changed.
pub(super) async fn read(
    agent: &Agent,
    model: &BudgetedModel,
    episodes: &[Episode],
) -> Result<Option<(TurnId, String)>> {
    let slice = episodes.to_vec();
    let window = model.client.context_tokens();
    let begin = move |tx: &HomeTx| {
        let turn = tx.db.begin_turn(&NewTurn {
            conversation: Conversation::TERMINAL,
            session: 0,
            user: tx.shell_user()?,
            origin: TurnOrigin::Reflection,
            said: "",
            request: &request(tx, &slice, window)?,
            outside: false,
            private: false,
            work: &[],
        })?;
        tx.db.forget_reads(turn.conversation.chat)?;
        let mut prepared = PreparedTurn::for_skill(tx, turn)?;
        let first = tx.db.state(StateKey::ReflectionFrom)?.unwrap_or(prepared.caller.turn.id);
        tx.db.set_state(StateKey::ReflectionFrom, first)?;
        prepared.caller.run_from = Some(first);
        Ok(prepared)
    };
    let prepared = agent.home.write(begin).await?;
    let caller = prepared.caller.clone();

    let turn = caller.turn.clone();
    let result = agent.run(prepared, model, None).await;
    let (account, used_tools) = match result {
        Ok(finished) => {
            let used_tools = finished.steps.iter().any(|step| matches!(step, Message::Tool { failed: false, .. }));
            let account = finished.reply.text().to_owned();
            if !agent.home.write(move |tx| finished.store(tx, &turn)).await? {
                return Ok(None);
            }
            (account, used_tools)
        }
        Err(error) => {
            if !agent.home.store.write(move |db| db.end_turn(turn.id, TurnState::Failed, None)).await? {
                return Ok(None);
            }
            if !is_beyond_the_model(&error) {
                return Err(error);
            }
            (error.to_string(), false)
        }
    };
    catch_corrections(model, &caller, episodes, !used_tools).await?;
    Ok(Some((caller.turn.id, account)))
}
