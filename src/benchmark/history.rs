//! Puts an exchange from the case data into a home's history, stored as a turn that really happened would be.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use tokio::sync::watch;

use super::cases::SeededTurn;
use crate::{
    access::Caller,
    agent::Agent,
    budget::BudgetedModel,
    domain::{
        conversation::Conversation,
        ids::{MessageId, UserId},
        work::{MessageOrigin, TurnOrigin},
    },
    home::HomeTx,
    lessons::ChatRules,
    llm::{Message, Reply, ToolCall},
    prompts::as_text,
    speech::Speaker,
    store::{NewMessage, NewTurn, Purpose, Turn, TurnState},
    telegram::plain_text,
    tools::RunningTurn,
};

/// `numbers` are those of the question and the reply in their chat. The turn's tool call, if any, really runs.
pub(super) async fn seed(agent: &Agent, user: UserId, seeded: &SeededTurn, numbers: [MessageId; 2]) -> Result<()> {
    let (ask, reply) = (seeded.ask.clone(), seeded.reply.clone());
    let start = move |tx: &HomeTx| {
        let caller = Caller::of(tx, begin(tx, user, &ask, numbers[0])?)?;
        Ok((Arc::new(Speaker::new(tx, &caller.turn, &ChatRules::default())), caller))
    };
    let (speaker, caller) = agent.home.write(start).await?;
    let model = BudgetedModel::new(&agent.home, agent.home.setup().chat_model()?, Purpose::Chat, user);
    let running = Arc::new(RunningTurn::new(caller.clone(), speaker, model, watch::Sender::default()));
    let mut steps = Vec::new();
    if let Some(call) = &seeded.call {
        let id = format!("call_{}", caller.turn.id);
        let call = ToolCall { id: id.clone(), name: call.tool.clone(), arguments: call.arguments.to_string() };
        let text = agent.tools.dispatch(&running, 0, &call).await?.map_err(|why| anyhow!("{}: {why}", call.name))?;
        steps.push(Message::Assistant(Reply { calls: vec![call], ..Reply::default() }));
        steps.push(Message::Tool { call_id: id, text, failed: false });
    }
    steps.push(Message::assistant(&reply));
    let finish = move |tx: &HomeTx| {
        let turn = &caller.turn;
        tx.db.save_steps(turn.id, &serde_json::to_string(&steps)?)?;
        tx.db.end_turn(turn.id, TurnState::Done, Some(&reply))?;
        add_message(tx, turn, None, &plain_text(&reply), numbers[1])
    };
    agent.home.write(finish).await
}

fn begin(tx: &HomeTx, user: UserId, ask: &str, number: MessageId) -> Result<Turn> {
    let conversation = Conversation::of(user.dm());
    let now = tx.tagged_time("now", tx.now);
    let turn = tx.db.begin_turn(&NewTurn {
        conversation,
        session: tx.db.conversation(conversation)?.session,
        user,
        origin: TurnOrigin::Message,
        said: ask,
        request: &format!("{now}\n{}", as_text(ask)),
        outside: false,
        private: false,
        work: &[],
    })?;
    add_message(tx, &turn, Some(user), ask, number)?;
    Ok(turn)
}

fn add_message(tx: &HomeTx, turn: &Turn, user: Option<UserId>, text: &str, number: MessageId) -> Result<()> {
    let message = NewMessage {
        conversation: turn.conversation,
        number,
        user,
        origin: if user.is_some() { MessageOrigin::Typed } else { MessageOrigin::Reply },
        text,
        reply_to: None,
        overheard: false,
        turn: Some(turn.id),
        post: None,
        approval_request: None,
    };
    tx.db.add_message(&message).map(drop)
}
