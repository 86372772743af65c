//! Runs a scheduled task. It is a job, so the talk in its chat goes on meanwhile.

use anyhow::{Result, bail};
use tokio::sync::broadcast::Receiver;

use super::shared::Shared;
use crate::{
    agent::{FinishedTurn, PreparedTurn, calls_with_results, steps_of},
    budget::{BudgetedModel, OverBudget},
    domain::{
        ids::{ChatId, ReminderId, UserId},
        work::Job,
    },
    home::{Home, wait_for_wake},
    reminders::task,
    store::{self, Purpose, Turn, TurnState, Wake},
    text::{clip, one_line},
    tools::TASK_FINISH,
};

pub(super) async fn run(shared: &Shared, id: ReminderId, chat: ChatId) -> Result<()> {
    let home = &shared.services.home;
    let is_owners = home.read(move |tx| tx.db.reminder(id)?.map_or(Ok(true), |it| tx.is_owner(it.user))).await?;
    let _slot = if is_owners { None } else { Some(shared.guests_task.lock().await) };
    let mut wakes = home.wakes.subscribe();
    let Some(mut turn) = home.write(move |tx| task::begin(tx, id, chat)).await? else { return Ok(()) };
    let result = loop {
        turn = tokio::select! {
            result = work(shared, turn.clone()) => break result,
            stored = until_interrupted(home, &turn, &mut wakes) => stored?,
        };
        if turn.state != TurnState::Running {
            return Ok(());
        }
    };
    home.write(move |tx| {
        match result {
            Ok(finished) if finished.store(tx, &turn)? => task::finish(tx, id, &tx.db.turn(turn.id)?, finished.reply)?,
            Ok(_) => {}
            Err(_) if !tx.db.is_running(turn.id)? => {}
            Err(error) if store::is_outage(&error) => return Err(error),
            Err(error)
                if error.is::<OverBudget>() && steps_of(&tx.db.turn(turn.id)?).is_none_or(|it| it.is_empty()) =>
            {
                tx.db.end_turn(turn.id, TurnState::Failed, None)?;
                task::put_off(tx, id)?;
            }
            Err(error) => {
                let why = tx.redactor.redact(&format!("{error:#}")).into_owned();
                tracing::warn!("task {id} failed: {why}");
                tx.db.end_turn(turn.id, TurnState::Failed, None)?;
                task::fail(tx, id, &why)?;
            }
        }
        tx.db.finish_job_like(chat, &Job::Task(id))
    })
    .await
}

async fn work(shared: &Shared, turn: Turn) -> Result<FinishedTurn> {
    let (home, chat) = (&shared.services.home, turn.conversation.chat);
    let client = home.setup().chat_model()?;
    client.measure_window().await;
    let window = client.context_tokens();
    let prepared = home.read(move |tx| PreparedTurn::in_conversation(tx, turn, window)).await?;
    // The owner's task in a group is paid for like a guest, whose id is the group's.
    let payer = if chat.is_group() && prepared.caller.is_owner { UserId(chat.0) } else { prepared.caller.turn.user };
    let model = BudgetedModel::new(home, client, Purpose::Chat, payer);

    let finished = shared.services.agent.run(prepared, &model, None).await?;
    // A watch that can't reach what it watches has no news either, and must not pass for one that works.
    let mut results = calls_with_results(&finished.steps);
    results.retain(|(call, _)| call.name != TASK_FINISH);
    match results.last() {
        Some((_, Err(why)))
            if finished.reply.text().is_empty() && results.iter().all(|(_, result)| result.is_err()) =>
        {
            bail!(clip(&one_line(why), 200))
        }
        _ => Ok(finished),
    }
}

/// Returns the turn as it is stored, once it was stopped or must be resumed.
async fn until_interrupted(home: &Home, turn: &Turn, wakes: &mut Receiver<Wake>) -> Result<Turn> {
    let (id, here) = (turn.id, turn.conversation);
    loop {
        let mut must_resume = false;
        wait_for_wake(wakes, |wake| {
            must_resume = wake == Wake::Resume(id);
            must_resume || wake == Wake::Stop(here)
        })
        .await;
        let stored = home.store.read(move |db| db.turn(id)).await?;
        if must_resume || stored.state != TurnState::Running {
            return Ok(stored);
        }
    }
}
