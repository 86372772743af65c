//! Runs a scheduled task. It is a job, so the talk in its chat goes on meanwhile.

use anyhow::Result;

use super::shared::Shared;
use crate::{
    agent::{FinishedTurn, PreparedTurn},
    budget::BudgetedModel,
    domain::{
        ids::{ChatId, ReminderId, UserId},
        work::Job,
    },
    reminders::task,
    store,
    store::{Purpose, Turn, TurnState},
};

pub(super) async fn run(shared: &Shared, id: ReminderId, chat: ChatId) -> Result<()> {
    let home = &shared.services.home;
    let Some(turn) = home.write(move |tx| task::begin(tx, id, chat)).await? else { return Ok(()) };
    let result = work(shared, turn.clone()).await;
    home.write(move |tx| {
        match result {
            Ok(finished) if finished.store(tx, &turn)? => task::finish(tx, id, &tx.db.turn(turn.id)?, finished.reply)?,
            Ok(_) => {}
            Err(error) if store::is_outage(&error) => return Err(error),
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
    shared.services.agent.run(prepared, &model, None).await
}
