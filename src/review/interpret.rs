//! An answer in other words or another language. The model only reads it; the owner's tap decides.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    answer::handle,
    grammar::{Answer, AnswerAction, AnswerItems, Destination},
    requests,
    routing::OwnerEvent,
};
use crate::{
    budget::BudgetedModel,
    domain::{ids::RequestId, work::MessageOrigin},
    home::HomeTx,
    prompts,
    store::{Turn, TurnState},
    text::{clip, one_line},
};

/// No one answers a digest at greater length.
const MAX_ANSWER_CHARS: usize = 600;

#[derive(Deserialize, JsonSchema)]
struct Interpretation {
    decisions: Vec<InterpretedAnswer>,
}

#[derive(Deserialize, JsonSchema)]
struct InterpretedAnswer {
    item: u32,
    action: InterpretedAction,
    text: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum InterpretedAction {
    Approve,
    Reject,
    Refine,
    ToMemory,
    ToProject,
    ToSkill,
    Skip,
    Stop,
}

impl InterpretedAnswer {
    fn answer(self) -> Option<Answer> {
        let text = self.text.filter(|text| !text.trim().is_empty());
        let act = match self.action {
            InterpretedAction::Approve => AnswerAction::Approve,
            InterpretedAction::Reject => AnswerAction::Reject { reason: text },
            InterpretedAction::Refine => AnswerAction::Refine(text?),
            InterpretedAction::ToMemory => AnswerAction::Send(Destination::Memory(None)),
            InterpretedAction::ToProject => AnswerAction::Send(Destination::Project),
            InterpretedAction::ToSkill => AnswerAction::Send(Destination::Skill(None)),
            InterpretedAction::Skip => AnswerAction::Skip,
            InterpretedAction::Stop => AnswerAction::Stop,
        };
        Some(Answer { items: AnswerItems::Numbers(vec![self.item]), act, bare: false })
    }
}

/// If the turn's message answers the approval request, shows how it was read, withdraws the turn and returns true.
pub async fn interpret(model: &BudgetedModel, request: RequestId, turn: &Turn) -> Result<bool> {
    let (home, text, turn) = (model.home(), turn.said.as_str(), turn.id);
    let found = home.read(move |tx| {
        tx.db.approval_request(request)?.map(|request| Ok((requests::undecided(tx, &request)?, request))).transpose()
    });
    let Some((open, request)) =
        found.await?.filter(|(open, _)| !open.is_empty() && text.chars().count() <= MAX_ANSWER_CHARS)
    else {
        return Ok(false);
    };
    let items: Vec<_> =
        open.iter().map(|(number, lesson)| format!("{number}. {}", clip(&one_line(&lesson.line()), 200))).collect();
    let prompt =
        prompts::task("interpret", &[("items", &items.join("\n")), ("message", &prompts::tagged("person", &[], text))]);
    // If the model is down, the turn that follows says so.
    let reading = model.ask::<Interpretation>("interpret", &prompt).await.ok().flatten();
    let meant = reading
        .into_iter()
        .flat_map(|it| it.decisions)
        .filter(|meant| open.iter().any(|(number, _)| *number == meant.item));
    let mut answers: Vec<Answer> = meant.filter_map(InterpretedAnswer::answer).collect();
    answers.dedup();
    if answers.is_empty() {
        return Ok(false);
    }
    let show_back = move |tx: &HomeTx| {
        tx.db.end_turn(turn, TurnState::Withdrawn, None)?;
        tx.db.set_origin_of_requests(turn, MessageOrigin::Command)?;
        handle(
            tx,
            request.conversation,
            Some(request.id),
            OwnerEvent::Interpreted { request: request.id, answers, turn },
        )
        .map(drop)
    };
    home.write(show_back).await?;
    Ok(true)
}
