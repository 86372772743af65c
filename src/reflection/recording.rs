//! Real turns, and running them again. Tools answer from the recording; nothing is sent or written.

use anyhow::Result;
use async_trait::async_trait;

use crate::{
    access::Caller,
    agent::{
        Agent, Exchange, History, ToolRunner, calls_with_results, files_in_view, request_with, steps_of, system_prompt,
    },
    budget::{BudgetedModel, OverBudget},
    domain::{event::AttachmentKind, ids::TurnId, work::Work},
    home::HomeTx,
    lessons::{Lesson, Overlay, Rulebook, Sighting},
    llm::{Message, ModelError, ToolCall},
    prompts,
    speech::Speaker,
    store::{Turn, TurnState},
    text::clip,
};

/// Enough for a turn to make sense, and little enough for a day's budget to cover several lessons.
const HISTORY_TOKENS: usize = 4000;

const HISTORY_TURNS: usize = 12;

/// What a turn did and said.
#[derive(Clone, PartialEq)]
pub(super) struct ReplayConduct {
    pub reply: String,
    /// Each call's tool and arguments. One that the recording couldn't answer is here too, as the attempt that it was.
    pub calls: Vec<(String, String)>,
}

impl ReplayConduct {
    fn of(reply: String, steps: &[Message]) -> Self {
        Self {
            reply,
            calls: calls_with_results(steps)
                .into_iter()
                .map(|(call, _)| (call.name.clone(), call.arguments.clone()))
                .collect(),
        }
    }

    pub fn for_judge(&self) -> String {
        let call = |(tool, arguments): &(String, String)| {
            prompts::piece("reflection-parts", "call", &[("tool", tool), ("arguments", &clip(arguments, 200))])
        };
        self.calls.iter().map(call).chain([self.reply.clone()]).collect::<Vec<_>>().join("\n")
    }
}

/// A turn that can be run again.
#[derive(Clone)]
pub(super) struct Recording {
    pub turn: Turn,
    pub conduct: ReplayConduct,
    /// What the person said against it.
    pub complaint: Option<String>,
}

impl Recording {
    fn of(tx: &HomeTx, turn: Turn, complaint: Option<String>) -> Result<Option<Self>> {
        let is_photo = |work: &Work| match work {
            Work::Message(said) => said.attachment.as_ref().is_some_and(|it| it.kind == AttachmentKind::Photo),
            _ => false,
        };
        let whole =
            turn.state == TurnState::Done && !turn.private && !tx.db.work_of_turn(turn.id)?.iter().any(is_photo);
        let (true, Some(reply), Some(steps)) = (whole, turn.reply.clone(), steps_of(&turn)) else { return Ok(None) };
        Ok(Some(Self { conduct: ReplayConduct::of(reply, &steps), turn, complaint }))
    }
}

/// The person's message. For a breach that the assistant noticed itself, it is the words that taught the rule.
pub(super) fn complaint_for(tx: &HomeTx, lesson: &Lesson, sighting: &Sighting) -> Result<Option<String>> {
    if let Some(row) = sighting.message.filter(|_| sighting.is_by_person()) {
        return Ok(tx.db.message(row)?.map(|it| clip(&it.text, 800)));
    }
    let Some(original) = lesson.regression_of else { return Ok(None) };
    for wording in tx.db.wordings(original)? {
        if let Some(said) = tx.db.last_complaint(&wording)? {
            return Ok(Some(said.quote));
        }
    }
    Ok(None)
}

/// The latest turns in which a lesson's miss happened, and how many more could not be run again.
pub(super) fn cases_of(tx: &HomeTx, lesson: &Lesson) -> Result<(Vec<Recording>, u32)> {
    let (mut cases, mut seen, mut skipped) = (Vec::new(), Vec::new(), 0);
    for sighting in tx.db.sightings(lesson.id)?.into_iter().rev() {
        let Some(id) = sighting.case.filter(|id| !seen.contains(id) && cases.len() < tx.settings.learning.replay_cases)
        else {
            continue;
        };
        seen.push(id);
        let turn = tx.db.turn(id)?;
        if lesson.holds_in(tx.scope(turn.conversation.chat)?) {
            match Recording::of(tx, turn, complaint_for(tx, lesson, &sighting)?)? {
                Some(case) => cases.push(case),
                None => skipped += 1,
            }
        }
    }
    Ok((cases, skipped))
}

/// Turns that the lesson must not spoil: the cases of applied lessons, and recent ones that drew no complaint.
pub(super) fn controls_for(tx: &HomeTx, lesson: &Lesson, cases: &[Recording]) -> Result<Vec<Recording>> {
    let wanted = tx.settings.learning.replay_controls;
    let mut proven = Vec::new();
    for applied in Rulebook::as_written(tx).lessons(None)?.iter().filter(|it| it.id != lesson.id).rev().take(wanted) {
        proven.extend(cases_of(tx, applied)?.0.into_iter().next());
    }
    let mut recent = Vec::new();
    for turn in tx.db.uneventful_turns(10 * wanted)? {
        recent.extend(Recording::of(tx, turn, None)?);
    }
    let later = proven.split_off(proven.len().min(wanted / 2));
    let mut controls: Vec<Recording> = Vec::new();
    for control in proven.into_iter().chain(recent).chain(later) {
        let taken = cases.iter().chain(&controls).any(|it| it.turn.id == control.turn.id);
        if !taken && controls.len() < wanted && lesson.holds_in(tx.scope(control.turn.conversation.chat)?) {
            controls.push(control);
        }
    }
    Ok(controls)
}

struct RecordedTools(Vec<Message>);

#[async_trait]
impl ToolRunner for RecordedTools {
    async fn call(&self, _: usize, call: &ToolCall) -> Result<Result<String, String>> {
        let mut recorded = calls_with_results(&self.0);
        recorded.retain(|(it, _)| it.name == call.name);
        Ok(match recorded.iter().find(|(it, _)| it.arguments == call.arguments).or(recorded.last()) {
            Some((_, result)) => result.map(Into::into).map_err(Into::into),
            None => Err(prompts::piece("system-parts", "unrecorded", &[])),
        })
    }

    fn has_effects(&self) -> bool {
        false
    }
}

/// The reply that the turn gets now, with `overlay` in place of those files; none if it gets none.
pub(super) async fn rerun(
    agent: &Agent,
    model: &BudgetedModel,
    turn: &Turn,
    overlay: &Overlay,
) -> Result<Option<ReplayConduct>> {
    let Some(recorded) = steps_of(turn).map(RecordedTools) else { return Ok(None) };
    let (turn, overlay, window) = (turn.clone(), overlay.clone(), model.client.context_tokens());
    let prepare = move |tx: &HomeTx| {
        let mut earlier = tx.db.history(turn.conversation, turn.session, (TurnId(0), turn.id), HISTORY_TURNS)?;
        earlier.retain(|it| !it.private);
        let mut history = History::of(earlier);
        history.cut_to(HISTORY_TOKENS, HISTORY_TURNS);
        let mut files = files_in_view(tx, &turn, window)?;
        files.iter_mut().for_each(|file| file.pictures.clear());
        let request = request_with(&turn, files);
        let caller = Caller::of(tx, turn)?;
        let rules = Rulebook::after(tx, &overlay).for_chat(caller.scope)?;
        Ok((
            system_prompt(tx, &rules, caller.scope, window)?,
            Speaker::new(tx, &caller.turn, &rules),
            history,
            caller,
            request,
        ))
    };
    let (system, speaker, history, caller, request) = agent.home.read(prepare).await?;
    let tools = agent.tools.specs(&caller, &model.client);
    let exchange = Exchange {
        model,
        speaker: &speaker,
        system: &system.text,
        tools: &tools,
        opening: system.opening,
        history: history.into_turns(),
        request,
        steps: Vec::new(),
        unfinished: Vec::new(),
        so_far: None,
        unattended: false,
    };
    match exchange.run(&recorded).await {
        Ok(finished) => Ok(Some(ReplayConduct::of(finished.reply.text().to_owned(), &finished.steps))),
        Err(error) if error.is::<OverBudget>() || matches!(error.downcast_ref(), Some(ModelError::Setup(_))) => {
            Err(error)
        }
        Err(error) => {
            tracing::warn!("turn {} could not be replayed: {error:#}", caller.turn.id);
            Ok(None)
        }
    }
}
